"""Result types and values against NumPy's, for every pair of dtypes and for Python scalars."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

import pyops as po
from pyops._elementwise.promotion import CONNECTIVES
from pyops._elementwise.specs import SPECS, numpy_ufunc
from pyops._elementwise.ufuncs import LOOPS, UFUNCS
from tools.reference.exact import exact

CODES = "?bBhHiIlLqQefdFD"
INTEGERS = "bBhHiIlLqQ"
SCALARS = [True, 3, 300, -1, 2**63, 2**70, 2.5, 1.5 + 2j]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]

SHARED = [name for name in UFUNCS if numpy_ufunc(name)]
UNARY = [name for name in SHARED if UFUNCS[name].nin == 1]
BINARY = [name for name in SHARED if UFUNCS[name].nin == 2]


def sample(code):
    values = np.array([1, 2, 5, 100, 127])
    return (values + 0.5j * values[::-1] if code in "FD" else values).astype(code)


def outcome(function, *args, **options):
    try:
        with np.errstate(all="ignore"):
            return function(*args, **options)
    except (TypeError, OverflowError) as error:
        return TypeError if isinstance(error, TypeError) else OverflowError


def takes_complex(name):
    return name in CONNECTIVES or any("D" in codes for codes in LOOPS[name])


def expected(name, *args, **options):
    """NumPy's outcome, but for the departures that docs/types.md lists."""
    kinds = {np.asarray(0 if type(x) is int else x).dtype.kind for x in args}
    if "c" in kinds and not takes_complex(name):
        return TypeError
    if name in ("pow", "reciprocal") and kinds <= set("biu"):
        options.setdefault("dtype", np.float64)
    return outcome(getattr(np, name), *args, **options)


def assert_same(found, wanted, context):
    if isinstance(wanted, type) or isinstance(found, type):
        assert found is wanted, context
        return
    assert type(found) is type(wanted) or found.dtype.kind in "iu", context
    assert found.dtype == wanted.dtype, context
    if found.dtype.kind in "biu":
        assert np.array_equal(found, wanted), context
    else:
        # Complex powers lose digits in proportion to the exponent.
        tolerance = np.finfo(found.dtype).eps * (2000 if found.dtype.kind == "c" else 4)
        with np.errstate(all="ignore"):
            close = np.isclose(found, wanted, rtol=tolerance, atol=np.finfo(found.dtype).tiny)
        assert np.all(close | ~(np.isfinite(found) | np.isfinite(wanted))), context


@pytest.mark.host
@pytest.mark.parametrize("name", UNARY)
def test_one_operand(name):
    for x in [*map(sample, CODES), True, 3, 2.5, 1.5 + 2j, [1, 2], np.float32(2)]:
        assert_same(outcome(UFUNCS[name], x), expected(name, x), x)


@pytest.mark.host
@pytest.mark.parametrize("name", BINARY)
def test_every_pair_of_dtypes(name):
    for first, second in itertools.product(CODES, repeat=2):
        a, b = sample(first), sample(second)[::-1]
        assert_same(outcome(UFUNCS[name], a, b), expected(name, a, b), (first, second))


@pytest.mark.host
@pytest.mark.parametrize("name", BINARY)
def test_python_scalars(name):
    for other, scalar in itertools.product([*map(sample, CODES), 2, 2.0], SCALARS):
        if name == "pow" and scalar in (2**63, 2**70):
            continue  # A complex result's phase is then all rounding error.
        for args in ((other, scalar), (scalar, other)):
            assert_same(outcome(UFUNCS[name], *args), expected(name, *args), args)


@pytest.mark.host
@pytest.mark.parametrize("name", ["add", "divide", "less", "hypot", "maximum", "sqrt", "abs"])
def test_dtype_argument(name):
    for code, wanted in itertools.product(CODES, repeat=2):
        args = [sample(code)] * UFUNCS[name].nin
        if wanted not in "FD" or takes_complex(name):
            found = outcome(UFUNCS[name], *args, dtype=wanted)
            assert_same(found, expected(name, *args, dtype=wanted), (code, wanted))


