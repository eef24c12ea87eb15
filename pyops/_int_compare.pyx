"""Compares an integer array with a Python int by value, even one outside the array's range.

NumPy shows a scalar's value to its own loops alone. So promotion leaves the int an object, and the
loops here look at it: if the array's type holds it they run that type's kernel, and if not, the
answer is the same for every element.
"""

from cpython.object cimport PyObject
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np


cdef extern from "pyops/elementwise.h" nogil:
    int pyops_loop_variant(int loop, const ptrdiff_t* strides)
    void pyops_loop_run(int loop, char** data, int64_t count, const ptrdiff_t* strides)


cdef extern from "numpy/arrayobject.h":
    ctypedef Py_ssize_t npy_intp
    ctypedef struct PyArray_DTypeMeta
    ctypedef struct PyArray_Descr:
        char type

    ctypedef struct PyType_Slot:
        int slot
        void* pfunc

    ctypedef struct PyArrayMethod_Context:
        PyObject* caller
        PyArray_Descr** descriptors

    ctypedef struct PyArrayMethod_Spec:
        const char* name
        int nin, nout, casting, flags
        PyArray_DTypeMeta** dtypes
        PyType_Slot* slots

    enum:
        NPY_NO_CASTING, NPY_METH_REQUIRES_PYAPI, NPY_METH_NO_FLOATINGPOINT_ERRORS
        NPY_METH_strided_loop

    int _import_array() except -1


cdef extern from "numpy/ufuncobject.h":
    int _import_umath() except -1
    int PyUFunc_AddLoopFromSpec(object ufunc, PyArrayMethod_Spec* spec) except -1


_import_array()
_import_umath()

ctypedef union Integer:
    uint8_t u8
    uint16_t u16
    uint32_t u32
    uint64_t u64

cdef str INTEGERS = "bBhHiIlLqQ"
# By type character: the least value, the greatest, and the size.
cdef dict RANGES = {
    ord(code): (np.iinfo(code).min, np.iinfo(code).max, np.dtype(code).itemsize)
    for code in INTEGERS
}
# By ufunc: its comparison of Python ints, and its loop numbers by type character.
cdef dict COMPARISONS = {}


cdef object read_int(const char* pointer):
    cdef PyObject* value = (<PyObject**>pointer)[0]
    if not value or not isinstance(<object>value, int):
        raise TypeError("an object array that holds anything but ints cannot be compared")
    return <object>value


cdef int against_one_int(
    PyArrayMethod_Context* context, int side, char** data, npy_intp count, const npy_intp* strides
) except -1:
    """The operand at `side` is one Python int."""
    cdef int code = context.descriptors[1 - side].type
    cdef Integer native
    cdef uint64_t bits
    cdef int loop, size
    cdef char answer
    cdef npy_intp i
    cdef char* operands[3]
    cdef ptrdiff_t steps[3]
    test, loops = COMPARISONS[<object>context.caller]
    low, high, size = RANGES[code]
    value = read_int(data[side])
    if not low <= value <= high:
        answer = test(low, value) if side else test(value, low)
        for i in range(count):
            data[2][i * strides[2]] = answer
        return 0

    bits = <uint64_t><int64_t>value if value < 0 else <uint64_t>value
    if size == 1:
        native.u8 = <uint8_t>bits
    elif size == 2:
        native.u16 = <uint16_t>bits
    elif size == 4:
        native.u32 = <uint32_t>bits
    else:
        native.u64 = bits
    for i in range(3):
        operands[i] = <char*>&native if i == side else data[i]
        steps[i] = 0 if i == side else strides[i]
    loop = pyops_loop_variant(loops[code], steps)
    if count < 500:  # Not worth releasing the GIL, by NumPy's own measure.
        pyops_loop_run(loop, operands, count, steps)
    else:
        with nogil:
            pyops_loop_run(loop, operands, count, steps)
    return 0


cdef npy_intp repeats(const char* objects, npy_intp count, npy_intp stride) noexcept:
    """How many elements in a row are the first object. NumPy's buffering may copy a scalar."""
    cdef npy_intp run = 1 if stride else count
    while run < count and (<PyObject**>(objects + run * stride))[0] == (<PyObject**>objects)[0]:
        run += 1
    return run


cdef int compare(
    PyArrayMethod_Context* context, char** data, const npy_intp* count, const npy_intp* strides,
    void* unused
) except -1:
    cdef int k, side = context.descriptors[1].type == c"O"
    cdef bint both = side and context.descriptors[0].type == c"O"
    cdef char* element[3]
    cdef npy_intp run, done = 0
    while done < count[0]:
        for k in range(3):
            element[k] = data[k] + done * strides[k]
        if both:
            test = COMPARISONS[<object>context.caller][0]
            element[2][0] = test(read_int(element[0]), read_int(element[1]))
            done += 1
        else:
            run = repeats(element[side], count[0] - done, strides[side])
            against_one_int(context, side, element, run, strides)
            done += run
    return 0


cdef int add_loop(ufunc, first, second) except -1:
    cdef PyArray_DTypeMeta* dtypes[3]
    cdef PyType_Slot slots[2]
    cdef PyArrayMethod_Spec spec
    for i, code in enumerate((first, second, "?")):
        dtype_class = type(np.dtype(code))
        dtypes[i] = <PyArray_DTypeMeta*><PyObject*>dtype_class
    slots[0] = PyType_Slot(NPY_METH_strided_loop, <void*>compare)
    slots[1] = PyType_Slot(0, NULL)
    spec.name = "compare_with_python_int"
    spec.nin, spec.nout, spec.casting = 2, 1, NPY_NO_CASTING
    spec.flags = NPY_METH_REQUIRES_PYAPI | NPY_METH_NO_FLOATINGPOINT_ERRORS
    spec.dtypes, spec.slots = dtypes, slots
    return PyUFunc_AddLoopFromSpec(ufunc, &spec)


def add_loops(ufunc, dict loops, test):
    """Gives a comparison ufunc its loops for Python ints. `test` compares two of them."""
    COMPARISONS[ufunc] = (test, {ord(code): loops[code + code + "?"] for code in INTEGERS})
    add_loop(ufunc, "O", "O")
    for code in INTEGERS:
        add_loop(ufunc, code, "O")
        add_loop(ufunc, "O", code)
