"""The matrix's own checks can fail."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pyops._elementwise.ufuncs import UFUNCS
from tools.matrix import digests, report, sample, system
from tools.matrix.inputs import operands
from tools.matrix.rows import all_rows
from tools.matrix.runner import Result, judge

pytestmark = pytest.mark.host

ROWS = {row.name: row for row in all_rows()}
SOUND = {
    "package": "/wheel/pyops/__init__.py",
    "sleef": "3.5.1",
    "compiler": "GNU 12.2.0",
    "detected": "vsx",
    "backends": ["vsx"],
    "counts": {"passed": 10},
    "pytest_status": 0,
    "check_status": 0,
    "exit_status": 0,
}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({}, None),
        ({"package": "/checkout/pyops/__init__.py"}, "it did not import the wheel"),
        ({"compiler": "Clang 14.0.6"}, "Clang 14.0.6 built it"),
        ({"detected": "scalar"}, "detection chose scalar, not vsx"),
        ({"backends": ["scalar"]}, "no test ran on vsx"),
        ({"counts": {"passed": 9, "skipped": 1}}, "tests were skipped"),
        ({"pytest_status": 1}, "pytest exited with status 1"),
        ({"check_status": 1}, "the self-check failed"),
        ({"exit_status": -11}, "Python exited with status -11"),
    ],
)
def test_a_row_fails_for_each_kind_of_fault(change, complaint):
    problems = judge(ROWS["power8"], SOUND | change, Path("/wheel"))
    assert problems == ([complaint] if complaint else [])


def test_the_row_for_another_sleef_fails_without_it():
    row = replace(ROWS["power8"], sleef="conda-forge")
    assert judge(row, SOUND, Path("/wheel")) == ["it has SLEEF 3.5.1"]
    assert judge(row, SOUND | {"sleef": "3.9.0"}, Path("/wheel")) == []


def test_the_free_threaded_row_fails_with_the_gil_on():
    row = replace(ROWS["power8"], free_threaded=True)
    assert judge(row, SOUND | {"has_gil": True}, Path("/wheel")) == ["the GIL was on"]
    assert judge(row, SOUND | {"has_gil": False}, Path("/wheel")) == []


def compared(first, second, row="power8"):
    results = [
        Result(ROWS["haswell"], outputs={"avx2": {"negative f->f 0": np.float32(first)}}),
        Result(ROWS[row], outputs={"vsx": {"negative f->f 0": np.float32(second)}}),
    ]
    report.compare_bits(results)
    return results[1].problems


def test_one_bit_fails_the_comparison_and_names_the_input():
    assert "at (0.0,), 0.0 against -0.0" in compared([1, -0.0], [1, 0.0])[0]
    assert compared([1], [1 + 2.0**-23])
    assert compared([np.nan], [np.inf])


def test_nan_payloads_and_other_sleef_releases_may_differ():
    assert not compared([np.nan], np.uint32([0xFFC00001]).view(np.float32))
    assert not compared([1], [2], row="sleef-3.9")


def test_the_sample_covers_every_loop_and_special_values():
    covered = {tuple(key.split()[:2]) for key in sample.outputs("scalar")}
    assert {(name, types) for name in UFUNCS for types in UFUNCS[name].types} <= covered
    a, b = operands("dd")
    assert np.any(np.isnan(a) & np.isinf(b))
    assert np.any((a == 0) & (b == 0) & np.signbit(a) & ~np.signbit(b))


def test_one_bit_departs_from_the_recorded_digests(tmp_path, monkeypatch):
    outputs = {"exp f->f 0": np.float32([1, 2]), "log f->f 0": np.float32([3])}
    monkeypatch.setattr(digests, "RECORD", tmp_path / "digests.json")
    digests.RECORD.write_text("{}")
    digests.record("vector", outputs)
    assert digests.departures("vector", outputs) == []
    assert digests.departures("vector", {"log f->f 0": outputs["log f->f 0"]})
    outputs["log f->f 0"] = np.nextafter(outputs["log f->f 0"], 4)
    outputs["sin f->f 0"] = np.float32([0])
    assert digests.departures("vector", outputs) == ["log", "sin"]
    assert digests.departures("vector, with another SLEEF", outputs)


def test_a_row_that_departs_from_the_digests_fails():
    result = Result(ROWS["power8"], outputs={"vsx": {"exp": np.zeros(1)}}, sleef_version="3.5.1")
    report.hold_to_digests(result, records=False)
    assert "vsx departs from the recorded digests in ['exp'" in result.problems[0]


def test_the_cache_keeps_only_finished_work_for_the_same_inputs(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "CACHE", tmp_path)
    made = []
    with pytest.raises(system.MatrixError, match="exit status 1"):
        system.cached("step", 1, lambda folder: system.run("false"))
    folders = [system.cached("step", inputs, made.append) for inputs in (1, 1, 2)]
    assert made == [folders[0], folders[2]]
    assert folders[0] == folders[1] != folders[2]
