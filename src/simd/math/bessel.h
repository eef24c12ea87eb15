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
    const Mask<V> is_near = a < by_type<V>(12.9, 477.9);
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

// Worst error: 0.74 ULP at 0x1.7ec21p+0 in float, and 0.66 at -0x1.1cd0f36041ba8p+3 in double.
using I0 = BesselI<0, false>;
// Worst error: 0.63 ULP at 0x1.72e5e2p+0 in float, and 0.65 at 0x1.fff2f2f5e09bap-3 in double.
using I0e = BesselI<0, true>;
// Worst error: 1.53 ULP at 0x1.ee2e28p-3 in float, and 1.81 at 0x1.f27e3044ab33bp-3 in double.
using I1 = BesselI<1, false>;
// Worst error: 0.88 ULP at 0x1.fd7adp-3 in float, and 1.24 at -0x1.ff5ddefe64e87p-3 in double.
using I1e = BesselI<1, true>;

}  // namespace pyops::PYOPS_BACKEND
