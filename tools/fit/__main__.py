"""Writes the headers in src/simd/math/fitted."""

import argparse
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import mpmath as mp

from tools.fit.families import CONSTANTS, FAMILIES
from tools.fit.forms import Fit
from tools.fit.minimax import Real, fit, grid, rounded
from tools.fit.pieces import Pieces, fit_pieces
from tools.fit.tables import Rows, Table

FOLDER = Path(__file__).parents[2] / "src/simd/math/fitted"
LANES = {"F32": ("float", 24), "F64": ("double", 53)}


def literals(values: Sequence[Real]) -> str:
    parts = (float(value).hex().partition("p") for value in values)
    return "{" + ", ".join(f"{m.rstrip('0').rstrip('.')}p{e}" for m, _, e in parts) + "}"


def arrays(spec: Fit) -> Iterator[str]:
    for suffix, size in spec.sizes.items():
        above, below = size if isinstance(size, tuple) else (size, 0)
        lane, bits = LANES[suffix]
        points = grid(*spec.interval, above + below)
        p, q, error = fit(spec.function, spec.weight, points, above, below, bits)
        accuracy = f"relative error 2^{float(mp.log(error, 2)):.1f}"
        print(f"{spec.name}{suffix}: {accuracy}")
        yield f"\n// {spec.formula}: {accuracy}."
        for part, values in {"P": p, "Q": q}.items() if below else {"": p}.items():
            yield f"constexpr {lane} k{spec.name}{part}{suffix}[] = {literals(values)};"


def table_type(name: str, lane: str, rows: Rows, *members: str) -> Iterator[str]:
    shape, values = f"[{len(rows)}][{len(rows[0])}]", ", ".join(map(literals, rows))
    yield f"struct {name} {{"
    yield from (f"static constexpr {member};" for member in members)
    yield f"alignas(64) static constexpr {lane} kRows{shape} = {{{values}}};"
    yield "};"


def pieces(spec: Pieces) -> Iterator[str]:
    for suffix, layout in spec.layouts.items():
        lane, bits = LANES[suffix]
        rows, error = fit_pieces(spec, layout, bits)
        accuracy = f"relative error 2^{float(mp.log(error, 2)):.1f}"
        print(f"{spec.name}{suffix}: {len(rows)} rows, {accuracy}")
        yield f"\n// {spec.formula}: {accuracy}."
        members = [f"{lane} kOffset = {layout.offset}", f"int kBits = {layout.bits}"]
        members.append(f"bool kNegative = {str(layout.interval[0] < 0).lower()}")
        yield from table_type(spec.name + suffix, lane, rows, *members)


def table(spec: Table) -> Iterator[str]:
    for suffix, (lane, bits) in LANES.items():
        yield f"\n// {spec.description}."
        yield from table_type(spec.name + suffix, lane, spec.rows(bits))


def definitions(family: str) -> Iterator[str]:
    for spec in FAMILIES[family]:
        match spec:
            case Fit():
                yield from arrays(spec)
            case Pieces():
                yield from pieces(spec)
            case Table():
                yield from table(spec)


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
        widths = zip((24, 53), zeros, strict=True)
        parts = ", ".join(literals(split(value, bits - n, bits)) for bits, n in widths)
        yield f"constexpr Split k{name} = {{{parts}}};"
    yield "\n// What the two parts of kHalfPi leave."
    rests = (split(mp.pi / 2, bits, bits, bits)[2] for bits in (24, 53))
    yield f"constexpr double kHalfPiRest[] = {literals(list(rests))};"


def write(family: str) -> None:
    body = constants() if family == "constants" else definitions(family)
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
