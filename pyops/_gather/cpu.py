"""Gather on the CPU."""

import functools
import math
from typing import Any

import numpy as np

from pyops._core import arrays
from pyops._core.arrays import Array
from pyops._core.dtypes import INTEGERS
from pyops._gather import _native
from pyops._gather.fill import fill_bytes
from pyops._gather.geometry import MODES, Geometry, Ints, Operation, Request, geometry
from pyops._gather.indices import index_array

_MODE_CODES = {mode: code for code, mode in enumerate(MODES)}
_KERNEL_INDEX_TYPES = frozenset(map(np.dtype, INTEGERS))
_SMALL_RESULT_BYTES = 2**24  # past this, the overhead of a call is lost in its work
# A source whose rows lie in short pieces is first made dense, if it is small and much reused.
_SHORT_PIECE_BYTES = 16
_SMALL_SOURCE_BYTES = 2**24
_LEAST_REUSE = 4
_COPY_COST_BYTES = 2**14  # as much of a result takes as long as the smallest copy


def try_plain(operation: Operation, x: Array, indices: Array, axis: int) -> Array | None:
    """The commonest call, with less overhead. None leaves it, or its error, to `gather`."""
    dtype = x.dtype
    if dtype.hasobject or indices.dtype not in _KERNEL_INDEX_TYPES:
        return None
    shapes, layout, size, densify = _plan(
        operation, axis, dtype.itemsize, x.shape, x.strides, indices.shape, indices.strides
    )
    if not 0 < size < _SMALL_RESULT_BYTES:
        return None
    source, result = _dense_copy(x) if densify else x, np.empty(shapes.shape, dtype)
    return result if _native.gather(layout, source, indices, 0, b"", result) else None


def gather(x: Any, indices: Any, request: Request, out: Any) -> Any:
    source = arrays.view(x, "x")
    dtype, mode = source.dtype, request.mode
    given = positions = index_array(indices, request, source.shape)
    if not given.dtype.isnative:
        arrays.check_size(request.geometry(source.shape, given.shape).shape, dtype.itemsize)
        positions = given.astype(arrays.native_order(given.dtype))
    shapes, layout, size, densify = _plan(
        request.operation,
        request.axis,
        dtype.itemsize,
        source.shape,
        source.strides,
        positions.shape,
        positions.strides,
    )
    fill = fill_bytes(request.fill_value, dtype) if mode == "fill" else b""

    if out is None:
        result = target = arrays.empty(shapes.shape, dtype)
    else:
        result = target = arrays.out_view(out, shapes.shape, dtype, x=source, indices=given)
        if not (target.flags.c_contiguous and target.dtype == dtype):
            result = arrays.empty(shapes.shape, dtype)

    # The kernel checks indices as it copies. That will not do if it has nothing to copy, or if a
    # failure must leave `out` as it was.
    if mode != "fill" and (not size or (out is not None and mode == "raise")):
        _check(positions, shapes, mode)
    if densify:
        source = _dense_copy(source)
    if size and not _native.gather(layout, source, positions, _MODE_CODES[mode], fill, result):
        _check(positions, shapes, mode)
        raise RuntimeError("indices changed while gather was reading it")

    if out is None:
        return arrays.like(x, result)
    if result is not target:
        arrays.store(target, result)
    return out


@functools.lru_cache(maxsize=256)
def _plan(
    operation: Operation,
    axis: int,
    itemsize: int,
    x_shape: Ints,
    x_strides: Ints,
    index_shape: Ints,
    index_strides: Ints,
) -> tuple[Geometry, bytes, int, bool]:
    """The geometry, the kernel's layout, the result's bytes, and whether to make `x` dense."""
    shapes = geometry(operation, axis, x_shape, index_shape)
    layout = shapes.layout(itemsize, x_strides, index_strides)
    size, x_size = math.prod(shapes.shape) * itemsize, math.prod(x_shape) * itemsize
    reused = 0 < x_size <= _SMALL_SOURCE_BYTES and size >= _LEAST_REUSE * x_size + _COPY_COST_BYTES
    if reused and layout.row_bytes <= _SHORT_PIECE_BYTES:
        dense = shapes.layout(itemsize, arrays.dense_strides(x_shape, itemsize), index_strides)
        if dense.row_bytes > layout.row_bytes:
            return shapes, dense.packed, size, True
    return shapes, layout.packed, size, False


def _dense_copy(x: Array) -> Array:
    return x.view(f"V{x.itemsize}").copy()  # as bytes, since NumPy would skip a record's padding


def _check(indices: Array, shapes: Geometry, mode: str) -> None:
    """Raises IndexError for the first index that is bad in this mode."""
    if not indices.size:
        return
    if mode != "raise":
        if 0 in shapes.bounds:
            member = shapes.bounds.index(0)
            raise shapes.index_error(indices.item(member), member)
        return
    walked, layout = _check_plan(shapes.bounds, indices.shape, indices.strides)
    row = _native.first_bad_row(layout, indices)
    if row >= 0:
        place = np.unravel_index(row, walked)
        first = sum(int(c) * math.prod(indices.shape[d + 1 :]) for d, c in enumerate(place))
        for member, value in enumerate(np.ravel(indices[place]).tolist()):
            if not -shapes.bounds[member] <= value < shapes.bounds[member]:
                raise shapes.index_error(value, first + member)


@functools.lru_cache(maxsize=256)
def _check_plan(bounds: Ints, shape: Ints, strides: Ints) -> tuple[Ints, bytes]:
    """The shape and layout of a walk over the indices alone, once along any broadcast axis."""
    rows = shape[:-1] if len(bounds) > 1 else shape
    walked = tuple(size if strides[d] else 1 for d, size in enumerate(rows))
    sources = tuple((None, d) for d in range(len(rows)))
    walk = Geometry(bounds, shape, walked, sources, tuple(range(len(bounds))))
    return walked, walk.layout(1, (1,) * len(bounds), strides).packed
