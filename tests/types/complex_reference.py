"""Inputs for the complex functions, and their errors as mpmath measures them."""

import itertools
import math

import mpmath as mp
import numpy as np

UNARY = {
    "exp": mp.exp,
    "log": mp.log,
    "log2": lambda z: mp.log(z) / mp.ln2,
    "log10": lambda z: mp.log(z) / mp.ln10,
    "log1p": lambda z: mp.log(mp.fadd(z, 1, exact=True)),
    "sqrt": mp.sqrt,
    "reciprocal": lambda z: 1 / z,
    "square": lambda z: z * z,
    "sin": mp.sin,
    "cos": mp.cos,
    "tan": lambda z: mp.sin(z) / mp.cos(z),
    "sinh": mp.sinh,
    "cosh": mp.cosh,
    "tanh": lambda z: mp.sinh(z) / mp.cosh(z),
    "asin": lambda z: -1j * mp.log(1j * z + mp.sqrt(1 - z) * mp.sqrt(1 + z)),
    "acos": lambda z: mp.pi / 2 - UNARY["asin"](z),
    "atan": lambda z: 0.5j * (mp.log(1 - 1j * z) - mp.log(1 + 1j * z)),
    "abs": abs,
    "abs2": lambda z: z.real**2 + z.imag**2,
    "angle": mp.arg,
}
BINARY = {
    "add": lambda z, w: z + w,
    "subtract": lambda z, w: z - w,
    "multiply": lambda z, w: z * w,
    "divide": lambda z, w: z / w,
    "pow": lambda z, w: mp.exp(w * mp.log(z)),
}
GROWS_WITH_REAL, GROWS_WITH_IMAG = ("exp", "sinh", "cosh", "tanh"), ("sin", "cos", "tan")


def from_parts(re, im, dtype):
    z = np.empty(np.broadcast(re, im).shape, dtype)
    z.real, z.imag = re, im
    return z


def grid(values, dtype):
    return np.array([complex(*pair) for pair in itertools.product(values, repeat=2)], dtype)


def special_values(dtype):
    return grid([0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, math.inf, -math.inf, math.nan], dtype)


def samples(rng, count, dtype):
    """`count` finite numbers from each of the regions where complex functions go wrong."""
    info = np.finfo(dtype)

    def powers(low, high):
        return rng.choice([-1, 1], count) * np.exp2(rng.uniform(low, high, count))

    def anywhere():
        return powers(info.minexp - info.nmant, info.maxexp - 1e-3)

    def near(centre):
        return rng.choice([-1, 1], count) * (centre + powers(-info.nmant - 2, 0))

    zeros = rng.choice([-0.0, 0.0], count)
    circle = near(1) * np.exp(1j * powers(-12, 2))
    regions = [
        (rng.uniform(-4, 4, count), rng.uniform(-4, 4, count)),
        (powers(-12, 12), powers(-12, 12)),
        (anywhere(), anywhere()),
        (anywhere(), powers(-3, 3)),
        (powers(info.maxexp - 3, info.maxexp - 1e-3), powers(info.maxexp - 3, info.maxexp - 1e-3)),
        (powers(info.minexp - info.nmant, info.minexp), powers(info.minexp - 9, info.minexp + 9)),
        (powers(-3, 3), zeros),
        (anywhere(), zeros),
        (near(1), powers(-3 * info.nmant, 0)),
        (rng.choice([-1, 1], count), anywhere()),
        (circle.real, circle.imag),
        (near(np.pi / 2), powers(-info.nmant, 0)),
        (near(float(np.log(info.max))), powers(-3, 3)),
        (powers(0, 1.05) * float(np.log(info.max)), anywhere()),
    ]
    swap = rng.random(count) < 0.5
    return np.concatenate(
        [from_parts(np.where(swap, b, a), np.where(swap, a, b), dtype) for a, b in regions]
    )


def _on_its_side(part):
    """A zero becomes a number too small to matter, which says which side of a cut it is on."""
    return mp.mpf(float(part)) or mp.ldexp(math.copysign(1, part), -2400)


def error(name, found, *operands):
    """The error in epsilons of the result's magnitude. pow's is divided by 1 + |w log z|."""
    info = np.finfo(found.dtype)
    # The textbook forms of these cancel, by up to twice the exponent range.
    with mp.workprec(7000 if name in ("asin", "acos", "atan") else 200):
        values = [mp.mpc(_on_its_side(z.real), _on_its_side(z.imag)) for z in operands]
        z = values[0]
        # Beyond this, only the signs of an infinite result depend on the operand.
        if name in GROWS_WITH_REAL:
            values = [mp.mpc(min(max(z.real, -1600), 1600), z.imag)]
        elif name in GROWS_WITH_IMAG:
            values = [mp.mpc(z.real, min(max(z.imag, -1600), 1600))]
        exact = mp.mpc((UNARY | BINARY)[name](*values))
        unit = max(abs(exact), float(info.tiny)) * float(info.eps)
        if name == "pow":
            unit *= 1 + abs(values[1] * mp.log(z))
        gaps = []
        for part, wanted in ((found.real, exact.real), (found.imag, exact.imag)):
            if np.isnan(part):
                return math.inf
            if np.isinf(part):
                gaps.append(max(0, float(info.max) - wanted * math.copysign(1, part)))
            else:
                gaps.append(float(part) - wanted)
        return float(mp.hypot(*gaps) / unit)
