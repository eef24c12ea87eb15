"""Orders the steps of a pass, so that those which the register machine takes make long runs."""

from collections import Counter

from pyops._fuse import registers
from pyops._fuse.graph import Action, Graph, Value


class Order:
    """`sizes` has, for each step that the machine takes, the size of the machine's floats."""

    def __init__(self, graph: Graph) -> None:
        self.sizes: dict[Value, int] = {}
        self._heights: dict[Value, int] = {}
        self._done: dict[Value, None] = {}
        self._uses = Counter(x for value in graph.values for x in set(value.operands))
        depths: dict[Value, int] = {}
        reductions: dict[int, list[Value]] = {}
        for value in graph.values:
            depths[value] = max((depths[x] for x in value.operands), default=0)
            if value.action == Action.REDUCE:
                depths[value] += 1
                reductions.setdefault(depths[value], []).append(value)
            if size := registers.float_size(value, self.sizes):
                self.sizes[value] = size
                height = 1 + max(self._heights.get(x, 0) for x in value.operands)
                self._heights[value] = height if self._uses[value] < 2 else 0
        # Reductions that do not wait for each other have their operands computed in one run.
        for _, group in sorted(reductions.items()):
            for value in [x.operands[0] for x in group] + group:
                self._compute(value)
        for value in graph.results:
            self._compute(value)
        self.steps = list(self._done)

    def _is_ready(self, value: Value) -> bool:
        return value.role is not None or value in self._done

    def _compute(self, goal: Value) -> None:
        """With no recursion, since a graph may be thousands of steps deep."""
        goals = [goal]
        while goals:
            run, before = self._run_to(goals[-1])
            if before:
                goals += reversed(before)
                continue
            # A value with several uses is stored anyway. If it comes first, it interrupts nothing.
            for value in [x for x in run if self._uses[x] > 1] + [goals.pop()]:
                self._done |= dict.fromkeys(self._run_to(value)[0])

    def _run_to(self, goal: Value) -> tuple[list[Value], list[Value]]:
        """The steps of one run that ends in `goal`, and the other steps that those need.

        The deeper of two operands goes first, so that the other may be taken without a spill.
        """
        size = self.sizes.get(goal)
        run, before, seen = [], [], set()
        stack = [(goal, False)]
        while stack:
            value, has_operands = stack.pop()
            if has_operands:
                run.append(value)
            elif value not in seen and not self._is_ready(value):
                seen.add(value)
                if value is goal or (size and self.sizes.get(value) == size):
                    operands = sorted(value.operands, key=lambda x: -self._heights.get(x, 0))
                    stack += [(value, True), *[(x, False) for x in reversed(operands)]]
                else:
                    before.append(value)
        return run, before
