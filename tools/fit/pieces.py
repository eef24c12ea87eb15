"""Piecewise polynomials, in the form that src/simd/math/piecewise.h evaluates.

Each piece is first interpolated far beyond the precision. What rounding and truncating that series
leave is small, so float64 is enough to fit it. As in `minimax`, coefficients are rounded from the
lowest power up, and those still free make up for each rounding.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import mpmath as mp
import numpy as np
from numpy.polynomial.polynomial import polyval

from tools.fit.minimax import Function, Real, lawson, rounded

NODES = 26
# A piece is fitted a little past its ends, since the sum that selects it is rounded.
MARGIN = 1.01


@dataclass(frozen=True)
class Layout:
    """The centres are the values of x + offset that have `bits` bits after the leading one."""

    interval: tuple[Real, Real]
    offset: Real
    bits: int
    degree: int


@dataclass(frozen=True)
class Pieces:
    """`layouts` maps F32 or F64 to its layout."""

    name: str
    formula: str
    function: Function
    layouts: dict[str, Layout]


def _spans(layout: Layout) -> Iterator[tuple[int, Real, Real, Real]]:
    """For each piece: the bits that select it, its centre, and its ends."""
    count = 2**layout.bits
    low, high = layout.interval

    def centre(number: int) -> Real:
        return mp.ldexp(count + number % count, number // count - layout.bits) - layout.offset

    number = int(mp.floor(mp.log(low + layout.offset, 2))) * count
    while True:
        middle = centre(number)
        left, right = (middle + (centre(number + side) - middle) / 2 * MARGIN for side in (-1, 1))
        if left >= high:
            return
        if max(left, low) < right and (centre(number + 1) + middle) / 2 > low:
            yield number, middle, max(left, low), min(right, high)
        if (centre(number + 1) + middle) / 2 > high:
            return
        number += 1


def _series(function: Function, centre: Real, low: Real, high: Real) -> list[Real]:
    """The polynomial in x - centre through Chebyshev nodes, by divided differences."""
    nodes = [(low + high + (high - low) * mp.cospi((i + 0.5) / NODES)) / 2 for i in range(NODES)]
    differences = [function(x) for x in nodes]
    for order in range(1, NODES):
        for i in range(NODES - 1, order - 1, -1):
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order])
    series: list[Real] = []
    for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
        shifted = zip([difference, *series], [*series, 0], strict=True)
        series = [lower - (node - centre) * same for lower, same in shifted]
    return series


def _row(
    spec: Pieces, layout: Layout, bits: int, centre: Real, low: Real, high: Real
) -> tuple[list[Real], float]:
    """c0 and c1 in two parts each, then the other coefficients; and the largest relative error."""
    series = _series(spec.function, centre, low, high)
    angles = np.pi * (np.arange(200) + 0.5) / 200
    t = float((low + high) / 2 - centre) + float(high - low) / 2 * np.cos(angles)
    weights = 1 / polyval(t, np.array(series, float))
    is_zero = spec.function(centre) == 0
    if is_zero:
        series[0] = mp.mpf(0)
    # At an odd function's zero, a power of two keeps the product with a subnormal exact.
    slope = mp.sign(series[1]) * 2 ** mp.nint(mp.log(abs(series[1]), 2))
    leading = [
        rounded(series[0], bits),
        slope if is_zero and centre == 0 else rounded(series[1], bits),
    ]
    left = [c - lead for c, lead in zip(series, leading, strict=False)] + series[2:]
    fitted = [rounded(c, bits) for c in left[: layout.degree + 1]]

    def residual() -> np.ndarray:
        errors = [c - f for c, f in zip(left, fitted, strict=False)] + left[len(fitted) :]
        return np.asarray(weights * polyval(t, np.array(errors, float)))

    for first in range(int(is_zero), layout.degree + 1):
        columns = weights[:, None] * t[:, None] ** np.arange(first, layout.degree + 1)
        basis, triangle = np.linalg.qr(columns)
        corrections = np.linalg.solve(triangle, lawson(basis, residual(), steps=40))
        fitted[first:] = [c + d for c, d in zip(fitted[first:], corrections, strict=True)]
        fitted[first] = rounded(fitted[first], bits)
    return [leading[0], fitted[0], leading[1], *fitted[1:]], float(np.abs(residual()).max())


def fit_pieces(spec: Pieces, layout: Layout, bits: int) -> tuple[list[list[Real]], float]:
    """The table, with each row at its bits modulo a power of two, and its relative error."""
    spans = list(_spans(layout))
    count = 1 << (len(spans) - 1).bit_length()
    table, worst = [[mp.mpf(0)] * (layout.degree + 3)] * count, 0.0
    bias = (127 if bits == 24 else 1023) << layout.bits
    for number, *span in spans:
        table[(bias + number) % count], error = _row(spec, layout, bits, *span)
        worst = max(worst, error)
    return table, worst
