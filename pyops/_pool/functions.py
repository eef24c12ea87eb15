"""The public pooling functions."""

from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from pyops._core import arrays, labels, plain
from pyops._core.hints import gives_array
from pyops._pool import cpu, geometry
from pyops._pool.geometry import Geometry
from pyops._pool.hints import may_give_indices
from pyops._pool.indices import result_shape
from pyops._pool.operation import Kind, Operation, checked, type_code

Sizes = SupportsIndex | Sequence[SupportsIndex]
Padding = str | SupportsIndex | Sequence[Sizes]
OutputSize = SupportsIndex | Sequence[SupportsIndex | None]


@may_give_indices
def max_pool(
    x: Any,
    kernel: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    channels_last: bool = False,
    nan_policy: str = "propagate",
    return_indices: bool = False,
    out: Any = None,
) -> Any:
    """The largest value in each window.

    Parameters
    ----------
    x : array
        A NumPy, PyTorch, CuPy or other DLPack array of floats, integers or bools.
    kernel : tuple of 1 to 3 ints
        The window's size along that many trailing axes. An int serves a 1-D array.
    stride : int or tuple, optional
        The step between windows. The default is `kernel`.
    padding : int, tuple or str
        An int; an int or a ``(begin, end)`` pair for each axis; or "valid", "same",
        "same_upper" or "same_lower". Padding never wins.
    dilation : int or tuple
        The step between a window's taps.
    ceil_mode : bool
        Keep a last window that hangs over the end, unless it would start past the data.
    channels_last : bool
        Pool the axes before the last one.
    nan_policy : {"propagate", "omit"}
        With "omit", only a window of NaN alone gives NaN.
    return_indices : bool
        Also return where each value came from.
    out : array, optional
        Where to put the values. It must have their shape and dtype, and must not overlap `x`.

    Returns
    -------
    y : array
        Of the kind and dtype of `x`, on its device.
    indices : array of int64
        With `return_indices`: ``x.ravel()[indices] == y``. The first maximum or NaN wins.

    Examples
    --------
    >>> max_pool([3, 1, 4, 1, 5, 9], 2)
    array([3, 4, 9])
    >>> max_pool([[1, 9, 2], [3, 4, 5]], (2, 2), stride=1, return_indices=True)
    (array([[9, 9]]), array([[1, 1]]))
    """
    operation = checked(Kind.MAX, nan_policy, return_indices)
    window = kernel, stride, padding, dilation, ceil_mode, channels_last
    return _run(x, operation, out, geometry.sliding, window)


@may_give_indices
def min_pool(
    x: Any,
    kernel: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    channels_last: bool = False,
    nan_policy: str = "propagate",
    return_indices: bool = False,
    out: Any = None,
) -> Any:
    """The smallest value in each window. The arguments are those of `max_pool`.

    Examples
    --------
    >>> min_pool([3, 1, 4, 1, 5, 9], 2)
    array([1, 1, 5])
    """
    operation = checked(Kind.MIN, nan_policy, return_indices)
    window = kernel, stride, padding, dilation, ceil_mode, channels_last
    return _run(x, operation, out, geometry.sliding, window)


@gives_array
def avg_pool(
    x: Any,
    kernel: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    channels_last: bool = False,
    nan_policy: str = "propagate",
    count_include_pad: bool = False,
    out: Any = None,
) -> Any:
    """The mean of each window: float64 for integers and bools, else of the dtype of `x`.

    Parameters
    ----------
    count_include_pad : bool
        Count taps in the padding as zeros. What `ceil_mode` adds is never counted.

    The other arguments are those of `max_pool`.

    Examples
    --------
    >>> avg_pool([3, 6, 9, 12], 3, stride=2, padding=1)
    array([4.5, 9. ])
    >>> avg_pool([3, 6, 9, 12], 3, stride=2, padding=1, count_include_pad=True)
    array([3., 9.])
    """
    operation = checked(Kind.MEAN, nan_policy, False, count_include_pad)
    window = kernel, stride, padding, dilation, ceil_mode, channels_last
    return _run(x, operation, out, geometry.sliding, window)


@gives_array
def lp_pool(
    x: Any,
    kernel: Sizes,
    p: float = 2,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    channels_last: bool = False,
    nan_policy: str = "propagate",
    out: Any = None,
) -> Any:
    """``sum(abs(window) ** p) ** (1 / p)`` for each window, with no overflow in between.

    Parameters
    ----------
    p : float
        Positive and finite.

    The other arguments are those of `max_pool`, and the dtype is that of `avg_pool`.

    Examples
    --------
    >>> lp_pool([3, -4, 5, 12], 2)
    array([ 5., 13.])
    """
    operation = checked(Kind.LP, nan_policy, False, False, p)
    window = kernel, stride, padding, dilation, ceil_mode, channels_last
    return _run(x, operation, out, geometry.sliding, window)


