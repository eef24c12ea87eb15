"""Every real function keeps its bound, on every back end."""

from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from math_reference import DTYPES, INEXACT, MEASURED, same_bits
from sampling import scaled

import pyops as po
from pyops._elementwise.inputs import everyday
from pyops._elementwise.ufuncs import OPERATIONS, UFUNCS
from tools.prove import judge
from tools.reference import inputs
from tools.reference.exact import ulp_error

ROOT = Path(__file__).parents[2]


def from_hex(operands, dtype):
    return [np.array([float.fromhex(x)], dtype) for x in operands.split()]


def assert_within_bound(name, operands):
    usable = np.all([np.isfinite(x) & ~((x == 0) & np.signbit(x)) for x in operands], axis=0)
    if name == "copysign":
        usable &= operands[1] != 0
    operands = [x[usable] for x in operands]
    with np.errstate(all="ignore"):
        results = UFUNCS[name](*operands)
    assert results.dtype == operands[0].dtype
    error, where = max(
        (ulp_error(name, point, result), point)
        for result, point in zip(results, zip(*operands, strict=True), strict=True)
    )
    assert error <= OPERATIONS[name].bound, f"{name} at {[float(x).hex() for x in where]}"


@pytest.mark.parametrize("name", MEASURED)
def test_bound_on_random_bits_everyday_ranges_and_edges(backend, name):
    for dtype in DTYPES:
        count = scaled(1000) + 8
        assert_within_bound(name, inputs.hard(name, dtype, count, np.random.default_rng(1)))


@pytest.mark.host
@pytest.mark.parametrize("name", [name for name in MEASURED if UFUNCS[name].nin == 1])
def test_bound_on_both_sides_of_every_landmark(backend, name):
    for dtype in DTYPES:
        with np.errstate(over="ignore", under="ignore"):
            x = inputs.landmarks(dtype).astype(dtype)
            x = np.concatenate([np.nextafter(x, 0), x, np.nextafter(x, np.inf)])
        assert_within_bound(name, [np.concatenate([x, -x])])


def test_bound_where_sleef_or_a_plainer_kernel_passes_it(backend):
    for name, dtype, where in [
        ("atan2", "float32", "0x1.32a616p+0 0x1.3271fp+0"),
        ("atan2", "float32", "0x1.c2685ap+0 0x1.b5a922p+0"),
        ("atan2", "float32", "0x1.54fef2p-20 0x1.8e66cp+107"),
        ("atan2", "float64", "0x1.0a2b23f3bab75p-1 0x1.0a2b215e71ed6p+1023"),
        ("atan2", "float64", "0x1.95f1784f500c9p+0 0x1.9535986ff603cp+0"),
        ("atanh", "float32", "0x1.feb73ap-25"),
        ("atanh", "float32", "0x1.ffecp-1"),
        ("cosh", "float64", "0x1.25e588bf17be0p+4"),
        ("erf", "float32", "0x1.a97d54p-125"),
        ("erf", "float32", "0x1.ffffeap-3"),
        ("hypot", "float32", "-0x1.dd6c84p-127 0x1.f01fb8p-128"),
        ("lgamma", "float32", "0x1.10d69ap+1"),
        ("log1p", "float32", "0x1.fffffep-2"),
        ("log1p", "float64", "-0x1.fffffffffffffp-3"),
        ("pow", "float32", "0x1.e650cp-1 -0x1.9aa75ep+10"),
        ("pow", "float64", "0x1.7d6fcbf4694e5p-1 -0x1.2d6386c7e8a58p+11"),
        ("tan", "float64", "0x1.6613971f79619p+5"),
        ("tanh", "float32", "-0x1.1a0672p-24"),
        ("tanh", "float32", "0x1.fffffap-3"),
    ]:
        assert_within_bound(name, from_hex(where, dtype))


