# One call of a fused function: what it has postponed, and when that must be computed.

cdef enum:
    MOST_CALLS = 256  # A value of more kernel calls is computed, so that a long loop is cut.
    MOST_RESULTS = 16  # of one pass
    MOST_JOINING = 4  # readers of an array that are computed in the pass which writes it
    MOST_LAG_BYTES = 1 << 18  # A stencil that reaches further goes through a temporary array.
    COPIED_SHARE = 16  # What is so much smaller than its reader is copied before it is written.
    MOST_POSTPONED = 512  # Past this, a write computes them all, rather than search them again.
    MOST_MISSES = 16  # Past this, a write computes all that reads its array.
    # Arrays that only postponed values still need may take this many times the largest value's
    # bytes, and at least LEAST_ORPHANED.
    MOST_ORPHANED = 3
    LEAST_ORPHANED = 1 << 20
    # Below this many elements, a pass saves less than it costs to set up.
    USUAL_THRESHOLD = 4096

cdef Py_ssize_t threshold = USUAL_THRESHOLD


def set_threshold(Py_ssize_t elements):
    """For tests. Gives the former one."""
    global threshold
    former, threshold = threshold, max(elements, 1)
    return former


def _errstate_variable():
    """The context variable that np.seterr sets."""
    context = contextvars.Context()
    context.run(np.seterr, all="warn")
    (variable,) = context
    return variable


cdef dict WARNINGS = vars(warnings)
# From Python 3.14, and by default if it is free-threaded, catch_warnings sets a context variable.
cdef object get_filters = (
    warnings._get_filters if getattr(sys.flags, "context_aware_warnings", False) else None)
cdef object ERRSTATE = _errstate_variable()
cdef object get_errstate = ERRSTATE.get
cdef dict FLAGS = {"divide": c.FE_DIVBYZERO, "over": c.FE_OVERFLOW, "under": c.FE_UNDERFLOW,
                   "invalid": c.FE_INVALID}


@cython.final
@cython.no_gc
cdef class Errstate:
    cdef object value  # of ERRSTATE
    cdef bint interrupts  # It raises or calls.
    cdef int heeded  # the FP flags that it does not ignore


cdef inline object filters_now():
    return WARNINGS["filters"] if get_filters is None else get_filters()


cdef inline bint filters_are(filters) except -1:
    if get_filters is None:
        return PyDict_GetItem(WARNINGS, "filters") == <PyObject*>filters
    return get_filters() is filters


cdef Errstate known_errstate = Errstate()


cdef inline Errstate errstate_now():
    value = get_errstate()
    return known_errstate if known_errstate.value is value else read_errstate(value)


cdef Errstate read_errstate(value):
    global known_errstate
    cdef Errstate errstate = Errstate()
    modes = np.geterr()
    errstate.value = value
    errstate.interrupts = bool(set(modes.values()) - {"ignore", "warn", "print"})
    errstate.heeded = sum([FLAGS[name] for name, mode in modes.items() if mode != "ignore"])
    known_errstate = errstate
    return errstate


cdef struct Hazard:
    # The arrays to look for: those of `memory` that meet `span`; with no memory, the orphaned.
    PyObject* memory
    Span span
    size_t walk
    ptrdiff_t most_copied  # An array of no more elements is copied, so that its reader can wait on.


cdef bint reads(Node node, const Hazard* hazard, bint is_root) except -1:
    """Whether `node` reads such an array, other than through a value that is filled by itself."""
    if node is None:
        return False
    if node.first is None:
        if node.memory is None:
            return False
        if not hazard.memory:
            return node.memory.orphaned != 0
        if <PyObject*>node.memory != hazard.memory or not meet(span_of(node.array), hazard.span):
            return False
        if c.size_of(node.array) > hazard.most_copied or node.shifts is not None:
            return True
        node.read_from(c.copy_of(node.array), orphan_for(node.memory.run, node.array))
        return False
    if node.owner and not is_root:
        return False
    if node.mark != hazard.walk:
        node.mark = hazard.walk
        node.row = (reads(node.first, hazard, False) or reads(node.second, hazard, False)
                    or reads(node.third, hazard, False))
    return node.row


