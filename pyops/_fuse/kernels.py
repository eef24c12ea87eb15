"""The kernels that a pass can call, and the ways from one type to another through them."""

from typing import Any

import numpy as np

from pyops._elementwise.promotion import CODES
from pyops._elementwise.ufuncs import LOOPS
from pyops._fuse import _native
from pyops._fuse._native import SWAPPED

DType = np.dtype[Any]
# For each call: the kernel, its result's type code, and whether its second operand is a zero.
Route = tuple[tuple[int, int, bool], ...]

# By NumPy's type number. A type code is that, plus SWAPPED for the other byte order.
DTYPES: dict[int, DType] = {np.dtype(char).num: np.dtype(char) for char in CODES}

_SIZED = str.maketrans("qQ", "lL")
_SINGLE = np.dtype(np.float32)

# From a name and type characters to pyops_fuse_step's kernel, and back.
NUMBERS = {label: -1 - number for number, label in enumerate(_native.kernels())} | {
    (name, types.translate(_SIZED)): number
    for name, loops in LOOPS.items()
    for types, number in loops.items()
}
LABELS = {number: label for label, number in NUMBERS.items()}


def find(name: str, *dtypes: DType) -> int | None:
    """The kernel for operands, and then a result, of these types."""
    return NUMBERS.get((name, "".join(dtype.char for dtype in dtypes).translate(_SIZED)))


def mover(name: str, dtype: DType) -> int:
    """The kernels "copy" and "swap" are listed under one type of each size."""
    listed = dtype if dtype.kind == "c" else np.dtype(f"u{dtype.itemsize}")
    return NUMBERS[name, 2 * listed.char.translate(_SIZED)]


def _call(name: str, source: DType, target: DType) -> Route:
    kernel = find(name, source, target)
    assert kernel is not None
    return ((kernel, target.num, False),)


def _cast(source: DType, target: DType) -> Route:
    if source == target:
        return ()
    if target.kind == "b":
        kernel = find("not_equal", source, source, target)
        assert kernel is not None
        return ((kernel, target.num, True),)
    if source.char + target.char == "de":  # so that it rounds once
        return _call("round_to_odd", source, _SINGLE) + _call("cast", _SINGLE, target)
    if "e" in (source.char, target.char) and _SINGLE not in (source, target):
        return _cast(source, _SINGLE) + _cast(_SINGLE, target)
    if target.kind == "c" and source.kind != "c":
        part = np.finfo(target).dtype
        return _cast(source, part) + _call("cast", part, target)
    return _call("cast", source, target)


def cast_route(source: int, target: int, saturates: bool = False) -> Route | None:
    """A copy if the codes are equal. None for what NumPy must do.

    That is a cast that drops the imaginary part, and one from float to integer, where NumPy's
    result for a value out of range depends on the CPU. The kernel for the latter `saturates`.
    """
    old, new = DTYPES[source & ~SWAPPED], DTYPES[target & ~SWAPPED]
    if source == target:
        return ((mover("copy", new), target, False),)
    if old.kind + new.kind in ("cf", "ci", "cu") + (() if saturates else ("fi", "fu")):
        return None
    before = ((mover("swap", old), old.num, False),) if source & SWAPPED else ()
    after = ((mover("swap", new), target, False),) if target & SWAPPED else ()
    return before + _cast(old, new) + after


def part_route(name: str, code: int) -> Route:
    """The "real" or "imag" part of a complex type."""
    return _call(name, DTYPES[code], np.finfo(DTYPES[code]).dtype)
