"""The arrays and numbers that random programs compute with."""

import functools
import math

import numpy as np

DTYPES = {"?": 2, "i1": 1, "u1": 1, "i4": 2, "i8": 2, "f2": 1, "f4": 5, "f8": 8, "c8": 1, "c16": 1}
LAYOUTS = {"C": 12, "Fortran": 2, "strided": 2, "reversed": 2, "swapped": 1, "read-only": 1}
PYTHON_SCALARS = [0, 1, 2, 3, -1, 7, 300, True, 0.5, 0.1, -2.5, 3.0, -0.0, 1e30, math.inf, math.nan]
NUMPY_SCALARS = [np.True_, np.int8(-3), np.uint8(200), np.int64(5), np.float16(0.3)]
NUMPY_SCALARS += [np.float32(1.7), np.float64(-0.6)]
SCALARS = 2 * PYTHON_SCALARS[:12] + PYTHON_SCALARS[12:] + NUMPY_SCALARS
POOL = 40_000


@functools.cache
def pool(dtype, awkward):
    """Values to cut inputs from. Awkward ones include the ends of the dtype's range."""
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(POOL) < 0.5
    if dtype.kind == "c":
        return pool(f"f{dtype.itemsize // 2}", awkward).repeat(2)[1:-1].view(dtype)
    if dtype.kind == "f":
        values = rng.normal(0, 4, POOL).astype(dtype)
        edges = [0, -0.0, 1, np.nan, np.inf, -np.inf, np.finfo(dtype).max, np.finfo(dtype).tiny]
    else:
        values = rng.integers(0 if dtype.kind == "u" else -9, 10, POOL, dtype)
        edges = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    if awkward:
        values[rng.integers(0, POOL, POOL // 4)] = rng.choice(np.array(edges, dtype), POOL // 4)
    return values


def values(dtype, shape, start, awkward=False):
    return pool(dtype, awkward)[start : start + math.prod(shape)].reshape(shape)


def make(dtype, shape, layout, start, awkward):
    x = values(dtype, shape, start, awkward)
    if layout == "swapped":
        return x.astype(x.dtype.newbyteorder())
    if layout == "strided" and shape:
        return x.repeat(2, axis=-1)[..., ::2]
    x = x.copy("F" if layout == "Fortran" else "C")
    x.flags.writeable = layout != "read-only"
    return x[::-1] if layout == "reversed" and shape else x
