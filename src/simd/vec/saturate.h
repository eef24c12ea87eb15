// Narrowing with saturation.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

// Each int32 lane as the nearest int8.
PYOPS_INLINE Reg<int8_t> saturate_to_bytes(Pair<Pair<Reg<int32_t>>> x) {
  // The x86 packs work within each 128 bits, which leaves groups of four to put back in order.
#if defined(PYOPS_BACKEND_AVX512)
  const __m512i bytes =
      _mm512_packs_epi16(_mm512_packs_epi32(integer_bits(x.lo.lo), integer_bits(x.lo.hi)),
                         _mm512_packs_epi32(integer_bits(x.hi.lo), integer_bits(x.hi.hi)));
  const Reg<int32_t> groups = Reg<int32_t>::from(bytes);
  return bit_cast<int8_t>(
      shuffle<0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15>(groups, groups));
#elif defined(PYOPS_BACKEND_AVX2)
  const __m256i bytes =
      _mm256_packs_epi16(_mm256_packs_epi32(integer_bits(x.lo.lo), integer_bits(x.lo.hi)),
                         _mm256_packs_epi32(integer_bits(x.hi.lo), integer_bits(x.hi.hi)));
  const Reg<int32_t> groups = Reg<int32_t>::from(bytes);
  return bit_cast<int8_t>(shuffle<0, 4, 1, 5, 2, 6, 3, 7>(groups, groups));
#else
  return narrow(narrow(clamp(x, -128, 127)));
#endif
}

}  // namespace pyops::PYOPS_BACKEND
