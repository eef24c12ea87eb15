// Sums of floats that lie in separate runs. See Note [Order of a sum].
#pragma once

#include "kernels/reduce/short_run_sums.h"

namespace pyops::PYOPS_BACKEND {
namespace {

// The sum F of dense rows of kWidth elements. A buffer holds the start of a block that runs share.
template <class F, int kWidth>
class RunningSum {
 public:
  PYOPS_INLINE void add(const char* data, int64_t bytes) {
    if (held_ > 0) {
      const int64_t taken = kBytes - held_;
      if (bytes < taken) return hold(data, bytes);
      for (int64_t i = 0; i < taken; i += kCacheLine) stream_ahead<1>(data + i);
      finish_block(data);
      data += taken, bytes -= taken, held_ = 0;
    }
    const int64_t rest = uint64_t(bytes) % kBytes;
    if (bytes >= kBytes) add_blocks(data, uint64_t(bytes) / kBytes);
    hold(data + bytes - rest, rest);
  }

  // In the first kWidth lanes.
  PYOPS_INLINE typename F::V total() {
    __builtin_memset(shared_ + held_, 0, kBytes - held_);
    add_blocks(shared_, 1);
    return sums_.total(0);
  }

 private:
  using Bytes = Reg<uint8_t>;
  static constexpr int64_t kBytes = kWidth * F::kBlockBytes;

  PYOPS_INLINE void add_blocks(const char* data, int64_t count) {
    F::template add_blocks<kWidth>(sums_, data, blocks_, blocks_ + count);
    blocks_ += count;
  }

  // Only a vector that both runs share is copied, since a load waits long for recent stores.
  PYOPS_INLINE void finish_block(const char* data) {
    constexpr int kVectors = kWidth * F::kVectors;
    constexpr uint64_t kVectorBytes = kBytes / kVectors;
    const int64_t missing = -held_ % kVectorBytes, held = (held_ + missing) / kVectorBytes;
    copy_short<kVectorBytes / 2>(shared_ + held_, data, missing);
    const char* const rest = data - held_;
    const auto leaf = [&](int i)
                          PYOPS_INLINE_BODY { return F::vector(i < held ? shared_ : rest, i); };
    const auto block = F::template folded_halves<kVectors / 2>(leaf, kVectors, 0);
    sums_.add(blocks_++, fold_lanes<F, kWidth>(block));
  }

  // memcpy would read the end first, which throws the CPU's prefetcher off.
  PYOPS_INLINE void hold(const char* data, int64_t bytes) {
    char* const to = shared_ + held_;
    held_ += bytes;
    if (bytes < Bytes::kLanes) return copy_short<sizeof(Bytes) / 2>(to, data, bytes);
    const int64_t last = bytes - Bytes::kLanes;
    for (int64_t i = 0; i < last; i += Bytes::kLanes) {
      stream_ahead<1>(data + i);
      Bytes::load_once(data + i).store(to + i);
    }
    Bytes::load_once(data + last).store(to + last);
  }

  Pairwise<typename F::V> sums_;
  alignas(Bytes) char shared_[kBytes];
  int64_t blocks_ = 0, held_ = 0;
};

// Rows take turns, a run at a time, since one row's run is often followed by the next row's.
template <class F>
PYOPS_NOINLINE void add_long_runs(Tile tile, const Piece* runs, int64_t count, State state,
                                  bool fresh) {
  for (int64_t first = 0; first < tile.height; first += kTileRows) {
    const int64_t height = tile.height - first < kTileRows ? tile.height - first : kTileRows;
    RunningSum<F, 1> sums[kTileRows];
    for (const Piece* run = runs; run < runs + count; ++run) {
      for (int64_t i = 0; i < height; ++i) {
        sums[i].add(tile.rows[first + i] + run->offset, run->count * sizeof(typename F::Source));
      }
    }
    for (int64_t i = 0; i < height; ++i) F::put(state, first + i, fresh, sums[i].total()[0]);
  }
}

template <class F>
void along_runs(Tile tile, const Piece* runs, int64_t count, State state, const Step& step) {
  for (int64_t first = 0; first < tile.height; first += kRunRows) {
    const int64_t height = tile.height - first < kRunRows ? tile.height - first : kRunRows;
    const Tile part{tile.rows + first, height, tile.width};
    const State sums = state.after(first * sizeof(Lane<typename F::V>));
    ShortRunSums<F>::suits(part, runs, count)
        ? ShortRunSums<F>::add(part, runs, sums, step.fresh)
        : add_long_runs<F>(part, runs, count, sums, step.fresh);
  }
}

template <class T>
void complex_runs(const Stack& stack, char* out) {
  const Rows runs = stack.first;
  for (int64_t first = 0; first < stack.count; first += kTileRows) {
    const int64_t count = stack.count - first < kTileRows ? stack.count - first : kTileRows;
    RunningSum<Sum<T>, 2> sums[kTileRows];
    for (int64_t run = 0; run < runs.height; ++run) {
      for (int64_t i = 0; i < count; ++i) {
        sums[i].add(runs.data + (first + i) * stack.stride + run * runs.pitch,
                    runs.width * 2 * sizeof(T));
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      store_partial(out + (first + i) * 2 * sizeof(T), 2, sums[i].total());
    }
  }
}

}  // namespace
}  // namespace pyops::PYOPS_BACKEND
