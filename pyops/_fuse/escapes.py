"""Puts real arrays in the place of the stand-ins that a call left in lists, dicts and objects.

One that is not found goes on acting as its array. So outside the result the search stops early,
and takes time only in proportion to what it finds.
"""

import contextlib
import sys
from collections import deque
from collections.abc import Callable, Iterable
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from pyops._fuse import _native, code_facts

# How many things to look at: in all, more for each find, and in a row in one container.
_BUDGET, _REWARD, _MOST_MISSES = 512, 64, 48
_MOST_LEVELS = 12
_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, np.ndarray, np.float64})
_CLOSED = code_facts.HOLDERS | {"builtins", "logging", "numpy", "pyops"}


class Sweep:
    def __init__(self, run: _native.Run, result: Any, others: list[Any]) -> None:
        self._run, self._finds = run, 0
        self._seen: dict[int, Any] = {}
        self._wants_views = run.has_lent
        for root in (result, *others):
            self._budget, self._most_misses = _BUDGET, _MOST_MISSES
            self._search(root, 0)
            self._wants_views = False
        self._seen.clear()
        self._budget = self._most_misses = sys.maxsize
        self._search(result, 0)

    def _search(self, x: Any, level: int) -> None:
        kind = type(x)
        if kind in _ATOMS or id(x) in self._seen or level > _MOST_LEVELS:
            return
        if self._budget < 0 or not (self._run.alive or self._wants_views):
            return
        self._seen[id(x)] = x
        # A subclass's own methods may do anything.
        if issubclass(kind, dict):
            self._mend(x, dict.__reversed__(x), dict.__getitem__, dict.__setitem__, level)
        elif issubclass(kind, list | deque | tuple):
            base: Any = next(each for each in (list, deque, tuple) if issubclass(kind, each))
            put = getattr(base, "__setitem__", None)
            self._mend(x, range(base.__len__(x))[::-1], base.__getitem__, put, level)
        elif kind is CellType:
            self._mend(x, ["cell_contents"], getattr, setattr, level)
        elif kind is MethodType or issubclass(kind, _native.Caller):
            self._search((x.__self__, x.__func__) if kind is MethodType else x.function, level)
        elif kind is FunctionType:
            self._search(x.__closure__, level)
            if code_facts.library_of(x.__module__) not in code_facts.LIBRARIES | _CLOSED:
                names = code_facts.of(x.__code__).attributes
                self._mend(x.__globals__, names, dict.get, dict.__setitem__, level)
        elif issubclass(kind, type):
            if code_facts.library_of(x.__module__) not in code_facts.LIBRARIES | _CLOSED:
                names = tuple(name for name in vars(x) if not name.startswith("__"))
                self._mend(x, names, lambda x, name: vars(x)[name], type.__setattr__, level)
        elif (
            not issubclass(kind, ModuleType)
            and code_facts.library_of(kind.__module__) not in _CLOSED
        ):
            if kind.__dictoffset__:
                self._search(object.__getattribute__(x, "__dict__"), level)
            self._mend(x, _slots_of(kind), object.__getattribute__, object.__setattr__, level)
            self._search(kind, level + 1)

    def _mend(
        self, x: Any, keys: Iterable[Any], get: Callable[..., Any], put: Any, level: int
    ) -> None:
        """The newest items first, since those are what the call added."""
        misses = 0
        with contextlib.suppress(RuntimeError):  # Another thread has changed a dict.
            for key in keys:
                finds = self._finds
                with contextlib.suppress(AttributeError, LookupError, ValueError):  # It is empty.
                    old = get(x, key)
                    new = _native.unwrapped(old) if put else old
                    if new is not old and _native.replace(x, key, old, new, get, put):
                        self._finds, self._budget = finds + 1, max(self._budget, 0) + _REWARD
                    del old
                    self._search(new, level + 1)
                misses = misses + 1 if finds == self._finds else 0
                self._budget -= 1
                if misses > self._most_misses or not (self._run.alive or self._wants_views):
                    return


def _slots_of(kind: type) -> list[str]:
    return [
        name
        for parent in kind.__mro__
        for name, value in vars(parent).items()
        if type(value) is MemberDescriptorType and not name.startswith("__")
    ]
