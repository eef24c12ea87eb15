"""Vector math for NumPy: accurate, fast, and with the same bits on x86, POWER and Arm."""

import contextlib as _contextlib
import importlib as _importlib
import sys as _sys
import typing as _typing

try:
    _importlib.import_module("pyops._core._native")
except ModuleNotFoundError as _error:
    raise ImportError(
        f"pyops was imported from {__path__[0]}, which has no compiled modules. A source checkout "
        "hides the installed package when Python starts inside it: start Python in another folder, "
        "or install the checkout with `pip install -e .`."
    ) from _error

from pyops._core.pickles import Redirects as _Redirects
from pyops._core.settings import (
    apply_environment as _apply_environment,
    cpu_capabilities,
    cpu_capability,
    get_num_threads,
    set_cpu_capability,
    set_num_threads,
)
from pyops._core.version import __version__
from pyops._elementwise.ufuncs import PUBLIC as _UFUNCS
from pyops._elementwise.wrappers import clip, deinterleave, imag, interleave, real, where

# Loaded on first use, to keep the import quick.
_LAZY_MODULES = {
    "_cli.info": "show_config",
    "_gather": "gather gather_elements gather_nd",
    "_pool": "max_pool min_pool avg_pool lp_pool max_unpool adaptive_max_pool adaptive_avg_pool "
    "global_max_pool global_avg_pool",
    "_reduce": "max min minmax argmax argmin sum mean nanmax nanmin nanargmax nanargmin nansum "
    "nanmean var std nanvar nanstd logsumexp softmax log_softmax",
    "_running": "cumsum nancumsum move_sum move_mean move_var move_std move_min move_max",
    "_quantize": "quantize dequantize requantize widening_subtract relu relu6 pack_int4 "
    "unpack_int4",
    "_fuse": "fuse",
    "_accelerate": "accelerate",
}
_LAZY = {name: module for module, names in _LAZY_MODULES.items() for name in names.split()}
_SUBMODULES = ("cuda", "onnx", "special")

# What pickles call beside the public names: see `pickled_as`.
_FOR_PICKLES = {
    "_plain_chunk": "_core.plain.unwrap",
    "_blank_fused": "_fuse.function._blank",
    "_fused_block": "_fuse.on_dask.block",
    "_restore_fused": "_fuse.function.restore",
    "_restore_pooling_task": "_pool.dask.restore_task",
    "_reduction_step": "_reduce.dask.run_step",
    "_running_step": "_running.dask.run_step",
}

# The modules that pickles of 0.1.0 name and that are gone, and where their names are now.
_OLD_PATHS = {
    "pyops._config": "pyops",
    "pyops._dask": "pyops._pool.dask",
    "pyops._pool.unpool": "pyops",
    "pyops._settings": "pyops",
    "pyops._ufuncs": "pyops.ufuncs",
    "pyops._wrappers": "pyops",
    "pyops.onnx._elementwise": "pyops.onnx",
}

__all__ = [
    "clip",
    "cpu_capabilities",
    "cpu_capability",
    "deinterleave",
    "get_num_threads",
    "imag",
    "interleave",
    "real",
    "set_cpu_capability",
    "set_num_threads",
    "where",
]
for _name in __all__:
    globals()[_name].__module__ = __name__  # for pickles
__all__ += ["__version__", *_UFUNCS, *_LAZY]
globals().update(_UFUNCS)


def __getattr__(name: str) -> _typing.Any:
    if name in _SUBMODULES:
        return _importlib.import_module(f"pyops.{name}")
    path = f"{_LAZY[name]}.{name}" if name in _LAZY else _FOR_PICKLES.get(name)
    if path is None:
        raise AttributeError(f"module 'pyops' has no attribute {name!r}")
    module, _, attribute = path.rpartition(".")
    function = getattr(_importlib.import_module(f"pyops.{module}"), attribute)
    function.__module__ = __name__  # for pickles
    globals()[name] = function
    return function


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY, "cuda", "special"})


_sys.meta_path.append(_Redirects(_OLD_PATHS))
_apply_environment()
# threadpoolctl is optional, and takes other libraries from 3.2 on.
with _contextlib.suppress(ImportError, AttributeError):
    _importlib.import_module("pyops._core.threadpoolctl")
