// AVX-512 F, BW, DQ and VL: 512-bit vectors, with masks in mask registers.
#pragma once

// GCC 12 warns of the undefined vectors that its own intrinsics pass.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

namespace pyops::PYOPS_BACKEND {
constexpr int kRegisterBytes = 64;
constexpr bool kFastFma = true;
constexpr bool kHardwareHalf = true;
template <class T>
constexpr int kPermutedRows = 256 / sizeof(T);
}  // namespace pyops::PYOPS_BACKEND

#include "vec/exponent.h"
#include "vec/memory.h"
#include "vec/shuffle.h"
#include "vec/table.h"

#define PYOPS_X86(name) _mm512_##name
#define PYOPS_X86_ROUND(suffix) _mm512_roundscale_##suffix

namespace pyops::PYOPS_BACKEND {

template <class T>
PYOPS_INLINE __m512i integer_bits(Reg<T> x) {
  return (__m512i)x.raw;
}
template <class T>
PYOPS_INLINE __m256i low_half(Reg<T> x) {
  return _mm512_castsi512_si256(integer_bits(x));
}
template <class T>
PYOPS_INLINE __m128i low_16_bytes(Reg<T> x) {
  return _mm512_castsi512_si128(integer_bits(x));
}
template <class T>
PYOPS_INLINE __m256i high_half(Reg<T> x) {
  return _mm512_extracti64x4_epi64(integer_bits(x), 1);
}
template <class T, class HalfRegister>
PYOPS_INLINE Reg<T> join_halves(HalfRegister low, HalfRegister high) {
  return Reg<T>::from(_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)low), (__m256i)high, 1));
}
using HalfOfFloats = __m256;

}  // namespace pyops::PYOPS_BACKEND

#include "vec/x86.h"

namespace pyops::PYOPS_BACKEND {

template <>
struct LowBlock<16> {
  static PYOPS_INLINE __m512i load(const void* p) {
    return _mm512_zextsi128_si512(_mm_loadu_si128(static_cast<const __m128i*>(p)));
  }
};
template <>
struct LowBlock<32> {
  static PYOPS_INLINE __m512i load(const void* p) {
    return _mm512_zextsi256_si512(_mm256_loadu_si256(static_cast<const __m256i*>(p)));
  }
};

template <size_t kLaneSize>
struct RegMask {
  static constexpr int kLanes = kRegisterBytes / kLaneSize;
  using Word = UnsignedOfSize<kLanes / 8>;

  Word word;

  template <class T>
  static PYOPS_INLINE RegMask equal(Reg<T> a, Reg<T> b) {
    return {compare<_CMP_EQ_OQ, _MM_CMPINT_EQ>(a, b)};
  }
  template <class T>
  static PYOPS_INLINE RegMask not_equal(Reg<T> a, Reg<T> b) {
    return {compare<_CMP_NEQ_UQ, _MM_CMPINT_NE>(a, b)};
  }
  template <class T>
  static PYOPS_INLINE RegMask less(Reg<T> a, Reg<T> b) {
    return {compare<_CMP_LT_OQ, _MM_CMPINT_LT>(a, b)};
  }
  template <class T>
  static PYOPS_INLINE RegMask less_equal(Reg<T> a, Reg<T> b) {
    return {compare<_CMP_LE_OQ, _MM_CMPINT_LE>(a, b)};
  }

  friend PYOPS_INLINE RegMask operator&(RegMask a, RegMask b) { return {Word(a.word & b.word)}; }
  friend PYOPS_INLINE RegMask operator|(RegMask a, RegMask b) { return {Word(a.word | b.word)}; }
  friend PYOPS_INLINE RegMask operator^(RegMask a, RegMask b) { return {Word(a.word ^ b.word)}; }
  friend PYOPS_INLINE RegMask operator~(RegMask a) { return {Word(~a.word)}; }
  friend PYOPS_INLINE bool any(RegMask a) { return a.word != 0; }
  friend PYOPS_INLINE bool all(RegMask a) { return a.word == Word(-1); }
  friend PYOPS_INLINE uint64_t mask_bits(RegMask a) { return a.word; }

