"""softmax, log_softmax and logsumexp."""

import mpmath
import numpy as np
import pytest
from guard_pages import guarded_pages
from reduce_cases import FLOATS, LAYOUTS, SHAPES, assert_same, random_layout, random_shape
from sampling import scaled

import pyops as po

FUNCTIONS = (po.softmax, po.log_softmax, po.logsumexp)


def check(x, axis):
    """Against float64 NumPy, which is as good as exact for the narrower types."""
    wide = x.astype(np.float64)
    top = wide.max(axis, keepdims=True)
    shifted = wide - top
    total = np.exp(shifted).sum(axis, keepdims=True)
    dtype = x.dtype.newbyteorder("=") if x.dtype.kind == "f" else np.dtype(np.float64)
    slack = 256 if dtype == np.float64 else 4
    for got, expected, size in (
        (po.softmax(x, axis), np.exp(shifted) / total, (1 - shifted) * np.exp(shifted) / total),
        (po.log_softmax(x, axis), shifted - np.log(total), 1 - shifted + np.log(total)),
        (po.logsumexp(x, axis, keepdims=True), top + np.log(total), 1 + abs(top) + np.log(total)),
    ):
        note = f"{x.dtype}{x.shape}, strides {x.strides}, axis {axis}"
        assert (got.dtype, got.shape) == (dtype, expected.shape), note
        limits = np.finfo(dtype)
        bound = slack * float(limits.eps) * size + float(limits.smallest_subnormal)
        assert (np.abs(got - expected) <= bound).all(), note


@pytest.mark.parametrize("dtype", [*FLOATS, "int16"])
def test_every_type_takes_every_route(backend, dtype):
    rng = np.random.default_rng(1)
    for shape, axis in [*SHAPES, ((9000,), 0), ((300, 40), 0)]:
        check((3 * rng.standard_normal(shape)).astype(dtype), axis)


def test_random_shapes_axes_and_layouts(backend):
    rng = np.random.default_rng(2)
    for _ in range(scaled(250)):
        shape, axis = random_shape(rng)
        x = (3 * rng.standard_normal(shape)).astype(rng.choice([*FLOATS, "float32", "int8"]))
        check(random_layout(rng, x), axis)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("offset", [0, -1e4, 1e6])
def test_errors_stay_within_the_documented_bounds(backend, dtype, offset):
    rng = np.random.default_rng(3)
    eps = float(np.finfo(dtype).eps)
    for _ in range(scaled(12)):
        x = (offset + rng.choice([1, 12]) * rng.standard_normal(rng.integers(2, 40))).astype(dtype)
        with mpmath.workdps(80):
            shifted = [mpmath.mpf(float(value)) - float(x.max()) for value in x]
            log_total = mpmath.log(mpmath.fsum(map(mpmath.exp, shifted)))
            gap = -sorted(shifted)[-2]
            for d, p, log_p in zip(shifted, po.softmax(x), po.log_softmax(x), strict=True):
                assert abs(float(p) / mpmath.exp(d - log_total) - 1) <= (4 - d / 2) * eps
                assert abs(float(log_p) / (d - log_total) - 1) <= (4 + gap / 2) * eps
            error = float(po.logsumexp(x)) - (log_total + float(x.max()))
            assert abs(error) <= 4 * eps * (abs(float(x.max())) + log_total)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("axis", [0, 1])
def test_huge_values_and_infinities_affect_only_their_own_slice(backend, dtype, axis):
    huge, inf, nan, log2 = np.finfo(dtype).max, np.inf, np.nan, np.log(2)
    rows, softmax, log_softmax, logsumexp = zip(
        ([huge, -huge, huge], [0.5, 0, 0.5], [-log2, -inf, -log2], huge),
        ([-huge, -huge, -inf], [0.5, 0.5, 0], [-log2, -log2, -inf], -huge),
        ([-inf, 3, -inf], [0, 1, 0], [-inf, 0, -inf], 3),
        ([-inf, -inf, -inf], [nan] * 3, [nan] * 3, -inf),
        ([1, inf, -inf], [nan] * 3, [nan] * 3, inf),
        ([1, nan, inf], [nan] * 3, [nan] * 3, nan),
        strict=True,
    )

    def oriented(rows):
        x = np.array(rows * 5, dtype)
        return x if axis else x.T.copy()

    for function, expected in zip(FUNCTIONS, (softmax, log_softmax, logsumexp), strict=True):
        got = function(oriented(rows), axis)
        np.testing.assert_allclose(got, oriented(expected), rtol=np.finfo(dtype).eps)


def test_small_terms_survive_beside_the_maximum(backend):
    tiny = float(mpmath.exp(-40))
    assert po.logsumexp([0.0, -40.0]) == pytest.approx(tiny, rel=1e-15, abs=0)
    assert po.log_softmax([5.0, -35.0])[0] == pytest.approx(-tiny, rel=1e-15, abs=0)
    assert po.softmax(np.float32([0, -100]))[1] == np.float32(mpmath.exp(-100))


@pytest.mark.parametrize("dtype", FLOATS)
def test_one_axis_gives_the_same_bits_in_every_layout_and_batch(backend, dtype):
    rng = np.random.default_rng(4)
    for shape in [(3, 600), (40, 10), (20, 64)]:
        x = (3 * rng.standard_normal(shape)).astype(dtype)
        for function in FUNCTIONS:
            expected = function(x, 1)
            assert_same(function(x[1], 0), expected[1])
            for name, layout in LAYOUTS.items():
                assert_same(function(layout(x), 1), expected, f"{function.__name__}, {name}")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("function", [po.softmax, po.log_softmax])
def test_dense_rows_do_not_depend_on_their_neighbours(backend, dtype, function):
    """One loop works on three dense rows. Byte-swapped rows take a step at a time."""
    rng = np.random.default_rng(5)
    for _ in range(scaled(60)):
        height, width = rng.integers(1, 40), rng.choice([16, 32, 90, 600]) + rng.integers(-1, 34)
        x = (rng.choice([1, 50]) * rng.standard_normal((2, height + 1, width))).astype(dtype)
        for row in x[0]:
            row -= rng.choice([0, row.max()])
            special = rng.choice([np.nan, np.inf, -np.inf, row.max(), -0.0, 1e30])
            row[rng.integers(-2, width, rng.choice([0, 1, 3, 4 * width]))] = special
        x = x[:, :height, :] if rng.random() < 0.5 else x[:, ::-1]
        found, expected = function(x), function(x.astype(x.dtype.newbyteorder()))
        assert_same(found, expected, str(x.shape))
        assert np.array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))
        check(x[1], 1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_dense_rows_may_touch_a_guard_page(backend, dtype):
    memory = guarded_pages(4).view(dtype)
    memory[:] = np.arange(len(memory)) % 7
    for height, width in zip([1, 2, 3, 19] * 9, range(15, 51), strict=True):
        for flat in (memory[: height * width], memory[-height * width :]):
            check(flat.reshape(height, width), 1)
            check(flat.reshape(height, width)[::-1], 1)
