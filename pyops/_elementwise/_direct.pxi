# Takes a ufunc's plainest calls straight to their loop.
#
# NumPy spends longer on a call's arguments than a cheap loop does on thousands of elements. Where
# there is nothing to promote, cast, broadcast, buffer or override, that work can be skipped. Every
# other call, and so every error in the arguments, goes to NumPy as it came.

cdef extern from "pyops/elementwise.h" nogil:
    enum:
        PYOPS_MAX_OPERANDS


cdef extern from "Python.h":
    bint PyFloat_CheckExact(PyObject*)
    bint PyLong_CheckExact(PyObject*)
    Py_ssize_t PyTuple_Size(PyObject*)
    PyObject* PyTuple_GetItem(PyObject*, Py_ssize_t)
    int PyUnicode_CompareWithASCIIString(PyObject*, const char*)


cdef extern from "numpy/ufuncobject.h":
    ctypedef struct Array "PyArrayObject"
    ctypedef struct Descr "PyArray_Descr"
    ctypedef struct Ufunc "PyUFuncObject":
        int nin, nout, nargs, ntypes
        void** data
        const char* name
        const char* types
        void* vectorcall

    bint PyArray_CheckExact(PyObject*)
    bint PyArray_IS_C_CONTIGUOUS(Array*)
    bint PyArray_ISWRITEABLE(Array*)
    bint PyArray_SAMESHAPE(Array*, Array*)
    char* PyArray_BYTES(Array*)
    Descr* PyArray_DESCR(Array*)
    Descr* PyArray_DescrFromType(int)
    npy_intp* PyArray_DIMS(Array*)
    npy_intp PyArray_ITEMSIZE(Array*)
    npy_intp PyArray_SIZE(Array*)
    npy_intp PyDataType_ELSIZE(Descr*)
    int PyArray_NDIM(Array*)
    int PyArray_TYPE(Array*)
    int PyArray_FailUnlessWriteable(Array*, const char* name) except -1
    int PyArray_Pack(Descr*, void* item, PyObject* value) except -1
    int PyUFunc_getfperr()
    int PyUFunc_GiveFloatingpointErrors(const char* name, int errors) except -1


cdef extern from *:
    """
    /* For tests. With no GIL, threads would fight over one pair, so each has its own. */
    #ifdef Py_GIL_DISABLED
    static _Thread_local Py_ssize_t direct_count, at_count;
    #else
    static Py_ssize_t direct_count, at_count;
    #endif
    """
    Py_ssize_t direct_count, at_count


ctypedef object (*Vectorcall)(PyObject*, PyObject**, size_t, PyObject*)

cdef enum:
    TYPES = 24  # float16 has the last of NumPy's own numbers.
    KEEPS_THE_GIL = 500  # As in NumPy.

# A call that needs none of NumPy's services.
ctypedef struct Call:
    int loop
    const char* types
    Array* model  # An input with the shape of the results.
    PyObject* out  # May be null.

cdef Vectorcall numpys_call
cdef Descr* NATIVE[TYPES]
for number in range(TYPES):
    NATIVE[number] = PyArray_DescrFromType(number)


cdef inline bint is_plain(PyObject* operand) noexcept:
    """An ndarray in C order whose dtype is NumPy's own: not swapped, and with no metadata."""
    cdef Array* array = <Array*>operand
    return (PyArray_CheckExact(operand) and PyArray_IS_C_CONTIGUOUS(array)
            and 0 <= PyArray_TYPE(array) < TYPES
            and PyArray_DESCR(array) == NATIVE[PyArray_TYPE(array)])


cdef inline bint adapts(PyObject* scalar, int type) noexcept:
    """Whether it is a Python number that takes on an array's type."""
    if cnp.PyTypeNum_ISFLOAT(type) or cnp.PyTypeNum_ISCOMPLEX(type):
        return PyFloat_CheckExact(scalar) or PyLong_CheckExact(scalar)
    return cnp.PyTypeNum_ISINTEGER(type) and PyLong_CheckExact(scalar)


cdef inline bint find_loop(Call* call, const Ufunc* ufunc, const char* input_types) noexcept:
    """Fills in the loop and its types, if the ufunc has one for these very inputs."""
    cdef int i, loop
    for loop in range(ufunc.ntypes):
        call.types = ufunc.types + loop * ufunc.nargs
        for i in range(ufunc.nin):
            if call.types[i] != input_types[i]:
                break
        else:
            call.loop = <int><intptr_t>ufunc.data[loop]
            return True
    return False


cdef inline void clear_fp_errors() noexcept:
    PyUFunc_getfperr()  # Reading the flags clears them.


cdef inline int report_fp_errors(const Ufunc* ufunc) except -1:
    """Warns or raises, as `numpy.errstate` asks, for the flags raised since they were cleared."""
    cdef int errors = PyUFunc_getfperr()
    return PyUFunc_GiveFloatingpointErrors(ufunc.name, errors) if errors else 0


cdef bint choose_loop(Call* call, const Ufunc* ufunc, PyObject** inputs) noexcept:
    """Fills in all but `out`, if the inputs have one shape and the very types of a loop."""
    cdef char types[PYOPS_MAX_OPERANDS]
    cdef int i, last = cnp.NPY_BOOL
    cdef Array* array
    call.model = NULL
    for i in range(ufunc.nin):
        types[i] = TYPES
        if not is_plain(inputs[i]):
            continue
        array = <Array*>inputs[i]
        types[i] = last = PyArray_TYPE(array)
        if PyArray_NDIM(array) == 0:
            continue
        if call.model and not PyArray_SAMESHAPE(call.model, array):
            return False
        call.model = array
    for i in range(ufunc.nin):
        if types[i] == TYPES:
            if not adapts(inputs[i], last):
                return False
            types[i] = last
    return call.model and find_loop(call, ufunc, types)


