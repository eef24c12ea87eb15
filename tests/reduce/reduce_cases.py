"""Arrays for the reductions' tests, and results worked out another way."""

import math
import warnings

import numpy as np
import pytest

import pyops as po

ignore_warnings = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]
SEARCHES = ["max", "min", "argmax", "argmin", "nanmax", "nanmin", "nanargmax", "nanargmin"]

# Between them they take every route: along, across, stacked, transposed, folded and buffered.
SHAPES = [
    ((1,), None),
    ((19,), 0),
    ((2500,), None),
    ((9, 77), 1),
    ((70, 2), 1),
    ((70, 3), 1),
    ((70, 4), -1),
    ((40, 11), 1),
    ((301, 3), 0),
    ((2051, 3), 0),
    ((41, 530), 0),
    ((48, 20), 0),
    ((11, 150), 0),
    ((5, 9, 6), 1),
    ((3, 2, 530), (0, 2)),
    ((6, 2, 9, 2), (1, 3)),
]


def values(rng, shape, dtype):
    """Random elements. Every other array has few distinct ones, so that ties are common."""
    dtype = np.dtype(dtype)
    if rng.random() < 0.5:
        return rng.integers(-3, 4, shape).astype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < rng.choice([0.01, 0.99])
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if dtype.kind == "c" else x).astype(dtype)


def with_specials(rng, x, specials=(np.nan, -np.nan, np.inf, -np.inf, -0.0)):
    if x.dtype.kind in "fc" and rng.random() < 0.6:
        x.flat[rng.integers(0, x.size, 1 + x.size // 50)] = rng.choice(specials, 1 + x.size // 50)
    return x


def _spaced(x, step):
    wide = np.zeros((*x.shape[:-1], x.shape[-1] * step), x.dtype)[..., ::step]
    wide[...] = x
    return wide


def _cropped(x):
    return np.pad(x, 1)[(slice(1, -1),) * x.ndim]


def _unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def _in_records(x):
    records = np.zeros(x.shape, [("pad", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "plain": lambda x: x,
    "fortran": np.asfortranarray,
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "every second": lambda x: _spaced(x, 2),
    "every third": lambda x: _spaced(x, 3),
    "cropped": _cropped,
    "unaligned and read-only": _unaligned,
    "in records": _in_records,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


def random_layout(rng, x):
    return LAYOUTS[rng.choice(list(LAYOUTS))](x)


def random_shape(rng, most=60_000):
    sizes = [1, 2, 3, 4, 5, 8, 9, 17, 24, 32, 33, 64, 100, 256, 257, 520, 1024, 1100, 4200, 9000]
    while True:
        shape = tuple(int(n) for n in rng.choice(sizes, rng.integers(1, 5)))
        if math.prod(shape) <= most:
            break
    axes = tuple(d for d in range(len(shape)) if rng.random() < 0.5)
    return shape, (None, axes, int(rng.integers(len(shape))))[rng.integers(3)]


def as_rows(x, axis):
    """`x` with the reduced axes flattened into the last one."""
    axes = range(x.ndim) if axis is None else sorted(d % x.ndim for d in np.atleast_1d(axis))
    kept = [d for d in range(x.ndim) if d not in axes]
    return x.transpose([*kept, *axes]).reshape(*(x.shape[d] for d in kept), -1)


def searched(name, x, axis):
    """NumPy's result, mended where its nanarg* points at a NaN; None for an all-NaN slice there."""
    rows = as_rows(x, axis)
    with warnings.catch_warnings(action="ignore"):
        if not name.startswith("nanarg"):
            return getattr(np, name)(rows, -1)
        matches = rows == getattr(np, name.replace("arg", ""))(rows, -1, keepdims=True)
    return matches.argmax(-1) if matches.any(-1).all() else None


def documented_sum(row):
    """The order of additions that docs/reductions.md gives."""
    block = 1024 // row.itemsize
    blocks = np.pad(row, (0, -len(row) % block)).reshape(-1, block)
    while blocks.shape[1] > 1:
        blocks = blocks[:, : blocks.shape[1] // 2] + blocks[:, blocks.shape[1] // 2 :]
    sums = blocks[:, 0]
    while len(sums) > 1:
        sums = np.pad(sums, (0, len(sums) % 2))
        sums = sums[::2] + sums[1::2]
    return sums[0]


def documented_sums(x, axis):
    wide = x.astype(np.promote_types(x.dtype, np.float32))
    return np.apply_along_axis(documented_sum, -1, as_rows(wide, axis)).astype(x.dtype)


def assert_same(got, expected, note=""):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), note
    assert np.array_equal(got, expected, equal_nan=got.dtype.kind in "fc"), note


def check_searches(x, axis, names):
    for name in names:
        note = f"{name} of {x.dtype}{x.shape}, strides {x.strides}, axis {axis}"
        expected = searched(name, x, axis)
        if expected is None:
            with pytest.raises(ValueError, match="All-NaN slice"):
                getattr(po, name)(x, axis)
        else:
            assert_same(getattr(po, name)(x, axis), expected, note)
    for got, name in zip(po.minmax(x, axis), ("min", "max"), strict=True):
        assert_same(got, searched(name, x, axis), f"minmax of {x.dtype}{x.shape}, axis {axis}")


def check_sums(x, axis):
    rows = as_rows(x, axis)
    for name in ("sum", "mean") if x.dtype.kind in "biu" else ("sum", "mean", "nansum", "nanmean"):
        note = f"{name} of {x.dtype}{x.shape}, strides {x.strides}, axis {axis}"
        got, function = getattr(po, name)(x, axis), getattr(np, name)
        if got.dtype.kind in "iu":
            assert_same(got, function(rows, -1), note)
            continue
        assert got.dtype == function(np.ones(1, x.dtype.newbyteorder("="))).dtype, note
        wide = np.ascontiguousarray(rows, np.result_type(x.dtype, np.float64))
        expected, size = function(wide, -1), function(np.abs(wide), -1)
        finite = np.isfinite(expected)
        assert np.array_equal(np.isfinite(got), finite), note
        if got.dtype.kind == "f":
            assert np.array_equal(got[~finite], expected[~finite], equal_nan=True), note
        limits = np.finfo(got.dtype)
        bound = 8 * float(limits.eps) * size + float(limits.smallest_subnormal)
        assert (np.abs(got - expected) <= bound)[finite].all(), note
