"""float16: all 65,536 inputs of each unary function, against float64."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from sampling import scaled

import pyops as po
from pyops._elementwise.specs import LIMIT_POINTS, SPECS, numpy_ufunc
from pyops._elementwise.ufuncs import LOOPS, OPERATIONS, UFUNCS
from tools.prove import judge

EVERY = np.arange(65536, dtype=np.uint16).view(np.float16)
UNARY = [name for name, loops in LOOPS.items() if "ee" in loops]
BINARY = [name for name, loops in LOOPS.items() if "eee" in loops and name != "sincos"]
EDGES = np.array([0, 2**-24, 2**-14, 1, 2, 65504, np.inf, np.nan], np.float16)
EDGES = np.concatenate([EDGES, -EDGES])


def reference(name, operands, judge_library):
    """The function in float64: NumPy's, or else the spec's."""
    spec, ufunc = SPECS[name], UFUNCS[name]
    numpys = numpy_ufunc(name) if spec.scipy else getattr(np, name, None)  # np.i0 is not SciPy's.
    if function := spec.numpy_formula or numpys:
        return function(*(x.astype(np.float64) for x in operands))
    singles = [x.astype(np.float32) for x in operands]
    exact = judge.values(judge_library, name, singles, ufunc(*singles))
    for point, limit in zip(product(LIMIT_POINTS, repeat=ufunc.nin), spec.limits, strict=True):
        exact[(np.transpose(operands) == point).all(axis=1) & np.isinf(point).any()] = limit
    if name == "betaln":  # The reference takes finite operands only.
        from scipy import special

        return np.where(np.isfinite(operands).all(axis=0), exact, special.betaln(*singles))
    return np.where(np.isnan(operands).any(axis=0), np.nan, exact)


def assert_bound(name, *operands, judge_library=None):
    with np.errstate(all="ignore"):
        found = UFUNCS[name](*operands)
        exact = reference(name, operands, judge_library)
        rounded = exact.astype(np.float16)
        ulp = np.exp2(np.maximum(np.frexp(exact)[1] - 11, -24))
        # Computing in float32 adds a few thousandths to the rounding.
        allowed = (0.501 if OPERATIONS[name].bound > 0.5 else 0) * ulp
        # Where terms cancel, float32's absolute error remains.
        scale = np.float64(SPECS[name].error_scale(*operands))
        allowed += OPERATIONS[name].bound * 2.0**-23 * scale
        close = np.abs(found - exact) <= allowed
        good = close | (found == rounded) | (np.isnan(found) & np.isnan(exact))
    assert found.dtype == np.float16
    assert good.all(), (name, [x[~good][:5] for x in operands], found[~good][:5])


def operands(count, arity):
    edges = [x.ravel() for x in np.meshgrid(*[EDGES] * arity)]
    drawn = np.random.default_rng(0).choice(EVERY[np.isfinite(EVERY)], (arity, count))
    return np.concatenate([edges, drawn], axis=1)


@pytest.mark.host
@pytest.mark.parametrize("name", UNARY)
def test_every_input(backend, name, judge_library):
    assert_bound(name, EVERY, judge_library=judge_library)


@pytest.mark.host
def test_every_input_of_sqrt_takes_both_routes(backend):
    assert_bound("sqrt", np.repeat(EVERY, 64))


def test_unary_functions_are_float32_rounded(backend):
    x = np.concatenate([EDGES, EVERY[: 0x7C00 : 0x7C00 // scaled(1500)]])
    with np.errstate(all="ignore"):
        for name in UNARY:
            wanted = UFUNCS[name](x.astype(np.float32)).astype(np.float16)
            assert np.array_equal(UFUNCS[name](x), wanted, equal_nan=True), name
        assert np.array_equal(po.sincos(x), (po.sin(x), po.cos(x)), equal_nan=True)


def test_sqrt_is_correctly_rounded_at_every_place_in_a_vector(backend):
    """A quarter of the lanes take another route. Subnormals and two binades hold every mantissa."""
    x = np.concatenate([EVERY[:0xC00], EVERY[0x7400:0x7C00]])
    wanted = np.sqrt(x.astype(np.float64)).astype(np.float16)
    for shift in range(0, 64, 8):
        assert np.array_equal(po.sqrt(np.roll(x, shift)), np.roll(wanted, shift))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if hasattr(np, name) else pytest.mark.host)
        for name in BINARY
        if name != "nextafter"
    ],
)
def test_binary_functions(backend, name, request):
    library = None if hasattr(np, name) else request.getfixturevalue("judge_library")
    assert_bound(name, *operands(scaled(30000), 2), judge_library=library)


def test_nextafter_and_clip_are_numpys(backend):
    a, b = operands(scaled(30000), 2)
    with np.errstate(all="ignore"):
        assert np.array_equal(po.nextafter(a, b), np.nextafter(a, b), equal_nan=True)
    assert np.array_equal(po.clip(a, b, a[::-1]), np.clip(a, b, a[::-1]), equal_nan=True)


def test_fma_rounds_once(backend):
    # Each product is a tie, which an addend too small for float32 must still break.
    count = scaled(500)
    a = (1025 + 2 * np.arange(count) % 340).astype(np.float16)
    ties = np.array([a, np.full(count, 1.5), np.resize([2**-24, -(2**-24)], count)], np.float16)
    drawn = operands(count, 3)[:, -count:]
    for x, y, z in (ties, drawn):
        with np.errstate(over="ignore"):
            found = po.fma(x, y, z).tolist()
        for result, *row in zip(found, x.tolist(), y.tolist(), z.tolist(), strict=True):
            exact = Fraction(row[0]) * Fraction(row[1]) + Fraction(row[2])
            ulp = Fraction(2) ** max(math.frexp(exact)[1] - 11, -24)
            wanted = round(exact / ulp) * ulp
            assert result == (wanted if abs(wanted) <= 65504 else math.copysign(math.inf, wanted))


def test_a_reduction_keeps_its_total_in_float32(backend):
    ones = np.ones(5000, np.float16)
    assert po.add.reduce(ones) == 5000
    assert po.add.reduce(ones[::-2]) == 2500
    assert po.multiply.reduce(np.array([1024, 1024, 2**-10], np.float16)) == 1024
    assert po.add.accumulate(ones)[-1] == 2048  # Each of these results is rounded.
    assert po.maximum.reduce(EVERY[:0x7C00]) == 65504


SIGNALLING = EVERY[0x7C01]


@pytest.mark.parametrize(
    ("name", "values", "wanted"),
    [
        ("add", (65504, 16), "overflow"),
        ("add", (65504, 15), None),
        ("add", (np.inf, 1), None),
        ("subtract", (np.inf, np.inf), "invalid"),
        ("multiply", (-256, 256), "overflow"),
        ("divide", (1, 0), "divide"),
        ("sqrt", (-1,), "invalid"),
        ("sqrt", (0,), None),
        ("reciprocal", (2**-20,), "overflow"),
        ("exp", (12,), "overflow"),
        ("exp", (200,), "overflow"),
        ("exp", (np.nan,), None),
        ("exp", (SIGNALLING,), "invalid"),
        ("negative", (SIGNALLING,), None),
        ("log", (0,), "divide"),
        ("log", (-1,), "invalid"),
        ("tanh", (1000,), None),
        ("maximum", (np.nan, 1), None),
        ("nextafter", (65504, np.inf), "overflow"),
        ("fma", (np.inf, 1, 1), None),
        ("fma", (1, 1, np.nan), None),
        ("fma", (256, 256, 0), "overflow"),
    ],
)
def test_warnings(backend, name, values, wanted):
    raised = []
    with np.errstate(all="call", call=lambda kind, _: raised.append(kind.split()[0])):
        UFUNCS[name](*(np.array([1] * 20 + [x], np.float16) for x in values))
    assert raised == ([wanted] if wanted else [])
