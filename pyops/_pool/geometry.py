"""Where the windows lie. Worked out here for every device: kernels receive plain numbers."""

import dataclasses
import functools
import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyops._core.arguments import flag, integer, setting, shown
from pyops._core.arrays import Array
from pyops._pool._native import remembered

MAX_AXES = 3
MAX_EXTENT = 2**60  # leaves kernels room to add a few sizes in 64 bits

Shape = tuple[int, ...]
Pads = tuple[tuple[int, int], ...]

_PADDINGS = ("valid", "same", "same_upper", "same_lower")


@dataclass(frozen=True)
class Axis:
    """One pooled axis. Tap t of window i reads `i * stride - pad_begin + t * dilation`.

    A `kernel` of 0 marks adaptive windows of uneven length: window i then runs from
    `floor(i * size / windows)` up to `ceil((i + 1) * size / windows)`.
    """

    size: int
    windows: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    pad_begin: int = 0
    pad_end: int = 0

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def is_in_step(self) -> bool:
        """Whether there is a window for each item, and it lies around that item."""
        return self.windows == self.size and (self.stride == 1 or self.size == 1)

    @property
    def distinct(self) -> "Axis":
        """This axis, with fewer windows if they repeat.

        Adaptive windows that outnumber the items hold one item, or two neighbours. `2 * size - 1`
        windows are each of those once: the one from item a to item b is number `a + b`.
        """
        most = 2 * self.size - 1
        return self if self.kernel or self.windows <= most else Axis(self.size, most, 0)