cdef bint can_lag(target, ptrdiff_t lag) except -1:
    """Whether a stencil can be computed in place. What NumPy raises for leaves the target alone."""
    cdef int axis
    for axis in range(c.rank_of(target)):
        if c.shape_of(target)[axis] > 1 and c.strides_of(target)[axis] < 0:
            return False
    return not (lag * c.itemsize_of(target) > MOST_LAG_BYTES or may_overlap_itself(target)
                or errstate_now().interrupts)


cdef list groups_of(list memories):
    """(Lines or None, memories) for those that can share a pass: they have one shape."""
    cdef Memory memory
    cdef Layout layout
    cdef Lines lines
    by_lines, by_shape = [], {}
    for memory in memories:
        if memory.node is None:
            continue
        if memory.node.lines is not None:
            group_for(by_lines, memory.node.lines).append(memory)
        else:
            layout = memory.node.layout
            shape = (<char*>layout.shape)[:layout.rank * sizeof(ptrdiff_t)]
            by_shape.setdefault(shape, []).append(memory)
    for lines, group in by_lines:
        group += by_shape.pop((<char*>lines.whole.shape)[:lines.whole.rank * sizeof(ptrdiff_t)], ())
    return by_lines + [(None, group) for group in by_shape.values()]


cdef Span EVERYWHERE = Span(0, <size_t>-1)


