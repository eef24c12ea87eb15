// to_bools<V>(mask): a byte for each lane of V, 1 where the mask is set and 0 elsewhere. V has as
// many lanes as one vector of bytes. The x86 forms spare the shuffle that follows each narrowing.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

using Bools = Vec<uint8_t>;

#if defined(PYOPS_BACKEND_AVX512)

template <class V>
PYOPS_INLINE Bools to_bools(Mask<V> mask) {
  return keep(Mask<Bools>{mask_bits(mask)}, Bools(1));
}

#elif defined(PYOPS_BACKEND_AVX2)

// Each 16-byte half of the result holds the lanes from that half of every register.
template <size_t kLaneSize>
PYOPS_INLINE __m256i pack_halves(RegMask<kLaneSize> mask) {
  return integer_bits(mask.lanes);
}
template <class M>
PYOPS_INLINE __m256i pack_halves(PairMask<M> mask) {
  __m256i low = pack_halves(mask.lo);
  asm volatile("" : "+x"(low));  // Or GCC starts with the last comparison, and loads backward.
  __m256i high = pack_halves(mask.hi);
  asm volatile("" : "+x"(high));
  return _mm256_packs_epi16(low, high);
}

template <class V>
PYOPS_INLINE Bools to_bools(Mask<V> mask) {
  __m256i bytes = pack_halves(mask);
  if constexpr (sizeof(Lane<V>) == 4) {
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  } else if constexpr (sizeof(Lane<V>) > 1) {
    bytes = _mm256_permute4x64_epi64(bytes, 0xd8);
  }
  if constexpr (sizeof(Lane<V>) == 8) {
    const __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    bytes = _mm256_shuffle_epi8(bytes, _mm256_set_m128i(order, order));
  }
  return Bools::from(bytes) & 1;
}

#else

template <class V>
PYOPS_INLINE Bools narrow_to_bytes(V x) {
  if constexpr (sizeof(Lane<V>) == 1) {
    return x;
  } else {
    return narrow_to_bytes(narrow(x));
  }
}

template <class V>
PYOPS_INLINE Bools to_bools(Mask<V> mask) {
  return narrow_to_bytes(keep(mask, ~Bits<V>(0))) & 1;
}

#endif

}  // namespace pyops::PYOPS_BACKEND
