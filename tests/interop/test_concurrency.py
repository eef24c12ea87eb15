"""Threads that use pyops at once. They matter most on free-threaded Python.

Each thread's values and shapes are its own, so that one which got another's state would notice.
The arithmetic is exact, or correctly rounded, so that NumPy's results are the expected bits.
"""

import gc
import subprocess
import sys
import sysconfig
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pyops as po
from pyops._core import _native
from pyops._fuse import _native as fuse_native

pytestmark = [pytest.mark.host, pytest.mark.threads]

THREADS = 4
HAS_GIL = not sysconfig.get_config_var("Py_GIL_DISABLED")
ROUNDS = 100 if HAS_GIL else 1000
SCALE = 2.0


@pytest.fixture(autouse=True)
def _switch_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def together(work, rounds=ROUNDS):
    """Calls `work(thread, round)` on every thread, from a common start."""
    start = threading.Barrier(THREADS)

    def repeat(thread):
        start.wait()
        for number in range(rounds):
            work(thread, number)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(repeat, range(THREADS)))


def numbers(thread, *shape, dtype=float):
    return (np.arange(np.prod(shape)).reshape(shape) % 7 + thread).astype(dtype)


def python(code):
    subprocess.run([sys.executable, "-P", "-W", "error", "-c", code], check=True, timeout=300)


def test_no_compiled_module_turns_the_gil_on():
    package = Path(po.__file__).parent
    modules = [f"pyops.{path.parent.name}._native" for path in package.glob("*/_native.pyi")]
    assert "pyops._fuse._native" in modules
    check = f"assert getattr(sys, '_is_gil_enabled', lambda: True)() is {HAS_GIL}"
    python(f"import sys, {', '.join(modules)}; {check}")


def test_every_feature_is_first_used_by_all_threads_at_once():
    python("""
import threading, numpy as np, pyops as po
from concurrent.futures import ThreadPoolExecutor
x, start = np.arange(8000.0), threading.Barrier(6)

def use(_):
    start.wait()
    assert po.fuse(lambda x: (x * 2 + 1).sum())(x) == 8000**2
    assert po.sum(x) == 7999 * 4000 and po.gather(x, [3])[0] == 3
    assert po.max_pool(x.reshape(1, 1, -1), (2,))[0, 0, 0] == 1
    assert po.add(np.int8([1]), np.float16([2])) == 3
    with po.accelerate():
        assert np.cos(x)[0] == 1

list(ThreadPoolExecutor(6).map(use, range(6)))
""")


def test_ufuncs_reductions_windows_pooling_and_gather():
    def work(thread, number):
        x = numbers(thread, 2 + thread, 2 * (1 + number % 40), dtype="fdih"[(thread + number) % 4])
        assert_array_equal(po.add(x, x), x + x, strict=True)
        assert_array_equal(po.multiply(x, np.int8(number % 5)), x * np.int8(number % 5))
        assert_array_equal(po.sum(x, axis=0), x.sum(0))
        assert_array_equal(po.cumsum(x, axis=1), x.cumsum(1))
        assert_array_equal(po.move_max(x, 2)[:, 1:], np.maximum(x[:, 1:], x[:, :-1]))
        assert_array_equal(po.gather(x, [1, 0]), x[[1, 0]])
        pairs = x.reshape(len(x), -1, 2).astype("f")
        assert_array_equal(po.max_pool(x[None].astype("f"), (2,), stride=2)[0], pairs.max(2))
        counts = np.zeros(3)
        po.add.at(counts, np.array([0, 2, 2]), float(thread))
        assert counts.tolist() == [thread, 0, 2 * thread]

    together(work)


