"""Whether an array is just its values. One that has a mask, a unit or missing integers is refused.

Protocols decide, so that an unknown library is refused and not misread: a type that overrides
NumPy's functions gives its values a meaning of its own. The few libraries that override them only
to keep labels or chunks are opened, and what they hold is judged in turn. None is imported here.
"""

import datetime
import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pyops._core.pickles import pickled_as

MAX_RANK = 64  # NumPy's own limit

# The types that need no look.
TYPES = frozenset(
    {np.ndarray, np.matrix, np.memmap, np.recarray, np.record, *np.sctypeDict.values()}
    | {bool, int, float, complex, str, bytes, range, type(None)}
)
_ROW_TYPES = (list, tuple)
_ROWS = frozenset(_ROW_TYPES)
_INTERFACES = ("__array_interface__", "__array_struct__")

_TABLES = ("pandas", "polars", "pyarrow")
_CONTAINERS = (*_TABLES, "dask", "xarray")
# Their overrides only run the function elsewhere: on a GPU, or in a fused function.
_DISPATCHERS = ("cupy", "pyops")
_OVERRIDES = ("__array_ufunc__", "__array_function__", "__torch_function__", "__torch_dispatch__")
_DEFAULTS = ("numpy.ndarray", "torch.Tensor", "torch.nn.parameter.Parameter")  # of those protocols
_ARROW = ("__arrow_c_array__", "__arrow_c_stream__")


@pickled_as("_plain_chunk")
def unwrap(x: Any, name: str, depth: int = 0) -> Any:
    """`x`, or the values inside it, in a form that loses nothing as an ndarray. Else TypeError.

    Lists stay lists, and Dask arrays are computed.
    """
    if type(x) in TYPES:
        return x
    x = behind_proxy(x)
    if isinstance(x, _ROW_TYPES):
        return _rows(x, name, depth)
    library = container(x)
    if library is None:
        check(x, name)
        if hasattr(x, "__dlpack__") or hasattr(x, "__cuda_array_interface__") or is_dispatcher(x):
            return x
        if hasattr(x, "__array__"):
            return _handed_over(x, name)
        if _is_read_by_item(x):
            return _rows(list(x), name, depth)
        return x
    if library in _TABLES:
        return _table(x, name)
    if library == "dask":
        return unwrap(checked_chunks(x, name).compute(), name, depth)
    if hasattr(type(x), "data_vars"):
        raise TypeError(f"{name} is a {type(x).__name__}: pass one of its variables")
    return unwrap(x.data, name, depth)


def behind_proxy(x: Any) -> Any:
    """The pandas, xarray or Dask object that `x` stands for in a fused function, or `x`."""
    return x._pyops_real() if hasattr(type(x), "_pyops_real") else x


def is_lazy(x: object) -> bool:
    """Whether `x` is a Dask array."""
    return container(x) == "dask" and hasattr(type(x), "map_blocks")


def _is_read_by_item(x: Any) -> bool:
    """Whether NumPy takes `x` for a sequence, as it does anything with a length and items."""
    if isinstance(x, str | Mapping) or any(hasattr(x, name) for name in _INTERFACES):
        return False
    return hasattr(type(x), "__len__") and hasattr(type(x), "__getitem__") and not _is_buffer(x)


def _is_buffer(x: Any) -> bool:
    try:
        memoryview(x).release()
    except TypeError:
        return False
    return True


def _handed_over(x: Any, name: str) -> np.ndarray[Any, Any]:
    array: np.ndarray[Any, Any] = np.asanyarray(x)
    check(array, name)  # A file's variable, say, may hand over a masked array.
    if hasattr(x, "columns"):  # A table's records leave its columns' units behind.
        for field in array.dtype.names or ():
            check(x[field], f"{name}[{field!r}]")
    return array


def container(x: object) -> str | None:
    """The library of `x`, if it is one that holds plain arrays under labels or in chunks."""
    return _container_of(type(x))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _container_of(kind: type) -> str | None:
    library = _library_of(kind, _CONTAINERS)
    return library if hasattr(kind, "__array__") and not _override_of(kind) else None


