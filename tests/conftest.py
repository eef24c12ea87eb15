import os
import sys
from pathlib import Path

import pytest

import pyops as po
from pyops._core import _native
from pyops._fuse import _native as fuse_native

# For tools/. It goes last, so that the checkout does not hide an installed pyops.
sys.path.append(str(Path(__file__).parents[1]))

# A row of the test matrix names its back ends, so that it fails if the CPU lacks one.
BACKENDS = os.environ.get("PYOPS_TEST_BACKENDS", "").replace(",", " ").split()
BACKENDS = BACKENDS or po.cpu_capabilities()


def pytest_report_header():
    return f"pyops: {po.__path__[0]}, SLEEF {_native.SLEEF_VERSION}, back ends {BACKENDS}"


def pytest_collection_modifyitems(config, items):
    """Tests that need a GPU run only when -m asks for them, and those for AVX-512 where it is."""
    absent = [] if "gpu" in config.getoption("markexpr") else ["gpu"]
    absent += [] if "avx512" in po.cpu_capabilities() else ["avx512"]
    for name in absent:
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker(name)])
        items[:] = [i for i in items if not i.get_closest_marker(name)]


@pytest.fixture(autouse=True)
def _restore_settings():
    capability, threads = po.cpu_capability(), po.get_num_threads()
    po.set_cpu_capability(BACKENDS[0])
    yield
    po.set_cpu_capability(capability)
    po.set_num_threads(threads)


@pytest.fixture(scope="session")
def judge_library(tmp_path_factory):
    """The specs' references in C++, compiled."""
    from tools.prove import judge

    return judge.build(tmp_path_factory.mktemp("judge"))


@pytest.fixture(params=BACKENDS)
def backend(request):
    """Runs the test on each back end, and fails it unless that one's kernels, alone, were run."""
    po.set_cpu_capability(request.param)
    _native.take_backends_run()
    _native.take_route_counts()
    small_calls = fuse_native.counts()["small calls"]
    yield request.param
    ran = _native.take_backends_run()
    if request.param == "avx512" and fuse_native.counts()["small calls"] > small_calls:
        ran = {"avx512" if name == "avx2" else name for name in ran}  # for a few elements
    assert ran == {request.param}
    taken = _native.take_route_counts().keys()
    for marker in request.node.iter_markers("route") if request.param != "scalar" else ():
        assert taken & set(marker.args), f"none of the routes {marker.args} ran"


@pytest.fixture(params=["postponed", "at_once"])
def side(request):
    """Runs the test with every array above the size from which `fuse` postpones, then below it."""
    former = fuse_native.set_threshold(1 if request.param == "postponed" else 2**62)
    yield request.param
    fuse_native.set_threshold(former)


@pytest.fixture
def fusing(side):
    """As `side`, but fails the test if no pass ran, as when `fuse` gives a function real arrays."""
    before = fuse_native.counts()["passes"]
    yield side
    assert side == "at_once" or fuse_native.counts()["passes"] > before, "nothing was fused"


@pytest.fixture
def da():
    """`dask.array`, computing on the test's own thread."""
    import dask
    import dask.array

    with dask.config.set(scheduler="synchronous"):
        yield dask.array
