"""The manual's examples run, its links lead somewhere, and the stub lists the public names."""

import ast
import re
from pathlib import Path

import pytest

import pyops as po
from pyops._elementwise.specs import SPECS
from pyops._elementwise.ufuncs import OPERATIONS

pytestmark = pytest.mark.host

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_names_everything_public():
    words = set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text()))
    assert set(po.__all__) - words == set()


def test_the_accuracy_page_has_the_tables_bounds_and_errors_within_them():
    text = (ROOT / "docs/accuracy.md").read_text() + (ROOT / "docs/special.md").read_text()
    rows = re.findall(r"^\| (\w+) \| float\d\d \| ([\d.]+) \| ([\d.]+) ", text, re.MULTILINE)
    for name, bound, worst in rows:
        assert float(worst) <= float(bound) == OPERATIONS[name].bound
    inexact = {name for name, spec in SPECS.items() if spec.cpp and OPERATIONS[name].bound > 0.5}
    assert inexact <= {name for name, _, _ in rows}, "add the rows that `make prove` prints"


def test_the_lists_of_functions_are_those_of_the_specs():
    from tools import doc_tables

    texts = [page.read_text() for page in doc_tables.PAGES]
    for text in texts:
        assert doc_tables.updated(text) == text, "run `python -m tools.doc_tables`"
    assert set(re.findall(r"doc_tables: (\w+) -->", "".join(texts))) == set(doc_tables.LISTS)


def test_the_stub_declares_the_public_names_and_no_others():
    declared = set()
    for node in ast.parse((ROOT / "pyops/__init__.pyi").read_text()).body:
        if isinstance(node, ast.AnnAssign):
            declared.add(node.target.id)
        elif isinstance(node, ast.ImportFrom):
            declared |= {alias.asname for alias in node.names if alias.asname}
    assert declared == {*po.__all__, "cuda", "onnx", "special"}
    assert all(getattr(po, name) for name in po.__all__)
