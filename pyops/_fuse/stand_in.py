"""The methods and attributes of an ndarray, for a stand-in. Its operators are in _stand_in.pxi."""

import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from pyops._fuse import _native, functions, reductions
from pyops._fuse._native import Effect, StandIn, forward, outline

_VIEWS = ("reshape", "ravel", "squeeze", "swapaxes", "transpose")
_WRITERS = ("byteswap", "fill", "partition", "put", "setfield", "sort", "__setstate__")
# NumPy's other methods only read, and write into `out`.
_KEEPERS = ("resize", "setflags", "__array__", "__array_wrap__", "__dlpack__", "__reduce_ex__")
_NEVER_QUICK = ("clip", "cumsum", "item", "std", "tobytes", "tolist", "var")
_KEPT_ATTRIBUTES = ("ctypes", "data", "flat", "__array_interface__", "__array_struct__")
_OUTLINES = ("device", "flags", "itemsize", "nbytes", "strides", "__array_priority__")
_CONVERSIONS = (
    *("item", "tolist", "tobytes", "__bool__", "__complex__", "__float__", "__index__", "__int__"),
    *("__format__", "__repr__", "__str__", "__sizeof__", "__array_namespace__"),
    "__dlpack_device__",
)


class _Methods:
    """These go into the compiled class itself: a subclass would make each operator slower."""

    def __contains__(self: Any, value: Any) -> Any:
        return forward(operator.contains, (self, value), None, Effect.READS)

    def __copy__(self: Any) -> Any:
        return self.copy("K")

    def __deepcopy__(self: Any, memo: Any) -> Any:
        return self.copy("K")

    def __dir__(self: Any) -> list[str]:
        return dir(np.ndarray)

    @property
    def base(self: Any) -> Any:
        """Through it, any other view of the same array may be written."""
        base = outline(self).base
        if base is not None:
            _native.run_for(self).expose_all()
        return base

    @property
    def mT(self: Any) -> Any:
        return _native.viewed(self, operator.attrgetter("mT"))

    def astype(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _or_numpys(functions.astype, "astype", self, args, kwargs)

    def clip(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _or_numpys(functions.clip, "clip", self, args, kwargs)

    def copy(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _or_numpys(functions.copy, "copy", self, args, kwargs)

    def conj(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _or_numpys(functions.conj, "conj", self, args, kwargs)

    def round(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _or_numpys(functions.rounded, "round", self, args, kwargs)

    conjugate = conj

    def __setattr__(self: Any, name: str, value: Any) -> None:
        """Each that an array has changes its elements, or the way that they are read."""
        forward(setattr, (self, name, value), None, Effect.WRITES, f"setting {name}")

    def _pyops_reduce(self: Any, name: str, axis: Any, keepdims: Any, ddof: float) -> Any:
        """What `pyops.sum` and its kin call."""
        return reductions.reduce(self, name, axis, keepdims, ddof)


def _numpys(name: str, x: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    method = getattr(np.ndarray, name)
    effect = Effect.KEEPS if name in _KEEPERS else Effect.READS
    # Only a stand-in can be the `out` that matters, and most methods take that by place too.
    if name in _WRITERS or any(type(other) is StandIn for other in args):
        effect = max(effect, Effect.WRITES)
    return forward(method, (x, *args), kwargs, effect)


def _or_numpys(
    ours: Callable[..., Any], name: str, x: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    result = functions.attempt(ours, (x, *args), kwargs)
    return _numpys(name, x, args, kwargs) if result is None else result


def _method(name: str) -> Callable[..., Any]:
    if name in _CONVERSIONS:
        method = getattr(np.ndarray, name)

        def convert(self: StandIn, /, *args: Any, **kwargs: Any) -> Any:
            log = _native.run_for(self).log
            if log is not None:
                log.interrupted(method)
            return method(_native.computed(self), *args, **kwargs)

        return convert
    if name in _VIEWS or name in functions.REDUCTIONS:
        ours = functions.view_by(name) if name in _VIEWS else functions.REDUCTIONS[name]
        return lambda self, /, *args, **kwargs: _or_numpys(ours, name, self, args, kwargs)
    return lambda self, /, *args, **kwargs: _numpys(name, self, args, kwargs)


def _attribute(name: str) -> property:
    read = operator.attrgetter(name)
    if name in _OUTLINES:
        return property(lambda self: read(outline(self)))
    if name in ("real", "imag"):
        return property(lambda self: functions.part(name, self))
    return property(lambda self: forward(read, (self,), None, Effect.KEEPS, name))


def add_methods() -> None:
    for name, value in vars(_Methods).items():
        if isinstance(value, FunctionType | property):
            setattr(StandIn, name, value)
    public = [name for name in vars(np.ndarray) if not name.startswith("_")]
    for name in (*public, *_WRITERS, *_KEEPERS, *_KEPT_ATTRIBUTES, *_OUTLINES, *_CONVERSIONS):
        if name not in vars(StandIn):
            make = _method if callable(getattr(np.ndarray, name)) else _attribute
            setattr(StandIn, name, make(name))
    for name in public:
        general = vars(StandIn)[name]
        if type(general) is FunctionType and name not in (*_WRITERS, *_KEEPERS, *_NEVER_QUICK):
            quick = (
                reductions.quick(name) if name in reductions.NAMES else getattr(np.ndarray, name)
            )
            setattr(StandIn, name, _native.Method(quick, general))
        if name in reductions.CODES:
            setattr(StandIn, name, _native.Reducing(reductions.CODES[name], vars(StandIn)[name]))
