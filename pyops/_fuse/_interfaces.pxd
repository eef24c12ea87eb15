# The C interfaces that _native.pyx calls.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "pyops/reduce.h" nogil:
    enum:
        MIN "PYOPS_REDUCE_MIN"
        MAX "PYOPS_REDUCE_MAX"
        ARGMIN "PYOPS_REDUCE_ARGMIN"
        ARGMAX "PYOPS_REDUCE_ARGMAX"
        SUM "PYOPS_REDUCE_SUM"
        MEAN "PYOPS_REDUCE_MEAN"
        LOGSUMEXP "PYOPS_REDUCE_LOGSUMEXP"
        SOFTMAX "PYOPS_REDUCE_SOFTMAX"
        LOG_SOFTMAX "PYOPS_REDUCE_LOG_SOFTMAX"
        SQUARES "PYOPS_REDUCE_SQUARES"
        PYOPS_REDUCE_OVERFLOW, PYOPS_REDUCE_INVALID, PYOPS_REDUCE_NO_MEMORY

    ctypedef struct pyops_slab:
        int type, parts
        int64_t outer, length, inner

    int pyops_reduce_slab(int kind, const pyops_slab* slab, const void* x, void* out)


cdef extern from "pyops/fuse.h" nogil:
    enum:
        MAX_RANK "PYOPS_FUSE_MAX_RANK"
        PANEL "PYOPS_FUSE_PANEL"
        OUTPUT "PYOPS_FUSE_OUTPUT"
        TABLE "PYOPS_FUSE_TABLE"
        FILLED "PYOPS_FUSE_FILLED"
        CALL "PYOPS_FUSE_CALL"
        REDUCE "PYOPS_FUSE_REDUCE"
        LOOK_UP "PYOPS_FUSE_LOOK_UP"
        BAD_INDEX "PYOPS_FUSE_BAD_INDEX"

    ctypedef struct pyops_fuse_kernel:
        const char* name
        char types[5]

    ctypedef struct pyops_fuse_slot:
        int32_t role

    ctypedef struct pyops_fuse_step:
        int32_t action

    ctypedef struct pyops_fuse_segment:
        int32_t size

    ctypedef struct pyops_fuse_instruction:
        int32_t form

    ctypedef struct pyops_fuse_pass:
        int slot_count, step_count, segment_count, instruction_count
        const pyops_fuse_slot* slots
        const pyops_fuse_step* steps
        const pyops_fuse_segment* segments
        const pyops_fuse_instruction* instructions

    ctypedef struct pyops_fuse_array:
        char* data
        int rank
        const ptrdiff_t* shape
        const ptrdiff_t* strides

    ctypedef struct pyops_fuse_call:
        int rank
        const ptrdiff_t* shape
        const int* order
        uint64_t reduced
        pyops_fuse_array* operands
        int in_place
        int64_t lag
        int heeded
        int* flags
        pyops_fuse_kernel* ran
        int* buffered

    const pyops_fuse_kernel* pyops_fuse_kernel_at(int kernel)
    const char* pyops_fuse_form_at(int form)
    int pyops_fuse_run(const pyops_fuse_pass* program, const pyops_fuse_call* call)
    void pyops_loop_run_amid_scalar_code(
        int loop, char** data, int64_t count, const ptrdiff_t* strides)


cdef extern from "<fenv.h>":
    enum:
        FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INVALID


cdef extern from "Python.h":
    r"""
    /* Cython has put None into the view. */
    #define LEND(x, view, flags) (Py_DecRef((view)->obj), (view)->obj = NULL, \
      PyObject_GetBuffer(x, view, flags))
    """
    int lend "LEND"(object, Py_buffer*, int flags) except -1
    object PyObject_GenericGetDict(object, void*)
    bint PyObject_CheckBuffer(object)
    long PyLong_AsLongAndOverflow(object, int* overflow)
    Py_ssize_t references "Py_REFCNT"(void*)
    int PyUnicode_CompareWithASCIIString(object, const char*)

    enum:
        METH_FASTCALL, METH_KEYWORDS
    ctypedef object (*PyCFunction)(object, object)
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
    object PyDescr_NewMethod(void* type, PyMethodDef*)


