"""Fused expressions against JAX, C loops, NumPy, numexpr and Numba.

python -m benchmarks.fusion [grids] [speed] [row_sums] [small_calls] [scaling] [memory]

Everyone runs on one core. JAX's inputs are on its device beforehand, and it is timed until its
result is ready, with the better of two vector widths.
"""

import argparse
import functools
import itertools
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

import pyops as po
from benchmarks import other_peers
from benchmarks.compilers import (
    cores_allowed,
    hold_to_one_core,
    library,
    numba_ufunc,
    prepare_jax,
    with_c,
    with_jax,
    with_numexpr,
)
from benchmarks.formulas import CASES, REDUCING
from benchmarks.heap import keep_freed_memory
from pyops._cli.bench import environment
from pyops._cli.bench.table import microseconds, print_header, print_row, summary
from pyops._cli.bench.timing import Contenders, best_of_passes, best_times, by_library, speedup

ELEMENTS = 4_000_000
CACHED_ELEMENTS = 130_000
SIDE = 512
LIBRARIES = ("pyops", "NumPy", "numexpr", "Numba", "JAX")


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


def grid_races() -> Iterator[tuple[str, Contenders]]:
    from scipy.special import erf

    for (name, case), dtype in itertools.product(
        (CASES | REDUCING).items(), ("float32", "float64")
    ):
        args = case.arguments((SIDE, SIDE), dtype)
        expected = np.asarray(case.formula(library(np, erf), *args))
        contenders: Contenders = {
            "pyops": functools.partial(case.fused(), *args),
            "C": with_c(case, args, expected, SIDE),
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
