"""Random expressions have the bits, types and warnings of the same calls made one at a time."""

import operator

import numpy as np
import pytest
from fuse_reference import TYPES, assert_same, observed, sample, with_pyopss_names
from sampling import scaled

import pyops as po
from pyops._elementwise.ufuncs import OPERATIONS, UFUNCS

NAMES = [name for name, row in OPERATIONS.items() if row.group != "layout"]
COMMON = ["add", "subtract", "multiply", "divide", "where", "less", "exp", "maximum"]
OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "abs": abs,
    "less": operator.lt,
    "equal": operator.eq,
    "greater_equal": operator.ge,
    "bitwise_xor": operator.xor,
}
CONSTANTS = [2, -1, 0, 300, 0.5, -0.0, 1e30, True, np.float32(1.5), np.int16(3), np.float64(0.1)]
SHAPES = [(), (1,), (7,), (70,), (700,), (5, 3), (3, 1, 40), (2, 300), (0, 3), (2, 2, 2, 2)]


def random_argument(rng, shape, types):
    if rng.random() < 0.15:
        return [1.5, 3, -2.25, False, np.float32(2)][rng.integers(5)]
    if rng.random() < 0.3:
        shape = tuple(1 if rng.random() < 0.4 else n for n in shape[rng.integers(len(shape) + 1) :])
    x = sample(rng, shape, types[rng.integers(len(types))])
    if x.ndim == 0:
        return x
    layouts = [
        lambda: x,
        lambda: x,
        lambda: np.asfortranarray(x),
        lambda: x[::-1].copy()[::-1],
        lambda: np.repeat(x, 2, -1)[..., ::2],
        lambda: x.astype(x.dtype.newbyteorder()),
        lambda: np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(shape),
    ]
    return layouts[rng.integers(len(layouts))]()


def one_at_a_time(name):
    return getattr(po, name)


def as_users_write(name):
    """An operator or NumPy's function, where it means what pyops's does."""
    if name in ("pow", "reciprocal", "fmod", "floor", "ceil", "trunc", "conj", "angle"):
        return getattr(po, name)
    # NumPy's i0 is no ufunc, and stays NumPy's.
    return OPERATORS.get(name) or (name != "i0" and getattr(np, name, None)) or getattr(po, name)


def has_axes(x):
    return isinstance(x, np.ndarray) and x.ndim > 0


def evaluate(steps, results, spelling, args):
    values = list(args)
    for name, operands in steps:
        given = [values[x] if isinstance(x, int) else x[0] for x in operands]
        # Among scalars, an operator or NumPy's function is not pyops's.
        on_arrays = any(isinstance(x, int) and has_axes(values[x]) for x in operands)
        value = (spelling if on_arrays else one_at_a_time)(name)(*given)
        values.append(value[1] if name == "sincos" else value)
    return tuple(values[i] for i in results)


def random_steps(rng, args, count):
    """Steps that pyops takes one at a time. Every one that no other reads is a result."""
    steps, unread = [], set()
    while len(steps) < count:
        name = rng.choice(COMMON if rng.random() < 0.5 else NAMES).item()
        known = len(args) + len(steps)
        operands = [
            (CONSTANTS[rng.integers(len(CONSTANTS))],)
            if i and rng.random() < 0.25
            else int(known - 1 - min(rng.geometric(0.35) - 1, known - 1))
            for i in range(UFUNCS[name].nin)
        ]
        try:
            observed(evaluate, [*steps, (name, operands)], [], one_at_a_time, args)
        except (TypeError, OverflowError):
            continue
        steps.append((name, operands))
        unread = (unread - {x for x in operands if type(x) is int}) | {known}
    return steps, sorted(unread)


def check_tree(seed, types):
    rng = np.random.default_rng(seed)
    shape = SHAPES[rng.integers(len(SHAPES))]
    args = [random_argument(rng, shape, types) for _ in range(3)]
    steps, results = random_steps(rng, args, rng.integers(1, 10))
    expected, warned = observed(evaluate, steps, results, one_at_a_time, args)
    fused = po.fuse(lambda a, b, c: evaluate(steps, results, as_users_write, (a, b, c)))
    warned = with_pyopss_names(warned)
    note = f"seed {seed}: {steps}"
    for _ in range(2):  # The second call finds its plans in the cache.
        got, texts = observed(fused, *args)
        texts = with_pyopss_names(texts)
        assert_same(got, expected, note)
        assert texts == warned or any(x.size == 0 for x in expected), note
        assert texts <= warned, note


@pytest.mark.parametrize("types", ["d", "fd", TYPES])
def test_random_trees(backend, types, fusing):
    for seed in range(scaled(200)):
        check_tree(seed, types)


def test_warnings_name_each_operation_in_order(backend, fusing):
    x = np.full(5000, 1.0)
    x[[10, 3000, 4999]] = 1000, 0, -1
    fused = po.fuse(lambda x: np.exp(x) * np.log(x) + np.tanh(x * 1000))
    assert observed(fused, x)[1] == [
        "overflow encountered in exp",
        "divide by zero encountered in log",
        "invalid value encountered in log",
    ]
    with (
        np.errstate(over="raise"),
        pytest.raises(FloatingPointError, match="overflow encountered in exp"),
    ):
        fused(x)


def test_threads_change_neither_bits_nor_warnings(backend, fusing):
    rng = np.random.default_rng(0)
    x = rng.integers(1, 100, (300, 301), np.int16)[:, ::-1]
    y = rng.random(301, np.float32)
    x[-1, 0] = 0
    fused = po.fuse(lambda x, y: (y / x + 2 * y, np.sum(x * y)))
    expected = observed(lambda: (po.add(po.divide(y, x), 2 * y), po.sum(po.multiply(x, y))))
    for threads in (1, 3):
        po.set_num_threads(threads)
        got = observed(fused, x, y)
        assert_same(got[0], expected[0])
        assert got[1] == expected[1] == ["divide by zero encountered in divide"]
