"""What gather accepts and what it refuses."""

import tracemalloc

import numpy as np
import pytest

import pyops as po

X = np.arange(12.0).reshape(4, 3)
FUNCTIONS = [po.gather, po.gather_elements, po.gather_nd]


@pytest.mark.parametrize(
    "indices",
    [
        [2, -1],
        (2, 3),
        range(2, 4),
        [np.int8(2), np.uint64(3)],
        [np.array(2), np.array(3)],
        np.array([2, 3], ">i4"),
        np.array([3, 9, 2], np.uint16)[::-2],
        np.frombuffer(b"\0" + np.array([2, 3]).tobytes(), np.int64, offset=1),
        np.array([(0, 2), (0, 3)], "i1,i8")["f1"],
    ],
    ids=repr,
)
def test_indices_as_users_hold_them(indices):
    assert po.gather(X, indices).tolist() == [[6, 7, 8], [9, 10, 11]]


def test_a_scalar_index_drops_the_axis():
    assert po.gather(X, -1, np.int8(1)).tolist() == [2, 5, 8, 11]
    assert po.gather(X[1], np.int64(2)).shape == ()


@pytest.mark.parametrize(
    ("indices", "shape"), [([], (0, 3)), (range(0), (0, 3)), ([[]], (1, 0, 3))]
)
def test_an_empty_list_is_integers(indices, shape):
    assert po.gather(X, indices).shape == shape


def test_python_integers_beyond_64_bits():
    x = [10, 20, 30]
    indices = [-1, 2**63, -(2**70), 10**5000]
    assert po.gather(x, indices, mode="wrap").tolist() == [x[i % 3] for i in indices]
    assert po.gather(x, indices, mode="clip").tolist() == [10, 30, 10, 30]
    assert po.gather(x, indices, mode="fill").tolist() == [30, 0, 0, 0]
    with pytest.raises(IndexError, match=rf"index {2**63} .* indices\[1\]"):
        po.gather(x, indices)
    with pytest.raises(IndexError, match="integer of 16610 bits"):
        po.gather(x, 10**5000)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    "indices",
    [
        [[1.0]],
        [[True]],
        [[2], [True]],
        [[np.True_]],
        [["1"]],
        [[None]],
        True,
        1.0,
        None,
        slice(1),
        {1},
        np.ones((1, 1)),
        np.ones((1, 1), bool),
        np.ones((1, 1), "m8[s]"),
        [np.ones(1, "m8[ns]")],
        np.ones((0, 1)),
    ],
    ids=repr,
)
def test_indices_that_are_not_integers(function, indices):
    with pytest.raises(TypeError, match="indices must"):
        function(X, indices)


@pytest.mark.parametrize(
    ("function", "x", "indices", "options", "error", "message"),
    [
        (po.gather, X, [[0], [0, 1]], {}, ValueError, "indices is not a rectangular"),
        (po.gather, [[0], [0, 1]], 0, {}, ValueError, "x is not a rectangular"),
        (po.gather, None, 0, {}, TypeError, "x must be an array or a list, not None"),
        (po.gather, X[:0], np.ones((1,) * 40, int), {"mode": "clip"}, IndexError, "index 1 "),
        (po.gather, 5, 0, {}, ValueError, "x must have at least one axis"),
        (po.gather, np.array([{}, {}]), 0, {}, TypeError, "x must have a fixed-size dtype"),
        (po.gather, np.array(["a"], "T"), 0, {}, TypeError, "x must have a fixed-size dtype"),
        (po.gather, X, 0, {"axis": 2}, ValueError, "axis 2 is out of bounds"),
        (po.gather, X, 0, {"axis": -3}, ValueError, "axis -3 is out of bounds"),
        (po.gather, X, 0, {"axis": 2**64}, ValueError, "axis must be at most"),
        (po.gather, X, 0, {"axis": None}, TypeError, "axis must be an integer"),
        (po.gather, X, 0, {"axis": 1.0}, TypeError, "axis must be an integer"),
        (po.gather, X, 0, {"axis": True}, TypeError, "axis must be an integer"),
        (po.gather, X, 0, {"mode": "nearest"}, ValueError, "mode must be one of 'raise', "),
        (po.gather, X, 0, {"mode": []}, TypeError, "mode must be one of"),
        (po.gather, X, np.zeros((1,) * 64, int), {}, ValueError, "65 axes"),
        (po.gather_elements, X, [0], {}, ValueError, "indices must have as many axes as x"),
        (po.gather_elements, X, [[0] * 4], {}, ValueError, "indices .* longer than x .* axis 1"),
        (po.gather_nd, X, 0, {}, ValueError, "indices must have at least one axis"),
        (po.gather_nd, X, [0, 0, 0], {}, ValueError, "indices .* from 1 to 2, not 3"),
        (po.gather_nd, X, [[]], {}, ValueError, "indices .* from 1 to 2, not 0"),
        (po.gather_nd, X, [[0]], {"batch_dims": 1}, ValueError, "batch_dims=1, x and indices"),
        (po.gather_nd, X, [[0]], {"batch_dims": 2}, ValueError, "batch_dims must be at most 1"),
        (po.gather_nd, X, [[0]], {"batch_dims": -1}, ValueError, "batch_dims must be at least 0"),
    ],
)
def test_bad_arguments_are_named(function, x, indices, options, error, message):
    with pytest.raises(error, match=message):
        function(x, indices, **options)


