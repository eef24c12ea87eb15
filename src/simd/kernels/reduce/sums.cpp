// Sums and means. See Note [Order of a sum].
#include "kernels/reduce/folds.h"
#include "math/bits.h"
#include "vec/unzip.h"

namespace pyops::PYOPS_BACKEND {
namespace {

// Adds blocks' sums pairwise as they come. Like the digits of a binary counter, it holds the sum of
// a power of two of blocks for each set bit of their number.
template <class T>
struct Pairwise {
  T pending[64];
  int depth = 0;

  PYOPS_INLINE void add(int64_t block, T sum) {
    for (; block & 1; block >>= 1) sum = sum + pending[--depth];
    pending[depth++] = sum;
  }
  PYOPS_INLINE T total(T last) {
    while (depth > 0) last = last + pending[--depth];
    return last;
  }
};

// An element, and the gap after it: x[::2], or the real part of a complex number.
template <class T>
struct Spaced {
  T element, gap;
};

template <class T, bool kSkipNan = false, class S = T>
struct Sum : SingleState<T> {
  using Source = S;
  using V = Reg<T>;
  static constexpr int64_t kLanes = V::kLanes, kBlock = kSumBlockBytes / sizeof(T);
  static constexpr int kVectors = kBlock / kLanes;
  static constexpr int64_t kBlockBytes = kBlock * sizeof(S);

  // In 16-byte registers a block is so long that each further copy of it mostly costs time to
  // compile.
  static constexpr bool kWide = sizeof(V) > 16;

  explicit Sum(const Order&) {}

  static PYOPS_INLINE V lift(V x) { return kSkipNan ? keep(x == x, x) : x; }
  static PYOPS_INLINE V combine(V a, V b) { return a + b; }
  static PYOPS_INLINE V vector(const char* data, int64_t i) {
    if constexpr (std::is_same_v<S, Spaced<T>>) {
      return lift(settle(unzip(Pair<V>::load(data + i * 2 * sizeof(V))).lo));
    } else if constexpr (kSkipNan) {
      return lift(V::load_once(data + i * sizeof(V)));
    } else {
      return WholeVector<V>{i * kLanes}.template load<S>(data);
    }
  }

  // leaf(0) to leaf(kCount - 1), folded by halves.
  template <int kCount, int kFirst = 0, int kStep = 1, class Leaf>
  static PYOPS_INLINE auto halved(const Leaf& leaf) {
    if constexpr (kStep == kCount) {
      return leaf(kFirst);
    } else {
      const auto even = halved<kCount, kFirst, 2 * kStep>(leaf);
      return even + halved<kCount, kFirst + kStep, 2 * kStep>(leaf);
    }
  }

  // leaf(0) to leaf(whole - 1) and then `last`, where `whole` is below 2 kHalf.
  template <int kHalf = kVectors / 2, class Leaf, class W>
  static PYOPS_INLINE W short_block(const Leaf& leaf, int64_t whole, W last) {
    if constexpr (kHalf == 0) {
      return last;
    } else {
      if (whole < kHalf) return short_block<kHalf / 2>(leaf, whole, last);
      return halved<kHalf>([&](int i) PYOPS_INLINE_BODY {
        if (i + kHalf > whole) return leaf(i);
        return leaf(i) + (i + kHalf < whole ? leaf(i + kHalf) : last);
      });
    }
  }

  // One block of dense rows of kWidth elements, folded to one vector.
  template <int kWidth>
  static PYOPS_INLINE V unrolled_block(const char* data) {
    return halved<kVectors * kWidth>([&](int i) PYOPS_INLINE_BODY { return vector(data, i); });
  }
  template <int kWidth>
  static PYOPS_NOINLINE V called_block(const char* data) {
    return unrolled_block<kWidth>(data);
  }
  template <int kWidth>
  static PYOPS_INLINE V block_vector(const char* data) {
    if constexpr (kWide) {
      return unrolled_block<kWidth>(data);
    } else {
      return called_block<kWidth>(data);
    }
  }

  // The lanes of kCount neighbouring blocks' vectors, folded by halves until they all fit in one.
  // Neighbours end up half a vector apart, so folding on from there adds the blocks pairwise.
  template <int kCount>
  static PYOPS_INLINE V packed(const V* blocks) {
    if constexpr (kCount == 1) {
      return blocks[0];
    } else {
      const Pair<V> halves =
          interleave(packed<kCount / 2>(blocks), packed<kCount / 2>(blocks + kCount / 2));
      return halves.lo + halves.hi;
    }
  }

  // How many blocks of a stream have their lanes folded together.
  template <int kWidth>
  static constexpr int kGroup = kWidth == 1 ? kLanes : 1;

