// Conversions between types, and other moves of bytes. pyops/_fuse/kernels.py composes the rest
// from these: float16 goes through float32, and complex through its parts' type.
#include <cfenv>

#include "elementwise/kernels/steps.h"
#include "fuse/kernels/table.h"

namespace pyops::PYOPS_BACKEND {
namespace {

// Vec<T> has a fixed width, and a cast keeps the number of lanes instead.
template <class T, int kLanes>
struct LanesOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
};

template <class To, class From>
struct Between {
  static constexpr int kLanes =
      kRegisterBytes / (sizeof(To) > sizeof(From) ? sizeof(To) : sizeof(From));
  template <class T>
  using Lanes = typename LanesOf<T, kLanes>::Type;
  using In = Lanes<From>;
  using Out = Lanes<To>;
};

// Runs C::convert(In, int& flags) -> Out.
template <class C>
struct CastStep {
  static constexpr int kLanes = C::kLanes;

  static PYOPS_INLINE int step(const char* in, char* out) {
    int flags = 0;
    store_scalar(out, C::convert(load_scalar<typename C::In>(in), flags));
    return flags;
  }
};

template <class C>
constexpr Loop::Block kCast = kStepBlock<CastStep<C>, 1, sizeof(typename C::In) / C::kLanes,
                                         sizeof(typename C::Out) / C::kLanes>;

// For elements that are each kParts of C's lanes.
template <class C, int kParts>
int in_parts(char* const* data, int64_t count, unsigned repeated) {
  return kCast<C>(data, count * kParts, repeated);
}

template <class Lanes>
PYOPS_INLINE bool any_set(Lanes mask) {
  Reg<uint8_t> bytes = uint8_t(0);
  __builtin_memcpy(&bytes, &mask, sizeof mask);
  return any(bytes != 0);
}

template <class To, class From>
struct Plain : Between<To, From> {
  using typename Between<To, From>::In;
  using typename Between<To, From>::Out;
  static PYOPS_INLINE Out convert(In x, int&) {
    if constexpr (sizeof(To) > 2 * sizeof(From) || (kIsFloat<To> && sizeof(From) < 4)) {
      // The compiler would convert these lane by lane.
      return load_as<Reg<To>>(reinterpret_cast<const From*>(&x)).raw;
    } else {
      return __builtin_convertvector(x, Out);
    }
  }
};

// Any byte but 0 is true.
template <class To>
struct FromBool : Between<To, uint8_t> {
  static PYOPS_INLINE auto convert(typename Between<To, uint8_t>::In x, int& flags) {
    return Plain<To, uint8_t>::convert(decltype(x)(x != 0) & 1, flags);
  }
};

// CPUs disagree on floats that do not fit. Here they saturate, NaN gives 0, and both are invalid.
template <class To, class From>
struct Truncated : Between<To, From> {
  using typename Between<To, From>::In;
  using typename Between<To, From>::Out;
  using Flags = typename Between<To, From>::template Lanes<Signed<To>>;
  static constexpr To kMin = std::numeric_limits<To>::min(), kMax = std::numeric_limits<To>::max();

