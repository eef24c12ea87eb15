// Armv8-A NEON: 256-bit vectors, each a pair of 128-bit registers.
#pragma once

#include <arm_neon.h>

namespace pyops::PYOPS_BACKEND {
constexpr int kRegisterBytes = 16;
constexpr bool kFastFma = true;
constexpr bool kHardwareHalf = true;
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

// Shifting each 16 bits right by 4 and keeping the low 8 leaves four bits of every byte.
template <size_t kLaneSize>
PYOPS_INLINE uint64_t nibbles(RegMask<kLaneSize> mask) {
  return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)mask.lanes.raw, 4)), 0);
}

}  // namespace isa

template <size_t kLaneSize>
PYOPS_INLINE bool any(RegMask<kLaneSize> mask) {
  return isa::nibbles(mask) != 0;
}
template <size_t kLaneSize>
PYOPS_INLINE bool all(RegMask<kLaneSize> mask) {
  return isa::nibbles(mask) == ~uint64_t(0);
}

// Each lane keeps its own bit, and a sum across the lanes joins them.
template <size_t kLaneSize>
PYOPS_INLINE uint64_t mask_bits(RegMask<kLaneSize> mask) {
  if constexpr (kLaneSize == 8) {
    return vaddvq_u64((uint64x2_t)mask.lanes.raw & uint64x2_t{1, 2});
  } else if constexpr (kLaneSize == 4) {
    return vaddvq_u32((uint32x4_t)mask.lanes.raw & uint32x4_t{1, 2, 4, 8});
  } else if constexpr (kLaneSize == 2) {
    return vaddvq_u16((uint16x8_t)mask.lanes.raw & uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128});
  } else {
    const uint8x16_t bits =
        (uint8x16_t)mask.lanes.raw & (uint8x16_t)vdupq_n_u64(0x8040201008040201);
    return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
  }
}

#define PYOPS_UNARY(T, Native, name, intrinsic) \
  PYOPS_INLINE Reg<T> name(Reg<T> x) { return Reg<T>::from(intrinsic((Native)x.raw)); }
#define PYOPS_BINARY(T, Native, name, intrinsic)                  \
  PYOPS_INLINE Reg<T> name(Reg<T> a, Reg<T> b) {                  \
    return Reg<T>::from(intrinsic((Native)a.raw, (Native)b.raw)); \
  }
#define PYOPS_SELECT(T)                                                                 \
  PYOPS_INLINE Reg<T> select(Mask<Reg<T>> mask, Reg<T> yes, Reg<T> no) {                \
    return Reg<T>::from(                                                                \
        vbslq_u8((uint8x16_t)mask.lanes.raw, (uint8x16_t)yes.raw, (uint8x16_t)no.raw)); \
  }

