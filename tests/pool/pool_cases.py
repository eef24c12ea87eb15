"""Seeded pooling cases, and the comparison with the plain loop, for any device.

A `run(function, x, *args, **options)` takes and returns NumPy arrays.
"""

from dataclasses import dataclass, field

import mpmath
import numpy as np
from pool_reference import reference, windows_of

FLOATS = ("float16", "float32", "float64")
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
TYPES = (*FLOATS, "bool", *INTEGERS)
SLIDING = ("max_pool", "min_pool", "avg_pool", "lp_pool")
FUNCTIONS = (
    *SLIDING,
    *("adaptive_max_pool", "adaptive_avg_pool", "global_max_pool", "global_avg_pool"),
)

# The largest error, relative to the mean or norm of abs(x), and the smallest subnormal.
TOLERANCES = {
    "float16": (2**-10, 2**-24),
    "bfloat16": (2**-7, 2**-133),
    "float32": (2**-20, 2**-149),
    "float64": (2**-44, 2**-1074),
}


@dataclass(frozen=True)
class Case:
    function: str
    x: np.ndarray = field(repr=False)
    sizes: tuple | None = None  # the kernel or the output size
    options: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.function}({self.x.dtype}{self.x.shape}, {self.sizes}, **{self.options})"

    def call(self, run):
        args = () if self.sizes is None else (self.sizes,)
        return run(self.function, self.x, *args, **self.options)

    def expected(self):
        return reference(self.function, self.x, self.sizes, **self.options)


def run_pyops(function, *args, **options):
    import pyops

    return getattr(pyops, function)(*args, **options)


