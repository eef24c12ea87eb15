"""What the lazy functions share. Only a caller that holds a Dask array imports this."""

import bisect
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from pyops._core import arrays, plain
from pyops._core.arrays import Array

Chunks = Sequence[Sequence[Any]]  # An unknown size is NaN.


def sample(x: Any, name: str = "x") -> Array:
    """One element with the type and the rank of `x`, on which to try a call's arguments.

    It refuses a mask or a unit that `x` declares. Tasks check each chunk too, with `arrays.view`.
    """
    plain.unwrap(x._meta, name)
    return arrays.view(np.zeros((1,) * x.ndim, x.dtype), name)


def require_sizes(sizes: Sequence[Any], name: str = "x") -> None:
    if any(map(math.isnan, sizes)):
        raise ValueError(
            f"{name} has chunks of unknown size: call {name}.compute_chunk_sizes() first"
        )


def without_empty_chunks(x: Any) -> Any:
    """For Dask's own rechunking and reshaping, which they can mislead. An empty axis keeps one."""
    for axis, sizes in enumerate(x.chunks):
        if 0 in sizes:
            full = [i for i, size in enumerate(sizes) if size]
            x = x.blocks[(slice(None),) * axis + (full or [0],)]
    return x


def covering(borders: Sequence[int], start: int, stop: int) -> list[tuple[int, slice]]:
    """Which part of which chunks holds these elements. `borders` has every chunk's two ends."""
    first, end = bisect.bisect_right(borders, start) - 1, bisect.bisect_left(borders, stop)
    return [(i, slice(max(start - borders[i], 0), stop - borders[i])) for i in range(first, end)]


def replaced(index: tuple[int, ...], axis: int, number: int) -> tuple[int, ...]:
    return (*index[:axis], number, *index[axis + 1 :])


def from_tasks(
    key: str, tasks: Mapping[Any, Any], chunks: Chunks, dtype: np.dtype[Any], *sources: Any
) -> Any:
    """The array whose blocks are the tasks `(key, *index)`. Other tasks may lead to them."""
    graph = HighLevelGraph.from_collections(key, tasks, dependencies=sources)
    meta = np.empty((0,) * len(chunks), dtype)
    return da.Array(graph, key, tuple(map(tuple, chunks)), meta=meta)


def unzipped(pairs: Any, second: np.dtype[Any]) -> tuple[Any, Any]:
    """The two arrays of one whose blocks are pairs, and whose type is that of the first."""

    def part(place: int, dtype: np.dtype[Any]) -> Any:
        key = f"part{place}-{pairs.name}"
        tasks = {
            (key, *index): (operator.itemgetter(place), (pairs.name, *index))
            for index in np.ndindex(pairs.numblocks)
        }
        return from_tasks(key, tasks, pairs.chunks, dtype, pairs)

    return part(0, pairs.dtype), part(1, second)
