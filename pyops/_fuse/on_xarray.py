"""xarray works out the labels of each operation itself, on duck arrays that hold stand-ins."""

import functools
import importlib.util
import operator
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from pyops._fuse import _native, rules
from pyops._fuse.on_dask import Lazy
from pyops._fuse.proxy import BINARY_OPERATORS, OTHER_OPERATORS, Held, Proxy, held_by, proxy

_REARRANGEMENTS = (np.transpose, np.broadcast_to, np.result_type)


class UnfusableError(Exception):
    """xarray needs more of a duck array than to line up dimensions."""


class Duck:
    """xarray would convert a stand-in, which claims to be an ndarray. This does not."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, data: Any) -> None:
        self.data, self.shape, self.dtype = data, data.shape, data.dtype
        self.ndim, self.size = data.ndim, data.size

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise UnfusableError

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            raise UnfusableError
        return _through(ufunc, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in _REARRANGEMENTS:
            raise UnfusableError
        return _through(function, *args, **kwargs)

    def transpose(self, *axes: Any) -> Any:
        return _through(np.transpose, self, *axes)


def _through(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = function(*[x.data if type(x) is Duck else x for x in args], **kwargs)
    return Duck(result) if issubclass(type(result), _native.StandIn | Proxy) else result


def _add_operator(name: str) -> None:
    function = getattr(operator, f"__{name}__")
    setattr(Duck, f"__{name}__", lambda *operands: _through(function, *operands))
    if name in BINARY_OPERATORS:
        setattr(Duck, f"__r{name}__", lambda self, other: _through(function, other, self))


for _name in (*BINARY_OPERATORS, *OTHER_OPERATORS, "getitem"):
    _add_operator(_name)


class Labelled(Held):
    """A DataArray; or a Dataset, of which only the variables are fused."""

    _shell: Any = None  # a DataArray that holds a Duck, while this is postponed

    @staticmethod
    def size_of(x: Any) -> int | None:
        xarray = sys.modules.get("xarray")
        if xarray and type(x) is xarray.Dataset:
            return max((int(each.size) for each in x.variables.values()), default=0)
        return int(x.size) if xarray and type(x) is xarray.DataArray else None

    def _make(self) -> Any:
        shell, self._shell = self._shell, None
        self._kept_alive = data = shell.data.data  # Memory with no stand-in counts as unused.
        if type(data) is Proxy:
            return shell.copy(deep=False, data=data._pyops_real())
        self.memory = _native.memory_of(data)
        return shell.copy(deep=False, data=_native.computed(data))

    def fact(self, name: str) -> Any:
        return getattr(self.real() if self._shell is None else self._shell, name)

    def _is_lazy(self) -> bool:
        if self._shell is not None:
            return type(self._shell.data.data) is Proxy
        return self.real().chunks is not None

    def _with_duck(self) -> Any:
        """Or the real object, if it has no axes or no array that can be fused."""
        if self._shell is not None:
            return self._shell
        real = self.real()
        is_index = type(real.variable) is not sys.modules["xarray"].Variable
        data = real.data if real.ndim and not is_index else None
        if Lazy.size_of(data) is None:
            data = self.run.stand_in(data, self.memory)
        else:
            data = proxy(self.run, data, None)
        return real if data is None else real.copy(deep=False, data=Duck(data))

    def combine(self, function: Any, operands: tuple[Any, ...]) -> Any:
        array = sys.modules["xarray"].DataArray
        if isinstance(function, np.ufunc):
            if not rules.has_rules(function) or function.nout != 1:
                return None
        elif function in (operator.matmul, divmod):
            return None
        labelled = [
            held_by(x) or Labelled(self.run, x, None) for x in operands if isinstance(x, array)
        ]
        plain = [x for x in operands if type(x) in (bool, int, float, complex, np.ndarray)]
        plain += [x for x in operands if issubclass(type(x), np.number | np.bool_)]
        if len(labelled) + len(plain) != len(operands) or any(
            x.kind is not array for x in labelled
        ):
            return None
        is_lazy = any(x._is_lazy() for x in labelled)
        shells = iter(
            [x._with_duck() if x._is_lazy() == is_lazy else x.release() for x in labelled]
        )
        given = [next(shells) if isinstance(x, array) else x for x in operands]
        shaped = [x for x in given if isinstance(x, array)]
        if not _labels_agree(shaped) or any(
            x.ndim and type(x.data) not in (Duck, np.ndarray) for x in shaped
        ):
            return None
        try:
            return self._postponed(function(*given))
        except UnfusableError:
            return None

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self.kind is not sys.modules["xarray"].DataArray or self._is_lazy():
            return None
        if name in ("isnull", "notnull") and len(args) == 1 and not kwargs:
            return self.combine(operator.methodcaller(name), args)
        dims = [*args[1:], *kwargs.values()]
        if name in ("sum", "mean") and len(dims) == 1 and kwargs.keys() <= {"dim"}:
            return self._reduced(name, dims[0])
        return None

    def _reduced(self, name: str, dim: Any) -> Any:
        """Along some named dimensions, but not all."""
        dims, known = [dim] if type(dim) is str else dim, self.fact("dims")
        if type(dims) not in (tuple, list) or not all(type(each) is str for each in dims):
            return None
        if not (set() < set(dims) < set(known) and len(set(dims)) == len(dims)):
            return None
        is_stored, shell = self._shell is None, self._with_duck()
        if type(shell.data) is not Duck or (is_stored and not shell.data.data.flags.c_contiguous):
            return None
        result = _skipping_nan(name, shell.data.data, tuple(known.index(each) for each in dims))
        if result is None:
            return None
        labels = shell.reduce(lambda *_, **__: np.broadcast_to(0, result.shape), dim=dim)
        return self._postponed(labels.copy(deep=False, data=Duck(result)))

    def _postponed(self, result: Any) -> Any:
        array = sys.modules["xarray"].DataArray
        if type(result) is not array or type(result.data) is not Duck:
            return proxy(self.run, result, None)
        held = Labelled(self.run, None, None, array)
        held._shell = result
        return Proxy(self.run, held)


@functools.cache
def _is_installed(library: str) -> bool:
    return importlib.util.find_spec(library) is not None


def _has_other_means() -> bool:
    """Whether xarray may give a mean to a library whose bits are not NumPy's."""
    options = sys.modules["xarray"].get_options()
    return any(
        options.get(f"use_{name}", True) and _is_installed(name)
        for name in ("bottleneck", "numbagg")
    )


def _skipping_nan(name: str, x: Any, axes: tuple[int, ...]) -> Any:
    """A sum or a mean with xarray's bits, so all is fused but the adding of floats. Or None."""
    if x.dtype == bool:
        return getattr(x, name)(axis=axes)
    if x.dtype not in (np.float32, np.float64) or (name == "mean" and _has_other_means()):
        return None
    is_number = x == x
    count = is_number.sum(axis=axes) if name == "mean" else None
    numbers = np.where(is_number, x, 0)
    del is_number  # or the pass might keep it
    total = np.add.reduce(numbers, axis=axes)
    if count is None:
        return total
    with np.errstate(divide="ignore", invalid="ignore"):
        return (total / count).astype(x.dtype)


def _labels_agree(arrays: list[Any]) -> bool:
    first: dict[Any, Any] = {}
    return len(arrays) == 1 or all(
        first.setdefault(name, index) is index
        or (type(index) is type(first[name]) and index.equals(first[name]))
        for x in arrays
        for name, index in x.xindexes.items()
    )
