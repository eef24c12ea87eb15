"""`python -m pyops run`."""

import os
import py_compile
import subprocess
import sys
import zipapp

import pytest

pytestmark = pytest.mark.host


def python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, cwd=cwd)


def run(*arguments, cwd=None):
    return python("-m", "pyops", "run", *arguments, cwd=cwd)


def test_it_gives_a_script_its_name_arguments_folder_and_exit_status(tmp_path):
    (tmp_path / "neighbour.py").write_text("")
    script = tmp_path / "script.py"
    script.write_text(
        "import pickle, sys, neighbour, numpy, pyops\n"
        "def f(): pass\n"
        "pyops._core._native.take_backends_run()\n"
        "numpy.sin(numpy.ones(3))\n"
        "print(__name__, sys.argv, bool(pyops._core._native.take_backends_run()))\n"
        "assert pickle.loads(pickle.dumps(f)) is f\n"
        "sys.exit(7)\n"
    )
    done = run(script, "-x", "--help", "a b")
    assert done.stdout == f"__main__ {[str(script), '-x', '--help', 'a b']} True\n"
    assert done.returncode == 7


def test_it_gives_a_script_an_absolute_file_name(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import os\nos.chdir('/')\nprint(os.path.realpath(__file__))\n")
    assert run(os.path.relpath(script)).stdout == f"{script.resolve()}\n"


def test_it_shows_only_the_scripts_own_traceback(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("1 / 0\n")
    done = run(script)
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert done.stderr.count("File ") == 1
    done = run(tmp_path / "missing.py")
    assert done.returncode == 2 and "No such file" in done.stderr


REPORT = """
import atexit, multiprocessing, sys

def double(x):
    return 2 * x

if __name__ == "__main__":
    print(sys.argv, sys.path, __file__, __package__, __spec__.name, "pyops" in globals())
    atexit.register(lambda: print(sys.modules["__main__"].double is double, sys.argv))
    if "spawn" in sys.argv:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.map(double, [4]))
    sys.exit(7)
"""


@pytest.fixture
def project(tmp_path):
    for name, text in {
        "report.py": REPORT,
        "fails.py": "1 / 0",
        "tool/__init__.py": "import sys; print(sys.argv)",
        "tool/__main__.py": "from . import part; print(__name__, __spec__.name)",
        "tool/part.py": REPORT,
        "no_main/__init__.py": "",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("-m report -h -m other -- run --version", 7),
        ("-mreport spawn", 7),
        ("-m tool a", 0),
        ("-m tool.part", 7),
        ("-m calendar 2000 2", 0),
        ("-m missing", 1),
        ("-m no_main", 1),
        ("-m report.py", 1),
    ],
)
def test_a_module_runs_as_under_python_m(project, words, status):
    ours, theirs = run(*words.split(), cwd=project), python(*words.split(), cwd=project)
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert ours.returncode == theirs.returncode == status


@pytest.mark.parametrize(
    "words", ["script.py -h -- a", "script.py spawn", "./folder a", "packed.zip", "script.pyc"]
)
def test_a_script_runs_as_under_python(tmp_path, words):
    text = REPORT.replace("__spec__.name", "__spec__ and __spec__.name, __builtins__")
    (tmp_path / "folder").mkdir()
    for name in ("script.py", "folder/__main__.py"):
        (tmp_path / name).write_text(text)
    zipapp.create_archive(tmp_path / "folder", tmp_path / "packed.zip")
    py_compile.compile(tmp_path / "script.py", tmp_path / "script.pyc")
    ours, theirs = run(*words.split(), cwd=tmp_path), python(*words.split(), cwd=tmp_path)
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert ours.returncode == theirs.returncode == 7


@pytest.mark.parametrize("words", ["late.py", "-m late"])
def test_threads_and_exit_handlers_that_outlast_the_top_level_are_accelerated(tmp_path, words):
    (tmp_path / "late.py").write_text(
        "import atexit, threading, numpy\n"
        "from pyops._core._native import take_backends_run as take\n"
        "def probe(): take(); numpy.sin(numpy.ones(3)); print(bool(take()))\n"
        "atexit.register(probe)\n"
        "threading.Thread(target=lambda: (threading.main_thread().join(), probe())).start()\n"
    )
    done = run(*words.split(), cwd=tmp_path)
    assert (done.stdout.split(), done.stderr) == (["True", "True"], "")


def test_a_module_and_the_import_of_its_package_are_accelerated(tmp_path):
    probe = (
        "import numpy; from pyops._core._native import take_backends_run as take\n"
        "take(); numpy.sin(numpy.ones(3)); print(bool(take()))\n"
    )
    (tmp_path / "tool").mkdir()
    for name in ("__init__.py", "__main__.py"):
        (tmp_path / "tool" / name).write_text(probe)
    assert run("-m", "tool", cwd=tmp_path).stdout.split() == ["True", "True"]
    assert python("-m", "tool", cwd=tmp_path).stdout.split() == ["False", "False"]


def test_a_module_that_fails_shows_only_its_own_traceback(project):
    done = run("-m", "fails", cwd=project)
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert done.stderr.count("File ") == 1


@pytest.mark.parametrize("words", ["", "-m", "-x script.py"])
def test_no_program_is_a_usage_error(words):
    done = run(*words.split())
    assert done.returncode == 2 and "(SCRIPT | -m MODULE)" in done.stderr
