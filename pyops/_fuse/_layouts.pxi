# Types, shapes and addresses of arrays.

# A type code is one of NumPy's numbers, perhaps with SWAPPED, or one of Python's numbers.
cpdef enum:
    SWAPPED = 32

cdef enum:
    TYPES = 24  # float16 has the last of NumPy's own numbers.
    PYTHON_INT = 64
    PYTHON_FLOAT = 65
    PYTHON_COMPLEX = 66
    NO_TYPE = -1
    RECENT_LAYOUTS = 6

PYTHON_TYPES = {PYTHON_INT: int, PYTHON_FLOAT: float, PYTHON_COMPLEX: complex}

cdef void* DTYPES[TYPES]
cdef int ITEMSIZES[TYPES]
cdef dict SCALAR_TYPES = {}


cdef inline bint has_kernels(int type) noexcept:
    return (0 <= type <= c.NPY_CDOUBLE and type != c.NPY_LONGDOUBLE) or type == c.NPY_HALF


for number in range(TYPES):
    if has_kernels(number):
        DTYPES[number] = c.PyArray_DescrFromType(number)
        ITEMSIZES[number] = (<object>DTYPES[number]).itemsize
        SCALAR_TYPES[(<object>DTYPES[number]).type] = number


cdef inline bint is_float(x) noexcept:
    return type(x) is float


cdef inline bint is_int(x) noexcept:
    return type(x) is int


cdef inline bint is_numeric(x) noexcept:
    """Whether `x` is an array that a stand-in may take the place of."""
    return c.is_array(x) and has_kernels(c.type_of(x)) and not c.has_metadata(x)


cdef inline int code_of_array(x) noexcept:
    return c.type_of(x) + (SWAPPED if c.is_swapped(x) else 0)


cdef inline c.pyops_fuse_array describe(x) noexcept:
    return c.pyops_fuse_array(c.data_of(x), c.rank_of(x), c.shape_of(x), c.strides_of(x))


cdef inline bint same_shape(c.pyops_fuse_array a, c.pyops_fuse_array b) noexcept:
    cdef int axis
    if a.rank != b.rank:
        return False
    for axis in range(a.rank):
        if a.shape[axis] != b.shape[axis]:
            return False
    return True


cdef bint same_lengths(c.pyops_fuse_array a, c.pyops_fuse_array b) noexcept:
    """Whether the shapes differ at most in leading axes of length 1."""
    cdef int back
    for back in range(1, max(a.rank, b.rank) + 1):
        if ((a.shape[a.rank - back] if back <= a.rank else 1)
                != (b.shape[b.rank - back] if back <= b.rank else 1)):
            return False
    return True


cdef inline ptrdiff_t stride_along(const c.pyops_fuse_array* x, int axis, int rank) noexcept:
    """For `axis` of the `rank` that `x` is broadcast to."""
    axis -= rank - x.rank
    return 0 if axis < 0 or x.shape[axis] == 1 else x.strides[axis]


cdef inline bint same_elements(a, b) noexcept:
    return c.data_of(a) == c.data_of(b) and same_but_shifted(a, b)


cdef bint same_but_shifted(a, b) noexcept:
    cdef c.pyops_fuse_array x = describe(a), y = describe(b)
    cdef int axis
    if c.itemsize_of(a) != c.itemsize_of(b) or not same_shape(x, y):
        return False
    for axis in range(x.rank):
        if x.shape[axis] > 1 and x.strides[axis] != y.strides[axis]:
            return False
    return True


cdef struct Span:
    size_t low, high


cdef Span span_of(x) noexcept:
    """The addresses between the first and the last byte of an array."""
    cdef c.pyops_fuse_array a = describe(x)
    cdef Span span = Span(<size_t>a.data, <size_t>a.data + c.itemsize_of(x))
    cdef int axis
    for axis in range(a.rank):
        if a.shape[axis] == 0:
            return Span(0, 0)
        if a.strides[axis] < 0:
            span.low += a.strides[axis] * (a.shape[axis] - 1)
        else:
            span.high += a.strides[axis] * (a.shape[axis] - 1)
    return span


cdef inline bint meet(Span a, Span b) noexcept:
    return a.low < b.high and b.low < a.high


cdef void order_axes(const c.pyops_fuse_array* operands, int count, int rank, int* order) noexcept:
    """From the slowest axis to the fastest, as NumPy orders the result of a ufunc.

    An axis moves past a later one only if every operand that varies along both agrees.
    """
    cdef int axis, k, i, place, votes
    cdef ptrdiff_t mine, theirs
    for axis in reversed(range(rank)):
        place = axis
        for k in range(axis + 1, rank):
            votes = 0
            for i in range(count):
                mine = labs(stride_along(operands + i, axis, rank))
                theirs = labs(stride_along(operands + i, order[k], rank))
                if mine and theirs:
                    votes = 1 if mine < theirs and votes >= 0 else -1
            if votes < 0:
                break
            if votes:
                place = k
        for k in range(axis, place):
            order[k] = order[k + 1]
        order[place] = axis


