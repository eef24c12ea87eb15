"""Stencils in place, rolls, look-ups, and the memory that a time loop takes."""

import os
import subprocess
import sys

import numpy as np
import pytest
from fuse_reference import assert_as_undecorated, assert_same, observed, peak_bytes

import pyops as po
from pyops._fuse import _native

host = pytest.mark.host


def grid(*shape):
    return np.random.default_rng(0).random(shape)


def in_1d(u):
    u[5:-5] = u[:-10] * 0.5 + u[10:] - u[4:-6]


def in_2d(u):
    u[2:-2, 1:-1] += u[:-4, 2:] - u[4:, :-2] * u[1:-3, 1:-1]


def in_3d(u):
    u[1:-1, 1:-1, 1:] = u[:-2, 2:, 1:] + u[2:, :-2, :-1] * 3


def red_and_black(u):
    u[2::2] = u[1:-1:2] + u[:-2:2] * 0.5


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        *[(function, (300_001,)) for function in (in_1d, red_and_black)],
        *[(in_2d, shape) for shape in ((500, 600), (30, 12_000), (20_000, 7), (6, 3000))],
        *[(in_3d, shape) for shape in ((130, 110, 20), (25, 60, 200))],
    ],
)
@pytest.mark.parametrize("threads", [1, 4])
def test_a_stencil_runs_in_place_and_reads_the_old_values(backend, function, shape, threads):
    po.set_num_threads(threads)
    u, before = grid(*shape), _native.counts()["stencils in place"]
    assert assert_as_undecorated(function, u) == 1
    assert _native.counts()["stencils in place"] == before + 1


@host
def test_a_stencil_in_place_takes_no_array():
    u = grid(700, 700)
    assert peak_bytes(po.fuse(in_2d), u) < u.nbytes / 8


@host
@pytest.mark.parametrize("view", [np.transpose, np.flipud, lambda u: u.reshape(8, -1)])
def test_a_stencil_on_any_other_layout(view):
    assert_as_undecorated(lambda u: in_2d(view(u)), grid(600, 600))


@host
def test_a_stencil_warns_once():
    def function(u):
        u[1:] = 1 / u[:-1] + u[1:]

    ours, theirs = (np.arange(-70_000.0, 70_000) for _ in range(2))
    assert observed(po.fuse(function), ours) == observed(function, theirs)
    assert_same(ours, theirs)


@host
def test_a_value_that_is_used_through_shifted_slices_is_computed_once():
    def function(x):
        flux = po.exp(x)
        return 2 * flux[2:] - flux[1:-1] * 3 + flux[:-2]

    assert_as_undecorated(function, grid(9000))
    assert po.fuse(function).explain(grid(9000)).count(" = exp(") == 1


# ---- Rolls


def periodic(z):
    return np.roll(z, 1, 0) + np.roll(z, (-1, 403), (1, 0)) - np.roll(z, -1, -1) * z[0]


@pytest.mark.parametrize("view", [np.asarray, np.transpose, lambda z: z[::-2, 3:]])
def test_rolls_join_a_pass(backend, view):
    z = view(grid(100, 130))
    assert assert_as_undecorated(periodic, z) == 1
    assert "interrupted" not in po.fuse(periodic).explain(z)


def roll_then_write(z):
    old = np.roll(z, 2, 1)
    z += np.roll(z, 1, 0)
    return old


@host
@pytest.mark.parametrize(
    "function",
    [
        roll_then_write,
        lambda z: (np.roll(z, 3, 1) + 1)[5:, ::2] * 2,
        lambda z: (np.roll(z, 3, 1) - z).max(axis=1),
        lambda z: sum(np.roll(z, (i, -i), (0, 1)) for i in range(9)),
        lambda z: np.roll(z * 2, 1, 0)[None] + np.roll(z, 5) + np.roll(z, 1, (0, 1)),
    ],
)
def test_rolls_among_other_things(function):
    assert_as_undecorated(function, grid(100, 130))


# ---- Look-ups


