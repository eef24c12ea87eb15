"""quantize, dequantize and requantize against their formulas."""

from fractions import Fraction

import numpy as np
import pytest
from sampling import scaled

import pyops as po

QUANTIZED = ["int8", "uint8", "int16", "uint16", "int32"]


def saturated(steps, zero_point, dtype):
    """In float64, which holds every sum that does not saturate."""
    level = np.nan_to_num(np.rint(steps).astype(np.float64)) + zero_point
    return np.clip(level, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def quantized(x, scale, zero_point, dtype):
    work = np.float64 if x.dtype.name == "float64" else np.float32
    with np.errstate(all="ignore"):
        return saturated(x.astype(work) / np.asarray(scale).astype(work), zero_point, dtype)


def dequantized(q, scale, zero_point, dtype):
    work = np.float64 if dtype == "float64" else np.float32
    with np.errstate(all="ignore"):
        steps = (q.astype(np.int64) - zero_point).astype(work)
        return (steps * np.asarray(scale).astype(work)).astype(dtype)


def any_integers(rng, shape, dtype):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert np.array_equal(got, expected)


@pytest.mark.parametrize("x_type", ["float16", "float32", "float64", "int32", "int64"])
def test_ties_go_to_even_before_the_zero_point_is_added(backend, x_type):
    x = np.array([1, 3, 5, -1, -3] * 14, x_type)
    for length in range(1, 71):
        assert po.quantize(x[:length], 2, 3).tolist() == ([3, 5, 5, 3, 1] * 14)[:length]


@pytest.mark.parametrize("x_type", ["float32", "float64"])
def test_huge_values_saturate_and_nan_gives_the_zero_point(backend, x_type):
    x = np.array([1e10, -1e10, np.inf, -np.inf, np.nan] * 14, x_type)
    with np.errstate(all="raise"):
        for length in range(1, 71):
            got = po.quantize(x[:length], 0.25, 5, dtype="uint8")
            assert got.tolist() == ([255, 0, 255, 0, 5] * 14)[:length]
        got = po.quantize(x[:5], 0.25, 5, dtype="int32")
    assert got.tolist() == [2**31 - 1, -(2**31), 2**31 - 1, -(2**31), 5]


def test_int32_is_exact_beyond_the_integers_of_float32(backend):
    x = np.float32([1, 2**31, -(2**31), 2**32 - 256])
    assert po.quantize(x, 1, 2**24 + 2, dtype="int32")[0] == 2**24 + 3
    got = po.quantize(x, 1, 1 - 2**31, dtype="int32")
    assert got.tolist() == [2 - 2**31, 1, -(2**31), 2**31 - 255]
    ends = np.int32([2**31 - 1, 1 - 2**31])
    assert po.dequantize(ends, 1, -(2**31)).tolist() == [2**32, 1]
    assert po.dequantize(ends, 1, -(2**31), dtype="float64").tolist() == [2**32 - 1, 1]


@pytest.mark.parametrize("dtype", QUANTIZED)
def test_the_scale_divides_and_is_no_rounded_reciprocal(backend, dtype):
    """The floats around every tie, where x * (1 / scale) can land on the other side."""
    rng = np.random.default_rng(0)
    for x_type in (np.float32, np.float64):
        for scale in np.exp(rng.uniform(-80, 80, scaled(100))):
            ties = ((np.arange(-260, 260) + 0.5) * x_type(scale)).astype(x_type)
            x = np.stack([ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties)])
            assert_same(po.quantize(x, scale, 7, dtype=dtype), quantized(x, scale, 7, dtype))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_one_hard_value_among_easy_ones(backend, dtype):
    """The kernel divides only where a vector holds one, so each must be noticed by itself."""
    rng = np.random.default_rng(5)
    for scale in [
        1e-44,
        1e35,
        *np.exp(rng.uniform(-70, 70, scaled(200))) * (-1) ** rng.integers(2),
    ]:
        ties = ((rng.integers(-140, 260, 100) + 0.5) * np.float32(scale)).astype(np.float32)
        near = (ties.view(np.int32) + rng.integers(-6, 7, 100, np.int32)).view(np.float32)
        near[-8:] = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-45, -0.0, -300 * scale]
        x = np.zeros((100, 65), np.float32)
        x[:, 0] = near
        assert_same(po.quantize(x, scale, 7, dtype=dtype), quantized(x, scale, 7, dtype))


