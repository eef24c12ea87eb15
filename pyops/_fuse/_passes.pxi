# One pass over memory: from nodes to the rows of a graph, from those to a plan, and its run.

cdef enum:
    GIL_WORK = 4096  # As in NumPy, short calls keep the GIL.
    # A value that a stand-in still refers to is kept once this much has been computed twice for it.
    KEEP_COST = 6
    MOST_KEPT = 8
    MOST_KEPT_BYTES = 1 << 28
    # The operand of a reduction is likely to be used again, as the exponentials of a softmax are.
    # So it is kept from the first, if it has a math function, up to this size.
    DEAR_COST = 16
    MOST_DEAR_BYTES = 1 << 26
    ROW_FIELDS = 5
    # What overlap_with gives, beside a lag.
    APART = -1
    TANGLED = -2

MAX_PLANS = 512
cdef dict plans = {}
cdef set regrets = set()  # the places of values that were not kept, and then computed again
cdef Py_ssize_t passes_run = 0, steps_run = 0, small_calls = 0, lagging_passes = 0
cdef int ARRAY_ROW = marks.ARRAY, TABLE_ROW = marks.TABLE, NUMBER_ROW = marks.NUMBER
cdef int RESULT_ROW = marks.RESULT, REDUCE_ROW = marks.REDUCE, LOOK_UP_ROW = marks.LOOK_UP

DEAR = DEAR_COST


def counts():
    """For tests. A small call is one of a kernel outside any pass."""
    return {"passes": passes_run, "stencils in place": lagging_passes, "steps": steps_run,
            "small calls": small_calls, "plans": len(plans)}


def forget_plans():
    """For tests."""
    plans.clear()
    regrets.clear()


def forms():
    """The text of each instruction of the register machine."""
    cdef const char* text
    found = []
    while text := c.pyops_fuse_form_at(len(found)):
        found.append(text.decode())
    return found


def kernels():
    """(name, type characters) for each kernel that no ufunc has."""
    cdef const c.pyops_fuse_kernel* kernel
    rows = []
    while kernel := c.pyops_fuse_kernel_at(len(rows)):
        rows.append(label_of(kernel))
    return rows


cdef tuple label_of(const c.pyops_fuse_kernel* kernel):
    return kernel.name.decode(), (<bytes>kernel.types).decode()


cdef void* zeros(size_t count, size_t size) except NULL:
    cdef void* memory = PyMem_Calloc(count + 1, size)
    if not memory:
        raise MemoryError
    return memory


@cython.final
cdef class Plan:
    """A pyops._fuse.schedule.Schedule, ready to run."""

    cdef object source, held
    cdef c.pyops_fuse_pass program
    cdef const int32_t* sources
    cdef int bound

    def __cinit__(self, source):
        self.source = source
        self.held = slots, steps, segments, code, sources = source.packed()
        self.program = c.pyops_fuse_pass(
            len(slots) // sizeof(c.pyops_fuse_slot), len(steps) // sizeof(c.pyops_fuse_step),
            len(segments) // sizeof(c.pyops_fuse_segment),
            len(code) // sizeof(c.pyops_fuse_instruction),
            <const c.pyops_fuse_slot*><const char*>slots,
            <const c.pyops_fuse_step*><const char*>steps,
            <const c.pyops_fuse_segment*><const char*>segments,
            <const c.pyops_fuse_instruction*><const char*>code)
        self.sources = <const int32_t*><const char*>sources
        self.bound = len(sources) // sizeof(int32_t)


cdef Plan plan_for(bytes rows):
    plan = plans.get(rows)
    if plan is None:
        plan = plans[rows] = Plan(hooks.schedule(rows))
        for old in list(plans)[:max(0, len(plans) - MAX_PLANS)]:
            plans.pop(old, None)
    return plan


cdef int regret(Py_hash_t place) except -1:
    if len(regrets) >= MAX_PLANS:
        regrets.clear()
    regrets.add(place)
    return 0


