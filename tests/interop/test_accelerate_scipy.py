"""SciPy's own ufuncs under accelerate()."""

import functools
import itertools
import os
import subprocess
import sys
import textwrap
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyops as po
from pyops import _accelerate
from pyops._core import _native

pytestmark = pytest.mark.host

# SciPy's softplus is not a ufunc.
NAMES = sorted(set(po.special.__all__) - {"softplus", "logsumexp", "softmax", "log_softmax"})
X = np.linspace(0.1, 0.9, 50)
AWKWARD = [0.0, -0.0, 1e-40, 0.5, 1, -1, 2, 30, -30, 1e3, -1e3, 3e38, np.inf, -np.inf, np.nan]


@pytest.fixture
def sc():
    from scipy import special

    with po.accelerate():  # The first entry tries each loop, on any back end.
        pass
    return special


def runs_ours(function, *operands):
    _native.take_backends_run()
    function(*operands)
    return bool(_native.take_backends_run())


def run(code, **variables):
    start = """
        import sys, numpy as np, pyops as po
        def runs_ours(function):
            po._core._native.take_backends_run()
            function(np.full(50, 0.5))
            return bool(po._core._native.take_backends_run())
    """
    command = [sys.executable, "-P", "-c", textwrap.dedent(start) + textwrap.dedent(code)]
    subprocess.run(command, check=True, env=os.environ | variables, timeout=120)


def test_each_loop_is_patched_and_then_restored(sc, backend):
    for name, code in itertools.product(NAMES, "fd"):
        theirs, ours = getattr(sc, name), getattr(po, name)
        args = [X.astype(code), X[::-1].astype(code)][: ours.nin]
        before, expected = theirs(*args), ours(*args)
        with po.accelerate():
            _native.take_backends_run()
            got = theirs(*args)
        assert _native.take_backends_run() == {backend} - {"scalar"}, (name, code)
        assert got.tobytes() == (before if backend == "scalar" else expected).tobytes()
        assert theirs(*args).tobytes() == before.tobytes()
        assert not _native.take_backends_run()
    po.exp(X)


def test_other_types_and_functions_stay_scipys(sc):
    with po.accelerate():
        assert runs_ours(sc.erf, X) and runs_ours(sc.erf, np.arange(50))
        assert not runs_ours(sc.erf, X + 1j)
        assert not runs_ours(sc.expit, X.astype(np.longdouble))
        assert not runs_ours(sc.j0, X)


@pytest.mark.parametrize("name", NAMES)
def test_a_value_has_the_same_bits_at_any_length_and_numpy_hears_of_no_error(sc, name):
    theirs, ours = getattr(sc, name), getattr(po, name)
    for code in "fd":
        args = np.array([*itertools.product(AWKWARD, repeat=ours.nin)], code).T
        with np.errstate(all="ignore"):
            expected = ours(*args)
        with po.accelerate(), np.errstate(all="raise"):
            alone = np.array([theirs(*values) for values in args.T])
            backward = theirs(*args[:, ::-1])
            in_place = args.copy()
            theirs(*in_place, out=in_place[0])
        for got in (alone, backward[::-1], in_place[0]):
            np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_scipys_reports_are_just_those_that_it_gives_alone(sc, name):
    ufunc = getattr(sc, name)

    def reports(code):
        args = np.array([*itertools.product(AWKWARD, repeat=ufunc.nin)], code).T
        with warnings.catch_warnings(record=True) as caught, sc.errstate(all="warn"):
            warnings.simplefilter("always")
            return ufunc(*args).tobytes(), [str(warning.message) for warning in caught]

    expected = reports("f"), reports("d")
    with po.accelerate():
        assert runs_ours(ufunc, *[X] * ufunc.nin)
        assert (reports("f"), reports("d")) == expected
        assert runs_ours(ufunc, *[X] * ufunc.nin)


@pytest.mark.parametrize("poles", [0.0, np.zeros(1000), np.zeros(20_000, np.int32)], ids=np.size)
def test_seterr_is_obeyed_from_before_and_from_inside(sc, poles):
    """NumPy releases the GIL for the second, and casts the third in parts."""
    seterr = sc.seterr
    with po.accelerate():
        assert runs_ours(sc.gammaln, poles)
    with sc.errstate(singular="raise"), po.accelerate():
        for _ in range(2):
            with pytest.raises(sc.SpecialFunctionError, match="singularity"):
                sc.gammaln(poles)
            former = seterr(singular="ignore")
            assert former["singular"] == "raise" and runs_ours(sc.gammaln, poles)
            seterr(**former)


