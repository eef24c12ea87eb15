"""Measures worst errors: of unary float32 functions on all 2^32 inputs, else on 10^8 hard ones.

Progress is kept in build/prove, for this build of the kernels only, so a run can be resumed.
"""

import argparse
import ctypes
import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import special
from tqdm import tqdm

import pyops as po
from pyops._core import _native
from pyops._elementwise import specs
from pyops._elementwise.inputs import Floats
from pyops._elementwise.ufuncs import OPERATIONS, UFUNCS
from tools.prove import judge
from tools.reference import inputs

FOLDER = Path(__file__).parents[2] / "build/prove"
PARTS = 64
NEARBY_PARTS = 32  # After those, a sample goes on around the worst input so far.
BATCH = 2**16


def batches(
    name: str, dtype: str, part: int, samples: int | None, worst: judge.Worst
) -> Iterator[list[Floats]]:
    if samples is None and dtype == "float32" and UFUNCS[name].nin == 1:
        for first in range(part * 2**32 // PARTS, min(part + 1, PARTS) * 2**32 // PARTS, BATCH):
            yield [np.arange(first, first + BATCH, dtype=np.uint32).view(np.float32)]
        return
    rng = np.random.default_rng(part)
    for left in range(-(-(samples or 10**8) // PARTS), 0, -BATCH):
        count = min(left, BATCH)
        if part < PARTS:
            yield inputs.hard(name, dtype, count, rng)
        else:
            reach = 2 ** rng.uniform(-14, -5)
            factors = 1 + reach * rng.uniform(-1, 1, (len(worst.operands), count))
            centre = np.array([[float.fromhex(x)] for x in worst.operands])
            yield list((centre * factors).astype(dtype))


def build_key(samples: int | None) -> str:
    digest = hashlib.sha256(f"{po.cpu_capability()} {samples}".encode())
    libraries = sorted((Path(_native.__file__).parents[1] / "lib").glob("*.so"))
    sources = [*sorted(judge.HERE.glob("*.*")), Path(inputs.__file__), Path(specs.__file__)]
    for path in libraries + sources:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def prove(
    library: ctypes.CDLL, name: str, dtype: str, samples: int | None, folder: Path
) -> judge.Worst:
    record = folder / f"{name}-{dtype}.json"
    done, found = json.loads(record.read_text()) if record.exists() else (0, (0.0, []))
    worst = judge.Worst(*found)
    parts = range(done, PARTS + NEARBY_PARTS)
    for part in tqdm(parts, f"{name} {dtype}", parts.stop, leave=False, initial=done, disable=None):
        for operands in batches(name, dtype, part, samples, worst):
            worst = judge.worst(library, name, operands, UFUNCS[name](*operands), worst)
        record.with_suffix(".new").write_text(json.dumps([part + 1, worst]))
        record.with_suffix(".new").replace(record)
    return worst


def peer_error(library: ctypes.CDLL, name: str, dtype: str) -> str:
    """NumPy's, or else SciPy's, on a million hard inputs."""
    peer = specs.numpy_ufunc(name) or getattr(special, specs.SPECS[name].scipy, None)
    if peer is None:
        return ""
    operands = inputs.hard(name, dtype, 10**6, np.random.default_rng(0))
    error = judge.worst(library, name, operands, peer(*operands)).error
    return f"{error:.2f}" if error < 100 else f"{error:.2g}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.prove", description=__doc__)
    parser.add_argument("functions", nargs="*", choices=[[], *judge.NAMES], metavar="FUNCTION")
    parser.add_argument("--dtype", choices=["float32", "float64"], help="only this type")
    parser.add_argument("--samples", type=int, help="this many hard inputs in every case")
    arguments = parser.parse_args()

    folder = FOLDER / build_key(arguments.samples)
    folder.mkdir(parents=True, exist_ok=True)
    library = judge.build(folder)
    po.set_num_threads(1)
    np.seterr(all="ignore")
    print(f"Back end {po.cpu_capability()}, SLEEF {_native.SLEEF_VERSION}\n")
    print("| function | type | bound | worst error | NumPy or SciPy | worst input |")
    print("|---" * 6 + "|")
    failed = False
    for name in arguments.functions or judge.NAMES:
        for dtype in [arguments.dtype] if arguments.dtype else ["float32", "float64"]:
            error, operands = prove(library, name, dtype, arguments.samples, folder)
            bound = OPERATIONS[name].bound
            failed |= error > bound
            verdict = " OVER THE BOUND" * (error > bound)
            cells = [name, dtype, f"{bound:g}", f"{error:.3f}{verdict}"]
            cells += [peer_error(library, name, dtype), " ".join(operands)]
            print("| " + " | ".join(cells) + " |", flush=True)
    return int(failed)


sys.exit(main())