  // `blocks` is a power of two, and at least two groups.
  template <int kWidth>
  static PYOPS_NOINLINE V in_two_streams(const char* data, int64_t blocks) {
    const int64_t half = blocks / 2 * kWidth * kBlockBytes;
    Pairwise<Pair<V>> sums;
    for (int64_t group = 0; group < blocks / 2 / kGroup<kWidth>; ++group) {
      V first[kGroup<kWidth>], second[kGroup<kWidth>];
#pragma GCC unroll 1
      for (int i = 0; i < kGroup<kWidth>; ++i, data += kWidth * kBlockBytes) {
        first[i] = block_vector<kWidth>(data);
        second[i] = block_vector<kWidth>(data + half);
      }
      // Memory works on while the lanes are folded.
      read_ahead<kBlockBytes>(data, 0);
      read_ahead<kBlockBytes>(data + half, 0);
      sums.add(group, {fold_lanes<Sum, kWidth>(packed<kGroup<kWidth>>(first)),
                       fold_lanes<Sum, kWidth>(packed<kGroup<kWidth>>(second))});
    }
    return sums.pending[0].lo + sums.pending[0].hi;
  }

  // Adds the blocks whose numbers run from `block` up to `end`. Every kWidth lanes hold the sums.
  template <int kWidth = 1>
  static PYOPS_NOINLINE void add_blocks(Pairwise<V>& sums, const char* data, int64_t block,
                                        int64_t end) {
    constexpr int64_t kBytes = kWidth * kBlockBytes, kLong = kTwoStreamBytes / kBytes;
    constexpr int64_t kMany = kLong > 2 * kGroup<kWidth> ? kLong : 2 * kGroup<kWidth>;
    while (block < end) {
      if (PYOPS_LIKELY(end - block < kMany || block % kMany)) {
        read_ahead<kBytes>(data);
        sums.add(block++, fold_lanes<Sum, kWidth>(block_vector<kWidth>(data)));
        data += kBytes;
      } else {
        // The largest branch of the tree that starts here.
        const int fits = 63 - __builtin_clzll(end - block);
        const int height = __builtin_ctzll(block | int64_t(1) << fits);
        sums.add(block >> height, in_two_streams<kWidth>(data, int64_t(1) << height));
        block += int64_t(1) << height;
        data += kBytes << height;
      }
    }
  }

  static PYOPS_INLINE void put(State state, int64_t row, bool fresh, T sum) {
    char* const to = state.value + row * sizeof(T);
    store_scalar(to, fresh ? sum : load_scalar<T>(to) + sum);
  }

  // What row i holds after its whole vectors.
  static PYOPS_INLINE V last_of(Tile tile, int64_t i, Mask<V> in_row) {
    const int64_t rest = uint64_t(tile.width) % kLanes, at = tile.width - rest;
    if (rest == 0) return 0;
    // Where the next row follows at once, the vector can run on into it.
    if (at && i + 1 < tile.height && tile.rows[i + 1] == tile.rows[i] + tile.width * sizeof(S)) {
      return keep(in_row, vector(tile.rows[i] + at * sizeof(S), 0));
    }
    return lift(LastVector<V>{at, rest}.template load<S>(tile.rows[i]));
  }

  // Rows too short to be two streams each are taken two at a time, half a tile apart.
  static void along(Tile tile, State state, const Step& step) {
    const int64_t blocks = tile.width / kBlock, whole = tile.width % kBlock / kLanes;
    const Mask<V> in_row = iota<V>() < T(tile.width % kLanes);
    const bool fresh = step.fresh;
    const int64_t pairs = kWide && blocks * kBlockBytes < kTwoStreamBytes ? tile.height / 2 : 0;
    for (int64_t i = 0; i < pairs; ++i) {
      const char *first = tile.rows[i], *second = tile.rows[i + pairs];
      const auto leaf = [&](int k) PYOPS_INLINE_BODY {
        return Pair<V>(vector(first, k), vector(second, k));
      };
      const auto folded = [](Pair<V> x) PYOPS_INLINE_BODY {
        const Pair<V> halves = interleave(x.lo, x.hi);
        return fold_lanes<Sum, 2>(halves.lo + halves.hi);
      };
      Pairwise<V> sums;
      for (int64_t block = 0; block < blocks;
           ++block, first += kBlockBytes, second += kBlockBytes) {
        sums.add(block, folded({block_vector<1>(first), block_vector<1>(second)}));
      }
      const Pair<V> last(last_of(tile, i, in_row), last_of(tile, i + pairs, in_row));
      const V both = sums.total(folded(short_block(leaf, whole, last)));
      put(state, i, fresh, both[0]);
      put(state, i + pairs, fresh, both[1]);
    }
    for (int64_t i = 2 * pairs; i < tile.height; ++i) {
      Pairwise<V> sums;
      add_blocks(sums, tile.rows[i], 0, blocks);
      const char* const part = tile.rows[i] + blocks * kBlockBytes;
      const auto leaf = [&](int k) PYOPS_INLINE_BODY { return vector(part, k); };
      const V last = fold_lanes<Sum>(short_block(leaf, whole, last_of(tile, i, in_row)));
      put(state, i, fresh, sums.total(last)[0]);
    }
  }

