"""Fused expressions against JAX, C loops, NumPy, numexpr and Numba.

python -m benchmarks.fusion [grids] [speed] [row_sums] [small_calls] [scaling] [memory]

Everyone runs on one core. JAX's inputs are on its device beforehand, and it is timed until its
result is ready, with the better of two vector widths.
"""

import argparse
import ctypes
import functools
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import pyops as po
from benchmarks import other_peers
from benchmarks.formulas import CASES, REDUCING, Case
from benchmarks.heap import keep_freed_memory
from pyops._cli.bench import environment
from pyops._cli.bench.table import microseconds, print_header, print_row, summary
from pyops._cli.bench.timing import Contenders, best_of_passes, best_times, by_library, speedup

ELEMENTS = 4_000_000
CACHED_ELEMENTS = 130_000
SIDE = 512
# The macro has glibc declare its vector math functions. Sums may be reordered, by their pragmas.
C_FLAGS = "-O3 -march=native -fno-math-errno -fno-trapping-math -fopenmp-simd -D__FAST_MATH__"
LIBRARIES = ("pyops", "NumPy", "numexpr", "Numba", "JAX")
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


def with_c(case: Case, args: list[Any], like: Any) -> Callable[[], Any]:
    """Its result has been allocated beforehand."""
    loop, out = c_loops(like.dtype.name)[case.formula.__name__], np.empty_like(like)
    arrays = [np.asarray(x, like.dtype) for x in args]
    pointers = (ctypes.c_void_p * len(arrays))(*[x.ctypes.data for x in arrays])
    address = ctypes.c_void_p(out.ctypes.data)
    return lambda: (loop(pointers, address, SIDE, SIDE), arrays, out)[2]


def hold_to_one_core() -> None:
    """XLA has no setting for its number of threads. New threads inherit their creator's cores."""
    core = {max(os.sched_getaffinity(0))}
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), core)


def cores_allowed() -> set[int]:
    threads = os.listdir("/proc/self/task")
    return {core for thread in threads for core in os.sched_getaffinity(int(thread))}


def table(head: list[str], rows: Iterable[list[str]]) -> None:
    print_header(*head)
    for row in rows:
        print_row(*row)
    print()


def races(count: int) -> Iterator[tuple[str, Contenders]]:
    from scipy.special import erf

    for name, case in CASES.items():
        args = case.arguments(count)
        contenders: Contenders = {
            "pyops": functools.partial(case.fused(), *args),
            "NumPy": functools.partial(case.formula, library(np, erf), *args),
            "numexpr": with_numexpr(case, args),
            "Numba": functools.partial(numba_ufunc(case.formula, len(args)), *args),
            **with_jax(case, args),
        }
        expected = contenders["NumPy"]()[:CACHED_ELEMENTS]
        for key, call in contenders.items():
            result = np.asarray(call())[:CACHED_ELEMENTS]
            np.testing.assert_allclose(result, expected, 1e-9, 1e-12, err_msg=key, strict=True)
        yield name, contenders


def prepare_jax() -> None:
    import jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    # On one core, handing each call to another thread only costs time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def grid_races() -> Iterator[tuple[str, Contenders]]:
    from scipy.special import erf

    for (name, case), dtype in itertools.product(
        (CASES | REDUCING).items(), ("float32", "float64")
    ):
        args = case.arguments((SIDE, SIDE), dtype)
        expected = np.asarray(case.formula(library(np, erf), *args))
        contenders: Contenders = {
            "pyops": functools.partial(case.fused(), *args),
            "C": with_c(case, args, expected),
            **with_jax(case, args),
        }
        tolerance = 4000 * np.finfo(dtype).eps
        floor = tolerance * np.median(np.abs(expected))
        for key, call in contenders.items():
            result = np.asarray(call())
            np.testing.assert_allclose(result, expected, tolerance, floor, err_msg=key, strict=True)
        yield f"{name}, {dtype}", contenders


def grids() -> None:
    prepare_jax()
    keep_freed_memory()
    other_peers.report("JAX")
    print(f"Microseconds for {SIDE} x {SIDE} elements:\n")
    print_header("expression", "pyops", "JAX", "C", "over JAX", "time over C's")
    speedups = {}
    for name, seconds in best_of_passes(grid_races, 3, 0.1):
        times = by_library(seconds)
        speedups[name] = times["JAX"] / times["pyops"]
        cells = (microseconds(times[key]) for key in ("pyops", "JAX", "C"))
        print_row(name, *cells, f"{speedups[name]:.2f}x", f"{times['pyops'] / times['C']:.2f}")
    print(f"\nOver JAX. {summary(speedups)}\n")


