"""Running sums and moving windows of Dask arrays are lazy, and agree with those in memory."""

import functools
import itertools
from fractions import Fraction

import numpy as np
import pytest
from chunking import REALS, assert_same_outcome, random_array, uneven, unknown

import pyops as po

pytestmark = pytest.mark.host

WINDOWS = "move_sum move_mean move_var move_std move_min move_max".split()


@pytest.mark.parametrize("name", WINDOWS)
def test_windows_have_the_bits_of_the_call_in_memory(da, name):
    rng = np.random.default_rng(0)
    for case in range(50):
        x = random_array(rng, REALS, rng.choice([0, 1, 3, 7, 20, 60], rng.integers(1, 3)))
        if x.dtype.kind == "f":
            x *= rng.uniform(1, 2, x.shape)
        window, axis = int(rng.choice([1, 2, 3, 4, 9, 30, 200])), int(rng.integers(x.ndim))
        options = {"window": window, "axis": axis - x.ndim, "center": bool(rng.integers(2))}
        options["min_count"] = [None, 1, int(rng.integers(1, window + 1))][rng.integers(3)]
        options |= {"ddof": int(rng.integers(3))} if name in ("move_var", "move_std") else {}
        lazy = unknown(da, uneven(da, rng, x, 6), [1 - axis] if case % 3 else [])
        call = functools.partial(getattr(po, name), **options)
        assert_same_outcome(da, call, [x], [lazy], note=f"case {case}: {lazy.chunks} {options}")


@pytest.mark.parametrize("center", [False, True])
def test_long_windows_span_many_chunks(da, center):
    x = 1e6 + np.random.default_rng(1).standard_normal(9000)
    lazy = da.from_array(x, ((700, 1, 0, 299, 3000, 500, 4500),))
    for name, window in itertools.product(WINDOWS, (600, 3001)):
        call = functools.partial(getattr(po, name), window=window, min_count=5, center=center)
        assert_same_outcome(da, call, [x], [lazy], note=f"{name} {window}")


def test_a_window_reads_only_the_chunks_that_it_needs(da):
    read = []

    def chunk(block_id=None):
        read.append(block_id[0])
        return np.arange(4.0) + 4 * block_id[0]

    x = da.map_blocks(chunk, chunks=((4,) * 9,), meta=np.empty(0))
    moved, centred = po.move_min(x, 6), po.move_max(x, 3, center=True)
    po.cumsum(x)
    assert read == [] and moved.chunks == x.chunks
    assert moved.blocks[5].compute().tolist() == [15, 16, 17, 18]
    assert sorted(read) == [3, 4, 5]
    read.clear()
    assert centred.blocks[0].compute()[1:].tolist() == [2, 3, 4]
    assert sorted(read) == [0, 1]


@pytest.mark.parametrize("function", [po.cumsum, po.nancumsum])
def test_running_sums(da, function):
    rng = np.random.default_rng(2)
    for case in range(120):
        oddities = [(np.nan, np.inf, -0.0), (np.inf, -np.inf)][case % 2]
        x = random_array(rng, [*REALS, "c8", "c16"], oddities=oddities)
        axis = [None, -1, 0][rng.integers(3)]
        lazy = uneven(da, rng, x)
        if case % 3 == 0 and (axis is not None or x.ndim == 1):
            lazy = unknown(da, lazy, range(x.ndim))
        call = functools.partial(function, axis=axis)
        assert_same_outcome(da, call, [x], [lazy], note=f"case {case}: {lazy.chunks} {axis}")


def test_a_float32_running_sum_loses_nothing_between_chunks(da):
    x = np.float32([2**24, *[1] * 40])
    found = po.cumsum(da.from_array(x, 1)).compute()
    np.testing.assert_array_equal(found, np.float32(2**24 + np.arange(41)), strict=True)


def test_a_float64_running_sum_carries_what_it_rounds_away(da):
    x = np.array([1e9, *[0.1] * 150, -1e9])
    exact = [float(each) for each in itertools.accumulate(map(Fraction, x))]
    found = po.cumsum(da.from_array(x, 1)).compute()
    np.testing.assert_array_max_ulp(found[:-1], exact[:-1], 1)
    assert np.signbit(po.cumsum(da.from_array(-np.zeros(4), 1)).compute()).all()


def test_only_a_sum_from_the_start_overflows(da):
    big = 2.0**1023
    x = da.from_array(np.array([-big, big, np.nan, big, -big, big / 4]), ((1, 3, 2),))
    assert po.nancumsum(x).compute().tolist() == [-big, 0, 0, big, 0, big / 4]
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert po.nancumsum(x[1:]).compute().tolist() == [big, big, np.inf, np.inf, np.inf]


def test_what_is_refused(da):
    x = da.ones((6, 4), chunks=2)
    some = unknown(da, x, [0])
    for call in lambda: po.move_sum(some, 2, axis=0), lambda: po.cumsum(some):
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            call()
    with pytest.raises(ValueError, match="window must be at least 1"):
        po.move_sum(x, 0)
    with pytest.raises(TypeError, match="complex128"):
        po.move_sum(x * 1j, 2)
    for call in lambda: po.move_sum(x, 2, axis=2), lambda: po.cumsum(x, 2):
        with pytest.raises(np.exceptions.AxisError):
            call()


@pytest.mark.parametrize("chunks", [2, 4])
def test_each_chunk_is_checked(da, chunks):
    plain = da.ones((4, 4), chunks=chunks)
    masked = plain.map_blocks(np.ma.masked_invalid, meta=np.empty((0, 0)))
    for result in po.cumsum(masked), po.nancumsum(masked, 0), po.move_mean(masked, 2):
        with pytest.raises(TypeError, match="x is a masked array"):
            result.compute()
