"""The emulator and its kernel, made from Debian's packages. Neither is installed on the host."""

import os
import shutil
import struct
from pathlib import Path

from .system import cached, debian_archive, install_packages, run

# Debian's binary of Bochs checks for its debugger at every instruction, and runs at a third of the
# speed of this build.
BOCHS_SUITE = "trixie"  # Bochs 3.0
BOCHS_OPTIONS = (
    *("--with-nogui", "--enable-x86-64", "--enable-avx", "--enable-evex"),
    *("--enable-all-optimizations", "--enable-trace-linking"),
    *("--disable-stats", "--disable-show-ips", "--disable-large-ramfile"),
    *("--disable-cdrom", "--disable-gameport", "--disable-docbook", "--disable-readline"),
)
BOCHS_FLAGS = "-O2 -fno-pie -fcf-protection=none"

KERNEL_SUITE = "bookworm"  # Linux 6.1
KERNEL_PACKAGE = "linux-image-cloud-amd64"
MODULES = ("libnvdimm", "nd_btt", "nd_pmem", "nd_e820")  # for the root image, in loading order


def emulator() -> Path:
    """The Bochs program, with AVX-512 and with no display, sound or network."""

    def make(folder: Path) -> None:
        install_packages("g++", "make", "xz-utils")
        with debian_archive("deb-src", BOCHS_SUITE) as (scratch, apt):
            run(*apt, "source", "--download-only", "--tar-only", "bochs", cwd=scratch)
            run("tar", "-xf", *scratch.glob("bochs_*.orig.tar.*"), cwd=scratch)
            source = next(scratch.glob("bochs-*/"))
            flags = {"CFLAGS": BOCHS_FLAGS, "CXXFLAGS": BOCHS_FLAGS, "LDFLAGS": "-no-pie"}
            run("./configure", *BOCHS_OPTIONS, env=flags, cwd=source)
            run("make", f"-j{len(os.sched_getaffinity(0))}", "bochs", cwd=source)
            shutil.copy(source / "bochs", folder)

    return cached("bochs", (BOCHS_SUITE, BOCHS_OPTIONS, BOCHS_FLAGS), make) / "bochs"


def kernel() -> Path:
    """A folder with the uncompressed `vmlinux`, and MODULES."""

    def make(folder: Path) -> None:
        install_packages("binutils", "lz4")
        with debian_archive("deb", KERNEL_SUITE) as (scratch, apt):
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
