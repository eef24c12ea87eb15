// hypot: the root of the rounded sum of squares, corrected by its residual. The fast path covers
// the sums whose rounding errors are normal.
#pragma once

#include "math/polynomial.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

// Worst error: 0.75 ULP at 0x1.e4db68p-127, 0x1.36edap-129 in float,
//   and 0.75 at -0x0.f16fa21d3340dp-1022, -0x0.014a48f86f64bp-1022 in double.
struct Hypot : SLEEF(hypot, u05) {
  // x^2 + y^2 - root^2.
  template <class V>
  static PYOPS_INLINE V residual(V root, V x, V y) {
    const V a = greater(abs(x), abs(y)), b = lesser(abs(y), abs(x));
    const HeadTail<V> large = exact_product(a, a), small = exact_product(b, b);
    const HeadTail<V> square = exact_product(root, root);
    return ((large.head - square.head) + small.head) + ((large.tail - square.tail) + small.tail);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x, V y) {
    const V a = greater(abs(x), abs(y)), b = lesser(abs(y), abs(x));  // A NaN lands in one of them.
    const V sum = a * a + b * b, root = sqrt(sum);
    return {root + residual(root, x, y) / (root + root),
            (sum > by_type<V>(0x1p-90, 0x1p-900)) & (sum < by_type<V>(0x1p126, 0x1p1022))};
  }

  template <class V>
  static PYOPS_INLINE Mask<V> underflows(V root, V x, V y) {
    constexpr Lane<V> kUp = 1 / kSmallestNormal<V>;
    return residual(root * kUp, x * kUp, y * kUp) != 0;
  }

  // SLEEF passes 1 ULP near the subnormals, so tiny operands are scaled up.
  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    const V factor = select(abs(x) + abs(y) < by_type<V>(0x1p-90, 0x1p-900), V(0x1p64f), 1);
    return SleefFunction::general(x * factor, y * factor) / factor;
  }
};

}  // namespace pyops::PYOPS_BACKEND
