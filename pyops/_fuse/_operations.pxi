# Finds the rule for an elementwise operation. None means that NumPy must do it.


@cython.final
cdef class Rule:
    """A pyops._fuse.rules.Kernel, or the function that composes the operation of others."""

    cdef int kernel, cost, result
    cdef int types[MAX_OPERANDS]
    cdef bint is_numpys
    cdef bytes name
    cdef object composition, wants_own_errors

    def __cinit__(self, source):
        if callable(source):
            self.composition, self.kernel = source, -1
            return
        self.kernel, self.cost, self.result = source.number, source.cost, source.result
        self.name = None if source.wants_own_errors else source.name.encode()
        self.wants_own_errors, self.is_numpys = source.wants_own_errors, source.is_numpys
        for i, code in enumerate(source.operands):
            self.types[i] = code


@cython.final
cdef class Operation:
    """An elementwise function, with its rule for each combination of type codes."""

    cdef object function
    cdef dict rules
    cdef int inputs, last_key, former_key
    cdef Rule last, former

    def __cinit__(self, function):
        self.function, self.rules, self.last_key, self.former_key = function, {}, -1, -1
        self.inputs = getattr(function, "nin", MAX_OPERANDS)

    cdef inline Rule rule_for(self, const int* codes, int count):
        cdef int i, key = 0
        for i in range(count):
            key = key << 8 | codes[i] & ~SWAPPED
        if key == self.last_key:
            return self.last
        return self.former if key == self.former_key else self.look_up(key, codes, count)

    cdef Rule look_up(self, int key, const int* codes, int count):
        if key not in self.rules:
            source = hooks.resolve(self.function, [codes[i] & ~SWAPPED for i in range(count)])
            self.rules[key] = None if source is None else Rule(source)
        rule = self.rules[key]
        self.former, self.former_key, self.last, self.last_key = self.last, self.last_key, rule, key
        return rule

    def __call__(self, *operands):
        with cython.critical_section(LOCK):
            return apply(self, operands, None)


cdef dict operations = {}


cdef Operation operation_of(ufunc):
    """Only those that pyops has are remembered, since a program may make any number of ufuncs."""
    operation = operations.get(ufunc)
    if operation is None and hooks.has_rules(ufunc):
        operation = operations[ufunc] = Operation(ufunc)
    return operation


cdef inline int code_of(x) except -2:
    if type(x) is StandIn:
        if (<StandIn>x).array is not None:
            return code_of_array((<StandIn>x).array)
        if (<StandIn>x).waits():
            return (<StandIn>x).memory.node.type
        return code_of_array((<StandIn>x).real())
    if is_float(x):
        return PYTHON_FLOAT
    if type(x) is int:
        return PYTHON_INT
    if is_numeric(x):
        return code_of_array(x)
    if type(x) is bool:
        return c.NPY_BOOL
    return PYTHON_COMPLEX if type(x) is complex else SCALAR_TYPES.get(type(x), NO_TYPE)


cdef c.pyops_fuse_array geometry(x) noexcept:
    """For an operand that has a type code. A number has the rank 0."""
    if type(x) is not StandIn:
        return describe(x) if c.is_array(x) else c.pyops_fuse_array(NULL, 0, NULL, NULL)
    if (<StandIn>x).array is not None:
        return describe((<StandIn>x).array)
    if (<StandIn>x).memory.node is None:
        return describe((<StandIn>x).memory.array)
    return (<StandIn>x).memory.node.layout.describe()


cdef ptrdiff_t elements_in(x) except -1:
    """For a stand-in or an array."""
    if type(x) is not StandIn:
        return c.size_of(x)
    if (<StandIn>x).array is None and (<StandIn>x).waits():
        return (<StandIn>x).memory.node.layout.size
    return c.size_of((<StandIn>x).real())


cdef inline bint is_postponed(x) noexcept:
    return type(x) is StandIn and (<StandIn>x).waits()


cdef inline Run run_of(x, Run other):
    """The run of `x`, unless `other` is a better one to record in."""
    if type(x) is not StandIn or not (<StandIn>x).run.is_open or (<StandIn>x).run is other:
        return other
    if other is None or other.thread != PyThread_get_thread_ident():
        return (<StandIn>x).run
    return other


cdef object apply(Operation operation, tuple operands, out):
    cdef PyObject* items[MAX_OPERANDS]
    for i in range(len(operands)):
        items[i] = PyTuple_GetItem(operands, i)
    return apply_to(operation, items, len(operands), out)


cdef inline object apply_to_two(Operation operation, x, y, out):
    cdef PyObject* items[2]
    items[0], items[1] = <PyObject*>x, <PyObject*>y
    return apply_to(operation, items, 2, out)


cdef object apply_to(Operation operation, PyObject** operands, int count, out):
    cdef int codes[MAX_OPERANDS]
    cdef int i
    cdef Run run = None if out is None else run_of(out, None)
    cdef Rule rule
    for i in range(count):
        codes[i] = code_of(<object>operands[i])
        if codes[i] == NO_TYPE:
            return None
        if type(<object>operands[i]) is StandIn and (<StandIn>operands[i]).run is not run:
            run = run_of(<object>operands[i], run)
    rule = None if run is None else operation.rule_for(codes, count)
    if rule is None or not (out is None or type(out) is StandIn or is_numeric(out)):
        return None
    run.operations += 1
    if not is_postponed(<object>operands[0]) and not is_postponed(<object>operands[count - 1]):
        result = run_directly(run, rule, operands, count, codes, out)
        if result is not None or (rule.is_numpys and is_small(run, operands, count)):
            return result
    return apply_slowly(run, rule, operands, count, codes, out)


cdef object apply_slowly(Run run, Rule rule, PyObject** operands, int count, const int* codes, out):
    if rule.composition is not None:
        if out is not None:
            return None
        return rule.composition(*[<object>operands[i] for i in range(count)])
    if rule.wants_own_errors is not None and rule.wants_own_errors():
        return None
    run.lock()
    try:
        result = record(run, rule, operands, count, codes, out)
    finally:
        run.unlock()
    run.report()
    return result
