"""The comparison of bits between rows, and the closing table."""

from collections.abc import Sequence

from . import digests
from .runner import Result
from .same_bits import Outputs, differences, digest


def compare_bits(results: Sequence[Result]) -> list[str]:
    """Hold each vector run to the first with the same SLEEF. Returns a summary for each SLEEF."""
    groups: dict[str, list[tuple[Result, str, Outputs]]] = {}
    for result in results:
        for backend, outputs in result.outputs.items():
            if backend != "scalar":
                label = f"{result.row.name} ({backend})"
                groups.setdefault(result.row.sleef, []).append((result, label, outputs))
    summaries = []
    for sleef, runs in groups.items():
        _, first_label, first = runs[0]
        values = [digest(outputs) for _, _, outputs in runs]
        for (result, label, outputs), value in zip(runs, values, strict=True):
            if value != values[0]:
                heading = f"the bits of {label} differ from those of {first_label}:"
                result.problems.append("\n".join([heading, *differences(outputs, first)]))
        verdict = "the same bits" if len(set(values)) == 1 else "DIFFERENT BITS"
        summaries.append(
            f"SLEEF from {sleef}, {len(first)} outputs:"
            f" {verdict if len(runs) > 1 else 'one run, so nothing to compare'}"
        )
        summaries += [f"  {value}  {run[1]}" for run, value in zip(runs, values, strict=True)]
    return summaries


def hold_to_digests(result: Result, records: bool) -> None:
    """Holds each of the row's back ends to the recorded digests, or makes them the record."""
    for backend, outputs in result.outputs.items():
        section = digests.section(backend, result.row.target.machine, result.sleef_version)
        changed = digests.departures(section, outputs)
        if records:
            digests.record(section, outputs)
            print(f"{result.row.name} ({backend}): recorded. It had departed in {changed}")
        elif changed:
            result.problems.append(f"{backend} departs from the recorded digests in {changed}")


def table(results: Sequence[Result]) -> list[str]:
    layout = "{:<13} {:<8} {:<19} {:>6} {:>6} {:>7} {:>7}  {}"
    heading = ("row", "on", "back end that ran", "passed", "failed", "skipped", "seconds", "")
    return [layout.format(*heading)] + [
        layout.format(
            result.row.name,
            result.row.emulator or "hardware",
            ",".join(result.backends) or "none",
            *(result.counts.get(outcome, 0) for outcome in ("passed", "failed", "skipped")),
            round(result.seconds),
            "FAILED" if result.problems else "ok",
        )
        for result in results
    ]
