"""The reduction kernels. plan.py has made the plan for these very arrays."""

cimport numpy as cnp
from libc.stdint cimport int64_t

from pyops._core.interrupt cimport raise_if_interrupted

cnp.import_array()
cnp.import_ufunc()


cdef extern from "numpy/ufuncobject.h":
    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1
    object PyArray_Scalar(void* item, cnp.dtype dtype, object base)
    enum:
        NPY_FPE_OVERFLOW
        NPY_FPE_INVALID


cdef extern from "pyops/reduce.h" nogil:
    ctypedef struct pyops_reduce_plan:
        pass

    enum:
        PYOPS_REDUCE_ALL_NAN
        PYOPS_REDUCE_OVERFLOW
        PYOPS_REDUCE_INVALID
        PYOPS_REDUCE_NO_MEMORY

    int pyops_reduce(const pyops_reduce_plan* plan, const int64_t* axes, const void* x,
                     void* out, void* second_out)

    ctypedef struct pyops_spread:
        double ddof
        int takes_root, size

    int pyops_variance(const pyops_reduce_plan* plan, const int64_t* axes, pyops_spread spread,
                       const void* x, void* out)


cdef bint reduce(const char* plan, cnp.ndarray x, void* target, void* second_target) except -1:
    """Whether a slice held nothing but NaN. `plan` is a pyops_reduce_plan, then its axes."""
    cdef const void* source = cnp.PyArray_DATA(x)
    cdef int status
    with nogil:
        status = pyops_reduce(<const pyops_reduce_plan*>plan,
                              <const int64_t*>(plan + sizeof(pyops_reduce_plan)),
                              source, target, second_target)
    return reported(status)


cdef bint reported(int status) except -1:
    raise_if_interrupted()
    if status & PYOPS_REDUCE_NO_MEMORY:
        raise MemoryError("there is no memory for a reduction's buffers")
    if status & (PYOPS_REDUCE_OVERFLOW | PYOPS_REDUCE_INVALID):
        PyUFunc_GiveFloatingpointErrors(
            "reduce",
            (NPY_FPE_OVERFLOW if status & PYOPS_REDUCE_OVERFLOW else 0)
            | (NPY_FPE_INVALID if status & PYOPS_REDUCE_INVALID else 0))
    return status & PYOPS_REDUCE_ALL_NAN != 0


def to_arrays(const char* plan, cnp.ndarray x not None, cnp.ndarray out not None,
              cnp.ndarray second_out not None):
    """Whether a slice held nothing but NaN."""
    return reduce(plan, x, cnp.PyArray_DATA(out), cnp.PyArray_DATA(second_out))


def to_scalars(const char* plan, cnp.ndarray x not None, cnp.dtype dtype not None, bint pair):
    """One result or a pair, and whether `x` held nothing but NaN."""
    cdef double values[2][2]
    all_nan = reduce(plan, x, values[0], values[1])
    first = PyArray_Scalar(values[0], dtype, x)
    return (first, PyArray_Scalar(values[1], dtype, x)) if pair else first, all_nan


def variance(const char* plan, cnp.ndarray x not None, cnp.ndarray out not None, double ddof,
             bint takes_root):
    """Whether a slice held no more than `ddof` numbers."""
    cdef pyops_spread spread = pyops_spread(ddof, takes_root, cnp.PyArray_ITEMSIZE(out))
    cdef const void* source = cnp.PyArray_DATA(x)
    cdef void* target = cnp.PyArray_DATA(out)
    cdef int status
    with nogil:
        status = pyops_variance(<const pyops_reduce_plan*>plan,
                                <const int64_t*>(plan + sizeof(pyops_reduce_plan)),
                                spread, source, target)
    return reported(status)
