"""The native library's settings, FP mode and merging of axes. settings.py checks the settings."""

import threading

from libc.stdint cimport int64_t


cdef extern from "pyops/axes.h":
    int pyops_merge_axes(int64_t* axes, int rank, int arrays)


cdef extern from "pyops/settings.h":
    int PYOPS_MAX_THREADS
    const char* pyops_backend_name(int backend)
    bint pyops_backend_usable(int backend)
    int pyops_get_backend()
    void pyops_set_backend(int backend)
    unsigned pyops_take_backends_run()
    const char* pyops_route_name(int route)
    unsigned long pyops_take_route_count(int route)
    void pyops_close_route(int route, bint closed)
    int pyops_get_num_threads()
    void pyops_set_num_threads(int count)
    void pyops_set_interrupt_check(unsigned long thread, int (*check)())
    unsigned long pyops_fp_mode_departures()
    void pyops_invert_fp_mode(unsigned long bits)
    const char* pyops_sleef_version()
    const char* pyops_compiler()


cdef extern from *:
    """
    #include <unistd.h>

    /* What a handler raises stays set until the native call has returned: see interrupt.pxd. */
    static int run_signal_handlers(void) {
        const PyGILState_STATE state = PyGILState_Ensure();
        const pid_t process = getpid();
        int status = PyErr_CheckSignals();
        if (status == 0 && getpid() != process) { /* The workers' shares are lost. */
            PyErr_SetString(PyExc_RuntimeError, "a signal handler forked during a call of pyops");
            status = -1;
        }
        PyGILState_Release(state);
        return status;
    }
    """
    int run_signal_handlers()


pyops_set_interrupt_check(threading.main_thread().ident, run_signal_handlers)


cdef tuple list_names(const char* (*name_of)(int) noexcept):
    names = []
    while name_of(len(names)):
        names.append(name_of(len(names)).decode())
    return tuple(names)


BACKENDS = list_names(pyops_backend_name)
ROUTES = list_names(pyops_route_name)
MAX_THREADS = PYOPS_MAX_THREADS
SLEEF_VERSION = pyops_sleef_version().decode()
COMPILER = pyops_compiler().decode()


def backend_usable(name):
    return pyops_backend_usable(BACKENDS.index(name))


def get_backend():
    return BACKENDS[pyops_get_backend()]


def set_backend(name):
    pyops_set_backend(BACKENDS.index(name))


def take_backends_run():
    """The back ends whose kernels were entered since the last call."""
    mask = pyops_take_backends_run()
    return {name for i, name in enumerate(BACKENDS) if mask >> i & 1}


def take_route_counts():
    """How often each special route was taken since the last call, if it was."""
    counts = [pyops_take_route_count(i) for i in range(len(ROUTES))]
    return {name: count for name, count in zip(ROUTES, counts) if count}


def close_route(name, bint closed):
    """A closed route leaves its work to the general one."""
    pyops_close_route(ROUTES.index(name), closed)


def get_num_threads():
    return pyops_get_num_threads()


def set_num_threads(int count):
    pyops_set_num_threads(count)


def in_default_fp_mode(function, /, *arguments, **keywords):
    """The call, rounding to nearest and keeping subnormals whatever the thread's mode."""
    cdef unsigned long departures = pyops_fp_mode_departures()
    if not departures:
        return function(*arguments, **keywords)
    pyops_invert_fp_mode(departures)
    try:
        return function(*arguments, **keywords)
    finally:
        pyops_invert_fp_mode(departures)


def merged_axes(list axes not None):
    """As few axes as walk two arrays in the same order: each (size, stride, stride), none empty."""
    cdef int64_t table[65][3]  # NumPy's most, and the two parts of a complex number
    if len(axes) > 65:
        raise ValueError(f"{len(axes)} axes are too many")
    for d, axis in enumerate(axes):
        table[d][0], table[d][1], table[d][2] = axis
    rank = pyops_merge_axes(&table[0][0], len(axes), 2)
    return [(table[d][0], table[d][1], table[d][2]) for d in range(rank)]
