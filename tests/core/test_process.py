"""Ctrl-C, short memory and small stacks. Each runs in a process of its own."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.host


def run(code, *arguments):
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", "import numpy as np, pyops as po, sys\n" + code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


# Each would take from many minutes to days, so one that is not interrupted meets the time-out.
ENDLESS = """
import signal
def wide(value, *shape): return np.broadcast_to(value, shape)
row = np.ones(10**6, np.float32)
calls = [
    lambda: po.sum(wide(1.0, 10**14)),
    lambda: po.sum(wide(row.astype(np.int32), 10**8, 10**6)),
    lambda: po.sum(wide(row[:1000], 10**11, 1000), 0),
    lambda: po.sum(wide(row, 10**7, 10**6), 1),
    lambda: po.mean(wide(1j * row[:100], 10**12, 100)),
    lambda: po.argmax(wide(row, 10**8, 10**6)),
    lambda: po.argmax(wide(np.zeros(10**8, bool), 10**6, 10**8), 1),
    lambda: po.logsumexp(wide(1.0, 2, 10**14), 1),
    lambda: po.fuse(lambda x: np.sin(x).sum())(wide(1.0, 10**12)),
    lambda: po.fuse(lambda x: np.sin(x).max(0))(wide(row, 10**7, 10**6)),
    lambda: po.fuse(lambda x: np.sin(x).var(1))(wide(1.0, 2, 10**12)),
    lambda: po.fuse(lambda x: po.softmax(np.sin(x)).max(1))(wide(row[:9999], 10**7, 9999)),
    lambda: po.max_pool(wide(row, 10**7, 10**6), (10**6,)),
]
po.sum, po.fuse, po.max_pool  # Import them now, so that the alarm meets a call.
def stop(*_): raise KeyboardInterrupt
signal.signal(signal.SIGALRM, stop)
po.set_num_threads(int(sys.argv[1]))
for call in calls:
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        call()
    except KeyboardInterrupt:
        print("stopped")
    assert po.sum(row) == 10**6
"""


@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_ends_a_long_call(threads):
    assert run(ENDLESS, threads).split() == ["stopped"] * 13


@pytest.mark.parametrize(
    "call",
    [
        "po.gather(np.ones(2, np.uint8), wide(np.int8(1), size), mode='clip', out=out)",
        "po.gather(wide(np.uint8(1), 2, size), 1, out=out)",
        "po.gather(wide(np.uint8(1), 2, size), 5, mode='fill', fill_value=1, out=out)",
        "po.max_pool(np.ones(size + 1, np.uint8), 2, stride=1, out=out)",
    ],
)
def test_ctrl_c_leaves_a_large_result_unfinished(call):
    code = f"""
import signal
def wide(value, *shape): return np.broadcast_to(value, shape)
def stop(*_):
    if out[0]: raise KeyboardInterrupt
size = 2**31
out = np.zeros(size, np.uint8)
po.set_num_threads(1)
signal.signal(signal.SIGALRM, stop)
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
try:
    {call}
except KeyboardInterrupt:
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(out[0], out[-1])
"""
    assert run(code).split() == ["1", "0"]


def test_a_handler_that_returns_may_call_pyops_and_changes_nothing():
    code = """
import signal
po.sum(0)  # Its first use imports it, and a handler cannot use a module in mid-import.
seen, x = [], np.broadcast_to(np.float32(1), 2**31)
def handler(*_):
    with np.errstate(all="ignore"):
        seen.append(po.sum(np.full(10**6, 1e308)))
po.set_num_threads(2)
signal.signal(signal.SIGALRM, handler)
signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
with np.errstate(all="raise"):
    while len(seen) < 5:
        assert po.sum(x) == 2**31
signal.setitimer(signal.ITIMER_REAL, 0)
assert set(seen) == {np.inf}
"""
    run(code)


CALLS = """
rng = np.random.default_rng(0)
x = rng.uniform(1, 2, (8, 8, 200, 200)).astype(np.float32)
z, half, bytes_ = x.view(np.complex64), x.astype(np.float16), x.astype(np.uint8)
indices, fused = rng.integers(0, 200, 300), po.fuse(lambda x: (np.exp(x) * 2).mean())
calls = [
    lambda: po.argmax(x.reshape(64, -1), 0),
    lambda: po.mean(x, 3),
    lambda: po.sum(x[..., :50], (0, 3)),
    lambda: po.sum(z[0], (0, 2)),
    lambda: po.sum(x.reshape(-1, 16), 0),
    lambda: po.softmax(x[0], 1),
    lambda: po.max_pool(x, (3, 3), stride=2),
    lambda: po.avg_pool(x[..., :40, :40].copy(), (3, 3), stride=1, padding=1),
    lambda: po.avg_pool(x, (31, 31), stride=9, padding=3),
    lambda: po.lp_pool(x[0], (4, 4)),
    lambda: po.gather(x[0], indices, 2),
    lambda: po.gather(x[0, 0, 0], indices[:9].astype(np.uint8)),
    lambda: po.quantize(x[0].reshape(-1, 4), [1, 2, 3, 4], axis=1),
    lambda: po.atan2(half[0, 0].ravel()[::2], half[0, 1].ravel()[::2]),
    lambda: po.less(bytes_.ravel()[:999:2], 2),
    lambda: fused(x),
]
expected = [call() for call in calls]
"""


def test_every_function_runs_on_the_smallest_stack():
    code = """
import threading
threading.stack_size(32768 if sys.version_info < (3, 14) else 53248)
def work():
    print(all(np.array_equal(call(), result) for call, result in zip(calls, expected)))
    with np.errstate(divide="call", call=lambda kind, _: print(kind)):
        po.log(np.zeros(5))
for name in po.cpu_capabilities():
    po.set_cpu_capability(name)
    expected = [call() for call in calls]
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
"""
    lines = run(CALLS + code).splitlines()
    assert lines and lines == ["True", "divide by zero"] * (len(lines) // 2)


def test_short_memory_is_a_memory_error_on_any_thread():
    code = """
import resource
failed = 0
for spare in (0, 1 << 16, 1 << 18, 1 << 20, 2 << 20, 5 << 20, 9 << 20):
    po.set_num_threads(1)
    po.set_num_threads(4)
    po.exp(x)  # New workers, which have allocated nothing yet.
    with open("/proc/self/statm") as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, -1))
    results = [None] * len(calls)
    for i, call in enumerate(calls):
        try:
            results[i] = call()
        except MemoryError:
            failed += 1
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    assert all(got is None or np.array_equal(got, y) for got, y in zip(results, expected))
assert failed
"""
    run("po.set_num_threads(1)\n" + CALLS + code)


def test_workers_end_when_fewer_are_wanted():
    code = """
import os, time
count = lambda: len(os.listdir("/proc/self/task"))
before, x = count(), np.ones(2**20)
for wanted in (64, 3, 1):
    po.set_num_threads(wanted)
    po.exp(x)
    for _ in range(1000):  # A joined thread leaves /proc a moment later.
        if count() != before + wanted - 1:
            time.sleep(0.01)
    assert count() == before + wanted - 1
"""
    run(code)
