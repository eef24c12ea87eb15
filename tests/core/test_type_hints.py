"""What mypy makes of a user's program."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.host

ROOT = Path(__file__).parents[2]
PROGRAM = Path(__file__).with_name("user_program.py")


def shortened(revealed):
    """Without what varies among releases of NumPy and mypy."""
    text = re.sub(r"\b(?:\w+\.)+|, fallback=[^]]*", "", revealed)
    text = text.replace("signedinteger[_64Bit]", "int64").replace("floating[_32Bit]", "float32")
    text = re.sub(r"ndarray\[tuple\[\w+, \.\.\.\], dtype\[(\w+)\]\]", r"array of \1", text)
    return text.replace(" of Any", "")


def test_results_are_arrays_and_other_libraries_are_not_mistyped():
    command = [sys.executable, "-m", "mypy", str(PROGRAM)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    lines = PROGRAM.read_text().splitlines()
    revealed = [
        f"{lines[int(number) - 1].partition('#')[0]}# {shortened(text)}"
        for number, text in re.findall(r':(\d+): note: Revealed type is "(.*)"', run.stdout)
    ]
    assert revealed == [line for line in lines if "reveal_type(" in line]
