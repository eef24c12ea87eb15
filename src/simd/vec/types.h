// Lane types, and the names that relate one vector type to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#define PYOPS_INLINE inline __attribute__((always_inline))
#define PYOPS_INLINE_BODY __attribute__((always_inline))  // For a lambda.
#define PYOPS_NOINLINE __attribute__((noinline))
#define PYOPS_LIKELY(condition) __builtin_expect(bool(condition), 1)

namespace pyops::PYOPS_BACKEND {

// Storage formats only: load_as and store_as convert them to and from float lanes.
enum class Half : uint16_t {};
enum class BFloat16 : uint16_t {};

template <class T>
constexpr bool kIsFloat = std::is_floating_point_v<T>;

template <size_t kSize>
using UnsignedOfSize = std::conditional_t<
    kSize == 1, uint8_t,
    std::conditional_t<kSize == 2, uint16_t, std::conditional_t<kSize == 4, uint32_t, uint64_t>>>;
template <class T>
using Unsigned = UnsignedOfSize<sizeof(T)>;
template <class T>
using Signed = std::make_signed_t<Unsigned<T>>;

// The type of T's kind that has kSize bytes.
template <class T, size_t kSize>
using Resized = std::conditional_t<
    kIsFloat<T>, std::conditional_t<kSize == 4, float, double>,
    std::conditional_t<std::is_signed_v<T>, std::make_signed_t<UnsignedOfSize<kSize>>,
                       UnsignedOfSize<kSize>>>;
template <class T>
using Wider = Resized<T, sizeof(T) * 2>;
template <class T>
using Narrower = Resized<T, sizeof(T) / 2>;

template <class V>
using Lane = typename V::Lane;
// Masks depend on the size of a lane only, so integer lanes can select among float ones.
template <class V>
using Mask = typename V::Mask;
// As many bytes as V, in lanes of type U.
template <class V, class U>
using With = typename V::template With<U>;
template <class V>
using Bits = With<V, Unsigned<Lane<V>>>;
template <class V>
using Ints = With<V, Signed<Lane<V>>>;

// A parameter of this type takes no part in deduction, so a scalar argument is broadcast.
template <class V>
using Same = typename std::enable_if<true, V>::type;

}  // namespace pyops::PYOPS_BACKEND
