"""Results keep pandas's and xarray's labels, as those libraries' own methods do."""

import subprocess
import sys

import numpy as np
import pytest

import pyops as po
from pyops import special
from pyops._fuse import _native

pytestmark = pytest.mark.host


@pytest.fixture
def xr():
    import xarray

    return xarray


@pytest.fixture
def pd():
    import pandas

    return pandas


@pytest.fixture(params=["plain", "fused"])
def call(request):
    """Calls a function as it is, or in a fused one, on an argument that is yet to be computed."""
    former = _native.set_threshold(1)
    if request.param == "plain":
        yield lambda function, x, *others: function(x, *others)
    else:
        yield lambda function, *args: po.fuse(lambda x, *others: function(x * 1, *others))(*args)
    _native.set_threshold(former)


@pytest.fixture(params=["in_memory", "lazy"])
def cube(request, xr, pd, da):
    """Of small integers, which add exactly in any order."""
    rng = np.random.default_rng(0)
    coords = {
        "time": pd.date_range("2024-01-01", periods=6),
        "y": ("y", [10, 20, 30, 40], {"units": "km"}),
        "height": 2.0,
        "area": (("y", "x"), rng.random((4, 8))),
        "season": ("time", list("aabbcc")),
    }
    values = rng.integers(-9, 9, (6, 4, 8)).astype(float)
    cube = xr.DataArray(values, coords, ("time", "y", "x"), "rain", {"source": "gauge"})
    return cube.chunk(time=(1, 5), x=3) if request.param == "lazy" else cube


@pytest.fixture
def check(xr, cube):
    def check(found, expected, exact=True):
        assert type(found) is xr.DataArray
        assert (found.chunks is None) == (cube.chunks is None)
        found, expected = found.compute(), expected.compute()
        np.testing.assert_allclose(found, expected, 0 if exact else 1e-13, strict=True)
        expected = expected.copy(data=found.data).rename(cube.name).assign_attrs(cube.attrs)
        xr.testing.assert_identical(found, expected)

    return check


@pytest.mark.parametrize("dims", ["time", ("x", "time"), ["time", "y", "x"]], ids=str)
def test_a_reduction_along_names_is_xarrays(cube, call, check, dims):
    for name in "max", "min", "sum", "mean":
        for ours in getattr(po, name), getattr(po, f"nan{name}"):
            check(call(lambda x, f=ours: f(x, dims), cube), getattr(cube, name)(dims))
    check(call(lambda x: po.sum(x, dims, keepdims=True), cube), cube.sum(dims, keepdims=True))
    least, greatest = call(lambda x: po.minmax(x, dims), cube)
    check(least, cube.min(dims))
    check(greatest, cube.max(dims))


def test_positions_along_a_name(cube, call, check):
    check(call(lambda x: po.argmax(x, "y"), cube), cube.argmax("y"))
    check(call(lambda x: po.nanargmin(x, "time"), cube), cube.argmin("time"))


def test_variances_along_names(cube, call, check):
    check(call(lambda x: po.var(x, "time", ddof=1), cube), cube.var("time", ddof=1), False)
    check(call(lambda x: po.nanstd(x, ("y", "x")), cube), cube.std(("y", "x")), False)


@pytest.mark.parametrize("axis", ["time", 0])
def test_windows_and_running_sums_keep_a_data_arrays_labels(cube, call, check, axis):
    rolling = cube.compute().rolling(time=3, min_periods=2, center=True)
    for name in "sum", "mean", "min", "max":
        move = getattr(po, f"move_{name}")
        check(call(lambda x, f=move: f(x, 3, 2, axis, center=True), cube), getattr(rolling, name)())
    check(call(lambda x: po.move_var(x, 3, 2, axis, center=True), cube), rolling.var(), False)
    check(call(lambda x: po.cumsum(x, axis), cube), cube.copy(data=np.cumsum(cube.values, 0)))
    line = cube[:, 0, 0]
    check(call(po.nancumsum, line), line.copy(data=np.cumsum(line.values)))
    with pytest.raises(ValueError, match="cumsum of a DataArray needs an axis"):
        call(po.cumsum, cube)


