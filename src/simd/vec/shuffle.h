// Moving lanes within and between vectors.
#pragma once

#include "vec/register.h"

#include "vec/pair.h"

namespace pyops::PYOPS_BACKEND {

// Lane i of the result is lane kIndex[i] of a followed by b.
template <size_t... kIndex, class T>
PYOPS_INLINE Reg<T> shuffle(Reg<T> a, Reg<T> b) {
#ifdef __clang__
  return Reg<T>::from(__builtin_shufflevector(a.raw, b.raw, kIndex...));
#else
  return Reg<T>::from(__builtin_shuffle(a.raw, b.raw, typename Bits<Reg<T>>::Raw{kIndex...}));
#endif
}

namespace lanes {

template <class T, size_t... i>
PYOPS_INLINE Pair<Reg<T>> interleave(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  constexpr size_t n = sizeof...(i);
  return {shuffle<(i / 2 + i % 2 * n)...>(a, b), shuffle<(n / 2 + i / 2 + i % 2 * n)...>(a, b)};
}
template <class T, size_t... i>
PYOPS_INLINE Pair<Reg<T>> deinterleave(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  return {shuffle<(2 * i)...>(a, b), shuffle<(2 * i + 1)...>(a, b)};
}
template <class T, size_t... i>
PYOPS_INLINE Reg<T> reverse(Reg<T> x, std::index_sequence<i...>) {
  return shuffle<(sizeof...(i) - 1 - i)...>(x, x);
}
template <int kCount, class T, size_t... i>
PYOPS_INLINE Reg<T> slide(Reg<T> a, Reg<T> b, std::index_sequence<i...>) {
  return shuffle<(i + kCount)...>(a, b);
}
template <int kCount, class T, size_t... i>
PYOPS_INLINE Reg<T> swap(Reg<T> x, std::index_sequence<i...>) {
  return shuffle<(i ^ kCount)...>(x, x);
}

template <class T>
using All = std::make_index_sequence<Reg<T>::kLanes>;

}  // namespace lanes

// a0 b0 a1 b1 ...
template <class T>
PYOPS_INLINE Pair<Reg<T>> interleave(Reg<T> a, Reg<T> b) {
  return lanes::interleave(a, b, lanes::All<T>());
}
template <class V>
PYOPS_INLINE Pair<Pair<V>> interleave(Pair<V> a, Pair<V> b) {
  return {interleave(a.lo, b.lo), interleave(a.hi, b.hi)};
}

// The even lanes of x in `lo`, the odd ones in `hi`.
template <class T>
PYOPS_INLINE Pair<Reg<T>> deinterleave(Pair<Reg<T>> x) {
  return lanes::deinterleave(x.lo, x.hi, lanes::All<T>());
}
template <class V>
PYOPS_INLINE Pair<Pair<V>> deinterleave(Pair<Pair<V>> x) {
  const Pair<V> first = deinterleave(x.lo), second = deinterleave(x.hi);
  return {{first.lo, second.lo}, {first.hi, second.hi}};
}

template <class T>
PYOPS_INLINE Reg<T> reverse(Reg<T> x) {
  return lanes::reverse(x, lanes::All<T>());
}
template <class V>
PYOPS_INLINE Pair<V> reverse(Pair<V> x) {
  return {reverse(x.hi), reverse(x.lo)};
}

// One vector of a followed by b, from lane kCount on: 0 gives a, and kLanes gives b.
template <int kCount, class T>
PYOPS_INLINE Reg<T> slide(Reg<T> a, Reg<T> b) {
  return lanes::slide<kCount>(a, b, lanes::All<T>());
}
template <int kCount, class V>
PYOPS_INLINE Pair<V> slide(Pair<V> a, Pair<V> b) {
  if constexpr (kCount <= V::kLanes) {
    return {slide<kCount>(a.lo, a.hi), slide<kCount>(a.hi, b.lo)};
  } else {
    return {slide<kCount - V::kLanes>(a.hi, b.lo), slide<kCount - V::kLanes>(b.lo, b.hi)};
  }
}

// Exchanges each kCount lanes, a power of two, with their neighbours.
template <int kCount, class T>
PYOPS_INLINE Reg<T> swap_lanes(Reg<T> x) {
  return lanes::swap<kCount>(x, lanes::All<T>());
}

// Combines all lanes into one, as a tree: lane i with lane i + kLanes / 2, and so on down.
// `combine` is commutative, and takes vectors of any width.
template <class V, class Combine, int kCount = V::kLanes>
PYOPS_INLINE Lane<V> fold(V x, Combine combine) {
  if constexpr (kIsPair<V>) {
    return fold(combine(x.lo, x.hi), combine);
  } else if constexpr (kCount == 1) {
    return x[0];
  } else {
    return fold<V, Combine, kCount / 2>(combine(x, swap_lanes<kCount / 2>(x)), combine);
  }
}

}  // namespace pyops::PYOPS_BACKEND
