# What the body of a fused function gets for an array. pyops._fuse.stand_in adds its methods.

cdef Operation ADD = Operation(np.add), SUBTRACT = Operation(np.subtract)
cdef Operation MULTIPLY = Operation(np.multiply), DIVIDE = Operation(np.divide)
cdef Operation FLOOR_DIVIDE = Operation(np.floor_divide), REMAINDER = Operation(np.remainder)
cdef Operation LEFT_SHIFT = Operation(np.left_shift), RIGHT_SHIFT = Operation(np.right_shift)
cdef Operation AND = Operation(np.bitwise_and), OR = Operation(np.bitwise_or)
cdef Operation XOR = Operation(np.bitwise_xor), INVERT = Operation(np.invert)
cdef Operation NEGATIVE = Operation(np.negative), POSITIVE = Operation(np.positive)
cdef Operation ABSOLUTE = Operation(np.absolute), POWER = Operation(np.power)
cdef Operation SQUARE = Operation(np.square), SQRT = Operation(np.sqrt)
cdef Operation RECIPROCAL = Operation(np.reciprocal)
cdef object GETITEM = operator.getitem, SETITEM = operator.setitem, MATMUL = operator.matmul
cdef object ITEMGETTER = operator.itemgetter, TRANSPOSE = np.transpose
cdef dict OPERATORS = vars(operator)
cdef dict COMPARISONS = {
    Py_EQ: (Operation(np.equal), operator.eq),
    Py_NE: (Operation(np.not_equal), operator.ne),
    Py_LT: (Operation(np.less), operator.lt),
    Py_LE: (Operation(np.less_equal), operator.le),
    Py_GT: (Operation(np.greater), operator.gt),
    Py_GE: (Operation(np.greater_equal), operator.ge),
}


cdef object operate(Operation operation, str name, x, y):
    """`name` is the operator's in the operator module, for NumPy to decide what it means."""
    if HAS_NO_GIL:
        with cython.critical_section(LOCK):
            result = apply_to_two(operation, x, y, None)
    else:
        result = apply_to_two(operation, x, y, None)
    return forward(OPERATORS[name], (x, y), None, READS) if result is None else result


cdef object operate_on_one(Operation operation, str name, x):
    with cython.critical_section(LOCK):
        result = apply(operation, (x,), None)
    return forward(OPERATORS[name], (x,), None, READS) if result is None else result


cdef object update(Operation operation, str name, StandIn x, other):
    with cython.critical_section(LOCK):
        result = None if operation is None else apply_to_two(operation, x, other, x)
        if result is None:
            x.writable()
            return forward(OPERATORS[name], (x, other), None, READS)
        return result


cdef object power(StandIn x, exponent, out):
    """With the short cuts of NumPy's own `**`."""
    cdef int code
    cdef bint is_inexact
    with cython.critical_section(LOCK):
        code = code_of(x) & ~SWAPPED
        is_inexact = code >= c.NPY_FLOAT
        if code == c.NPY_BOOL:  # The result's type depends on the release of NumPy.
            return None
        if type(exponent) is int or (is_inexact and is_float(exponent)):
            if exponent == 2:
                return apply(SQUARE, (x,), out)
            if is_inexact and (exponent == 0.5 or exponent == -1):
                return apply(RECIPROCAL if exponent == -1 else SQRT, (x,), out)
        return apply_to_two(POWER, x, exponent, out)


# For each of NumPy's functions, what pyops._fuse.functions.harmless_arguments gives.
cdef dict readers = {}


cdef inline bint is_basic_item(key) noexcept:
    return (type(key) is int or type(key) is slice or key is None or key is Ellipsis
            or c.is_numpy_integer(key))


cdef bint is_basic(key) except -1:
    """Whether the index gives a view or one element."""
    if type(key) is not tuple:
        return is_basic_item(key)
    for item in <tuple>key:
        if not is_basic_item(item):
            return False
    return True


cdef bint is_constant(key) except -1:
    if type(key) is slice:
        key = key.start, key.stop, key.step
    return all([is_constant(item) for item in key]) if type(key) is tuple else is_inert(key)


cdef object new_stand_in(Run run, array, Memory memory):
    """An empty array stays itself: as an index, NumPy would take any other for integers."""
    if array is not None and not c.size_of(array):
        return array
    cdef StandIn s = StandIn.__new__(StandIn)
    s.run = run
    run.alive += 1
    if array is not None:
        s.array = array
    if memory is not None:
        s.memory = memory
        memory.users += 1
    return s


