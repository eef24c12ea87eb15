"""NumPy's own installed tests of ufunc math, run under accelerate()."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

MODULES = ["test_umath", "test_umath_accuracy", "test_umath_complex", "test_half"]
# They want an underflow reported. docs/existing-code.md says why it is not.
UNDERFLOW = {"test_exp_exceptions", "test_exp2"}

SCRIPT = """
import sys, pytest, pyops
pyops._runtime.take_backends_run()
pytest.main(sys.argv[1:])
print("ran:", *pyops._runtime.take_backends_run())
"""


@pytest.mark.host
def test_numpys_tests_pass_under_accelerate(tmp_path):
    script, report, settings = (tmp_path / name for name in ("run.py", "report.xml", "pytest.ini"))
    script.write_text(SCRIPT)
    settings.write_text("")
    options = [
        "-q",
        "-c",
        settings,
        "-p",
        "no:cacheprovider",
        "-m",
        "not slow",
        "--junitxml",
        report,
    ]
    modules = [f"numpy._core.tests.{name}" for name in MODULES]
    command = [sys.executable, "-m", "pyops", "run", script, *options, "--pyargs", *modules]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.splitlines()[-1].split() != ["ran:"], output[-3000:]

    cases = list(ElementTree.parse(report).iter("testcase"))
    assert sum(len(case) == 0 for case in cases) > 4000, output[-3000:]
    failures = {
        case.get("name"): fault.text
        for case in cases
        for fault in case
        if fault.tag in ("failure", "error")
    }
    assert set(failures) <= UNDERFLOW, output[-3000:]
    for text in failures.values():
        # The line that failed is in the last errstate before it.
        assert "under=" in text.partition("\n>")[0].rpartition("errstate")[2].splitlines()[0], text
