"""Prices a book of European options, with one decorator between NumPy and pyops. Needs SciPy.

python examples/black_scholes.py [OPTIONS]
"""

import sys
import timeit
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy.special import erf

import pyops as po

Array: TypeAlias = Any


def black_scholes(
    spot: Array, strike: Array, years: Array, rate: float, volatility: float
) -> Array:
    """The prices of a call and of a put."""
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def normal_cdf(x: Array) -> Array:
    return 0.5 + 0.5 * erf(x * 0.5**0.5)


fused = po.fuse(black_scholes, dims={"spot": ("n",), "strike": ("n",), "years": ("n",)})

count = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
rng = np.random.default_rng(0)
ranges = {"spot": (50, 150), "strike": (50, 150), "years": (0.25, 5)}
book = {name: rng.uniform(*ends, count).astype(np.float32) for name, ends in ranges.items()}
wide = {name: x.astype(np.float64) for name, x in book.items()}
exact = np.array(black_scholes(**wide, rate=0.03, volatility=0.3))

print(f"{count:,} options in float32; the error is the largest from float64's prices")
contenders: dict[str, Any] = {"NumPy": black_scholes, "pyops": fused}
for name, function in contenders.items():
    price = partial(function, *book.values(), 0.03, 0.3)
    seconds = min(timeit.repeat(price, number=1, repeat=3))
    error = np.max(abs(np.array(price()) - exact))
    print(f"{name}: {seconds * 1e3:8.2f} ms, error {error:.1e}")
