"""The same-bits sample: every loop of every ufunc, and each route of the other functions.

An output's key starts with the name of its function.
"""

import warnings
from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import Any

import numpy as np

import pyops
from pyops._core import _native
from pyops._elementwise.ufuncs import UFUNCS
from pyops._running.cpu import STATISTICS

from .inputs import Array, operands, random_bits, random_floats

# Shapes and axes: rows and columns, short and long, in one piece and in separate runs.
REDUCED: list[tuple[tuple[int, ...], Any]] = [
    *[((19,), None), ((2500,), None), ((33_001,), None)],
    *[((37, length), 1) for length in (2, 3, 4, 11, 77, 300)],
    *[((2051, width), 0) for width in (2, 3, 8, 13)],
    *[((41, 530), 0), ((300, 70), 0), ((5, 9, 6), 1), ((6, 2, 9, 2), (1, 3))],
    *[(shape, (0, 2)) for shape in [(3, 2, 530), (9, 16, 49)]],
]


def _ufunc_outputs() -> Iterator[tuple[str, Array]]:
    for name, ufunc in UFUNCS.items():
        for types in ufunc.types:
            results = ufunc(*operands(types.partition("->")[0]), signature=types)
            for index, result in enumerate(results if ufunc.nout > 1 else [results]):
                yield f"{name} {types} {index}", result


def _values(code: str, shape: tuple[int, ...]) -> Array:
    dtype, count = np.dtype(code), int(np.prod(shape))
    if dtype.kind == "c":
        return _values(code.lower(), (*shape, 2)).view(dtype)[..., 0]
    if dtype.kind == "f":
        return random_floats("array", dtype, count, -4, 4).reshape(shape)
    if dtype.kind == "b":
        return _values("B", shape) > 250
    return random_bits("array", dtype, count).reshape(shape)


def _pooling_outputs() -> Iterator[tuple[str, Array]]:
    pools: list[Callable[..., Array]] = [pyops.max_pool, pyops.avg_pool, pyops.lp_pool]
    for code, channels_last in product("efdB", (False, True)):
        x, case = _values(code, (2, 5, 19, 37)), f"{code} channels_last={channels_last}"
        for pool, stride in product(pools, (1, 2)):
            result = pool(x, (3, 3), stride=stride, padding=1, channels_last=channels_last)
            yield f"{pool.__name__} {case} stride={stride}", result
        yield f"global_avg_pool {case}", pyops.global_avg_pool(x, channels_last=channels_last)


def _reduction_outputs() -> Iterator[tuple[str, Array]]:
    for code, (shape, axis) in product("?bHiQefdFD", REDUCED):
        x = _values(code, shape)
        names = ["sum", "mean", "var"]
        names += ["max", "argmin", "minmax"] * (code not in "FD")
        names += ["logsumexp", "softmax", "log_softmax"] * (code in "efd" and x.size < 10_000)
        for name in names:
            yield f"{name} {code} {shape} {axis}", np.asarray(getattr(pyops, name)(x, axis))
        yield f"sum {code} {shape} {axis} spaced", np.asarray(pyops.sum(x[..., ::2], axis))
        if code in "efdF":
            gappy = x.copy()
            gappy.flat[5::101] = np.nan
            for name in ["nansum", "nanmean", "nanstd"] + ["nanmin"] * (code != "F"):
                yield f"{name} {code} {shape} {axis}", np.asarray(getattr(pyops, name)(gappy, axis))


def _running_outputs() -> Iterator[tuple[str, Array]]:
    for code, (shape, axis) in product("fd", [((9001,), 0), ((19, 141), 1), ((141, 19), 0)]):
        x, case = _values(code, shape), f"{code} {shape}"
        x.flat[2000:2003] = np.nan, np.finfo(code).max, np.inf
        yield f"nancumsum {case}", pyops.nancumsum(x, axis)
        for name, window in product(STATISTICS, (7, 4200)):
            yield f"{name} {case} {window}", getattr(pyops, name)(x, window, 3, axis, center=True)


def _other_outputs() -> Iterator[tuple[str, Array]]:
    formula = pyops.fuse(lambda x, y: (pyops.exp(-2 * x) / (y * y + 1) - 3, (1 / x - y).sum()))
    for code in "efd":
        x = _values(code, (37, 70))
        quantized = pyops.quantize(x, x.dtype.type(0.125), np.int8(3))
        yield f"quantize {code}", quantized
        yield f"dequantize {code}", pyops.dequantize(quantized, x.dtype.type(0.375), np.int8(3))
        for axis in (0, 1):
            yield f"gather {code} {axis}", pyops.gather(x, _values("B", (50,)) % 37, axis)
        for index, result in enumerate(formula(x, x[::-1])):
            yield f"fuse {code} {index}", np.asarray(result)


def outputs(backend: str) -> dict[str, Array]:
    """The results of that back end's kernels, and of no other's."""
    pyops.set_cpu_capability(backend)
    _native.take_backends_run()
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        parts = _ufunc_outputs(), _pooling_outputs(), _reduction_outputs(), _running_outputs()
        results = dict(chain(*parts, _other_outputs()))
    if (ran := _native.take_backends_run()) != {backend}:
        raise RuntimeError(f"the sample for {backend} ran on {ran}")
    return results
