"""Arguments and arrays as users give them, right and wrong."""

import pickle
import tracemalloc

import numpy as np
import pytest
from gather_reference import unaligned
from pool_cases import FUNCTIONS, Case, check

import pyops as po

IMAGE = np.arange(48, dtype=np.float32).reshape(2, 4, 6)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"kernel": (0, 2)}, ValueError, "kernel must be at least 1"),
        ({"kernel": (2, -1)}, ValueError, "kernel must be at least 1"),
        ({"kernel": (2.0, 2)}, TypeError, "kernel must be an integer"),
        ({"kernel": (True, 2)}, TypeError, "kernel must be an integer"),
        ({"kernel": "22"}, TypeError, "kernel must be an integer"),
        ({"kernel": None}, TypeError, "kernel must be an integer"),
        ({"kernel": ()}, ValueError, "kernel must have 1 to 3"),
        ({"kernel": (1, 1, 1, 1)}, ValueError, "kernel must have 1 to 3"),
        ({"kernel": range(10**30)}, ValueError, "kernel must have 1 to 3"),
        ({"kernel": 2}, ValueError, r"write kernel=\(2, 2\)"),
        ({"kernel": (1, 1, 1), "channels_last": True}, ValueError, "kernel.*4 or more axes"),
        ({"kernel": (5, 2)}, ValueError, "kernel 5 does not fit in axis 1"),
        ({"kernel": (2**64, 2)}, ValueError, "kernel must be at most"),
        ({"kernel": (2**40, 2**40), "padding": "same"}, ValueError, r"kernel.*2\*\*60 taps"),
        ({"kernel": (2**40, 1), "dilation": 2**40}, ValueError, "dilation"),
        ({"stride": 0}, ValueError, "stride must be at least 1"),
        ({"stride": True}, TypeError, "stride must be an integer"),
        ({"stride": (1, 1, 1)}, ValueError, "stride must have one value"),
        ({"stride": 2**63}, ValueError, "stride must be at most"),
        ({"dilation": -1}, ValueError, "dilation must be at least 1"),
        ({"dilation": (1,)}, ValueError, "dilation must have one value"),
        ({"padding": -1}, ValueError, "padding must be at least 0"),
        ({"padding": 0.0}, TypeError, "padding must be an integer"),
        ({"padding": (1, 1, 1, 1)}, ValueError, "padding must have one value"),
        ({"padding": ((0, 1, 1), 0)}, ValueError, "padding for an axis"),
        ({"padding": "reflect"}, ValueError, "padding must be one of"),
        ({"padding": 2}, ValueError, "padding alone"),
        ({"ceil_mode": "false"}, TypeError, "ceil_mode"),
        ({"channels_last": 2}, TypeError, "channels_last"),
        ({"return_indices": None}, TypeError, "return_indices"),
        ({"nan_policy": "raise"}, ValueError, "nan_policy"),
        ({"nan_policy": ["omit"]}, TypeError, "nan_policy"),
        ({"out": [0.0]}, TypeError, "out must be an array"),
        ({"out": np.empty((2, 2, 2), np.float32)}, ValueError, "out has the shape"),
        ({"out": np.empty((2, 2, 3))}, TypeError, "out has the dtype"),
        ({"out": IMAGE[:, :2, :3]}, ValueError, "out overlaps x"),
        ({"out": np.broadcast_to(np.float32(0), (2, 2, 3))}, ValueError, "out is read-only"),
        ({"x": IMAGE.astype(np.complex64)}, TypeError, "x has the dtype complex64"),
        ({"x": IMAGE.astype(object)}, TypeError, "x must have"),
        ({"x": np.ma.masked_less(IMAGE, 3)}, TypeError, "x is a masked array"),
        ({"x": 3.0}, ValueError, "needs x to have 2 or more axes"),
        ({"x": np.empty((2, 0, 4)), "padding": "same"}, ValueError, "axis 1 is empty"),
    ],
)
def test_a_bad_argument_is_named(options, error, message):
    # First the calls that a cache could mistake the bad one for.
    po.max_pool(IMAGE, (2, 2)), po.max_pool(IMAGE, (1, 2)), po.max_pool(IMAGE, (2, 2), stride=1)
    with pytest.raises(error, match=message):
        po.max_pool(**{"x": IMAGE, "kernel": (2, 2)} | options)


