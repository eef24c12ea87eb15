"""Runs every loop of every ufunc on the shared inputs. New operations join by themselves."""

from collections.abc import Iterator

import numpy as np

from pyops._ufuncs import UFUNCS

from .inputs import Array, operands


def _ufunc_outputs() -> Iterator[tuple[str, Array]]:
    for name, ufunc in UFUNCS.items():
        for types in ufunc.types:
            results = ufunc(*operands(types.partition("->")[0]), signature=types)
            for index, result in enumerate(results if ufunc.nout > 1 else [results]):
                yield f"{name} {types} {index}", result


def outputs() -> dict[str, Array]:
    """The results of the current back end."""
    with np.errstate(all="ignore"):
        return dict(_ufunc_outputs())
