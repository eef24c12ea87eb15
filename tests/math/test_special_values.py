"""Zeros, infinities and NaN follow C99 Annex F, and warnings follow IEEE 754."""

import itertools

import numpy as np
import pytest
from math_reference import DTYPES, INEXACT, REAL, same_bits

import pyops as po
from pyops._elementwise.specs import LIMIT_POINTS, SPECS
from pyops._elementwise.ufuncs import UFUNCS

inf, nan = np.inf, np.nan

LIMITS = {name: spec.limits for name, spec in SPECS.items() if spec.limits}
MIN_MAX = ["minimum", "maximum", "fmin", "fmax", "clip"]


def grid(dtype, arity):
    info = np.finfo(dtype)
    values = [0, 1, inf, info.max, 0.5, 3, 2, info.smallest_subnormal, 1000, info.tiny]
    values = values[: {1: 10, 2: 8, 3: 4}[arity]]
    points = itertools.product([*values, *(-float(v) for v in values), nan], repeat=arity)
    return [np.ascontiguousarray(x) for x in np.array(list(points), dtype).T]


def flags_of(function, *operands):
    raised = set()
    with np.errstate(all="call", call=lambda kind, _: raised.add(kind.split()[0])):
        function(*operands)
    return raised


@pytest.mark.parametrize("dtype", DTYPES)
def test_special_values_are_numpys(backend, dtype):
    for name in set(REAL) - {*LIMITS, *MIN_MAX, "sincos", "fma"}:
        operands = grid(dtype, UFUNCS[name].nin)
        with np.errstate(all="ignore"):
            ours = UFUNCS[name](*operands)
            wide = dtype if name == "nextafter" else np.float64
            theirs = getattr(np, name)(*(x.astype(wide) for x in operands)).astype(dtype)
            special = ~np.isfinite(theirs) | (theirs == 0) | ~np.isfinite(operands).all(axis=0)
            # Half the smallest subnormal may round either way.
            special &= abs(ours) != np.finfo(dtype).smallest_subnormal
            assert same_bits(ours[special], theirs[special]), name
            slack = np.finfo(dtype).tiny + 1e-6 * np.nan_to_num(SPECS[name].error_scale(*operands))
            assert np.allclose(ours, theirs, 1e-6, slack, equal_nan=True), name


@pytest.mark.parametrize("dtype", DTYPES)
def test_limits_of_the_functions_that_numpy_lacks(backend, dtype):
    for name, values in LIMITS.items():
        points = np.array(list(itertools.product([*LIMIT_POINTS, nan], repeat=UFUNCS[name].nin)))
        expected = np.full(len(points), nan, dtype)
        expected[~np.isnan(points).any(axis=1)] = values
        if name == "betaln":  # As in SciPy, a pole wins over NaN.
            expected[(points <= 0).any(axis=1)] = inf
        with np.errstate(all="ignore"):
            assert same_bits(UFUNCS[name](*points.T.astype(dtype)), expected), name


@pytest.mark.parametrize("dtype", DTYPES)
def test_minimum_and_maximum_order_zeros_and_keep_or_skip_nan(backend, dtype):
    def pick(choose, skip_nan, *values):
        numbers = [v for v in values if not np.isnan(v)]
        if not numbers or (len(numbers) < len(values) and not skip_nan):
            return nan
        return choose(numbers, key=lambda v: (v, not np.signbit(v)))

    a, b = grid(dtype, 2)
    for name, rule in zip(MIN_MAX[:4], [(min, 0), (max, 0), (min, 1), (max, 1)], strict=True):
        expected = [pick(*rule, x, y) for x, y in zip(a, b, strict=True)]
        assert same_bits(UFUNCS[name](a, b), np.array(expected, dtype)), name
    triples = grid(dtype, 3)
    expected = [pick(min, 0, pick(max, 0, x, lo), hi) for x, lo, hi in zip(*triples, strict=True)]
    assert same_bits(po.clip(*triples), np.array(expected, dtype))


@pytest.mark.parametrize("name", REAL)
def test_warnings_are_those_of_ieee_754(backend, name):
    ufunc = UFUNCS[name]
    for dtype in DTYPES:
        operands = np.array(grid(dtype, ufunc.nin))
        with np.errstate(all="ignore"):
            y = ufunc(*operands) if ufunc.nout == 1 else ufunc(*operands)[0]
        new_infinity = np.isinf(y) & np.isfinite(operands).all(axis=0)
        pole = np.asarray(SPECS[name].pole(*operands))
        expected = {
            "invalid": np.isnan(y) & ~np.isnan(operands).any(axis=0),
            "divide": new_infinity & pole,
            "overflow": new_infinity & ~pole,
        }
        quiet = ~np.any(list(expected.values()), axis=0)
        if name == "fma":  # IEEE 754 leaves the flag of fma(0, inf, NaN) open.
            quiet &= ~np.isnan(operands[2])
        tiny = np.abs(y) <= np.finfo(dtype).tiny
        assert flags_of(ufunc, *operands[:, quiet & ~tiny]) == set()
        assert flags_of(ufunc, *operands[:, quiet]) <= {"underflow"}
        for flag, where in expected.items():
            for point in operands.T[where][:: 1 + where.sum() // 24]:
                assert flags_of(ufunc, *point) == {flag}, point


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_signalling_nan_is_invalid(backend, dtype):
    bits = np.array([inf], dtype).view(f"u{np.dtype(dtype).itemsize}")
    signalling, one = (bits + 1).view(dtype), np.ones(1, dtype)
    for name in [*INEXACT, "sqrt", "add", "nextafter"]:
        operands = [one, signalling][-UFUNCS[name].nin :]
        assert flags_of(UFUNCS[name], *operands) == {"invalid"}, name


@pytest.mark.parametrize("dtype", DTYPES)
def test_one_lane_warns_wherever_it_is(backend, dtype):
    for position in range(70):
        x = np.ones(70, dtype)
        x[position] = 0
        assert flags_of(po.log, x) == flags_of(po.reciprocal, x[::-1]) == {"divide"}
        assert flags_of(po.log, x[:position]) == flags_of(po.reciprocal, x[:position]) == set()


@pytest.mark.parametrize("name", ["exp", "exp2", "expm1", "log", "log1p", "acos", "pow", "atan2"])
def test_a_run_of_one_rare_value_gives_what_it_gives_alone(backend, name):
    """Runs have loops of their own. Single values are held to NumPy's and IEEE 754's above."""
    ufunc = UFUNCS[name]
    for dtype in DTYPES:
        signalling = (np.array([inf], dtype).view(f"u{np.dtype(dtype).itemsize}") + 1).view(dtype)
        points = np.array(grid(dtype, ufunc.nin)).T[:: 1 if ufunc.nin == 1 else 7]
        for point in [*points, signalling.repeat(ufunc.nin)]:
            run = np.repeat(point[:, None], 256, axis=1)
            assert flags_of(ufunc, *run) == flags_of(ufunc, *run[:, :1]), point
            with np.errstate(all="ignore"):
                assert same_bits(ufunc(*run), ufunc(*run[:, :1]).repeat(256)), point


def test_an_early_chunks_warning_outlasts_later_chunks(backend):
    x = np.full(30_000, -2000.0, ">f8")  # NumPy swaps the bytes a chunk at a time.
    x[0] = 2000
    assert flags_of(po.exp, x) == {"overflow", "underflow"}
