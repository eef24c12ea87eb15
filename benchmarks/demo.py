"""One whole NumPy program with and without `pyops.fuse`, on one thread. It needs only NumPy.

python -m benchmarks.demo
"""

import functools
import inspect

import pyops as po
from benchmarks.heap import keep_freed_memory
from benchmarks.programs.catalogue import PROGRAMS
from pyops._cli.bench.table import print_header, print_row
from pyops._cli.bench.timing import best_times


def main() -> None:
    keep_freed_memory()
    po.set_num_threads(1)
    program = PROGRAMS["n_body"]
    plain, fused = program.function, po.fuse(program.function)
    print("\nA whole program. The decorator is the only change to it:\n")
    print(f"@pyops.fuse\n{inspect.getsource(plain)}")
    program.check(fused, program.size)
    print(f"For {program.size} bodies, its results are NumPy's to within {program.tolerance}.\n")

    calls = {
        name: functools.partial(function, *program.arguments(program.size))
        for name, function in {"NumPy": plain, "fused": fused}.items()
    }
    times = best_times(calls, seconds=1)
    print_header("program", "NumPy, ms", "fused, ms", "speed-up")
    cells = (f"{seconds * 1e3:.1f}" for seconds in times.values())
    print_row(plain.__name__, *cells, f"{times['NumPy'] / times['fused']:.2f}x")
    print(f"\n`python -m benchmarks.programs` times all {len(PROGRAMS)} such programs.")


if __name__ == "__main__":
    main()
