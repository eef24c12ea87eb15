"""The oldest glibc that each wheel runs on, and how code is linked for it.

The wheels are compiled as the test matrix's are, by Debian's GCC and with Debian's SLEEF, so they
hold the code that was tested and timed. Only the link sees the old glibc, from conda-forge's
sysroot. That picks the old version of each symbol, and fails for one that came later.
"""

from dataclasses import replace
from pathlib import Path

from tools.matrix import conda
from tools.matrix.sysroot import AARCH64, PPC64LE, X86_64, Python, Target

# CUDA 13 supports nothing older than 2.28. 2.17 was the first release for the other two CPUs.
GLIBC = {X86_64: "2.28", PPC64LE: "2.17", AARCH64: "2.17"}


def tag(target: Target) -> str:
    return f"manylinux_{GLIBC[target].replace('.', '_')}_{target.machine}"


def _sysroot_package(target: Target) -> str:
    return f"sysroot_{conda.subdir(target)}={GLIBC[target]}"


def root(target: Target) -> Path:
    """A file tree with that glibc."""
    prefix = conda.prefix(f"glibc-{target.machine}", X86_64, _sysroot_package(target))
    (tree,) = prefix.glob("*-conda-linux-gnu/sysroot")
    # qemu takes from the host each file that the tree lacks, and this one lists the host's glibc.
    (tree / "etc/ld.so.cache").touch()
    return tree


def link_flags(target: Target) -> list[str]:
    """Debian's cross compilers look in their own folders before those of a --sysroot."""
    tree = root(target)
    folders = (f"-B{tree}/usr/lib64", f"-L{tree}/usr/lib64", f"-L{tree}/lib64")
    return [f"--sysroot={tree}", *folders, "-pthread"]


def cuda_host_compiler() -> Path:
    """The CUDA library holds parts of libstdc++, which must themselves be built for that glibc."""
    prefix = conda.prefix("g++", X86_64, "gxx_impl_linux-64=12", _sysroot_package(X86_64))
    for specs in prefix.glob("lib/gcc/*/*/specs"):  # It adds the prefix to each library's RPATH.
        specs.unlink()
    return prefix / "bin/x86_64-conda-linux-gnu-g++"


def python(target: Target) -> Python:
    """One that runs on that glibc under qemu, with the libstdc++ that NumPy needs."""
    found = conda.python(target, "3.11", "libstdcxx", glibc=GLIBC[target])
    return replace(found, root=root(target))
