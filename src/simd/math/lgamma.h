// lgamma. From 1/2 to 7.74 it is a piecewise polynomial, with a piece centred on each zero. Below,
// lgamma(x) = lgamma(1 + x) - log(x). Above, Stirling's series needs the same logarithm.
// The fast path covers positive normal x, short of those whose result may overflow.
#pragma once

#include "math/fitted/lgamma.h"
#include "math/log.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

// The series is quicker than a table, but less accurate. So gamma and betaln have a long table too,
// which begins like the short one. AVX-512 is quicker on the short one.
template <class V, bool kLong = false>
constexpr Lane<V> kLgammaTableEnd = Lane<V>(kLong ? 123.9 : 7.74);

template <bool kLong = false, class V>
PYOPS_INLINE HeadTail<V> lgamma_piece(V x, V shift) {
  if constexpr (kLong) return shifted_piece<LongLgammaF32, LongLgammaF64>(x, shift).precise();
  return shifted_piece<LgammaF32, LgammaF64>(x, shift).precise();
}

// P(1 / x^2) / x + extra.
template <class V>
PYOPS_INLINE V stirling_series(V x, Same<V> extra = 0) {
  const V inverse = V(1) / x;
  return fma(polynomial(inverse * inverse, kStirlingF32, kStirlingF64), inverse, extra);
}

// Worst error: 0.76 ULP at 0x1.0eff12p+0 in float, and 0.84 at 0x1.10203269eb106p+1 in double.
struct Lgamma : SLEEF(lgamma, u10) {
  template <class T>
  static constexpr int kInFlight = 1;

  template <class V>
  static constexpr Lane<V> kHuge = by_type<V>(0x1p100, 0x1p900);

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return x <= 0;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {abs(x) + kInfinity<V>, ~is_finite(x) | (x == 0)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const HeadTail<V> logarithm = precise_log(x);
    const auto near = [&]() PYOPS_INLINE_BODY {
      const Mask<V> small = x < 0.5f;
      const V y = lgamma_piece(x, keep(small, V(1))).rounded();
      return select(small, (y - logarithm.tail) - logarithm.head, y);
    };
    const auto far = [&]() PYOPS_INLINE_BODY { return stirling(x, logarithm); };
    return {either(x < kLgammaTableEnd<V>, near, far), (x >= kSmallestNormal<V>)&(x < kHuge<V>)};
  }

  // SLEEF overflows early.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either((x >= kHuge<V>)&is_finite(x), [&] { return stirling(x, precise_log(x)); },
                  [&] { return SleefFunction::general(x); });
  }

 private:
  // (x - 1/2) (log(x) - 1) + (log(2 pi) - 1) / 2 + P(1 / x^2) / x.
  template <class V>
  static PYOPS_INLINE V stirling(V x, HeadTail<V> logarithm) {
    const V slope = logarithm.head - 1;
    const V rest = fma(x - 0.5f, logarithm.tail, stirling_series(x, high<V>(kStirling)));
    return fma(x, slope, fma(slope, -0.5f, rest));
  }
};

}  // namespace pyops::PYOPS_BACKEND
