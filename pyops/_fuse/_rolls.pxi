# np.roll with no copy. A pass is cut where its rolled arrays wrap round, and in each region they
# are plain offsets.

cdef enum:
    MOST_REGIONS = 32


def rolled(StandIn x, tuple shifts):
    """For a shift from 0 up to the length, along each axis. None leaves it to NumPy."""
    cdef Run run = x.run
    cdef Node node
    with cython.critical_section(LOCK):
        if (not run.is_open or not run.hides(x.memory) or elements_in(x) < max(run.threshold, 2)
                or code_of(x) & SWAPPED or repeats(geometry(x))):
            return None
        run.lock()
        try:
            node = array_node(x.computed(), x.memory)
            node.shifts = shifts
            node = copied(node, node.type, layout_of_array(node.array), run.blame(None))
            result = result_of(run, node, False)
        finally:
            run.unlock()
        run.report()
        return result


cdef int unroll(Node node) except -1:
    """Gives a node that reads a rolled array a copy of its own."""
    if node.shifts is not None:
        array = np.roll(node.array, node.shifts, tuple(range(len(node.shifts))))
        node.read_from(array, orphan_for(node.memory.run, array))
    return 0


cdef list cuts_of_rolls(list inputs, Layout layout):
    """For each axis, where regions start and end. None if the inputs are unrolled instead."""
    cdef Node node
    cdef int axis
    cuts, regions = [{0, layout.shape[axis]} for axis in range(layout.rank)], 1
    for node in inputs:
        for axis, shift in enumerate(node.shifts or ()):
            if shift:
                cuts[layout.rank - len(node.shifts) + axis].add(shift)
    for places in cuts:
        regions *= len(places) - 1
    if regions <= MOST_REGIONS:
        return [sorted(places) for places in cuts]
    for node in inputs:
        unroll(node)
    return None


cdef int run_in_regions(Plan plan, c.pyops_fuse_call* call, list nodes, list cuts) except -1:
    cdef const ptrdiff_t* whole = call.shape
    cdef ptrdiff_t starts[c.MAX_RANK]
    cdef ptrdiff_t lengths[c.MAX_RANK]
    cdef ptrdiff_t size, start
    cdef int i, axis, role
    cdef tuple shifts
    firsts = [<size_t>call.operands[i].data for i in range(plan.bound)]
    call.shape = lengths
    for region in itertools.product(*[itertools.pairwise(places) for places in cuts]):
        size = 1
        for axis, (begin, end) in enumerate(region):
            starts[axis], lengths[axis] = begin, end - begin
            size *= lengths[axis]
        for i in range(plan.bound):
            role = plan.program.slots[i].role
            if role == c.TABLE or role == c.FILLED:
                continue
            shifts = None if role == c.OUTPUT else (<Node>nodes[plan.sources[i]]).shifts
            call.operands[i].data = <char*><size_t>firsts[i]
            for axis in range(max(0, call.rank - call.operands[i].rank), call.rank):
                start = starts[axis]
                if shifts is not None:
                    start -= <ptrdiff_t>shifts[len(shifts) - call.rank + axis]
                    start %= whole[axis]
                call.operands[i].data += start * stride_along(call.operands + i, axis, call.rank)
        run_plan(plan, call, size)
    call.shape = whole
    return 0
