"""The kernels against the plain loops, through the public functions."""

import cuda_shapes
import cuda_standin
import gather_reference
import numpy as np
import pool_cases
import pytest
from cuda_libraries import Interface, bfloat16, on
from gather_reference import unaligned
from sampling import scaled

import pyops as po

pytest_plugins = ["cuda_fixtures"]


def check_random_pooling(cuda, seed, count):
    rng = np.random.default_rng(seed)
    for _ in range(scaled(count)):
        case = pool_cases.random_case(rng)
        if rng.random() < 0.2:
            x = gather_reference.scrambled(rng, case.x)
            case = pool_cases.Case(case.function, x, case.sizes, case.options)
        pool_cases.check(case, cuda.run)


def check_random_gathers(cuda, seed, count):
    for case in gather_reference.cases(seed, scaled(count), gather_reference.DEVICE_TYPES):
        gather_reference.check(case, po, cuda.put, cuda.result)


def unpool_reference(values, indices, shape):
    result = np.zeros(shape, values.dtype)
    for value, index in zip(values.flat, indices.flat, strict=True):
        result.flat[index] = value
    return result


def check_unpool(cuda, values, indices, shape):
    result = cuda.result(po.max_unpool(cuda.put(values), cuda.put(indices), shape))
    expected = unpool_reference(values, indices, shape)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert result.tobytes() == expected.tobytes()


@pytest.mark.host
def test_random_pooling_in_any_schedule(schedule):
    check_random_pooling(Interface(), list(schedule.encode()), 200)


@pytest.mark.host
def test_random_gathers_in_any_schedule(schedule):
    check_random_gathers(Interface(), list(schedule.encode()), 300)


@on()
def test_random_pooling(cuda):
    check_random_pooling(cuda, 5, 40 if cuda.controls else 600)


@on()
def test_random_gathers(cuda):
    check_random_gathers(cuda, 6, 80 if cuda.controls else 1500)


@on()
def test_known_pooling_faults(cuda):
    for name in pool_cases.KNOWN:
        pool_cases.check_known(name, cuda.run)


@on("own", "torch")
def test_repeated_adaptive_windows_are_reduced_once(cuda):
    pool_cases.check_repeated_windows(cuda.run)
    n = 70_000  # more than the indices that a caller may send
    y = cuda.run("adaptive_max_pool", np.arange(n, dtype=np.float32)[None], (n, 1))
    np.testing.assert_array_equal(y, np.full((n, 1), n - 1, np.float32), strict=True)


@on("interface")
@pytest.mark.parametrize("plan", cuda_shapes.PLANS)
def test_every_kernel_plan(cuda, plan):
    for case in cuda_shapes.pooling_for_plan(plan):
        expected = case.expected()
        pool_cases.check(case, cuda.run, expected)
        if cuda.controls:
            cuda.controls.backward, cuda.controls.most_blocks = True, 2
            pool_cases.check(case, cuda.run, expected)
            cuda_standin.reset()


@on("interface")
def test_every_kernel_runs(cuda):
    if cuda.controls:
        cuda_standin.take_idle_kernels()
    for case in cuda_shapes.pooling_for_each_kernel():
        pool_cases.check(case, cuda.run)
    for case in cuda_shapes.gathers_for_each_kernel():
        gather_reference.check(case, po, cuda.put, cuda.result)
        # A reversed `out` is filled by the copy kernel.
        out = cuda.put(np.zeros_like(case.x).T.copy().T[::-1])
        po.gather(cuda.put(case.x), list(range(len(case.x))), out=out)
        assert out.numpy().tobytes() == case.x.tobytes()
    places = np.random.default_rng(4).integers(0, 300, (2,) * 9)
    for indices in (places, places.T):
        check_unpool(cuda, np.arange(512.0).reshape(places.shape), indices, (3, 100))
    if cuda.controls:
        assert cuda_standin.take_idle_kernels() == []


@on("own")
def test_global_pooling_agrees_between_layouts(cuda):
    rng = np.random.default_rng(7)
    for shape in [(2, 8, 33), (2, 5, 6, 8), (1, 16, 3, 4, 5)]:
        x = rng.integers(-99, 99, shape).astype(np.float32)
        axes = tuple(range(2, x.ndim))
        for function, reduce in [("global_max_pool", np.max), ("global_avg_pool", np.mean)]:
            expected = reduce(x, axes, keepdims=True)
            last = cuda.run(function, np.moveaxis(x, 1, -1), channels_last=True)
            np.testing.assert_array_equal(cuda.run(function, x), expected, strict=True)
            np.testing.assert_array_equal(np.moveaxis(last, -1, 1), expected, strict=True)


