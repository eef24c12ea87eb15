"""The plan of one pass: its steps in order, a slot for each value, and its machine's programs."""

import itertools
import struct
from dataclasses import dataclass, replace

import numpy as np

from pyops._core.dtypes import CODES
from pyops._fuse import kernels, registers
from pyops._fuse.graph import Action, Graph, Role, Value
from pyops._fuse.kernels import DType
from pyops._fuse.order import Order

_MAX_OPERANDS = 4
_NO_OPERAND = -(2**31)


@dataclass(eq=False)
class Slot:
    """`source` is an input's row in the graph, or a result's place among the results."""

    role: Role
    dtype: DType
    per_line: bool
    source: int = 0
    in_registers: bool = False


@dataclass
class Step:
    action: Action
    kernel: int
    slots: list[Slot]  # the operands, then the result
    value: Value


@dataclass
class Segment:
    first_step: int
    step_count: int
    size: int
    code: list[registers.Instruction]
    spills: int


class Schedule:
    """A buffer is used again once it is free."""

    def __init__(self, rows: bytes) -> None:
        graph = Graph(rows)
        order = Order(graph)
        self.steps: list[Step] = []
        self.segments: list[Segment] = []
        self._held = {
            x: Slot(x.role, x.dtype, x.per_line, x.rows[0])
            for x in graph.values
            if x.role is not None
        }
        self.slots = list(self._held.values())
        self._idle: list[Slot] = []
        self._sinks: dict[Value, Slot] = {}
        steps = order.steps
        for place, value in enumerate(graph.results):
            if value in self._sinks or value.role is not None or value.action == Action.REPEAT:
                value = _again(value)
                steps.append(value)
            self._sinks[value] = Slot(Role.OUTPUT, value.dtype, value.per_line, place)
        self.slots += self._sinks.values()
        self._last_use = {x: step for step in steps for x in step.operands}
        for size, group in itertools.groupby(steps, lambda step: order.sizes.get(step, 0)):
            run = list(group)
            # A comparison alone is quicker in its own kernel, which packs many bools at a time.
            if size and (len(run) > 1 or run[0].dtype.kind != "b"):
                self._add_segment(run, size)
            else:
                for step in run:
                    self._add_alone(step)
        self.slots.sort(key=lambda slot: slot.role)

    def _add_alone(self, step: Value) -> None:
        """Only a call may write over its operand."""
        ended = [x for x in dict.fromkeys(step.operands) if self._last_use[x] is step]
        self._free(ended if step.action == Action.CALL else [])
        self._add(step, False)
        self._free([] if step.action == Action.CALL else ended)

    def _add_segment(self, run: list[Value], size: int) -> None:
        """Its inputs last to its end, since the machine does some elements twice."""
        inside = set(run)
        exported = {x for x in run if x in self._sinks or self._last_use[x] not in inside}
        code, spills = registers.program(run, exported)
        self.segments.append(Segment(len(self.steps), len(run), size, code, spills))
        inputs = []
        for step in run:
            ended = [x for x in dict.fromkeys(step.operands) if self._last_use[x] is step]
            self._free([x for x in ended if x in inside])
            inputs += [x for x in ended if x not in inside]
            self._add(step, step not in exported)
        self._free(inputs)

    def _free(self, values: list[Value]) -> None:
        """A line's buffer is never free, since a spread slot may be a view of it."""
        slots = [self._held[x] for x in values]
        self._idle += [slot for slot in slots if slot.role == Role.BUFFER and not slot.per_line]

    def _add(self, step: Value, in_registers: bool) -> None:
        role = Role.SPREAD if step.action == Action.REPEAT else Role.BUFFER
        wanted = role, step.dtype.itemsize, step.per_line, in_registers
        # The buffer that was freed last is the likeliest to be in the cache.
        fits = [
            x
            for x in self._idle
            if (x.role, x.dtype.itemsize, x.per_line, x.in_registers) == wanted
        ]
        if step in self._sinks:
            slot = self._sinks[step]
        elif fits:
            self._idle.remove(slot := fits[-1])
        else:
            self.slots.append(slot := Slot(role, step.dtype, step.per_line, 0, in_registers))
        self._held[step] = slot
        operands = [self._held[x] for x in step.operands]
        self.steps.append(Step(step.action, step.kernel, [*operands, slot], step))

    def packed(self) -> tuple[bytes, ...]:
        """The four arrays of a pyops_fuse_pass, and the source of each slot before the buffers."""
        number = {slot: i for i, slot in enumerate(self.slots)}
        spread = {x.slots[1]: number[x.slots[0]] for x in self.steps if x.action == Action.REPEAT}
        slots, steps, segments, code = [], [], [], list[int]()
        for x in self.slots:
            slots += [x.role, x.dtype.itemsize, x.per_line, spread.get(x, 0), x.in_registers]
        for step in self.steps:
            steps += [step.action, step.kernel, _type_of(step), len(step.slots) - 1]
            steps += [number[slot] for slot in step.slots] + [0] * (_MAX_OPERANDS - len(step.slots))
        for part in self.segments:
            segments += [part.first_step, part.step_count, len(code) // 3, len(part.code)]
            segments += [part.size, part.spills]
            for form, operands in part.code:
                places = [-1 - x if isinstance(x, int) else number[self._held[x]] for x in operands]
                code += [form, *places, _NO_OPERAND, _NO_OPERAND][:3]
        sources = [slot.source for slot in self.slots if slot.role < Role.BUFFER]
        return tuple(struct.pack(f"{len(x)}i", *x) for x in (slots, steps, segments, code, sources))

    def rows_of(self, step: int) -> list[int]:
        """Those of the graph that are behind a step's flags."""
        return self.steps[step].value.rows


def _again(value: Value) -> Value:
    """A step for a result that has none of its own. A line that comes in chunks has no copy."""
    if value.action == Action.REDUCE:
        return replace(value, rows=[])
    copy = kernels.mover("copy", value.dtype)
    return Value(value.dtype, value.per_line, [], None, Action.CALL, copy, (value,))


def _type_of(step: Step) -> int:
    """The pyops_type of the first operand, or of its parts."""
    dtype = step.value.operands[0].dtype
    return CODES[(np.finfo(dtype).dtype if dtype.kind == "c" else dtype).name]
