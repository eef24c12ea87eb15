# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""The call of a fused function: finding the plan for its arguments, and running it.

Under the limited API each look into a tuple is a function call, so plans are kept as C arrays.
Their pointers to objects are borrowed from the Python plan, which they hold.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GetItem
from libc.stddef cimport ptrdiff_t
from libc.string cimport memcmp, memcpy, memset

from pyops._fuse cimport _interfaces as c

from inspect import Parameter

import numpy as np

c._import_array()
c._import_umath()

cdef enum:
    MAX_INPUTS = 64
    MAX_SYMBOLS = 32  # A function that declares more takes the slower way in.
    KEY_BYTES = MAX_INPUTS * (2 + c.MAX_RANK)
    GIL_WORK = 4096  # As in NumPy, short calls keep the GIL.
    TEMPORARY_BYTES = 1 << 20
    # Kinds of argument, beside NumPy's type numbers.
    SWAPPED = 32
    PYTHON_BOOL = 64
    PYTHON_INT = 65
    PYTHON_FLOAT = 66
    PYTHON_COMPLEX = 67

MAX_PLANS = 64
cdef object FLOAT64 = np.dtype(np.float64)
cdef tuple NUMPY_NUMBERS = (np.number, np.bool_)


def kernels():
    """(name, type characters) for each kernel that no ufunc has."""
    cdef const c.pyops_fuse_kernel* kernel
    rows = []
    while kernel := c.pyops_fuse_kernel_at(len(rows)):
        rows.append(label_of(kernel))
    return rows


cdef tuple label_of(const c.pyops_fuse_kernel* kernel):
    return kernel.name.decode(), (<bytes>kernel.types).decode()


def report(list errors):
    """Warns or raises as np.errstate says: once for each operation, in the function's order."""
    cdef int flags
    merged = {}
    for blame, flags in sorted(errors):
        merged[blame] = merged.get(blame, 0) | flags
    for (_, name), flags in merged.items():
        c.PyUFunc_GiveFloatingpointErrors(
            name.encode(),
            (c.NPY_FPE_DIVIDEBYZERO if flags & c.FE_DIVBYZERO else 0)
            | (c.NPY_FPE_OVERFLOW if flags & c.FE_OVERFLOW else 0)
            | (c.NPY_FPE_UNDERFLOW if flags & c.FE_UNDERFLOW else 0)
            | (c.NPY_FPE_INVALID if flags & c.FE_INVALID else 0))


cdef void* zeros(size_t count, size_t size) except NULL:
    cdef void* memory = PyMem_Calloc(count + 1, size)
    if not memory:
        raise MemoryError
    return memory


cdef struct Inputs:
    int count
    void* objects[MAX_INPUTS]
    char kinds[MAX_INPUTS]
    c.pyops_fuse_array arrays[MAX_INPUTS]


cdef inline c.pyops_fuse_array describe(void* x) noexcept:
    return c.pyops_fuse_array(
        c.PyArray_BYTES(x), c.PyArray_NDIM(x), c.PyArray_DIMS(x), c.PyArray_STRIDES(x))


cdef bint read(tuple values, Inputs* inputs) except -1:
    """False if some value needs converting first."""
    cdef int i, kind
    cdef void* x
    inputs.count = len(values)
    if inputs.count > MAX_INPUTS:
        return False
    for i in range(inputs.count):
        x = inputs.objects[i] = PyTuple_GetItem(values, i)
        inputs.arrays[i].rank = 0
        if c.PyArray_CheckExact(x):
            inputs.arrays[i], kind = describe(x), c.PyArray_TYPE(x)
            if (kind > c.NPY_CDOUBLE and kind != c.NPY_HALF) or kind == c.NPY_LONGDOUBLE:
                return False
            inputs.kinds[i] = kind + (SWAPPED if c.PyArray_ISBYTESWAPPED(x) else 0)
        elif type(<object>x) is float:
            inputs.kinds[i] = PYTHON_FLOAT
        elif type(<object>x) is int:
            inputs.kinds[i] = PYTHON_INT
        elif type(<object>x) is bool:
            inputs.kinds[i] = PYTHON_BOOL
        elif type(<object>x) is complex:
            inputs.kinds[i] = PYTHON_COMPLEX
        else:
            return False
    return True


