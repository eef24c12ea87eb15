"""The functions that SciPy has and NumPy lacks: their special values, tails and zeros."""

import itertools

import mpmath as mp
import numpy as np
import pytest
from math_reference import DTYPES, same_bits
from test_accuracy import assert_within_bound

import pyops as po
from pyops._elementwise.specs import SPECS, numpy_ufunc
from pyops._elementwise.ufuncs import UFUNCS

NAMES = [name for name, spec in SPECS.items() if spec.scipy and not numpy_ufunc(name)]
# Here pyops has C's value: lgamma(-inf) is inf, and the odd functions keep the sign of a zero.
AS_IN_C = {"lgamma": -np.inf, "erfinv": -0.0}


def around(points, dtype):
    x = np.array([float(point) for point in points], dtype)
    return (
        x[:, None] + np.spacing(x)[:, None] * np.array([-999, -2, -1, 0, 1, 2, 999], dtype)
    ).ravel()


@pytest.mark.host
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", NAMES)
def test_special_values_are_scipys(backend, name, dtype):
    from scipy import special

    sizes = [0, 0.25, 0.5, 1, 1.5, 2, 3, 7, 1000, 1e5, np.inf]
    values = [*sizes, *(-float(size) for size in sizes), np.nan]
    operands = np.array(list(itertools.product(values, repeat=UFUNCS[name].nin)), dtype).T
    if name in AS_IN_C:
        operands = operands[:, [not same_bits(x, dtype(AS_IN_C[name])) for x in operands[0]]]
    with np.errstate(all="ignore"):
        ours, theirs = UFUNCS[name](*operands), getattr(special, SPECS[name].scipy)(*operands)
    # SciPy's betaln subtracts large terms, so its zeros and its last digits are not exact.
    inexact = name == "betaln"
    exact = ~np.isfinite(theirs) | ((theirs == 0) & (not inexact))
    wrong = [
        point
        for point, a, b in zip(operands.T[exact], ours[exact], theirs[exact], strict=True)
        if not same_bits(a, b)
    ]
    assert not wrong
    np.testing.assert_allclose(ours, theirs, 1e-5, 1e-6 * inexact)


@pytest.mark.parametrize("dtype", DTYPES)
def test_bounds_around_the_zeros(backend, dtype):
    starts = [1.46, -0.5, -1.57, -2.61, -9.7]
    for name, zeros in [
        ("digamma", [mp.findroot(mp.digamma, start) for start in starts]),
        ("lgamma", [1, 2]),
        ("logit", [0.5]),
        ("ndtri", [0.5]),
        ("erfcinv", [1]),
        ("entr", [1]),
    ]:
        assert_within_bound(name, [around(zeros, dtype)])
    x = around([0.3, 7, 1e30], dtype)
    assert_within_bound("rel_entr", [x, x.reshape(3, -1)[:, 3].repeat(7)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_bounds_in_the_far_tails_and_at_subnormal_results(backend, dtype):
    info = np.finfo(dtype)
    # The logarithms of results from a little above the subnormals to a little below them.
    logs = np.linspace(np.log(info.tiny) + 5, np.log(info.smallest_subnormal) - 5, 12, dtype=float)
    normal = np.sqrt(-2 * logs - np.log(-4 * np.pi * logs))
    top, tiny = float(np.log(info.max)), np.exp(logs[:-4])
    huge = float(info.max) / np.arange(1, 13)
    poles = np.arange(-42, -32) if dtype == np.float32 else np.arange(-180, -168)
    for name, x in [
        *(("ndtr", -normal), ("log_ndtr", normal), ("log_expit", -logs), ("gamma", poles + 0.3)),
        *(("log_ndtr", -np.sqrt(huge) * 1.5), ("erfcx", huge), ("exprel", -huge), ("i1e", huge)),
        *(("erfcx", -np.sqrt(top - np.linspace(0, 1, 8))), ("exprel", top + np.arange(9))),
        *((name, top + np.arange(6)) for name in ("i0", "i1")),
        *((name, tiny) for name in ("ndtri", "erfcinv", "logit", "entr", "i1", "gamma", "digamma")),
    ]:
        with np.errstate(under="ignore"):
            assert_within_bound(name, [x.astype(dtype)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_betaln_where_its_terms_dwarf_it(backend, dtype):
    info = np.finfo(dtype)
    sizes = [info.smallest_subnormal, 1e-20, 0.01, 0.05, 1, 7.7, 7.8, 1e4, 1e12, info.max / 4]
    assert_within_bound("betaln", list(np.array(list(itertools.product(sizes, sizes)), dtype).T))


@pytest.mark.parametrize("dtype", DTYPES)
def test_betaln_of_a_negative_operand_where_the_reflection_cancels(backend, dtype):
    info = np.finfo(dtype)
    eps, tiny, huge = float(info.eps), float(info.smallest_subnormal), float(info.max)
    # The logarithms of a huge operand cancel each other.
    pairs = [(a, b) for a in (-1e-3, -0.01, -tiny) for b in (1e4, 1e30, huge / 1e8, huge)]
    # That of the distance from a pole cancels that of a beta function.
    poles = [n * (side * 2 * eps - 1) for n in (1, 8, 43, 1025) for side in (-1, 1)]
    pairs += itertools.product(poles, np.geomspace(0.7, 30, 12))
    # The sum is beside a pole, nearer than its own last place.
    pairs += [(a, side * (0.25 + eps / 4)) for a in (-3.25, -1000.75) for side in (-1, 1)]
    pairs += [(-1.39, -1100.58), (-tiny, -0.48), (-3 * tiny, tiny), (-tiny, -tiny), (-huge, 3)]
    operands = np.array(pairs, dtype).T
    assert_within_bound("betaln", list(np.concatenate([operands, operands[::-1]], axis=1)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_bounds_where_a_table_ends(backend, dtype):
    for name, ends in [
        ("lgamma", [7.74]),
        ("gamma", [35, 123.9, -123.9, 171]),
        ("digamma", [123.9, -122.9]),
        *((name, [12.9, 477.9]) for name in ("i0", "i0e", "i1", "i1e")),
    ]:
        assert_within_bound(name, [around(ends, dtype)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_gamma_of_a_small_integer_is_its_factorial(backend, dtype):
    n = np.arange(1, 15 if dtype == np.float32 else 24)
    assert po.gamma(n.astype(dtype)).tolist() == [int(mp.factorial(k - 1)) for k in n]
