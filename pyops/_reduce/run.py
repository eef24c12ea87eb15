"""What all the reductions do between their arguments and their result."""

import warnings
from typing import Any

import numpy as np

from pyops._core import arguments, arrays
from pyops._core.arrays import Array
from pyops._reduce import _native, variance
from pyops._reduce.kinds import Reduction
from pyops._reduce.plan import Plan, axes_of, plan

_CALLER = 5  # warnings' stack level


def reduce(name: str, x: Any, axis: Any, keepdims: Any, ddof: float = 0) -> Any:
    if type(x) is np.ndarray:
        array = x
    elif hasattr(type(x), "_pyops_reduce"):  # an array in a fused function
        return x._pyops_reduce(name, axis, keepdims, ddof)
    else:
        array = arrays.view_on_cpu(x, "x", name)
    if axis is not None and type(axis) is not int:
        axis = axes_of(axis, array.ndim)
    if keepdims is not False:
        keepdims = arguments.flag(keepdims, "keepdims")
    planned = plan(name, array.dtype, array.shape, array.strides, axis, keepdims)

    if planned.kind.spreads:
        return _result(x, planned, variance.measure(array, planned, ddof))
    if array is x and not planned.stored_shape and planned.packed:
        result, all_nan = _native.to_scalars(
            planned.packed, x, planned.dtype, planned.kind.both_ends
        )
        if all_nan:
            _report_all_nan(planned.kind)
        return result
    out = second = np.empty(planned.stored_shape, planned.dtype)
    if planned.kind.both_ends:
        second = np.empty(planned.stored_shape, planned.dtype)
    if planned.packed is None:
        _reduce_nothing(name, planned, out)
    elif _native.to_arrays(planned.packed, array, out, second):
        _report_all_nan(planned.kind)
    if second is out:
        return _result(x, planned, out)
    return _result(x, planned, out), _result(x, planned, second)


def _reduce_nothing(name: str, planned: Plan, out: Array) -> None:
    if planned.length > 0 or planned.kind.each_element:
        return
    if planned.kind.searches:
        raise ValueError(f"{name} of a zero-size array, or along an empty axis, has no value")
    if planned.kind.divides and (out.size or not planned.kind.skips_nan):
        warnings.warn("Mean of empty slice", RuntimeWarning, _CALLER)
    value = planned.kind.of_nothing
    out.fill(complex(value, value) if out.dtype.kind == "c" else value)


def _report_all_nan(kind: Reduction) -> None:
    if kind.positions:
        raise ValueError("All-NaN slice encountered")
    message = "Mean of empty slice" if kind.divides else "All-NaN slice encountered"
    warnings.warn(message, RuntimeWarning, _CALLER)


def _result(x: Any, planned: Plan, out: Array) -> Any:
    if planned.transposition is not None:
        out = out.transpose(planned.transposition)
    result = out if type(x) is np.ndarray else arrays.like(x, out)
    return result if planned.stored_shape or result is not out else out[()]
