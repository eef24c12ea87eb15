"""Each primitive of the vector layer, on each back end, against its scalar definition."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from conftest import BACKENDS
from vec_probe import FLOATS, INTEGERS, Probe, assert_same, bits, fenced_page, operands

every_type = pytest.mark.parametrize("dtype", INTEGERS + FLOATS, ids=str)
float_types = pytest.mark.parametrize("dtype", FLOATS, ids=str)


@pytest.fixture(params=BACKENDS)
def isa(request):
    with np.errstate(all="ignore"):
        yield request.param


def minimum(a, b):
    """NaN wins, and -0 is below +0."""
    return np.where((a < b) | (a != a) | ((a == b) & np.signbit(a)), a, b)


def maximum(a, b):
    return np.where((a > b) | (a != a) | ((a == b) & np.signbit(b)), a, b)


def to_bfloat16(x):
    """Of the two bfloat16 values around x, the nearer, or else the even one."""
    below, rest = bits(x) >> 16, bits(x) & 0xFFFF
    up = (rest > 0x8000) | ((rest == 0x8000) & (below % 2 == 1))
    return (below + up).astype(np.uint16)


def from_bfloat16(x):
    return (x.astype(np.uint32) << 16).view(np.float32)


def side_by_side(a, b, lanes):
    """One row for each pair of vectors."""
    return np.hstack([a.reshape(-1, lanes), b.reshape(-1, lanes)])


@every_type
def test_arithmetic_and_bit_operations(isa, dtype):
    probe, (a, b) = Probe(isa, dtype), operands(dtype, 2)
    probe.check("add", a + b, a, b)
    probe.check("subtract", a - b, a, b)
    probe.check("multiply", a * b, a, b)
    probe.check("negative", -a, a)
    probe.check("abs", np.abs(a), a)
    probe.check("and", bits(a) & bits(b), a, b)
    probe.check("or", bits(a) | bits(b), a, b)
    probe.check("xor", bits(a) ^ bits(b), a, b)
    probe.check("not", ~bits(a), a)
    probe.check("bit_cast", a.view(np.uint8), a)
    if dtype.kind == "f":
        probe.check("divide", a / b, a, b)
        probe.check("sqrt", np.sqrt(a), a)
        return
    for count in (0, 1, 5, 8 * dtype.itemsize - 1):
        probe.check("<<", a << count, a, argument=count)
        probe.check(">>", a >> count, a, argument=count)
    counts = b & (8 * dtype.itemsize - 1)
    probe.check("<< each", a << counts, a, counts)
    probe.check(">> each", a >> counts, a, counts)
    limits, x, y = np.iinfo(dtype), a.astype(object), b.astype(object)
    probe.check("saturating_add", (x + y).clip(limits.min, limits.max).astype(dtype), a, b)
    probe.check("saturating_subtract", (x - y).clip(limits.min, limits.max).astype(dtype), a, b)


@every_type
def test_min_max_and_clamp_keep_nan_and_order_zeros(isa, dtype):
    probe, (a, b) = Probe(isa, dtype), operands(dtype, 2)
    probe.check("minimum", minimum(a, b), a, b)
    probe.check("maximum", maximum(a, b), a, b)
    probe.check("lesser", np.where(a < b, a, b), a, b)
    probe.check("greater", np.where(a > b, a, b), a, b)
    a, b, c = operands(dtype, 3)
    probe.check("clamp", minimum(maximum(a, b), c), a, b, c)


@float_types
def test_rounding_takes_ties_to_even_and_keeps_the_sign(isa, dtype):
    probe, (x,) = Probe(isa, dtype), operands(dtype, 1)
    x = np.concatenate([x, np.arange(-32, 32, dtype=dtype) / 4])
    ways = {"floor": Fraction.__floor__, "ceil": Fraction.__ceil__, "trunc": int, "rint": round}
    finite = np.isfinite(x)
    exact = [Fraction(value) for value in x[finite].tolist()]
    for name, way in ways.items():
        expected = x.copy()
        expected[finite] = [float(way(value)) for value in exact]
        probe.check(name, np.copysign(expected, x), x)


@float_types
def test_fma_rounds_once_and_keeps_subnormals(isa, dtype):
    probe, info = Probe(isa, dtype), np.finfo(dtype)
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 64)).astype(dtype)
    # What rounding drops from a product is itself a float, and only a fused operation finds it.
    rows = zip(a.tolist(), b.tolist(), (a * b).tolist(), strict=True)
    dropped = [float(Fraction(x) * Fraction(y) - Fraction(product)) for x, y, product in rows]
    probe.check("fma", np.array(dropped, dtype), a, b, -(a * b))
    n, unit = np.arange(64, dtype=dtype), info.smallest_subnormal
    probe.check("fma", (n * n + n) * unit, n * unit, n, n * unit)


@float_types
def test_exponents_mantissas_and_scaling(isa, dtype):
    probe, info, rng = Probe(isa, dtype), np.finfo(dtype), np.random.default_rng(0)
    marks = np.array([1, 1.5, 2**0.5, 2], dtype)
    fractions = [*marks[:3], *np.nextafter(marks[1:], 0), *rng.uniform(1, 2, 10).astype(dtype)]
    exponents = [info.minexp, -1, 0, info.maxexp - 1]
    x = np.array([np.ldexp(fraction, k) for fraction in fractions for k in exponents], dtype)
    for name, least in [("3/4", dtype.type(0.75)), ("root 1/2", dtype.type(0.5**0.5))]:
        mantissa, exponent = np.frexp(x)
        low = mantissa < least
        parts = np.where(low, 2 * mantissa, mantissa), (exponent - low).astype(dtype)
        probe.check(f"parts from {name}", side_by_side(*parts, probe.lanes), x)
    x = rng.choice([-1, 1], 64).astype(dtype) * rng.uniform(1, 2, 64).astype(dtype)
    k = np.linspace(info.minexp, info.maxexp - 1, 64).round().astype(dtype)
    scaled = np.ldexp(x, k.astype(int))
    probe.check("scale_normal", scaled, x, k)
    probe.check("scale_normal by eighths", scaled, x, k + np.arange(64, dtype=dtype) % 8 / 8)


@float_types
@pytest.mark.parametrize("rows", [8, 16, 32, 64, 100])
def test_each_lane_takes_its_own_row_of_a_table(isa, dtype, rows):
    """Entry (i, j) is 16 i + j. The bits of an index above and below the row's are ignored."""
    probe, rng = Probe(isa, dtype), np.random.default_rng(rows)
    row, w = rng.permutation(256) % rows, rng.integers(-5, 6, 256)
    unsigned, modulus = np.dtype(f"u{dtype.itemsize}"), 1 << (rows - 1).bit_length()
    noise = np.frombuffer(rng.bytes(256 * dtype.itemsize), unsigned)

    def check(primitive, low_bit, values):
        index = noise & ~unsigned.type(modulus - 1 << low_bit) | row.astype(unsigned) << low_bit
        expected = np.array(values, dtype).reshape(4, -1, probe.lanes).swapaxes(0, 1)
        probe.check(primitive, expected, index.view(dtype), w.astype(dtype), argument=rows)

    check("columns 1 to 4", 0, [16 * row + j for j in range(1, 5)])
    sums = [sum((16 * row + j + 4 * i) * w**i for i in range(3)) for j in range(4, 8)]
    check("polynomials from 4", 9, sums)


