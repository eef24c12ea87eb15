"""`python -m pyops run SCRIPT | -m MODULE [ARGS...]`: an unchanged program, accelerated."""

import os
import runpy
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType

from pyops._accelerate import accelerate


def script(path: str, arguments: list[str]) -> int:
    """As `python PATH ARGUMENTS`."""
    try:
        os.stat(path)
    except OSError as error:
        print(f"pyops run: cannot open {path!r}: {error.strerror}", file=sys.stderr)
        return 2
    sys.argv = [path, *arguments]
    if not sys.flags.safe_path:
        # In place of the current folder, which -m put there.
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    # Scripts find their files from __file__, which Python makes absolute.
    return _run(partial(runpy.run_path, os.path.join(os.getcwd(), path), run_name="__main__"))


def module(name: str, arguments: list[str]) -> int:
    """As `python -m NAME ARGUMENTS`, through the function that Python itself calls for that.

    The public `runpy.run_module` would take the module out of `sys.modules` again before its
    threads and exit handlers have run.
    """
    sys.argv = ["-m", *arguments]
    sys.modules["__main__"] = ModuleType("__main__")
    return _run(partial(runpy._run_module_as_main, name))  # type: ignore[attr-defined]


def _run(program: Callable[[], object]) -> int:
    """A SystemExit passes through. Any other error is shown from the program's first frame on."""
    try:
        with accelerate():
            program()
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0
