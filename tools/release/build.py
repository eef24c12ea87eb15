"""Makes the source distribution, and from it a repaired wheel for each CPU family."""

import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

from tools.matrix import wheels
from tools.matrix.sysroot import PPC64LE, X86_64, Target, sysroot
from tools.matrix.system import CACHE, REPOSITORY, MatrixError, run

from . import floors

DIST = REPOSITORY / "dist"
# Laid out as the matrix's own is, so that the two share their compiled objects.
WORKSPACE = CACHE / "release"
SOURCE = WORKSPACE / "source"
SDISTS = "*.tar.gz"

_GLIBC_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld(64|-linux.*)\.so\.\d")


def wheels_for(target: Target) -> str:
    return f"*_{target.machine}.whl"


def built(pattern: str) -> Path:
    found = list(DIST.glob(pattern))
    if len(found) != 1:
        raise MatrixError(f"{DIST} has {len(found)} files like {pattern}: run the step `build`")
    return found[0]


def _remove(pattern: str) -> None:
    for path in DIST.glob(pattern):
        path.unlink()


def make_sdist() -> None:
    _remove(SDISTS)
    run(sys.executable, "-m", "build", "--sdist", "--outdir", DIST, REPOSITORY)


def unpack_sdist() -> None:
    """It removes the build folders too: an sdist's files have one date, which hides a change."""
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    SOURCE.mkdir(parents=True)
    run("tar", "-xf", built(SDISTS), "--strip-components=1", "-C", SOURCE)


def make_wheel(target: Target) -> Path:
    _remove(wheels_for(target))
    flags = shlex.join(floors.link_flags(target))
    settings: dict[str, object] = {
        "PYOPS_BUILD_TESTS": "OFF",
        "PYOPS_SLEEF_ROOT": sysroot(target) / "usr",  # One release, so that the bits are the same.
        "CMAKE_SHARED_LINKER_FLAGS": f"{flags} -Wl,-z,defs",
        "CMAKE_MODULE_LINKER_FLAGS": flags,
    }
    if target is X86_64:
        settings |= {
            "PYOPS_CUDA": "ON",
            "PYOPS_CUDA_ARCHITECTURES": "all",
            "CMAKE_CUDA_HOST_COMPILER": floors.cuda_host_compiler(),
        }
    recipe = wheels.Recipe(target)
    wheel = wheels.build(recipe, WORKSPACE, settings)
    # auditwheel can be asked for a tag of the host's CPU only. For another it finds the oldest.
    tag = floors.tag(target)
    repair = (sys.executable, "-m", "auditwheel", "repair", "--only-plat", wheel)
    run(*repair, "--plat", tag if target.is_host else "auto", "-w", wheel.parent / "repaired")
    (repaired,) = (wheel.parent / "repaired").glob("*.whl")
    if tag not in repaired.name:
        raise MatrixError(f"{repaired} should have had the tag {tag}")

    contents = wheel.parent / "contents"
    with zipfile.ZipFile(repaired) as archive:
        archive.extractall(contents)
    for library in contents.rglob("*.so*"):
        listing = run(target.tool("readelf"), "--wide", "--dynamic", "--dyn-syms", library)
        if faults := outside_needs(listing):
            raise MatrixError(f"{library} needs {', '.join(faults)}")
    if target is PPC64LE:
        wheels.refuse_altivec_arithmetic(contents)
    return Path(shutil.copy(repaired, DIST))


def outside_needs(listing: str) -> list[str]:
    """What a library needs besides glibc, Python and the wheel, from readelf's `listing` of it.

    auditwheel allows libstdc++, and passes over a symbol that the old glibc lacks altogether, which
    the linker leaves without a version in an extension module.
    """
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", listing)
    paths = ":".join(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", listing)).split(":")
    symbols = re.findall(r" GLOBAL .* UND (\S+)", listing)
    return [
        *(name for name in libraries if not ("pyops" in name or _GLIBC_LIBRARIES.fullmatch(name))),
        *(path for path in paths if path and not path.startswith("$ORIGIN")),
        *(name for name in symbols if not re.match(r"_?Py|pyops_|Sleef_|.*@GLIBC_", name)),
    ]
