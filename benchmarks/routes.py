"""What each special route gains over the general one: `python -m benchmarks.routes`.

A route is worth its code if it makes some real call 1.25 times as fast. The tests run these same
calls on less data, to prove that each takes its route and that closing it changes no bit.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import pyops as po
from pyops._cli.bench.table import microseconds, print_header, print_row
from pyops._cli.bench.timing import Within, best_times
from pyops._core import _native

Call = Callable[[], Any]


@contextlib.contextmanager
def closed(route: str) -> Iterator[None]:
    _native.close_route(route, True)
    try:
        yield
    finally:
        _native.close_route(route, False)


def data(dtype: str, *shape: int) -> Any:
    values = np.random.default_rng(0).standard_normal(shape, np.float32)
    return values > 3 if dtype == "bool" else values.astype(dtype)


def _straddling(_: int) -> Call:
    """Arrays that start 16 bytes into a cache line, as NumPy's often do."""
    spares = [data("f4", 8208) for _ in range(3)]
    x, y, out = (each[(16 - each.ctypes.data) % 64 // 4 :][:8192] for each in spares)
    return partial(po.add, x, y, out)


def _gather(x: Any, count: int) -> Call:
    return partial(po.gather, x, np.random.default_rng(0).integers(0, len(x), count))


def _horner(x: Any) -> Any:
    return (((0.1 * x + 0.2) * x + 0.3) * x + 0.4) * x + 0.5


def _distances(points: Any, centres: Any) -> Any:
    return ((points[:, None] - centres) ** 2).sum(axis=2)


# For each route, a description and a call whose size grows with n, from 1 to 16.
CASES: dict[str, tuple[str, Callable[[int], Call]]] = {
    "elementwise.aligned": ("add, in the cache", _straddling),
    "elementwise.scalar_divisor": (
        "int16 // 7",
        lambda n: partial(po.floor_divide, data("i2", 2000 * n), 7),
    ),
    "elementwise.scalar_exponent": ("x ** 3", lambda n: partial(po.pow, data("f4", 2000 * n), 3)),
    "fuse.lone_reduction": (
        "sums along the middle axis of a slice",
        lambda n: partial(po.fuse(lambda x: x[:, ::2].sum(axis=1)), data("f4", 2000 * n, 12, 3)),
    ),
    "fuse.long_axis": (
        "distances between points in 3-D",
        lambda n: partial(po.fuse(_distances), data("f4", 2000 * n, 3), data("f4", 10, 3)),
    ),
    "fuse.registers": ("a polynomial", lambda n: partial(po.fuse(_horner), data("f4", 20_000 * n))),
    "gather.look_up": ("a small table", lambda n: _gather(data("f4", 256), 5000 * n)),
    "gather.strided_rows": (
        "rows of a transposed matrix",
        lambda n: _gather(data("f4", 64 * n, 64 * n).T, 64 * n),
    ),
    "pool.halving": ("2 x 2", lambda n: partial(po.max_pool, data("f4", n, 64, 64), (2, 2))),
    "pool.pixels": (
        "3 x 3, channels last",
        lambda n: partial(
            po.max_pool, data("f4", n, 20, 20, 32), (3, 3), stride=2, channels_last=True
        ),
    ),
    "pool.planes": (
        "3 x 3 on 7 x 7",
        lambda n: partial(po.max_pool, data("f4", 32 * n, 7, 7), (3, 3), stride=1, padding=1),
    ),
    "reduce.bool_rows": ("argmax", lambda n: partial(po.argmax, data("bool", 50_000 * n))),
    "reduce.complex_rows": (
        "sum of rows of 1000",
        lambda n: partial(po.sum, data("c8", 32 * n, 1000), 1),
    ),
    "reduce.complex_runs": (
        "sum over axes (0, 2)",
        lambda n: partial(po.sum, data("c8", 4, 4 * n, 3136), (0, 2)),
    ),
    "reduce.few_columns": (
        "sum of 3 columns",
        lambda n: partial(po.sum, data("f4", 8000 * n, 3), 0),
    ),
    "reduce.fold": ("max of 8 columns", lambda n: partial(po.max, data("f4", 4000 * n, 8), 0)),
    "reduce.short_floats": ("sum of float16", lambda n: partial(po.sum, data("f2", 50_000 * n))),
    "reduce.short_rows": ("max of pairs", lambda n: partial(po.max, data("f4", 8000 * n, 2), 1)),
    "reduce.softmax_rows": (
        "rows of 1000",
        lambda n: partial(po.softmax, data("f4", 32 * n, 1000), 1),
    ),
    "reduce.spaced_rows": ("sum of x[::2]", lambda n: partial(po.sum, data("f4", 50_000 * n)[::2])),
    "reduce.split_rows": (
        "sum over axes (0, 2)",
        lambda n: partial(po.sum, data("f4", 4, 4 * n, 3136), (0, 2)),
    ),
    "reduce.stack": (
        "max of 8 x 16 matrices",
        lambda n: partial(po.max, data("f4", 300 * n, 8, 16), 1),
    ),
    "reduce.tall_columns": (
        "max of 1000 columns of int8",
        lambda n: partial(po.max, data("i1", 64 * n, 1000), 0),
    ),
    "reduce.transpose": ("sum of rows of 4", lambda n: partial(po.sum, data("f4", 8000 * n, 4), 1)),
    "running.gaps": (
        "move_mean, with NaN",
        lambda n: partial(po.move_mean, np.where(data("bool", 20_000 * n), np.nan, 0.1), 30, 1),
    ),
    "running.numbers": (
        "move_std",
        lambda n: partial(po.move_std, data("f4", 20_000 * n), 30),
    ),
}


def main() -> None:
    po.set_num_threads(1)
    print(f"Back end {po.cpu_capability()}, one thread. Microseconds a call.\n")
    print_header("Route", "Case", "With it", "Without", "Gain")
    for route, (description, make) in CASES.items():
        call = make(16)
        times = best_times({"with": call, "without": Within(partial(closed, route), call)}, 1)
        gain = times["without"] / times["with"]
        print_row(f"`{route}`", description, *map(microseconds, times.values()), f"{gain:.2f}x")


if __name__ == "__main__":
    main()
