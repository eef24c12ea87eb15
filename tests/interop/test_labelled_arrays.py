"""pandas, xarray, SciPy and PyTorch objects through ufuncs and fused functions."""

import numpy as np
import pytest

import pyops as po
from pyops._elementwise.specs import SPECS

pytestmark = pytest.mark.host


def blend(x, y, weight=0.25):
    """Exact in pyops and NumPy alike, so that the plain function is the reference."""
    return np.sqrt(x * x) * weight + y, x - 1


fused = po.fuse(blend)


@pytest.fixture
def pd():
    import pandas

    return pandas


@pytest.fixture
def xr():
    import xarray

    return xarray


def assert_pandas_equal(pd, got, expected):
    for a, b in zip(got, expected, strict=True):
        assert type(a) is type(b)
        kinds = {pd.Series: "series", pd.DataFrame: "frame"}
        getattr(pd.testing, f"assert_{kinds.get(type(b), 'index')}_equal")(a, b)


def test_ufuncs_keep_pandas_labels(pd):
    series = pd.Series([0.0, 0.5, 1.0], list("abc"), name="x")
    frame = pd.DataFrame({"p": series, "q": series / 2})
    for x in (series, frame):
        expected = x * 0 + po.erf(x.to_numpy())
        assert_pandas_equal(pd, [po.erf(x)], [expected])
    sine, cosine = po.sincos(series)
    assert_pandas_equal(pd, [sine, cosine], [po.sin(series), po.cos(series)])
    assert_pandas_equal(pd, [po.clip(series, 0.2, 0.7)], [series.clip(0.2, 0.7)])


def test_fused_functions_align_as_pandas_does(pd, fusing):
    a = pd.Series([1.0, -2.0, 3.0], list("cab"), name="a")
    b = pd.Series(np.float32([5, 6]), list("db"), name="b")
    twice = pd.Series([1, 2, 3], list("aab"))
    frame = pd.DataFrame({"a": [1.0, -2.0], "b": [3.0, 4.0]}, list("xy"))
    mixed = pd.DataFrame({"b": np.float32([1, -2]), "c": [3, 4]}, list("yz"))
    for x, y in [
        (a, a),
        (a, b),
        (a, np.arange(3)),
        (twice, twice),
        (frame, 2),
        (frame, mixed),
        (frame, a),
        (mixed, 1.5),
        (mixed, np.float32([1, 2])),
        (pd.Index([1.0, -3.0], name="i"), 1),
    ]:
        assert_pandas_equal(pd, fused(x, y), blend(x, y))


def test_reductions_of_pandas_objects_are_pandass_own(pd, fusing):
    def standardize(x):
        return (x - x.mean()) / np.sqrt(np.sum(x * x))

    x = pd.Series([1.0, np.nan, 5.0], list("abc"))
    assert_pandas_equal(pd, [po.fuse(standardize)(x)], [standardize(x)])
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    whole, rows = po.fuse(lambda x: ((2 * x).sum(axis=0).sum(), (2 * x).sum(axis=1)))(frame)
    assert (whole, rows.tolist()) == (20, [8, 12])
    assert_pandas_equal(pd, [po.fuse(lambda x: x - x.mean(axis=0))(frame)], [frame - frame.mean()])
    assert_pandas_equal(pd, [po.fuse(lambda x: x - x.mean())(frame)], [frame - frame.mean()])


def test_pandas_objects_with_missing_integers_out_and_dims(pd, side):
    x = pd.Series([1, None], dtype="Int64")
    assert_pandas_equal(pd, fused(x, 1), blend(x, 1))
    with pytest.raises(TypeError, match="out= needs"):
        fused(x.astype(float), 1, out=(np.empty(2), None))
    with pytest.raises(ValueError, match="'n' is 2 in x"):
        po.fuse(blend, dims="-1:0=n")(x.astype(float), np.ones(1))


