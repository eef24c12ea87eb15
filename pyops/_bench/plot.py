"""Speed against array size, beside the peers."""

from collections.abc import Sequence

import numpy as np

from pyops import _inputs
from pyops._bench import peers
from pyops._bench.timing import best_times

_SIZES = [4**k for k in range(12)]
_COLOURS = {"pyops": "tab:red", "NumPy": "tab:blue", "SciPy": "tab:green", "PyTorch": "tab:gray"}


def _nanoseconds(name: str, dtype: str, size: int, allocate: bool) -> dict[str, float]:
    operands = _inputs.everyday(name, dtype, size, np.random.default_rng(size))
    times = best_times(peers.contenders(name, operands, allocate), 0.05, rounds=3)
    return {library: seconds / size * 1e9 for library, seconds in times.items()}


def draw(names: Sequence[str], allocate: bool, title: str, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(8, 2.6 * len(names)), 5), layout="constrained")
    panels = figure.subplots(2, len(names), sharex=True, sharey=True, squeeze=False)
    for row, dtype in zip(panels, ("float32", "float64"), strict=True):
        for panel, name in zip(row, names, strict=True):
            print(f"timing {name} in {dtype}", flush=True)
            points = [_nanoseconds(name, dtype, size, allocate) for size in _SIZES]
            for library in points[0]:
                times = [point[library] for point in points]
                panel.loglog(_SIZES, times, label=library, color=_COLOURS[library])
            panel.set_title(f"{name}, {dtype}")
            panel.grid(alpha=0.3)
            panel.legend(fontsize="small")
    figure.suptitle(title)
    figure.supxlabel("elements")
    figure.supylabel("ns an element (lower is faster)")
    figure.savefig(path)
