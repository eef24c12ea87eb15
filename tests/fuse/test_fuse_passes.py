"""What stays in one pass, what is written in place, and how long programs are cut."""

import numpy as np
import pytest
from fuse_reference import assert_as_undecorated, assert_same, counted, peak_bytes

import pyops as po
from pyops._fuse import _native

host = pytest.mark.host
GRID = np.random.default_rng(0).integers(-99, 99, (96, 128)) / 8

ONE_PASS = {
    "slices": lambda x: (x[2:, 1:-1] + x[:-2, 1:-1]) * 0.5 - x[1:-1, 2:],
    "slice of a value": lambda x: (x * 2 + 1)[::-1, 1:] - 3,
    "ellipsis": lambda x: (x * 2)[..., :-1] + 1,
    "new axis": lambda x: (x * 2)[:, None] + x[:, None],
    "transpose": lambda x: (x * 2).T + np.transpose(x),
    "moved axes": lambda x: np.moveaxis(np.expand_dims(x + 1, 0), 0, 2).squeeze() * 2,
    "reshape": lambda x: (x * 2).reshape(4, -1) + x.reshape(4, -1),
    "ravel": lambda x: (x * 2).ravel() + 1,
    "shape and type": lambda x: (y := x * 2) / y.shape[0] + y.ndim + len(y) + y.dtype.itemsize,
    "zeros_like": lambda x: np.zeros_like(x * 2) + np.ones_like(x) * x + np.full_like(x, 3),
    "masks": lambda x: np.where(((x > 0) & ~(x > 5)) | np.isnan(x), x, np.sign(x)),
    "logic": lambda x: np.logical_xor(np.logical_not(x), np.isfinite(x) & np.signbit(x)),
    "casts": lambda x: (x * 2).astype(np.float32).clip(-3, 3).round().copy(),
    "sum": lambda x: (x * x + 1).sum(),
    "two results": lambda x: ((y := x * x) + 1, y - 1),
}


@host
@pytest.mark.parametrize("name", ONE_PASS)
def test_these_do_not_end_a_run(name):
    assert assert_as_undecorated(ONE_PASS[name], GRID) == 1


def test_index_arithmetic_does_not_end_a_run(backend):
    def function(i):
        return ((i // 7) << 3) + (i % 7 >> 1) + (i & 3 ^ 1)

    assert assert_as_undecorated(function, np.arange(-3000, 3000)) == 1


def test_numpys_sinc_is_pyopss(backend, fusing):
    assert_same(po.fuse(lambda x: np.sinc(x * 2))(GRID), po.sinc(GRID * 2))


def test_small_arrays_are_not_postponed_and_have_the_same_bits(backend):
    fused, x = po.fuse(lambda x: np.exp(x) * np.tanh(x)), np.linspace(-3, 3, 4096)
    expected = po.exp(x) * po.tanh(x)
    got, passes = counted(fused, x)
    assert passes == 1
    assert_same(got, expected)
    for length in (1, 8, 4095):
        assert_same(fused(x[:length]), expected[:length])


def assigns(a, b):
    a[1:-1] = (b[2:] + b[:-2]) * 0.5 - b[1:-1]


def adds(a, b):
    a += b * b + 1


def adds_to_a_slice(a, b):
    a[1:-1] += b[2:] * b[:-2]


def assigns_from_itself(a, b):
    a[:] = a * a + b


def passes_out(a, b):
    np.multiply(a + 1, b, out=a)


@host
@pytest.mark.parametrize(
    "update", [assigns, adds, adds_to_a_slice, assigns_from_itself, passes_out]
)
def test_an_update_is_written_straight_into_its_target(update):
    a, b = np.random.default_rng(0).random((2, 500_000))
    assert assert_as_undecorated(update, a, b) == 1
    assert peak_bytes(po.fuse(update), a, b) < a.nbytes / 8


def test_an_update_that_reads_its_neighbours_reads_their_old_values(fusing):
    def function(a):
        old = a[1:] * 2
        a[1:-1] = a[2:] + a[:-2]
        a += a[::-1]
        a[:, :96] -= a[:, :96].T * 2
        a *= a[0] + 1
        return old

    assert_as_undecorated(function, GRID)


def recurrence(x, steps):
    y = x
    for _ in range(steps):
        y = y * 0.5 + x
    return y


def accumulation(x, steps):
    total = np.zeros_like(x)
    for i in range(steps):
        total += x * i
    return total


def new_arrays(x, steps):
    for i in range(steps):
        x = x + np.full(x.shape, i)
    return x


def interruptions(x, steps):
    for _ in range(steps):
        x = x * 0.5 + np.roll(x, 1) * 0.25
    return x


def stencil(x, steps):
    x = x.copy()
    for _ in range(steps):
        x[1:-1] = (x[2:] + x[:-2]) * 0.5
    return x


@host
@pytest.mark.parametrize("loop", [recurrence, accumulation, new_arrays, interruptions, stencil])
def test_memory_does_not_grow_with_the_number_of_iterations(loop):
    x, fused = np.linspace(1, 2, 5000), po.fuse(loop)
    assert assert_as_undecorated(loop, x, 1500)
    fused(x, 300)
    assert peak_bytes(fused, x, 1500) < peak_bytes(fused, x, 300) + 4 * x.nbytes


@host
def test_thousands_of_operations_take_few_passes():
    before = _native.counts()["steps"]
    assert 1 <= assert_as_undecorated(recurrence, np.linspace(1, 2, 5000), 5000) < 100
    assert _native.counts()["steps"] - before >= 10_000


@host
def test_thousands_of_live_values(fusing):
    assert_as_undecorated(lambda x: sum([x * (i + 0.5) for i in range(2000)]), GRID[:5])


@host
def test_hundreds_of_arguments_and_results(fusing):
    arrays = [GRID[0] + i for i in range(300)]
    assert_as_undecorated(lambda *xs: sum(x * x for x in xs), *arrays)
    assert_as_undecorated(lambda *xs: [x * 2 - xs[0] for x in xs], *arrays)


@host
def test_a_value_used_twice_at_each_of_many_levels(fusing):
    def function(x):
        for _ in range(200):
            x = (x + x) * 0.5
        return x[1:].T + 1

    assert_as_undecorated(function, GRID)


@host
def test_many_reductions(fusing):
    def function(x):
        for _ in range(100):
            x = x.max() - x
        return x

    assert_as_undecorated(function, GRID)


@host
@pytest.mark.parametrize("shape", [(96, 128), (3000, 128)])
def test_reductions_along_two_axes_meet_in_one_operation(shape):
    def function(x):
        return (x - x.max(axis=1, keepdims=True)) * (x.min(axis=0, keepdims=True) * 2)

    assert_as_undecorated(function, np.random.default_rng(0).integers(-9999, 9999, shape) / 8)
