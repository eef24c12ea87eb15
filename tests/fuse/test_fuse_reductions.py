"""Reductions along axes inside a pass: their bits, the passes that they share, and variances."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from fuse_reference import assert_as_undecorated, assert_same, counted, observed, peak_bytes, sample

import pyops as po
from pyops._fuse import _native

host = pytest.mark.host
X = np.random.default_rng(0).normal(3, 2, (90, 700))
# Whole rows, long rows, panels of columns, narrow columns, and axes on both sides of a kept one.
LINES = [((40, 300), 1), ((2, 20_001), 1), ((300, 290), 0), ((9001, 3), 0), ((70, 3, 130), (0, 2))]


@pytest.mark.parametrize(("shape", "axis"), LINES)
@pytest.mark.parametrize("code", "?bLefd")
def test_they_have_pyopss_bits_on_any_number_of_threads(backend, shape, axis, code):
    names = ["sum", "mean", "min", "max", "logsumexp"] + ["argmin", "argmax"] * (axis != (0, 2))

    def function(x):
        return [getattr(po, name)(np.where(x[1:] != 1, x[1:], x[:-1]), axis) for name in names]

    x = sample(np.random.default_rng(0), (shape[0] + 1, *shape[1:]), code)
    expected = observed(function, x)
    for threads in (1, 3):
        po.set_num_threads(threads)
        got, passes = counted(observed, po.fuse(function), x)
        assert_same(got[0], expected[0])
        assert passes and set(got[1]) == set(expected[1])


@host
@pytest.mark.parametrize("shape", [(3_000_001, 1), (500_001, 5), (3000, 700)])
def test_threads_share_long_lines(shape):
    def function(x):
        y = np.round(x[1:] * 99)
        return po.sum(x[1:] * x[:-1], 0), po.mean(y, 0), po.argmax(y, 0), np.var(y, 0)

    x, fused = np.random.default_rng(0).random(shape, np.float32), po.fuse(function)
    po.set_num_threads(1)
    alone = fused(x)
    assert_same(alone[:3], function(x)[:3])
    for threads in (2, 5):
        po.set_num_threads(threads)
        assert_same(fused(x), alone)


def layer_norm(x, m):
    centred = x - m.mean(x, axis=-1, keepdims=True)
    return centred / np.sqrt(m.mean(centred**2, axis=-1, keepdims=True) + 1e-5)


def masked_softmax(x, m):
    x = np.where(x > 0, x, -np.inf)
    weights = m.exp(x - m.max(x, axis=1)[:, None])
    weights /= m.sum(weights, axis=1, keepdims=True)
    return weights


@pytest.mark.parametrize(("function", "steps"), [(layer_norm, 9), (masked_softmax, 9)])
def test_a_row_that_is_used_again_takes_one_pass_and_no_step_twice(backend, function, steps):
    before = _native.counts()["steps"]
    got, passes = counted(po.fuse(lambda x: function(x, np)), X)
    assert (passes, _native.counts()["steps"] - before) == (1, steps)
    assert_same(got, function(X, po))


@host
@pytest.mark.parametrize("function", [layer_norm, masked_softmax])
def test_rows_beyond_the_cache_take_several_passes_and_one_exp(function):
    x, fused = np.tile(X[:3], 300), po.fuse(lambda x: function(x, np))
    assert_same(fused(x), function(x, po))
    text = fused.explain(x)
    assert text.count("\npass ") > 1 and text.count(" = exp(") == (function is masked_softmax)


@host
def test_a_formula_too_wide_for_whole_rows_takes_several_passes():
    def function(x):
        terms = [x * (i + 0.5) - po.mean(x, 1, keepdims=True) for i in range(40)]
        return sum(terms) * sum(terms[::-1])

    x = np.tile(X[:4], 20)
    assert assert_as_undecorated(function, x) > 1


@host
@pytest.mark.parametrize("axis", [0, 1])
def test_several_share_a_pass(axis):
    def function(x):
        y = np.floor(x)
        return np.stack([y.sum(axis), (y * y).max(axis), y.argmin(axis), (y > 8).any(axis)])

    assert assert_as_undecorated(function, X) == 1


@pytest.mark.route("fuse.long_axis")
@pytest.mark.parametrize("name", ["sum", "argmax"])
def test_a_short_axis_is_reduced_across_the_long_one(backend, name):
    def function(points, centres):
        return getattr(po, name)((points[:, None] - centres) ** 2, 2)

    points = X.reshape(-1, 3)[:3001]
    assert assert_as_undecorated(function, points, points[:5].copy()) == 1


@host
def test_a_reduction_reads_its_operand_before_a_later_write():
    def function(x):
        tops = x.max(axis=1, keepdims=True)
        x -= tops
        lows = x.min(axis=0)
        x[...] = 0
        tops[...] += x.max(axis=1, keepdims=True)
        return tops, lows, lows.base is None

    assert_as_undecorated(function, X)


@host
@pytest.mark.parametrize("name", ["any", "all"])
@pytest.mark.parametrize("code", "?bdD")
def test_any_and_all(name, code, fusing):
    x = (np.eye(90, 700) if name == "any" else 1 - np.eye(90, 700)).astype(code)
    for axis in (0, 1, None, (0, 1)):
        assert_as_undecorated(lambda x: getattr(np, name)(x[5:] * x[5:], axis), x)  # noqa: B023


@host
@pytest.mark.parametrize("code", "ifdD")
@pytest.mark.parametrize("order", [None, 1, 2, np.inf, -np.inf, "fro", 3])
def test_norms(code, order, side):
    x = (X[:20, :300] * (1 + 1j if code == "D" else 1)).astype(code)
    fused = po.fuse(lambda x, *args: np.linalg.norm(x - 1, *args))
    for axis, keepdims in [(None, False), (0, True), (-1, False), ((0, 1), True)]:
        try:
            expected = np.linalg.norm(x - 1, order, axis, keepdims)
        except ValueError:
            with pytest.raises(ValueError, match="Invalid norm order"):
                fused(x, order, axis, keepdims)
        else:
            got = fused(x, order, axis, keepdims)
            assert type(got) is type(expected)
            np.testing.assert_allclose(got, expected, 1e-5 if code == "f" else 1e-13, strict=True)


@host
def test_a_norm_needs_no_temporary():
    x = np.tile(X, (10, 1))
    assert peak_bytes(po.fuse(lambda x: np.linalg.norm(x - 1, axis=1)), x) < x.nbytes / 8


# ---- Variances

variance = po.fuse(lambda x, *args, **kwargs: np.var(x, *args, **kwargs))


def exact_variance(line):
    values = [Fraction(float(x)) for x in line]
    mean = sum(values) / len(values)
    return float(sum((x - mean) ** 2 for x in values) / len(values))


@pytest.mark.parametrize(("code", "mean", "bound"), [("f", 1e4, 1e-6), ("d", 1e12, 2e-15)])
@pytest.mark.parametrize("length", [3, 130, 1000, pytest.param(20_001, marks=host)])
def test_a_variance_is_accurate_whatever_the_mean(backend, code, mean, bound, length, side):
    x = np.random.default_rng(0).normal(mean, 1, (2, length)).astype(code)
    x[1, 0] = -mean
    got = variance(x, 1)
    np.testing.assert_allclose(got, [exact_variance(line) for line in x], bound)
    assert_same(variance(np.tile(x.T, 40), 0)[:2], got)
    assert_same(variance(x[0]), got[0])


@pytest.mark.parametrize("code", "fd")
def test_equal_values_have_no_variance(backend, code, side):
    for value in (0.1, -1e-30, np.finfo(code).max):
        for shape, axis in LINES:
            assert not variance(np.full(shape, value, code), axis).any()


@host
@pytest.mark.parametrize("code", "?ieFD")
@pytest.mark.parametrize("name", ["var", "std"])
def test_variances_have_numpys_types_and_shapes(code, name, side):
    x = sample(np.random.default_rng(0), (6, 7, 120), code, special=False)
    fused = po.fuse(lambda x, **options: getattr(x[1:], name)(**options))
    for options in ({}, {"axis": 1, "ddof": 1}, {"axis": (0, 2), "keepdims": True}):
        got, expected = fused(x, **options), getattr(x[1:], name)(**options)
        assert type(got) is type(expected)
        np.testing.assert_allclose(got, expected, 2e-2 if code == "e" else 1e-5, strict=True)


@host
def test_a_variance_of_too_few_or_of_infinite_values_is_numpys(side):
    x = X[:2].copy()
    assert observed(variance, x, 0, ddof=2)[1] == observed(np.var, x, 0, ddof=2)[1] != []
    x[0, 5], x[1, 600] = np.inf, np.nan
    got, texts = observed(variance, x, 1)
    assert np.isnan(got).all() and texts == ["invalid value encountered in reduce"]
    with pytest.raises(np.exceptions.AxisError):
        variance(x, 2)


def test_a_variance_that_overflows_is_infinite(backend):
    x = np.zeros((100, 1000), np.float32)
    x[:, 0] = 9.96921e36  # netCDF's fill value
    with np.errstate(over="ignore"):
        assert np.isposinf(po.fuse(lambda x: x.var(1))(x)).all()


def test_a_variance_raises_where_numpys_does():
    with np.errstate(under="raise"), pytest.raises(FloatingPointError):
        po.fuse(lambda x: x.var(1))(X * 1e-200)


# ---- SciPy's softmax and its kin

SCIPY_PROGRAMS = """
import scipy
from scipy import special
from scipy.special import logsumexp as lse, softmax

