"""The gather kernels. cpu.py has checked that the arrays fit the layout."""

cimport numpy as cnp
from libc.stdint cimport int64_t
from libc.string cimport memcpy

cnp.import_array()


cdef extern from "pyops/gather.h" nogil:
    ctypedef struct pyops_gather_layout:
        pass

    ctypedef struct pyops_gather_indices:
        const void* data
        int bytes
        int is_signed

    int pyops_gather(const pyops_gather_layout* layout, const void* x, pyops_gather_indices indices,
                     int mode, const void* fill, void* out)
    int64_t pyops_gather_first_bad_row(const pyops_gather_layout* layout,
                                       pyops_gather_indices indices)


cdef int unpack(bytes packed, pyops_gather_layout* layout) except -1:
    if len(packed) != sizeof(pyops_gather_layout):
        raise ValueError("these bytes are not a pyops_gather_layout")
    memcpy(layout, <const char*>packed, sizeof(pyops_gather_layout))
    return 0


cdef pyops_gather_indices describe(cnp.ndarray array):
    cdef pyops_gather_indices indices
    indices.data = cnp.PyArray_DATA(array)
    indices.bytes = cnp.PyArray_ITEMSIZE(array)
    indices.is_signed = cnp.PyArray_ISSIGNED(array)
    return indices


def gather(bytes layout not None, cnp.ndarray x not None, cnp.ndarray indices not None, int mode,
           const char* fill, cnp.ndarray out not None):
    """Whether every index was good in this mode."""
    cdef pyops_gather_layout unpacked
    unpack(layout, &unpacked)
    cdef pyops_gather_indices described = describe(indices)
    cdef const void* source = cnp.PyArray_DATA(x)
    cdef void* target = cnp.PyArray_DATA(out)
    cdef bint good
    with nogil:
        good = pyops_gather(&unpacked, source, described, mode, fill, target)
    return good


def first_bad_row(bytes layout not None, cnp.ndarray indices not None):
    """The first row whose index, or tuple of them, is out of bounds; -1 if none is."""
    cdef pyops_gather_layout unpacked
    unpack(layout, &unpacked)
    cdef pyops_gather_indices described = describe(indices)
    cdef int64_t row
    with nogil:
        row = pyops_gather_first_bad_row(&unpacked, described)
    return row
