"""A long formula, particles and random paths."""

import numpy as np

from benchmarks.programs.program import Arguments, Array, Program


def moist_air(
    temperature: Array, pressure: Array, vapour: Array, cloud: Array, rain: Array, dt: float
) -> dict[str, Array]:
    """One step of bulk cloud physics, then diagnostics, in SI units.

    It has over 200 operations on arrays. The constants are rounded, and not fit for forecasts.
    """
    r_dry, r_vapour, cp_dry, cp_vapour, c_liquid = 287.04, 461.5, 1005.0, 1850.0, 4190.0
    gravity, freezing, reference = 9.81, 273.15, 1e5
    epsilon = r_dry / r_vapour

    # The state of the air.
    celsius = temperature - freezing
    total_water = vapour + cloud + rain
    heat_capacity = cp_dry + cp_vapour * vapour + c_liquid * (cloud + rain)
    virtual = temperature * (1 + vapour / epsilon) / (1 + total_water)
    density = pressure / (r_dry * virtual)
    exner = (pressure / reference) ** (r_dry / cp_dry)

    # Saturation over a mixture of water and ice.
    ramp = np.clip((celsius + 23) / 23, 0, 1)
    liquid = ramp * ramp * (3 - 2 * ramp)
    vaporisation = 2.501e6 - (c_liquid - cp_vapour) * celsius
    sublimation = 2.834e6 - 290 * celsius - 4 * celsius**2
    latent = liquid * vaporisation + (1 - liquid) * sublimation
    over_water = 611.2 * np.exp(17.67 * celsius / (celsius + 243.5))
    over_ice = 611.2 * np.exp(22.46 * celsius / (celsius + 272.62))
    enhancement = 1.0007 + 3.46e-8 * pressure
    saturation_pressure = enhancement * (liquid * over_water + (1 - liquid) * over_ice)
    saturation = epsilon * saturation_pressure / (pressure - saturation_pressure)
    slope = latent * saturation / (r_vapour * temperature**2)

    # Condensation, to first order in the warming that it causes.
    excess = (vapour - saturation) / (1 + latent / heat_capacity * slope)
    condensed = np.maximum(excess, -cloud)
    cloud_after = cloud + condensed

    # Cloud turns into rain.
    autoconversion = 1e-3 * np.maximum(cloud_after - 5e-4, 0)
    accretion = 2.2 * cloud_after * rain**0.875
    collected = np.minimum((autoconversion + accretion) * dt, cloud_after)

    # Rain falls, and evaporates where the air is dry.
    viscosity = 1.458e-6 * temperature * np.sqrt(temperature) / (temperature + 110.4)
    diffusivity = 2.11e-5 * (temperature / freezing) ** 1.94 * (101325 / pressure)
    conductivity = 2.38e-2 + 7.1e-5 * celsius
    rain_content = density * rain + 1e-12
    diameter = np.sqrt(np.sqrt(rain_content / (np.pi * 1000 * 8e6)))
    fall_speed = 2500 * diameter**0.8 * np.sqrt(1.2 / density)
    reynolds = density * fall_speed * diameter / viscosity
    schmidt = viscosity / (density * diffusivity)
    ventilation = 0.78 + 0.31 * np.cbrt(schmidt) * np.sqrt(reynolds)
    heat_term = latent / (conductivity * temperature) * (latent / (r_vapour * temperature) - 1)
    vapour_term = r_vapour * temperature / (diffusivity * saturation_pressure)
    deficit = np.maximum(1 - (vapour - condensed) / saturation, 0)
    rate = 2 * np.pi * 8e6 * deficit * ventilation * diameter**2 / (heat_term + vapour_term)
    evaporated = np.minimum(rate * dt / density, rain)

    new_vapour = vapour - condensed + evaporated
    new_cloud = cloud_after - collected
    new_rain = rain + collected - evaporated
    new_temperature = temperature + latent / heat_capacity * (condensed - evaporated)

    # Diagnostics.
    vapour_pressure = pressure * new_vapour / (epsilon + new_vapour)
    log_ratio = np.log(vapour_pressure / 611.2)
    dew_point = freezing + 243.5 * log_ratio / (17.67 - log_ratio)
    lifted = 56 + 1 / (1 / (dew_point - 56) + np.log(new_temperature / dew_point) / 800)
    theta = new_temperature / exner
    theta_e = theta * np.exp((3376 / lifted - 2.54) * new_vapour * (1 + 0.81 * new_vapour))
    moist_lapse = (
        gravity
        * (1 + latent * saturation / (r_dry * new_temperature))
        / (cp_dry + latent**2 * saturation / (r_vapour * new_temperature**2))
    )
    lapse = np.where(new_cloud > 1e-6, moist_lapse, gravity / heat_capacity)
    refractivity = (0.776 * pressure + 3730 * vapour_pressure / new_temperature) / new_temperature
    reflectivity = 43.1 + 17.5 * np.log10(1000 * density * new_rain + 1e-6)
    extinction = 0.145 * (1000 * density * new_cloud) ** 0.88 + 1e-3 * np.sqrt(1000 * new_rain)
    visibility = np.minimum(3.9 / (extinction + 1e-5), 5e4)
    psychrometric = heat_capacity * pressure / (epsilon * latent)
    gradient = slope * pressure / epsilon
    wet_bulb = (psychrometric * new_temperature + gradient * dew_point) / (psychrometric + gradient)
    sound = np.sqrt(heat_capacity / (heat_capacity - r_dry) * pressure / density)
    return {
        "temperature": new_temperature,
        "vapour": new_vapour,
        "cloud": new_cloud,
        "rain": new_rain,
        "theta_e": theta_e,
        "lapse": lapse,
        "refractivity": refractivity,
        "reflectivity": reflectivity,
        "visibility": visibility,
        "wet_bulb": wet_bulb,
        "sound": sound,
    }


