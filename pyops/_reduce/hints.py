"""The overloads that the reductions share. See pyops._core.hints.

An axis that is given is taken to leave others, although a 1-D array's result is then a scalar.
"""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from pyops._core.arrays import Array
from pyops._core.hints import Function, Plain

SomeAxes = SupportsIndex | str | Sequence[SupportsIndex | str]
Axis = SomeAxes | None

Float = TypeVar("Float", bound=np.floating[Any])
Whole = TypeVar("Whole", covariant=True)
Along = TypeVar("Along", covariant=True)


class Reduction(Function, Protocol[Whole, Along]):
    """By its results for a whole array, and along some axes."""

    @overload
    def __call__(
        self, x: Plain, axis: None = None, *, keepdims: Literal[False] = False
    ) -> Whole: ...
    @overload
    def __call__(self, x: Plain, axis: None = None, *, keepdims: Literal[True]) -> Along: ...
    @overload
    def __call__(self, x: Plain, axis: SomeAxes, *, keepdims: bool = False) -> Along: ...
    @overload
    def __call__(self, x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any: ...


Search = Reduction[np.int64, NDArray[np.int64]]
BothEnds = Reduction[tuple[Any, Any], tuple[Array, Array]]


class Statistic(Function, Protocol):
    """Floats keep their type."""

    @overload
    def __call__(
        self, x: NDArray[Float], axis: None = None, *, keepdims: Literal[False] = False
    ) -> Float: ...
    @overload
    def __call__(self, x: Plain, axis: None = None, *, keepdims: Literal[True]) -> Array: ...
    @overload
    def __call__(self, x: Plain, axis: SomeAxes, *, keepdims: bool = False) -> Array: ...
    @overload
    def __call__(self, x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any: ...


class Spread(Function, Protocol):
    @overload
    def __call__(
        self,
        x: NDArray[Float],
        axis: None = None,
        *,
        ddof: float = 0,
        keepdims: Literal[False] = False,
    ) -> Float: ...
    @overload
    def __call__(
        self, x: Plain, axis: None = None, *, ddof: float = 0, keepdims: Literal[True]
    ) -> Array: ...
    @overload
    def __call__(
        self, x: Plain, axis: SomeAxes, *, ddof: float = 0, keepdims: bool = False
    ) -> Array: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Any: ...
