"""Between real numbers and quantized integers, for a tensor, along an axis or in blocks."""

import math
from typing import Any

import numpy as np

from pyops._core import arguments, arrays
from pyops._core._native import in_default_fp_mode
from pyops._core.arrays import Array
from pyops._core.dtypes import CODES, FLOATS
from pyops._core.hints import gives_array
from pyops._core.pieces import Piece
from pyops._quantize import _native, operands, pieces
from pyops._quantize.operands import QUANTIZED

_QUANTIZE, _REQUANTIZE, _DEQUANTIZE = range(3)  # pyops_quantize_kind


@gives_array
def quantize(
    x: Any,
    scale: Any,
    zero_point: Any = 0,
    *,
    dtype: Any = "int8",
    axis: int | None = None,
    block_size: int | None = None,
) -> Any:
    """`saturate(round_half_even(x / scale) + zero_point)`, as ONNX's QuantizeLinear.

    The division is in float32, or float64 for float64 `x`. NaN gives the zero point.

    Parameters
    ----------
    x : array_like
    scale, zero_point : scalar or array_like
        A scalar serves every element. With `axis`, a 1-D array has one value for each index along
        it. With `block_size` too, an array has the shape of `x`, with one value for each block
        along `axis`.
    dtype : {"int8", "uint8", "int16", "uint16", "int32"}
    axis, block_size : int, optional

    Examples
    --------
    >>> po.quantize([1, 3, 5, -1, -3], 2, 3)
    array([3, 5, 5, 3, 1], dtype=int8)
    """
    array = operands.real_numbers(x, "x")
    name = arrays.type_name(array.dtype)
    source = name if name in FLOATS or name == "int32" else "float32"
    target = operands.chosen_type(dtype, QUANTIZED)
    scales = operands.scales(scale, "scale", np.float64 if name == "float64" else np.float32)
    zero_points = operands.zero_points(zero_point, target)
    out_type = np.dtype(target)
    result = _scale(_QUANTIZE, array, source, scales, zero_points, out_type, axis, block_size)
    return arrays.like(x, result)


@gives_array
def dequantize(
    q: Any,
    scale: Any,
    zero_point: Any = 0,
    *,
    dtype: Any = "float32",
    axis: int | None = None,
    block_size: int | None = None,
) -> Any:
    """`(q - zero_point) * scale`, as ONNX's DequantizeLinear. The parameters are `quantize`'s.

    The difference is exact. The product is in float32, or float64 if that is `dtype`, which may
    also be "float16" or "bfloat16".

    Examples
    --------
    >>> po.dequantize(np.uint8([0, 3, 255]), 0.5, 3)
    array([ -1.5,   0. , 126. ], dtype=float32)
    """
    target = operands.chosen_type(dtype, FLOATS)
    scales = operands.scales(scale, "scale", np.float64 if target == "float64" else np.float32)
    return multiply_out(q, scales, zero_point, target, axis, block_size)


def multiply_out(
    q: Any,
    scales: Array,
    zero_point: Any,
    target: str,
    axis: int | None = None,
    block_size: int | None = None,
) -> Any:
    """`dequantize` by any scales, 0 and NaN too. They are float64 if `target` is, else float32."""
    array, source = operands.quantized(q, "q")
    zero_points = operands.zero_points(zero_point, source)
    out_type = _bfloat16_for(q) if target == "bfloat16" else np.dtype(target)
    result = _scale(_DEQUANTIZE, array, source, scales, zero_points, out_type, axis, block_size)
    return arrays.like(q, result)


@gives_array
def requantize(
    acc: Any, multiplier: Any, zero_point: Any = 0, *, dtype: Any = "int8", axis: int | None = None
) -> Any:
    """`saturate(rint(float32(acc) * multiplier) + zero_point)`, with the product in float32.

    It narrows the integer accumulators of a quantized product. The parameters are `quantize`'s.

    Examples
    --------
    >>> po.requantize([10, 30, 100_000], 0.25)
    array([  2,   8, 127], dtype=int8)
    """
    array = operands.integers(acc, "acc")
    source = "int32" if arrays.type_name(array.dtype) == "int32" else "float32"
    target = operands.chosen_type(dtype, QUANTIZED)
    scales = operands.scales(multiplier, "multiplier", np.float32)
    zero_points = operands.zero_points(zero_point, target)
    result = _scale(_REQUANTIZE, array, source, scales, zero_points, np.dtype(target), axis, None)
    return arrays.like(acc, result)


