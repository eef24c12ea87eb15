"""Bounds-checked gather: by slices, by elements and by index tuples."""

from typing import Any

import numpy as np

from pyops._core import arguments, arrays
from pyops._core.hints import gives_array
from pyops._gather import cpu
from pyops._gather._native import few_rows
from pyops._gather.geometry import MODES, Operation, Request

__all__ = ["gather", "gather_elements", "gather_nd"]

_DEFAULT_AXIS, _DEFAULT_MODE = 0, "raise"


@gives_array
def gather(
    x: Any,
    indices: Any,
    axis: int = 0,
    *,
    mode: str = "raise",
    fill_value: Any = 0,
    out: Any = None,
) -> Any:
    """Take the slices of `x` that `indices` names along an axis, as ONNX Gather and `np.take` do.

    Parameters
    ----------
    x : array
        Of any fixed-size dtype and any strides, on the CPU or a CUDA GPU.
    indices : array, list or int
        Integers of any type and shape. On an axis of size n, ``-n <= i < n`` is valid.
    axis : int
        The axis of `x` that the axes of `indices` replace.
    mode : {"raise", "clip", "wrap", "fill"}
        A bad index raises, moves to the nearest end, is taken modulo n, or gives `fill_value`.
        As in `np.take`, "clip" moves every negative index to 0.
    fill_value : scalar
        For "fill". It must fit the dtype of `x`.
    out : array, optional
        Of the result's shape and dtype, overlapping neither input.

    Returns
    -------
    array
        Of the kind and dtype of `x`, shaped ``x.shape[:axis] + indices.shape + x.shape[axis+1:]``.

    Raises
    ------
    IndexError
        Naming the first bad index, its position and the bound. On the CPU, `out` is untouched.

    Examples
    --------
    >>> gather([10, 20, 30], [-3, -1, 2])
    array([10, 30, 30])
    >>> gather([10, 20, 30], [1, 3], mode="fill", fill_value=-1)
    array([20, -1])
    """
    if (
        axis is _DEFAULT_AXIS
        and mode is _DEFAULT_MODE
        and out is None
        and (result := few_rows(x, indices)) is not None
    ):
        return result
    return _run("gather", x, indices, axis, mode, fill_value, out)


@gives_array
def gather_elements(
    x: Any,
    indices: Any,
    axis: int = 0,
    *,
    mode: str = "raise",
    fill_value: Any = 0,
    out: Any = None,
) -> Any:
    """Take one element of `x` for each index, as ONNX GatherElements and `torch.gather` do.

    With ``axis=1``, ``result[i, j, k] = x[i, indices[i, j, k], k]``.

    Parameters
    ----------
    x : array
    indices : array or list
        Integers, with as many axes as `x`, and no longer than `x` on any but `axis`.
    axis : int
        The axis of `x` that the indices address.
    mode, fill_value, out
        As for `gather`.

    Returns
    -------
    array
        Of the kind and dtype of `x`, and the shape of `indices`.

    Examples
    --------
    >>> gather_elements([[1, 2], [3, 4]], [[1], [0]], axis=1)
    array([[2],
           [3]])
    """
    return _run("gather_elements", x, indices, axis, mode, fill_value, out)


@gives_array
def gather_nd(
    x: Any,
    indices: Any,
    batch_dims: int = 0,
    *,
    mode: str = "raise",
    fill_value: Any = 0,
    out: Any = None,
) -> Any:
    """Take the element or slice of `x` that each index tuple names, as ONNX GatherND does.

    Parameters
    ----------
    x : array
    indices : array or list
        Integers. The last axis, of size k, holds the tuples, which address the k axes of `x`
        after its batch axes.
    batch_dims : int
        How many leading axes `x` and `indices` share. Each tuple looks in its own batch.
    mode, fill_value, out
        As for `gather`. With "fill", one bad member makes the whole tuple bad.

    Returns
    -------
    array
        Of the kind and dtype of `x`, shaped ``indices.shape[:-1] + x.shape[batch_dims+k:]``.

    Examples
    --------
    >>> gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]])
    array([2, 3])
    """
    return _run("gather_nd", x, indices, batch_dims, mode, fill_value, out)


def _run(
    operation: Operation, x: Any, indices: Any, axis: Any, mode: Any, fill_value: Any, out: Any
) -> Any:
    if (
        type(x) is type(indices) is np.ndarray
        and type(axis) is int
        and mode is _DEFAULT_MODE
        and out is None
        and (result := cpu.try_plain(operation, x, indices, axis)) is not None
    ):
        return result
    axis = arguments.integer(axis, "batch_dims" if operation == "gather_nd" else "axis")
    request = Request(operation, axis, arguments.setting(mode, "mode", MODES), fill_value)
    if arrays.on_gpu(x):
        from pyops._gather import cuda as gpu

        return gpu.gather(x, indices, request, out)
    return cpu.gather(x, indices, request, out)
