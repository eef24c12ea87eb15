"""The rows of the matrix: a CPU, a SLEEF, a compiler, and the back end that must run there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from .sysroot import AARCH64, HOST, PPC64LE, X86_64, Target

Sleef = Literal["debian", "conda-forge"]


class Compiler(NamedTuple):
    c: str
    cxx: str
    package: str  # Debian's
    identity: str  # how pyops.show_config() starts to name it


# The oldest that CMakeLists.txt accepts.
GCC_11 = Compiler("gcc-11", "g++-11", "g++-11", "GNU 11.")
CLANG_14 = Compiler("clang-14", "clang++-14", "clang-14", "Clang 14.")


@dataclass(frozen=True)
class Row:
    name: str
    target: Target
    backends: tuple[str, ...]  # the first is the one that detection must choose
    emulator: Literal["qemu", "bochs"] | None = None
    cpu: str | None = None  # qemu's name for it
    sleef: Sleef = "debian"
    compiler: Compiler | None = None  # None is the system's GCC
    free_threaded: bool = False  # conda-forge's Python, with no GIL
    whole_suite: bool = False  # with the tests marked `host`, and the packages that they need
    on_request: bool = False


def host_backends(target: Target) -> tuple[str, ...]:
    """What the kernel says that this CPU runs: a second opinion on pyops' own detection."""
    if target is not X86_64:
        return ("vsx" if target is PPC64LE else "neon", "scalar")
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "avx512": {"avx512f", "avx512bw", "avx512dq", "avx512vl"},
        "avx2": {"avx2", "fma", "f16c"},
        "scalar": set(),
    }
    return tuple(name for name, features in needs.items() if features <= flags)


def all_rows() -> list[Row]:
    """The native rows come first: they compile the tests to bytecode for the emulated ones."""
    native = host_backends(HOST)
    needs_bochs = HOST is X86_64 and "avx512" not in native
    like_haswell = native[0] == "avx2"  # There, the native rows trap on AVX-512 as well.
    return [
        Row("native", HOST, native, whole_suite=True),
        Row("sleef-3.9", HOST, native, sleef="conda-forge", compiler=GCC_11),
        Row("clang", HOST, native, compiler=CLANG_14),
        Row("avx512", X86_64, ("avx512",), "bochs", on_request=not needs_bochs),
        Row("power8", PPC64LE, ("vsx",), "qemu", "power8"),
        Row("aarch64", AARCH64, ("neon",), "qemu", "cortex-a53"),
        Row("haswell", X86_64, ("avx2",), "qemu", "Haswell-v2,check=off", on_request=like_haswell),
        Row("nehalem", X86_64, ("scalar",), "qemu", "Nehalem"),
        Row("power9", PPC64LE, ("vsx",), "qemu", "power9"),
        Row("free-threaded", HOST, native[:1], free_threaded=True),
        Row("power10", PPC64LE, ("vsx",), "qemu", "power10", on_request=True),
    ]
