// log, log2, log10 and log1p. With x = 2^k (1 + f) and f near 0, log(x) = k ln 2 + log(1 + f).
// In float, log(1 + f) is a polynomial. In double it would be a long one, so it goes through
// 2 atanh(s), s = f / (2 + f). The fast paths cover positive normal x.
#pragma once

#include "math/fitted/log.h"
#include "math/polynomial.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
struct LogArgument {
  V k, f;
};

// 1 + f is within sqrt(2) of 1, so adding k never cancels more than half.
template <class V>
PYOPS_INLINE LogArgument<V> log_argument(V x) {
  return {exponent<From::kRootHalf>(x), mantissa<From::kRootHalf>(x) - 1};
}

// Of 1 + x. k comes from the rounded sum, and f = x / 2^k + (1 / 2^k - 1) from x itself. That is
// exact if k is 0 all the way from x = -1/4 to 1/2, so a positive x takes the float below the sum.
template <class V, bool kMayBeNegative = false>
struct Log1pArgument : LogArgument<V> {
  V power;  // 1 / 2^k

  explicit PYOPS_INLINE Log1pArgument(V x) {
    const Bits<V> negative = kMayBeNegative ? bits_of(x) >> kSignShift<V> : 0;
    const V sum = from_bits<V>(bits_of(x + 1) + negative - 1);
    power = without_exponent_of<From::kThreeQuarters>(sum, 1);
    this->k = exponent<From::kThreeQuarters>(sum);
    this->f = fma(x, power, power - 1);
  }
};

// log(1 + f) = 2 s + rest. The residual of the division mends its rounding, and that of the sum.
template <class V>
struct LogSeries {
  V s, residual;

  explicit PYOPS_INLINE LogSeries(V f) : s(f / (f + 2)), residual(fma(-s, f, fma(s, -2, f))) {}

  // For f + tail.
  PYOPS_INLINE LogSeries(V f, V tail) : LogSeries(f) { residual = residual + fma(-s, tail, tail); }

  // The rest, with `extra` in the place of the residual's own term.
  PYOPS_INLINE V rest(V extra) const {
    const V z = s * s;
    return fma(s, fma(z, polynomial(z, kLogOddF32, kLogOddF64), -residual), extra);
  }

  // The logarithm of 2^k (1 + f), a few bits beyond the precision. The tail is under 1% of it.
  PYOPS_INLINE HeadTail<V> precise(V k) const {
    const HeadTail<V> y = precise_fma(s, 2, k * high<V>(kShortLn2));
    return {y.head, rest(fma(k, low<V>(kShortLn2), residual) + y.tail)};
  }

  PYOPS_INLINE V rounded(V k) const {
    return fma(k, high<V>(kShortLn2), fma(s, 2, rest(fma(k, low<V>(kShortLn2), residual))));
  }
};

// log(x 2^shift), for positive normal x.
template <class V>
PYOPS_INLINE HeadTail<V> precise_log(V x, Same<V> shift = -0.0f) {
  const LogArgument<V> a = log_argument(x);
  return LogSeries<V>(a.f).precise(a.k + shift);
}

// Of any positive finite x.
template <class V>
struct Binade {
  V mantissa, exponent;

  explicit PYOPS_INLINE Binade(V x) {
    const Mask<V> tiny = x < kSmallestNormal<V>;
    const V normal = x * select(tiny, V(0x1p64f), 1);
    mantissa = PYOPS_BACKEND::mantissa<From::kRootHalf>(normal);
    exponent = PYOPS_BACKEND::exponent<From::kRootHalf>(normal) - keep(tiny, V(64));
  }
};

template <class V>
PYOPS_INLINE HeadTail<V> precise_log_of_any(V x) {
  const Binade<V> parts(x);
  return LogSeries<V>(parts.mantissa - 1).precise(parts.exponent);
}

// log(x 2^shift), where the head is normal, and the tail is within its last place or so.
template <class V>
PYOPS_INLINE HeadTail<V> log_of_sum(HeadTail<V> x, Same<V> shift = -0.0f) {
  const LogArgument<V> a = log_argument(x.head);
  const V tail = x.tail * without_exponent_of<From::kRootHalf>(x.head, 1);
  return LogSeries<V>(a.f, tail).precise(a.k + shift);
}

