// lgamma. From 1/2 to 7.74 it is a piecewise polynomial, with a piece centred on each zero. Below,
// lgamma(x) = lgamma(1 + x) - log(x). Above, Stirling's series needs the same logarithm.
// The fast path covers positive normal x, short of those whose result may overflow.
#pragma once

#include "math/fitted/lgamma.h"
#include "math/log.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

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
      const V shift = keep(small, V(1));
      const auto from_centre = [&](V key) PYOPS_INLINE_BODY { return x - (key - shift); };
      const V y =
          piece_of<ByType<V, LgammaF32, LgammaF64>>(x + shift, from_centre).precise().rounded();
      return select(small, (y - logarithm.tail) - logarithm.head, y);
    };
    const auto far = [&]() PYOPS_INLINE_BODY { return stirling(x, logarithm); };
    return {either(x < 7.74f, near, far), (x >= kSmallestNormal<V>)&(x < kHuge<V>)};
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
    const V inverse = V(1) / x, slope = logarithm.head - 1;
    const V series = polynomial(inverse * inverse, kStirlingF32, kStirlingF64);
    const V rest = fma(x - 0.5f, logarithm.tail, fma(series, inverse, high<V>(kStirling)));
    return fma(x, slope, fma(slope, -0.5f, rest));
  }
};

}  // namespace pyops::PYOPS_BACKEND
