"""Builds an image pyramid in linear light: decodes sRGB, then blurs and halves it, level by level.

python examples/image_pyramid.py [SIDE]
"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

import pyops as po

Array: TypeAlias = Any
Step: TypeAlias = Callable[[Array], Array]


def to_linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def halve_with_numpy(image: Array) -> Array:
    """The mean of each 3x3 window at a stride of 2, over its pixels inside the image."""

    def window_sums(x: Array) -> Array:
        padded = np.pad(x, ((1, 1), (1, 1), (0, 0)))
        rows = padded[:-2:2] + padded[1:-1:2] + padded[2::2]
        return rows[:, :-2:2] + rows[:, 1:-1:2] + rows[:, 2::2]

    return window_sums(image) / window_sums(np.ones_like(image[..., :1]))


def halve_with_pyops(image: Array) -> Array:
    return po.avg_pool(image, (3, 3), stride=2, padding=1, channels_last=True)


def pyramid(image: Array, decode: Step, halve: Step) -> list[Array]:
    levels = [decode(image)]
    while len(levels[-1]) > 8:
        levels.append(halve(levels[-1]))
    return levels


side = int(sys.argv[1]) if len(sys.argv) > 1 else 1500
photo = np.random.default_rng(0).random((side, side, 3), np.float32)
exact = pyramid(photo.astype(np.float64), to_linear, halve_with_numpy)

print(f"{len(exact)} levels from {photo.shape} float32; the error is the largest from float64's")
contenders: dict[str, tuple[Step, Step]] = {
    "NumPy": (to_linear, halve_with_numpy),
    "pyops": (po.fuse(to_linear), halve_with_pyops),
}
for name, steps in contenders.items():
    seconds = min(timeit.repeat(partial(pyramid, photo, *steps), number=1, repeat=3))
    error = max(np.max(abs(a - b)) for a, b in zip(pyramid(photo, *steps), exact, strict=True))
    print(f"{name}: {seconds * 1e3:8.2f} ms, error {error:.1e}")
