// Sums of 8-, 16- and 32-bit integers, in 64 bits.
#include "kernels/reduce/folds.h"

namespace pyops::PYOPS_BACKEND {
namespace {

// The sum of each two neighbouring lanes, in a lane as wide as both.
template <class U>
PYOPS_INLINE Reg<Wider<U>> add_neighbours(Reg<U> x) {
  const Reg<Wider<U>> both = bit_cast<Wider<U>>(x);
  return (both & std::numeric_limits<U>::max()) + (both >> 8 * sizeof(U));
}

template <class U>
PYOPS_INLINE Reg<uint64_t> in_words(Reg<U> x) {
  if constexpr (sizeof(U) == 8) {
    return x;
  } else {
    return in_words(add_neighbours(x));
  }
}

template <class S>
struct IntegerSum : SingleState<uint64_t> {
  using Source = S;
  using U = Unsigned<S>;
  using Elements = Reg<U>;
  // Inverting the sign bit makes an element unsigned, and this much greater.
  static constexpr U kBias = U(std::numeric_limits<S>::min());
  // 16 bits hold the sum of two bytes from each of this many vectors.
  static constexpr int64_t kStretch = 128;

  explicit IntegerSum(const Order&) {}

  static PYOPS_INLINE V lift(V x) { return x; }
  static PYOPS_INLINE V combine(V a, V b) { return a + b; }

  static PYOPS_INLINE V row(const char* data, int64_t count) {
    const int64_t whole = count / Elements::kLanes, rest = count % Elements::kLanes;
    V total = 0;
    for (int64_t i = 0; i < whole;) {
      Reg<Wider<U>> sums = 0;
#pragma GCC unroll 4
      for (int64_t left = whole - i < kStretch ? whole - i : kStretch; left > 0; --left, ++i) {
        sums = sums + add_neighbours(Elements::load(data + i * sizeof(Elements)) ^ kBias);
      }
      total = total + in_words(sums);
    }
    if (rest) total = total + in_words(LastVector<Elements>{count - rest, rest}.load(data) ^ kBias);
    // The last vector's padding took the bias too.
    return fold_lanes<IntegerSum>(total) - uint64_t(whole + (rest > 0)) * Elements::kLanes * kBias;
  }
};

template <class S>
const Reducer* reducer_of(bool is_signed) {
  return is_signed ? &FoldKernels<IntegerSum<S>>::kReducer
                   : &FoldKernels<IntegerSum<Unsigned<S>>>::kReducer;
}

const Reducer* reducer(int size, bool is_signed) {
  return (size == 1   ? reducer_of<int8_t>
          : size == 2 ? reducer_of<int16_t>
                      : reducer_of<int32_t>)(is_signed);
}

}  // namespace

extern const IntegerSumKernels integer_sum_kernels = {Backend::PYOPS_BACKEND, reducer};

}  // namespace pyops::PYOPS_BACKEND
