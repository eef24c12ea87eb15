"""logsumexp with weights and signs, from the elementwise and reduction kernels, in float64.

With m the greatest x that has a weight, the sum is exp(m) * (head + tail). The head is the sum of
the weights at m, and the tail that of b * exp(x - m) elsewhere. Kept apart, a tail survives that
is tiny beside the head, or beside weights that cancel in it, unless its exponentials underflow.
"""

import math
from typing import Any

import numpy as np

from pyops._core import arrays
from pyops._core.arrays import Array
from pyops._core.bfloat16 import widened
from pyops._core.dtypes import CODES
from pyops._elementwise.ufuncs import UFUNCS
from pyops._reduce.run import reduce

_exp, _log, _where = UFUNCS["exp"], UFUNCS["log"], UFUNCS["where"]

# With weights within this factor of 1, no sum overflows, and no term that counts underflows.
_MODERATE_EXPONENT = 256
_MODERATE = 2.0**_MODERATE_EXPONENT
_BELOW_ANY_EXPONENT = -(2**20)
_LN2 = math.log(2)


def logsumexp(x: Any, axis: Any, b: Any, keepdims: bool, return_sign: bool) -> Any:
    if b is None and not return_sign:
        return reduce("logsumexp", x, axis, keepdims)
    values = real_array(x, "x")
    with np.errstate(all="ignore"):
        if b is None:
            result = reduce("logsumexp", values, axis, True)
            sign = sign_of(result)
        else:
            weights = real_array(b, "b")
            dtype = np.result_type(_for_promotion(x, values), _for_promotion(b, weights), 1.0)
            values, weights = aligned(values, weights)
            result, sign = log_and_sign(summed(values, weights, axis), dtype, return_sign)
    if not values.size:
        sign[...] = -1  # as in SciPy
    results = (result, sign) if return_sign else (result,)
    if not keepdims:
        # A reduction of one element is that element, in the shape that `axis` leaves.
        results = tuple(reduce("max", each, axis, False) for each in results)
    results = tuple(_like(x, np.asarray(each)) for each in results)
    return results if return_sign else results[0]


def sign_of(logarithm: Array) -> Array:
    """That of a sum without weights."""
    return np.where(np.isnan(logarithm), logarithm, logarithm > -np.inf)


def real_array(x: Any, name: str) -> Array:
    array = arrays.view_on_cpu(x, name, "logsumexp")
    type_name = arrays.type_name(array.dtype)
    if type_name not in CODES:
        raise TypeError(f"logsumexp takes {', '.join(CODES)}; {name} has the dtype {type_name}")
    return widened(array)


def _for_promotion(x: Any, array: Array) -> Any:
    """A Python number takes on the other operand's type."""
    return 1.0 if type(x) in (int, float) else array.dtype


def common_shape(x: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(x, b)
    except ValueError:
        raise ValueError(
            f"b, of shape {b}, does not broadcast with the values, of shape {x}"
        ) from None


def aligned(x: Array, b: Array) -> tuple[Array, Array]:
    """Both in float64, and `x` in the shape of the two together."""
    shape = common_shape(x.shape, b.shape)
    arrays.check_room(shape, 8, "the terms of the sum")
    return np.broadcast_to(np.asarray(x, np.float64), shape), np.asarray(b, np.float64)


def summed(x: Array, b: Array, axis: Any, scale: Any = 0) -> tuple[Any, ...]:
    """The sum of b * 2**scale * exp(x), as (top, exponent, head, tail). The reduced axes stay.

    It is exp(top) * 2**exponent * (head + tail).
    """

    def total_of(terms: Any) -> Any:
        return reduce("sum", terms, axis, True)

    if not x.size:
        return (total_of(x),) * 4
    x, b, exponent = _moderated(x, b, axis, scale)
    top = reduce("max", x, axis, True)
    if np.any(top == np.inf):  # Infinite terms of both signs give NaN, whatever their weights.
        b = _where(x == np.inf, b * np.inf, b)
    top = _where(top == -np.inf, 0.0, top)
    at_top = x == top
    head = total_of(_where(at_top, b, 0.0))
    terms = np.asarray(x - top)
    _exp(terms, out=terms)
    terms *= b
    return top, np.broadcast_to(exponent, top.shape), head, total_of(_where(at_top, 0.0, terms))


def log_and_sign(parts: tuple[Any, ...], dtype: Any, return_sign: bool) -> tuple[Array, Array]:
    """Of what `summed` gives. Unless its sign is asked for, a negative sum has no logarithm."""
    top, exponent, head, tail = parts
    total = head + tail
    from_tail = total - head
    lost = ((head - (total - from_tail)) + (tail - from_tail)) / total  # by rounding the total
    logarithm = _log(abs(total)) + _where(np.isfinite(lost), lost, 0.0)
    result = (top + exponent * _LN2) + logarithm
    if not return_sign:
        result = np.where(total < 0, np.nan, result)
    return np.asarray(result, dtype), np.asarray(np.sign(total), dtype)


def _moderated(x: Array, b: Array, axis: Any, scale: Any) -> tuple[Any, Any, Any]:
    """The same terms, with no zero, tiny, huge or infinite weight, and a common factor's exponent.

    That factor is a power of two, so the weights that matter in a slice are scaled exactly. Only
    one that is far from those moves its size into `x`, which rounds.
    """
    size = abs(b)
    is_zero = size == 0
    if not (((size < 1 / _MODERATE) & ~is_zero | (size > _MODERATE)).any() or np.any(scale)):
        return (_where(is_zero, -np.inf, x) if is_zero.any() else x), b, 0
    fraction, exponent = np.frexp(b)
    exponent = exponent + scale
    x = _where(is_zero, -np.inf, _where(size == np.inf, x + np.inf, x))
    rough = x + exponent * _LN2
    is_largest = rough == reduce("max", rough, axis, True)
    common = reduce("max", np.where(is_largest, exponent, _BELOW_ANY_EXPONENT), axis, True)
    kept = np.clip(exponent - common, -_MODERATE_EXPONENT, _MODERATE_EXPONENT)
    return x + (exponent - common - kept) * _LN2, np.ldexp(fraction, kept), common


def _like(x: Any, array: Array) -> Any:
    result = arrays.like(x, array)
    return array[()] if result is array and not array.ndim else result
