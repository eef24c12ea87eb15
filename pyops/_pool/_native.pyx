"""The CPU pooling kernels. Callers pass dense, aligned arrays of the right sizes."""

cimport numpy as np
from libc.stdint cimport int64_t
from libc.string cimport memcpy

np.import_array()

cdef extern from "pyops/pool.h" nogil:
    ctypedef enum pyops_pool_kind:
        pass
    ctypedef enum pyops_pool_type:
        pass
    ctypedef struct pyops_pool_geometry:
        pass
    ctypedef struct pyops_pool_operation:
        pyops_pool_kind kind
        pyops_pool_type type
        int omit_nan
        int count_include_pad
        double p

    int pyops_pool(
        const pyops_pool_geometry*, const pyops_pool_operation*, const void*, void*, int64_t*
    )
    int64_t pyops_unpool(const void*, const int64_t*, int64_t, void*, int64_t, int)


def pool(bytes packed, int type_code, operation, np.ndarray x, np.ndarray y, np.ndarray indices):
    cdef pyops_pool_geometry geometry
    cdef pyops_pool_operation what
    cdef int kind, status
    cdef void* source = np.PyArray_DATA(x)
    cdef void* target = np.PyArray_DATA(y)
    cdef int64_t* found = NULL
    if indices is not None:
        found = <int64_t*>np.PyArray_DATA(indices)
    memcpy(&geometry, <const char*>packed, sizeof(geometry))
    kind, what.omit_nan, _, what.count_include_pad, what.p = operation
    what.kind = <pyops_pool_kind>kind
    what.type = <pyops_pool_type>type_code
    with nogil:
        status = pyops_pool(&geometry, &what, source, target, found)
    if status:
        raise MemoryError("there is not enough memory for the pooling's scratch space")


def unpool(np.ndarray values, np.ndarray indices, np.ndarray y):
    cdef void* source = np.PyArray_DATA(values)
    cdef int64_t* places = <int64_t*>np.PyArray_DATA(indices)
    cdef void* target = np.PyArray_DATA(y)
    cdef int64_t count = np.PyArray_SIZE(values), size = np.PyArray_SIZE(y), bad
    cdef int item_bytes = np.PyArray_ITEMSIZE(y)
    with nogil:
        bad = pyops_unpool(source, places, count, target, size, item_bytes)
    return bad
