"""Arguments, results, out=, reductions and memory."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fuse_reference import (
    REAL_TYPES,
    assert_same,
    counted,
    kernels_run,
    observed,
    peak_bytes,
    sample,
)

import pyops as po
from pyops._fuse import _native

host = pytest.mark.host
X = np.linspace(0.5, 4, 24)


def kernel_names(fused, *args):
    return [name for name, _ in kernels_run(fused, *args)[1]]


def test_common_subexpressions_run_once_and_unused_ones_never():
    def function(x):
        np.log(-x)
        return np.exp(x) * po.exp(x) + np.exp(x)

    assert kernel_names(po.fuse(function), X) == ["exp", "multiply", "add"]


def test_equal_constants_of_other_types_or_signs_stay_apart(fusing):
    fused = po.fuse(lambda x: (x * 1, x * 1.0, x * True, x * 0.0, x * -0.0))
    x = np.array([True])
    assert_same(fused(x), (x * 1, x * 1.0, x * True, x * 0.0, x * -0.0))


def test_a_long_chain_reuses_its_buffer(fusing):
    def function(x):
        for _ in range(200):
            x = x * 0.5 + 1
        return x

    fused = po.fuse(function)
    assert_same(fused(X), function(X))
    assert " t0 = " in fused.explain(X) and "t1" not in fused.explain(X)


def test_scalar_arguments_are_inputs_and_stay_weak(fusing):
    def function(x, a, b=3):
        return x * (a / b + 1) - a**2

    fused, x = po.fuse(function), X.astype(np.float32)
    for a in (1.5, -7.25, 1e10):
        assert_same(fused(x, a), function(x, a))
        assert_same(fused(x, b=5, a=a), function(x, a, 5))
    assert_same(fused(x, np.float64(2)), function(x, np.float64(2)))
    with pytest.raises(ZeroDivisionError):
        fused(x, 1.0, 0)


def test_python_arithmetic_whose_type_depends_on_values(fusing):
    fused, x = po.fuse(lambda x, n: x * 2**n), np.arange(5, dtype=np.int8)
    for n in (2, -1, 3):
        assert_same(fused(x, n), x * 2**n)
    with pytest.raises(OverflowError, match="256"):
        fused(x, 8)


def test_integers_compare_with_any_python_int(fusing):
    fused, x = po.fuse(lambda x, n: (x < n, n == x, x != n, n >= x)), np.arange(3, dtype=np.uint8)
    for n in (1, 300, -1, 2, 2**80):
        assert_same(fused(x, n), (x < n, n == x, x != n, n >= x))


def test_a_constant_that_overflows_warns_at_each_call(fusing):
    fused, x = po.fuse(lambda x: x + 1e300), X.astype(np.float32)
    assert [observed(fused, x)[1] for _ in range(2)] == [["overflow encountered in cast"]] * 2


@host
@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x**2, x**0.5, x**-1, +x, abs(x), x.conj(), x.copy()),
        lambda x: (np.radians(x), np.rad2deg(x), np.fabs(x), np.round(x), np.floor(x)),
        lambda x: (np.isnan(x), np.isinf(x), np.isfinite(x), ~(x > 1), np.logical_not(x)),
        lambda x: (np.logical_and(x, x < 2), np.logical_or(x, 0), np.logical_xor(x, x > 0)),
        lambda x: (np.clip(x, 1, 2), x.clip(max=2), np.clip(x, 1, None), np.where(x, x, -1)),
    ],
)
@pytest.mark.parametrize("code", "fd")
def test_numpy_spellings_mean_what_numpy_means(function, code, fusing):
    x = np.array([-2.5, 0.0, 0.3, 1.5, 7, np.inf, -np.inf, np.nan], code)
    with np.errstate(all="ignore"):
        assert_same(po.fuse(function)(x), function(x))


def test_integers_stay_integers(fusing):
    def function(x):
        return x**0, x**1, x**2, x**13, np.power(x, 3), ~x, np.ceil(x), np.round(x), np.isinf(x)

    for code in "bL":
        x = sample(np.random.default_rng(0), 20, code)
        assert_same(po.fuse(function)(x), function(x))


def test_in_place_operators_keep_the_type_and_reach_other_names(fusing):
    def function(x, y, s):
        t = alias = x * 2
        t += y
        r = s
        r *= 3
        return t, alias - 1, x * s + r

    args = X.astype(np.float32), X / 3, 1.5
    assert_same(po.fuse(function)(*args), function(*args))


def test_results_keep_their_own_shapes_and_the_inputs_order(fusing):
    fused = po.fuse(lambda x, y, s: (x + 1, y * s, s * 2, 5))
    x = np.asfortranarray(X.reshape(2, 3, 4)).transpose(1, 0, 2)
    got = fused(x, X[:5], 2.0)
    assert_same(got[:2], (x + 1, X[:5] * 2))
    assert [(type(y), y) for y in got[2:]] == [(float, 4), (int, 5)]
    assert got[0].strides == x.strides
    assert not kernels_run(fused, x, X[:5], 2.0)[2]


def test_lists_memory_maps_and_nested_functions(tmp_path, fusing):
    inner = po.fuse(lambda x, s=2: x * s + X[:3])
    outer = po.fuse(lambda x: inner(x) - inner(x, s=x))
    np.save(tmp_path / "x.npy", [1.0, 2, 3])
    for x in ([1, 2, 3], np.load(tmp_path / "x.npy", mmap_mode="r")):
        assert_same(outer(x), (np.array([2, 4, 6]) + X[:3]) - (np.array([1, 4, 9]) + X[:3]))


def test_what_is_broadcast_is_computed_once(fusing):
    fused = po.fuse(lambda a, b: np.sqrt(a) * b)
    a, b = np.arange(5.0)[:, None], X.copy()
    assert_same(fused(a, b), np.sqrt(a) * b)
    first, second = fused.explain(a, b).split("\npass ")[1:]
    assert "over (5, 1)" in first and "sqrt(" in first and "sqrt(" not in second


@pytest.mark.parametrize("length", [24, 2400])
def test_out_may_be_strided_cast_swapped_or_an_input(backend, length, fusing):
    fused = po.fuse(lambda x, y: (x + y, x * y - x))
    x, y = np.linspace(1, 2, length).reshape(-1, 4), np.linspace(3, 4, length).reshape(-1, 4)
    expected = x + y, x * y - x
    makers = [
        lambda: np.empty_like(x),
        lambda: np.empty_like(x, np.float32, order="F"),
        lambda: np.empty((len(x), 8), x.dtype.newbyteorder())[::-1, ::2],
        lambda: np.empty_like(x, np.complex128),
    ]
    for make in makers:
        outs = make(), make()
        got = fused(x, y, out=outs)
        for result, out, value in zip(got, outs, expected, strict=True):
            assert result is out
            np.testing.assert_array_equal(out, value.astype(out.dtype))
    a, b = x.copy(), y.copy()
    assert_same(fused(a, b, out=(a, b)), expected)
    a = x.copy()
    assert_same(fused(a, y, out=(a[:], None)), expected)
    a = x.copy()
    assert_same(fused(a, y, out=(a[::-1], None)), expected)


def test_out_that_overlaps_an_input_gives_numpys_result(fusing):
    fused, x = po.fuse(lambda a, b: a - b), np.arange(5000.0) ** 2
    for out, a, b in [(np.s_[1:], np.s_[:-1], np.s_[1:]), (np.s_[:], np.s_[:], np.s_[:1])]:
        y = x.copy()
        fused(y[a], y[b], out=y[out])
        assert_same(y[out], x[a] - x[b])


def test_a_block_that_warns_is_not_applied_twice_in_place(fusing):
    x = np.arange(3000.0)
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        po.fuse(lambda x: 1 / x + x)(x, out=x)
    assert x[:3].tolist() == [np.inf, 2, 2.5]


@pytest.mark.parametrize("code", REAL_TYPES)
def test_final_reductions_have_the_bits_of_pyopss(backend, code, fusing):
    fused = po.fuse(lambda x: [f(x * x) for f in (np.sum, po.mean, np.min, lambda y: y.max())])
    for length in (1, 255, 5000):
        x = sample(np.random.default_rng(length), length, code, special=False)
        y = po.multiply(x, x)
        assert_same(fused(x), [po.sum(y), po.mean(y), po.min(y), po.max(y)])


@pytest.mark.parametrize("code", "FD")
def test_complex_sums(code, fusing):
    fused = po.fuse(lambda x: (np.sum(x + x), np.mean(x), np.sum(x, axis=0)))
    x = sample(np.random.default_rng(0), 1000, code, special=False)
    assert_same(fused(x), (po.sum(x + x), po.mean(x), po.sum(x)))


@host
def test_long_reductions_do_not_depend_on_threads():
    x = np.random.default_rng(0).standard_normal(9_000_001, np.float32)
    fused = po.fuse(lambda x: (np.sum(x * 3), x.mean()))
    for threads in (1, 4):
        po.set_num_threads(threads)
        assert_same(fused(x), (po.sum(x * 3), po.mean(x)))


def test_reductions_of_nothing_of_nan_and_beyond_the_range(fusing):
    assert_same(po.fuse(lambda x: (x * 2).sum())(np.empty((0, 3))), np.float64(0))
    with pytest.raises(ValueError, match="zero-size"):
        po.fuse(lambda x: (x * 2).max())(np.empty(0))
    assert np.isnan(po.fuse(lambda x: (x * 2).max())(np.array([1, np.nan, 2])))
    huge = np.full(1000, 1e308)
    assert observed(po.fuse(lambda x: x.sum()), huge) == observed(po.sum, huge)


@host
@pytest.mark.parametrize(
    "shape", [(4, 5, 6), (300, 2, 500), (70_000, 1, 2), (1100, 1, 130), (3, 0, 2)]
)
@pytest.mark.parametrize("axis", [0, -1, (0, 2), None])
def test_reductions_along_axes(shape, axis, side):
    rng = np.random.default_rng(0)
    # Over several axes the order of a sum follows the layout, so those values add exactly.
    x = rng.integers(-99, 99, shape) / 8 if axis == (0, 2) else rng.random(shape)
    w = np.arange(1.0, shape[-1] + 1)
    for keepdims in (False, True):
        fused = po.fuse(lambda x, w: np.sum(x * w, axis, keepdims=keepdims))  # noqa: B023
        got, passes = counted(fused, x, w)
        assert_same(got, po.sum(x * w, axis, keepdims=keepdims))
        assert passes or side == "at_once" or not x.size


@host
@pytest.mark.parametrize("code", "?bLefdF")
@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_axis_in_tiles_has_the_bits_of_the_whole(code, axis):
    x = np.moveaxis(
        sample(
            np.random.default_rng(0),
            (1777, max(131, 600 // np.dtype(code).itemsize)),
            code,
            special=False,
        ),
        0,
        axis,
    )
    names = ["sum", "mean"] + ["min", "max"] * (code != "F")
    fused = po.fuse(lambda x: [getattr(np.where(x, x, x), name)(axis) for name in names])
    assert f"along the axes ({axis},)" in fused.explain(x).partition("\npass 1")[2]
    got = fused(x)
    assert_same(got, [getattr(po, name)(x, axis) for name in names])


def test_a_reduction_may_be_used_again(backend, fusing):
    def softmax(x, lib=np):
        e = lib.exp(x - lib.max(x, axis=1, keepdims=True))
        return e / lib.sum(e, axis=1, keepdims=True), lib.sqrt(lib.mean(x * x))

    x, out = X.reshape(4, 6), (np.empty((4, 6)), np.empty(()))
    fused = po.fuse(lambda x: softmax(x))
    assert_same(fused(x), softmax(x, po))
    fused(x, out=out)
    assert_same((out[0], out[1][()]), softmax(x, po))
    assert "along the axes (1,)" in fused.explain(x)


@host
def test_the_plan_cache_is_bounded_and_holds_no_array():
    def function(x, number):
        for bit in f"{number:b}":
            x = x + 1 if bit == "1" else x * 2
        return x

    fused, x, sizes = po.fuse(function), np.ones(5000), []
    for number in range(_native.MAX_PLANS + 50):
        assert_same(fused(x, number), function(x, number))
        sizes.append(_native.counts()["plans"])
    assert _native.MAX_PLANS // 2 < max(sizes) <= _native.MAX_PLANS
    gone = weakref.ref(x)
    del x
    gc.collect()
    assert gone() is None


@host
def test_one_plan_serves_every_size_and_every_value_of_a_number():
    fused = po.fuse(lambda x, s: x * s - x * x)
    fused(np.ones(5000), 0.5)
    plans = _native.counts()["plans"]
    for i in range(20):
        assert counted(fused, np.ones(5000 + i), i + 0.25)[1] == 1
    assert _native.counts()["plans"] == plans


@host
@pytest.mark.parametrize(
    "function",
    [lambda x: np.exp(x) * X[0] + np.sin(x), lambda x: (x * x).sum(), lambda x: (x * x).sum(0)],
    ids=["elementwise", "sum", "sum along an axis"],
)
def test_no_temporary_is_an_array(function):
    fused, x = po.fuse(function), np.ones((1000, 1000), np.float32)
    result = fused(x)
    assert peak_bytes(fused, x) - result.nbytes < 2e6


@host
def test_python_threads_share_one_function(fusing):
    fused = po.fuse(lambda x, s: np.sqrt(x) * s)

    def check(i):
        x = np.arange(20_000 + i, dtype="fdi"[i % 3])
        assert_same(fused(x, i), np.sqrt(x) * i)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(60)))


@host
def test_a_parameter_named_out_is_the_functions_own(fusing):
    def function(x, out):
        out += x * 2
        return "done"

    out = np.ones(24)
    assert po.fuse(function)(X, out=out) == "done"
    assert_same(out, 1 + X * 2)


@host
def test_out_takes_results_that_were_not_fused(side):
    fused, outs = (
        po.fuse(lambda x: (np.cumsum(x), x, 3)),
        (np.empty(24), np.empty(24), np.empty(())),
    )
    assert all(got is out for got, out in zip(fused(X, out=outs), outs, strict=True))
    assert_same(outs, (np.cumsum(X), X, np.array(3.0)))


@host
def test_outs_may_exchange_the_arguments(side):
    a, b = X.copy(), -X
    po.fuse(lambda a, b: (b, a))(a, b, out=(a, b))
    assert_same((a, b), (-X, X))


@host
def test_a_result_is_computed_in_out():
    fused, x, out = po.fuse(lambda x: x * x + 1), np.full(10**6, 3.0), np.zeros(10**6)
    assert peak_bytes(fused, x, out=out) < out.nbytes / 8
    assert (out == 10).all()


@host
def test_a_value_that_is_reduced_in_tiles_is_not_computed_again():
    x = np.ones((600, 600))
    text = po.fuse(lambda x: (x * x).sum(0)).explain(x)
    assert " = sum(t0)" in text and text.count("\npass ") == 1


@host
def test_a_small_call_checks_its_out_as_a_large_one_does():
    fused, x = po.fuse(lambda x: x[::-1] * 2), np.arange(6.0)
    y = fused(x)[::-1] / 2
    for out in (np.empty(6), np.empty(12)[::2], np.empty(6, "f4"), y):
        assert fused(y if out is y else x, out=out) is out
        assert out.tolist() == [10, 8, 6, 4, 2, 0]
    for out, error in ((np.empty(5), ValueError), (np.empty(6, int), TypeError)):
        with pytest.raises(error):
            fused(x, out=out)
    with pytest.raises(ValueError, match="read-only"):
        fused(x, out=np.broadcast_to(x, 6))


@host
def test_a_brief_function_runs_at_once_on_larger_arrays_too():
    fused, x = po.fuse(lambda x: x * x), np.ones(8000)
    assert [counted(fused, x)[1] for _ in range(3)] == [1, 1, 0]
    assert counted(fused, np.ones(40_000))[1] == 1


@host
@pytest.mark.parametrize("way", ["global", "closure", "default", "code"])
def test_an_argument_that_comes_within_reach_later_is_noticed(way):
    text = """
