"""The expressions that benchmarks.fusion times. benchmarks/formulas.c has each as a C loop."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import pyops as po
from pyops._cli.bench.peers import aligned


# Each takes its library first, so that every contender runs the same formula. Cubes are products,
# which is the quickest spelling for all of them.
def gelu(m: Any, x: Any) -> Any:
    return 0.5 * x * (1 + m.tanh(0.7978845608028654 * (x + 0.044715 * (x * x * x))))


def haversine(m: Any, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    a = (
        m.sin((lat2 - lat1) * 0.5) ** 2
        + m.cos(lat1) * m.cos(lat2) * m.sin((lon2 - lon1) * 0.5) ** 2
    )
    return 12742.0 * m.arcsin(m.sqrt(a))


def gaussian(m: Any, x: Any, mean: Any, sigma: Any) -> Any:
    return m.exp(-0.5 * ((x - mean) / sigma) ** 2) / (sigma * 2.5066282746310002)


def black_scholes(m: Any, spot: Any, strike: Any, years: Any, rate: Any, sigma: Any) -> Any:
    spread = sigma * m.sqrt(years)
    d1 = (m.log(spot / strike) + (rate + 0.5 * sigma * sigma) * years) / spread
    n1 = 0.5 + 0.5 * m.erf(d1 * 0.7071067811865476)
    n2 = 0.5 + 0.5 * m.erf((d1 - spread) * 0.7071067811865476)
    return spot * n1 - strike * m.exp(-rate * years) * n2


def linear(m: Any, x: Any, y: Any, z: Any) -> Any:
    return 2.5 * x + y * z - 1


def polynomial(m: Any, x: Any) -> Any:
    return ((((((0.1 * x + 0.2) * x + 0.3) * x + 0.4) * x + 0.5) * x + 0.6) * x + 0.7) * x + 0.8


def lennard_jones(m: Any, x: Any, y: Any, z: Any) -> Any:
    inverse = 1 / (x * x + y * y + z * z)
    sixth = inverse * inverse * inverse
    return 4 * sixth * (sixth - 1)


def limiter(m: Any, left: Any, right: Any) -> Any:
    return m.where(left * right > 0, 2 * left * right / (left + right), 0.0)


def squared_error(m: Any, x: Any, y: Any) -> Any:
    return ((x - y) ** 2).sum()


def normalisation(m: Any, x: Any) -> Any:
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / m.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-5)


def softmax(m: Any, x: Any) -> Any:
    weights = m.exp(x - x.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class Case(NamedTuple):
    formula: Callable[..., Any]
    ranges: list[tuple[float, float]]  # of the arrays
    scalars: tuple[float, ...]
    numexpr: list[str]  # the formula again, with its arguments named a to e

    def arguments(self, shape: int | tuple[int, ...], dtype: str = "float64") -> list[Any]:
        rng = np.random.default_rng(0)
        arrays = [aligned(rng.uniform(low, high, shape).astype(dtype)) for low, high in self.ranges]
        return [*arrays, *self.scalars]

    def fused(self) -> Any:
        return po.fuse(functools.partial(self.formula, po))


CASES = {
    "GELU": Case(
        gelu,
        [(-4, 4)],
        (),
        ["y = 0.5 * a * (1 + tanh(0.7978845608028654 * (a + 0.044715 * (a * a * a))))"],
    ),
    "haversine": Case(
        haversine,
        [(-1.5, 1.5), (-3.1, 3.1)] * 2,
        (),
        [
            "y = 12742.0 * arcsin(sqrt("
            "sin((c - a) * 0.5) ** 2 + cos(a) * cos(c) * sin((d - b) * 0.5) ** 2))"
        ],
    ),
    "Gaussian density": Case(
        gaussian,
        [(-4, 4)],
        (0.3, 1.2),
        ["y = exp(-0.5 * ((a - b) / c) ** 2) / (c * 2.5066282746310002)"],
    ),
    "Black-Scholes": Case(
        black_scholes,
        [(50, 150), (50, 150), (0.25, 5)],
        (0.03, 0.3),
        [
            "d1 = (log(a / b) + (d + 0.5 * e * e) * c) / (e * sqrt(c))",
            "e1 = erf(d1 * 0.7071067811865476)",
            "e2 = erf((d1 - e * sqrt(c)) * 0.7071067811865476)",
            "y = a * (0.5 + 0.5 * e1) - b * exp(-d * c) * (0.5 + 0.5 * e2)",
        ],
    ),
    "linear": Case(linear, [(-1, 1)] * 3, (), ["y = 2.5 * a + b * c - 1"]),
    "polynomial": Case(
        polynomial,
        [(-1, 1)],
        (),
        [
            "y = ((((((0.1 * a + 0.2) * a + 0.3) * a + 0.4) * a + 0.5) * a + 0.6) * a + 0.7) * a"
            " + 0.8"
        ],
    ),
    "Lennard-Jones": Case(
        lennard_jones,
        [(0.5, 2)] * 3,
        (),
        ["s = (1 / (a * a + b * b + c * c)) ** 3", "y = 4 * s * (s - 1)"],
    ),
    "van Leer limiter": Case(
        limiter, [(-1, 1)] * 2, (), ["y = where(a * b > 0, 2 * a * b / (a + b), 0.0)"]
    ),
}
# These are for arrays of two axes.
REDUCING = {
    "squared error": Case(squared_error, [(-1, 1)] * 2, (), []),
    "row normalisation": Case(normalisation, [(-1, 1)], (), []),
    "softmax": Case(softmax, [(-4, 4)], (), []),
}
