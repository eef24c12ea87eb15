"""What a traced function computes, free of types and shapes. Pickles hold these nodes."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

MAX_OPERATIONS = 4096
MAX_INPUTS = 64
MAX_RESULTS = 32
MAX_REDUCTIONS = 32

REDUCTIONS = ("sum", "mean", "min", "max")
WHOLE = (None, False)  # the detail of a reduction that gives one scalar


class Node(NamedTuple):
    """One value. Pickles hold these, so no `op` may ever change its meaning.

    ============================  =============  =======================================
    op                            operands       detail
    ============================  =============  =======================================
    "input"                                      its place among the inputs
    "number"                                     a Python bool, int, float or complex
    "scalar"                                     a NumPy scalar's (dtype.str, bytes)
    "operator.add", ...           1 or 2
    "numpy.exp", "pyops.exp" ...  the ufunc's    which result, for a ufunc with several
    "scipy.erf", ...              1
    "real", "imag", "copy"        1
    "clip"                        x, bounds      whether it has (a lower, an upper) bound
    "astype"                      1              dtype.str
    "sum", "mean", "min", "max"   1              (axis, keepdims)
    "updated"                     old, new       True if `old` is an input but no argument
    "overwritten"                 2 or 3
    ============================  =============  =======================================

    "updated" is the result of `old += ...`. "overwritten" is its first operand, read again after
    that. It has become the second if the third, or without one the first, is an array.
    """

    op: str
    operands: tuple[int, ...] = ()
    detail: Any = None


class Graph(NamedTuple):
    """Each node's operands come before it."""

    nodes: tuple[Node, ...]
    results: tuple[int, ...]


def is_input(node: Node, earlier: Container[int]) -> bool:
    """Whether `node` is an input, as it came or changed in place, as the `earlier` ones are."""
    return node.op == "input" or (
        node.op in ("updated", "overwritten") and node.operands[0] in earlier
    )


def needed(nodes: Sequence[Node], results: Iterable[int], known: Iterable[int] = ()) -> list[int]:
    """The nodes that `results` depend on, in order. The search stops at the `known` ones."""
    stops, found = set(known), set(results)
    for index in reversed(range(len(nodes))):
        if index in found and index not in stops:
            found.update(nodes[index].operands)
    return sorted(found)


def extract(nodes: Sequence[Node], results: Sequence[int], inputs: Mapping[int, int]) -> Graph:
    """The graph of `results` alone, in which node `i` has become input `inputs[i]`."""
    kept = needed(nodes, results, inputs)
    place = {old: new for new, old in enumerate(kept)}

    def moved(old: int) -> Node:
        if old in inputs:
            return Node("input", (), inputs[old])
        op, operands, detail = nodes[old]
        if op == "updated" and operands[0] in inputs and nodes[operands[0]].op != "input":
            detail = True
        return Node(op, tuple(place[i] for i in operands), detail)

    return Graph(tuple(map(moved, kept)), tuple(place[i] for i in results))
