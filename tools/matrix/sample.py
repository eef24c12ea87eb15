"""The same-bits sample: every loop of every ufunc, and some pooling and reductions."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

import pyops
from pyops import _runtime
from pyops._ufuncs import UFUNCS

from .inputs import Array, operands, random_floats


def _ufunc_outputs() -> Iterator[tuple[str, Array]]:
    for name, ufunc in UFUNCS.items():
        for types in ufunc.types:
            results = ufunc(*operands(types.partition("->")[0]), signature=types)
            for index, result in enumerate(results if ufunc.nout > 1 else [results]):
                yield f"{name} {types} {index}", result


def _window_outputs(x: Array) -> Iterator[tuple[str, Array]]:
    for channels_last in (False, True):
        for pool in (pyops.max_pool, pyops.avg_pool, pyops.lp_pool):
            for stride in (1, 2):
                result = pool(x, (3, 3), stride=stride, padding=1, channels_last=channels_last)
                yield f"{pool.__name__} stride={stride} channels_last={channels_last}", result
        result = pyops.global_avg_pool(x, channels_last=channels_last)
        yield f"global_avg_pool channels_last={channels_last}", result


def _reduction_outputs(x: Array) -> Iterator[tuple[str, Array]]:
    for name in ("sum", "mean", "argmax", "logsumexp", "softmax", "log_softmax"):
        for axis in (1, -1):
            yield f"{name} axis={axis}", getattr(pyops, name)(x, axis=axis)
    yield "sum", np.asarray(pyops.sum(x))


def _array_outputs() -> Iterator[tuple[str, Array]]:
    for dtype in map(np.dtype, "efd"):
        x = random_floats("array", dtype, 2 * 5 * 19 * 37, -4, 4).reshape(2, 5, 19, 37)
        for name, result in chain(_window_outputs(x), _reduction_outputs(x)):
            yield f"{name} {dtype}", result


def outputs(backend: str) -> dict[str, Array]:
    """The results of that back end's kernels, and of no other's."""
    pyops.set_cpu_capability(backend)
    _runtime.take_backends_run()
    with np.errstate(all="ignore"):
        results = dict(chain(_ufunc_outputs(), _array_outputs()))
    if (ran := _runtime.take_backends_run()) != {backend}:
        raise RuntimeError(f"the sample for {backend} ran on {ran}")
    return results
