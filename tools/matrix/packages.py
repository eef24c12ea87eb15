"""The packages that a row builds with and tests with, each set in a cached folder."""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from . import conda
from .rows import Sleef
from .sysroot import AARCH64, PPC64LE, Python, Target, numpy_from_source, sysroot, system_python
from .system import REPOSITORY, cached, run

PIP = (sys.executable, "-m", "pip")
TEST_TOOLS = ("pytest", "mpmath", "threadpoolctl")
OLDEST_NUMPY = "numpy==2.2.*"
CONDA_SLEEF_VERSION = "3.9"
FREE_THREADED_VERSION = "3.14t"


def python_for(target: Target, free_threaded: bool) -> Python:
    return conda.python(target, FREE_THREADED_VERSION) if free_threaded else system_python(target)


def install(folder: Path, python: Python, *requirements: str | Path, glibc: str = "2.28") -> None:
    """Install wheels into `folder`. pip refuses one for another CPU or ABI, or a later glibc."""
    minors = range(17, int(glibc.removeprefix("2.")) + 1)
    families = ("linux", "manylinux2014", *(f"manylinux_2_{minor}" for minor in minors))
    run(
        *(*PIP, "install", "--target", folder, "--only-binary=:all:"),
        *(f"--platform={family}_{python.target.machine}" for family in families),
        *("--python-version", python.version.removesuffix("t")),
        *("--abi", f"cp{python.version.replace('.', '')}", *requirements),
    )


def test_tools(python: Python) -> Path:
    """NumPy and the test tools, at the host's versions. Arm's row proves the oldest NumPy."""
    numpy: str | Path = f"numpy=={version('numpy')}"
    names: tuple[str, ...] = TEST_TOOLS
    if python.target is AARCH64:
        numpy = OLDEST_NUMPY
    elif python.target is PPC64LE:
        numpy = numpy_from_source(python.target)
    if python.version == FREE_THREADED_VERSION:
        names += ("scipy",)  # for the threads under accelerate()
    wanted = (numpy, *(f"{name}=={version(name)}" for name in names))
    name = f"test-tools-{python.target.machine}"
    return cached(name, (wanted, python.version), lambda to: install(to, python, *wanted))


def build_tools(python: Python) -> Path:
    """A virtual environment with the build requirements, which an isolated build would move."""
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    requires = project["build-system"]["requires"]

    def make(folder: Path) -> None:
        run(python.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", *requires)

    return cached("build-tools", (requires, python.executable), make)


def sleef_prefix(target: Target, source: Sleef) -> Path | None:
    """Where SLEEF is, or None to let the build find it as it does for users."""
    if source == "debian":
        return None if target.is_host else sysroot(target) / "usr"
    return conda.prefix("sleef", target, f"sleef={CONDA_SLEEF_VERSION}")
