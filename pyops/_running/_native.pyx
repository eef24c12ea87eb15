"""The kernels of running sums and moving windows. cpu.py has described these very arrays."""

cimport numpy as cnp
from libc.stdint cimport int64_t

from pyops._core.interrupt cimport raise_if_interrupted

cnp.import_array()
cnp.import_ufunc()


cdef extern from "numpy/ufuncobject.h":
    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1
    enum:
        NPY_FPE_OVERFLOW
        NPY_FPE_INVALID


cdef extern from "pyops/running.h" nogil:
    ctypedef struct pyops_series:
        pass

    ctypedef struct pyops_window:
        int statistic
        int64_t length, ahead, min_count
        double ddof
        int64_t origin

    enum:
        PYOPS_RUNNING_OVERFLOW
        PYOPS_RUNNING_INVALID
        PYOPS_RUNNING_NO_MEMORY

    int pyops_running_sum(const pyops_series* series, int skip_nan, const void* x, void* out)
    int pyops_moving(const pyops_series* series, const pyops_window* window, const void* x,
                     void* out)


def running_sum(const char* series, cnp.ndarray x not None, cnp.ndarray out not None,
                bint skip_nan):
    cdef const void* source = cnp.PyArray_DATA(x)
    cdef void* target = cnp.PyArray_DATA(out)
    cdef int status
    with nogil:
        status = pyops_running_sum(<const pyops_series*>series, skip_nan, source, target)
    raise_if_interrupted()
    if status:
        PyUFunc_GiveFloatingpointErrors(
            "accumulate",
            (NPY_FPE_OVERFLOW if status & PYOPS_RUNNING_OVERFLOW else 0)
            | (NPY_FPE_INVALID if status & PYOPS_RUNNING_INVALID else 0))


def moving(const char* series, cnp.ndarray x not None, cnp.ndarray out not None, int statistic,
           int64_t length, int64_t ahead, int64_t min_count, double ddof, int64_t origin):
    cdef pyops_window window = pyops_window(statistic, length, ahead, min_count, ddof, origin)
    cdef const void* source = cnp.PyArray_DATA(x)
    cdef void* target = cnp.PyArray_DATA(out)
    cdef int status
    with nogil:
        status = pyops_moving(<const pyops_series*>series, &window, source, target)
    raise_if_interrupted()
    if status & PYOPS_RUNNING_NO_MEMORY:
        raise MemoryError("there is no memory for a moving window's buffers")
