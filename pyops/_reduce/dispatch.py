"""Sends a reduction to the code for its kind of array: labelled, lazy or in memory."""

from typing import Any

import numpy as np

from pyops._core import arguments, labels, plain
from pyops._reduce import run, weighted
from pyops._reduce.kinds import REDUCTIONS
from pyops._reduce.plan import axes_of


def reduce(name: str, x: Any, axis: Any, keepdims: Any, ddof: float = 0) -> Any:
    if type(x) is np.ndarray:
        return run.reduce(name, x, axis, keepdims, ddof)
    x = plain.behind_proxy(x)
    values, numbers = labels.values(x), labels.numbered(x, axis)
    if plain.is_lazy(values):
        from pyops._reduce import dask

        result = dask.reduce(name, values, numbers, keepdims, ddof=ddof)
    else:
        result = run.reduce(name, values, numbers, keepdims, ddof)
    if not labels.is_named(x, axis):
        return result
    return _labelled(x, result, () if REDUCTIONS[name].each_element else numbers)


def logsumexp(x: Any, axis: Any, b: Any, keepdims: Any, return_sign: Any) -> Any:
    """With weights or signs."""
    keepdims = arguments.flag(keepdims, "keepdims")
    return_sign = arguments.flag(return_sign, "return_sign")
    x, b = plain.behind_proxy(x), plain.behind_proxy(b)
    is_named = labels.is_named(x, axis)
    if is_named:
        x, b = labels.aligned(x, b, "b")
    values, numbers, weights = labels.values(x), labels.numbered(x, axis), labels.values(b)
    if plain.is_lazy(values) or plain.is_lazy(weights):
        from pyops._reduce import dask

        result = dask.logsumexp(values, numbers, weights, keepdims, return_sign)
    else:
        result = weighted.logsumexp(values, numbers, weights, keepdims, return_sign)
    return _labelled(x, result, numbers) if is_named else result


def _labelled(x: Any, result: Any, axis: Any) -> Any:
    axes = axes_of(axis, x.ndim)
    if type(result) is tuple:
        return tuple(labels.like(x, each, axes) for each in result)
    return labels.like(x, result, axes)
