"""The result's shape and type, and the axes as the kernels walk them."""

import functools
import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyops._core import arguments, arrays
from pyops._core._native import merged_axes
from pyops._core.dtypes import CODES, SUMMED
from pyops._core.sums import checked_type, summed_dtype
from pyops._reduce.kinds import REDUCTIONS, Reduction


@dataclass(frozen=True, slots=True)
class Plan:
    kind: Reduction
    dtype: np.dtype[Any]
    # The result lies in memory as the input does: a C-ordered array of this shape, transposed.
    stored_shape: tuple[int, ...]
    transposition: tuple[int, ...] | None
    length: int  # of each slice that is reduced
    packed: bytes | None  # None if there are no elements


def axes_of(axis: Any, ndim: int) -> tuple[int, ...]:
    """An axis or a sequence of them, counted from the front, in rising order."""
    if not isinstance(axis, tuple | list):
        if ndim == 0 and arguments.integer(axis, "axis") in (0, -1):  # as NumPy allows
            return ()
        return (arguments.axis(axis, ndim),)
    if len(axis) <= arrays.MAX_RANK:
        axes = {arguments.axis(item, ndim) for item in axis}
        if len(axes) == len(axis):
            return tuple(sorted(axes))
    raise ValueError(f"duplicate value in 'axis': {arguments.shown(axis)}")


def axes_or_all(axis: Any, ndim: int) -> tuple[int, ...]:
    return tuple(range(ndim)) if axis is None else axes_of(axis, ndim)


def result_dtype(kind: Reduction, dtype: np.dtype[Any]) -> np.dtype[Any]:
    if kind.positions:
        return np.dtype(np.int64)
    if kind.searches:
        return arrays.native_order(dtype)
    if kind.spreads and dtype.kind == "c":
        return np.dtype(dtype.char.lower())
    return summed_dtype(dtype, keeps_integers=kind.adds and not kind.divides)


@functools.lru_cache(maxsize=256)
def plan(
    name: str,
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    axis: int | tuple[int, ...] | None,
    keepdims: bool,
) -> Plan:
    kind = REDUCTIONS[name]
    type_name = checked_type(name, dtype, SUMMED if kind.adds or kind.spreads else CODES)
    result_type = result_dtype(kind, dtype)

    chosen = axes_or_all(axis, len(shape))
    in_memory = arrays.memory_order(strides)
    kept = [d for d in in_memory if d not in chosen]
    # A position counts in C order. Other reductions are free to follow the memory.
    reduced = chosen if kind.positions else [d for d in in_memory if d in chosen]

    if kind.searches and not kind.positions:  # Repeats do not change an extreme.
        reduced = [d for d in reduced if strides[d]]

    elementwise = kind.each_element
    stored = in_memory if elementwise or keepdims else kept
    stored_shape = tuple(shape[d] if elementwise or d in kept else 1 for d in stored)
    transposition = tuple(stored.index(d) for d in sorted(stored))
    out_strides = dict.fromkeys(in_memory, 0)
    if elementwise:
        for place, d in enumerate(stored):
            out_strides[d] = math.prod(stored_shape[place + 1 :]) * result_type.itemsize
    arrays.check_room(stored_shape, result_type.itemsize)

    kept_axes = [(shape[d], strides[d], out_strides[d]) for d in kept]
    reduced_axes = [(shape[d], strides[d], out_strides[d]) for d in reduced]
    is_complex = dtype.kind == "c"
    if is_complex:
        kept_axes.append((2, dtype.itemsize // 2, 0))
    packed = None
    if 0 not in shape:
        kept_axes, reduced_axes = merged_axes(kept_axes), merged_axes(reduced_axes)
        numbers = [kind.code, SUMMED[type_name], not dtype.isnative, kind.skips_nan, is_complex]
        numbers += [len(kept_axes), len(reduced_axes)]
        numbers += [number for axis in kept_axes + reduced_axes for number in axis]
        packed = struct.pack(f"{len(numbers)}q", *numbers)
    return Plan(
        kind,
        result_type,
        stored_shape,
        None if stored == sorted(stored) else transposition,
        math.prod(shape[d] for d in chosen),
        packed,
    )
