"""The ufuncs, for a type checker. See pyops._core.hints."""

from typing import Any, TypeAlias, overload, type_check_only

import numpy as np

from pyops._core.arrays import Array
from pyops._core.hints import Plain

_Number: TypeAlias = complex | np.generic

@type_check_only
class Ufunc(np.ufunc):  # type: ignore[misc]
    @overload
    def __call__(self, /, *operands: _Number, out: None = None, **options: Any) -> Any: ...
    @overload
    def __call__(
        self, /, *operands: Plain | _Number, out: Array | tuple[Array] | None = None, **options: Any
    ) -> Array: ...
    @overload
    def __call__(self, /, *operands: Any, **options: Any) -> Any: ...

@type_check_only
class PairUfunc(np.ufunc):  # type: ignore[misc]
    @overload
    def __call__(self, x: Plain, /, *outs: Array, **options: Any) -> tuple[Array, Array]: ...
    @overload
    def __call__(self, /, *operands: Any, **options: Any) -> tuple[Any, Any]: ...
