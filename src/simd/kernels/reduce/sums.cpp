// Sums and means of floats: the steps before and after the adding, and the table of kernels.
#include "kernels/reduce/ordered_sum.h"
#include "math/bits.h"

namespace pyops::PYOPS_BACKEND {
namespace {

template <class T>
struct FloatSums {
  using V = Reg<T>;

  // As in NumPy, a sum starts from +0, so it is never -0.
  static void total(const char* sums, char* out, int64_t count) {
    for_each_vector<V>(count, [&](auto where) { where.store(out, where.load(sums) + T(0)); });
  }

  static bool mean(const char* sums, const char* counts, int64_t length, char* out, int64_t count) {
    bool empty = false;
    for_each_vector<V>(count, [&](auto where) {
      const V divisor = counts ? where.load(counts) : V(T(length));
      const Mask<V> none = divisor == 0;
      empty |= (mask_bits(none) << (64 - where.count)) != 0;
      where.store(out, (where.load(sums) + T(0)) / select(none, V(kNan<V>), divisor));
    });
    return empty;
  }

  static void is_number(const char* from, char* to, int64_t count) {
    for_each_vector<V>(count,
                       [&](auto where) { where.store(to, keep(~is_nan(where.load(from)), V(1))); });
  }

  static void spread_nan(const char* from, char* to, int64_t count) {
    for_each_vector<Pair<V>>(count, [&](auto where) {
      const Pair<V> parts = deinterleave(where.load(from));
      const V nan = keep(is_nan(parts.lo) | is_nan(parts.hi), V(kNan<V>));
      where.store(to, interleave(parts.lo | nan, parts.hi | nan));
    });
  }

  static constexpr Sums kSums = {
      Sum<T>::reducer(), Sum<T, true>::reducer(), Sum<T>::complex_rows, total, mean, is_number,
      spread_nan};
};

}  // namespace

extern const SumKernels sum_kernels = {Backend::PYOPS_BACKEND,
                                       FloatSums<float>::kSums,
                                       FloatSums<double>::kSums,
                                       Sum<float, false, Half>::reducer(),
                                       Sum<float, false, BFloat16>::reducer(),
                                       Sum<float, true, Half>::reducer()};

}  // namespace pyops::PYOPS_BACKEND
