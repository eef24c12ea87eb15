// How a pass is cut into tiles, which are boxes small enough for their buffers to stay in a cache.
//
// The axes are merged, and come in three groups: outer ones, those of a line, and inner ones. A
// tile has whole lines if they fit. Otherwise it takes its lines in chunks, each of a few boxes.
#pragma once

#include "core/scratch.h"
#include "fuse/box.h"

namespace pyops::fuse {

class Tiling {
 public:
  // False if there is no memory. The call has at least one element.
  [[nodiscard]] bool prepare(const pyops_fuse_pass& pass, const pyops_fuse_call& call);

  // Of a slot that is an input or an output.
  const int64_t* strides(int slot) const { return strides_.get() + slot * shape.rank; }
  bool is_reduced(int axis) const { return first_reduced <= axis && axis < first_inner; }

  // With its lines whole.
  void place(int64_t tile, Box& box) const;
  // Narrows a box to the first elements of its lines from `begin` up to `end` that make a box.
  // Gives their number.
  int64_t narrow(Box& box, int64_t begin, int64_t end) const;
  // A box's extents with 1 for each axis of a line.
  void per_line(const Shape& box, Shape& lines) const;
  pyops_slab slab(const Shape& box, int type, int size) const;

  Shape shape, tile;
  int arrays = 0;
  int first_reduced = 0, first_inner = 0;
  int64_t tiles = 1;
  int64_t length = 1;  // of a line
  int64_t chunk = 0;   // 0 if lines are whole
  // The most lines in a tile, and the most elements in a box.
  int64_t most_lines = 1, most_elements = 1;
  // If the call has a lag: for how many later tiles a tile's results must wait.
  int64_t delay = 0;

 private:
  bool merge_axes(const pyops_fuse_call& call);
  bool turn_long_axis_inward(const pyops_fuse_pass& pass);
  int64_t cut(int begin, int end, int64_t room);

  Scratch<int64_t, 64> strides_;
  int64_t counts_[kMaxRank];  // of tiles along each axis
};

}  // namespace pyops::fuse
