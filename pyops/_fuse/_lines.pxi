# Graphs with reductions along axes, and where their passes must end.
#
# A line is the elements that one result of a reduction takes. All the reductions of a graph have
# the same lines, and each of its values has their whole shape or is one for each line. If a tile
# can hold whole lines of all its values, such a graph takes one pass. Otherwise it is unravelled.

cdef enum:
    MOST_LINE_BYTES = 1 << 17  # of one value
    MOST_TILE_BYTES = 5 << 18  # of all
    SPARE_BUFFERS = 6  # that a pass has beside those of its values
    MOST_SEARCHED = 32  # postponed values, for reductions that can share a pass


@cython.final
@cython.no_gc
cdef class Lines:
    cdef Layout whole, kept  # The second has the length 1 for each of the `axes`.
    cdef uint64_t axes
    cdef int itemsize
    cdef ptrdiff_t tile_bytes  # of one value, in the least tile of whole lines

    cdef bint equals(self, Lines other) noexcept:
        return self.axes == other.axes and self.whole.equals(other.whole)

    cdef bint spans(self, Layout layout) noexcept:
        """Whether a value of that shape can be in the graph."""
        return layout.rank <= self.whole.rank and (
            same_lengths(layout.describe(), self.whole.describe())
            or same_lengths(layout.describe(), self.kept.describe()))

    cdef inline bint fit(self, ptrdiff_t values) noexcept:
        return (self.tile_bytes <= MOST_LINE_BYTES
                and (values + SPARE_BUFFERS) * self.tile_bytes <= MOST_TILE_BYTES)


cdef Lines new_lines(Layout whole, uint64_t axes, int itemsize):
    cdef Lines lines = Lines.__new__(Lines)
    cdef c.pyops_fuse_array kept = whole.describe()
    cdef ptrdiff_t lengths[c.MAX_RANK]
    cdef ptrdiff_t inner = 1
    cdef int i, axis
    for i in range(whole.rank):
        axis = whole.order[i]
        lengths[axis] = 1 if axes >> axis & 1 else whole.shape[axis]
        inner = inner * lengths[axis] if lengths[axis] == whole.shape[axis] else 1
    kept.shape = lengths
    lines.whole, lines.kept, lines.axes = whole, layout_of(&kept, 1), axes
    lines.itemsize = max(itemsize, 4)
    lines.tile_bytes = min(whole.size // lines.kept.size * min(inner, c.PANEL),
                           MOST_LINE_BYTES) * lines.itemsize
    return lines


cdef list group_for(list groups, Lines lines):
    """The list that goes with these lines, among (Lines, list) pairs."""
    for known, group in groups:
        if lines.equals(known):
            return group
    groups.append((lines, group := []))
    return group


@cython.final
cdef class Stages:
    """The values at which passes would end, if no tile held whole lines.

    On its way it takes the lines off each node that no longer needs them.
    """

    cdef list ends  # for each stage; it needs only the values of those before it
    cdef int values
    cdef bint reduces
    cdef size_t walk

    def __cinit__(self, list roots):
        self.ends, self.walk = [], new_walk()
        for node in roots:
            self.visit(node)

    cdef int visit(self, Node node) except -1:
        """The stage of `node`, which its `row` then holds. Its `debt` counts its uses."""
        if node.mark == self.walk:
            node.debt += 1
            return node.row
        node.mark, node.row, node.debt = self.walk, 0, 1
        self.values += 1
        if node.first is None:
            return 0
        node.row = max(self.after(node.first, node), self.after(node.second, node),
                       self.after(node.third, node))
        self.reduces |= node.action == c.REDUCE
        if not node.row and node.action != c.REDUCE:
            node.lines = None
        return node.row

    cdef int after(self, Node operand, Node node) except -1:
        """The first stage in which `node` can use its operand."""
        if operand is None:
            return 0
        self.visit(operand)
        if operand.first is None or (operand.action != c.REDUCE and (
                node.action == c.REDUCE or operand.layout.size == node.layout.size)):
            return operand.row
        self.end_at(operand)
        return operand.row + 1

    cdef int end_at(self, Node node) except -1:
        while len(self.ends) <= node.row:
            self.ends.append({})
        self.ends[node.row][node] = None
        return 0

    cdef int unravel(self, Run run, list roots) except -1:
        """Computes all the ends, and those roots that are reductions and have a Memory."""
        cdef Node node
        for node in roots:
            if node.action == c.REDUCE and node.owner:
                self.end_at(node)
        for stage in self.ends:
            stage |= {node.first: None for node in stage
                      if is_dear_operand(node) and node.first.debt > 1}
        for stage in self.ends:
            run.fill_only([memory_for(run, node) for node in stage if node.first is not None])
        Stages(roots)
        return 0


cdef int make_room(Run run, list nodes) except -1:
    """Afterwards, those of `nodes` that have the same lines can be computed in one pass."""
    cdef Node node
    cdef Lines lines
    cdef Stages stages
    groups = []
    for node in nodes:
        if node.lines is not None and (node.action != c.REDUCE or node.first.lines is not None
                                       or len(nodes) > 1):
            group_for(groups, node.lines).append(node)
    for lines, roots in groups:
        stages = Stages(roots)
        if stages.ends and not lines.fit(stages.values):
            stages.unravel(run, roots)
    return 0


cdef int drop_lines(Run run, Node node) except -1:
    """Computes as much of `node` as it takes to leave it with no lines."""
    cdef Stages stages = Stages([node])
    if node.lines is None:
        return 0
    if node.action == c.REDUCE or (stages.reduces and node.lines.fit(stages.values)):
        return run.fill([memory_for(run, node)])
    return stages.unravel(run, [node])


cdef Lines agree_on_lines(Run run, list nodes):
    """The first lines among `nodes`, some of which may be None. Any other lines are dropped."""
    cdef Node node
    cdef Lines lines = None
    for node in nodes:
        if node is None or node.lines is None:
            continue
        if lines is None:
            lines = node.lines
        elif not lines.equals(node.lines):
            drop_lines(run, node)
    return lines


cdef int join_lines(Run run, list operands, Layout layout) except -1:
    """Readies the operands of a step. One that is broadcast waits only while it has lines."""
    cdef Node node
    agree_on_lines(run, operands)
    for node in operands:
        if (node is not None and node.first is not None and node.lines is None
                and node.layout.size != layout.size):
            run.fill_only([memory_for(run, node)])
    return 0


cdef Lines lines_to_write(Run run, list nodes):
    """Those of a pass that writes `nodes` into arrays that it may also read."""
    cdef Node node
    for node in nodes:
        if node.is_per_line():
            drop_lines(run, node)
    agree_on_lines(run, nodes)
    make_room(run, nodes)
    return agree_on_lines(run, nodes)


cdef list companions(Run run, list memories):
    """Recent reductions along the lines of one of `memories`, or of a value on the way to one."""
    cdef Memory memory
    cdef Node node, other
    cdef PyObject* next = run.newest
    found = []
    for _ in range(min(run.postponed, MOST_SEARCHED)):
        other = (<Memory>next).node
        if other.action == c.REDUCE and other.is_per_line() and <Memory>next not in memories:
            for memory in memories:
                node = memory.node
                if node is not None and (other.lines.equals(node.lines) if node.lines is not None
                                         else leads_to(other.first, node)):
                    found.append(<Memory>next)
                    break
        next = (<Memory>next).older
    return found


cdef bint leads_to(Node early, Node late) noexcept:
    """Whether `early` is one of the steps of `late`."""
    cdef size_t walk = new_walk()
    count_calls(late, walk)
    return early.mark == walk
