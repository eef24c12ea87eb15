"""Fused functions on xarray and pandas objects, which keep their labels, and on Dask arrays."""

import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyops._fuse.program import Program, as_inputs

# Takes the inputs, and gives a tuple of results that all have their broadcast shape.
Elementwise = Callable[..., tuple[Any, ...]]


def _classes(module: str, *names: str) -> tuple[type, ...]:
    """None of these libraries is imported here: without one, there are no objects of it."""
    library = sys.modules.get(module)
    return tuple(getattr(library, name) for name in names if hasattr(library, name))


def _is_xarray(x: Any) -> bool:
    return isinstance(x, _classes("xarray", "DataArray", "Dataset", "Variable"))


def _is_pandas(x: Any) -> bool:
    return isinstance(x, _classes("pandas", "Series", "DataFrame", "Index"))


def is_frame(x: Any) -> bool:
    return isinstance(x, _classes("pandas", "DataFrame"))


def _is_dask(x: Any) -> bool:
    return isinstance(x, _classes("dask.array", "Array"))


def is_container(x: Any, name: str) -> bool:
    """Refuses the other kinds of array that give operators a meaning of their own."""
    handler = getattr(type(x), "__array_ufunc__", np.ndarray.__array_ufunc__)
    if handler is np.ndarray.__array_ufunc__ and not isinstance(x, np.matrix):
        return False
    if _is_xarray(x) or _is_pandas(x) or _is_dask(x):
        return True
    raise TypeError(
        f"{name} is a {type(x).__module__}.{type(x).__name__}, whose meaning a fused function "
        "would lose: pass a NumPy array"
    )


def stand_in(x: Any, name: str) -> Any:
    """`x` without its labels. For a Dask array, an array like its first block."""
    if not is_container(x, name):
        return x
    if _is_xarray(x):
        if not hasattr(x, "shape"):
            raise TypeError(f"{name} is a Dataset: pass one of its variables")
        return stand_in(x.data, name)
    return _values(x, name) if _is_pandas(x) else np.empty([c[0] for c in x.chunks], x.dtype)


def apply(function: Elementwise, program: Program, inputs: Sequence[Any]) -> tuple[Any, ...]:
    """Takes off the outermost kind of container, and calls `function`, which may come back."""
    if any(map(_is_xarray, inputs)):
        _check_places(inputs, program.names, _is_xarray, _xarray_stays)
        return _on_xarray(function, len(program.graph.results), inputs)
    if any(map(_is_pandas, inputs)):
        _check_places(inputs, program.names, lambda x: hasattr(x, "axes"), _pandas_stays)
        return tuple(_on_pandas(function, inputs, program.names))
    return _on_dask(function, program, inputs)


def _check_places(
    inputs: Sequence[Any],
    names: Sequence[str],
    has_labels: Callable[[Any], bool],
    stays: Callable[[Sequence[Any]], bool],
) -> None:
    """An array without labels goes by place, so aligning the others must not move their items."""
    bare = [name for x, name in zip(inputs, names, strict=True) if not has_labels(x) and np.ndim(x)]
    if bare and not stays([x for x in inputs if has_labels(x)]):
        raise ValueError(
            f"{bare[0]} has no labels, and the other arguments' labels differ, so it is unclear "
            "which of them it follows: give it labels, or align the others first"
        )


def _xarray_stays(objects: Sequence[Any]) -> bool:
    dims = tuple(dict.fromkeys(dim for x in objects for dim in x.dims))
    indexes: dict[Any, Any] = {}
    return all(tuple(x.dims) == dims[len(dims) - len(x.dims) :] for x in objects) and all(
        indexes.setdefault(dim, index).equals(index)
        for x in objects
        for dim, index in getattr(x, "indexes", {}).items()
    )


def _pandas_stays(objects: Sequence[Any]) -> bool:
    indexes: dict[int, Any] = {}
    return all(
        indexes.setdefault(place, index).equals(index)
        for x in objects
        for place, index in enumerate(reversed(x.axes))
    )


def _on_xarray(function: Elementwise, count: int, inputs: Sequence[Any]) -> tuple[Any, ...]:
    xarray = sys.modules["xarray"]
    join = xarray.get_options()["arithmetic_join"]
    results = xarray.apply_ufunc(
        function if count > 1 else lambda *values: function(*values)[0],
        *inputs,
        output_core_dims=[()] * count,
        join=join,
        dataset_join=join,
        keep_attrs="drop_conflicts",
        dask="allowed",
    )
    results = results if count > 1 else (results,)
    if isinstance(results[0], xarray.DataArray):
        for result in results:
            result.name = _common_name([x for x in inputs if isinstance(x, xarray.DataArray)])
    return tuple(results)