def _library_of(kind: type, libraries: tuple[str, ...]) -> str | None:
    """A subclass counts as its parents do."""
    found = (parent.__module__.partition(".")[0] for parent in kind.__mro__)
    return next((library for library in found if library in libraries), None)


@functools.lru_cache(maxsize=256)
def _override_of(kind: type) -> str | None:
    """The protocol, if any, by which a type from an unknown library changes what functions do."""
    for protocol in _OVERRIDES:
        owner = next((parent for parent in kind.__mro__ if protocol in vars(parent)), None)
        if owner is None or vars(owner)[protocol] is None:  # None only opts out of operators.
            continue
        if owner.__module__.partition(".")[0] not in (*_CONTAINERS, *_DISPATCHERS) and (
            f"{owner.__module__}.{owner.__name__}" not in _DEFAULTS
        ):
            return protocol
    return None


def is_dispatcher(x: object) -> bool:
    return _library_of(type(x), _DISPATCHERS) is not None


def is_bare(x: object) -> bool:
    """Whether `x` holds its values itself, and nothing else."""
    return container(x) is None and _objection(x, "x") is None


def check(x: object, name: str) -> None:
    """Refuses an array, not a container, that has a mask, a unit or functions of its own."""
    if objection := _objection(x, name):
        raise TypeError(objection)


def _objection(x: object, name: str) -> str | None:
    kind: type = type(x)
    # A record array's attributes are its fields.
    if not isinstance(x, np.recarray):
        if has_mask(x):
            return f"{name} is a masked array, and its mask would be lost: " + (
                f"pass {name}.filled(value)"
                if hasattr(x, "filled")
                else "pass an array with the masked values filled in"
            )
        if has_unit(x):
            return (
                f"{name} has a unit, which would be lost: pass its values in the unit that you "
                f"mean, such as {name}.to_value(unit) in astropy or {name}.m_as(unit) in pint"
            )
    if protocol := _override_of(kind):
        plain = (
            f"{name}.as_subclass(torch.Tensor)" if "torch" in protocol else f"np.asarray({name})"
        )
        return (
            f"{name} is a {kind.__module__}.{kind.__name__}, whose {protocol} may give its values "
            f"a meaning that would be lost: if they have none, pass {plain}"
        )
    if any(hasattr(kind, protocol) for protocol in _ARROW):
        return (
            f"{name} is a {kind.__module__}.{kind.__name__}, whose values may be missing: "
            f"if none is, pass np.asarray({name})"
        )
    return None


def has_mask(x: object) -> bool:
    return _has_datum(x, "mask")


def has_unit(x: object) -> bool:
    if isinstance(x, datetime.date | datetime.timedelta):  # pandas's `unit` is their resolution.
        return False
    return _has_datum(x, "unit") or _has_datum(x, "units")


def _has_datum(x: object, attribute: str) -> bool:
    value = getattr(x, attribute, None)
    return value is not None and not callable(value)


def checked_chunks(x: Any, name: str) -> Any:
    """A Dask collection that checks each chunk as it is computed, since `_meta` may be wrong."""
    if not is_lazy(x):
        return x  # A Dask frame computes to a pandas one, with nothing lost.
    unwrap(x._meta, name)
    meta = np.empty((0,) * x.ndim, x.dtype)
    return x.map_blocks(functools.partial(unwrap, name=name), meta=meta)


def _rows(x: Any, name: str, depth: int) -> Any:
    if depth == 0 and _holds_only_plain_types(x):
        return x
    if depth > MAX_RANK:
        raise ValueError(f"{name} is not a rectangular array: it has more than {MAX_RANK} levels")
    items = [item if type(item) in TYPES else unwrap(item, name, depth + 1) for item in x]
    return tuple(items) if isinstance(x, tuple) else items


