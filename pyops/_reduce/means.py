"""For means that Python puts together from sums. See Note [A mean does not overflow]."""

from typing import Any

import numpy as np

from pyops._core.arrays import Array

SCALE = 2.0**-64


def parts(x: Array) -> tuple[Any, ...]:
    return (x.real, x.imag) if x.dtype.kind == "c" else (x,)


def mended(means: Array, scaled: Array) -> Array:
    """`means`, with those that are not finite taken from the means of the values times SCALE."""
    means = means.copy()
    largest = np.finfo(means.dtype).max * SCALE
    for part, small in zip(parts(means), parts(scaled), strict=True):
        held = np.where(np.isfinite(small), np.clip(small, -largest, largest), small)
        np.divide(held, SCALE, out=part, where=~np.isfinite(part))
    return means
