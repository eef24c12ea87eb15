"""A fused function from a pickle of format 1, which holds a list of operations and no code.

Each node is (op, the places of its operands, detail).

============================  =============  =======================================
op                            operands       detail
============================  =============  =======================================
"input"                                      its place among the arguments and arrays
"number"                                     a Python bool, int, float or complex
"scalar"                                     a NumPy scalar's (dtype.str, bytes)
"operator.add", ...           1 or 2
"numpy.exp", "pyops.exp" ...  the ufunc's    which result, for a ufunc with several
"scipy.erf", ...              1
"real", "imag", "copy"        1
"clip"                        x, bounds      whether it has (a lower, an upper) bound
"astype"                      1              dtype.str
"sum", "mean", "min", "max"   1              (axis, keepdims)
"updated"                     old, new
"overwritten"                 2 or 3
============================  =============  =======================================

"updated" is the result of `old += ...`. "overwritten" is its first operand, read again after that.
It has become the second if the third, or without one the first, is an array. Such a function
changes no argument, its results are new arrays, and its casts from float to integer saturate.
"""

import inspect
import operator
from inspect import Parameter
from typing import Any

import numpy as np

from pyops._elementwise import wrappers
from pyops._elementwise.ufuncs import UFUNCS
from pyops._fuse import _native, kernels
from pyops._fuse.functions import is_stand_in

_PYTHON_NUMBERS = (bool, int, float, complex)


class Stored:
    def __init__(self, state: tuple[Any, ...]) -> None:
        self.state = state
        self.__name__, parameters, _, self._nodes, self._results, self._several, self._arrays = (
            state
        )
        self.__signature__ = inspect.Signature(
            [
                Parameter(n, kind, default=d[0] if d else Parameter.empty)
                for n, kind, *d in parameters
            ]
        )
        self._needed = set(self._results)
        for index in reversed(range(len(self._nodes))):
            if index in self._needed:
                self._needed.update(self._nodes[index][1])
        self._fused = _native.Caller()
        self._fused._set(self._evaluate, None, False)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        bound = self.__signature__.bind(*args, **kwargs)
        bound.apply_defaults()
        results = self._fused(*map(_as_input, bound.arguments.values()), *self._arrays)
        return results if self._several else results[0]

    def _evaluate(self, *inputs: Any) -> tuple[Any, ...]:
        values: dict[int, Any] = {}
        for index, (op, places, detail) in enumerate(self._nodes):
            if index in self._needed:
                operands = [values[i] for i in places]
                values[index] = inputs[detail] if op == "input" else _apply(op, operands, detail)
        results: list[Any] = []
        for index in self._results:
            x = values[index]
            if not np.ndim(x):
                x = np.asarray(x)[()]
            elif self._nodes[index][0] in ("input", "real", "imag") or any(
                x is other for other in (*inputs, *results)
            ):
                x = np.copy(x) if isinstance(x, np.ndarray) else x.copy()
            results.append(x)
        return tuple(results)


def _as_input(x: Any) -> Any:
    return np.asarray(x) if isinstance(x, np.generic) else x


def _as_array(x: Any) -> Any:
    return np.asarray(x)[()] if type(x) in _PYTHON_NUMBERS else x


def _call(function: Any, *operands: Any) -> Any:
    return function(*operands)


_on_stand_ins = _native.Caller()
_on_stand_ins._set(_call, None, False)


def _with_our_bits(function: Any, operands: list[Any]) -> Any:
    """Among numbers alone, nothing would bring a NumPy function to pyops."""
    if any(map(np.ndim, operands)):
        return function(*operands)
    place = next((i for i, x in enumerate(operands) if type(x) not in _PYTHON_NUMBERS), 0)
    given = [np.asarray(x) if i == place else x for i, x in enumerate(operands)]
    return _on_stand_ins(function, *given)


def _astype(x: Any, dtype: Any) -> Any:
    if not is_stand_in(x):
        return x.astype(dtype)
    route = kernels.cast_route(
        x.dtype.num + _native.SWAPPED * (not x.dtype.isnative), dtype.num, True
    )
    result = _native.like(x, dtype, False, x, route)
    return x.astype(dtype) if result is None else result


def _scipys(name: str, x: Any) -> Any:
    """As SciPy's ufunc of that name, which need not be installed."""
    x = _as_array(x)
    x = x if x.dtype.char in "fFD" else x.astype(float)
    return UFUNCS[name](x)


def _apply(op: str, operands: list[Any], detail: Any) -> Any:
    library, _, name = op.rpartition(".")
    x: Any = operands[0] if operands else None
    if library == "operator":
        function = getattr(operator, f"__{name}__")
        is_pythons = all(type(each) in _PYTHON_NUMBERS for each in operands)
        return function(*operands) if is_pythons else _with_our_bits(function, operands)
    if library == "numpy":
        return _with_our_bits(getattr(np, name), operands)
    if library == "pyops":
        result = (wrappers.where if name == "where" else UFUNCS[name])(*operands)
        return result if detail is None else result[detail]
    if library == "scipy":
        return _scipys(name, x)
    if op == "number":
        return detail
    if op == "scalar":
        return np.frombuffer(detail[1], detail[0])[0]
    if op in ("real", "imag"):
        return getattr(x, op)
    if op == "clip":
        bounds = iter(operands[1:])
        return _as_array(x).clip(*[next(bounds) if given else None for given in detail])
    if op == "copy":
        return _as_array(x).copy()
    if op == "astype":
        return _with_our_bits(lambda y: _astype(y, np.dtype(detail)), operands)
    if op == "updated":
        return operands[1].astype(operands[0].dtype) if np.ndim(x) else operands[1]
    if op == "overwritten":
        return operands[bool(np.ndim(operands[2 if len(operands) > 2 else 0]))]
    axis, keepdims = detail
    options = ({} if axis is None else {"axis": axis}) | ({"keepdims": True} if keepdims else {})
    return getattr(_as_array(x), op)(**options)
