"""widening_subtract, relu, relu6 and packed int4, against Python's integers."""

from fractions import Fraction

import numpy as np
import pytest
from guard_pages import guarded_pages
from sampling import scaled

import pyops as po


def every(dtype):
    return list(range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1))


def some(dtype):
    """All 256, but for emulated runs."""
    return every(dtype)[:: 256 // scaled(256)]


@pytest.mark.parametrize("a_type", ["int8", "uint8"])
@pytest.mark.parametrize("b_type", ["int8", "uint8"])
def test_widening_subtract_of_all_8_bit_pairs(backend, a_type, b_type):
    a, b = np.array(some(a_type), a_type)[:, None], np.array(every(b_type), b_type)
    expected = [[x - y for y in every(b_type)] for x in some(a_type)]
    for got in (
        po.widening_subtract(a, b),
        po.widening_subtract(*np.meshgrid(a, b, indexing="ij")),
    ):
        assert got.dtype == np.int32
        assert got.tolist() == expected


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_widening_subtract_of_16_bit_extremes_at_every_length(backend, dtype):
    ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max] * 36, dtype)
    for n in range(71):
        assert (
            po.widening_subtract(ends[:n], ends[1 : n + 1]).tolist() == ([-65535, 65535] * 35)[:n]
        )


def test_widening_subtract_takes_python_integers_and_wraps_int32():
    assert po.widening_subtract(np.uint8([0, 255]), 300).tolist() == [-300, -45]
    assert po.widening_subtract([2**31 - 1], [-1]).tolist() == [-(2**31)]
    with pytest.raises(ValueError, match="b holds 2147483648, outside the range of int32"):
        po.widening_subtract(0, 2**31)
    with pytest.raises(TypeError, match="a must hold integers"):
        po.widening_subtract(0.5, 1)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_relu_and_relu6_of_all_8_bit_pairs(backend, dtype):
    values = every(dtype)
    x = np.array(values, dtype)
    for zero_point in some(dtype):
        got = po.relu(x, zero_point)
        assert (got.dtype, got.tolist()) == (dtype, [max(v, zero_point) for v in values])
        for scale in (1 / 16, 4, 12, 2.0**-140):
            six = zero_point + round(6 / Fraction(scale))
            got = po.relu6(x, scale, zero_point)
            assert got.dtype == dtype
            assert got.tolist() == [min(max(v, zero_point), six) for v in values]


def test_relu_and_relu6_of_other_types():
    x = np.float32([-1, 2.5, 7, np.nan])
    np.testing.assert_array_equal(po.relu(x), np.float32([0, 2.5, 7, np.nan]), strict=True)
    np.testing.assert_array_equal(po.relu6(x), np.float32([0, 2.5, 6, np.nan]), strict=True)
    assert po.relu6([-1, 3, 2**40]).tolist() == [0, 3, 6]
    assert po.relu(np.uint64([0, 2**64 - 1]), 2**63 + 1).tolist() == [2**63 + 1, 2**64 - 1]


def test_relu_refuses_bad_parameters():
    with pytest.raises(ValueError, match="zero_point is -1, outside the range of uint8, 0 to 255"):
        po.relu(np.uint8([1]), -1)
    with pytest.raises(TypeError, match="zero_point must be an integer"):
        po.relu(np.uint8([1]), 0.5)
    for scale in (0, np.inf, np.nan, -1, [1, 2]):
        with pytest.raises(ValueError, match="scale must be"):
            po.relu6(np.int8([1]), scale)


# A stored format: every later release must write and read exactly these bytes.
STORED = [
    (True, [-8, 7, -1, 0, 1, -2, 3], b"\x78\x0f\xe1\x03"),
    (True, [[1, 2, 3], [-4, -5, -6]], b"\x21\xc3\xab"),
    (True, [-1], b"\x0f"),
    (False, list(range(16)), b"\x10\x32\x54\x76\x98\xba\xdc\xfe"),
    (False, [15, 0, 9], b"\x0f\x09"),
    (True, [], b""),
]