# These take any object, where NumPy's take its structs. None of them asks for `__class__`.
cdef extern from "numpy/arrayobject.h":
    """
    #define AS_ARRAY(x) ((PyArrayObject*)(x))
    #define IS_NUMPY_SCALAR(x) PyArray_IsScalar(x, Generic)
    #define IS_NUMPY_INTEGER(x) PyArray_IsScalar(x, Integer)
    #define IS_DENSE(x) PyArray_IS_C_CONTIGUOUS(AS_ARRAY(x))
    #define IS_WRITEABLE(x) PyArray_ISWRITEABLE(AS_ARRAY(x))
    #define IS_SWAPPED(x) PyArray_ISBYTESWAPPED(AS_ARRAY(x))
    #define HAS_METADATA(x) (PyDataType_METADATA(PyArray_DESCR(AS_ARRAY(x))) != NULL)
    #define TYPE_OF(x) PyArray_TYPE(AS_ARRAY(x))
    #define RANK_OF(x) PyArray_NDIM(AS_ARRAY(x))
    #define SIZE_OF(x) PyArray_SIZE(AS_ARRAY(x))
    #define ITEMSIZE_OF(x) PyArray_ITEMSIZE(AS_ARRAY(x))
    #define SHAPE_OF(x) PyArray_DIMS(AS_ARRAY(x))
    #define STRIDES_OF(x) PyArray_STRIDES(AS_ARRAY(x))
    #define DATA_OF(x) PyArray_BYTES(AS_ARRAY(x))
    #define BASE_OF(x) PyArray_BASE(AS_ARRAY(x))
    #define DTYPE_OF(x) PyArray_DESCR(AS_ARRAY(x))
    #define SET_BASE(x, base) PyArray_SetBaseObject(AS_ARRAY(x), base)
    #define CHECK_WRITEABLE(x) PyArray_FailUnlessWriteable(AS_ARRAY(x), "output array")
    #define COPY_OF(x) PyArray_NewCopy(AS_ARRAY(x), NPY_KEEPORDER)
    """
    void* ARRAY_TYPE "(&PyArray_Type)"
    enum:
        NPY_BOOL, NPY_FLOAT, NPY_DOUBLE, NPY_LONGDOUBLE, NPY_CDOUBLE, NPY_HALF
        NPY_OBJECT, NPY_UINT8, NPY_INT64, NPY_UINT64, NPY_ARRAY_WRITEABLE
        NPY_FPE_DIVIDEBYZERO, NPY_FPE_OVERFLOW, NPY_FPE_UNDERFLOW, NPY_FPE_INVALID

    int _import_array() except -1
    bint is_array "PyArray_CheckExact"(object)
    bint is_any_array "PyArray_Check"(object)
    bint is_dtype "PyArray_DescrCheck"(object)
    bint is_numpy_scalar "IS_NUMPY_SCALAR"(object)
    bint is_numpy_integer "IS_NUMPY_INTEGER"(object)
    bint is_dense "IS_DENSE"(object)
    bint is_writeable "IS_WRITEABLE"(object)
    bint is_swapped "IS_SWAPPED"(object)
    bint has_metadata "HAS_METADATA"(object)
    int type_of "TYPE_OF"(object)
    int rank_of "RANK_OF"(object)
    ptrdiff_t size_of "SIZE_OF"(object)
    ptrdiff_t itemsize_of "ITEMSIZE_OF"(object)
    ptrdiff_t* shape_of "SHAPE_OF"(object)
    ptrdiff_t* strides_of "STRIDES_OF"(object)
    char* data_of "DATA_OF"(object)
    void* base_of "BASE_OF"(object)
    void* dtype_of "DTYPE_OF"(object)
    int set_base "SET_BASE"(object, object) except -1
    int check_writeable "CHECK_WRITEABLE"(object) except -1
    object copy_of "COPY_OF"(object)
    bint is_integer "PyTypeNum_ISINTEGER"(int type)
    bint is_unsigned "PyTypeNum_ISUNSIGNED"(int type)
    bint is_complex "PyTypeNum_ISCOMPLEX"(int type)

    void* PyArray_DescrFromType(int)
    int PyArray_Pack(void* dtype, void* data, object value) except -1
    object PyArray_Scalar(void* data, void* dtype, void* base)
    object PyArray_NewFromDescr(
        void* type, void* dtype, int rank, ptrdiff_t* shape, ptrdiff_t* strides, void*, int, void*)


cdef extern from "numpy/ufuncobject.h":
    int _import_umath() except -1
    int PyUFunc_getfperr()
    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1
