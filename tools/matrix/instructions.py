"""Count the instructions that run for each element on POWER and Arm, beside a libm loop at -O3.

qemu traces every instruction that it runs. The count for n elements is taken from that for 2n, so
the cost of the call itself drops out. These are counts, not times.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import wheels
from .sysroot import AARCH64, PPC64LE, Target, qemu, sysroot
from .system import MatrixError, locked, run
from .workspace import SOURCE, update_source

COUNT = 256
CPUS = {PPC64LE: "power9", AARCH64: "neoverse-n1"}

CALL = re.compile(r"(bl|bctrl|blr\s+x\d+)(\s|$)")  # A bare blr is POWER's return.
SCALAR = re.compile(r"xs\w+|f\w+\.?\s+[fsd]\d")


def _spans(trace: Iterable[str]) -> Iterator[Counter[str]]:
    """How often each instruction ran, between each two calls of mark()."""
    listing: dict[int, str] = {}
    span: Counter[str] | None = None
    in_mark = False
    for line in trace:
        if line.startswith("0x"):  # address:  encoding  instruction
            address, _, *text = line.split()
            listing[int(address[:-1], 16)] = " ".join(text)
        elif line.startswith("Trace"):  # ... [base/address/flags/flags] symbol
            was_in_mark, in_mark = in_mark, line.endswith(" mark\n")
            if in_mark and not was_in_mark:
                if span is not None:
                    yield span
                span = Counter() if span is None else None
            elif span is not None:
                span[listing[int(line.split("/")[1], 16)]] += 1


def measure(target: Target, scratch: Path) -> dict[str, Counter[str]]:
    """For each case, the instructions that COUNT more elements take."""
    libraries, cpu = wheels.installed(wheels.Recipe(target)) / "pyops/lib", CPUS[target]
    program = scratch / target.machine
    run(
        *(target.tool("gcc"), "-O3", f"-mcpu={cpu}", f"-DCOUNT={COUNT}", "-Wall", "-Werror"),
        *(f"-I{SOURCE}/src/include", SOURCE / "tools/matrix/instructions.c", "-o", program),
        *(f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lpyops_simd", "-lm"),
    )
    tracing = ("-one-insn-per-tb", "-d", "in_asm,exec,nochain")
    command = [str(qemu(target)), "-cpu", cpu, "-L", str(sysroot(target)), *tracing, str(program)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout and process.stderr
        spans = list(_spans(process.stderr))
        backend, *cases = process.stdout.read().splitlines() or [""]
    if process.returncode or backend not in ("vsx", "neon"):
        raise MatrixError(f"the traced program ran {backend!r}, with status {process.returncode}")
    return {
        case: twice - once for case, once, twice in zip(cases, spans[::2], spans[1::2], strict=True)
    }


def _each(counts: Counter[str], pattern: re.Pattern[str] | None = None) -> float:
    return sum(n for text, n in counts.items() if not pattern or pattern.match(text)) / COUNT


def _table(cases: dict[str, Counter[str]]) -> Iterator[str]:
    yield "| function | type | libm | pyops | ratio | calls | scalar float |"
    yield "|---|---|--:|--:|--:|--:|--:|"
    for case in dict.fromkeys(name.rpartition(" ")[0] for name in cases):
        libm, ours = cases[f"{case} libm"], cases[f"{case} pyops"]
        cells = [f"{n:.1f}" for n in (_each(libm), _each(ours), _each(libm) / _each(ours))]
        cells += [f"{_each(libm, kind):.2g} / {_each(ours, kind):.2g}" for kind in (CALL, SCALAR)]
        yield f"| {' | '.join([*case.split(), *cells])} |"


def main() -> None:
    with locked("matrix"), tempfile.TemporaryDirectory() as scratch:
        update_source()
        for target, cpu in CPUS.items():
            table = _table(measure(target, Path(scratch)))
            print(f"\n{cpu}, for each element; the last two columns are libm / pyops:\n")
            print(*table, sep="\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except MatrixError as error:
        sys.exit(str(error))
