"""Builds a wheel for a CPU family, incrementally, and installs it. Rows share the result."""

import re
import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from . import packages
from .rows import Compiler, Sleef
from .sysroot import HOST, PPC64LE, Target, sysroot, system_python
from .system import CACHE, MatrixError, fingerprint, install_packages, locked, run
from .workspace import WORKSPACE


class Recipe(NamedTuple):
    target: Target
    sleef: Sleef = "debian"
    compiler: Compiler | None = None
    free_threaded: bool = False

    @property
    def name(self) -> str:
        compiler = self.compiler.c if self.compiler else "gcc"
        return f"{self.target.machine}-{self.sleef}-{compiler}" + "-t" * self.free_threaded


def installed(recipe: Recipe) -> Path:
    """The folder that the wheel is installed in. It is built once in each run."""
    with locked(f"wheel-{recipe.name}"):
        outcome = _attempt(recipe)
    if isinstance(outcome, MatrixError):
        raise outcome
    return outcome


@cache
def _attempt(recipe: Recipe) -> Path | MatrixError:
    site = WORKSPACE / "wheels" / recipe.name / "site"
    try:
        wheel = build(recipe, WORKSPACE, {})
        shutil.rmtree(site, ignore_errors=True)
        python = packages.python_for(recipe.target, recipe.free_threaded)
        packages.install(site, python, "--no-deps", wheel)
        if recipe.target is PPC64LE:
            refuse_altivec_arithmetic(site)
    except MatrixError as error:
        return error
    return site


def build(recipe: Recipe, workspace: Path, overrides: Mapping[str, object]) -> Path:
    """The wheel of `workspace`/source, with those CMake settings in place of the matrix's."""
    target, sleef, compiler, free_threaded = recipe
    home = workspace / "wheels" / recipe.name
    target.install_compiler()
    install_packages("ccache", "cmake", "ninja-build")
    tools = packages.build_tools(packages.python_for(HOST, free_threaded))
    # Ninja cannot share the job pipe of a make -j.
    env = {"CCACHE_DIR": str(CACHE / "ccache"), "CCACHE_BASEDIR": str(workspace), "MAKEFLAGS": ""}
    settings: dict[str, object] = {
        "PYOPS_CUDA": "OFF",
        "PYOPS_WERROR": "ON",
        "PYOPS_BUILD_TESTS": "ON",
        "PYOPS_SLEEF_ROOT": packages.sleef_prefix(target, sleef) or "",
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        **overrides,
    }
    if not target.is_host:
        env |= {"_PYTHON_HOST_PLATFORM": f"linux-{target.machine}"}
        settings |= _cross_settings(target)
    if compiler:
        install_packages(compiler.package)
        settings |= {"CMAKE_C_COMPILER": compiler.c, "CMAKE_CXX_COMPILER": compiler.cxx}

    # CMake would remember an old setting or compiler, so each combination has its own folder.
    version = run(compiler.cxx if compiler else target.tool("g++"), "--version")
    folder = home / f"build-{fingerprint(settings, tools, version)}"
    for stale in {*home.glob("build-*"), home / "dist"} - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    print(f"building the wheel {home.name}", flush=True)
    run(
        *(tools / "bin/python", "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"),
        *("--wheel-dir", home / "dist", f"--config-settings=build-dir={folder}"),
        *(f"--config-settings=cmake.define.{name}={value}" for name, value in settings.items()),
        workspace / "source",
        env=env,
    )
    return next((home / "dist").glob("*.whl"))


def _cross_settings(target: Target) -> dict[str, object]:
    """Without the target's own headers, the build would take the host's and say nothing."""
    headers, python = sysroot(target) / "usr/include", system_python(target)
    return {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": target.machine,
        "CMAKE_C_COMPILER": target.tool("gcc"),
        "CMAKE_CXX_COMPILER": target.tool("g++"),
        "CMAKE_C_FLAGS": f"-idirafter {headers}",  # Debian's pyconfig.h includes one from there.
        "Python_INCLUDE_DIR": headers / f"python{python.version}",
        "Python_NumPy_INCLUDE_DIR": packages.test_tools(python) / "numpy/_core/include",
    }


def refuse_altivec_arithmetic(site: Path) -> None:
    """See Note [AltiVec flushes subnormals] in vsx.h. Tests would seldom meet the wrong lane."""
    objdump = (PPC64LE.tool("objdump"), "--disassemble", "--no-show-raw-insn")
    listings = {library: run(*objdump, library) for library in (site / "pyops/lib").glob("*.so")}
    if not any("\txvaddsp" in listing for listing in listings.values()):
        raise MatrixError(f"objdump shows no VSX arithmetic in {site}, so it would show no AltiVec")
    for library, listing in listings.items():
        if found := set(re.findall(r"\tv(?:add|sub|madd|nmsub|min|max|cmp..)fp\b", listing)):
            raise MatrixError(f"{library} holds{''.join(found)}, which flushes subnormals")