@dataclass(frozen=True)
class Geometry:
    """A pooling of dense memory laid out as (batch, *sizes of the axes, channels)."""

    batch: int
    channels: int
    axes: tuple[Axis, ...]
    shape: Shape  # the result's, as the caller sees it
    leading: int  # how many of the caller's axes come before the pooled ones
    # The caller's array is (batch, channels, *sizes), whatever the memory is. Indices follow it.
    planar_indices: bool = False

    @functools.cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @functools.cached_property
    def packed(self) -> bytes:
        """The `pyops_pool_geometry` of pool_geometry.h."""
        axes = (Axis(1, 1, 1),) * (MAX_AXES - len(self.axes)) + self.axes
        fields = [self.batch, self.channels, self.planar_indices]
        fields += [number for axis in axes for number in vars(axis).values()]
        return struct.pack(f"{len(fields)}q", *fields)

    @functools.cached_property
    def interleaved(self) -> "Geometry":
        """This channels-first pooling, for memory in which the last leading axis runs fastest.

        That is PyTorch's `channels_last` format. The result's memory has the same format.
        """
        return dataclasses.replace(
            self,
            batch=math.prod(self.shape[: self.leading - 1]),
            channels=self.shape[self.leading - 1],
            planar_indices=True,
        )

    @functools.cached_property
    def distinct(self) -> "Geometry | None":
        """This pooling without its repeated windows, if they would take most of the time.

        From (1, n) to (n, 1), a kernel would reduce the same n items n times. `repeats` says how
        to make the whole result from that of the distinct windows.
        """
        axes = tuple(axis.distinct for axis in self.axes)
        if axes == self.axes:
            return None
        planes = self.batch * self.channels
        inputs = planes * math.prod(axis.size for axis in axes)
        work = planes * math.prod(max(axis.size, axis.windows) for axis in self.axes)
        if work <= 16 * (inputs + self.size) + 2**20:  # the copying would not pay
            return None
        before, after = self.shape[: self.leading], self.shape[self.leading + len(axes) :]
        shape = (*before, *(axis.windows for axis in axes), *after)
        return dataclasses.replace(self, axes=axes, shape=shape)

    @property
    def dense_shape(self) -> Shape:
        """The result as the kernels write it."""
        return (self.batch, *(axis.windows for axis in self.axes), self.channels)

    def repeats(self) -> list[tuple[int, Array]]:
        """Axes of `dense_shape`, each with which of its distinct windows every window is."""
        found = []
        for number, axis in enumerate(self.axes, 1):
            if axis.distinct is not axis:
                # Windows reach item a from number floor(a * windows / size) on, and start at it
                # from the ceiling of that.
                scaled = np.arange(axis.size + 1) * axis.windows
                firsts = np.stack([scaled // axis.size, -(-scaled // axis.size)], 1).ravel()[1:-1]
                found.append((number, np.arange(2 * axis.size - 1).repeat(np.diff(firsts))))
        return found


@functools.lru_cache(maxsize=256)
def interleaving(shape: Shape, channel_axis: int) -> tuple[Shape, Shape, Shape]:
    """The order of axes that puts `channel_axis` last, its inverse, and `shape` in that order."""
    order = (*range(channel_axis), *range(channel_axis + 1, len(shape)), channel_axis)
    inverse = tuple(map(order.index, range(len(order))))
    return order, inverse, tuple(shape[axis] for axis in order)


@remembered
def sliding(
    shape: Shape,
    kernel: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: Any,
    channels_last: Any,
) -> Geometry:
    """The geometry of `max_pool` and its kin, from the caller's arguments."""
    last = flag(channels_last, "channels_last")
    kernels = tuple(
        [integer(k, "kernel", 1, MAX_EXTENT) for k in _axes(kernel, "kernel", shape, last)]
    )
    rank = len(kernels)
    return _sliding(
        shape,
        kernels,
        kernels if stride is None else _each_axis(stride, "stride", rank),
        _padding(padding, rank),
        _each_axis(dilation, "dilation", rank),
        flag(ceil_mode, "ceil_mode"),
        last,
    )


@remembered
def adaptive(shape: Shape, output_size: Any, channels_last: Any) -> Geometry:
    """The geometry of adaptive pooling. An output size of None keeps that axis."""
    last = flag(channels_last, "channels_last")
    counts = [
        None if count is None else integer(count, "output_size", 1, MAX_EXTENT)
        for count in _axes(output_size, "output_size", shape, last)
    ]
    return _adaptive(shape, tuple(counts), last)


@remembered
def whole(shape: Shape, channels_last: Any) -> Geometry:
    """The geometry of global pooling: one window, along one flattened axis."""
    last = flag(channels_last, "channels_last")
    if len(shape) < 3:
        layout = "(N, ..., C)" if last else "(N, C, ...)"
        raise ValueError(f"x must have 3 or more axes, as {layout}, but its shape is {shape}")
    leading, sizes = _pooled_sizes(shape, len(shape) - 2, last)
    size = math.prod(sizes)
    return _assemble(shape, leading, (Axis(size, 1, size, size),), (1,) * len(sizes), last)


def items_of(value: Any) -> Any:
    """A tuple, list or array as something with a length; None for anything else."""
    if isinstance(value, range):
        return value[:100]  # too many for any argument, and few enough for len()
    if isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
        return value
    return None


def _axes(value: Any, name: str, shape: Shape, channels_last: bool) -> Any:
    """The items of the argument whose length says how many axes are pooled."""
    room = len(shape) - channels_last
    items = items_of(value)
    if items is None:
        size = integer(value, name, 1)
        if room > 1:
            raise ValueError(
                f"{name}={size} does not say how many axes of the shape {shape} to pool: write "
                f"{name}={(size, size)} for two, or {name}={(size,)} for one"
            )
        items = (size,)
    if not 1 <= len(items) <= MAX_AXES:
        raise ValueError(f"{name} must have 1 to {MAX_AXES} sizes, not {shown(value)}")
    if len(items) > room:
        raise ValueError(
            f"{name} {shown(value)} needs x to have {len(items) + channels_last} or more axes"
            f"{', channels included' if channels_last else ''}, but its shape is {shape}"
        )
    return items


def _check_length(items: Any, name: str, rank: int, hint: str = "") -> None:
    if len(items) != rank:
        raise ValueError(
            f"{name} must have one value for each of the kernel's {rank} axes, "
            f"not {shown(items)}{hint}"
        )


def _each_axis(value: Any, name: str, rank: int) -> Shape:
    items = None if type(value) is int else items_of(value)
    if items is None:
        return (integer(value, name, 1, MAX_EXTENT),) * rank
    _check_length(items, name, rank)
    return tuple([integer(item, name, 1, MAX_EXTENT) for item in items])


def _padding(value: Any, rank: int) -> Pads | str:
    if isinstance(value, str):
        return setting(value, "padding", _PADDINGS)
    items = None if type(value) is int else items_of(value)
    if items is None:
        return (_pad_pair(value),) * rank
    _check_length(items, "padding", rank, "; a (begin, end) pair is nested, as in ((0, 1),)")
    return tuple([_pad_pair(item) for item in items])


def _pad_pair(value: Any) -> tuple[int, int]:
    pair = None if type(value) is int else items_of(value)
    if pair is None:
        pad = integer(value, "padding", 0, MAX_EXTENT)
        return pad, pad
    if len(pair) != 2:
        raise ValueError(f"padding for an axis is an int or (begin, end), not {shown(value)}")
    return integer(pair[0], "padding", 0, MAX_EXTENT), integer(pair[1], "padding", 0, MAX_EXTENT)


# This cache and the next serve lists and NumPy integers, which `remembered` passes over.
@functools.lru_cache(maxsize=256)
def _sliding(
    shape: Shape,
    kernels: Shape,
    strides: Shape,
    padding: Pads | str,
    dilations: Shape,
    ceil_mode: bool,
    channels_last: bool,
) -> Geometry:
    if math.prod(kernels) > MAX_EXTENT:
        raise ValueError(f"kernel {kernels} has more than 2**60 taps")
    leading, sizes = _pooled_sizes(shape, len(kernels), channels_last)
    axes = []
    for i, size in enumerate(sizes):
        bare = Axis(size, 0, kernels[i], strides[i], dilations[i])
        if bare.extent > MAX_EXTENT:
            raise ValueError(f"kernel {kernels} with dilation {dilations} spans more than 2**60")
        axis = _place(bare, padding if isinstance(padding, str) else padding[i], ceil_mode)
        _check_windows(axis, leading + i)
        axes.append(axis)
    return _assemble(shape, leading, tuple(axes), tuple(a.windows for a in axes), channels_last)


def _place(axis: Axis, padding: tuple[int, int] | str, ceil_mode: bool) -> Axis:
    """`axis` with its pads and its number of windows."""
    if isinstance(padding, str):
        ceil_mode, total = False, 0
        if padding != "valid":
            last_start = (axis.size - 1) // axis.stride * axis.stride
            total = max(last_start + axis.extent - axis.size, 0)
        half = total // 2
        padding = (total - half, half) if padding == "same_lower" else (half, total - half)
    begin, end = padding
    slack = axis.size + begin + end - axis.extent
    windows = (-(-slack // axis.stride) if ceil_mode else slack // axis.stride) + 1
    if ceil_mode and (windows - 1) * axis.stride >= axis.size + begin:
        windows -= 1
    return dataclasses.replace(axis, windows=windows, pad_begin=begin, pad_end=end)


def _check_windows(axis: Axis, number: int) -> None:
    pads = (axis.pad_begin, axis.pad_end)
    window = f"kernel {axis.kernel}" + (f" with dilation {axis.dilation}" * (axis.dilation > 1))
    if axis.windows < 1:
        raise ValueError(
            f"{window} does not fit in axis {number}, of length {axis.size} with padding {pads}"
        )
    last_start = (axis.windows - 1) * axis.stride - axis.pad_begin
    if axis.pad_begin >= axis.extent or last_start >= axis.size or _straddles(axis):
        raise ValueError(
            f"padding {pads} on axis {number}, of length {axis.size}, leaves a window of "
            f"{window} that holds padding alone"
        )


def _straddles(axis: Axis) -> bool:
    """Whether all the data falls between two taps of some window."""
    if axis.dilation <= axis.size:
        return False
    # A window that starts at a < 0 misses when a % dilation >= size, which is when adding
    # dilation - size to a raises its quotient. Summing quotients avoids a loop over windows.
    early = min(axis.windows, -(-axis.pad_begin // axis.stride))
    start = -axis.pad_begin % axis.dilation
    raised = start + axis.dilation - axis.size
    return _sum_of_quotients(early, axis.stride, raised, axis.dilation) > _sum_of_quotients(
        early, axis.stride, start, axis.dilation
    )


def _sum_of_quotients(count: int, step: int, start: int, divisor: int) -> int:
    """The sum of `(start + i * step) // divisor` for i below `count`, by Euclid's algorithm."""
    total = 0
    while count:
        total += step // divisor * (count * (count - 1) // 2) + start // divisor * count
        step, start = step % divisor, start % divisor
        # What is left counts lattice points under a line: count them along the other axis.
        count, start = divmod(step * count + start, divisor)
        step, divisor = divisor, step
    return total


@functools.lru_cache(maxsize=256)
def _adaptive(shape: Shape, counts: tuple[int | None, ...], channels_last: bool) -> Geometry:
    leading, sizes = _pooled_sizes(shape, len(counts), channels_last)
    axes = []
    for size, count in zip(sizes, counts, strict=True):
        windows = count or size
        length, uneven = divmod(size, windows)
        if uneven and size * windows > MAX_EXTENT:
            raise ValueError(f"output_size {windows} times the length {size} is more than 2**60")
        axes.append(Axis(size, windows, 0) if uneven else Axis(size, windows, length, length))
    return _assemble(shape, leading, tuple(axes), tuple(a.windows for a in axes), channels_last)


def _pooled_sizes(shape: Shape, rank: int, channels_last: bool) -> tuple[int, Shape]:
    leading = len(shape) - rank - channels_last
    sizes = shape[leading : leading + rank]
    if 0 in sizes:
        raise ValueError(
            f"x has the shape {shape}: its axis {leading + sizes.index(0)} is empty, "
            "so there is no window to pool"
        )
    return leading, sizes


def _assemble(
    shape: Shape, leading: int, axes: tuple[Axis, ...], pooled: Shape, channels_last: bool
) -> Geometry:
    channels = shape[-1:] if channels_last else ()
    result = (*shape[:leading], *pooled, *channels)
    return Geometry(math.prod(shape[:leading]), math.prod(channels), axes, result, leading)
