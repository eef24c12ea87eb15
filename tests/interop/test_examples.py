import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
# A size to run at, and the rounding at the scale of the results, or a fit's sampling error.
RUNS = {
    "black_scholes": (5000, 1e-4),
    "image_pyramid": (101, 1e-6),
    "embedding_softmax": (50, 1e-6),
    "negative_binomial": (5000, 0.1),
    "weather_map": (300, 1e-12),
}
STAGES = {"weather_map": ["accelerate", "fuse", "one_pass"]}


@pytest.mark.host
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_prints_time_and_error_beside_numpy(path, monkeypatch, capsys):
    size, tolerance = RUNS[path.stem]
    monkeypatch.setattr(sys, "argv", [str(path), str(size)])
    runpy.run_path(str(path), run_name="__main__")
    errors = dict(re.findall(r"(\w+): +[\d.]+ ms, error ([^\s,]+)", capsys.readouterr().out))
    assert list(errors) == ["NumPy", *STAGES.get(path.stem, ["pyops"])]
    assert all(0 < float(error) < tolerance for error in errors.values())
