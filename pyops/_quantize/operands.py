"""Checks of data, scales and zero points, and their conversion to what the kernels take."""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from pyops._core import arguments, arrays, plain
from pyops._core._native import in_default_fp_mode
from pyops._core.arguments import shown
from pyops._core.arrays import Array
from pyops._core.bfloat16 import widened
from pyops._core.dtypes import FLOATS
from pyops._reduce import minmax

QUANTIZED = ("int8", "uint8", "int16", "uint16", "int32")


@functools.cache
def limits(name: str) -> tuple[int, int]:
    info = np.iinfo(name)
    return int(info.min), int(info.max)


def chosen_type(dtype: Any, choices: Collection[str]) -> str:
    """The name of a `dtype` argument: a name, or NumPy's or PyTorch's object for the type."""
    if type(dtype) is str and dtype in choices:
        return dtype
    if isinstance(dtype, np.dtype) or (isinstance(dtype, type) and issubclass(dtype, np.generic)):
        dtype = np.dtype(dtype).name
    elif type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    return arguments.setting(dtype, "dtype", choices)


def real_numbers(x: Any, name: str) -> Array:
    array = arrays.view(x, name)
    type_name = arrays.type_name(array.dtype)
    if array.dtype.kind not in "biu" and type_name not in FLOATS:
        raise TypeError(f"{name} must hold real numbers of up to 64 bits, not {type_name}")
    return array


def integers(x: Any, name: str) -> Array:
    array = arrays.view(x, name)
    if array.dtype.kind not in "iu":
        if array.size == 0 and isinstance(x, list | tuple):  # NumPy takes [] for floats
            return array.astype(np.int8)
        raise TypeError(f"{name} must hold integers, not {arrays.type_name(array.dtype)}")
    return array


def check_range(x: Array, name: str, low: int, high: int, of: str) -> None:
    least, greatest = limits(arrays.type_name(x.dtype))
    if x.size == 0 or (low <= least and greatest <= high):
        return
    least, greatest = map(int, minmax(x))
    if least < low or greatest > high:
        value = least if least < low else greatest
        raise ValueError(f"{name} holds {value}, outside the range of {of}, {low} to {high}")


def quantized(x: Any, name: str) -> tuple[Array, str]:
    """Integers, and their quantized type. A wider type, as a list has, must fit in int32."""
    array = integers(x, name)
    if (type_name := arrays.type_name(array.dtype)) in QUANTIZED:
        return array, type_name
    check_range(array, name, *limits("int32"), "int32")
    return array, "int32"


def scales(value: Any, name: str, dtype: type[np.floating[Any]]) -> Array:
    """Rounded to the type that the arithmetic is done in, where each must be finite and not 0."""
    return in_default_fp_mode(_rounded_scales, value, name, dtype)


def _rounded_scales(value: Any, name: str, dtype: type[np.floating[Any]]) -> Array:
    if type(value) is float and 1e-30 < value < 1e30:
        return np.array(value, dtype)
    given = widened(real_numbers(value, name))
    with np.errstate(all="ignore"):
        rounded = given.astype(dtype, copy=False)
    good = np.isfinite(rounded) & (rounded != 0)
    if not good.all():
        bad = shown(given[~good][0].item())
        raise ValueError(f"{name} must be finite and not zero as {dtype.__name__}; it holds {bad}")
    return rounded


def zero_point(value: Any, type_name: str) -> int:
    """A single one, in the range of the type."""
    if type(value) is not int:
        value = plain.unwrap(value, "zero_point")
    number = arguments.integer(value, "zero_point", maximum=2**64)
    low, high = limits(type_name)
    if not low <= number <= high:
        raise ValueError(
            f"zero_point is {number}, outside the range of {type_name}, {low} to {high}"
        )
    return number


def zero_points(value: Any, type_name: str) -> Array:
    if type(value) is int:
        return np.array(zero_point(value, type_name), np.int32)
    array = integers(value, "zero_point")
    check_range(array, "zero_point", *limits(type_name), type_name)
    return array.astype(np.int32, copy=False)
