# Makes the nodes of an operation, an assignment or a cast. None means that NumPy must do it.

cdef enum:
    # A postponed value is computed anew for each of its views only if it is this cheap.
    VIEWED_COST = 3
    MOST_VIEWS = 6


cdef Node view_node(StandIn view):
    """For a view of a postponed value: that view of its calls. None if that would not pay."""
    cdef Memory memory = view.memory
    cdef Node node
    if memory.node.lines is not None:
        return memory.node if broadcasts_alike(view.array, memory.array) else None
    if (c.size_of(view.array) < view.run.threshold or view.path is None
            or memory.views > (MOST_VIEWS if memory.node.cost <= VIEWED_COST else 1)):
        return None
    try:
        node = view.through(view.path, layout_of_array(view.array))
    except ValueError:  # Some operand cannot be reshaped without a copy.
        return None
    memory.seen = (memory.seen or [])[-MOST_VIEWS:] + [(node, view.array)]
    return node


cdef bint broadcasts_alike(a, b) noexcept:
    cdef c.pyops_fuse_array x = describe(a), y = describe(b)
    cdef int axis, rank = max(x.rank, y.rank)
    for axis in range(rank):
        if stride_along(&x, axis, rank) != stride_along(&y, axis, rank):
            return False
    return x.data == y.data and c.dtype_of(a) == c.dtype_of(b) and same_lengths(x, y)


cdef inline bint has_lines(x) noexcept:
    return is_postponed(x) and (<StandIn>x).memory.node.lines is not None


cdef Node node_of(x, Run run, Layout layout, bint* at_once):
    """For a stand-in or an array, in an operation that has this layout."""
    cdef StandIn s
    cdef Node node = None
    cdef ptrdiff_t size = layout.size
    if type(x) is StandIn:
        s = <StandIn>x
        if s.run is not run:
            return node_of(s.release(), run, layout, at_once)
        if s.waits():
            if s.array is None:
                node = s.memory.node
            elif c.size_of(s.array) == size or has_lines(s):
                node = view_node(s)
            if node is not None and (node.layout.size == size if node.lines is None
                                     else node.lines.spans(layout)):
                return node
            run.fill([s.memory])  # What is broadcast is computed once.
        x = s.real()
        if run.hides(s.memory):
            return array_node(x, s.memory)
    # Others can write it, so it cannot be read late.
    if not at_once[0] and c.size_of(x) > 1:
        if c.size_of(x) < run.threshold or c.size_of(x) <= size // 4:
            return array_node(c.copy_of(x), orphan_for(run, x))
        at_once[0] = True
    return array_node(x, None)


cdef bint holds_int(int code, number) except -1:
    """Whether that type can take it. It neither raises nor warns."""
    cdef double cell[2]
    cdef int overflow
    if c.is_integer(code):
        return pack_int(<char*>cell, code, number)
    c.PyLong_AsLongAndOverflow(number, &overflow)
    return not overflow or abs(number) <= sys.float_info.max


cdef inline bint is_array_like(x) noexcept:
    return type(x) is StandIn or c.is_array(x)


cdef inline Node operand_node(x, int code, Run run, Layout layout, bint* at_once):
    """A number takes the type `code`."""
    return node_of(x, run, layout, at_once) if is_array_like(x) else number_node(x, code)


cdef object record(Run run, Rule rule, PyObject** operands, int count, const int* codes, out):
    cdef c.pyops_fuse_array shapes[MAX_OPERANDS + 1]
    cdef int i
    cdef Layout layout
    cdef Blame blame
    cdef Node node, first, second = None, third = None
    cdef bint at_once, is_few, waits_for_lines = False
    run.settle()
    if out is not None and type(out) is StandIn and (<StandIn>out).array is not None:
        (<StandIn>out).computed()
    for i in range(count):
        if (codes[i] != rule.types[i] and is_array_like(<object>operands[i])
                and cast_route(codes[i], rule.types[i]) is None):
            return None
        if codes[i] == PYTHON_INT and not holds_int(rule.types[i], <object>operands[i]):
            return None  # NumPy knows what it means here.
        shapes[i] = geometry(<object>operands[i])
        waits_for_lines |= has_lines(<object>operands[i])
    if out is not None:
        shapes[count] = geometry(out)
    layout = layout_of(shapes, count + (out is not None))
    if layout is None or not layout.size or not run.is_open:
        return None
    if out is not None and not (same_shape(layout.describe(), shapes[count]) and can_take(out)
                                and casts_within_kind(rule.result, code_of(out))):
        return None
    # What is done with each line's result waits with its reduction, however few the lines.
    is_few, blame = layout.size < run.threshold or not layout.rank, run.blame(rule.name)
    at_once = blame.is_urgent or (is_few and not waits_for_lines)
    first = operand_node(<object>operands[0], rule.types[0], run, layout, &at_once)
    if count > 1:
        second = operand_node(<object>operands[1], rule.types[1], run, layout, &at_once)
    if count > 2:
        third = operand_node(<object>operands[2], rule.types[2], run, layout, &at_once)
    if waits_for_lines and count > 1:
        join_lines(run, [first, second, third], layout)
    if first.type != rule.types[0]:
        first = converted(first, rule.types[0], layout, blame)
    if count > 1 and second.type != rule.types[1]:
        second = converted(second, rule.types[1], layout, blame)
    if count > 2 and third.type != rule.types[2]:
        third = converted(third, rule.types[2], layout, blame)
    node = call_node(rule.kernel, rule.result, rule.cost, layout, blame, first, second, third)
    at_once |= is_few and node.lines is None
    if out is None:
        return result_of(run, node, at_once)
    put(run, converted(node, code_of(out), layout, blame), out, at_once)
    return out


