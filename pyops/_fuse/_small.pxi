# An operation on small arrays, which runs at once.

cdef enum:
    KEEPS_THE_GIL = 500  # As in NumPy.


cdef bint is_small(Run run, PyObject** operands, int count) except -1:
    """Whether they broadcast to so few elements that NumPy takes less time than a pass."""
    cdef c.pyops_fuse_array shapes[MAX_OPERANDS]
    cdef Layout layout
    cdef int i
    for i in range(count):
        if not ready(operands[i], run, False):
            return False
        shapes[i] = geometry(<object>operands[i])
    layout = layout_of(shapes, count, True)
    return layout is None or layout.size < run.threshold


cdef bint pack_int(char* cell, int type, number) except -1:
    """False if the type does not hold it."""
    try:
        pack(cell, type, number)
    except OverflowError:
        return False
    return True


cdef inline PyObject* ready(PyObject* x, Run run, bint to_write) noexcept:
    """An operand, or its array if nothing must be computed before that is used. Else NULL.

    Here and below, pointers spare the counts of references, each of which is a function call.
    """
    if type(<object>x) is not StandIn:
        return x
    if (<StandIn>x).array is None or (<StandIn>x).memory is not None and (
            (<StandIn>x).run is not run or (<StandIn>x).memory.node is not None
            or run.waiting is not None or (to_write and (<StandIn>x).memory.readers)):
        return NULL
    return <PyObject*>(<StandIn>x).array


cdef object run_directly(Run run, Rule rule, PyObject** operands, int count, const int* codes, out):
    """For small arrays of one shape that need no cast: one call of the loop."""
    global small_calls
    cdef double cells[MAX_OPERANDS][2]
    cdef char* data[MAX_OPERANDS + 1]
    cdef ptrdiff_t strides[MAX_OPERANDS + 1]
    cdef int i, errors
    cdef ptrdiff_t size
    cdef PyObject* model = NULL
    cdef PyObject* x
    cdef tuple copies = None
    if rule.kernel < 0 or run.log is not None:
        return None
    if out is not None:
        model = ready(<PyObject*>out, run, True)
        if not model:
            return None
        result = <object>model
        if (code_of_array(result) != rule.result or not c.is_writeable(result)
                or not is_one_run(result, &strides[count]) or may_overlap_itself(result)
                or rule.wants_own_errors is not None):
            return None
    for i in range(count):
        x, data[i] = ready(operands[i], run, False), NULL
        if not x:
            return None
        if not c.is_array(<object>x):
            continue
        if codes[i] != rule.types[i] or c.size_of(<object>x) >= run.threshold:
            return None
        if not is_one_run(<object>x, &strides[i]):
            if out is not None or rule.is_numpys:
                return None
            copies = (c.copy_of(<object>x), copies)
            x = PyTuple_GetItem(copies, 0)
            if not is_one_run(<object>x, &strides[i]):
                return None
        if not model:
            model = x
        elif not same_shape(describe(<object>model), describe(<object>x)):
            return None
        if (out is not None and meet(span_of(<object>x), span_of(<object>model))
                and not same_elements(<object>x, <object>model)):
            return None
        data[i] = c.data_of(<object>x)
    size = c.size_of(<object>model) if model else 0
    if not 0 < size < run.threshold:
        return None
    for i in range(count):
        if not data[i]:
            data[i], strides[i] = <char*>cells[i], 0
            if codes[i] != PYTHON_INT:
                pack(data[i], rule.types[i], <object>operands[i])
            elif not pack_int(data[i], rule.types[i], <object>operands[i]):
                return None
    if out is None:
        result = new_array(
            DTYPES[rule.result], c.rank_of(<object>model), c.shape_of(<object>model), NULL)
        strides[count] = ITEMSIZES[rule.result]
    else:
        c.check_writeable(result)  # It may only warn.
    data[count] = c.data_of(result)

    small_calls += 1
    # Flags from before must be cleared, which takes as long as the loop. So a new result is first
    # computed without that, and again only if there turn out to be any.
    errors = run_loop(rule.kernel, data, size, strides) if out is None else c.PyUFunc_getfperr()
    if errors or out is not None:
        errors = run_loop(rule.kernel, data, size, strides)
    if errors and rule.name is not None:
        c.PyUFunc_GiveFloatingpointErrors(rule.name, errors)
    elif errors and rule.wants_own_errors():
        return None
    return out if out is not None else new_stand_in(run, result, None)


cdef inline int run_loop(int loop, char** data, ptrdiff_t size, const ptrdiff_t* strides) noexcept:
    """Gives the FP flags, and clears them."""
    if size <= KEEPS_THE_GIL:
        c.pyops_loop_run_amid_scalar_code(loop, data, size, strides)
    else:
        with nogil:
            c.pyops_loop_run_amid_scalar_code(loop, data, size, strides)
    return c.PyUFunc_getfperr()


cdef inline bint is_one_run(x, ptrdiff_t* stride) noexcept:
    stride[0] = c.strides_of(x)[0] if c.rank_of(x) == 1 else c.itemsize_of(x)
    return c.rank_of(x) == 1 or (c.rank_of(x) and c.is_dense(x))
