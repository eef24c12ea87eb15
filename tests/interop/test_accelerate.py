import functools
import threading

import numpy as np
import pytest

import pyops as po
from pyops import _accelerate
from pyops._accelerate import replaced
from pyops._core import _native

X = np.linspace(0.1, 0.9, 50)


def is_accelerated():
    _native.take_backends_run()
    np.sin(X + 0j)
    return bool(_native.take_backends_run())


def test_each_listed_loop_is_patched_and_then_restored(backend):
    assert bool(replaced()) == (backend != "scalar")
    for name in ["sin", "atanh", *replaced()]:
        theirs, ours = getattr(np, name), getattr(po, name)
        for code in sorted({*"efd", *replaced().get(name, "")}):
            args = [(X + (name == "acosh")).astype(code)] * ours.nin
            before, expected = theirs(*args), ours(*args)
            with po.accelerate():
                _native.take_backends_run()
                got = theirs(*args)
            patched = code in replaced().get(name, "")
            assert _native.take_backends_run() == ({backend} if patched else set()), (name, code)
            assert got.tobytes() == (expected if patched else before).tobytes()
            assert theirs(*args).tobytes() == before.tobytes()
            assert not _native.take_backends_run()
    po.exp(X)


def test_a_few_elements_keep_off_avx512(backend):
    with po.accelerate():
        _native.take_backends_run()
        np.cos(np.complex128(X[:8]))
    narrow = {"avx2"} if backend == "avx512" else {backend} - {"scalar"}
    assert _native.take_backends_run() == narrow
    po.exp(X)


def test_a_value_has_the_same_bits_at_any_length_and_in_any_layout():
    rng = np.random.default_rng(0)
    for name, codes in replaced().items():
        function = getattr(np, name)
        for code in codes:
            x = (rng.uniform(0.1, 0.9, 40) + (name == "acosh")).astype(code)
            others = [np.resize([2, 0.5, -1, 1.7], 40).astype(code)][: function.nin - 1]
            expected = getattr(po, name)(x, *others)
            with po.accelerate():
                alone = [function(*values) for values in zip(x, *others, strict=True)]
                backward = function(*(each[::-1] for each in (x, *others)))
                masked = function(x, *others, out=expected.copy(), where=np.arange(40) % 2 == 0)
            for got in (np.array(alone), backward[::-1], masked):
                assert got.tobytes() == expected.tobytes(), (name, code)


@pytest.mark.parametrize("code", "efdFD")
def test_underflow_is_still_reported(backend, code):
    with po.accelerate(), np.errstate(under="raise"):
        if code in replaced().get("exp", ""):
            with pytest.raises(FloatingPointError, match="underflow"):
                np.exp(np.array([*X, -1000], code))
        assert not np.exp(np.full(50, -np.inf, code)).any()
    po.exp(X)


def test_a_patch_that_does_not_take_is_an_error_and_leaves_numpy_as_it_was(monkeypatch):
    monkeypatch.setattr(_accelerate, "replaced", lambda: {"sin": "D", "cos": "d"})
    monkeypatch.setattr(_accelerate, "_patch", functools.cache(_accelerate._patch.__wrapped__))
    with monkeypatch.context() as other_numpy:
        other_numpy.setattr(np, "cos", np.frompyfunc(abs, 1, 1))  # It has no float64 loop.
        with pytest.raises(RuntimeError, match=r"numpy\.cos of float64 does not"), po.accelerate():
            pytest.fail("the context was entered")
    assert not is_accelerated()
    with po.accelerate():
        assert is_accelerated()
    assert not is_accelerated()


@pytest.mark.host
def test_contexts_nest_and_end_on_errors():
    with po.accelerate():
        with pytest.raises(KeyError), po.accelerate():
            raise KeyError
        assert is_accelerated()
    assert not is_accelerated()
    with pytest.raises(KeyboardInterrupt), po.accelerate():
        raise KeyboardInterrupt
    assert not is_accelerated()
    decorated = po.accelerate()(is_accelerated)
    assert decorated() and decorated() and not is_accelerated()


@pytest.mark.host
def test_it_is_process_wide_until_the_last_context_ends():
    entered, finish = threading.Event(), threading.Event()

    def hold():
        with po.accelerate():
            entered.set()
            finish.wait()

    thread = threading.Thread(target=hold, daemon=True)
    with po.accelerate():
        thread.start()
        entered.wait()
    assert is_accelerated()
    finish.set()
    thread.join()
    assert not is_accelerated()


@pytest.mark.host
def test_pandas_xarray_and_scipy_reach_the_kernels_unchanged():
    import pandas as pd
    import xarray as xr
    from scipy import special, stats

    calls = [
        lambda: np.log(pd.Series(X)),
        lambda: np.sin(pd.DataFrame({"x": X})),
        lambda: np.cos(xr.DataArray(X)),
        lambda: stats.norm.pdf(X),
        lambda: special.logsumexp(X),
    ]
    for call in calls:
        expected = call()
        with po.accelerate():
            _native.take_backends_run()
            np.testing.assert_allclose(call(), expected, rtol=1e-15)
        assert po.cpu_capability() in _native.take_backends_run()
