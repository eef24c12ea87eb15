"""What is fitted. The headers in src/simd/math say how each approximation is used.

A weight turns an error of the approximation into a relative error of the function's result.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import mpmath as mp
from mpmath import atanh, erf, erfc, exp, expm1, log, log1p, pi, sqrt

from tools.fit import tables
from tools.fit.minimax import Function, Real, rounded
from tools.fit.pieces import Layout, Pieces
from tools.fit.tables import Table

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


def inverse_root(name: str, degree: int, reach: Real, sizes: dict[str, int]) -> Fit:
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

    layouts = {"F32": Layout((0, 12.9), 1, 1, 8), "F64": Layout((0, 27.9), 2, 2, 13)}
    yield Pieces(f"I{order}e", f"i{order}e(x)", scaled, layouts)
    for suffix, size in ("F32", 4), ("F64", 9):
        yield Fit(
            f"I{order}Far",
            f"i{order}e(x) = (1 + w P(w)) / sqrt(2 pi x), w = 1 / x",
            lambda w: (scaled(1 / w) * sqrt(2 * pi / w) - 1) / w,
            lambda w: w,
            (0, 1 / (layouts[suffix].interval[1] - 0.01)),
            {suffix: size},
        )


DIGAMMA_ZERO = mp.findroot(mp.digamma, 1.46)
EXP_LIMIT = log(2) / 2 * 1.0001
ATANH_RATIO = over_root(atanh)
# Where the fast paths end, x times the rounded 2 / pi can be off by 0.027, or in double 0.004.
QUADRANTS = {"F32": pi / 2 * 0.53, "F64": pi / 2 * 0.504}

FAMILIES: dict[str, list[Fit | Pieces | Table]] = {
    "exp": [
        Fit(
            "Exp",
            "exp(r) = 1 + r + r^2 P(r)",
            lambda r: (expm1(r) - r) / r**2,
            lambda r: r**2 / exp(r),
            (-EXP_LIMIT, EXP_LIMIT),
            {"F32": 5, "F64": 10},
        ),
        Fit(
            "Exp2",
            "2^r = 1 + r P(r)",
            lambda r: (2**r - 1) / r,
            lambda r: r / 2**r,
            (-HALF, HALF),
            {"F32": 6, "F64": 11},
        ),
        Fit(
            "Expm1",
            "expm1(r) = r + r^2 / 2 + r^3 P(r)",
            lambda r: (expm1(r) - r - r**2 / 2) / r**3,
            lambda r: r**3 / expm1(r),
            (-EXP_LIMIT, EXP_LIMIT),
            {"F32": 5, "F64": 10},
        ),
    ],
    "exp_steps": [
        Table("PowersOfTwo", "2^(j / rows), in two parts", tables.powers_of_two),
        exp_step("2", 2, "F32", 1 / 16 * 1.001, 4),
        exp_step("2", 2, "F64", 1 / 32 * 1.001, 7),
        exp_step("", mp.e, "F64", log(2) / 32 * 1.001, 6),
    ],
    "log": [
        Fit(
            "Log",
            "log(1 + f) = f + f^2 P(f)",
            lambda f: (log1p(f) - f) / f**2,
            lambda f: f**2 / log1p(f),
            (sqrt(HALF) - 1, sqrt(2) - 1),
            {"F32": 9},
        ),
        Fit(
            "Log1p",
            "log(1 + f) = f + f^2 P(f)",
            lambda f: (log1p(f) - f) / f**2,
            lambda f: f**2 / log1p(f),
            (-0.25, 0.5),
            {"F32": 10},
        ),
        log_tail(2, "2", 9),
        log_tail(10, "10", 9),
        Fit(
            "LogOdd",
            "2 atanh(s) = 2 s + s z P(z), z = s^2",
            lambda z: 2 * (ATANH_RATIO(z) - 1) / z,
            lambda z: z / 2,
            (0, 0.2**2),
            {"F32": 3, "F64": 7},
        ),
    ],
    "pow": [
        Table("LogSteps", "A short c near 1 / m, and -log2(c) in two parts", tables.logarithms),
        pow_log("F32", 24, 7),
        pow_log("F64", 53, 10),
    ],
    "roots": [
        inverse_root("Rsqrt", 2, 0.0695, {"F32": 3, "F64": 6}),
        inverse_root("Cbrt", 3, 0.103, {"F32": 4, "F64": 7}),
    ],
    "trig": [
        *(odd_tail("Sin", mp.sin, QUADRANTS[s], {s: n}) for s, n in [("F32", 3), ("F64", 6)]),
        *(
            Fit(
                name,
                f"{formula} = 1 + z P(z), z = r^2",
                lambda z, f=function: (f(sqrt(z)) - 1) / z,
                lambda z, f=function: z / f(sqrt(z)),
                (0, QUADRANTS[suffix] ** 2),
                {suffix: size},
            )
            for name, formula, function, sizes in [
                ("Cos", "cos(r)", mp.cos, (4, 7)),
                ("Cot", "r cot(r)", lambda r: r * mp.cot(r), (4, 9)),
            ]
            for suffix, size in zip(QUADRANTS, sizes, strict=True)
        ),
    ],
    "sinc": [
        Fit(
            "Sinc",
            "sinc(r) = 1 + z P(z), z = r^2",
            lambda z: (mp.sincpi(sqrt(z)) - 1) / z,
            lambda z: z / mp.sincpi(sqrt(z)),
            (0, HALF**2),
            {"F32": 5, "F64": 8},
        ),
    ],
    "inverse_trig": [
        odd_tail("Asin", mp.asin, HALF, {"F32": 5, "F64": 12}),
        odd_tail("Atan", mp.atan, HALF, {"F32": 5, "F64": 12}),
        odd_tail("WideAtan", mp.atan, 0.6, {"F32": 6, "F64": 14}),
    ],
    "hyperbolic": [
        odd_tail("Sinh", mp.sinh, EXP_LIMIT, {"F32": 3, "F64": 5}),
        Fit(
            "Cosh",
            "cosh(r) = 1 + z P(z), z = r^2",
            lambda z: (mp.cosh(sqrt(z)) - 1) / z,
            lambda z: z,
            (0, EXP_LIMIT**2),
            {"F32": 3, "F64": 5},
        ),
        Pieces("Tanh", "tanh(x)", mp.tanh, {"F32": Layout((0, 9.1), 1, 1, 8)}),
        Fit(
            "Coth",
            "r coth(r) = 1 + z P(z), z = r^2",
            lambda z: (sqrt(z) * mp.coth(sqrt(z)) - 1) / z,
            lambda z: z,
            (0, 0.1815**2),
            {"F64": 5},
        ),
        odd_tail("Atanh", atanh, 0.275, {"F32": 4, "F64": 9}),
    ],
    "erf": [
        Pieces("Erf", "erf(x)", erf, {"F32": Layout((0, 3.93), 5, 3, 7)}),
        *gauss_terms("Erf", "F64", 6, [5, 4, 2]),
        *gauss_terms("Erfc", "F32", 10.25, [4, 2]),
        *gauss_terms("Erfc", "F64", 6, [6, 5, 3]),
        Fit(
            "ErfcFar",
            "erfc(x) = exp(-x^2) (1 + z P(z)) / (sqrt(pi) x), z = 1 / x^2",
            lambda z: (erfc(1 / sqrt(z)) * exp(1 / z) * sqrt(pi / z) - 1) / z,
            lambda z: z,
            (0, 1 / 5.99**2),
            {"F32": 4, "F64": 11},
        ),
    ],
    "erfc_steps": [
        Table("ErfcSteps", "erfc(c) and its slope's size, in two parts each", tables.erfc_values)
    ],
    "erfinv": [
        Pieces(
            "Erfinv",
            "erfinv(-x)",
            lambda x: mp.erfinv(-x),
            {
                "F32": Layout((0.76 / 128 - 1, 0), 1, 0, 9),
                "F64": Layout((1.13 / 256 - 1, 0), 1, 2, 13),
            },
        ),
        Pieces(
            "ErfinvTail",
            "erfinv(1 - exp(-x))",
            erfcinv_of_log,
            {"F32": Layout((5.1, 103.3), 0, 2, 5), "F64": Layout((5.4, 744.5), 0, 2, 13)},
        ),
    ],
    "lgamma": [
        Pieces(
            "Lgamma",
            "lgamma(x)",
            mp.loggamma,
            {"F32": Layout((0.5, 7.74), 0, 3, 5), "F64": Layout((0.5, 7.74), 0, 3, 13)},
        ),
        Fit(
            "Stirling",
            "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(z) / x, z = 1 / x^2",
            stirling_rest,
            lambda z: sqrt(z) / mp.loggamma(1 / sqrt(z)),
            (0, 1 / 7.73**2),
            {"F32": 2, "F64": 6},
        ),
    ],
    "erfcx": [
        Pieces(
            "Erfcx",
            "erfcx(x)",
            lambda x: erfc(x) * exp(x * x),
            {"F32": Layout((0, 6), 1, 1, 8), "F64": Layout((0, 6), 2.25, 3, 13)},
        ),
    ],
    "digamma": [
        Pieces(
            "Digamma",
            "digamma(x) / (x - its positive zero)",
            lambda x: mp.digamma(x) / (x - DIGAMMA_ZERO),
            {"F32": Layout((0.5, 7.74), 0, 3, 5), "F64": Layout((0.5, 7.74), 0, 3, 13)},
        ),
        Fit(
            "DigammaFar",
            "digamma(x) = log(x) - 1 / (2 x) - z P(z), z = 1 / x^2",
            lambda z: (-log(z) / 2 - sqrt(z) / 2 - mp.digamma(1 / sqrt(z))) / z,
            lambda z: z,
            (0, 1 / 6.73**2),
            {"F32": 2, "F64": 6},
        ),
        Fit(
            "CotPi",
            "pi cot(pi r) = 1 / r + r P(r^2)",
            lambda z: pi * mp.cot(pi * sqrt(z)) / sqrt(z) - 1 / z,
            sqrt,
            (0, HALF**2),
            {"F32": 8, "F64": 15},
        ),
    ],
    "bessel": [spec for order in (0, 1) for spec in bessel(order)],
}

# name: (value, how many of the last bits of the high part are zero, in float and in double, so that
# its multiples are exact)
CONSTANTS = {
    "Ln2": (log(2), (0, 0)),
    "ShortLn2": (log(2), (11, 16)),
    "InverseLn2": (1 / log(2), (0, 0)),
    "InverseLn10": (1 / log(10), (0, 0)),
    "Log2Of10": (log(10) / log(2), (0, 0)),
    "ShortLog10Of2": (log(2) / log(10), (11, 11)),
    "HalfPi": (pi / 2, (0, 0)),
    "ShortQuarterPi": (pi / 4, (2, 2)),
    "InversePi": (1 / pi, (0, 0)),
    "RootHalf": (sqrt(HALF), (0, 0)),
    "InverseRootPi": (1 / sqrt(pi), (0, 0)),
    "InverseRootTwoPi": (1 / sqrt(2 * pi), (0, 0)),
    "DigammaZero": (DIGAMMA_ZERO, (0, 0)),
    "Stirling": ((log(2 * pi) - 1) / 2, (0, 0)),
}