@cython.final
@cython.no_gc
cdef class Run:
    """Whoever changes its nodes holds its lock, since a pass lets other threads run."""

    cdef readonly bint is_open
    cdef readonly Py_ssize_t alive  # stand-ins and proxies
    cdef readonly bint has_lent  # the buffer of some array
    cdef readonly object log
    cdef bint exposes_all, has_memory
    cdef long thread, holder
    cdef int locks
    cdef Py_ssize_t threshold, operations, serial, postponed, orphaned
    cdef ptrdiff_t largest  # the bytes of any postponed value so far
    cdef object filters
    cdef PyObject* newest
    cdef list errors
    cdef list spares  # see _spares.pxi
    # A write waits for the next use of a stand-in. By then the temporaries of its statement are
    # gone, and need not be computed before their operands change.
    cdef Node waiting
    cdef object waiting_target
    cdef Memory waiting_memory

    cdef inline int lock(self) except -1:
        """LOCK makes this atomic. Threads so rarely share a run that they may as well poll."""
        cdef long thread = PyThread_get_thread_ident()
        while self.locks and self.holder != thread:
            time.sleep(1e-4)
        self.holder = thread
        self.locks += 1
        return 0

    cdef inline void unlock(self) noexcept:
        self.locks -= 1

    cdef inline bint hides(self, Memory memory) noexcept:
        """Whether `memory` is private: see Note [Exposed memory]."""
        return memory is not None and not memory.exposed and not self.exposes_all

    cdef inline object allocate(self, Layout layout, int type):
        if layout.size * ITEMSIZES[type] < LEAST_SPARE_BYTES or not self.is_open:
            return layout.allocate(type)
        if self.spares is None:
            self.spares = []
        return spare_or_new(self.spares, layout, type)

    cdef inline int log_interruption(self, cause) except -1:
        if self.log is not None:
            self.log.interrupted(cause)
        return 0

    cdef Blame blame(self, bytes name):
        cdef Blame blame = Blame.__new__(Blame)
        self.serial += 1
        blame.serial = self.serial
        blame.name = name
        blame.errstate = errstate_now()
        # Inside warnings.catch_warnings, a late warning would meet other filters.
        blame.is_urgent = blame.errstate.interrupts or not filters_are(self.filters)
        return blame

    cdef int note_error(self, Blame blame, int flags) except -1:
        flags = ((c.NPY_FPE_DIVIDEBYZERO if flags & c.FE_DIVBYZERO else 0)
                 | (c.NPY_FPE_OVERFLOW if flags & c.FE_OVERFLOW else 0)
                 | (c.NPY_FPE_UNDERFLOW if flags & c.FE_UNDERFLOW else 0)
                 | (c.NPY_FPE_INVALID if flags & c.FE_INVALID else 0)) & ~blame.reported
        if flags:
            blame.reported |= flags
            self.errors = self.errors or []
            self.errors.append((blame.serial, len(self.errors), flags, blame))
        return 0

    cdef inline int report(self) except -1:
        return 0 if self.errors is None else self.report_errors()

    cdef int report_errors(self) except -1:
        """Warns or raises for each operation in the program's order, under its own errstate."""
        cdef Blame blame
        errors, self.errors = sorted(self.errors, key=operator.itemgetter(0, 1)), None
        if self.is_open and not filters_are(self.filters):
            self.errors = [row for row in errors if not (<Blame>row[3]).is_urgent] or None
            errors = [row for row in errors if (<Blame>row[3]).is_urgent]
        for _, _, flags, blame in errors:
            token = ERRSTATE.set(blame.errstate.value)
            try:
                c.PyUFunc_GiveFloatingpointErrors(blame.name, flags)
            finally:
                ERRSTATE.reset(token)
        return 0

    cdef list all_postponed(self):
        """From the oldest to the newest."""
        cdef PyObject* memory = self.newest
        found = []
        while memory:
            found.append(<Memory>memory)
            memory = (<Memory>memory).older
        if HAS_NO_GIL:
            for i in range(len(found)):
                (<Memory>PyList_GetItem(found, i)).drop_if_unused()
            found = [x for x in found if (<Memory>x).node is not None]
        if self.postponed > 1:
            found.reverse()
        return found

    cdef int fill(self, list memories, bint ends_a_run=False) except -1:
        """Computes postponed values, and the reductions that can share a pass with them."""
        if self.postponed > len(memories):
            memories = memories + companions(self, memories)
        return self.fill_only(memories, ends_a_run) if memories else 0

    cdef int fill_only(self, list memories, bint ends_a_run=False) except -1:
        cdef Memory memory
        cdef Pass one
        if len(memories) == 1 and (<Memory>memories[0]).node is not None:
            return self.compute((<Memory>memories[0]).node, None, ends_a_run)
        make_room(self, [memory.node for memory in memories if memory.node is not None])
        for lines, group in groups_of(memories):
            one = None
            for memory in group:
                if memory.node is not None:
                    one = one or Pass(memory.node.layout, lines)
                    one.keep(memory.node)
                if one is not None and (memory is group[len(group) - 1]
                                        or len(one.kept) == MOST_RESULTS
                                        or one.row_count > 4 * MOST_CALLS):
                    one.keep_some(ends_a_run)
                    one.run(self)
                    one = None
        return 0

    cdef int compute(self, Node node, target, bint ends_a_run=False) except -1:
        """Into a new array; or, if `target` is None, into its Memory."""
        if node.lines is not None:
            make_room(self, [node])
        if node.first is None:
            return 0
        cdef Pass one = Pass(node.layout, node.lines)
        if target is None:
            one.keep(node)
        else:
            one.store(node, target)
        one.keep_some(ends_a_run)
        return one.run(self)

    cdef list readers_of(self, Memory memory, Span span):
        """What reads this part of `memory`; with no memory, what reads an orphan."""
        cdef Hazard hazard
        hazard.memory, hazard.span, hazard.walk = NULL, span, new_walk()
        if memory is not None:
            hazard.memory = <PyObject*>memory
        if not self.postponed or (memory is not None and not memory.readers):
            return []
        if memory is not None and memory.misses > MOST_MISSES:
            hazard.span, memory.misses = EVERYWHERE, 0
        if self.postponed > MOST_POSTPONED:
            return self.all_postponed()
        found = []
        for x in self.all_postponed():
            hazard.most_copied = (<Memory>x).node.layout.size // COPIED_SHARE
            if reads((<Memory>x).node, &hazard, True):
                found.append(x)
        if memory is not None and not found:
            memory.misses += 1
        return found

    cdef int fill_readers(self, Memory memory, Span span) except -1:
        return self.fill(self.readers_of(memory, span))

    cdef int write(self, list nodes, list targets, list readers=None) except -1:
        """For targets of one shape. Nothing postponed reads them, but for the `readers`."""
        cdef Layout layout = layout_of_array(targets[0])
        cdef Pass one = Pass(layout, lines_to_write(self, nodes))
        cdef ptrdiff_t overlap, lag = APART
        cdef int i, count = len(nodes)
        for i in range(count):
            one.store(nodes[i], targets[i])
        for memory in readers or ():
            one.fill(memory)
        for target in targets:
            overlap = one.overlap_with(target)
            lag = TANGLED if TANGLED in (lag, overlap) else max(lag, overlap)
        if lag > 0 and (count > 1 or one.lines is not None or one.is_rolled
                        or not can_lag(targets[0], lag)):
            lag = TANGLED
        if lag == TANGLED:
            for i in range(count):
                temporary = self.allocate(layout, c.type_of(targets[i]))
                one.targets[i] = temporary.view(targets[i].dtype)
        temporaries = one.targets[:count]
        one.keep_some(False)
        one.run(self, count if lag >= 0 else 0, max(lag, 0))
        if lag == TANGLED and errstate_now().interrupts and one.may_read_any(targets):
            self.report()  # If NumPy raises, it does not copy its temporary back either.
        for i in range(count if lag == TANGLED else 0):
            targets[i][...] = temporaries[i]
        return 0

    cdef inline int settle(self) except -1:
        return 0 if self.waiting is None else self.write_waiting()

    cdef bint can_join(self, list readers) except -1:
        """Whether the waiting write can compute these readers of its target on the way.

        They might send it through a temporary, which an exception would keep from the target.
        """
        cdef Memory memory
        if len(readers) > MOST_JOINING or self.waiting.lines is not None:
            return False
        for memory in readers:
            if memory.node.lines is not None or not same_shape(
                    memory.node.layout.describe(), describe(self.waiting_target)):
                return False
        return not errstate_now().interrupts

    cdef int write_waiting(self) except -1:
        target = self.waiting_target
        try:
            readers = self.readers_of(self.waiting_memory, span_of(target))
            if readers and not self.can_join(readers):
                self.fill(readers)
                readers = None
            return self.write([self.waiting], [target], readers)
        finally:
            self.waiting = self.waiting_target = self.waiting_memory = None

    cdef int bound(self, Memory newest) except -1:
        """Keeps the graph, and the arrays that only it holds, from growing with a loop."""
        cdef Node node = newest.node
        self.largest = max(self.largest, node.layout.size * ITEMSIZES[node.type]
                           if node.lines is None else node.lines.whole.size * node.lines.itemsize)
        if node.calls > 2 * MOST_CALLS:
            node.calls = count_calls(node, new_walk())
            if node.calls > MOST_CALLS:
                self.fill([newest], True)
        if self.orphaned > max(LEAST_ORPHANED, MOST_ORPHANED * self.largest):
            self.fill_readers(None, EVERYWHERE)
        return 0

    cdef int prepare(self, Memory memory, const Span* written) except -1:
        """Brings `memory` up to date, for NumPy to read it, and to write any span given."""
        if memory.node is None and self.waiting is None and not (written and memory.readers):
            return 0
        self.lock()
        try:
            self.settle()
            if memory.node is not None:
                self.fill([memory])
            if written:
                self.fill_readers(memory, written[0])
        finally:
            self.unlock()
        return self.report()

    cpdef expose(self, Memory memory):
        with cython.critical_section(LOCK):
            if self.hides(memory):
                self.lock()
                try:
                    self.prepare(memory, &EVERYWHERE)
                    memory.exposed = True
                finally:
                    self.unlock()

    cpdef expose_all(self):
        with cython.critical_section(LOCK):
            if not self.has_memory:
                self.exposes_all = True
                return
            self.lock()
            try:
                self.settle()
                self.fill(self.all_postponed())
                self.exposes_all = True
            finally:
                self.unlock()
            self.report()

    def stand_in(self, array, Memory memory):
        """For `array`, which is a part of `memory`. None if it can have no stand-in."""
        with cython.critical_section(LOCK):
            is_wrapped = is_numeric(array) and c.size_of(array)
            return new_stand_in(self, array, memory) if is_wrapped else None
