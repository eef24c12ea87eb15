"""The forms that fits take. `families` gives each its interval and its size.

A weight turns an error of the approximation into a relative error of the function's result.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import mpmath as mp
from mpmath import erf, erfc, exp, log, log1p, pi, sqrt

from tools.fit import tables
from tools.fit.minimax import Function, Real, rounded
from tools.fit.pieces import Layout, Pieces

HALF = mp.mpf(1) / 2


@dataclass(frozen=True)
class Fit:
    """`sizes` maps F32 or F64 to a count of coefficients, or to (P's, Q's) for P / Q."""

    name: str
    formula: str
    function: Function
    weight: Function
    interval: tuple[Real, Real]
    sizes: dict[str, int | tuple[int, int]]


def relative(
    name: str,
    formula: str,
    function: Function,
    interval: tuple[Real, Real],
    sizes: dict[str, int | tuple[int, int]],
) -> Fit:
    return Fit(name, formula, function, lambda x: 1 / function(x), interval, sizes)


def over_root(function: Function) -> Function:
    """function(x) / x, of z = x^2."""
    return lambda z: function(sqrt(z)) / sqrt(z)


def odd_tail(
    name: str, function: Function, limit: Real, sizes: dict[str, int | tuple[int, int]]
) -> Fit:
    ratio = over_root(function)
    formula = f"{name.lower()}(x) = x + x z P(z), z = x^2"
    return Fit(
        name, formula, lambda z: (ratio(z) - 1) / z, lambda z: z / ratio(z), (0, limit**2), sizes
    )


def even_tails(
    name: str, formula: str, function: Function, limits: dict[str, Real], sizes: tuple[int, int]
) -> Iterator[Fit]:
    for (suffix, limit), size in zip(limits.items(), sizes, strict=True):
        yield Fit(
            name,
            f"{formula} = 1 + z P(z), z = r^2",
            lambda z: (function(sqrt(z)) - 1) / z,
            lambda z: z / function(sqrt(z)),
            (0, limit**2),
            {suffix: size},
        )


def log_tail(base: Real, name: str, size: int) -> Fit:
    factor = 1 / log(base)
    return Fit(
        f"Log{name}",
        f"log{name}(1 + f) = f / log({name}) + f^2 P(f)",
        lambda f: (log1p(f) - f) / f**2 * factor,
        lambda f: f**2 / log1p(f) / factor,
        (sqrt(HALF) - 1, sqrt(2) - 1),
        {"F32": size},
    )


def pow_log(suffix: str, bits: int, size: int) -> Fit:
    c, reach = rounded(1 / log(2), bits), tables.log_reach(bits)
    return Fit(
        "PowLog",
        "log2(1 + r) = r (c - c r / 2 + P(r)), c the rounded 1 / log(2)",
        lambda r: log1p(r) / log(2) / r - c * (1 - r / 2),
        lambda r: 1 / c,
        (-reach, reach),
        {suffix: size},
    )


def exp_step(name: str, base: Real, suffix: str, reach: Real, size: int) -> Fit:
    return Fit(
        f"Exp{name}Step",
        f"exp{name}(r) = 1 + r P(r)",
        lambda r: (base**r - 1) / r,
        lambda r: r / base**r,
        (-reach, reach),
        {suffix: size},
    )


def inverse_root(
    name: str, degree: int, reach: Real, sizes: dict[str, int | tuple[int, int]]
) -> Fit:
    return relative(
        name,
        f"(1 - e)^(-1/{degree}) = P(e)",
        lambda e: 1 / mp.root(1 - e, degree),
        (-reach, reach),
        sizes,
    )


def gauss_terms(name: str, suffix: str, reach: Real, sizes: list[int]) -> Iterator[Fit]:
    """The mean of exp(-2 c s - s^2) for s from 0 to t, as a series in v = t^2, over u = c t."""
    step = 2.0 ** (-7 if suffix == "F32" else -8)

    def share(u: Real) -> Real:
        """Of the result that the mean multiplies, at most."""
        c = max(abs(u) / step - 0.1, step)  # Widened, for the grid to meet its peak.
        return step * exp(-c * c) / erf(c) if name == "Erf" else 2 * reach * step

    def exact(n: int, u: Real) -> Real:
        factor = (-1) ** n / mp.factorial(n) / (2 * n + 1)
        return factor * mp.hyp1f1(2 * n + 1, 2 * n + 2, -2 * u)

    def fit(n: int) -> Fit:
        def term(u: Real) -> Real:
            """The last one stands in for the next as well."""
            return exact(n, u) + (n + 1 == len(sizes)) * 0.89 * step**2 * exact(n + 1, u)

        return Fit(
            f"{name}Mean{n}",
            f"The mean's term in v^{n} is " + (f"v^{n} P(u)" if n else "1 + u P(u)"),
            term if n else lambda u: (term(u) - 1) / u,
            lambda u: share(u) * (step ** (2 * n) if n else u),
            (-reach * step, reach * step),
            {suffix: sizes[n]},
        )

    return map(fit, range(len(sizes)))


def erfcinv_of_log(w: Real) -> Real:
    return mp.findroot(lambda y: log(erfc(y)) + w, sqrt(w) - 0.3)


def stirling_rest(z: Real) -> Real:
    x = 1 / sqrt(z)
    return (mp.loggamma(x) - (x - HALF) * log(x) + x - log(2 * pi) / 2) * x


def bessel(order: int) -> Iterator[Fit | Pieces]:
    def scaled(x: Real) -> Real:
        return mp.besseli(order, x) * exp(-x)

    layouts = {"F32": Layout((0, 12.9), 1, 1, 8), "F64": Layout((0, 477.9), 2, 2, 13)}
    yield Pieces(f"I{order}e", f"i{order}e(x)", scaled, layouts)
    for suffix, size in ("F32", 4), ("F64", 5):
        yield Fit(
            f"I{order}Far",
            f"i{order}e(x) = (1 + w P(w)) / sqrt(2 pi x), w = 1 / x",
            lambda w: (scaled(1 / w) * sqrt(2 * pi / w) - 1) / w,
            lambda w: w,
            (0, 1 / (layouts[suffix].interval[1] - 0.01)),
            {suffix: size},
        )
