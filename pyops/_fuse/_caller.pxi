# One call of a fused function, from its arguments to its results.

cdef enum:
    MOST_VERDICTS = 64
    RESTS = 16  # calls that go without a search after one has given up
    MOST_PLAIN_ARGUMENTS = 32
    # A function of so few operations gains only on arrays that many times the threshold.
    FEW_OPERATIONS = 2
    FEW_OPERATIONS_FACTOR = 8


cdef ptrdiff_t largest_of_plain(tuple args) except -2:
    """The most elements in one of them; or -1, unless they are a few arrays and numbers."""
    cdef ptrdiff_t largest = 0
    cdef PyObject* x
    for i in range(len(args)):
        x = PyTuple_GetItem(args, i)
        if is_numeric(<object>x):
            largest = max(largest, c.size_of(<object>x))
        elif not (is_float(<object>x) or is_int(<object>x)):
            return -1
    return largest if len(args) <= MOST_PLAIN_ARGUMENTS else -1


cdef bint are_apart(tuple args) except -1:
    """Whether no two of these few share memory."""
    cdef Span spans[MOST_PLAIN_ARGUMENTS]
    cdef int count = 0, i
    for x in args:
        if c.is_array(x):
            spans[count] = span_of(x)
            for i in range(count):
                if meet(spans[i], spans[count]):
                    return False
            count += 1
    return True


cdef Run new_run(log, Py_ssize_t threshold):
    cdef Run run = Run.__new__(Run)
    run.is_open, run.thread, run.log = True, PyThread_get_thread_ident(), log
    run.threshold, run.filters = threshold, filters_now()
    return run


cdef bint copied_plainly(array, out) except -1:
    """The usual case of `store`, for an array that has been computed."""
    if not (is_numeric(out) and c.dtype_of(out) == c.dtype_of(array) and c.is_writeable(out)
            and same_shape(describe(out), describe(array)) and not may_overlap_itself(out)):
        return False
    c.check_writeable(out)  # It may only warn.
    if c.is_dense(out) and c.is_dense(array):
        memmove(c.data_of(out), c.data_of(array), c.size_of(out) * c.itemsize_of(out))
    else:
        out[...] = array
    return True


cdef inline bint is_ours(x, Run run) noexcept:
    return type(x) is StandIn and (<StandIn>x).run is run


cdef object kind_for_verdict(x, bint looks_inside=True):
    """What decides whether `x` leads to code that needs real arrays."""
    if isinstance(x, Caller):
        x = (<Caller>x).function
    elif type(x) is BOUND or type(x) is functools.partial:
        x = x.__func__ if type(x) is BOUND else x.func
    if type(x) is FUNCTION:
        return id(x.__code__)
    if type(x) in COMPILED or type(x).__name__.endswith("cython_function_or_method"):
        return x.__name__
    if isinstance(x, (type, MODULE)):
        return id(x)
    if not (looks_inside and type(x).__dictoffset__):
        return type(x)
    values = list(c.PyObject_GenericGetDict(x, NULL).values())
    return type(x), *[kind_for_verdict(value, False) for value in values if callable(value)]


