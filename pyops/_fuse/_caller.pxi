# Binds the arguments, checks their declared dimensions, and calls their plan.

cdef enum:
    MAX_SYMBOLS = 32  # A function that declares more takes the slower way in.

cdef tuple NUMPY_NUMBERS = (np.number, np.bool_)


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
