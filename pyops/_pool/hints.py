"""The overloads of the poolings that can return indices. See pyops._core.hints."""

from collections.abc import Callable
from typing import Any, Concatenate, Literal, Protocol, cast, overload

import numpy as np
from numpy.typing import NDArray

from pyops._core.arrays import Array
from pyops._core.hints import Function, P, Plain, Tensor


class IndexedFunction(Function, Protocol[P]):
    """An overload cannot name a keyword beside P, so a call that has one is checked less."""

    @overload
    def __call__(self, x: Any, /, *args: Any, out: Tensor, **kwargs: Any) -> Any: ...
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, x: Plain, /, *args: Any, return_indices: Literal[True], **kwargs: Any
    ) -> tuple[Array, NDArray[np.int64]]: ...
    @overload
    def __call__(
        self, x: Plain, /, *args: Any, return_indices: Literal[False], **kwargs: Any
    ) -> Array: ...
    @overload
    def __call__(self, x: Any, /, *args: Any, return_indices: bool, **kwargs: Any) -> Any: ...
    @overload
    def __call__(self, x: Plain, /, *args: P.args, **kwargs: P.kwargs) -> Array: ...
    @overload
    def __call__(self, x: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, /, **all_by_name: Any) -> Any: ...


def may_give_indices(function: Callable[Concatenate[Any, P], Any]) -> IndexedFunction[P]:
    return cast("IndexedFunction[P]", function)
