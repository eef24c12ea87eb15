# The C interfaces that _native.pyx calls.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t


cdef extern from "pyops/fuse.h" nogil:
    enum:
        MAX_RANK "PYOPS_FUSE_MAX_RANK"
        INPUT "PYOPS_FUSE_INPUT"
        REDUCED "PYOPS_FUSE_REDUCED"

    ctypedef struct pyops_fuse_kernel:
        const char* name
        char types[5]

    ctypedef struct pyops_fuse_slot:
        int32_t role

    ctypedef struct pyops_fuse_step:
        int32_t kernel

    ctypedef struct pyops_fuse_pass:
        int slot_count, step_count
        const pyops_fuse_slot* slots
        const pyops_fuse_step* steps

    ctypedef struct pyops_fuse_array:
        char* data
        int rank
        const ptrdiff_t* shape
        const ptrdiff_t* strides

    ctypedef struct pyops_fuse_call:
        int rank
        const ptrdiff_t* shape
        const int* order
        pyops_fuse_array* operands
        int in_place
        int* flags
        pyops_fuse_kernel* ran
        int* buffered

    const pyops_fuse_kernel* pyops_fuse_kernel_at(int kernel)
    void pyops_fuse_label_axes(const pyops_fuse_array* arrays, int count, int index, char* labels)
    void pyops_fuse_order_axes(
        const pyops_fuse_array* arrays, int count, int rank, const ptrdiff_t* shape, int* order)
    int pyops_fuse_run(const pyops_fuse_pass* program, const pyops_fuse_call* call)


cdef extern from "<fenv.h>":
    enum:
        FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INVALID


# Objects are plain pointers wherever a reference's count need not change.
cdef extern from "numpy/arrayobject.h":
    """
    #define IS_ARRAY(x) PyArray_CheckExact((PyObject*)(x))
    #define IS_SWAPPED(x) PyArray_ISBYTESWAPPED((PyArrayObject*)(x))
    #define BYTES_OF(x) PyArray_NBYTES((PyArrayObject*)(x))
    """
    void* ARRAY_TYPE "(&PyArray_Type)"
    enum:
        NPY_HALF, NPY_CDOUBLE, NPY_LONGDOUBLE
        NPY_FPE_DIVIDEBYZERO, NPY_FPE_OVERFLOW, NPY_FPE_UNDERFLOW, NPY_FPE_INVALID

    int _import_array() except -1
    bint PyArray_CheckExact "IS_ARRAY"(void*)
    bint PyArray_IS_C_CONTIGUOUS(void*)
    bint PyArray_ISWRITEABLE(void*)
    bint PyArray_ISBYTESWAPPED "IS_SWAPPED"(void*)
    void* PyArray_DESCR(void*)
    int PyArray_TYPE(void*)
    int PyArray_NDIM(void*)
    ptrdiff_t PyArray_NBYTES "BYTES_OF"(void*)
    ptrdiff_t PyArray_ITEMSIZE(void*)
    ptrdiff_t* PyArray_DIMS(void*)
    ptrdiff_t* PyArray_STRIDES(void*)
    char* PyArray_BYTES(void*)
    int PyArray_Pack(void* dtype, void* data, void* value) except -1
    object PyArray_FromScalar(object, void* dtype)
    object PyArray_Scalar(void* data, void* dtype, void* base)
    object PyArray_NewFromDescr(
        void* type, void* dtype, int rank, ptrdiff_t* shape, ptrdiff_t* strides, void*, int, void*)


cdef extern from "numpy/ufuncobject.h":
    int _import_umath() except -1
    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1