@pytest.mark.host
@pytest.mark.parametrize("name", sorted(set(BINARY) - {"pow"}))
@pytest.mark.parametrize("method", ["reduce", "accumulate"])
def test_reductions(name, method):
    for code in CODES:
        if code not in "FD" or takes_complex(name):
            for x in (sample(code)[:4], sample(code)[:4].reshape(2, 2)):
                found, wanted = (
                    outcome(getattr(ufunc, method), x)
                    for ufunc in (UFUNCS[name], getattr(np, name))
                )
                if (name, method) == ("atan2", "reduce"):
                    # On AVX-512, NumPy's own skips all but the first and last elements.
                    wanted = np.atan2.accumulate(x)[-1]
                assert_same(found, wanted, code)


def test_sum_of_narrow_integers_does_not_wrap():
    x = np.full(1000, 127, np.int8)
    assert po.add.reduce(x) == 127000
    assert po.add.reduce(x, dtype=np.int8) == np.int8(127000 % 256)
    assert po.add.reduce(np.ones(300, bool)) == 300


@pytest.mark.parametrize("name", COMPARISONS)
def test_comparison_with_a_python_int_is_by_value(name):
    compare = {"not_equal": "ne", "less": "lt", "less_equal": "le", "greater": "gt"}
    compare |= {"equal": "eq", "greater_equal": "ge"}
    holds = getattr(int, f"__{compare[name]}__")
    for code in "bBlL":
        low, high = np.iinfo(code).min, np.iinfo(code).max
        values = [low, low + 1, 1, high - 1, high]
        x = np.array(values, code)
        for scalar in (-(2**200), low - 1, low, 1, high, high + 1):
            assert UFUNCS[name](x, scalar).tolist() == [holds(v, scalar) for v in values]
            assert UFUNCS[name](scalar, x).tolist() == [holds(scalar, v) for v in values]
    assert UFUNCS[name](2**80, 2**80 + 1) == holds(2**80, 2**80 + 1)


@pytest.mark.host
def test_comparison_with_a_python_int_in_any_layout():
    x = np.arange(60000).astype(">i2").reshape(-1, 6)[::-1, 1:4]
    for scalar in (100, 40000):
        expected = x.astype(np.int64) < scalar  # Without the cast, NumPy 2.2.0 crashes.
        assert np.array_equal(po.less(x, scalar), expected)
        assert np.array_equal(po.less(x, scalar, out=np.empty(x.shape)), expected)
        kept = po.less(x, scalar, out=np.zeros(x.shape, bool), where=x % 2 == 0)
        assert np.array_equal(kept, expected & (x % 2 == 0))
    assert po.less(np.empty(0, np.uint8), 300).shape == (0,)


@pytest.mark.parametrize(
    "x", [np.array(["a"]), np.array([None]), np.array([1], "m8[s]"), np.array([1], "M8[s]")]
)
def test_other_kinds_are_refused(x):
    for ufunc, other in itertools.product((po.add, po.equal), (x, 1, np.ones(1, np.int8))):
        with pytest.raises(TypeError):
            ufunc(x, other)


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
def test_longdouble_is_refused_not_narrowed(dtype):
    x = np.ones(2, dtype)
    for call in (lambda: po.exp(x), lambda: po.add(x, 1.0), lambda: po.equal(np.ones(2), x)):
        with pytest.raises(TypeError, match="lose precision"):
            call()


def test_a_fixed_input_type_does_not_narrow_later_calls():
    a, b = np.ones(1, np.float32), np.full(1, 1e-10)
    outcome(po.subtract, a, b, signature=(np.float32, None, None))
    assert po.subtract(a, b)[0] == 1 - 1e-10


@pytest.mark.host
def test_bfloat16_gives_float32():
    from ml_dtypes import bfloat16

    x = np.array([0.5, 3, -70000], bfloat16)
    wide = x.astype(np.float32)
    for other in (x, 2, 2.5, np.int8(2), np.float16(2)):
        found = po.multiply(x, other)
        assert found.dtype == np.float32
        assert np.array_equal(found, wide * np.float32(other))
    assert po.tanh(x).tobytes() == po.tanh(wide).tobytes()
    assert po.add(x, np.ones(3)).dtype == np.float64
    assert po.add.reduce(x) == wide.sum()
    assert po.clip(x, 0, 1).tolist() == [0.5, 1, 0]