cdef int run_plan(Plan plan, const c.pyops_fuse_call* call, ptrdiff_t size) except -1:
    cdef int status
    if size < GIL_WORK // (plan.program.step_count + 1):
        status = c.pyops_fuse_run(&plan.program, call)
    else:
        with nogil:
            status = c.pyops_fuse_run(&plan.program, call)
    raise_if_interrupted()
    if status == c.BAD_INDEX:
        raise IndexError("an index went out of bounds after it was checked")
    if status:
        raise MemoryError
    return 0


cdef inline bint is_dear_operand(Node reduction) noexcept:
    return (reduction.action == c.REDUCE and reduction.first.cost >= DEAR_COST
            and reduction.first.layout.size * ITEMSIZES[reduction.first.type] <= MOST_DEAR_BYTES)


cdef bint same_input(Node a, Node b) noexcept:
    if a.type != b.type or (a.array is None) != (b.array is None):
        return False
    if a.array is None:
        return not memcmp(a.cell, b.cell, CELL_BYTES)
    return same_elements(a.array, b.array) and a.is_table == b.is_table and a.shifts == b.shifts


@cython.final
cdef class Pass:
    """Gathers the values that one pass computes, and runs it."""

    cdef Layout layout
    cdef Lines lines
    cdef size_t walk
    cdef list nodes  # one for each row of the graph that makes a value
    cdef list inputs, roots, targets, kept
    cdef int32_t* rows
    cdef int row_count, room, heeded
    cdef int owned  # steps that a stand-in refers to
    cdef bint uses_lines, is_rolled
    cdef bint repeats  # It has a step that an earlier pass had.

    def __cinit__(self, Layout layout, Lines lines):
        """With `lines`, its values have their whole shape, or are one for each line."""
        self.layout, self.lines = layout if lines is None else lines.whole, lines
        self.walk = new_walk()
        self.nodes, self.inputs, self.roots, self.targets, self.kept = [], [], [], [], []

    def __dealloc__(self):
        PyMem_Free(self.rows)

    cdef int add_row(self, int kind, int first, int second, int third, bint per_line) except -1:
        cdef int32_t* row
        if self.row_count == self.room:
            row = <int32_t*>PyMem_Realloc(
                self.rows, (2 * self.room + 16) * ROW_FIELDS * sizeof(int32_t))
            if not row:
                raise MemoryError
            self.rows, self.room = row, 2 * self.room + 16
        row = self.rows + ROW_FIELDS * self.row_count
        row[0], row[1], row[2], row[3], row[4] = kind, first, second, third, per_line
        self.uses_lines |= per_line or kind == REDUCE_ROW
        self.row_count += 1
        return self.row_count - 1

    cdef inline bint is_per_line(self, Node node) noexcept:
        return self.lines is not None and node.layout.size != self.layout.size

    cdef int visit(self, Node node, bint by_new) except -2:
        """The row of `node`, after those of its operands."""
        cdef int kind, first, second, third
        if node is None:
            return -1
        if by_new:
            node.read_by_new = self.walk
        if node.mark == self.walk:
            return node.row
        node.mark, node.debt = self.walk, 0
        if node.first is None:
            return self.visit_input(node)
        kind = LOOK_UP_ROW if node.action == c.LOOK_UP else node.kernel
        first = self.visit(node.first, not node.computed)
        second = self.visit(node.second, not node.computed)
        third = self.visit(node.third, not node.computed)
        if node.action == c.REDUCE:
            kind, second, third = REDUCE_ROW, node.kernel, node.type
        node.row = self.add_row(kind, first, second, third, self.is_per_line(node))
        self.owned += node.owner != NULL
        self.repeats |= node.computed
        if node.blame.name is not None:
            self.heeded |= node.blame.errstate.heeded
        self.nodes.append(node)
        return node.row

    cdef int visit_input(self, Node node) except -2:
        cdef PyObject* other
        if self.lines is not None:  # Its lines could not be cut where the array wraps round.
            unroll(node)
        for i in range(len(self.inputs)):
            other = PyList_GetItem(self.inputs, i)
            if same_input(node, <Node>other):
                node.row = (<Node>other).row
                return node.row
        self.inputs.append(node)
        self.nodes.append(node)
        self.is_rolled |= node.shifts is not None
        node.row = self.add_row(
            NUMBER_ROW if node.array is None else TABLE_ROW if node.is_table else ARRAY_ROW,
            node.type & ~SWAPPED, 0, 0, False)
        return node.row

    cdef int store(self, Node node, target) except -1:
        self.visit(node, True)
        self.roots.append(node)
        self.targets.append(target)
        return 0

    cdef int fill(self, Memory memory) except -1:
        self.kept.append(memory)
        return self.store(memory.node, memory.home())

    cdef int keep_some(self, bint ends_a_run) except -1:
        """Also fills some of the values on the way that stand-ins still refer to.

        Most are named temporaries that nothing reads again, so one is kept only when it turns out
        to be computed twice, or did so before in the same place. But if a long run is being cut,
        the few that are left are its state.
        """
        cdef Node node
        cdef int room = MOST_KEPT
        cdef Py_hash_t graph
        cdef bint is_regretted
        if self.owned <= len(self.kept) and not self.repeats:
            return 0
        if self.lines is not None:
            self.keep_for_lines()
        ends_a_run &= self.owned <= MOST_KEPT
        graph = hash(self.row_bytes())
        for node in self.nodes:
            if node.first is None:
                continue
            node.debt = min(MOST_COST, node.own_cost * node.computed + node.first.debt
                            + (0 if node.second is None else node.second.debt)
                            + (0 if node.third is None else node.third.debt))
            is_regretted = node.debt >= KEEP_COST and (
                not node.computed or node.read_by_new == self.walk)
            if is_regretted and node.place:
                regret(node.place)
            if not node.owner:
                continue
            if not node.computed:
                node.place = graph ^ node.row
            if <Memory>node.owner in self.kept:
                node.debt = 0
            elif (room and same_shape(node.layout.describe(), self.layout.describe())
                  and self.layout.size * ITEMSIZES[node.type] <= MOST_KEPT_BYTES
                  and (node.cost >= KEEP_COST if ends_a_run
                       else is_regretted or node.place in regrets)):
                self.fill(<Memory>node.owner)
                node.debt, room = 0, room - 1
        return 0

    cdef inline bytes row_bytes(self):
        return (<char*>self.rows)[:self.row_count * ROW_FIELDS * sizeof(int32_t)]

    cdef int keep_for_lines(self) except -1:
        """A value for each line costs little to keep, and a pass to compute again."""
        cdef Node node
        only_reduces = all([self.is_per_line(node) for node in self.roots])
        for node in self.nodes[:]:
            if node.first is None:
                continue
            if self.is_per_line(node):
                self.keep(node)
            if only_reduces and self.lines.kept.size > 1 and is_dear_operand(node):
                self.keep(node.first)
        return 0

    cdef inline int keep(self, Node node) except -1:
        is_wanted = node.owner != NULL and <Memory>node.owner not in self.kept
        return self.fill(<Memory>node.owner) if is_wanted else 0

    cdef ptrdiff_t overlap_with(self, target) noexcept:
        """APART, TANGLED, or the most elements by which an input is `target` shifted."""
        cdef Span span = span_of(target)
        cdef Node node
        cdef ptrdiff_t shift, found = APART
        for node in self.inputs:
            if node.array is None or not meet(span, span_of(node.array)):
                continue
            shift = labs(c.data_of(node.array) - c.data_of(target))
            if (node.is_table or node.shifts is not None or shift % c.itemsize_of(target)
                    or not same_but_shifted(node.array, target)):
                return TANGLED
            found = max(found, shift // c.itemsize_of(target))
        return found

    cdef bint may_read_any(self, list targets) except -1:
        """Other than element for element, by the test that sends a ufunc through a temporary."""
        cdef Node node
        return any([not same_elements(node.array, target)
                    and np.may_share_memory(node.array, target, max_work=1)
                    for node in self.inputs if node.array is not None for target in targets])

    cdef int run(self, Run run, int in_place=0, ptrdiff_t lag=0) except -1:
        """`in_place` and `lag` are as in a pyops_fuse_call."""
        global passes_run, steps_run, lagging_passes
        cdef c.pyops_fuse_call call
        cdef Node node
        cdef int i, role, source, steps
        for i in range(len(self.roots)):
            self.add_row(RESULT_ROW, (<Node>self.roots[i]).row, 0, 0,
                         self.lines is not None and c.size_of(self.targets[i]) != self.layout.size)
        cdef Plan plan = plan_for(self.row_bytes())
        cuts = cuts_of_rolls(self.inputs, self.layout) if self.is_rolled else None
        steps = plan.program.step_count

        call.rank, call.shape, call.order = self.layout.rank, self.layout.shape, self.layout.order
        call.reduced = self.lines.axes if self.uses_lines else 0
        call.operands = <c.pyops_fuse_array*>zeros(
            plan.bound * sizeof(c.pyops_fuse_array) + (steps + plan.bound) * sizeof(int)
            + (0 if run.log is None else steps * sizeof(c.pyops_fuse_kernel)), 1)
        call.in_place, call.lag, call.heeded = in_place, lag, self.heeded
        call.flags, call.ran, call.buffered = <int*>(call.operands + plan.bound), NULL, NULL
        if run.log is not None:
            call.ran = <c.pyops_fuse_kernel*>call.flags
            call.flags = <int*>(call.ran + steps)
            call.buffered = call.flags + steps
        try:
            for i in range(plan.bound):
                role, source = plan.program.slots[i].role, plan.sources[i]
                if role == c.OUTPUT:
                    call.operands[i] = describe(self.targets[source])
                elif role == c.FILLED:
                    call.operands[i].data = (<Node>PyList_GetItem(self.nodes, source)).cell
                else:
                    call.operands[i] = describe((<Node>PyList_GetItem(self.nodes, source)).array)
            if cuts is None:
                run_plan(plan, &call, self.layout.size)
            else:
                run_in_regions(plan, &call, self.nodes, cuts)
            for i in range(steps):
                if call.flags[i]:
                    self.note_errors(run, plan.source.rows_of(i), call.flags[i])
            if run.log is not None and self.layout.size:
                self.tell(run.log, plan, &call)
        finally:
            PyMem_Free(call.operands)
        passes_run += 1
        steps_run += steps
        lagging_passes += lag != 0
        for i in range(len(self.nodes)):
            (<Node>PyList_GetItem(self.nodes, i)).computed = True
        for memory in self.kept:
            (<Memory>memory).filled()
        return 0

    cdef int note_errors(self, Run run, rows, int flags) except -1:
        """The same call, made twice under one errstate, warns once."""
        cdef Blame blame
        errstates = []
        for row in rows:
            blame = (<Node>self.nodes[row]).blame
            if blame.name is not None and blame.errstate.value not in errstates:
                errstates.append(blame.errstate.value)
                run.note_error(blame, flags)
        return 0

    cdef int tell(self, log, Plan plan, const c.pyops_fuse_call* call) except -1:
        cdef Node node
        values = []
        for node in self.nodes:
            is_number = node.first is None and node.array is None
            values.append(c.PyArray_Scalar(node.cell, DTYPES[node.type & ~SWAPPED], NULL)
                          if is_number else node.array)
        log.ran(
            plan.source, tuple([self.layout.shape[i] for i in range(call.rank)]),
            tuple([i for i in range(call.rank) if call.reduced >> i & 1]), values, self.targets,
            [label_of(call.ran + i) for i in range(plan.program.step_count) if call.ran[i].name],
            [call.buffered[i] for i in range(plan.bound)])
        return 0
