"""The packages that a row builds with and tests with, each set in a cached folder."""

import shutil
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from .rows import Sleef
from .sysroot import AARCH64, PPC64LE, Target, numpy_from_source, python_version, sysroot
from .system import MatrixError, cached, run
from .workspace import SOURCE

PIP = (sys.executable, "-m", "pip")
TEST_TOOLS = ("pytest", "mpmath", "threadpoolctl")
OLDEST_NUMPY = "numpy==2.2.*"
CONDA_SLEEF_VERSION = "3.9"
CONDA_SLEEF = f"sleef={CONDA_SLEEF_VERSION}"


def install(folder: Path, target: Target, *requirements: str | Path) -> None:
    """Install `target`'s wheels into `folder`. pip refuses a wheel tagged for another CPU."""
    families = ("linux", "manylinux2014", "manylinux_2_28")
    run(
        *(*PIP, "install", "--target", folder, "--only-binary=:all:"),
        *(f"--platform={family}_{target.machine}" for family in families),
        *("--python-version", python_version(target), *requirements),
    )


def test_tools(target: Target) -> Path:
    """NumPy and the test tools, at the host's versions. Arm's row proves the oldest NumPy."""
    numpy: str | Path = f"numpy=={version('numpy')}"
    if target is AARCH64:
        numpy = OLDEST_NUMPY
    elif target is PPC64LE:
        numpy = numpy_from_source(target)
    wanted = (numpy, *(f"{name}=={version(name)}" for name in TEST_TOOLS))
    inputs = (wanted, python_version(target))
    return cached(f"test-tools-{target.machine}", inputs, lambda to: install(to, target, *wanted))


def build_tools() -> Path:
    """A virtual environment with the build requirements, which an isolated build would move."""
    requires = tomllib.loads((SOURCE / "pyproject.toml").read_text())["build-system"]["requires"]

    def make(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", *requires)

    return cached("build-tools", (requires, sys.base_prefix, sys.version), make)


def sleef_prefix(target: Target, source: Sleef) -> Path | None:
    """Where SLEEF is, or None to let the build find it as it does for users."""
    if source == "debian":
        return None if target.is_host else sysroot(target) / "usr"

    def make(folder: Path) -> None:
        client = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
        if client is None:
            raise MatrixError("SLEEF 3.9 comes from conda-forge: install micromamba or conda")
        channel = ("--override-channels", "--channel", "conda-forge")
        run(client, "create", "--yes", "--prefix", folder / "prefix", *channel, CONDA_SLEEF)

    return cached(f"sleef-{target.machine}", CONDA_SLEEF, make) / "prefix"
