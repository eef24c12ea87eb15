"""logsumexp with weights and signs."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from reduce_cases import FLOATS, LAYOUTS, assert_same
from sampling import scaled

import pyops as po

inf, nan = np.inf, np.nan


def signed(x, b, **options):
    return po.logsumexp(x, b=b, return_sign=True, **options)


def exact(x, b):
    """The logarithm, the sign, and how many times larger the terms are than their sum."""
    with mpmath.workdps(80):
        terms = [float(weight) * mpmath.exp(float(v)) for v, weight in zip(x, b, strict=True)]
        total = mpmath.fsum(terms)
        cancellation = mpmath.fsum(terms, absolute=True) / abs(total)
        return mpmath.log(abs(total)), int(mpmath.sign(total)), cancellation


@pytest.mark.parametrize("dtype", FLOATS)
def test_errors_stay_within_the_documented_bound(backend, dtype):
    rng = np.random.default_rng(0)
    for _ in range(scaled(40)):
        count = rng.integers(1, 30)
        x = (rng.choice([0, -900, 1e4]) + rng.standard_normal(count)).astype(dtype)
        b = rng.uniform(rng.choice([0, -3]), 3, count).astype(dtype)
        expected, sign, cancellation = exact(x, b)
        result, found_sign = signed(x, b)
        bound = 4 * 2.0**-52 * (abs(float(x.max())) + abs(expected) + cancellation)
        assert abs(float(result) - expected) <= bound + abs(float(np.spacing(result))) / 2
        assert (result.dtype, found_sign.dtype, found_sign) == (dtype, dtype, sign)
        assert_same(po.logsumexp(x, b=b), result if sign > 0 else result.dtype.type(nan))


@pytest.mark.parametrize(
    "x, b",
    [
        ([0, -40], [1, 1]),
        ([0, -40], [-1, 3]),
        ([0, -40, 0], [1, 1, -1]),
        ([0, -800], [1e-300, 1e300]),
        ([0, 0, 0], [1e308, 1e308, 1e308]),
        ([0, -1], [5e-324, -5e-324]),
        ([1e308, -1e308], [-2, 1]),
    ],
)
def test_small_terms_and_extreme_weights_lose_nothing(x, b):
    expected, sign, _ = exact(x, b)
    assert signed(x, b) == (pytest.approx(float(expected), rel=2e-15, abs=0), sign)


SPECIAL = [  # x, b, the logarithm, the sign
    ([1, inf], [1, 0], 1, 1),
    ([1, nan], [-1, 0], 1, -1),
    ([1, 1e4], [1, -0.0], 1, 1),
    ([inf, nan], [0, 0], -inf, 0),
    ([1, 1], [2, -2], -inf, 0),
    ([-inf, -inf], [1, -2], -inf, 0),
    ([inf, 1e4], [-1, 1], inf, -1),
    ([inf, inf], [2, 1], inf, 1),
    ([inf, inf], [2, -1], nan, nan),
    ([-1e4, 1], [-inf, 1], inf, -1),
    ([1, 2], [-inf, inf], nan, nan),
    ([-inf, 1], [inf, 1], nan, nan),
    ([nan, inf], [1, 1], nan, nan),
    ([-inf, 1], [nan, 1], nan, nan),
]


@pytest.mark.parametrize("dtype", FLOATS)
def test_special_values_stay_in_their_slice_and_report_nothing(backend, dtype):
    x, b, results, signs = (np.array(column, dtype) for column in zip(*SPECIAL, strict=True))
    with np.errstate(all="raise"):
        together = signed(x, b, axis=1)
        alone = [signed(*row) for row in zip(x, b, strict=True)]
    np.testing.assert_array_equal(together, (results, signs))
    np.testing.assert_array_equal(np.transpose(alone), (results, signs))


def test_a_sign_without_weights():
    x = np.float32([[1, 2], [-inf, -inf], [inf, 0], [nan, 0]])
    result, sign = po.logsumexp(x, 1, return_sign=True)
    assert_same(result, po.logsumexp(x, 1))
    assert_same(sign, np.float32([1, 0, 1, nan]))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (3, 1, 0), ()])
def test_axes_count_in_the_broadcast_shape(axis, keepdims):
    rng = np.random.default_rng(1)
    x, b = rng.standard_normal((3, 1, 5)), rng.integers(-2, 3, (4, 1, 2, 1))
    total = (b * np.exp(x)).sum(axis, keepdims=keepdims)
    result, sign = signed(x, b, axis=axis, keepdims=keepdims)
    assert type(result) is type(sign) is type(total)
    np.testing.assert_allclose(sign * np.exp(result), total, atol=1e-13, strict=True)


def test_layouts_give_the_same_bits_and_are_not_written(backend):
    rng = np.random.default_rng(2)
    x, b = rng.standard_normal((2, 5, 300))
    b[:, ::7] = 0
    x.flags.writeable = b.flags.writeable = False
    expected = np.array(signed(x, b, axis=1))
    assert_same(np.array(signed(x[2], b[2])), expected[:, 2])
    for name, layout in LAYOUTS.items():
        assert_same(np.array(signed(layout(x), layout(b), axis=1)), expected, name)


def test_types_promote_and_python_numbers_adapt():
    for first, second in itertools.product("?bLefd", repeat=2):
        dtype = np.result_type(first, second)
        result = po.logsumexp(np.ones(2, first), b=np.ones(2, second))
        assert result.dtype == (dtype if dtype.kind == "f" else np.float64)
        assert result == pytest.approx(1 + math.log(2), rel=1e-3)
    assert_same(po.logsumexp(np.float32([0, 0]), b=0.5), np.float32(0))
    assert_same(po.logsumexp(3, b=np.float32([0.5, 0.5])), np.float32(3))
    assert signed(3, -1) == (3, -1)


@pytest.mark.parametrize("b", [None, 2.0])
def test_empty_slices(b):
    assert signed([], b) == (-inf, -1)
    result, sign = signed(np.empty((2, 0), "f"), b, axis=1)
    assert_same(result, np.float32([-inf, -inf]))
    assert_same(sign, np.float32([-1, -1]))
    assert signed(np.empty((2, 0)), b, axis=0)[0].shape == (0,)


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"b": [1j, 1]}, TypeError, "b has the dtype complex128"),
        ({"b": "one"}, TypeError, "b has the dtype"),
        ({"b": np.ma.array([1, 2], mask=[0, 1])}, TypeError, "^b .*mask"),
        ({"b": [1, 2, 3]}, ValueError, r"b, of shape \(3,\), does not broadcast"),
        ({"b": np.broadcast_to(1, (2**50, 1))}, ValueError, "the terms of the sum"),
        ({"b": 1, "axis": 1}, np.exceptions.AxisError, "axis 1"),
        ({"b": 1, "keepdims": "no"}, TypeError, "keepdims must be"),
        ({"return_sign": "no"}, TypeError, "return_sign must be"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        po.logsumexp([1.0, 2.0], **options)


def test_in_a_fused_function(fusing):
    def mixture(x, b):
        return po.logsumexp(x * 2, 1, b=b + 1) - 1

    x, b = np.random.default_rng(3).random((2, 4, 50))
    assert_same(po.fuse(mixture)(x, b), mixture(x, b))


@pytest.mark.host
def test_tensors_come_back_as_tensors():
    import torch

    for dtype in (torch.float32, torch.bfloat16):
        x, b = torch.tensor([[[2, 2]], [[1, -2]]], dtype=dtype)
        for axis in (None, 1):
            result, sign = signed(x, b, axis=axis)
            assert result.dtype == sign.dtype == torch.float32
            assert (result.item(), sign.item()) == (2, -1)


def test_extreme_weights_cancel_exactly():
    b = np.ldexp([[1, 2**-50 - 1], [1, 2**-20 - 1], [1, -1]], [[-900], [400], [-400]])
    result, sign = po.logsumexp(np.zeros((3, 2)), 1, b=b, return_sign=True)
    np.testing.assert_allclose(result, [-950 * math.log(2), 380 * math.log(2), -np.inf], 1e-15)
    assert sign.tolist() == [1, 1, 0]