def test_the_thread_pool_is_resized_while_it_is_used():
    x = np.arange(300_000.0)
    expected = np.sqrt(x)

    def work(thread, number):
        po.set_num_threads(1 + (thread + number) % 4)
        assert_array_equal(po.sqrt(x), expected)

    together(work, ROUNDS // 10)


def step(x, y):
    z = x * y + 1
    z[1:] += x[:-1]
    return np.where(z > 9, z - z.max(axis=1, keepdims=True), np.roll(x, 1, 0)), z.sum(0)


def test_one_fused_function_with_each_threads_own_shapes_and_types(fusing):
    fused = po.fuse(step)

    def work(thread, number):
        shape, dtype = (2 + thread, 3 + number % 9), "fdi"[(thread + number) % 3]
        x, y = numbers(thread, *shape, dtype=dtype), numbers(number % 5, shape[1], dtype=dtype)
        for got, expected in zip(fused(x, y), step(x, y), strict=True):
            assert_array_equal(got, expected, strict=True)
        if number % 50 == thread:
            fuse_native.forget_plans()
            gc.collect(0)

    together(work)


def test_a_global_is_rebound_while_fused_functions_read_it(fusing):
    fused, x = po.fuse(lambda x: x * SCALE + x), numbers(0, 50)

    def work(thread, number):
        global SCALE
        # Each is a new object, so the last is freed.
        SCALE = np.full(50, 2.0) if number % 16 == thread else float("2")
        assert_array_equal(fused(x), 3 * x)

    together(work, 5 * ROUNDS)


def test_threads_share_the_stand_ins_of_one_call(fusing):
    inner = po.fuse(lambda a, b: a * b - 1)

    def function(x):
        shared, rows = x * 2 + 1, x.copy()
        passed_on = [x + thread for thread in range(THREADS)]

        def work(thread, number):
            value = shared * thread + number
            rows[thread] += value[thread]
            # The old value may be freed here, far from the thread that made it.
            passed_on[(thread + number) % THREADS] = value - thread * shared - number
            assert value.shape == shared.T.shape[::-1] and len(value) == THREADS
            assert (inner(value, np.ones(x.shape)) + 1 == value).all()
            assert value.sum(axis=1)[0] == shared[0].sum() * thread + number * x.shape[1]

        together(work, ROUNDS // 4)
        return rows, sum(passed_on)

    x = numbers(0, THREADS, 2100)
    for _ in range(4):
        for got, expected in zip(po.fuse(function)(x), function(x), strict=True):
            assert_array_equal(got, expected, strict=True)


def test_threads_pass_one_dict_of_arrays(fusing):
    """The dict holds the stand-ins of whichever call came first."""
    weights = {"a": numbers(1, 60), "b": numbers(2, 60)}
    originals = dict(weights)
    fused = po.fuse(lambda x, weights: x * weights["a"] + weights["b"])

    def work(thread, _):
        x = numbers(thread, 60)
        assert_array_equal(fused(x, weights), x * originals["a"] + originals["b"], strict=True)

    together(work)
    assert all(weights[key] is originals[key] for key in originals)


def test_a_spare_array_is_not_reused_while_another_thread_reads_it():
    def function(x, reader):
        sums = []
        for _ in range(ROUNDS // 4):
            x = x + 1
            sums.append(reader.submit(np.sum, np.asarray(x)))
        return [future.result() for future in sums]

    x = np.zeros(20_000)
    with ThreadPoolExecutor(THREADS) as reader:
        assert po.fuse(function)(x, reader) == function(x, reader)


def test_each_thread_keeps_its_errstate_in_fused_calls(fusing):
    fused, x = po.fuse(lambda x: 1 / (x - x) + 1), numbers(0, 30)

    def work(thread, _):
        if thread % 2:
            with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
                fused(x)
        else:
            with np.errstate(divide="ignore"):
                assert np.isinf(fused(x)).all()

    together(work)


def test_a_warning_meets_the_filters_of_its_line(fusing):
    """Free-threaded Python keeps them in a context variable."""

    @po.fuse
    def function(x):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            y = 1 / x
        return y + 1

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert np.isinf(function(np.zeros(9))).all()


def test_threads_enter_and_leave_accelerate_while_others_compute():
    from scipy import special

    x = np.linspace(0.1, 3, 700)
    expected = np.sin(x), special.gammaln(x + 2)

    def work(thread, number):
        if thread % 2:
            with po.accelerate():
                got = np.sin(x), special.gammaln(x + 2)
                assert_array_equal(got, (po.sin(x), po.lgamma(x + 2)))
                with special.errstate(all="raise"), pytest.raises(special.SpecialFunctionError):
                    special.gammaln(np.zeros(9))
        else:
            np.testing.assert_allclose((np.sin(x), special.gammaln(x + 2)), expected, 1e-13)

    together(work)
    _native.take_backends_run()
    np.sin(x), special.gammaln(x)
    assert not _native.take_backends_run()


def test_a_store_into_a_dict_that_other_threads_pass_to_fused_functions_stays():
    fused = po.fuse(lambda x, state: x + 1)
    state = {thread: np.zeros(3) for thread in range(THREADS)}

    def work(thread, number):
        state[thread] = fused(np.full(3, float(number)), state)
        for _ in range(3):
            fused(np.zeros(3), state)
            assert state[thread][0] == number + 1

    together(work)