def test_all_float16_inputs(backend):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)[:: 2**16 // scaled(2**16)]
    for dtype in QUANTIZED:
        assert_same(po.quantize(x, 0.3, 9, dtype=dtype), quantized(x, 0.3, 9, dtype))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_all_8_bit_pairs_of_value_and_zero_point(backend, dtype):
    every = list(range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1))
    q = np.array(every, dtype)
    for zero_point in every[:: 256 // scaled(256)]:
        real = po.dequantize(q, 0.375, zero_point)
        assert real.tolist() == [(value - zero_point) * 0.375 for value in every]
        assert_same(po.quantize(real, 0.375, zero_point, dtype=dtype), q)
        exact = [round(Fraction(3 * value, 8)) + zero_point for value in every]
        got = po.requantize(q, 0.375, zero_point, dtype=dtype)
        assert got.tolist() == [min(max(level, every[0]), every[-1]) for level in exact]


@pytest.mark.parametrize("dtype", QUANTIZED)
def test_every_pair_of_types(backend, dtype):
    rng = np.random.default_rng(1)
    scale, zero_point = np.exp(rng.uniform(-9, 2, 70)), any_integers(rng, 70, dtype)
    for axis, s, z in ((None, scale[0], zero_point[0]), (1, scale, zero_point)):
        for real in ("float16", "float32", "float64"):
            x, q = rng.normal(0, 30, (3, 70)).astype(real), any_integers(rng, (3, 70), dtype)
            assert_same(po.quantize(x, s, z, dtype=dtype, axis=axis), quantized(x, s, z, dtype))
            assert_same(po.dequantize(q, s, z, dtype=real, axis=axis), dequantized(q, s, z, real))
        for acc_type in ("int32", "int64", "uint8"):
            acc = any_integers(rng, (3, 70), acc_type) >> rng.integers(0, 30, 70).astype(acc_type)
            expected = saturated(acc.astype(np.float32) * np.float32(s), z, dtype)
            assert_same(po.requantize(acc, s, z, dtype=dtype, axis=axis), expected)


LAYOUTS = [
    lambda x: x,
    np.asfortranarray,
    lambda x: np.flip(np.flip(x).copy()),
    lambda x: np.repeat(x, 2, -1)[..., ::2],
    lambda x: np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0),
    lambda x: np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    lambda x: x.astype(x.dtype.newbyteorder()),
]


