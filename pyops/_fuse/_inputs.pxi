# The types and shapes of a call's inputs, and the key that finds their plan.

cdef enum:
    MAX_INPUTS = 64  # As in graph.py.
    KEY_BYTES = MAX_INPUTS * (2 + c.MAX_RANK)
    # Kinds of argument, beside NumPy's type numbers.
    SWAPPED = 32
    PYTHON_BOOL = 64
    PYTHON_INT = 65
    PYTHON_FLOAT = 66
    PYTHON_COMPLEX = 67


cdef struct Inputs:
    int count
    void* objects[MAX_INPUTS]
    char kinds[MAX_INPUTS]
    c.pyops_fuse_array arrays[MAX_INPUTS]


cdef inline c.pyops_fuse_array describe(void* x) noexcept:
    return c.pyops_fuse_array(
        c.PyArray_BYTES(x), c.PyArray_NDIM(x), c.PyArray_DIMS(x), c.PyArray_STRIDES(x))


cdef bint read(tuple values, Inputs* inputs) except -1:
    """False if some value needs converting first."""
    cdef int i, kind
    cdef void* x
    inputs.count = len(values)
    if inputs.count > MAX_INPUTS:
        return False
    for i in range(inputs.count):
        x = inputs.objects[i] = PyTuple_GetItem(values, i)
        inputs.arrays[i].rank = 0
        if c.PyArray_CheckExact(x):
            inputs.arrays[i], kind = describe(x), c.PyArray_TYPE(x)
            if (kind > c.NPY_CDOUBLE and kind != c.NPY_HALF) or kind == c.NPY_LONGDOUBLE:
                return False
            inputs.kinds[i] = kind + (SWAPPED if c.PyArray_ISBYTESWAPPED(x) else 0)
        elif type(<object>x) is float:
            inputs.kinds[i] = PYTHON_FLOAT
        elif type(<object>x) is int:
            inputs.kinds[i] = PYTHON_INT
        elif type(<object>x) is bool:
            inputs.kinds[i] = PYTHON_BOOL
        elif type(<object>x) is complex:
            inputs.kinds[i] = PYTHON_COMPLEX
        else:
            return False
    return True


cdef int read_checked(tuple values, Inputs* inputs) except -1:
    if not read(values, inputs):
        raise ValueError(f"one pass takes up to {MAX_INPUTS} arrays and numbers")
    return 0


cdef int write_key(const Inputs* inputs, char* key, bint one_shape) noexcept:
    """All that a plan depends on: types, and which lengths are equal. Gives the key's size."""
    cdef int i, rank, size = 0, first = 0
    for i in range(inputs.count):
        rank = inputs.arrays[i].rank
        key[size], key[size + 1] = inputs.kinds[i], rank
        if rank and one_shape:
            first = first or i + 1
            memset(key + size + 2, first, rank)
        elif rank:
            c.pyops_fuse_label_axes(inputs.arrays, inputs.count, i, key + size + 2)
        size += 2 + rank
    return size


def key_of(tuple values):
    cdef Inputs inputs
    cdef char key[KEY_BYTES]
    read_checked(values, &inputs)
    return key[:write_key(&inputs, key, False)]


def labels(tuple values):
    """Each input's shape, as pyops._fuse.steps.Labels."""
    shapes, key = [], key_of(values)
    for _ in values:
        shapes.append(tuple(key[2:2 + key[1]]))
        key = key[2 + key[1]:]
    return shapes


cdef struct Labels:
    int rank
    char labels[c.MAX_RANK]


cdef Labels as_labels(tuple shape):
    cdef Labels result
    result.rank = len(shape)
    for i, label in enumerate(shape):
        result.labels[i] = label
    return result


cdef double find_shape(const Labels* labels, const Inputs* inputs, ptrdiff_t* shape) noexcept:
    """Also gives the number of elements, which may be past any integer's range."""
    cdef const c.pyops_fuse_array* x
    cdef double count = 1
    cdef int axis
    for axis in range(labels.rank):
        shape[axis] = 1
        if labels.labels[axis]:
            x = &inputs.arrays[labels.labels[axis] - 1]
            shape[axis] = x.shape[axis - labels.rank + x.rank]
        count = count * shape[axis] if shape[axis] else 0
    return count
