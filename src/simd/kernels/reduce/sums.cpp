// Sums and means. See Note [Order of a sum].
#include "kernels/reduce/folds.h"
#include "math/bits.h"

namespace pyops::PYOPS_BACKEND {
namespace {

// Adds blocks' sums pairwise as they come. Like the digits of a binary counter, it holds the sum of
// a power of two of blocks for each set bit of their number.
template <class T>
struct Pairwise {
  T pending[64];
  int depth = 0;

  PYOPS_INLINE void add(int64_t block, T sum) {
    for (; block & 1; block >>= 1) sum += pending[--depth];
    pending[depth++] = sum;
  }
  PYOPS_INLINE T total(T last) {
    while (depth > 0) last += pending[--depth];
    return last;
  }
};

template <class T, bool kSkipNan = false, class S = T>
struct Sum : SingleState<T> {
  using Source = S;
  using V = Reg<T>;
  static constexpr int64_t kLanes = V::kLanes, kBlock = kSumBlockBytes / sizeof(T);
  static constexpr int kVectors = kBlock / kLanes;
  static constexpr int64_t kBlockBytes = kBlock * sizeof(S);

  explicit Sum(const Order&) {}

  static PYOPS_INLINE V lift(V x) { return kSkipNan ? keep(x == x, x) : x; }
  static PYOPS_INLINE V combine(V a, V b) { return a + b; }
  static PYOPS_INLINE V vector(const char* data, int64_t i) {
    return lift(WholeVector<V>{i * kLanes}.template load<S>(data));
  }

  // leaf(0) to leaf(kCount - 1), folded by halves.
  template <int kCount, int kFirst = 0, int kStep = 1, class Leaf>
  static PYOPS_INLINE V halved(const Leaf& leaf) {
    if constexpr (kStep == kCount) {
      return leaf(kFirst);
    } else {
      const V even = halved<kCount, kFirst, 2 * kStep>(leaf);
      return even + halved<kCount, kFirst + kStep, 2 * kStep>(leaf);
    }
  }

  // From kHalf to 2 kHalf - 1 whole vectors, and then `last`.
  template <int kHalf>
  static PYOPS_INLINE V short_block(const char* data, int64_t whole, V last) {
    if constexpr (kHalf == 0) {
      return last;
    } else {
      if (whole < kHalf) return short_block<kHalf / 2>(data, whole, last);
      return halved<kHalf>([&](int i) PYOPS_INLINE_BODY {
        if (i + kHalf > whole) return vector(data, i);
        return vector(data, i) + (i + kHalf < whole ? vector(data, i + kHalf) : last);
      });
    }
  }

  static PYOPS_INLINE T whole_block(const char* data) {
    const V sum = halved<kVectors>([&](int i) PYOPS_INLINE_BODY { return vector(data, i); });
    return fold_lanes<Sum>(sum)[0];
  }

  // `blocks` is a power of two.
  static PYOPS_NOINLINE T in_two_streams(const char* data, int64_t blocks) {
    Pairwise<T> halves[2];
    for (int64_t i = 0; i < blocks; ++i) {
      halves[i & 1].add(i / 2, whole_block(data + (i / 2 + (i & 1) * blocks / 2) * kBlockBytes));
    }
    return halves[0].total(0) + halves[1].total(0);
  }

  static void along(Tile tile, State state, const Step& step) {
    const int64_t blocks = tile.width / kBlock, whole = tile.width % kBlock / kLanes;
    const int64_t rest = tile.width % kLanes, last_at = tile.width - rest;
    const Mask<V> in_row = iota<V>() < T(rest);
    const bool fresh = step.fresh;
    for (int64_t i = 0; i < tile.height; ++i) {
      const char* data = tile.rows[i];
      // Where the next row follows at once, this one's last vector can run on into it.
      V last = 0;
      if (rest && last_at && i + 1 < tile.height &&
          tile.rows[i + 1] == data + tile.width * sizeof(S)) {
        last = keep(in_row, vector(data, last_at / kLanes));
      } else if (rest) {
        last = lift(LastVector<V>{last_at, rest}.template load<S>(data));
      }
      Pairwise<T> sums;
      int64_t block = 0;
      while ((blocks - block) * kBlockBytes >= kTwoStreamBytes) {
        const int64_t count = int64_t(1) << (63 - __builtin_clzll(blocks - block));
        sums.add(0, in_two_streams(data + block * kBlockBytes, count));
        block += count;
      }
      for (; block < blocks; ++block) sums.add(block, whole_block(data + block * kBlockBytes));
      data += blocks * kBlockBytes;
      T sum = 0;
      if (whole || rest) sum = fold_lanes<Sum>(short_block<kVectors / 2>(data, whole, last))[0];
      sum = sums.total(sum);
      char* const to = state.value + i * sizeof(T);
      store_scalar(to, fresh ? sum : load_scalar<T>(to) + sum);
    }
  }

  // kLanes rows make `width` vectors. A block is folded down to those, and then to one row.
  static void narrow(const char* data, int64_t blocks, int64_t width, char* out) {
    Pairwise<T> sums[kNarrowWidth];
    for (int64_t block = 0; block < blocks; ++block, data += width * kBlockBytes) {
      T rows[kLanes * kNarrowWidth];
      for (int64_t k = 0; k < width; ++k) {
        const char* const first = data + k * kLanes * sizeof(S);
        halved<kVectors>([&](int j) PYOPS_INLINE_BODY {
          return vector(first, j * width);
        }).store(rows + k * kLanes);
      }
      for (int64_t k = 0; k < width; ++k) {
        T column[kLanes];
        for (int i = 0; i < kLanes; ++i) column[i] = rows[i * width + k];
        sums[k].add(block, fold_lanes<Sum>(V::load(column))[0]);
      }
    }
    for (int64_t k = 0; k < width; ++k) store_scalar(out + k * sizeof(T), sums[k].total(0));
  }

  static constexpr Reducer kReducer = {along, FoldKernels<Sum>::across, FoldKernels<Sum>::merge,
                                       narrow};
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

  static constexpr Sums kSums = {Sum<T>::kReducer, Sum<T, true>::kReducer, total, mean, is_number,
                                 spread_nan};
};

}  // namespace

extern const SumKernels sum_kernels = {Backend::PYOPS_BACKEND,
                                       Sum<uint64_t>::kReducer,
                                       FloatSums<float>::kSums,
                                       FloatSums<double>::kSums,
                                       Sum<float, false, Half>::kReducer,
                                       Sum<float, false, BFloat16>::kReducer};

}  // namespace pyops::PYOPS_BACKEND
