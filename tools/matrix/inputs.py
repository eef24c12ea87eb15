"""Inputs that are the same on every machine: made from integer bits, with no arithmetic."""

import hashlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

FLOAT_COUNT = 2048  # of each kind
INTEGER_COUNT = 256
MAX_COMBINATIONS = 2500


def random_bits(seed: str, dtype: DTypeLike, count: int) -> Array:
    """A hash, since NumPy does not promise the same random stream from release to release."""
    data = hashlib.shake_128(seed.encode()).digest(count * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype)


def random_floats(seed: str, dtype: np.dtype[Any], count: int, low: int, high: int) -> Array:
    """Either sign, with 2**low <= |x| < 2**high."""
    info = np.finfo(dtype)
    unsigned = np.dtype(f"u{info.bits // 8}")
    exponent_field = ((1 << info.nexp) - 1) << info.nmant
    exponent = random_bits(f"{seed} exponent", unsigned, count) % (high - low)
    exponent += low + info.maxexp - 1
    rest = random_bits(seed, unsigned, count) & ~unsigned.type(exponent_field)
    values: Array = (rest | exponent << info.nmant).view(dtype)
    return values


def _special(dtype: np.dtype[Any]) -> Array:
    """The most telling come first: operations with many operands take only those."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        return np.array([0, 1, limits.max, limits.min, limits.max - 1, limits.min + 1, 2], dtype)
    info = np.finfo(dtype)
    magnitudes = [0.0, np.inf, 1, info.max, info.smallest_subnormal, 0.5, 2, info.tiny, 2.5, 3, 10]
    magnitudes += [info.eps, 1 - info.epsneg, 1 + info.eps, np.pi, np.pi / 2, 88.75, 103, 709.75]
    magnitudes += [745, 2.0**info.nmant]
    return np.array([np.nan, *(sign * m for m in magnitudes for sign in (1, -1))], dtype)


def _random(seed: str, dtype: np.dtype[Any], count: int) -> Array:
    if dtype.kind == "b":
        return random_bits(seed, np.uint8, 3 * count) > 127
    if dtype.kind != "f":
        return random_bits(seed, dtype, 3 * count)
    anything = random_bits(seed, dtype, count)
    wide = random_floats(f"{seed} wide", dtype, count, -12, 12)
    narrow = random_floats(f"{seed} narrow", dtype, count, -2, 2)
    return np.concatenate([anything, wide, narrow])


@cache
def operands(codes: str) -> tuple[Array, ...]:
    """One array for each type code: special values in combination, then random ones."""
    dtypes = [np.dtype(code) for code in codes]
    parts = [
        part
        for dtype in dtypes
        for part in ([np.finfo(dtype).dtype] * 2 if dtype.kind == "c" else [dtype])
    ]
    count = FLOAT_COUNT if any(part.kind == "f" for part in parts) else INTEGER_COUNT
    each = int(MAX_COMBINATIONS ** (1 / len(parts)))
    grids = np.meshgrid(*(_special(part)[:each] for part in parts))
    columns = (
        np.concatenate([grid.ravel(), _random(f"operand {index}", part, count)])
        for index, (part, grid) in enumerate(zip(parts, grids, strict=True))
    )
    return tuple(
        np.stack([next(columns), next(columns)], axis=1).view(dtype).ravel()
        if dtype.kind == "c"
        else next(columns)
        for dtype in dtypes
    )
