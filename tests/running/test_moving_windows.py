"""Moving windows, against plain loops, exact arithmetic, pandas and Bottleneck."""

import math
from fractions import Fraction

import numpy as np
import pytest
from fp_modes import MODES, fp_mode
from guard_pages import guarded_pages
from reduce_cases import LAYOUTS
from sampling import scaled

import pyops as po
from pyops._running import cpu
from pyops._running.geometry import window_of

host = pytest.mark.host

NAMES = ["move_sum", "move_mean", "move_var", "move_std", "move_min", "move_max"]
# Short, long enough for several tiles, and long enough to have a core.
WINDOWS = [2, 30, 300, 4200]


def exact_variance(values, ddof=0):
    values = [Fraction(float(x)) for x in values]
    mean = sum(values) / len(values)
    return float(sum((x - mean) ** 2 for x in values) / (len(values) - ddof))


def statistic(name, values, ddof):
    if name in ("move_min", "move_max"):
        return (min if name == "move_min" else max)(values)
    if name in ("move_sum", "move_mean"):
        total = math.fsum(values) if all(map(math.isfinite, values)) else sum(values)
        return total / (len(values) if name == "move_mean" else 1)
    if len(values) <= ddof or not all(map(math.isfinite, values)):
        return math.nan
    mean = math.fsum(values) / len(values)
    variance = math.fsum((x - mean) ** 2 for x in values) / (len(values) - ddof)
    return variance if name == "move_var" else math.sqrt(variance)


def at(name, series, i, window, min_count=None, ddof=0, center=False):
    first = i - window // 2 if center else i - window + 1
    values = [x for x in series[max(first, 0) : first + window].tolist() if x == x]
    enough = len(values) >= (window if min_count is None else min_count)
    return statistic(name, [float(x) for x in values], ddof) if enough else math.nan


def by_loops(name, x, window, min_count=None, axis=-1, **options):
    def along(series):
        return [at(name, series, i, window, min_count, **options) for i in range(len(series))]

    return np.apply_along_axis(along, axis, x)


def assert_same_bits(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()


def noise(shape, code="d", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(code)


@pytest.mark.parametrize("name", NAMES)
def test_random_calls_agree_with_plain_loops(backend, name):
    rng = np.random.default_rng(NAMES.index(name))
    for _ in range(scaled(60)):
        shape = [(rng.integers(1, 400),), rng.integers(1, 20, 2), rng.integers(1, 9, 3)]
        shape = tuple(shape[rng.integers(3)])
        axis = int(rng.integers(-len(shape), len(shape)))
        x = (4 * rng.standard_normal(shape)).astype(rng.choice(list("ddffeb?q")))
        if x.dtype.kind == "f":
            x[rng.random(shape) < rng.choice([0, 0, 0.02, 0.5])] = np.nan
            x[rng.random(shape) < rng.choice([0, 0, 0.02])] = rng.choice([np.inf, -np.inf])
        window = int(rng.integers(1, min(2 * shape[axis], 40) + 2))
        min_count = rng.choice([None, 1, int(rng.integers(1, window + 1))])
        options = {"center": bool(rng.integers(2))}
        if name in ("move_var", "move_std"):
            options["ddof"] = int(rng.integers(3))
        got = getattr(po, name)(x, window, min_count, axis, **options)
        assert got.dtype == (x.dtype if x.dtype.kind == "f" else np.float64)
        bound = 2 * np.finfo(got.dtype).eps if got.itemsize < 8 else 1e-13
        expected = by_loops(name, x, window, min_count, axis, **options)
        np.testing.assert_allclose(got, expected, bound, 1e-13)
        for layout in LAYOUTS.values():
            assert_same_bits(getattr(po, name)(layout(x), window, min_count, axis, **options), got)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("window", [97, 513, 4096, 4097, 4224, 6999, 10**18])
def test_long_windows_agree_with_plain_loops(backend, name, window):
    rng = np.random.default_rng(window)
    x = noise((3, 9001))
    x[1, rng.random(9001) < 0.01] = x[2, 1000:5400] = np.nan
    for center, min_count in [(False, None), (False, 2), (True, 40)]:
        got = getattr(po, name)(x, window, min_count, center=center)
        for row in range(3):
            places = [0, 9000, min(window - 1, 5400), *rng.integers(0, 9001, scaled(6)).tolist()]
            expected = [at(name, x[row], i, window, min_count, center=center) for i in places]
            np.testing.assert_allclose(got[row, places], expected, 1e-13, 1e-13)
            assert_same_bits(getattr(po, name)(x[row], window, min_count, center=center), got[row])


@pytest.mark.parametrize(("code", "mean", "bound"), [("f", 1e4, 1e-7), ("d", 1e12, 1e-14)])
@pytest.mark.parametrize("window", WINDOWS)
def test_a_variance_is_accurate_whatever_the_mean(backend, code, mean, bound, window):
    x = (mean + noise(9000)).astype(code)
    x[4500] = 0
    got = po.move_var(x, window, ddof=1)
    for i in [window - 1, 4499, 4500, 4499 + window, 4500 + window, 8999]:
        assert got[i] == pytest.approx(exact_variance(x[i + 1 - window : i + 1], 1), bound, 0)


@pytest.mark.parametrize("window", [300, 4200])
def test_one_outlier_costs_no_accuracy_wherever_it_lies(backend, window):
    for place in (window, 2 * window - 1, 4352, 4351):
        x = np.full(3 * window + 4400, 0.3)
        x[place] = 0.7
        expected = exact_variance(x[place : place + window])
        np.testing.assert_allclose(po.move_var(x, window)[place : place + window], expected, 1e-13)


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("value", [0.1, -1e-310, np.finfo(float).max])
def test_equal_values_have_no_variance(backend, window, value):
    x = np.concatenate([noise(101), np.full(2 * window + 300, value)])
    x[-7] = np.nan
    assert not po.move_std(x, window, 1)[100 + window :].any()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("window", WINDOWS)
def test_nothing_remains_of_a_value_that_has_left(backend, name, window):
    x = noise(2 * window + 1000)
    clean = getattr(po, name)(x, window, 1)
    untouched = np.r_[:300, 300 + window : x.size]
    for value in (1e200, -1.7e308, np.inf, -np.inf, np.nan):
        x[300] = value
        assert_same_bits(getattr(po, name)(x, window, 1)[untouched], clean[untouched])


@pytest.mark.parametrize("window", WINDOWS)
def test_huge_values(backend, window):
    largest = np.finfo(float).max
    x = np.full(3 * window, largest)
    np.testing.assert_allclose(po.move_mean(x, window, 1), largest, 1e-13)
    assert np.isposinf(po.move_sum(x, window)[window - 1 :]).all()
    x[np.arange(x.size) % window < window // 2] *= -1
    assert (np.abs(po.move_sum(x, window)[window - 1 :]) < 1e-11 * largest).all()
    assert np.isposinf(po.move_var(x, window)[window - 1 :]).all()
    x = np.float32([3e38, -3e38] * window)
    assert (po.move_std(x, window)[window - 1 :] == x[0]).all()


def test_minus_zero_is_the_lesser_zero(backend):
    x = np.tile([0.0, -0.0], 50)
    assert np.signbit(po.move_min(x, 2)[1:]).all()
    assert not np.signbit(po.move_max(x, 2)[1:]).any()


@pytest.mark.route("running.numbers")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("window", WINDOWS)
def test_a_part_of_a_series_gives_the_bits_of_the_whole(backend, name, window):
    x = noise(12_000)
    for center in (False, True):
        placed = window_of(x.shape, window, 1, 0, 0, center)
        whole = cpu.moving(name, x, placed)
        for begin, end in [(0, 7), (4777, 4778), (5100, 7321), (11_990, 12_000)]:
            first = max(begin - placed.behind, 0)
            part = cpu.moving(name, x[first : end + placed.ahead], placed, first)
            assert_same_bits(part[begin - first : end - first], whole[begin:end])


@pytest.mark.parametrize(("shape", "axis"), [((150_001,), 0), ((19, 5000), 1), ((140, 1100), 0)])
@pytest.mark.parametrize("window", [5, 4200])
def test_threads_and_layouts_change_no_bit(backend, shape, axis, window):
    x = noise(shape, "f")
    x.flat[::50_021] = np.nan
    po.set_num_threads(1)
    expected = po.move_std(x, window, 1, axis)
    po.set_num_threads(3)
    assert_same_bits(po.move_std(x, window, 1, axis), expected)
    assert_same_bits(po.move_std(np.asfortranarray(x), window, 1, axis), expected)


@pytest.mark.parametrize("mode", MODES)
def test_the_callers_fp_mode_changes_no_bit(backend, mode):
    x = noise(500) * np.where(np.arange(500) < 100, 1e-310, 1)
    expected = po.move_mean(x, 7), po.move_std(x, 7), po.cumsum(x), po.var(x)
    with fp_mode(mode):
        got = po.move_mean(x, 7), po.move_std(x, 7), po.cumsum(x), po.var(x)
    for pair in zip(got, expected, strict=True):
        assert_same_bits(*pair)


@pytest.mark.parametrize("code", "fd")
def test_nothing_beyond_an_array_is_read(backend, code):
    page = guarded_pages().view(code)
    page[:] = 1
    for rows, columns in [(1, 509), (9, 31), (31, 9), (3, 8)]:
        for flat in (page[: rows * columns], page[-rows * columns :]):
            x = flat.reshape(rows, columns)
            for axis in (0, 1):
                assert (po.move_mean(x, 5, 1, axis, center=True) == 1).all()
                assert po.cumsum(x, axis).max() == x.shape[axis]
                assert not po.nanvar(x, axis).any()


@pytest.mark.parametrize("name", NAMES)
def test_bad_arguments_are_named(name):
    move = getattr(po, name)
    for args, error, text in [
        ((0,), ValueError, "window must be at least 1, not 0"),
        ((2.0,), TypeError, "window must be an integer"),
        ((3, 0), ValueError, "min_count must be at least 1, not 0"),
        ((3, 4), ValueError, "min_count must be at most the window, 3, not 4"),
        ((3, 1, 1), np.exceptions.AxisError, "axis 1 is out of bounds"),
        ((3, 1, None), TypeError, "axis must be an integer"),
    ]:
        with pytest.raises(error, match=text):
            move([1.0, 2.0], *args)
    with pytest.raises(np.exceptions.AxisError):
        move(1.0, 1)
    with pytest.raises(TypeError, match="center must be True or False"):
        move([1.0], 1, center="no")
    with pytest.raises(TypeError, match="x has the dtype complex128"):
        move([1j], 1)
    with pytest.raises((MemoryError, ValueError), match="would take"):
        move(np.broadcast_to(np.int8(1), (1 << 20, 1 << 20)), 2)


def test_empty_arrays_and_broadcast_ones():
    assert po.move_mean([], 3).shape == (0,)
    assert po.move_max(np.empty((0, 4), "f"), 3).dtype == np.float32
    x = np.broadcast_to(np.arange(3.0), (2, 3))
    assert po.move_sum(x, 2, 1).tolist() == [[0, 1, 3]] * 2
    assert po.move_sum(x, 2, 1, 0).tolist() == [[0, 1, 2], [0, 2, 4]]


@host
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("window", [1, 4, 31, 4200])
def test_pandas_and_bottleneck_agree(name, window):
    import bottleneck
    import pandas as pd

    x = noise((6000, 3))
    x[noise(x.shape, seed=1) > 2] = np.nan
    options = {"ddof": 1} if name in ("move_var", "move_std") else {}
    for min_count in (None, (window + 1) // 2):
        ours = getattr(po, name)(x, window, min_count, 0, **options)
        if window > 1 or not options:  # There Bottleneck divides its rounding errors by 0.
            theirs = getattr(bottleneck, name)(x, window, min_count, 0, **options)
            np.testing.assert_allclose(ours, theirs, 1e-9, 1e-9)
        for center in (False, True):
            rolling = pd.DataFrame(x).rolling(window, min_count, center=center)
            ours = getattr(po, name)(x, window, min_count, 0, center=center, **options)
            np.testing.assert_allclose(ours, getattr(rolling, name[5:])(), 1e-9, 1e-9)


@host
def test_bfloat16_in_the_other_byte_order():
    from ml_dtypes import bfloat16

    x = np.array([1, 2, 4], bfloat16)
    swapped = x.view(np.uint16).byteswap().view(x.dtype.newbyteorder())
    assert po.move_sum(swapped, 2, 1).tolist() == [1, 3, 6]
    assert po.cumsum(swapped).tolist() == [1, 3, 7]


@host
def test_a_tensor_gives_a_tensor():
    import torch

    x = torch.tensor([1, 2, 4], dtype=torch.bfloat16)
    assert torch.equal(po.move_sum(x, 2, 1), torch.tensor([1.0, 3, 6]))
    assert torch.equal(po.cumsum(x.flip(0)), torch.tensor([4.0, 6, 7]))
    assert torch.equal(po.var(x[:2]), torch.tensor(0.25))
