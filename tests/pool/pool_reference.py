"""Pooling as a plain loop over windows, sharing nothing with pyops."""

import itertools
import math

import numpy as np


def sliding_windows(size, kernel, stride, padding, dilation, ceil_mode):
    """For each window along one axis: its taps in the data, and a count of those with pads."""
    extent = (kernel - 1) * dilation + 1
    if padding in ("same", "same_upper", "same_lower"):
        count = math.ceil(size / stride)
        total = max((count - 1) * stride + extent - size, 0)
        begin = math.ceil(total / 2) if padding == "same_lower" else total // 2
        end = total - begin
    else:
        ceil_mode = ceil_mode and padding != "valid"
        begin, end = np.broadcast_to(0 if padding == "valid" else padding, 2).tolist()
        count = (math.ceil if ceil_mode else math.floor)((size + begin + end - extent) / stride) + 1
        if ceil_mode and (count - 1) * stride - begin >= size:
            count -= 1
    windows = []
    for i in range(count):
        taps = range(i * stride - begin, i * stride - begin + extent, dilation)
        windows.append(([t for t in taps if 0 <= t < size], sum(t < size + end for t in taps)))
    if not windows or not all(taps for taps, _ in windows):
        raise ValueError("no window, or a window of padding alone")
    return windows


def adaptive_windows(size, count):
    count = count or size
    spans = [range(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
    return [(list(span), len(span)) for span in spans]


def windows_of(shape, function, sizes, options):
    """The first pooled axis, and the windows along each pooled axis."""
    last = options.get("channels_last", False)
    rank = len(shape) - 2 if function.startswith("global") else len(sizes)
    first = len(shape) - rank - last
    lengths = shape[first : first + rank]
    if function.startswith(("global", "adaptive")):
        counts = sizes or (1,) * rank
        return first, [adaptive_windows(*pair) for pair in zip(lengths, counts, strict=True)]

    def each(name, default):
        value = options.get(name, default)
        return value if isinstance(value, tuple | list) else (value,) * rank

    axes = lengths, sizes, each("stride", sizes), each("padding", 0), each("dilation", 1)
    ceil_mode = options.get("ceil_mode", False)
    return first, [sliding_windows(*axis, ceil_mode) for axis in zip(*axes, strict=True)]


def reference(function, x, sizes=None, **options):
    """What `getattr(pyops, function)(x, sizes, **options)` means, as a pair.

    Max and min give (values, indices). Means and norms give (values in float64, the same over
    abs(x)), the second being the scale of the rounding error.
    """
    first, axes = windows_of(x.shape, function, sizes, options)
    pooled = range(first, first + len(axes))
    trailing = range(x.ndim - len(axes), x.ndim)
    extreme = "max" in function or "min" in function
    omit = options.get("nan_policy") == "omit"
    exact = x if extreme and x.dtype.kind in "biu" else x.astype(np.float64)
    data = np.moveaxis(exact, pooled, trailing)
    places = np.moveaxis(np.arange(x.size).reshape(x.shape), pooled, trailing)
    others = data.shape[: -len(axes)]
    shape = (*others, *map(len, axes))
    values = np.empty(shape, exact.dtype)
    second = np.empty(shape, np.int64 if extreme else np.float64)
    for position in itertools.product(*(range(len(axis)) for axis in axes)):
        window = [axis[i] for axis, i in zip(axes, position, strict=True)]
        box = (..., *np.ix_(*(taps for taps, _ in window)))
        flat = (*others, math.prod(len(taps) for taps, _ in window))
        taps = data[box].reshape(flat)
        with np.errstate(all="ignore"):
            if extreme:
                result = _extreme(taps, places[box].reshape(flat), "max" in function, omit)
            elif function == "lp_pool":
                result = _norm(taps, options.get("p", 2), omit)
            else:
                pads = math.prod(padded for _, padded in window) - flat[-1]
                result = _mean(taps, pads if options.get("count_include_pad") else 0, omit)
        values[(..., *position)], second[(..., *position)] = result
    values, second = (np.moveaxis(a, trailing, pooled) for a in (values, second))
    return (values.astype(x.dtype) if extreme else values), second


def _extreme(taps, places, largest, omit):
    if taps.dtype.kind == "f" and omit:
        best = (np.fmax if largest else np.fmin).reduce(taps, axis=-1, keepdims=True)
    else:
        best = (np.max if largest else np.min)(taps, axis=-1, keepdims=True)
    first = np.argmax((taps == best) | ((taps != taps) & (best != best)), axis=-1, keepdims=True)
    return tuple(np.take_along_axis(a, first, -1)[..., 0] for a in (taps, places))


def _mean(taps, pads, omit):
    kept = ~np.isnan(taps) if omit else np.ones(taps.shape, bool)
    count = np.where(kept.any(-1), kept.sum(-1) + pads, np.nan)
    taps = np.where(kept, taps, 0)
    return taps.sum(-1) / count, abs(taps).sum(-1) / count


def _norm(taps, p, omit):
    skipped = np.isnan(taps) & omit
    taps = np.where(skipped, 0, abs(taps))
    top = taps.max(-1, keepdims=True)
    top = np.where(np.isfinite(top) & (top > 0), top, 1)  # scaled, so that no power overflows
    norm = np.where(skipped.all(-1), np.nan, top[..., 0] * ((taps / top) ** p).sum(-1) ** (1 / p))
    return norm, norm


def reference_by_axes(function, x, sizes, **options):
    """`reference` for large arrays: one axis at a time, the last first so that ties fall alike.

    That serves maxima, minima, and means that propagate NaN.
    """
    first = x.ndim - len(sizes) - options.get("channels_last", False)
    extreme = "avg" not in function
    values = x
    second = np.arange(x.size).reshape(x.shape) if extreme else abs(x.astype(np.float64))
    for i in reversed(range(len(sizes))):
        own = {name: (v[i],) if isinstance(v, tuple) else v for name, v in options.items()}
        own["channels_last"] = False
        values, second = (np.moveaxis(a, first + i, -1) for a in (values, second))
        values, found = reference(function, values, (sizes[i],), **own)
        second = (
            second.ravel()[found] if extreme else reference(function, second, (sizes[i],), **own)[0]
        )
        values, second = (np.moveaxis(a, -1, first + i) for a in (values, second))
    return values, second
