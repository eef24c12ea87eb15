# Reductions of a stand-in. A kind is a pyops_reduce_kind, or PYOPS_REDUCE_SQUARES.

cdef enum:
    REDUCE_COST = 2
    MOST_DIRECT = 1 << 16  # elements that are reduced while the GIL is held

SQUARES = c.SQUARES
cdef int PYOPS_TYPES[TYPES]  # of an element, or of its parts
for number in range(TYPES):
    if has_kernels(number):
        PYOPS_TYPES[number] = dtypes.CODES[np.empty(0, <object>DTYPES[number]).real.dtype.name]


cdef inline bint gives_positions(int kind) noexcept:
    return kind == c.ARGMIN or kind == c.ARGMAX


cdef inline bint searches(int kind) noexcept:
    return kind == c.MIN or kind == c.MAX or gives_positions(kind)


cdef inline bint gives_each_element(int kind) noexcept:
    return kind == c.SOFTMAX or kind == c.LOG_SOFTMAX


cdef inline bint is_exponential(int kind) noexcept:
    return kind == c.LOGSUMEXP or gives_each_element(kind)


cdef int result_type(int kind, int type) noexcept:
    if searches(kind):
        return c.NPY_INT64 if gives_positions(kind) else type
    if kind == c.SQUARES:
        return c.NPY_DOUBLE
    if type != c.NPY_BOOL and not c.is_integer(type):
        return type
    if kind != c.SUM:
        return c.NPY_DOUBLE
    return c.NPY_UINT64 if c.is_unsigned(type) else c.NPY_INT64


cdef inline uint64_t all_axes(int rank) noexcept:
    return <uint64_t>-1 >> (64 - rank) if rank else 0


cdef uint64_t axes_of(axis, int rank) except? 0:
    """A bit for each. 0 for anything but None, a right axis, or a tuple of different ones."""
    cdef uint64_t axes = 0, bit
    cdef long place
    cdef int overflow
    if axis is None:
        return all_axes(rank)
    if is_int(axis):
        place = c.PyLong_AsLongAndOverflow(axis, &overflow)
        return 0 if overflow or not -rank <= place < rank else <uint64_t>1 << place % rank
    for each in <tuple>axis if type(axis) is tuple else ():
        bit = axes_of(each, rank) if is_int(each) else 0
        if not bit or axes & bit:
            return 0
        axes |= bit
    return axes


cdef Node reduction_node(Node operand, int kind, Lines lines, Blame blame):
    cdef Node node = call_node(
        kind, result_type(kind, operand.type), DEAR_COST if is_exponential(kind) else REDUCE_COST,
        lines.whole if gives_each_element(kind) else lines.kept, blame, operand, None, None)
    node.action, node.lines = c.REDUCE, lines
    return node


cpdef object reduced(StandIn x, int kind, axis, bint keepdims):
    """None leaves it to the reductions' own functions, as it does any bad argument."""
    with cython.critical_section(LOCK):
        return reduced_by_any_route(x, kind, axis, keepdims)


cdef inline object reduced_by_any_route(StandIn x, int kind, axis, bint keepdims):
    cdef Run run = x.run
    cdef c.pyops_fuse_array shape = geometry(x)
    cdef int type = code_of(x)
    cdef uint64_t axes = axes_of(axis, shape.rank)
    if (not axes or not run.is_open or type & SWAPPED
            or (c.is_complex(type) and kind != c.SUM and kind != c.MEAN)
            or (gives_positions(kind) and isinstance(axis, tuple))):
        return None
    keepdims |= gives_each_element(kind)
    run.operations += 1
    if not x.waits() and c.size_of(x.real()) < min(run.threshold, MOST_DIRECT):
        result = reduced_directly(run, x.computed(), kind, axes, keepdims)
        if result is not None:
            return result
    if kind != c.SQUARES and not x.waits() and (
            c.size_of(x.real()) < run.threshold or not run.hides(x.memory) or repeats(shape)):
        return None
    run.lock()
    try:
        run.settle()
        result = reduced_in_a_pass(x, kind, axes)
    finally:
        run.unlock()
    run.report()
    return result if result is None or keepdims else squeezed(result, axes)


cdef object reduced_in_a_pass(StandIn x, int kind, uint64_t axes):
    """It keeps all the axes. Only a result of several elements is postponed."""
    cdef Run run = x.run
    cdef c.pyops_fuse_array shape = geometry(x)
    cdef Layout layout = layout_of(&shape, 1)
    cdef int given = code_of(x), result = result_type(kind, given)
    cdef int working = given if searches(kind) or (kind == c.SUM and given != c.NPY_HALF) else (
        c.NPY_FLOAT if given in (c.NPY_HALF, c.NPY_FLOAT) else result)
    if layout is None or (gives_positions(kind) and not layout.is_in_c_order()):
        return None
    cdef Lines lines = new_lines(layout, axes, ITEMSIZES[working])
    cdef bint is_one = lines.kept.size == 1 and not gives_each_element(kind)
    if kind != c.SQUARES and (lines.kept.size == layout.size or (is_one and not x.waits())):
        return None
    if is_exponential(kind) and not lines.fit(0):
        return None
    cdef Blame blame = run.blame(None if searches(kind) or is_exponential(kind) else b"reduce")
    cdef bint at_once = (is_one or lines.kept.size == layout.size or blame.is_urgent
                         or layout.size < run.threshold)
    cdef Node node = node_of(x, run, layout, &at_once)
    if node.lines is not None and not lines.equals(node.lines):
        drop_lines(run, node)
    if is_exponential(kind) and node.first is not None and not lines.fit(Stages([node]).values):
        run.fill([memory_for(run, node)])
    node = reduction_node(converted(node, working, layout, blame), kind, lines, blame)
    node = converted(node, result, node.layout, blame)
    return result_of(run, node, at_once)