// This and the next take no negative x.
template <class V>
PYOPS_INLINE HeadTail<V> precise_log1p(V x) {
  const Log1pArgument<V> a(x);
  return LogSeries<V>(a.f).precise(a.k);
}

template <class V>
PYOPS_INLINE V log1p_of_sum(HeadTail<V> x) {
  const Log1pArgument<V> a(x.head);
  return LogSeries<V>(a.f, x.tail * a.power).precise(a.k).rounded();
}

// In float, `c` is the polynomial for the range of f.
template <class V, size_t kCount>
PYOPS_INLINE V natural_log(LogArgument<V> a, const float (&c)[kCount]) {
  if constexpr (kIsDouble<V>) {
    return LogSeries<V>(a.f).rounded(a.k);
  } else {
    // The nearest float to ln 2 happens to be close enough.
    return fma(a.k, high<V>(kLn2), fma(a.f * a.f, polynomial(a.f, c), a.f));
  }
}

// log(1 + f) * factor + extra.
template <class V, size_t kCount>
PYOPS_INLINE V log_in_base(V f, const Split& factor, const float (&c)[kCount], V extra) {
  if constexpr (kIsDouble<V>) {
    const LogSeries<V> a(f);
    const V rest = fma(a.rest(a.residual), high<V>(factor), extra);
    return fma(a.s, 2 * high<V>(factor), fma(a.s, 2 * low<V>(factor), rest));
  } else {
    return fma(f, high<V>(factor), fma(f, fma(f, polynomial(f, c), low<V>(factor)), extra));
  }
}

// Minus infinity at kPole, and NaN below it.
template <class Base, int kPole = 0>
struct LogEdges : Base {
  template <class T>
  static constexpr int kInFlight = in_flight(4, sizeof(T) == 8 ? 2 : 4);

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return x == kPole;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {select(pole(x), V(-kInfinity<V>), select(x < kPole, V(kNan<V>), x + x)),
            ~((x > kPole) & (x <= kLargest<V>))};
  }
};

// Worst error: 0.92 ULP at 0x1.91059cp+0 in float, and 0.82 at 0x1.404de0187d385p-1 in double.
struct Log : LogEdges<SLEEF(log, u10)> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    return {natural_log(log_argument(x), kLogF32), is_positive_normal(x)};
  }
};

// Worst error: 0.96 ULP at 0x1.676d24p+0 in float, and 0.84 at 0x1.6deb5aa54d9cdp+0 in double.
struct Log2 : LogEdges<SLEEF(log2, u10)> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const LogArgument<V> a = log_argument(x);
    return {a.k + log_in_base(a.f, kInverseLn2, kLog2F32, V(-0.0f)), is_positive_normal(x)};
  }
};

// Worst error: 0.92 ULP at 0x1.548b46p-1 in float, and 0.84 at 0x1.53c179657f85fp-1 in double.
struct Log10 : LogEdges<SLEEF(log10, u10)> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const LogArgument<V> a = log_argument(x);
    const V y = log_in_base(a.f, kInverseLn10, kLog10F32, a.k * low<V>(kShortLog10Of2));
    return {fma(a.k, high<V>(kShortLog10Of2), y), is_positive_normal(x)};
  }
};

// Worst error: 0.93 ULP at -0x1.428008p-1 in float, and 0.82 at -0x1.7e050dcec7346p-2 in double.
struct Log1p : LogEdges<IdentityNearZero<SLEEF(log1p, u10), 1>, -1> {
  template <class V>
  static constexpr Lane<V> kHuge = by_type<V>(0x1p120, 0x1p1000);

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    return {natural_log(Log1pArgument<V, true>(x), kLog1pF32) | sign_of(x),
            (x > -1) & (x < kHuge<V>)};
  }

  // Before 3.8, SLEEF overflows for huge x.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either(
        x >= kHuge<V>, [&] { return Log::general(x); },
        [&] { return IdentityNearZero::general(x); });
  }
};

}  // namespace pyops::PYOPS_BACKEND
