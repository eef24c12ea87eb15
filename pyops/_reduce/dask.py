"""Lazy reductions of Dask arrays: a task for each chunk, then a tree that merges neighbours.

A part is the shape of a box of the array, and its fields, or None if the box is empty. Shapes come
from the chunks themselves, so Dask need not know them. partials.py has the arithmetic.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize

from pyops._core import arrays, plain
from pyops._core._native import in_default_fp_mode
from pyops._core.arrays import Array
from pyops._core.dask import (
    Chunks,
    from_tasks,
    replaced,
    require_sizes,
    sample,
    unzipped,
    without_empty_chunks,
)
from pyops._core.pickles import pickled_as
from pyops._reduce import partials, run, weighted
from pyops._reduce.kinds import REDUCTIONS
from pyops._reduce.partials import Fields, Request
from pyops._reduce.plan import axes_or_all

Index = tuple[int, ...]
Part = tuple[Index, Fields | None]

_FAN_IN = 8  # A task holds this many parts at once, and each may be as large as a chunk.


def reduce(name: str, x: Any, axis: Any, keepdims: Any, **options: Any) -> Any:
    """What `run.reduce` gives, as Dask arrays. The options are a `Request`'s."""
    tried = run.reduce(name, sample(x), axis, keepdims)
    if REDUCTIONS[name].spreads and x.dtype.kind in "biu":  # as in NumPy, where too few differ
        name = name.removeprefix("nan")
    request = Request(name, axes_or_all(axis, x.ndim), bool(keepdims), _dtype_of(tried), **options)
    if request.kind.searches and any(x.shape[each] == 0 for each in request.axes):
        run.reduce(name, np.empty(0, x.dtype), None, False)  # It raises.
    return graph(request, x.chunks, x)


def logsumexp(x: Any, axis: Any, b: Any, keepdims: bool, return_sign: bool) -> Any:
    """What `weighted.logsumexp` gives, where `x` or `b` is lazy."""
    tried = weighted.logsumexp(_sample(x, "x"), axis, _sample(b, "b"), keepdims, return_sign)
    chunks, *operands = (x.chunks, x) if b is None else _aligned(x, b)
    options = {"has_weights": b is not None, "return_sign": return_sign}
    request = Request(
        "logsumexp", axes_or_all(axis, len(chunks)), keepdims, _dtype_of(tried), **options
    )
    return graph(request, chunks, *operands)


