"""Complex functions against mpmath, C's Annex G (as glibc has it), and known values."""

import math

import numpy as np
import pytest
from complex_reference import BINARY, UNARY, error, from_parts, grid, samples, special_values
from sampling import scaled

import pyops as po

TYPES = [np.complex64, np.complex128]
INF, NAN = math.inf, math.nan
each_type = pytest.mark.parametrize("dtype", TYPES)


def quietly(function, *args):
    with np.errstate(all="ignore"):
        return function(*args)


def assert_bound(name, *operands):
    found = quietly(getattr(po, name), *operands)
    errors = [error(name, *row) for row in zip(found, *operands, strict=True)]
    worst = int(np.argmax(errors))
    assert errors[worst] <= 4, (errors[worst], [x[worst] for x in operands], found[worst])


def without_poles(name, z):
    poles = {"log1p": [-1], "atan": [1j, -1j]}.get(name, [0])
    return z[~np.isin(z, poles)]


@pytest.mark.host
@each_type
@pytest.mark.parametrize("name", UNARY)
def test_unary_bound_over_the_whole_range(backend, name, dtype):
    count = scaled(6 if name in ("asin", "acos", "atan") else 20)
    assert_bound(name, without_poles(name, samples(np.random.default_rng(1), count, dtype)))


@pytest.mark.host
@each_type
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_binary_bound_over_the_whole_range(backend, name, dtype):
    rng = np.random.default_rng(2)
    z, w = samples(rng, scaled(20), dtype), samples(rng, scaled(20), dtype)
    assert_bound(name, z, w)
    assert_bound(name, z, rng.permutation(w))


@pytest.mark.host
@each_type
def test_pow_bound(backend, dtype):
    rng = np.random.default_rng(3)
    z = samples(rng, scaled(10), dtype)
    size = len(z)
    assert_bound("pow", z, from_parts(rng.normal(size=size), rng.normal(size=size), dtype))
    assert_bound("pow", z, from_parts(rng.normal(size=size), 0, dtype))
    for most in (4, 120):
        assert_bound("pow", z, from_parts(rng.integers(-most, most, size), 0, dtype))


@each_type
def test_every_function_near_the_origin(backend, dtype):
    """NumPy in double is the reference here, since mpmath is too slow for emulated CPUs."""
    rng = np.random.default_rng(4)
    z, w = (from_parts(*rng.uniform(-2, 2, (2, 70)), dtype) for _ in range(2))
    for name in [*UNARY, *BINARY, "conj", "negative"]:
        operands = (z, w) if name in BINARY else (z,)
        reference = getattr(np, name, lambda z: np.abs(z) ** 2)
        wanted = reference(*(x.astype(np.complex128) for x in operands))
        gap = np.abs(getattr(po, name)(*operands) - wanted)
        assert np.all(gap <= 16 * np.finfo(dtype).eps * (1 + np.abs(wanted))), name


def assert_parts(found, wanted, operands, free_signs=False):
    """Each part is close, with the same zeros, infinities and NaNs."""
    for part in (np.real, np.imag):
        a, b = part(found), part(wanted)
        a, b = (np.where(free_signs, np.abs(x), x) for x in (a, b))
        same = quietly(np.isclose, a, b, 1e-5, 0) & (np.signbit(a) == np.signbit(b))
        bad = ~(same | (np.isnan(a) & np.isnan(b)))
        assert not bad.any(), list(zip(operands[bad], found[bad], wanted[bad], strict=True))


@each_type
def test_special_values_follow_annex_g(backend, dtype):
    z = special_values(dtype)
    for name in [
        *("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"),
        *("asin", "acos", "atan", "abs", "angle", "conj", "negative"),
    ]:
        wanted = quietly(getattr(np, name), z)
        # The annex leaves open the sign of a part that stands beside a NaN or comes from one, and
        # of a zero that comes from an infinite angle.
        angle = z.real if name in ("sin", "cos", "tan") else z.imag
        free = np.isnan(z) | (np.isnan(wanted) & ~np.isfinite(z))
        free |= np.isinf(angle) & (name in ("exp", "tan", "tanh"))
        assert_parts(quietly(getattr(po, name), z), wanted, z, free)
    log = quietly(np.log, z)
    for name, base in (("log2", 2), ("log10", 10)):
        wanted = from_parts(log.real / math.log(base), log.imag / math.log(base), dtype)
        assert_parts(quietly(getattr(po, name), z), wanted, z)
    assert_parts(quietly(po.log1p, z), quietly(np.log, from_parts(z.real + 1, z.imag, dtype)), z)


