"""What running sums and moving windows do between their arguments and their result."""

from typing import Any

from pyops._core import arguments, arrays
from pyops._core.arrays import Array
from pyops._running import cpu
from pyops._running.geometry import window_of


def _view(name: str, x: Any) -> Array:
    if arrays.on_gpu(x):
        raise TypeError(f"{name} runs on the CPU, and x is on a GPU: copy it to the CPU first")
    return arrays.view(x, "x")


def running_sum(name: str, x: Any, axis: Any) -> Any:
    array = _view(name, x)
    if axis is None or not array.ndim:
        arrays.check_room(array.shape, array.itemsize)
        array = array.reshape(-1)
    place = 0 if axis is None else arguments.axis(axis, array.ndim)
    return arrays.like(x, cpu.running_sum(array, place, name == "nancumsum"))


def moving(
    name: str, x: Any, window: Any, min_count: Any, axis: Any, center: Any, ddof: Any = 0
) -> Any:
    array = _view(name, x)
    placed = window_of(array.shape, window, min_count, axis, ddof, center)
    return arrays.like(x, cpu.moving(name, array, placed))
