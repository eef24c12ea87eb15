// Conversions between lane types. Each keeps the number of lanes and their order.
#pragma once

#include "vec/register.h"

#include "vec/pair.h"

namespace pyops::PYOPS_BACKEND {

// Between types of one size, as a C cast: an integer rounds to the nearest float, and a float is
// truncated and must be in the integer's range.
template <class U, class T>
PYOPS_INLINE Reg<U> convert(Reg<T> x) {
  static_assert(sizeof(U) == sizeof(T));
  return Reg<U>::from(__builtin_convertvector(x.raw, typename Reg<U>::Raw));
}
template <class U, class V>
PYOPS_INLINE With<Pair<V>, U> convert(Pair<V> x) {
  return {convert<U>(x.lo), convert<U>(x.hi)};
}

// To lanes of twice the size, exactly.
template <class T>
PYOPS_INLINE Pair<Reg<Wider<T>>> widen(Reg<T> x) {
  typedef Wider<T> Both __attribute__((vector_size(2 * kRegisterBytes)));
  const Both both = __builtin_convertvector(x.raw, Both);
  return Pair<Reg<Wider<T>>>::load(&both);
}
template <class V>
PYOPS_INLINE Pair<With<Pair<V>, Wider<Lane<V>>>> widen(Pair<V> x) {
  return {widen(x.lo), widen(x.hi)};
}

// To lanes of half the size: a double rounds to nearest, an integer loses its high bits.
template <class T>
PYOPS_INLINE Reg<Narrower<T>> narrow(Pair<Reg<T>> x) {
  typedef T Both __attribute__((vector_size(2 * kRegisterBytes)));
  Both both;
  x.store(&both);
  return Reg<Narrower<T>>::from(__builtin_convertvector(both, typename Reg<Narrower<T>>::Raw));
}
template <class V>
PYOPS_INLINE With<Pair<V>, Narrower<Lane<V>>> narrow(Pair<Pair<V>> x) {
  return {narrow(x.lo), narrow(x.hi)};
}

// float16 bits to float, exactly, for ISAs without the instruction.
template <class T>
PYOPS_INLINE Pair<Reg<float>> from_half(Reg<T> half) {
  using F = With<Pair<Reg<T>>, float>;
  const Bits<F> bits = widen(half);
  const Bits<F> magnitude = bits & 0x7fffu;
  const Ints<F> ordered = bit_cast<int32_t>(magnitude);
  const Bits<F> rebias = select(ordered >= 0x7c00, Bits<F>(224u << 23), 112u << 23);
  const F normal = bit_cast<float>((magnitude << 13) + rebias);
  const F subnormal = convert<float>(ordered) * 0x1p-24f;
  return select(ordered < 0x400, subnormal, normal) | bit_cast<float>((bits & 0x8000u) << 16);
}
template <class V>
PYOPS_INLINE Pair<With<Pair<V>, float>> from_half(Pair<V> half) {
  return {from_half(half.lo), from_half(half.hi)};
}

// float to float16 bits, to nearest even. It raises the overflow flag only with kHardwareHalf.
template <class T>
PYOPS_INLINE Reg<uint16_t> to_half(Pair<Reg<T>> x) {
  using I = Ints<Pair<Reg<T>>>;
  const I magnitude = bit_cast<int32_t>(abs(x));
  const I odd = (magnitude >> 13) & 1;
  const I normal = lesser((magnitude - (112 << 23) + 0xfff + odd) >> 13, 0x7c00);
  // Next to 0.5 a float has float16's subnormal spacing, so the sum does the rounding.
  const I subnormal = bit_cast<int32_t>(abs(x) + 0.5f) - (126 << 23);
  const I finite = select(magnitude < (113 << 23), subnormal, normal);
  const I half = select(magnitude > 0x7f800000, ((magnitude >> 13) & 0x3ff) | 0x7e00, finite);
  return narrow(bit_cast<uint32_t>(half | ((bit_cast<int32_t>(x) >> 16) & 0x8000)));
}
template <class V>
PYOPS_INLINE With<Pair<V>, uint16_t> to_half(Pair<Pair<V>> x) {
  return {to_half(x.lo), to_half(x.hi)};
}

template <class V>
PYOPS_INLINE Pair<With<V, float>> from_bfloat16(V bits) {
  return bit_cast<float>(widen(bits) << 16);
}

// float to bfloat16 bits, to nearest even.
template <class V>
PYOPS_INLINE With<V, uint16_t> to_bfloat16(Pair<V> x) {
  const Bits<Pair<V>> bits = bit_cast<uint32_t>(x);
  const Bits<Pair<V>> rounded = bits + 0x7fffu + ((bits >> 16) & 1u);
  return narrow(select(x != x, bits | 0x400000u, rounded) >> 16);
}

}  // namespace pyops::PYOPS_BACKEND