cdef int read_checked(tuple values, Inputs* inputs) except -1:
    if not read(values, inputs):
        raise ValueError(f"one pass takes up to {MAX_INPUTS} arrays and numbers")
    return 0


cdef int write_key(const Inputs* inputs, char* key, bint one_shape) noexcept:
    """All that a plan depends on: types, and which lengths are equal. Gives the key's size."""
    cdef int i, rank, size = 0, first = 0
    for i in range(inputs.count):
        rank = inputs.arrays[i].rank
        key[size], key[size + 1] = inputs.kinds[i], rank
        if rank and one_shape:
            first = first or i + 1
            memset(key + size + 2, first, rank)
        elif rank:
            c.pyops_fuse_label_axes(inputs.arrays, inputs.count, i, key + size + 2)
        size += 2 + rank
    return size


def key_of(tuple values):
    cdef Inputs inputs
    cdef char key[KEY_BYTES]
    read_checked(values, &inputs)
    return key[:write_key(&inputs, key, False)]


def labels(tuple values):
    """Each input's shape, as pyops._fuse.steps.Labels."""
    shapes, key = [], key_of(values)
    for _ in values:
        shapes.append(tuple(key[2:2 + key[1]]))
        key = key[2 + key[1]:]
    return shapes


cdef struct Labels:
    int rank
    char labels[c.MAX_RANK]


cdef Labels as_labels(tuple shape):
    cdef Labels result
    result.rank = len(shape)
    for i, label in enumerate(shape):
        result.labels[i] = label
    return result


cdef double find_shape(const Labels* labels, const Inputs* inputs, ptrdiff_t* shape) noexcept:
    """Also gives the number of elements, which may be past any integer's range."""
    cdef const c.pyops_fuse_array* x
    cdef double count = 1
    cdef int axis
    for axis in range(labels.rank):
        shape[axis] = 1
        if labels.labels[axis]:
            x = &inputs.arrays[labels.labels[axis] - 1]
            shape[axis] = x.shape[axis - labels.rank + x.rank]
        count = count * shape[axis] if shape[axis] else 0
    return count


cdef object new_array(void* dtype, int size, const c.pyops_fuse_call* call):
    """Its axes lie in memory in the order of the walk."""
    cdef ptrdiff_t strides[c.MAX_RANK]
    cdef size_t stride = size
    cdef int i
    for i in reversed(range(call.rank)):
        strides[call.order[i]] = stride
        stride *= call.shape[call.order[i]]  # NumPy refuses the shape if this wraps.
    Py_INCREF(<object>dtype)
    return c.PyArray_NewFromDescr(
        c.ARRAY_TYPE, dtype, call.rank, <ptrdiff_t*>call.shape, strides, NULL, 0, NULL)


cdef struct Binding:
    int role, place, cell, size
    void* dtype


cdef struct Frame:
    # One call's objects by place, and its cells. A list keeps the new objects alive.
    const Inputs* inputs
    void** objects
    char* cells


cdef inline int put(Frame* frame, list alive, int place, value) except -1:
    alive.append(value)
    frame.objects[place] = <void*>value
    return 0