def random_data(rng, shape, dtype, special=True):
    """Values with many ties; with `special`, some NaN of both signs, infinities and extremes."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < rng.choice([0.1, 0.5, 0.9])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        x = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
        rare = np.array([info.min, info.max, 0, 1], dtype)
    else:
        x = rng.standard_normal(shape) * 8 - rng.choice([0, 30])
        x = (np.round(x) if rng.random() < 0.5 else x).astype(dtype)
        rare = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]).astype(dtype)
    share = rng.choice([0, 0.02, 0.5]) if special else 0
    return np.where(rng.random(shape) < share, rng.choice(rare, shape), x)


def random_case(rng, function=None, dtype=None, special=True):
    """A valid call, of at most a few hundred windows a plane."""
    function = function or str(
        rng.choice(FUNCTIONS, p=[0.24, 0.12, 0.24, 0.1, 0.1, 0.1, 0.05, 0.05])
    )
    dtype = dtype or str(rng.choice([*TYPES, "float32", "float32", "float32"]))
    while True:
        shape, sizes, options = _random_call(rng, function)
        try:
            windows_of(shape, function, sizes, options)
        except ValueError:
            continue
        return Case(function, random_data(rng, shape, dtype, special), sizes, options)


def _random_call(rng, function):
    def ints(low, high):
        return tuple(rng.integers(low, np.add(high, 1), rank).tolist())

    rank = int(rng.integers(1, 4))
    lengths = ints(1, rng.permutation([[90], [40, 9], [18, 5, 4]][rank - 1]))
    last = bool(rng.random() < 0.5)
    channels = (int(rng.choice([1, 2, 3, 8, 17, 35])),)
    leading = tuple(rng.integers(1, 4, rng.integers(0, 3)).tolist())
    if function.startswith("global"):
        leading = (2,) if last else (2, *channels)
    shape = (*leading, *lengths, *(channels if last else ()))
    options = {"channels_last": last, "nan_policy": str(rng.choice(["propagate", "omit"]))}
    if function.endswith(("max_pool", "min_pool")) and not function.startswith("global"):
        options["return_indices"] = bool(rng.random() < 0.5)
    if function.startswith("global"):
        return shape, None, options
    if function.startswith("adaptive"):
        return shape, ints(1, np.minimum(np.add(lengths, 2), 9)), options

    kernel = ints(1, 3) if rng.random() < 0.5 else ints(1, np.add(lengths, 2))
    if rng.random() < 0.8:
        options["stride"] = ints(1, rng.choice([1, 2, 2, 5]))
    if rng.random() < 0.3:
        options["dilation"] = ints(1, 3)
    pairs = tuple(zip(*(ints(0, np.subtract(kernel, 1)) for _ in range(2)), strict=True))
    halves = tuple(k // 2 for k in kernel)
    options["padding"] = [0, halves, pairs, pairs, "valid", "same", "same_lower"][rng.integers(7)]
    options["ceil_mode"] = bool(rng.random() < 0.4)
    if function == "avg_pool":
        options["count_include_pad"] = bool(rng.random() < 0.5)
    if function == "lp_pool":
        options["p"] = [1, 2, 2, 3, 0.5, 2.5][rng.integers(6)]
    return shape, kernel, options


def check(case, run=run_pyops, expected=None):
    """Asserts that `run` agrees with the plain loop."""
    values, second = expected or case.expected()
    result = case.call(run)
    if case.options.get("return_indices"):
        result, indices = result
        np.testing.assert_array_equal(indices, second, str(case), strict=True)
        assert result.tobytes() == case.x.ravel()[indices].tobytes(), str(case)
    assert result.shape == values.shape, str(case)
    if "max" in case.function or "min" in case.function:
        assert result.dtype == values.dtype, str(case)
        if result.dtype.kind not in "biu":
            result, values = result.astype(np.float64), values.astype(np.float64)
        np.testing.assert_array_equal(result, values, str(case))
        return
    assert result.dtype == (np.float64 if case.x.dtype.kind in "biu" else case.x.dtype), str(case)
    relative, absolute = TOLERANCES[result.dtype.name]
    with np.errstate(all="ignore"):
        rounded = values.astype(result.dtype).astype(np.float64)
        result = result.astype(np.float64)
        close = abs(result - values) <= relative * second + absolute
    same = (result == rounded) | (np.isnan(result) & np.isnan(values))
    good = np.where(np.isfinite(values), close | same, same)
    assert good.all(), f"{case}: {result[~good][:5]} for {values[~good][:5]}"


EXTREME_P = (5e-324, 1e-20, 1e-10, 1 / 2101, 1 / 2000, 1e-3, 0.1, 1e4, 5e18, 9e18, 1e300)
_NORM_WINDOWS = [
    *([3, 0], [0, -8e307], [5e-324, -0.0], [0, 0], [3, 4], [1, 1], [1e-300, 1e-300]),
    *([5e-324, 5e-324], [1e300, 1e-300], [1 + 2**-52, 0], [1 - 2**-53, 0], [np.inf, 0]),
]


def _exact_norm(taps, p):
    top = max(map(abs, taps))
    if not 0 < top < np.inf:
        return top
    with mpmath.workdps(40):
        total = sum(mpmath.exp(p * mpmath.log(abs(mpmath.mpf(t)) / top)) for t in taps if t)
        return float(top * mpmath.exp(mpmath.log(total) / p))


def check_extreme_p(p, run=run_pyops):
    """In short windows, and in long ones, whose other taps are NaN or zero."""
    expected = [_exact_norm(taps, p) for taps in _NORM_WINDOWS]
    # The root magnifies the powers' rounding by 1 / p, and that of 1 / p by up to log(2**1024).
    tolerance = 0 if p < 1 / 2100 else 2**-52 * (2 / p + 355)
    for length, rest, policy in ((2, 0, "propagate"), (3, np.nan, "omit"), (600, 0, "propagate")):
        x = np.full((len(expected) + 1, length), rest, np.float64)
        x[:-1, [0, -1]], x[-1, [0, -1]] = _NORM_WINDOWS, np.nan
        result = run("lp_pool", x, (length,), p, nan_policy=policy)[:, 0]
        np.testing.assert_allclose(result, [*expected, np.nan], tolerance, err_msg=f"{p=}")
    for dtype in (np.float16, np.float32, np.int8):
        result = run("lp_pool", np.array([0, -3, 0, 0], dtype), 2, p)
        np.testing.assert_allclose(result, [3, 0], tolerance, err_msg=f"{p=}")


def check_repeated_windows(run=run_pyops):
    """Adaptive pooling that stretches some axes and shrinks others."""
    from pyops._pool import geometry

    rng = np.random.default_rng(14)
    for shape, sizes, last in [
        ((1, 4000), (300, 1), False),
        ((2, 3, 3500), (250, 2), False),
        ((2, 3, 1200, 3), (250, 2), True),
        ((2, 4000, 2), (1, 201), False),
        ((2, 6000, 1), (17, 1, 13), False),
    ]:
        assert geometry.adaptive(shape, sizes, last).distinct
        options = {"channels_last": last, "nan_policy": "omit"}
        x = random_data(rng, shape, "float32")
        check(Case("adaptive_avg_pool", x, sizes, options), run)
        # Reversed, and then with the axis before the pooled ones running fastest.
        for odd in x[..., ::-1], np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0)[None]:
            check(Case("adaptive_max_pool", odd, sizes, options | {"return_indices": True}), run)


def _known(function, x, kernel, **options):
    return Case(function, np.array(x, np.float32), kernel, options)


_NAN, _INF = np.nan, np.inf
_COUNTED = {"ceil_mode": True, "count_include_pad": True}

# Faults that other libraries have shipped: name -> (case, values, indices or None).
KNOWN = {
    "1-D end pad": (
        _known("max_pool", [1, 2, 3, 4, 5], (2,), stride=1, padding=((0, 1),)),
        [2, 3, 4, 5, 5],
        None,
    ),
    "1-D end pad, channels last": (
        _known(
            "max_pool",
            [[[1], [2], [3], [4], [5]]],
            (2,),
            stride=1,
            padding=((0, 1),),
            channels_last=True,
        ),
        [[[2], [3], [4], [5], [5]]],
        None,
    ),
    "end pads counted": (
        _known("avg_pool", range(1, 10), (7,), stride=3, padding=((0, 3),), **_COUNTED),
        [4, 39 / 7, 4],
        None,
    ),
    "overhang not counted": (
        _known("avg_pool", [3, 6, 9, 12], (3,), stride=2, padding=1, **_COUNTED),
        [3, 9, 6],
        None,
    ),
    "no window past the data": (
        _known("max_pool", [3, 1, 4, 1, 5, 9, 2], (2,), padding=1, ceil_mode=True),
        [3, 4, 5, 9],
        None,
    ),
    "same_upper with dilation": (
        _known(
            "max_pool", [-3, -1, -4, -2, -5, -9], (2,), stride=1, dilation=3, padding="same_upper"
        ),
        [-4, -2, -1, -4, -2, -5],
        None,
    ),
    "same_lower": (
        _known("max_pool", [1, 2, 3, 4, 5], (2,), padding="same_lower"),
        [1, 3, 5],
        None,
    ),
    "NaN and -inf windows": (
        _known("max_pool", [1, _NAN, _NAN, 2, -_INF, -_INF], (2,), return_indices=True),
        [_NAN, _NAN, -_INF],
        [1, 2, 4],
    ),
    "indices span the planes": (
        _known(
            "max_pool",
            [[[1, 9, 2], [3, 4, 5]], [[1, 2, 3], [8, 4, 5]]],
            (2, 3),
            return_indices=True,
        ),
        [[[9]], [[8]]],
        [[[1]], [[9]]],
    ),
}


def check_known(name, run=run_pyops):
    case, values, indices = KNOWN[name]
    result = case.call(run)
    if indices is not None:
        result, found = result
        np.testing.assert_array_equal(found, np.array(indices), strict=True)
    np.testing.assert_array_equal(result, np.array(values, np.float32), strict=True)