def _bfloat16_for(q: Any) -> np.dtype[Any]:
    if arrays.is_tensor(q):
        return arrays.BFLOAT16
    try:
        return np.dtype("bfloat16")
    except TypeError:
        raise TypeError("NumPy has no bfloat16 of its own: import ml_dtypes first") from None


def _parameter_shape(shape: tuple[int, ...], axis: int | None, block: int) -> tuple[int, ...]:
    if axis is None:
        return ()
    if not block:
        return (shape[axis],)
    return (*shape[:axis], -(-shape[axis] // block), *shape[axis + 1 :])


def _spread(values: Array, name: str, shape: tuple[int, ...]) -> Array:
    if values.shape == shape:
        return values
    if values.size != 1:
        raise ValueError(
            f"{name} has the shape {values.shape}, but must be a scalar"
            + (f" or have the shape {shape}" if shape else " unless axis is given")
        )
    return np.full(shape, values.item(), values.dtype)


def _scale(
    kind: int,
    x: Array,
    source: str,
    scales: Array,
    zero_points: Array,
    dtype: np.dtype[Any],
    axis: int | None,
    block_size: int | None,
) -> Array:
    """The kernel reads `x` as the type `source`."""
    if axis is not None:
        axis = arguments.axis(axis, x.ndim)
    block = 0 if block_size is None else arguments.integer(block_size, "block_size", minimum=1)
    if block and axis is None:
        raise ValueError("block_size needs an axis, along which the blocks lie")
    if scales.size == zero_points.size == 1:
        axis = None
    else:
        shape = _parameter_shape(x.shape, axis, block)
        scales = _spread(scales, "multiplier" if kind == _REQUANTIZE else "scale", shape)
        zero_points = _spread(zero_points, "zero_point", shape)

    # Axes in the order of the memory: a transposed array then needs no copy, and keeps its layout.
    order = None
    if not x.flags.c_contiguous:
        order = arrays.memory_order(x.strides)
        x = x.transpose(order)
        if axis is not None:
            axis = order.index(axis)
            if block:
                scales, zero_points = scales.transpose(order), zero_points.transpose(order)

    out = arrays.empty(x.shape, dtype)
    if out.size:
        given = arrays.native_order(x.dtype)
        read = given if arrays.type_name(given) == source else np.dtype(source)
        codes = CODES[source], CODES[arrays.type_name(dtype)]
        if x.dtype == read and x.flags.c_contiguous:
            _run(kind, codes, x, scales, zero_points, out, axis, block)
        else:
            for piece in pieces.of(x.shape, axis, block):
                own = _parameters_of(piece, axis, block)
                dense = in_default_fp_mode(np.asarray, pieces.view(x, piece), read, order="C")
                parameters = pieces.view(scales, own), pieces.view(zero_points, own)
                _run(kind, codes, dense, *parameters, pieces.view(out, piece), axis, block)
    return out if order is None else out.transpose(np.argsort(order))


def _parameters_of(piece: Piece, axis: int | None, block: int) -> Piece:
    if axis is None:
        return ()
    if not block:
        return (piece[axis],)
    blocks = slice(piece[axis].start // block, -(-piece[axis].stop // block))
    return (*piece[:axis], blocks, *piece[axis + 1 :])


def _run(
    kind: int,
    codes: tuple[int, int],
    x: Array,
    scales: Array,
    zero_points: Array,
    out: Array,
    axis: int | None,
    block: int,
) -> None:
    """`x` and `out` are dense, and of the types that the `codes` name."""
    layout = (1, 1, x.size, 0)
    if axis is not None:
        outer, length, inner = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        layout = (math.prod(outer), length, math.prod(inner), min(block, length))
        scales, zero_points = np.ascontiguousarray(scales), np.ascontiguousarray(zero_points)
    _native.scale(kind, layout, codes[0], x, scales, zero_points, codes[1], out)
