"""Timing on a noisy machine: contenders take turns, and each keeps its best time."""

import time
from collections.abc import Callable, Mapping

# Shorter stretches than this are repeated, so that the clock's own cost does not count.
_SHORTEST = 2e-4
# A turn lasts at least this long. While a slow contender runs, a shared cache loses the data, and
# whoever comes next needs several calls to get it back.
_TURN = 5e-3


def best_times(
    contenders: Mapping[str, Callable[[], object]], seconds: float = 0.2, rounds: int = 5
) -> dict[str, float]:
    """Seconds a call for each contender, from at least `rounds` turns and `seconds` in all."""
    repeats = {}
    for name, call in contenders.items():
        call()
        repeats[name] = max(1, int(_SHORTEST / _time(call, 1)))
    best = dict.fromkeys(contenders, float("inf"))
    deadline = time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < deadline:
        rounds -= 1
        for name, call in contenders.items():
            end = time.perf_counter() + _TURN
            best[name] = min(best[name], _time(call, repeats[name]))
            while time.perf_counter() < end:
                best[name] = min(best[name], _time(call, repeats[name]))
    return best


def _time(call: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats
