"""cumsum and nancumsum, against exact sums."""

import warnings
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from reduce_cases import LAYOUTS
from sampling import scaled

import pyops as po


def exact_sums(series):
    return np.array([float(total) for total in accumulate(map(Fraction, series.tolist()))])


@pytest.mark.parametrize("name", ["cumsum", "nancumsum"])
def test_random_calls_agree_with_numpy_where_sums_are_exact(backend, name):
    rng = np.random.default_rng(0)
    for _ in range(scaled(150)):
        shape = [(rng.integers(1, 3000),), rng.integers(1, 150, 2), rng.integers(1, 12, 3)]
        shape = tuple(shape[rng.integers(3)])
        x = rng.integers(-3, 4, shape).astype(rng.choice(list("ddffeFDbB?q")))
        if x.dtype.kind == "c":
            x.imag = rng.integers(-3, 4, shape)
        if x.dtype.kind in "fc":
            special = rng.choice([np.nan, np.nan, np.inf, -np.inf])
            x.real[rng.random(shape) < rng.choice([0, 0.002, 0.3])] = special
        axis = rng.choice([None, int(rng.integers(-x.ndim, x.ndim))])
        expected = getattr(np, name)(x, axis)
        for layout in LAYOUTS.values():
            got = getattr(po, name)(layout(x), axis)
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
            np.testing.assert_array_equal([got.real, got.imag], [expected.real, expected.imag])


def test_a_float32_sum_of_ones_passes_two_to_the_24(backend):
    count = 2**24 + 1000
    assert po.cumsum(np.broadcast_to(np.float32(1), count))[-1] == count


@pytest.mark.parametrize("code", "fd")
def test_the_error_does_not_grow_with_the_length(backend, code):
    count = scaled(1_000_000)
    got, tenth = po.cumsum(np.full(count, 0.1, code)), np.dtype(code).type(0.1)
    exact = np.arange(1, count + 1) * float(tenth)  # rounded once
    np.testing.assert_allclose(got, exact, 6e-8 if code == "f" else 3e-15)
    x = np.random.default_rng(0).lognormal(0, 2, scaled(20_000)).astype(code)
    np.testing.assert_allclose(po.cumsum(x), exact_sums(x), 6e-8 if code == "f" else 2e-15)


@pytest.mark.parametrize("code", "fd")
def test_sums_of_weights_never_fall_and_a_zero_adds_nothing(backend, code):
    rng = np.random.default_rng(0)
    x = (rng.lognormal(0, 15, 50_000) * rng.integers(0, 2, 50_000)).astype(code)
    steps = np.diff(po.cumsum(x))
    assert (steps >= 0).all() and not steps[x[1:] == 0].any()
    assert np.signbit(po.cumsum(np.full(1000, -0.0, code))).all()


@pytest.mark.parametrize(("shape", "axis"), [((77, 2000), 1), ((300, 1100), 0), ((9000, 3), 0)])
def test_threads_and_layouts_change_no_bit(backend, shape, axis):
    x = np.random.default_rng(0).standard_normal(shape)
    po.set_num_threads(1)
    expected = np.apply_along_axis(po.cumsum, axis, x).tobytes()
    po.set_num_threads(3)
    assert po.cumsum(x, axis).tobytes() == po.cumsum(x.copy("F"), axis).tobytes() == expected


def test_only_a_sum_that_overflows_is_infinite(backend):
    x = np.zeros(1000)
    x[0], x[500:502] = -1.5e308, 1.5e308
    np.testing.assert_array_equal(po.cumsum(x), exact_sums(x))


@pytest.mark.parametrize(
    "x",
    [
        *[[1e308] * 300, np.float32([3e38] * 2), [np.inf] * 300, [np.nan, np.inf, 1] * 100],
        *[[np.inf, -np.inf], [np.inf, *[0] * 200, -np.inf]],
    ],
)
def test_warnings_are_numpys(backend, x):
    def observed(function):
        with warnings.catch_warnings(record=True, action="always") as caught:
            return str(function(x)[-1]), [str(each.message) for each in caught]

    assert observed(po.cumsum) == observed(np.cumsum)
    assert observed(po.nancumsum) == observed(np.nancumsum)


def test_scalars_empty_arrays_and_bad_arguments():
    assert po.cumsum(2.5).tolist() == po.cumsum(2.5, 0).tolist() == [2.5]
    assert po.cumsum(np.empty((0, 3), "b"), 1).dtype == np.int64
    with pytest.raises(np.exceptions.AxisError):
        po.cumsum([1.0], 1)
    with pytest.raises(TypeError, match="axis must be an integer"):
        po.cumsum([[1.0]], (0, 1))
    with pytest.raises(TypeError, match="x has the dtype"):
        po.cumsum(["1"])


def test_fused_functions_take_these_sums(side):
    x = np.full((3, 1000), 0.1, np.float32)
    fused = po.fuse(lambda x: ((x + x).cumsum(1), np.nancumsum(x), np.cumsum(x, dtype="f")))
    along, flat, numpys = fused(x)
    assert along.tobytes() == po.cumsum(x + x, 1).tobytes()
    assert flat.tobytes() == po.cumsum(x).tobytes() != numpys.tobytes() == np.cumsum(x).tobytes()
