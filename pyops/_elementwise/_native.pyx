"""Reads the native table of operations, and makes NumPy ufuncs of its loops.

The parts that it includes at its end add to those ufuncs. Each uses only those above it.
"""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport UINT64_MAX, int64_t, intptr_t, uint64_t
from libc.stdlib cimport malloc
from libc.string cimport memcpy
from numpy cimport npy_intp

import numpy as np

from pyops._elementwise import promotion


cdef extern from "pyops/elementwise.h" nogil:
    ctypedef struct pyops_op:
        const char* name
        const char* group
        double bound
        int reduction
        const char* summary

    ctypedef struct pyops_signature:
        int op, nin, nout
        char types[5]

    const pyops_op* pyops_op_at(int op)
    const pyops_signature* pyops_loop_at(int loop)
    void pyops_loop_run(int loop, char** data, int64_t count, const ptrdiff_t* strides)


cdef extern from "numpy/arrayobject.h":
    # The types that promotion gives to Python's own scalars.
    PyObject* PY_INT "(PyObject*)&PyArray_PyLongDType"
    PyObject* PY_FLOAT "(PyObject*)&PyArray_PyFloatDType"
    PyObject* PY_COMPLEX "(PyObject*)&PyArray_PyComplexDType"


cdef extern from "numpy/ufuncobject.h":
    enum:
        PyUFunc_None, PyUFunc_ReorderableNone, PyUFunc_Zero, PyUFunc_One, PyUFunc_MinusOne
        PyUFunc_IdentityValue

    ctypedef void (*PyUFuncGenericFunction)(
        char**, const npy_intp*, const npy_intp*, void*) noexcept nogil
    object PyUFunc_FromFuncAndDataAndSignatureAndIdentity(
        PyUFuncGenericFunction* functions, void** data, const char* types, int count, int nin,
        int nout, int identity, const char* name, const char* doc, int unused,
        const char* signature, object value)
    int PyUFunc_AddPromoter(object ufunc, object dtypes, object promoter) except -1


cnp.import_array()
cnp.import_ufunc()

# Direct calls and `at` rely on the fields of NumPy's ufunc struct, and on what its own calls do,
# which no release promises to keep. Add a release once the tests pass on it.
NUMPY_IS_TESTED = np.__version__.startswith(("2.2.", "2.3.", "2.4.", "2.5.", "2.6."))

# NumPy's identity for each pyops_reduction: its kind, and its value if the kind does not say.
cdef tuple IDENTITIES = (
    (PyUFunc_None, None), (PyUFunc_ReorderableNone, None), (PyUFunc_Zero, None),
    (PyUFunc_One, None), (PyUFunc_MinusOne, None), (PyUFunc_IdentityValue, -np.inf),
    (PyUFunc_IdentityValue, False), (PyUFunc_IdentityValue, True))


cdef void run_loop(
    char** data, const npy_intp* count, const npy_intp* strides, void* loop
) noexcept nogil:
    pyops_loop_run(<int><intptr_t>loop, data, count[0], <const ptrdiff_t*>strides)


cdef object operand_type(PyObject* dtype_class):
    if not dtype_class:
        return None
    if dtype_class == PY_INT:
        return int
    if dtype_class == PY_FLOAT:
        return float
    if dtype_class == PY_COMPLEX:
        return complex
    return np.dtype((<object>dtype_class).type)


cdef int promote(object ufunc, PyObject** given, PyObject** fixed, PyObject** chosen) except -1:
    """NumPy calls this once for each set of types that has no loop, and keeps the answer.

    `given` already holds the types that the caller fixed, and is all that the answer is kept
    under, so the answer may not depend on `fixed`.
    """
    cdef int i, count = ufunc.nargs
    codes = promotion.choose(ufunc, [operand_type(given[i]) for i in range(count)])
    for i in range(count):
        dtype_class = type(np.dtype(codes[i]))
        Py_INCREF(dtype_class)
        chosen[i] = <PyObject*>dtype_class
    return 0


cdef object PROMOTER = PyCapsule_New(<void*>promote, "numpy._ufunc_promoter", NULL)
cdef dict TYPE_NUMBERS = {ord(code): np.dtype(code).num for code in promotion.CODES}


cdef void* for_ever(size_t size) except NULL:
    """Memory that a ufunc points into. It copies nothing, and lives as long as the process."""
    cdef void* memory = malloc(size)
    if not memory:
        raise MemoryError
    return memory


cdef const char* text_for_ever(bytes text) except NULL:
    return <const char*>memcpy(for_ever(len(text) + 1), <const char*>text, len(text) + 1)


def operations():
    """(name, group, bound, summary) for each row of the table."""
    cdef const pyops_op* op
    rows = []
    while op := pyops_op_at(len(rows)):
        rows.append((op.name.decode(), op.group.decode(), op.bound, op.summary.decode()))
    return rows


def loops():
    """(operation's number, number of inputs, type characters) for each loop."""
    cdef const pyops_signature* loop
    rows = []
    while loop := pyops_loop_at(len(rows)):
        rows.append((loop.op, loop.nin, (<bytes>loop.types).decode()))
    return rows


def make_ufunc(dict numbers, str doc):
    """A ufunc of one operation's loops, whose numbers are listed under their type characters."""
    cdef list ordered = list(numbers.values())
    cdef const pyops_signature* first = pyops_loop_at(ordered[0])
    cdef const pyops_op* op = pyops_op_at(first.op)
    cdef int i, count = len(ordered)
    functions = <PyUFuncGenericFunction*>for_ever(count * sizeof(PyUFuncGenericFunction))
    data = <void**>for_ever(count * sizeof(void*))
    for i in range(count):
        functions[i] = run_loop
        data[i] = <void*><intptr_t>ordered[i]
    types = "".join(numbers).translate(TYPE_NUMBERS).encode()
    kind, identity = IDENTITIES[op.reduction]
    ufunc = PyUFunc_FromFuncAndDataAndSignatureAndIdentity(
        functions, data, text_for_ever(types), count, first.nin, first.nout,
        kind, op.name, text_for_ever(doc.encode()), 0, NULL, identity)
    PyUFunc_AddPromoter(ufunc, (None,) * ufunc.nargs, PROMOTER)
    return ufunc


include "_direct.pxi"
include "_at.pxi"
include "_int_compare.pxi"
