"""What a chunk gives to a lazy reduction, how neighbours' parts merge, and the result from them.

A chunk gives some arrays, its fields, in which the reduced axes have size 1. To merge, each field
is stacked with those of the neighbours on a new first axis, in their order in the whole array.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyops._core import arrays
from pyops._core.arrays import Array
from pyops._elementwise.ufuncs import UFUNCS
from pyops._reduce import _native, means, run, variance, weighted
from pyops._reduce.kinds import REDUCTIONS, Reduction
from pyops._reduce.plan import plan

Fields = tuple[Array, ...]
Axes = tuple[int, ...]

_exp, _log1p = UFUNCS["exp"], UFUNCS["log1p"]
_STACK = (0,)


class Request(NamedTuple):
    """One lazy call. Pickles hold its fields in this order, so a new one goes last."""

    name: str
    axes: Axes
    keepdims: bool
    dtype: np.dtype[Any]  # of the result
    is_quiet: bool = False  # It gives no warnings, as pooling does not.
    has_weights: bool = False
    return_sign: bool = False
    is_scipys: bool = False  # In this log_softmax, the numbers beside +inf give -inf.
    ddof: float = 0

    @property
    def kind(self) -> Reduction:
        return REDUCTIONS[self.name]


class Method(NamedTuple):
    of_chunk: Callable[..., Fields]  # from the request and a chunk with elements
    merged: Callable[..., Fields]  # from the request and the stacked fields
    results: Callable[..., Fields]  # from the request and the fields of the whole


def method_for(request: Request) -> Method:
    kind = request.kind
    if request.has_weights:
        return Method(_weighted_of_chunk, _weighted_merged, _weighted_results)
    if kind.positions:
        return Method(_position_of_chunk, _position_merged, _position_results)
    if kind.searches:
        return Method(_extremes_of_chunk, _extremes_merged, _extremes_results)
    if kind.spreads:
        return Method(_moments_of_chunk, _moments_merged, _moments_results)
    if kind.adds and kind.divides:
        return Method(_mean_of_chunk, _totals_merged, _mean_results)
    if kind.adds:
        return Method(_sum_of_chunk, _totals_merged, lambda _, total: (total,))
    return Method(_exponentials_of_chunk, _exponentials_merged, _exponentials_results)


def _reduced(name: str, x: Array, axes: Axes) -> Array:
    """With the axes kept, and no word of a slice of NaN alone, which other chunks may fill."""
    planned = plan(name, x.dtype, x.shape, x.strides, axes, True)
    assert planned.packed is not None
    out = np.empty(planned.stored_shape, planned.dtype)
    _native.to_arrays(planned.packed, x, out, out)
    return out if planned.transposition is None else out.transpose(planned.transposition)


def _of_stack(name: str, stacked: Array) -> Array:
    reduced: Array = _reduced(name, stacked, _STACK)[0]
    return reduced


def _widened(x: Array) -> Array:
    """The 16-bit floats are computed in float32, and rounded once, at the end."""
    return x.astype(np.float32) if "float16" in arrays.type_name(x.dtype) else x


def _counts(request: Request, x: Array, model: Array) -> Array:
    """Of the values that take part, in the shape of `model`."""
    if request.kind.skips_nan:
        return _reduced("sum", x == x, request.axes)
    return np.full(model.shape, x.size // model.size)


def _in_kind(request: Request, name: str) -> str:
    return f"nan{name}" if request.kind.skips_nan else name


def _report_all_nan(request: Request, is_all_nan: Array) -> None:
    """Warns or raises as the call in memory does."""
    if request.kind.skips_nan and not request.is_quiet and is_all_nan.any():
        run.reduce(request.name, np.array([np.nan]), None, False)


# ---- Extremes and their positions


def _extremes_of_chunk(request: Request, x: Array) -> Fields:
    if request.kind.both_ends:
        return tuple(run.reduce(request.name, _widened(x), request.axes, True))
    return (_reduced(request.name, _widened(x), request.axes),)


def _extremes_merged(request: Request, *fields: Array) -> Fields:
    names = ("min", "max") if request.kind.both_ends else (request.name,)
    return tuple(map(_of_stack, names, fields))


def _extremes_results(request: Request, *fields: Array) -> Fields:
    _report_all_nan(request, np.isnan(fields[0]))
    return fields


def _position_of_chunk(request: Request, x: Array) -> Fields:
    """The extreme, and its position in C order over the chunk's own reduced axes."""
    x = _widened(x)
    extreme = _reduced(request.name.replace("arg", ""), x, request.axes)
    return extreme, _reduced(request.name, x, request.axes)