def _common_name(objects: Sequence[Any]) -> Any:
    names = {x.name for x in objects}
    return names.pop() if len(names) == 1 else None


def _on_dask(function: Elementwise, program: Program, inputs: Sequence[Any]) -> tuple[Any, ...]:
    array = sys.modules["dask.array"]
    samples = [np.empty((1,) * x.ndim, x.dtype) if _is_dask(x) else x for x in inputs]
    plain = as_inputs(samples, program.names)
    dtypes = [value.dtype for value in program.plan(plain).source.results]
    shapes = [np.shape(x if _is_dask(x) else y) for x, y in zip(inputs, plain, strict=True)]
    rank = len(array.core.broadcast_shapes(*shapes))
    pairs: list[Any] = []
    for x, sample in zip(inputs, plain, strict=True):
        if _is_dask(x) or np.ndim(sample):
            pairs += [
                array.asarray(x if _is_dask(x) else sample),
                tuple(range(rank - sample.ndim, rank)),
            ]
        else:
            pairs += [sample, None]
    metas = [np.empty((0,) * rank, dtype) for dtype in dtypes]
    tuples = array.blockwise(function, tuple(range(rank)), *pairs, meta=metas[0], token="fused")
    return tuple(tuples.map_blocks(operator.getitem, k, meta=meta) for k, meta in enumerate(metas))


def _union(indexes: Sequence[Any]) -> Any:
    return functools.reduce(lambda a, b: a if a.equals(b) else a.union(b), indexes)


def _values(x: Any, name: str) -> Any:
    dtypes = x.dtypes if x.ndim == 2 else [x.dtype]
    for dtype in dtypes:
        if not isinstance(dtype, np.dtype):
            raise TypeError(
                f"{name} has the pandas dtype {dtype}, which NumPy lacks: pass {name}.astype(float)"
            )
    return x.to_numpy()


def _on_pandas(function: Elementwise, inputs: Sequence[Any], names: Sequence[str]) -> Any:
    """Labels are aligned as pandas's operators align them."""
    pandas = sys.modules["pandas"]
    if any(isinstance(x, pandas.DataFrame) for x in inputs):
        return _on_frames(function, inputs, names)
    name = _common_name([x for x in inputs if _is_pandas(x)])
    indexes = [x.index for x in inputs if isinstance(x, pandas.Series)]
    index = _union(indexes) if indexes else None
    aligned = [x.reindex(index) if isinstance(x, pandas.Series) else x for x in inputs]
    results = function(*[_values(x, n) if _is_pandas(x) else x for x, n in zip(aligned, names)])  # noqa: B905
    if index is None:
        return tuple(pandas.Index(result, name=name, copy=False) for result in results)
    return tuple(pandas.Series(result, index, name=name, copy=False) for result in results)


def _on_frames(function: Elementwise, inputs: Sequence[Any], names: Sequence[str]) -> Any:
    pandas = sys.modules["pandas"]
    frames = [x for x in inputs if isinstance(x, pandas.DataFrame)]
    rows = _union([x.index for x in frames])
    labelled = [x for x in inputs if isinstance(x, pandas.DataFrame | pandas.Series)]
    columns = _union([x.axes[-1] for x in labelled])

    def align(x: Any) -> Any:
        if isinstance(x, pandas.DataFrame):
            return x.reindex(index=rows, columns=columns)
        return x.reindex(columns) if isinstance(x, pandas.Series) else x

    def column(x: Any, name: str, j: int) -> Any:
        if isinstance(x, pandas.DataFrame):
            return _values(x.iloc[:, j], name)
        x = _values(x, name) if _is_pandas(x) else x
        return np.broadcast_to(x, (len(rows), len(columns)))[:, j] if np.ndim(x) else x

    aligned = list(zip(map(align, inputs), names, strict=True))
    if all(len(set(x.dtypes)) <= 1 for x, _ in aligned if isinstance(x, pandas.DataFrame)):
        results = function(*[_values(x, name) if _is_pandas(x) else x for x, name in aligned])
        return tuple(pandas.DataFrame(result, rows, columns, copy=False) for result in results)
    # Each column keeps a dtype of its own.
    parts = [function(*[column(x, name, j) for x, name in aligned]) for j in range(len(columns))]
    return tuple(
        pandas.DataFrame(dict(enumerate(part)), rows, copy=False).set_axis(columns, axis=1)
        for part in zip(*parts, strict=True)
    )