cdef class Caller:
    """The base of pyops._fuse.function.Fused."""

    cdef readonly object function
    cdef object check
    cdef bint takes_out, runs_later
    cdef bint wraps_numbers  # The last call with only arrays and numbers gave them stand-ins.
    cdef int uses_softmax  # SciPy's, or its kin. -1 before the first call.
    cdef dict verdicts
    cdef Receipt receipt  # of the last search for such a call
    cdef bint is_brief  # The last such call had few operations.

    def _set(self, function, check, bint takes_out):
        """`check`, if there is one, is given each call's arguments."""
        self.function, self.check, self.takes_out, self.verdicts = function, check, takes_out, {}
        self.receipt, self.uses_softmax = None, -1
        self.runs_later = code_facts.runs_later(function)

    def __call__(self, /, *args, **kwargs):
        cdef ptrdiff_t largest = -1, least = threshold
        out = kwargs.get("out") if kwargs and self.takes_out else None
        if self.wraps_numbers and len(kwargs) == (out is not None):
            largest = largest_of_plain(args)
        if self.is_brief and threshold == USUAL_THRESHOLD:
            least *= FEW_OPERATIONS_FACTOR
        if 0 <= largest < least:
            return self.call_plain(args, out, new_run(None, least), False)
        if largest >= 0 and self.has_receipt() and are_apart(args):
            return self.call_plain(args, out, new_run(None, threshold), True)
        return self._call(args, kwargs, None)

    cdef inline bint has_receipt(self) except -1:
        cdef Receipt receipt
        with cython.critical_section(LOCK):
            receipt = self.receipt
        return receipt is not None and receipt.holds()

    cdef inline object body(self):
        """What to call with stand-ins."""
        if self.uses_softmax < 0:
            self.uses_softmax = hooks.uses_softmax(self.function)
        return hooks.with_our_softmax(self.function) if self.uses_softmax else self.function

    cdef object call_plain(self, tuple args, out, Run run, bint are_private):
        """What _call does for arrays and numbers, with less to look at."""
        cdef Py_ssize_t i, j
        if self.check is not None:
            self.check(args, {})
        wrapped = PyTuple_New(len(args))
        for i in range(len(args)):
            x, j = <object>PyTuple_GetItem(args, i), 0
            if c.is_array(x):
                while PyTuple_GetItem(args, j) != <PyObject*>x:
                    j += 1
                x = (<object>PyTuple_GetItem(wrapped, j) if j < i
                     else new_stand_in(run, x, new_memory(run, 0) if are_private else None))
            Py_INCREF(x)
            PyTuple_SetItem(wrapped, i, x)
        x = None
        try:
            result = PyObject_CallObject(self.body(), wrapped)
            wrapped = None
            if out is not None:
                with cython.critical_section(LOCK):
                    if (is_ours(result, run) and not run.has_memory
                            and copied_plainly((<StandIn>result).array, out)):
                        result = out
                    else:
                        box, result = [result], None
                        result = store(run, box, out, False)
        except BaseException:
            wrapped = None
            self.fail(run, (args,))
            raise
        with cython.critical_section(LOCK):
            self.is_brief = run.operations <= FEW_OPERATIONS
            if not run.has_memory and (is_ours(result, run) or (result is out and out is not None)):
                run.is_open = False
                if result is not out:
                    result = lender_of((<StandIn>result).array)
                if not run.alive:
                    return result
        box, result = [result], None
        return self.finish(run, box, (args,))

    cdef int fail(self, Run run, tuple arguments) except -1:
        with cython.critical_section(LOCK):
            close_after_error(run)
        if run.alive and not run.postponed:
            hooks.sweep(run, None, [*arguments, self.function])
        return 0

    cdef object finish(self, Run run, list box, tuple arguments):
        """`box` has the only reference to the result, so that `alive` counts what escaped."""
        with cython.critical_section(LOCK):
            close(run)
        result = bare(box.pop(), 0)
        if run.alive or (run.has_lent and not c.is_array(result)):
            hooks.sweep(run, result, [*arguments, self.function])
        return result

    cdef Reach reach_for(self, list others, Py_ssize_t elements, bint anew):
        """Small arrays are never read late, so for them an earlier call's search will do."""
        cdef Reach reach, verdict
        with cython.critical_section(LOCK):
            key = () if others is None else tuple([kind_for_verdict(x) for x in others])
            verdict = self.verdicts.get(key)
            if verdict is not None and (not anew or verdict.rests):
                verdict.rests -= anew
                return verdict
            roots = [self.function, *(others or ())]
            objects = MOST_OBJECTS if verdict is None else MOST_OBJECTS_AGAIN
            reach = Reach(roots, elements, objects)
            if others is None:
                self.receipt = None if reach.needs_arrays or reach.needs_objects else reach.receipt
            if verdict is not None and reach.budget < 0:
                verdict.rests = RESTS
                return verdict
            if len(self.verdicts) >= MOST_VERDICTS:
                self.verdicts.clear()
            verdict = self.verdicts[key] = Reach([], 0)
            verdict.needs_arrays, verdict.needs_objects = reach.needs_arrays, reach.needs_objects
            verdict.uses_torch, verdict.is_unknown = reach.uses_torch, True
            return reach

    cpdef object _call(self, tuple args, dict kwargs, log):
        """`log`, if there is one, hears of each pass, and small arrays are then postponed too."""
        cdef Arguments given
        out = kwargs.pop("out", None) if self.takes_out and kwargs else None
        if self.check is not None:
            self.check(args, kwargs)
        given = surveyed(args, kwargs)
        converted = None
        if given.has_array_likes:
            takes_tensors = not self.reach_for(None, 0, False).uses_torch
            converted = hooks.as_arrays(args, kwargs, takes_tensors)
        if converted is None:
            return self.call_surveyed(given, args, kwargs, out, log)
        args, kwargs, tensors = converted
        result = self.call_surveyed(surveyed(args, kwargs), args, kwargs, out, log)
        outs = out if type(out) is tuple else (out,)
        return hooks.as_tensors(result, tensors, outs) if tensors else result

    cdef object call_surveyed(self, Arguments given, tuple args, dict kwargs, out, log):
        cdef Run run = given.run
        cdef Reach reach
        cdef dict memories = None
        cdef bint is_large
        given.wraps_arrays = True
        if not given.is_nested:
            run = given.run = new_run(log, threshold if log is None else 1)
            is_large = given.largest >= run.threshold
            reach = self.reach_for(given.others, given.largest, is_large)
            given.wraps_arrays = not (reach.needs_arrays or reach.needs_objects or given.containers)
            if reach.needs_objects:
                given.containers = None
            if self.runs_later:
                given.wraps_arrays, given.containers = False, None
            if given.others is None and given.containers is None:
                self.wraps_numbers = given.wraps_arrays
            if log is not None:
                log.started(reach, given.wraps_arrays or not given.arrays)
            if is_large and not reach.is_unknown:
                with cython.critical_section(LOCK):
                    memories = given.memories(reach)
        try:
            result = self.call_wrapped(given, args, kwargs, memories)
            if out is not None:
                box, result = [result], None
                with cython.critical_section(LOCK):
                    result = store(run, box, out, given.is_nested)
        except BaseException:
            given.restore()
            if not given.is_nested:
                self.fail(run, (args, kwargs))
            raise
        given.restore()
        if given.is_nested:
            return result
        box, result = [result], None
        result = self.finish(run, box, (args, kwargs))
        for x in given.dicts if given.dicts and run.alive else ():
            for key, value in list(x.items()):
                if is_ours(value, run):
                    replace(x, key, value, bare(value, 0))
        return result

    cdef object call_wrapped(self, Arguments given, tuple args, dict kwargs, dict memories):
        with cython.critical_section(LOCK):
            args = tuple([given.wrapped(x, memories, 0) for x in args])
            if kwargs:
                kwargs = {key: given.wrapped(x, memories, 0) for key, x in kwargs.items()}
        function = self.body() if given.wraps_arrays else self.function
        return function(*args, **kwargs) if kwargs else function(*args)


