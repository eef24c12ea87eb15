# cython: boundscheck=False, wraparound=False
"""The call of a fused function: stand-ins for its arrays, what they postpone, and the passes.

Recording an operation must cost less than NumPy's own call, so all that runs once an operation is
here. What runs once for each kind of operation or graph is Python, and is handed in by `connect`.

The parts are included, not cimported: calls between modules are indirect, which shows in the time
of a small call.
"""

cimport cython
from cpython.dict cimport PyDict_GetItem
from cpython.list cimport PyList_GetItem
from cpython.long cimport PyLong_AsDouble
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LE, Py_LT, Py_NE, PyObject, PyObject_CallObject
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.tuple cimport PyTuple_GetItem, PyTuple_New, PyTuple_SetItem
from libc.float cimport FLT_MAX, FLT_MIN
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport labs
from libc.string cimport memcmp, memcpy, memmove

from pyops._core.interrupt cimport raise_if_interrupted
from pyops._fuse cimport _interfaces as c

import contextvars
import functools
import gc
import itertools
import operator
import sys
import time
import types
import warnings
import weakref

import numpy as np

from pyops._core import arrays, dtypes
from pyops._fuse import code_facts, marks

c._import_array()
c._import_umath()

cdef object hooks  # see pyops._fuse.hooks


def connect(given):
    global hooks
    hooks = given


include "_threads.pxi"
include "_layouts.pxi"
include "_nodes.pxi"
include "_lines.pxi"
include "_rolls.pxi"
include "_passes.pxi"
include "_spares.pxi"
include "_runs.pxi"
include "_operations.pxi"
include "_small.pxi"
include "_record.pxi"
include "_reductions.pxi"
include "_look_ups.pxi"
include "_forward.pxi"
include "_stand_in.pxi"
include "_surface.pxi"
include "_receipts.pxi"
include "_reach.pxi"
include "_arguments.pxi"
include "_caller.pxi"