@every_type
def test_comparisons_masks_and_blends(isa, dtype):
    probe, (a, b) = Probe(isa, dtype), operands(dtype, 2)
    weights = np.uint64(1) << np.arange(probe.lanes, dtype=np.uint64)

    def packed(mask):
        return (mask.reshape(-1, probe.lanes) * weights).sum(axis=1)

    comparisons = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
    for symbol, name in comparisons.items():
        probe.check(symbol, packed(getattr(operator, name)(a, b)), a, b)
    a, b, c = operands(dtype, 3)
    probe.check("mask logic", packed((((a < b) & (b < c)) | (a == c)) ^ ~(b == c)), a, b, c)
    probe.check("select", np.where(a < b, bits(c), bits(a)), a, b, c)
    probe.check("keep", np.where(a < b, bits(c), 0), a, b, c)

    one = np.eye(probe.lanes, dtype=dtype)  # so that each lane decides once
    x = np.vstack([one, 1 - one, 0 * one[0], 0 * one[0] + 1])
    probe.check("any zero", (x == 0).any(axis=1), x)
    probe.check("all zero", (x == 0).all(axis=1), x)


@every_type
def test_shuffles(isa, dtype):
    probe = Probe(isa, dtype)
    n = probe.lanes
    a, b = np.random.default_rng(1).permutation(4 * n).astype(dtype).reshape(2, 2, n)
    both = side_by_side(a, b, n)
    probe.check("interleave", np.stack([a, b], axis=-1), a, b)
    probe.check("deinterleave", np.hstack([both[:, 0::2], both[:, 1::2]]), a, b)
    probe.check("reverse", a[:, ::-1], a)
    probe.check("slide 1", both[:, 1 : n + 1], a, b)
    probe.check("slide all but 1", both[:, n - 1 : -1], a, b)
    probe.check("broadcast last", a[:, -1].repeat(n), a)
    probe.check("iota", np.arange(n, dtype=dtype), a[0])
    probe.check("fold add", a.sum(axis=1, dtype=dtype), a)
    one = np.eye(n, dtype=dtype)
    probe.check("fold maximum", np.ones(n, dtype), one)


