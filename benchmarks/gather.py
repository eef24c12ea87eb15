"""Bounds-checked gather against NumPy and PyTorch: `python -m benchmarks.gather`.

One thread, float32, uniformly random indices, and a new result from every call. Each call takes the
next of several sets of indices, so that no contender finds a huge table's rows left in the cache.
"""

import itertools
import statistics
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

import pyops as po
from pyops._bench.table import microseconds, print_header, print_row
from pyops._bench.timing import best_times

MEAN_BAR, MINIMUM_BAR = 1.3, 0.95

# The name, the table's shape, how many indices, and their type.
TABLES = [
    ("small 1-D table", (256,), 16_384, "int64"),
    ("small 1-D table", (4096,), 1_000_000, "int64"),
    ("small 1-D table", (4096,), 1_000_000, "int32"),
    ("huge 1-D table", (2**26,), 16_384, "int64"),
    ("huge 1-D table", (2**26,), 1_000_000, "int64"),
    ("embedding rows", (50_257, 768), 2048, "int64"),
    ("embedding rows", (400_000, 128), 16_384, "int64"),
    ("embedding rows", (2_000_000, 32), 65_536, "int64"),
    ("rows of 3", (10_000, 3), 1_000_000, "int64"),
    ("rows of 3", (10_000_000, 3), 1_000_000, "int64"),
]

Contenders = dict[str, Callable[[Any], Any]]
rng = np.random.default_rng(0)


def table(*shape: int) -> Any:
    return rng.random(shape, np.float32)


def race(
    contenders: Contenders, bound: int, shape: tuple[int, ...], dtype: str
) -> dict[str, float]:
    """Seconds a call, once all agree. Those named for PyTorch get their indices as tensors."""
    count = max(4, min(256, 2**22 // int(np.prod(shape))))
    arrays = [rng.integers(0, bound, shape).astype(dtype) for _ in range(count)]
    tensors = [torch.from_numpy(array) for array in arrays]
    turns = itertools.cycle(range(count))

    def timed(call: Callable[[Any], Any], sets: list[Any]) -> Callable[[], Any]:
        if not np.array_equal(call(sets[0]), contenders["pyops"](arrays[0])):
            raise SystemExit("the contenders disagree")
        return lambda: call(sets[next(turns)])

    calls = {
        name: timed(call, tensors if name.startswith("torch") else arrays)
        for name, call in contenders.items()
    }
    return best_times(calls, seconds=1.0)


def along(x: Any, axis: int = 0) -> Contenders:
    tensor = torch.from_numpy(x)
    before = (slice(None),) * axis
    return {
        "pyops": lambda i: po.gather(x, i, axis),
        "np.take": lambda i: np.take(x, i, axis),
        "x[i]": lambda i: x[(*before, i)] if axis else x[i],
        "torch.index_select": lambda i: torch.index_select(tensor, axis, i),
    }


def elements(x: Any) -> Contenders:
    tensor = torch.from_numpy(x)
    return {
        "pyops": lambda i: po.gather_elements(x, i, 1),
        "np.take_along_axis": lambda i: np.take_along_axis(x, i, 1),
        "torch.gather": lambda i: torch.gather(tensor, 1, i),
    }


def pairs(x: Any) -> Contenders:
    tensor = torch.from_numpy(x)
    return {
        "pyops": lambda i: po.gather_nd(x, i),
        "x[i, j]": lambda i: x[i[:, 0], i[:, 1]],
        "torch x[i, j]": lambda i: tensor[i.unbind(1)],
    }


def other_forms() -> Iterator[tuple[str, Contenders, int, tuple[int, ...]]]:
    yield "300 of the columns of 2,000 x 1,000", along(table(2000, 1000), 1), 1000, (300,)
    yield "3 of the columns of 500,000 x 4", along(table(500_000, 4), 1), 4, (3,)
    yield "100,000 rows of 10,000 x 8, Fortran order", along(table(8, 10_000).T), 10_000, (100_000,)
    yield "2,000 rows of 2,000 x 2,000, Fortran order", along(table(2000, 2000).T), 2000, (2000,)
    yield "`gather_elements`, 1,000 x 1,000", elements(table(1000, 1000)), 1000, (1000, 1000)
    yield "`gather_nd`, 500,000 pairs in 300 x 300", pairs(table(300, 300)), 300, (500_000, 2)
    yield "8 elements: the cost of a call", along(table(100)), 100, (8,)


def main() -> None:
    po.set_num_threads(1)
    torch.set_num_threads(1)
    print(f"One thread, float32, {po.cpu_capability()}. Microseconds a call.\n")
    print_header("Source", "Shape", "Indices", *along(table(1)), "Speed-up over the fastest")
    ratios = []
    for name, shape, count, dtype in TABLES:
        ours, *peers = race(along(table(*shape)), shape[0], (count,), dtype).values()
        ratios.append(min(peers) / ours)
        size = " x ".join(f"{n:,}" for n in shape)
        times = map(microseconds, (ours, *peers))
        print_row(name, size, f"{count:,} {dtype}", *times, f"{ratios[-1]:.2f}x")
    print(
        f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}x (bar: {MEAN_BAR}x); "
        f"minimum {min(ratios):.2f}x (bar: {MINIMUM_BAR}x).\n"
    )

    print_header("Other forms", "pyops", "Fastest peer", "Its time", "Speed-up")
    for name, contenders, bound, shape in other_forms():
        seconds = race(contenders, bound, shape, "int64")
        ours = seconds.pop("pyops")
        best, peer = min((time, peer) for peer, time in seconds.items())
        print_row(name, microseconds(ours), peer, microseconds(best), f"{best / ours:.2f}x")


if __name__ == "__main__":
    main()
