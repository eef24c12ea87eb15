"""Pooling and max_unpool on CUDA arrays."""

import math
from typing import Any

import numpy as np

from pyops import _arrays
from pyops._gather.geometry import Request
from pyops._gather.indices import index_array
from pyops._pool.geometry import Geometry
from pyops._pool.operation import Operation, type_code
from pyops._pool.unpool import check, index_error
from pyops.cuda._interop import Call
from pyops.cuda._library import BAD_INDEX, Pooling
from pyops.cuda._view import Ints

_INDEX = np.dtype(np.int64)


def pool(x: Any, geometry: Geometry, operation: Operation, out: Any) -> Any:
    with Call(x) as call:
        source, shape = call.source, geometry.shape
        name = source.type_name
        result_name = operation.result_type(name)
        dtype = source.dtype if result_name == name else np.dtype(result_name)
        _arrays.check_size(shape, _INDEX.itemsize if operation.return_indices else dtype.itemsize)
        target = call.out_view(out, shape, dtype, x=source)

        order = None
        if in_memory := _interleaved_order(call, geometry):
            geometry, source = geometry.interleaved, source.transposed(in_memory)
            target = target and target.transposed(in_memory)
            shape = tuple([shape[axis] for axis in in_memory])
            order = [in_memory.index(axis) for axis in range(len(shape))]

        result = call.writable(target, shape, dtype)
        indices = call.empty(shape, _INDEX) if operation.return_indices else None
        if result.size:
            options = operation.omit_nan, operation.count_include_pad
            pooling = Pooling(operation.p, operation.kind, type_code(name), *options)
            pointers = call.dense(source).pointer, result.pointer, indices and indices.pointer
            status = call.with_workspace(call.library.pool, geometry.packed, pooling, *pointers)
            call.library.check(status)
        values = call.deliver(result, target, out, order)
        return values if indices is None else (values, call.export(indices, order))


def _interleaved_order(call: Call, geometry: Geometry) -> list[int] | None:
    """The axes as they lie in memory, if the array is in PyTorch's channels_last format."""
    source, channel = call.source, geometry.leading - 1
    if not call.kind.has_strides or geometry.channels != 1 or channel < 0 or source.is_dense():
        return None
    order = [*range(channel), *range(channel + 1, len(source.shape)), channel]
    return order if source.transposed(order).is_dense() else None


def unpool(values: Any, indices: Any, shape: Ints) -> Any:
    with Call(values, "values") as call:
        source, size = call.source, math.prod(shape)
        if _arrays.on_gpu(indices):
            places = call.view(indices, "indices")
        else:
            places = call.send(index_array(indices, Request("gather", 0, "raise", 0), (size,)))
        check(source.shape, source.type_name, places.shape, places.type_name)
        _arrays.check_size(source.shape, source.dtype.itemsize)
        places, result = call.aligned(places), call.empty(shape, source.dtype)

        status = BAD_INDEX if places.size else 0  # as it is for an empty result
        if size:
            items = call.dense(source).pointer, source.dtype.itemsize
            index = places.for_c(), places.dtype.kind == "i"
            status = call.with_workspace(call.library.unpool, *items, *index, result.pointer, size)
        if status == BAD_INDEX:
            raise index_error(*call.reported_bad_index(places, (size,), False), places.shape, size)
        call.library.check(status)
        return call.export(result)
