"""Dask arrays stay lazy, and give the results of arrays in memory, whatever their chunks."""

import numpy as np
import pytest
from chunking import assert_lazy_and_equal, uneven

import pyops as po

pytestmark = pytest.mark.host


def random_pooling(rng):
    rank, last = rng.integers(1, 4), bool(rng.integers(2))
    shape = [
        *rng.integers(1, 4, rng.integers(2)),
        *rng.integers(1, 36 // rank**2 + 4, rank),
        *[2] * last,
    ]
    # Small integers add exactly in any order, and tie often.
    x = rng.integers(-9, 9, shape).astype(rng.choice(["f4", "f8", "i2"]))
    if x.dtype.kind == "f":
        x[rng.random(shape) < 0.05] = np.nan
    name = rng.choice(["max", "min", "avg", "avg", "lp", "adaptive_max", "adaptive_avg"])
    options = {"channels_last": last, "nan_policy": rng.choice(["propagate", "omit"]).item()}
    if "max" in name or "min" in name:
        options["return_indices"] = bool(rng.integers(2))
    if "adaptive" not in name:
        pads = [tuple(pair) for pair in rng.integers(0, 3, (rank, 2))]
        options["padding"] = [0, "same", "same_lower", pads, pads][rng.integers(5)]
        options["stride"] = tuple(rng.integers(1, 5, rank))
        options["dilation"] = tuple(rng.integers(1, 4, rank))
        options["ceil_mode"] = bool(rng.integers(2))
    if name == "avg":
        options["count_include_pad"] = bool(rng.integers(2))
    sizes = tuple(rng.integers(1, 9 if rank == 1 else 4, rank))
    return x, lambda x: getattr(po, f"{name}_pool")(x, sizes, **options)


def test_pooling_has_the_right_halos_and_stride_phase(da):
    rng, compared = np.random.default_rng(0), 0
    for _ in range(250):
        x, pool = random_pooling(rng)
        try:
            expected = pool(x)
        except ValueError:
            with pytest.raises(ValueError, match=r"does not fit|padding alone"):
                pool(uneven(da, rng, x))
            continue
        assert_lazy_and_equal(da, pool(uneven(da, rng, x)), expected)
        compared += 1
    assert compared > 125


@pytest.mark.parametrize("options", [{}, {"channels_last": True}, {"nan_policy": "omit"}])
@pytest.mark.parametrize("pool", ["global_max_pool", "global_avg_pool"])
def test_global_pooling(da, pool, options):
    rng = np.random.default_rng(1)
    x = rng.integers(-9, 9, (2, 4, 8, 16)).astype(np.float32)
    x[0, 0], x[1, 1, 1] = np.nan, np.nan
    for given in (x, np.nan_to_num(x).astype(np.int8)):
        expected = getattr(po, pool)(given, **options)
        assert_lazy_and_equal(da, getattr(po, pool)(uneven(da, rng, given), **options), expected)


def test_pooling_reads_only_the_chunks_that_it_needs(da):
    read = []

    def chunk(block_id):
        read.append(block_id[0])
        return np.arange(10.0) + 10 * block_id[0]

    x = da.map_blocks(lambda block_id=None: chunk(block_id), chunks=((10,) * 9,), meta=np.empty(0))
    pooled = po.max_pool(x, 4, stride=3)
    assert read == []
    assert pooled.blocks[2].compute().tolist() == [24, 27, 30]
    assert sorted(read) == [2, 3]


def test_what_lazy_pooling_refuses(da):
    x = da.arange(10, chunks=3)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        po.max_pool(x[x > 2], 2)
    with pytest.raises(TypeError, match="out= cannot take a lazy result"):
        po.max_pool(x, 2, out=np.empty(5, int))
    with pytest.raises(TypeError, match="complex128"):
        po.max_pool(x * 1j, 2)


WEIGHTS = np.linspace(1, 2, 11, dtype=np.float32)


@po.fuse(dims={"x": ("n", "m"), "y": ("n", None)})
def model(x, y, scale):
    wave = np.sin(x * scale) * WEIGHTS
    return wave + y, wave > 0, np.exp(y), np.max(wave - y, axis=0)


def workload(x, y):
    results = [po.erf(x), po.atan2(x, y), *model(x, y, 0.5)]
    results += po.max_pool(x, (3, 3), stride=2, padding="same", return_indices=True)
    return (
        *results,
        po.avg_pool(po.rint(x * 9), (4, 2), stride=(3, 1), dilation=2, ceil_mode=True),
    )


def chunked_and_plain(da):
    rng = np.random.default_rng(2)
    x, y = rng.standard_normal((23, 11), np.float32), rng.standard_normal((23, 1), np.float32)
    lazy = da.from_array(x, ((1, 9, 2, 11), (4, 7))), da.from_array(y, ((20, 3), (1,)))
    return workload(*lazy), workload(x, y)


def test_ufuncs_and_fused_functions_stay_lazy(da):
    assert_lazy_and_equal(da, *chunked_and_plain(da))
    x = da.ones((23, 11), chunks=5)
    assert model(x, x, 1.0)[0].name == model(x, x, 1.0)[0].name != model(x, x, 2.0)[0].name
    with pytest.raises(ValueError, match="'n' is 23 in x"):
        model(x, x[:1], 1.0)
    with pytest.raises(ValueError, match="could not be broadcast"):
        model(x, x[:, :2], 1.0)
    some = x[:, 0][x[:, 0] > 0]
    assert po.fuse(lambda x: x + 1)(some).compute().tolist() == [2] * 23


def test_a_fused_run_is_one_task_a_block(da):
    from pyops._fuse import _native

    def function(x, y):
        return np.where(x > y, np.sqrt(x * x + 1), y - x).astype(np.float32) * 2

    x, y = np.random.default_rng(0).random((2, 3, 5000))
    lazy = da.from_array(x, (1, 5000)), da.from_array(y, (1, 5000))
    before = _native.counts()["passes"]
    result = po.fuse(function)(*lazy)
    assert _native.counts()["passes"] == before
    assert result.chunks == lazy[0].chunks
    assert len(set(result.dask) - set(lazy[0].dask) - set(lazy[1].dask)) == result.npartitions
    np.testing.assert_array_equal(result.compute(), function(x, y), strict=True)
    assert _native.counts()["passes"] == before + result.npartitions


def test_a_fused_function_reads_no_block_whatever_it_does(da):
    def function(x):
        y = x * 2 + 1
        y[3] = 0
        return (y[1:] - y[:-1]) / y.max(), np.cumsum(y) + 1

    read, x = [], np.arange(12.0)
    lazy = da.from_array(x, 5).map_blocks(lambda b: read.append(1) or b, meta=x[:0])
    results = po.fuse(function)(lazy)
    assert not read
    for got, expected in zip(results, function(x), strict=True):
        np.testing.assert_array_equal(got.compute(), expected, strict=True)


def statistics(x):
    """Of integers, which add exactly in any order. The windows are wider than most chunks."""
    results = [*po.minmax(x, 0), po.argmax(x), po.sum(x, 1), po.nanmean(x), po.cumsum(x, 0)]
    return *results, po.move_std(x, 12, 3, 0), po.move_mean(x, 6, axis=1, center=True)


def test_two_worker_processes_give_the_results_in_memory(da):
    import os

    import dask
    from distributed import Client, LocalCluster

    addresses = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # With no dashboard, a scheduler still serves HTTP: keep that on loopback too.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **addresses
        ) as cluster,
        Client(cluster) as client,
        dask.config.set(scheduler=client),
    ):
        processes = set(client.run(os.getpid).values())
        assert len(processes) == 2 and os.getpid() not in processes
        assert_lazy_and_equal(da, *chunked_and_plain(da))
        x = 1e12 + np.random.default_rng(3).integers(-9, 9, (23, 11))
        lazy = da.from_array(x, ((1, 9, 0, 2, 11), (4, 2, 5)))
        assert_lazy_and_equal(da, statistics(lazy), statistics(x))
        for function in po.var, po.logsumexp, po.softmax:
            np.testing.assert_allclose(function(lazy, 0).compute(), function(x, 0), 1e-14)
        ran = client.run(lambda: __import__("pyops")._core._native.take_backends_run())
        assert all(ran.values())