def _holds_only_plain_types(x: Any) -> bool:
    """The usual case, a level at a time, with no Python code run for each item."""
    level = x
    for _ in range(_depth(x)):
        kinds = set(map(type, level))
        if not kinds <= _ROWS:
            return kinds <= TYPES
        level = list(itertools.chain.from_iterable(level))
    return False


def _depth(x: Any) -> int:
    """The levels down to the first item; 0 past the limit, as in a list that holds itself."""
    for depth in range(MAX_RANK + 1):
        if not isinstance(x, _ROW_TYPES):
            return depth
        x = next(iter(x), None)
    return 0


def _leaves(x: Any) -> Iterator[Any]:
    for item in x:
        if isinstance(item, _ROW_TYPES):
            yield from _leaves(item)
        else:
            yield item


def _is_integer(x: Any) -> bool:
    return isinstance(x, int) or (not isinstance(x, float) and np.asarray(x).dtype.kind in "biu")


def exact(x: Any, array: np.ndarray[Any, Any], name: str) -> np.ndarray[Any, Any]:
    """`array`, which NumPy made of `x`, unless it read a list of integers as floats.

    NumPy does that where some are int64 and others uint64, as in [2**63, 1].
    """
    if array.dtype != np.float64 or not array.size or not isinstance(x, _ROW_TYPES):
        return array
    if not all(map(_is_integer, _leaves(x))):
        return array
    values = [int(value) for leaf in _leaves(x) for value in np.ravel(leaf).tolist()]
    least, greatest = min(values), max(values)
    if least < 0 and greatest >= 2**63:
        raise TypeError(
            f"{name} holds both {least} and {greatest}, which no integer type does: "
            f"pass np.array({name}, float) if they may be rounded"
        )
    return np.array(values, np.int64 if greatest < 2**63 else np.uint64).reshape(array.shape)


def _table(x: Any, name: str) -> np.ndarray[Any, Any]:
    """A column, or a table of them. A missing float is NaN, and a missing time NaT."""
    if not has_numpy_dtypes(x):
        for column in _columns(x):
            _check_column(column, name)
    array = np.asarray(x)
    if array.dtype.hasobject and array.ndim == 2:
        # pandas makes objects of bools beside numbers, and of several nullable columns.
        columns = [np.asarray(column) for column in _columns(x)]
        if columns and all(column.dtype.kind in "biufc" for column in columns):
            array = np.array(columns).T
    if array.dtype == np.float64 and array.ndim == 2 and all(map(_is_integer, _columns(x))):
        return exact([np.asarray(column) for column in _columns(x)], array.T, name).T
    return array


def has_numpy_dtypes(x: Any) -> bool:
    """Whether a column or a table has no way to mark a value as missing but NaN and NaT."""
    if container(x) != "pandas":
        return False
    return all(isinstance(dtype, np.dtype) for dtype in (x.dtypes if x.ndim == 2 else [x.dtype]))


def _columns(x: Any) -> Iterator[Any]:
    if not hasattr(type(x), "columns"):
        return iter([x])
    if container(x) == "pandas":
        return (column for _, column in x.items())
    columns: list[Any] = x.get_columns() if container(x) == "polars" else x.columns
    return iter(columns)


def _check_column(column: Any, name: str) -> None:
    pandas = container(column) == "pandas"
    if pandas and type(column.dtype).__module__.partition(".")[0] not in ("numpy", "pandas"):
        raise TypeError(
            f"{name} has the dtype {column.dtype}, whose meaning would be lost: "
            "pass a NumPy array of its values"
        )
    missing = np.asarray(column.isna() if pandas else column.is_null())
    values = np.asarray(column)
    # With no rows there is nothing missing, so the values keep their type.
    declared = np.asarray(getattr(column, "iloc", column)[:0]).dtype
    marks = values[missing]
    if (declared.kind in "biu" and values.dtype != declared) or (
        not values.dtype.hasobject and (marks == marks).any()
    ):
        raise TypeError(
            f"{name} has missing values, which its type cannot hold in NumPy: pass {name}."
            f"{'fillna' if pandas else 'fill_null'}(value), or cast to floats, where they are NaN"
        )
