// Loads and stores of part of a vector, and of elements that are narrower than its lanes.
// None touches a byte beyond the elements that it names, and none needs alignment.
#pragma once

#include "vec/convert.h"
#include "vec/sizes.h"

namespace pyops::PYOPS_BACKEND {

// Copies up to 2 * kStep bytes in two overlapping moves, without calling memcpy.
template <size_t kStep>
PYOPS_INLINE void copy_short(void* to, const void* from, size_t bytes) {
  if (bytes >= kStep) {
    __builtin_memcpy(to, from, kStep);
    __builtin_memcpy(static_cast<char*>(to) + bytes - kStep,
                     static_cast<const char*>(from) + bytes - kStep, kStep);
  } else if constexpr (kStep > 1) {
    copy_short<kStep / 2>(to, from, bytes);
  }
}

// The first `count` lanes (0 to kLanes) from memory, and the rest from `fill`.
template <class V>
PYOPS_INLINE V load_partial(const void* p, size_t count, V fill) {
  copy_short<sizeof(V) / 2>(&fill, p, count * sizeof(Lane<V>));
  return fill;
}

template <class V>
PYOPS_INLINE void store_partial(void* p, size_t count, V x) {
  copy_short<sizeof(V) / 2>(p, &x, count * sizeof(Lane<V>));
}

template <class T>
PYOPS_INLINE T load_scalar(const void* p) {
  T value;
  __builtin_memcpy(&value, p, sizeof value);
  return value;
}

template <class T>
PYOPS_INLINE void store_scalar(void* p, T value) {
  __builtin_memcpy(p, &value, sizeof value);
}

// As __builtin_prefetch numbers them.
enum class Cache { kFirst = 3, kSecond = 2 };

// Prefetches the kBytes that lie `distance` after `p`, for a loop whose loads are out of order.
template <int kBytes, Cache kInto = Cache::kFirst>
PYOPS_INLINE void read_ahead(const char* p, int64_t distance = 2048) {
#pragma GCC unroll 16
  for (int i = 0; i < kBytes; i += kCacheLine) __builtin_prefetch(p + distance + i, 0, int(kInto));
}

// An ISA with registers of more than 16 bytes specialises this for 16, 32, ... (see load_low).
template <size_t kBytes>
struct LowBlock;

// A register that starts with kBytes bytes from memory. The rest of it is zero.
template <class T, size_t kBytes>
PYOPS_INLINE Reg<T> load_low(const void* p) {
  if constexpr (kBytes == kRegisterBytes) {
    return Reg<T>::load(p);
  } else if constexpr (kBytes <= 8) {
    using Word = UnsignedOfSize<kBytes>;
    return Reg<T>::from(typename Reg<Word>::Raw{load_scalar<Word>(p)});
  } else {
    return Reg<T>::from(LowBlock<kBytes>::load(p));
  }
}

template <class S>
constexpr bool kIsShortFloat = std::is_same_v<S, Half> || std::is_same_v<S, BFloat16>;

// The first quarter of a register of bytes, in lanes of 4 bytes.
template <class T>
PYOPS_INLINE Reg<Wider<Wider<T>>> widen_quarter(Reg<T> x) {
  return widen(widen(x).lo).lo;
}

// The low lanes of x, widened or narrowed until they have kSize bytes each.
template <size_t kSize, class T>
PYOPS_INLINE auto resize_low(Reg<T> x) {
  if constexpr (sizeof(T) == 1 && kSize >= 4) {
    return resize_low<kSize>(widen_quarter(x));
  } else if constexpr (sizeof(T) < kSize) {
    return resize_low<kSize>(widen(x).lo);
  } else if constexpr (sizeof(T) > kSize) {
    return resize_low<kSize>(narrow(Pair<Reg<T>>(x, x)));
  } else {
    return x;
  }
}

// V::kLanes elements of type S, no wider than V's lanes, each converted as by a C cast.
template <class V, class S>
PYOPS_INLINE V load_as(const S* p) {
  using T = Lane<V>;
  static_assert(sizeof(S) <= sizeof(T));
  if constexpr (kIsPair<V>) {
    using Part = decltype(V::lo);
    return {load_as<Part>(p), load_as<Part>(p + Part::kLanes)};
  } else if constexpr (kIsShortFloat<S>) {
    // A type that depends on V lets the call find an ISA's own from_half, which is declared later.
    const With<V, uint16_t> bits = load_low<uint16_t, V::kLanes * 2>(p);
    return resize_low<sizeof(T)>(
        (std::is_same_v<S, Half> ? from_half(bits) : from_bfloat16(bits)).lo);
  } else {
    const auto wide = resize_low<sizeof(T)>(load_low<S, V::kLanes * sizeof(S)>(p));
    if constexpr (std::is_unsigned_v<S> && sizeof(S) < sizeof(T)) {
      return convert<T>(bit_cast<Signed<T>>(wide));  // Signed lanes convert faster.
    } else {
      return convert<T>(wide);
    }
  }
}

// Floats round to a narrower float type (float lanes only, for the 16-bit ones); integers lose
// their high bits.
template <class S, class V>
PYOPS_INLINE void store_as(S* p, V x) {
  static_assert(sizeof(S) <= sizeof(Lane<V>));
  if constexpr (kIsPair<V>) {
    store_as(p, x.lo);
    store_as(p + V::kLanes / 2, x.hi);
  } else if constexpr (kIsShortFloat<S>) {
    const Pair<V> both(x, x);
    const Reg<uint16_t> bits = std::is_same_v<S, Half> ? to_half(both) : to_bfloat16(both);
    __builtin_memcpy(p, &bits.raw, V::kLanes * sizeof(S));
  } else {
    static_assert(kIsFloat<S> == kIsFloat<Lane<V>>);
    const auto low = resize_low<sizeof(S)>(x);
    __builtin_memcpy(p, &low.raw, V::kLanes * sizeof(S));
  }
}

// As load_as, for `count` elements (0 to kLanes). The other lanes take `fill`.
template <class V, class S>
PYOPS_INLINE V load_partial_as(const S* p, size_t count, Same<S> fill) {
  if constexpr (std::is_same_v<S, Lane<V>>) {
    return load_partial(p, count, V(fill));
  } else {
    S padded[V::kLanes];
    for (S& element : padded) element = fill;
    copy_short<sizeof padded / 2>(padded, p, count * sizeof(S));
    return load_as<V>(padded);
  }
}

template <class S, class V>
PYOPS_INLINE void store_partial_as(S* p, size_t count, V x) {
  if constexpr (std::is_same_v<S, Lane<V>>) {
    store_partial(p, count, x);
  } else {
    S padded[V::kLanes];
    store_as(padded, x);
    copy_short<sizeof padded / 2>(p, padded, count * sizeof(S));
  }
}

}  // namespace pyops::PYOPS_BACKEND
