"""Reductions of Dask arrays are lazy, and agree with those in memory, whatever the chunks."""

import functools
import math
import subprocess
import sys
import warnings
from fractions import Fraction

import numpy as np
import pytest
from chunking import REALS, assert_same_outcome, random_array, uneven, unknown

import pyops as po
from pyops import special

pytestmark = pytest.mark.host

SEARCHES = "max min minmax argmax argmin nanmax nanmin nanargmax nanargmin".split()
SUMS = "sum mean nansum nanmean".split()
SPREADS = "var std nanvar nanstd".split()
EXPONENTIALS = {
    "logsumexp": po.logsumexp,
    "signed": functools.partial(po.logsumexp, return_sign=True),
    "softmax": po.softmax,
    "log_softmax": po.log_softmax,
    "special.logsumexp": special.logsumexp,
    "special.softmax": special.softmax,
    "special.log_softmax": special.log_softmax,
}


def random_axis(rng, ndim):
    axes = tuple((rng.permutation(ndim)[: rng.integers(ndim + 1)] - ndim).tolist())
    return [None, axes, axes[0] if axes else None][rng.integers(3)]


def awkward(da, rng, x):
    lazy = uneven(da, rng, x, 11 if x.ndim == 1 else 3)
    return unknown(da, lazy, np.flatnonzero(rng.random(x.ndim) < 0.25))


def compare(da, function, types, *, cases=40, keeps=True, oddities=None, **tolerance):
    rng = np.random.default_rng(0)
    for case in range(cases):
        x = random_array(rng, types, **({"oddities": oddities} if oddities else {}))
        options = {"axis": random_axis(rng, x.ndim)}
        options |= {"keepdims": bool(rng.integers(2))} if keeps else {}
        lazy = awkward(da, rng, x)
        note = f"case {case}: {x.dtype} {lazy.chunks} {options}"
        call = functools.partial(function, **options)
        assert_same_outcome(da, call, [x], [lazy], note=note, **tolerance)


@pytest.mark.parametrize("name", SEARCHES)
def test_searches(da, name):
    compare(da, getattr(po, name), REALS)


@pytest.mark.parametrize("name", SUMS)
def test_sums_and_means(da, name):
    """Whether inf - inf is met before a NaN, and so reported, depends on the order."""
    types = [*REALS, "c8", "c16"]
    compare(da, getattr(po, name), types, oddities=(np.nan, np.inf))
    compare(da, getattr(po, name), types, oddities=(np.inf, -np.inf))


@pytest.mark.parametrize("ddof", [0, 2, -0.5])
@pytest.mark.parametrize("name", SPREADS)
def test_variances(da, name, ddof):
    function = functools.partial(getattr(po, name), ddof=ddof)
    compare(da, function, [*REALS, "c8", "c16"], cases=25, oddities=(np.nan,), ulps=8)


@pytest.mark.parametrize("name", SPREADS)
@pytest.mark.parametrize("chunk", [1, 2])
def test_a_variance_of_infinite_or_huge_values(da, name, chunk):
    big = np.finfo(float).max
    for x in [1, 2, np.inf, 3], [np.inf] * 3, [1e200, 0, 0], [big, -big, big, big], [big] * 3:
        x = np.array(x)
        assert_same_outcome(da, getattr(po, name), [x], [da.from_array(x, chunk)], note=str(x))


def exact_variance(x):
    parts = [[Fraction(float(v)) for v in part[~np.isnan(x)]] for part in (x.real, x.imag)]
    return sum(sum(v * v for v in p) / len(p) - (sum(p) / len(p)) ** 2 for p in parts)


@pytest.mark.parametrize(
    ("dtype", "mean", "bound"),
    [("f8", 1e12, 1e-12), ("f4", 1e4, 1e-5), ("c16", 1e12 - 1e12j, 1e-12), ("c8", 1e4j, 1e-5)],
)
def test_a_variance_is_accurate_whatever_the_mean(da, dtype, mean, bound):
    rng = np.random.default_rng(3)
    x = (mean + rng.standard_normal(1200) * np.sqrt(mean / abs(mean))).astype(dtype)
    gaps = np.where(rng.random(x.size) < 0.3, np.nan, x)
    gaps[:200] = np.nan
    for function, values in (po.var, x), (po.nanvar, gaps):
        exact = exact_variance(values)
        for lazy in da.from_array(values, 7), uneven(da, rng, values.reshape(30, 40), 5):
            assert abs(Fraction(float(function(lazy).compute())) - exact) < bound * exact


