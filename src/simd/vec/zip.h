// The inverse of unzip: interleaves two vectors whose lanes are in unzip's order.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

namespace lanes {

template <size_t kSecond, class T, size_t... i>
PYOPS_INLINE Reg<T> interleave_in_halves(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  constexpr size_t n = sizeof...(i), half = n / 2, quarter = n / 4;
  return shuffle<(i % 2 * n + i / half * half + i % half / 2 + kSecond * quarter)...>(a, b);
}

}  // namespace lanes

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
