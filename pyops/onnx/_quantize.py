"""ONNX's QuantizeLinear and DequantizeLinear."""

from typing import Any

import numpy as np
from onnx.helper import tensor_dtype_to_np_dtype
from onnx.reference.op_run import OpRun

from pyops._arrays import Array
from pyops._quantize import dequantize, quantize
from pyops._quantize.operands import FLOATS, QUANTIZED
from pyops.onnx._partial import PartialOp


def _type_of(code: int | None, default: Any) -> np.dtype[Any]:
    return np.dtype(tensor_dtype_to_np_dtype(code) if code else default)


class QuantizeLinear(PartialOp):
    def _target(self, zero_point: Array | None) -> np.dtype[Any]:
        default = np.uint8 if zero_point is None else zero_point.dtype
        return _type_of(getattr(self, "output_dtype", None), default)

    def takes(self, *inputs: Any) -> bool:
        if self.has_linked_attribute:  # The output's type is not known yet.
            return False
        scale, zero_point = inputs[1], inputs[2] if len(inputs) > 2 else None
        return scale.dtype.name in FLOATS and self._target(zero_point).name in QUANTIZED

    def _run(
        self,
        x: Array,
        scale: Array,
        zero_point: Array | None = None,
        axis: int = 1,
        block_size: int = 0,
        precision: int = 0,
        **_: Any,
    ) -> tuple[Array]:
        where = _granularity(scale, axis, block_size)
        division = _type_of(precision, scale.dtype)
        with np.errstate(all="ignore"):
            x, scale = x.astype(division, copy=False), scale.astype(division, copy=False)
            if division.itemsize == 2:  # The quotient is rounded to 16 bits first.
                divisors = dequantize(np.ones(x.shape, np.int8), scale, **where)
                x, scale = (x.astype(np.float32) / divisors).astype(division), np.ones(())
        zero = 0 if zero_point is None else zero_point
        return (quantize(x, scale, zero, dtype=self._target(zero_point), **where),)


class DequantizeLinear(PartialOp):
    def takes(self, *inputs: Any) -> bool:
        return inputs[0].dtype.name in QUANTIZED and inputs[1].dtype.name in FLOATS

    def _run(
        self,
        q: Array,
        scale: Array,
        zero_point: Array | None = None,
        axis: int = 1,
        block_size: int = 0,
        output_dtype: int = 0,
    ) -> tuple[Array]:
        zero = 0 if zero_point is None else zero_point
        dtype = _type_of(output_dtype, scale.dtype)
        return (dequantize(q, scale, zero, dtype=dtype, **_granularity(scale, axis, block_size)),)


def _granularity(scale: Array, axis: int, block_size: int) -> dict[str, Any]:
    """A single scale serves the whole tensor, whose rank may then be too low for the axis."""
    return {} if scale.size == 1 else {"axis": axis, "block_size": block_size or None}


OPS: list[type[OpRun]] = [DequantizeLinear, QuantizeLinear]