@cython.final
@cython.no_gc
cdef class StandIn:
    """It has no `array` if it is the whole of a postponed value. A view may have a `path`."""

    cdef Run run
    cdef Memory memory
    cdef object array
    cdef tuple path  # functions that make this view, or "real" or "imag"
    cdef object __weakref__

    def __init__(self, *_args, **_kwargs):
        raise TypeError("only a fused function makes stand-ins: call np.ndarray for an array")

    def __dealloc__(self):
        if self.run is None:
            return
        if HAS_NO_GIL:
            with cython.critical_section(LOCK):
                self.leave()
        else:
            self.leave()

    cdef inline void leave(self) noexcept:
        self.run.alive -= 1
        if self.memory is not None:
            self.memory.users -= 1
            if not self.memory.users:
                self.memory.orphan()
                self.memory.drop_if_unused()

    cdef inline bint waits(self) noexcept:
        return self.memory is not None and self.memory.node is not None

    cdef inline object real(self):
        """The array, whose elements may not be there yet."""
        if self.array is not None:
            return self.array
        if self.waits():
            return self.memory.home()
        self.array = self.memory.array
        return self.array

    cdef inline object computed(self):
        """The array, to read."""
        if self.memory is not None:
            self.run.prepare(self.memory, NULL)
        return self.real()

    cdef object writable(self):
        if self.memory is not None:
            self.run.prepare(self.memory, &EVERYWHERE)
        return self.real()

    cdef object release(self):
        """The array, for code that may do anything with it, at any time."""
        if self.memory is not None:
            self.run.expose(self.memory)
        return self.computed()

    cdef object view(self, array, step):
        """For `array`, a view of real() that `step` makes."""
        cdef StandIn s
        if not self.run.is_open:
            self.computed()
        if not (self.run.is_open and c.size_of(array)):
            return array
        s = new_stand_in(self.run, array, self.memory)
        if self.waits():
            self.memory.views += self.array is None
            if self.array is None or self.path is not None:
                s.path = (step,) if self.array is None else self.path + (step,)
        return s

    cdef Node through(self, tuple path, Layout layout):
        cdef Node node = self.memory.node
        views = [step for step in path if type(step) is not str]
        if views:
            node = seen_through(node, hooks.chained(views), node.layout, layout, {})
        for step in path:
            if type(step) is str:
                node = along(hooks.part_route(step, node.type), node, layout, node.blame)
        return node

    @property
    def __class__(self):
        return <object>c.ARRAY_TYPE

    @property
    def T(self):
        array = outline(self).T
        with cython.critical_section(LOCK):
            return self.view(array, TRANSPOSE)

    def __array_function__(self, function, kinds, tuple args, dict kwargs):
        cdef bint is_tiny
        harmless = readers.get(function)
        if harmless is None:  # An entry is never replaced, since another thread may be reading it.
            harmless = readers.setdefault(function, hooks.harmless_arguments(function))
        with cython.critical_section(LOCK):
            is_tiny = self.array is not None and c.size_of(self.array) < self.run.threshold
            if not kwargs and len(args) <= <Py_ssize_t>(<tuple>harmless)[<int>is_tiny]:
                result = forward_simply(function, args)
                if result is not NOT_SIMPLE:
                    return result
        only_arrays = all([kind is StandIn or kind is np.ndarray for kind in kinds])
        return hooks.call_function(function, only_arrays, args, kwargs)

    @property
    def shape(self):
        with cython.critical_section(LOCK):
            if self.array is None and self.waits():
                layout = self.memory.node.layout
                return tuple([layout.shape[axis] for axis in range(layout.rank)])
            array = self.real()
        return array.shape

    @property
    def dtype(self):
        with cython.critical_section(LOCK):
            if self.array is None and self.waits():
                return <object>DTYPES[self.memory.node.type]
            return <object>c.dtype_of(self.real())

    @property
    def ndim(self):
        with cython.critical_section(LOCK):
            return geometry(self).rank

    @property
    def size(self):
        with cython.critical_section(LOCK):
            return elements_in(self)

    def __len__(self):
        cdef c.pyops_fuse_array shape
        with cython.critical_section(LOCK):
            shape = geometry(self)
            return shape.shape[0] if shape.rank else len(self.real())

    def __iter__(self):
        cdef int rank
        with cython.critical_section(LOCK):
            rank = geometry(self).rank
            if not rank or (rank == 1 and self.memory is None):
                return iter(self.real())
        return Items(self)

    def __getitem__(self, key):
        with cython.critical_section(LOCK):
            if not is_basic(key):
                result = looked_up(self, key)
                if result is not None:
                    return result
                return forward(GETITEM, (self, key), None, READS, "indexing with an array")
            if self.memory is None or (self.memory.node is None and self.run.waiting is None):
                result = self.real()[key]
                return self.view(result, None) if c.is_array(result) else result
            if not is_constant(key):  # The view may be made again later, of each operand.
                self.computed()
            result = self.real()[key]
            if c.is_array(result):
                return self.view(result, ITEMGETTER(key))
            if self.waits():
                self.run.log_interruption("reading one element")
            return self.computed()[key]

    def __setitem__(self, key, value):
        cdef Span span
        with cython.critical_section(LOCK):
            if not (is_basic(key) and (is_float(value) or type(value) is StandIn or is_inert(value)
                                       or is_numeric(value))):
                self.writable()
                forward(SETITEM, (self, key, value), None, READS, "assignment")
                return
            if type(value) is StandIn:
                if (<StandIn>value).waits() and (<StandIn>value).run is self.run:
                    part = self.computed()[key]
                    if c.is_array(part) and c.size_of(part):
                        if assign(new_stand_in(self.run, part, self.memory), value):
                            return
                value = (<StandIn>value).computed()
            if self.memory is not None:
                self.computed()
                if self.memory.readers:
                    part = self.real()[key]
                    span = EVERYWHERE
                    if c.is_array(part):
                        span = span_of(part)
                    self.run.prepare(self.memory, &span)
            self.real()[key] = value

    def __delitem__(self, key):
        with cython.critical_section(LOCK):
            del self.real()[key]

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        with cython.critical_section(LOCK):
            self.run.log_interruption("conversion to a NumPy array")
            self.run.has_lent = True
            c.lend(self.release(), buffer, flags)

    def __richcmp__(self, other, int op):
        operation, function = COMPARISONS[op]
        with cython.critical_section(LOCK):
            result = apply_to_two(operation, self, other, None)
        return forward(function, (self, other), None, READS) if result is None else result

    def __pow__(self, other, modulus):
        result = power(self, other, None) if modulus is None else NotImplemented
        return forward(operator.pow, (self, other), None, READS) if result is None else result

    def __rpow__(self, other, modulus):
        return operate(POWER, "pow", other, self) if modulus is None else NotImplemented

    def __ipow__(self, other, _modulus):
        result = power(self, other, self)
        return update(None, "ipow", self, other) if result is None else result

    def __add__(self, other):
        return operate(ADD, "add", self, other)

    def __radd__(self, other):
        return operate(ADD, "add", other, self)

    def __iadd__(self, other):
        return update(ADD, "iadd", self, other)

    def __sub__(self, other):
        return operate(SUBTRACT, "sub", self, other)

    def __rsub__(self, other):
        return operate(SUBTRACT, "sub", other, self)

    def __isub__(self, other):
        return update(SUBTRACT, "isub", self, other)

    def __mul__(self, other):
        return operate(MULTIPLY, "mul", self, other)

    def __rmul__(self, other):
        return operate(MULTIPLY, "mul", other, self)

    def __imul__(self, other):
        return update(MULTIPLY, "imul", self, other)

    def __truediv__(self, other):
        return operate(DIVIDE, "truediv", self, other)

    def __rtruediv__(self, other):
        return operate(DIVIDE, "truediv", other, self)

    def __itruediv__(self, other):
        return update(DIVIDE, "itruediv", self, other)

    def __floordiv__(self, other):
        return operate(FLOOR_DIVIDE, "floordiv", self, other)

    def __rfloordiv__(self, other):
        return operate(FLOOR_DIVIDE, "floordiv", other, self)

    def __ifloordiv__(self, other):
        return update(FLOOR_DIVIDE, "ifloordiv", self, other)

    def __mod__(self, other):
        return operate(REMAINDER, "mod", self, other)

    def __rmod__(self, other):
        return operate(REMAINDER, "mod", other, self)

    def __imod__(self, other):
        return update(REMAINDER, "imod", self, other)

    def __lshift__(self, other):
        return operate(LEFT_SHIFT, "lshift", self, other)

    def __rlshift__(self, other):
        return operate(LEFT_SHIFT, "lshift", other, self)

    def __ilshift__(self, other):
        return update(LEFT_SHIFT, "ilshift", self, other)

    def __rshift__(self, other):
        return operate(RIGHT_SHIFT, "rshift", self, other)

    def __rrshift__(self, other):
        return operate(RIGHT_SHIFT, "rshift", other, self)

    def __irshift__(self, other):
        return update(RIGHT_SHIFT, "irshift", self, other)

    def __and__(self, other):
        return operate(AND, "and_", self, other)

    def __rand__(self, other):
        return operate(AND, "and_", other, self)

    def __iand__(self, other):
        return update(AND, "iand", self, other)

    def __or__(self, other):
        return operate(OR, "or_", self, other)

    def __ror__(self, other):
        return operate(OR, "or_", other, self)

    def __ior__(self, other):
        return update(OR, "ior", self, other)

    def __xor__(self, other):
        return operate(XOR, "xor", self, other)

    def __rxor__(self, other):
        return operate(XOR, "xor", other, self)

    def __ixor__(self, other):
        return update(XOR, "ixor", self, other)

    def __neg__(self):
        return operate_on_one(NEGATIVE, "neg", self)

    def __pos__(self):
        return operate_on_one(POSITIVE, "pos", self)

    def __abs__(self):
        return operate_on_one(ABSOLUTE, "abs", self)

    def __invert__(self):
        return operate_on_one(INVERT, "invert", self)

    def __matmul__(self, other):
        return forward(MATMUL, (self, other), None, READS)

    def __rmatmul__(self, other):
        return forward(MATMUL, (other, self), None, READS)

    def __imatmul__(self, other):
        return update(None, "imatmul", self, other)

    def __divmod__(self, other):
        return forward(divmod, (self, other), None, READS)

    def __rdivmod__(self, other):
        return forward(divmod, (other, self), None, READS)


