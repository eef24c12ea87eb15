# What the body of a fused function can get at without going through a stand-in.
#
# It follows the globals that the code names, closures, defaults, and the attributes whose names
# some code that it reaches uses. It does not look into the code of NumPy and other known libraries.

cdef enum:
    # For a function's first search and its later ones, with one more for each ELEMENTS_AN_OBJECT.
    MOST_OBJECTS = 4096
    MOST_OBJECTS_AGAIN = 512
    ELEMENTS_AN_OBJECT = 256

cdef frozenset LIBRARIES = code_facts.LIBRARIES, HOLDERS = code_facts.HOLDERS
cdef frozenset UNFORESEEABLE = code_facts.UNFORESEEABLE
cdef frozenset COLLECTIONS = frozenset({tuple, list, set, frozenset})
cdef object FUNCTION = types.FunctionType, MODULE = types.ModuleType
cdef frozenset COMPILED = frozenset(
    {types.BuiltinFunctionType, types.MethodDescriptorType, types.WrapperDescriptorType})
cdef frozenset PASSIVE = frozenset({types.CodeType, type(np.sum), np.random.Generator})


cdef inline str top_level(name):
    return (<str>name).partition(".")[0] if type(name) is str else ""


@cython.final
cdef class Reach:
    cdef list arrays
    cdef bint is_unknown  # The search gave up, so anything may be within reach.
    cdef bint uses_torch
    cdef readonly str needs_arrays, needs_objects  # why no array, or nothing, gets a stand-in
    cdef Receipt receipt  # None unless it met nothing but code and constants

    cdef list pending, names, namespaces
    cdef dict seen
    cdef set known_names
    cdef int rests  # of a verdict: calls to go before a search that gave up is tried again
    cdef bint any_name, uses_scipy
    cdef Py_ssize_t budget

    def __cinit__(self, list roots, Py_ssize_t elements, Py_ssize_t objects=MOST_OBJECTS):
        cdef Py_ssize_t done
        self.arrays, self.pending, self.names, self.namespaces = [], roots[:], [], []
        self.seen, self.known_names, self.receipt = {}, set(), Receipt()
        self.budget = objects + elements // ELEMENTS_AN_OBJECT
        while self.pending and self.budget >= 0:
            while self.pending and self.budget >= 0:
                self.visit(self.pending.pop())
            for entry in self.namespaces:
                namespace, done = entry
                if self.any_name and done >= 0:
                    entry[1] = -1
                    self.add_all(list(namespace.values()))
                elif 0 <= done < len(self.names):
                    entry[1] = len(self.names)
                    self.pending += [namespace.get(name) for name in self.names[done:]]
        for name in code_facts.SCIPY_HOLDERS & self.known_names if self.uses_scipy else ():
            self.is_library(f"scipy.{name}")
        self.is_unknown |= self.budget < 0
        if self.is_unknown or self.arrays or self.namespaces:
            self.receipt = None
        self.pending = self.seen = self.namespaces = None

    cdef int add_all(self, items) except -1:
        if len(items) > self.budget:
            self.is_unknown = True
        else:
            self.budget -= len(items) // 8  # Numbers take some time too.
            self.pending.extend(items)
        return 0

    cdef bint is_library(self, module_name) except -1:
        cdef str name = top_level(module_name)
        if name in HOLDERS:
            self.needs_arrays = self.needs_arrays or f"it uses {name}"
            self.uses_torch |= name == "torch"
            return True
        if name == "scipy":
            self.uses_scipy |= module_name == "scipy"
            package = module_name[len("scipy."):].partition(".")[0]
            if package in code_facts.SCIPY_HOLDERS:
                self.needs_arrays = self.needs_arrays or f"it uses scipy.{package}"
        return name in LIBRARIES

    cdef int visit(self, x) except -1:
        if is_inert(x) and type(x) is not type:
            return 0
        self.budget -= 1
        kind = type(x)
        if id(x) in self.seen or kind in PASSIVE:
            return 0
        self.seen[id(x)] = x
        if self.receipt is not None and not self.receipt.add(x):
            self.receipt = None
        if kind is FUNCTION:
            self.visit_function(x)
        elif c.is_array(x):
            self.visit_array(x)
        elif kind in COLLECTIONS:
            self.add_all(x)
        elif kind is dict:
            self.add_all((<dict>x).values())
            self.add_all(x)
        elif type(x) is StandIn:
            self.arrays.append((<StandIn>x).real())
        elif isinstance(x, Proxy):
            self.pending.append(x._pyops_real())
        elif issubclass(kind, MODULE):
            namespace = c.PyObject_GenericGetDict(x, NULL)
            if not self.is_library(namespace.get("__name__")):
                self.namespaces.append([namespace, 0])
        elif isinstance(x, type):
            self.visit_class(x, True)
        else:
            self.visit_instance(x, kind)
        return 0

    cdef int visit_array(self, x) except -1:
        self.arrays.append(x)
        if c.type_of(x) == c.NPY_OBJECT and c.size_of(x):
            self.add_all(np.asarray(x).flat)
        return 0

    cdef int visit_function(self, function) except -1:
        namespace = function.__globals__
        self.pending += function.__closure__ or ()
        if self.is_library(namespace.get("__name__")):
            return 0
        facts = code_facts.of(function.__code__)
        if self.receipt is not None:
            self.receipt.add_items(namespace, facts.globals)
            self.receipt.add_items(sys.modules, facts.imports)
        self.pending += [namespace.get(name) for name in facts.globals]
        self.pending += [sys.modules.get(name) for name in facts.imports]
        self.pending += (function.__defaults__, function.__kwdefaults__, function.__dict__ or None)
        for name in facts.imports:
            self.is_library(name)
        for name in facts.compared:
            if c.is_array(code_facts.value_of(name, function)):
                self.needs_arrays = self.needs_arrays or f"it asks whether an array is {name}"
        for name in facts.attributes:
            if name not in self.known_names:
                self.known_names.add(name)
                self.names.append(name)
        self.any_name |= facts.any_attribute
        self.is_unknown |= facts.any_global
        self.needs_arrays = self.needs_arrays or facts.needs_arrays
        self.needs_objects = self.needs_objects or facts.needs_objects
        return 0

    cdef bint visit_class(self, kind, bint may_be_called) except -1:
        """Whether it extends a library's class, whose code may use any of its attributes."""
        cdef bint extends = False
        own = []
        for parent in kind.__mro__:
            if not self.is_library(parent.__module__):
                own.append(parent)
            elif parent.__module__ not in ("builtins", "abc", "typing", "enum"):
                extends = True
        for parent in own:
            if (id(parent), may_be_called) not in self.seen:
                self.seen[id(parent), may_be_called] = parent
                namespace = parent.__dict__
                self.namespaces.append([namespace, 0])
                self.pending += [
                    value for name, value in namespace.items()
                    if code_facts.is_implicit(name, may_be_called)
                    or (extends and not name.startswith("__"))]
        return extends

    cdef int visit_instance(self, x, kind) except -1:
        cdef str library = top_level(kind.__module__)
        if isinstance(x, Caller):
            self.pending.append((<Caller>x).function)
            self.namespaces.append([c.PyObject_GenericGetDict(x, NULL), 0])
            return 0
        if kind in COMPILED or kind.__name__.endswith("cython_function_or_method"):
            return self.visit_compiled(x)
        if library == "logging" or (library == "pyops" and not issubclass(kind, functools.partial)):
            return 0
        if library in UNFORESEEABLE or kind in weakref.ProxyTypes:
            self.is_unknown = True
            return 0
        self.visit_hidden(x, kind)
        namespace = None
        if self.is_library(kind.__module__):
            if issubclass(kind, code_facts.SIZED) and len(x) > self.budget:
                self.is_unknown = True
                return 0
        elif not self.visit_class(kind, False) and kind.__dictoffset__:
            namespace = c.PyObject_GenericGetDict(x, NULL)
            self.namespaces.append([namespace, 0])
        self.add_all([y for y in gc.get_referents(x) if y is not namespace and y is not kind])
        return 0

    cdef int visit_hidden(self, x, kind) except -1:
        """What the garbage collector does not see."""
        if c.is_any_array(x):
            self.visit_array(x)
        elif c.PyObject_CheckBuffer(x):
            try:
                self.arrays.append(np.asarray(memoryview(x)))
            except (BufferError, NotImplementedError, TypeError, ValueError):
                self.is_unknown = True
        elif arrays.is_tensor(x):
            self.uses_torch = self.is_unknown = True
        elif issubclass(kind, weakref.ref):
            self.pending.append(weakref.ref.__call__(x))
        elif kind is contextvars.ContextVar:
            self.pending.append(x.get(None))
        elif kind is np.flatiter or kind is np.nditer or kind is np.broadcast:
            self.is_unknown = True
        return 0

    cdef int visit_compiled(self, function) except -1:
        """Compiled code may insist on a real array."""
        owner = getattr(function, "__self__", None)
        source = getattr(function, "__objclass__", function)
        module, name = getattr(source, "__module__", None), function.__name__
        if owner is not None and not isinstance(owner, MODULE):
            self.pending.append(owner)
            module = module or (owner if isinstance(owner, type) else type(owner)).__module__
        if not self.is_library(module) or name in code_facts.NEED_ARRAYS:
            self.needs_arrays = self.needs_arrays or f"it uses the compiled function {name}"
        return 0
