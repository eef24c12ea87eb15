from pyops._core.arrays import Array

def running_sum(series: bytes, x: Array, out: Array, skip_nan: bool) -> None: ...
def moving(
    series: bytes,
    x: Array,
    out: Array,
    statistic: int,
    length: int,
    ahead: int,
    min_count: int,
    ddof: float,
    origin: int,
) -> None: ...
