// The normal distribution: ndtr and log_ndtr, and the scaled erfcx.
#pragma once

#include "math/erf.h"
#include "math/exp.h"
#include "math/fitted/erfcx.h"
#include "math/log.h"

namespace pyops::PYOPS_BACKEND {

// ndtr(x) = erfc(-x / sqrt(2)) / 2, with the argument held in two parts. The fast path serves every
// number, but leaves it to `general` to vouch for those that underflow.
// Worst error: 0.90 ULP at -0x1.9b2e36p+3 in float, and 0.80 at -0x1.2c288540568fbp+5 in double.
struct Ndtr : Vanishing<Function<1>> {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return vanished(x, -kNormalTailVanishes<V>, 0);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    constexpr Lane<V> kHalf = ErfcStep<V>::kUnit / 2;
    const V tail = ErfcStep<V>::at_product(lesser(abs(x), kNormalTailEnd<V>), kRootHalf).erfc();
    const Mask<V> negative = has_sign_bit(x);
    const V y = fma(tail, select(negative, V(kHalf), -kHalf), select(negative, V(0), 1));
    return with_far_normal_tail<false>(y, x);
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return select(is_nan(x), x + x, fast(x).value);
  }
};

// From 6 on, erfcx(a) = (1 + this) / (sqrt(pi) a), with z = 1 / a^2.
template <class V>
PYOPS_INLINE V erfcx_excess(V z) {
  return z * polynomial(z, kErfcFarF32, kErfcFarF64);
}

// The logarithm of the lower tail T, or of 1 - T held in two parts. Far down, T is exp(-x^2 / 2)
// times the asymptotic series, and only the series goes into the logarithm.
// Worst error: 1.38 ULP at 0x1.5add4cp+2 in float, and 1.39 at 0x1.0938be68a3df8p+3 in double.
struct LogNdtr : Vanishing<Function<1>> {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Mask<V> far = x < -8.48f, positive = x > 0;
    V tail = Ndtr::fast(-abs(greater(x, -8.48f))).value;
    if (any(far)) {
      const V inverse = V(1) / greater(x, -by_type<V>(0x1p65, 0x1p513));
      const V first = inverse * -high<V>(kInverseRootTwoPi);
      tail = select(far, fma(first, erfcx_excess(2 * inverse * inverse), first), tail);
    }
    const HeadTail<V> rest = exact_sum(V(1), -tail);
    const HeadTail<V> y =
        log_of_sum<V>({select(positive, rest.head, tail), keep(positive, rest.tail)});
    const V result = select(far, fma(x * -0.5f, x, y.rounded()), y.rounded());
    return select(is_nan(x), x + x, result | Lane<V>(-0.0));
  }
};

// exp(x^2) erfc(x): a piecewise polynomial up to 6, and then the asymptotic series.
// erfcx(-a) = 2 exp(a^2) - erfcx(a).
// Worst error: 1.85 ULP at -0x1.7c7016p-2 in float, and 1.81 at -0x1.0809925446372p-2 in double.
struct Erfcx : Function<1> {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    const V a = abs(x);
    V y = either(
        a < 6, [&]() PYOPS_INLINE_BODY { return piece_at<ErfcxF32, ErfcxF64>(a).value(); },
        [&]() PYOPS_INLINE_BODY {
          // The numerator is formed first, since a subnormal result can be rounded only once.
          constexpr Lane<V> kFactor = high<V>(kInverseRootPi);
          const V excess = erfcx_excess(V(1) / (a * a));
          return (kFactor + fma(excess, kFactor, low<V>(kInverseRootPi))) / a;
        });
    if (any(x < 0)) {
      const V b = lesser(a, by_type<V>(10, 27));
      const ExpStep<V> step = exp_of_sum(exact_product(b, b));
      y = select(x < 0, fma(step.scaled(step.mantissa()), 2, -y), y);
    }
    return select(is_nan(x), x + x, y);
  }
};

}  // namespace pyops::PYOPS_BACKEND
