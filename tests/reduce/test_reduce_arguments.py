"""The reductions' arguments, empty input, kinds of array and use of memory."""

import subprocess
import sys

import numpy as np
import pytest
from reduce_cases import SEARCHES, assert_same

import pyops as po

pytestmark = pytest.mark.host

SUMS = ["sum", "mean", "nansum", "nanmean"]
NAMES = [*SEARCHES, *SUMS, "minmax", "logsumexp", "softmax", "log_softmax"]
X = np.arange(24.0).reshape(2, 3, 4)


@pytest.mark.parametrize("name", SEARCHES + SUMS)
def test_shapes_and_scalars_are_numpys(name):
    axes = [None, 0, -1, np.int8(1)] + ([] if "arg" in name else [(), (2, 0), (0, 1, 2)])
    for x in (X, X.transpose(2, 0, 1), np.broadcast_to(X[0, :, :1], X.shape), X.tolist()):
        for axis in axes:
            for keepdims in (False, True):
                got = getattr(po, name)(x, axis, keepdims=keepdims)
                expected = getattr(np, name)(np.array(x), axis, keepdims=keepdims)
                assert type(got) is type(expected)
                assert_same(got, expected)
    assert_same(getattr(po, name)(2.5), getattr(np, name)(2.5))


def test_a_scalar_has_axis_0_and_a_list_can_name_axes():
    assert po.sum(np.float32(3), 0) == 3
    assert po.softmax(7.0) == 1
    assert_same(po.sum(X, [0, 2]), X.sum((0, 2)))


@pytest.mark.parametrize("name", NAMES)
def test_bad_axes(name):
    function = getattr(po, name)
    for axis in (3, -4, (0, 3)):
        with pytest.raises(np.exceptions.AxisError, match="out of bounds for array of dimension 3"):
            function(X, axis)
    with pytest.raises(ValueError, match="duplicate value in 'axis'"):
        function(X, (1, -2))
    function(X, 1), function(X, (1,))  # A cached plan must not let equal values through.
    for axis in (1.0, True, "1", (1.0,), (True,), (None,)):
        with pytest.raises(TypeError, match="axis must be an integer"):
            function(X, axis)


def test_keepdims_must_be_a_flag():
    with pytest.raises(TypeError, match="keepdims must be True or False"):
        po.sum(X, keepdims="no")


@pytest.mark.parametrize("name", [*SEARCHES, "minmax"])
def test_an_empty_slice_has_no_extreme(name):
    for shape, axis in (((0,), None), ((3, 0), 1), ((0, 0), 1)):
        with pytest.raises(ValueError, match=f"{name} of a zero-size array"):
            getattr(po, name)(np.zeros(shape), axis)
    assert np.shape(getattr(po, name)(np.zeros((0, 3)), 1))[-1] == 0


def test_empty_sums():
    empty = np.zeros((2, 0), np.float32)
    assert_same(po.sum(empty, 1), np.zeros(2, np.float32))
    assert_same(po.nansum(empty.astype("u1")), np.uint64(0))
    assert_same(po.logsumexp(empty, 1), np.full(2, -np.inf, np.float32))
    assert_same(po.softmax(empty), empty)
    assert_same(po.mean(empty, 0), np.zeros(0, np.float32))
    for function in (po.mean, po.nanmean):
        with pytest.warns(RuntimeWarning, match="Mean of empty slice") as caught:
            assert np.isnan(function(empty, 1)).all()
        assert caught[0].filename == __file__


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_slices_of_nan_alone(dtype):
    x = np.array([[np.nan, np.nan], [np.nan, 4]], dtype)
    for function, message in ((po.nanmax, "All-NaN"), (po.nanmin, "All-NaN"), (po.nanmean, "Mean")):
        with pytest.warns(RuntimeWarning, match=message) as caught:
            assert_same(function(x, 1), x[1])
        assert [warning.filename for warning in caught] == [__file__]
    for function in (po.nanargmax, po.nanargmin):
        with pytest.raises(ValueError, match="All-NaN slice encountered"):
            function(x, 0)
    assert po.nansum(x, 1).tolist() == [0, 4]


@pytest.mark.parametrize("x", [["a"], np.ones(2, np.longdouble), np.ones(2, "m8[s]"), [None], [1j]])
def test_other_types_are_refused(x):
    for function in (po.max, po.softmax):
        with pytest.raises(TypeError, match="dtype"):
            function(x)
    with pytest.raises(TypeError, match="dtype object"):
        po.sum(np.array([1], object))


def test_a_mask_is_not_lost():
    with pytest.raises(TypeError, match="masked array"):
        po.sum(np.ma.array([1, 2], mask=[0, 1]))


def test_a_result_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="the limit is"):
        po.softmax(np.broadcast_to(1.0, (2**25, 2**25)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bfloat16_is_reduced_as_its_float32_values(backend):
    import ml_dtypes

    x = np.random.default_rng(0).standard_normal((40, 50)).astype(ml_dtypes.bfloat16)
    x[3, 4], x[5, 6], x[7, 8] = np.nan, -np.inf, 3e38
    for name in NAMES:
        for axis in (0, 1):
            got = np.asarray(getattr(po, name)(x, axis))
            if name.removeprefix("nan") in ("min", "max", "minmax"):
                assert got.dtype == x.dtype
                got = got.astype(np.float32)
            assert_same(got, np.asarray(getattr(po, name)(x.astype(np.float32), axis)), name)


def test_tensors_give_tensors():
    import torch

    x = torch.from_numpy(X).to(torch.bfloat16)
    assert torch.equal(po.max(x, 1), x.amax(1))
    assert torch.equal(po.minmax(x)[1], x.max())
    assert torch.equal(po.sum(x.permute(2, 1, 0), 1), x.float().sum(1).T)
    assert torch.allclose(po.softmax(x), x.float().softmax(-1))


def test_no_temporary_is_the_size_of_the_input():
    """By peak resident memory, in a process of its own, which sees native buffers too."""
    script = f"""
import numpy as np, pyops as po
def peak():
    with open("/proc/self/status") as status:
        return 1024 * int(status.read().split("VmHWM:")[1].split()[0])
x = np.ones((2048, 4096), np.float32)
po.sum(x[0])
before = peak()
for view in (x, x.T, x[::-1, 1:], x.view(">i4"), x.view(np.float16)):
    for name in {NAMES[:-2]}:
        for axis in (None, 0):
            with np.errstate(all="ignore"):
                getattr(po, name)(view, axis)
print((peak() - before) / x.nbytes)
po.softmax(x.T)
print((peak() - before) / x.nbytes)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    reductions, with_softmax = map(float, output.split())
    assert reductions < 0.2
    assert 0.9 < with_softmax < 1.3