def test_a_mode_ignores_case_and_spaces():
    assert po.gather([1, 2], [5], mode=" Clip ").tolist() == [2]


@pytest.mark.parametrize("count", [2**40, 2**59])
def test_an_absurd_result_is_refused_before_anything_is_read(count):
    indices = np.broadcast_to(np.array(0, ">i8"), (count,))
    with pytest.raises(ValueError, match=r"the result, of shape .* the limit is"):
        po.gather(X, indices)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("uint8", 255),
        ("int8", -3.0),
        ("uint64", 2**64 - 1),
        ("bool", True),
        ("float32", 0.1),
        ("float16", -np.inf),
        (">f8", np.float32(1.5)),
        ("float64", -0.0),
        ("float64", np.nan),
        ("float64", np.array(3)),
        ("complex64", 1 - 2j),
        ("U3", "abc"),
        ("S3", b"ab"),
        ("datetime64[s]", np.datetime64("NaT", "s")),
        ("datetime64[s]", "2020-01-02"),
        ("timedelta64[s]", 3),
        ("i4,f4", (1, 2.5)),
        ("i4,f4", -1),
        ("i4,(2,2)f4,U2", (1, [[1, 2], [3, 4]], "ab")),
        ("i4,(2,)f4,M8[s]", np.ones((), "i4,(2,)f4,M8[s]")),
        ("V2", b"ab"),
        ("complex128", complex(1.5e308, 1.5e308)),
    ],
)
def test_fill_values(dtype, value):
    got = po.gather(np.zeros((1, 2), dtype), [1], mode="fill", fill_value=value)
    assert got.tobytes() == np.array(value, dtype).tobytes() * 2


def test_the_default_fill_is_each_types_zero():
    assert po.gather(["a"], [1], mode="fill").tolist() == [""]
    assert po.gather(np.ones(1, "i4,f4"), [1], mode="fill").tolist() == [(0, 0)]


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        ("uint8", -1, ValueError),
        ("uint8", np.int64(256), ValueError),
        ("int32", 1.5, ValueError),
        ("int32", np.nan, ValueError),
        ("bool", 2, ValueError),
        ("float16", 1e6, ValueError),
        ("float64", 10**400, ValueError),
        ("U2", "abc", ValueError),
        ("V2", b"abc", ValueError),
        ("i4,f2", (1.5, 2), ValueError),
        ("i4,S2", (1, b"abc"), ValueError),
        ("u1,u1", np.int64(300), ValueError),
        ("u1,(2,)u1", (1, np.array([1, 300])), ValueError),
        ("datetime64[D]", "2020-01-02T03", ValueError),
        ("datetime64[ns]", "3000-01-01", ValueError),
        ("float32", np.zeros(2), ValueError),
        ("float32", 1j, TypeError),
        ("float32", "1", TypeError),
        ("float32", None, TypeError),
        ("float32", [1], TypeError),
        ("U2", 1, TypeError),
    ],
)
def test_a_fill_value_that_would_change_is_refused(dtype, value, error):
    with pytest.raises(error, match="fill_value"):
        po.gather(np.zeros(1, dtype), [0], mode="fill", fill_value=value)


@pytest.mark.host
def test_a_strided_source_is_not_copied():
    x = np.zeros((2000, 2000))[::-1, ::2].T
    tracemalloc.start()
    try:
        result = po.gather(x, [3, 5])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.nbytes <= peak < x.nbytes / 100


def test_a_broadcast_source_larger_than_memory():
    x = np.broadcast_to(np.arange(3), (2**50, 3))
    assert po.gather(x, [2**50 - 1]).tolist() == [[0, 1, 2]]


@pytest.mark.host
def test_a_result_of_more_than_2_to_the_31_elements():
    lines = 2**21 + 1
    x = np.zeros((lines, 2), np.uint8)
    x[-1] = 5, 7
    result = po.gather(x, np.arange(1024) % 2, axis=1)
    assert result[-1].tolist() == [5, 7] * 512
    assert not result[:-1:4096].any()