def test_windows_and_running_sums_keep_pandas_labels(pd, call):
    index = pd.date_range("2024-01-01", periods=5, name="day")
    frame = pd.DataFrame({"a": [1.0, 4, np.nan, 2, 8], "b": [3, 1, 4, 1, 5]}, index)
    series = frame["a"]
    same_series, same_frame = pd.testing.assert_series_equal, pd.testing.assert_frame_equal
    same_series(call(lambda x: po.move_mean(x, 2, 1), series), series.rolling(2, 1).mean())
    same_series(call(po.cumsum, frame["b"]), frame["b"].cumsum())
    same_series(call(po.nancumsum, series.astype("Float64")), series.fillna(0).cumsum())
    same_frame(call(lambda x: po.move_max(x, 2, axis=0), frame), frame.rolling(2).max())
    same_frame(call(lambda x: po.move_sum(x, 2), frame), frame.T.rolling(2).sum().T)
    same_frame(call(lambda x: po.nancumsum(x, 0), frame), frame.fillna(0).cumsum().astype(float))
    with pytest.raises(ValueError, match="cumsum of a DataFrame needs an axis"):
        call(po.cumsum, frame)
    for mixed in frame.assign(c=frame["b"] > 2), frame.astype({"a": "Float64", "b": "Int8"}):
        same_frame(call(lambda x: po.move_max(x, 2, axis=0), mixed), mixed.rolling(2).max())
    series.attrs["source"] = "gauge"
    assert call(lambda x: po.move_std(x, 2), series).attrs == {"source": "gauge"}


def test_a_fused_function_can_go_on_with_a_labelled_result(xr, pd, cube, call):
    def anomaly(x):
        return (x - po.mean(x, "time")) * 2 + po.move_max(x + 1, 2, 1, "x") * x

    xr.testing.assert_identical(call(anomaly, cube), anomaly(cube))
    series = pd.Series([1.0, 4, 2], list("abc"), name="price")
    found = call(lambda x: (x - po.move_mean(x, 2)) / po.cumsum(x), series)
    pd.testing.assert_series_equal(found, (series - series.rolling(2).mean()) / series.cumsum())


def test_softmax_and_logsumexp_along_names(cube, call, check):
    dims, total = ("time", -1), np.exp(cube).sum(("time", "x"))
    for module in po, special:
        found = call(lambda x, m=module: (m.softmax(x, dims), m.log_softmax(x, dims)), cube)
        check(found[0], np.exp(cube) / total, False)
        check(found[1], cube - np.log(total), False)
        check(call(lambda x, m=module: m.logsumexp(x, ("time", "x")), cube), np.log(total), False)


def test_weights_meet_by_name(xr, cube, call, check):
    b = xr.DataArray([[1, -2, 3, 4], [5, 6, -7, 8]], {"model": ["a", "b"], "y": cube.y})
    total = (np.exp(cube) * b).sum("y")
    logarithm, sign = call(lambda x, b: po.logsumexp(x, "y", b=b, return_sign=True), cube, b)
    check(logarithm, np.log(abs(total)), False)
    check(sign, np.sign(total))
    plain = np.arange(1, 9)
    check(po.logsumexp(cube, "x", b=plain), np.log((np.exp(cube) * plain).sum("x")), False)
    with pytest.raises(ValueError, match="cannot align"):
        po.logsumexp(cube, "y", b=b.assign_coords(y=[1, 2, 3, 4]))
    with pytest.raises(ValueError, match="does not broadcast to the dimensions of x"):
        po.logsumexp(cube, "y", b=np.ones((2, 1, 1, 1)))


