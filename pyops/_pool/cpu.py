"""Brings any NumPy array to the dense memory that the CPU kernels take."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pyops._core import arrays
from pyops._core.arrays import Array, native_order
from pyops._core.pieces import split
from pyops._pool import _native
from pyops._pool._native import is_dense
from pyops._pool.geometry import Geometry, Shape, interleaving
from pyops._pool.indices import check, host_indices, index_error
from pyops._pool.operation import Operation

_INT64 = np.dtype(np.int64)
_SURELY_FITS = 2**20  # elements: a result this small skips the check of its size
_SLAB_BYTES = 2**22  # how much of a strided input is made dense at a time, unless a plane is more


def pool(
    x: Array, geometry: Geometry, operation: Operation, out: Any
) -> tuple[Array, Array | None]:
    """The values and, if the operation asks for them, their indices."""
    packed, dtype = _types(x.dtype, operation)
    if dtype is None:  # not from the cache, to which dtypes that differ in metadata are one
        dtype = native_order(x.dtype)
    target = None if out is None else arrays.out_view(out, geometry.shape, dtype, x=x)
    shape, dense, back = geometry.shape, is_dense(x), None
    if not dense and geometry.channels == 1 and geometry.leading >= 2:
        order, inverse, reordered = interleaving(shape, geometry.leading - 1)
        moved = x.transpose(order)
        if is_dense(moved):
            x, geometry, shape, dense, back = moved, geometry.interleaved, reordered, True, inverse
            target = None if target is None else target.transpose(order)

    empty: Callable[..., Array] = np.empty if geometry.size < _SURELY_FITS else arrays.empty
    values = target if target is not None and is_dense(target) else empty(shape, dtype)
    indices = empty(shape, _INT64) if operation.return_indices else None
    if geometry.distinct is not None:
        _pool_distinct(x, geometry, geometry.distinct, packed, values, indices)
    elif dense:
        _native.pool(geometry.packed, packed, x, values, indices)
    elif geometry.size:
        _pool_slabs(x, geometry, packed, values, indices)
    if target is not None and values is not target:
        arrays.store(target, values)

    if back is None:
        return values, indices
    return values.transpose(back), None if indices is None else indices.transpose(back)


@functools.lru_cache(maxsize=256)
def _types(dtype: np.dtype[Any], operation: Operation) -> tuple[bytes, np.dtype[Any] | None]:
    """The packed operation, and the result's dtype unless it is the input's."""
    name = arrays.type_name(dtype)
    result = operation.result_type(name)
    return operation.packed(name), None if result == name else np.dtype(result)


def _pool_distinct(
    x: Array,
    geometry: Geometry,
    distinct: Geometry,
    operation: bytes,
    values: Array,
    indices: Array | None,
) -> None:
    """Pools the distinct windows, and copies their results to the windows that repeat them."""
    few = np.empty(distinct.shape, values.dtype)
    found = None if indices is None else np.empty(distinct.shape, _INT64)
    if is_dense(x):
        _native.pool(distinct.packed, operation, x, few, found)
    else:
        _pool_slabs(x, distinct, operation, few, found)
    *others, last = geometry.repeats()
    for part, whole in (few, values), (found, indices):
        if part is not None and whole is not None:
            part = part.reshape(distinct.dense_shape)
            for axis, picks in others:
                part = part.take(picks, axis)
            # In its default mode, `take` would go through a temporary result.
            part.take(last[1], last[0], whole.reshape(geometry.dense_shape), "clip")


def _pool_slabs(
    x: Array, geometry: Geometry, operation: bytes, values: Array, indices: Array | None
) -> None:
    """Pools a strided, unaligned or byte-swapped `x` through copies of a few planes each."""
    plane = x.size // geometry.batch
    done = 0
    planes = max(_SLAB_BYTES // (plane * x.itemsize), 1)
    for where in split(x.shape[: geometry.leading], planes):
        slab = x[where]
        dense = arrays.empty(slab.shape, native_order(x.dtype), "a dense copy of a plane of x")
        if dense.nbytes <= _SLAB_BYTES:
            arrays.store(dense, slab)
        else:  # Ctrl-C does not interrupt one copy.
            for piece in split(slab.shape, _SLAB_BYTES // x.itemsize):
                arrays.store(dense[piece], slab[piece])
        part = dataclasses.replace(geometry, batch=dense.size // plane)
        found = None if indices is None else indices[where]
        _native.pool(part.packed, operation, dense, values[where], found)
        if found is not None and done:
            found += done
        done += dense.size


def unpool(values: Any, indices: Any, shape: Shape) -> Array:
    size = math.prod(shape)
    source = arrays.view(values, "values")
    places = host_indices(indices, size)
    names = arrays.type_name(source.dtype), arrays.type_name(places.dtype)
    check(source.shape, names[0], places.shape, names[1])
    dtype = native_order(source.dtype)
    result = arrays.empty(shape, dtype)
    # A uint64 index past 2**63 turns negative here, and so is still refused.
    bad = _native.unpool(
        np.require(source, dtype, ("C", "A")), np.require(places, np.int64, ("C", "A")), result
    )
    if bad >= 0:
        raise index_error(places.item(bad), bad, places.shape, size)
    return result
