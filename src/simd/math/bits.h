// The layout of floats, and what follows from it: classification, signs, powers of two.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
constexpr bool kIsDouble = std::is_same_v<Lane<V>, double>;

// The table for V's precision.
template <class V, class ForFloat, class ForDouble>
using ByType = std::conditional_t<kIsDouble<V>, ForDouble, ForFloat>;

// The constant for V's precision.
template <class V>
constexpr Lane<V> by_type(double for_float, double for_double) {
  return Lane<V>(kIsDouble<V> ? for_double : for_float);
}

template <class V>
constexpr int kExponentBias = std::numeric_limits<Lane<V>>::max_exponent - 1;
template <class V>
constexpr int kSignShift = 8 * sizeof(Lane<V>) - 1;
template <class V>
constexpr Lane<V> kInfinity = std::numeric_limits<Lane<V>>::infinity();
template <class V>
constexpr Lane<V> kNan = std::numeric_limits<Lane<V>>::quiet_NaN();
template <class V>
constexpr Lane<V> kLargest = std::numeric_limits<Lane<V>>::max();
template <class V>
constexpr Lane<V> kSmallestNormal = std::numeric_limits<Lane<V>>::min();

template <class V>
PYOPS_INLINE Bits<V> bits_of(V x) {
  return bit_cast<Unsigned<Lane<V>>>(x);
}
template <class V>
PYOPS_INLINE Ints<V> signed_bits_of(V x) {
  return bit_cast<Signed<Lane<V>>>(x);
}
template <class V, class B>
PYOPS_INLINE V from_bits(B bits) {
  return bit_cast<Lane<V>>(bits);
}

template <class V>
PYOPS_INLINE V sign_of(V x) {
  return x & Lane<V>(-0.0);
}
template <class V>
PYOPS_INLINE V copysign(V magnitude, V sign) {
  return abs(magnitude) | sign_of(sign);
}

template <class V>
PYOPS_INLINE Mask<V> is_nan(V x) {
  return x != x;
}
template <class V>
PYOPS_INLINE Mask<V> is_finite(V x) {
  return abs(x) <= kLargest<V>;
}
// Zero or subnormal.
template <class V>
PYOPS_INLINE Mask<V> is_tiny(V x) {
  return abs(x) < kSmallestNormal<V>;
}
// One comparison: the sum wraps round for every other x.
template <class V>
PYOPS_INLINE Mask<V> is_positive_normal(V x) {
  const Ints<V> one = signed_bits_of(V(kSmallestNormal<V>));
  return signed_bits_of(x) + one > one + one - 1;
}
template <class V>
PYOPS_INLINE Mask<V> is_normal(V x) {
  return is_positive_normal(abs(x));
}
template <class V>
PYOPS_INLINE Mask<V> is_infinite(V x) {
  return abs(x) == kInfinity<V>;
}
template <class V>
PYOPS_INLINE Mask<V> is_quiet_nan(V x) {
  return signed_bits_of(abs(x)) > signed_bits_of(V(kNan<V>)) - 1;
}
template <class V>
PYOPS_INLINE Mask<V> is_signalling(V x) {
  return is_nan(x) & ((bits_of(x) & Unsigned<Lane<V>>(1) << (kFractionBits<V> - 1)) == 0);
}
template <class V>
PYOPS_INLINE Mask<V> has_sign_bit(V x) {
  return signed_bits_of(x) < 0;
}

// x * 2^k for an integer k up to twice the exponent's range. It rounds once, to a subnormal or to
// infinity if need be, provided that x * 2^(k/2) is normal.
template <class V>
PYOPS_INLINE V scale(V x, V k) {
  const V half = fma(k, 0.5f, kRounder<V>);
  const V rest = (k - (half - kRounder<V>)) + kRounder<V>;
  return x * scale_normal(V(1), half) * scale_normal(V(1), rest);
}

}  // namespace pyops::PYOPS_BACKEND
