"""Indices held on the host, as an integer array, for both devices."""

import operator
from typing import Any

import numpy as np

from pyops._core import arrays, plain
from pyops._core.arguments import INT64_MAX, INT64_MIN, shown
from pyops._core.arrays import Array
from pyops._core.dtypes import INTEGERS
from pyops._gather.geometry import Ints, Request


def check_index_type(name: str) -> None:
    """Refuses indices whose `type_name` is not an integer's."""
    if name not in INTEGERS:
        hint = ": for a mask, pass the positions of its true elements" if name == "bool" else ""
        raise TypeError(f"indices must be integers, not {name}{hint}")


def index_array(indices: Any, request: Request, x_shape: Ints) -> Array:
    """`indices` as an integer ndarray. The other arguments serve Python ints beyond 64 bits."""
    if isinstance(indices, (list, tuple, int)):
        return _from_python(indices, request, x_shape)
    if isinstance(indices, range) and not indices:
        return np.empty(0, np.int64)
    array = arrays.view(indices, "indices")
    check_index_type(arrays.type_name(array.dtype))
    return array


def _from_python(indices: Any, request: Request, x_shape: Ints) -> Array:
    # NumPy's own inference would read [] and [-1, 2**63] as floats, and [True, 2] as integers.
    if isinstance(indices, int) or set(map(type, indices)) - {int}:
        indices = _python_integers(plain.unwrap(indices, "indices"))
    try:
        return np.array(indices, np.int64)
    except OverflowError:
        return _narrowed(np.array(indices, object), request, x_shape)


def _python_integers(indices: Any) -> Array:
    """An object array of the ints in nested sequences."""
    for row in () if isinstance(indices, int) else indices:
        if getattr(row, "ndim", None):  # as objects, its elements would lose their type
            check_index_type(arrays.type_name(arrays.view(row, "indices").dtype))
    try:
        objects = np.array(indices, object)
    except ValueError as error:
        raise ValueError(f"indices is not a rectangular array: {error}") from None
    flat = objects.reshape(-1)
    if set(map(type, flat)) - {int}:
        flat[:] = [_python_integer(item) for item in flat]
    return flat.reshape(objects.shape)


def _python_integer(item: Any) -> int:
    if isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0:
        raise ValueError("indices is not a rectangular array")
    value = item.item() if hasattr(item, "item") else item
    if (
        isinstance(value, bool)
        or isinstance(item, np.timedelta64)
        or not hasattr(value, "__index__")
    ):
        raise TypeError(f"indices must be integers, not {shown(item)}")
    return operator.index(value)


def _narrowed(objects: Array, request: Request, x_shape: Ints) -> Array:
    """int64 indices that give the same result as these, some of which are beyond 64 bits."""
    geometry = request.geometry(x_shape, objects.shape)
    values = objects.reshape(-1).tolist()
    for position, value in enumerate(values):
        bound = geometry.bounds[position % len(geometry.bounds)]
        if not -bound <= value < bound:
            if request.mode == "raise" or (bound == 0 and request.mode != "fill"):
                raise geometry.index_error(value, position)
            saturated = min(max(value, INT64_MIN), INT64_MAX)
            values[position] = value % bound if request.mode == "wrap" else saturated
    return np.array(values, np.int64).reshape(objects.shape)
