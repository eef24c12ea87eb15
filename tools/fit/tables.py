"""Tables of values: the steps of the exponential, the logarithm and erfc."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

from tools.fit.minimax import Real, rounded

Rows = list[list[Real]]


@dataclass(frozen=True)
class Table:
    """`rows` gives the table for a precision of 24 or 53 bits."""

    name: str
    description: str
    rows: Callable[[int], Rows]


def powers_of_two(bits: int) -> Rows:
    count = 8 if bits == 24 else 16
    values = [2 ** (mp.mpf(j) / count) for j in range(count)]
    # A row of floats is padded to 16 bytes.
    padding = [0, 0] if bits == 24 else []
    return [_two_parts(value, bits) + padding for value in values]


def _reciprocal(low: Real, high: Real) -> tuple[Real, Real]:
    """The reach of r = m c - 1 over the interval, and c, such that r is always exact.

    With c a multiple of 2^-places, r is a multiple of 2^-places times the last place of m. The best
    c keeps r^3, whose term is rounded, least beside the logarithm.
    """
    if low < 1 < high:
        return max(1 - low, high - 1), mp.mpf(1)
    choices = []
    for places, nearest in itertools.product(range(1, 10), (mp.floor, mp.ceil)):
        c = mp.ldexp(nearest(2 ** (places + 1) / (low + high)), -places)
        reach = max(abs(m * c - 1) for m in (low, high))
        if reach <= mp.ldexp(1, (low >= 1) - places):
            choices.append((max(abs((m * c - 1) ** 3 / mp.log(m)) for m in (low, high)), reach, c))
    return min(choices)[1:]


def _log_steps(bits: int) -> dict[int, tuple[Real, Real]]:
    # The fraction moves the step at 1 downward, where short reciprocals are scarcer.
    steps = 10.1 if bits == 24 else 42.25
    ends = {j: [mp.mpf(2 * j + side) / (2 * steps) for side in (-1, 1)] for j in range(64)}
    return {
        j: _reciprocal(max(low, mp.mpf(0.75)), min(high, mp.mpf(1.5)))
        for j, (low, high) in ends.items()
        if high > 0.75 and low < 1.5
    }


def log_reach(bits: int) -> Real:
    return max(reach for reach, _ in _log_steps(bits).values()) * 1.0001


def logarithms(bits: int) -> Rows:
    """The leading part leaves room to add any exponent exactly."""
    steps, grid = _log_steps(bits), mp.ldexp(1, -16 if bits == 24 else -41)
    assert len(steps) in (8, 32)
    table: Rows = [[]] * len(steps)
    for j, (_, c) in steps.items():
        value = -mp.log(c, 2)
        leading = mp.nint(value / grid) * grid
        table[j % len(steps)] = [c, leading, rounded(value - leading, bits), 0]
    return table


def _two_parts(value: Real, bits: int) -> list[Real]:
    return [rounded(value, bits), rounded(value - rounded(value, bits), bits)]


def erfc_values(bits: int) -> Rows:
    """Floats are scaled by 2^64, which keeps the last ones and their low parts normal."""
    steps, end, scale = (64, 10.25, 2**64) if bits == 24 else (128, 6, 1)
    centres = [mp.mpf(j) / steps for j in range(int(end * steps) + 1)]
    return [
        _two_parts(mp.erfc(c) * scale, bits)
        + _two_parts(2 / mp.sqrt(mp.pi) * mp.exp(-c * c) * scale, bits)
        for c in centres
    ]
