"""Puts pyops's loops into NumPy's and SciPy's ufuncs, and their own back.

Note [SciPy's errors]
SciPy's loops keep the FP flags from NumPy, and report errors as `scipy.special.seterr` asks. What
they report cannot be told from the values: erf(30) is an underflow. So a thread that has asked for
any report runs SciPy's own loop. Asking `geterr` takes the GIL, and longer than a small call does,
so each thread keeps the answer until `seterr` is next called, which a `SeterrWatch` sees.
"""

from cpython.exc cimport PyErr_Occurred


cdef extern from "numpy/arrayobject.h":
    int _import_array() except -1


cdef extern from "numpy/ufuncobject.h":
    """
    #include "pyops/elementwise.h"

    /* A new loop is handed the old one's data pointer. So each has a function of its own. */
    #define EACH_OF_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
    #define EACH_OF_64(X, n) \\
        EACH_OF_8(X, n##0) EACH_OF_8(X, n##1) EACH_OF_8(X, n##2) EACH_OF_8(X, n##3) \\
        EACH_OF_8(X, n##4) EACH_OF_8(X, n##5) EACH_OF_8(X, n##6) EACH_OF_8(X, n##7)
    #define EACH_ENTRY(X) EACH_OF_64(X, 00) EACH_OF_64(X, 01) EACH_OF_64(X, 02) /* in octal */
    #define ENTRIES 192

    static int loop_numbers[ENTRIES];
    static _Atomic int entered[ENTRIES];

    /* See Note [SciPy's errors]. An entry that serves NumPy has no loop here. */
    static PyUFuncGenericFunction scipys_loops[ENTRIES];
    static int (*ask_if_scipy_is_quiet)(void);
    static _Atomic unsigned long error_settings_version = 1;

    static void forget_error_settings(void) { ++error_settings_version; }

    static int scipy_is_quiet(void) {
        static _Thread_local struct { unsigned long version; int is_quiet; } known;
        const unsigned long version = error_settings_version;
        if (known.version != version) {
            known.is_quiet = ask_if_scipy_is_quiet();
            known.version = version;
        }
        return known.is_quiet;
    }

    __attribute__((noinline))
    static void enter(char** data, const npy_intp* count, const npy_intp* strides,
                      void* their_data, int n) {
        if (!entered[n]) entered[n] = 1;
        if (scipys_loops[n] && !scipy_is_quiet()) {
            scipys_loops[n](data, count, strides, their_data);
            return;
        }
        pyops_loop_run_amid_scalar_code(loop_numbers[n], data, *count, (const ptrdiff_t*)strides);
        if (scipys_loops[n]) PyUFunc_getfperr(); /* Reading the flags clears them. */
    }

    #define DEFINE_ENTRY(n) \\
        static void entry_##n(char** data, const npy_intp* count, const npy_intp* strides, \\
                              void* their_data) { enter(data, count, strides, their_data, n); }
    #define NAME_ENTRY(n) entry_##n,
    EACH_ENTRY(DEFINE_ENTRY)
    static PyUFuncGenericFunction entries[ENTRIES] = {EACH_ENTRY(NAME_ENTRY)};
    """
    enum:
        ENTRIES
    ctypedef void* Function "PyUFuncGenericFunction"
    ctypedef struct Ufunc "PyUFuncObject"
    int loop_numbers[ENTRIES]
    bint entered[ENTRIES]
    Function entries[ENTRIES]
    Function scipys_loops[ENTRIES]
    bint (*ask_if_scipy_is_quiet)() noexcept nogil
    void forget_error_settings()
    int _import_umath() except -1
    int PyUFunc_ReplaceLoopBySignature(Ufunc*, Function new, const int* types, Function* old)


_import_array()
_import_umath()

# An entry serves one loop for good, since another thread may be inside it when it is taken out.
cdef dict entry_of = {}


cdef class Patch:
    """While applied, `ufunc` runs pyops's loop `number` for the NumPy type numbers `types`."""

    cdef object ufunc
    cdef int entry
    cdef int types[4]
    cdef bint is_scipys
    cdef Function theirs

    def __init__(self, ufunc, types, int number, bint is_scipys):
        cdef int entry = entry_of.setdefault((number, is_scipys), len(entry_of))
        if entry >= ENTRIES or not len(types) == ufunc.nargs <= 4:
            raise ValueError(f"cannot patch {ufunc.__name__}")
        loop_numbers[entry] = number
        self.ufunc, self.entry, self.is_scipys = ufunc, entry, is_scipys
        for i, code in enumerate(types):
            self.types[i] = code

    def apply(self):
        """Does nothing if NumPy keeps this loop elsewhere than in the ufunc's own list."""
        # NumPy stores the old loop first, so another thread never enters without it.
        cdef Function* old = &scipys_loops[self.entry] if self.is_scipys else &self.theirs
        if not self.theirs and not PyUFunc_ReplaceLoopBySignature(
                <Ufunc*>self.ufunc, entries[self.entry], self.types, old):
            self.theirs = old[0]

    def is_entered_by(self, *inputs):
        """Whether a call of the ufunc reaches pyops's loop."""
        entered[self.entry] = False
        self.ufunc(*inputs)
        return entered[self.entry]

    def undo(self):
        if self.theirs:
            PyUFunc_ReplaceLoopBySignature(<Ufunc*>self.ufunc, self.theirs, self.types, NULL)
            self.theirs = NULL


cdef object geterr = None


cdef bint ask_geterr() noexcept with gil:
    """Runs no bytecode, and so no signal handler, whose exception would be lost here."""
    if PyErr_Occurred():  # SciPy's loop has raised it, for an earlier part of this call.
        return False
    for error, action in geterr().items():
        if action != "ignore" and error != "memory":  # None of these functions allocates.
            return False
    return True


ask_if_scipy_is_quiet = ask_geterr


cdef class SeterrWatch:
    """While applied, sees each call of `seterr`, under any name, and so each `errstate`.

    `seterr` returns the old settings, which it gets from the `geterr` among its globals. This
    object takes that one's place.
    """

    cdef dict names
    cdef readonly Py_ssize_t calls

    def __init__(self, dict names):
        self.names = names

    def __call__(self):
        self.calls += 1
        forget_error_settings()
        return geterr()

    def apply(self):
        global geterr
        if self.names["geterr"] is not self:
            geterr, self.names["geterr"] = self.names["geterr"], self
            forget_error_settings()

    def undo(self):
        if self.names["geterr"] is self:
            self.names["geterr"] = geterr