cdef object reduced_directly(Run run, array, int kind, uint64_t axes, bint keepdims):
    """For a small array in C order, along neighbouring axes. Otherwise None."""
    cdef int type = c.type_of(array), result = result_type(kind, type), rank = 0, axis, status
    cdef c.pyops_slab slab = c.pyops_slab(PYOPS_TYPES[type], 1 + c.is_complex(type), 1, 1, 1)
    cdef ptrdiff_t lengths[c.MAX_RANK]
    cdef ptrdiff_t length
    cdef double cell[2]
    if not c.is_dense(array) or (kind == c.SQUARES and type not in (c.NPY_FLOAT, c.NPY_DOUBLE)):
        return None
    for axis in range(c.rank_of(array)):
        length = lengths[rank] = c.shape_of(array)[axis]
        if axes >> axis & 1:
            if slab.inner > 1:
                return None
            slab.length *= length
            lengths[rank] = length if gives_each_element(kind) else 1
        elif slab.length > 1:
            slab.inner *= length
        else:
            slab.outer *= length
        rank += keepdims or not axes >> axis & 1
    out = new_array(DTYPES[result], rank, lengths, NULL) if rank else None
    status = c.pyops_reduce_slab(
        kind, &slab, c.data_of(array), c.data_of(out) if rank else <char*>cell)
    if status & c.PYOPS_REDUCE_NO_MEMORY:
        raise MemoryError
    if status:
        c.PyUFunc_GiveFloatingpointErrors(
            "reduce", (c.NPY_FPE_OVERFLOW if status & c.PYOPS_REDUCE_OVERFLOW else 0)
            | (c.NPY_FPE_INVALID if status & c.PYOPS_REDUCE_INVALID else 0))
    return new_stand_in(run, out, None) if rank else c.PyArray_Scalar(cell, DTYPES[result], NULL)


def without_axes(StandIn x, axis):
    """For a new value that has kept the axes of a reduction."""
    with cython.critical_section(LOCK):
        return squeezed(x, axes_of(axis, geometry(x).rank))


cdef object squeezed(StandIn x, uint64_t axes):
    cdef c.pyops_fuse_array shape = geometry(x)
    cdef ptrdiff_t lengths[c.MAX_RANK]
    cdef ptrdiff_t strides[c.MAX_RANK]
    cdef int axis, rank = 0
    cdef Node node
    for axis in range(shape.rank):
        if not axes >> axis & 1:
            lengths[rank], strides[rank] = shape.shape[axis], shape.strides[axis]
            rank += 1
    if not rank:
        array = x.computed()
        return c.PyArray_Scalar(c.data_of(array), c.dtype_of(array), NULL)
    if not x.waits():
        return new_stand_in(x.run, new_view(x.real(), rank, lengths, strides, True), x.memory)
    # The result owns its elements, as NumPy's does, and the postponed value's home is a view.
    node = x.memory.node
    shape = c.pyops_fuse_array(NULL, rank, &lengths[0], &strides[0])
    array = x.run.allocate(layout_of(&shape, 1), node.type)
    for axis in range(node.layout.rank):
        strides[axis] = node.layout.strides[axis] * ITEMSIZES[node.type]
    x.memory.array = new_view(array, node.layout.rank, node.layout.shape, strides, True)
    return new_stand_in(x.run, array, x.memory)


@cython.final
cdef class Reducing:
    """A method such as `sum`, whose usual calls take less time than NumPy's."""

    cdef int kind
    cdef object general

    def __cinit__(self, int kind, general):
        self.kind, self.general = kind, general

    def __get__(self, instance, _owner):
        return self if instance is None else BOUND(self, instance)

    def __call__(self, /, *args, **kwargs):
        cdef Py_ssize_t known = 0
        axis, keepdims = args[1] if len(args) == 2 else None, False
        if kwargs:
            if len(args) == 1 and "axis" in kwargs:
                axis, known = kwargs["axis"], 1
            if len(kwargs) > known and "keepdims" in kwargs:
                keepdims, known = kwargs["keepdims"], known + 1
        if 0 < len(args) <= 2 and len(kwargs) == known and type(keepdims) is bool:
            result = reduced(<StandIn?>args[0], self.kind, axis, keepdims)
            if result is not None:
                return result
        return self.general(*args, **kwargs)
