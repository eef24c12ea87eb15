"""Every function's ways to read an array, and arrays that carry more than their values."""

import sys

import numpy as np
import pytest

import pyops as po

host = pytest.mark.host

DATA = np.array([1, 2, 7, 4])
HIDDEN = np.array([False, False, True, False])
BIG = 10**16 + 1  # odd, and so not a float64
REDUCTIONS = (
    "max min minmax argmax argmin sum mean nanmax nanmin nanargmax nanargmin nansum nanmean "
    "var std nanvar nanstd logsumexp softmax log_softmax cumsum nancumsum"
)


def computed(result):
    if type(result) is tuple:
        return tuple(map(computed, result))
    return result.compute(scheduler="synchronous") if hasattr(result, "compute") else result


# Each takes DATA, or the same along the last axis, in one of its arguments.
READERS = {name: getattr(po, name) for name in REDUCTIONS.split()} | {
    "move_mean": lambda x: po.move_mean(x, 2, 1),
    "max_pool": lambda x: po.max_pool(x, (2,)),
    "min_pool": lambda x: po.min_pool(x, (2,)),
    "avg_pool": lambda x: po.avg_pool(x, (2,)),
    "lp_pool": lambda x: po.lp_pool(x, (2,)),
    "adaptive_max_pool": lambda x: po.adaptive_max_pool(x, (2,)),
    "adaptive_avg_pool": lambda x: po.adaptive_avg_pool(x, (2,)),
    "global_max_pool": lambda x: po.global_max_pool([[x]]),
    "global_avg_pool": lambda x: po.global_avg_pool([[x]]),
    "max_unpool values": lambda x: po.max_unpool(x, DATA, 8),
    "max_unpool indices": lambda x: po.max_unpool(DATA, x, 8),
    "gather x": lambda x: po.gather(x, [2]),
    "gather indices": lambda x: po.gather(np.arange(8), x),
    "gather_elements x": lambda x: po.gather_elements(x, [2]),
    "gather_elements indices": lambda x: po.gather_elements(np.arange(8), x),
    "gather_nd x": lambda x: po.gather_nd(x, [[2]]),
    "gather_nd indices": lambda x: po.gather_nd(np.ones((8, 8, 8, 8)), x),
    "quantize x": lambda x: po.quantize(x, 1.0),
    "quantize scale": lambda x: po.quantize(DATA, x, axis=0),
    "quantize zero_point": lambda x: po.quantize(DATA, 1.0, x, axis=0),
    "dequantize q": lambda x: po.dequantize(x, 1.0),
    "dequantize scale": lambda x: po.dequantize(DATA, x, axis=0),
    "dequantize zero_point": lambda x: po.dequantize(DATA, 1.0, x, axis=0),
    "requantize acc": lambda x: po.requantize(x, 1.0),
    "requantize multiplier": lambda x: po.requantize(DATA, x, axis=0),
    "widening_subtract a": lambda x: po.widening_subtract(x, 1),
    "widening_subtract b": lambda x: po.widening_subtract(1, x),
    "relu": po.relu,
    "relu6": po.relu6,
    "pack_int4": po.pack_int4,
    "unpack_int4": lambda x: po.unpack_int4(x, 8),
    "interleave a": lambda x: po.interleave(x, 0),
    "interleave b": lambda x: po.interleave(0, x),
    "deinterleave": po.deinterleave,
}
SELECTORS = {
    "clip x": lambda x: po.clip(x, 2, 5),
    "clip min": lambda x: po.clip(DATA - 1, x),
    "clip max": lambda x: po.clip(DATA + 1, 0, x),
    "where condition": lambda x: po.where(x, DATA, 0),
    "where x": lambda x: po.where(HIDDEN, x, 0),
    "where y": lambda x: po.where(HIDDEN, 0, x),
}


class Wrapper:
    def __init__(self, array, **attributes):
        self.array = array
        vars(self).update(attributes)

    def __array__(self, dtype=None, copy=None):
        return self.array


def library(name):
    __import__(name)
    return sys.modules[name]


def masked(values=DATA):
    return np.ma.array(values, mask=HIDDEN)


def lazy(chunks_of, meta=None):
    """A Dask array of DATA whose chunks are made by a function."""
    x = library("dask.array").from_array(DATA, 4)
    return x.map_blocks(chunks_of, meta=chunks_of(DATA)[:0] if meta is None else meta)


def metres(x):
    return library("pint").get_application_registry().Quantity(x, "m")


def astropy_masked(x):
    return library("astropy.utils.masked").Masked(x, HIDDEN)


def labelled(x):
    return library("xarray").DataArray(x)


def series(values, dtype=None):
    return library("pandas").Series(values, dtype=dtype)


def kinds(local, needing_libraries):
    params = [pytest.param(make, id=name) for name, make in local.items()]
    params += [pytest.param(make, id=name, marks=host) for name, make in needing_libraries.items()]
    return pytest.mark.parametrize("make", params)


GAP = [1, 2, None, 4]


def not_refused(functions, x):
    names = []
    for name, function in functions.items():
        try:
            computed(function(x))
        except TypeError as error:
            if "pass " in str(error):
                continue
        names.append(name)
    return names
