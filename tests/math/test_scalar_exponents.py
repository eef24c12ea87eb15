"""`pow` has loops of its own for a scalar exponent."""

import numpy as np
import pytest
from math_reference import DTYPES, same_bits
from sampling import scaled

import pyops as po
from tools.reference import inputs
from tools.reference.exact import ulp_error


def with_flags(function, *operands):
    raised = set()
    with np.errstate(all="call", call=lambda kind, _: raised.add(kind)):
        return function(*operands), raised


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("exponent", [2, 1, 0.5, 0, -1, 3, -2, -0.5, 1.5, -2.5, 10, 15.5, -15, 16])
def test_the_bits_and_warnings_are_those_of_an_array_exponent(backend, dtype, exponent):
    x = inputs.hard("exp", dtype, 1200 + 4 * scaled(1000), np.random.default_rng(0))[0]
    x = np.where(np.isnan(x), dtype(np.nan), x)
    special = np.array([0, -0.0, np.inf, -np.inf, np.nan, -1], dtype)
    # Every binade in turn, so that whole vectors lie on each side of every limit.
    info = np.finfo(dtype)
    ramp = np.exp2(np.arange(info.minexp, info.maxexp, info.maxexp / 2048)).astype(dtype)
    zeros = np.where(np.arange(200) % 3, 0, np.linspace(-3, 3, 200)).astype(dtype)
    for part in (
        x,
        np.abs(x[-50:]),
        ramp,
        -ramp[::9],
        zeros,
        np.abs(zeros),
        *special[:, None].repeat(70, 1),
    ):
        ours, our_flags = with_flags(po.pow, part, exponent)
        expected, flags = with_flags(po.pow, part, np.full_like(part, exponent))
        assert same_bits(ours, expected) and our_flags == flags


@pytest.mark.parametrize("dtype", DTYPES)
def test_simple_powers_are_correctly_rounded(backend, dtype):
    x = np.random.default_rng(0).uniform(0.01, 100, 100 + scaled(10_000)).astype(dtype)
    for exponent, expected in [(2, x * x), (1, x), (0.5, np.sqrt(x)), (-1, 1 / x)]:
        assert same_bits(po.pow(x, exponent), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_short_exponent_keeps_the_bound_alone_and_among_others(backend, dtype):
    x = np.random.default_rng(0).uniform(0.1, 10, 64).astype(dtype)
    exponents = np.arange(-33, 34, dtype=dtype) / 2
    mixed = po.pow(x[:, None], exponents)
    for y, column in zip(exponents, mixed.T, strict=True):
        assert same_bits(po.pow(x, y), column)
        assert max(ulp_error("pow", (x[i], y), column[i]) for i in range(4)) <= 1
