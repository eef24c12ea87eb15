// AVX2 with FMA and F16C: 256-bit vectors.
#pragma once

#include <immintrin.h>

namespace pyops::PYOPS_BACKEND {
constexpr int kRegisterBytes = 32;
constexpr bool kFastFma = true;
constexpr bool kHardwareHalf = true;
template <class T>
constexpr int kPermutedRows = sizeof(T) == 4 ? 8 : 0;
}  // namespace pyops::PYOPS_BACKEND

#include "vec/lane_mask.h"
#include "vec/memory.h"
#include "vec/shuffle.h"
#include "vec/table.h"

#define PYOPS_X86(name) _mm256_##name
#define PYOPS_X86_ROUND(suffix) _mm256_round_##suffix

namespace pyops::PYOPS_BACKEND {

template <class T>
PYOPS_INLINE __m256i integer_bits(Reg<T> x) {
  return (__m256i)x.raw;
}
template <class T>
PYOPS_INLINE __m128i low_half(Reg<T> x) {
  return _mm256_castsi256_si128(integer_bits(x));
}
template <class T>
PYOPS_INLINE __m128i low_16_bytes(Reg<T> x) {
  return low_half(x);
}
template <class T>
PYOPS_INLINE __m128i high_half(Reg<T> x) {
  return _mm256_extracti128_si256(integer_bits(x), 1);
}
template <class T, class HalfRegister>
PYOPS_INLINE Reg<T> join_halves(HalfRegister low, HalfRegister high) {
  return Reg<T>::from(_mm256_set_m128i((__m128i)high, (__m128i)low));
}
using HalfOfFloats = __m128;

}  // namespace pyops::PYOPS_BACKEND

#include "vec/x86.h"

namespace pyops::PYOPS_BACKEND {

template <>
struct LowBlock<16> {
  static PYOPS_INLINE __m256i load(const void* p) {
    return _mm256_zextsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(p)));
  }
};

template <size_t kLaneSize>
PYOPS_INLINE uint64_t mask_bits(RegMask<kLaneSize> mask) {
  if constexpr (kLaneSize == 8) {
    return unsigned(_mm256_movemask_pd((__m256d)mask.lanes.raw));
  } else if constexpr (kLaneSize == 4) {
    return unsigned(_mm256_movemask_ps((__m256)mask.lanes.raw));
  } else if constexpr (kLaneSize == 2) {
    return unsigned(
        _mm_movemask_epi8(_mm_packs_epi16(low_half(mask.lanes), high_half(mask.lanes))));
  } else {
    return unsigned(_mm256_movemask_epi8(integer_bits(mask.lanes)));
  }
}
template <size_t kLaneSize>
PYOPS_INLINE bool any(RegMask<kLaneSize> mask) {
  return _mm256_movemask_epi8(integer_bits(mask.lanes)) != 0;
}
template <size_t kLaneSize>
PYOPS_INLINE bool all(RegMask<kLaneSize> mask) {
  return _mm256_movemask_epi8(integer_bits(mask.lanes)) == -1;
}

#define PYOPS_SELECT(T, Native, suffix)                                                   \
  PYOPS_INLINE Reg<T> select(Mask<Reg<T>> mask, Reg<T> yes, Reg<T> no) {                  \
    return Reg<T>::from(                                                                  \
        _mm256_blendv_##suffix((Native)no.raw, (Native)yes.raw, (Native)mask.lanes.raw)); \
  }
PYOPS_SELECT(float, __m256, ps)
PYOPS_SELECT(double, __m256d, pd)
PYOPS_SELECT(int32_t, __m256, ps)
PYOPS_SELECT(int64_t, __m256d, pd)
#undef PYOPS_SELECT

template <int kLength>
PYOPS_INLINE Reg<float> permute(const float (&column)[kLength], Reg<uint32_t> index) {
  return Reg<float>::from(_mm256_permutevar8x32_ps(_mm256_load_ps(column), integer_bits(index)));
}

// A blend can run on more ports than an insertion.
template <>
struct lanes::Blockwise<32> {
  template <class T, class Address>
  static PYOPS_INLINE Reg<T> load(Address address_of_block) {
    const auto* low = reinterpret_cast<const float*>(address_of_block(0));
    const auto* high = reinterpret_cast<const __m128*>(address_of_block(1));
    return Reg<T>::from(_mm256_blend_ps(_mm256_castps128_ps256(_mm_loadu_ps(low)),
                                        _mm256_broadcast_ps(high), 0xf0));
  }
};

}  // namespace pyops::PYOPS_BACKEND
