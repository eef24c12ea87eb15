"""Operands that are likely to show a real function's worst errors."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pyops._elementwise.inputs import Floats, everyday
from pyops._elementwise.specs import SPECS
from pyops._elementwise.ufuncs import UFUNCS


def random_bits(dtype: DTypeLike, count: int, rng: np.random.Generator) -> Floats:
    return np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)


def _float_info(dtype: Any) -> Any:
    return np.finfo(dtype)


def _range_edges(dtype: DTypeLike) -> list[float]:
    """The logarithms of the results at which overflow, subnormals and zero begin."""
    info = _float_info(dtype)
    return [math.log(float(x)) for x in (info.max, info.tiny, info.smallest_subnormal)]


def landmarks(dtype: DTypeLike) -> NDArray[np.float64]:
    """Where some function's result leaves a range, or its kernel changes method. All positive."""
    info = _float_info(dtype)
    largest = float(info.max)
    edges = [abs(edge) for edge in _range_edges(dtype)]
    points = [edge / unit for edge in edges for unit in (1, math.log(2), math.log(10))]
    points += [math.sqrt(factor * edge) for edge in edges for factor in (1, 2)]
    points += [edges[0] + math.log(2), largest, math.sqrt(largest), float(info.tiny)]
    points += [largest / (edges[0] - math.log(edges[0]) - 1), float(info.smallest_subnormal)]
    points += [
        0.25,
        0.5,
        0.6,
        0.75,
        1,
        1.5,
        2,
        3.93,
        6,
        7.74,
        8.48,
        9.1,
        9.19,
        10.1,
        14.49,
        20,
        26.5,
    ]
    points += [37, 40, 80, 86, 86.5, 125, 707, 707.5, 1021, 1 - 0.76 / 128, 1 - 1.13 / 256]
    points += [math.sqrt(2) - 1, 1 - math.sqrt(0.5), math.sqrt(0.5), math.sqrt(2)]
    points += [2.0**k for k in (-100, -info.nmant, 12, 20, 27, 47, info.nmant, 60, 100)]
    points += [2.0 ** (info.maxexp - 8), 2.0 ** (info.maxexp // 2 - 12), 2.0 ** (info.minexp + 62)]
    return np.array(points)


def _hard_values(dtype: DTypeLike, count: int, rng: np.random.Generator) -> Any:
    """Near landmarks and the boundaries of argument reductions, and over all usual magnitudes."""
    share = count // 7 + 1
    multiples = np.rint(2 ** rng.uniform(-1, rng.choice([3, 11, 21, 48], share)))
    whole = multiples.astype(np.int64)
    kinds = [
        rng.choice(landmarks(dtype), share),
        multiples * (math.pi / 4),
        whole % 4400 * (math.log(2) / 4),
        whole % 2200 / 2,
        np.ldexp(math.sqrt(2), rng.integers(-8, 9, share)),
        np.exp2(rng.uniform(-30, 11, share)),
        # Where tables go from one row to the next.
        np.ldexp(2.0 * rng.integers(0, 32, share) + 1, rng.integers(-9, 1, share)),
    ]
    centres = np.concatenate(kinds)[rng.integers(7 * share, size=count)]
    digits = _float_info(dtype).nmant
    reach = np.where(rng.random(count) < 0.5, 0.1, np.exp2(rng.uniform(-digits - 2, -3, count)))
    return centres * (1 + reach * rng.uniform(-1, 1, count)) * rng.choice([-1.0, 1.0], count)


def _reflected_beta(dtype: DTypeLike, count: int, rng: np.random.Generator) -> list[Any]:
    """A negative a beside a pole, and a b at which betaln's logarithms are likely to cancel."""
    info = _float_info(dtype)

    def beside_a_pole(places: Any) -> Any:
        """Up to 2^places from 0, and as near to an integer as that allows."""
        distance = 2 ** rng.uniform(places - info.nmant - 2, 0) * rng.choice([-1, 1], count)
        return distance - np.floor(2**places - rng.random(count))

    places = rng.uniform(0, rng.choice([3, 6, info.nmant], count))
    a = -np.abs(beside_a_pole(places)).astype(dtype).astype(float)
    # For a small b, |B(a, b)| is roughly gamma(b) / (|a|^b times the distance from the pole).
    balance = -np.log(np.abs(a - np.rint(a))) / np.log(2 - a) * rng.uniform(0.5, 2.5, count)
    kinds = [
        np.nan_to_num(balance, posinf=1),
        beside_a_pole(rng.uniform(0, 6, count)),
        # The sum is beside a pole.
        beside_a_pole(rng.uniform(0, places + 1)) - a,
        np.rint(rng.uniform(-30, 30, count)) - (a - np.rint(a)) + beside_a_pole(np.zeros(count)),
        2 ** rng.uniform(info.minexp - info.nmant, info.maxexp, count),
    ]
    return [a, np.choose(rng.integers(len(kinds), size=count), kinds)]


def _hard_operands(name: str, dtype: DTypeLike, count: int, rng: np.random.Generator) -> list[Any]:
    x, *others = (_hard_values(dtype, count, rng) for _ in range(UFUNCS[name].nin))
    half = rng.random(count) < 0.5
    if name == "pow":
        # Aim the result anywhere in its range, or at an edge. Negative x takes integer y, and
        # some y are the short ones that have a path of their own.
        x = np.where(rng.random(count) < 0.8, np.abs(x), x).astype(dtype).astype(float)
        # Near 1, the exponent is largest, and magnifies the logarithm's error most.
        x = np.where(rng.random(count) < 0.25, rng.uniform(0.9, 1.1, count).astype(dtype), x)
        edges = _range_edges(dtype)
        near_edge = rng.choice(edges, count) + rng.normal(size=count) * 2 ** rng.uniform(
            -30, 2, count
        )
        y = np.where(half, rng.uniform(edges[2], edges[0], count), near_edge) / np.log(np.abs(x))
        y = np.where(rng.random(count) < 0.15, rng.integers(-32, 33, count) / 2, y)
        return [x, np.where(x < 0, np.rint(y), y)]
    if SPECS[name].domain == (-1, 1):
        # Every binade of the distance from an end.
        ends = np.sign(x) * (1 - 2 ** rng.uniform(-_float_info(dtype).nmant - 1, 0, count))
        return [np.where(half, x, ends)]
    if name in ("ndtri", "logit", "erfcinv"):
        low = 2 ** rng.uniform(_float_info(dtype).minexp - _float_info(dtype).nmant, 0, count)
        near = 2 ** rng.uniform(-_float_info(dtype).nmant, -1, count) * np.sign(x)
        ends = np.choose(rng.integers(3, size=count), [low, 0.5 + near, 1 - np.abs(near)])
        return [np.where(half, np.abs(x), ends * SPECS[name].domain[1])]
    if name in ("gamma", "digamma", "lgamma"):
        # Beside the poles and the zeros.
        centres = rng.choice(
            [1, 2, 1.4616321449683622, -0.5040830082644554, -1.5734984731623904], count
        )
        centres = np.where(rng.random(count) < 0.5, centres, -rng.integers(0, 190, count))
        near = 2 ** rng.uniform(-_float_info(dtype).nmant, 0, count) * np.sign(x)
        return [np.where(half, x, centres + near)]
    if name in ("betaln", "rel_entr", "xlogy"):
        x, others[0] = (np.where(rng.random(count) < 0.8, np.abs(a), a) for a in (x, others[0]))
    if name == "betaln":
        usual = [x, np.where(half, x * others[0], others[0])]
        return list(np.where(rng.random(count) < 0.5, usual, _reflected_beta(dtype, count, rng)))
    if name == "fma":
        return [x, others[0], np.where(half, -x * others[0], others[1])]
    return [x, *(np.where(half, x * other, other) for other in others)]


def hard(name: str, dtype: DTypeLike, count: int, rng: np.random.Generator) -> list[Floats]:
    """An array for each operand: a quarter random bits, a quarter everyday, half at edges."""
    quarter = count // 4
    with np.errstate(all="ignore"):
        edges = [x.astype(dtype) for x in _hard_operands(name, dtype, count - 2 * quarter, rng)]
    return [
        np.concatenate([random_bits(dtype, quarter, rng), usual, edge])
        for usual, edge in zip(everyday(name, dtype, quarter, rng), edges, strict=True)
    ]
