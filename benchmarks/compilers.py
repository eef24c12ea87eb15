"""A formula as numexpr, Numba, JAX and a C compiler run it, each on one core."""

import ctypes
import functools
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import pyops as po
from benchmarks.formulas import Case
from pyops._cli.bench.timing import Contenders

# The macro has glibc declare its vector math functions. Sums may be reordered, by their pragmas.
C_FLAGS = "-O3 -march=native -fno-math-errno -fno-trapping-math -fopenmp-simd -D__FAST_MATH__"
_FUNCTIONS = ("tanh", "sin", "cos", "arcsin", "sqrt", "exp", "log", "where")


def library(module: Any, erf: Any) -> Any:
    return SimpleNamespace(erf=erf, **{name: getattr(module, name) for name in _FUNCTIONS})


def with_numexpr(case: Case, args: list[Any]) -> Callable[[], Any]:
    """numexpr has no erf, so SciPy's runs between its expressions."""
    import numexpr
    from scipy.special import erf

    numexpr.set_num_threads(1)

    def run() -> Any:
        values = dict(zip("abcde", args, strict=False))
        for line in case.numexpr:
            name, text = line.split(" = ")
            value = values[name] = numexpr.evaluate(text.removeprefix("erf"), values)
            if text.startswith("erf"):
                erf(value, out=value)
        return value

    return run


@functools.cache
def numba_ufunc(formula: Callable[..., Any], arity: int) -> Any:
    import numba

    math_of = ModuleType("math_of")  # Numba reads the attributes of modules only.
    vars(math_of).update(vars(library(np, math.erf)))
    # Its np.where would allocate an array for each element.
    vars(math_of)["where"] = numba.njit(lambda test, a, b: a if test else b)
    inlined = numba.njit(inline="always", error_model="numpy")(formula)
    loops = {
        1: lambda a: inlined(math_of, a),
        2: lambda a, b: inlined(math_of, a, b),
        3: lambda a, b, c: inlined(math_of, a, b, c),
        4: lambda a, b, c, d: inlined(math_of, a, b, c, d),
        5: lambda a, b, c, d, e: inlined(math_of, a, b, c, d, e),
    }
    return numba.vectorize([f"f8({', '.join(['f8'] * arity)})"])(loops[arity])


@functools.cache
def jitted(formula: Callable[..., Any], width: int) -> Any:
    import jax

    traced = functools.partial(formula, library(jax.numpy, jax.scipy.special.erf))
    return jax.jit(traced, compiler_options={"xla_cpu_prefer_vector_width": width})


def with_jax(case: Case, args: list[Any]) -> Contenders:
    """XLA keeps to 256-bit vectors unless asked."""
    import jax

    on_device = jax.block_until_ready([jax.device_put(x) for x in args])

    def run(compiled: Any) -> Any:
        return compiled(*on_device).block_until_ready()

    widths = (256, 512) if po.cpu_capability() == "avx512" else (256,)
    return {f"JAX: {w}": functools.partial(run, jitted(case.formula, w)) for w in widths}


@functools.cache
def c_loops(dtype: str) -> ctypes.CDLL:
    real = {"float32": "float", "float64": "double"}[dtype]
    source, compiler = Path(__file__).with_name("formulas.c"), os.environ.get("CC", "cc")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/loops.so"
        options = [*C_FLAGS.split(), f"-DREAL={real}", "-shared", "-fPIC"]
        subprocess.run([compiler, *options, source, "-o", path, "-lm"], check=True)
        return ctypes.CDLL(path)


def with_c(case: Case, args: list[Any], like: Any, side: int) -> Callable[[], Any]:
    """Its result has been allocated beforehand."""
    loop, out = c_loops(like.dtype.name)[case.formula.__name__], np.empty_like(like)
    arrays = [np.asarray(x, like.dtype) for x in args]
    pointers = (ctypes.c_void_p * len(arrays))(*[x.ctypes.data for x in arrays])
    address = ctypes.c_void_p(out.ctypes.data)
    return lambda: (loop(pointers, address, side, side), arrays, out)[2]


def hold_to_one_core() -> None:
    """XLA has no setting for its number of threads. New threads inherit their creator's cores."""
    core = {max(os.sched_getaffinity(0))}
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), core)


def cores_allowed() -> set[int]:
    threads = os.listdir("/proc/self/task")
    return {core for thread in threads for core in os.sched_getaffinity(int(thread))}


def prepare_jax() -> None:
    import jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    # On one core, handing each call to another thread only costs time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
