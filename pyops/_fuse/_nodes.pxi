# Postponed values: typed kernel calls, and the memory that they read and will fill.

cdef enum:
    MAX_OPERANDS = 3
    CELL_BYTES = 16  # holds one element of any type
    MOST_COST = 1 << 20


@cython.final
@cython.no_gc
cdef class Memory:
    """The elements that a stand-in and its views share.

    Note [Exposed memory]
    Memory is exposed once code can reach it without a stand-in. No postponed value reads exposed
    memory, and no write to it waits. A stand-in without a Memory counts as exposed: so does each
    small array, whose operations run at once.
    """

    cdef Run run
    cdef Node node  # the content, while it is postponed
    cdef object array  # where a postponed value goes; there once it is computed, or has a view
    cdef list seen  # (node, view of `array`), where the node computes that view of the content anew
    cdef bint exposed
    cdef int misses  # writes that were compared with what reads it, and met none
    cdef Py_ssize_t users, views, readers  # stand-ins now; views ever; nodes that read it now
    cdef Py_ssize_t bytes, orphaned  # what the run allocated; the same, once only nodes hold it
    cdef PyObject* older  # The run's postponed values are a list that does not keep them alive.
    cdef PyObject* newer

    def __dealloc__(self):
        if self.run is not None:
            with cython.critical_section(LOCK):
                if self.node is not None:
                    self.hold(None)
                self.run.orphaned -= self.orphaned

    cdef void hold(self, Node node) noexcept:
        """Makes `node` the content. With None, the content is no longer postponed."""
        cdef bint was_postponed = self.node is not None
        if self.node is not None:
            self.node.owner = NULL
            self.run.postponed -= 1
            if self.older:
                (<Memory>self.older).newer = self.newer
            if self.newer:
                (<Memory>self.newer).older = self.older
            else:
                self.run.newest = self.older
        if node is not None:
            node.owner = <PyObject*>self
            self.run.postponed += 1
            self.older, self.newer = self.run.newest, NULL
            if self.older:
                (<Memory>self.older).newer = <PyObject*>self
            self.run.newest = <PyObject*>self
        self.node = node
        if self.seen is not None:
            self.seen = None
        # With no GIL, a thread could follow a pointer to a Memory that another has begun to free.
        # So there the list does keep them alive, until `drop_if_unused`.
        if HAS_NO_GIL and node is not None:
            Py_INCREF(self)
        if HAS_NO_GIL and was_postponed:
            Py_DECREF(self)

    cdef inline void drop_if_unused(self) noexcept:
        """Forgets a postponed value that only the list and the caller refer to."""
        if HAS_NO_GIL and self.node is not None and c.references(<void*>self) == 2:
            self.hold(None)

    cdef object home(self):
        if self.array is None:
            self.array = self.run.allocate(self.node.layout, self.node.type)
        return self.array

    cdef int filled(self) except -1:
        """The postponed content is at home now, where the nodes that use it will read it."""
        cdef Node node = self.node
        seen = self.seen
        self.hold(None)
        self.bytes = node.layout.size * ITEMSIZES[node.type]
        if not self.users:
            self.orphan()
        node.read_from(self.array, self)
        for node, view in seen or ():
            node.read_from(view, self)
        return 0

    cdef void orphan(self) noexcept:
        """Only nodes hold it now."""
        if not self.orphaned:
            self.orphaned = self.bytes
            self.run.orphaned += self.bytes


cdef Memory new_memory(Run run, Py_ssize_t bytes):
    cdef Memory memory = Memory.__new__(Memory)
    memory.run = run
    memory.bytes = bytes
    run.has_memory = True
    return memory


cdef Memory memory_for(Run run, Node node):
    """The one that holds a postponed value, even if no stand-in refers to that."""
    if node.owner:
        return <Memory>node.owner
    cdef Memory memory = new_memory(run, 0)
    memory.hold(node)
    return memory


cdef Memory orphan_for(Run run, array):
    """For a copy that only a node will read."""
    cdef Memory memory = new_memory(run, c.size_of(array) * c.itemsize_of(array))
    memory.orphan()
    return memory


@cython.final
@cython.no_gc
cdef class Blame:
    """The operation that an FP error is reported for."""

    cdef bytes name  # None if it never warns
    cdef Errstate errstate
    cdef bint is_urgent  # It is reported at its line.
    cdef Py_ssize_t serial
    cdef int reported  # A value that is computed twice warns once.


