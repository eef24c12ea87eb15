// The portable back end: 16-byte vectors in plain C++, for any CPU.
#pragma once

namespace pyops::PYOPS_BACKEND {
constexpr int kRegisterBytes = 16;
// fma() is still exact here, but may be a slow library call, so fast paths stand aside for SLEEF.
constexpr bool kFastFma = false;
constexpr bool kHardwareHalf = false;
template <class T>
constexpr int kPermutedRows = 0;
}  // namespace pyops::PYOPS_BACKEND

#include <cmath>

#include "vec/convert.h"
#include "vec/lane_mask.h"
#include "vec/shuffle.h"

namespace pyops::PYOPS_BACKEND {

template <class T>
using Vec = Reg<T>;

template <size_t kLaneSize>
PYOPS_INLINE bool any(RegMask<kLaneSize> mask) {
  const Reg<uint64_t> words = bit_cast<uint64_t>(mask.lanes);
  return (words[0] | words[1]) != 0;
}
template <size_t kLaneSize>
PYOPS_INLINE bool all(RegMask<kLaneSize> mask) {
  return !any(~mask);
}
// Bit i is lane i.
template <size_t kLaneSize>
PYOPS_INLINE uint64_t mask_bits(RegMask<kLaneSize> mask) {
  uint64_t bits = 0;
  for (int i = 0; i < mask.kLanes; ++i) bits |= uint64_t(mask.lanes[i] & 1) << i;
  return bits;
}

template <class T>
PYOPS_INLINE Reg<T> fma(Reg<T> a, Same<Reg<T>> b, Same<Reg<T>> c) {
  for (int i = 0; i < a.kLanes; ++i) a.raw[i] = std::fma(a[i], b[i], c[i]);
  return a;
}

#define PYOPS_LANE_BY_LANE(name, function)                        \
  template <class T>                                              \
  PYOPS_INLINE Reg<T> name(Reg<T> x) {                            \
    for (int i = 0; i < x.kLanes; ++i) x.raw[i] = function(x[i]); \
    return x;                                                     \
  }
PYOPS_LANE_BY_LANE(sqrt, std::sqrt)
PYOPS_LANE_BY_LANE(floor, std::floor)
PYOPS_LANE_BY_LANE(ceil, std::ceil)
PYOPS_LANE_BY_LANE(trunc, std::trunc)
PYOPS_LANE_BY_LANE(rint, std::nearbyint)
#undef PYOPS_LANE_BY_LANE

}  // namespace pyops::PYOPS_BACKEND