@on("own")
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_minus_zero_orders_below_zero_unless_indices_are_asked_for(cuda, dtype):
    x = np.array([[-0.0, 0.0, 0.0, -0.0] * 4] * 2).astype(
        bfloat16() if dtype == "bfloat16" else dtype
    )

    def signs(result):
        return np.signbit(result.astype(np.float64)).ravel().tolist()

    for policy in ("propagate", "omit"):
        for stride in (1, 2):
            options = {"stride": (2, stride), "nan_policy": policy}
            assert not any(signs(cuda.run("max_pool", x, (2, 3), **options)))
            assert all(signs(cuda.run("min_pool", x, (2, 3), **options)))
    values, indices = cuda.run("max_pool", x, (2, 2), return_indices=True)
    assert signs(values) == [True, False] * 4
    assert indices.ravel().tolist() == list(range(0, 16, 2))


@on("own")
@pytest.mark.parametrize(
    ("shape", "kernel", "last"),
    [((2**19 + 1,), (2**19 + 1,), False), ((32, 40), (31, 31), False), ((250, 8), (250,), True)],
)
def test_a_long_float32_mean_does_not_drift(cuda, shape, kernel, last):
    x = np.full(shape, 0.1, np.float32)
    mean = cuda.run("avg_pool", x, kernel, stride=1, channels_last=last)
    np.testing.assert_allclose(mean, x.flat[0], rtol=2**-21)


@on("own")
def test_the_mean_of_an_exact_sum_is_correctly_rounded(cuda):
    rng = np.random.default_rng(11)
    for count in (3, 6, 7, 9, 15, 25, 49, 127):
        x = rng.integers(-(2**16), 2**16, (500, count)).astype(np.float32)
        assert cuda.run("avg_pool", x, (count,)).tobytes() == (x.sum(1) / count).tobytes()


@on("own")
def test_a_norm_neither_overflows_nor_underflows(cuda):
    big, small, inf, nan = 2.0**1000, 2.0**-1060, np.inf, np.nan
    windows = [
        ([3 * big, 0, 4 * big], 5 * big),
        ([0, 3 * small, -4 * small], 5 * small),
        ([small, 3, 4], 5),
        ([3, big, small], big),
        ([inf, big, -inf], inf),
        ([inf, nan, 1], nan),
        ([0, -0.0, 0], 0),
    ]
    x, expected = (np.array(column, np.float64) for column in zip(*windows, strict=True))
    np.testing.assert_allclose(cuda.run("lp_pool", x, (3,))[:, 0], expected, rtol=2**-50)
    x = np.array([200, 100, 200], np.uint8)
    np.testing.assert_allclose(cuda.run("lp_pool", x, 3, p=500), 200 * 2 ** (1 / 500), rtol=2**-50)


@on("own")
@pytest.mark.parametrize("p", pool_cases.EXTREME_P)
def test_norms_are_right_for_any_p(cuda, p):
    pool_cases.check_extreme_p(p, cuda.run)


@on("interface")
def test_unaligned_arrays(cuda):
    rng = np.random.default_rng(8)
    x, indices = rng.standard_normal((6, 8)).astype(np.float32), rng.integers(0, 6, 5)
    expected = x.reshape(3, 2, 4, 2).max((1, 3))
    np.testing.assert_array_equal(cuda.run("max_pool", unaligned(x), (2, 2)), expected)
    out = cuda.put(unaligned(np.zeros((5, 8), np.float32)))
    po.gather(cuda.put(unaligned(x)), cuda.put(unaligned(indices)), out=out)
    np.testing.assert_array_equal(out.numpy(), x[indices])