def test_a_window_of_padding_alone_is_refused():
    with pytest.raises(ValueError, match="padding alone"):
        po.max_pool([7], 2, dilation=2, padding=1)


def test_a_flat_pair_on_one_axis_shows_how_to_nest_it():
    with pytest.raises(ValueError, match=r"\(\(0, 1\),\)"):
        po.max_pool([1, 2, 3], 2, padding=(0, 1))


@pytest.mark.parametrize("p", [0, -1, np.inf, np.nan, 10**400, "2", True, 2j])
def test_p_is_a_positive_number(p):
    with pytest.raises((TypeError, ValueError), match="p must be"):
        po.lp_pool(IMAGE, (2, 2), p)


def test_adaptive_and_global_arguments_are_checked():
    for size in [(0, 2), (2.0, 2), 2, (1, 1, 1, 1), (2**59 + 1, 1)]:
        with pytest.raises((TypeError, ValueError), match="output_size"):
            po.adaptive_avg_pool(IMAGE, size)
    with pytest.raises(ValueError, match="3 or more axes"):
        po.global_max_pool(IMAGE[0])
    check(Case("adaptive_max_pool", IMAGE, (None, 4)))


def test_an_absurd_result_is_refused_before_it_is_allocated():
    with pytest.raises(ValueError, match="limit"):
        po.adaptive_max_pool(IMAGE, (10**9, 10**9))
    with pytest.raises(ValueError, match="limit"):
        po.avg_pool([1.0], 2**50, stride=1, padding=2**50 - 1)
    with pytest.raises(ValueError, match="shape"):
        po.max_unpool([1], [0], (2**40, 2**40))


def test_a_plane_too_large_to_copy_is_named():
    with pytest.raises(ValueError, match="a dense copy of a plane of x"):
        po.max_pool(np.broadcast_to(1.0, (10**6, 10**6)), (10**5, 10**5))


def test_a_dtypes_metadata_stays_with_its_own_result():
    for metadata in ({"enum": 1}, None, {"enum": 2}):
        dtype = np.dtype("i2", metadata=metadata) if metadata else np.dtype("i2")
        assert po.max_pool(np.ones(2, dtype), 2).dtype.metadata == metadata


def test_arguments_may_be_spelled_in_any_usual_way():
    expected = po.avg_pool(IMAGE, (3, 2), stride=(1, 2), padding="same", nan_policy="omit")
    for kernel, stride, padding in [
        ([3, 2], np.array([1, 2]), " SAME "),
        (np.array([3, 2], np.uint8), (np.int8(1), np.array(2)), np.array([[1, 1], [0, 0]])),
        (range(3, 1, -1), [1, 2], [1, (0, 0)]),
    ]:
        options = {"stride": stride, "padding": padding, "ceil_mode": np.False_}
        np.testing.assert_array_equal(
            po.avg_pool(IMAGE, kernel, nan_policy="Omit", **options), expected
        )
    assert po.max_pool([[1], [5], [2], [0]], 2, channels_last=True).tolist() == [[5], [2]]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_empty_batches_and_channels_work(function):
    sizes = None if "global" in function else (2, 2)
    check(Case(function, np.empty((0, 3, 4, 4), np.float32), sizes))
    check(Case(function, np.empty((2, 0, 4, 4), np.int8), sizes))
    check(Case(function, np.empty((2, 4, 4, 0)), sizes, {"channels_last": True}))


def unaligned_and_read_only(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def channels_last_memory(x):
    return np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)


