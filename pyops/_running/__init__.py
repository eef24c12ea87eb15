"""Running sums and moving windows. docs/windows.md has the rules that they share."""

from typing import Any, SupportsIndex

from pyops._core.hints import gives_array
from pyops._running.run import moving, running_sum

Axis = SupportsIndex | str


@gives_array
def cumsum(x: Any, axis: Axis | None = None) -> Any:
    """The running sum, as `numpy.cumsum`, with an error that does not grow with the length.

    Parameters
    ----------
    x : array_like
    axis : int, str or None
        The axis to sum along, or a DataArray's dimension. None flattens `x`.

    Examples
    --------
    >>> po.cumsum([[1.0, 2.0], [3.0, 4.0]], axis=0)
    array([[1., 2.],
           [4., 6.]])
    """
    return running_sum("cumsum", x, axis)


@gives_array
def nancumsum(x: Any, axis: Axis | None = None) -> Any:
    """`cumsum`, with NaN taken as zero."""
    return running_sum("nancumsum", x, axis)


@gives_array
def move_sum(
    x: Any,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: Axis = -1,
    *,
    center: bool = False,
) -> Any:
    """The sum of a moving window. `move_mean` describes the arguments.

    Examples
    --------
    >>> po.move_sum([1, 2, np.nan, 4], 2, min_count=1)
    array([1., 3., 2., 4.])
    """
    return moving("move_sum", x, window, min_count, axis, center)


@gives_array
def move_mean(
    x: Any,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: Axis = -1,
    *,
    center: bool = False,
) -> Any:
    """The mean of a moving window. No value outside a window has a part in its result.

    Parameters
    ----------
    x : array_like
        Real numbers. NaN is skipped. Integers give float64.
    window : int
        The number of elements in a window, which ends at the element that it is for.
    min_count : int, optional
        A window with fewer numbers gives NaN. The default is `window`.
    axis : int or str
        The axis to move along, or a DataArray's dimension.
    center : bool
        Whether the window is centred on its element, as in pandas. An even window then has one
        more element before it than after.

    Examples
    --------
    >>> po.move_mean([1, 2, 6, 4], 3, center=True)
    array([nan,  3.,  4., nan])
    """
    return moving("move_mean", x, window, min_count, axis, center)


@gives_array
def move_var(
    x: Any,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: Axis = -1,
    ddof: float = 0,
    *,
    center: bool = False,
) -> Any:
    """The variance of a moving window: accurate whatever the mean, and 0 for equal values.

    The squared deviations are divided by the count of numbers minus `ddof`, and a window with no
    more than `ddof` gives NaN. `move_mean` describes the other arguments.

    Examples
    --------
    >>> po.move_var([1e15, 1e15 + 2, 1e15 + 2], 2)
    array([nan,  1.,  0.])
    """
    return moving("move_var", x, window, min_count, axis, center, ddof)


@gives_array
def move_std(
    x: Any,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: Axis = -1,
    ddof: float = 0,
    *,
    center: bool = False,
) -> Any:
    """The standard deviation of a moving window: the square root of `move_var`."""
    return moving("move_std", x, window, min_count, axis, center, ddof)


@gives_array
def move_min(
    x: Any,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: Axis = -1,
    *,
    center: bool = False,
) -> Any:
    """The least number in a moving window. `move_mean` describes the arguments."""
    return moving("move_min", x, window, min_count, axis, center)


@gives_array
def move_max(
    x: Any,
    window: SupportsIndex,
    min_count: SupportsIndex | None = None,
    axis: Axis = -1,
    *,
    center: bool = False,
) -> Any:
    """The greatest number in a moving window. `move_mean` describes the arguments.

    Examples
    --------
    >>> po.move_max([3, 1, 2, 5], 2)
    array([nan,  3.,  2.,  5.])
    """
    return moving("move_max", x, window, min_count, axis, center)
