"""Another CPU's Debian file tree, with Python and SLEEF, and a NumPy that runs in it."""

import os
import platform
import shlex
import shutil
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .system import cached, debian_archive, install_packages, run

PACKAGES = ("python3", "libpython3-dev", "libstdc++6", "libsleef-dev")

# Debian 12's qemu 7.2 gets POWER wrong. A NaN in one lane of a conversion to integer spoils the
# other lanes, and as a POWER8 it traps on `mffscrn`, which glibc's sin() runs on every POWER CPU.
QEMU_SUITE = "trixie"  # qemu 10.0

# PyPI has no NumPy wheel for POWER. This one only has to be right, and quick to compile.
NUMPY_SOURCE_VERSION = "2.4.6"
NUMPY_OPTIONS = ("-Dblas=none", "-Dlapack=none", "-Dcpu-dispatch=none", "-Doptimization=1")


@dataclass(frozen=True)
class Target:
    machine: str  # as uname, wheel tags and qemu spell it
    debian: str
    triplet: str
    meson_family: str

    @property
    def is_host(self) -> bool:
        return self.machine == platform.machine()

    def tool(self, name: str) -> str:
        return f"{self.triplet}-{name}"

    def install_compiler(self) -> None:
        install_packages("g++" if self.is_host else f"g++-{self.triplet.replace('_', '-')}")


X86_64 = Target("x86_64", "amd64", "x86_64-linux-gnu", "x86_64")
PPC64LE = Target("ppc64le", "ppc64el", "powerpc64le-linux-gnu", "ppc64")
AARCH64 = Target("aarch64", "arm64", "aarch64-linux-gnu", "aarch64")
TARGETS = (X86_64, PPC64LE, AARCH64)
HOST = next(target for target in TARGETS if target.is_host)


@dataclass(frozen=True)
class Python:
    target: Target
    executable: Path
    version: str  # such as "3.11", or "3.14t" if it is free-threaded
    root: Path | None = None  # the tree that has its C library, if that is not the host's


def sysroot(target: Target) -> Path:
    """The host's own Debian release, for `target`. The host's package state is not touched."""

    def make(root: Path) -> None:
        for name in ("bin", "lib", "lib64", "sbin"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        with tempfile.TemporaryDirectory() as scratch:
            for package in _download(target, Path(scratch)):
                archive = package.with_suffix(".tar")
                run("sh", "-c", 'dpkg-deb --fsys-tarfile "$0" > "$1"', package, archive)
                run("tar", "-xf", archive, "--keep-directory-symlink", "-C", root)
        for link in list(root.rglob("*")):
            if link.is_symlink() and link.readlink().is_absolute():
                inside = root / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(os.path.relpath(inside, link.parent.resolve()))

    release = platform.freedesktop_os_release()["PRETTY_NAME"]
    return cached(f"sysroot-{target.machine}", (PACKAGES, release), make)


def _download(target: Target, state: Path) -> list[Path]:
    (state / "lists/partial").mkdir(parents=True)
    (state / "archives/partial").mkdir(parents=True)
    (state / "status").touch()
    # The host's hooks would act on the host's own state. -c is read after they are set.
    (state / "apt.conf").write_text(
        "#clear APT::Update::Post-Invoke;\n"
        "#clear APT::Update::Post-Invoke-Success;\n"
        "#clear APT::Architectures;\n"
        f'APT::Architecture "{target.debian}";\n'
        f'APT::Architectures {{ "{target.debian}"; }};\n'
        f'Dir::State::Lists "{state}/lists";\n'
        f'Dir::State::status "{state}/status";\n'
        f'Dir::State::extended_states "{state}/extended_states";\n'
        f'Dir::Cache "{state}";\n'
        'Debug::NoLocking "true";\n'
    )
    apt = ("apt-get", "-c", str(state / "apt.conf"))
    run(*apt, "update")
    run(*apt, "install", "--yes", "--download-only", "--no-install-recommends", *PACKAGES)
    return sorted((state / "archives").glob("*.deb"))


def system_python(target: Target) -> Python:
    """The one that is running, or Debian's for another CPU."""
    if target.is_host:
        return Python(target, Path(sys.executable).resolve(), sysconfig.get_python_version())
    executable = (sysroot(target) / "usr/bin/python3").resolve()
    return Python(target, executable, executable.name.removeprefix("python"), sysroot(target))


def qemu(target: Target) -> Path:
    """The emulator, which is linked statically and so runs on any Debian release."""

    def make(folder: Path) -> None:
        with debian_archive("deb", QEMU_SUITE) as (scratch, apt):
            run(*apt, "download", "qemu-user", cwd=scratch)
            run("dpkg-deb", "--extract", next(scratch.glob("qemu-user_*.deb")), scratch / "tree")
            for name in (f"qemu-{each.machine}" for each in TARGETS):
                shutil.copy(scratch / "tree/usr/bin" / name, folder)

    return cached("qemu", (QEMU_SUITE, TARGETS), make) / f"qemu-{target.machine}"


def write_interpreter(path: Path, python: Python, cpu: str | None = None) -> Path:
    """Write a script that is `python` under qemu.

    With -0 the script is also `sys.executable`, so child processes stay on the emulated CPU.
    """
    command = [str(qemu(python.target)), "-0", str(path), *(["-cpu", cpu] if cpu else [])]
    command += [*(["-L", str(python.root)] if python.root else []), str(python.executable)]
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)
    return path


