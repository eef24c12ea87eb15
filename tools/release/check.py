"""Installs a wheel in fresh environments, and runs it on its oldest CPU and glibc."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from tools.matrix import packages
from tools.matrix.rows import all_rows
from tools.matrix.sysroot import (
    AARCH64,
    PPC64LE,
    X86_64,
    Python,
    Target,
    make_environment,
    numpy_from_source,
    qemu,
    system_python,
)
from tools.matrix.system import MatrixError, run

from . import floors
from .build import SOURCE, built, wheels_for

# The rows of the matrix that have each family's oldest CPU.
OLDEST = {X86_64: "nehalem", PPC64LE: "power8", AARCH64: "aarch64"}
# Empty counts as unset. Without bytecode, an emulated `import numpy` takes 10 s.
CLEAN = {"PYTHONPATH": "", "PYOPS_CPU_CAPABILITY": "", "PYTHONDONTWRITEBYTECODE": ""}

_DESCRIBE = """
import os, numpy, pyops
print(pyops.cpu_capability(), os.confstr("CS_GNU_LIBC_VERSION"), "NumPy", numpy.__version__)
"""
# This loads the library and starts CUDA's runtime, which then looks for a driver.
_START_CUDA = "import pyops.cuda._library as cuda; print(cuda.summary())"
_CUDA_HAS_STARTED = ("runtime ", "not available: no NVIDIA driver", "not available: the NVIDIA")


def expect(output: str, wanted: str | tuple[str, ...]) -> str:
    if not output.startswith(wanted):
        raise MatrixError(f"expected {wanted!r}, but got {output!r}")
    return output


def self_check(python: Path) -> str:
    """Runs `pyops check`, and holds each back end to the recorded digests. Says what ran."""
    home = python.parents[1]
    (site,) = home.glob("lib/python*/site-packages")
    # For tools/. It comes after the installed package.
    (site / "source.pth").write_text(f"{SOURCE}\n")
    run(python, "-m", "pyops", "check", env=CLEAN, cwd=home)
    run(python, "-m", "tools.matrix.digests", env=CLEAN, cwd=home)
    return run(python, "-c", _DESCRIBE, env=CLEAN, cwd=home).strip()


def native_environment(folder: Path, base: Python, *requirements: str | Path) -> Path:
    """As a user would make it. Returns its Python."""
    run(base.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", *requirements, env=CLEAN, cwd=folder)
    return folder / "bin/python"


def check_wheel(target: Target) -> Iterator[str]:
    """Yields a line for each run that has passed."""
    wheel = built(wheels_for(target))
    row = next(row for row in all_rows() if row.name == OLDEST[target])
    wanted = f"{row.backends[0]} glibc {floors.GLIBC[target]} "
    with tempfile.TemporaryDirectory(prefix="pyops-release-") as name:
        native, emulated = Path(name, "native"), Path(name, "emulated")
        if target.is_host:
            python = native_environment(native, system_python(target), wheel)
            yield f"on this CPU: {self_check(python)}"

        if target is PPC64LE:
            # No NumPy is to be had for POWER on that glibc, so a C program runs the library there.
            site = make_environment(emulated, system_python(target), row.cpu)
            packages.install(site, system_python(target), wheel, numpy_from_source(target))
            output = _run_without_python(wheel, target, str(row.cpu), Path(name))
            yield f"on {row.cpu}, in qemu: {expect(output, wanted)}"
            wanted = row.backends[0]
        else:
            base = floors.python(target)
            site = make_environment(emulated, base, row.cpu)
            packages.install(site, base, wheel, glibc=floors.GLIBC[target])
        if target is X86_64:
            output = run(emulated / "bin/python", "-c", _START_CUDA, env=CLEAN, cwd=emulated)
            expect(output, _CUDA_HAS_STARTED)
        yield f"on {row.cpu}, in qemu: {expect(self_check(emulated / 'bin/python'), wanted)}"


def _run_without_python(wheel: Path, target: Target, cpu: str, scratch: Path) -> str:
    with ZipFile(wheel) as archive:
        archive.extractall(scratch)
    libraries, program = scratch / "pyops/lib", scratch / "without_python"
    run(
        *(target.tool("gcc"), "-O1", "-Wall", "-Werror", f"-I{SOURCE}/src/include"),
        *(Path(__file__).with_name("without_python.c"), "-o", program),
        *floors.link_flags(target),
        *(f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lpyops_simd", "-lm"),
    )
    root = floors.root(target)
    return run(qemu(target), "-cpu", cpu, "-L", root, "-E", "LD_BIND_NOW=1", program).strip()
