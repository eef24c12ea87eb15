"""SciPy's softmax, log_softmax and logsumexp, as steps of a pass.

They are Python functions that convert their argument at once, so a stand-in never hears of them.
Instead a function that names one runs as a copy, which reads its globals through a view that puts
ours in their place. Neither SciPy nor the function's module is changed.
"""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from types import CellType, FunctionType
from typing import Any

from pyops._fuse import code_facts, functions, reductions

_NAMES = frozenset({"softmax", "log_softmax", "logsumexp"})
_MOST_LEVELS = 4  # of helpers that call helpers


def _is_scipys(x: Any) -> bool:
    name = x.__name__ if type(x) is FunctionType else None
    return name in _NAMES and getattr(sys.modules.get("scipy.special"), name, None) is x


def _is_on_the_way(x: Any) -> bool:
    """Whether it is a module that they are found through."""
    return x is not None and (
        x is sys.modules.get("scipy") or x is sys.modules.get("scipy.special")
    )


def _named_by(function: FunctionType) -> Iterator[Any]:
    for name in (*code_facts.of(function.__code__).globals, *function.__code__.co_freevars):
        yield code_facts.value_of(name, function)


def is_used_by(x: Any, levels: int = _MOST_LEVELS) -> bool:
    """Whether `x` is a function of the program's that names one, and that a copy can stand for."""
    if type(x) is not FunctionType or not levels or "scipy" not in sys.modules:
        return False
    if code_facts.library_of(x.__module__) in code_facts.LIBRARIES | code_facts.HOLDERS:
        return False
    facts = code_facts.of(x.__code__)
    # What it defines would keep the view of its globals, and could outlive the call.
    if facts.any_global or facts.writes_globals or facts.defines:
        return False
    # A replacement is another object, which a comparison, a dict or pickle would notice.
    for name, attribute in facts.passed:
        value = code_facts.value_of(name, x)
        if attribute in (*_NAMES, "special", "") and _is_on_the_way(value):
            return False
        if not attribute and (_is_scipys(value) or is_used_by(value, levels - 1)):
            return False
    may_be_attribute = not _NAMES.isdisjoint(facts.attributes)
    return any(
        _is_scipys(value)
        or (may_be_attribute and _is_on_the_way(value))
        or (value is not x and is_used_by(value, levels - 1))
        for value in _named_by(x)
    )


def _softmax(name: str, x: Any, /, axis: Any = None, keepdims: bool = False) -> Any:
    is_ours = reductions.can_compose(x, axis, keepdims) and x.dtype.char in "fd"
    return reductions.reduce(x, name, axis, keepdims) if is_ours else None


_OURS: dict[str, Callable[..., Any]] = {
    "softmax": lambda x, axis=None: _softmax("softmax", x, axis),
    "log_softmax": lambda x, axis=None: _softmax("log_softmax", x, axis),
    "logsumexp": lambda a, axis=None, *, keepdims=False: _softmax("logsumexp", a, axis, keepdims),
}


def _call(scipys: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = functions.attempt(_OURS[scipys.__name__], args, kwargs)
    return scipys(*args, **kwargs) if result is None else result


def _replacement(x: Any) -> Any:
    if _is_scipys(x):
        return functools.update_wrapper(functools.partial(_call, x), x)
    if _is_on_the_way(x):
        return _Module(x)
    return copy_of(x) if is_used_by(x) else x


class _Module:
    def __init__(self, module: Any) -> None:
        object.__setattr__(self, "module", module)

    def __getattribute__(self, name: str) -> Any:
        return _replacement(getattr(object.__getattribute__(self, "module"), name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "module"), name, value)


class _Globals(dict[str, Any]):
    """It holds only what the interpreter looks up without asking `__missing__`."""

    def __init__(self, real: dict[str, Any]) -> None:
        real.setdefault("__warningregistry__", {})
        own = ("__builtins__", "__name__", "__package__", "__spec__", "__warningregistry__")
        super().__init__({name: real[name] for name in own if name in real})
        self._real = real
        self._known: dict[str, tuple[Any, Any]] = {}

    def __missing__(self, name: str) -> Any:
        value = self._real[name]
        if not (type(value) is FunctionType or _is_on_the_way(value)):
            return value
        if name not in self._known or self._known[name][0] is not value:
            self._known[name] = value, _replacement(value)
        return self._known[name][1]


def _cell_for(cell: CellType) -> CellType:
    with contextlib.suppress(ValueError):  # It is empty.
        if _is_scipys(cell.cell_contents) or _is_on_the_way(cell.cell_contents):
            return CellType(_replacement(cell.cell_contents))
    return cell


def copy_of(function: FunctionType) -> FunctionType:
    closure = tuple(map(_cell_for, function.__closure__ or ()))
    namespace = _Globals(function.__globals__)
    copy = FunctionType(function.__code__, namespace, None, function.__defaults__, closure)
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
    return copy
