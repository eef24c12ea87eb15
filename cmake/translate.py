"""Translates Cython files to C: `translate.py [--werror] FOLDER SOURCE...`.

pyops/a/b.pyx becomes FOLDER/pyops/a/b.c. One process does them all, since Cython takes several
times as long to start as to translate a module.
"""

import argparse
import sys
from pathlib import Path

from Cython.Compiler import Main, Options

# Nothing introspects the modules' functions or pickles their classes, and the code for each of
# those is a good part of a small module.
DIRECTIVES = {"binding": False, "auto_pickle": False}
# Importing a module leaves the GIL off, so each must guard whatever it changes after its import.
DIRECTIVES["freethreading_compatible"] = True

parser = argparse.ArgumentParser()
parser.add_argument("--werror", action="store_true")
parser.add_argument("folder", type=Path)
parser.add_argument("sources", type=Path, nargs="+")
arguments = parser.parse_args()

Options.warning_errors = arguments.werror
for source in arguments.sources:
    output = arguments.folder / source.with_suffix(".c")
    output.parent.mkdir(parents=True, exist_ok=True)
    result = Main.compile(
        str(source), output_file=str(output), language_level=3, compiler_directives=DIRECTIVES
    )
    if result.num_errors:
        sys.exit(1)
