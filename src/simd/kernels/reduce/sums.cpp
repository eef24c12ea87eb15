// Sums and means. See Note [Order of a sum].
#include "kernels/reduce/folds.h"
#include "math/bits.h"

namespace pyops::PYOPS_BACKEND {
namespace {

template <class T, bool kSkipNan>
struct Sum : SingleState<T> {
  using V = Reg<T>;
  static constexpr int kVectors = kSumBlockBytes / sizeof(V);
  static constexpr int64_t kBlock = kSumBlockBytes / sizeof(T);

  explicit Sum(const Order&) {}

  static PYOPS_INLINE V lift(V x) { return kSkipNan ? keep(x == x, x) : x; }
  static PYOPS_INLINE V combine(V a, V b) { return a + b; }

  // Vectors 0, kStep, 2 kStep, ... of a whole block.
  template <int kStep>
  static PYOPS_INLINE V whole_block(const char* data) {
    if constexpr (kStep == kVectors) {
      return lift(V::load(data));
    } else {
      return whole_block<2 * kStep>(data) + whole_block<2 * kStep>(data + kStep * sizeof(V));
    }
  }

  static PYOPS_INLINE V short_block(const char* data, int64_t count) {
    const int64_t whole = count / V::kLanes, rest = count % V::kLanes;
    const V last = rest ? lift(LastVector<V>{count - rest, rest}.load(data)) : V(0);
    if (whole == 0) return last;
    const auto vector = [&](int64_t i) { return lift(V::load(data + i * sizeof(V))); };
    const int64_t half = int64_t(1) << (63 - __builtin_clzll(whole));
    V parts[kVectors / 2];
    int64_t i = 0;
    for (; i + half < whole; ++i) parts[i] = vector(i) + vector(i + half);
    parts[i] = vector(i) + last;
    while (++i < half) parts[i] = vector(i) + V(0);
    for (int64_t gap = half / 2; gap > 0; gap /= 2) {
      for (i = 0; i < gap; ++i) parts[i] = parts[i] + parts[i + gap];
    }
    return parts[0];
  }

  static V row(const char* data, int64_t count) {
    // Like the digits of a binary counter: the sum of a power of two of blocks for each set bit.
    T pending[64];
    int depth = 0;
    const int64_t blocks = count / kBlock;
    for (int64_t block = 0; block < blocks; ++block, data += kSumBlockBytes) {
      T sum = fold_lanes<Sum>(whole_block<1>(data))[0];
      for (int64_t carry = block; carry & 1; carry >>= 1) sum += pending[--depth];
      pending[depth++] = sum;
    }
    T sum = count % kBlock ? fold_lanes<Sum>(short_block(data, count % kBlock))[0] : T(0);
    while (depth > 0) sum += pending[--depth];
    return sum;
  }
};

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

  static constexpr Sums kSums = {FoldKernels<Sum<T, false>>::kReducer,
                                 FoldKernels<Sum<T, true>>::kReducer,
                                 total,
                                 mean,
                                 is_number,
                                 spread_nan};
};

}  // namespace

extern const SumKernels sum_kernels = {Backend::PYOPS_BACKEND,
                                       FoldKernels<Sum<uint64_t, false>>::kReducer,
                                       FloatSums<float>::kSums, FloatSums<double>::kSums};

}  // namespace pyops::PYOPS_BACKEND
