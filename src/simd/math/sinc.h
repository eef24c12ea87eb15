// sinc(x) = sin(pi x) / (pi x). With |x| = n + r, for the nearest integer n, that is
// (-1)^n r sinc(r) / |x|. The reduction is exact, so the fast path covers every finite x.
#pragma once

#include "math/fitted/sinc.h"
#include "math/trig.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
struct NearestInteger {
  // Every float from here on is an integer, and gives the same zero.
  static constexpr Lane<V> kWhole = by_type<V>(0x1p23, 0x1p52);

  PYOPS_INLINE explicit NearestInteger(V magnitude)
      : a(lesser(magnitude, kWhole)), rounded(a + kWhole), r(a - (rounded - kWhole)) {}

  PYOPS_INLINE Mask<V> is_zero() const { return rounded == kWhole; }
  PYOPS_INLINE V signed_r() const { return r ^ bit_as_sign<0>(rounded); }  // (-1)^n r

  const V a, rounded, r;
};

// sin(pi a) / pi, for an a that is not negative.
template <class V>
PYOPS_INLINE HeadTail<V> sine_over_pi(V a) {
  const NearestInteger<V> n(a);
  const V factor = n.signed_r();
  const HeadTail<V> z = exact_product(n.r, n.r);
  const V p = polynomial(z.head, kSincF32, kSincF64);
  const HeadTail<V> cube = exact_product(factor, z.head), y = precise_fma(cube.head, p, factor);
  return {y.head, fma(fma(factor, z.tail, cube.tail), p, y.tail)};
}

// Worst error: 1.36 ULP at 0x1.4a057ap+6 in float, and 1.40 at 0x1.48bf52742e797p+9 in double.
struct Sinc : Function<1> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const NearestInteger<V> n(abs(x));
    // Where n is 0, r / |x| is 1, even at 0.
    const Mask<V> central = n.is_zero();
    const V z = n.r * n.r, factor = select(central, V(1), n.signed_r());
    const HeadTail<V> above = precise_fma(factor * z, polynomial(z, kSincF32, kSincF64), factor);
    const V below = select(central, V(1), n.a), inverse = V(1) / below, q = above.head * inverse;
    // The correction also makes every zero positive.
    return {fma(fma(-q, below, above.head) + above.tail, inverse, q), is_finite(x)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return select(is_finite(x), fast(x).value, x - x);
  }
};

}  // namespace pyops::PYOPS_BACKEND
