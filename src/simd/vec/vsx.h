// POWER8 VSX, little-endian: 256-bit vectors, each a pair of 128-bit registers.
#pragma once

#include <altivec.h>

namespace pyops::PYOPS_BACKEND {
constexpr int kRegisterBytes = 16;
constexpr bool kFastFma = true;
constexpr bool kHardwareHalf = false;
template <class T>
constexpr int kPermutedRows = sizeof(T) == 4 ? 8 : 0;
}  // namespace pyops::PYOPS_BACKEND

#include "vec/lane_mask.h"
#include "vec/memory.h"
#include "vec/shuffle.h"

namespace pyops::PYOPS_BACKEND {

template <class T>
using Vec = Pair<Reg<T>>;

// Kernels share the back end's namespace, so what is not a primitive stays out of it.
namespace isa {

using Bytes = __vector unsigned char;
using Words = __vector unsigned int;

template <class T>
PYOPS_INLINE Words words(Reg<T> x) {
  return (Words)x.raw;
}

// vbpermq gathers 16 bits, which it numbers from the register's top. Number 128 gives a zero.
template <size_t kLaneSize, size_t... i>
PYOPS_INLINE uint64_t top_bits(RegMask<kLaneSize> mask, std::index_sequence<i...>) {
  const Bytes places = {(i * kLaneSize < 16 ? 128 - 8 * kLaneSize * (i + 1) : 128)...};
  return Reg<uint64_t>::from(vec_vbpermq((Bytes)mask.lanes.raw, places))[1];
}
}  // namespace isa

template <size_t kLaneSize>
PYOPS_INLINE bool any(RegMask<kLaneSize> mask) {
  return vec_any_ne(isa::words(mask.lanes), isa::Words{});
}
template <size_t kLaneSize>
PYOPS_INLINE bool all(RegMask<kLaneSize> mask) {
  return vec_all_ne((isa::Bytes)mask.lanes.raw, isa::Bytes{});
}

template <size_t kLaneSize>
PYOPS_INLINE uint64_t mask_bits(RegMask<kLaneSize> mask) {
  return isa::top_bits(mask, std::make_index_sequence<16>());
}

// Note [AltiVec flushes subnormals]. Linux starts POWER threads in "non-Java" mode, in which the
// older AltiVec float instructions treat subnormals as zero. VSX instructions do not. Before 12.3,
// GCC may turn vec_madd into AltiVec's vmaddfp, so there the instruction is spelled out. It
// overwrites either the addend or a factor, whichever the compiler can spare.
PYOPS_INLINE Reg<float> fma(Reg<float> a, Reg<float> b, Reg<float> c) {
#if !defined(__clang__) && __GNUC__ * 100 + __GNUC_MINOR__ < 1203
  __vector float result;
  __asm__(".ifc %x0,%x3\n xvmaddasp %x0,%x1,%x2\n .else\n xvmaddmsp %x0,%x2,%x3\n .endif"
          : "=wa,wa"(result)
          : "%wa,0"(a.raw), "wa,wa"(b.raw), "0,wa"(c.raw));
  return Reg<float>::from(result);
#else
  return Reg<float>::from(vec_madd(a.raw, b.raw, c.raw));
#endif
}
PYOPS_INLINE Reg<double> fma(Reg<double> a, Reg<double> b, Reg<double> c) {
  return Reg<double>::from(vec_madd(a.raw, b.raw, c.raw));
}

#define PYOPS_SELECT(T)                                                                    \
  PYOPS_INLINE Reg<T> select(Mask<Reg<T>> mask, Reg<T> yes, Reg<T> no) {                   \
    return Reg<T>::from(vec_sel(isa::words(no), isa::words(yes), isa::words(mask.lanes))); \
  }
#define PYOPS_UNARY(T, name, intrinsic) \
  PYOPS_INLINE Reg<T> name(Reg<T> x) { return Reg<T>::from(intrinsic(x.raw)); }
// vec_min and vec_max order the zeros, but give the other operand for a NaN: put the NaN back.
#define PYOPS_EXTREMUM(T, name, intrinsic)                           \
  PYOPS_INLINE Reg<T> name(Reg<T> a, Reg<T> b) {                     \
    const Reg<T> of_numbers = Reg<T>::from(intrinsic(a.raw, b.raw)); \
    return select(a == a, select(b == b, of_numbers, b), a);         \
  }
// vec_round would take a double's ties away from zero.
// abs stays a bit operation: GCC drops the intrinsic after x * x, which leaves a NaN's sign set.
#define PYOPS_FLOAT_PRIMITIVES(T)     \
  PYOPS_SELECT(T)                     \
  PYOPS_UNARY(T, sqrt, vec_sqrt)      \
  PYOPS_UNARY(T, floor, vec_floor)    \
  PYOPS_UNARY(T, ceil, vec_ceil)      \
  PYOPS_UNARY(T, trunc, vec_trunc)    \
  PYOPS_UNARY(T, rint, vec_rint)      \
  PYOPS_EXTREMUM(T, minimum, vec_min) \
  PYOPS_EXTREMUM(T, maximum, vec_max)
PYOPS_FLOAT_PRIMITIVES(float)
PYOPS_FLOAT_PRIMITIVES(double)
#undef PYOPS_FLOAT_PRIMITIVES
#undef PYOPS_EXTREMUM
#undef PYOPS_UNARY
#undef PYOPS_SELECT

#define PYOPS_SATURATING(T)                                     \
  PYOPS_INLINE Reg<T> saturating_add(Reg<T> a, Reg<T> b) {      \
    return Reg<T>::from(vec_adds(a.raw, b.raw));                \
  }                                                             \
  PYOPS_INLINE Reg<T> saturating_subtract(Reg<T> a, Reg<T> b) { \
    return Reg<T>::from(vec_subs(a.raw, b.raw));                \
  }
// A signed lane is unpacked; an unsigned one is interleaved with zeros.
#define PYOPS_WIDEN(T)                                                                         \
  PYOPS_INLINE Pair<Reg<Wider<T>>> widen(Reg<T> x) {                                           \
    return {Reg<Wider<T>>::from(vec_unpackh(x.raw)), Reg<Wider<T>>::from(vec_unpackl(x.raw))}; \
  }                                                                                            \
  PYOPS_INLINE Pair<Reg<Wider<Unsigned<T>>>> widen(Reg<Unsigned<T>> x) {                       \
    return bit_cast<Wider<Unsigned<T>>>(interleave(x, Reg<Unsigned<T>>(0)));                   \
  }
#define PYOPS_NARROW(T, Native)                                                                    \
  PYOPS_INLINE Reg<Narrower<T>> narrow(Pair<Reg<T>> x) {                                           \
    return Reg<Narrower<T>>::from(vec_pack((__vector Native)x.lo.raw, (__vector Native)x.hi.raw)); \
  }
#define PYOPS_INTEGER_PRIMITIVES(T, NativeWider) \
  PYOPS_SATURATING(T)                            \
  PYOPS_SATURATING(Unsigned<T>)                  \
  PYOPS_WIDEN(T)                                 \
  PYOPS_NARROW(Wider<T>, NativeWider)            \
  PYOPS_NARROW(Wider<Unsigned<T>>, NativeWider)
PYOPS_INTEGER_PRIMITIVES(int8_t, short)
PYOPS_INTEGER_PRIMITIVES(int16_t, int)
PYOPS_INTEGER_PRIMITIVES(int32_t, long long)
#undef PYOPS_INTEGER_PRIMITIVES
#undef PYOPS_NARROW
#undef PYOPS_WIDEN
#undef PYOPS_SATURATING

// The conversion instructions read and write the odd float lanes.
PYOPS_INLINE Pair<Reg<double>> widen(Reg<float> x) {
  const Pair<Reg<float>> twice = interleave(x, x);
  return {Reg<double>::from(vec_doubleo(twice.lo.raw)),
          Reg<double>::from(vec_doubleo(twice.hi.raw))};
}
PYOPS_INLINE Reg<float> narrow(Pair<Reg<double>> x) {
  return shuffle<1, 3, 5, 7>(Reg<float>::from(vec_floato(x.lo.raw)),
                             Reg<float>::from(vec_floato(x.hi.raw)));
}

// vec_perm reads five bits of each byte of its index.
template <int kLength>
PYOPS_INLINE Reg<float> permute(const float (&column)[kLength], Reg<uint32_t> index) {
  const Reg<uint8_t> low = bit_cast<uint8_t>(index << 2);
  const auto spread = shuffle<0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12>(low, low);
  const Reg<uint32_t> bytes = bit_cast<uint32_t>(spread) | 0x03020100u;
  return Reg<float>::from(vec_perm(isa::words(Reg<float>::load(column)),
                                   isa::words(Reg<float>::load(column + kLength - 4)),
                                   (isa::Bytes)bytes.raw));
}

}  // namespace pyops::PYOPS_BACKEND