FORMS = {
    "Fortran order": np.asfortranarray,
    "reversed": lambda x: x[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "sliced": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "unaligned": unaligned,
    "unaligned and read-only": unaligned_and_read_only,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "channels-last memory": channels_last_memory,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_layout_gives_the_result_of_a_clean_array(backend, form):
    x = np.random.default_rng(0).integers(0, 9, (2, 19, 5, 6)).astype(np.float32)
    odd = FORMS[form](x)
    pairs = zip(*(po.max_pool(a, (3, 2), return_indices=True) for a in (odd, x)), strict=True)
    for result, expected in [*pairs, (po.global_avg_pool(odd), po.global_avg_pool(x))]:
        np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(odd, x)

    expected = po.avg_pool(x, (2, 2))
    for source in (x, odd):
        out = FORMS[form](np.zeros_like(expected))
        if out.flags.writeable:
            assert po.avg_pool(source, (2, 2), out=out) is out
            np.testing.assert_array_equal(out, expected)


def test_a_memory_mapped_array_gives_a_plain_one(tmp_path):
    np.save(tmp_path / "x.npy", IMAGE)
    y = po.max_pool(np.load(tmp_path / "x.npy", mmap_mode="r"), (2, 2))
    assert type(y) is np.ndarray
    np.testing.assert_array_equal(y, IMAGE[:, 1::2, 1::2])


@pytest.mark.host
@pytest.mark.parametrize("leading", [(40,), (2, 20), (20, 2)])
def test_a_strided_array_is_copied_a_few_planes_at_a_time(leading):
    x = np.random.default_rng(1).random((*leading, 512, 512), np.float32)[..., ::-1]
    tracemalloc.start()
    y, indices = po.max_pool(x, (64, 64), return_indices=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    np.testing.assert_array_equal(y, x.reshape(*leading, 8, 64, 8, 64).max((-3, -1)))
    np.testing.assert_array_equal(x.ravel()[indices], y)


def test_nothing_is_written_beyond_out(backend):
    x = np.random.default_rng(2).standard_normal((3, 7, 7), np.float32)
    for dtype in (np.float32, np.float16, np.int8):
        for options in ({"stride": 1, "padding": 1}, {"stride": 2}, {}):
            expected = po.max_pool(x.astype(dtype), (3, 3), **options)
            memory = np.full(expected.size + 128, 99, dtype)
            po.max_pool(
                x.astype(dtype), (3, 3), out=memory[64:-64].reshape(expected.shape), **options
            )
            np.testing.assert_array_equal(memory, np.pad(expected.ravel(), 64, constant_values=99))


def test_pooling_raises_no_floating_point_warning():
    with np.errstate(all="raise"):
        assert np.isnan(po.avg_pool([np.inf, -np.inf], 2))
        assert np.add(1.0, np.ones(1)) == 2


def test_the_functions_pickle():
    for name in (*FUNCTIONS, "max_unpool"):
        assert pickle.loads(pickle.dumps(getattr(po, name))) is getattr(po, name)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", ">f4", "uint64"])
def test_unpooling_puts_the_maxima_back(dtype):
    x = np.random.default_rng(3).integers(1, 99, (2, 5, 7)).astype(dtype)
    y, indices = po.max_pool(x, (3, 3), stride=2, padding=1, return_indices=True)
    expected = np.where(np.isin(np.arange(x.size), indices).reshape(x.shape), x, x.dtype.type(0))
    for places in (indices, indices.astype(np.uint8), np.asfortranarray(indices), indices.tolist()):
        result = po.max_unpool(y.astype(dtype), places, x.shape)
        np.testing.assert_array_equal(result, expected, strict=True)


def test_unpooling_names_a_bad_index_among_many_axes():
    ones = np.ones((1,) * 40, int)
    with pytest.raises(IndexError, match="index 1 is out of bounds"):
        po.max_unpool(ones, ones, 1)


def test_unpooling_takes_repeats_scalars_and_empty_arrays():
    assert po.max_unpool([1, 2, 3], [1, 0, 1], 3).tolist() == [2, 3, 0]
    assert po.max_unpool(5, 1, (2,)).tolist() == [0, 5]
    assert po.max_unpool([], [], (0, 4)).shape == (0, 4)


@pytest.mark.parametrize(
    ("indices", "shape", "error", "message"),
    [
        ([0, 4], (2, 2), IndexError, r"index 4 .* size 4, at indices\[1\]"),
        ([-1, 0], (2, 2), IndexError, r"index -1 .* at indices\[0\]"),
        ([0, 0], (0,), IndexError, "index 0 .* size 0"),
        ([0, 2**70], (4,), IndexError, f"index {2**70} "),
        (np.array([0, 2**64 - 1], np.uint64), (4,), IndexError, f"index {2**64 - 1} "),
        ([0.0, 1.0], (4,), TypeError, "indices must be integers"),
        (np.array([True, False]), (4,), TypeError, "indices must be integers"),
        ([0], (4,), ValueError, "indices has the shape"),
        ([0, 1], (-4,), ValueError, "shape must be at least 0"),
        ([0, 1], (4.0,), TypeError, "shape must be an integer"),
    ],
)
def test_unpooling_checks_its_indices_and_shape(indices, shape, error, message):
    with pytest.raises(error, match=message):
        po.max_unpool([1.0, 2.0], indices, shape)
