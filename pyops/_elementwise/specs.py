"""One spec for each row of src/simd/ops.def: all that Python knows about the function.

The row has the name, the group, the bound and the summary. docs/adding-a-function.md says what
reads each field.
"""

from collections.abc import Callable, Sequence
from math import inf, log, nan
from typing import Any, NamedTuple

import numpy as np

from pyops._elementwise import references
from pyops._elementwise.references import tame

Range = tuple[float, float]

# A spec's `limits` are the results at these operands.
LIMIT_POINTS = (-inf, -0.0, 0.0, inf)


class Spec(NamedTuple):
    """The name of a function that NumPy has is NumPy's, and so are its special values."""

    # The exact real value, given the mpmath module and finite operands in the domain.
    reference: Callable[..., Any] | None = None
    # The same in C++, for the proof: see tools/prove/reference.cpp.
    cpp: str = ""
    # Where the first operand gives a real result, ends included.
    domain: Range = (-inf, inf)
    # A range of typical values for each operand. The default is (-10, 10), within the domain.
    everyday: Sequence[Range] = ()
    # Of arrays: where an infinite result is a division by zero, and not an overflow.
    pole: Callable[..., Any] = lambda *_: False
    # If NumPy has no such ufunc: its result at each combination of LIMIT_POINTS, in C order.
    limits: Sequence[float] = ()
    # Of arrays: the bound is in ULP of this, where the result is smaller. True counts as 1.
    error_scale: Callable[..., Any] = lambda *_: 0
    # If NumPy lacks an exact or a complex function: the same, written with NumPy.
    numpy_formula: Callable[..., Any] | None = None
    aliases: Sequence[str] = ()
    # The name in scipy.special if it is there, and in PyTorch if it is not the same.
    scipy: str = ""
    torch: str = ""
    # Whether bools and integers are computed in float64, and not in the narrowest float that fits.
    widens: bool = False
    # If bools alone are refused: the function to use instead.
    instead_for_bool: str = ""
    # The type characters of the loops that accelerate() replaces: where NumPy has no AVX-512,
    # where both have it, and where only NumPy has it. `python -m benchmarks.accelerate` times them.
    faster: tuple[str, str, str] = ("", "", "")


def numpy_ufunc(name: str) -> np.ufunc | None:
    """NumPy's ufunc of this name, if it has one. Its `sinc`, for one, is a plain function."""
    found = getattr(np, name, None)
    return found if isinstance(found, np.ufunc) else None


def _bessel(order: int, scaled: bool) -> Spec:
    far = 0 if scaled else nan
    return Spec(
        lambda m, x: references.scaled_bessel(m, order, x) * (1 if scaled else m.exp(tame(abs(x)))),
        f"bessel_i({order}, {int(scaled)}, x)",
        everyday=[(-30, 30)],
        limits=(-0.0 if order and scaled else far, 1 - order, 1 - order, far),
        scipy=f"i{order}{'e' * scaled}",
        widens=True,
    )


def _saturated(values: Any, dtype: Any) -> Any:
    return values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def _logarithm(reference: Callable[..., Any], cpp: str, faster: tuple[str, str, str]) -> Spec:
    return Spec(reference, cpp, (0, inf), [(0.01, 100)], pole=lambda x: x == 0, faster=faster)


# The commonest values of `faster`. With AVX-512, NumPy has vector loops for most real functions.
_FLOAT16_ALONE = ("e", "e", "e")
_BEATS_LIBM = ("efdFD", "FD", "FD")
_BEATS_AVX512 = ("efdFD", "fdFD", "FD")
_BEATS_AVX512_FLOAT32 = ("efdFD", "fFD", "FD")
_BEATS_AVX512_FLOAT64 = ("efdFD", "dFD", "FD")
_ALWAYS = ("efd", "efd", "efd")
_REAL = ("efd", "fd", "")