def interpolate(table, places, weights):
    return table[places] * weights + np.take(table, places - 1) * (1 - weights)


@pytest.mark.parametrize("index_code", "bBilI")
@pytest.mark.parametrize("code", "?hfdD")
def test_a_look_up_joins_a_pass(backend, index_code, code):
    rng = np.random.default_rng(0)
    table = rng.integers(0, 9, 200).astype(code)[:: 1 + (code == "f")]
    places = rng.integers(1 if index_code.isupper() else -99, 100, (70, 90), index_code)
    assert_as_undecorated(interpolate, table, places, grid(70, 90).round())
    text = po.fuse(interpolate).explain(table, places, grid(70, 90))
    assert text.rpartition("\npass ")[2].count(" = look_up(") == 2 and "interrupted" not in text


@host
@pytest.mark.parametrize("bad", [50, -51, 2**62])
def test_a_bad_index_raises_at_its_line(bad):
    def function(table, places):
        try:
            values = table[places + 0]
            table[0] = 7
        except IndexError as error:
            return str(error)
        return values

    places = np.zeros(9000, int)
    assert_as_undecorated(function, grid(50), places)
    places[8999] = bad
    assert_as_undecorated(function, grid(50), places)


@host
def test_a_table_may_be_written_from_its_own_look_up():
    def function(table, places):
        table[:] = table[places] + table
        return table[places][1:] * 2

    assert_as_undecorated(function, grid(90_000), np.arange(90_000)[::-1].copy())


# ---- Memory

# glibc then hands each large block back to the system, so only pyops can use one again.
PAGES = """
import resource, numpy as np, pyops as po
@po.fuse
def advance(u, steps):
    for _ in range(steps):
        u = u + 0.1 * (np.roll(u, 1) - u)
    return u
def faults(steps):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    advance(u, steps)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
u = np.ones(250_000)
faults(5)
print(faults(5), faults(105))
"""

# The growth of the peak of resident memory, in kB, for each of some passes.
SCRATCH = """
import numpy as np, pyops as po
def peak():
    return next(int(x.split()[1]) for x in open("/proc/self/status") if x.startswith("VmHWM"))
def stencil(x, out):
    x[4:, 1:] += x[:-4, :-1]
def wide(x, out):
    terms = [po.exp(x * (i / 99)) for i in range(60)]
    total, product = sum(terms), sum(t * t for t in terms)
    del terms
    np.add(total, product, out=out)
def norm(x, out):
    np.divide(x - x.mean(1, keepdims=True), x.std(1, keepdims=True), out=out)
po.set_num_threads(1)
x, out = np.ones((500, 6000)), np.ones((500, 6000))
reductions = lambda x, out: (x * x).var(0), lambda x, out: (x[1:, 1:] * 2).sum()
for f in map(po.fuse, (stencil, wide, norm, *reductions)):
    f(np.random.rand(9, 600), np.ones((9, 600)))
    open("/proc/self/clear_refs", "w").write("5")
    before = peak()
    with np.errstate(all="ignore"):
        f(x, out)
    print(peak() - before)
"""


def numbers_from(code):
    package = os.path.dirname(po.__path__[0])
    settings = {"MALLOC_MMAP_THRESHOLD_": str(1 << 20), "PYTHONPATH": package}
    text = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | settings, text=True
    )
    return [int(word) for word in text.split()]


@host
def test_a_time_loop_takes_no_fresh_pages_after_its_first_steps():
    few, many = numbers_from(PAGES)
    assert many < few + 200  # One array has 488.


@host
def test_a_pass_takes_under_two_megabytes():
    growths = numbers_from(SCRATCH)
    assert len(growths) == 5 and max(growths) < 2000, growths


@host
def test_an_array_that_is_still_referred_to_is_not_used_again():
    def function(u):
        history = []
        for i in range(12):
            u = u * 0.5 + np.roll(u, 1)
            history.append([u[3:], np.asarray(u), memoryview(u), None][i % 4])
        return [np.array(x) for x in history if x is not None]

    assert_as_undecorated(function, grid(50_000))
