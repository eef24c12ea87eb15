// floor_divide, remainder and fmod of integers.
//
// No back end has a vector integer division, so they divide as floats. While the operands leave a
// few bits of the float spare, a quotient that is not an integer cannot round to one, in any mode.
// A vector with a larger operand, or with one that warns, goes element by element.
#pragma once

#include "elementwise/kernels/loop_list.h"
#include "math/exact.h"

namespace pyops::PYOPS_BACKEND {

template <class F, class T>
struct DivisionStep : CostlyStep {
  using V = Vec<std::conditional_t<sizeof(T) <= 2, float, double>>;
  using I = Ints<V>;
  static constexpr int kLanes = V::kLanes;
  static constexpr bool kQuotient = std::is_same_v<F, FloorDivide>;
  static constexpr bool kFloors = !std::is_same_v<F, Fmod> && std::is_signed_v<T>;
  static constexpr T kLeast = std::numeric_limits<T>::min();

  static PYOPS_INLINE int step(char* first, char* second, char* out) {
    const I a = load_as<I>(reinterpret_cast<const T*>(first));
    const I b = load_as<I>(reinterpret_cast<const T*>(second));
    if (!PYOPS_LIKELY(!any(is_rare(a, b)))) {
      char* const data[] = {first, second, out};
      return one_by_one(data, kLanes, 0);
    }
    const V x = to_float(a), y = to_float(b), q = kFloors ? floor(x / y) : trunc(x / y);
    store_as(reinterpret_cast<T*>(out), to_integer(kQuotient ? q : fma(-q, y, x)));
    return 0;
  }

  static PYOPS_NOINLINE int walk(char* const* data, int64_t count, const ptrdiff_t* strides) {
    const char *first = data[0], *second = data[1];
    char* const out = data[2];
    const ptrdiff_t steps[] = {strides[0], strides[1], strides[2]};
    int flags = 0;
    for (int64_t i = 0; i < count; ++i) {
      const T a = load_scalar<T>(first + i * steps[0]), b = load_scalar<T>(second + i * steps[1]);
      store_scalar(out + i * steps[2], divide(a, b, flags));
    }
    return flags;
  }

  static int one_by_one(char* const* data, int64_t count, unsigned) {
    static constexpr ptrdiff_t kStrides[] = {sizeof(T), sizeof(T), sizeof(T)};
    return walk(data, count, kStrides);
  }

 private:
  static PYOPS_INLINE Mask<V> is_rare(I a, I b) {
    if constexpr (sizeof(T) == 8) {
      constexpr int kBits = 50;
      constexpr int64_t kOffset = std::is_signed_v<T> ? int64_t(1) << (kBits - 1) : 0;
      return (b == 0) | (bit_cast<uint64_t>((a + kOffset) | (b + kOffset)) >> kBits != 0);
    } else if constexpr (kQuotient && std::is_signed_v<T>) {
      return (b == 0) | ((a == kLeast) & (b == -1));
    } else {
      return b == 0;
    }
  }

  // AVX2 has no conversions between 64-bit integers and doubles.
  static PYOPS_INLINE V to_float(I n) {
    return from_bits<V>(n + signed_bits_of(V(kRounder<V>))) - kRounder<V>;
  }
  static PYOPS_INLINE I to_integer(V x) {
    return signed_bits_of(x + kRounder<V>) - signed_bits_of(V(kRounder<V>));
  }

  // With NumPy's answers where C's operators would trap.
  static PYOPS_INLINE T divide(T a, T b, int& flags) {
    if (b == 0) {
      flags |= FE_DIVBYZERO;
      return 0;
    }
    if (std::is_signed_v<T> && b == T(-1) && a == kLeast) {
      if (kQuotient) flags |= FE_OVERFLOW;
      return kQuotient ? kLeast : 0;
    }
    const T quotient = a / b, rest = a % b;
    if constexpr (kFloors) {
      const bool rounded_up = (rest != 0) & ((rest ^ b) < 0);
      return kQuotient ? quotient - rounded_up : rest + (rounded_up ? b : 0);
    } else {
      return kQuotient ? quotient : rest;
    }
  }
};

// By one divisor d, floor(x / d) is the floor of (x + 1/2) (1 / d), or of (x - 1/2) (1 / d) if d is
// negative: that is at least 1 / (2 d) from an integer, and far less than that is lost to rounding.
// Each float lane holds several elements, which it takes in turn.
template <class T>
int floor_divide_block(char* const* data, int64_t count, unsigned repeated) {
  using Step = DivisionStep<FloorDivide, T>;
  using V = typename Step::V;
  using U = Bits<V>;
  constexpr Loop::Block general = uniform_block<Step, 2, sizeof(T)>();
  const T divisor = repeated & 2 ? load_scalar<T>(data[1]) : 0;
  if (divisor == 0 || divisor == T(-1)) return general(data, count, repeated);

  constexpr int kWidth = 8 * sizeof(T), kLaneWidth = 8 * sizeof(Lane<V>);
  constexpr Lane<U> kField = Unsigned<T>(-1), kSign = Unsigned<T>(Step::kLeast);
  const V inverse = 1 / Lane<V>(divisor), half = abs(inverse) * 0.5;
  const int64_t whole = count * sizeof(T) / sizeof(V) * sizeof(V);
  const char* const in = data[0];
  char* const out = data[2];
  for (int64_t at = 0; at < whole; at += sizeof(V)) {
    const U packed = U::load(in + at);
    U quotients = 0;
#pragma GCC unroll 4
    for (int shift = 0; shift < kLaneWidth; shift += kWidth) {
      const U biased = (packed >> shift & kField) ^ (bits_of(V(kRounder<V>)) | kSign);
      const V x = from_bits<V>(biased) - (kRounder<V> + kSign);
      quotients = quotients | (bits_of(floor(fma(x, inverse, half)) + kRounder<V>) & kField)
                                  << shift;
    }
    quotients.store(out + at);
  }
  char* const rest[] = {data[0] + whole, data[1], data[2] + whole};
  return general(rest, count - whole / sizeof(T), repeated);
}

template <class F, class T>
constexpr Loop division_loop() {
  // Without signs, the two remainders are one.
  constexpr bool kAsFmod = std::is_same_v<F, Remainder> && std::is_unsigned_v<T>;
  using Step = DivisionStep<std::conditional_t<kAsFmod, Fmod, F>, T>;
  Loop loop = make_loop<T, T, T>(2, Step::one_by_one, false, false);
  if constexpr (kFastFma) loop = step_loop<Step, 2, T, T, T>(false);
  if constexpr (kFastFma && Step::kQuotient && sizeof(T) < 8) loop.block = floor_divide_block<T>;
  loop.walk = Step::walk;
  return loop;
}

}  // namespace pyops::PYOPS_BACKEND
