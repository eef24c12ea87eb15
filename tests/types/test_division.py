"""floor_divide, remainder and fmod: integers against Python's, and floats against NumPy's bits."""

import itertools
import operator

import numpy as np
import pytest
from fp_modes import MODES, fp_mode
from sampling import scaled

import pyops as po

INTEGERS = "bBhHiIlL"
FLOORED = {"floor_divide": operator.floordiv, "remainder": operator.mod}
EXACT = FLOORED | {"fmod": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1)}


def with_flags(function, *operands):
    raised = set()
    with np.errstate(all="call", call=lambda kind, _: raised.add(kind.split()[0])):
        return function(*operands), raised


def assert_exact(code, pairs):
    """No pair warns. Runs of them stay in the vector code, which one rare pair would leave."""
    a, b = np.array(pairs, code).T.copy()
    for name, exact in EXACT.items():
        found, flags = with_flags(getattr(po, name), a, b)
        assert found.tolist() == list(itertools.starmap(exact, pairs)), name
        assert not flags, name


def near_multiples(code, bits):
    """Dividends of about this many bits, at and beside multiples of divisors of every size."""
    rng, info, pairs = np.random.default_rng(bits), np.iinfo(code), []
    for size in range(1, bits + 1):
        for _ in range(scaled(8)):
            b = int(rng.integers(2 ** (size - 1), 2**size, dtype=np.uint64))
            multiple = (2**bits - 2) // b * b
            pairs += itertools.product((multiple - 1, multiple, multiple + 1), [b])
    signs = list(itertools.product((1, -1) if info.min else (1,), repeat=2))
    return [(s * a, t * b) for s, t in signs for a, b in pairs if info.min <= s * a <= info.max]


@pytest.mark.parametrize("code", INTEGERS)
def test_quotients_beside_an_integer(backend, code):
    most = np.iinfo(code).max.bit_length()
    for bits in {most, *(bits for bits in (24, 48, 49, 50, 51, 52, 53, 54) if bits < most)}:
        assert_exact(code, near_multiples(code, bits))


@pytest.mark.parametrize("mode", MODES)
def test_the_fp_mode_changes_no_integer(backend, mode):
    for code, bits in [("H", 16), ("i", 31), ("l", 49), ("L", 50)]:
        pairs = near_multiples(code, bits)
        with fp_mode(mode):
            assert_exact(code, pairs)


@pytest.mark.parametrize("code", INTEGERS)
def test_integer_warnings_wherever_the_element_is(backend, code):
    least = np.iinfo(code).min
    cases = [(name, 7, 0, 0, {"divide"}) for name in EXACT]
    if least:
        cases += [("floor_divide", least, -1, least, {"overflow"})]
        cases += [(name, least, -1, 0, set()) for name in ("remainder", "fmod")]
    for (name, x, y, result, wanted), place in itertools.product(cases, range(0, 37, 3)):
        a, b, expected = np.full(37, 9, code), np.full(37, 2, code), [EXACT[name](9, 2)] * 37
        a[place], b[place], expected[place] = x, y, result
        found, flags = with_flags(getattr(po, name), a, b, a)
        assert (found.tolist(), flags) == (expected, wanted), (name, place)


def assert_numpys_bits(a, b):
    for name in FLOORED:
        with np.errstate(all="ignore"):
            found, wanted = getattr(po, name)(a, b), getattr(np, name)(a, b)
        same = (found == wanted) & (np.signbit(found) == np.signbit(wanted))
        same |= np.isnan(found) & np.isnan(wanted)
        assert same.all(), (name, a[~same][:3], b[~same][:3])


@pytest.mark.parametrize("code", "efd")
def test_floats_of_any_bits(backend, code):
    size = 2 * scaled(20_000) * np.dtype(code).itemsize
    assert_numpys_bits(*np.frombuffer(np.random.default_rng(0).bytes(size), code).reshape(2, -1))


@pytest.mark.parametrize("code", "efd")
def test_float_quotients_beside_an_integer(backend, code):
    """They run past the size at which NumPy's own steps start to round."""
    rng, count = np.random.default_rng(1), scaled(20_000)
    b = rng.uniform(-2, 2, count).astype(code)
    whole = np.rint(2 ** np.linspace(-2, np.finfo(code).nmant + 4, count))
    a = (b * whole * rng.choice([-1, 1], count)).astype(code)
    with np.errstate(under="ignore"):
        for near in (a, np.nextafter(a, np.inf), np.nextafter(a, -np.inf)):
            assert_numpys_bits(near, b)


@pytest.mark.host
@pytest.mark.parametrize("code", "efd")
def test_special_floats_and_their_warnings(backend, code):
    info = np.finfo(code)
    sizes = np.array([0, info.smallest_subnormal, info.tiny, 0.1, 1, 3, info.max, np.inf], code)
    pairs = np.array(list(itertools.product([*sizes, *-sizes, np.nan], repeat=2)), code)
    assert_numpys_bits(*pairs.T.copy())
    for name, pair in itertools.product(FLOORED, pairs):
        _, wanted = with_flags(getattr(np, name), *pair)
        # These two come from NumPy's steps, and not from its result.
        wanted -= {"underflow", "invalid"} if "overflow" in wanted else {"underflow"}
        assert with_flags(getattr(po, name), *pair)[1] == wanted, (name, pair)


@pytest.mark.route("elementwise.scalar_divisor")
@pytest.mark.parametrize("code", "bBhHiI")
def test_one_divisor_for_all_elements(backend, code):
    """Beside its multiples, where a rounded reciprocal could fall on the wrong side."""
    limits, rng = np.iinfo(code), np.random.default_rng(0)
    divisors = [
        1,
        2,
        3,
        7,
        49,
        limits.max,
        limits.max - 1,
        *rng.integers(1, limits.max, 8).tolist(),
    ]
    for d in divisors + [-d for d in divisors[1:] if limits.min] + [limits.min or 1]:
        multiples = rng.integers(limits.min, limits.max, 60, endpoint=True) // d * d
        x = np.r_[multiples - 1, multiples, multiples + 1, limits.min, limits.max]
        x = np.tile(x.clip(limits.min, limits.max).astype(code), 2)
        expected = [value // d for value in x.tolist()]
        assert po.floor_divide(x, x.dtype.type(d)).tolist() == expected
        for mode in MODES:
            with fp_mode(mode):
                assert po.floor_divide(x, x.dtype.type(d)).tolist() == expected