@cython.final
cdef class Pass:
    """A pyops._fuse.schedule.Pass, ready to run."""

    cdef object source, held
    cdef c.pyops_fuse_pass program
    cdef Labels shape
    cdef Binding* bindings
    cdef int bound, inputs, arrays

    def __cinit__(self, source):
        self.source, self.shape = source, as_labels(source.shape)
        self.held = slots, steps, bindings = (
            source.packed_slots(), source.packed_steps(), source.bindings())
        self.program = c.pyops_fuse_pass(
            len(slots) // sizeof(c.pyops_fuse_slot), len(steps) // sizeof(c.pyops_fuse_step),
            <const c.pyops_fuse_slot*><const char*>slots,
            <const c.pyops_fuse_step*><const char*>steps)
        self.bound = len(bindings)
        self.bindings = <Binding*>zeros(self.bound, sizeof(Binding))
        for i, (role, place, cell, dtype) in enumerate(bindings):
            self.bindings[i] = Binding(role, place, cell, dtype.itemsize, <void*>dtype)
            self.inputs += role == c.INPUT
            self.arrays += cell < 0

    def __dealloc__(self):
        PyMem_Free(self.bindings)

    cdef int run(self, Frame* frame, list alive, bint in_place, list errors, list log) except -1:
        cdef ptrdiff_t shape[c.MAX_RANK]
        cdef int order[c.MAX_RANK]
        cdef int i, status, slots = self.program.slot_count, steps = self.program.step_count
        cdef Binding* slot
        cdef c.pyops_fuse_call call
        cdef double count = find_shape(&self.shape, frame.inputs, shape)
        if count >= 2.0 ** 62:
            raise ValueError("the arguments broadcast to more than 2**62 elements")

        call.rank, call.shape, call.order, call.in_place = self.shape.rank, shape, order, in_place
        call.operands = <c.pyops_fuse_array*>zeros(
            self.bound * sizeof(c.pyops_fuse_array) + (steps + 2 * slots) * sizeof(int)
            + (0 if log is None else steps * sizeof(c.pyops_fuse_kernel)), 1)
        call.ran, call.flags, call.buffered = NULL, <int*>(call.operands + self.bound), NULL
        if log is not None:
            call.ran = <c.pyops_fuse_kernel*>call.flags
            call.flags = <int*>(call.ran + steps)
            call.buffered = call.flags + steps + slots
        try:
            for i in range(self.bound):
                slot = &self.bindings[i]
                if i == self.inputs:
                    c.pyops_fuse_order_axes(call.operands, i, call.rank, shape, order)
                if slot.cell >= 0:
                    call.operands[i].data = frame.cells + slot.cell
                    continue
                if not frame.objects[slot.place]:
                    put(frame, alive, slot.place, new_array(slot.dtype, slot.size, &call))
                call.operands[i] = describe(frame.objects[slot.place])

            if count * (steps + 1) < GIL_WORK:
                status = c.pyops_fuse_run(&self.program, &call)
            else:
                with nogil:
                    status = c.pyops_fuse_run(&self.program, &call)
            if status:
                raise MemoryError

            for i in range(steps + slots):
                if call.flags[i]:
                    errors.append((self.source.blame(i), call.flags[i]))
            for i in range(self.arrays, self.bound):
                slot = &self.bindings[i]
                if slot.role == c.REDUCED and slot.place >= 0:
                    put(frame, alive, slot.place, self.source.reduce_nothing(i) if count == 0
                        else c.PyArray_Scalar(call.operands[i].data, slot.dtype, NULL))
            if log is not None and count:
                log.append(([label_of(call.ran + i) for i in range(steps)],
                            [call.buffered[i] for i in range(self.arrays)]))
        finally:
            PyMem_Free(call.operands)
        return 0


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


cdef struct Rule:
    # With no axis, a rule checks the argument's rank alone.
    int argument, rank, axis, symbol
    bint by_default