@pytest.mark.parametrize(("signed", "values", "stored"), STORED)
def test_the_packed_format(backend, signed, values, stored):
    for q in (values, np.array(values, "i1", order="F"), np.array(values, ">i2")):
        packed = po.pack_int4(q, signed=signed)
        assert (packed.dtype, packed.ndim, packed.tobytes()) == (np.uint8, 1, stored)
    for data in (stored, bytearray(stored), list(stored), np.frombuffer(stored, np.int8)):
        unpacked = po.unpack_int4(data, np.size(values), signed=signed)
        assert unpacked.dtype == (np.int8 if signed else np.uint8)
        assert unpacked.tolist() == np.ravel(values).tolist()


@pytest.mark.parametrize("signed", [True, False])
def test_every_byte_and_every_length(backend, signed):
    stored = bytes(byte * 167 % 256 for byte in range(256))
    nibbles = [nibble for byte in stored for nibble in (byte % 16, byte // 16)]
    values = [nibble - 16 if signed and nibble > 7 else nibble for nibble in nibbles]
    for count in [*range(0, 140, 1 if scaled(100) >= 100 else 7), 512]:
        unpacked = po.unpack_int4(stored[: (count + 1) // 2], count, signed=signed)
        assert unpacked.tolist() == values[:count]
        spare = bytes(nibbles[count - 1 : count]) if count % 2 else b""
        assert po.pack_int4(unpacked, signed=signed).tobytes() == stored[: count // 2] + spare


@pytest.mark.host
def test_threads_share_long_arrays(backend):
    po.set_num_threads(3)
    q = np.random.default_rng(0).integers(-8, 8, 1_200_001, np.int8)
    packed = po.pack_int4(q)
    assert np.array_equal(packed[:-1], (q[:-1:2] & 15 | q[1::2] << 4).view(np.uint8))
    assert np.array_equal(po.unpack_int4(packed, q.size), q)
    assert np.array_equal(po.widening_subtract(q[1:], q[:-1]), np.diff(q))


@pytest.mark.host
def test_nothing_is_read_past_the_end(backend):
    """The arrays end where a page that cannot be read begins."""
    page = guarded_pages()
    page[:] = 1
    assert po.pack_int4(page[-7:]).tobytes() == b"\x11\x11\x11\x01"
    assert po.unpack_int4(page[-4:], 7).tolist() == [1, 0, 1, 0, 1, 0, 1]
    for n in range(1, 140):
        assert po.dequantize(page[-n:], 1).tolist() == [1] * n
        assert not po.quantize(page.view(np.float32)[-n:], 1).any()
        assert not po.widening_subtract(page[-n:], page[-n:]).any()
        for step in (1, 2, 3, 4):
            for x in (page, page.view(np.float32)):
                row = x[::-step][:n][::-1]
                assert (po.argmax(row), po.max(row)) == (0, row[0])
                assert po.mean(row) == pytest.approx(row[0], rel=1e-6, abs=0)


def test_int4_refuses_what_it_cannot_hold():
    for q, signed in (
        ([8], True),
        ([-9], True),
        (np.uint8([250]), True),
        ([-1], False),
        (16, False),
    ):
        with pytest.raises(ValueError, match=r"outside the range of u?int4"):
            po.pack_int4(q, signed=signed)
    with pytest.raises(TypeError, match="q must hold integers"):
        po.pack_int4([1.0])
    for count in (2, 5, 2**62):
        with pytest.raises(ValueError, match="bytes, but packed has 2"):
            po.unpack_int4(b"ab", count)
    with pytest.raises(ValueError, match="count must be at least 0"):
        po.unpack_int4(b"", -1)
    with pytest.raises(ValueError, match="packed holds 256"):
        po.unpack_int4([256], 2)
