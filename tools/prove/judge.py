"""Builds and calls the native code that measures errors against the C library."""

import ctypes
import math
import platform
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyops._elementwise.inputs import Floats, everyday_ranges
from pyops._elementwise.specs import SPECS

HERE = Path(__file__).parent
NATIVE = "-mcpu=native" if platform.machine() == "ppc64le" else "-march=native"
NAMES = [name for name, spec in SPECS.items() if spec.cpp]


class Worst(NamedTuple):
    """An error in ULP, and the operands that gave it, in hexadecimal."""

    error: float
    operands: list[str]


def _definition(name: str) -> str:
    """A use of the macro in reference.cpp."""
    spec = SPECS[name]
    ends = zip((">=", "<="), spec.domain, strict=True)
    in_domain = " && ".join(f"x {sign} {end}" for sign, end in ends if math.isfinite(end))
    low, high = everyday_ranges(name)[0]
    body = spec.cpp if "return" in spec.cpp else f"return {spec.cpp};"
    return f"REFERENCE({name}, {in_domain or 'true'}, {(low + 3 * high) / 4}, {body})\n"


def build(folder: Path) -> ctypes.CDLL:
    (folder / "references.inc").write_text("".join(map(_definition, NAMES)))
    compiler = ["c++", "-std=c++17", "-O3", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    # The warning catches a long double that is passed to a C function of doubles.
    reference = [*compiler, "-Wfloat-conversion", f"-I{folder}", "-c", str(HERE / "reference.cpp")]
    single, double, library = (folder / name for name in ("float32.o", "float64.o", "judge.so"))
    subprocess.run(
        [*reference, "-DFLOAT_REFERENCE", "-ffast-math", NATIVE, "-o", single], check=True
    )
    subprocess.run([*reference, "-o", double], check=True)
    sources = [single, double, HERE / "errors.cpp"]
    subprocess.run(
        [*compiler, NATIVE, "-fno-trapping-math", "-shared", *sources, "-lm", "-o", library],
        check=True,
    )
    return ctypes.CDLL(str(library))


def _pointers(*arrays: Floats | None) -> list[ctypes.c_void_p]:
    return [ctypes.c_void_p(None if x is None else x.ctypes.data) for x in arrays]


def values(library: ctypes.CDLL, name: str, operands: Sequence[Floats], results: Floats) -> Floats:
    """The reference in float64, for finite and contiguous float32 operands."""
    exact = np.empty(results.size)
    pointers = _pointers(operands[0], operands[-1], results, exact)
    library[f"{name}_float32"](*pointers, ctypes.c_int64(results.size))
    return exact


def worst(
    library: ctypes.CDLL,
    name: str,
    operands: Sequence[Floats],
    results: Floats,
    known: Worst | None = None,
) -> Worst:
    """The largest error among `results`, or `known` if that is no less.

    All the arrays are contiguous, and of one type.
    """
    measure, reference = (library[f"{prefix}_{results.dtype}"] for prefix in ("worst", name))
    measure.restype = ctypes.c_double
    scale = SPECS[name].error_scale(*operands)
    scales = np.full_like(results, scale) if np.any(scale) else None
    pointers, where = _pointers(operands[0], operands[-1], results, scales), ctypes.c_int64()
    least = ctypes.c_double(known.error if known else 0)
    error = measure(reference, *pointers, ctypes.c_int64(results.size), least, ctypes.byref(where))
    if known and known.operands and error == known.error:
        return known
    return Worst(error, [float(x[where.value]).hex() for x in operands])