  static void along_spaced(Tile tile, State state) {
    for (int64_t i = 0; i < tile.height; ++i) {
      Pairwise<V> sums;
      Sum<T, kSkipNan, Spaced<T>>::add_blocks(sums, tile.rows[i], 0, tile.width / kBlock);
      put(state, i, true, sums.total(0)[0]);
    }
  }

  // A block that two runs share is put together in a buffer.
  static void along_runs(Tile tile, const Piece* runs, int64_t count, State state, bool fresh) {
    alignas(V) char shared[kBlockBytes];
    for (int64_t i = 0; i < tile.height; ++i) {
      Pairwise<V> sums;
      int64_t block = 0, held = 0;
      for (const Piece* run = runs; run < runs + count; ++run) {
        const char* data = tile.rows[i] + run->offset;
        int64_t bytes = run->count * sizeof(S);
        if (held) {
          const int64_t taken = bytes < kBlockBytes - held ? bytes : kBlockBytes - held;
          __builtin_memcpy(shared + held, data, taken);
          held += taken, data += taken, bytes -= taken;
          if (held < kBlockBytes) continue;
          add_blocks(sums, shared, block, block + 1);
          ++block;
        }
        add_blocks(sums, data, block, block + bytes / kBlockBytes);
        block += bytes / kBlockBytes;
        held = bytes % kBlockBytes;
        __builtin_memcpy(shared, data + bytes - held, held);
      }
      __builtin_memset(shared + held, 0, kBlockBytes - held);
      add_blocks(sums, shared, block, block + 1);
      put(state, i, fresh, sums.total(0)[0]);
    }
  }

  // The rows are dealt out to tiles, which are taken in the order of the tree's leaves. As in
  // Pairwise, each tile's sums take in those that wait for them, here in the same pass.
  static void across_block(const char* data, int64_t pitch, int64_t height, int64_t width,
                           State sums, int64_t next_state) {
    const Sum f({});
    int64_t tiles = 1;
    while (tiles * kTileRows < height) tiles *= 2;
    char* top = sums.value - next_state;
    for (int64_t tile = 0, first = 0; tile < tiles; ++tile) {
      char* pointers[kTileRows];
      int64_t count = 0;
      for (int64_t row = first; row < height; row += tiles) {
        pointers[count++] = const_cast<char*>(data) + row * pitch;
      }
      const TileRows rows({pointers, count, width});
      const int waiting = __builtin_ctzll(~tile);
      char* const to = top + (1 - waiting) * next_state;
      for_each_vector<V>(width, [&](auto where) PYOPS_INLINE_BODY {
        V sum = rows.fold(f, where);
        for (const char* other = top; other >= to; other -= next_state)
          sum = sum + where.load(other);
        where.store(to, sum);
      });
      top = to;
      // Counts on, with the bits reversed.
      first ^= tiles - (tiles >> (waiting + 1));
    }
  }

  // kLanes rows make `width` vectors. A block is folded down to those, and then to one row.
  static void narrow(const char* data, int64_t blocks, int64_t width, char* out) {
    if (kIsFloat<S> && !kSkipNan && width == 2) {  // Complex numbers.
      Pairwise<V> sums;
      add_blocks<2>(sums, data, 0, blocks);
      return store_partial(out, 2, sums.total(0));
    }
    Pairwise<T> sums[kNarrowWidth];
    for (int64_t block = 0; block < blocks; ++block, data += width * kBlockBytes) {
      T rows[kLanes * kNarrowWidth];
      for (int64_t k = 0; k < width; ++k) {
        read_ahead<kBlockBytes>(data + k * kBlockBytes);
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

  static constexpr Reducer reducer() {
    Reducer all = {along, FoldKernels<Sum>::across, FoldKernels<Sum>::merge};
    // Only floats are added in a set order, and need these.
    if constexpr (kIsFloat<T>) {
      all.narrow = narrow, all.along_runs = along_runs, all.across_block = across_block;
    }
    if constexpr (kIsFloat<S>) all.along_spaced = along_spaced;
    return all;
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

  static constexpr Sums kSums = {Sum<T>::reducer(), Sum<T, true>::reducer(), total, mean, is_number,
                                 spread_nan};
};

}  // namespace

extern const SumKernels sum_kernels = {Backend::PYOPS_BACKEND,
                                       Sum<uint64_t>::reducer(),
                                       FloatSums<float>::kSums,
                                       FloatSums<double>::kSums,
                                       Sum<float, false, Half>::reducer(),
                                       Sum<float, false, BFloat16>::reducer()};

}  // namespace pyops::PYOPS_BACKEND
