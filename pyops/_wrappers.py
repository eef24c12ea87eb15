"""Functions in front of a ufunc, where NumPy's signature is not a ufunc's."""

from typing import Any

import numpy as np

from pyops._ufuncs import UFUNCS

__all__ = ["clip"]


def clip(x: Any, /, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
    """Limit `x` to the range from `min` to `max`; either may be None.

    The result is NaN where any operand is, and `max` where `min` is above it.
    The other arguments are those of any `numpy.ufunc`.

    Examples
    --------
    >>> pyops.clip([-2.0, 0.5, 7.0], 0, 1)
    array([0. , 0.5, 1. ])
    """
    if out is not None:
        options["out"] = out
    if min is None and max is None:
        return np.positive(x, **options)
    if min is None:
        return UFUNCS["minimum"](x, max, **options)
    if max is None:
        return UFUNCS["maximum"](x, min, **options)
    return UFUNCS["clip"](x, min, max, **options)