def test_an_axis_by_number_gives_an_array_without_labels(cube, call, da):
    found = call(lambda x: po.sum(x, 0), cube)
    assert type(found) is (np.ndarray if cube.chunks is None else da.Array)
    np.testing.assert_array_equal(found, cube.sum("time"))


def test_bad_names(cube, pd):
    with pytest.raises(ValueError, match=r"'depth' is not among the dimensions of x, \('time'"):
        po.sum(cube, ("time", "depth"))
    with pytest.raises(ValueError, match="'depth' is not among"):
        po.move_sum(cube, 2, axis="depth")
    with pytest.raises(ValueError, match="duplicate"):
        po.sum(cube, ("time", 0))
    for x in cube.data, pd.Series([1.0]):
        with pytest.raises(TypeError, match="axis must be an integer, not 'time'"):
            po.sum(x, "time")
    with pytest.raises(TypeError, match="pass one of its variables"):
        po.sum(cube.to_dataset(), "time")


def test_nameless_arrays_stacked_indexes_and_variables(xr, cube):
    assert po.sum(cube.rename(None), "x").name is None
    stacked = cube.stack(cell=("y", "x"))
    for dim in "cell", "time":
        xr.testing.assert_equal(po.sum(stacked, dim), stacked.sum(dim))
    xr.testing.assert_equal(po.max(cube.variable, "y"), cube.variable.max("y"))
    xr.testing.assert_equal(po.sum(cube.y, "y"), cube.y.sum("y"))


def test_a_result_shares_no_labels_that_can_be_changed(cube):
    result = po.sum(cube, "x")
    result.attrs["source"], result.coords["height"] = "model", 3.0
    assert (cube.source, cube.height) == ("gauge", 2.0)


def test_nor_does_a_table(pd):
    frame = pd.DataFrame({"a": [1.0]})
    frame.attrs["sources"] = []
    result = po.cumsum(frame, 0)
    result.index.name = result.columns.name = "changed"
    result.attrs["sources"].append("model")
    assert (frame.index.name, frame.columns.name, frame.attrs) == (None, None, {"sources": []})


def test_pooling_keeps_dimensions_and_unpooled_coordinates(cube, call, check):
    coarse = cube.coarsen(y=2, x=4).mean().drop_vars(["y", "area"])
    check(call(lambda x: po.avg_pool(x, (2, 4)), cube), coarse)
    check(call(lambda x: po.adaptive_avg_pool(x, (2, 2)), cube), coarse)
    along_x = cube.coarsen(x=4).max().drop_vars("area")
    check(po.max_pool(cube, (1, 4)), along_x)
    check(po.adaptive_max_pool(cube, (None, 2)), along_x)
    check(po.global_max_pool(cube), cube.max("x", keepdims=True))
    check(po.global_avg_pool(cube, channels_last=True), cube.mean("y", keepdims=True))
    values, indices = call(lambda x: po.max_pool(x, (4,), return_indices=True), cube)
    check(values, along_x)
    check(indices, along_x.copy(data=po.max_pool(cube.values, (4,), return_indices=True)[1]))


def test_a_filter_keeps_every_coordinate(cube, check):
    rolled = cube.rolling(y=3, x=3, center=True, min_periods=1).max()
    check(po.max_pool(cube, (3, 3), stride=1, padding="same"), rolled)
    assert "y" not in po.max_pool(cube, (4, 1), stride=(2, 1), padding=(3, 0)).coords


def test_pooling_into_out_returns_it(xr):
    out = np.empty(2)
    assert po.max_pool(xr.DataArray([1.0, 3, 2, 0]), 2, out=out) is out
    assert out.tolist() == [3, 2]


def test_none_of_these_libraries_is_imported():
    code = """
import sys, pyops as po
po.sum([1.0]), po.logsumexp([1.0], b=2), po.max_pool([1], 1), po.special.log_softmax([1.0])
po.cumsum([1.0]), po.move_sum([1.0], 1)
assert not {"dask", "pandas", "xarray"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-P", "-c", code], check=True)
