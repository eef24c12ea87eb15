"""What is fitted. The headers in src/simd/math say how each approximation is used."""

import mpmath as mp
from mpmath import atanh, erf, erfc, exp, expm1, log, log1p, pi, sqrt

from tools.fit import tables
from tools.fit.forms import (
    HALF,
    Fit,
    bessel,
    erfcinv_of_log,
    even_tails,
    exp_step,
    gauss_terms,
    inverse_root,
    log_tail,
    odd_tail,
    over_root,
    pow_log,
    stirling_rest,
)
from tools.fit.pieces import Layout, Pieces
from tools.fit.tables import Table

DIGAMMA_ZERO = mp.findroot(mp.digamma, 1.46)
EXP_LIMIT = log(2) / 2 * 1.0001
ATANH_RATIO = over_root(atanh)
# Where the fast paths end, x times the rounded 2 / pi can be off by 0.027, or in double 0.004.
QUADRANTS = {"F32": pi / 2 * 0.53, "F64": pi / 2 * 0.504}
# 64 rows, the most that AVX-512 permutes in float.
LONG_LAYOUTS = {"F32": Layout((0.5, 123.9), 0, 3, 5), "F64": Layout((0.5, 123.9), 0, 3, 13)}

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
        *even_tails("Cos", "cos(r)", mp.cos, QUADRANTS, (4, 7)),
        *even_tails("Cot", "r cot(r)", lambda r: r * mp.cot(r), QUADRANTS, (4, 9)),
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
        Pieces("LongLgamma", "lgamma(x)", mp.loggamma, LONG_LAYOUTS),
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
            LONG_LAYOUTS,
        ),
        Fit(
            "DigammaFar",
            "digamma(x) = log(x) - 1 / (2 x) - z P(z), z = 1 / x^2",
            lambda z: (-log(z) / 2 - sqrt(z) / 2 - mp.digamma(1 / sqrt(z))) / z,
            lambda z: z,
            (0, 1 / 122.8**2),
            {"F32": 1, "F64": 3},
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
