// How a pooling is cut into tiles, and how each axis is reduced.
//
// The method depends on the pooled axes alone, and the tiles on the geometry and the types: neither
// knows the back end or the number of threads, so neither can change a result.
//
// A short or long window costs its taps, a doubled one their logarithm, and one made of runs (the
// method of van Herk, Gil and Werman) a constant. Nothing is ever subtracted from a sum, and each
// sum holds the taps of one window only.
#pragma once

#include <cstdint>

#include "core/rounding.h"
#include "pyops/pool_geometry.h"

namespace pyops::pooling {

constexpr int64_t kLeastDoublingTaps = 7;
constexpr int64_t kDoublingBytes = 12 << 10;  // worked on at a time, unless one block is more
constexpr int64_t kRunStage = 32;

enum class Method {
  kShort,     // each window from its own taps, of which there are at most kPartials
  kLong,      // the same for more taps, through partial results
  kDoubling,  // long windows that overlap: windows of 4 taps, then of 4 of those, and so on
  kRuns,      // those at stride 1 down wide rows: two running results make a window
};

struct AxisPlan {
  pyops_pool_axis given;  // for counting taps
  pyops_pool_axis axis;   // the same without the taps that no window has inside the data
  Method method;
  int64_t most_taps;
  int64_t whole_begin, whole_end;  // the windows that have all their taps
  bool flat;     // a vector runs across windows, so rows are padded rather than windows cut short
  bool padded;   // flat, or doubling
  bool entire;   // a tile holds the whole axis
  int64_t span;  // the most positions that a tile's windows cover, padding included if `padded`
};

// Tiles are boxes over the batch, the axes and the channels: `rank + 2` dimensions in that order.
constexpr int kMaxDimensions = 5;

struct Plan {
  int rank;
  AxisPlan axes[3];
  int64_t sizes[kMaxDimensions], windows[kMaxDimensions], tile[kMaxDimensions];
  int64_t input_strides[kMaxDimensions], output_strides[kMaxDimensions];
  int64_t tile_count, tiles_worth_a_thread;
  bool direct;    // the first pass may read the input where it lies
  int64_t piece;  // a longer window is reduced in pieces of this many taps
  int64_t pieces_at_once;
  // Elements of scratch. The passes go back and forth between `rows[0]` and `rows[1]`.
  int64_t rows[2], spare, pieces, results;

  int channel_dimension() const { return rank + 1; }
};

// What the plan must know of the operation.
struct Work {
  int item_bytes;     // of the working type
  bool with_indices;  // each element has a position beside it
  bool sums;          // the order of the taps matters, and none may be met twice
  bool reads_input;   // the reducer needs no conversion of the input
};

Plan make_plan(const pyops_pool_geometry& geometry, const Work& work);

}  // namespace pyops::pooling