def make_environment(folder: Path, python: Python, cpu: str | None) -> Path:
    """An empty virtual environment, under qemu if `cpu` is given. Returns its site-packages."""
    site = folder / f"lib/python{python.version}/site-packages"
    site.mkdir(parents=True)
    settings = f"home = {python.executable.parent}\ninclude-system-site-packages = false\n"
    (folder / "pyvenv.cfg").write_text(settings)
    (folder / "bin").mkdir()
    if cpu:
        write_interpreter(folder / "bin/python", python, cpu)
    else:
        (folder / "bin/python").symlink_to(python.executable)
    return site


def numpy_from_source(target: Target) -> Path:
    """Cross-compile NumPy's source release, and return the wheel."""
    target.install_compiler()
    root, python = sysroot(target), system_python(target)

    def make(folder: Path) -> None:
        flags = [f"-I{root}/usr/include/python{python.version}"]
        flags += ["-idirafter", f"{root}/usr/include"]
        cross_file = folder / "cross.ini"
        cross_file.write_text(
            "[binaries]\n"
            f"c = {target.tool('gcc')!r}\n"
            f"cpp = {target.tool('g++')!r}\n"
            f"ar = {target.tool('ar')!r}\n"
            f"strip = {target.tool('strip')!r}\n"
            f"python = {str(write_interpreter(folder / 'python', python))!r}\n"
            f"exe_wrapper = {[str(qemu(target)), '-L', str(root)]!r}\n"
            "[built-in options]\n"
            f"c_args = {flags!r}\n"
            f"cpp_args = {flags!r}\n"
            "[host_machine]\n"
            "system = 'linux'\n"
            f"cpu_family = {target.meson_family!r}\n"
            f"cpu = {target.machine!r}\n"
            "endian = 'little'\n"
        )
        options = (f"--cross-file={cross_file}", *NUMPY_OPTIONS)
        run(
            *(sys.executable, "-m", "pip", "wheel", f"numpy=={NUMPY_SOURCE_VERSION}"),
            *("--no-deps", "--no-binary=numpy", "--no-cache-dir", "--wheel-dir", folder),
            *(f"--config-settings=setup-args={option}" for option in options),
            env={"_PYTHON_HOST_PLATFORM": f"linux-{target.machine}"},
        )

    inputs = (NUMPY_SOURCE_VERSION, NUMPY_OPTIONS, root.name)
    return next(cached(f"numpy-{target.machine}", inputs, make).glob("numpy-*.whl"))
