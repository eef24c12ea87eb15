"""What only the stand-in can show: launches, waits, a second GPU, and failing CUDA calls."""

import gc
import runpy
import sys
from pathlib import Path

import cuda_standin
import numpy as np
import pytest
from cuda_libraries import InterfaceArray
from numpy.testing import assert_array_equal

import pyops as po

pytest_plugins = ["cuda_fixtures"]
pytestmark = pytest.mark.host

X = np.arange(24, dtype=np.float32).reshape(4, 6)
ROWS = np.array([3, 0])
BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "cuda.py"


def counted(controls, work):
    """The launches and the waits that some work causes."""
    controls.launches = controls.waits = 0
    result = work()
    counts = controls.launches, controls.waits
    del result
    return counts


@pytest.mark.parametrize("library", ["own", "torch", "cupy"])
def test_one_launch_and_a_wait_only_to_raise(standin, imitate, library):
    cuda = imitate(library)
    x, columns, rows = cuda.put(X), cuda.put(X.T), cuda.put(ROWS)
    gc.collect()
    assert counted(standin, lambda: po.max_pool(x, (2, 2))) == (1, 0)
    assert counted(standin, lambda: po.gather(x, rows)) == (1, 1)
    for mode in ("clip", "wrap", "fill"):
        assert counted(standin, lambda mode=mode: po.gather(columns, rows, mode=mode)) == (1, 0)
    if library != "own":  # whose temporary arrays wait as they are freed
        assert counted(standin, lambda: po.gather(x, [3, 0])) == (2, 0)
        assert counted(standin, lambda: po.max_pool(columns, (2,))) == (1, 0)  # channels last


@pytest.mark.parametrize("library", ["jax", "interface"])
def test_borrowed_memory_is_held_until_the_work_is_done(standin, imitate, library):
    cuda = imitate(library)
    x = cuda.put(X)
    gc.collect()
    assert counted(standin, lambda: po.max_pool(x, (2, 2))) == (1, 1)


def test_an_empty_result_launches_only_the_check_of_its_indices(standin):
    empty, rows = po.cuda.asarray(np.zeros((4, 0))), po.cuda.asarray(ROWS)
    x, none = po.cuda.asarray(X), po.cuda.asarray(ROWS[:0])
    gc.collect()
    assert counted(standin, lambda: po.max_pool(empty, (2,), channels_last=True)) == (0, 0)
    assert counted(standin, lambda: po.gather(x, none)) == (0, 0)
    assert counted(standin, lambda: po.gather(empty, rows, mode="clip")) == (0, 0)
    assert counted(standin, lambda: po.gather(empty, rows)) == (1, 1)


def test_the_interface_names_a_stream_to_wait_for(imitate):
    cuda = imitate("cupy")
    rows = InterfaceArray(np.zeros_like(ROWS))
    pointer = cuda_standin._Address(rows.__cuda_array_interface__["data"][0])
    with cuda.side_stream() as stream:
        po.gather(cuda.put(ROWS), [0, 1], out=cuda.cupy.ndarray((2,), np.int64, pointer, (8,)))
    rows.__cuda_array_interface__["stream"] = stream.ptr
    assert_array_equal(po.gather(po.cuda.asarray(X), rows).numpy(), X[ROWS])


def test_a_second_gpu_is_used_and_the_first_restored(imitate):
    jax = imitate("jax").jax
    assert cuda_standin.library().standin_set_device(0) == 0
    x = po.cuda.asarray(X, device=1)
    result = po.gather(x, po.cuda.asarray(po.cuda.asarray(ROWS), device=1))
    assert (result.device, result.__dlpack_device__()) == (1, (2, 1))
    assert_array_equal(result.numpy(), X[ROWS])
    assert cuda_standin.library().standin_current_device() == 0
    for rows in (po.cuda.asarray(ROWS), InterfaceArray(ROWS), jax.device_put(ROWS, 0)):
        with pytest.raises(ValueError, match="indices is on GPU 0, but x is on GPU 1"):
            po.gather(x, rows)


def test_work_on_a_second_gpu_creates_no_context_on_the_first(standin):
    gc.collect()
    standin.contexts = 0
    assert_array_equal(po.gather(po.cuda.asarray(X, device=1), ROWS).numpy(), X[ROWS])
    assert standin.contexts == 0b10
    assert cuda_standin.library().standin_current_device() == -1


def test_memory_is_freed_when_its_last_user_goes(standin):
    gc.collect()
    before = standin.allocations
    capsule = po.gather(po.cuda.asarray(X), [0]).__dlpack__(max_version=(1, 0))
    assert standin.allocations == before + 1
    del capsule
    assert standin.allocations == before


def test_every_cuda_call_is_checked(standin, imitate):
    cuda = imitate("cupy")
    x, line, rows = cuda.put(X), cuda.put(np.zeros((1, 1, 2**14 + 1))), cuda.put(ROWS)
    foreign, own = InterfaceArray(ROWS, stream=cuda.side_stream().ptr), po.cuda.asarray(X, device=1)
    gc.collect()
    for work in [
        lambda: po.avg_pool(cuda.put(X[:, ::2]), (2, 2)),
        lambda: po.global_avg_pool(line),
        lambda: po.gather(x, rows),
        lambda: po.gather(x, [1]),
        lambda: po.gather(x, foreign, mode="clip"),
        lambda: po.gather(cuda.put(X[:, :0]), rows),
        lambda: po.max_unpool(rows, rows, (4,)),
        own.numpy,
    ]:
        for call in range(1, 100):
            standin.failing_call = call
            try:
                work()
            except RuntimeError as error:
                assert str(error).startswith("CUDA failed: error 999")
            else:
                break
        assert call > 1
        assert standin.failing_call > 0, f"the failure of call {call} went unreported"
        standin.failing_call = 0


@pytest.mark.parametrize(
    ("control", "value", "message"),
    [
        ("driver_version", 0, "no NVIDIA driver is installed"),
        ("driver_version", 11040, "driver is too old: it runs CUDA 11.4, and pyops was built"),
        ("device_count", 0, "finds no GPU"),
        ("failing_call", 1, "CUDA does not start: error 999"),
    ],
)
def test_a_call_says_why_cuda_is_not_available(standin, control, value, message):
    setattr(standin, control, value)
    assert not po.cuda.is_available()
    with pytest.raises(RuntimeError, match=message):
        po.cuda.asarray(X)


def test_the_benchmark_runs(imitate, monkeypatch, capsys):
    imitate("torch"), imitate("cupy")
    monkeypatch.setattr(sys, "argv", ["cuda.py", "--megabytes", "0.01", "--rounds", "0"])
    runpy.run_path(str(BENCHMARK), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.startswith(("met", "MISSED")) for line in lines) == 4
