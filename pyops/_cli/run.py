"""`python -m pyops run SCRIPT | -m MODULE [ARGS...]`: an unchanged program, accelerated."""

import atexit
import builtins
import contextlib
import io
import os
import pkgutil
import runpy
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from types import ModuleType

from pyops._accelerate import accelerate

# What Python itself calls. The public functions of runpy take a program's module out of
# `sys.modules` again before its threads and exit handlers have run.
_run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def script(path: str, arguments: list[str]) -> int:
    """As `python PATH ARGUMENTS`."""
    sys.argv = [path, *arguments]
    file = os.path.join(os.getcwd(), path)  # Scripts find their data from an absolute __file__.
    own = 0 if sys.flags.safe_path else 1  # -m has put the current folder first in the path.
    if pkgutil.get_importer(file):  # a folder or a zip file
        sys.path[:own] = [file]
        return _run(partial(_run_as_main, "__main__", alter_argv=False))
    try:
        with io.open_code(file) as stream:
            contents = stream.read()
    except OSError as error:
        print(f"pyops run: cannot open {path!r}: {error.strerror}", file=sys.stderr)
        return 2
    sys.path[:own] = [os.path.dirname(os.path.realpath(path))] * own
    return _run(partial(_run_file, file, contents))


def _run_file(file: str, contents: bytes) -> None:
    code = pkgutil.read_code(io.BytesIO(contents)) or compile(contents, file, "exec")
    names = vars(sys.modules["__main__"])
    names.update(__file__=file, __cached__=None, __loader__=SourceFileLoader("__main__", file))
    exec(code, names)


def module(name: str, arguments: list[str]) -> int:
    """As `python -m NAME ARGUMENTS`."""
    sys.argv = ["-m", *arguments]
    return _run(partial(_run_as_main, name))


def _run(program: Callable[[], object]) -> int:
    """A SystemExit passes through. Any other error is shown from the program's first frame on."""
    sys.modules["__main__"] = main = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    # It ends after the program's threads, and after the exit handlers that the program adds.
    whole_process = contextlib.ExitStack()
    atexit.register(whole_process.close)
    try:
        whole_process.enter_context(accelerate())
        program()
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0
