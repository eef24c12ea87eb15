"""pandas objects are fused where their labels agree, and pandas would just apply NumPy's rules."""

import operator
import sys
from typing import Any, NamedTuple

import numpy as np

from pyops._fuse import _native, rules
from pyops._fuse.proxy import Held, Proxy, held_by

# Each operator, with the kinds of array for which pandas means by it what NumPy does.
_OPERATORS: dict[Any, str] = {
    **dict.fromkeys([operator.add, operator.sub, operator.mul], "biuf"),
    **dict.fromkeys([operator.eq, operator.ne, operator.lt, operator.le], "biuf"),
    **dict.fromkeys([operator.gt, operator.ge], "biuf"),
    **dict.fromkeys([operator.truediv, operator.neg, operator.abs], "iuf"),
    **dict.fromkeys([operator.and_, operator.or_, operator.xor, operator.invert], "b"),
    operator.pow: "f",
}
_ARITHMETIC = (operator.add, operator.sub, operator.mul)
# pandas turns the ufuncs of these names into its operators.
_OPERATOR_UFUNCS = frozenset(
    "abs absolute add bitwise_and bitwise_or bitwise_xor divide divmod equal floor_divide greater "
    "greater_equal less less_equal matmul multiply negative not_equal positive pow power remainder "
    "subtract true_divide".split()
)
_AS_OPERATOR = {
    "abs": operator.abs,
    "absolute": operator.abs,
    "add": operator.add,
    "divide": operator.truediv,
    "multiply": operator.mul,
    "negative": operator.neg,
    "pow": operator.pow,
    "power": operator.pow,
    "subtract": operator.sub,
}
_NUMEXPR_ELEMENTS = 1_000_000  # Past this, pandas prefers numexpr, which widens narrow types.


class Parts(NamedTuple):
    values: Any
    axes: tuple[Any, ...]
    name: Any


class Table(Held):
    """A Series or a DataFrame."""

    _parts: Parts | None = None  # while it is postponed

    @staticmethod
    def size_of(x: Any) -> int | None:
        pandas = sys.modules.get("pandas")
        return int(x.size) if pandas and type(x) in (pandas.Series, pandas.DataFrame) else None

    def _make(self) -> Any:
        assert self._parts is not None
        (values, axes, name), self._parts = self._parts, None
        array = _native.computed(values)
        self.memory = _native.memory_of(values)
        self._kept_alive = values  # Memory with no stand-in counts as unused.
        if len(axes) == 1:
            return self.kind(array, axes[0], name=name, copy=False)
        return self.kind(array, *axes, copy=False)

    def parts(self) -> Parts | None:
        return self._parts or _parts_of(self.run, self.real(), self.memory)

    def fact(self, name: str) -> Any:
        if self._parts and name in ("shape", "ndim", "size"):
            return getattr(self._parts.values, name)
        return super().fact(name)

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        is_abs = name == "abs" and len(args) == 1 and not kwargs
        return self.combine(operator.abs, args) if is_abs else None

    def combine(self, function: Any, operands: tuple[Any, ...]) -> Any:
        is_ufunc = isinstance(function, np.ufunc)
        if is_ufunc and function.__name__ in _OPERATOR_UFUNCS:
            function, is_ufunc = _AS_OPERATOR.get(function.__name__), False
        if not (
            rules.has_rules(function) and function.nout == 1 if is_ufunc else function in _OPERATORS
        ):
            return None
        values, tables = [], []
        for x in operands:
            held = held_by(x)
            if type(held) is Table or self.size_of(x) is not None:
                parts = held.parts() if held else _parts_of(self.run, x, None)
                if parts is None:
                    return None
                tables.append(parts)
                x = parts.values
            elif not (type(x) in (bool, int, float, np.ndarray) or isinstance(x, np.number)):
                return None
            values.append(x)
        model = max(tables, key=lambda parts: len(parts.axes))
        if not (_line_up(tables, model, is_ufunc) and _are_plain(function, values, model)):
            return None
        if is_ufunc:
            if len(model.axes) == 2:  # A DataFrame makes arrays of numbers, which then count.
                values = [x if isinstance(x, np.ndarray) else np.asarray(x) for x in values]
            result = function(*values)
        else:
            with np.errstate(all="ignore"):
                result = function(*values)
        if type(result) is not _native.StandIn:
            return None
        pandas = sys.modules["pandas"]
        table = Table(self.run, None, None, (pandas.Series, pandas.DataFrame)[result.ndim - 1])
        names = [parts.name for parts in tables]
        table._parts = Parts(result, model.axes, names[0] if len(set(names)) == 1 else None)
        return Proxy(self.run, table)


def _parts_of(run: _native.Run, x: Any, memory: Any) -> Parts | None:
    """None if it has more than labels and values of one NumPy type."""
    dtypes = {x.dtype} if x.ndim == 1 else set(x.dtypes)
    name = x.name if x.ndim == 1 else None
    if len(dtypes) != 1 or x.attrs or not x.flags.allows_duplicate_labels or not x.size:
        return None
    (dtype,) = dtypes
    if not (isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.isnative):
        return None
    values = run.stand_in(x.values, memory)
    is_plain = values is not None and (name is None or type(name) in (str, int))
    return Parts(values, tuple(x.axes), name) if is_plain else None


def _line_up(tables: list[Parts], model: Parts, is_ufunc: bool) -> bool:
    """An operator lines a Series up with the columns of a DataFrame, and a ufunc refuses that."""
    return all(
        (len(parts.axes) == len(model.axes) or not is_ufunc)
        and all(
            mine is theirs or (mine.dtype == theirs.dtype and mine.identical(theirs))
            for mine, theirs in zip(parts.axes[::-1], model.axes[::-1], strict=False)
        )
        for parts in tables
    )


def _are_plain(function: Any, values: list[Any], model: Parts) -> bool:
    """Whether every release of pandas gives what NumPy gives for these values."""
    arrays = [x for x in values if isinstance(x, np.ndarray)]
    shape = model.values.shape
    if any(type(x) is np.ndarray and x.shape != shape for x in arrays):
        return False
    if isinstance(function, np.ufunc):
        return True
    kinds = {x.dtype.kind for x in arrays}
    numbers = [x for x in values if not isinstance(x, np.ndarray)]
    if not kinds <= set(_OPERATORS[function]) or (_OPERATORS[function] == "b" and numbers):
        return False
    if function in _ARITHMETIC and all(
        np.result_type(getattr(x, "dtype", x)).kind == "b" for x in values
    ):
        return False
    dtype = arrays[0].dtype
    if any(
        isinstance(x, np.generic) and np.result_type(dtype, x) != np.result_type(dtype, x.item())
        for x in numbers
    ):
        return False
    if len(shape) == 2 and any(x.ndim == 1 for x in arrays) and len({x.dtype for x in arrays}) > 1:
        return False
    is_narrow = any(x.dtype.itemsize < 8 for x in arrays)
    return not (is_narrow and model.values.size > _NUMEXPR_ELEMENTS and "numexpr" in sys.modules)
