"""The package's imports and the native code's includes point one way: see docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import pyops as po

pytestmark = pytest.mark.host

ROOT = Path(__file__).parents[1]
SIMD = ROOT / "src/simd"


def assert_no_circle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" -> ".join(reversed(error.args[1])))


def arrows(graph):
    return [(source, target) for source, targets in graph.items() for target in sorted(targets)]


# ---- Python and Cython


def module_name(path):
    """A .pxi file is a part of its folder's Cython module."""
    stem = "_native" if path.suffix == ".pxi" else path.stem
    return ".".join([*path.relative_to(ROOT).parent.parts, stem]).removesuffix(".__init__")


def parse(path):
    """Of a Cython file, only the imports: the rest is not Python."""
    text = path.read_text()
    if path.suffix != ".py":
        statement = r"^\s*((?:from [\w.]+ )?c?import (?:\([^)]*\)|[\w., ]+)$)"
        text = "\n".join(re.findall(statement, re.sub(r" *#.*", "", text), re.MULTILINE))
        text = text.replace("cimport ", "import ")
    return ast.parse(text)


def imported(path, modules):
    """The package's modules that a file imports, at its top or inside a function."""
    for node in ast.walk(parse(path)):
        if isinstance(node, ast.Import):
            yield from {alias.name for alias in node.names} & modules
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield from {submodule if submodule in modules else node.module} & modules


@pytest.fixture(scope="module")
def imports():
    paths = [p for p in ROOT.glob("pyops/**/*") if p.suffix in (".py", ".pyx", ".pxd", ".pxi")]
    graph = {module_name(path): set() for path in paths}
    for path in paths:
        graph[module_name(path)].update(imported(path, set(graph)))
    graph["pyops"] |= {f"pyops.{name}" for name in (*po._LAZY.values(), *po._SUBMODULES)}
    return graph


def package(module):
    return ".".join(module.split(".")[:2])


def test_every_kind_of_import_is_seen(imports):
    assert "pyops._pool.cuda" in imports["pyops._pool.functions"]  # inside a function
    assert "pyops._elementwise.promotion" in imports["pyops._elementwise._native"]  # in Cython
    assert "pyops._core.interrupt" in imports["pyops._pool._native"]  # a cimport
    assert "pyops._fuse" in imports["pyops"]  # on first use


def test_no_import_circle(imports):
    assert_no_circle(imports)


def test_no_circle_among_the_folders(imports):
    """The command line stands above the package, which takes only `show_config` from it."""
    folders = {}
    for source, target in arrows(imports):
        if package(source) not in (package(target), "pyops._cli"):
            folders.setdefault(package(source), set()).add(package(target))
    assert_no_circle(folders)


@pytest.mark.parametrize("folder", ["pyops._core", "pyops.cuda"])
def test_a_base_folder_imports_no_feature(imports, folder):
    used = {package(target) for source, target in arrows(imports) if package(source) == folder}
    assert used == {folder, "pyops._core"}


def test_cuda_declares_nothing_of_pooling_or_gather():
    """Its docstrings and messages may mention them."""
    for path in ROOT.glob("pyops/cuda/*.py"):
        nodes = ast.walk(parse(path))
        texts = [value for node in nodes for _, value in ast.iter_fields(node)]
        names = [text for text in texts if isinstance(text, str) and text.isidentifier()]
        assert [name for name in names if re.search("(?i)pool|gather", name)] == [], path


def test_a_folders_cython_module_is_named_native():
    assert {path.name for path in ROOT.glob("pyops/**/*.pyx")} == {"_native.pyx"}


# ---- C++

FEATURES = {"elementwise", "reduce", "running", "pool", "gather", "quantize", "fuse"}
MAY_INCLUDE = {
    "vec": {"vec"},
    "math": {"math", "vec"},
    "core": {"core", "math", "vec"},
    **{feature: {feature, "core", "math", "vec"} for feature in FEATURES},
}
MAY_INCLUDE["fuse"] |= {"elementwise", "gather", "reduce"}


@pytest.fixture(scope="module")
def includes():
    """For each file in a folder of src/simd, those among them that it includes."""
    files = {path.relative_to(SIMD).as_posix() for path in SIMD.glob("*/**/*.*")}
    graph = {}
    for file in sorted(files):
        named = set(re.findall(r'^\s*#\s*include "(.*)"', (SIMD / file).read_text(), re.MULTILINE))
        others = {name for name in named - files if not name.startswith("pyops/")}
        assert others <= {"ops.def", "backends.h"}, f"{file} must give paths from src/simd"
        graph[file] = named & files
    return graph


def folder(file):
    return file.split("/")[0]


def is_kernel(file):
    return "/kernels/" in file


def is_driver(file):
    return folder(file) in FEATURES and file.count("/") == 1


def test_no_include_circle(includes):
    assert_no_circle(includes)


def test_a_folder_includes_only_those_below_it(includes):
    assert set(map(folder, includes)) == set(MAY_INCLUDE)
    assert [(a, b) for a, b in arrows(includes) if folder(b) not in MAY_INCLUDE[folder(a)]] == []


def test_no_kernel_includes_a_driver(includes):
    assert [(a, b) for a, b in arrows(includes) if is_kernel(a) and is_driver(b)] == []


def test_a_driver_reaches_kernels_only_through_their_tables(includes):
    reached = [(a, b) for a, b in arrows(includes) if is_driver(a) and is_kernel(b)]
    assert reached
    assert [(a, b) for a, b in reached if not b.endswith("table.h")] == []