cdef bint may_write(const Call* call, const Ufunc* ufunc, PyObject** inputs) noexcept:
    """Whether `out` is a plain array for the result, clear of each input or in its very place."""
    cdef Array* out = <Array*>call.out
    if not (ufunc.nout == 1 and is_plain(call.out) and PyArray_TYPE(out) == call.types[ufunc.nin]
            and PyArray_SAMESHAPE(call.model, out) and PyArray_ISWRITEABLE(out)):
        return False
    cdef intptr_t start, end, count = PyArray_SIZE(out)
    cdef intptr_t low = <intptr_t>PyArray_BYTES(out), high = low + count * PyArray_ITEMSIZE(out)
    cdef Array* array
    cdef int i
    for i in range(ufunc.nin):
        if PyArray_CheckExact(inputs[i]):
            array = <Array*>inputs[i]
            start = <intptr_t>PyArray_BYTES(array)
            end = start + (count if PyArray_NDIM(array) else 1) * PyArray_ITEMSIZE(array)
            if start < high and low < end and not (
                start == low and end == high and PyArray_NDIM(array)
            ):
                return False
    return True


cdef bint pack(void* item, int type, PyObject* number) except -1:
    """False for an int that an integer type does not hold, which a comparison still takes."""
    cdef int overflow, spare_bits
    cdef int64_t value
    if cnp.PyTypeNum_ISINTEGER(type):
        value = PyLong_AsLongLongAndOverflow(<object>number, &overflow)
        spare_bits = 64 - 8 * PyDataType_ELSIZE(NATIVE[type]) + cnp.PyTypeNum_ISSIGNED(type)
        if value < 0 and cnp.PyTypeNum_ISSIGNED(type):
            value = ~value
        if overflow:
            if spare_bits or not 0 < <object>number <= UINT64_MAX:
                return False
        elif value < 0 or <uint64_t>value > UINT64_MAX >> spare_bits:
            return False
    PyArray_Pack(NATIVE[type], item, number)
    return True


cdef object run(const Call* call, const Ufunc* ufunc, PyObject** inputs):
    """The result, or None if a Python int does not fit its integer type."""
    global direct_count
    cdef double scalars[PYOPS_MAX_OPERANDS][2]
    cdef char* data[PYOPS_MAX_OPERANDS]
    cdef ptrdiff_t strides[PYOPS_MAX_OPERANDS]
    cdef Array* operands[PYOPS_MAX_OPERANDS]
    cdef int i
    for i in range(ufunc.nin):
        operands[i] = <Array*>inputs[i] if PyArray_CheckExact(inputs[i]) else NULL
        if not operands[i] and not pack(scalars[i], call.types[i], inputs[i]):
            return None
    if call.out:
        result = <object>call.out
        PyArray_FailUnlessWriteable(<Array*>call.out, "output array")  # It may only warn.
    else:
        result = new_result(call, ufunc.nin)
    operands[ufunc.nin] = <Array*><PyObject*>result
    if ufunc.nout == 2:
        second = new_result(call, ufunc.nin + 1)
        operands[ufunc.nin + 1] = <Array*><PyObject*>second
        result = (result, second)
    for i in range(ufunc.nargs):
        data[i] = PyArray_BYTES(operands[i]) if operands[i] else <char*>scalars[i]
        strides[i] = 0
        if operands[i] and PyArray_NDIM(operands[i]):
            strides[i] = PyArray_ITEMSIZE(operands[i])

    cdef int64_t count = PyArray_SIZE(call.model)
    direct_count += 1
    clear_fp_errors()
    if count <= KEEPS_THE_GIL:
        pyops_loop_run(call.loop, data, count, strides)
    else:
        with nogil:
            pyops_loop_run(call.loop, data, count, strides)
    report_fp_errors(ufunc)
    return result


cdef inline object new_result(const Call* call, int operand):
    return cnp.PyArray_SimpleNew(
        PyArray_NDIM(call.model), PyArray_DIMS(call.model), call.types[operand])


cdef inline bint names_only_out(PyObject* keywords) noexcept:
    return (PyTuple_Size(keywords) == 1
            and PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "out") == 0)


cdef object direct_call(PyObject* self, PyObject** args, size_t count_and_flag, PyObject* keywords):
    cdef const Ufunc* ufunc = <Ufunc*>self
    # The top bit is PY_VECTORCALL_ARGUMENTS_OFFSET, which the stable ABI of Python 3.11 lacks.
    cdef Py_ssize_t extra = <Py_ssize_t>(count_and_flag << 1 >> 1) - ufunc.nin
    cdef Call call
    if (extra == 0 and names_only_out(keywords)) if keywords else 0 <= extra <= 1:
        call.out = args[ufunc.nin] if keywords or extra else NULL
        if call.out == <PyObject*>None and ufunc.nout == 1:
            call.out = NULL
        if choose_loop(&call, ufunc, args) and (not call.out or may_write(&call, ufunc, args)):
            result = run(&call, ufunc, args)
            if result is not None:
                return result
    return numpys_call(self, args, count_and_flag, keywords)


def add_direct_calls(ufunc):
    """For a new ufunc of `make_ufunc`, whose `data` are the numbers of its loops."""
    global numpys_call
    cdef Ufunc* fields = <Ufunc*><PyObject*>ufunc
    numpys_call = <Vectorcall>fields.vectorcall
    fields.vectorcall = <void*>direct_call


def direct_calls():
    """How many calls have gone straight to their loop. Tests tell the two routes apart by it."""
    return direct_count
