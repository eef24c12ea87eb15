"""The types of sums and means, whole or running."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pyops._core import arrays


def checked_type(function: str, dtype: np.dtype[Any], types: Collection[str]) -> str:
    """The `type_name` of x, which must be among the function's."""
    name = arrays.type_name(dtype)
    if name not in types:
        raise TypeError(f"{function} takes {', '.join(types)}; x has the dtype {name}")
    return name


def summed_dtype(dtype: np.dtype[Any], keeps_integers: bool) -> np.dtype[Any]:
    if arrays.type_name(dtype) == "bfloat16":
        return np.dtype(np.float32)
    if dtype.kind in "fc":
        return arrays.native_order(dtype)
    if keeps_integers:
        return np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
    return np.dtype(np.float64)
