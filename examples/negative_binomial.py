"""Fits a negative-binomial regression, with one decorator between SciPy and pyops. Needs SciPy.

python examples/negative_binomial.py [OBSERVATIONS]
"""

import sys
import time
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, gammaln

import pyops as po

Array: TypeAlias = Any


def likelihood(counts: Array, log_mean: Array, shape: float) -> Array:
    """The log-likelihood, and its derivatives by each `log_mean` and by `shape`."""
    mean = np.exp(log_mean)
    log_excess = np.log1p(mean / shape)
    residual = (counts - mean) / (shape + mean)
    choices = gammaln(counts + shape) - gammaln(shape) - gammaln(counts + 1)
    terms = choices + counts * (log_mean - np.log(shape)) - (counts + shape) * log_excess
    by_shape = digamma(counts + shape) - digamma(shape) - log_excess - residual
    return terms.sum(), shape * residual, by_shape.sum()


def fit(function: Any, features: Array, counts: Array) -> Array:
    """The coefficients of the features, and last the logarithm of the shape."""

    def loss(parameters: Array) -> Array:
        shape = np.exp(parameters[-1])
        total, by_log_mean, by_shape = function(counts, parameters[:-1] @ features, shape)
        gradient = np.append(features @ by_log_mean, shape * by_shape)
        return -total / len(counts), -gradient / len(counts)

    return minimize(loss, np.zeros(len(features) + 1), jac=True, method="BFGS").x


count = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
rng = np.random.default_rng(0)
coefficients, true_shape = np.array([2.0, 0.5, -0.3]), 3.5
features = np.vstack([np.ones(count), rng.standard_normal((2, count))])
means = np.exp(coefficients @ features)
counts = rng.negative_binomial(true_shape, true_shape / (true_shape + means)).astype(np.float64)
truth = np.append(coefficients, np.log(true_shape))

print(f"{count:,} counts; the error is the largest from the parameters that made them")
for name, function in {"NumPy": likelihood, "pyops": po.fuse(likelihood)}.items():
    start = time.perf_counter()
    fitted = fit(function, features, counts)
    seconds = time.perf_counter() - start
    print(f"{name}: {seconds * 1e3:8.2f} ms, error {np.max(abs(fitted - truth)):.1e}")
print(f"coefficients {fitted[:-1].round(3)}, shape {np.exp(fitted[-1]):.3f}")
