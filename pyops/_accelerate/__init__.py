"""NumPy's and SciPy's own ufuncs, running pyops's loops."""

import contextlib
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType

import numpy as np

from pyops._accelerate._native import Patch, SeterrWatch
from pyops._accelerate.after_import import AfterImport
from pyops._accelerate.faster import replaced
from pyops._accelerate.scipy_loops import CODES, MODULE, replaced_in_scipy
from pyops._elementwise.ufuncs import LOOPS

__all__ = ["accelerate", "replaced"]

_Change = Patch | SeterrWatch | AfterImport

_lock = threading.Lock()
_depth = 0
_applied: dict[_Change, None] = {}  # in order, to be undone from the last


def _renew_lock() -> None:
    """Another thread may have held it when the process forked."""
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def _refusal(library: str, reason: str) -> RuntimeError:
    version = sys.modules[library.lower()].__version__
    return RuntimeError(
        f"accelerate() does not work with this {library}, {version}: {reason}. "
        "Call pyops's own functions, or upgrade pyops"
    )


def _tried(library: str, path: str, ufunc: np.ufunc, name: str, code: str) -> Patch:
    """A patch that has been seen to take, and is not applied."""
    dtype, number = np.dtype(code), LOOPS[name][code * ufunc.nargs]
    patch = Patch(ufunc, [dtype.num] * ufunc.nargs, number, library == "SciPy")
    inputs = [np.full(1, 0.5, dtype)] * ufunc.nin  # SciPy has no error to report there.
    with np.errstate(all="ignore"):
        ufunc(*inputs)  # A NumPy that keeps the loop of its first call must do so before the trial.
        try:
            patch.apply()
            if patch.is_entered_by(*inputs):
                return patch
        finally:
            patch.undo()
    raise _refusal(library, f"{path} of {dtype} does not run the loop that it is given")


@functools.cache
def _patch(name: str, code: str) -> Patch:
    return _tried("NumPy", f"numpy.{name}", getattr(np, name), name, code)


@functools.cache
def _scipy_patch(ufunc: np.ufunc, name: str, code: str) -> Patch:
    return _tried("SciPy", f"{MODULE}.{ufunc.__name__}", ufunc, name, code)


@functools.cache
def _watch(seterr: Callable[[], object]) -> SeterrWatch:
    """A watch that has been seen to work, and is not applied."""
    names = vars(sys.modules[seterr.__module__])
    if "geterr" in names:
        watch = SeterrWatch(names)
        try:
            watch.apply()
            seterr()
        finally:
            watch.undo()
        if watch.calls:
            return watch
    raise _refusal("SciPy", f"calls of {MODULE}.seterr cannot be followed")


def _apply(changes: Iterable[_Change]) -> None:
    """Applies all of them, or none if one cannot be made. The caller holds the lock."""
    for change in list(changes):
        _applied[change] = None
        change.apply()


def _patch_scipy(special: ModuleType) -> None:
    with _lock:
        ufuncs = replaced_in_scipy(special) if _depth else {}
        if ufuncs:
            _apply([_watch(special.seterr)])
            _apply(_scipy_patch(ufuncs[name], name, code) for name in ufuncs for code in CODES)


_scipy_import = AfterImport(MODULE, _patch_scipy)


@contextlib.contextmanager
def accelerate() -> Iterator[None]:
    """Within this context, NumPy's and SciPy's math ufuncs run pyops's loops where those win.

    So code that calls them, such as pandas, xarray and scipy.stats, speeds up unchanged. Results
    may differ from theirs in the last bits. SciPy may be imported before or inside the context.

    The change is process-wide: it holds for every thread until the last context has ended. Contexts
    may nest, and one may decorate a function. The scalar back end changes nothing.

    Raises
    ------
    RuntimeError
        If NumPy or SciPy does not run a loop that it is given. Their ufuncs are then as they were.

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
            _apply(_patch(name, code) for name, codes in replaced().items() for code in codes)
            _apply([_scipy_import])
        if sys.modules.get(MODULE):
            # This waits for a thread that is still importing it, and that may need the lock.
            _patch_scipy(importlib.import_module(MODULE))
        yield
    finally:
        with _lock:
            _depth -= 1
            while _depth == 0 and _applied:
                _applied.popitem()[0].undo()