@cython.final
@cython.no_gc
cdef class Layout:
    """The shape of a value, and the order of its axes once it is in memory."""

    cdef int rank
    cdef ptrdiff_t size
    cdef ptrdiff_t shape[c.MAX_RANK]
    cdef ptrdiff_t strides[c.MAX_RANK]  # in elements
    cdef int order[c.MAX_RANK]

    cdef inline c.pyops_fuse_array describe(self) noexcept:
        return c.pyops_fuse_array(NULL, self.rank, &self.shape[0], &self.strides[0])

    cdef inline bint equals(self, Layout other) noexcept:
        return (self.size == other.size and same_shape(self.describe(), other.describe())
                and not memcmp(self.order, other.order, self.rank * sizeof(int)))

    cdef bint is_in_c_order(self) noexcept:
        cdef ptrdiff_t stride = 1
        cdef int axis
        for axis in reversed(range(self.rank)):
            if self.shape[axis] > 1 and self.strides[axis] != stride:
                return False
            stride *= self.shape[axis]
        return True

    cdef bint describes(self, x, int type) noexcept:
        """Whether the array is as `allocate` would make it."""
        cdef int axis
        if c.dtype_of(x) != DTYPES[type] or not same_shape(describe(x), self.describe()):
            return False
        for axis in range(self.rank):
            if c.strides_of(x)[axis] != self.strides[axis] * ITEMSIZES[type]:
                return False
        return c.is_writeable(x)

    cdef object allocate(self, int type):
        cdef ptrdiff_t strides[c.MAX_RANK]
        cdef int axis
        for axis in range(self.rank):
            strides[axis] = self.strides[axis] * ITEMSIZES[type]
        return new_array(DTYPES[type], self.rank, self.shape, strides)

    cdef object spread(self, x):
        """`x`, broadcast to this shape."""
        cdef c.pyops_fuse_array given = describe(x)
        cdef ptrdiff_t strides[c.MAX_RANK]
        cdef int axis
        if same_shape(given, self.describe()):
            return x
        for axis in range(self.rank):
            strides[axis] = stride_along(&given, axis, self.rank)
        return new_view(x, self.rank, self.shape, strides, False)


cdef inline object new_array(void* dtype, int rank, const ptrdiff_t* shape, ptrdiff_t* strides):
    Py_INCREF(<object>dtype)
    return c.PyArray_NewFromDescr(
        c.ARRAY_TYPE, dtype, rank, <ptrdiff_t*>shape, strides, NULL, 0, NULL)


cdef object new_view(x, int rank, const ptrdiff_t* shape, ptrdiff_t* strides, bint is_writeable):
    Py_INCREF(<object>c.dtype_of(x))
    view = c.PyArray_NewFromDescr(
        c.ARRAY_TYPE, c.dtype_of(x), rank, <ptrdiff_t*>shape, strides, c.data_of(x),
        c.NPY_ARRAY_WRITEABLE if is_writeable else 0, NULL)
    Py_INCREF(x)
    c.set_base(view, x)
    return view


# Most values have the layout of a recent one, and share it. The last of these is the next to fill.
cdef list recent_layouts = [Layout() for _ in range(RECENT_LAYOUTS + 1)]
cdef int oldest_layout = 0


cdef Layout layout_of(const c.pyops_fuse_array* operands, int count, bint in_c_order=False):
    """None if the operands do not broadcast, or if the result is beyond any memory."""
    global oldest_layout
    cdef PyObject* new = PyList_GetItem(recent_layouts, RECENT_LAYOUTS)
    cdef PyObject* known
    cdef int i
    if not lay_out(<Layout>new, operands, count, in_c_order):
        return None
    for i in range(RECENT_LAYOUTS):
        known = PyList_GetItem(recent_layouts, i)
        if (<Layout>new).equals(<Layout>known):
            return <Layout>known
    layout = <Layout>new
    recent_layouts[RECENT_LAYOUTS] = Layout.__new__(Layout)
    recent_layouts[oldest_layout] = layout
    oldest_layout = (oldest_layout + 1) % RECENT_LAYOUTS
    return layout


cdef bint lay_out(Layout layout, const c.pyops_fuse_array* operands, int count,
                  bint in_c_order) noexcept:
    cdef int i, axis
    cdef ptrdiff_t length, stride = 1
    cdef double size = 1
    layout.rank = 0
    for i in range(count):
        layout.rank = max(layout.rank, operands[i].rank)
    for axis in range(layout.rank):
        layout.shape[axis] = 1
        for i in range(count):
            if axis >= layout.rank - operands[i].rank:
                length = operands[i].shape[axis - layout.rank + operands[i].rank]
                if layout.shape[axis] == 1:
                    layout.shape[axis] = length
                elif length != 1 and length != layout.shape[axis]:
                    return False
        size *= max(layout.shape[axis], 1)
    if size >= 2.0 ** 58:
        return False
    order_axes(operands, 0 if in_c_order else count, layout.rank, layout.order)
    layout.size = 1
    for i in reversed(range(layout.rank)):
        axis = layout.order[i]
        layout.strides[axis] = stride
        stride *= max(layout.shape[axis], 1)
        layout.size *= layout.shape[axis]
    return True


cdef Layout layout_of_array(x):
    cdef c.pyops_fuse_array given = describe(x)
    return layout_of(&given, 1)


cdef bint may_overlap_itself(x) noexcept:
    """False if the axes nest, as they do after any slicing and transposing."""
    cdef c.pyops_fuse_array a = describe(x)
    cdef ptrdiff_t inner
    cdef int axis, other
    if c.is_dense(x):
        return False
    for axis in range(a.rank):
        inner = c.itemsize_of(x)
        for other in range(a.rank):
            if other != axis and labs(a.strides[other]) <= labs(a.strides[axis]):
                inner += labs(a.strides[other]) * (a.shape[other] - 1)
        if a.shape[axis] > 1 and labs(a.strides[axis]) < inner:
            return True
    return False
