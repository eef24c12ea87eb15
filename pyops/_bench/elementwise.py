"""A table of time and error for the math functions, beside the peers."""

import argparse
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

from pyops import _inputs, _settings
from pyops._bench import peers, plot
from pyops._bench.table import print_header, print_row
from pyops._bench.timing import best_times
from pyops._runtime import MAX_THREADS
from pyops._ufuncs import ALIASES, OPERATIONS, UFUNCS

BUSIEST = ["exp", "log", "sin", "cos", "tanh"]
TUNED = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "erf", "sigmoid", "pow"),
)
_GROUPS = {"trigonometric", "hyperbolic", "exponential", "special"}
_MAX_SIZE = 2**28
_ERROR_SAMPLE = 2**15


def _function(text: str) -> str:
    name = text.strip().lower()
    name = ALIASES.get(name, name)
    known = [n for n, op in OPERATIONS.items() if op.group in _GROUPS and UFUNCS[n].nout == 1]
    if name not in known:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(known)}")
    return name


def _count_up_to(limit: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"{text} is not from 1 to {limit}")
        return int(text)

    return count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("functions", nargs="*", type=_function, help="default: the twenty with tuned kernels")
    add("--quick", action="store_true", help=f"by default, only {', '.join(BUSIEST)}")
    add("--size", type=_count_up_to(_MAX_SIZE), default=32000, help="elements (%(default)s)")
    add("--threads", type=_count_up_to(MAX_THREADS), default=1, help="for all alike (%(default)s)")
    add("--allocate", action="store_true", help="time a new result each call, rather than out=")
    add("--plot", metavar="FILE", help="draw speed against size instead (needs Matplotlib)")


def _errors(name: str, operands: list[_inputs.Floats], calls: dict[str, Any]) -> list[str]:
    """The worst ULP of pyops and of NumPy, against NumPy's result in a wider type."""
    dtype = operands[0].dtype
    wider = np.float64 if dtype == np.float32 else np.longdouble
    if "NumPy" not in calls or np.finfo(wider).nmant <= np.finfo(dtype).nmant:
        return ["", ""]
    exact = getattr(np, name)(*(x[:_ERROR_SAMPLE].astype(wider) for x in operands))
    ulp = np.ldexp(wider(1), np.frexp(exact)[1] - 1 - np.finfo(dtype).nmant)
    return [
        f"{np.max(np.abs(calls[library]()[:_ERROR_SAMPLE] - exact) / ulp):.2f}"
        for library in ("pyops", "NumPy")
    ]


def main(options: argparse.Namespace) -> None:
    names = options.functions or (BUSIEST if options.quick else TUNED)
    _settings.set_num_threads(options.threads)
    peers.set_num_threads(options.threads)
    setup = f"pyops on {_settings.cpu_capability()}; {peers.versions()}"
    if options.plot:
        title = f"{setup}; {options.threads} thread(s)"
        return plot.draw(options.functions or BUSIEST, options.allocate, title, options.plot)
    print(f"{setup}.")
    print(f"{options.size:,} elements, {options.threads} thread(s). Times are ns an element.")
    print("Speed-up is over the fastest peer. ULP is the worst error on these inputs.\n")
    libraries = ["pyops", *peers.installed(), *["copy"] * options.allocate]
    header = ["case", "function", "type", *libraries, "speed-up", "pyops ULP", "NumPy ULP"]
    print_header(*header)
    cases = [(name, dtype) for name in names for dtype in ("float32", "float64")]
    speedups = []
    for number, (name, dtype) in enumerate(cases, 1):
        operands = _inputs.everyday(name, dtype, options.size, np.random.default_rng(number))
        calls = peers.contenders(name, operands, options.allocate)
        times = best_times(calls | ({"copy": operands[0].copy} if options.allocate else {}), 0.3)
        rivals = [times[library] for library in peers.installed() if library in times]
        speedups += [min(rivals) / times["pyops"]] if rivals else []
        print_row(
            f"{number}/{len(cases)}",
            name,
            dtype,
            *(f"{times[x] / options.size * 1e9:.2f}" if x in times else "" for x in libraries),
            f"{speedups[-1]:.2f}x" if rivals else "",
            *_errors(name, operands, calls),
        )
    if speedups:
        mean = statistics.geometric_mean(speedups)
        print(f"\nSpeed-up: geometric mean {mean:.2f}x, least {min(speedups):.2f}x.")
