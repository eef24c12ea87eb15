// sinc(x) = sin(pi x) / (pi x). With |x| = n + r, for the nearest integer n, that is
// (-1)^n r sinc(r) / |x|. The reduction is exact, so the fast path covers every finite x.
#pragma once

#include "math/fitted/sinc.h"
#include "math/trig.h"

namespace pyops::PYOPS_BACKEND {

// sin(pi a) / pi, for an a that is not negative.
template <class V>
PYOPS_INLINE HeadTail<V> sine_over_pi(V a) {
  constexpr Lane<V> kWhole = by_type<V>(0x1p23, 0x1p52);
  const V rounded = lesser(a, kWhole) + kWhole, r = lesser(a, kWhole) - (rounded - kWhole);
  const V factor = r ^ bit_as_sign<0>(rounded);
  const HeadTail<V> z = exact_product(r, r);
  const V p = polynomial(z.head, kSincF32, kSincF64);
  const HeadTail<V> cube = exact_product(factor, z.head), y = precise_fma(cube.head, p, factor);
  return {y.head, fma(fma(factor, z.tail, cube.tail), p, y.tail)};
}

// Worst error: 1.36 ULP at 0x1.4a057ap+6 in float, and 1.40 at 0x1.48bf52742e797p+9 in double.
struct Sinc : Function<1> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    // Every float from here on is an integer, and gives the same zero.
    constexpr Lane<V> kWhole = by_type<V>(0x1p23, 0x1p52);
    const V a = lesser(abs(x), kWhole), rounded = a + kWhole;
    const V r = a - (rounded - kWhole), z = r * r;
    // Where n is 0, r / |x| is 1, even at 0.
    const Mask<V> central = rounded == kWhole;
    const V factor = select(central, V(1), r ^ bit_as_sign<0>(rounded));
    const HeadTail<V> above = precise_fma(factor * z, polynomial(z, kSincF32, kSincF64), factor);
    const V below = select(central, V(1), a), inverse = V(1) / below, q = above.head * inverse;
    // The correction also makes every zero positive.
    return {fma(fma(-q, below, above.head) + above.tail, inverse, q), is_finite(x)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return select(is_finite(x), fast(x).value, x - x);
  }
};

}  // namespace pyops::PYOPS_BACKEND