@pytest.mark.parametrize("value", [0.1, np.float32(0.1), 1e12 / 3, 1e300 / 7, 0.1 + 0.7j])
def test_the_variance_of_equal_values_is_zero(da, value):
    x = np.full(200, value)
    chunks = ((3, 0, 7, 1, 49, 11, 6, 13, 10, 100),)
    assert po.var(da.from_array(x, chunks)).compute() == 0
    x[:5] = x[::9] = np.nan
    assert po.nanstd(da.from_array(x, chunks)).compute() == 0


@pytest.mark.parametrize("name", EXPONENTIALS)
def test_exponentials(da, name):
    absolute = "logsumexp" in name or name == "signed"
    compare(da, EXPONENTIALS[name], REALS, keeps=absolute, ulps=8, absolute=3 * absolute)


def test_weights(da):
    rng = np.random.default_rng(1)
    for case in range(150):
        x = random_array(rng, REALS)
        shape = [n if rng.integers(3) else 1 for n in x.shape[rng.integers(x.ndim + 1) :]]
        b = random_array(rng, REALS, shape) if case % 5 else 2.5
        x, b = (b, x) if case % 4 == 0 else (x, b)
        lazy = [uneven(da, rng, each) if hasattr(each, "shape") else each for each in (x, b)]
        if case % 3 == 0 and case % 5:
            lazy[case % 2] = (x, b)[case % 2]
        options = {"keepdims": bool(rng.integers(2)), "return_sign": bool(rng.integers(2))}
        options["axis"] = random_axis(rng, max(np.ndim(x), np.ndim(b)))

        def call(x, b, options=options):
            return special.logsumexp(x, b=b, **options)

        assert_same_outcome(da, call, [x, b], lazy, 16, 4, f"case {case}")


def test_weights_beside_chunks_of_unknown_size(da):
    x, b = np.arange(12.0).reshape(6, 2), np.arange(12.0).reshape(6, 2) - 4
    lazy_x, lazy_b = (unknown(da, da.from_array(each, (4, 1)), [0]) for each in (x, b))
    for given, lazy in (b, lazy_b), (b[:1], b[:1]), (b[0], b[0]), (3, 3):
        assert_same_outcome(da, lambda x, b: po.logsumexp(x, 0, b=b), [x, given], [lazy_x, lazy], 8)
    with pytest.raises(ValueError, match="x has chunks of unknown size"):
        po.logsumexp(lazy_x, b=b)
    with pytest.raises(ValueError, match=r"b, of shape \(5,\), does not broadcast"):
        po.logsumexp(da.ones(4), b=np.ones(5))


@pytest.mark.parametrize("size", [1.0, 2.0**1021, 2.0**-1060])
def test_weights_of_any_size_cancel_exactly_between_chunks(da, size):
    x, b = da.from_array(np.array([900.0, 900, 900, 200]), 1), np.array([7, -3, -4, -1]) * size
    assert da.compute(*po.logsumexp(x[:3], b=b[:3], return_sign=True)) == (-np.inf, 0)
    logarithm, sign = da.compute(*po.logsumexp(x, b=b, return_sign=True))
    assert (logarithm, sign) == (pytest.approx(200 + math.log(size), abs=1e-12), -1)


def test_tiny_terms_and_huge_values_survive_the_tree(da):
    x = da.from_array(np.array([-40.0, 0, -41]), 1)
    tiny = math.exp(-40) + math.exp(-41)
    assert po.logsumexp(x).compute() == pytest.approx(tiny, rel=1e-15, abs=0)
    assert po.log_softmax(x).compute()[1] == pytest.approx(-tiny, rel=1e-15, abs=0)
    assert po.softmax(da.full(4, 1e300, chunks=1)).compute().tolist() == [0.25] * 4


def test_ties_go_to_the_first_in_c_order_over_a_deep_tree(da):
    x = np.zeros((20, 70))
    x[7, 69] = x[8, 0] = x[19, 3] = 1
    lazy = da.from_array(x, (10, 1))
    assert po.argmax(lazy).compute() == 7 * 70 + 69
    zeros = da.from_array(np.array([-0.0, 0.0, -0.0]), 1)
    assert np.signbit(da.compute(*po.minmax(zeros))).tolist() == [True, False]
    assert da.compute(po.argmax(zeros), po.argmin(zeros[1:])) == (0, 0)
    assert po.nanargmax(da.from_array(np.array([np.nan, -np.inf]), 1)).compute() == 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("chunk", [1, 3])
