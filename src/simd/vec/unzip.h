// deinterleave in two steps, for code that wants one half only, or that combines the two halves.
//
// settle(unzip(x).lo) is deinterleave(x).lo, and likewise for `hi`. Before `settle` both halves
// have their lanes in one order, which is the back end's own. On 256-bit registers a shuffle is
// much cheaper if it stays within 16 bytes, so there only `settle` crosses over.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

namespace lanes {

template <size_t kFirst, class T, size_t... i>
PYOPS_INLINE Reg<T> alternate_in_halves(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  constexpr size_t n = sizeof...(i), half = n / 2, quarter = n / 4;
  return shuffle<(i / quarter % 2 * n + i / half * half + i % quarter * 2 + kFirst)...>(a, b);
}

template <size_t kSecond, class T, size_t... i>
PYOPS_INLINE Reg<T> interleave_in_halves(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  constexpr size_t n = sizeof...(i), half = n / 2, quarter = n / 4;
  return shuffle<(i % 2 * n + i / half * half + i % half / 2 + kSecond * quarter)...>(a, b);
}

}  // namespace lanes

template <class V>
PYOPS_INLINE Pair<V> unzip(Pair<V> x) {
  if constexpr (!kIsPair<V> && sizeof(V) == 32) {
    return {lanes::alternate_in_halves<0>(x.lo, x.hi, lanes::All<Lane<V>>()),
            lanes::alternate_in_halves<1>(x.lo, x.hi, lanes::All<Lane<V>>())};
  } else {
    return deinterleave(x);
  }
}

template <class V>
PYOPS_INLINE V settle(V x) {
  if constexpr (!kIsPair<V> && sizeof(V) == 32) {
    const auto quarters = bit_cast<uint64_t>(x);
    return bit_cast<Lane<V>>(shuffle<0, 2, 1, 3>(quarters, quarters));
  } else {
    return x;
  }
}

// The inverse of unzip.
template <class V>
PYOPS_INLINE Pair<V> zip(V even, V odd) {
  if constexpr (!kIsPair<V> && sizeof(V) == 32) {
    return {lanes::interleave_in_halves<0>(even, odd, lanes::All<Lane<V>>()),
            lanes::interleave_in_halves<1>(even, odd, lanes::All<Lane<V>>())};
  } else {
    return interleave(even, odd);
  }
}

}  // namespace pyops::PYOPS_BACKEND
