"""Which kernel computes an elementwise function. The function's own library decides the types."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyops._elementwise.promotion import COMPARISONS, CONNECTIVES
from pyops._elementwise.specs import ALIASES, SPECS
from pyops._elementwise.ufuncs import OPERATIONS, UFUNCS
from pyops._fuse import kernels
from pyops._fuse._native import DEAR, PYTHON_TYPES
from pyops._fuse.kernels import DTYPES, DType

SCIPY_NAMES = {spec.scipy: name for name, spec in SPECS.items() if spec.scipy}
_NUMPY_NAMES = ALIASES | {"deg2rad": "radians", "rad2deg": "degrees", "fabs": "abs"}

# In additions. Only the choice of what to keep in memory depends on these.
_COSTS = {"divide": 3, "reciprocal": 3, "sqrt": 3}
_EXACT = {"add", "subtract", "multiply", "divide", "square", "sqrt", "negative", "abs", "where"}
_EXACT |= {"bitwise_and", "bitwise_or", "bitwise_xor", *COMPARISONS}
_BOOL = np.dtype(bool)


class Kernel(NamedTuple):
    number: int
    operands: tuple[int, ...]  # NumPy's type numbers
    result: int
    cost: int
    is_numpys: bool  # whether NumPy's own function gives the same bits
    name: str  # in warnings
    # For a library that ignores np.errstate: whether it has been asked to report errors.
    wants_own_errors: Callable[[], bool] | None


def _origin(ufunc: Any) -> tuple[str, str] | None:
    """The library of a ufunc that pyops has, and pyops's name for it."""
    name = ufunc.__name__
    if UFUNCS.get(name) is ufunc:
        return "pyops", name
    if getattr(np, name, None) is ufunc:
        known = _NUMPY_NAMES.get(name, name)
        return ("numpy", known) if known in (*UFUNCS, *_COMPOSED, "positive") else None
    if name in SCIPY_NAMES and getattr(sys.modules.get("scipy.special"), name, None) is ufunc:
        return "scipy", SCIPY_NAMES[name]
    return None


def has_rules(ufunc: Any) -> bool:
    return type(ufunc) is np.ufunc and _origin(ufunc) is not None


def _scipy_reports() -> bool:
    modes = sys.modules["scipy.special"].geterr()
    return any(mode != "ignore" for error, mode in modes.items() if error != "memory")


def _loop_types(function: Any, name: str, given: list[Any]) -> Sequence[DType]:
    """For dtypes, and the classes of Python's numbers, which adapt to them."""
    if function in (np.where, np.clip):
        values = given[1:] if function is np.where else given
        dtype = np.result_type(*[x() if isinstance(x, type) else x for x in values])
        return (_BOOL if function is np.where else dtype), dtype, dtype, dtype
    others = [x for x in given if x is not int]
    if name in COMPARISONS and len(others) == 1 and np.dtype(others[0]).kind in "iu":
        return others[0], others[0], _BOOL
    if name in CONNECTIVES:
        return _BOOL, _BOOL, _BOOL
    dtypes: Sequence[DType] = function.resolve_dtypes((*given, *[None] * function.nout))
    return dtypes


def resolve(function: Any, codes: Sequence[int]) -> Kernel | Callable[..., Any] | None:
    """For a ufunc that `has_rules`, np.where or np.clip. None leaves the call to its library."""
    origin = _origin(function) if type(function) is np.ufunc else ("numpy", function.__name__)
    if origin is None:
        return None
    library, name = origin
    try:
        dtypes = _loop_types(function, name, [PYTHON_TYPES.get(i) or DTYPES[i] for i in codes])
    except TypeError:
        return None
    if any(dtype.num not in DTYPES for dtype in dtypes):
        return None
    if name in _COMPOSED:
        return _COMPOSED[name](dtypes[-1])
    number = kernels.mover("copy", dtypes[0]) if name == "positive" else kernels.find(name, *dtypes)
    if number is None or len(dtypes) != len(codes) + 1:
        return None
    is_dear = name in OPERATIONS and OPERATIONS[name].bound > 0.5
    return Kernel(
        number,
        tuple(dtype.num for dtype in dtypes[:-1]),
        dtypes[-1].num,
        DEAR if is_dear else _COSTS.get(name, 1),
        library == "numpy" and name in _EXACT and all(x.char not in "eFD" for x in dtypes),
        function.__name__,
        _scipy_reports if library == "scipy" else None,
    )


def _scaled(numerator: float, denominator: float) -> Callable[[DType], Any]:
    def compose(dtype: DType) -> Callable[[Any], Any] | None:
        factor = dtype.type(numerator) / dtype.type(denominator)
        return None if dtype.char == "e" else lambda x: np.multiply(x, factor)

    return compose


# What is a few kernels, given the type of its result.
_COMPOSED: dict[str, Callable[[DType], Callable[[Any], Any] | None]] = {
    "radians": _scaled(math.pi, 180),
    "degrees": _scaled(180, math.pi),
    "sincos": lambda _: lambda x: (UFUNCS["sin"](x), UFUNCS["cos"](x)),
}
