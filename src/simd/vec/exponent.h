// The exponent and the mantissa of a normal float, and scaling by a power of two.
// For any other operand or result, an ISA may give what it likes.
#pragma once

#include "vec/convert.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
constexpr int kFractionBits = std::numeric_limits<Lane<V>>::digits - 1;

// Adding this rounds a small number to a multiple of 2^-kPlaces, and leaves the count of those in
// the sum's low bits.
template <class V, int kPlaces = 0>
constexpr Lane<V> kRounder = Lane<V>(uint64_t(3) << (kFractionBits<V> - 1 - kPlaces));

// x * 2^floor(k), for `rounded` = k + kRounder<V, kPlaces>.
template <int kPlaces = 0, class T>
PYOPS_INLINE Reg<T> scale_normal(Reg<T> x, Reg<T> rounded) {
  const auto k = bit_cast<Unsigned<T>>(rounded) >> kPlaces;
  return bit_cast<T>(bit_cast<Unsigned<T>>(x) + (k << kFractionBits<Reg<T>>));
}
template <int kPlaces = 0, class V>
PYOPS_INLINE Pair<V> scale_normal(Pair<V> x, Pair<V> rounded) {
  return {scale_normal<kPlaces>(x.lo, rounded.lo), scale_normal<kPlaces>(x.hi, rounded.hi)};
}

// A positive x is mantissa * 2^exponent, with the mantissa from this value up to twice it.
enum class From { kThreeQuarters, kRootHalf };

// The exponent as an integer, in the exponent's place, with the fraction's bits below it.
template <From kFrom, class V>
PYOPS_INLINE Bits<V> placed_exponent(V x) {
  using T = Lane<V>;
  const V least = T(kFrom == From::kRootHalf ? 0x1.6a09e667f3bcdp-1 : 0.75);
  return bit_cast<Unsigned<T>>(x) - bit_cast<Unsigned<T>>(least);
}

// y / 2^exponent(x).
template <From kFrom, class V>
PYOPS_INLINE V without_exponent_of(V x, Same<V> y) {
  using U = Unsigned<Lane<V>>;
  return bit_cast<Lane<V>>(bit_cast<U>(y) -
                           (placed_exponent<kFrom>(x) & U(-1) << kFractionBits<V>));
}

// y * 2^exponent(x).
template <From kFrom, class V>
PYOPS_INLINE V with_exponent_of(V x, Same<V> y) {
  using U = Unsigned<Lane<V>>;
  return bit_cast<Lane<V>>(bit_cast<U>(y) +
                           (placed_exponent<kFrom>(x) & U(-1) << kFractionBits<V>));
}

template <From kFrom, class T>
PYOPS_INLINE Reg<T> mantissa(Reg<T> x) {
  return without_exponent_of<kFrom>(x, x);
}
template <From kFrom, class V>
PYOPS_INLINE Pair<V> mantissa(Pair<V> x) {
  return {mantissa<kFrom>(x.lo), mantissa<kFrom>(x.hi)};
}

template <From kFrom, class T>
PYOPS_INLINE Reg<T> exponent(Reg<T> x) {
  const auto placed = placed_exponent<kFrom>(x);
  if constexpr (sizeof(T) == 8 && kRegisterBytes == 32) {
    // AVX2 has neither a signed 64-bit shift nor a conversion: build 2^52 + 2048 + k instead.
    return (bit_cast<T>(placed >> 52) ^ (0x1p52 + 2048)) - (0x1p52 + 2048);
  } else {
    return convert<T>(bit_cast<Signed<T>>(placed) >> kFractionBits<Reg<T>>);
  }
}
template <From kFrom, class V>
PYOPS_INLINE Pair<V> exponent(Pair<V> x) {
  return {exponent<kFrom>(x.lo), exponent<kFrom>(x.hi)};
}

}  // namespace pyops::PYOPS_BACKEND
