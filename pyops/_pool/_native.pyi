from pyops._arrays import Array
from pyops._pool.operation import Operation

def pool(
    packed: bytes, type_code: int, operation: Operation, x: Array, y: Array, indices: Array | None
) -> None: ...
def unpool(values: Array, indices: Array, y: Array) -> int: ...
