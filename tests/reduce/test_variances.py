"""var, std, nanvar and nanstd, against exact arithmetic and NumPy."""

import math
import tracemalloc
import warnings
from fractions import Fraction

import numpy as np
import pytest
from reduce_cases import LAYOUTS, SHAPES, values, with_specials
from sampling import scaled

import pyops as po

NAMES = ["var", "std", "nanvar", "nanstd"]


def exact_variance(line, ddof=0):
    numbers = [Fraction(float(x)) for x in line if x == x]
    mean = sum(numbers) / len(numbers)
    return float(sum((x - mean) ** 2 for x in numbers) / (len(numbers) - ddof))


def by_loops(name, x, axis, ddof):
    def of_line(line):
        line = [complex(z) for z in line.tolist() if z == z or not name.startswith("nan")]
        if len(line) <= ddof or not np.isfinite(line).all():
            return math.nan
        squares = 0
        for part in ([z.real for z in line], [z.imag for z in line]):
            mean = math.fsum(part) / len(part)
            squares += math.fsum((value - mean) ** 2 for value in part)
        return (squares / (len(line) - ddof)) ** (0.5 if name.endswith("std") else 1)

    axes = range(x.ndim) if axis is None else np.atleast_1d(axis) % x.ndim
    moved = np.moveaxis(x, axes, range(-len(axes), 0))
    return np.apply_along_axis(of_line, -1, moved.reshape(*moved.shape[: -len(axes)], -1))


def observed(function, *args, **kwargs):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = function(*args, **kwargs)
    return repr(result), [str(each.message).split(" encountered")[0] for each in caught]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", NAMES)
def test_random_calls_agree_with_plain_loops(backend, name):
    rng = np.random.default_rng(NAMES.index(name))
    for _ in range(scaled(60)):
        shape, axis = SHAPES[rng.integers(len(SHAPES))]
        x = with_specials(rng, values(rng, shape, rng.choice(list("ddffeFD?bHq"))))
        ddof = int(rng.integers(2))
        got = getattr(po, name)(x, axis, ddof=ddof)
        assert got.dtype == np.var(x).dtype
        bound = np.finfo(got.dtype).eps * (1 if got.itemsize < 8 else 16)
        np.testing.assert_allclose(got, by_loops(name, x, axis, ddof), bound, 1e-7 * bound)
        for layout in LAYOUTS.values() if type(axis) is int else ():
            np.testing.assert_array_equal(getattr(po, name)(layout(x), axis, ddof=ddof), got)


@pytest.mark.parametrize(("code", "mean", "bound"), [("f", 1e4, 1e-7), ("d", 1e12, 2e-15)])
@pytest.mark.parametrize("length", [3, 130, 5000])
def test_a_variance_is_accurate_whatever_the_mean(backend, code, mean, bound, length):
    x = np.random.default_rng(0).normal(mean, 1, (2, length)).astype(code)
    x[1, 0] = -mean
    np.testing.assert_allclose(po.var(x, 1), [exact_variance(line) for line in x], bound)
    x[:, 2 : length // 2] = np.nan
    expected = [exact_variance(line, 1) for line in x]
    np.testing.assert_allclose(po.nanvar(x, 1, ddof=1), expected, bound)
    z = (x[0] + 1j * x[1]).astype(code.upper())
    np.testing.assert_allclose(po.nanvar(z, ddof=1), sum(expected), bound)


def test_neighbouring_doubles(backend):
    x = np.where(np.arange(1000) % 7, 1e12, np.nextafter(1e12, 2e12))
    assert po.var(x) == pytest.approx(exact_variance(x), 2e-15, 0)


@pytest.mark.parametrize("code", "fd")
def test_equal_values_have_no_variance(backend, code):
    limits = np.finfo(code)
    for value in (0.1, 3 * limits.smallest_subnormal, -limits.max):
        for shape, axis in SHAPES:
            x = np.full(shape, value, code)
            assert not po.var(x, axis).any() and not po.nanstd(x, axis).any()


def test_squares_that_overflow_are_infinite_and_float32s_never_do(backend):
    largest = np.finfo(float).max
    x = np.random.default_rng(0).choice([largest, -largest], (300, 9))
    for axis in (None, 0):
        with pytest.warns(RuntimeWarning, match="overflow") as caught:
            assert np.isposinf(po.var(x, axis)).all()
        assert len(caught) == 1
    assert po.std(np.float32([3e38, -3e38])) == np.float32(3e38)
    assert po.std(np.float32([3e-38, -3e-38])) == np.float32(3e-38)


def test_a_nan_in_either_part_leaves_a_complex_number_out(backend):
    z = np.array([1 + 1j, complex(np.nan, 9), complex(9, np.nan), 3 + 5j])
    assert po.nanvar(z) == 5
    assert po.nanvar(np.tile(z[:, None], 20), 0).tolist() == [5] * 20


@pytest.mark.parametrize("name", NAMES)
def test_too_few_values_give_numpys_result_and_warnings(name):
    for x, axis, ddof in [
        *[([1.0, 3.0], None, ddof) for ddof in (-1, 1.5, 2, 3)],
        *[([1, 3], None, 2), ([2.0], 0, 1), (2.0, None, 0), (np.float16([1, 3]), 0, 2)],
        *[([], None, 0), (np.empty((0, 2)), 0, 0), (np.empty((0, 2)), 1, 0)],
        *[([[1.0, np.nan], [1.0, 3.0]], 1, 1), ([np.nan], None, 0), ([np.inf, 1.0], 0, 0)],
    ]:
        got, texts = observed(getattr(po, name), x, axis, ddof=ddof)
        expected, numpys = observed(getattr(np, name), x, axis, ddof=ddof)
        assert got == expected
        assert set(texts) == set(numpys), (x, axis, ddof)


def test_a_bad_ddof_is_named():
    with pytest.raises(ValueError, match="ddof must be finite"):
        po.var([1.0], ddof=np.nan)
    with pytest.raises(TypeError, match="ddof must be a number"):
        po.move_var([1.0], 1, ddof="1")


@pytest.mark.parametrize(("shape", "axis"), [((700_001,), 0), ((9001, 70), 0), ((700, 900), 1)])
def test_threads_and_fusion_change_no_bit(backend, shape, axis):
    x = np.random.default_rng(0).standard_normal(shape)
    po.set_num_threads(1)
    expected = po.std(x + 1, axis).tobytes()
    po.set_num_threads(3)
    assert po.std(x + 1, axis).tobytes() == po.std((x + 1).copy("F"), axis).tobytes() == expected
    for std in (np.std, np.nanstd, po.std):
        assert po.fuse(lambda x, std=std: std(x + 1, axis))(x).tobytes() == expected


@pytest.mark.parametrize("code", ["d", "b", ">f", "F"])
def test_no_temporary_is_made(code):
    x = np.ones((1000, 500), code)[:, ::2]
    tracemalloc.start()
    po.nanvar(x, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 4
