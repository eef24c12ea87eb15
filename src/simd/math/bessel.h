// The modified Bessel functions i0 and i1, and i0e and i1e, which are those times exp(-|x|).
// The scaled ones are piecewise polynomials, and then (1 + P(1 / a) / a) / sqrt(2 pi a).
#pragma once

#include "math/exp_steps.h"
#include "math/fitted/bessel.h"
#include "math/function.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

template <int kOrder, bool kScaled>
struct BesselI : Function<1> {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    // Past the limit, the function itself has overflowed.
    const V a = lesser(abs(x), kScaled ? kLargest<V> : by_type<V>(93, 715));
    const Mask<V> is_near = a < by_type<V>(12.9, 27.9);
    HeadTail<V> scaled = {0, 0};
    if (any(is_near)) scaled = near(a);
    if (!all(is_near)) scaled = select(is_near, scaled, far(a));
    V y = scaled.rounded();
    if constexpr (!kScaled) {
      const ExpStep<V> step = exp_of_sum<V>({a, 0});
      y = step.scaled(step.mantissa(scaled));
    }
    // As in SciPy, an infinity gives the unscaled ones NaN, and -0 gives +0.
    y = select(is_finite(x), y, kScaled ? keep(is_nan(x), x + x) : x - x);
    return kOrder ? y | keep(x < 0, sign_of(x)) : y;
  }

 private:
  template <class V>
  static PYOPS_INLINE HeadTail<V> near(V a) {
    if constexpr (kOrder) return piece_at<I1eF32, I1eF64>(a).precise();
    return piece_at<I0eF32, I0eF64>(a).precise();
  }

  template <class V>
  static PYOPS_INLINE HeadTail<V> far(V a) {
    constexpr Lane<V> kFactor = high<V>(kInverseRootTwoPi);
    const V root = sqrt(a), inverse = V(1) / root, head = inverse * kFactor, w = inverse * inverse;
    const V series =
        kOrder ? polynomial(w, kI1FarF32, kI1FarF64) : polynomial(w, kI0FarF32, kI0FarF64);
    // The errors of the division and of the root.
    const V tail = (fma(-head, root, kFactor) + low<V>(kInverseRootTwoPi)) * inverse;
    return {head, fma(head, w * fma(fma(-root, root, a), -0.5f, series), tail)};
  }
};

using I0 = BesselI<0, false>;
using I0e = BesselI<0, true>;
using I1 = BesselI<1, false>;
using I1e = BesselI<1, true>;

}  // namespace pyops::PYOPS_BACKEND