@cython.final
@cython.no_gc
cdef class Node:
    """A step if it has operands; otherwise an `array`, or one element in `cell`."""

    cdef int action, kernel, type  # as in a pyops_fuse_step
    cdef Lines lines  # of the reductions in its graph. It may outlast them.
    cdef Node first, second, third
    cdef Layout layout
    cdef Blame blame
    cdef object array
    cdef Memory memory
    cdef tuple shifts  # by which the array is rolled along each axis
    cdef bint is_table  # The array is looked up in, and not broadcast.
    cdef char cell[CELL_BYTES]
    cdef PyObject* owner  # the Memory of the stand-ins that still refer to this value
    cdef int own_cost
    cdef int cost, calls  # with the operands'; at most, since one may be counted twice
    cdef bint computed  # by some pass, which did not keep it
    cdef size_t mark, read_by_new  # the walk that has seen it; in which a new node reads it
    cdef int row, debt
    cdef Py_hash_t place  # in the graph of the pass that first computed it

    def __dealloc__(self):
        if self.memory is not None:
            with cython.critical_section(LOCK):
                self.memory.readers -= 1

    cdef void read_from(self, array, Memory memory) noexcept:
        if self.memory is not None:
            self.memory.readers -= 1
        self.array, self.memory, self.cost, self.calls = array, memory, 0, 0
        self.first = self.second = self.third = self.lines = self.shifts = None
        self.action = c.CALL
        if memory is not None:
            memory.readers += 1

    cdef inline void count_in(self, Node operand) noexcept:
        self.cost = min(self.cost + operand.cost, MOST_COST)
        self.calls = min(self.calls + operand.calls, MOST_COST)
        if operand.lines is not None and self.lines is None:
            self.lines = operand.lines

    cdef inline bint is_per_line(self) noexcept:
        return self.lines is not None and self.layout.size != self.lines.whole.size


cdef size_t walks = 0


cdef inline size_t new_walk() noexcept:
    global walks
    walks += 1
    return walks


cdef Node array_node(array, Memory memory):
    cdef Node node = Node.__new__(Node)
    node.type = code_of_array(array)
    if c.size_of(array) == 1:
        memcpy(node.cell, c.data_of(array), c.itemsize_of(array))
        return node
    node.array = array
    if memory is not None:
        node.memory = memory
        memory.readers += 1
    return node


cdef inline int pack(char* cell, int type, number) except -1:
    cdef double value
    if (type == c.NPY_DOUBLE or type == c.NPY_FLOAT) and (is_float(number) or is_int(number)):
        value = number if is_float(number) else PyLong_AsDouble(number)
        if type == c.NPY_DOUBLE:
            (<double*>cell)[0] = value
            return 0
        if value == 0 or FLT_MIN <= abs(value) <= FLT_MAX:  # NumPy may warn of any other.
            (<float*>cell)[0] = <float>value
            return 0
    return c.PyArray_Pack(DTYPES[type], cell, number)


cdef Node number_node(number, int type):
    cdef Node node = Node.__new__(Node)
    cdef double aligned[2]
    node.type = type
    pack(<char*>aligned, type, number)
    memcpy(node.cell, aligned, ITEMSIZES[type])
    return node


cdef Node call_node(int kernel, int type, int cost, Layout layout, Blame blame, Node first,
                    Node second, Node third):
    cdef Node node = Node.__new__(Node)
    node.kernel, node.type, node.own_cost, node.cost, node.calls = kernel, type, cost, cost, 1
    # A tuple of objects would be assigned through temporaries, each counted by two calls.
    node.layout = layout
    node.blame = blame
    node.first = first
    node.count_in(first)
    if second is not None:
        node.second = second
        node.count_in(second)
    if third is not None:
        node.third = third
        node.count_in(third)
    return node


cdef dict cast_routes = {}


cdef tuple cast_route(int source, int target):
    """The kernels from one type code to another, or None if NumPy must do that."""
    key = source << 8 | target
    if key not in cast_routes:
        cast_routes[key] = hooks.cast_route(source, target)
    return cast_routes[key]


cdef Node along(tuple route, Node node, Layout layout, Blame blame):
    for kernel, code, with_zero in route:
        zero = number_node(0, node.type) if with_zero else None
        node = call_node(kernel, code, 1, layout, blame, node, zero, None)
    return node


cdef inline Node converted(Node node, int code, Layout layout, Blame blame):
    return node if node.type == code else along(cast_route(node.type, code), node, layout, blame)


cdef Node copied(Node node, int code, Layout layout, Blame blame):
    """A node of its own, whatever `node` is."""
    return along(cast_route(code, code), converted(node, code, layout, blame), layout, blame)


cdef int count_calls(Node node, size_t walk) noexcept:
    if node is None or node.first is None or node.mark == walk:
        return 0
    node.mark = walk
    return (1 + count_calls(node.first, walk) + count_calls(node.second, walk)
            + count_calls(node.third, walk))


cdef Node seen_through(Node node, view, Layout whole, Layout layout, dict done):
    """`view` of the value of `node`, as the same calls on that view of each of its arrays."""
    cdef Node result
    if node is None or node.is_table or (node.first is None and node.array is None):
        return node
    result = done.get(node)
    if result is None:
        if node.first is None:
            unroll(node)
            result = array_node(view(whole.spread(node.array)), node.memory)
        else:
            result = call_node(
                node.kernel, node.type, node.own_cost, layout, node.blame,
                seen_through(node.first, view, whole, layout, done),
                seen_through(node.second, view, whole, layout, done),
                seen_through(node.third, view, whole, layout, done))
            result.action = node.action
        done[node] = result
    return result
