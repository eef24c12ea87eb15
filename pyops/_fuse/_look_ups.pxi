# table[indices] as a step of a pass.
#
# An IndexError belongs at its line, so the extremes of the indices are found there, in a pass of
# their own. The kernel checks each index again.

cdef enum:
    LOOK_UP_COST = 4


cpdef object looked_up(StandIn table, indices):
    """For a table of one axis, and an array of integers. None leaves it to NumPy."""
    cdef Run run = table.run
    cdef c.pyops_fuse_array shape
    cdef Layout layout
    cdef Node node, entries
    cdef bint at_once
    with cython.critical_section(LOCK):
        if not (type(indices) is StandIn or is_numeric(indices)) or not run.is_open:
            return None
        if (not c.is_integer(code_of(indices)) or code_of(table) & SWAPPED
                or geometry(table).rank != 1 or elements_in(table) < 2
                or elements_in(indices) < max(run.threshold, 2)):
            return None
        run.lock()
        try:
            run.settle()
            table.computed()
            shape = geometry(indices)
            layout, at_once = layout_of(&shape, 1), False
            if layout is None or repeats(shape) or not layout.is_in_c_order():
                return None
            entries = node_of(table, run, layout, &at_once)
            entries.is_table = True
            node = node_of(indices, run, layout, &at_once)
            drop_lines(run, node)
            if node.cost >= KEEP_COST:
                run.fill([memory_for(run, node)])
            result = None
            if are_within(run, node, layout, elements_in(table)):
                node = call_node(
                    0, entries.type, LOOK_UP_COST, layout, run.blame(None), node, entries, None)
                node.action = c.LOOK_UP
                result = result_of(run, node, at_once)
        finally:
            run.unlock()
        run.report()
        return result


cdef bint are_within(Run run, Node indices, Layout layout, ptrdiff_t length) except -1:
    if indices.type == c.NPY_UINT8 and length > 255:
        return True
    cdef Lines lines = new_lines(layout, all_axes(layout.rank), ITEMSIZES[indices.type])
    cdef Pass one = Pass(layout, lines)
    ends = []
    for kind in [c.MAX] if c.is_unsigned(indices.type) else [c.MAX, c.MIN]:
        ends.append(lines.kept.allocate(indices.type))
        one.store(reduction_node(indices, kind, lines, run.blame(None)), ends[len(ends) - 1])
    one.run(run)
    return all([-length <= end.item() < length for end in ends])
