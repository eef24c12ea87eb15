"""Lazy pooling of Dask arrays.

Each window goes to the chunk in which it starts. A block of the result is then pooled from just the
elements that its windows cover, with pads where it meets an end of the array. That keeps the
stride's phase across any borders, and a halo may span any number of chunks.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from dask.base import tokenize

from pyops._core import arrays
from pyops._core.arrays import Array
from pyops._core.dask import covering, from_tasks, require_sizes, sample, unzipped
from pyops._core.pickles import pickled_as
from pyops._pool import cpu, geometry
from pyops._pool.geometry import Axis, Geometry, Shape
from pyops._pool.operation import Kind, Operation, type_code
from pyops._reduce import dask as reductions
from pyops._reduce.partials import Request


class _Part(NamedTuple):
    """One block of the result, along one axis."""

    start: int  # of the elements that it reads
    length: int  # in the result
    sources: list[tuple[int, slice]]  # which part of which chunks it reads
    axis: Axis | None = None  # its windows, unless the axis is not pooled


def pool(
    x: Any, operation: Operation, out: Any, place: Callable[..., Geometry], window: tuple[Any, ...]
) -> Any:
    """What `functions._run` gives, as Dask arrays."""
    if out is not None:
        raise TypeError("out= cannot take a lazy result: use dask.array.store")
    require_sizes(x.shape)
    name = arrays.type_name(sample(x).dtype)
    type_code(name)
    result = operation.result_type(name)
    dtype = arrays.native_order(x.dtype) if result == name else np.dtype(result)
    whole = place(x.shape, *window)
    if place is geometry.whole:
        axes = tuple(range(whole.leading, x.ndim - bool(window[0])))
        return _pool_globally(x, operation, dtype, axes)

    parts = [_unpooled(chunks) for chunks in x.chunks]
    for number, axis in enumerate(whole.axes, whole.leading):
        parts[number] = _pooled(axis, x.chunks[number])
    key = f"pool-{tokenize(x.name, operation, whole.axes, whole.leading)}"
    tasks = {}
    for index in np.ndindex(*map(len, parts)):
        own = [along[i] for along, i in zip(parts, index, strict=True)]
        blocks = itertools.product(*[[chunk for chunk, _ in part.sources] for part in own])
        task = _Task(own, operation, whole.leading, x.shape)
        tasks[key, *index] = (task, *[(x.name, *block) for block in blocks])
    chunks = [[part.length for part in along] for along in parts]
    pooled = from_tasks(key, tasks, chunks, dtype, x)
    return unzipped(pooled, np.dtype(np.int64)) if operation.return_indices else pooled


def _unpooled(chunks: Sequence[int]) -> list[_Part]:
    starts = itertools.accumulate(chunks, initial=0)
    return [_Part(next(starts), size, [(i, slice(None))]) for i, size in enumerate(chunks)]


def _pooled(axis: Axis, chunks: Sequence[int]) -> list[_Part]:
    borders = list(itertools.accumulate(chunks, initial=0))
    inner = [border for border in borders if 0 < border < axis.size]
    if axis.kernel:
        firsts = {-(-(border + axis.pad_begin) // axis.stride) for border in inner}
    else:
        # Adaptive windows repeat their pattern, so they can be cut between the repeats.
        period = axis.windows // math.gcd(axis.size, axis.windows)
        firsts = {-(-border * axis.windows // (axis.size * period)) * period for border in inner}
    cuts = [0, *sorted(first for first in firsts if first < axis.windows), axis.windows]
    parts = []
    for first, end in itertools.pairwise(cuts):
        if axis.kernel:
            low = first * axis.stride - axis.pad_begin
            high = (end - 1) * axis.stride - axis.pad_begin + axis.extent
        else:
            low, high = (i * axis.size // axis.windows for i in (first, end))
        start, stop = max(low, 0), min(high, axis.size)
        pads = {"pad_begin": start - low, "pad_end": min(high - stop, axis.pad_end)}
        own = dataclasses.replace(axis, size=stop - start, windows=end - first, **pads)
        parts.append(_Part(start, end - first, covering(borders, start, stop), own))
    return parts


@dataclasses.dataclass(frozen=True)
class _Task:
    """Pools one block of the result, from the chunks that it reads in C order."""

    parts: list[_Part]
    operation: Operation
    leading: int
    shape: Shape  # of the whole input

    def __reduce__(self) -> tuple[Any, ...]:
        parts = [(*part[:3], part.axis and dataclasses.astuple(part.axis)) for part in self.parts]
        kind, *options = self.operation
        return restore_task, (parts, kind.name, options, self.leading, self.shape)

    def __call__(self, *blocks: Any) -> Any:
        cuts = itertools.product(*[[cut for _, cut in part.sources] for part in self.parts])
        pieces = [arrays.view(block, "x")[cut] for block, cut in zip(blocks, cuts, strict=True)]
        for number, part in reversed(list(enumerate(self.parts))):
            if (count := len(part.sources)) > 1:
                runs = range(0, len(pieces), count)
                pieces = [np.concatenate(pieces[i : i + count], number) for i in runs]
        (x,) = pieces
        axes = tuple(part.axis for part in self.parts if part.axis)
        batch, channels = x.shape[: self.leading], x.shape[self.leading + len(axes) :]
        shape = tuple(part.length for part in self.parts)
        local = Geometry(math.prod(batch), math.prod(channels), axes, shape, self.leading)
        values, indices = cpu.pool(x, local, self.operation, None)
        return values if indices is None else (values, self._over_all(indices, x.shape))

    def _over_all(self, indices: Array, shape: Shape) -> Array:
        """From indices into the block to indices into the whole input."""
        total, step = np.zeros_like(indices), 1
        for part, size, whole in reversed(list(zip(self.parts, shape, self.shape, strict=True))):
            indices, along = np.divmod(indices, max(size, 1))
            total += (along + part.start) * step
            step *= whole
        return total


@pickled_as("_restore_pooling_task")
def restore_task(
    parts: list[Any], kind: str, options: list[Any], leading: int, shape: Shape
) -> _Task:
    parts = [_Part(start, n, sources, axis and Axis(*axis)) for start, n, sources, axis in parts]
    return _Task(parts, Operation(Kind[kind], *options), leading, shape)


def _pool_globally(x: Any, operation: Operation, dtype: np.dtype[Any], axes: Shape) -> Any:
    """A tree of reductions, since one channel may be larger than any worker's memory."""
    name = "nan" * operation.omit_nan + ("max" if operation.kind == Kind.MAX else "mean")
    return reductions.graph(Request(name, axes, True, dtype, is_quiet=True), x.chunks, x)
