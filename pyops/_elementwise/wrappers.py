"""Functions in front of a ufunc, where NumPy's signature is not a ufunc's."""

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from pyops._core import arrays, plain
from pyops._core.arrays import Array
from pyops._core.hints import Plain
from pyops._elementwise import operands
from pyops._elementwise.ufuncs import UFUNCS

_Operand = Plain | complex | np.generic

# By size: a type that stands for one element, and a type that stands for two.
_STAND_INS = {
    size: (np.dtype(f"u{size}"), np.dtype(two))
    for size, two in [(1, "u2"), (2, "u4"), (4, "u8"), (8, "c16")]
}
_CLIP, _WHERE, _DEINTERLEAVE = UFUNCS["clip"], UFUNCS["where"], UFUNCS["deinterleave"]
_PLAIN = plain.TYPES - {range}

_INTEGER_RANGES: dict[object, tuple[int, int]] = {
    np.dtype(order + code): (np.iinfo(code).min, np.iinfo(code).max)
    for code in "bBhHiIqQ"
    for order in "<>"
}


@overload
def clip(
    x: Plain,
    /,
    min: _Operand | None = None,
    max: _Operand | None = None,
    out: Array | None = None,
    **options: Any,
) -> Array: ...
@overload
def clip(x: Any, /, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any: ...
def clip(x: Any, /, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
    """Limit `x` to the range from `min` to `max`; either may be None.

    The result is NaN where any operand is, and `max` where `min` is above it. For integer `x`, a
    Python int that its type cannot reach is no limit. The other arguments are those of any
    `numpy.ufunc`.

    Examples
    --------
    >>> pyops.clip([-2.0, 0.5, 7.0], 0, 1)
    array([0. , 0.5, 1. ])
    """
    is_plain = type(x) is np.ndarray and not options and (out is None or type(out) is np.ndarray)
    if is_plain and type(min) is int is type(max):
        try:
            return _CLIP(x, min, max, out=out)
        except OverflowError:  # A bound that the type cannot reach.
            if x.dtype.kind not in "iu":
                raise
    if options:  # NumPy's older names for the bounds.
        min = options.pop("a_min", None) if min is None else min
        max = options.pop("a_max", None) if max is None else max
    if out is not None:
        options["out"] = out
    if not (is_plain and type(min) in _PLAIN and type(max) in _PLAIN):
        x, min, max = operands.for_clip({"x": x, "min": min, "max": max}, options)
        x = _with_dtype(x)
    limits = _INTEGER_RANGES.get(getattr(x, "dtype", None))
    if limits and options.get("dtype") is None:
        if type(min) is int and min <= limits[0]:
            min = None
        if type(max) is int and max >= limits[1]:
            max = None
    if min is None:
        return UFUNCS["minimum"](x, x if max is None else max, **options)
    if max is None:
        return UFUNCS["maximum"](x, min, **options)
    return _CLIP(x, min, max, **options)


@overload
def where(
    condition: Plain, x: _Operand, y: _Operand, /, out: Array | None = None, **options: Any
) -> Array: ...
@overload
def where(condition: Any, x: Any, y: Any, /, out: Any = None, **options: Any) -> Any: ...
def where(condition: Any, x: Any, y: Any, /, out: Any = None, **options: Any) -> Any:
    """`x` where `condition` is true, and `y` elsewhere.

    The condition may have any type: whatever is not zero is true, NaN too. The other arguments are
    those of any `numpy.ufunc`.

    Examples
    --------
    >>> pyops.where([2, 0, -1], [10, 20, 30], 0)
    array([10,  0, 30])
    """
    # By `__class__`, the stand-ins of a fused function count too.
    is_plain = condition.__class__ is np.ndarray and x.__class__ in _PLAIN and y.__class__ in _PLAIN
    if is_plain and not options and (out is None or type(out) is np.ndarray):
        return _WHERE(condition.astype(np.bool_, copy=False), x, y, out)
    if out is not None:
        options["out"] = out
    condition, x, y = operands.for_where({"condition": condition, "x": x, "y": y}, options)
    condition = _with_dtype(condition)
    if getattr(condition, "dtype", None) != np.bool_:
        is_array = isinstance(condition, np.ndarray)
        condition = condition.astype(np.bool_) if is_array else np.not_equal(condition, 0)
    if any(map(operands.is_masked, (condition, x, y))):
        return _where_masked(condition, x, y, options)
    return _WHERE(condition, x, y, **options)


def _unmasked(x: Any) -> Any:
    if x is np.ma.masked:
        return np.ma.array(0.0)
    if not operands.is_masked(x):
        return x
    bare = x.copy().soften_mask()
    bare.mask = False
    return bare


def _where_masked(condition: Any, x: Any, y: Any, options: dict[str, Any]) -> Any:
    """As `numpy.ma.where`. A ufunc alone would also mask where the operand not chosen is masked."""
    masks = [np.ma.getmaskarray(each) for each in (condition, x, y)]
    data = [np.asarray(each) if operands.is_masked(each) else each for each in (condition, x, y)]
    mask = masks[0] | _WHERE(data[0], masks[1], masks[2])
    out = operands.out_of(options)
    if out is None:
        # The ufunc gives the result its class and its fill value.
        result = _WHERE(*(_unmasked(each) for each in (condition, x, y)), **options)
        if not np.ndim(result):
            return np.ma.masked if mask else result[()]
        result.mask = mask
        return result
    mask = np.where(options.get("where", True), mask, np.ma.getmaskarray(out))
    _WHERE(*data, **options | {"out": np.asarray(out)})
    out.mask = mask
    return out


@overload
def real(x: Plain, /) -> Array: ...
@overload
def real(x: ArrayLike, /) -> Any: ...
def real(x: ArrayLike, /) -> Any:
    """The real part of `x`. For an array it is a view, as `numpy.real` gives."""
    return np.real(x if hasattr(x, "real") else arrays.view(x, "x"))


@overload
def imag(x: Plain, /) -> Array: ...
@overload
def imag(x: ArrayLike, /) -> Any: ...
def imag(x: ArrayLike, /) -> Any:
    """The imaginary part of `x`. For a complex array it is a view, as `numpy.imag` gives."""
    return np.imag(x if hasattr(x, "imag") else arrays.view(x, "x"))


def interleave(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Alternate the elements of `a` and `b` along the last axis, which doubles in length.

    The two broadcast and promote against each other.

    Examples
    --------
    >>> pyops.interleave([1, 2, 3], [10, 20, 30])
    array([ 1, 10,  2, 20,  3, 30])
    """
    # A Python scalar adapts to the other operand's type.
    given = [
        x if type(x) in (int, float, complex) else _numbers(x, name, "interleave")
        for x, name in ((a, "a"), (b, "b"))
    ]
    dtype = np.result_type(*given)
    even, odd = (np.asarray(x, dtype) for x in given)
    shape = even.shape if even.shape == odd.shape else np.broadcast_shapes(even.shape, odd.shape)
    result = np.empty((*shape[:-1], 2 * (shape[-1] if shape else 1)), dtype)
    if dtype.itemsize in _STAND_INS:
        one, two = _STAND_INS[dtype.itemsize]
        UFUNCS["interleave"](even.view(one), odd.view(one), result.view(two))
    else:
        result[..., ::2], result[..., 1::2] = even, odd
    return result


def deinterleave(x: ArrayLike, /) -> tuple[Array, Array]:
    """The even and the odd elements along the last axis of `x`, as two new arrays.

    Examples
    --------
    >>> pyops.deinterleave([1, 10, 2, 20, 3, 30])
    (array([1, 2, 3]), array([10, 20, 30]))
    """
    array = _numbers(x, "x", "deinterleave")
    shape, dtype, size = array.shape, array.dtype, array.itemsize
    if not shape or shape[-1] % 2:
        raise ValueError(f"deinterleave needs a last axis of even length, not shape {shape}")
    if size in _STAND_INS and dtype.isnative and array.strides[-1] == size:
        pairs = array.view(_STAND_INS[size][1])
        even, odd = _DEINTERLEAVE(pairs) if len(shape) == 1 else _DEINTERLEAVE(pairs, order="C")
        return even.view(dtype), odd.view(dtype)
    native = np.result_type(dtype)
    return array[..., ::2].astype(native, order="C"), array[..., 1::2].astype(native, order="C")


def _with_dtype(x: Any) -> Any:
    """`x` itself if it takes part in ufuncs in its own way, as a pandas or Dask array does."""
    return x if hasattr(x, "__array_ufunc__") else np.asarray(x)


def _numbers(x: ArrayLike, name: str, function: str) -> Array:
    array = x if type(x) is np.ndarray else arrays.view(x, name)
    if array.dtype.kind not in "biufc" and array.dtype.name != "bfloat16":
        raise TypeError(f"{function} takes numbers, not {arrays.type_name(array.dtype)}")
    return array
