"""Build the source distribution and the wheels in dist/, and check them."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from tools.matrix.sysroot import TARGETS, X86_64, Target
from tools.matrix.system import MatrixError, locked

from . import build, check, slow

STEPS = {
    "build": "make the sdist, and the wheels from it",
    "check": "run each wheel's self-check on its oldest CPU and glibc, and compare its bits",
    "numpy": "run the tests on the x86 wheel, with the oldest and the newest NumPy",
    "git": "pip install the last commit, and run its self-check",
}


def perform(steps: Sequence[str], targets: Sequence[Target]) -> Iterator[str]:
    """Yields a line for each thing that is done."""
    if "build" in steps:
        build.make_sdist()
        yield f"built {build.built(build.SDISTS).name}"
    build.unpack_sdist()
    for target in targets if "build" in steps else ():
        wheel = build.make_wheel(target)
        yield f"built {wheel.name}, {wheel.stat().st_size / 1e6:.1f} MB"
    for target in targets if "check" in steps else ():
        yield from (f"{target.machine} passed {line}" for line in check.check_wheel(target))
    if "numpy" in steps:
        yield from slow.test_with_other_numpys()
    if "git" in steps:
        yield from slow.install_from_git()


def main() -> int:
    targets = {target.machine: target for target in TARGETS}
    parser = argparse.ArgumentParser(prog="python -m tools.release", description=__doc__)
    parser.add_argument("--cpus", nargs="+", choices=targets, default=list(targets))
    parser.add_argument(
        "--steps",
        nargs="+",
        choices=STEPS,
        default=["build", "check"],
        help="; ".join(f"{name}: {text}" for name, text in STEPS.items()) + " (default: first two)",
    )
    options = parser.parse_args()
    if not X86_64.is_host:
        parser.error("a release is made on an x86-64 machine")
    chosen = [target for name, target in targets.items() if name in options.cpus]
    try:
        with locked("release"):
            for line in perform(options.steps, chosen):
                print(line, flush=True)
    except MatrixError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
