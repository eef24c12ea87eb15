"""The programs rewritten for `jax.jit`: no update in place, and each time loop as one operation.

Three are left out. `k_means` has shapes that depend on its data, `monte_carlo` would draw other
random numbers, and `anomaly` uses xarray.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.programs import analysis, networks, physics, stencils
from benchmarks.programs.program import Program, assert_close


def _as_written(function: Any) -> Callable[..., Any]:
    """The same code, with jax.numpy for `np`. What it would make a Python float stays an array."""
    return FunctionType(function.__code__, function.__globals__ | {"np": jnp, "float": jnp.asarray})


def _repeat(steps: int, step: Callable[..., Any], *state: Any) -> Any:
    return jax.lax.fori_loop(0, steps, lambda i, values: step(i, *values), state)


def heat_2d(u: Any, diffusivity: float, dt: float, dx: float, steps: int) -> Any:
    def step(_: Any, u: Any) -> Any:
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return (u.at[1:-1, 1:-1].set(u[1:-1, 1:-1] + r * (around - 4 * u[1:-1, 1:-1])),)

    r = diffusivity * dt / dx**2
    return _repeat(steps, step, u)[0].mean()


def shallow_water(h: Any, u: Any, v: Any, depth: Any, dt: float, dx: float, steps: int) -> Any:
    def step(_: Any, h: Any, u: Any, v: Any) -> Any:
        p = u[:, 1:-1] - dt * (gravity * (h[:, 1:] - h[:, :-1]) / dx + drag * u[:, 1:-1])
        q = v[1:-1, :] - dt * (gravity * (h[1:, :] - h[:-1, :]) / dx + drag * v[1:-1, :])
        column = depth + h
        flux_x = jnp.pad(p * jnp.where(p > 0, column[:, :-1], column[:, 1:]), ((0, 0), (1, 1)))
        flux_y = jnp.pad(q * jnp.where(q > 0, column[:-1, :], column[1:, :]), ((1, 1), (0, 0)))
        h -= dt / dx * (flux_x[:, 1:] - flux_x[:, :-1] + flux_y[1:, :] - flux_y[:-1, :])
        return h, u.at[:, 1:-1].set(p), v.at[1:-1, :].set(q)

    gravity, drag = 9.81, 1e-3
    h, u, v = _repeat(steps, step, h, u, v)
    speed2 = (0.5 * (u[:, 1:] + u[:, :-1])) ** 2 + (0.5 * (v[1:, :] + v[:-1, :])) ** 2
    return 0.5 * (depth + h) * speed2


def wave_3d(previous: Any, current: Any, speed: Any, dt: float, steps: int) -> Any:
    def step(i: Any, old: Any, u: Any) -> Any:
        around = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
        laplacian = around + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2] - 6 * u[inside]
        new = old.at[inside].set(2 * u[inside] - old[inside] + courant2 * laplacian)
        return u, new.at[tuple(n // 2 for n in u.shape)].add(jnp.sin(0.3 * i))

    inside = (slice(1, -1),) * 3
    courant2 = (speed[inside] * dt) ** 2
    return _repeat(steps, step, previous, current)[1]


def gray_scott(u: Any, v: Any, feed: float, kill: float, steps: int) -> Any:
    once = _as_written(stencils.gray_scott)
    return _repeat(steps, lambda _, u, v: once(u, v, feed, kill, 1), u, v)


def train_network(parameters: Any, x: Any, labels: Any, rate: float, epochs: int) -> Any:
    def loss(p: Any) -> Any:
        logits = jax.nn.silu(x @ p["w1"] + p["b1"]) @ p["w2"] + p["b2"]
        return -jax.nn.log_softmax(logits)[jnp.arange(len(x)), labels].mean()

    losses = []
    for _ in range(epochs):
        value, gradients = jax.value_and_grad(loss)(parameters)
        parameters = {k: p - rate * (gradients[k] + 1e-4 * p) for k, p in parameters.items()}
        losses.append(value)
    return losses


VERSIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (heat_2d, shallow_water, wave_3d, gray_scott)},
    **{
        f.__name__: _as_written(f)
        for f in (physics.moist_air, physics.n_body, networks.layer_norm, networks.attention)
    },
    "train_network": train_network,
    "gaussian_mixture": _as_written(analysis.gaussian_mixture),
}


def checked_call(program: Program) -> Callable[[], Any]:
    """With its arrays on the device, and its numbers as constants."""
    args = program.arguments(program.size)
    fixed = [i for i, x in enumerate(args) if isinstance(x, int | float)]
    compiled = _jitted(program.function.__name__, tuple(fixed))
    on_device = [x if i in fixed else jax.device_put(x) for i, x in enumerate(args)]

    def call() -> Any:
        return jax.block_until_ready(compiled(*on_device))

    got = [np.array(x, float) for x in jax.tree.leaves(call())]
    expected = [np.array(x, float) for x in jax.tree.leaves(program.function(*args))]
    assert_close(got, expected, program.tolerance, "JAX's result")
    return call


@functools.cache
def _jitted(name: str, fixed: tuple[int, ...]) -> Any:
    return jax.jit(VERSIONS[name], static_argnums=fixed)