cdef object array_ufunc(PyObject* _self, PyObject** args, Py_ssize_t count, PyObject* keywords):
    """StandIn.__array_ufunc__. As a def, it would make a tuple and a dict for each call."""
    cdef Operation operation
    cdef Py_ssize_t i
    if count < 2:
        raise TypeError("__array_ufunc__ takes a ufunc, a method and the inputs")
    is_call = not c.PyUnicode_CompareWithASCIIString(<str?>args[1], "__call__")
    options = out = None
    if keywords:
        options = {name: <object>args[count + i] for i, name in enumerate(<tuple>keywords)}
        outs = options.get("out", ())
        if len(options) == 1 == len(outs):
            out = outs[0]
    if is_call and count - 2 <= MAX_OPERANDS and (out is not None or not options):
        with cython.critical_section(LOCK):
            operation = operation_of(<object>args[0])
            if operation is not None and operation.inputs == count - 2:
                result = apply_to(operation, args + 2, count - 2, out)
                if result is not None:
                    return result
    ufunc, method = <object>args[0], <object>args[1]
    return forward(ufunc if is_call else getattr(ufunc, method),
                   tuple([<object>args[i] for i in range(2, count)]), options,
                   WRITES if method == "at" else READS)


cdef c.PyMethodDef ARRAY_UFUNC
ARRAY_UFUNC.ml_name, ARRAY_UFUNC.ml_meth = "__array_ufunc__", <c.PyCFunction><void*>array_ufunc
ARRAY_UFUNC.ml_flags = c.METH_FASTCALL | c.METH_KEYWORDS
setattr(StandIn, "__array_ufunc__", c.PyDescr_NewMethod(<void*>StandIn, &ARRAY_UFUNC))


@cython.final
cdef class Items:
    """Each is read when its turn comes, since the loop may write the later ones."""

    cdef StandIn source
    cdef Py_ssize_t index

    def __cinit__(self, StandIn source):
        self.source = source

    def __iter__(self):
        return self

    def __next__(self):
        with cython.critical_section(LOCK):
            if self.index >= len(self.source):
                raise StopIteration
            self.index += 1
            return self.source[self.index - 1]