def test_xarray_objects_keep_and_align_their_labels(xr, fusing):
    a = xr.DataArray(np.arange(6.0).reshape(2, 3), {"t": [1, 2], "s": [10, 20, 30]}, name="a")
    b = xr.DataArray(np.float32([1, 2, 4]), {"s": [20, 30, 40]})
    c = xr.DataArray([7, 8], dims="other")
    xr.testing.assert_identical(po.erf(a), a.copy(data=po.erf(a.values)))
    for x, y in [(a, b), (a, a.T), (b, c), (a, 2), (xr.Dataset({"a": a, "c": c}), b)]:
        for got, expected in zip(fused(x, y), blend(x, y), strict=True):
            xr.testing.assert_identical(got, expected)
    lazy = fused(a.chunk({"s": 2}), b)[0]
    assert lazy.chunks is not None
    xr.testing.assert_identical(lazy.compute(), blend(a, b)[0])
    xr.testing.assert_equal(po.fuse(lambda x: (x * 2).max())(a), (a * 2).max())
    assert "sqrt" in fused.explain(a, 1.0)


def test_scipys_ufuncs_stand_for_pyopss(fusing):
    from scipy import special

    def assert_stands_for(theirs, ours):
        fused = po.fuse(lambda x: theirs(*[x] * ours.nin))
        with np.errstate(invalid="ignore", divide="ignore"):
            np.testing.assert_array_equal(fused(x), ours(*[x] * ours.nin), ours.__name__)

    x = np.linspace(-0.9, 0.9, 50)
    for name, spec in SPECS.items():
        if isinstance(theirs := getattr(special, spec.scipy, None), np.ufunc):
            assert_stands_for(theirs, getattr(po, name))
    np.testing.assert_allclose(
        po.fuse(lambda x: special.ndtr(x))(x * 30), special.ndtr(x * 30), 1e-12
    )
    np.testing.assert_array_equal(po.fuse(lambda x: special.j0(x * 2))(x), special.j0(x * 2))


def test_tensors_come_back_as_tensors(fusing):
    import torch

    x = torch.tensor([1.0, -2.0])
    assert torch.equal(fused(x, 1)[0], torch.tensor([1.25, 1.5]))
    assert po.fuse(lambda x: x.__iadd__(1))(x) is x
    assert x.tolist() == [2, -1]


def test_tensors_that_are_no_arrays_stay_in_torch(side):
    import torch

    x, square = torch.tensor([1.0, -2.0]), po.fuse(lambda x: x * x)
    assert torch.equal(square(x.bfloat16()), torch.tensor([1, 4], dtype=torch.bfloat16))
    assert torch.equal(po.fuse(lambda x: torch.relu(x * 2))(x), torch.tensor([2.0, 0]))
    square(x.requires_grad_()).sum().backward()
    assert x.grad.tolist() == [2, -4]


def test_xarray_axes_follow_the_expression_and_not_the_arguments(fusing):
    import xarray as xr

    def function(y, x):
        return x * y, y * x, (x * y).sum(axis=0)

    x = xr.DataArray(np.arange(6.0).reshape(2, 3), dims=("row", "column"))
    for got, expected in zip(po.fuse(function)(x.T, x), function(x.T, x), strict=True):
        xr.testing.assert_identical(got, expected)


def test_an_array_without_labels_follows_the_operand_that_it_meets(pd, fusing):
    import xarray as xr

    def function(x, weights, y):
        return x * weights + y

    weights = np.array([1.0, 10, 100])
    series = pd.Series([1.0, 2, 3], list("abc"))
    grid = xr.DataArray(np.arange(9.0).reshape(3, 3), {"p": [0, 1, 2]}, ("p", "q"))
    frame = pd.DataFrame(grid.data, columns=list("abc"))
    for x, y in (series, series), (frame, series), (grid, grid), (grid, grid[0]):
        assert po.fuse(function)(x, weights, y).equals(function(x, weights, y))
    for x, y in (series[::-1], series), (frame, frame[::-1]), (grid, grid.T), (grid, grid[::-1]):
        assert po.fuse(function)(x, weights, y).equals(function(x, weights, y))
