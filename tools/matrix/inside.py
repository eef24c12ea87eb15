"""What runs on a row's CPU: the test suite, the self-check, and the same-bits sample.

Arguments go to pytest. The findings are written to the working folder.
"""

import faulthandler
import json
import os
import pickle
import platform
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import pyops
from pyops._cli import check
from pyops._core import _native

from . import sample


class Recorder:
    """A pytest plug-in that counts outcomes, and notes the back ends that tests ran on."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.backends: set[str] = set()

    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if "backend" in getattr(item, "fixturenames", ()):
            self.backends.add(pyops.cpu_capability())

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.counts[report.outcome] += 1

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self.counts[report.outcome] += 1


def main() -> None:
    print(f"{platform.machine()}, NumPy {np.__version__}, {pyops.__file__}")
    detected = pyops.cpu_capability()
    recorder = Recorder()
    status = pytest.main(sys.argv[1:], plugins=[recorder])

    faulthandler.enable()
    for backend in os.environ["PYOPS_TEST_BACKENDS"].split(","):
        Path(f"{backend}.pickle").write_bytes(pickle.dumps(sample.outputs(backend)))

    findings = {
        "package": pyops.__file__,
        "sleef": _native.SLEEF_VERSION,
        "compiler": _native.COMPILER,
        "detected": detected,
        "has_gil": getattr(sys, "_is_gil_enabled", lambda: True)(),
        "backends": sorted(recorder.backends),
        "counts": recorder.counts,
        "pytest_status": int(status),
        "check_status": check.main(int(os.environ["PYOPS_CHECK_POINTS"])),
    }
    Path("findings.json").write_text(json.dumps(findings))


if __name__ == "__main__":
    main()
