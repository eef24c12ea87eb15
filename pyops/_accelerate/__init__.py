"""NumPy's own ufuncs, running pyops's loops."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator

import numpy as np

from pyops._accelerate._patch import Patch
from pyops._settings import cpu_capabilities, cpu_capability
from pyops._ufuncs import LOOPS

__all__ = ["accelerate"]

# The types of the loops that are faster than NumPy's. benchmarks/fusion.py times each of them.
FASTER = {
    **dict.fromkeys(["sin", "cos", "tan", "asin", "acos", "atan"], "efdFD"),
    **dict.fromkeys(["sinh", "cosh", "tanh", "exp", "log", "log2", "log10", "log1p"], "efdFD"),
    **dict.fromkeys(["atanh", "exp2", "expm1", "cbrt", "atan2", "hypot"], "efd"),
    **dict.fromkeys(["asinh", "acosh"], "ef"),
    "pow": "efd",
    "sqrt": "eFD",
}
# With AVX-512 NumPy has vector loops of lower accuracy for these, where ours have the least lead.
if "avx512" in cpu_capabilities():
    FASTER |= dict.fromkeys(["asinh", "acosh", "cbrt", "pow"], "")

_lock = threading.Lock()
_depth = 0


def _renew_lock() -> None:
    """Another thread may have held it when the process forked."""
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


@functools.cache
def _patches() -> list[Patch]:
    return [
        Patch(getattr(np, name), [np.dtype(code).num for code in types], number)
        for name, codes in FASTER.items()
        for types, number in LOOPS[name].items()
        if types[0] in codes
    ]


@contextlib.contextmanager
def accelerate() -> Iterator[None]:
    """Within this context, NumPy's own math ufuncs run pyops's loops where those are faster.

    So code that calls NumPy, such as pandas, xarray and SciPy, speeds up unchanged. Results may
    differ from NumPy's in their last bits, and underflow is not reported.

    The change is process-wide: it holds for every thread until the last context has ended. Contexts
    may nest, and one may decorate a function. The scalar back end changes nothing.

    Examples
    --------
    >>> with accelerate():
    ...     np.exp([0.0, 1.0])
    array([1.        , 2.71828183])
    """
    global _depth
    with _lock:
        _depth += 1
    try:
        with _lock:
            for patch in _patches() if cpu_capability() != "scalar" else []:
                patch.apply()
        yield
    finally:
        with _lock:
            _depth -= 1
            for patch in _patches() if _depth == 0 else []:
                patch.undo()
