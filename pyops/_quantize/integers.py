"""Operations that keep quantized values as integers, and packed int4."""

import functools
from typing import Any

import numpy as np

from pyops._core import arguments, arrays
from pyops._core._native import in_default_fp_mode
from pyops._core.arrays import Array
from pyops._core.bfloat16 import widened
from pyops._core.dtypes import CODES
from pyops._core.hints import gives_array
from pyops._elementwise.ufuncs import UFUNCS
from pyops._elementwise.wrappers import clip
from pyops._quantize import _native, operands, pieces

_READY = frozenset(map(np.dtype, [*operands.QUANTIZED, "float32"]))


@gives_array
def widening_subtract(a: Any, b: Any) -> Any:
    """`a - b` as int32, with broadcasting: exact for 8- and 16-bit integers. int32 operands wrap.

    Examples
    --------
    >>> po.widening_subtract(np.uint8([0, 200]), np.uint8([255, 100]))
    array([-255,  100], dtype=int32)
    """
    (left, _), (right, _) = operands.quantized(a, "a"), operands.quantized(b, "b")
    alike = (left.dtype, left.shape) == (right.dtype, right.shape)
    shape = left.shape if alike else np.broadcast_shapes(left.shape, right.shape)
    out = arrays.empty(shape, np.dtype(np.int32))
    dense = left.flags.c_contiguous and right.flags.c_contiguous
    if alike and dense and left.itemsize < 4 and left.dtype.isnative:
        _native.widening_subtract(CODES[arrays.type_name(left.dtype)], left, right, out)
    else:
        UFUNCS["subtract"](left, right, out=out, dtype=np.int32, casting="unsafe")  # They fit.
    return arrays.like(a, out)


@gives_array
def relu(x: Any, zero_point: Any = 0) -> Any:
    """`maximum(x, zero_point)`, in the type of `x`: the ReLU of quantized integers, or of floats.

    Examples
    --------
    >>> po.relu(np.uint8([3, 128, 200]), 128)
    array([128, 128, 200], dtype=uint8)
    """
    array, out = _operand(x)
    low = _zero_point(zero_point, array.dtype)
    return arrays.like(x, np.asarray(UFUNCS["maximum"](array, low, out)))


@gives_array
def relu6(x: Any, scale: Any = 1, zero_point: Any = 0) -> Any:
    """`relu`, and at most 6 as `quantize` would store it. For floats, 6 / scale is not rounded.

    Examples
    --------
    >>> po.relu6(np.int8([-50, 0, 50]), 0.5, -3)
    array([-3,  0,  9], dtype=int8)
    """
    array, out = _operand(x)
    hashable = type(scale) in (int, float) and type(zero_point) is int
    low, high = in_default_fp_mode(
        _recalled_bounds if hashable else _bounds, array.dtype, scale, zero_point
    )
    return arrays.like(x, np.asarray(clip(array, low, high, out)))


def _bounds(dtype: np.dtype[Any], scale: Any, zero_point: Any) -> tuple[int, Any]:
    low = _zero_point(zero_point, dtype)
    step = operands.scales(scale, "scale", np.float64 if dtype.kind == "f" else np.float32)
    if step.size != 1 or step.item() < 0:
        raise ValueError(f"scale must be one positive number, not {arguments.shown(scale)}")
    steps = 6 / step.item()
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return low, dtype.type(low + steps)
    greatest = operands.limits(arrays.type_name(dtype))[1]
    return low, min(low + round(float(np.float32(min(steps, 2.0**64)))), greatest)


_recalled_bounds = functools.lru_cache(maxsize=256, typed=True)(_bounds)


def _operand(x: Any) -> tuple[Array, Array | None]:
    """`x` in a type that ufuncs take; and again if that is a copy, which can take the result."""
    if type(x) is np.ndarray and x.dtype in _READY:
        return x, None
    given = operands.real_numbers(x, "x")
    if given.dtype.kind == "b":
        raise TypeError("x must hold integers or floats, not bool")
    array = widened(given)
    return array, None if array is given else array


def _zero_point(value: Any, dtype: np.dtype[Any]) -> int:
    return operands.zero_point(value, "int16" if dtype.kind == "f" else arrays.type_name(dtype))


@gives_array
def pack_int4(q: Any, *, signed: bool = True) -> Any:
    """Two values to a byte, in C order: the first in the low nibble, and a spare nibble zero.

    Values must be from -8 to 7, or from 0 to 15 unless `signed`. The result is 1-D uint8.

    Examples
    --------
    >>> po.pack_int4([1, -2, 7]).tobytes().hex()
    'e107'
    """
    low, high, name = (-8, 7, "int4") if arguments.flag(signed, "signed") else (0, 15, "uint4")
    values = operands.integers(q, "q")
    packed = arrays.empty(((values.size + 1) // 2,), np.dtype(np.uint8))
    operands.check_range(values, "q", low, high, name)
    for start, part in pieces.as_bytes(values):
        if start % 2:  # The piece before this one left half a byte.
            packed[start // 2] |= (int(part[0]) & 15) << 4
            part = part[1:]
        _native.pack_int4(part, packed[(start + 1) // 2 :])
    return arrays.like(q, packed)


@gives_array
def unpack_int4(packed: Any, count: int, *, signed: bool = True) -> Any:
    """The `count` values in `pack_int4`'s bytes, as 1-D int8, or uint8 unless `signed`.

    `packed` is an array or a bytes object of exactly `ceil(count / 2)` bytes.

    Examples
    --------
    >>> po.unpack_int4(bytes.fromhex("e107"), 3)
    array([ 1, -2,  7], dtype=int8)
    """
    signed = arguments.flag(signed, "signed")
    count = arguments.integer(count, "count", minimum=0)
    data = operands.integers(memoryview(packed) if isinstance(packed, bytes) else packed, "packed")
    if data.size != (count + 1) // 2:
        raise ValueError(
            f"{count} values take {(count + 1) // 2} bytes, but packed has {data.size}"
        )
    values = arrays.empty((count,), np.dtype(np.int8 if signed else np.uint8))
    if data.itemsize > 1:
        operands.check_range(data, "packed", 0, 255, "a byte")
    for start, part in pieces.as_bytes(data):
        _native.unpack_int4(part, values[2 * start : 2 * (start + part.size)], signed)
    return arrays.like(packed, values)
