# What the Python half of a stand-in, and the proxies, are built from.


@cython.final
cdef class Method:
    """On a small array, with settings given by place, `quick` gives what `general` does."""

    cdef object quick, general

    def __cinit__(self, quick, general):
        self.quick, self.general = quick, general

    def __get__(self, instance, _owner):
        return self if instance is None else BOUND(self, instance)

    def __call__(self, /, *args, **kwargs):
        cdef StandIn x = <StandIn?>args[0]
        cdef Py_ssize_t i
        with cython.critical_section(LOCK):
            if not kwargs and x.array is not None and c.size_of(x.array) < x.run.threshold:
                for i in range(1, len(args)):
                    if type(args[i]) is StandIn or c.is_any_array(args[i]):
                        break
                else:
                    result = forward_simply(self.quick, args)
                    if result is not NOT_SIMPLE:
                        return result
        return self.general(*args, **kwargs)


cdef object BOUND = types.MethodType


cdef class Proxy:
    """The base of what stands for a pandas, xarray or Dask object."""

    cdef readonly Run _pyops_run
    cdef readonly object _pyops_held

    def __cinit__(self, Run run not None, held):
        self._pyops_run, self._pyops_held = run, held
        with cython.critical_section(LOCK):
            run.alive += 1

    def __dealloc__(self):
        if self._pyops_run is not None:
            with cython.critical_section(LOCK):
                self._pyops_run.alive -= 1


# These are functions, since a stand-in has no attributes that an array lacks.

def run_for(StandIn x):
    return x.run


def memory_of(StandIn x):
    return x.memory


def outline(StandIn x):
    """An array with the shape, type and strides of `x`. Its elements are not to be read."""
    with cython.critical_section(LOCK):
        return x.real()


def computed(StandIn x):
    """The array, to read before any stand-in is used again."""
    with cython.critical_section(LOCK):
        return x.computed()


def viewed(StandIn x, step):
    """`step(x)`, which must be a view that does not depend on the strides; or "real" or "imag"."""
    with cython.critical_section(LOCK):
        array = getattr(x.real(), step) if type(step) is str else step(x.real())
        return x if array is x.real() else x.view(array, step)


def adopt(StandIn source, array):
    """For a new array that was computed from `source`."""
    with cython.critical_section(LOCK):
        return fresh(source.run, array) if source.run.is_open and is_numeric(array) else array
