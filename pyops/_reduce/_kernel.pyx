"""The reduction kernels. plan.py has made the plan for these very arrays."""

cimport numpy as cnp

cnp.import_array()
cnp.import_ufunc()


cdef extern from "numpy/ufuncobject.h":
    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1
    enum:
        NPY_FPE_OVERFLOW
        NPY_FPE_INVALID


cdef extern from "pyops/reduce.h" nogil:
    ctypedef struct pyops_reduce_plan:
        pass

    ctypedef struct pyops_reduce_axis:
        pass

    enum:
        PYOPS_REDUCE_ALL_NAN
        PYOPS_REDUCE_OVERFLOW
        PYOPS_REDUCE_INVALID
        PYOPS_REDUCE_NO_MEMORY

    int pyops_reduce(const pyops_reduce_plan* plan, const pyops_reduce_axis* axes, const void* x,
                     void* out, void* second_out)


def run(const char* plan, cnp.ndarray x not None, cnp.ndarray out not None,
        cnp.ndarray second_out not None):
    """Whether a slice held nothing but NaN. `plan` is a pyops_reduce_plan, then its axes."""
    cdef const void* source = cnp.PyArray_DATA(x)
    cdef void* target = cnp.PyArray_DATA(out)
    cdef void* second_target = cnp.PyArray_DATA(second_out)
    cdef int status
    with nogil:
        status = pyops_reduce(<const pyops_reduce_plan*>plan,
                              <const pyops_reduce_axis*>(plan + sizeof(pyops_reduce_plan)),
                              source, target, second_target)
    if status & PYOPS_REDUCE_NO_MEMORY:
        raise MemoryError("there is no memory for a reduction's buffers")
    if status & (PYOPS_REDUCE_OVERFLOW | PYOPS_REDUCE_INVALID):
        PyUFunc_GiveFloatingpointErrors(
            "reduce",
            (NPY_FPE_OVERFLOW if status & PYOPS_REDUCE_OVERFLOW else 0)
            | (NPY_FPE_INVALID if status & PYOPS_REDUCE_INVALID else 0))
    return status & PYOPS_REDUCE_ALL_NAN != 0