def atmosphere(rng: np.random.Generator, columns: int) -> Arguments:
    height = rng.uniform(0, 8000, (columns, 40))
    temperature = 298 - 6.5e-3 * height + rng.normal(0, 2, height.shape)
    pressure = 101325 * np.exp(-height / 8000)
    vapour = 0.02 * np.exp(-height / 2500) * rng.uniform(0.3, 1.1, height.shape)
    cloud, rain = np.maximum(rng.normal(0, 6e-4, (2, *height.shape)), 0)
    return temperature, pressure, vapour, cloud, rain, 10.0


def n_body(position: Array, velocity: Array, mass: Array, dt: float, steps: int) -> float:
    """Move softened point masses in place by leapfrog, and return their kinetic energy."""

    def acceleration() -> Array:
        x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
        dx, dy, dz = x.T - x, y.T - y, z.T - z
        distance2 = dx**2 + dy**2 + dz**2 + 0.01
        pull = mass / (distance2 * np.sqrt(distance2))
        return np.stack([(d * pull).sum(axis=1) for d in (dx, dy, dz)], axis=1)

    a = acceleration()
    for _ in range(steps):
        velocity += 0.5 * dt * a
        position += dt * velocity
        a = acceleration()
        velocity += 0.5 * dt * a
    return float(0.5 * np.sum(mass[:, None] * velocity**2))


def cluster(rng: np.random.Generator, n: int) -> Arguments:
    return rng.normal(0, 1, (n, 3)), rng.normal(0, 0.3, (n, 3)), rng.uniform(1, 2, n) / n, 0.01, 5


def monte_carlo(
    rng: np.random.Generator, spot: Array, strike: float, barrier: float, steps: int
) -> tuple[float, float]:
    """The price of a knock-out Asian call under stochastic volatility, and its error."""
    rate, reversion, long_run, vol_of_vol, correlation = 0.03, 1.5, 0.04, 0.3, -0.7
    dt = 1 / steps
    price = spot.copy()
    variance = np.full_like(spot, long_run)
    total = np.zeros_like(spot)
    alive = np.ones(spot.shape, dtype=bool)
    for _ in range(steps):
        z1 = rng.standard_normal(spot.shape)
        z2 = correlation * z1 + np.sqrt(1 - correlation**2) * rng.standard_normal(spot.shape)
        positive = np.maximum(variance, 0)
        shock = np.sqrt(positive * dt)
        price *= np.exp((rate - 0.5 * positive) * dt + shock * z1)
        variance += reversion * (long_run - positive) * dt + vol_of_vol * shock * z2
        total += price
        alive &= price < barrier
    payoff = np.exp(-rate) * np.where(alive, np.maximum(total / steps - strike, 0), 0)
    return float(payoff.mean()), float(payoff.std() / np.sqrt(payoff.size))


def option(rng: np.random.Generator, paths: int) -> Arguments:
    return rng, np.full(paths, 100.0), 100.0, 140.0, 12


PROGRAMS = [
    Program(moist_air, atmosphere, 4000, 300, 1e-9),
    Program(n_body, cluster, 600, 110),
    Program(monte_carlo, option, 80_000, 12_000, bound_by="random numbers"),
]
