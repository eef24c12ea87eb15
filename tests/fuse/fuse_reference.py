"""Comparing a fused function with the same pyops calls made one at a time."""

import warnings

import numpy as np

REAL_TYPES = "?bBhHiIlLefd"
TYPES = REAL_TYPES + "FD"


def sample(rng, shape, code, special=True):
    """Everyday values, and with `special` a few that make operations warn."""
    dtype = np.dtype(code)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        x = np.asarray(rng.integers(max(info.min, -9), 10, shape, dtype))
        rare = [info.min, info.max]
    else:
        x = rng.uniform(-3, 3, shape)
        x = np.asarray(x + 1j * rng.uniform(-3, 3, shape) if dtype.kind == "c" else x, dtype)
        rare = [0, -0.0, np.inf, -np.inf, np.nan, np.finfo(dtype).max, np.finfo(dtype).tiny]
    for _ in range(rng.integers(3) if special and x.size else 0):
        x.flat[rng.integers(x.size)] = rare[rng.integers(len(rare))]
    return x


def observed(function, *args, **kwargs):
    """What `function` returns, and the text of each warning."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn"):
        warnings.simplefilter("always")
        result = function(*args, **kwargs)
    return result, [str(warning.message) for warning in caught]


def assert_same(got, expected, note=""):
    """The same type, dtype, shape and bits, but for the payloads of NaNs."""
    assert type(got) is type(expected), note
    if isinstance(expected, tuple):
        for pair in zip(got, expected, strict=True):
            assert_same(*pair, note)
        return
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), note
    if expected.dtype.kind == "c":
        assert_same((got.real, got.imag), (expected.real, expected.imag), note)
        return
    got, expected = np.asarray(got), np.asarray(expected)
    bits = f"u{expected.itemsize}"
    same = (got.view(bits) == expected.view(bits)) | ((got != got) & (expected != expected))
    assert same.all(), f"{note}: {got[~same][:3]} for {expected[~same][:3]}"


def kernels_run(fused, *args, **kwargs):
    """The result; each kernel's name and types as it ran; whether any array was copied."""
    log = []
    result = fused._call(args, kwargs, log)
    return result, [k for kernels, _ in log for k in kernels], any(any(b) for _, b in log)
