"""Checks of plain arguments. Each error names the argument and shows its value."""

import operator
import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1


def shown(value: object) -> str:
    """`value` for an error message, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > 128:  # repr() refuses very long integers
        return f"{'a negative' if value < 0 else 'an'} integer of {value.bit_length()} bits"
    return reprlib.repr(value)


def integer(value: Any, name: str, minimum: int = INT64_MIN, maximum: int = INT64_MAX) -> int:
    """A Python, NumPy or other integer as an int. Floats and bools are refused."""
    if type(value) is int:
        number = value
    else:
        try:
            if isinstance(value, bool):
                raise TypeError
            number = operator.index(value)
        except TypeError:
            raise TypeError(f"{name} must be an integer, not {shown(value)}") from None
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {shown(number)}")
    if number > maximum:
        raise ValueError(f"{name} must be at most {maximum}, not {shown(number)}")
    return number


def ddof(value: Any) -> float:
    """The degrees of freedom that a variance leaves out: any finite number, as in NumPy."""
    if hasattr(value, "__index__"):
        return integer(value, "ddof")
    if not isinstance(value, float | np.floating):
        raise TypeError(f"ddof must be a number, not {shown(value)}")
    if not np.isfinite(value):
        raise ValueError(f"ddof must be finite, not {shown(value)}")
    return float(value)


def axis(value: Any, ndim: int, name: str = "axis") -> int:
    """An axis of an `ndim`-dimensional array, counted from the front.

    One out of range raises NumPy's AxisError, which is both a ValueError and an IndexError.
    """
    number = integer(value, name)
    if not -ndim <= number < ndim:
        raise np.exceptions.AxisError(number, ndim, None if name == "axis" else name)
    return number + ndim if number < 0 else number


def flag(value: Any, name: str) -> bool:
    """True, False, 0 or 1 as a bool. Anything else is refused, since "false" would be true."""
    if value is True or value is False:
        return value
    if isinstance(value, int | np.integer | np.bool_) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {shown(value)}")


def setting(value: Any, name: str, choices: Collection[str]) -> str:
    """One of the lower-case `choices`, whatever the letter case and the spaces around it."""
    if isinstance(value, str):
        word = value.strip().lower()
        if word in choices:
            return word
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} must be one of {', '.join(map(repr, choices))}, not {shown(value)}")
