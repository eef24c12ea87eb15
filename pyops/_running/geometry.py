"""A moving window's place and rules, from the caller's arguments."""

from dataclasses import dataclass
from typing import Any

from pyops._core import arguments


@dataclass(frozen=True, slots=True)
class Window:
    length: int
    min_count: int
    ahead: int  # the elements that it covers after its own
    ddof: float
    axis: int

    @property
    def behind(self) -> int:
        return self.length - 1 - self.ahead


def window_of(
    shape: tuple[int, ...], window: Any, min_count: Any, axis: Any, ddof: Any, center: Any
) -> Window:
    """It is cut down to what can reach the series, so `min_count` may exceed its length."""
    length = arguments.integer(window, "window", 1)
    needed = length if min_count is None else arguments.integer(min_count, "min_count", 1)
    if needed > length:
        raise ValueError(f"min_count must be at most the window, {length}, not {needed}")
    ahead = (length - 1) // 2 if arguments.flag(center, "center") else 0
    place = arguments.axis(axis, len(shape))
    reach = max(shape[place] - 1, 0)
    behind, ahead = min(length - 1 - ahead, reach), min(ahead, reach)
    return Window(behind + 1 + ahead, needed, ahead, arguments.ddof(ddof), place)
