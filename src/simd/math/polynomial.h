// Evaluating fitted polynomials, and numbers held in two parts.
#pragma once

#include "math/bits.h"
#include "math/fitted/constants.h"

namespace pyops::PYOPS_BACKEND {

// c[kFirst] + c[kFirst + kStep] x + ..., by Horner's rule.
template <int kFirst, int kStep, class V, size_t kCount>
PYOPS_INLINE V horner(V x, const Lane<V> (&c)[kCount]) {
  if constexpr (kFirst + kStep >= kCount) {
    return c[kFirst];
  } else {
    return fma(horner<kFirst + kStep, kStep>(x, c), x, c[kFirst]);
  }
}

// A long polynomial runs as two chains, in its even and its odd powers. The first two terms, which
// decide the rounding error, stay in order.
template <class V, size_t kCount>
PYOPS_INLINE V polynomial(V x, const Lane<V> (&c)[kCount]) {
  if constexpr (kCount <= 11) {
    return horner<0, 1>(x, c);
  } else {
    const V square = x * x;
    const V rest = fma(horner<3, 2>(square, c), x, horner<2, 2>(square, c));
    return fma(fma(rest, x, c[1]), x, c[0]);
  }
}

template <class V, size_t kFloats, size_t kDoubles>
PYOPS_INLINE V polynomial(V x, const float (&f32)[kFloats], const double (&f64)[kDoubles]) {
  if constexpr (kIsDouble<V>) {
    return polynomial(x, f64);
  } else {
    return polynomial(x, f32);
  }
}

template <class V>
constexpr Lane<V> high(const Split& constant) {
  return by_type<V>(constant.f32[0], constant.f64[0]);
}
template <class V>
constexpr Lane<V> low(const Split& constant) {
  return by_type<V>(constant.f32[1], constant.f64[1]);
}

// The unevaluated sum head + tail, where the tail is the smaller.
template <class V>
struct HeadTail {
  V head, tail;

  PYOPS_INLINE V rounded() const { return head + tail; }
};

// a + b exactly, if a is 0 or |a| >= |b|.
template <class V>
PYOPS_INLINE HeadTail<V> exact_sum(V a, Same<V> b) {
  const V head = a + b;
  return {head, (a - head) + b};
}

// The same for any a and b.
template <class V>
PYOPS_INLINE HeadTail<V> any_sum(V a, Same<V> b) {
  const V head = a + b, from_b = head - a;
  return {head, (a - (head - from_b)) + (b - from_b)};
}

template <class V>
PYOPS_INLINE HeadTail<V> select(Mask<V> mask, HeadTail<V> yes, HeadTail<V> no) {
  return {select(mask, yes.head, no.head), select(mask, yes.tail, no.tail)};
}

template <class V>
PYOPS_INLINE HeadTail<V> exact_product(V a, Same<V> b) {
  const V head = a * b;
  return {head, fma(a, b, -head)};
}

// a b + c to twice the precision, if c - head is exact: as when c is 0, or head is near c.
template <class V>
PYOPS_INLINE HeadTail<V> precise_fma(V a, Same<V> b, Same<V> c) {
  const V head = fma(a, b, c);
  return {head, fma(a, b, c - head)};
}

// n / d, as if from the exact sums: one division, then a correction from the residual. It starts
// from values near them: that of d must have over half the precision.
template <class V>
PYOPS_INLINE V quotient(HeadTail<V> n, HeadTail<V> d, V near_n, V near_d) {
  const V inverse = V(1) / near_d, q = near_n * inverse;
  return fma(fma(-q, d.head, n.head) + fma(-q, d.tail, n.tail), inverse, q);
}

// 1 / (2 x) to 6%, by subtracting bits. That is enough to turn a root's residual into its error.
template <class V>
PYOPS_INLINE V rough_half_inverse(V x) {
  return from_bits<V>(bits_of(V(by_type<V>(0x1.e8p125, 0x1.e8p1021))) - bits_of(x));
}

}  // namespace pyops::PYOPS_BACKEND
