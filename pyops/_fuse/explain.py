"""What one call did, as text."""

import contextlib
import copy
import inspect
import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyops._core import arrays
from pyops._fuse import _native, code_facts, kernels, proxy, reductions
from pyops._fuse.graph import Action, Role
from pyops._fuse.schedule import Schedule, Slot, Step

_REDUCTION_NAMES = {code: name for name, code in reductions.CODES.items()}
_REDUCTION_NAMES[_native.SQUARES] = "squared_deviations"
_MOST_LEVELS = 16


def copies(x: Any, made: dict[int, Any], level: int = 0) -> Any:
    """`x` with copies of its arrays, in tuples, lists and dicts too."""
    if id(x) not in made:
        made[id(x)] = x
        kind = type(x)
        if isinstance(x, np.ndarray):
            made[id(x)] = x.copy(order="K")
            made[id(x)].flags.writeable = x.flags.writeable
        elif kind is dict and level < _MOST_LEVELS:
            made[id(x)] = {key: copies(value, made, level + 1) for key, value in x.items()}
        elif (kind in (list, tuple) or hasattr(kind, "_make")) and level < _MOST_LEVELS:
            made[id(x)] = getattr(kind, "_make", kind)([copies(y, made, level + 1) for y in x])
        elif arrays.is_tensor(x):
            made[id(x)] = x.clone()
        elif proxy.container_size(x) is not None:
            made[id(x)] = copy.deepcopy(x)
    return made[id(x)]


class Entry(NamedTuple):
    kind: str  # "pass", or what is said in its place
    place: str
    text: str
    rows: tuple[str, ...] = ()


class Log:
    """Hears from a run. `kernels_run` and `buffered` are what the native code reported."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self.kernels_run: list[tuple[str, str]] = []
        self.buffered = False
        self.notes: list[str] = []
        self._entries: list[Entry] = []
        self._arguments = {name: x for name, x in arguments.items() if type(x) is np.ndarray}

    def started(self, reach: Any, wraps_arrays: bool) -> None:
        reason = (
            reach.needs_objects or reach.needs_arrays or "it is given another library's objects"
        )
        if reach.needs_objects or not wraps_arrays:
            self.notes.append(f"NumPy arrays are passed as they are, and not fused: {reason}")

    def interrupted(self, function: Any) -> None:
        if not isinstance(function, str):
            owner = getattr(function, "__self__", None)
            name = getattr(function, "__qualname__", None) or getattr(
                function, "__name__", "a call"
            )
            module = getattr(function, "__module__", None) or _home_of(function, name)
            if isinstance(owner, np.ufunc):
                name = f"{owner.__name__}.{function.__name__}"
            function = f"{module.lstrip('_')}.{name}".replace("operator.matmul", "@ (matmul)")
        self._entries.append(Entry("interrupted", _place(), f"by {function}"))

    def reduced(self, name: str, axis: Any, shape: tuple[int, ...]) -> None:
        axes = (axis,) if isinstance(axis, int) else axis
        along = "of all elements" if axis is None else f"along the axes {axes}"
        self._entries.append(Entry("reduction", _place(), f"{name} {along}, over {shape}"))

    def ran(
        self,
        schedule: Schedule,
        shape: tuple[int, ...],
        axes: tuple[int, ...],
        values: Sequence[Any],
        targets: Sequence[Any],
        labels: list[tuple[str, str]],
        buffered: list[int],
    ) -> None:
        self.kernels_run += labels
        self.buffered |= any(buffered)
        counters = {prefix: itertools.count() for prefix in ("t", "array", "result")}
        names: dict[Slot, str] = {}
        for slot in schedule.slots:
            if slot.role == Role.FILLED:
                names[slot] = str(values[slot.source])
                continue
            prefix = {Role.INPUT: "array", Role.TABLE: "array", Role.OUTPUT: "result"}.get(
                slot.role
            )
            array = prefix and (values if prefix == "array" else targets)[slot.source]
            names[slot] = self._name_of(array) or f"{prefix or 't'}{next(counters[prefix or 't'])}"
        rows = [_row(step, names) for step in schedule.steps]
        for segment in schedule.segments:
            for i in range(segment.first_step, segment.first_step + segment.step_count):
                if schedule.steps[i].slots[-1].in_registers:
                    rows[i] = rows[i][0], f"{rows[i][1]}, in registers"
        width = max(len(text) for text, _ in rows)
        slow = dict.fromkeys(
            names[s] for s, used in zip(schedule.slots, buffered, strict=False) if used
        )
        access = f"{', '.join(slow)} strided or broadcast" if slow else "direct"
        lines = tuple(f"  {text:{width}}  {types}" for text, types in rows)
        extent = f"{shape or 'scalars'}{f', along the axes {axes}' if axes else ''}"
        self._entries.append(Entry("pass", _place(), f"over {extent}: {access}", lines))

    def _name_of(self, array: Any) -> str | None:
        for name, x in self._arguments.items() if array is not None else ():
            if np.may_share_memory(array, x):
                return (
                    name if (array.shape, array.strides) == (x.shape, x.strides) else f"{name}[...]"
                )
        return None

    def lines(self) -> Iterator[str]:
        """What a loop repeats is listed once, as it was the first time."""
        counts: dict[Any, list[Any]] = {}
        for entry in self._entries:
            shape = [row.partition("=")[2].partition("(")[0] for row in entry.rows]
            counts.setdefault((*entry[:3], *shape), [entry, 0])[1] += 1
        numbers = itertools.count(1)
        for (kind, place, text, rows), count in counts.values():
            title = f"pass {next(numbers)}," if kind == "pass" else kind
            yield f"{title} {text}; {place}{f', {count} times' if count > 1 else ''}"
            yield from rows


def _home_of(function: Any, name: str) -> str:
    """SciPy's ufuncs, and NumPy's methods, do not say."""
    is_scipys = getattr(sys.modules.get("scipy.special"), name, None) is function
    return "scipy.special" if is_scipys else "numpy"


def _place() -> str:
    """The program's line that is running."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not run.__code__:
        module = code_facts.library_of(frame.f_globals.get("__name__"))
        if module not in code_facts.LIBRARIES and module not in code_facts.HOLDERS:
            return f"at {os.path.basename(frame.f_code.co_filename)}, line {frame.f_lineno}"
        frame = frame.f_back
    return "at the end"


def _row(step: Step, names: dict[Slot, str]) -> tuple[str, str]:
    *operands, result = (names[slot] for slot in step.slots)
    if step.action != Action.CALL:
        is_reduction = step.action == Action.REDUCE
        name = _REDUCTION_NAMES[step.kernel] if is_reduction else step.action.name.lower()
        return f"{result} = {name}({', '.join(operands)})", step.value.dtype.name
    name, types = kernels.LABELS[step.kernel]
    text = f"{result} = {name}({', '.join(operands)})"
    if name in ("copy", "swap"):
        return text, f"{step.slots[-1].dtype.itemsize} bytes"
    given, made = (
        ", ".join(dict.fromkeys(np.dtype(code).name for code in codes))
        for codes in (types[:-1], types[-1:])
    )
    return text, made if given == made else f"{given} -> {made}"


def run(caller: _native.Caller, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Log]:
    """The result of a call, and its log."""
    named = dict(kwargs)
    with contextlib.suppress(TypeError, ValueError):  # It has no signature, or the call will fail.
        named |= inspect.signature(caller.function).bind_partial(*args).arguments
    log = Log(named)
    return caller._call(args, dict(kwargs), log), log
