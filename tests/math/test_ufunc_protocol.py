"""The functions behave as NumPy's ufuncs do."""

import math
import pickle
import tracemalloc

import numpy as np
import pytest
from math_reference import DTYPES, same_bits
from sampling import scaled

import pyops as po
from pyops._elementwise.specs import ALIASES
from pyops._elementwise.ufuncs import UFUNCS

# NumPy's results for these are exact, or correctly rounded.
EXACT = ["add", "subtract", "multiply", "divide", "minimum", "maximum", "fmin", "fmax", "copysign"]


def sample(shape, dtype=np.float64):
    return np.random.default_rng(7).uniform(0.9, 1.1, shape).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shift", [0, 1, 3, 40])
def test_out_may_overlap_the_operands(backend, dtype, shift):
    n = 1500
    ahead, behind = np.s_[shift : n + shift], np.s_[:n]
    pairs = [
        (ahead, behind),
        (behind, ahead),
        (np.s_[n - 1 :: -1], ahead),
        (np.s_[: 2 * n : 2], ahead),
    ]
    pairs += [(np.s_[1 : 2 * n : 2], np.s_[: 2 * n : 2]), (np.s_[: 2 * n : 2], behind)]
    for source, target in pairs:
        for function in (po.exp, po.negative, lambda x, out: po.pow(x, out, out=out)):
            x = sample(2 * n, dtype)
            expected = x.copy()
            expected[target] = function(x[source].copy(), out=x[target].copy())
            function(x[source], out=x[target])
            assert same_bits(x, expected)


def test_sincos_may_write_over_its_operand(backend):
    for place in (0, 1):
        x = sample(50)
        expected, out = po.sincos(x), [np.empty(50), np.empty(50)]
        out[place] = x
        assert same_bits(po.sincos(x, out=tuple(out)), expected)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", EXACT)
def test_reduce_and_accumulate_are_numpys(backend, name, dtype):
    ours, theirs = UFUNCS[name], getattr(np, name)
    x = sample((5, 300), dtype)
    # Sums of these are exact in any order.
    x = np.round(x * 256) / 256
    for data in (x, x[:, ::-1], x[:, ::3], x[:, :2], x.T):
        for axis in (0, 1):
            assert same_bits(ours.reduce(data, axis), theirs.reduce(data, axis))
            assert same_bits(ours.accumulate(data, axis), theirs.accumulate(data, axis))
    assert same_bits(ours.reduceat(x[0], [0, 9, 4]), theirs.reduceat(x[0], [0, 9, 4]))
    assert same_bits(ours.outer(x[0, :9], x[1, :9]), theirs.outer(x[0, :9], x[1, :9]))
    options = {"axis": 1, "where": x > 1, "initial": 1}
    assert same_bits(ours.reduce(x, **options), theirs.reduce(x, **options))


def test_costly_functions_reduce_and_accumulate_in_order(backend):
    x = sample(40)
    for ufunc in (po.pow, po.atan2, po.hypot):
        expected = [x[0]]
        for value in x[1:]:
            expected.append(ufunc(expected[-1], value))
        assert same_bits(ufunc.accumulate(x), expected)
        assert ufunc.reduce(x) == expected[-1]


def test_identities_and_several_axes(backend):
    assert [f.reduce(np.empty(0)) for f in (po.add, po.multiply, po.hypot)] == [0, 1, 0]
    with pytest.raises(ValueError, match="no identity"):
        po.maximum.reduce(np.empty(0))
    x = sample((4, 5, 6))
    assert same_bits(po.minimum.reduce(x, axis=(0, 2)), x.min(axis=(0, 2)))
    with pytest.raises(ValueError, match="not reorderable"):
        po.subtract.reduce(x, axis=None)


@pytest.mark.parametrize("dtype", DTYPES)
def test_reduce_finds_one_nan_anywhere(backend, dtype):
    for position in range(0, 300, 7):
        x = sample(300, dtype)
        x[position] = np.nan
        assert np.isnan([po.minimum.reduce(x), po.maximum.reduce(x), po.add.reduce(x)]).all()
        assert (po.fmin.reduce(x), po.fmax.reduce(x)) == (np.nanmin(x), np.nanmax(x))


