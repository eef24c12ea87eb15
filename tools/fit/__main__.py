"""Writes the headers in src/simd/math/fitted."""

import argparse
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import mpmath as mp

from tools.fit.families import CONSTANTS, FAMILIES, Fit
from tools.fit.minimax import Real, fit, grid, rounded

FOLDER = Path(__file__).parents[2] / "src/simd/math/fitted"


def literals(values: Sequence[Real]) -> str:
    parts = (float(value).hex().partition("p") for value in values)
    return "{" + ", ".join(f"{m.rstrip('0').rstrip('.')}p{e}" for m, _, e in parts) + "}"


def arrays(spec: Fit) -> Iterator[str]:
    for suffix, size in spec.sizes.items():
        above, below = size if isinstance(size, tuple) else (size, 0)
        lane, bits = ("float", 24) if suffix == "F32" else ("double", 53)
        points = grid(*spec.interval, above + below)
        p, q, error = fit(spec.function, spec.weight, points, above, below, bits)
        accuracy = f"relative error 2^{float(mp.log(error, 2)):.1f}"
        print(f"{spec.name}{suffix}: {accuracy}")
        yield f"\n// {spec.formula}: {accuracy}."
        for part, values in {"P": p, "Q": q}.items() if below else {"": p}.items():
            yield f"constexpr {lane} k{spec.name}{part}{suffix}[] = {literals(values)};"


def split(value: Real, *widths: int) -> list[Real]:
    parts: list[Real] = []
    for bits in widths:
        parts.append(rounded(value - mp.fsum(parts), bits))
    return parts


def constants() -> Iterator[str]:
    yield "\n// A constant as high + low, in each precision."
    yield "struct Split { float f32[2]; double f64[2]; };"
    yield "\n// The high part of a short one ends in zeros, so that its small multiples are exact."
    for name, (value, zeros) in CONSTANTS.items():
        parts = ", ".join(literals(split(value, bits - zeros, bits)) for bits in (24, 53))
        yield f"constexpr Split k{name} = {{{parts}}};"
    yield "\n// The second part times an integer below 2^20 is exact."
    yield f"constexpr double kHalfPiParts[] = {literals(split(mp.pi / 2, 53, 33, 53))};"


def write(family: str) -> None:
    body = (
        constants() if family == "constants" else (a for f in FAMILIES[family] for a in arrays(f))
    )
    path = FOLDER / f"{family}.h"
    path.write_text(
        f"// Written by `python -m tools.fit {family}`. Coefficients start with the lowest power.\n"
        "#pragma once\n\nnamespace pyops {\n" + "\n".join(body) + "\n\n}  // namespace pyops\n"
    )
    subprocess.run(["clang-format", "-i", path], check=True)


def main() -> None:
    known = ["constants", *FAMILIES]
    parser = argparse.ArgumentParser(prog="python -m tools.fit", description=__doc__)
    parser.add_argument("families", nargs="*", choices=[[], *known], metavar="FAMILY")
    for family in parser.parse_args().families or known:
        write(family)


main()