// FMIN and FMAX already propagate NaN and order the zeros.
// abs stays a bit operation: GCC drops the intrinsic after x * x, which leaves a NaN's sign set.
#define PYOPS_FLOAT_PRIMITIVES(T, Native, suffix)                                     \
  PYOPS_INLINE Reg<T> fma(Reg<T> a, Reg<T> b, Reg<T> c) {                             \
    return Reg<T>::from(vfmaq_##suffix((Native)c.raw, (Native)a.raw, (Native)b.raw)); \
  }                                                                                   \
  PYOPS_SELECT(T)                                                                     \
  PYOPS_UNARY(T, Native, sqrt, vsqrtq_##suffix)                                       \
  PYOPS_UNARY(T, Native, floor, vrndmq_##suffix)                                      \
  PYOPS_UNARY(T, Native, ceil, vrndpq_##suffix)                                       \
  PYOPS_UNARY(T, Native, trunc, vrndq_##suffix)                                       \
  PYOPS_UNARY(T, Native, rint, vrndnq_##suffix)                                       \
  PYOPS_BINARY(T, Native, minimum, vminq_##suffix)                                    \
  PYOPS_BINARY(T, Native, maximum, vmaxq_##suffix)
PYOPS_FLOAT_PRIMITIVES(float, float32x4_t, f32)
PYOPS_FLOAT_PRIMITIVES(double, float64x2_t, f64)
#undef PYOPS_FLOAT_PRIMITIVES

#define PYOPS_SATURATING(T, Native, suffix)                \
  PYOPS_BINARY(T, Native, saturating_add, vqaddq_##suffix) \
  PYOPS_BINARY(T, Native, saturating_subtract, vqsubq_##suffix)
// Narrowing keeps the even half-lanes.
#define PYOPS_INTEGER_PRIMITIVES(T, Native, suffix)                                \
  PYOPS_SATURATING(T, Native, suffix)                                              \
  PYOPS_INLINE Pair<Reg<Wider<T>>> widen(Reg<T> x) {                               \
    return {Reg<Wider<T>>::from(vmovl_##suffix(vget_low_##suffix((Native)x.raw))), \
            Reg<Wider<T>>::from(vmovl_high_##suffix((Native)x.raw))};              \
  }                                                                                \
  PYOPS_INLINE Reg<T> narrow(Pair<Reg<Wider<T>>> x) {                              \
    return Reg<T>::from(vuzp1q_##suffix((Native)x.lo.raw, (Native)x.hi.raw));      \
  }
PYOPS_INTEGER_PRIMITIVES(int8_t, int8x16_t, s8)
PYOPS_INTEGER_PRIMITIVES(uint8_t, uint8x16_t, u8)
PYOPS_INTEGER_PRIMITIVES(int16_t, int16x8_t, s16)
PYOPS_INTEGER_PRIMITIVES(uint16_t, uint16x8_t, u16)
PYOPS_INTEGER_PRIMITIVES(int32_t, int32x4_t, s32)
PYOPS_INTEGER_PRIMITIVES(uint32_t, uint32x4_t, u32)
PYOPS_SATURATING(int64_t, int64x2_t, s64)
PYOPS_SATURATING(uint64_t, uint64x2_t, u64)
#undef PYOPS_INTEGER_PRIMITIVES
#undef PYOPS_SATURATING
#undef PYOPS_SELECT
#undef PYOPS_BINARY
#undef PYOPS_UNARY

PYOPS_INLINE Pair<Reg<double>> widen(Reg<float> x) {
  return {Reg<double>::from(vcvt_f64_f32(vget_low_f32((float32x4_t)x.raw))),
          Reg<double>::from(vcvt_high_f64_f32((float32x4_t)x.raw))};
}
PYOPS_INLINE Reg<float> narrow(Pair<Reg<double>> x) {
  return Reg<float>::from(
      vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)x.lo.raw), (float64x2_t)x.hi.raw));
}

PYOPS_INLINE Pair<Reg<float>> from_half(Reg<uint16_t> half) {
  return {Reg<float>::from(vcvt_f32_f16(vget_low_f16((float16x8_t)half.raw))),
          Reg<float>::from(vcvt_high_f32_f16((float16x8_t)half.raw))};
}
PYOPS_INLINE Reg<uint16_t> to_half(Pair<Reg<float>> x) {
  return Reg<uint16_t>::from(
      vcvt_high_f16_f32(vcvt_f16_f32((float32x4_t)x.lo.raw), (float32x4_t)x.hi.raw));
}

template <int kLength>
PYOPS_INLINE Reg<float> permute(const float (&column)[kLength], Reg<uint32_t> index) {
  const Reg<uint32_t> bytes = (index & (kLength - 1)) * 0x04040404u + 0x03020100u;
  const uint8x16x2_t table = vld1q_u8_x2(reinterpret_cast<const uint8_t*>(column));
  return Reg<float>::from(vqtbl2q_u8(table, (uint8x16_t)bytes.raw));
}

}  // namespace pyops::PYOPS_BACKEND
