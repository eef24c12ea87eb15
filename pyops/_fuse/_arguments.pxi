# Gives the arguments of a fused function their stand-ins, and takes them off its results.

cdef enum:
    # Larger or deeper tuples and dicts are passed as they are.
    MOST_ITEMS = 4096
    MOST_NESTING = 16


cdef inline bint is_tuple(x) except -1:
    return type(x) is tuple or (isinstance(x, tuple) and is_row(x))


cdef object DICT_GET = dict.get, DICT_PUT = dict.__setitem__


cpdef bint replace(x, key, old, new, get=DICT_GET, put=DICT_PUT) except -1:
    """Unless the item is no longer `old`: what the body or another thread has stored must stay."""
    with cython.critical_section(x):
        if get(x, key) is not old:
            return False
        put(x, key, new)
    return True


cdef object bare(x, int level):
    """`x` with no stand-in in its tuples."""
    if type(x) is StandIn:
        with cython.critical_section(LOCK):
            return lender_of((<StandIn>x).release())
    if isinstance(x, Proxy):
        return x._pyops_real()
    if c.is_array(x):
        return lender_of(x)
    if level < MOST_LEVELS and is_tuple(x):
        items = [bare(item, level + 1) for item in x]
        if any([new is not old for new, old in zip(items, x)]):
            return rebuilt(x, items)
    return x


def unwrapped(x):
    return bare(x, 0)


cdef object lender_of(x):
    """np.asarray of a stand-in is a view of its array, where that of an array is the array."""
    if c.base_of(x) and type(<object>c.base_of(x)) is memoryview:
        lender = (<object>c.base_of(x)).obj
        if (c.is_array(lender) and same_elements(x, lender) and x.dtype == lender.dtype
                and c.is_writeable(x) == c.is_writeable(lender)):
            return lender_of(lender)
    return x


@cython.final
cdef class Arguments:
    """What one call was given, and what takes the place of each."""

    cdef Run run
    cdef list arrays, containers, others
    cdef dict standing  # by the id of the original
    cdef list dicts, swaps
    cdef Py_ssize_t largest
    cdef bint is_nested, wraps_arrays, has_array_likes

    def __cinit__(self):
        self.arrays, self.standing = [], {}

    cdef int survey(self, x, int level) except -1:
        if is_numeric(x):
            self.arrays.append(x)
            self.largest = max(self.largest, c.size_of(x))
        elif is_float(x) or (is_inert(x) and type(x) is not type):
            pass
        elif type(x) is StandIn:
            return self.meet(x, (<StandIn>x).run, level)
        elif isinstance(x, Proxy):
            return self.meet(x, (<Proxy>x)._pyops_run, level)
        elif (type(x) is dict or is_tuple(x)) and self.opens(x, level):
            if id(x) not in self.standing:
                self.standing[id(x)] = None
                for item in list(x.values()) if type(x) is dict else x:
                    self.survey(item, level + 1)
                if type(x) is dict and not all([is_inert(key) for key in list(x)]):
                    self.others = (self.others or []) + [list(x)]
        else:
            library = top_level(type(x).__module__)
            size = hooks.container_size(x) if library in HOLDERS else None
            self.has_array_likes |= not level and (type(x) is list or library == "torch")
            if size is None:
                self.others = self.others or []
                self.others.append(x)
            else:
                self.containers = self.containers or []
                self.containers.append(x)
                self.largest = max(self.largest, <Py_ssize_t>size)
        return 0

    cdef inline bint opens(self, x, int level) except -1:
        return level < MOST_NESTING and len(x) <= MOST_ITEMS

    cdef int meet(self, x, Run run, int level) except -1:
        """A call from within another fused function joins that one's run."""
        if run.is_open and run.thread == PyThread_get_thread_ident():
            self.run, self.is_nested = run, True
            return 0
        return self.survey(bare(x, 0), level)

    cdef dict memories(self, Reach reach):
        """By id, the Memory of each argument that nothing else reaches. Overlapping ones share."""
        cdef Memory memory = None
        cdef Span span
        cdef size_t end = 0
        cdef Reach inside
        rows, found = [], {}
        for x in reach.arrays:
            rows.append(span_row(x, None))
        for x in self.arrays:
            rows.append(span_row(x, id(x) if self.wraps_arrays else None))
        for x in self.containers or ():
            if not hooks.container_size(x):  # A Dask array is never read here.
                continue
            inside = Reach([x], self.largest)
            if inside.is_unknown:
                return None
            rows += [span_row(array, id(x)) for array in inside.arrays]
        rows.sort(key=operator.itemgetter(0))
        # The containers share one, since each may have many arrays.
        if self.containers:
            found = dict.fromkeys(map(id, self.containers), new_memory(self.run, 0))
        for low, high, key in rows:
            span = Span(low, high)
            if span.low == span.high:
                continue
            if memory is None or span.low >= end:
                memory = found.get(key) or new_memory(self.run, 0)
            end = max(end, span.high)
            if key is None:
                memory.exposed = True
            elif found.setdefault(key, memory) is not memory:
                memory.exposed = (<Memory>found[key]).exposed = True
        return found

    cdef object wrapped(self, x, dict memories, int level):
        if isinstance(x, (StandIn, Proxy)):
            if self.is_nested or level:
                return x
            x = bare(x, 0)
        elif is_float(x) or is_inert(x):
            return x
        key = id(x)
        result = self.standing.get(key)
        if result is not None:
            return result
        result = self.standing[key] = x
        if is_numeric(x):
            if self.wraps_arrays:
                result = new_stand_in(self.run, x, memories.get(key) if memories else None)
        elif type(x) is dict and self.opens(x, level):
            if not self.is_nested:
                self.wrap_values(x, memories, level)
        elif is_tuple(x) and self.opens(x, level):
            items = [self.wrapped(item, memories, level + 1) for item in x]
            if any([new is not old for new, old in zip(items, x)]):
                result = rebuilt(x, items)
        elif self.containers is not None and hooks.container_size(x) is not None:
            result = hooks.proxy(self.run, x, memories.get(key) if memories else None)
        self.standing[key] = result
        return result

    cdef int wrap_values(self, dict x, dict memories, int level) except -1:
        """In the dict itself, so that the caller sees what the function does to it."""
        if self.dicts is None:
            self.dicts, self.swaps = [], []
        self.dicts.append(x)
        for key, old in list(x.items()):
            new = self.wrapped(old, memories, level + 1)
            if new is not old and replace(x, key, old, new):
                self.swaps.append((x, key, old, new))
        return 0

    cdef int restore(self) except -1:
        for x, key, old, new in self.swaps or ():
            replace(x, key, new, old)
        self.swaps = self.standing = None
        return 0


cdef Arguments surveyed(tuple args, dict kwargs):
    cdef Arguments given = Arguments()
    for x in args:
        given.survey(x, 0)
    for x in kwargs.values():
        given.survey(x, 0)
    return given


cdef tuple span_row(x, key):
    cdef Span span = span_of(x)
    return span.low, span.high, key
