"""What the matrix needs from the machine: commands, Debian packages and a cache."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pyops"


class MatrixError(Exception):
    """A step failed. The message says which, with the end of its output."""


@dataclass(frozen=True)
class Job:
    """One Python command, to be run on a row's CPU."""

    python: Path
    arguments: tuple[str, ...]
    env: Mapping[str, str]  # added to the environment
    folders: tuple[Path, ...]  # all that it reads, besides Python itself and the system's libraries
    results: Path  # its working folder, where it leaves its findings; the console goes to "log"


def run(*command: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """Run a command with `env` added to the environment, and return what it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        lines = done.stdout.splitlines()
        # A compiler's first errors say more than its last.
        errors = [line for line in lines[:-40] if " error: " in line]
        tail = "\n".join(errors[:10] + lines[-40:])
        raise MatrixError(f"{shlex.join(words)}\n{tail}\nexit status {done.returncode}")
    return done.stdout


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Exclude other threads and processes that use the same cache."""
    folder = CACHE / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


def cached(name: str, inputs: object, make: Callable[[Path], object]) -> Path:
    """Return a folder that `make` has filled, once for each value of `inputs`.

    A folder counts only after `make` has returned, so an interrupted step starts again.
    """
    folder = CACHE / f"{name}-{fingerprint(inputs)}"
    with locked(folder.name):
        if not (folder / ".complete").exists():
            print(f"preparing {folder}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / ".complete").touch()
    return folder


def install_packages(*packages: str) -> None:
    """Install those Debian packages that the machine lacks."""
    with locked("apt"):
        listing = run("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n")
        missing = [name for name in packages if f"{name} installed" not in listing.splitlines()]
        if missing:
            print("installing", *missing, flush=True)
            sudo = ["sudo"] if os.geteuid() else []
            apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
            run(*apt, "update")
            run(*apt, "install", "--yes", "--no-install-recommends", *missing)


@contextmanager
def debian_archive(kind: str, suite: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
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