@each_type
def test_ordinary_products_round_each_term(backend, dtype):
    z, w = np.random.default_rng(3).normal(size=(2, 600)).view(complex).astype(dtype)
    found = po.multiply(z, w)
    assert np.array_equal(found.real, z.real * w.real - z.imag * w.imag)
    assert np.array_equal(found.imag, z.real * w.imag + z.imag * w.real)
    assert np.array_equal(po.square(z), po.multiply(z, z))
    assert np.array_equal(po.multiply(z, w[0]), po.multiply(z, np.full_like(w, w[0])))
    assert np.array_equal(po.multiply(z[0], w), po.multiply(np.full_like(z, z[0]), w))


@each_type
def test_infinities_in_products_and_quotients(backend, dtype):
    values = special_values(dtype)
    infinite, finite = values[np.isinf(values)], values[np.isfinite(values)]
    nonzero = finite[finite != 0]
    with np.errstate(all="ignore"):
        assert np.isinf(po.multiply.outer(infinite, np.concatenate([nonzero, infinite]))).all()
        assert np.isinf(po.divide.outer(infinite, finite)).all()
        assert (po.divide.outer(finite, infinite) == 0).all()
        assert np.isinf(po.divide.outer(nonzero, finite[finite == 0])).all()
        assert np.isnan(po.divide.outer(infinite, infinite)).all()
        assert np.isnan(po.divide(dtype(0), dtype(0)))
        assert (po.reciprocal(infinite) == 0).all()
        assert (po.abs2(infinite) == INF).all()
        assert (po.pow(values, 0) == 1).all()
        assert (po.pow(dtype(0), nonzero[nonzero.real > 0]) == 0).all()


@each_type
def test_exact_results_are_exact(backend, dtype):
    for name, operands, wanted in [
        ("exp", [0], 1),
        ("cos", [0], 1),
        ("log", [1], 0),
        ("log2", [8], 3),
        ("log10", [1000], 3),
        ("sqrt", [-4], 2j),
        ("sqrt", [3 + 4j], 2 + 1j),
        ("abs", [3 + 4j], 5),
        ("pow", [2, 10], 1024),
        ("pow", [4, 0.5], 2),
        ("pow", [1j, 2], -1),
        ("pow", [1 + 1j, 8], 16),
        ("pow", [1 + 1j, -2], -0.5j),
        ("divide", [-5 + 10j, 1 + 2j], 3 + 4j),
        ("divide", [0.7 + 0.3j, 0.7 + 0.3j], 1),
    ]:
        assert getattr(po, name)(*map(dtype, operands)) == wanted, name


KNOWN = [
    ("abs", np.complex64(3e25 + 4e25j), 5e25),
    ("abs", np.complex64(complex(NAN, -INF)), INF),
    ("angle", np.float32(-2), math.pi),
    ("angle", np.float64(-2), math.pi),
    ("atan", np.complex128(complex(-0.0, -1.43798)), complex(-math.pi / 2, -0.8583761)),
    ("sqrt", np.complex128(complex(-9, -0.0)), complex(0, -3)),
    ("acos", np.complex128(3), complex(0, -1.762747174039086)),
    ("log1p", np.complex128(3e-20 + 2e-20j), 3e-20 + 2e-20j),
    ("log1p", np.complex64(3e-20 + 2e-20j), 3e-20 + 2e-20j),
]


