"""NumPy's functions, given a stand-in: those that join a fused run, and how the rest are called.

Each of ours gives None for a call that it does not know to be right, and NumPy then makes it.
"""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pyops._elementwise.ufuncs import UFUNCS
from pyops._fuse import _native, reductions
from pyops._fuse._native import Effect, Operation, forward, outline

_WHERE, _CLIP = Operation(np.where), Operation(np.clip)
_MAXIMUM, _MINIMUM = Operation(np.maximum), Operation(np.minimum)

# All other functions of these modules only read their arguments, but for `out`.
_KNOWN_MODULES = {"numpy", "numpy.fft", "numpy.linalg", "numpy.lib.stride_tricks"}
_WRITERS = {"copyto", "fill_diagonal", "nan_to_num", "place", "put", "put_along_axis", "putmask"}
# The place of `out` in those that have no signature in some release.
_OUT_PLACES = {"concatenate": 2, "dot": 2}


def is_stand_in(x: Any) -> bool:
    return type(x) is _native.StandIn


def attempt(ours: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Bad arguments are left to NumPy too, so that the exception is NumPy's."""
    try:
        return ours(*args, **kwargs)
    except (TypeError, ValueError, IndexError):
        return None


def _where(condition: Any, x: Any, y: Any, /) -> Any:
    # With no axes, NumPy's result is an array where a ufunc's is a scalar.
    has_axes = any(getattr(each, "ndim", 0) for each in (condition, x, y))
    return _WHERE(condition, x, y) if has_axes else None


def clip(a: Any, /, min: Any = None, max: Any = None) -> Any:
    if not is_stand_in(a) or (min is None and max is None):
        return None
    if min is None or max is None:
        return _MINIMUM(a, max) if min is None else _MAXIMUM(a, min)
    return _CLIP(a, min, max)


def _numpy_clip(a: Any, /, *bounds: Any, **named: Any) -> Any:
    """It takes both of a_min and a_max, or any of min and max."""
    if not bounds and named.keys() <= {"min", "max"}:
        return clip(a, **named)
    return (lambda a_min, a_max: clip(a, a_min, a_max))(*bounds, **named)


def _like(x: Any, dtype: Any, order: Any, value: Any) -> Any:
    if not is_stand_in(x) or order not in ("C", "K"):
        return None
    return _native.like(x, np.dtype(dtype), order == "C", value)


def astype(x: Any, /, dtype: Any, order: str = "K", *, copy: bool = True) -> Any:
    if copy is True or (copy is False and np.dtype(dtype) != x.dtype):
        return _like(x, dtype, order, x)
    return x if copy is False and order == "K" and np.dtype(dtype) is x.dtype else None


def copy(x: Any, /, order: str = "C") -> Any:
    return _like(x, x.dtype, order, x)


def _full_like(a: Any, /, fill_value: Any, dtype: Any = None, order: str = "K") -> Any:
    if not is_stand_in(a) or type(fill_value) not in (bool, int, float):
        return None
    value = np.full((), fill_value, a.dtype if dtype is None else dtype)
    return _like(a, value.dtype, order, value[()])


def _empty_like(a: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _native.adopt(a, np.empty_like(outline(a), *args, **kwargs))


def conj(x: Any, /) -> Any:
    return np.conjugate(x) if x.dtype.kind == "c" and x.ndim else None


def rounded(a: Any, /, decimals: Any = 0) -> Any:
    return np.rint(a) if type(decimals) is int and not decimals and a.dtype.kind == "f" else None


def part(name: str, x: Any, /) -> Any:
    """The "real" or "imag" part."""
    if x.dtype.kind == "c":
        return _native.viewed(x, name)
    return x if name == "real" else forward(operator.attrgetter(name), (x,), None, Effect.READS)


def _are_settings(*values: Any) -> bool:
    """Whether they cannot change before the view is made again, of each operand."""
    return all(
        _are_settings(*x) if type(x) is tuple else x is None or isinstance(x, int | np.integer)
        for x in values
    )


def _view(function: Callable[..., Any]) -> Callable[..., Any]:
    def view(x: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not (is_stand_in(x) and x.ndim and _are_settings(*args, *kwargs.values())):
            return None
        return _native.viewed(x, lambda array: function(array, *args, **kwargs))

    return view


def _reshape(x: Any, /, *shape: Any) -> Any:
    return x.reshape(*shape, copy=False)


def view_by(method: str) -> Callable[..., Any]:
    if method == "ravel":
        flatten = _view(_reshape)
        return lambda x, /: flatten(x, -1) if outline(x).flags.c_contiguous else None
    return _view(_reshape if method == "reshape" else getattr(np.ndarray, method))


def _reduction(name: str) -> Callable[..., Any]:
    def reduce(a: Any, /, axis: Any = None, *, keepdims: bool = False) -> Any:
        return reductions.as_numpys(a, name, axis, keepdims) if is_stand_in(a) else None

    return reduce


REDUCTIONS = {name: _reduction(name) for name in reductions.NAMES} | reductions.COMPOSED


def _roll(a: Any, /, shift: Any, axis: Any = None) -> Any:
    if not is_stand_in(a) or (axis is None and a.ndim != 1):
        return None
    amounts, axes = (x if type(x) is tuple else (x,) for x in (shift, 0 if axis is None else axis))
    if len(amounts) != len(axes) or not all(type(x) is int for x in (*amounts, *axes)):
        return None
    shifts = [0] * a.ndim
    for amount, each in zip(amounts, axes, strict=True):
        shifts[each] = (shifts[each] + amount) % a.shape[each]
    return _native.rolled(a, tuple(shifts))


def _take(a: Any, indices: Any, /) -> Any:
    return _native.looked_up(a, indices) if is_stand_in(a) else None


def _of_outlines(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: function(*[outline(x) if is_stand_in(x) else x for x in args])


def _for_kinds(ufunc: np.ufunc, kinds: str) -> Callable[[Any], Any]:
    return lambda x, /: ufunc(x) if x.dtype.kind in kinds else None


_WITH_OUR_BITS: dict[Any, Callable[..., Any]] = {
    np.where: _where,  # A small condition may go with large values.
    np.clip: _numpy_clip,
    np.angle: _for_kinds(UFUNCS["angle"], "c"),
    np.sinc: _for_kinds(UFUNCS["sinc"], "biuf"),
    np.amin: REDUCTIONS["min"],
    np.amax: REDUCTIONS["max"],
    np.linalg.norm: reductions.norm,
    **{getattr(np, name): REDUCTIONS[name] for name in REDUCTIONS.keys() - {"any", "all"}},
}
_OURS: dict[Any, Callable[..., Any]] = {
    **_WITH_OUR_BITS,
    np.any: REDUCTIONS["any"],
    np.all: REDUCTIONS["all"],
    np.roll: _roll,
    np.take: _take,
    np.astype: lambda x, dtype, /, *, copy=True: astype(x, dtype, copy=copy),
    np.copy: lambda a, /, order="K": copy(a, order),
    np.round: rounded,
    np.around: rounded,
    np.real: functools.partial(part, "real"),
    np.imag: functools.partial(part, "imag"),
    np.zeros_like: lambda a, /, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
    np.ones_like: lambda a, /, *args, **kwargs: _full_like(a, 1, *args, **kwargs),
    np.full_like: _full_like,
    np.empty_like: _empty_like,
    np.shape: lambda a, /: a.shape,
    np.ndim: lambda a, /: a.ndim,
    np.reshape: lambda a, shape, /: a.reshape(shape),
    np.ravel: lambda a, /: a.ravel(),
    **{f: _of_outlines(f) for f in (np.size, np.result_type, np.iscomplexobj, np.isrealobj)},
    **{f: _view(f) for f in (np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.flip)},
    **{f: _view(f) for f in (np.expand_dims, np.matrix_transpose, np.flipud, np.fliplr)},
}


@functools.lru_cache(maxsize=1024)
def _habits(function: Any) -> tuple[Effect, int]:
    """What it does to its arguments, and how many it takes before one that may make it write."""
    name = function.__name__
    if function.__module__ not in _KNOWN_MODULES:
        return Effect.KEEPS, 0
    if name in _WRITERS:
        return Effect.WRITES, 0
    try:
        parameters = list(inspect.signature(function).parameters)
    except ValueError:
        return Effect.READS, _OUT_PLACES.get(name, 1 << 30)
    places = [i for i, each in enumerate(parameters) if each in ("out", "overwrite_input")]
    takes_any_number = name == "einsum"
    return Effect.READS, min(places) if places and not takes_any_number else 1 << 30


def harmless_arguments(function: Any) -> tuple[int, int]:
    """With up to this many, the call is NumPy's, and only reads: on a large array, and a small."""
    effect, harmless = _habits(function)
    if effect != Effect.READS or function in _WITH_OUR_BITS:
        return -1, -1
    return (-1 if function in _OURS else harmless), harmless


def _undispatched(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A stand-in in some other container than a list would bring the call back to us."""
    return _NO_ELEMENTS.__array_function__(function, (np.ndarray,), args, kwargs)


_NO_ELEMENTS = np.empty(0)


def call(function: Any, only_arrays: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`only_arrays` is whether no other library overrides this call."""
    ours = _OURS.get(function) if only_arrays else None
    result = None if ours is None else attempt(ours, args, kwargs)
    if result is not None:
        return result
    effect, harmless = _habits(function)
    if len(args) > harmless or "overwrite_input" in kwargs:
        effect = max(effect, Effect.WRITES)
    target = functools.partial(_undispatched, function) if only_arrays else function
    return forward(target, args, kwargs, effect, function)
