"""Lazy running sums and moving windows of Dask arrays. A result has the chunks of its input.

A chunk's windows also read a halo on each side, which may span any number of chunks. A chunk's
running sum is taken from its own start, in doubles, and then gets what the chunks before it carry.
Only the carries wait for each other.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize

from pyops._core import arrays, plain
from pyops._core._native import in_default_fp_mode
from pyops._core.arrays import Array
from pyops._core.dask import (
    covering,
    from_tasks,
    replaced,
    require_sizes,
    sample,
    without_empty_chunks,
)
from pyops._core.pickles import pickled_as
from pyops._running import cpu
from pyops._running.geometry import Window

# A chunk's own running sums and True; or, if those overflow, its values and False.
Local = tuple[Array, bool]
# The last running sum, and by how much its rounding has left it too high. None before any element.
Carry = tuple[Array, Array] | None


def moving(name: str, x: Any, place: Callable[[tuple[int, ...]], Window]) -> Any:
    """What `cpu.moving` gives. `place(shape)` gives the window."""
    dtype = cpu.result_dtype(name, sample(x).dtype)
    axis = place((1,) * x.ndim).axis
    require_sizes(x.chunks[axis])
    window = place(x.shape)
    rules = dataclasses.astuple(window)
    key = f"{name}-{tokenize(x.name, rules)}"
    borders = list(itertools.accumulate(x.chunks[axis], initial=0))
    tasks: dict[Any, Any] = {}
    for index in np.ndindex(x.numblocks):
        start, stop = borders[index[axis] : index[axis] + 2]
        origin, sources = start, [(index[axis], slice(0, 0))]
        if start < stop:
            origin = max(start - window.behind, 0)
            sources = covering(borders, origin, min(stop + window.ahead, borders[-1]))
        pieces = []
        for number, cut in sources:
            piece = (x.name, *replaced(index, axis, number))
            if cut.stop - cut.start < borders[number + 1] - borders[number] or cut.start:
                # By itself, so that a worker is sent the halo and not the whole neighbour.
                whole, piece = piece, (f"halo-{key}", *index, number)
                tasks[piece] = _task("cut", axis, cut.start, cut.stop), whole
            pieces.append(piece)
        tasks[key, *index] = _task("move", name, rules, origin, start, stop), *pieces
    return from_tasks(key, tasks, x.chunks, dtype, x)


def flattened(x: Any) -> Any:
    plain.unwrap(x._meta, "x")
    require_sizes(x.shape)
    if not x.size:  # which Dask cannot reshape
        return da.empty(0, dtype=x.dtype)
    # Dask would join chunks without a look at their masks.
    return plain.checked_chunks(without_empty_chunks(x), "x").ravel()


def running_sum(name: str, x: Any, axis: int) -> Any:
    """What `cpu.running_sum` gives."""
    dtype = cpu.result_dtype(name, sample(x).dtype)
    key = f"{name}-{tokenize(x.name, axis)}"
    own, end, carry = (f"{part}-{key}" for part in ("own", "end", "carry"))
    skip_nan, last = name == "nancumsum", x.numblocks[axis] - 1
    tasks: dict[Any, Any] = {}
    for index in np.ndindex(x.numblocks):
        if last == 0:
            tasks[key, *index] = _task("sum", axis, skip_nan), (x.name, *index)
            continue
        before = [(carry, *replaced(index, axis, index[axis] - 1))] if index[axis] else []
        tasks[own, *index] = _task("sum_own", axis, skip_nan, dtype), (x.name, *index)
        tasks[key, *index] = _task("add_carry", axis, dtype), (own, *index), *before
        if index[axis] < last:
            tasks[end, *index] = _task("end", axis), (own, *index)
            tasks[carry, *index] = _task("carry", axis), (end, *index), *before
    return from_tasks(key, tasks, x.chunks, dtype, x)


def _task(step: str, *settings: Any) -> Any:
    return functools.partial(run_step, step, *settings)


@pickled_as("_running_step")
def run_step(step: str, *inputs: Any) -> Any:
    return in_default_fp_mode(_STEPS[step], *inputs)


def _along(x: Array, axis: int, start: int, stop: int | None = None) -> Array:
    return x[(slice(None),) * axis + (slice(start, stop),)]


def _cut(axis: int, start: int, stop: int, block: Any) -> Array:
    """A copy, which does not keep the chunk in memory."""
    return _along(arrays.view(block, "x"), axis, start, stop).copy()


def _move(
    name: str, rules: tuple[Any, ...], origin: int, start: int, stop: int, *blocks: Any
) -> Array:
    window, pieces = Window(*rules), [arrays.view(block, "x") for block in blocks]
    x = pieces[0] if len(pieces) == 1 else np.concatenate(pieces, window.axis)
    result = _along(cpu.moving(name, x, window, origin), window.axis, start - origin, stop - origin)
    return result.copy() if 2 * result.size < x.size else result


def _sum(axis: int, skip_nan: bool, block: Any) -> Array:
    return cpu.running_sum(arrays.view(block, "x"), axis, skip_nan)


def _sum_own(axis: int, skip_nan: bool, dtype: np.dtype[Any], block: Any) -> Local:
    wide = dtype if dtype.kind in "iu" else np.result_type(dtype, np.float64)
    x = arrays.view(block, "x").astype(wide, casting="same_kind", copy=False)
    try:
        with np.errstate(over="raise"):
            return cpu.running_sum(x, axis, skip_nan), True
    except FloatingPointError:  # The sums from the start of the series may not overflow.
        return np.where(np.isnan(x) & skip_nan, 0, x), False


def _end(axis: int, local: Local) -> Local:
    """As little of it as gives the next carry."""
    values, is_summed = local
    return (_along(values, axis, -1).copy(), True) if is_summed else local


def _continued(axis: int, local: Local, carry: Carry) -> Array:
    values, is_summed = local
    if carry is None:
        return values if is_summed else cpu.running_sum(values, axis, False)
    head, excess = carry
    if not is_summed:
        return _along(cpu.running_sum(np.concatenate([head, values], axis), axis, False), axis, 1)
    sums: Array = values - excess
    sums += head
    return sums


def _add_carry(axis: int, dtype: np.dtype[Any], local: Local, carry: Carry = None) -> Array:
    return _continued(axis, local, carry).astype(dtype, copy=False)


def _carry(axis: int, end: Local, carry: Carry = None) -> Carry:
    values, is_summed = end
    if not values.shape[axis]:
        return carry
    with np.errstate(all="ignore"):  # The chunk's own task reports.
        total = _along(_continued(axis, end, carry), axis, -1).copy()
        if carry is None or not is_summed:
            return total, np.zeros_like(total)
        head, rest = carry[0], values - carry[1]
        taken = total - head
        excess = ((total - taken) - head) + (taken - rest)
    return total, np.nan_to_num(excess, posinf=0, neginf=0)


_STEPS: dict[str, Callable[..., Any]] = {
    "cut": _cut,
    "move": _move,
    "sum": _sum,
    "sum_own": _sum_own,
    "end": _end,
    "add_carry": _add_carry,
    "carry": _carry,
}
