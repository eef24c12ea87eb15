"""Cuts an array into pieces, so that it can be converted without a copy of all of it."""

import math
from collections.abc import Iterator

import numpy as np

Piece = tuple[slice, ...]


def split(
    shape: tuple[int, ...], most: int, axis: int | None = None, block: int = 0
) -> Iterator[Piece]:
    """Runs of at most `most` elements in C order, each with a slice for every axis.

    Along `axis`, a piece either starts where a block does or lies within one.
    """
    if math.prod(shape) <= most:
        yield tuple(slice(0, size) for size in shape)
        return
    cut = next(d for d in range(len(shape)) if math.prod(shape[d + 1 :]) <= most)
    length, inner = shape[cut], shape[cut + 1 :]
    step = most // math.prod(inner)
    span = max(step // block, 1) * block if block and axis == cut else step
    whole = [slice(0, size) for size in inner]
    for index in np.ndindex(shape[:cut]):
        outer = [slice(i, i + 1) for i in index]
        for first in range(0, length, span):
            end = min(first + span, length)
            for start in range(first, end, step):
                yield (*outer, slice(start, min(start + step, end)), *whole)