  static PYOPS_INLINE Out convert(In x, int& flags) {
    const From low = From(kMin), high = From(kMax / 2 + 1) * 2;
    const auto fits = ((x > low - 1) | (x == low)) & (x < high);
    const Out y = __builtin_convertvector(fits ? x : In{}, Out);
    if (PYOPS_LIKELY(!any_set(~fits))) return y;
    flags |= FE_INVALID;
    const Out above = __builtin_convertvector(x >= high, Flags) ? Out{} + kMax : y;
    return __builtin_convertvector(x < low, Flags) ? Out{} + kMin : above;
  }
};

template <class To, class From>
constexpr FuseKernel cast(char from, char to) {
  const pyops_fuse_kernel label = {"cast", {from, to}};
  if constexpr (std::is_same_v<From, bool>) {
    return {label, true, kCast<FromBool<To>>};
  } else if constexpr (kIsFloat<From> && !kIsFloat<To>) {
    return {label, false, kCast<Truncated<To, From>>};
  } else if constexpr (kIsFloat<To>) {
    return {label, true, kCast<Plain<To, From>>};
  } else if constexpr (sizeof(To) <= sizeof(From)) {  // No sign makes a difference to the bits.
    return {label, true, kCast<Plain<Unsigned<To>, Unsigned<From>>>};
  } else {
    return {label, true, kCast<Plain<Resized<From, sizeof(To)>, From>>};
  }
}

// The odd neighbour of an inexact result, which then rounds to float16 as the double would.
struct RoundToOdd : Between<float, double> {
  static PYOPS_INLINE Out convert(In x, int&) {
    const Out nearest = __builtin_convertvector(x, Out);
    const In back = __builtin_convertvector(nearest, In);
    const auto beyond = __builtin_convertvector(x > 0 ? back > x : back < x, Lanes<int32_t>);
    const auto inexact = __builtin_convertvector(back != x, Lanes<int32_t>);
    return Out((Lanes<int32_t>(nearest) + beyond) | (inexact & 1));
  }
};

struct FromHalf : Between<float, uint16_t> {
  static PYOPS_INLINE Out convert(In x, int&) {
    return load_as<Reg<float>>(reinterpret_cast<const Half*>(&x)).raw;
  }
};

struct ToHalf : Between<uint16_t, float> {
  static PYOPS_INLINE Out convert(In x, int& flags) {
    const Reg<float> value = Reg<float>::from(x), size = abs(value);
    if (any((size >= 65520.0f) & (size <= std::numeric_limits<float>::max()))) flags |= FE_OVERFLOW;
    Half halves[kLanes];
    store_as(halves, value);
    return load_scalar<Out>(halves);
  }
};

template <class T>
struct ToComplex {
  using In = Reg<T>;
  using Out = Pair<Reg<T>>;
  static constexpr int kLanes = In::kLanes;
  static PYOPS_INLINE Out convert(In x, int&) { return interleave(x, In(0)); }
};

template <class T, bool kImaginary>
struct PartOfComplex {
  using In = Pair<Reg<T>>;
  using Out = Reg<T>;
  static constexpr int kLanes = Out::kLanes;
  static PYOPS_INLINE Out convert(In x, int&) {
    return kImaginary ? deinterleave(x).hi : deinterleave(x).lo;
  }
};

template <int kSize>
struct Swapped : Between<uint8_t, uint8_t> {
  static PYOPS_INLINE Out convert(In x, int&) {
    return lanes::swap<kSize - 1>(Reg<uint8_t>::from(x), lanes::All<uint8_t>()).raw;
  }
};

template <int kSize>
int copy(char* const* data, int64_t count, unsigned) {
  __builtin_memmove(data[1], data[0], count * kSize);
  return 0;
}

// clang-format off
#define PYOPS_CASTS(From, code)                                                                   \
  cast<int8_t, From>(code, 'b'), cast<int16_t, From>(code, 'h'), cast<int32_t, From>(code, 'i'),  \
  cast<int64_t, From>(code, 'l'), cast<uint8_t, From>(code, 'B'), cast<uint16_t, From>(code, 'H'),\
  cast<uint32_t, From>(code, 'I'), cast<uint64_t, From>(code, 'L'), cast<float, From>(code, 'f'), \
  cast<double, From>(code, 'd')

// Copies and swaps are listed under one type of each size.
constexpr FuseKernel kKernels[] = {
  PYOPS_CASTS(bool, '?'), PYOPS_CASTS(float, 'f'), PYOPS_CASTS(double, 'd'),
  PYOPS_CASTS(int8_t, 'b'), PYOPS_CASTS(int16_t, 'h'), PYOPS_CASTS(int32_t, 'i'),
  PYOPS_CASTS(int64_t, 'l'), PYOPS_CASTS(uint8_t, 'B'), PYOPS_CASTS(uint16_t, 'H'),
  PYOPS_CASTS(uint32_t, 'I'), PYOPS_CASTS(uint64_t, 'L'),
  {{"cast", "ef"}, false, kCast<FromHalf>},
  {{"cast", "fe"}, false, kCast<ToHalf>},
  {{"cast", "fF"}, true, kCast<ToComplex<float>>},
  {{"cast", "dD"}, true, kCast<ToComplex<double>>},
  {{"cast", "FD"}, true, in_parts<Plain<double, float>, 2>},
  {{"cast", "DF"}, true, in_parts<Plain<float, double>, 2>},
  {{"round_to_odd", "df"}, false, kCast<RoundToOdd>},
  {{"real", "Ff"}, true, kCast<PartOfComplex<float, false>>},
  {{"real", "Dd"}, true, kCast<PartOfComplex<double, false>>},
  {{"imag", "Ff"}, true, kCast<PartOfComplex<float, true>>},
  {{"imag", "Dd"}, true, kCast<PartOfComplex<double, true>>},
  {{"swap", "HH"}, true, in_parts<Swapped<2>, 2>},
  {{"swap", "II"}, true, in_parts<Swapped<4>, 4>},
  {{"swap", "LL"}, true, in_parts<Swapped<8>, 8>},
  {{"swap", "FF"}, true, in_parts<Swapped<4>, 8>},
  {{"swap", "DD"}, true, in_parts<Swapped<8>, 16>},
  {{"copy", "BB"}, true, copy<1>},
  {{"copy", "HH"}, true, copy<2>},
  {{"copy", "II"}, true, copy<4>},
  {{"copy", "LL"}, true, copy<8>},
  {{"copy", "FF"}, true, copy<8>},
  {{"copy", "DD"}, true, copy<16>},
};
// clang-format on

}  // namespace

extern const FuseKernelTable cast_kernels = {Backend::PYOPS_BACKEND, kKernels,
                                             sizeof kKernels / sizeof *kKernels};

}  // namespace pyops::PYOPS_BACKEND
