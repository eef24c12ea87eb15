"""Variances of an array in memory, with NumPy's results and warnings for too few values."""

import warnings

import numpy as np

from pyops._core.arrays import Array
from pyops._reduce import _native
from pyops._reduce.plan import Plan

_CALLER = 6  # warnings' stack level


def measure(array: Array, planned: Plan, ddof: float) -> Array:
    """The result, in the plan's stored shape."""
    kind, is_half = planned.kind, planned.dtype.itemsize == 2
    out = np.empty(planned.stored_shape, np.float64 if is_half else planned.dtype)
    skips_nan = kind.skips_nan and array.dtype.kind not in "biu"
    # `numpy.var` then divides by 0, where `numpy.nanvar` gives NaN.
    divides_by_zero = planned.length <= ddof and not skips_nan
    if planned.packed is None:
        too_few = out.size > 0 and ddof >= 0
        out.fill(np.nan if too_few and skips_nan else 0)
    else:
        used = planned.length - 1 if divides_by_zero else ddof
        too_few = _native.variance(planned.packed, array, out, used, kind.takes_root)
    if too_few or divides_by_zero:
        report_too_few(skips_nan)
    if divides_by_zero:
        out /= 0
    return out.astype(planned.dtype) if is_half else out


def report_too_few(skips_nan: bool) -> None:
    warnings.warn("Degrees of freedom <= 0 for slice" + "." * skips_nan, RuntimeWarning, _CALLER)