def make(enclosed=None):
    def function(x, default=None):
        y = x * 2 + 1 - 1
        for alias in (GLOBAL, enclosed, default, helper()):
            if isinstance(alias, np.ndarray):
                alias[:] = 0
        return y
    return function
"""
    exec(text, names := {"np": np})
    exec("GLOBAL = None\ndef helper(): return None", names)
    function, x = names["make"](), np.ones(5000)
    fused = po.fuse(function)
    for _ in range(3):
        fused(x)
    if way == "global":
        names["GLOBAL"] = x
    elif way == "closure":
        function.__closure__[0].cell_contents = x
    elif way == "default":
        function.__defaults__ = (x,)
    else:
        names["helper"].__code__, names["OTHER"] = (lambda: OTHER).__code__, x  # noqa: F821
    assert (fused(x) == 2).all() and not x.any()


@host
def test_a_dear_value_that_was_computed_twice_is_kept_the_next_time():
    def function(x):
        gate = np.exp(np.sin(x) * 0.125)
        return np.cumsum(gate * x) * gate

    _native.forget_plans()
    fused = po.fuse(function)
    assert [fused.explain(X).count(" = exp(") for _ in range(2)] == [2, 1]


@host
def test_a_small_operand_is_copied_rather_than_its_large_reader_computed():
    def function(x, bias):
        y = x + bias
        bias += 1
        return y * bias

    x, bias = np.ones((100, 100)), np.arange(100.0)
    got, passes = counted(po.fuse(function), x, bias.copy())
    assert passes == 1
    assert_same(got, function(x, bias))


def test_an_argument_that_is_also_an_attribute_of_the_fused_function():
    @po.fuse
    def clearing(x):
        y = x * 2 + 1
        clearing.buffer[:] = 0
        return y

    clearing.buffer = np.ones(50_000)
    assert (clearing(clearing.buffer) == 3).all()
