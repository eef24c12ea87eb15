"""The exact values of the functions that take more than a line. `m` is the mpmath module."""

from typing import Any


def tame(x: Any) -> Any:
    """Past this, functions that grow or decay exponentially have left every float's range."""
    return max(min(x, 3000), -3000)


def divide(m: Any, x: Any, y: Any) -> Any:
    return x / y if y else x * m.inf


def power(m: Any, x: Any, y: Any) -> Any:
    if x == 0:
        return m.inf if y < 0 else m.mpf(y == 0)
    if x < 0 and not m.isint(y):
        return m.nan
    size = y * m.log(abs(x))
    sign = -1 if x < 0 and not m.isint(y / 2) else 1
    return sign * (abs(x) ** y if size == tame(size) else m.exp(tame(size)))


def _is_pole(m: Any, x: Any) -> bool:
    return bool(x <= 0 and m.isint(x))


def gamma(m: Any, x: Any) -> Any:
    return (m.nan if x else m.inf) if _is_pole(m, x) else m.gamma(min(x, 3000))


def digamma(m: Any, x: Any) -> Any:
    if _is_pole(m, x):
        return m.nan if x else -m.inf
    with m.extraprec(60):  # For the digits that cancel beside a zero.
        return m.digamma(x) if x > 0 else m.digamma(1 - x) - m.pi * m.cospi(x) / m.sinpi(x)


def betaln(m: Any, x: Any, y: Any) -> Any:
    a, b, total = min(x, y), max(x, y), m.fadd(x, y, exact=True)
    if _is_pole(m, a) or _is_pole(m, b):
        cancels = b > 0 and _is_pole(m, total)
        return betaln(m, b, m.fsub(1, total, exact=True)) if cancels else m.inf
    if _is_pole(m, total):
        return -m.inf
    with m.extraprec(max(m.mag(a), m.mag(b), 0) + 10):
        return m.re(m.loggamma(a) + m.loggamma(b) - m.loggamma(total))


def erfcx(m: Any, x: Any) -> Any:
    if x > 3000:
        return sum(m.fac2(2 * k - 1) / (-2 * x * x) ** k for k in range(6)) / (x * m.sqrt(m.pi))
    return m.exp(tame(x) ** 2) * m.erfc(tame(x))


def log_ndtr(m: Any, x: Any) -> Any:
    if x > 0:
        return m.log1p(-m.ncdf(-tame(x)))
    return m.log(erfcx(m, -x / m.sqrt(2)) / 2) - x * x / 2


def erfcinv(m: Any, q: Any) -> Any:
    if q > 1:
        return -erfcinv(m, 2 - q)
    if q > 0.001 or q == 0:
        return m.erfinv(1 - q)
    return m.findroot(lambda y: m.log(m.erfc(y) / q), m.sqrt(-m.log(q)))


def times_log(m: Any, x: Any, shift: int, y: Any) -> Any:
    """x log(shift + y)."""
    if x == 0:
        return x
    return m.nan if y < -shift else x * m.log(m.fadd(shift, y, exact=True))


def rel_entr(m: Any, x: Any, y: Any) -> Any:
    if x > 0 and y > 0:
        return x * (m.log1p((x - y) / y) if x > y / 2 else m.log(x / y))
    return x if x == 0 and y >= 0 else m.inf


def scaled_bessel(m: Any, order: int, x: Any) -> Any:
    a = abs(x)
    if a > 2**60:
        size = (1 + (1 - 4 * order) / (8 * a)) / m.sqrt(2 * m.pi * a)
    else:
        size = m.besseli(order, a) * m.exp(-a)
    return size * m.sign(x) ** order