def check_along(rng, shape, axis, block):
    def laid_out(array):
        return LAYOUTS[rng.integers(len(LAYOUTS))](array)

    blocks = [*shape[:axis], -(-shape[axis] // (block or 1)), *shape[axis + 1 :]]
    dtype, real = rng.choice(QUANTIZED), rng.choice(["float32", "float64"])
    scale = rng.uniform(0.01, 0.1, blocks if block else shape[axis]).astype(np.float32)
    zero_point = rng.integers(0, 100, scale.shape)
    if block:
        s, z = (p.take(np.arange(shape[axis]) // block, axis) for p in (scale, zero_point))
    else:
        s, z = (p.reshape(-1, *[1] * (len(shape) - axis - 1)) for p in (scale, zero_point))
    scale, zero_point = laid_out(scale), laid_out(zero_point)
    if rng.random() < 0.3:
        zero_point = z = 5
    x = rng.standard_normal(shape).astype(real)
    q = po.quantize(laid_out(x), scale, zero_point, dtype=dtype, axis=axis, block_size=block)
    assert_same(q, quantized(x, s, z, dtype))
    y = po.dequantize(laid_out(q), scale, zero_point, dtype=real, axis=axis, block_size=block)
    assert_same(y, dequantized(q, s, z, real))


def test_along_an_axis_and_in_blocks(backend):
    rng = np.random.default_rng(2)
    for _ in range(scaled(1000)):
        shape = rng.choice([1, 2, 3, 7, 32, 45, 70], rng.integers(1, 4)).tolist()
        block = (None, None, 1, 2, 16, 32, 33, 2**62)[rng.integers(8)]
        check_along(rng, shape, int(rng.integers(len(shape))), block)


@pytest.mark.host
@pytest.mark.parametrize("shape", [(7, 301, 3, 71), (3, 50_001, 3)])
def test_threads_start_in_the_middle_of_a_block(backend, shape):
    po.set_num_threads(3)
    rng = np.random.default_rng(3)
    for axis in range(len(shape)):
        for block in (None, 1, 5, 40):
            check_along(rng, shape, axis, block)


@pytest.mark.parametrize("block", [31, 32, 47, 63, 64, 65, 97, 129, 290])
def test_blocks_of_one_to_a_few_vectors(backend, block):
    rng = np.random.default_rng(block)
    for _ in range(scaled(12)):
        check_along(rng, (2, 3 * block + 5), 1, block)


@pytest.mark.host
def test_bfloat16(backend):
    import ml_dtypes

    rng = np.random.default_rng(4)
    x = rng.normal(0, 30, 70).astype(ml_dtypes.bfloat16)
    for dtype in QUANTIZED:
        assert_same(po.quantize(x, x[0], 3, dtype=dtype), quantized(x, x[0], 3, dtype))
        q = any_integers(rng, 70, dtype)
        assert_same(po.dequantize(q, 0.3, 3, dtype=x.dtype), dequantized(q, 0.3, 3, x.dtype))


@pytest.mark.host
def test_tensors_give_tensors():
    import torch

    x = torch.arange(24.0).reshape(1, 2, 3, 4).to(memory_format=torch.channels_last)
    scale = torch.tensor([0.5, 0.25], dtype=torch.bfloat16)
    q = po.quantize(x, scale, torch.tensor(3), dtype=torch.uint8, axis=1)
    assert q.dtype == torch.uint8
    assert q.is_contiguous(memory_format=torch.channels_last)
    assert torch.equal(po.dequantize(q, scale, 3, dtype=torch.bfloat16, axis=1), x.bfloat16())


def test_scalars_empty_arrays_and_names_of_types():
    assert_same(po.quantize(2.5, 0.5, dtype=" UInt16 "), np.array(5, np.uint16))
    assert_same(po.quantize([], 1, dtype=np.int16), np.zeros(0, np.int16))
    assert_same(po.dequantize(np.zeros((0, 2), "i1"), [1, 2], axis=-1), np.zeros((0, 2), "f4"))
    assert po.dequantize([300, -300], -0.5).tolist() == [-150, 150]


@pytest.mark.parametrize("function", [po.quantize, po.dequantize, po.requantize])
def test_bad_parameters(function):
    x = np.zeros((2, 3), np.int8)
    for scale in (0, -0.0, np.inf, np.nan, 1e-60, 1e60, [1, 0, 1]):
        with pytest.raises(ValueError, match="must be finite and not zero as float32"):
            function(x, scale, axis=1)
    for zero_point in (128, -129, np.uint8(200), [0, 0, 128]):
        with pytest.raises(ValueError, match="outside the range of int8, -128 to 127"):
            function(x, 1, zero_point, axis=1)
    for zero_point in (0.5, True, "0", None):
        with pytest.raises(TypeError, match="zero_point must"):
            function(x, 1, zero_point)
    with pytest.raises(TypeError, match="must hold real numbers"):
        function(x, "1")
    with pytest.raises(ValueError, match="must be a scalar unless axis is given"):
        function(x, [1, 2, 3])
    with pytest.raises(ValueError, match=r"zero_point has the shape \(3,\).*the shape \(2,\)"):
        function(x, [1, 2], [1, 2, 3], axis=0)
    with pytest.raises(np.exceptions.AxisError):
        function(x, 1, axis=2)
    with pytest.raises(ValueError, match="dtype must be one of"):
        function(x, 1, dtype="int64")


def test_bad_blocks_and_data():
    x = np.zeros((2, 5))
    with pytest.raises(ValueError, match="block_size needs an axis"):
        po.quantize(x, 1, block_size=2)
    with pytest.raises(ValueError, match="block_size must be at least 1"):
        po.quantize(x, 1, axis=1, block_size=0)
    with pytest.raises(ValueError, match=r"or have the shape \(2, 3\)"):
        po.quantize(x, np.ones((2, 2)), axis=1, block_size=2)
    with pytest.raises(TypeError, match="x must hold real numbers"):
        po.quantize(x + 1j, 1)
    for function in (po.dequantize, po.requantize):
        with pytest.raises(TypeError, match="must hold integers, not float64"):
            function(x, 1)
    with pytest.raises(ValueError, match="q holds 2147483648, outside the range of int32"):
        po.dequantize([2**31], 1)
