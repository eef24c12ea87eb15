"""The emulator and its kernel, made from Debian's packages. Neither is installed on the host."""

import os
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .system import cached, install_packages, run

# Debian's binary of Bochs checks for its debugger at every instruction, and runs at a third of the
# speed of this build.
BOCHS_SUITE = "trixie"  # Bochs 3.0
BOCHS_OPTIONS = (
    *("--with-nogui", "--enable-x86-64", "--enable-avx", "--enable-evex"),
    *("--enable-all-optimizations", "--enable-trace-linking"),
    *("--disable-stats", "--disable-show-ips", "--disable-large-ramfile"),
    *("--disable-cdrom", "--disable-gameport", "--disable-docbook", "--disable-readline"),
)
BOCHS_FLAGS = "-O2 -fno-pie -fcf-protection=none -D_FILE_OFFSET_BITS=64 -D_LARGE_FILES"

KERNEL_SUITE = "bookworm"  # Linux 6.1
KERNEL_PACKAGE = "linux-image-cloud-amd64"
MODULES = ("libnvdimm", "nd_btt", "nd_pmem", "nd_e820")  # for the root image, in loading order


@contextmanager
def _archive(kind: str, suite: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """A scratch folder, and an apt-get command that sees only `suite` on the host's mirror."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "lists/partial").mkdir(parents=True)
        apt = ("apt-get", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}")
        run(*apt, "update")
        mirror = run(*apt, "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()[0]
        keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (scratch / "suite.list").write_text(f"{kind} [signed-by={keyring}] {mirror} {suite} main\n")
        only = (*apt, f"-oDir::Etc::SourceList={scratch}/suite.list", "-oDir::Etc::SourceParts=-")
        run(*only, "update")
        yield scratch, only


def emulator() -> Path:
    """The Bochs program, with AVX-512 and with no display, sound or network."""

    def make(folder: Path) -> None:
        install_packages("g++", "make", "xz-utils")
        with _archive("deb-src", BOCHS_SUITE) as (scratch, apt):
            run(*apt, "source", "--download-only", "--tar-only", "bochs", cwd=scratch)
            run("tar", "-xf", *scratch.glob("bochs_*.orig.tar.*"), cwd=scratch)
            source = next(scratch.glob("bochs-*/"))
            flags = {"CFLAGS": BOCHS_FLAGS, "CXXFLAGS": BOCHS_FLAGS, "LDFLAGS": "-no-pie"}
            run("./configure", *BOCHS_OPTIONS, env=flags, cwd=source)

            # A third of the build would go to parsing these two headers again and again.
            header = source / "precompiled.h"
            header.write_text(
                '#define NEED_CPU_REG_SHORTCUTS 1\n#include "bochs.h"\n#include "cpu/cpu.h"\n'
            )
            run("g++", *BOCHS_FLAGS.split(), "-I.", "-Iinstrument/stubs", header, cwd=source)
            jobs = f"-j{len(os.sched_getaffinity(0))}"
            for part in ("cpu", "cpu/avx", "cpu/cpudb", "cpu/fpu"):
                run("make", jobs, f"CPPFLAGS=-include {header}", cwd=source / part)
            run("make", jobs, "bochs", cwd=source)
            shutil.copy(source / "bochs", folder)

    return cached("bochs", (BOCHS_SUITE, BOCHS_OPTIONS, BOCHS_FLAGS), make) / "bochs"


def kernel() -> Path:
    """A folder with the uncompressed `vmlinux`, and MODULES."""

    def make(folder: Path) -> None:
        install_packages("binutils", "lz4")
        with _archive("deb", KERNEL_SUITE) as (scratch, apt):
            run(*apt, "download", f"{KERNEL_PACKAGE}/{KERNEL_SUITE}", cwd=scratch)
            package = run("dpkg-deb", "--field", *scratch.glob("*.deb"), "Depends").split()[0]
            run(*apt, "download", package, cwd=scratch)
            run("dpkg-deb", "--extract", *scratch.glob(f"{package}_*.deb"), scratch)
            (scratch / "vmlinux.lz4").write_bytes(_payload(*scratch.glob("boot/vmlinuz-*")))
            run("lz4", "--decompress", scratch / "vmlinux.lz4", folder / "vmlinux")
            for module in MODULES:
                # With this section, loading would first parse the whole kernel's type information.
                source = next(scratch.rglob(f"{module}.ko"))
                run("objcopy", "--remove-section=.BTF", source, folder / f"{module}.ko")

    return cached("bochs-kernel", (KERNEL_SUITE, KERNEL_PACKAGE, MODULES), make)


def _payload(bzimage: Path) -> bytes:
    """The compressed kernel, found by the header fields of Linux's x86 boot protocol."""
    data = bzimage.read_bytes()
    offset, length = struct.unpack_from("<II", data, 0x248)
    start = (data[0x1F1] + 1) * 512 + offset
    return data[start : start + length - 4]  # the uncompressed size ends it
