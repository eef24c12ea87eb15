"""A fused function raises and warns as the undecorated one does, and refuses only a bad out=."""

import contextlib
import math
import warnings

import numpy as np
import pytest
from fuse_reference import assert_as_undecorated, assert_same, observed

import pyops as po

pytestmark = pytest.mark.host
X = np.arange(1.0, 5)


def narrows_in_place(x):
    y = x.astype(int)
    y *= 0.5


def grows_in_place(x):
    x += np.ones((2, 4)) * x


def assigns_too_many(x):
    x[1:] = x * 2


def writes_what_is_read_only(x):
    x.flags.writeable = False
    x += 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x > 0 else -x,
        lambda x: max(x, 0),
        lambda x: math.sqrt(x),
        lambda x: ~x,
        lambda x: x + "1",
        lambda x: x + x[:3],
        lambda x: x[4],
        lambda x: x[0, 0],
        lambda x: x[x],
        lambda x: x.reshape(3),
        lambda x: x.sum(axis=1),
        lambda x: x[:0].max(),
        lambda x: x @ x[1:],
        lambda x: x.astype(np.int8) + 300,
        lambda x: x.astype(int) ** -1,
        lambda x: (x > 0) - (x > 1),
        lambda x: np.clip(x, 1),
        lambda x: x.no_such_attribute,
        lambda x: {x: 1},
        narrows_in_place,
        grows_in_place,
        assigns_too_many,
        writes_what_is_read_only,
    ],
)
def test_a_mistake_raises_what_it_raises_undecorated(function, side):
    for run in (function, lambda x: function(x * 1)):
        with pytest.raises(Exception) as expected:
            run(X.copy())
        with pytest.raises(expected.type) as got:
            po.fuse(run)(X.copy())
        assert got.type is expected.type


@pytest.mark.parametrize(
    ("args", "kwargs"), [((X,), {}), ((X, X, X), {}), ((X, X), {"x": X}), ((X, X), {"z": 1})]
)
def test_a_call_that_does_not_fit_raises_pythons_error(args, kwargs):
    def function(x, y):
        return x + y

    with pytest.raises(TypeError) as expected:
        function(*args, **kwargs)
    with pytest.raises(TypeError) as got:
        po.fuse(function)(*args, **kwargs)
    assert str(got.value) == str(expected.value)


def test_writes_before_an_exception_are_kept(fusing):
    @po.fuse
    def function(x):
        x += x * 2
        raise KeyError(x + 1)

    x = X.copy()
    with pytest.raises(KeyError) as caught:
        function(x)
    assert_same(x, 3 * X)
    assert caught.value.args[0].tolist() == [4, 7, 10, 13]


def test_the_body_may_catch_an_exception_and_go_on(fusing):
    def function(x):
        y = x * 2
        try:
            y += x[1:] + 1
        except ValueError:
            y -= 1
        finally:
            x *= y
        return y

    assert_as_undecorated(function, X)


def test_a_broadcast_past_any_memory_is_refused():
    tall, fused = np.broadcast_to(1.0, (2**40, 1)), po.fuse(lambda x, y: (x + y).sum())
    with pytest.raises(ValueError, match=r"too (large|big)|more than"):
        fused(tall, tall.T)


@pytest.mark.parametrize(
    ("out", "error", "text"),
    [
        (np.empty(3), ValueError, r"out has the shape \(3,\)"),
        (np.empty(4, int), TypeError, "cannot go into an out of int64"),
        (np.broadcast_to(0.0, 4), ValueError, "read-only"),
        (np.lib.stride_tricks.as_strided(np.empty(1), (4,), (0,)), ValueError, "share memory"),
        ([0] * 4, TypeError, "out must be a NumPy array"),
        ((None, None), ValueError, "one entry for each of the 1 results"),
    ],
)
def test_a_bad_out(out, error, text, fusing):
    fused = po.fuse(lambda x, y: x + y)
    with pytest.raises(error, match=text):
        fused(X, X, out=out)
    assert_same(fused(X, X), X + X)


def test_outs_may_not_overlap_each_other(side):
    out = np.empty(4)
    with pytest.raises(ValueError, match="overlap each other"):
        po.fuse(lambda x: (x + 1, x - 1))(X, out=(out, out))


def test_only_a_function_can_be_fused():
    with pytest.raises(TypeError, match="dims= is a keyword"):
        po.fuse("0:0=n")


def test_a_late_warning_obeys_the_errstate_of_its_line(fusing):
    def function(x):
        with np.errstate(divide="ignore"):
            quiet = 1 / (x - 1)
        loud = np.sqrt(-x)
        with np.errstate(all="ignore"):
            return quiet.tolist(), loud.tolist()

    warned = observed(function, X)[1]
    assert observed(po.fuse(function), X)[1] == warned == ["invalid value encountered in sqrt"]


@pytest.mark.parametrize("mode", ["raise", "call"])
def test_an_errstate_that_raises_or_calls_does_so_at_the_line(mode, fusing):
    def function(x):
        events, y = [], x - 1
        with np.errstate(divide=mode, call=lambda kind, _: events.append(kind)):
            try:
                events.append("before")
                1 / y
                events.append("after")
            except FloatingPointError as error:
                events.append(str(error))
        return events, y

    assert_as_undecorated(function, X)


def test_catch_warnings_in_the_body_gets_its_own_lines_and_no_others(fusing):
    def function(x):
        before = np.sqrt(-x)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            inside = 1 / (x - 1) + before
        return [str(each.message) for each in caught], np.isnan(inside).tolist()

    assert observed(po.fuse(function), X) == observed(function, X)


def test_a_warning_that_is_an_error_comes_within_the_call(fusing):
    with warnings.catch_warnings(), pytest.raises(RuntimeWarning, match="divide by zero"):
        warnings.simplefilter("error")
        po.fuse(lambda x: 1 / (x - 1))(X)


def test_scipys_ufuncs_warn_as_scipys_do(fusing):
    from scipy import special

    def function(x):
        return special.gammaln(x - 1), special.log1p(-x)

    assert observed(po.fuse(function), X)[1] == observed(function, X)[1]
    with special.errstate(all="raise"), pytest.raises(special.SpecialFunctionError):
        po.fuse(function)(X)


def test_an_update_that_raises_has_written_its_target_whatever_else_reads_it(fusing):
    def function(x):
        old = x[::-1] * 2
        with np.errstate(divide="raise"), contextlib.suppress(FloatingPointError):
            x /= 0
        return old

    assert_as_undecorated(function, X)


def test_an_update_from_another_column_is_written_before_it_raises(side):
    def function(x):
        y = x * 2
        with np.errstate(divide="raise"), contextlib.suppress(FloatingPointError):
            y[:, 2:3] /= y[:, :1]
        return y

    assert_as_undecorated(function, np.arange(64.0).reshape(8, 8))
