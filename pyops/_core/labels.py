"""pandas and xarray objects: their values, their dimensions' names, and results with their labels.

Neither library is imported here: whoever holds such an object has done that. In a fused function,
pass what `plain.behind_proxy` gives.
"""

import copy
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from pyops._core import plain
from pyops._core.arguments import shown


def has_dims(x: object) -> bool:
    """Whether `x` is a DataArray, or one of xarray's Variables."""
    if plain.container(x) != "xarray":
        return False
    xarray = sys.modules["xarray"]
    return isinstance(x, xarray.DataArray | xarray.Variable)


def _is_table(x: object) -> bool:
    if plain.container(x) != "pandas":
        return False
    pandas = sys.modules["pandas"]
    return isinstance(x, pandas.Series | pandas.DataFrame)


def has_labels(x: object) -> bool:
    return has_dims(x) or _is_table(x)


def values(x: Any) -> Any:
    """The array, lazy or not, under the dimensions of `x`; or `x` if it has none."""
    return x.data if has_dims(x) else x


def is_named(x: object, axis: object) -> bool:
    """Whether `axis` is, or holds, a name for a dimension of `x`."""
    items = axis if isinstance(axis, tuple | list) else (axis,)
    return has_dims(x) and any(isinstance(item, str) for item in items)


def numbered(x: Any, axis: Any) -> Any:
    """`axis`, with each name of a dimension of `x` turned into its number."""
    if not is_named(x, axis):
        return axis
    if not isinstance(axis, str):
        return tuple(numbered(x, item) if isinstance(item, str) else item for item in axis)
    if axis not in x.dims:
        raise ValueError(f"axis {shown(axis)} is not among the dimensions of x, {x.dims}")
    return x.get_axis_num(axis)


def aligned(x: Any, other: Any, name: str) -> tuple[Any, Any]:
    """Two operands, of which `x` has dimensions, such that it has those of the result too.

    Dimensions meet by name, and their labels must agree. A plain array meets the last ones.
    """
    xarray = sys.modules["xarray"]
    if has_dims(other):
        both = xarray.DataArray(x), xarray.DataArray(other)
        wide, other = xarray.broadcast(*xarray.align(*both, join="exact", copy=False))
        wide.name = getattr(x, "name", None)
        return wide if isinstance(x, xarray.DataArray) else wide.variable, other
    shape = np.shape(other)
    pairs = zip(shape[::-1], x.shape[::-1], strict=False)
    if len(shape) > x.ndim or any(size not in (1, own) for size, own in pairs):
        raise ValueError(
            f"{name}, of shape {shape}, does not broadcast to the dimensions of x, "
            f"{dict(x.sizes)}: give it dimensions of its own"
        )
    return x, other


def like(x: Any, result: Any, changed: Collection[int] = ()) -> Any:
    """`result` with the labels of `x`, if that has any, but for those along the axes `changed`.

    The result has either all the axes of `x`, or just the others.
    """
    if has_dims(x):
        return _with_dims(x, result, {x.dims[axis] for axis in changed})
    if changed or not _is_table(x):
        return result
    pandas = sys.modules["pandas"]
    if x.ndim == 1:
        table = pandas.Series(result, x.index.view(), name=x.name, copy=False)
    else:
        table = pandas.DataFrame(result, x.index.view(), x.columns.view(), copy=False)
    table.attrs = copy.deepcopy(x.attrs)
    return table


def _with_dims(x: Any, result: Any, changed: set[Any]) -> Any:
    xarray = sys.modules["xarray"]
    dims = x.dims if result.ndim == x.ndim else [dim for dim in x.dims if dim not in changed]
    data = np.asarray(result) if isinstance(result, np.generic) else result
    variable = xarray.Variable(dims, data, copy.deepcopy(x.attrs))
    if isinstance(x, xarray.Variable):
        return variable
    stale = [name for name, coord in x.coords.items() if not changed.isdisjoint(coord.dims)]
    array = xarray.DataArray(variable, x.drop_vars(stale).coords)
    array.name = x.name
    return array
