# `ufunc.at` on a vector, in one call of a kernel where NumPy would make one for each index.
#
# NumPy has a slot for such a kernel, but with indices of several axes it hands that values which it
# has not broadcast, and reads past their end. So the method itself is replaced. Every call but the
# plain ones, and so every error in the arguments, goes to NumPy as it came.

cdef extern from "pyops/elementwise.h" nogil:
    ctypedef struct pyops_indexed:
        char* target
        int64_t length
        const int64_t* indices
        const char* values
        int64_t count
        ptrdiff_t target_stride, value_stride

    int pyops_loop_run_at(int loop, const pyops_indexed* operands)


cdef bint is_number(x) noexcept:
    return type(x) is float or type(x) is int or type(x) is complex or isinstance(x, np.generic)


cdef bint reaches(cnp.ndarray vector, const char* start, int64_t count, ptrdiff_t stride,
                  ptrdiff_t size) noexcept:
    """Whether some of the elements of `size` bytes from `start` on may lie within the vector."""
    cdef intptr_t span = (cnp.PyArray_DIM(vector, 0) - 1) * cnp.PyArray_STRIDE(vector, 0)
    cdef intptr_t other = (count - 1) * stride
    cdef intptr_t gap = start - cnp.PyArray_BYTES(vector)
    return (gap + min(other, 0) < max(span, 0) + cnp.PyArray_ITEMSIZE(vector)
            and min(span, 0) < gap + max(other, 0) + size)


cdef bint try_at(const Ufunc* ufunc, cnp.ndarray a, cnp.ndarray indices,
                 cnp.ndarray values) except -1:
    global at_count
    cdef pyops_indexed at
    cdef Call call
    cdef bint done, one_value = cnp.PyArray_NDIM(values) == 0
    cdef char[2] types = [cnp.PyArray_TYPE(a), cnp.PyArray_TYPE(a)]
    if not (find_loop(&call, ufunc, types) and call.types[2] == cnp.PyArray_TYPE(a)
            and cnp.PyArray_NDIM(a) == 1 and cnp.PyArray_ISWRITEABLE(a)
            and cnp.PyArray_TYPE(values) == cnp.PyArray_TYPE(a)
            and cnp.PyArray_ISNOTSWAPPED(a) and cnp.PyArray_ISNOTSWAPPED(values)
            and cnp.PyArray_ISINTEGER(indices) and cnp.PyArray_SIZE(indices)
            and cnp.PyArray_CanCastSafely(cnp.PyArray_TYPE(indices), cnp.NPY_INT64)
            and (one_value or cnp.PyArray_SAMESHAPE(indices, values))):
        return False
    indices = cnp.PyArray_FROM_OTF(indices, cnp.NPY_INT64, cnp.NPY_ARRAY_CARRAY_RO)
    if cnp.PyArray_NDIM(values) > 1:
        values = values.reshape(-1)
    at.target, at.length = cnp.PyArray_BYTES(a), cnp.PyArray_DIM(a, 0)
    at.indices, at.count = <const int64_t*>cnp.PyArray_DATA(indices), cnp.PyArray_SIZE(indices)
    at.values, at.target_stride = cnp.PyArray_BYTES(values), cnp.PyArray_STRIDE(a, 0)
    at.value_stride = 0 if one_value else cnp.PyArray_STRIDE(values, 0)
    if (reaches(a, at.values, at.count, at.value_stride, cnp.PyArray_ITEMSIZE(values))
            or reaches(a, <const char*>at.indices, at.count, 8, 8)):
        return False
    PyArray_FailUnlessWriteable(<Array*><PyObject*>a, "ufunc/flatiter operand")  # It may only warn.
    clear_fp_errors()
    with nogil:
        done = pyops_loop_run_at(call.loop, &at)
    at_count += done
    report_fp_errors(ufunc)
    return done


cdef class At:
    """The method `at` of a ufunc of `make_ufunc` that has two inputs."""

    cdef object ufunc
    cdef dict __dict__

    def __init__(self, ufunc):
        self.ufunc, self.__name__, self.__doc__ = ufunc, "at", np.ufunc.at.__doc__

    def __call__(self, *arguments):
        if len(arguments) == 3:
            a, indices, values = arguments
            if (cnp.PyArray_CheckExact(a) and cnp.PyArray_CheckExact(indices)
                    and (cnp.PyArray_CheckExact(values) or is_number(values))
                    and try_at(<Ufunc*>self.ufunc, a, indices, cnp.PyArray_FROM_O(values))):
                return None
        return np.ufunc.at(self.ufunc, *arguments)

    def __reduce__(self):
        return getattr, (self.ufunc, "at")


def at_calls():
    """How many calls of an `At` have not gone to NumPy. Tests tell the two routes apart by it."""
    return at_count