@pytest.mark.parametrize(("name", "value", "wanted"), KNOWN)
def test_faults_that_other_libraries_shipped(backend, name, value, wanted):
    function = getattr(po, name)
    alone = function(value)
    assert_parts(np.array([alone]), np.array([wanted]), np.array([value]))
    if name != "atan":
        assert alone == pytest.approx(wanted, rel=2 * float(np.finfo(value.dtype).eps), abs=0)
    for length in range(1, 71, 1 if scaled(2) > 1 else 23):
        x = np.where(np.eye(length, dtype=bool), value, value.dtype.type(0.5))
        for layout in (x, np.repeat(x, 2, axis=1)[:, ::2]):
            assert all(function(row)[i] == alone for i, row in enumerate(layout))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cis_has_the_bits_of_cos_and_sin(backend, dtype):
    x = np.concatenate([np.linspace(-50, 50, 67), [-0.0, 1e-30, 1e30, NAN]]).astype(dtype)
    z = po.cis(x)
    assert z.dtype == np.result_type(dtype, 1j)
    assert np.array_equal(z.real, po.cos(x), equal_nan=True)
    assert np.array_equal(z.imag, po.sin(x), equal_nan=True)
    assert np.allclose(z[:67], np.exp(1j * x[:67]), atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_real_input_stays_real(backend, dtype):
    x = np.array([-2, -0.0, 0, 3, -INF, NAN], dtype)
    for found, wanted in ((po.angle(x), np.angle(x)), (po.abs2(x), x * x), (po.conj(x), x)):
        assert found.dtype == dtype
        assert np.array_equal(found, wanted, equal_nan=True)


@each_type
def test_equality(backend, dtype):
    z = grid([0.0, -0.0, 1, INF, NAN], dtype)
    a, b = np.repeat(z, len(z)), np.tile(z, len(z))
    wanted = [x == y for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    assert po.equal(a, b).tolist() == wanted
    assert (~po.not_equal(a, b)).tolist() == wanted


@each_type
def test_sum_is_pairwise(backend, dtype):
    count = scaled(500_000) + 3
    z = np.full(count, 0.1 - 0.3j, dtype)
    for view in (z, z[::-2]):
        assert abs(po.add.reduce(view) / (complex(z[0]) * len(view)) - 1) < 8 * np.finfo(dtype).eps


def flags_of(function, *args):
    raised = []
    with np.errstate(all="call", under="ignore", call=lambda kind, _: raised.append(kind[:3])):
        function(*args)
    return " ".join(raised)


@each_type
def test_warnings(backend, dtype):
    huge = float(np.finfo(dtype).max)
    for name, operands, wanted in [
        ("exp", [1000 + 1j], "ove"),
        ("exp", [complex(0, INF)], "inv"),
        ("exp", [complex(-INF, INF)], ""),
        ("exp", [complex(INF, 0)], ""),
        ("cosh", [1000], "ove"),
        ("tanh", [1000 + 1j], ""),
        ("log", [0], "div"),
        ("log1p", [-1], "div"),
        ("log", [complex(huge, huge)], ""),
        ("atan", [1j], "div"),
        ("asin", [1], ""),
        ("sqrt", [-1], ""),
        ("sqrt", [0], ""),
        ("sqrt", [complex(NAN, 1)], ""),
        ("reciprocal", [0], "div"),
        ("divide", [1 + 1j, 0], "div"),
        ("divide", [0, 0], "inv"),
        ("divide", [complex(huge, huge), complex(huge, huge)], ""),
        ("multiply", [huge, 2j], "ove"),
        ("add", [huge, huge], "ove"),
        ("subtract", [INF, INF], "inv"),
        ("abs", [complex(huge, huge)], "ove"),
        ("abs2", [huge], "ove"),
        ("angle", [0], ""),
        ("pow", [0, -1], "div"),
        ("pow", [2j, 5000.5], "ove"),
        ("equal", [NAN, 1], ""),
    ]:
        arrays = [np.array([0.5] * 20 + [x], dtype) for x in operands]
        assert flags_of(getattr(po, name), *arrays) == wanted, (name, operands)
    assert flags_of(po.cis, np.finfo(dtype).dtype.type(INF)) == "inv"
