// x^y for a short y: a multiple of 1/2 that is under 16 in magnitude. Repeated squaring keeps each
// product's rounding error, so the result is within 0.6 ULP.
//
// There is one form for an exponent in each lane, and one for an exponent that all share. The steps
// that the second skips are exact in the first, so they give the same bits.
#pragma once

#include "math/function.h"
#include "math/polynomial.h"

namespace pyops::PYOPS_BACKEND {

// x^(kHalves / 2), for the exponents that take one correctly rounded operation.
template <int kHalves, class V>
PYOPS_INLINE V simple_power(V x) {
  if constexpr (kHalves == 1) return select(x == -kInfinity<V>, -x, sqrt(x) + 0);
  return kHalves == 4 ? x * x : kHalves == 2 ? x : kHalves == 0 ? V(1) : V(1) / x;
}

template <class V>
PYOPS_INLINE Mask<V> is_short_exponent(V y) {
  return (rint(y + y) == y + y) & (abs(y) < 16);
}

template <class V>
struct ShortPower {
  // From 2^-kReach to 2^kReach, rounding errors are normal numbers.
  static constexpr int kReach = kIsDouble<V> ? 960 : 100;

  V head, tail = 0;

  PYOPS_INLINE void square() {
    const HeadTail<V> product = exact_product(head, head);
    tail = fma(head + head, tail, product.tail);
    head = product.head;
  }

  PYOPS_INLINE void multiply(V x) {
    const HeadTail<V> product = exact_product(head, x);
    tail = fma(tail, x, product.tail);
    head = product.head;
  }

  PYOPS_INLINE void multiply_by_root(V x) {
    const V root = sqrt(x), extra = head * (fma(-root, root, x) * rough_half_inverse(root));
    multiply(root);
    tail = tail + extra;
  }

  PYOPS_INLINE V value() const { return head + tail; }

  PYOPS_INLINE V reciprocal() const {
    const V q = V(1) / head;
    return fma(q, fma(-q, tail, fma(-q, head, 1)), q);
  }
};

template <class V>
PYOPS_INLINE Partial<V> short_power(V x, V y) {
  const Bits<V> halves = bits_of(abs(y) + kRounder<V, 1>);
  const auto factor = [&](int bit)
                          PYOPS_INLINE_BODY { return select((halves & bit) == 0, V(1), x); };
  ShortPower<V> power = {factor(16)};
  for (int bit = 8; bit > 1; bit /= 2) {
    power.square();
    power.multiply(factor(bit));
  }
  if (any((halves & 1) != 0)) power.multiply_by_root(factor(1));
  const V value = any(y < 0) ? select(y < 0, power.reciprocal(), power.value()) : power.value();
  const auto reach = signed_bits_of(V(kSmallestNormal<V>)) * power.kReach;
  const V least = from_bits<V>(signed_bits_of(V(1)) - reach),
          most = from_bits<V>(signed_bits_of(V(1)) + reach);
  const V size = abs(power.head);
  // Zeros are common, and +0 comes out right.
  return {value, ((lesser(size, abs(x)) > least) & (size < most)) | ((bits_of(x) == 0) & (y >= 0))};
}

// `halves` is twice the exponent's magnitude.
template <class V>
PYOPS_INLINE V short_power(V x, unsigned halves, bool negative) {
  ShortPower<V> power = {halves > 1 ? x : V(1)};
  for (unsigned bit = 1u << 30 >> __builtin_clz(halves); bit > 1; bit /= 2) {
    power.square();
    if (halves & bit) power.multiply(x);
  }
  if (halves & 1) power.multiply_by_root(x);
  return negative ? power.reciprocal() : power.value();
}

}  // namespace pyops::PYOPS_BACKEND
