"""Twenty common functions on data that is not clean: `python -m benchmarks.awkward_data`."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pyops as po
from pyops._cli.bench import environment, kernels, peers
from pyops._cli.bench.table import print_header, print_row
from pyops._cli.bench.timing import best_times, speedup
from pyops._core import _native
from pyops._elementwise import inputs
from pyops._elementwise.specs import SPECS
from pyops._elementwise.ufuncs import UFUNCS
from tools.prove.judge import NATIVE

ROOT = Path(__file__).parents[1]
SIZE = 32_000
FUNCTIONS = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "erf", "sigmoid", "pow"),
)

# A float32 and a float64 that are finite and outside the fast path. Other functions have none.
RARE = {
    **dict.fromkeys(["exp", "sinh", "cosh"], (-88.0, -709.0)),
    **dict.fromkeys(["log", "log2", "log10", "pow"], (1e-40, 1e-310)),
    **dict.fromkeys(["sin", "cos", "tan"], (1e12, 1e15)),
    **dict.fromkeys(["asin", "acos"], (2.0, 2.0)),
    **dict.fromkeys(["atan", "atan2", "log1p"], (1e37, 1e305)),
    "exp2": (-130.0, -1030.0),
    "expm1": (88.0, 709.0),
}


def plain_sleef(folder: Path) -> ctypes.CDLL:
    backend, library = po.cpu_capability(), folder / "plain.so"
    headers = [ROOT / "src/simd", next(ROOT.glob("build/*/sleef/include"))]
    command = ["c++", "-std=c++17", "-O3", "-shared", "-fPIC", NATIVE, "-o", str(library)]
    command += [f"-I{path}" for path in headers]
    command += [f"-DPYOPS_BACKEND={backend}", f"-DPYOPS_BACKEND_{backend.upper()}"]
    command += [f'-DPYOPS_BACKEND_HEADER="vec/{backend}.h"', f"{ROOT}/benchmarks/plain_sleef.cpp"]
    subprocess.run(
        [*command, Path(_native.__file__).parents[1] / "lib/libsleef_pyops.so"], check=True
    )
    return ctypes.CDLL(str(library))


def over_peers(name: str, operands: list[inputs.Floats]) -> float:
    return speedup(best_times(peers.contenders(name, operands, allocate=False), 0.05, rounds=3))


def cost_of_rare(sleef: ctypes.CDLL, name: str, dtype: str, value: float) -> float:
    x, out, theirs = np.full(SIZE, value, dtype), np.empty(SIZE, dtype), np.empty(SIZE, dtype)
    operands = [x, np.full(SIZE, 0.75, dtype)][: UFUNCS[name].nin]
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (x, theirs)]
    calls: dict[str, Callable[[], object]] = {
        "pyops": functools.partial(UFUNCS[name], *operands, out=out),
        "SLEEF": functools.partial(sleef[f"{name}_{dtype}"], *pointers, ctypes.c_int64(SIZE)),
    }
    times = best_times(calls, 0.05)
    np.testing.assert_allclose(out, theirs, 1e-5)
    return times["pyops"] / times["SLEEF"]


def wide(name: str, dtype: str, rng: np.random.Generator) -> inputs.Floats:
    """Magnitudes from 2^-20 to 2^20, with as many in each binade, of the signs in the domain."""
    x = 2 ** rng.uniform(-20, 20, 8 * SIZE) * rng.choice([-1, 1], 8 * SIZE)
    low, high = (0, np.inf) if name == "pow" else SPECS[name].domain
    # PyTorch's sinh and cosh overflow early, and a peer must agree with pyops to be timed.
    agreed = abs(abs(x) - np.log(np.finfo(dtype).max)) > 1
    return np.array(x[(low < x) & (x < high) & agreed][:SIZE], dtype)


def row(sleef: ctypes.CDLL, name: str, dtype: str) -> list[float | None]:
    rng = np.random.default_rng(0)
    x, *others = inputs.everyday(name, dtype, SIZE, rng)
    some = rng.random(SIZE) < 0.01
    strided = [a[::2] for a in inputs.everyday(name, dtype, 2 * SIZE, rng)]
    rare = RARE[name][dtype == "float64"] if name in RARE else None
    return [
        over_peers(name, [wide(name, dtype, rng), *others]),
        over_peers(name, [np.where(some, np.nan, x), *others]),
        over_peers(name, [np.where(some, 0, x), *others]),
        over_peers(name, strided),
        None if name == "sigmoid" else cost_of_rare(sleef, name, dtype, np.nan),
        rare and cost_of_rare(sleef, name, dtype, rare),
    ]


def main() -> None:
    environment.prepare()
    po.set_num_threads(1)
    peers.set_num_threads(1)
    np.seterr(all="ignore")
    with tempfile.TemporaryDirectory() as folder:
        sleef = plain_sleef(Path(folder))
    kernels.report(*peers.installed())
    print("Four speed-ups over the fastest peer, then two costs relative to plain SLEEF.\n")
    print_header("function", "type", "wide", "1% NaN", "1% zero", "stride 2", "all NaN", "all rare")
    rows = []
    for name in FUNCTIONS:
        for dtype in ("float32", "float64"):
            rows.append(row(sleef, name, dtype))
            print_row(name, dtype, *(f"{ratio:.2f}x" if ratio else "" for ratio in rows[-1]))
    columns = [[ratio for ratio in column if ratio] for column in zip(*rows, strict=True)]
    worst = [*map(min, columns[:4]), *map(max, columns[4:])]
    print_row("worst", "", *(f"{ratio:.2f}x" for ratio in worst))


if __name__ == "__main__":
    main()
