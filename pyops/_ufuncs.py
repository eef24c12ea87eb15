"""One ufunc for each row of the native table of operations."""

from typing import NamedTuple

import numpy as np

from pyops import _pyops


class Operation(NamedTuple):
    """A row of the table. `bound` is in ULP: 0 if exact, 0.5 if correctly rounded."""

    name: str
    group: str
    bound: float
    summary: str


OPERATIONS = {row[0]: Operation(*row) for row in _pyops.operations()}

# NumPy's and SciPy's spellings.
ALIASES = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "expit": "sigmoid",
    "gammaln": "lgamma",
    "power": "pow",
    "true_divide": "divide",
}

# The package has a function of this name in front of the ufunc.
_WRAPPED = {"clip"}


def _docstring(operation: Operation) -> str:
    accuracy = {0: "exact", 0.5: "correctly rounded"}.get(
        operation.bound, f"within {operation.bound:g} ULP"
    )
    return (
        f"{operation.summary}\n\nReal floating-point results are {accuracy}. The arguments and "
        "methods are those of any `numpy.ufunc`."
    )


def _make_ufuncs() -> dict[str, np.ufunc]:
    numbers: list[list[int]] = [[] for _ in OPERATIONS]
    for number, (op, _, _) in enumerate(_pyops.loops()):
        numbers[op].append(number)
    ufuncs = {}
    for (name, operation), loops in zip(OPERATIONS.items(), numbers, strict=True):
        ufunc = ufuncs[name] = _pyops.make_ufunc(loops, _docstring(operation))
        # A pickle stores these two, so they may never change.
        ufunc.__dict__.update(
            __module__=__name__ if name in _WRAPPED else "pyops", __qualname__=name
        )
    return ufuncs


UFUNCS = _make_ufuncs()
PUBLIC = {name: ufunc for name, ufunc in UFUNCS.items() if name not in _WRAPPED}
PUBLIC |= {alias: UFUNCS[name] for alias, name in ALIASES.items() if name in UFUNCS}
globals().update({name: UFUNCS[name] for name in _WRAPPED})
