# Hands a call to NumPy, or to another library: arrays for stand-ins, and stand-ins for its results.

cdef enum:
    MOST_LEVELS = 64  # of lists and tuples, which is NumPy's limit too

# What a call may do with the arrays that it is given, beside reading them and writing `out`.
cpdef enum Effect:
    READS
    WRITES
    KEEPS

cdef frozenset INERT = frozenset(
    {type(None), type(...), bool, int, float, complex, str, bytes, slice, range, type, np.ufunc})


cdef inline bint is_inert(x) noexcept:
    """Whether it can neither hold an array nor run the program's code."""
    return type(x) in INERT or c.is_dtype(x) or (
        c.is_numpy_scalar(x) and type(x) in SCALAR_TYPES)


cdef inline object fresh(Run run, array):
    """The stand-in for an array that nothing else refers to."""
    if c.size_of(array) < run.threshold:
        return new_stand_in(run, array, None)
    return new_stand_in(run, array, new_memory(run, c.size_of(array) * c.itemsize_of(array)))


cdef object rebuilt(old, list items):
    """A list or tuple of the kind of `old`."""
    if type(old) is list:
        return items
    return tuple(items) if type(old) is tuple else tuple.__new__(type(old), items)


cdef inline bint is_row(x) except -1:
    """A list, a tuple or a named tuple."""
    return type(x) is tuple or type(x) is list or (
        isinstance(x, tuple) and hasattr(type(x), "_fields") and not hasattr(x, "__dict__"))


@cython.final
cdef class Handover:
    """The arrays that one call is given."""

    cdef Run run
    cdef list stand_ins, plain
    cdef dict given  # what was given, by the id of its array
    cdef bint is_opaque  # Something was given that may keep an array, or hand it to the program.

    def __cinit__(self):
        self.stand_ins, self.plain, self.given = [], [], {}

    cdef object opened(self, x, int level):
        if type(x) is StandIn:
            self.run = run_of(x, self.run)
            self.stand_ins.append(x)
            array = (<StandIn>x).computed()
            self.given[id(array)] = x
            return array
        if is_inert(x):
            return x
        if c.is_array(x):
            self.plain.append(x)
            self.given.setdefault(id(x), x)
            self.is_opaque |= c.type_of(x) == c.NPY_OBJECT
            return x
        if is_row(x) and level < MOST_LEVELS:
            count = len(self.stand_ins)
            items = [self.opened(item, level + 1) for item in x]
            return x if count == len(self.stand_ins) and not self.is_opaque else rebuilt(x, items)
        self.is_opaque = True
        return x._pyops_real() if isinstance(x, Proxy) else x

    cdef int expose(self) except -1:
        for s in self.stand_ins:
            (<StandIn>s).release()
        return 0

    cdef object adopted(self, x, int level):
        cdef StandIn s
        cdef Span span
        if not c.is_array(x):
            if is_row(x) and level < MOST_LEVELS:
                return rebuilt(x, [self.adopted(item, level + 1) for item in x])
            if not is_inert(x):
                self.expose()
            return x
        if id(x) in self.given:
            return self.given[id(x)]
        if not is_numeric(x):
            if c.base_of(x) or c.type_of(x) == c.NPY_OBJECT:
                self.expose()
            return x
        if self.run is None or not c.size_of(x):
            return x
        if not c.base_of(x) and not self.is_opaque:
            s = fresh(self.run, x)
        else:
            span = span_of(x)
            for s in self.stand_ins:
                if meet(span, span_of(s.array)):
                    return new_stand_in(s.run, x, s.memory)
            is_shared = self.is_opaque or any([meet(span, span_of(a)) for a in self.plain])
            s = new_stand_in(self.run, x, None) if is_shared else fresh(self.run, x)
        if level:  # A later result may be a view of the same array.
            self.stand_ins.append(s)
            self.given[id(x)] = s
        return s


cdef object NOT_SIMPLE = object()


cdef object forward_simply(function, tuple args):
    """For a function that only reads: NOT_SIMPLE, unless `args` are just arrays and settings."""
    cdef Run run = None
    cdef Handover given
    cdef Py_ssize_t i, count = len(args)
    cdef PyObject* x
    cdef tuple real = PyTuple_New(count)
    for i in range(count):
        x = PyTuple_GetItem(args, i)
        if type(<object>x) is StandIn:
            if run is None:
                run = (<StandIn>x).run
            x = ready(x, run, False) if (<StandIn>x).run is run else NULL
        elif not (is_int(<object>x) or is_numeric(<object>x) or is_inert(<object>x)
                  or is_shape(<object>x)):
            x = NULL
        if not x:
            return NOT_SIMPLE
        Py_INCREF(<object>x)
        PyTuple_SetItem(real, i, <object>x)
    if run is None or run.log is not None or not run.is_open:
        return NOT_SIMPLE
    result = PyObject_CallObject(function, real)
    if is_numeric(result):
        for i in range(count):
            if PyTuple_GetItem(real, i) == <PyObject*>result:
                return args[i]
        if not c.base_of(result):
            return fresh(run, result)
        if type(args[0]) is StandIn and meet(span_of(result), span_of(real[0])):
            return new_stand_in(run, result, (<StandIn>args[0]).memory)
    elif type(result) in SCALAR_TYPES or is_inert(result):
        return result
    given = Handover()
    given.opened(args, 0)
    return given.adopted(result, 0)


cdef bint is_shape(x) except -1:
    return type(x) is tuple and all([is_int(item) for item in <tuple>x])


cpdef object forward(function, tuple args, dict kwargs, Effect effect, name=None):
    """`function(*args, **kwargs)` on real arrays. explain() lists it under `name`, or its own."""
    cdef Py_ssize_t first_out
    cdef Handover given
    with cython.critical_section(LOCK):
        if effect == READS and not kwargs:
            result = forward_simply(function, args)
            if result is not NOT_SIMPLE:
                return result
        given = Handover()
        args = tuple([given.opened(x, 0) for x in args])
        if kwargs:
            kwargs = dict(kwargs)
            for key, value in list(kwargs.items()):
                first_out = len(given.stand_ins)
                kwargs[key] = given.opened(value, 0)
                if key == "out":
                    for s in given.stand_ins[first_out:]:
                        (<StandIn>s).writable()
        if effect == KEEPS or given.is_opaque:
            given.expose()
        elif effect == WRITES:
            for s in given.stand_ins:
                (<StandIn>s).writable()
        if given.run is not None:
            given.run.log_interruption(function if name is None else name)
        return given.adopted(function(*args, **kwargs) if kwargs else function(*args), 0)