cdef dict kind_casts = {}


cdef bint casts_within_kind(int source, int target) except -1:
    if source == target:
        return True
    key = source << 8 | target
    if key not in kind_casts:
        kind_casts[key] = cast_route(source, target) is not None and np.can_cast(
            <object>DTYPES[source], <object>DTYPES[target & ~SWAPPED], "same_kind")
    return kind_casts[key]


cdef bint can_take(target) except -1:
    if type(target) is StandIn:
        if (<StandIn>target).array is None and (<StandIn>target).memory.array is None:
            return True
        target = (<StandIn>target).real()
    if not c.is_writeable(target) or may_overlap_itself(target):
        return False
    c.check_writeable(target)  # It may only warn.
    return True


cdef object result_of(Run run, Node node, bint at_once):
    """The stand-in for a new value; or, with no axes, a NumPy scalar."""
    cdef Memory memory
    if at_once or run.exposes_all:
        array = run.allocate(node.layout, node.type)
        run.compute(node, array)
        return fresh(run, array) if node.layout.rank else array[()]
    memory = new_memory(run, 0)
    memory.hold(node)
    result = new_stand_in(run, None, memory)
    run.bound(memory)
    return result


cdef int put(Run run, Node node, target, bint at_once) except -1:
    """Gives all the elements of `target`, a stand-in or an array, the values of `node`."""
    cdef Memory memory = None
    cdef StandIn s
    cdef Node whole
    if type(target) is StandIn:
        s = <StandIn>target
        memory = s.memory if s.run is run else None
        if memory is not None and s.array is None and s.waits():
            # Nothing is in memory yet, so the new value just takes the place of the old.
            whole = copied(node, memory.node.type, memory.node.layout, node.blame)
            memory.hold(whole)
            return run.fill([memory]) if at_once else run.bound(memory)
        target = s.computed() if s.run is run else s.release()
    if not run.hides(memory):
        return run.write([node], [target])
    run.waiting, run.waiting_target, run.waiting_memory = node, target, memory
    return run.settle() if at_once else 0


cdef bint assign(StandIn target, StandIn value) except -1:
    """`target[...] = value`, for a postponed value. False if NumPy must do it."""
    cdef Run run = value.run
    cdef Layout layout
    cdef Blame blame
    cdef Node node
    cdef bint at_once
    run.lock()
    try:
        run.settle()
        target.computed()
        if not (value.waits() and same_shape(geometry(target), geometry(value)) and can_take(target)
                and cast_route(code_of(value), code_of(target)) is not None):
            return False
        layout, blame = layout_of_array(target.real()), run.blame(b"cast")
        at_once = blame.is_urgent
        node = node_of(value, run, layout, &at_once)
        put(run, converted(node, code_of(target), layout, blame), target, at_once)
    finally:
        run.unlock()
    run.report()
    return True


cdef bint repeats(c.pyops_fuse_array x) noexcept:
    cdef int axis
    for axis in range(x.rank):
        if x.shape[axis] > 1 and not x.strides[axis]:
            return True
    return False


def like(StandIn x, dtype, bint in_c_order, value, route=None):
    """A postponed array of the shape of `x`, or None. `value` is `x` itself, or a NumPy scalar.

    `route` takes the place of the usual kernels of the cast.
    """
    cdef Run run = x.run
    cdef c.pyops_fuse_array shape
    cdef Layout layout
    cdef Blame blame
    cdef Node node
    cdef bint at_once
    cdef int code = dtype.num
    if not (has_kernels(code) and dtype.isnative and dtype.metadata is None):
        return None
    with cython.critical_section(LOCK):
        if not run.is_open:
            return None
        if route is None and (elements_in(x) < run.threshold or not geometry(x).rank
                              or cast_route(code_of(value), code) is None):
            return None
        run.lock()
        try:
            run.settle()
            shape = geometry(x)
            if repeats(shape) and route is None:  # NumPy orders such axes by another rule.
                return None
            layout, blame = layout_of(&shape, 1, in_c_order), run.blame(b"cast")
            at_once = blame.is_urgent or layout.size < run.threshold or not layout.rank
            node = node_of(x, run, layout, &at_once) if value is x else number_node(value, code)
            if route is not None:
                node = along(route, node, layout, blame)
            result = result_of(run, copied(node, code, layout, blame), at_once)
        finally:
            run.unlock()
        run.report()
        return result
