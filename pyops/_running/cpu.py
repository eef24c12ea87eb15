"""Running sums and moving windows of an array in memory."""

import functools
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyops._core import arrays
from pyops._core._native import merged_axes
from pyops._core.arrays import Array
from pyops._core.bfloat16 import widened
from pyops._core.dtypes import CODES, SUMMED
from pyops._core.sums import checked_type, summed_dtype
from pyops._running import _native
from pyops._running.geometry import Window

# In the order of pyops_statistic.
STATISTICS = ("move_sum", "move_mean", "move_var", "move_std", "move_min", "move_max")


@functools.lru_cache(maxsize=128)
def result_dtype(name: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Of a statistic, "cumsum" or "nancumsum". It refuses a type that the function lacks."""
    checked_type(name, dtype, CODES if name in STATISTICS else SUMMED)
    return summed_dtype(dtype, keeps_integers=name not in STATISTICS)


@dataclass(frozen=True, slots=True)
class _Layout:
    # The result lies in memory as the input does: a C-ordered array of this shape, transposed.
    stored_shape: tuple[int, ...]
    transposition: tuple[int, ...]
    series: bytes  # a pyops_series, and its axes


@functools.lru_cache(maxsize=256)
def _layout(
    dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...], axis: int
) -> _Layout:
    arrays.check_room(shape, dtype.itemsize)
    stored = arrays.memory_order(strides)
    stored_shape = tuple(shape[d] for d in stored)
    out_strides = dict(zip(stored, arrays.dense_strides(stored_shape, dtype.itemsize), strict=True))
    others = [(shape[d], strides[d], out_strides[d]) for d in stored if d != axis]
    size = dtype.itemsize
    if dtype.kind == "c":  # The parts are two series.
        size //= 2
        others.append((2, size, size))
    others = merged_axes(others)
    numbers = [size, shape[axis], strides[axis], out_strides[axis], len(others)]
    numbers += [number for each in others for number in each]
    transposition = tuple(stored.index(d) for d in range(len(shape)))
    return _Layout(stored_shape, transposition, struct.pack(f"{len(numbers)}q", *numbers))


def _prepared(array: Array, dtype: np.dtype[Any], axis: int) -> tuple[bytes, Array, Array]:
    """The kernels' arguments, for a result of this type. float16 is computed as float64."""
    if array.dtype != dtype or dtype.itemsize == 2:
        working = np.dtype(np.float64) if dtype.itemsize == 2 else dtype
        arrays.check_room(array.shape, working.itemsize)
        array = widened(array).astype(working, copy=False)
    layout = _layout(array.dtype, array.shape, array.strides, axis)
    out = np.empty(layout.stored_shape, array.dtype).transpose(layout.transposition)
    return layout.series, array, out


def running_sum(array: Array, axis: int, skip_nan: bool) -> Array:
    dtype = result_dtype("nancumsum" if skip_nan else "cumsum", array.dtype)
    if not array.size:
        return np.empty(array.shape, dtype)
    if dtype.kind in "iu":  # These sums are exact.
        arrays.check_room(array.shape, dtype.itemsize)
        return np.cumsum(array, axis, dtype)
    series, values, out = _prepared(array, dtype, axis)
    if skip_nan and dtype.kind == "c" and (gaps := np.isnan(values)).any():
        series, values, out = _prepared(np.where(gaps, 0, values), dtype, axis)
    _native.running_sum(series, values, out, skip_nan)
    return out.astype(dtype, copy=False)


def moving(name: str, array: Array, window: Window, origin: int = 0) -> Array:
    """`origin` is where `array` starts in the whole series, whose very bits it then gives."""
    dtype = result_dtype(name, array.dtype)
    if not array.size:
        return np.empty(array.shape, dtype)
    series, values, out = _prepared(array, dtype, window.axis)
    rules = window.length, window.ahead, window.min_count, window.ddof
    _native.moving(series, values, out, STATISTICS.index(name), *rules, origin)
    if out.dtype == dtype:
        return out
    with np.errstate(over="ignore", under="ignore"):
        return out.astype(dtype)
