"""The checks that take minutes: the tests on other NumPy releases, and an install from git."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.matrix import conda
from tools.matrix.packages import TEST_TOOLS
from tools.matrix.sysroot import X86_64, system_python
from tools.matrix.system import REPOSITORY, run

from .build import SOURCE, built, wheels_for
from .check import CLEAN, native_environment, self_check

OLDEST_NUMPY = "numpy==2.2.0"
NEWEST_PYTHON = "3.14"  # NumPy's newest release does not run on pyops's oldest Python.


def test_with_other_numpys() -> Iterator[str]:
    wheel = built(wheels_for(X86_64))
    bases = {OLDEST_NUMPY: system_python(X86_64), "numpy": conda.python(X86_64, NEWEST_PYTHON)}
    for numpy, base in bases.items():
        with tempfile.TemporaryDirectory(prefix="pyops-release-") as name:
            python = native_environment(Path(name), base, wheel, numpy, *TEST_TOOLS)
            description = self_check(python)
            # tests/vec needs a library that a release leaves out.
            output = run(
                *(python, "-m", "pytest", "-q", "-m", "not host and not gpu", SOURCE / "tests"),
                *("--ignore", SOURCE / "tests/vec"),
                env=CLEAN | {"PYOPS_TEST_SCALE": "0.1", "PYTEST_ADDOPTS": ""},
                cwd=Path(name),
            )
        yield f"Python {base.version}: {description}: {output.splitlines()[-1]}"


def install_from_git() -> Iterator[str]:
    """Of the last commit, with the machine's compiler and the newest build requirements."""
    with tempfile.TemporaryDirectory(prefix="pyops-release-") as name:
        url = f"git+{REPOSITORY.as_uri()}"
        python = native_environment(Path(name), conda.python(X86_64, NEWEST_PYTHON), url)
        yield f"{url}: {self_check(python)}"