@pytest.mark.host
def test_clip_and_where_promote_as_numpy_does():
    real = CODES[:-2]
    for first, second in itertools.product(real, [*map(sample, real), 3, 2.5, True]):
        x = sample(first)
        for bounds in ((second, None), (None, second), (second, 100), (np.float16(2), second)):
            assert_same(po.clip(x, *bounds), np.clip(x, *bounds), (first, bounds))
    mask = np.array([True, False, True, False, False])
    for first, second in itertools.product(map(sample, CODES), [*map(sample, CODES), 3, 2.5, 1j]):
        assert_same(po.where(mask, first, second), np.where(mask, first, second), (first, second))


@pytest.mark.parametrize("code", ["B", ">i2", "L", "l", "q"])
def test_clip_with_python_ints_out_of_range(code):
    x = np.array([0, 7, 255], code)
    for low, high in [
        (-1, 300),
        (-(2**70), 9),
        (5, 2**70),
        (None, 256),
        (None, None),
        (1, 9),
        (9, 1),
    ]:
        assert_same(po.clip(x, low, high), np.clip(x, low, high), (low, high))
    with pytest.raises(OverflowError):
        po.clip(x, 2**70, 2**71)


def test_clip_keeps_long_and_long_long_apart():
    assert [po.clip(np.zeros(3, code), 0, 5).dtype.char for code in "qlLQ"] == list("qlLQ")


@pytest.mark.host
def test_comparisons_work_after_a_second_import():
    program = """
import sys, numpy, unittest.mock
with unittest.mock.patch.dict(sys.modules):
    import pyops as first
import pyops as second
x = numpy.int8([1, 5])
print(first.less(x, 3), second.greater(x, 3), second.less(x, 300))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "[ True False] [False  True] [ True  True]\n"


def test_resolve_dtypes_names_a_loop():
    for name, given, wanted in [
        ("add", "bB", "hhh"),
        ("divide", "BB", "ddd"),
        ("less", "bL", "lL?"),
        ("sin", "h", "ff"),
    ]:
        resolved = UFUNCS[name].resolve_dtypes((*map(np.dtype, given), None))
        assert "".join(dtype.char for dtype in resolved) == wanted
        assert wanted in LOOPS[name]
    assert po.add.resolve_dtypes((np.dtype("e"), float, None))[2] == np.float16


def test_every_ufunc_pickles():
    for ufunc in UFUNCS.values():
        assert pickle.loads(pickle.dumps(ufunc)) is ufunc


def test_clip_takes_one_bound_by_place_and_the_other_by_numpys_name():
    assert po.clip([1, 5, 9], 2, a_max=6).tolist() == [2, 5, 6]


OUR_OWN = [name for name, spec in SPECS.items() if spec.widens and not numpy_ufunc(name)]


def own_value(name, x):
    """With every operand x."""
    spec, operands = SPECS[name], [float(x)] * UFUNCS[name].nin
    return spec.numpy_formula(*operands) if spec.numpy_formula else float(exact(name, *operands))


@pytest.mark.parametrize("name", OUR_OWN)
@np.errstate(all="ignore")
def test_what_numpy_lacks_computes_integers_in_float64(name, fusing):
    ufunc, wide = UFUNCS[name], np.complex128 if name == "cis" else np.float64
    fused = po.fuse(lambda x: ufunc(*[x] * ufunc.nin))
    for code in "?" + INTEGERS:
        x = np.array([0, 1, 9, 127]).astype(code)
        args = [x] * ufunc.nin
        # A narrower loop, asked for first, must not be remembered for the calls that follow.
        assert name == "cis" or ufunc(*args, dtype=np.float32).dtype == np.float32
        ufunc(
            *args, out=np.empty(4, wide), signature=("f",) * ufunc.nin + (None,), casting="unsafe"
        )
        wanted = np.array([own_value(name, value) for value in x], wide)
        for found in ufunc(*args), fused(x), ufunc(*args, out=np.empty(4, wide)):
            np.testing.assert_allclose(found, wanted, rtol=1e-14, strict=True)
        assert type(ufunc(*[x[2]] * ufunc.nin)) is type(fused(x[2])) is wide
    assert type(ufunc(*[True] * ufunc.nin)) is wide
    assert ufunc(*[np.float16(0.5)] * ufunc.nin).dtype == ("F" if name == "cis" else "e")


def test_angle_and_sincos_keep_the_types_of_numpys_functions():
    for x in map(sample, INTEGERS):
        assert po.angle(x).dtype == np.angle(x).dtype
        assert [part.dtype for part in po.sincos(x)] == [np.sin(x).dtype, np.cos(x).dtype]
