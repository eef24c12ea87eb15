"""Statistics written for SciPy, plain and with pyops: `python -m benchmarks.likelihoods`.

100,000 points in float64, on one thread.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import stats
from scipy.special import digamma, gammaln, xlog1py, xlogy

import pyops as po
from benchmarks.heap import keep_freed_memory
from pyops._cli.bench import environment, kernels
from pyops._cli.bench.table import microseconds, print_header, print_row
from pyops._cli.bench.timing import Contenders, Within, best_of_passes

Array: TypeAlias = Any
Cases = Iterator[tuple[str, Contenders]]

POINTS = 100_000
DISTRIBUTIONS = {"norm": (1.0, 2.0), "gamma": (2.5,), "beta": (2.5, 4.0)}


def log_likelihood(y: Array, eta: Array, r: float) -> Array:
    """Of negative-binomial counts `y`, with the means exp(eta) and the shape `r`."""
    mu = np.exp(eta)
    p = mu / (r + mu)
    return np.sum(gammaln(y + r) - gammaln(r) - gammaln(y + 1) + xlog1py(r, -p) + xlogy(y, p))


def gradient(y: Array, eta: Array, r: float) -> Array:
    """Of `log_likelihood`, by each `eta` and by `r`."""
    mu = np.exp(eta)
    residual = (y - mu) / (r + mu)
    return r * residual, np.sum(digamma(y + r) - digamma(r) - np.log1p(mu / r) - residual)


def both(y: Array, eta: Array, r: float) -> Array:
    return log_likelihood(y, eta, r), *gradient(y, eta, r)


def contenders(call: Callable[[], Any], **others: Callable[[], Any]) -> Contenders:
    """The call, plain and accelerated, and its rivals, once they are seen to agree."""
    found: Contenders = {"SciPy": call, "accelerate": Within(po.accelerate, call), **others}
    returned = (each() for each in found.values())
    expected, *results = (np.hstack(x) if isinstance(x, tuple) else x for x in returned)
    for result in results:
        np.testing.assert_allclose(result, expected, rtol=1e-9, atol=1e-9)
    return found


def negative_binomial() -> Cases:
    rng, r = np.random.default_rng(0), 3.5
    eta = rng.normal(2, 0.7, POINTS)
    y = rng.negative_binomial(r, r / (r + np.exp(eta))).astype(np.float64)
    functions = {"log-likelihood": log_likelihood, "gradient": gradient, "both": both}
    for name, function in functions.items():
        fused = partial(po.fuse(function), y, eta, r)
        yield name, contenders(partial(function, y, eta, r), fuse=fused)


def distributions() -> Cases:
    rng = np.random.default_rng(0)
    for name, parameters in DISTRIBUTIONS.items():
        law = getattr(stats, name)(*parameters)
        x, q = law.rvs(POINTS, random_state=rng), rng.random(POINTS)
        for method, points in (("logpdf", x), ("cdf", x), ("ppf", q)):
            yield f"{name}.{method}", contenders(partial(getattr(law, method), points))


def print_table(title: str, cases: Cases, *ways: str) -> None:
    listed = list(cases)
    print_header(title, "SciPy, µs", *(cell for way in ways for cell in (f"{way}, µs", "speed-up")))
    for name, seconds in best_of_passes(lambda: listed, passes=3, seconds=0.15, rounds=1):
        plain = seconds["SciPy"]
        cells = [(microseconds(seconds[way]), f"{plain / seconds[way]:.2f}x") for way in ways]
        print_row(name, microseconds(plain), *(cell for pair in cells for cell in pair))
    print()


def main() -> None:
    environment.prepare()
    keep_freed_memory()
    po.set_num_threads(1)
    kernels.report("NumPy", "SciPy")
    print(f"{POINTS:,} points in float64, on one thread. No result pays for page faults.\n")
    print_table("negative binomial", negative_binomial(), "accelerate", "fuse")
    print_table("scipy.stats", distributions(), "accelerate")


if __name__ == "__main__":
    main()
