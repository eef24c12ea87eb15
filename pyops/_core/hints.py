"""What a type checker is told of results: an ndarray for an ndarray or a list, and otherwise Any.

Other libraries' arrays come back as their own kind, or not, by function, so nothing is claimed of
them. Each decorator returns its function unchanged.
"""

from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from pyops._core.arrays import Array

# Both are nominal, so no other library's array passes for one by its methods.
Plain = Array | Sequence[Any]

P = ParamSpec("P")
T = TypeVar("T")


class Tensor(Protocol):
    @property
    def is_cuda(self) -> bool: ...


class Function(Protocol):
    """The base of the others, so that the items of a mixed list of them can still be called."""

    __name__: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


class ArrayFunction(Function, Protocol[P]):
    """The result is `out`, or else of the first argument's kind. P is the other parameters."""

    @overload
    def __call__(self, x: Any, /, *args: Any, out: Tensor, **kwargs: Any) -> Any: ...
    @overload
    def __call__(self, x: Plain, /, *args: P.args, **kwargs: P.kwargs) -> Array: ...
    @overload
    def __call__(self, x: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, /, **all_by_name: Any) -> Any: ...


def gives_array(function: Callable[Concatenate[Any, P], Any]) -> ArrayFunction[P]:
    return cast("ArrayFunction[P]", function)


def typed_as(protocol: Callable[..., T]) -> Callable[[T], T]:
    """For functions that share their overloads. The checker holds each function to `protocol`."""
    return lambda function: function
