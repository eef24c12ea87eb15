"""The thread pool: warnings, concurrent callers, fork, and threadpoolctl."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl
from fp_modes import fp_mode
from sampling import scaled

import pyops as po

pytestmark = pytest.mark.threads

COUNT = 70_000  # Four ranges, for a costly function.


def workers():
    tasks = Path("/proc/self/task").iterdir()
    return sum((task / "comm").read_text().strip() == "pyops" for task in tasks)


@pytest.mark.parametrize(
    ("name", "count", "bad", "message"),
    [
        ("log", COUNT, -1, "invalid"),
        ("exp", COUNT, 1e3, "overflow"),
        ("rsqrt", 4 * COUNT, 0, "divide"),
    ],
)
def test_warnings_come_from_every_range(backend, name, count, bad, message):
    po.set_num_threads(4)
    function = getattr(po, name)
    with np.errstate(all="raise"):
        for position in np.linspace(count - 1, 0, scaled(50), dtype=int):
            x = np.ones(count, np.float32)
            x[position] = bad
            with pytest.raises(FloatingPointError, match=message):
                function(x)
        function(np.ones(count, np.float32))  # No worker keeps the flag.


@pytest.mark.host
def test_workers_round_as_the_caller_does():
    po.set_num_threads(4)
    x = np.ones(4_000_000)
    po.add(x, x)
    with fp_mode("up"):
        y = po.add(x, 1e-30)
    assert (y > 1).all()
    assert (po.add(x, 1e-30) == 1).all()


def test_concurrent_callers_get_their_own_results_and_warnings(backend):
    x = np.linspace(1, 2, COUNT, dtype=np.float32)
    po.set_num_threads(1)
    expected = po.log(x)
    po.set_num_threads(3)

    def work(number):
        with np.errstate(all="raise"):
            if number % 2:
                return np.array_equal(po.log(x), expected)
            with pytest.raises(FloatingPointError):
                po.log(np.append(x, np.float32(0)))
            return True

    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(work, range(scaled(200))))


@pytest.mark.host  # qemu itself cannot start threads in a child of a threaded process.
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:.*fork.*:RuntimeWarning")
def test_a_forked_child_starts_a_pool_of_its_own():
    x = np.linspace(1, 2, 4 * COUNT)
    po.set_num_threads(3)
    expected = po.sin(x)
    with ThreadPoolExecutor(1) as caller:
        # The pool is in use while the process forks.
        busy = caller.submit(lambda: [po.sin(x)[0] for _ in range(300)])
        for _ in range(5):
            if not (child := os.fork()):
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(60)
                os._exit(0 if np.array_equal(po.sin(x), expected) and workers() == 2 else 1)
            assert os.waitpid(child, 0)[1] == 0
        busy.result()


@pytest.mark.host
def test_workers_start_on_first_use_and_stop_for_a_fork():
    code = """
import os, time, numpy as np, pyops as po
count = lambda: len(os.listdir("/proc/self/task"))
before = count()
po.set_num_threads(4)
for _ in range(2):
    po.exp(np.ones(70_000))
    assert count() == before + 3
    if not os.fork():
        os._exit(0)
    os.wait()
    while count() != before:  # A joined thread leaves /proc a moment later.
        time.sleep(0.01)
"""
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", code], env=env, check=True, timeout=120)


def test_threadpoolctl_sees_and_limits_the_pool():
    po.set_num_threads(5)
    (info,) = [row for row in threadpoolctl.threadpool_info() if row["user_api"] == "pyops"]
    assert (info["num_threads"], info["version"]) == (5, po.__version__)
    with threadpoolctl.threadpool_limits(1):
        assert po.get_num_threads() == 1
    assert po.get_num_threads() == 5
