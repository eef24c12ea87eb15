"""Timing close races. A shared machine is slow for seconds on end, and in one stretch a single
contender may meet its only quiet moment. So a whole table is timed several times over."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from pyops._bench.timing import best_times

PASSES = 4

Contenders = dict[str, Callable[[], Any]]
Key = TypeVar("Key", bound=Hashable)


def best_of_passes(
    cases: Callable[[], Iterable[tuple[Key, Contenders]]],
) -> dict[Key, dict[str, float]]:
    """Seconds a call for each case and contender: its best in any pass."""
    best: dict[Key, dict[str, float]] = {}
    for _ in range(PASSES):
        for key, contenders in cases():
            times = best_times(contenders, seconds=0.4, rounds=2)
            best[key] = {name: min(t, best.get(key, times)[name]) for name, t in times.items()}
    return best