@may_give_indices
def adaptive_max_pool(
    x: Any,
    output_size: OutputSize,
    *,
    channels_last: bool = False,
    nan_policy: str = "propagate",
    return_indices: bool = False,
    out: Any = None,
) -> Any:
    """`max_pool` with windows chosen to give `output_size`.

    Parameters
    ----------
    output_size : tuple of 1 to 3 ints or None
        The result's size along that many trailing axes; None keeps an axis as it is. From L
        items to n, window i runs from ``floor(i * L / n)`` up to ``ceil((i + 1) * L / n)``.

    Examples
    --------
    >>> adaptive_max_pool([3, 1, 4, 1, 5], 2)
    array([4, 5])
    """
    operation = checked(Kind.MAX, nan_policy, return_indices)
    return _run(x, operation, out, geometry.adaptive, (output_size, channels_last))


@gives_array
def adaptive_avg_pool(
    x: Any,
    output_size: OutputSize,
    *,
    channels_last: bool = False,
    nan_policy: str = "propagate",
    out: Any = None,
) -> Any:
    """`avg_pool` over the windows of `adaptive_max_pool`.

    Examples
    --------
    >>> adaptive_avg_pool([1, 2, 3, 4, 5], 2)
    array([2., 4.])
    """
    operation = checked(Kind.MEAN, nan_policy)
    return _run(x, operation, out, geometry.adaptive, (output_size, channels_last))


@gives_array
def global_max_pool(
    x: Any, *, channels_last: bool = False, nan_policy: str = "propagate", out: Any = None
) -> Any:
    """The largest value in each channel: (N, C, ...) gives (N, C, 1, ...).

    With `channels_last`, (N, ..., C) gives (N, 1, ..., C). Any number of axes may be pooled.

    Examples
    --------
    >>> global_max_pool([[[3, 1, 4], [1, 5, 9]]]).tolist()
    [[[4], [9]]]
    """
    operation = checked(Kind.MAX, nan_policy)
    return _run(x, operation, out, geometry.whole, (channels_last,))


@gives_array
def global_avg_pool(
    x: Any, *, channels_last: bool = False, nan_policy: str = "propagate", out: Any = None
) -> Any:
    """The mean of each channel, in the shape that `global_max_pool` gives.

    Examples
    --------
    >>> global_avg_pool([[[1, 2, 3], [1, 5, 9]]]).tolist()
    [[[2.0], [5.0]]]
    """
    operation = checked(Kind.MEAN, nan_policy)
    return _run(x, operation, out, geometry.whole, (channels_last,))


@gives_array
def max_unpool(values: Any, indices: Any, shape: Sizes) -> Any:
    """Zeros, with `values` put back where `max_pool` found them.

    Parameters
    ----------
    values : array
        The result has its kind, dtype and device.
    indices : array of integers
        Of the shape of `values`: flat, C-ordered positions in the result. Where one repeats, the
        last value wins.
    shape : tuple of ints
        The result's whole shape: that of the array that was pooled.

    Raises
    ------
    IndexError
        If an index is negative, or not below the result's size.

    Examples
    --------
    >>> max_unpool([3, 4, 9], [0, 2, 5], (6,))
    array([3, 0, 4, 0, 0, 9])
    """
    sizes = result_shape(shape)
    if arrays.on_gpu(values):
        from pyops._pool import cuda

        return cuda.unpool(values, indices, sizes)
    return arrays.like(values, cpu.unpool(values, indices, sizes))


def _run(
    x: Any, operation: Operation, out: Any, place: Callable[..., Geometry], window: tuple[Any, ...]
) -> Any:
    """Runs where `x` lives. `place(shape, *window)` gives the geometry."""
    if type(x) is not np.ndarray:
        x = plain.behind_proxy(x)
        if labels.has_dims(x):
            return _run_with_dims(x, operation, out, place, window)
        if plain.is_lazy(x):
            from pyops._pool import dask

            return dask.pool(x, operation, out, place, window)
        if hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None:
            raise TypeError(f"x is a {type(x).__name__} that holds Dask data: pass its Dask array")
    if arrays.on_gpu(x):
        from pyops._pool import cuda
        from pyops.cuda import _interop

        shape, name = _interop.describe(x)
        type_code(name)
        return cuda.pool(x, place(shape, *window), operation, out)
    array = arrays.view(x, "x")
    values, indices = cpu.pool(array, place(array.shape, *window), operation, out)
    result = arrays.like(x, values) if out is None else out
    return result if indices is None else (result, arrays.like(x, indices))


def _run_with_dims(
    x: Any, operation: Operation, out: Any, place: Callable[..., Geometry], window: tuple[Any, ...]
) -> Any:
    """An axis keeps its coordinates if each of its elements still has a result in its place."""
    result = _run(x.data, operation, out, place, window)
    whole = place(x.shape, *window)
    changed = {axis for axis, size in enumerate(x.shape) if whole.shape[axis] != size}
    if place is not geometry.whole:
        changed |= {i for i, axis in enumerate(whole.axes, whole.leading) if not axis.is_in_step}
    values, indices = result if operation.return_indices else (result, None)
    values = labels.like(x, values, changed) if out is None else out
    return values if indices is None else (values, labels.like(x, indices, changed))
