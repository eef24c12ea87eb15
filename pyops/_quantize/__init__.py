"""Quantized integers. docs/quantization.md has the formulas and the packed int4 format."""

from pyops._quantize.integers import pack_int4, relu, relu6, unpack_int4, widening_subtract
from pyops._quantize.scaling import dequantize, quantize, requantize

__all__ = [
    "dequantize",
    "pack_int4",
    "quantize",
    "relu",
    "relu6",
    "requantize",
    "unpack_int4",
    "widening_subtract",
]
