// rsqrt and cbrt, with no division. The bits of a float are nearly its logarithm, so scaling them
// gives an inverse root y to 3.5%. With e = 1 - x y^n, a polynomial in e brings y to over half the
// precision, and one step of Newton's method gives the rest.
#pragma once

#include "math/fitted/roots.h"
#include "math/polynomial.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

// The fast path covers positive normal x.
// Worst error: 0.85 ULP at 0x1.ff59dp-128 in float, and 0.85 at 0x0.1ffd12b8c15bap-1022 in double.
struct Rsqrt : Function<1> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return x == 0;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {select(x < 0, V(kNan<V>), V(1) / x), ~((x > 0) & (x <= kLargest<V>))};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    // Half as many bits again as 1 has, less what centres e on 0.
    const Bits<V> start = bits_of(V(by_type<V>(0x1.6ebp63, 0x1.6ebp511)));
    const V rough = from_bits<V>(start - (bits_of(x) >> 1));
    const V y = rough * polynomial(fma(-(x * rough), rough, 1), kRsqrtF32, kRsqrtF64);
    const HeadTail<V> root = exact_product(x, y);
    return {fma(y * 0.5f, fma(-root.tail, y, fma(-root.head, y, 1)), y), is_positive_normal(x)};
  }

  // The root halves the error of the division, so this order keeps within 0.86 ULP.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    const V factor = select(x < 1, V(0x1p32f), 0x1p-32f);
    const Edge<V> beyond = edge(x);
    return select(beyond.known, beyond.value, sqrt(V(1) / (x * factor * factor)) * factor);
  }
};

// The fast path covers the finite x whose residual is normal.
// Worst error: 0.73 ULP at 0x1.6e57b6p-98 in float, and 0.74 at 0x1.6fff9293ac945p-5 in double.
struct Cbrt : SLEEF(cbrt, u10) {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {x + x, ~is_finite(x) | (x == 0)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = abs(x), rough = rough_inverse(x);
    const V y = rough * polynomial(fma(-(a * rough), rough * rough, 1), kCbrtF32, kCbrtF64);
    const V square = y * y, root = x * square;
    // A third of the rounding error of root^2 stays in the result.
    return {fma(fma(-(root * root), root, x), square * Lane<V>(1. / 3), root),
            (a > by_type<V>(0x1p-100, 0x1p-960)) & (a <= kLargest<V>)};
  }

 private:
  // Only the upper 32 bits count. They are divided as a float, which every ISA can convert.
  template <class V>
  static PYOPS_INLINE V rough_inverse(V x) {
    using U = Unsigned<Lane<V>>;
    constexpr U kUpper = U(0x7fffffff) << (kSignShift<V> - 31);
    // Four thirds of the upper bits of 1, less what centres e on 0.
    constexpr float kStart = 4. / 3 * by_type<V>(0x1p23 * 126.95, 0x1p20 * 1022.95);
    const auto upper = convert<float>(bit_cast<int32_t>(bits_of(x) & kUpper));
    return from_bits<V>(convert<int32_t>(fma(upper, -1.f / 3, kStart)));
  }
};

}  // namespace pyops::PYOPS_BACKEND
