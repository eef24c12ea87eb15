"""A plan as text."""

from collections.abc import Iterator

import numpy as np

from pyops._fuse.program import Inputs, Program, shape_of
from pyops._fuse.schedule import CELL_BYTES, Call, Pass, Role, Schedule, Slot


def describe(program: Program, inputs: Inputs, first_pass: int) -> Iterator[list[str]]:
    """The lines of each pass."""
    schedule = program.plan(inputs).source
    for number, one in enumerate(schedule.passes, first_pass):
        shape = shape_of(one.shape, inputs)
        buffers = [slot for slot in one.slots if slot.role == Role.BUFFER]
        bound = [slot for slot in one.slots if slot.role != Role.BUFFER]
        names = {slot: _name(slot, program, schedule, inputs) for slot in bound}
        names |= {slot: f"t{i}" for i, slot in enumerate(buffers)}
        lines = [f"pass {number}, over {shape or 'scalars'}: {_access(one, program, inputs)}"]
        rows = [_row(call, names) for call in one.calls]
        rows += [
            (
                f"result{schedule.places.index(s.place)} = {s.reduction.name}({names[s]})",
                str(s.value.dtype),
            )
            for s in one.slots
            if s.reduction and s.place is not None
        ]
        width = max(len(text) for text, _ in rows)
        yield lines + [f"  {text:{width}}  {types}" for text, types in rows]


def is_broadcast(inputs: Inputs) -> bool:
    return len({x.shape for x in inputs if np.ndim(x)}) > 1


def _access(one: Pass, program: Program, inputs: Inputs) -> str:
    """Whether the kernels read the arguments where they lie."""
    shape = shape_of(one.shape, inputs)
    places = [s.place for s in one.slots if s.role == Role.INPUT and s.place is not None]
    arrays = {program.names[i]: inputs[i] for i in places if i < len(inputs)}
    spread = [name for name, x in arrays.items() if x.size != np.prod(shape)]
    spread += ["a temporary" for i in places if i >= len(inputs)][:1]
    full = {name: x for name, x in arrays.items() if name not in spread}
    in_order = all(x.flags.f_contiguous for x in full.values())
    strided = [] if in_order else [name for name, x in full.items() if not x.flags.c_contiguous]
    notes = [
        f"{', '.join(n)} {how}" for n, how in [(spread, "broadcast"), (strided, "strided")] if n
    ]
    return "; ".join(notes) or "direct"


def _name(slot: Slot, program: Program, schedule: Schedule, inputs: Inputs) -> str:
    value = slot.value
    if slot.place in schedule.places:
        return f"{'reduced' if slot.reduction else 'result'}{schedule.places.index(slot.place)}"
    if value in schedule.temporaries:
        return f"temporary{schedule.temporaries.index(value)}"
    if value.constant:
        return str(np.frombuffer(value.constant, value.dtype)[0])
    if value.place is not None and value.place < len(inputs):
        return program.names[value.place]
    assert slot.cell is not None
    return f"scalar{slot.cell // CELL_BYTES}"


def _row(call: Call, names: dict[Slot, str]) -> tuple[str, str]:
    results = 2 if call.name == "sincos" else 1
    slots = [names[slot] for slot in call.slots]
    text = f"{', '.join(slots[-results:])} = {call.name}({', '.join(slots[:-results])})"
    if call.name in ("copy", "swap"):
        return text, call.slots[-1].value.dtype.name
    given, made = (
        ", ".join(dict.fromkeys(np.dtype(code).name for code in codes))
        for codes in (call.types[:-results], call.types[-results:])
    )
    return text, made if given == made else f"{given} -> {made}"