def test_the_mean_of_finite_values_is_finite(da, dtype, chunk):
    largest = np.finfo(dtype).max
    x = np.array([largest] * 12 + [-largest] * 4 + [np.nan], dtype)
    lazy = da.from_array(x, chunk)
    assert po.mean(lazy[:12]).compute() == pytest.approx(largest, rel=1e-15)
    assert po.nanmean(lazy).compute() == pytest.approx(largest / 2, rel=1e-6)


def test_integers_wrap_in_a_sum_and_not_in_a_mean(da):
    x = da.full(8, 2**62 + 1, chunks=3)
    assert da.compute(po.sum(x), po.mean(x)) == (8, 2.0**62)


def test_float16_is_rounded_once_and_reports_overflow(da):
    x = da.from_array(np.float16([60000, 60000, -60000, -59968]), 2)
    assert po.sum(x).compute() == 32
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert po.sum(abs(x)).compute() == np.inf


def test_a_chunk_that_holds_whole_slices_gives_the_bits_in_memory(da):
    x = np.random.default_rng(2).standard_normal((7, 1000), np.float32)
    for function in po.sum, po.mean, po.logsumexp, po.softmax:
        call = functools.partial(function, axis=1)
        assert_same_outcome(da, call, [x], [da.from_array(x, (3, -1))])


def test_a_call_reads_nothing_and_bad_arguments_are_refused_at_once(da):
    def unreadable(block):
        raise AssertionError("a chunk was read")

    x = da.ones((4, 6), chunks=2).map_blocks(unreadable, meta=np.empty((0, 0)))
    with warnings.catch_warnings(action="error"):
        for function in (
            *(getattr(po, name) for name in SEARCHES + SUMS + SPREADS),
            *EXPONENTIALS.values(),
        ):
            function(x)
        po.mean(x[:0])
    with pytest.raises(np.exceptions.AxisError):
        po.sum(x, 2)
    with pytest.raises(ValueError, match="duplicate"):
        po.sum(x, (0, -2))
    with pytest.raises(TypeError, match="keepdims"):
        po.sum(x, keepdims="no")
    with pytest.raises(TypeError, match="complex128"):
        po.max(x * 1j)
    with pytest.raises(TypeError, match="b has the dtype complex128"):
        po.logsumexp(x, b=x * 1j)
    with pytest.raises(ValueError, match="zero-size"):
        po.argmax(x[:0], 0)


@pytest.mark.parametrize("chunks", [2, 4])
def test_each_chunk_is_checked(da, chunks):
    plain = da.ones(4, chunks=chunks)
    masked = plain.map_blocks(np.ma.masked_invalid, meta=np.empty(0))
    for function in (
        *(getattr(po, name) for name in SEARCHES + SUMS + SPREADS),
        *EXPONENTIALS.values(),
    ):
        result = function(masked)
        with pytest.raises(TypeError, match="x is a masked array"):
            da.compute(result)
    with pytest.raises(TypeError, match="b is a masked array"):
        po.logsumexp(plain, b=masked).compute()
    with pytest.raises(TypeError, match="Cannot cast"):
        po.sum(plain.map_blocks(lambda block: block / 8, dtype=int)).compute()


def test_a_result_is_named_by_its_call(da):
    x = da.ones((4, 4), chunks=2)
    calls = [po.sum, po.nansum, lambda x: po.sum(x, 0), lambda x: po.sum(x, keepdims=True)]
    calls += [po.var, lambda x: po.var(x, ddof=1), po.log_softmax]
    calls += [lambda x: special.log_softmax(x, -1)]
    calls += [lambda x: po.sum(x + 1), *(lambda x, b=b: po.logsumexp(x, b=b) for b in (1, 2))]
    assert [call(x).name for call in calls] == [call(x).name for call in calls]
    assert len({call(x).name for call in calls}) == len(calls)


def test_eight_gigabytes_are_reduced_in_under_one():
    """Each chunk is made and filled. Linux's ru_maxrss would inherit this process's peak."""
    code = """
import re, dask, dask.array as da, numpy as np, pyops as po

def chunk(block_id=None):
    return np.full(2**20, float(block_id[0]))

x = da.map_blocks(chunk, chunks=((2**20,) * 1024,), meta=np.empty(0))
print(x.nbytes, *dask.compute(po.mean(x), po.argmax(x), scheduler="threads", num_workers=2))
print(re.search(r"VmHWM:\\s*(\\d+) kB", open("/proc/self/status").read())[1])
"""
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    size, mean, position, peak = map(float, done.stdout.split())
    assert (size, mean, position) == (2**33, 511.5, 1023 * 2**20)
    assert peak * 1024 < 10**9