def squares_of_rows(x: Any) -> Any:
    return (x * x).sum(axis=1)


def row_sums() -> None:
    def races() -> Iterator[tuple[int, Contenders]]:
        for side in (8, 16, 32, 64, 128, 181, 182, 256, 1000):
            x = np.random.default_rng(0).random((side, side))
            functions: dict[str, Any] = {
                "pyops": po.fuse(squares_of_rows),
                "NumPy": squares_of_rows,
            }
            yield side, {key: functools.partial(f, x) for key, f in functions.items()}

    keep_freed_memory()
    print_header("(x * x).sum(axis=1)", "pyops, us", "NumPy, us", "speed-up")
    for side, times in best_of_passes(races, 3, 0.05):
        cells = (microseconds(times[key]) for key in ("pyops", "NumPy"))
        print_row(f"{side} x {side}", *cells, f"{speedup(times):.2f}x")
    print()


def small_calls() -> None:
    """With and without `out=` and views."""
    fused, x = CASES["linear"].fused(), np.random.default_rng(0).random(102)
    views, out = (x[:-2], x[1:-1], x[2:]), np.empty(100)
    calls: Contenders = {
        "plain": functools.partial(fused, *map(np.copy, views)),
        "out= and views": functools.partial(fused, *views, out=out),
    }
    times = best_times(calls, 1)
    table(["`linear` on 100 elements", "us"], [[k, f"{t * 1e6:.2f}"] for k, t in times.items()])


def scaling() -> None:
    """Both sizes are beyond the caches, or the smaller would gain from them."""
    keep_freed_memory()
    print_header("expression", "4,000 x 2,000, ms", "40,000 x 2,000, ms", "ratio")
    for name, case in ({"polynomial": CASES["polynomial"]} | REDUCING).items():
        calls: Contenders = {
            str(rows): functools.partial(case.fused(), *case.arguments((rows, 2000)))
            for rows in (4000, 40_000)
        }
        short, long = best_times(calls, rounds=3).values()
        print_row(name, f"{short * 1e3:.1f}", f"{long * 1e3:.1f}", f"{long / short:.1f}")
    print()


def speed() -> None:
    prepare_jax()
    keep_freed_memory()
    other_peers.report("NumPy", "SciPy", "numexpr", "Numba", "JAX")
    start, cpu_start, speedups = time.perf_counter(), time.process_time(), {}
    for count, passes, rounds in ((ELEMENTS, 1, 3), (CACHED_ELEMENTS, 3, 2)):
        print(f"Milliseconds for {count:,} float64 elements:\n")
        print_header("expression", *LIBRARIES, "over NumPy", "over the fastest")
        for name, seconds in best_of_passes(functools.partial(races, count), passes, 0.15, rounds):
            times = by_library(seconds)
            ratio = speedups[f"{name}, {count:,}"] = speedup(times)
            cells = (f"{times[key] * 1e3:.3g}" for key in LIBRARIES)
            print_row(name, *cells, f"{times['NumPy'] / times['pyops']:.2f}x", f"{ratio:.2f}x")
        print()
    print(f"Both sizes, over the fastest. {summary(speedups)}")
    busy = (time.process_time() - cpu_start) / (time.perf_counter() - start)
    print(f"All threads were held to {len(cores_allowed())} core(s), and kept {busy:.2f} busy.\n")


def peak_kilobytes() -> int:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def memory_of(name: str) -> None:
    """In a new process, how much a call raises the peak when its result is in memory already."""
    case, out = CASES[name], np.ones(ELEMENTS)
    fused, args = case.fused(), case.arguments(ELEMENTS)
    fused(*case.arguments(1))
    for call in (lambda: fused(*args, out=out), lambda: np.copyto(out, case.formula(po, *args))):
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        before = peak_kilobytes()
        call()
        print(peak_kilobytes() - before)


def memory() -> None:
    command = [sys.executable, "-m", "benchmarks.fusion", "--memory-of"]
    rows = [[name, *subprocess.check_output([*command, name], text=True).split()] for name in CASES]
    print("Growth of the peak of resident memory beyond the result, in kB:\n")
    table(["expression", "fused", "one call at a time"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (grids, speed, row_sums, small_calls, scaling, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--memory-of", choices=CASES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    environment.prepare()
    hold_to_one_core()
    po.set_num_threads(1)
    if options.memory_of:
        return memory_of(options.memory_of)
    for name in options.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
