// Reducing down each matrix of a stack in one pass, from the input straight to the result. A strip
// of four vectors of columns, from one matrix or from several, stays in registers while the rows go
// by. Only a float sum takes them out of order. Beyond what folds.h lists, a fold gives:
//
//   write(out, where, Part, height)   stores the finished result
//   lacks_numbers(Part)               a bit for each lane in which it skipped every element
#pragma once

#include "kernels/reduce/reduce.h"
#include "kernels/rows.h"

namespace pyops::PYOPS_BACKEND {

using namespace pyops::reduce;

template <class F>
class StackKernel {
 public:
  static bool down(const Stack& stack, State out, const Order& order) {
    if constexpr (kAddsFloats) {
      if (stack.first.width < kLanes) return in_strips<true>(stack, out, F(order));
    }
    return in_strips<false>(stack, out, F(order));
  }

 private:
  using V = typename F::V;
  using Source = typename F::Source;
  static constexpr bool kAddsFloats = F::kAdds && kIsFloat<Lane<V>>;
  static constexpr int kVectors = 4;
  static constexpr int64_t kLanes = V::kLanes, kSize = sizeof(Source);
  static constexpr int64_t kStripBytes = kVectors * kLanes * kSize;

  struct Parts {
    typename F::Part part[kVectors];
  };

  static PYOPS_INLINE Parts combine(Parts a, Parts b) {
    for (int k = 0; k < kVectors; ++k) a.part[k] = F::combine(a.part[k], b.part[k]);
    return a;
  }

  // kMasked keeps what lies beyond a narrow row from raising FP flags.
  template <bool kMasked>
  struct Strip {
    F f;
    Mask<V> in_row;
    int64_t ahead_step;
    const char* ahead = nullptr;
    const char* start[kVectors] = {};

    PYOPS_INLINE Parts row(int64_t offset) {
      read_ahead<kStripBytes>(ahead, 0);
      ahead += ahead_step;
      Parts parts;
      for (int k = 0; k < kVectors; ++k) {
        const V x = WholeVector<V>{0}.template load<Source>(start[k] + offset);
        parts.part[k] = f.lift(kMasked ? keep(in_row, x) : x);
      }
      return parts;
    }

    template <int kFirst = 0, int kStep = 1>
    PYOPS_INLINE Parts tile(int64_t offset, int64_t pitch, int64_t height) {
      if constexpr (kFirst + kStep >= kTileRows) {
        return row(offset + kFirst * pitch);
      } else {
        const Parts even = tile<kFirst, 2 * kStep>(offset, pitch, height);
        if (kFirst + kStep >= height) return even;
        return combine(even, tile<kFirst + kStep, 2 * kStep>(offset, pitch, height));
      }
    }

    // The rows are dealt out among 1, 2 or 4 tiles. By halves, four make (0 + 2) + (1 + 3).
    PYOPS_INLINE Parts by_halves(int64_t pitch, int64_t height) {
      static_assert(kFewRows == 4 * kTileRows);
      const int shift = (height > kTileRows) + (height > 2 * kTileRows);
      Parts pending[2];
      Parts* top = pending;
      for (int turn = 0;; ++turn) {
        const int first = shift == 2 ? turn >> 1 | (turn & 1) << 1 : turn;
        Parts sum = tile(first * pitch, pitch * (1 << shift), ((height - 1 - first) >> shift) + 1);
        if (turn & 1) sum = combine(sum, *--top);
        if (turn == 3) sum = combine(sum, *--top);
        if (turn + 1 == 1 << shift) return sum;
        *top++ = sum;
      }
    }

    PYOPS_INLINE Parts fold(int64_t pitch, int64_t height) {
      if constexpr (kAddsFloats) {
        return by_halves(pitch, height);
      } else {
        Parts all = row(0);
        for (int64_t i = 1; i < height; ++i) all = combine(all, row(i * pitch));
        return all;
      }
    }
  };

  // A matrix's last vector overlaps the one before it, and a strip that is not full repeats its
  // first.
  template <bool kMasked>
  static PYOPS_NOINLINE bool in_strips(const Stack& stack, State out, const F f) {
    const int64_t pitch = stack.first.pitch, height = stack.first.height, width = stack.first.width;
    const int64_t stride = stack.stride, outputs = stack.count * width;
    const bool narrow = width < kLanes;
    const int64_t last = narrow ? 0 : width - kLanes;
    // Small matrices are read ahead whole and in order, and a few long rows each by itself.
    const bool small = pitch == width * kSize && (pitch + kStripBytes) * height <= kBufferedBytes;
    const int64_t distance = small ? (pitch + kStripBytes) * height : height <= kFewRows ? 256 : 0;
    Strip<kMasked> strip{f, iota<V>() < Lane<V>(narrow ? width : 0), small ? kStripBytes : pitch};
    uint64_t lacking = 0;
    const char* matrix = stack.first.data;
    for (int64_t done = 0, at = 0; done < outputs;) {
      int64_t to[kVectors];
      const auto take = [&](int k, int64_t column) PYOPS_INLINE_BODY {
        strip.start[k] = matrix + column * kSize;
        to[k] = done + column;
      };
      strip.ahead = matrix + distance + at * kSize * (small ? height : 1);
      if (at + kVectors * kLanes <= last) {
        for (int k = 0; k < kVectors; ++k, at += kLanes) take(k, at);
      } else {
#pragma GCC unroll 4
        for (int k = 0; k < kVectors; ++k) {
          if (k > 0 && done == outputs) {
            strip.start[k] = strip.start[0], to[k] = to[0];
          } else if (at < last) {
            take(k, at);
            at += kLanes;
          } else {
            take(k, last);
            at = 0, done += width, matrix += stride;
          }
        }
      }
      const Parts parts = strip.fold(pitch, height);
#pragma GCC unroll 4
      for (int k = 0; k < kVectors; ++k) {
        lacking |= f.lacks_numbers(parts.part[k]);
        narrow ? f.write(out, LastVector<V>{to[k], width}, parts.part[k], height)
               : f.write(out, WholeVector<V>{to[k]}, parts.part[k], height);
      }
    }
    return narrow ? lacking << (64 - width) : lacking;
  }
};

}  // namespace pyops::PYOPS_BACKEND
