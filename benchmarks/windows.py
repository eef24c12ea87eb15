"""Variances, running sums and moving windows against their peers: `python -m benchmarks.windows`.

One thread, 300,000 elements, and a new result from every call. The `nan` functions get 1% of NaN.
Words on the command line choose the functions.
"""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import bottleneck
import numba
import numbagg
import numpy as np
import pandas as pd
import torch

import pyops as po
from benchmarks.heap import keep_freed_memory
from pyops._cli.bench import environment
from pyops._cli.bench.table import print_header, print_row, summary
from pyops._cli.bench.timing import Contenders, best_of_passes, speedup

SIZE, WINDOW, LONG_WINDOW = 300_000, 30, 3000
LAYOUTS = {"1-D": ((SIZE,), 0), "rows": ((500, 600), 1), "columns": ((500, 600), 0)}
TYPES = ("float32", "float64")
MOVING = ("move_sum", "move_mean", "move_var", "move_std", "move_min", "move_max")
FUNCTIONS = ("var", "std", "nanvar", "nanstd", "cumsum", "nancumsum", *MOVING)


def data(dtype: str, shape: tuple[int, ...], has_gaps: bool) -> Any:
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape).astype(dtype)
    x[rng.random(shape) < 0.01 * has_gaps] = np.nan
    return x


def frame(x: Any, axis: int) -> Any:
    return pd.Series(x) if x.ndim == 1 else pd.DataFrame(x.T if axis else x)


def whole(name: str, x: Any, axis: int) -> Contenders:
    plain = name.removeprefix("nan")
    options = {} if plain == "cumsum" else {"ddof": 0}
    contenders: Contenders = {
        "pyops": partial(getattr(po, name), x, axis),
        "NumPy": partial(getattr(np, name), x, axis),
        "pandas": partial(getattr(frame(x, axis), plain), skipna=name != plain, **options),
    }
    if name == plain:
        settings = {"correction": 0} if options else {}
        contenders["PyTorch"] = partial(getattr(torch, name), torch.from_numpy(x), axis, **settings)
    if options:
        for peer, library in {"Bottleneck": bottleneck, "numbagg": numbagg}.items():
            contenders[peer] = partial(getattr(library, f"nan{plain}"), x, axis=axis, **options)
    return contenders


def moving(name: str, x: Any, axis: int, min_count: int | None = None) -> Contenders:
    rolling = frame(x, axis).rolling(WINDOW, min_count)
    contenders: Contenders = {
        "pyops": partial(getattr(po, name), x, WINDOW, min_count, axis),
        "Bottleneck": partial(getattr(bottleneck, name), x, WINDOW, min_count, axis),
        "pandas": getattr(rolling, name.removeprefix("move_")),
    }
    if theirs := getattr(numbagg, name, None):
        contenders["numbagg"] = partial(theirs, x, window=WINDOW, min_count=min_count, axis=axis)
    return contenders


def cases(names: list[str]) -> Iterator[tuple[str, Contenders]]:
    for name, dtype, (layout, (shape, axis)) in product(names, TYPES, LAYOUTS.items()):
        x = data(dtype, shape, name.startswith("nan"))
        yield f"`{name}`, {dtype}, {layout}", (moving if name in MOVING else whole)(name, x, axis)


def cases_with_gaps(names: list[str]) -> Iterator[tuple[str, Contenders]]:
    for name, dtype in product(names, TYPES):
        yield f"`{name}`, {dtype}, 1% NaN", moving(name, data(dtype, (SIZE,), True), 0, 1)


def lengths(names: list[str]) -> Iterator[tuple[str, Contenders]]:
    for name, dtype in product(names, TYPES):
        call = partial(getattr(po, name), data(dtype, (SIZE,), False))
        windows = (3, WINDOW, 300, LONG_WINDOW, 100_000)
        yield f"`{name}`, {dtype}", {str(window): partial(call, window) for window in windows}


def nanoseconds(seconds: float) -> str:
    return f"{seconds * 1e9 / SIZE:.2f}"


def against_peers(source: Any) -> None:
    print_header("Case", "pyops", "Fastest peer", "Its time", "Speed-up")
    speedups = {}
    for title, times in best_of_passes(source, passes=2, seconds=0.05):
        peer = min(times.keys() - {"pyops"}, key=times.__getitem__)
        gain = speedups[title] = speedup(times)
        print_row(
            title, nanoseconds(times["pyops"]), peer, nanoseconds(times[peer]), f"{gain:.2f}x"
        )
    print(f"\n{summary(speedups)}\n")


def main() -> None:
    environment.prepare()
    keep_freed_memory()
    numba.set_num_threads(1)
    po.set_num_threads(1)
    torch.set_num_threads(1)
    names = sys.argv[1:] or list(FUNCTIONS)
    print(f"Back end {po.cpu_capability()}, a window of {WINDOW}. Nanoseconds an element.\n")
    against_peers(partial(cases, names))
    if windows := [name for name in names if name in MOVING]:
        against_peers(partial(cases_with_gaps, windows))
        print_header("Window", "3", "30", "300", "3,000", "100,000", "3,000 over 30")
        for title, times in best_of_passes(partial(lengths, windows), passes=2, seconds=0.05):
            ratio = times[str(LONG_WINDOW)] / times[str(WINDOW)]
            print_row(title, *map(nanoseconds, times.values()), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
