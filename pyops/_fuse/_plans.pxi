# A schedule in the form that runs, and the cache of those.
#
# Under the limited API each look into a tuple is a function call, so plans are kept as C arrays.
# Their pointers to objects are borrowed from the schedule, which they hold.

cdef enum:
    TEMPORARY_BYTES = 1 << 20

MAX_PLANS = 64
cdef object FLOAT64 = np.dtype(np.float64)


cdef struct Arithmetic:
    void* function
    int first, second, place
    void* expected


cdef struct Result:
    int place
    void* dtype
    Labels shape


cdef bint is_plain(void* x) noexcept:
    return c.PyArray_CheckExact(x) and c.PyArray_IS_C_CONTIGUOUS(x)


cdef bint are_apart(void* a, void* b) noexcept:
    """For contiguous arrays only."""
    return (c.PyArray_BYTES(a) + c.PyArray_NBYTES(a) <= c.PyArray_BYTES(b)
            or c.PyArray_BYTES(b) + c.PyArray_NBYTES(b) <= c.PyArray_BYTES(a))


@cython.final
cdef class Plan:
    """A pyops._fuse.schedule.Schedule, ready to run on inputs with the key that it was made for.

    `frugal` makes the plan to use when this one's temporary arrays would be too large.
    """

    cdef readonly object source
    cdef object frugal
    cdef tuple passes
    cdef list temporaries
    cdef bint in_one_pass
    cdef int objects, cells, call_count, load_count, result_count, pass_count
    cdef char* start  # the objects and the cells that a call starts with
    cdef Arithmetic* calls
    cdef Binding* loads
    cdef Result* results

    def __cinit__(self, source, frugal):
        cdef int i
        self.source, self.frugal, self.in_one_pass = source, frugal, source.in_one_pass
        self.passes = tuple([Pass(one) for one in source.passes])
        self.temporaries, self.pass_count = source.temporaries or None, len(source.passes)
        self.objects, self.cells = len(source.objects), len(source.cells)
        self.start = <char*>zeros(self.objects * sizeof(void*) + self.cells, 1)
        for i, x in enumerate(source.objects):
            (<void**>self.start)[i] = NULL if x is None else <void*>x
        cells = bytes(source.cells)
        memcpy(self.start + self.objects * sizeof(void*), <const char*>cells, len(cells))
        self.call_count, self.load_count = len(source.calls), len(source.loads)
        self.calls = <Arithmetic*>zeros(self.call_count, sizeof(Arithmetic))
        for i, (function, first, second, place, expected) in enumerate(source.calls):
            self.calls[i] = Arithmetic(<void*>function, first, second, place, <void*>expected)
        self.loads = <Binding*>zeros(self.load_count, sizeof(Binding))
        for i, (cell, place, dtype) in enumerate(source.loads):
            self.loads[i] = Binding(0, place, cell, dtype.itemsize, <void*>dtype)
        self.result_count = len(source.results)
        self.results = <Result*>zeros(self.result_count, sizeof(Result))
        for i, value in enumerate(source.results):
            dtype = value.dtype
            self.results[i].place, self.results[i].dtype = source.places[i], <void*>dtype
            self.results[i].shape = as_labels(value.shape)

    def __dealloc__(self):
        PyMem_Free(self.start)
        PyMem_Free(self.calls)
        PyMem_Free(self.loads)
        PyMem_Free(self.results)

    cdef Plan choose(self, const Inputs* inputs):
        cdef ptrdiff_t lengths[c.MAX_RANK]
        cdef Labels shape
        cdef double size = 0
        if self.temporaries is None:
            return self
        for value in self.temporaries:
            shape = as_labels(value.shape)
            size += find_shape(&shape, inputs, lengths) * value.dtype.itemsize
        return self.frugal() if size > TEMPORARY_BYTES else self

    cdef bint compute_numbers(self, Frame* frame, list alive) except -1:
        """Python's own arithmetic. False if it takes another turn than the plan was made for."""
        cdef Arithmetic* call
        cdef int i
        for i in range(self.call_count):
            call = &self.calls[i]
            function, first = <object>call.function, <object>frame.objects[call.first]
            if call.second < 0:
                value = function(first)
            else:
                value = function(first, <object>frame.objects[call.second])
            if type(value) is not <object>call.expected and <void*>value != call.expected:
                return False
            put(frame, alive, call.place, value)
        return True

    cdef int load_cells(self, Frame* frame) except -1:
        cdef int i
        cdef void* x
        cdef char* cell
        for i in range(self.load_count):
            x = frame.objects[self.loads[i].place]
            cell = frame.cells + self.loads[i].cell
            if c.PyArray_CheckExact(x):
                memcpy(cell, c.PyArray_BYTES(x), c.PyArray_ITEMSIZE(x))
            elif self.loads[i].dtype == <void*>FLOAT64 and type(<object>x) is float:
                (<double*>cell)[0] = <object>x
            else:
                c.PyArray_Pack(self.loads[i].dtype, cell, x)
        return 0

    cdef object execute(self, const Inputs* inputs, tuple outs, bint in_place, list errors,
                        list log, bint several):
        """None unless the plan holds. Then the results; or True, with no list for `errors`."""
        cdef size_t rest = self.objects * sizeof(void*) + self.cells
        cdef Frame frame
        cdef list alive = []
        cdef int i
        frame.inputs = inputs
        frame.objects = <void**>zeros(inputs.count * sizeof(void*) + rest, 1)
        frame.cells = <char*>(frame.objects + inputs.count + self.objects)
        try:
            memcpy(frame.objects, inputs.objects, inputs.count * sizeof(void*))
            memcpy(frame.objects + inputs.count, self.start, rest)
            if not self.compute_numbers(&frame, alive):
                return None
            if errors is None:
                return True
            self.load_cells(&frame)
            for i in range(0 if outs is None else self.result_count):
                if outs[i] is not None:
                    frame.objects[self.results[i].place] = PyTuple_GetItem(outs, i)
            for i in range(self.pass_count):
                (<Pass>PyTuple_GetItem(self.passes, i)).run(&frame, alive, in_place, errors, log)
            if not several:
                return self.result(&frame, 0, outs)
            return tuple([self.result(&frame, i, outs) for i in range(self.result_count)])
        finally:
            PyMem_Free(frame.objects)

    cdef object result(self, const Frame* frame, int i, tuple outs):
        cdef void* x = frame.objects[self.results[i].place]
        if self.results[i].shape.rank or (outs is not None and outs[i] is not None):
            return <object>x
        return (<object>x)[()]

    cdef int takes(self, const Inputs* inputs, tuple outs) except -2:
        """-1 unless `outs` are plainly fit to write. Otherwise whether one is also an input."""
        cdef ptrdiff_t shape[c.MAX_RANK]
        cdef int i, j, rank, in_place = 0
        cdef void* out
        cdef void* x
        if len(outs) != self.result_count or not self.in_one_pass:
            return -1
        for i in range(self.result_count):
            out, rank = PyTuple_GetItem(outs, i), self.results[i].shape.rank
            find_shape(&self.results[i].shape, inputs, shape)
            if not (is_plain(out) and c.PyArray_ISWRITEABLE(out) and c.PyArray_NDIM(out) == rank
                    and c.PyArray_DESCR(out) == self.results[i].dtype
                    and not (rank and memcmp(shape, c.PyArray_DIMS(out), rank * sizeof(shape[0])))):
                return -1
            for j in range(i):
                if not are_apart(out, PyTuple_GetItem(outs, j)):
                    return -1
            for j in range(inputs.count):
                x = inputs.objects[j]
                if x == out:
                    in_place = 1
                elif c.PyArray_CheckExact(x) and not (is_plain(x) and are_apart(out, x)):
                    return -1
        return in_place

    def holds_for(self, tuple values):
        cdef Inputs inputs
        read_checked(values, &inputs)
        return self.execute(&inputs, None, False, None, None, True) is not None

    def for_sizes(self, tuple values):
        cdef Inputs inputs
        read_checked(values, &inputs)
        return self.choose(&inputs)

    def run(self, tuple values, tuple outs, bint in_place, list errors not None, list log):
        """The results. `outs` is None, or has a fit array or None for each."""
        cdef Inputs inputs
        read_checked(values, &inputs)
        return list(self.execute(&inputs, outs, in_place, errors, log, True))


cdef class Plans:
    """The plans of one graph, of which it keeps the last MAX_PLANS."""

    cdef readonly dict cache
    cdef Plan last
    cdef int last_size
    cdef char last_key[KEY_BYTES]

    def __init__(self):
        self.cache = {}

    def keep(self, key, Plan plan):
        self.last, self.cache[key] = None, plan
        for old in list(self.cache)[:max(0, len(self.cache) - MAX_PLANS)]:
            self.cache.pop(old, None)

    cdef Plan find(self, const Inputs* inputs, bint one_shape):
        cdef char key[KEY_BYTES]
        cdef int size = write_key(inputs, key, one_shape)
        if self.last is None or size != self.last_size or memcmp(key, self.last_key, size):
            plan = self.cache.get(key[:size])
            memcpy(self.last_key, key, size)
            self.last_size, self.last = size, plan
            return plan
        return self.last