SPECS = {
    "sin": Spec(lambda m, x: m.sin(x), "sin(x)", faster=("efdFD", "fdFD", "dFD")),
    "cos": Spec(lambda m, x: m.cos(x), "cos(x)", faster=("efdFD", "fdFD", "dFD")),
    "tan": Spec(lambda m, x: m.tan(x), "tan(x)", faster=_BEATS_LIBM),
    "asin": Spec(
        lambda m, x: m.asin(x), "asin(x)", (-1, 1), aliases=["arcsin"], faster=_BEATS_AVX512
    ),
    "acos": Spec(
        lambda m, x: m.acos(x), "acos(x)", (-1, 1), aliases=["arccos"], faster=_BEATS_AVX512
    ),
    "atan": Spec(lambda m, x: m.atan(x), "atan(x)", aliases=["arctan"], faster=_BEATS_AVX512),
    "atan2": Spec(
        lambda m, x, y: m.atan2(x, y),
        "atan2(x, y)",
        aliases=["arctan2"],
        faster=("efd", "efd", "e"),
    ),
    "sincos": Spec(),  # It has the bits of sin and cos, and so their types.
    "sinc": Spec(
        lambda m, x: m.sincpi(x),
        """const W n = rint(x), sign = 1 - 2 * abs(n - 2 * rint(n / 2));
        return x == 0 ? 1 : sign * sin(kPi * (x - n)) / (kPi * x);""",
        limits=(nan, 1, 1, nan),
        widens=True,
    ),
    "hypot": Spec(lambda m, x, y: m.hypot(x, y), "hypot(x, y)", faster=_ALWAYS),
    "sinh": Spec(lambda m, x: m.sinh(tame(x)), "sinh(tame(x))", faster=_BEATS_AVX512_FLOAT64),
    "cosh": Spec(lambda m, x: m.cosh(tame(x)), "cosh(tame(x))", faster=_BEATS_AVX512_FLOAT64),
    "tanh": Spec(
        lambda m, x: m.tanh(tame(x)),
        "tanh(tame(x))",
        everyday=[(-4, 4)],
        faster=_BEATS_AVX512_FLOAT64,
    ),
    "asinh": Spec(lambda m, x: m.asinh(x), "asinh(x)", aliases=["arcsinh"], faster=_REAL),
    "acosh": Spec(
        lambda m, x: m.acosh(x), "acosh(x)", (1, inf), [(1, 100)], aliases=["arccosh"], faster=_REAL
    ),
    "atanh": Spec(
        lambda m, x: m.atanh(x),
        "atanh(x)",
        domain=(-1, 1),
        pole=lambda x: abs(x) == 1,
        aliases=["arctanh"],
        faster=_REAL,
    ),
    "exp": Spec(lambda m, x: m.exp(tame(x)), "exp(tame(x))", faster=_BEATS_AVX512),
    "exp2": Spec(
        lambda m, x: m.power(2, tame(x)), "exp2(tame(x))", scipy="exp2", faster=("efd", "fd", "")
    ),
    "exp10": Spec(
        lambda m, x: m.power(10, tame(x)),
        "pow(W(10), tame(x))",
        limits=(0, 1, 1, inf),
        scipy="exp10",
        widens=True,
    ),
    "expm1": Spec(
        lambda m, x: m.expm1(tame(x)), "expm1(tame(x))", scipy="expm1", faster=("efd", "d", "")
    ),
    "log": _logarithm(lambda m, x: m.log(x), "log(x)", _BEATS_AVX512),
    "log2": _logarithm(lambda m, x: m.log(x, 2), "log2(x)", _BEATS_AVX512_FLOAT32),
    "log10": _logarithm(lambda m, x: m.log10(x), "log10(x)", _BEATS_AVX512_FLOAT32),
    "log1p": Spec(
        lambda m, x: m.log1p(x) if x > -1 else -m.inf,
        "log1p(x)",
        domain=(-1, inf),
        everyday=[(-0.9, 10)],
        pole=lambda x: x == -1,
        scipy="log1p",
        faster=_BEATS_AVX512,
    ),
    "logaddexp": Spec(
        lambda m, x, y: max(x, y) + m.log1p(m.exp(-tame(abs(x - y)))),
        "(x > y ? x : y) + log1p(exp(-tame(abs(x - y))))",
        error_scale=lambda x, y: np.maximum(x, y) < 0,
        # Not `faster`: NumPy's usual call is logaddexp.reduce, which takes one element at a time.
    ),
    "pow": Spec(
        references.power,
        "pow(x, y)",
        everyday=[(0.01, 10), (-5, 5)],
        pole=lambda x, y: x == 0,
        aliases=["power"],
        widens=True,
        faster=("efd", "efd", "e"),
    ),
    "sqrt": Spec(
        lambda m, x: m.sqrt(x), "sqrt(x)", (0, inf), [(0.01, 100)], faster=("efdFD", "eFD", "eFD")
    ),
    "rsqrt": Spec(
        lambda m, x: references.divide(m, 1, m.sqrt(x)),
        "1 / sqrt(x)",
        domain=(0, inf),
        everyday=[(0.01, 100)],
        pole=lambda x: x == 0,
        limits=(nan, -inf, inf, 0),
        widens=True,
    ),
    "cbrt": Spec(lambda m, x: m.sign(x) * m.cbrt(abs(x)), "cbrt(x)", scipy="cbrt", faster=_REAL),
    "reciprocal": Spec(
        lambda m, x: references.divide(m, 1, x),
        "1 / x",
        pole=lambda x: x == 0,
        widens=True,
        faster=("efd", "e", "e"),
    ),
    "erf": Spec(
        lambda m, x: m.erf(tame(x)),
        "erf(x)",
        everyday=[(-4, 4)],
        limits=(-1, -0.0, 0, 1),
        scipy="erf",
        widens=True,
    ),
    "erfc": Spec(
        lambda m, x: m.erfc(tame(x)),
        "erfc(tame(8 * x) / 8)",
        everyday=[(-4, 4)],
        limits=(2, 1, 1, 0),
        scipy="erfc",
        widens=True,
    ),
    "erfinv": Spec(
        lambda m, x: m.erfinv(x),
        # Newton's method. It starts from the result under test, but the root owes that nothing.
        """const W a = abs(x);
        if (a == 1) return x * W(INFINITY);
        W r = abs(result);
        for (int step = 0; step < 2; ++step) {
          r -= (a < 0.5 ? erf(r) - a : (1 - a) - erfc(r)) * (sqrt(kPi) / 2) * exp(r * r);
        }
        return copysign(r, x);""",
        domain=(-1, 1),
        pole=lambda x: abs(x) == 1,
        limits=(nan, -0.0, 0, nan),
        scipy="erfinv",
        widens=True,
    ),
    "lgamma": Spec(
        lambda m, x: m.inf if x <= 0 and m.isint(x) else m.re(m.loggamma(x)),
        "lgamma(x)",
        everyday=[(0.01, 100)],
        pole=lambda x: x <= 0,
        limits=(inf, inf, inf, inf),
        error_scale=lambda x: x < 0,
        aliases=["gammaln"],
        scipy="gammaln",
        widens=True,
    ),
    "sigmoid": Spec(
        lambda m, x: 1 / (1 + m.exp(-tame(x))),
        "1 / (1 + exp(-tame(x)))",
        limits=(0, 0.5, 0.5, 1),
        aliases=["expit"],
        scipy="expit",
        widens=True,
    ),
    "gelu": Spec(
        lambda m, x: x * m.ncdf(tame(x)),
        "(x > 0 ? x : tame(8 * x) / 8) * normal_tail(-x)",
        everyday=[(-4, 4)],
        limits=(-0.0, -0.0, 0, inf),
        widens=True,
    ),
    "silu": Spec(
        lambda m, x: x / (1 + m.exp(-tame(x))),
        "(x > 0 ? x : tame(x)) / (1 + exp(-tame(x)))",
        limits=(-0.0, -0.0, 0, inf),
        widens=True,
    ),
    "softplus": Spec(
        lambda m, x: max(x, 0) + m.log1p(m.exp(-abs(tame(x)))),
        "(x > 0 ? x : 0) + log1p(exp(-abs(tame(x))))",
        limits=(0, log(2), log(2), inf),
        scipy="softplus",
        widens=True,
    ),
    "gamma": Spec(
        references.gamma,
        "x == 0 ? result * W(INFINITY) : gamma_of(x)",
        everyday=[(0.1, 30)],
        pole=lambda x: x == 0,
        limits=(nan, -inf, inf, inf),
        scipy="gamma",
        widens=True,
    ),
    "digamma": Spec(
        references.digamma,
        "x == 0 ? result * W(INFINITY) : digamma(x)",
        everyday=[(0.1, 60)],
        pole=lambda x: x == 0,
        limits=(nan, inf, -inf, inf),
        error_scale=lambda x: x < 0,
        aliases=["psi"],
        scipy="psi",
        widens=True,
    ),
    "betaln": Spec(
        references.betaln,
        "betaln(x, y)",
        everyday=[(0.1, 60), (0.1, 60)],
        pole=lambda x, y: (x <= 0) | (y <= 0),
        limits=(*[inf] * 15, nan),
        error_scale=lambda x, y: 1,
        scipy="betaln",
        widens=True,
    ),
    "ndtr": Spec(
        lambda m, x: m.ncdf(tame(x)),
        "normal_tail(-x)",
        everyday=[(-6, 6)],
        limits=(0, 0.5, 0.5, 1),
        scipy="ndtr",
        widens=True,
    ),
    "log_ndtr": Spec(
        references.log_ndtr,
        "log_ndtr(x)",
        limits=(-inf, -log(2), -log(2), -0.0),
        scipy="log_ndtr",
        widens=True,
    ),
    "ndtri": Spec(
        lambda m, x: -m.sqrt(2) * references.erfcinv(m, 2 * x),
        "-sqrt(W(2)) * erfcinv_from(result * sqrt(W(0.5)), 2 * x)",
        domain=(0, 1),
        pole=lambda x: (x == 0) | (x == 1),
        limits=(nan, -inf, -inf, nan),
        scipy="ndtri",
        widens=True,
    ),
    "erfcx": Spec(
        references.erfcx,
        "erfcx(x)",
        everyday=[(-2, 20)],
        limits=(inf, 1, 1, 0),
        scipy="erfcx",
        widens=True,
    ),
    "erfcinv": Spec(
        references.erfcinv,
        "erfcinv_from(result, x)",
        domain=(0, 2),
        pole=lambda x: (x == 0) | (x == 2),
        limits=(nan, inf, inf, nan),
        scipy="erfcinv",
        widens=True,
    ),
    "logit": Spec(
        lambda m, x: m.log(x) - m.log1p(-x) if x < 0.25 else 2 * m.atanh(2 * x - 1),
        "x < 0.25 ? log(x / (1 - x)) : log1p((2 * x - 1) / (1 - x))",
        domain=(0, 1),
        pole=lambda x: (x == 0) | (x == 1),
        limits=(nan, -inf, -inf, nan),
        scipy="logit",
        widens=True,
    ),
    "log_expit": Spec(
        lambda m, x: min(x, 0) - m.log1p(m.exp(-abs(tame(x)))),
        "(x < 0 ? x : 0) - log1p(exp(-abs(tame(x))))",
        limits=(-inf, -log(2), -log(2), -0.0),
        scipy="log_expit",
        widens=True,
    ),
    "xlogy": Spec(
        lambda m, x, y: references.times_log(m, x, 0, y),
        "x == 0 ? 0 : x * log(y)",
        everyday=[(0, 10), (0.01, 100)],
        pole=lambda x, y: y == 0,
        limits=(nan, inf, inf, -inf, *[0] * 8, nan, -inf, -inf, inf),
        scipy="xlogy",
        widens=True,
    ),
    "xlog1py": Spec(
        lambda m, x, y: references.times_log(m, x, 1, y),
        "x == 0 ? 0 : x * log1p(y)",
        everyday=[(0, 10), (-0.9, 10)],
        pole=lambda x, y: y == -1,
        limits=(nan, nan, nan, -inf, *[0] * 8, nan, nan, nan, inf),
        scipy="xlog1py",
        widens=True,
    ),
    "entr": Spec(
        lambda m, x: -m.inf if x < 0 else references.times_log(m, -x, 0, x),
        "x < 0 ? -W(INFINITY) : -x * log(x > 0 ? x : 1)",
        everyday=[(0, 1)],
        pole=lambda x: x < 0,
        limits=(-inf, 0, 0, -inf),
        scipy="entr",
        widens=True,
    ),
    "rel_entr": Spec(
        references.rel_entr,
        "rel_entr(x, y)",
        everyday=[(0, 1), (0, 1)],
        pole=lambda x, y: (x < 0) | (y <= 0),
        limits=(*[inf] * 4, *[inf, 0, 0, 0] * 2, inf, inf, inf, nan),
        scipy="rel_entr",
        widens=True,
    ),
    "exprel": Spec(
        lambda m, x: m.expm1(tame(x)) / min(x, 3000) if x else m.mpf(1),
        "x == 0 ? 1 : expm1(tame(x)) / (x > 0 ? tame(x) : x)",
        limits=(0, 1, 1, inf),
        scipy="exprel",
        widens=True,
    ),
    "i0": _bessel(0, scaled=False),
    "i0e": _bessel(0, scaled=True),
    "i1": _bessel(1, scaled=False),
    "i1e": _bessel(1, scaled=True),
    "floor": Spec(lambda m, x: m.floor(x), "floor(x)", faster=_FLOAT16_ALONE),
    "ceil": Spec(lambda m, x: m.ceil(x), "ceil(x)", faster=_FLOAT16_ALONE),
    "trunc": Spec(lambda m, x: m.sign(x) * m.floor(abs(x)), "trunc(x)", faster=_FLOAT16_ALONE),
    "rint": Spec(lambda m, x: m.nint(x), "rint(x)", torch="round", faster=_FLOAT16_ALONE),
    "fmod": Spec(
        lambda m, x, y: m.sign(x) * m.fmod(abs(x), abs(y)) if y else m.nan,
        "fmod(x, y)",
        faster=_ALWAYS,
    ),
    "remainder": Spec(lambda m, x, y: x % y if y else m.nan, aliases=["mod"], faster=_ALWAYS),
    "floor_divide": Spec(pole=lambda x, y: y == 0, faster=_ALWAYS),  # It has NumPy's bits.
    "nextafter": Spec(faster=_ALWAYS),
    "copysign": Spec(lambda m, x, y: -abs(x) if y < 0 else abs(x), faster=("ef", "ef", "ef")),
    "fma": Spec(lambda m, x, y, z: m.fadd(m.fmul(x, y, exact=True), z, exact=True), widens=True),
    "add": Spec(lambda m, x, y: x + y),
    "subtract": Spec(lambda m, x, y: x - y, instead_for_bool="bitwise_xor"),
    "multiply": Spec(lambda m, x, y: x * y),
    "divide": Spec(
        references.divide, pole=lambda x, y: y == 0, aliases=["true_divide"], widens=True
    ),
    "negative": Spec(lambda m, x: -x, "-x", instead_for_bool="logical_not"),
    "abs": Spec(lambda m, x: abs(x), "abs(x)", aliases=["absolute"]),
    "sign": Spec(lambda m, x: m.sign(x), instead_for_bool="astype"),
    "square": Spec(lambda m, x: x * x, "x * x"),
    "minimum": Spec(lambda m, x, y: min(x, y)),
    "maximum": Spec(lambda m, x, y: max(x, y)),
    "fmin": Spec(lambda m, x, y: min(x, y)),
    "fmax": Spec(lambda m, x, y: max(x, y)),
    "clip": Spec(lambda m, x, low, high: min(max(x, low), high)),
    "equal": Spec(torch="eq"),
    "not_equal": Spec(),
    "less": Spec(),
    "less_equal": Spec(),
    "greater": Spec(),
    "greater_equal": Spec(),
    "where": Spec(),
    "isnan": Spec(),
    "isinf": Spec(),
    "isfinite": Spec(),
    "signbit": Spec(),
    "logical_not": Spec(),
    "logical_and": Spec(),
    "logical_or": Spec(),
    "logical_xor": Spec(),
    "bitwise_and": Spec(),
    "bitwise_or": Spec(),
    "bitwise_xor": Spec(),
    "invert": Spec(aliases=["bitwise_not", "bitwise_invert"], torch="bitwise_not"),
    "left_shift": Spec(aliases=["bitwise_left_shift"], torch="bitwise_left_shift"),
    "right_shift": Spec(aliases=["bitwise_right_shift"], torch="bitwise_right_shift"),
    "saturating_add": Spec(numpy_formula=lambda x, y: _saturated(x.astype(object) + y, x.dtype)),
    "saturating_subtract": Spec(
        numpy_formula=lambda x, y: _saturated(x.astype(object) - y, x.dtype)
    ),
    "conj": Spec(aliases=["conjugate"], torch="conj_physical"),
    "angle": Spec(),
    "abs2": Spec(numpy_formula=lambda z: z.real**2 + z.imag**2, widens=True),
    "cis": Spec(numpy_formula=lambda x: np.exp(1j * x), widens=True),
    "interleave": Spec(),
    "deinterleave": Spec(),
}

ALIASES = {alias: name for name, spec in SPECS.items() for alias in spec.aliases}