def repositioned(fields: Fields, inner: int, start: int, length: int, whole: int) -> Fields:
    """For a box that has grown along one axis, where it had `length` of `whole` from `start` on.

    A step along that axis is `inner` positions.
    """
    extreme, position = fields
    outer, within = np.divmod(position, length * inner)
    return extreme, (outer * whole + start) * inner + within


def _position_merged(request: Request, extremes: Array, positions: Array) -> Fields:
    """Over several axes, the first of equal extremes need not be in the first chunk."""
    best = _of_stack(request.name.replace("arg", ""), extremes)
    wins = (extremes == best) | (np.isnan(extremes) & np.isnan(best))
    return best, _of_stack("min", np.where(wins, positions, np.iinfo(np.int64).max))


def _position_results(request: Request, extreme: Array, position: Array) -> Fields:
    _report_all_nan(request, np.isnan(extreme))
    return (position,)


# ---- Sums and means


def _sum_of_chunk(request: Request, x: Array) -> Fields:
    return (_reduced(request.name, _widened(x), request.axes),)


def _totals_merged(request: Request, *fields: Array) -> Fields:
    if not request.kind.divides:
        return (_of_stack("sum", fields[0]),)
    totals, scaled, counts = fields
    with np.errstate(over="ignore", invalid="ignore"):
        total = _of_stack("sum", totals)
    return total, _of_stack("sum", scaled), _of_stack("sum", counts)


def _mean_of_chunk(request: Request, x: Array) -> Fields:
    """The sum, that of the scaled values, and the count. See Note [A mean does not overflow]."""
    name, wide = _in_kind(request, "sum"), np.complex128 if x.dtype.kind == "c" else np.float64
    may_wrap = x.dtype.kind in "iu" and x.itemsize == 8
    x = x.astype(wide) if may_wrap else _widened(x)
    with np.errstate(over="ignore", invalid="ignore"):
        total = _reduced(name, x, request.axes).astype(wide)
    is_finite = np.isfinite(total).all()
    scaled = total.copy() if is_finite else x.astype(wide)
    with np.errstate(under="ignore"):
        for part in means.parts(scaled):
            part *= means.SCALE
    if not is_finite:
        scaled = _reduced(name, scaled, request.axes)
    return total, scaled, _counts(request, x, total)


def _mean_results(request: Request, total: Array, scaled: Array, count: Array) -> Fields:
    _report_all_nan(request, count == 0)
    total, scaled = total.copy(), scaled.copy()
    with np.errstate(all="ignore"):
        for part in (*means.parts(total), *means.parts(scaled)):
            part /= count
        return (means.mended(total, scaled),)


# ---- Variances
#
# As in Note [Order of a variance], the fields are a count, a mean held as a base and an offset, and
# the sum of squared deviations from it. That sum is NaN only if some value is not finite.


def _moments_of_chunk(request: Request, x: Array) -> Fields:
    mean, wide = _in_kind(request, "mean"), np.complex128 if x.dtype.kind == "c" else np.float64
    x = _widened(x)
    with np.errstate(invalid="ignore"):
        base = _reduced(mean, x, request.axes).astype(wide)
    count, deviations = _counts(request, x, base), x - base
    with np.errstate(invalid="ignore"):
        offset = _reduced(mean, deviations, request.axes)
        # With a ddof of -1, no slice has too few values.
        spread = run.reduce(_in_kind(request, "var"), deviations, request.axes, True, -1)
    squares = np.where(np.isfinite(base), _overflowed(spread * (count + 1)), math.nan)
    return count, *[np.where(count > 0, field, 0) for field in (base, offset, squares)]


def _overflowed(squares: Array) -> Array:
    """For those of finite values, which come to NaN only by way of an overflow."""
    return np.where(np.isnan(squares), math.inf, squares)


