"""Turns a run of cheap steps into instructions of the register machine.

src/simd/fuse/kernels/forms.def lists the instructions as expressions, which are matched here.
"""

import ast
import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pyops._fuse import _native, kernels
from pyops._fuse.graph import Action, Role, Value

# A function's name and its operands, or "a" for the accumulator, or the kind of an operand.
Pattern: TypeAlias = str | tuple["Pattern", ...]
# A value that is read from its slot, or the number of a spill.
Operand: TypeAlias = Value | int

_ARITHMETIC = frozenset(
    "abs add clip divide equal isnan less less_equal maximum minimum multiply negative not_equal "
    "reciprocal sqrt square subtract where".split()
)
_EXCHANGED = {"greater": "less", "greater_equal": "less_equal"}
_LOGIC = {
    **{
        f"{kind}_{op}": f"logical_{op}"
        for kind in ("logical", "bitwise")
        for op in ("and", "or", "xor")
    },
    **dict.fromkeys(("logical_not", "invert"), "logical_not"),
}
_COMMUTATIVE = frozenset(
    "add equal logical_and logical_or logical_xor maximum minimum multiply not_equal".split()
)
_SIZES = {"f": 4, "d": 8}


class Instruction(NamedTuple):
    form: int
    operands: tuple[Operand, ...]


def _read_forms() -> dict[Pattern, tuple[int, tuple[int, ...]]]:
    """Each form's number, and which of its leaves are x and y."""
    forms = {}
    for number, text in enumerate(_native.forms()):
        x, y, expression = text.split(", ", 2)
        names: list[str] = []
        tree = ast.parse(expression, mode="eval").body
        pattern = _pattern_of(tree, {"a": "a", "x": x, "y": y}, names)
        forms[pattern] = number, tuple(names.index(name) for name in "xy" if name in names)
    return forms


def _pattern_of(tree: ast.expr, kinds: Mapping[str, str], leaves: list[str]) -> Pattern:
    if isinstance(tree, ast.Call):
        return ast.unparse(tree.func), *[_pattern_of(x, kinds, leaves) for x in tree.args]
    leaves.append(ast.unparse(tree))
    return kinds[leaves[-1]]


FORMS = _read_forms()


def float_size(value: Value, sizes: Mapping[Value, int]) -> int:
    """That of the machine which takes this step, or 0. Logic joins the machine of its operands."""
    if value.role is not None or value.action != Action.CALL or value.per_line:
        return 0
    name, types = kernels.LABELS[value.kernel]
    floats = "".join(set(types) - {"?"})
    if not floats and name in _LOGIC:
        return next((sizes[x] for x in value.operands if x in sizes), 0)
    is_taken = name in _ARITHMETIC or name in _EXCHANGED or (name, types[0]) == ("cast", "?")
    return _SIZES.get(floats, 0) if is_taken else 0


def _spellings(step: Value) -> list[tuple[str, tuple[Value, ...]]]:
    name, operands = kernels.LABELS[step.kernel][0], step.operands
    if name in _EXCHANGED:
        return [(_EXCHANGED[name], operands[::-1])]
    if name == "multiply" and operands[0] is operands[1]:
        return [("square", operands[:1])]
    name = _LOGIC.get(name, name)
    return [(name, operands), (name, operands[::-1])][: 1 + (name in _COMMUTATIVE)]


def _matches(
    value: Value, steps: Collection[Value], held: Value | None
) -> Iterator[tuple[Pattern, tuple[Value, ...]]]:
    """Each pattern for `value` that does `steps`, with its leaves. `held` is the accumulator."""
    if value not in steps:
        kinds = ["a"] * (value is held) + ["Number"] * (value.role == Role.FILLED) + ["Memory"]
        yield from ((kind, (value,)) for kind in kinds)
        return
    for name, operands in _spellings(value):
        for parts in itertools.product(*[_matches(x, steps, held) for x in operands]):
            yield (name, *[part[0] for part in parts]), sum((part[1] for part in parts), ())


class _Choice(NamedTuple):
    """One instruction, with the values that it reads from memory and the one that it makes."""

    form: int
    reads: tuple[Value, ...]
    makes: Value


def _choose(steps: Sequence[Value], held: Value | None) -> _Choice | None:
    """The one instruction for these steps that loads the fewest vectors."""
    found = [match for match in _matches(steps[-1], steps, held) if match[0] in FORMS]
    if not found:
        return None
    pattern, leaves = min(found, key=lambda match: _loads(match[0]))
    form, places = FORMS[pattern]
    return _Choice(form, tuple(leaves[i] for i in places), steps[-1])


def _loads(pattern: Pattern) -> int:
    return pattern == "Memory" if isinstance(pattern, str) else sum(map(_loads, pattern[1:]))


def _select(steps: Sequence[Value], exported: Collection[Value]) -> list[_Choice]:
    uses = Counter(x for step in steps for x in _spellings(step)[0][1])
    made, chosen, i = set(steps), [], 0
    while i < len(steps):
        step = steps[i]
        for x in step.operands:
            if x.dtype.kind == "b" and x not in made:
                chosen.append(_Choice(FORMS["Bools"][0], (x,), x))
                made.add(x)
        pair = steps[i : i + 2]
        may_pair = uses[step] == 1 and step not in exported and step in pair[-1].operands
        for start in chosen[-1].makes if chosen else None, *step.operands:
            choice = (_choose(pair, start) if may_pair else None) or _choose([step], start)
            if choice:
                break
        assert choice, "forms.def has each function with the accumulator as its first operand"
        if start is not None and not (chosen and start is chosen[-1].makes):
            chosen.append(_Choice(FORMS["Memory"][0], (start,), start))
        chosen.append(choice)
        i += 1 if choice.makes is step else 2
    return chosen


def program(steps: Sequence[Value], exported: Collection[Value]) -> tuple[list[Instruction], int]:
    """The instructions, which store the `exported` values, and how many spills they need."""
    chosen = _select(steps, exported)
    load, load_bools = FORMS["Memory"][0], FORMS["Bools"][0]
    store, store_bools = (FORMS["store", "a", kind][0] for kind in ("Memory", "Bools"))
    last_read = {x: i for i, c in enumerate(chosen) if c.form != load_bools for x in c.reads}
    code, spills, count = [], dict[Value, int](), 0
    free: list[int] = []
    for i, (form, reads, value) in enumerate(chosen):
        code.append(Instruction(form, tuple(spills.get(x, x) for x in reads)))
        free += [spills.pop(x) for x in dict.fromkeys(reads) if x in spills and last_read[x] == i]
        if form == load:
            continue
        is_mask, is_stored = value.dtype.kind == "b", value in exported and form != load_bools
        if is_stored:
            code.append(Instruction(store_bools if is_mask else store, (value,)))
        if value in last_read and (is_mask or not is_stored):
            spills[value], count = (free.pop(), count) if free else (count, count + 1)
            code.append(Instruction(store, (spills[value],)))
    return code, count
