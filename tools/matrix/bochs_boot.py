"""Puts Debian's kernel and a root file system into a memory image that Bochs starts directly.

Bochs runs about a hundred times slower than the host, so all that can be done beforehand is
done here: the kernel is decompressed and laid out, and the files are used where they lie in
memory (ext4 with DAX on a persistent-memory range), with no disk to emulate and nothing to copy.
"""

import re
import shutil
import struct
from pathlib import Path

from .bochs_build import KERNEL_PACKAGE, MODULES, kernel
from .system import MatrixError, install_packages, run

GUEST_SOURCES = Path(__file__).with_name("bochs_guest")

# The guest's physical memory. Bochs allows 2 GiB.
MIB = 1 << 20
IMAGE_START = START_INFO = 8 * MIB
COMMAND_LINE = START_INFO + 4096
INITRAMFS = 9 * MIB  # the kernel follows, at 16 MiB
ROOT_START = 128 * MIB
ROOT_END = 768 * MIB
MEMORY_END = 2048 * MIB

# The guest's clock counts instructions. At this rate, time limits in tests hold as on a real CPU.
INSTRUCTIONS_PER_SECOND = 1_000_000_000

KERNEL_OPTIONS = (
    "console=ttyS0,115200 loglevel=1 panic=-1 reboot=triple",
    # Bochs has no APERF and MPERF registers, and logs each read of them.
    "clearcpuid=aperfmperf",
    # There is no firmware to describe the machine.
    "acpi=off nolapic noapic",
    f"tsc=reliable tsc_early_khz={INSTRUCTIONS_PER_SECOND // 1000} no_timer_check",
    # The rest only saves instructions.
    "mitigations=off init_on_alloc=0 audit=0 lsm=capability cryptomgr.notests ipv6.disable=1",
    "transparent_hugepage=never randomize_kstack_offset=off rodata=off i8042.noaux i8042.nokbd",
    "initcall_blacklist=trace_eval_init,cubictcp_register,init_blk_tracer,tracer_init_tracefs",
)


def _segments(vmlinux: Path) -> dict[int, bytes]:
    """What to load, by physical address."""
    data = vmlinux.read_bytes()
    rows = re.findall(r"LOAD +(\w+) \w+ (\w+) (\w+)", run("readelf", "-lW", vmlinux))
    numbers = [[int(word, 16) for word in row] for row in rows]
    return {address: data[offset : offset + size] for offset, address, size in numbers}


def _entry_point(segments: dict[int, bytes]) -> int:
    """The address in the ELF note XEN_ELFNOTE_PHYS32_ENTRY."""
    note = struct.pack("<III4s", 4, 8, 18, b"Xen")
    _, found, rest = segments[min(segments)].partition(note)
    if not found:
        raise MatrixError(f"the kernel of {KERNEL_PACKAGE} has no PVH entry point")
    return int.from_bytes(rest[:8], "little")


def _initramfs(scratch: Path) -> bytes:
    options = ("-std=c2x", "-O2", "-Wall", "-Wextra", "-Werror", "-static", "-s")
    run("gcc", *options, GUEST_SOURCES / "init.c", "-o", scratch / "init")
    names = ["init", *(Path(shutil.copy(path, scratch)).name for path in kernel().glob("*.ko"))]
    run("sh", "-c", 'printf "%s\\n" "$@" | cpio -o -H newc -F initramfs', "sh", *names, cwd=scratch)
    return (scratch / "initramfs").read_bytes()


def _start_info(initramfs_size: int) -> bytes:
    """Xen's hvm_start_info (version 1), then the module list and memory map that it points to."""
    ram, persistent = 1, 12
    ranges = [
        (0, 0x9F000, ram),
        (MIB, ROOT_START, ram),
        (ROOT_START, ROOT_END, persistent),
        (ROOT_END, MEMORY_END, ram),
    ]
    header = struct.Struct("<4I4Q2I")
    module = struct.pack("<4Q", INITRAMFS, initramfs_size, 0, 0)
    memory_map = b"".join(struct.pack("<2Q2I", a, b - a, kind, 0) for a, b, kind in ranges)
    module_at = START_INFO + header.size
    pointers = (module_at, COMMAND_LINE, 0, module_at + len(module))
    return header.pack(0x336EC578, 1, 0, 1, *pointers, len(ranges), 0) + module + memory_map


def write_images(root: Path, scratch: Path) -> None:
    """Write `rom` and `memory` into `scratch`. They boot a copy of the tree `root`."""
    install_packages("gcc", "libc6-dev", "binutils", "cpio", "e2fsprogs")
    segments, initramfs = _segments(kernel() / "vmlinux"), _initramfs(scratch)
    command_line = " ".join([*KERNEL_OPTIONS, "--", *(f"/{module}.ko" for module in MODULES)])
    pieces = {
        START_INFO: _start_info(len(initramfs)),
        COMMAND_LINE: command_line.encode(),
        INITRAMFS: initramfs,
        **segments,
    }
    with (scratch / "memory").open("wb") as memory:
        for address, data in pieces.items():
            memory.seek(address - IMAGE_START)
            memory.write(data)
        memory.truncate(ROOT_END - IMAGE_START)
    run(
        *("/sbin/mke2fs", "-F", "-t", "ext4", "-b", "4096", "-O", "^has_journal,^metadata_csum"),
        *("-E", f"offset={ROOT_START - IMAGE_START},nodiscard", "-d", root),
        *(scratch / "memory", f"{(ROOT_END - ROOT_START) // MIB}M"),
    )

    symbols = {
        "IMAGE_START": IMAGE_START,
        "IMAGE_END": ROOT_END,
        "START_INFO": START_INFO,
        "KERNEL_ENTRY": _entry_point(segments),
    }
    definitions = [f"--defsym={name}={value}" for name, value in symbols.items()]
    run("as", "--32", *definitions, GUEST_SOURCES / "rom.s", "-o", scratch / "rom.o")
    run("objcopy", "--output-target=binary", "--only-section=.text", "rom.o", "rom", cwd=scratch)
