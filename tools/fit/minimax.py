"""Weighted minimax fits whose coefficients are exactly floats.

The basis is made orthonormal on a grid in high precision, so what is left after a least-squares fit
is a well-conditioned problem that Lawson's iteration solves in float64. Coefficients are rounded
from the lowest power up, and those still free are fitted again to make up for each rounding.
"""

from collections.abc import Callable, Sequence
from typing import Any

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

Real = Any  # mpmath's numbers have no annotations.
Function = Callable[[Real], Real]
Column = Sequence[Real]

mp.mp.dps = 70


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def grid(low: Real, high: Real, count: int) -> list[Real]:
    """Chebyshev nodes. They are an even number, so none is an end or the middle."""
    low, high, points = mp.mpf(low), mp.mpf(high), 12 * count + 100
    return [
        (low + high - (high - low) * mp.cospi((i + mp.mpf(0.5)) / points)) / 2
        for i in range(points)
    ]


def _less(column: Column, factor: Real, other: Column) -> list[Real]:
    return [a - factor * b for a, b in zip(column, other, strict=True)]


def lawson(
    basis: NDArray[np.float64], target: NDArray[np.float64], steps: int = 300
) -> NDArray[np.float64]:
    """The multiples of orthonormal columns whose sum is nearest `target`, at its farthest point."""
    weights = np.ones(len(target))
    for _ in range(steps):
        weighted = basis.T * weights
        solution: NDArray[Any] = np.linalg.solve(weighted @ basis, weighted @ target)
        weights *= np.abs(basis @ solution - target)
        weights = weights / weights.max() + 1e-10
    return solution


def _solve(columns: Sequence[Column], target: Column, bits: int) -> list[Real]:
    """Floats c that minimise max |sum(c * columns) - target|, rounded in the columns' order."""
    basis: list[Column] = []
    lengths = []
    for column in reversed(columns):
        for unit in basis:
            column = _less(column, mp.fdot(column, unit), unit)
        lengths.append(mp.sqrt(mp.fdot(column, column)))
        basis.append([value / lengths[-1] for value in column])
    approximate = np.array(basis, dtype=np.float64).T
    coefficients = []
    for column in columns:
        residual = target
        for unit in basis:
            share = mp.fdot(residual, unit)
            residual = _less(residual, share, unit)
        correction = lawson(approximate[:, : len(basis)], np.array(residual, dtype=np.float64))
        # Of the free columns, only this one has a part along the last unit vector.
        coefficients.append(rounded((share + correction[-1]) / lengths.pop(), bits))
        target = _less(target, coefficients[-1], column)
        basis.pop()
    return coefficients


def _at(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.fsum(c * x**i for i, c in enumerate(coefficients))


def fit(
    function: Function, weight: Function, points: Column, above: int, below: int, bits: int
) -> tuple[list[Real], list[Real], float]:
    """P, Q and the largest of |weight * (P / Q - function)|.

    P has `above` coefficients. Q starts with 1, and has `below` more: none gives a polynomial.
    """
    values, weights = [function(x) for x in points], [weight(x) for x in points]
    # (power, whether it is Q's), in the order of rounding.
    terms = sorted([(i, False) for i in range(above)] + [(i + 1, True) for i in range(below)])
    denominator = [mp.mpf(1)]
    # P - function * Q is linear in the coefficients; dividing by the last Q restores the weight.
    for _ in range(5 if below else 1):
        rows = [
            (x, y, w / _at(denominator, x)) for x, y, w in zip(points, values, weights, strict=True)
        ]
        columns = [[w * x**i * (-y if in_q else 1) for x, y, w in rows] for i, in_q in terms]
        solution = list(zip(terms, _solve(columns, [w * y for _, y, w in rows], bits), strict=True))
        numerator = [c for (_, in_q), c in solution if not in_q]
        denominator = [mp.mpf(1)] + [c for (_, in_q), c in solution if in_q]
    error = max(
        abs(w * (_at(numerator, x) / _at(denominator, x) - y))
        for x, y, w in zip(points, values, weights, strict=True)
    )
    return numerator, denominator, float(error)
