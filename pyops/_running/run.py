"""What running sums and moving windows do between their arguments and their result."""

from typing import Any

import numpy as np

from pyops._core import arguments, arrays, labels, plain
from pyops._running import cpu
from pyops._running.geometry import Window, window_of


def running_sum(name: str, x: Any, axis: Any) -> Any:
    if type(x) is np.ndarray and (x.ndim == 1 or (x.ndim and axis is not None)):
        place = 0 if axis is None else arguments.axis(axis, x.ndim)
        return cpu.running_sum(x, place, name == "nancumsum")
    x = plain.behind_proxy(x)
    if axis is None and labels.has_labels(x) and x.ndim > 1:
        raise ValueError(
            f"{name} of a {type(x).__name__} needs an axis, since None would flatten it and lose "
            "its labels: give one, or pass np.asarray(x)"
        )
    values, axis = labels.values(x), _numbered(x, axis)
    is_lazy = plain.is_lazy(values)
    array = values if is_lazy else arrays.view_on_cpu(values, "x", name)
    flattens = array.ndim != 1 and (axis is None or not array.ndim)
    place = 0 if axis is None else arguments.axis(axis, max(array.ndim, 1))
    if is_lazy:
        from pyops._running import dask

        result = dask.running_sum(name, dask.flattened(array) if flattens else array, place)
    else:
        if flattens:
            arrays.check_room(array.shape, array.itemsize)
            array = array.reshape(-1)
        result = arrays.like(values, cpu.running_sum(array, place, name == "nancumsum"))
    return result if flattens else labels.like(x, result)


def moving(
    name: str, x: Any, window: Any, min_count: Any, axis: Any, center: Any, ddof: Any = 0
) -> Any:
    if type(x) is np.ndarray:
        return cpu.moving(name, x, window_of(x.shape, window, min_count, axis, ddof, center))
    x = plain.behind_proxy(x)
    values, axis = labels.values(x), _numbered(x, axis)

    def place(shape: tuple[int, ...]) -> Window:
        return window_of(shape, window, min_count, axis, ddof, center)

    if plain.is_lazy(values):
        from pyops._running import dask

        return labels.like(x, dask.moving(name, values, place))
    array = arrays.view_on_cpu(values, "x", name)
    return labels.like(x, arrays.like(values, cpu.moving(name, array, place(array.shape))))


def _numbered(x: Any, axis: Any) -> Any:
    return labels.numbered(x, axis) if isinstance(axis, str) else axis
