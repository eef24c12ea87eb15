"""Runs another library's installed tests under accelerate(), in a process of their own."""

import os
import subprocess
import sys
from xml.etree import ElementTree

SCRIPT = """
import sys, numpy, pytest, pyops
pytest.main(sys.argv[2:])
module, _, name = sys.argv[1].rpartition(".")
pyops._core._native.take_backends_run()
getattr(sys.modules[module], name)(numpy.ones(3))
print("ran:", *pyops._core._native.take_backends_run())
"""


def failures(folder, witness, selection, at_least, variables):
    """By test name. `witness` names a ufunc that must still run pyops's loop after the tests."""
    script, report, settings = (folder / name for name in ("run.py", "report.xml", "pytest.ini"))
    script.write_text(SCRIPT)
    settings.write_text("")
    options = ["-q", "-c", settings, "-p", "no:cacheprovider", "--junitxml", report, "--pyargs"]
    command = [sys.executable, "-m", "pyops", "run", script, witness, *options, *selection]
    env = os.environ | variables
    output = subprocess.run(command, capture_output=True, text=True, check=True, env=env).stdout
    assert output.splitlines()[-1].split() != ["ran:"], output[-3000:]

    cases = list(ElementTree.parse(report).iter("testcase"))
    assert sum(len(case) == 0 for case in cases) >= at_least, output[-3000:]
    return {
        case.get("name"): fault.text
        for case in cases
        for fault in case
        if fault.tag in ("failure", "error")
    }