cdef class Caller:
    """The usual call, with no Python code in its way. Any other goes to the subclass's _call."""

    cdef Plans plans
    cdef tuple names, defaults, captured
    cdef int arguments, least_named, most_positional, rule_count, common_rank
    cdef bint several, captures
    cdef Rule* rules

    def __dealloc__(self):
        PyMem_Free(self.rules)

    def _enable(self, Plans plans, parameters, tuple captured, bint several, declared):
        """Called once. `declared` holds pyops._fuse.dims.Declaration."""
        self.names, self.arguments = tuple([p.name for p in parameters]), len(parameters)
        self.defaults = tuple([p.default for p in parameters])
        self.least_named = sum([p.kind == p.POSITIONAL_ONLY for p in parameters])
        self.most_positional = sum([p.kind != p.KEYWORD_ONLY for p in parameters])
        self.captured, self.captures, self.several = captured, len(captured), several
        rules = [(d, axis, s) for d in declared for axis, s in [(-1, None), *d.symbols]]
        self.rules, self.rule_count = <Rule*>zeros(len(rules), sizeof(Rule)), len(rules)
        numbers = {None: -1}
        for i, (d, axis, symbol) in enumerate(rules):
            number = numbers.setdefault(symbol, len(numbers) - 1)
            rank = -1 if d.rank is None else d.rank
            self.rules[i] = Rule(d.argument, rank, axis, number, d.by_default)
        alike = len({d.symbols for d in declared}) == 1
        self.common_rank = len(declared[0].symbols) if alike else -1
        self.plans = plans if len(numbers) <= MAX_SYMBOLS else None

    cdef int check_dims(self, const Inputs* inputs) noexcept:
        """-1 if the declarations are broken. 1 if they give every array one shape, else 0."""
        cdef ptrdiff_t lengths[MAX_SYMBOLS]
        cdef const c.pyops_fuse_array* x
        cdef const Rule* rule
        cdef int i, others = 0
        memset(lengths, -1, sizeof(lengths))
        for i in range(inputs.count):
            others += inputs.arrays[i].rank > 0
        for i in range(self.rule_count):
            rule = &self.rules[i]
            x = &inputs.arrays[rule.argument]
            if rule.by_default and x.rank == 0:
                continue
            if rule.axis >= x.rank or 0 <= rule.rank != x.rank:
                return -1
            if rule.axis < 0:
                others -= 0 < x.rank == self.common_rank
            elif 0 <= lengths[rule.symbol] != x.shape[rule.axis]:
                return -1
            else:
                lengths[rule.symbol] = x.shape[rule.axis]
        return others == 0

    cdef tuple bind(self, tuple args, dict kwargs, int unused):
        """All of the arguments in order, or None."""
        cdef int i
        more = []
        for i in range(len(args), self.arguments):
            if i >= self.least_named and self.names[i] in kwargs:
                more.append(kwargs[self.names[i]])
                unused -= 1
            elif self.defaults[i] is Parameter.empty:
                return None
            else:
                more.append(self.defaults[i])
        return None if unused else args + tuple(more)

    cdef object try_call(self, tuple values, dict kwargs):
        cdef Inputs inputs
        cdef int given = len(values), named = len(kwargs), one_shape = 0, in_place = 0
        cdef tuple outs = None
        cdef Plan plan
        if named and "out" in kwargs:
            out, named = kwargs["out"], named - 1
            outs = out if out is None or type(out) is tuple else (out,)
        if given > self.most_positional:
            return None
        if named or given < self.arguments:
            values = self.bind(values, kwargs, named)
            if values is None:
                return None
        if self.captures:
            values += self.captured
        if not read(values, &inputs):
            values = tuple([
                c.PyArray_FromScalar(x, NULL) if isinstance(x, NUMPY_NUMBERS) else x
                for x in values])
            if not read(values, &inputs):
                return None
        if self.rule_count:
            one_shape = self.check_dims(&inputs)
        plan = self.plans.find(&inputs, one_shape) if one_shape >= 0 else None
        if plan is None:
            return None
        plan = plan.choose(&inputs)
        if outs is not None:
            in_place = plan.takes(&inputs, outs)
        if in_place < 0:
            return None
        errors = []
        results = plan.execute(&inputs, outs, in_place, errors, None, self.several)
        if errors:
            report(errors)
        return results

    def __call__(self, /, *args, **kwargs):
        results = None if self.plans is None else self.try_call(args, kwargs)
        return self._call(args, kwargs) if results is None else results
