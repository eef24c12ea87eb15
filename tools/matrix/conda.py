"""Packages from conda-forge, each set in a cached environment."""

import shutil
from pathlib import Path

from .sysroot import X86_64, Python, Target
from .system import MatrixError, cached, run


def subdir(target: Target) -> str:
    """conda's name for the platform."""
    return "linux-64" if target is X86_64 else f"linux-{target.machine}"


def prefix(name: str, target: Target, *specs: str, glibc: str = "") -> Path:
    """An environment of packages that run on `target`, with that `glibc` if one is given."""

    def make(folder: Path) -> None:
        client = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
        if client is None:
            raise MatrixError(f"{specs[0]} comes from conda-forge: install micromamba or conda")
        env = {"CONDA_SUBDIR": subdir(target)} | ({"CONDA_OVERRIDE_GLIBC": glibc} if glibc else {})
        channel = ("--override-channels", "--channel", "conda-forge")
        run(client, "create", "--yes", "--prefix", folder / "prefix", *channel, *specs, env=env)

    return cached(f"{name}-{target.machine}", (specs, glibc), make) / "prefix"


def python(target: Target, version: str, *specs: str, glibc: str = "") -> Python:
    """`version` is such as "3.14", or "3.14t" for the free-threaded build."""
    release = version.removesuffix("t")
    abi = f"python_abi={release}=*_cp{version.replace('.', '')}"
    folder = prefix("python", target, f"python={release}", abi, *specs, glibc=glibc)
    return Python(target, folder / "bin/python", version)