def test_add_reduce_is_pairwise(backend):
    x = np.full(max(50_000, scaled(3_000_000)), 0.1, np.float32)
    with np.errstate():  # It restores the buffer's size.
        np.setbufsize(2**22)  # NumPy 2.2 gives any loop one buffer at a time, as it does its own.
        assert po.add.reduce(x) == pytest.approx(x.size * float(x[0]), rel=5e-7)
        assert po.add.reduce(x[::-2]) == pytest.approx(x.size / 2 * float(x[0]), rel=5e-7)


def test_where_leaves_other_elements_alone_and_unread(backend):
    x = np.tile([math.e, -1.0], 50)
    assert po.log(x, where=x > 0, out=np.full(100, 7.0)).tolist() == [1, 7] * 50


def test_at_applies_repeated_indices_in_turn(backend):
    x = np.ones(4)
    po.add.at(x, [0, 0, 2, 0], [1.0, 2, 3, 4])
    po.square.at(x, [2, 2])
    assert x.tolist() == [8, 1, 256, 1]


def test_broadcasting_and_promotion(backend):
    column, row = sample((3, 1), np.float32), sample(4)
    assert same_bits(po.add(column, row), column + row)
    assert po.pow(column, 2).dtype == po.atan2(column, 2.5).dtype == np.float32
    assert po.exp(row, dtype=np.float32).dtype == np.float32
    assert same_bits(po.exp(np.arange(3)), po.exp(np.arange(3.0)))
    assert type(po.exp(1.0)) is np.float64


def test_arrays_as_users_hold_them(backend, tmp_path):
    x = sample((6, 10))
    expected = po.tanh(x)
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for held in (x.tolist(), np.asfortranarray(x), x.astype(x.dtype.newbyteorder()), mapped):
        assert same_bits(po.tanh(held), expected)
    assert po.tanh(np.empty((0, 3))).shape == (0, 3)
    assert same_bits(po.tanh(np.broadcast_to(x[0, 0], 99)), np.full(99, expected[0, 0]))
    assert same_bits(x, mapped)


@pytest.mark.parametrize("bad", ["1.5", None, np.array(["2020"], "M8[Y]")])
def test_what_is_not_a_number_is_refused(bad):
    with pytest.raises(TypeError):
        po.exp(bad)


def test_clip_takes_either_bound_or_none(backend):
    x = np.array([-2.0, 0.5, 7.0])
    assert po.clip(x, 0, 1).tolist() == po.clip(x, a_min=0, a_max=1).tolist() == [0, 0.5, 1]
    assert po.clip(x, None, 1).tolist() == po.clip(x, max=1).tolist() == [-2, 0.5, 1]
    assert po.clip(x, 0, None).tolist() == [0, 0.5, 7]
    assert po.clip(x) is not x
    assert po.clip(x).tolist() == x.tolist()
    assert po.clip(x, 3, 1, out=x) is x
    assert x.tolist() == [1, 1, 1]


def test_ufuncs_pickle_by_name():
    for name, ufunc in UFUNCS.items():
        assert isinstance(ufunc, np.ufunc)
        assert ufunc.__name__ == name
        assert pickle.loads(pickle.dumps(ufunc)) is ufunc
    # Stored pickles must load in every later release.
    assert pickle.loads(b"cpyops\nexp\n.") is po.exp
    assert pickle.loads(b"cpyops._ufuncs\nclip\n.") is UFUNCS["clip"]


def test_older_spellings_are_aliases():
    assert all(getattr(po, alias) is getattr(po, name) for alias, name in ALIASES.items())
    assert (po.arctan2, po.power, po.expit, po.gammaln) == (po.atan2, po.pow, po.sigmoid, po.lgamma)


@pytest.mark.host
def test_out_needs_no_temporary():
    def peak_kilobytes():
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    x, out = np.ones(16_000_000), np.ones(8_000_000)
    with open("/proc/self/clear_refs", "w") as reset:
        reset.write("5")
    before = peak_kilobytes()
    tracemalloc.start()
    po.pow(x[::2], 1.5, out=out[::-1])
    traced = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert traced < 1_000_000
    assert peak_kilobytes() - before < 8000