def by_name(x): return softmax(x * 2, axis=1) + 1
def by_module(x): return special.log_softmax(x * 2, 1) + scipy.special.softmax(x, 1)
def by_helper(x): return by_name(x) - lse(x, axis=1, keepdims=True)
def enclosing():
    from scipy.special import logsumexp
    return lambda x: logsumexp(x * 2, 1)
by_closure = enclosing()
def with_weights(x): return lse(x, 1, b=x * x)
TABLE = {by_name: 3}
def by_identity(x, act=softmax): return act(x, axis=1) if act is softmax else x * 0
def by_attribute(x, act=softmax): return act(x, axis=1) if special.softmax in [act] else x * 0
def by_key(x): return by_name(x) * TABLE[by_name]
def with_class(x):
    class Out:
        scale = len(TABLE)
    return softmax(x, axis=1) * Out.scale
def with_lambda(x): return softmax(x), lambda: len(TABLE)
def counting(x):
    global calls
    calls = 1
    return softmax(x)
"""


@pytest.fixture
def scipy_programs():
    exec(SCIPY_PROGRAMS, namespace := {"__name__": "programs"})
    return namespace


@host
@pytest.mark.parametrize("name", ["by_name", "by_module", "by_helper", "by_closure"])
def test_scipys_softmax_joins_a_pass(name, scipy_programs):
    function, before = scipy_programs[name], dict(scipy_programs)
    fused = po.fuse(function)
    np.testing.assert_allclose(fused(X), function(X), 1e-13, 1e-14, strict=True)
    assert_same(fused(X[:2, :9].copy()), fused(np.tile(X[:2, :9], (500, 1)))[:2])
    text = fused.explain(X)
    assert text.count("\npass ") == 1 and "interrupted" not in text
    assert all(scipy_programs[key] is value for key, value in before.items())


@host
def test_other_uses_of_it_are_scipys_own(scipy_programs):
    assert_as_undecorated(scipy_programs["with_weights"], X)
    assert_as_undecorated(scipy_programs["by_name"], X.astype(np.int16))
    po.fuse(scipy_programs["counting"])(X)
    assert scipy_programs["calls"] == 1


@host
@pytest.mark.parametrize("name", ["by_identity", "by_attribute", "by_key", "with_class"])
def test_nothing_can_tell_that_it_is_replaced(name, scipy_programs):
    function = scipy_programs[name]
    np.testing.assert_allclose(po.fuse(function)(X), function(X), 1e-13)


@host
def test_a_function_that_is_made_beside_it_has_the_real_globals(scipy_programs):
    assert po.fuse(scipy_programs["with_lambda"])(X)[1].__globals__ is scipy_programs


@host
def test_a_function_that_uses_it_sees_changed_globals(scipy_programs):
    fused = po.fuse(scipy_programs["by_name"])
    fused(X)
    scipy_programs["softmax"] = lambda x, axis: x
    assert_same(fused(X), X * 2 + 1)
    del scipy_programs["softmax"]
    with pytest.raises(NameError, match="softmax"):
        fused(X)


# ---- xarray's


@host
@pytest.mark.parametrize("code", "?fd")
@pytest.mark.parametrize("dim", ["t", "y", ("y", "t"), ["x", "y"]])
def test_a_data_arrays_sums_have_xarrays_bits(code, dim):
    import xarray as xr

    def function(x):
        y = x & x if code == "?" else x * 3
        return y.sum(dim), y.mean(dim=dim), x.mean(dim), y.notnull(), x.isnull()

    values = X.reshape(30, 30, 70).astype(code)
    values[:, 0], values[3, :, 5] = np.nan, np.nan
    x = xr.DataArray(values, {"t": range(30)}, ("t", "x", "y"), "name", {"units": "K"})
    with warnings.catch_warnings(action="error"):
        got, passes = counted(po.fuse(function), x)
    assert passes >= 2
    for ours, theirs in zip(got, function(x), strict=True):
        assert ours.identical(theirs)
        assert_same(ours.values, theirs.values)


@host
@pytest.mark.parametrize("use_bottleneck", [False, True])
def test_a_mean_is_left_to_xarray_only_where_it_would_use_another_library(use_bottleneck):
    import xarray as xr

    def function(x):
        return (x * 3).mean("t")

    x, fused = xr.DataArray(X.astype(np.float32), dims=("t", "x")), po.fuse(function)
    with xr.set_options(use_bottleneck=use_bottleneck, use_numbagg=False):
        assert ("interrupted by DataArray: mean" in fused.explain(x)) == use_bottleneck
        assert_same(fused(x).values, function(x).values)
