"""An array that the kernels cannot read where it lies is converted a piece at a time."""

from collections.abc import Iterator

import numpy as np

from pyops._core.arrays import Array
from pyops._core.pieces import Piece, split

# A few megabytes, and enough for the kernel to share among threads.
MOST_ELEMENTS = 2**19


def of(shape: tuple[int, ...], axis: int | None = None, block: int = 0) -> Iterator[Piece]:
    return split(shape, MOST_ELEMENTS, axis, block)


def view(x: Array, piece: Piece) -> Array:
    return x[piece] if piece else x  # x[()] would be a scalar


def as_bytes(x: Array) -> Iterator[tuple[int, Array]]:
    """The low bytes of integers, in dense 1-D pieces, each with its place in C order."""
    if x.itemsize == 1 and x.flags.c_contiguous:
        yield 0, x.reshape(-1)
        return
    start = 0
    for piece in of(x.shape):
        part = view(x, piece).astype(np.uint8, order="C").reshape(-1)
        yield start, part
        start += part.size