def test_each_thread_has_its_own_error_settings(sc):
    with po.accelerate(), ThreadPoolExecutor(1) as other:
        other.submit(sc.seterr, singular="raise").result()
        for _ in range(2):
            assert runs_ours(sc.gammaln, np.zeros(1000))
            assert isinstance(other.submit(sc.gammaln, 0.0).exception(), sc.SpecialFunctionError)


def test_contexts_nest_and_leave_scipy_as_it_was(sc):
    home = sys.modules[sc.seterr.__module__]
    before = dict(vars(home))
    with pytest.raises(KeyError), po.accelerate():
        with po.accelerate():
            assert runs_ours(sc.erf, X)
        assert runs_ours(sc.erf, X)
        raise KeyError
    assert not runs_ours(sc.erf, X)
    assert vars(home) == before


def test_a_patch_that_does_not_take_is_an_error(sc, monkeypatch):
    monkeypatch.setattr(sc, "erfc", np.frompyfunc(abs, 1, 1))  # It has no float32 loop.
    with pytest.raises(RuntimeError, match=r"this SciPy.* of float32 does not"), po.accelerate():
        pytest.fail("the context was entered")
    assert not runs_ours(sc.erf, X) and not runs_ours(np.sin, X + 0j)


def test_a_seterr_that_cannot_be_followed_is_an_error(sc, monkeypatch):
    monkeypatch.setattr(sc, "seterr", functools.wraps(sc.seterr)(lambda **_: {}))
    with pytest.raises(RuntimeError, match="seterr cannot be followed"), po.accelerate():
        pytest.fail("the context was entered")
    assert not runs_ours(sc.erf, X) and _accelerate._depth == 0


@pytest.mark.parametrize("array_api", ["", "1"])
def test_scipy_may_be_imported_inside_and_a_forked_child_keeps_the_loops(array_api):
    code = """
        import os
        with po.accelerate():
            from scipy.special import SpecialFunctionError, erf, errstate, gammaln
            assert runs_ours(erf)
            if os.fork() == 0:
                try:
                    with errstate(singular="raise"):
                        gammaln(0.0)
                except SpecialFunctionError:
                    os._exit(not runs_ours(erf))
                os._exit(2)
            assert os.wait()[1] == 0
        assert not runs_ours(erf)
        module = sys.modules["scipy.special"]
        assert module.__loader__ is module.__spec__.loader
        assert type(module.__loader__) is type(np.__loader__)
    """
    run(code, SCIPY_ARRAY_API=array_api)


def test_an_import_after_the_context_changes_nothing():
    run("""
        with po.accelerate():
            pass
        from scipy.special import erf
        assert not runs_ours(erf)
    """)


def test_an_import_that_another_thread_has_begun_is_awaited():
    run("""
        import importlib, threading
        begun, go_on = threading.Event(), threading.Event()
        class Pause:
            def find_spec(self, name, path, target=None):
                if name.startswith("scipy.special."):
                    begun.set()
                    go_on.wait()
        sys.meta_path.insert(0, Pause())
        with po.accelerate():
            pass
        threading.Thread(target=importlib.import_module, args=["scipy.special"]).start()
        begun.wait()
        threading.Timer(0.1, go_on.set).start()
        with po.accelerate():
            assert runs_ours(sys.modules["scipy.special"].erf)
    """)


def test_it_works_without_scipy():
    run("""
        sys.modules["scipy"] = sys.modules["scipy.special"] = None
        with po.accelerate():
            assert runs_ours(np.sin)
    """)


def test_scipy_stats_reaches_the_kernels(sc):
    from scipy import stats

    for function in (stats.norm.cdf, stats.norm.ppf, stats.norm.logcdf, stats.logistic.cdf):
        expected = function(X)
        with po.accelerate():
            assert runs_ours(function, X)
            np.testing.assert_allclose(function(X), expected, rtol=1e-14)