@np.errstate(invalid="ignore", under="ignore")
def _moments_merged(_: Request, counts: Array, *fields: Array) -> Fields:
    """Means are measured from that of the largest part, so equal ones are exactly 0 apart."""
    bases, offsets, squares = fields
    largest = counts.argmax(0, keepdims=True)
    base, offset = (np.take_along_axis(field, largest, 0)[0] for field in (bases, offsets))
    count, within = _of_stack("sum", counts), _of_stack("sum", squares)
    gaps = np.where(counts > 0, (bases - base) + (offsets - offset), 0)
    shift = _of_stack("sum", gaps * (counts / np.maximum(count, 1)))
    gaps = np.where(counts > 0, gaps - shift, 0)
    between = _of_stack("sum", (gaps * gaps.conj()).real * counts)
    return count, base, offset + shift, within + _overflowed(between)


def _moments_results(request: Request, count: Array, *fields: Array) -> Fields:
    freedom, skips_nan = count - float(request.ddof), request.kind.skips_nan
    if (freedom <= 0).any():
        variance.report_too_few(skips_nan)
    with np.errstate(under="ignore"):
        result = fields[-1] / np.where(freedom > 0, freedom, math.nan if skips_nan else 0)
    return (np.sqrt(result) if request.kind.takes_root else result,)


# ---- logsumexp and softmax
#
# The sum of exp(x) is held as exp(top) * (1 + rest), so that terms survive which are tiny beside
# the greatest. Where the top is not finite it decides the result, and the rest is 0.


def _in_floats(x: Array) -> Array:
    x = _widened(x)
    return x if x.dtype.kind == "f" else x.astype(np.float64)


@np.errstate(all="ignore")
def _top_and_rest(x: Array, axes: Axes, rests: Array | None = None) -> Fields:
    top = _reduced("max", x, axes)
    at_top = x == top
    terms = x - top
    _exp(terms, out=terms)
    inherited = 0.0 if rests is None else _reduced("sum", terms * rests, axes)
    np.copyto(terms, 0, where=at_top)
    rest = (_reduced("sum", at_top, axes) - 1.0) + (_reduced("sum", terms, axes) + inherited)
    return top.astype(np.float64), np.where(np.isfinite(top), rest, 0)


def _exponentials_of_chunk(request: Request, x: Array) -> Fields:
    return _top_and_rest(_in_floats(x), request.axes)


def _exponentials_merged(_: Request, tops: Array, rests: Array) -> Fields:
    return tuple(field[0] for field in _top_and_rest(tops, _STACK, rests))


@np.errstate(all="ignore")
def _exponentials_results(request: Request, top: Array, rest: Array) -> Fields:
    result = (top + _log1p(rest)).astype(request.dtype)
    return (result, weighted.sign_of(result)) if request.return_sign else (result,)


@np.errstate(all="ignore")
def normalized(request: Request, x: Array, top: Array, rest: Array) -> Array:
    """A chunk of a softmax, or of its logarithm."""
    x = _in_floats(x)
    if not request.is_scipys:
        rest = np.where(np.isfinite(top), rest, math.nan)
    result: Array = x - top.astype(x.dtype)
    if request.name == "softmax":
        _exp(result, out=result)
        result /= (1 + rest).astype(result.dtype)
    else:
        result -= _log1p(rest).astype(result.dtype)
    return result.astype(request.dtype, copy=False)


# ---- logsumexp with weights. A head and a tail are weights at their top, so they merge as terms.


@np.errstate(all="ignore")
def _weighted_of_chunk(request: Request, x: Array, b: Array) -> Fields:
    return weighted.summed(*weighted.aligned(x, b), request.axes)


@np.errstate(all="ignore")
def _weighted_merged(_: Request, top: Array, exponent: Array, head: Array, tail: Array) -> Fields:
    x, b = np.concatenate([top, top]), np.concatenate([head, tail])
    fields = weighted.summed(x, b, _STACK, np.concatenate([exponent, exponent]))
    return tuple(field[0] for field in fields)


@np.errstate(all="ignore")
def _weighted_results(request: Request, *fields: Array) -> Fields:
    results = weighted.log_and_sign(fields, request.dtype, request.return_sign)
    return results if request.return_sign else results[:1]