 private:
  template <int kForFloats, int kForIntegers, class T>
  static PYOPS_INLINE Word compare(Reg<T> a, Reg<T> b) {
#define PYOPS_COMPARE(suffix) \
  _mm512_cmp_##suffix##_mask(integer_bits(a), integer_bits(b), kForIntegers)
    if constexpr (std::is_same_v<T, float>) {
      return _mm512_cmp_ps_mask(a.raw, b.raw, kForFloats);
    } else if constexpr (std::is_same_v<T, double>) {
      return _mm512_cmp_pd_mask(a.raw, b.raw, kForFloats);
    } else if constexpr (kLaneSize == 1) {
      return std::is_signed_v<T> ? PYOPS_COMPARE(epi8) : PYOPS_COMPARE(epu8);
    } else if constexpr (kLaneSize == 2) {
      return std::is_signed_v<T> ? PYOPS_COMPARE(epi16) : PYOPS_COMPARE(epu16);
    } else if constexpr (kLaneSize == 4) {
      return std::is_signed_v<T> ? PYOPS_COMPARE(epi32) : PYOPS_COMPARE(epu32);
    } else {
      return std::is_signed_v<T> ? PYOPS_COMPARE(epi64) : PYOPS_COMPARE(epu64);
    }
#undef PYOPS_COMPARE
  }
};

template <class T>
PYOPS_INLINE Reg<T> select(Mask<Reg<T>> mask, Reg<T> yes, Same<Reg<T>> no) {
  const __m512i y = integer_bits(yes), n = integer_bits(no);
  if constexpr (sizeof(T) == 1) {
    return Reg<T>::from(_mm512_mask_blend_epi8(mask.word, n, y));
  } else if constexpr (sizeof(T) == 2) {
    return Reg<T>::from(_mm512_mask_blend_epi16(mask.word, n, y));
  } else if constexpr (sizeof(T) == 4) {
    return Reg<T>::from(_mm512_mask_blend_epi32(mask.word, n, y));
  } else {
    return Reg<T>::from(_mm512_mask_blend_epi64(mask.word, n, y));
  }
}

template <class T>
PYOPS_INLINE Reg<T> keep(Mask<Reg<T>> mask, Reg<T> x) {
  return select(mask, x, T(0));
}

// GCC's own narrowing also stores its operand on the stack.
PYOPS_INLINE Reg<int8_t> narrow(Pair<Reg<int16_t>> x) {
  return join_halves<int8_t>(_mm512_cvtepi16_epi8(integer_bits(x.lo)),
                             _mm512_cvtepi16_epi8(integer_bits(x.hi)));
}
PYOPS_INLINE Reg<uint8_t> narrow(Pair<Reg<uint16_t>> x) {
  return bit_cast<uint8_t>(narrow(bit_cast<int16_t>(x)));
}

PYOPS_INLINE __mmask64 first_bytes(size_t count) {
  return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1;
}
template <class T>
PYOPS_INLINE Reg<T> load_partial(const void* p, size_t count, Reg<T> fill) {
  return Reg<T>::from(
      _mm512_mask_loadu_epi8(integer_bits(fill), first_bytes(count * sizeof(T)), p));
}
template <class T>
PYOPS_INLINE void store_partial(void* p, size_t count, Reg<T> x) {
  _mm512_mask_storeu_epi8(p, first_bytes(count * sizeof(T)), integer_bits(x));
}

// A masked load can run on more ports than an insertion.
template <>
struct lanes::Blockwise<64> {
  template <class T, class Address>
  static PYOPS_INLINE Reg<T> load(Address address_of_block) {
    const auto block = [&](int i) PYOPS_INLINE_BODY {
      return _mm_loadu_ps(reinterpret_cast<const float*>(address_of_block(i)));
    };
    __m512 x = _mm512_mask_broadcast_f32x4(_mm512_castps128_ps512(block(0)), 0x00f0, block(1));
    x = _mm512_mask_broadcast_f32x4(x, 0x0f00, block(2));
    return Reg<T>::from(_mm512_mask_broadcast_f32x4(x, 0xf000, block(3)));
  }
};

// A masked permute leaves the other lanes' indices in place, for the second half of a long column.
#define PYOPS_FLOAT_PRIMITIVES(T, suffix)                                                          \
  template <int kLength>                                                                           \
  PYOPS_INLINE Reg<T> permute(const T(&column)[kLength], Reg<Unsigned<T>> index) {                 \
    constexpr int n = Reg<T>::kLanes;                                                              \
    const auto part = [&](int i) { return _mm512_load_##suffix(column + i * n); };                 \
    const __m512i at = integer_bits(index);                                                        \
    if constexpr (kLength == n) {                                                                  \
      return Reg<T>::from(_mm512_permutexvar_##suffix(at, part(0)));                               \
    } else if constexpr (kLength == 2 * n) {                                                       \
      return Reg<T>::from(_mm512_permutex2var_##suffix(part(0), at, part(1)));                     \
    } else {                                                                                       \
      const auto first = ((index & 2 * n) == 0).word, second = ((index & 2 * n) != 0).word;        \
      const auto half = _mm512_mask2_permutex2var_##suffix(part(0), at, first, part(1));           \
      return Reg<T>::from(                                                                         \
          _mm512_mask2_permutex2var_##suffix(part(2), (__m512i)half, second, part(3)));            \
    }                                                                                              \
  }                                                                                                \
  template <int kPlaces = 0>                                                                       \
  PYOPS_INLINE Reg<T> scale_normal(Reg<T> x, Reg<T> rounded) {                                     \
    return Reg<T>::from(_mm512_scalef_##suffix(x.raw, (rounded - kRounder<Reg<T>, kPlaces>).raw)); \
  }                                                                                                \
  template <From kFrom>                                                                            \
  PYOPS_INLINE Reg<T> mantissa(Reg<T> x) {                                                         \
    if constexpr (kFrom == From::kRootHalf) return without_exponent_of<kFrom>(x, x);               \
    return Reg<T>::from(                                                                           \
        _mm512_getmant_##suffix(x.raw, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_zero));                \
  }
PYOPS_FLOAT_PRIMITIVES(float, ps)
PYOPS_FLOAT_PRIMITIVES(double, pd)
#undef PYOPS_FLOAT_PRIMITIVES

}  // namespace pyops::PYOPS_BACKEND
