"""Runs a job on an emulated CPU with AVX-512, which qemu does not have.

Bochs emulates a whole PC, so each job boots Linux. The guest has one CPU and no network device.
"""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

from . import bochs_boot, bochs_build, system
from .sysroot import X86_64, sysroot
from .system import Job, MatrixError

# Debian's Python is profile-optimised, which the host's may not be.
PYTHON = "usr/bin/python3"
UNUSED = ("*.a", "include", "doc", "man", "locale", "gconv")

_MEBIBYTES = bochs_boot.MEMORY_END // bochs_boot.MIB
CONFIGURATION = f"""\
cpu: model=corei7_skylake_x, ips={bochs_boot.INSTRUCTIONS_PER_SECOND}, reset_on_triple_fault=0
memory: guest={_MEBIBYTES}, host={_MEBIBYTES}, block_size=2048
romimage: file=rom
vgaromimage: file=video_rom
optramimage1: file=memory, address={bochs_boot.IMAGE_START:#x}
clock: sync=none, time0=utc
display_library: nogui
vga: update_freq=1, realtime=0
plugin_ctrl: speaker=0
com1: enabled=1, mode=file, dev=console
parport1: enabled=1, file=output
parport2: enabled=1, file=results
log: emulator
panic: action=fatal
info: action=ignore
"""


def run(job: Job, time_limit: float = 3600) -> int:
    """Run `job` in the guest, and return its exit status. `time_limit` is in the host's seconds.

    Debian's Python stands in for `job.python`, with copies of `job.folders` on its search path,
    under the same names. The log grows as the job prints. Files that the job writes directly into
    `job.results` come back at the end.
    """
    emulator = bochs_build.emulator()
    with tempfile.TemporaryDirectory(prefix="pyops-bochs-") as name:
        scratch = Path(name)
        _write_root(job, scratch / "root")
        bochs_boot.write_images(scratch / "root", scratch)
        (job.results / "log").write_bytes(b"")
        (scratch / "output").symlink_to(job.results / "log")
        _emulate(emulator, scratch, time_limit)
        return _receive(scratch, job.results)


def _system_tree() -> Path:
    """Debian's Python with its libraries, precompiled. SLEEF must come from the wheel."""

    def make(root: Path) -> None:
        ignore = shutil.ignore_patterns(*UNUSED, "libsleef*")
        shutil.copytree(sysroot(X86_64), root, symlinks=True, ignore=ignore, dirs_exist_ok=True)
        (root / "tmp").mkdir(exist_ok=True)
        library = next(root.glob("usr/lib/python3.*"))
        system.run(
            *(root / PYTHON, "-m", "compileall", "-q", "-s", root, "-p", "/", library),
            env={"LD_LIBRARY_PATH": str(root / "usr/lib" / X86_64.triplet)},
        )

    return system.cached("bochs-system", (sysroot(X86_64).name, UNUSED), make)


def _write_root(job: Job, root: Path) -> None:
    shutil.copytree(_system_tree(), root, symlinks=True)
    version = (root / PYTHON).resolve().name.removeprefix("python")
    if version != sysconfig.get_python_version():
        raise MatrixError(f"the Bochs guest has Python {version}: start the matrix with that one")
    for folder in job.folders:
        shutil.copytree(folder, root / folder.relative_to("/"), symlinks=True, dirs_exist_ok=True)
    (root / job.results.relative_to("/")).mkdir(parents=True, exist_ok=True)
    site = root / "usr/lib/python3/dist-packages"
    site.mkdir(parents=True, exist_ok=True)
    (site / "job.pth").write_text("".join(f"{folder}\n" for folder in job.folders))

    env = {"PATH": "/usr/bin", "HOME": "/tmp", **job.env}
    # NumPy's own AVX-512 loops go wrong in Bochs: arcsinh(1) is 0.98, and a float32 log traps.
    env["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    settings = [f"{name}={value}" for name, value in env.items()]
    words = [str(job.results), *settings, "", f"/{PYTHON}", *job.arguments]
    (root / "job").write_bytes(b"".join(os.fsencode(word) + b"\0" for word in words))


def _emulate(emulator: Path, scratch: Path, time_limit: float) -> None:
    (scratch / "bochsrc").write_text(CONFIGURATION)
    (scratch / "video_rom").write_bytes(bytes(512))  # Bochs wants one, and nothing runs it
    with (scratch / "terminal").open("w") as terminal:
        try:
            # The exit status says nothing: to Bochs, powering off is a fatal error too.
            subprocess.run(
                [emulator, "-q", "-f", "bochsrc"],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=terminal,
                stderr=terminal,
                timeout=time_limit,
            )
        except subprocess.TimeoutExpired:
            raise _failure(f"Bochs ran past its limit of {time_limit:g} s", scratch) from None


def _receive(scratch: Path, results: Path) -> int:
    """Unpack what bochs_guest/init.c sent, and return the job's exit status."""
    if (scratch / "results").exists():
        with (scratch / "results").open("rb") as stream:
            for line in stream:
                size, _, name = os.fsdecode(line).removesuffix("\n").partition(" ")
                if size == "exit":
                    return int(name)
                (results / name).write_bytes(stream.read(int(size)))
    raise _failure("the Bochs guest stopped before its job ended", scratch)


def _failure(cause: str, scratch: Path) -> MatrixError:
    lines = [cause]
    for name in ("terminal", "emulator", "console", "output"):
        with suppress(FileNotFoundError):
            tail = (scratch / name).read_text(errors="replace").splitlines()[-30:]
            lines += [f"the end of its {name} log:", *tail]
    return MatrixError("\n".join(lines))