def _dtype_of(result: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = (result[0] if type(result) is tuple else result).dtype
    return dtype


def _sample(x: Any, name: str) -> Any:
    """A Python number stays one, since it takes on the other operand's type."""
    if x is None or type(x) in (int, float):
        return x
    if plain.is_lazy(x):
        return sample(x, name)
    array = weighted.real_array(x, name)
    return np.zeros((1,) * array.ndim, array.dtype)


def _aligned(x: Any, b: Any) -> tuple[Any, ...]:
    """The chunks of the two together, then each cut that way, unless it is broadcast."""
    # Dask would join chunks without a look at their masks.
    x, b = (
        plain.checked_chunks(without_empty_chunks(each), name)
        if plain.is_lazy(each)
        else da.from_array(weighted.real_array(each, name))
        for each, name in ((x, "x"), (b, "b"))
    )
    for mine, theirs in zip(x.chunks[::-1], b.chunks[::-1], strict=False):
        if (1,) not in (mine, theirs) and np.isnan(mine).tolist() != np.isnan(theirs).tolist():
            require_sizes(mine, "x")
            require_sizes(theirs, "b")
    weighted.common_shape(*(tuple(n if n == n else 1 for n in each.shape) for each in (x, b)))
    axes = tuple(range(max(x.ndim, b.ndim)))
    chunks, both = da.unify_chunks(
        x, axes[len(axes) - x.ndim :], b, axes[len(axes) - b.ndim :], warn=False
    )
    return [chunks[axis] for axis in axes], *both


def graph(request: Request, chunks: Chunks, *operands: Any) -> Any:
    """The lazy result, or a pair of them. `chunks` are those of the operands together."""
    key = f"{request.name}-{tokenize(*request, *(x.name for x in operands))}"
    counts, each_element = tuple(map(len, chunks)), request.kind.each_element
    blocks = {
        index: [_broadcast(x.name, x.numblocks, index) for x in operands]
        for index in np.ndindex(counts)
    }
    tasks: dict[Any, Any] = {}
    if all(counts[axis] == 1 for axis in request.axes) and not request.is_quiet:
        step, inputs = "whole", blocks
    else:
        root, left = _grow_tree(tasks, request, key, blocks, counts)
        step, inputs = "finish", {index: [(root, *index)] for index in np.ndindex(left)}
        if each_element:
            step = "normalize"
            inputs = {i: [*own, _broadcast(root, left, i)] for i, own in blocks.items()}

    stay = request.keepdims or each_element
    kept = [axis for axis in range(len(chunks)) if stay or axis not in request.axes]
    last = _task(step, request)
    tasks |= {(key, *[index[axis] for axis in kept]): (last, *own) for index, own in inputs.items()}
    chunks = [(1,) if axis in request.axes and not each_element else chunks[axis] for axis in kept]
    result = from_tasks(key, tasks, chunks, request.dtype, *operands)
    is_pair = request.kind.both_ends or request.return_sign
    return unzipped(result, request.dtype) if is_pair else result


def _broadcast(name: str, counts: Index, index: Index) -> tuple[Any, ...]:
    """The key of the block that meets this one of a result, among so many along each axis."""
    last = index[len(index) - len(counts) :]
    return name, *[i if count > 1 else 0 for i, count in zip(last, counts, strict=True)]


def _grow_tree(
    tasks: dict[Any, Any], request: Request, key: str, blocks: dict[Index, Any], counts: Index
) -> tuple[str, Index]:
    """Adds its tasks. Gives the name of its last level, and how many parts that has by axis."""
    level, leaf = f"{request.name}-chunk-{tokenize(key)}", _task("chunk", request)
    tasks |= {(level, *index): (leaf, *own) for index, own in blocks.items()}
    for axis in reversed(request.axes):
        merge = _task("merge", request, axis)
        while (count := counts[axis]) > 1:
            below, level = level, f"{request.name}-merge-{tokenize(level)}"
            counts = replaced(counts, axis, -(-count // _FAN_IN))
            for index in np.ndindex(counts):
                group = range(count)[index[axis] * _FAN_IN :][:_FAN_IN]
                tasks[level, *index] = merge, *[(below, *replaced(index, axis, i)) for i in group]
    return level, counts


def _task(step: str, request: Request, *settings: Any) -> Any:
    return functools.partial(run_step, step, tuple(request), *settings)


@pickled_as("_reduction_step")
def run_step(step: str, fields: tuple[Any, ...], *inputs: Any) -> Any:
    request = Request(*fields)
    with np.errstate(all="ignore" if request.is_quiet else None):
        return in_default_fp_mode(_STEPS[step], request, *inputs)


def _arrays(request: Request, blocks: tuple[Any, ...]) -> list[Array]:
    view = weighted.real_array if request.has_weights else arrays.view
    return [view(block, name) for block, name in zip(blocks, "xb", strict=False)]


def _whole(request: Request, *blocks: Any) -> Any:
    """A chunk that holds whole slices takes the call in memory, and has its bits."""
    x, *weights = _arrays(request, blocks)
    if request.has_weights or request.return_sign:
        b = weights[0] if weights else None
        result = weighted.logsumexp(x, request.axes, b, request.keepdims, request.return_sign)
    else:
        result = run.reduce(request.name, x, request.axes, request.keepdims, request.ddof)
        if request.is_scipys and x.ndim and np.isnan(result).any():
            return _normalize(request, x, _chunk(request, x))
    with np.errstate(over="ignore", under="ignore"):  # where a weight was a Python number
        return _delivered(request, result if type(result) is tuple else (result,))


def _chunk(request: Request, *blocks: Any) -> Part:
    operands = _arrays(request, blocks)
    shape = weighted.common_shape(operands[0].shape, operands[-1].shape)
    return shape, None if 0 in shape else partials.method_for(request).of_chunk(request, *operands)


def _merge(request: Request, axis: int, *parts: Part) -> Part:
    *starts, whole = itertools.accumulate((shape[axis] for shape, _ in parts), initial=0)
    box = replaced(parts[0][0], axis, whole)
    inner = math.prod(box[each] for each in request.axes if each > axis)
    filled = [
        partials.repositioned(fields, inner, start, shape[axis], whole)
        if request.kind.positions
        else fields
        for start, (shape, fields) in zip(starts, parts, strict=True)
        if fields is not None
    ]
    if not filled:
        return box, None
    stacks = map(np.stack, zip(*filled, strict=True))
    return box, partials.method_for(request).merged(request, *stacks)


def _finish(request: Request, part: Part) -> Any:
    shape, fields = part
    if fields is None and request.is_quiet:  # Only an axis that is kept can be empty.
        return np.empty([1 if i in request.axes else n for i, n in enumerate(shape)], request.dtype)
    if fields is None:
        nothing = np.empty(shape, request.dtype)
        return _whole(request, *[nothing] * (1 + request.has_weights))
    results = partials.method_for(request).results(request, *fields)
    return _delivered(
        request, [r if request.keepdims else r.squeeze(request.axes) for r in results]
    )


def _normalize(request: Request, block: Any, part: Part) -> Array:
    x, (_, fields) = arrays.view(block, "x"), part
    if fields is None or not x.size:
        return np.empty(x.shape, request.dtype)
    return partials.normalized(request, x, *fields)


def _delivered(request: Request, results: Sequence[Any]) -> Any:
    """Floats from chunks that were declared as integers are an error, and are not cut short."""
    cast = [np.asarray(r).astype(request.dtype, casting="same_kind", copy=False) for r in results]
    return cast[0][()] if len(cast) == 1 else (cast[0][()], cast[1][()])


_STEPS: dict[str, Callable[..., Any]] = {
    "whole": _whole,
    "chunk": _chunk,
    "merge": _merge,
    "finish": _finish,
    "normalize": _normalize,
}