cdef int close(Run run) except -1:
    """After this, a stand-in that is still alive is computed, and acts as its array."""
    try:
        run.expose_all()
    finally:
        run.is_open, run.log, run.spares = False, None, None
    return run.report()


cdef int close_after_error(Run run) except -1:
    """The traceback holds the function's values, and nothing tells them from those that escaped."""
    try:
        close(run)
    except Warning:
        pass
    except MemoryError:
        for memory in run.all_postponed():
            try:
                run.fill([memory])
            except MemoryError:
                pass
    return 0


cdef object store(Run run, list box, out, bint is_nested):
    """Puts the results in `box` into `out`. Those that are postponed go there directly."""
    cdef Node node
    results, outs, rebuild = hooks.pair_with_outs(box.pop(), out)
    nodes, targets, later = [], [], []
    run.lock()
    try:
        run.settle()
        for i, target in enumerate(outs):
            if target is None:
                continue
            x, results[i] = results[i], target
            if (not is_nested and is_ours(x, run)
                    and (<StandIn>x).array is None and (<StandIn>x).waits() and is_numeric(target)
                    and cast_route(code_of(x), code_of(target)) is not None
                    and (not targets or same_shape(describe(target), describe(targets[0])))):
                node = (<StandIn>x).memory.node
                nodes.append(converted(node, code_of(target), node.layout, node.blame))
                targets.append(target)
            else:
                later.append((target, x))
        x = None
        later = hooks.detached(later, outs)
        if not is_nested:
            run.expose_all()
        if nodes:
            run.write(nodes, targets)
    finally:
        run.unlock()
    for target, x in later:
        target[...] = x
    return rebuild(results)
