"""Splits a graph at the reductions that one program cannot end with.

Those are a reduction along an axis, and one whose result is used again. A phase computes its
operand anew, so that no phase keeps a large temporary for a later one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pyops._fuse.graph import REDUCTIONS, WHOLE, Graph, Node, extract, needed
from pyops._fuse.program import Program


class Phase(NamedTuple):
    """`program` reads the nodes `reads`. Its results, after `reduction`, are the nodes `writes`."""

    program: Program
    reads: list[int]
    writes: list[int]
    reduction: Node | None = None


def is_one_program(graph: Graph) -> bool:
    used = {i for node in graph.nodes for i in node.operands}
    reductions = [(i, node) for i, node in enumerate(graph.nodes) if node.op in REDUCTIONS]
    return all(node.detail == WHOLE and i not in used for i, node in reductions)


def split(graph: Graph, names: Sequence[str], elementwise: bool) -> list[Phase]:
    """With `elementwise`, no program reduces, and all of a program's results have one shape."""
    nodes = graph.nodes
    known = {i: names[node.detail] for i, node in enumerate(nodes) if node.op == "input"}
    phases = []

    def reads_of(results: Sequence[int]) -> list[int]:
        """From left to right in the expression, which is how xarray orders a result's axes."""
        found: dict[int, None] = {}
        pending = list(reversed(results))
        while pending:
            if (i := pending.pop()) not in found:
                found[i] = None
                pending += () if i in known else reversed(nodes[i].operands)
        return [i for i in found if i in known]

    def phase(results: Sequence[int], writes: Sequence[int], reduction: Node | None = None) -> None:
        reads = reads_of(results)
        part = extract(nodes, results, {node: i for i, node in enumerate(reads)})
        program = Program(part, [known[i] for i in reads])
        phases.append(Phase(program, reads, list(writes), reduction))

    waiting = [i for i, node in enumerate(nodes) if node.op in REDUCTIONS]
    while waiting:
        ready = [i for i in waiting if not set(needed(nodes, nodes[i].operands)) & set(waiting)]
        whole = [i for i in ready if nodes[i].detail == WHOLE and not elementwise]
        if whole:
            phase(whole, whole)
        for i in ready:
            if i not in whole:
                phase(nodes[i].operands, [i], nodes[i])
        known |= {i: f"a {nodes[i].op}" for i in ready}
        waiting = [i for i in waiting if i not in ready]

    # Result k goes by the number len(nodes) + k, since one node may be several results.
    groups: dict[tuple[int, ...], list[int]] = {}
    for k, result in enumerate(graph.results):
        groups.setdefault(tuple(reads_of([result])) if elementwise else (), []).append(k)
    for group in groups.values():
        phase([graph.results[k] for k in group], [len(nodes) + k for k in group])
    return phases


def evaluate(graph: Graph, phases: Sequence[Phase], inputs: Sequence[Any], run: Any) -> list[Any]:
    """The results of `graph`, where `run(phase, its inputs)` gives those of one phase."""
    values = {i: inputs[node.detail] for i, node in enumerate(graph.nodes) if node.op == "input"}
    for phase in phases:
        results = run(phase, [values[i] for i in phase.reads])
        values.update(zip(phase.writes, results, strict=True))
    return [values[len(graph.nodes) + k] for k in range(len(graph.results))]
