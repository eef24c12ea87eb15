// asinh, acosh and atanh, as logarithms whose arguments are held in two parts.
#pragma once

#include "math/fitted/hyperbolic.h"
#include "math/log.h"

namespace pyops::PYOPS_BACKEND {

// The fast paths cover the x whose square is finite. Long before that ends, both are log(2 |x|).
template <bool kOdd, class Base>
struct AsinhOrAcosh : Base {
  template <class T>
  static constexpr int kInFlight = in_flight(2, 4);

  template <class V>
  static constexpr Lane<V> kHuge = by_type<V>(0x1p60, 0x1p500);

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either(((kOdd ? abs(x) : x) > by_type<V>(0x1p12, 0x1p27)) & is_finite(x),
                  [&] { return precise_log(abs(x), 1).rounded() | sign_of(x); },
                  [&] { return Base::general(x); });
  }
};

// asinh(a) = log1p(a + (sqrt(a^2 + 1) - 1)).
// Worst error: 0.59 ULP at 0x1.8764aep-2 in float, and 0.67 at 0x1.a2cf5b435d1d4p-2 in double.
struct Asinh : AsinhOrAcosh<true, IdentityNearZero<SLEEF(asinh, u10)>> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = abs(x), root = sqrt(fma(a, a, 1));
    const HeadTail<V> square = exact_product(root, root);
    const V residual = fma(a, a, 1 - square.head) - square.tail;
    // About 1 / (2 root). It is exact at 1, where the residual is a large share of the result.
    const V inverse = from_bits<V>(bits_of(V(1)) + bits_of(V(0.5f)) - bits_of(root));
    const HeadTail<V> sum = exact_sum(a, root - 1);
    return {log1p_of_sum<V>({sum.head, fma(residual, inverse, sum.tail)}) | sign_of(x),
            a < kHuge<V>};
  }
};

// acosh(x) = log1p(sqrt(x^2 - 1) + (x - 1)).
// Worst error: 0.59 ULP at 0x1.08064cp+0 in float, and 0.68 at 0x1.147b3cec64a86p+0 in double.
struct Acosh : AsinhOrAcosh<false, SLEEF(acosh, u10)> {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {select(x < 1, V(kNan<V>), x + x), ~((x >= 1) & (x <= kLargest<V>))};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V root = sqrt(fma(x, x, -1));
    const HeadTail<V> square = exact_product(x, x), sum = exact_sum(root, x - 1);
    const V residual = fma(-root, root, square.head - 1) + square.tail;
    return {log1p_of_sum<V>({sum.head, fma(residual, rough_half_inverse(root), sum.tail)}),
            (x >= 1) & (x < kHuge<V>)};
  }
};

// With p = 2^k near (1 + a) / (1 - a), atanh(a) = k ln 2 / 2 + atanh(s), where
//   s = ((1 - p) + a (1 + p)) / ((1 + p) + a (1 - p)).
// k is 0 up to a = 1/4, which makes the numerator exact. The fast path ends before 1 + p rounds.
// Worst error: 0.79 ULP at 0x1.166ae4p-1 in float, and 0.81 at -0x1.1965cc90d76aap-1 in double.
struct Atanh : PolesAtOne<IdentityNearZero<SLEEF(atanh, u10)>> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = abs(x);
    // The difference of the bits is near the logarithm of the ratio, and is 3/4 at a = 1/4.
    const V ratio = from_bits<V>(bits_of(1 + a) - bits_of(1 - a) + bits_of(V(0.875f)));
    const V k = exponent<From::kThreeQuarters>(ratio);
    const V p = with_exponent_of<From::kThreeQuarters>(ratio, 1);
    const V above = fma(a, 1 + p, 1 - p), below = fma(a, 1 - p, 1 + p);
    // The two add up to 2 + 2 a.
    const V below_tail = fma(a, 2, 2 - below) - above;
    const V inverse = V(1) / below, s = above * inverse, z = s * s;
    const V residual = fma(-s, below_tail, fma(-s, below, above));
    const V small = fma(residual, inverse, k * (low<V>(kShortLn2) / 2));
    const V rest = fma(s * z, polynomial(z, kAtanhF32, kAtanhF64), small);
    return {fma(k, high<V>(kShortLn2) / 2, s + rest) | sign_of(x),
            a < 1 - by_type<V>(0x1p-22, 0x1p-51)};
  }
};

}  // namespace pyops::PYOPS_BACKEND
