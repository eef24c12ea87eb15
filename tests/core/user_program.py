"""A user's program, for test_type_hints.py to give to mypy. Each comment is what it must reveal.

An ignore comment that is not needed is an error, so each marks a call that must be refused.
"""

from typing import Any, Protocol, reveal_type

import numpy as np
from numpy.typing import NDArray

import pyops as po
from pyops import special


class Foreign(Protocol):
    """As much like an ndarray as a tensor, a Series, a DataArray, or a Dask or GPU array is."""

    is_cuda: bool

    def __array__(self) -> NDArray[np.float64]: ...
    def __array_ufunc__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __getitem__(self, index: Any) -> Any: ...
    def __len__(self) -> int: ...


def arrays_give_arrays(x: NDArray[np.float32], q: NDArray[np.int8], flag: bool) -> None:
    reveal_type(po.exp(x))  # array
    reveal_type(po.add(x, 2, out=x, where=x > 0))  # array
    reveal_type(po.sin([0.5, 1.5]))  # array
    reveal_type(po.sincos(x))  # tuple[array, array]
    reveal_type(po.clip(x, 0, None))  # array
    reveal_type(po.where(x > 0, x, 0))  # array
    reveal_type(special.gammaln(x))  # array
    reveal_type(special.softmax(x))  # array
    reveal_type(special.logsumexp(x, 0, [1, 2]))  # array
    reveal_type(po.sum(x))  # float32
    reveal_type(po.sum(q, axis=(0, 1)))  # array
    reveal_type(po.max(x, keepdims=True))  # array
    reveal_type(po.minmax(x, 0))  # tuple[array, array]
    reveal_type(po.argmax(x))  # int64
    reveal_type(po.argmax(x, 0))  # array of int64
    reveal_type(po.logsumexp(x, 0, b=x, return_sign=True))  # tuple[array, array]
    reveal_type(po.softmax(po.exp(x)))  # array
    reveal_type(po.var(x, ddof=1))  # float32
    reveal_type(po.nanstd(x, 0))  # array
    reveal_type(po.cumsum(q))  # array
    reveal_type(po.move_mean(x, 3, center=True))  # array
    reveal_type(po.avg_pool(x, (2, 2), stride=1))  # array
    reveal_type(po.max_pool(x, (2, 2)))  # array
    reveal_type(po.max_pool(x, 2, return_indices=True))  # tuple[array, array of int64]
    reveal_type(po.gather(x, [0], out=x))  # array
    reveal_type(po.dequantize(po.quantize(x, 0.5), 0.5))  # array

    # It depends on a value, or is a number of a type that only NumPy's promotion knows.
    reveal_type(po.max_pool(x, 2, return_indices=flag))  # Any
    reveal_type(po.sum(x, keepdims=flag))  # Any
    reveal_type(po.exp(1.0))  # Any
    reveal_type(po.gather(x=x, indices=[0]))  # Any


def others_are_not_called_ndarrays(x: NDArray[np.float32], other: Foreign, untyped: Any) -> None:
    reveal_type(po.exp(other))  # Any
    reveal_type(po.add(x, other))  # Any
    reveal_type(po.add(x, untyped))  # Any
    reveal_type(po.where(x > 0, other, 0))  # Any
    reveal_type(po.clip(x, untyped))  # Any
    reveal_type(special.erf(untyped))  # Any
    reveal_type(po.sum(other, "time"))  # Any
    reveal_type(po.argmax(untyped, 0))  # Any
    reveal_type(po.move_std(other, 3, axis="time"))  # Any
    reveal_type(po.max_pool(other, 2, return_indices=True))  # Any
    reveal_type(po.avg_pool(untyped, 2))  # Any
    reveal_type(po.gather(x, [0], out=other))  # Any
    reveal_type(po.quantize(other, 0.5))  # Any


def a_mixed_list_can_be_called(x: NDArray[np.float32]) -> None:
    functions = [po.max, po.argmax, po.softmax]
    print({function.__name__: function(x) for function in functions})


def mistakes(x: NDArray[np.float32]) -> None:
    po.sum(x, keepdim=True)  # type: ignore[call-overload]
    po.max_pool(x, 2, strides=1)  # type: ignore[call-overload]
    po.gather(x, [0], axis=0.5)  # type: ignore[call-overload]
    po.exp(x).no_such_method()  # type: ignore[attr-defined]