@pytest.mark.host
@pytest.mark.parametrize("name", ["erf", "erfc", "erfinv", "gelu", "lgamma", "log1p", "tanh"])
def test_bound_on_both_sides_of_every_step_of_a_table(backend, judge_library, name):
    steps = np.arange(1, 2700) / 256
    for dtype in DTYPES:
        x = np.concatenate([steps, 1 - steps[:64] / 64, steps * 2**0.5]).astype(dtype)
        x = (x[:, None] + np.arange(-12, 13, dtype=dtype) * np.spacing(x / 2)[:, None]).ravel()
        x = np.concatenate([x, -x])
        with np.errstate(all="ignore"):
            worst = judge.worst(judge_library, name, [x], UFUNCS[name](x))
        assert worst.error <= OPERATIONS[name].bound, (dtype, worst)


def denominators(fraction, limit):
    """Of the last convergents of a continued fraction, up to the limit."""
    found, rest = [0, 1], fraction % 1
    while rest and found[-1] < limit:
        whole, rest = divmod(1 / rest, 1)
        found.append(whole * found[-1] + found[-2])
    return [q for q in found if q < limit][-3:]


def test_bound_at_the_floats_nearest_to_multiples_of_half_pi(backend):
    with mpmath.workprec(1400):
        half_pi = Fraction(int(mpmath.ldexp(mpmath.pi, 1299)), 2**1300)
    for dtype in DTYPES:
        digits, x = np.finfo(dtype).nmant + 1, []
        for binade in [*range(1, 51), *range(51, np.finfo(dtype).maxexp, 1000 // scaled(100))]:
            unit = Fraction(2) ** (binade - digits)
            x += [float(q * unit) for q in denominators(unit / half_pi, 2**digits)]
        for name in ("sin", "cos", "tan"):
            assert_within_bound(name, [np.array(x, dtype)])


def published_worst_cases():
    text = "".join((ROOT / "docs" / page).read_text() for page in ("accuracy.md", "special.md"))
    rows = [line.split("|")[1:-1] for line in text.splitlines()]
    rows = [[cell.strip() for cell in row] for row in rows]
    return [
        (row[0], row[1], row[-1]) for row in rows if row and row[-1].lstrip("-").startswith("0x")
    ]


def test_bound_at_each_worst_known_input(backend):
    cases = published_worst_cases()
    assert {name for name, *_ in cases} >= set(INEXACT)
    for name, dtype, where in cases:
        assert_within_bound(name, from_hex(where, dtype))


def test_sigmoid_where_adding_one_rounds_by_half_a_place(backend):
    for where in ("-0x1.25e506a623473p+5", "-0x1.25e5230229d5ap+5"):
        assert_within_bound("sigmoid", from_hex(where, "float64"))


@pytest.mark.host
def test_bound_on_a_large_sample_against_the_c_library(backend, judge_library):
    for name in judge.NAMES:
        for dtype in DTYPES:
            operands = inputs.hard(name, dtype, 100_000, np.random.default_rng(2))
            with np.errstate(all="ignore"):
                worst = judge.worst(judge_library, name, operands, UFUNCS[name](*operands))
            assert worst.error <= OPERATIONS[name].bound, (name, dtype, worst)


@pytest.mark.host
@pytest.mark.parametrize("dtype", DTYPES)
def test_both_judges_see_a_planted_error(judge_library, dtype):
    x = np.linspace(0.5, 3, 50, dtype=dtype)
    y = po.exp(x)
    y[17] += 3 * np.spacing(y[17])
    error, operands = judge.worst(judge_library, "exp", [x], y)
    assert 2 < error < 4
    assert operands == [float(x[17]).hex()]
    assert ulp_error("exp", [x[17]], y[17]) == pytest.approx(error, abs=0.01)


@pytest.mark.host
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", judge.NAMES)
def test_both_judges_measure_the_same_error(judge_library, name, dtype):
    nin, rng = UFUNCS[name].nin, np.random.default_rng(0)
    hard = np.array(inputs.hard(name, dtype, 120, rng))
    hard = hard[:, (np.isfinite(hard) & (hard != 0)).all(axis=0)]
    for point in [*hard.T, [dtype(-2.4)] * nin, [dtype(-0.6)] * nin]:
        arrays = [np.array([x]) for x in point]
        with np.errstate(all="ignore"):
            result = UFUNCS[name](*arrays)
        error = judge.worst(judge_library, name, arrays, result).error
        assert error == pytest.approx(ulp_error(name, point, result[0]), abs=0.03), point


@pytest.mark.parametrize("dtype", DTYPES)
def test_sincos_has_the_bits_of_sin_and_cos(backend, dtype):
    (x,) = inputs.hard("sin", dtype, scaled(20_000), np.random.default_rng(3))
    with np.errstate(all="ignore"):
        assert same_bits(po.sincos(x), [po.sin(x), po.cos(x)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_nextafter_is_the_c_librarys(backend, dtype):
    x, y = inputs.hard("nextafter", dtype, scaled(20_000), np.random.default_rng(4))
    with np.errstate(all="ignore"):
        assert same_bits(po.nextafter(x, y), np.nextafter(x, y))


@pytest.mark.parametrize("dtype", DTYPES)
def test_exact_results_are_exact(backend, dtype):
    info = np.finfo(dtype)
    k = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = np.ldexp(dtype(1), k)
    assert same_bits(po.exp2(k.astype(dtype)), powers)
    assert same_bits(po.pow(dtype(2), k.astype(dtype)), powers)
    assert same_bits(po.log2(powers), k.astype(dtype))
    digits = np.arange(11 if dtype == np.float32 else 23, dtype=dtype)
    tens = np.array([float(10 ** int(n)) for n in digits], dtype)
    assert same_bits(po.log10(tens), digits)
    assert same_bits(po.pow(dtype(10), digits), tens)
    assert same_bits(po.exp10(digits), tens)
    n = np.arange(1, 200, dtype=dtype)
    assert same_bits(po.pow(-n, dtype(3)), -n * n * n)
    assert same_bits(po.pow(n * n, dtype(0.5)), n)
    assert same_bits(po.cbrt(n * n * n), n)
    assert same_bits(po.hypot(3 * n, 4 * n), 5 * n)
    x = np.abs(everyday("exp", dtype, 100, np.random.default_rng(5))[0]) ** 7
    assert same_bits(po.pow(x, dtype(1)), x)
    for name, at, value in [("exp", 0, 1), ("cos", 0, 1), ("cosh", 0, 1), ("erfc", 0, 1)]:
        assert UFUNCS[name](dtype(at)) == value
    for name, at in [("log", 1), ("acos", 1), ("acosh", 1), ("lgamma", 1), ("lgamma", 2)]:
        assert same_bits(UFUNCS[name](dtype(at)), dtype(0)), name
    assert po.sigmoid(dtype(0)) == 0.5


@pytest.mark.parametrize("dtype", [np.float16, *DTYPES])
def test_sinc_is_zero_at_every_other_integer(backend, dtype):
    info = np.finfo(dtype)
    edges = [2.0**k + step for k in range(info.nmant - 2, info.nmant + 3) for step in (-1, 0, 1)]
    n = np.array([*range(1, 200), *edges, info.max], dtype)
    with np.errstate(all="raise"):
        assert same_bits(po.sinc([n, -n]), np.zeros((2, n.size), dtype))
        assert same_bits(po.sinc(np.array([0, info.smallest_subnormal], dtype)), np.ones(2, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_results_stay_in_the_functions_range(backend, dtype):
    x = np.linspace(0, 45, scaled(100_000), dtype=dtype)
    peaks = (np.arange(1, 200) * (np.pi / 2)).astype(dtype)
    for y in [po.tanh(x), po.erf(x), po.sigmoid(x), po.sin(peaks), po.cos(peaks), 1 / po.cosh(x)]:
        assert np.abs(y).max() == 1
