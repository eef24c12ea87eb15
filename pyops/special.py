"""The statistical functions of `scipy.special`, with its names, arguments and defaults.

The elementwise ones are the ufuncs of the same names in `pyops`. docs/special.md has the rules.
"""

import math as _math
import typing as _typing

import numpy as _np
from numpy.typing import NDArray as _NDArray

import pyops._reduce as _reduce
from pyops._core import arrays as _arrays, labels as _labels, plain as _plain
from pyops._core.bfloat16 import widened as _widened
from pyops._core.hints import Plain as _Plain, gives_array as _gives_array
from pyops._elementwise.ufuncs import PUBLIC as _PUBLIC
from pyops._reduce import hints as _hints

if _typing.TYPE_CHECKING:
    from pyops._elementwise.hints import Ufunc as _Ufunc

__all__ = [
    "betaln",
    "digamma",
    "entr",
    "erf",
    "erfc",
    "erfcinv",
    "erfcx",
    "erfinv",
    "expit",
    "exprel",
    "gamma",
    "gammaln",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "log_expit",
    "log_ndtr",
    "log_softmax",
    "logit",
    "logsumexp",
    "ndtr",
    "ndtri",
    "psi",
    "rel_entr",
    "softmax",
    "softplus",
    "xlog1py",
    "xlogy",
]

_UFUNCS = _typing.cast("dict[str, _Ufunc]", _PUBLIC)
betaln = _UFUNCS["betaln"]
digamma = _UFUNCS["digamma"]
entr = _UFUNCS["entr"]
erf = _UFUNCS["erf"]
erfc = _UFUNCS["erfc"]
erfcinv = _UFUNCS["erfcinv"]
erfcx = _UFUNCS["erfcx"]
erfinv = _UFUNCS["erfinv"]
expit = _UFUNCS["expit"]
exprel = _UFUNCS["exprel"]
gamma = _UFUNCS["gamma"]
gammaln = _UFUNCS["gammaln"]
i0 = _UFUNCS["i0"]
i0e = _UFUNCS["i0e"]
i1 = _UFUNCS["i1"]
i1e = _UFUNCS["i1e"]
log_expit = _UFUNCS["log_expit"]
log_ndtr = _UFUNCS["log_ndtr"]
logit = _UFUNCS["logit"]
ndtr = _UFUNCS["ndtr"]
ndtri = _UFUNCS["ndtri"]
psi = _UFUNCS["psi"]
rel_entr = _UFUNCS["rel_entr"]
softplus = _UFUNCS["softplus"]
xlog1py = _UFUNCS["xlog1py"]
xlogy = _UFUNCS["xlogy"]


@_typing.overload
def logsumexp(
    a: _NDArray[_hints.Float],
    axis: None = None,
    b: None = None,
    keepdims: _typing.Literal[False] = False,
    return_sign: _typing.Literal[False] = False,
) -> _hints.Float: ...
@_typing.overload
def logsumexp(
    a: _Plain,
    axis: _hints.SomeAxes,
    b: _Plain | None = None,
    keepdims: bool = False,
    return_sign: _typing.Literal[False] = False,
) -> _arrays.Array: ...
@_typing.overload
def logsumexp(
    a: _Plain,
    axis: _hints.SomeAxes,
    b: _Plain | None = None,
    keepdims: bool = False,
    *,
    return_sign: _typing.Literal[True],
) -> tuple[_arrays.Array, _arrays.Array]: ...
@_typing.overload
def logsumexp(
    a: _typing.Any,
    axis: _hints.Axis = None,
    b: _typing.Any = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> _typing.Any: ...
def logsumexp(
    a: _typing.Any,
    axis: _hints.Axis = None,
    b: _typing.Any = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> _typing.Any:
    """`log(sum(b * exp(a)))`, without overflow: `pyops.logsumexp`, with SciPy's arguments.

    Examples
    --------
    >>> logsumexp([1000.0, 1000.0], b=[1, -2], return_sign=True)
    (np.float64(1000.0), np.float64(-1.0))
    """
    result = _reduce.logsumexp(a, axis, b=b, keepdims=keepdims, return_sign=return_sign)
    if keepdims and not (result[0] if return_sign else result).ndim:  # A scalar has one axis here.
        return (result[0][None], result[1][None]) if return_sign else result[None]
    return result


@_gives_array
def softmax(x: _typing.Any, axis: _hints.Axis = None) -> _typing.Any:
    """`exp(x) / sum(exp(x))`: `pyops.softmax`, but over the whole array by default.

    Examples
    --------
    >>> softmax([[1000.0], [1000.0]])
    array([[0.5],
           [0.5]])
    """
    return _reduce.softmax(x, axis)


@_gives_array
def log_softmax(x: _typing.Any, axis: _hints.Axis = None) -> _typing.Any:
    """`x - logsumexp(x)`: `pyops.log_softmax`, but over the whole array by default.

    As in SciPy, the other elements of a slice that holds +inf give -inf, and not NaN.
    """
    x = _plain.behind_proxy(x)
    if _labels.is_named(x, axis):
        return _labels.like(x, log_softmax(x.data, _labels.numbered(x, axis)))
    if _plain.is_lazy(lazy := _labels.values(x)):
        from pyops._reduce import dask

        return dask.reduce("log_softmax", lazy, axis, False, is_scipys=True)
    result = _reduce.log_softmax(x, axis)
    if 0 in result.shape or not result.ndim or not _math.isnan(_reduce.max(result)):
        return result
    values = _arrays.view(x, "x")
    result = _reduce.log_softmax(values, axis)
    has_infinity = _reduce.logsumexp(values, axis, keepdims=True) == _np.inf
    is_infinity = _widened(values) == _np.inf
    result[has_infinity & ~is_infinity] = -_np.inf
    return _arrays.like(x, result)
