"""What one pass computes: typed steps on arrays and numbers, free of shapes and values.

The recorder writes a graph as rows of five 32-bit integers, whose bytes are the key of its plan.
A row is a kernel's number and the rows of three operands, or -1; or it starts with a mark.
Its last integer says whether the value is one for each line: see src/include/pyops/fuse.h.
"""

import enum
import struct
from dataclasses import dataclass, field

import numpy as np

from pyops._fuse import kernels
from pyops._fuse.kernels import DTYPES, DType
from pyops._fuse.marks import ARRAY, LOOK_UP, NUMBER, REDUCE, RESULT, TABLE


class Role(enum.IntEnum):
    """The values of pyops_fuse_role."""

    INPUT = 0
    OUTPUT = 1
    TABLE = 2
    FILLED = 3
    BUFFER = 4
    SPREAD = 5


class Action(enum.IntEnum):
    """The values of pyops_fuse_action."""

    CALL = 0
    REDUCE = 1
    LOOK_UP = 2
    REPEAT = 3


_ROLES = {ARRAY: Role.INPUT, TABLE: Role.TABLE, NUMBER: Role.FILLED}


@dataclass(eq=False, repr=False)
class Value:
    """An input, if it has a role. `rows` are those of the recorder's that it stands for."""

    dtype: DType
    per_line: bool
    rows: list[int] = field(default_factory=list)
    role: Role | None = None
    action: Action = Action.CALL
    kernel: int = 0
    operands: tuple["Value", ...] = ()


class Graph:
    """Equal steps become one value, and copies none. Each value's operands come before it."""

    def __init__(self, rows: bytes) -> None:
        self.results: list[Value] = []
        self._known: dict[object, Value] = {}
        made: list[Value] = []
        for row, (kind, *fields, level) in enumerate(struct.iter_unpack("5i", rows)):
            per_line = bool(level)
            if kind == RESULT:
                self.results.append(self._at_level(made[fields[0]], per_line))
            elif kind in _ROLES:
                made.append(Value(DTYPES[fields[0]], False, [row], _ROLES[kind]))
            elif kind == REDUCE:
                operand, dtype = self._at_level(made[fields[0]], False), DTYPES[fields[2]]
                made.append(self._step(Action.REDUCE, fields[1], (operand,), dtype, per_line))
                made[-1].rows.append(row)
            elif kind != LOOK_UP and kernels.LABELS[kind][0] == "copy":
                made.append(made[fields[0]])
            else:
                operands = tuple(self._at_level(made[i], per_line) for i in fields if i >= 0)
                made.append(self._call(kind, operands, per_line))
                made[-1].rows.append(row)

    @property
    def values(self) -> list[Value]:
        return list(self._known.values())

    def _call(self, kind: int, operands: tuple[Value, ...], per_line: bool) -> Value:
        if kind == LOOK_UP:
            return self._step(Action.LOOK_UP, 0, operands, operands[1].dtype, per_line)
        name, types = kernels.LABELS[kind]
        dtype = operands[0].dtype if name == "swap" else np.dtype(types[-1])
        return self._step(Action.CALL, kind, operands, dtype, per_line)

    def _step(
        self, action: Action, kernel: int, operands: tuple[Value, ...], dtype: DType, per_line: bool
    ) -> Value:
        new = Value(dtype, per_line, [], None, action, kernel, operands)
        return self._known.setdefault((action, kernel, operands, per_line), new)

    def _at_level(self, x: Value, per_line: bool) -> Value:
        """An input is read anew at each level, and a line's value is repeated along the line."""
        if x.role is not None:
            return self._known.setdefault((x, per_line), Value(x.dtype, per_line, x.rows, x.role))
        return x if x.per_line == per_line else self._step(Action.REPEAT, 0, (x,), x.dtype, False)
