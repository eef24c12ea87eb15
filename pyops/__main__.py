"""The command line: `python -m pyops info | bench | check | run`."""

import argparse
import sys

import pyops
from pyops._cli.bench import elementwise


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """Ours, and those after the name of a program to run, which argparse must not read."""
    if words[:1] != ["run"]:
        return words, []
    end = 3 if words[1:2] in (["-m"], ["--"]) else 2
    return words[:end], words[end:]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m pyops", description=pyops.__doc__)
    parser.add_argument("--version", action="version", version=pyops.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="show the versions, back ends and settings")
    elementwise.add_arguments(
        commands.add_parser("bench", help="time the math functions beside NumPy, SciPy and PyTorch")
    )
    commands.add_parser("check", help="test this installation's accuracy, in a few seconds")
    runner = commands.add_parser(
        "run",
        help="run a script or a module with NumPy's and SciPy's ufuncs accelerated",
        usage="%(prog)s [-h] (SCRIPT | -m MODULE) [ARGS ...]",
    )
    program = runner.add_mutually_exclusive_group(required=True)
    program.add_argument("script", nargs="?", metavar="SCRIPT", help="as for python")
    program.add_argument("-m", dest="module", help="as for python -m")
    own, arguments = _split(sys.argv[1:])
    options = parser.parse_args(own)

    if options.command == "info":
        pyops.show_config()
    elif options.command == "bench":
        elementwise.main(options)
    elif options.command == "check":
        from pyops._cli import check

        return check.main()
    else:
        from pyops._cli import run

        if options.module is not None:
            return run.module(options.module, arguments)
        return run.script(options.script, arguments)
    return 0


if __name__ == "__main__":
    sys.exit(main())
