"""`fill_value` as the bytes of one element, for both devices."""

import itertools
import math
import numbers
import struct
import sys
from typing import Any

import numpy as np

from pyops._core import arrays, plain
from pyops._core.arguments import shown

_BFLOAT16_DIGITS = 8
_BFLOAT16_TINIEST_EXPONENT = -133


def fill_bytes(value: Any, dtype: np.dtype[Any]) -> bytes:
    """Floats are rounded; any other change to the value is refused. 0 is every dtype's zero."""
    if type(value) is int and value == 0:
        return bytes(dtype.itemsize)
    name = arrays.type_name(dtype)
    value = plain.unwrap(value, "fill_value")
    if hasattr(value, "ndim") and hasattr(value, "item") and not isinstance(value, np.generic):
        if value.ndim:
            raise ValueError(f"fill_value must be one value, not of shape {tuple(value.shape)}")
        host = isinstance(value, np.ndarray)
        value = arrays.view(value, "fill_value")[()] if host else value.item()
    try:
        return _encode(value, dtype, name)
    except TypeError:
        raise TypeError(f"fill_value {shown(value)} is of the wrong type for {name}") from None
    except (ValueError, ArithmeticError, RuntimeError):
        raise ValueError(f"fill_value {shown(value)} does not fit {name}") from None


def _encode(value: Any, dtype: np.dtype[Any], name: str) -> bytes:
    if name == "bfloat16":
        return _bfloat16(float(_number(value, dtype)))
    if arrays.is_opaque(dtype):
        torch = sys.modules["torch"]
        value, kind = _number(value, dtype), getattr(torch, name)
        tensor = torch.tensor([value], dtype=kind, device="cpu")
        if torch.finfo(kind).max < abs(value) and abs(tensor.item()) != abs(value):
            raise ValueError
        return bytes(tensor.view(torch.uint8).tolist())
    # isbuiltin is 2 for types that another package defines, such as ml_dtypes' floats.
    numeric = dtype.kind in "biufc" or dtype.isbuiltin == 2
    if numeric:
        value = _number(value, dtype)
    elif value is None or (dtype.kind in "SU" and not isinstance(value, str | bytes)):
        raise TypeError
    with np.errstate(over="raise", invalid="raise", under="ignore"):
        element = np.array(value, dtype)
    if element.ndim:
        raise TypeError
    if dtype.names:
        _check_fields(value, dtype)
        kept = True
    elif dtype.kind in "biu" or (numeric and "int" in name):
        kept = element.item() == value
    elif numeric:
        finite = all(-math.inf < part < math.inf for part in (value.real, value.imag))
        kept = bool(np.isfinite(element)) == finite
    elif dtype.kind == "m" and np.asarray(value).dtype.kind in "biu":  # a count of the unit
        kept = element.astype(np.int64).item() == value
    elif dtype.kind in "mM":
        # Compared in the value's own unit too, since a finer one can wrap round.
        exact = np.array(value, dtype.char + "8")
        kept = np.isnat(exact) or (element == exact and element.astype(exact.dtype) == exact)
    elif dtype.kind in "SU":
        kept = len(value) <= dtype.itemsize // dtype.alignment
    else:
        kept = memoryview(value).nbytes <= dtype.itemsize
    if not kept:
        raise ValueError
    return element.tobytes()


def _check_fields(value: Any, dtype: np.dtype[Any]) -> None:
    """NumPy would truncate a record's fields, or wrap them round. One value serves them all."""
    parts: Any = value if isinstance(value, tuple | np.void) else itertools.repeat(value)
    for name, part in zip(dtype.names or (), parts, strict=False):
        field, items = dtype[name], [part]
        rows = (list, np.ndarray) if field.base.names else (list, np.ndarray, tuple)
        for _ in field.shape:
            items = [item for row in items for item in (row if isinstance(row, rows) else [row])]
        for item in items:
            fill_bytes(item, field.base)


def _number(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()  # NumPy would wrap its own integers round where it refuses Python's
    real_only = "complex" not in arrays.type_name(dtype)
    if not isinstance(value, numbers.Real if real_only else numbers.Complex):
        raise TypeError
    return value


def _bfloat16(value: float) -> bytes:
    if math.isfinite(value) and value:
        unit = max(math.frexp(value)[1] - _BFLOAT16_DIGITS, _BFLOAT16_TINIEST_EXPONENT)
        value = math.copysign(math.ldexp(round(math.ldexp(value, -unit)), unit), value)
    (bits,) = struct.unpack("<I", struct.pack("<f", value))  # OverflowError past the largest
    return struct.pack("=H", bits >> 16)