@on("torch")
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_arrays_that_start_between_wide_words(cuda, dtype):
    host = np.random.default_rng(9).standard_normal(6 * 16 + 8).astype(dtype)
    for start in (1, 2, 4):
        x = host[start : start + 96].reshape(6, 16)
        shifted = cuda.put(host)[start : start + 96].view(6, 16)
        np.testing.assert_array_equal(cuda.get(po.gather(shifted, [4, 1])), x[[4, 1]])
        for kernel, stride in [((2, 2), 2), ((3, 3), 1)]:
            expected = po.max_pool(x, kernel, stride=stride)
            out = cuda.put(np.zeros(expected.size + 1, dtype))[1:].view(expected.shape)
            po.max_pool(cuda.put(x), kernel, stride=stride, out=out)
            np.testing.assert_array_equal(cuda.get(out), expected)
            result = po.max_pool(shifted, kernel, stride=stride)
            np.testing.assert_array_equal(cuda.get(result), expected)


@on()
def test_unpool_lets_the_last_value_win(cuda):
    rng = np.random.default_rng(10)
    for dtype, index_type in zip(pool_cases.TYPES, gather_reference.INDEX_TYPES * 2, strict=False):
        values = gather_reference.random_values(rng, (30, 50), dtype)
        indices = rng.integers(0, 120, (50, 30)).astype(index_type).T
        check_unpool(cuda, values, indices, (2, 70))
    check_unpool(cuda, np.zeros((0, 2)), np.zeros((0, 2), np.int64), (3,))
    check_unpool(cuda, np.zeros(0), np.zeros(0, np.int64), (0, 3))


@on("own")
@pytest.mark.parametrize(("bad", "size"), [(6, 6), (-1, 6), (2**32, 6), (0, 0)])
def test_unpool_refuses_a_bad_index_as_the_cpu_does(cuda, bad, size):
    values, indices = np.ones((2, 2)), np.array([[0, bad], [bad, 99]])
    with pytest.raises(IndexError) as on_cpu:
        po.max_unpool(values, indices, (size,))
    for places in (cuda.put(indices), indices.tolist()):
        with pytest.raises(IndexError) as on_gpu:
            po.max_unpool(cuda.put(values), places, (size,))
        assert str(on_gpu.value) == str(on_cpu.value)


@on()
def test_a_bad_index_raises_and_leaves_the_device_usable(cuda):
    x = cuda.put(np.array([10, 20, 30]))
    many = np.zeros(20_000, np.int64)
    many[[4321, 4322, 19_999]] = -4, 5, 3
    for indices, message in [([3], r"index 3 .* indices\[0\]"), (many, r"index -4 .*\[4321\]")]:
        with pytest.raises(IndexError, match=message):
            po.gather(x, cuda.put(np.array(indices)))
        assert cuda.get(po.gather(x, cuda.put(np.array([-3, -1, 2])))).tolist() == [10, 30, 30]


@on("torch")
def test_offsets_past_32_bits(cuda):
    """Only the items that are read are set, so that the stand-in touches little memory."""
    x = cuda.torch.empty((3, 1, 2**30), dtype=cuda.torch.int8, device="cuda")
    x[..., 2**28 - 2 :: 2**28] = 0
    x[..., 2**28 - 1 :: 2**28] = 0
    x[-1, -1, -1] = 7
    for plane in (x, x.view(-1), x.view(6, -1)):
        window = {"dilation": 2**28, "stride": 2**30, "padding": ((1, 0),), "ceil_mode": True}
        values, indices = po.max_pool(plane, (5,), return_indices=True, **window)
        assert cuda.get(values).ravel()[-1] == 7
        assert cuda.get(indices).ravel()[-1] == 3221225471
    indices = cuda.put(np.array([3221225471, -2, 2**31 - 1]))
    assert cuda.get(po.gather(x.view(-1), indices)).tolist() == [7, 0, 0]
    assert cuda.get(po.gather_nd(x, [[2, 0, -1]])).tolist() == [7]


@pytest.mark.gpu
def test_billions_of_elements():
    import torch

    x = torch.zeros((3, 1, 2**30), dtype=torch.int8, device="cuda")
    x[-1, -1, -1] = 7
    for planes in (x, x.view(3 * 2**10, -1)):  # 64-bit arithmetic, and a batch in parts
        values, indices = po.max_pool(planes, (1024,), return_indices=True)
        assert values.sum().item() == values.view(-1)[-1].item() == 7
        assert indices.view(-1)[-1].item() == 3221225471
    assert po.gather(x, [2, 2, 0]).view(3, -1)[:, -1].tolist() == [7, 7, 0]
