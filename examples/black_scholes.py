"""Prices a book of European options, with one decorator between NumPy and pyops. Needs SciPy.

python examples/black_scholes.py [OPTIONS]
"""

import sys
import timeit

import numpy as np
from scipy.special import erf

import pyops as po


def black_scholes(spot, strike, years, rate, volatility):
    """The prices of a call and of a put."""
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def normal_cdf(x):
    return 0.5 + 0.5 * erf(x * 0.5**0.5)


fused = po.fuse(black_scholes, dims={"spot": ("n",), "strike": ("n",), "years": ("n",)})

count = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
rng = np.random.default_rng(0)
book = rng.uniform(50, 150, count), rng.uniform(50, 150, count), rng.uniform(0.25, 5, count)
book = [x.astype(np.float32) for x in book]
exact = np.array(black_scholes(*[x.astype(np.float64) for x in book], 0.03, 0.3))

print(f"{count:,} options in float32; the error is the largest from float64's prices")
for name, price in [("NumPy", black_scholes), ("pyops", fused)]:
    seconds = min(timeit.repeat(lambda price=price: price(*book, 0.03, 0.3), number=1, repeat=3))
    error = np.max(abs(np.array(price(*book, 0.03, 0.3)) - exact))
    print(f"{name}: {seconds * 1e3:8.2f} ms, error {error:.1e}")