@every_type
def test_conversions(isa, dtype):
    probe, (a, b) = Probe(isa, dtype), operands(dtype, 2)
    kind, size = dtype.kind, dtype.itemsize
    if size < 8:
        probe.check("widen", a.astype(f"{kind}{2 * size}"), a)
    if size > (4 if kind == "f" else 1):
        probe.check("narrow", side_by_side(a, b, probe.lanes).astype(f"{kind}{size // 2}"), a, b)
    if kind == "f":
        limit = 2.0 ** (8 * size - 1)
        edges = np.resize(np.array([limit, 2 * limit, -limit], dtype), 64)
        x = np.concatenate([a, np.nextafter(edges, 0)])
        signed, unsigned = np.where(abs(x) < limit, x, 0), np.where(abs(x) < 2 * limit, abs(x), 0)
        for name, y in (("signed", signed), ("unsigned", unsigned)):
            whole = [int(value) for value in y.tolist()]
            probe.check(f"to {name}", np.array(whole, f"{'iu'[name == 'unsigned']}{size}"), y)
    elif size >= 4:
        probe.check("to float", a.astype(f"f{size}"), a)


def test_every_16_bit_float_widens_exactly(isa):
    probe, x = Probe(isa, np.uint16), np.arange(1 << 16, dtype=np.uint16)
    probe.check("from_half", x.view(np.float16).astype(np.float32), x)
    probe.check("from_bfloat16", from_bfloat16(x), x)


def test_16_bit_floats_round_to_even_at_every_tie(isa):
    probe = Probe(isa, np.float32)
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    bfloat_ties = np.arange(0x8000, 0x7F800000, 0x10000, dtype=np.uint32)
    around = np.concatenate([bits(ties), bfloat_ties])[:, None] + np.array([-1, 0, 1])
    a = np.append(around.astype(np.uint32).view(np.float32), operands(probe.dtype, 1)[0])
    both = side_by_side(a, -a, probe.lanes).ravel()
    probe.check("to_half", both.astype(np.float16), a, -a)
    got = probe.into(np.empty(both.size, np.uint16), "to_bfloat16", a.size, a, -a)
    expected = np.where(both != both, both, from_bfloat16(to_bfloat16(both)))
    assert_same(from_bfloat16(got), expected, "to_bfloat16")


@every_type
def test_loads_and_stores_need_no_alignment(isa, dtype):
    probe, x = Probe(isa, dtype), operands(dtype, 1)[0][:64]
    for offset in (1, 4, 8, 13):
        source, target = np.zeros((2, x.nbytes + 32), np.uint8)
        source[offset : offset + x.nbytes] = x.view(np.uint8)
        probe.into(target[16 - offset :], "copy", x.size, source[offset:])
        assert target.tobytes() == bytes(16 - offset) + x.tobytes() + bytes(16 + offset)


def elements_in_memory(dtype):
    """The element types that probe.cpp loads into lanes of `dtype`."""
    names = ["int8", "uint8", "uint16"] if dtype.kind == "i" and dtype.itemsize > 1 else []
    if dtype.kind == "f":
        names = ["float16", "bfloat16", "float32", "uint8", "int16", "int32"]
    return {"lanes": dtype} | {name: np.dtype(name.replace("bfloat", "uint")) for name in names}


@every_type
def test_whole_and_partial_vectors_touch_only_their_own_bytes(isa, dtype):
    probe, page, rng = Probe(isa, dtype), fenced_page(), np.random.default_rng(2)
    n = probe.lanes
    for name, element in elements_in_memory(dtype).items():
        values = np.frombuffer(rng.bytes((n + 1) * element.itemsize), element)
        lanes = (from_bfloat16(values) if name == "bfloat16" else values).astype(dtype)
        short = name in ("float16", "bfloat16")
        stores = dtype.itemsize == 4 if short else (element.kind == "f") == (dtype.kind == "f")
        counts = range(n + 1) if name == "lanes" else (0, 1, n - 1)
        for verb, count in [*((" part ", count) for count in counts), (" ", n)]:
            size = count * element.itemsize
            for start in (0, page.size - size):  # against each fence in turn
                place = page[start:][:size].view(element)
                place[:] = values[:count]
                got = probe.into(np.empty(n, dtype), f"load{verb}{name}", count, place, values[n:])
                assert_same(got, np.where(np.arange(n) < count, lanes[:n], lanes[n]), name)
                if stores:
                    page[:] = 0
                    probe.into(place, f"store{verb}{name}", count, lanes)
                    back = (from_bfloat16(place) if name == "bfloat16" else place).astype(dtype)
                    assert_same(back, lanes[:count], f"store{verb}{name}")
                    place[:] = 0
                    assert not page.view(np.uint64).any()
