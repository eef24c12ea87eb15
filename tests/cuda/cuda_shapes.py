"""Cases made to reach each kernel and each of its plans, which random ones seldom do."""

import itertools

import gather_reference
import numpy as np
from cuda_libraries import bfloat16
from pool_cases import Case, random_data

LAST = {"channels_last": True}
FAR = 2**30  # a dilation that only the 64-bit kernels take


def _case(rng, function, dtype, shape, sizes, options):
    special = "max" in function or "min" in function or rng.random() < 0.3
    if dtype == "bfloat16":
        x = random_data(rng, shape, "float32", special).astype(bfloat16())
    else:
        x = random_data(rng, shape, dtype, special)
    return Case(function, x, sizes, options)


def pooling_for_each_kernel():
    """Each operation on each size of type, at each width of load and of index."""
    rng = np.random.default_rng(1)
    window = {"stride": 2, "padding": 1}
    for dtype, function in itertools.product(
        ("float16", "bfloat16", "float32"), ("max_pool", "min_pool", "avg_pool")
    ):
        for count in (8, 4, 2, 3):
            yield _case(rng, function, dtype, (2, 5, 4, count), (3, 3), window | LAST)
            yield _case(rng, function, dtype, (3, 5, 3 * count), (3, 3), window)
            yield _case(rng, function, dtype, (3, 4, 3 * count), (2, 2), {})
        yield _case(rng, function, dtype, (2, 5, 4, 8), (2, 2), LAST)
        yield _case(rng, function, dtype, (11, 7, 7), (7, 7), {})
    for dtype, (function, options) in itertools.product(
        ("float16", "bfloat16", "float32", "float64", "int8", "uint16", "int32", "uint64"),
        [("max_pool", {"return_indices": True}), ("avg_pool", {}), ("lp_pool", {"p": 3})],
    ):
        options = {**options, "nan_policy": "omit"}
        far = {"stride": 1, "dilation": (1, FAR), "padding": (1, (0, FAR))}
        for shape in [(2, 5, 4, 8), (2, 5, 4, 3)]:
            yield _case(rng, function, dtype, shape, (3, 3), options | window | LAST)
        for shape in [(2, 5, 7), (2, 5, 16)]:
            yield _case(rng, function, dtype, shape, (3, 3), options | window)
        yield _case(rng, function, dtype, (2, 2, 3), (2, 2), options | far)
        yield _case(rng, function, dtype, (2, 3000), (1500,), options)  # a team of several warps


# shape, kernel, options
PLANS = {
    "fold 2": ((3, 6, 32), (2, 2), {}),
    "fold 2, many blocks": ((45, 21, 44), (2, 2), {}),
    "fold 2, padded rows": ((3, 7, 32), (3, 2), {"padding": (1, 0)}),
    "plain, channels last": ((9, 13, 14, 48), (3, 2), {"stride": 2, "dilation": (1, 3), **LAST}),
    "plain in 3-D": ((3, 5, 6, 8), (2, 3, 2), {"dilation": (2, 1, 1)}),
    "short rows": ((333, 7, 7), (7, 7), {}),
    "short rows, the shortest": ((700, 3), (3,), {}),
    "short rows, the longest of float32": ((19, 512), (512,), {}),
    "short rows, the longest of float16": ((19, 1023), (1023,), {}),
    "fold 4": ((3, 8, 32), (4, 4), {}),
    "fold 8": ((3, 8, 32), (3, 8), {}),
    "fold none, down columns": ((3, 9, 16), (3, 1), {"stride": 1, "padding": (1, 0)}),
    "fold in 3-D": ((2, 4, 5, 16), (2, 3, 2), {"padding": (1, 1, 0)}),
    "windows of whole packs": ((3, 5, 80), (2, 16), {"stride": (1, 24)}),
    "last window short of the row": ((3, 4, 24), (2, 16), {}),
    "last window past the row": ((3, 4, 24), (2, 16), {"ceil_mode": True}),
    "tile of many planes": ((70, 7, 7), (3, 3), {"stride": 1, "padding": 1}),
    "tile of one-pack rows": ((90, 9, 8), (3, 3), {"stride": 2, "padding": "same"}),
    "tile, wide window": ((2, 20, 20), (13, 13), {"stride": 1, "padding": 6}),
    "tiles across a row": ((1, 9, 1048), (2, 5), {"stride": (7, 3), "padding": (0, 4)}),
    "tiles across, dilated": ((8, 1048), (3,), {"stride": 1, "dilation": 7, "padding": 9}),
    "tiles across an odd row": ((1, 4203), (7,), {"stride": 5, "ceil_mode": True}),
    "tile in 3-D": ((2, 5, 6, 16), (3, 2, 3), {"stride": 2, "padding": 1, "dilation": (1, 2, 2)}),
    "teams within a warp": ((37, 7, 7), (7, 7), {"padding": 1}),
    "teams across warps": ((3, 40, 56), (40, 56), {}),
    "teams over rows and planes": ((2, 9, 11, 13), (8, 9, 3), {"stride": 11, "padding": 1}),
    "teams, channels last": ((2, 14, 14, 24), (14, 14), LAST),
    "teams, three channels": ((2, 21, 19, 3), (20, 9), LAST),
    "teams, many odd channels": ((1, 13, 13, 67), (13, 13), LAST),
    "slices": ((2, 2**16 + 8), (2**16 + 8,), {}),
    "slices, odd": ((1, 151, 173), (150, 90), {"stride": 80}),
    "slices, channels last": ((2, 50, 60, 16), (50, 60), LAST),
    "whole axes, padded": ((3, 6, 8), (6, 8), {"padding": ((0, 2), (0, 3))}),
}


def pooling_for_plan(name):
    rng = np.random.default_rng(2)
    shape, kernel, options = PLANS[name]
    for function, dtype, more in [
        ("max_pool", "float16", {}),
        ("avg_pool", "float32", {"count_include_pad": True}),
        ("avg_pool", "float16", {"nan_policy": "omit"}),
        ("min_pool", "float32", {"return_indices": True}),
        ("lp_pool", "float64", {}),
    ]:
        yield _case(rng, function, dtype, shape, kernel, options | more)


def gathers_for_each_kernel():
    """Each width of word, with few axes and with more than the 32-bit kernels take."""
    rng = np.random.default_rng(3)
    for dtype in ("int8", "float16", "int32", "float64", "complex128"):
        table = gather_reference.random_values(rng, (50, 3), dtype)
        cube = gather_reference.random_values(rng, (2,) * 9, dtype)
        for mode, bad_share in [("raise", 0), ("raise", 0.01), ("fill", 0.1)]:
            rows = gather_reference.random_indices(rng, (400,), 50, "int64", bad_share)
            tuples = gather_reference.random_indices(rng, (20, 9), 2, "int32", bad_share)
            yield gather_reference.Case("gather", table, rows, 0, mode, 7)
            yield gather_reference.Case("gather_nd", cube, tuples, 0, mode, 7)
