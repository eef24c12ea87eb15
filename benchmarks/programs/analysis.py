"""Clustering, and a climate record with labels."""

from typing import Any

import numpy as np

from benchmarks.programs.program import Arguments, Array, Program


def k_means(points: Array, centres: Array, iterations: int) -> tuple[Array, Array, float]:
    """Lloyd's algorithm: the centres, each point's cluster and the sum of squared distances."""
    for _ in range(iterations):
        distances = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        moved = np.array([points[labels == k].mean(axis=0) for k in range(len(centres))])
        if np.abs(moved - centres).max() < 1e-9:
            break
        centres = moved
    return centres, labels, float(distances.min(axis=1).sum())


def blobs(rng: np.random.Generator, count: int) -> Arguments:
    centres = rng.normal(0, 1, (8, 16))
    points = centres[rng.integers(0, 8, count)] + rng.normal(0, 1, (count, 16))
    return points, points[:8].copy(), 5


def gaussian_mixture(
    x: Array, weights: Array, means: Array, variances: Array, iterations: int
) -> tuple[Array, Array, Array, float]:
    """Fit Gaussians with diagonal covariances by expectation-maximisation."""
    for _ in range(iterations):
        squares = (x[:, None, :] - means) ** 2 / variances
        log_joint = np.log(weights) - 0.5 * (squares + np.log(2 * np.pi * variances)).sum(axis=2)
        top = log_joint.max(axis=1, keepdims=True)
        log_evidence = top + np.log(np.exp(log_joint - top).sum(axis=1, keepdims=True))
        responsibility = np.exp(log_joint - log_evidence)

        counts = responsibility.sum(axis=0)
        weights = counts / len(x)
        means = responsibility.T @ x / counts[:, None]
        spread = responsibility[:, :, None] * (x[:, None, :] - means) ** 2
        variances = spread.sum(axis=0) / counts[:, None] + 1e-6
    return weights, means, variances, float(log_evidence.mean())


def mixture(rng: np.random.Generator, count: int) -> Arguments:
    points, means, _ = blobs(rng, count)
    return points, np.full(8, 1 / 8), means, np.ones_like(means), 4


def anomaly(temperature: Any) -> tuple[Any, Any, Any]:
    """Of a DataArray: standard scores, their mean by area, and how often each place is hot."""
    departure = temperature - temperature.mean("time")
    score = departure / np.sqrt((departure**2).mean("time"))
    area = np.cos(np.deg2rad(temperature.lat))
    ocean_area = (temperature.notnull() * area).sum(("lat", "lon"))
    index = (score * area).sum(("lat", "lon")) / ocean_area
    hot = ((score > 1.5) & (temperature - 273.15 > 20)).mean("time")
    return score.rename("score"), index, hot


def sea_surface(rng: np.random.Generator, months: int) -> Arguments:
    import xarray as xr

    xr.set_options(use_numbagg=False)  # It would take every core, and is no faster on one.
    lat, lon = np.arange(-88.0, 90, 4), np.arange(0.0, 360, 4)
    values = 273 + 28 * np.cos(np.deg2rad(lat))[:, None] + rng.normal(0, 1, (months, 45, 90))
    values[:, rng.random((45, 90)) < 0.3] = np.nan  # land
    coords = {"time": np.arange(months), "lat": lat, "lon": lon}
    return (xr.DataArray(values, coords, tuple(coords), "sst", {"units": "K"}),)


PROGRAMS = [
    Program(k_means, blobs, 12_000, 1400),
    Program(gaussian_mixture, mixture, 8000, 1400, 1e-9),
    Program(anomaly, sea_surface, 360, 6, 1e-9),
]
