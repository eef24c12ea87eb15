"""Runs one row: makes its Python, starts `inside` on its CPU, and judges what comes back."""

import json
import os
import pickle
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from . import bochs, packages, wheels
from .rows import Row
from .same_bits import Outputs
from .sysroot import X86_64, make_environment
from .system import Job, MatrixError
from .workspace import SOURCE, WORKSPACE

EMULATED_SCALE = 0.02
FREE_THREADED_SCALE = 0.1  # Its kernels are those of the native row.
TIME_LIMIT = 3600  # seconds, so that a hang ends


@dataclass
class Result:
    row: Row
    problems: list[str] = field(default_factory=list)
    backends: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, Outputs] = field(default_factory=dict)  # by back end
    sleef_version: str = ""
    seconds: float = 0


def run_row(row: Row, pytest_arguments: Sequence[str]) -> Result:
    result = Result(row)
    try:
        recipe = wheels.Recipe(row.target, row.sleef, row.compiler, row.free_threaded)
        installed = wheels.installed(recipe)
        job = _job(row, installed, pytest_arguments)
        print(f"{row.name}: running, with its output in {job.results / 'log'}", flush=True)
        start = time.monotonic()
        status = _in_bochs(job) if row.emulator == "bochs" else _execute(job)
        result.seconds = time.monotonic() - start
        _collect(result, job.results, installed, status)
    except (MatrixError, subprocess.TimeoutExpired) as error:
        result.problems.append(str(error))
    return result


def _job(row: Row, installed: Path, pytest_arguments: Sequence[str]) -> Job:
    home = WORKSPACE / "rows" / row.name
    shutil.rmtree(home, ignore_errors=True)
    (home / "results").mkdir(parents=True)
    python = packages.python_for(row.target, row.free_threaded)
    tools = Path(sysconfig.get_path("purelib")) if row.whole_suite else packages.test_tools(python)
    # The installed wheel comes before the source's own pyops folder.
    search_path = (installed, tools, SOURCE)
    # In a virtual environment, the tests' child processes get the same CPU and packages.
    site = make_environment(home / "venv", python, row.cpu)
    (site / "row.pth").write_text("".join(f"{path}\n" for path in search_path))
    markers = "not gpu" if row.whole_suite else "not gpu and not host"
    scale = EMULATED_SCALE if row.emulator else 1
    if row.free_threaded:
        markers, scale = "not gpu and (not host or threads)", FREE_THREADED_SCALE
    return Job(
        python=home / "venv/bin/python",
        arguments=(
            *("-m", "tools.matrix.inside", "-q", "-p", "no:cacheprovider", "--durations=10"),
            *("-m", markers, f"--basetemp={home / 'tmp'}", str(SOURCE / "tests")),
            *pytest_arguments,
        ),
        env={
            "PYOPS_TEST_BACKENDS": ",".join(row.backends),
            "PYOPS_TEST_SCALE": str(scale),
            "PYOPS_CHECK_POINTS": "8" if row.emulator else "200",
            # Empty counts as unset. Without bytecode, an emulated `import numpy` takes 10 s.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPATH": "",
            "PYTHON_GIL": "",
            "PYTEST_ADDOPTS": "",  # It could leave tests out.
            "PYTHONUNBUFFERED": "1",  # so that the log shows how far a row has come
            "PYOPS_CPU_CAPABILITY": "",
        },
        folders=(home / "venv", *search_path),
        results=home / "results",
    )


def _execute(job: Job) -> int:
    with (job.results / "log").open("w") as log:
        return subprocess.run(
            [job.python, *job.arguments],
            env={**os.environ, **job.env},
            cwd=job.results,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            timeout=TIME_LIMIT,
        ).returncode


def _in_bochs(job: Job) -> int:
    if X86_64.is_host:
        # Compiling the tests to bytecode would take the guest minutes.
        collect = ("-m", "pytest", "--co", "-pno:cacheprovider", str(SOURCE / "tests"))
        _execute(replace(job, arguments=collect))
    return bochs.run(job, TIME_LIMIT)


def _collect(result: Result, folder: Path, installed: Path, status: int) -> None:
    if (folder / "findings.json").exists():
        findings = json.loads((folder / "findings.json").read_text())
        result.backends, result.counts = findings["backends"], findings["counts"]
        result.problems += judge(result.row, findings | {"exit_status": status}, installed)
        for path in sorted(folder.glob("*.pickle")):
            result.outputs[path.stem] = pickle.loads(path.read_bytes())
        result.sleef_version = findings["sleef"]
    else:
        result.problems.append("it stopped before the end")
    if result.problems:
        log = (folder / "log").read_text(errors="replace").splitlines()
        failures = [line for line in log[:-100] if line.startswith(("FAILED ", "ERROR "))]
        result.problems.append("\n".join([*failures, "the end of its output:", *log[-100:]]))


def judge(row: Row, findings: Mapping[str, Any], installed: Path) -> list[str]:
    """Why the row fails, if it does."""
    counts, detected, expected = findings["counts"], findings["detected"], row.backends[0]
    idle = sorted(set(row.backends) - set(findings["backends"]))
    wanted_sleef = f"{packages.CONDA_SLEEF_VERSION}." if row.sleef == "conda-forge" else ""
    wanted_compiler = row.compiler.identity if row.compiler else "GNU"
    faults = (
        (not Path(findings["package"]).is_relative_to(installed), "it did not import the wheel"),
        (not findings["sleef"].startswith(wanted_sleef), f"it has SLEEF {findings['sleef']}"),
        (not findings["compiler"].startswith(wanted_compiler), f"{findings['compiler']} built it"),
        (detected != expected, f"detection chose {detected}, not {expected}"),
        (row.free_threaded and findings["has_gil"], "the GIL was on"),
        (idle, f"no test ran on {', '.join(idle)}"),
        (findings["pytest_status"], f"pytest exited with status {findings['pytest_status']}"),
        (counts.get("skipped"), "tests were skipped"),
        (findings["check_status"], "the self-check failed"),
        (findings["exit_status"], f"Python exited with status {findings['exit_status']}"),
    )
    return [message for fault, message in faults if fault]
