"""Dask arrays with awkward chunks, and the comparison of lazy calls with those in memory."""

import warnings

import numpy as np

REALS = "? i1 u2 i8 u8 f2 bfloat16 f4 f4 f8 f8 >f8".split()


def random_array(rng, types, shape=None, oddities=(np.nan, np.inf, -np.inf, -0.0)):
    """Of small integers, which add exactly in any order, and tie often."""
    import ml_dtypes  # noqa: F401

    if shape is None:
        shape = rng.choice([0, 1, 2, 3, 5, 9, 9, 14, 14], rng.choice([0, 1, 1, 2, 2, 2, 3]))
    dtype = np.dtype(str(rng.choice(types)))
    x = np.array(rng.integers(0 if dtype.kind in "bu" else -3, 4, shape)).astype(dtype)
    if dtype.kind == "c":
        x.imag = rng.integers(-3, 4, shape)
    for value in oddities if dtype.kind not in "biu" else ():
        x[rng.random(shape) < rng.choice([0, 0, 0, 0.1, 0.8])] = value
    return x


def uneven(da, rng, x, most_cuts=3):
    """`x` cut at random places, some of them twice, which leaves empty chunks."""
    cuts = [np.sort(rng.integers(0, n + 1, rng.integers(most_cuts + 1))) for n in x.shape]
    return da.from_array(
        x, tuple(tuple(np.diff([0, *c, n]).tolist()) for c, n in zip(cuts, x.shape, strict=True))
    )


def unknown(da, x, axes):
    """The same chunks, whose sizes along these axes Dask does not know."""
    chunks = [(np.nan,) * len(c) if axis in axes else c for axis, c in enumerate(x.chunks)]
    return da.Array(x.dask, x.name, tuple(chunks), meta=x._meta)


def assert_lazy_and_equal(da, lazy, expected):
    if not isinstance(expected, tuple):
        lazy, expected = (lazy,), (expected,)
    for array, got, value in zip(lazy, da.compute(*lazy), expected, strict=True):
        assert isinstance(array, da.Array)
        assert (array.shape, array.dtype) == (value.shape, value.dtype)
        np.testing.assert_array_equal(got, value, strict=True)


def _outcome(call):
    """The results or the error, and the warnings' messages, less the operation that they name."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except ValueError as error:
            return str(error), set()
    return result, {str(each.message).partition(" encountered in ")[0] for each in caught}


def assert_same_outcome(da, function, arrays, lazy_arrays, ulps=0, absolute=0, note=""):
    """The lazy call has the types, shapes, errors, warnings and values of the one in memory."""

    def as_tuple(result):
        return result if isinstance(result, tuple) else (result,)

    def lazily():
        results = as_tuple(function(*lazy_arrays))
        assert all(isinstance(each, da.Array) for each in results), note
        return list(zip(results, da.compute(*results), strict=True))

    expected, warned = _outcome(lambda: as_tuple(function(*arrays)))
    found, warned_lazily = _outcome(lazily)
    assert warned_lazily == warned, note
    if isinstance(expected, str) or isinstance(found, str):
        assert found == expected, note
        return
    for (lazy, got), value in zip(found, expected, strict=True):
        assert (type(got), got.dtype, got.shape) == (type(value), value.dtype, value.shape), note
        assert lazy.dtype == value.dtype, note
        assert all(n != n or n == m for n, m in zip(lazy.shape, value.shape, strict=True)), note
        if value.dtype.name == "bfloat16":
            got, value = got.astype(np.float32), value.astype(np.float32)
        if not ulps or value.dtype.kind not in "fc":
            np.testing.assert_array_equal(got, value, note)
            continue
        bound = ulps * float(np.finfo(value.dtype).eps)
        floor = max(bound * absolute, float(np.finfo(value.dtype).smallest_subnormal))
        np.testing.assert_allclose(got, value, bound, floor, err_msg=note)
