// Loading one column of short, dense rows as a vector.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

// Shuffles that cross the middle of a 32-byte register are slow, so such a register is treated as
// two of 16 bytes. Other widths have one part.
template <class T>
constexpr size_t kPartLanes = Reg<T>::kLanes / (sizeof(Reg<T>) == 32 ? 2 : 1);

// The even or the odd lanes of a and then b, in each part.
template <size_t kOdd, class T, size_t... i>
PYOPS_INLINE Reg<T> unzip_parts(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  constexpr size_t n = sizeof...(i), m = kPartLanes<T>;
  return shuffle<(i / m * m + (2 * i + kOdd) % m + (i % m < m / 2 ? 0 : n))...>(a, b);
}

// Column kColumn of kLanes dense rows of kLength elements, a power of two. That takes kCount
// vectors from kFirst on, in which each part holds its own share of the rows.
template <class T, int kLength, int kColumn, int kFirst = 0, int kCount = kLength>
PYOPS_INLINE Reg<T> load_column(const char* p) {
  using V = Reg<T>;
  if constexpr (kCount > 1) {
    constexpr int kHalf = kCount / 2;
    return unzip_parts<kColumn / kHalf % 2>(
        load_column<T, kLength, kColumn % kHalf, kFirst, kHalf>(p),
        load_column<T, kLength, kColumn % kHalf, kFirst + kHalf, kHalf>(p),
        std::make_index_sequence<V::kLanes>());
  } else if constexpr (kPartLanes<T> == V::kLanes) {
    return V::load(p + kFirst * sizeof(V));
  } else {
    using Words = Reg<uint64_t>;
    constexpr size_t kPart = kFirst % 2 * 2;
    return bit_cast<T>(shuffle<kPart, kPart + 1, kPart + 4, kPart + 5>(
        Words::load(p + kFirst / 2 * sizeof(V)),
        Words::load(p + (kLength + kFirst) / 2 * sizeof(V))));
  }
}

}  // namespace pyops::PYOPS_BACKEND
