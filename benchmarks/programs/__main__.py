"""Whole NumPy programs with and without `pyops.fuse`, on one thread.

python -m benchmarks.programs [NAME ...]

Each is checked against its undecorated results before it is timed. Beside the programs' names,
`compilers` races JAX and Numba, `threads` times two threads, and `overheads` times calls that have
nothing to gain.
"""

import argparse
import contextlib
import functools
import os
from collections.abc import Iterator, Mapping

from threadpoolctl import threadpool_limits

import pyops as po
from benchmarks import other_peers
from benchmarks.compilers import hold_to_one_core, prepare_jax
from benchmarks.heap import keep_freed_memory
from benchmarks.programs.catalogue import PROGRAMS
from benchmarks.programs.overheads import OVERHEADS
from benchmarks.programs.program import Program
from pyops._cli.bench import environment
from pyops._cli.bench.table import microseconds, print_header, print_row, summary
from pyops._cli.bench.timing import Contenders, Within, best_of_passes, speedup


def races(programs: Mapping[str, Program]) -> Iterator[tuple[str, Contenders]]:
    """Each contender has its own arguments, since some programs change them."""
    for name, program in programs.items():
        fused = po.fuse(program.function)
        program.check(fused, program.size)
        contenders: Contenders = {
            "pyops": functools.partial(fused, *program.arguments(program.size)),
            "NumPy": functools.partial(program.function, *program.arguments(program.size)),
        }
        yield name, contenders


def speed(programs: Mapping[str, Program]) -> None:
    speedups = {}
    print_header("program", "undecorated, ms", "fused, ms", "speed-up")
    for name, times in best_of_passes(functools.partial(races, programs), 2, 0.2):
        speedups[name] = speedup(times)
        cells = (f"{times[key] * 1e3:.1f}" for key in ("NumPy", "pyops"))
        print_row(name, *cells, f"{speedups[name]:.2f}x")
    print(f"\nAll. {summary(speedups)}")
    if fusable := {name: x for name, x in speedups.items() if not programs[name].bound_by}:
        print(f"Without those that are mostly BLAS or random numbers. {summary(fusable)}")
    print()


def compilers() -> None:
    from benchmarks.programs import for_jax, loops

    def all_races() -> Iterator[tuple[str, Contenders]]:
        for name, contenders in races({name: PROGRAMS[name] for name in for_jax.VERSIONS}):
            program = PROGRAMS[name]
            contenders["JAX"] = for_jax.checked_call(program)
            if name in loops.LOOPS:
                program.check(loops.LOOPS[name], program.size)
                arguments = program.arguments(program.size)
                contenders["Numba"] = functools.partial(loops.LOOPS[name], *arguments)
            yield name, contenders

    prepare_jax()
    other_peers.report("Numba", "JAX")
    keys = ("NumPy", "pyops", "JAX", "Numba")
    print_header("program", *(f"{key}, ms" for key in keys))
    for name, times in best_of_passes(all_races, 2, 0.2):
        print_row(name, *(f"{times[key] * 1e3:.1f}" if key in times else "" for key in keys))
    print()


@contextlib.contextmanager
def two_threads() -> Iterator[None]:
    po.set_num_threads(2)
    try:
        yield
    finally:
        po.set_num_threads(1)


def threads(programs: Mapping[str, Program]) -> None:
    def all_races() -> Iterator[tuple[str, Contenders]]:
        for name, program in programs.items():
            call = functools.partial(po.fuse(program.function), *program.arguments(program.size))
            yield name, {"one": call, "two": Within(two_threads, call)}

    print(f"The process may use {len(os.sched_getaffinity(0))} core(s).\n")
    print_header("program", "one thread, ms", "two, ms", "speed-up")
    for name, times in best_of_passes(all_races, 2, 0.2):
        cells = (f"{times[key] * 1e3:.1f}" for key in ("one", "two"))
        print_row(name, *cells, f"{times['one'] / times['two']:.2f}x")
    print()


def overheads() -> None:
    print_header("call", "undecorated, us", "fused, us", "relative cost")
    for name, times in best_of_passes(functools.partial(races, OVERHEADS), 3, 0.1):
        cells = (microseconds(times[key]) for key in ("NumPy", "pyops"))
        print_row(name, *cells, f"{times['pyops'] / times['NumPy']:.2f}x")
    print()


def main() -> None:
    known = [*PROGRAMS, "compilers", "threads", "overheads"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if not set(names) <= set(known):
        parser.error(f"the names are {', '.join(known)}")
    environment.prepare()
    keep_freed_memory()
    po.set_num_threads(1)
    other_peers.report("NumPy")
    with threadpool_limits(1):
        chosen = {name: PROGRAMS[name] for name in names if name in PROGRAMS}
        if "threads" in names:
            threads(chosen or PROGRAMS)
        hold_to_one_core()
        if chosen:
            speed(chosen)
        if "compilers" in names:
            compilers()
        if "overheads" in names:
            overheads()


if __name__ == "__main__":
    main()
