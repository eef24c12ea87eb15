// Masks for ISAs that keep them in vector registers: each lane is all ones or all zeros.
// The ISA header adds any(), all() and mask_bits().
#pragma once

#include "vec/register.h"

namespace pyops::PYOPS_BACKEND {

template <size_t kLaneSize>
struct RegMask {
  using Lanes = Reg<std::make_signed_t<UnsignedOfSize<kLaneSize>>>;
  static constexpr int kLanes = Lanes::kLanes;

  Lanes lanes;

  template <class T>
  static PYOPS_INLINE RegMask equal(Reg<T> a, Reg<T> b) {
    return {Lanes::from(a.raw == b.raw)};
  }
  template <class T>
  static PYOPS_INLINE RegMask not_equal(Reg<T> a, Reg<T> b) {
    return {Lanes::from(a.raw != b.raw)};
  }
  template <class T>
  static PYOPS_INLINE RegMask less(Reg<T> a, Reg<T> b) {
    return {Lanes::from(a.raw < b.raw)};
  }
  template <class T>
  static PYOPS_INLINE RegMask less_equal(Reg<T> a, Reg<T> b) {
    return {Lanes::from(a.raw <= b.raw)};
  }

  friend PYOPS_INLINE RegMask operator&(RegMask a, RegMask b) { return {a.lanes & b.lanes}; }
  friend PYOPS_INLINE RegMask operator|(RegMask a, RegMask b) { return {a.lanes | b.lanes}; }
  friend PYOPS_INLINE RegMask operator^(RegMask a, RegMask b) { return {a.lanes ^ b.lanes}; }
  friend PYOPS_INLINE RegMask operator~(RegMask a) { return {~a.lanes}; }
};

// `mask ? yes : no`, lane by lane.
template <class T>
PYOPS_INLINE Reg<T> select(Mask<Reg<T>> mask, Reg<T> yes, Same<Reg<T>> no) {
  const Reg<T> chosen = bit_cast<T>(mask.lanes);
  return (yes & chosen) | (no & ~chosen);
}

// `mask ? x : 0`.
template <class T>
PYOPS_INLINE Reg<T> keep(Mask<Reg<T>> mask, Reg<T> x) {
  return x & bit_cast<T>(mask.lanes);
}

}  // namespace pyops::PYOPS_BACKEND
