"""Reductions along any axes, and softmax. docs/reductions.md has the rules that they share."""

from typing import Any, Literal, overload

from numpy.typing import NDArray

from pyops._core import arguments
from pyops._core.arrays import Array
from pyops._core.hints import Plain, gives_array, typed_as
from pyops._reduce.dispatch import logsumexp as _weighted_logsumexp, reduce
from pyops._reduce.hints import Axis, BothEnds, Float, Search, SomeAxes, Spread, Statistic


@typed_as(Statistic)
def max(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The greatest element, as `numpy.max`. NaN wins, and +0 is above -0.

    Parameters
    ----------
    x : array_like
    axis : int, str, tuple of them or None
        The axes to reduce. None takes all of them. With the name of a DataArray's dimension, the
        result is a DataArray.
    keepdims : bool
        Whether the reduced axes stay in the result, with size 1.

    Examples
    --------
    >>> po.max([[1, 7], [5, 3]], axis=0)
    array([5, 7])
    """
    return reduce("max", x, axis, keepdims)


@typed_as(Statistic)
def min(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The least element, as `numpy.min`. NaN wins, and -0 is below +0.

    Examples
    --------
    >>> po.min([[1, 7], [5, 3]], axis=0)
    array([1, 3])
    """
    return reduce("min", x, axis, keepdims)


@typed_as(BothEnds)
def minmax(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`(min(x, axis), max(x, axis))`, from one pass over `x`.

    Examples
    --------
    >>> po.minmax([2.0, -1.0, 5.0])
    (np.float64(-1.0), np.float64(5.0))
    """
    return reduce("minmax", x, axis, keepdims)


@typed_as(Search)
def argmax(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The position of the first maximum, or of the first NaN, as `numpy.argmax`.

    Over several axes, positions count in C order over just those.

    Examples
    --------
    >>> po.argmax([[1, 7], [5, 7]], axis=0)
    array([1, 0])
    """
    return reduce("argmax", x, axis, keepdims)


@typed_as(Search)
def argmin(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The position of the first minimum, or of the first NaN. See `argmax`."""
    return reduce("argmin", x, axis, keepdims)


@typed_as(Statistic)
def sum(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The sum, as `numpy.sum`, but pairwise along every axis.

    Integers are summed in 64 bits, and wrap. float16 and bfloat16 are summed in float32.

    Parameters
    ----------
    x : array_like
    axis : int, str, tuple of them or None
        The axes to reduce. None takes all of them. With the name of a DataArray's dimension, the
        result is a DataArray.
    keepdims : bool
        Whether the reduced axes stay in the result, with size 1.

    Examples
    --------
    >>> po.sum([[1, 7], [5, 3]], axis=1)
    array([8, 8])
    """
    return reduce("sum", x, axis, keepdims)


@typed_as(Statistic)
def mean(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`sum` divided by the number of elements, as `numpy.mean`. Integers give float64."""
    return reduce("mean", x, axis, keepdims)


@typed_as(Spread)
def var(x: Any, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    """The variance, as `numpy.var`, but accurate whatever the mean, and 0 for equal values.

    Parameters
    ----------
    x : array_like
        Real or complex. Integers give float64.
    axis : int, str, tuple of them or None
        The axes to reduce. None takes all of them. With the name of a DataArray's dimension, the
        result is a DataArray.
    ddof : int or float
        The sum of squared deviations is divided by the number of elements minus `ddof`.
    keepdims : bool
        Whether the reduced axes stay in the result, with size 1.

    Examples
    --------
    >>> po.var([1e15 + 1, 1e15 + 2, 1e15 + 3], ddof=1)
    np.float64(1.0)
    """
    return reduce("var", x, axis, keepdims, arguments.ddof(ddof))


@typed_as(Spread)
def std(x: Any, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    """The standard deviation: the square root of `var`.

    Examples
    --------
    >>> po.std([[1, 7], [5, 7]], axis=0)
    array([2., 0.])
    """
    return reduce("std", x, axis, keepdims, arguments.ddof(ddof))


@typed_as(Statistic)
def nanmax(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`max`, skipping NaN. A slice of NaN alone gives NaN and a RuntimeWarning."""
    return reduce("nanmax", x, axis, keepdims)


@typed_as(Statistic)
def nanmin(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`min`, skipping NaN. A slice of NaN alone gives NaN and a RuntimeWarning."""
    return reduce("nanmin", x, axis, keepdims)


@typed_as(Search)
def nanargmax(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`argmax`, skipping NaN: it never points at one. A slice of NaN alone is a ValueError."""
    return reduce("nanargmax", x, axis, keepdims)


@typed_as(Search)
def nanargmin(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`argmin`, skipping NaN: it never points at one. A slice of NaN alone is a ValueError."""
    return reduce("nanargmin", x, axis, keepdims)


@typed_as(Statistic)
def nansum(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`sum`, with NaN taken as zero."""
    return reduce("nansum", x, axis, keepdims)


@typed_as(Statistic)
def nanmean(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """`mean`, skipping NaN. A slice of NaN alone gives NaN and a RuntimeWarning."""
    return reduce("nanmean", x, axis, keepdims)


@typed_as(Spread)
def nanvar(x: Any, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    """`var`, skipping NaN. No more than `ddof` numbers give NaN and a RuntimeWarning."""
    return reduce("nanvar", x, axis, keepdims, arguments.ddof(ddof))


@typed_as(Spread)
def nanstd(x: Any, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    """The square root of `nanvar`."""
    return reduce("nanstd", x, axis, keepdims, arguments.ddof(ddof))


@overload
def logsumexp(
    x: NDArray[Float],
    axis: None = None,
    *,
    b: None = None,
    keepdims: Literal[False] = False,
    return_sign: Literal[False] = False,
) -> Float: ...
@overload
def logsumexp(
    x: Plain,
    axis: SomeAxes,
    *,
    b: Plain | None = None,
    keepdims: bool = False,
    return_sign: Literal[False] = False,
) -> Array: ...
@overload
def logsumexp(
    x: Plain,
    axis: SomeAxes,
    *,
    b: Plain | None = None,
    keepdims: bool = False,
    return_sign: Literal[True],
) -> tuple[Array, Array]: ...
@overload
def logsumexp(
    x: Any, axis: Axis = None, *, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any: ...
def logsumexp(
    x: Any, axis: Axis = None, *, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    """`log(sum(b * exp(x)))`, without overflow. An empty slice, or one of -inf alone, gives -inf.

    Parameters
    ----------
    x : array_like
    axis : int, str, tuple of them or None
        The axes to reduce, after `x` and `b` are broadcast. None takes all of them.
    b : array_like, optional
        Weights, of either sign. A weight of 0 leaves its element out, even an infinity or a NaN.
    keepdims : bool
        Whether the reduced axes stay in the result, with size 1.
    return_sign : bool
        Whether to return the logarithm of the sum's magnitude, and the sum's sign. Otherwise a
        negative sum gives NaN.

    Examples
    --------
    >>> po.logsumexp([1000.0, 0.0])
    np.float64(1000.0)
    >>> po.logsumexp([1000.0, 1000.0], b=[1, -2], return_sign=True)
    (np.float64(1000.0), np.float64(-1.0))
    """
    if b is None and return_sign is False:
        return reduce("logsumexp", x, axis, keepdims)
    return _weighted_logsumexp(x, axis, b, keepdims, return_sign)


@gives_array
def softmax(x: Any, axis: Axis = -1) -> Any:
    """`exp(x) / sum(exp(x))` along `axis`, without overflow.

    An element of -inf gets 0. A slice that holds NaN or +inf, or -inf alone, gives NaN.

    Examples
    --------
    >>> po.softmax([1000.0, 1000.0, -np.inf])
    array([0.5, 0.5, 0. ])
    """
    return reduce("softmax", x, axis, False)


@gives_array
def log_softmax(x: Any, axis: Axis = -1) -> Any:
    """`x - logsumexp(x)` along `axis`, accurate for huge values and for results near 0."""
    return reduce("log_softmax", x, axis, False)
