"""The stencils as loops for Numba, written as someone who wants speed would write them."""

from typing import Any

import numba
import numpy as np

_compiled: Any = numba.njit(error_model="numpy")


def heat_2d(u: Any, diffusivity: float, dt: float, dx: float, steps: int) -> float:
    r = diffusivity * dt / dx**2
    old, new = u, u.copy()
    for _ in range(steps):
        for i in range(1, u.shape[0] - 1):
            up, row, down, out = old[i - 1], old[i], old[i + 1], new[i]
            for j in range(1, u.shape[1] - 1):
                out[j] = row[j] + r * (down[j] + up[j] + row[j + 1] + row[j - 1] - 4 * row[j])
        old, new = new, old
    for i in range(u.shape[0] if steps % 2 else 0):
        for j in range(u.shape[1]):
            u[i, j] = old[i, j]
    return float(u.mean())


def shallow_water(h: Any, u: Any, v: Any, depth: Any, dt: float, dx: float, steps: int) -> Any:
    gravity, drag, (rows, columns) = 9.81, 1e-3, h.shape
    flux_x, flux_y = np.zeros_like(u), np.zeros_like(v)
    for _ in range(steps):
        for i in range(rows):
            for j in range(1, columns):
                speed = u[i, j] - dt * (gravity * (h[i, j] - h[i, j - 1]) / dx + drag * u[i, j])
                left, right = depth[i, j - 1] + h[i, j - 1], depth[i, j] + h[i, j]
                u[i, j], flux_x[i, j] = speed, speed * (left if speed > 0 else right)
        for i in range(1, rows):
            for j in range(columns):
                speed = v[i, j] - dt * (gravity * (h[i, j] - h[i - 1, j]) / dx + drag * v[i, j])
                left, right = depth[i - 1, j] + h[i - 1, j], depth[i, j] + h[i, j]
                v[i, j], flux_y[i, j] = speed, speed * (left if speed > 0 else right)
        for i in range(rows):
            for j in range(columns):
                net = flux_x[i, j + 1] - flux_x[i, j] + flux_y[i + 1, j] - flux_y[i, j]
                h[i, j] -= dt / dx * net
    energy = np.empty_like(h)
    for i in range(rows):
        for j in range(columns):
            speed2 = (0.5 * (u[i, j + 1] + u[i, j])) ** 2 + (0.5 * (v[i + 1, j] + v[i, j])) ** 2
            energy[i, j] = 0.5 * (depth[i, j] + h[i, j]) * speed2
    return energy


def wave_3d(previous: Any, current: Any, speed: Any, dt: float, steps: int) -> Any:
    nx, ny, nz = current.shape
    for step in range(steps):
        for i in range(1, nx - 1):
            for j in range(1, ny - 1):
                for k in range(1, nz - 1):
                    centre = current[i, j, k]
                    laplacian = (
                        current[i + 1, j, k]
                        + current[i - 1, j, k]
                        + current[i, j + 1, k]
                        + current[i, j - 1, k]
                        + current[i, j, k + 1]
                        + current[i, j, k - 1]
                        - 6 * centre
                    )
                    change = (speed[i, j, k] * dt) ** 2 * laplacian
                    previous[i, j, k] = 2 * centre - previous[i, j, k] + change
        previous[nx // 2, ny // 2, nz // 2] += np.sin(0.3 * step)
        previous, current = current, previous
    return current


def gray_scott(u: Any, v: Any, feed: float, kill: float, steps: int) -> tuple[Any, Any]:
    """On grids with a border, which holds copies of the opposite edges."""
    rows, columns = u.shape
    grids = np.zeros((4, rows + 2, columns + 2))
    a, b, new_a, new_b = grids[0], grids[1], grids[2], grids[3]
    for i in range(rows):
        for j in range(columns):
            a[i + 1, j + 1], b[i + 1, j + 1] = u[i, j], v[i, j]
    for _ in range(steps):
        for z in (a, b):
            z[0], z[-1] = z[-2], z[1]
            z[:, 0], z[:, -1] = z[:, -2], z[:, 1]
        for i in range(1, rows + 1):
            for j in range(1, columns + 1):
                x, y = a[i, j], b[i, j]
                around = a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]
                new_a[i, j] = x + 0.16 * (around - 4 * x) - x * y * y + feed * (1 - x)
            for j in range(1, columns + 1):
                x, y = a[i, j], b[i, j]
                around = b[i - 1, j] + b[i + 1, j] + b[i, j - 1] + b[i, j + 1]
                new_b[i, j] = y + 0.08 * (around - 4 * y) + x * y * y - (feed + kill) * y
        a, b, new_a, new_b = new_a, new_b, a, b
    return a[1:-1, 1:-1], b[1:-1, 1:-1]


LOOPS = {f.__name__: _compiled(f) for f in (heat_2d, shallow_water, wave_3d, gray_scott)}
