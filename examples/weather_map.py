"""The program of docs/guide.md at each of its stages.

OMP_NUM_THREADS=1 python examples/weather_map.py [PLACES]
"""

import sys
import timeit
import tracemalloc
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import pyops as po

Array: TypeAlias = Any


def weights(places: Array, stations: Array) -> Array:
    """How much each station counts at each place. Both hold latitudes, then longitudes."""
    lat, lon = places[0, :, None], places[1, :, None]
    north, east = np.sin((lat - stations[0]) / 2), np.sin((lon - stations[1]) / 2)
    km = 12742 * np.arcsin(np.sqrt(north**2 + np.cos(lat) * np.cos(stations[0]) * east**2))
    return np.exp(-km / 100)


def weather_map(places: Array, stations: Array, readings: Array) -> Array:
    w = weights(places, stations)
    return w @ readings / w.sum(axis=1)


def in_one_pass(places: Array, stations: Array, readings: Array) -> Array:
    w = weights(places, stations)
    return (w / w.sum(axis=1, keepdims=True) * readings).sum(axis=1)


count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
rng = np.random.default_rng(0)
places, stations = (np.radians(rng.uniform(35, 55, (2, n))) for n in (count, 400))
readings = rng.normal(15, 5, 400)
exact = weather_map(places[:, :100].astype(np.longdouble), stations, readings)


def report(name: str, function: Callable[..., Array]) -> None:
    seconds = min(timeit.repeat(lambda: function(places, stations, readings), number=1, repeat=5))
    tracemalloc.start()
    error = np.max(abs(function(places, stations, readings)[:100] - exact))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"{name:>12}: {seconds * 1e3:8.2f} ms, error {error:.1e}, arrays {peak / 1e6:.1f} MB")


print(f"{count:,} places; the error is the largest from long double's, in the first 100")
report("NumPy", weather_map)
with po.accelerate():
    report("accelerate", weather_map)
report("fuse", po.fuse(weather_map))
report("one_pass", po.fuse(in_one_pass))
