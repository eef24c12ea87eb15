# What takes the place of the GIL in free-threaded Python.
#
# Note [The module's lock]
# A function's body may hand its stand-ins to other threads, one operation may join the stand-ins of
# two calls, and all calls share the caches. So whatever Python can call in this module, a
# deallocation included, uses those only in a critical section on LOCK. As with the GIL, a thread
# leaves it whenever it blocks or runs a kernel under `nogil`. The function's body runs outside it.
# Where there is a GIL, a section only counts a reference to LOCK. The commonest two skip even that.

cdef object LOCK = object()


cdef extern from *:
    """
    #ifdef Py_GIL_DISABLED
    #define HAS_NO_GIL 1
    /* There a count has two parts, which another thread may change between their reads. */
    #define HAS_ONE_REFERENCE(x) PyUnstable_Object_IsUniquelyReferenced(x)
    #else
    #define HAS_NO_GIL 0
    #define HAS_ONE_REFERENCE(x) (Py_REFCNT(x) == 1)
    #endif
    """
    const bint HAS_NO_GIL
    bint has_one_reference "HAS_ONE_REFERENCE"(PyObject*)
