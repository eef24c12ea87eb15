"""Reductions of a stand-in. Each gives None for a call that it leaves to NumPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pyops import _running
from pyops._core.arguments import flag
from pyops._fuse import _native
from pyops._reduce import means, run
from pyops._reduce.kinds import REDUCTIONS
from pyops._reduce.plan import axes_of, result_dtype

# Those that NumPy has too: the ones that take `ddof`, and the others.
SPREADS = tuple(name for name, kind in REDUCTIONS.items() if kind.spreads)
NAMES = frozenset(name for name in REDUCTIONS if hasattr(np, name) and name not in SPREADS)
# The kinds that can be a step of a pass by themselves.
CODES = {
    name: kind.code
    for name, kind in REDUCTIONS.items()
    if not (kind.skips_nan or kind.both_ends or kind.spreads)
}


def _is_plain(x: Any, axis: Any, keepdims: Any) -> bool:
    """Whether pyops and NumPy agree on what these arguments mean."""
    items = axis if type(axis) is tuple else (axis,)
    is_axis = axis is None or (items and all(type(item) is int for item in items))
    return bool(is_axis and type(keepdims) is bool and x.ndim and x.dtype.isnative)


def _is_alike(x: Any, name: str, axis: Any, keepdims: Any) -> bool:
    """Whether pyops's function and NumPy's agree in what they take, and how they warn."""
    kind = REDUCTIONS[name]
    # NumPy's positions are in C order.
    if kind.positions and (type(axis) is tuple or (x.ndim > 1 and not x.flags.c_contiguous)):
        return False
    return _is_plain(x, axis, keepdims) and (kind.adds or x.dtype.kind != "c")


def as_numpys(x: Any, name: str, axis: Any, keepdims: Any) -> Any:
    is_ours = _is_alike(x, name, axis, keepdims) and _native.run_for(x).is_open
    return reduce(x, name, axis, keepdims) if is_ours else None


def quick(name: str) -> Callable[..., Any]:
    """The method of that name, for a small ndarray."""
    method = getattr(np.ndarray, name)

    def reduce_small(array: Any, /, *settings: Any) -> Any:
        axis = settings[0] if settings else None
        if len(settings) < 2 and _is_alike(array, name, axis, False):
            try:
                return run.reduce(name, array, axis, False)
            except (TypeError, ValueError):  # NumPy raises its own.
                pass
        return method(array, *settings)

    return reduce_small


def reduce(x: Any, name: str, axis: Any, keepdims: Any, ddof: float = 0) -> Any:
    """pyops's function of that name."""
    result = None
    if name in CODES:
        axes = axis if axis is None or type(axis) is int else axes_of(axis, x.ndim)
        result = _native.reduced(x, CODES[name], axes, flag(keepdims, "keepdims"))
    elif name in ("var", "std"):
        result = _spread_in_steps(x, name, axis, keepdims, ddof)
    if result is not None:
        return result
    array, log = _native.computed(x), _native.run_for(x).log
    if log is not None:
        log.reduced(name, axis, array.shape)
    result = run.reduce(name, array, axis, keepdims, ddof)
    if type(result) is tuple:
        return tuple(_native.adopt(x, each) for each in result)
    return _native.adopt(x, result)


def can_compose(x: Any, axis: Any, keepdims: Any) -> bool:
    is_open = type(x) is _native.StandIn and _native.run_for(x).is_open
    return is_open and _is_plain(x, axis, keepdims)


def _length(x: Any, axis: Any) -> int:
    """Of a line. It raises for a bad axis."""
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return math.prod(x.shape[i] for i in axes)


def _shaped(kept: Any, axis: Any, keepdims: bool) -> Any:
    return kept if keepdims else _native.without_axes(kept, axis)


def truth(name: str) -> Callable[..., Any]:
    """For "any" or "all"."""

    def test(a: Any, /, axis: Any = None, *, keepdims: bool = False) -> Any:
        if not can_compose(a, axis, keepdims):
            return None
        truths = a if a.dtype.kind == "b" else a != 0
        return _native.reduced(truths, CODES["max" if name == "any" else "min"], axis, keepdims)

    return test


def _spread_in_steps(x: Any, name: str, axis: Any, keepdims: Any, ddof: float) -> Any:
    """For "var" or "std". See Note [Order of a variance]."""
    if not can_compose(x, axis, keepdims) or (freedom := _length(x, axis) - ddof) <= 0:
        return None
    parts = means.parts(x)
    squares = [_native.reduced(part, _native.SQUARES, axis, True) for part in parts]
    result = (squares[0] + squares[1] if len(parts) == 2 else squares[0]) / freedom
    del squares
    result = np.sqrt(result) if name == "std" else result
    result = result.astype(result_dtype(REDUCTIONS[name], x.dtype), copy=False)
    return _shaped(result, axis, keepdims)


def spread(name: str) -> Callable[..., Any]:
    """For one of SPREADS."""

    def measure(a: Any, /, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Any:
        if not can_compose(a, axis, keepdims) or type(ddof) is not int:
            return None
        # Its steps are not NumPy's, so they would not raise for the same values.
        if not {"raise", "call"}.isdisjoint(np.geterr().values()) or _length(a, axis) <= ddof:
            return None
        return reduce(a, name, axis, keepdims, ddof)

    return measure


def running_sum(name: str) -> Callable[..., Any]:
    """For "cumsum" or "nancumsum"."""

    def accumulate(a: Any, /, axis: Any = None) -> Any:
        if not can_compose(a, axis, False) or a.dtype.kind not in "fc":
            return None
        ours, numpys = getattr(_running, name), getattr(np, name)
        return _native.forward(ours, (a, axis), None, _native.Effect.READS, numpys)

    return accumulate


def norm(x: Any, /, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    """`np.linalg.norm`: of vectors for the orders 1, 2 and the infinite ones, and Frobenius's."""
    if not can_compose(x, axis, keepdims) or type(ord) not in (type(None), int, float, str):
        return None
    if axis is not None:
        _length(x, axis)
    count = x.ndim if axis is None else len(axis) if type(axis) is tuple else 1
    orders = {1: (None, 1, 2, math.inf, -math.inf), 2: (None, "fro")}.get(count, ())
    if ord not in orders and not (ord is None and axis is None):
        return None
    values = x if x.dtype.kind in "fc" else x.astype(float)
    if ord in (1, math.inf, -math.inf):
        name = {1: "sum", math.inf: "max", -math.inf: "min"}[ord]
        return reduce(abs(values), name, axis, keepdims)
    if x.dtype.char == "e":  # NumPy's own rounds each square along an axis, and not without one.
        return None
    squares = values.real**2 + values.imag**2 if x.dtype.kind == "c" else values * values
    if axis is None and not keepdims:
        return np.sqrt(squares.sum())
    total = reduce(squares, "sum", axis, True)
    del squares
    total = np.sqrt(total)
    return _shaped(total, axis, keepdims)


COMPOSED = {
    **{name: truth(name) for name in ("any", "all")},
    **{name: spread(name) for name in SPREADS},
    **{name: running_sum(name) for name in ("cumsum", "nancumsum")},
}
