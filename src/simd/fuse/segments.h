// One thread's programs for the register machine, bound to its slots.
//
// The accumulator lies along a row, or, if rows are short, down kAccumulators of them. The last
// place in each direction overlaps the one before, so no vector is partial.
#pragma once

#include "fuse/slots.h"

namespace pyops::fuse {

class Segments {
 public:
  Segments(const pyops_fuse_pass& pass, const Tiling& tiling, const Slots& slots)
      : pass_(pass), tiling_(tiling), slots_(slots) {}

  // False if there is no memory.
  [[nodiscard]] bool prepare();
  // For the shape of the slots' box.
  void bind();
  // False, with nothing done, if the box is too small for the accumulator.
  bool run(int segment);
  // From now on, NaN raises no flag in this segment.
  void expect_nan(int segment);

 private:
  static constexpr int kMostPrefetches = 3;

  struct Bound {
    Machine machine;  // or null
    Sweep columns, rows;
    int64_t slack;  // the greatest shortfall that costs little
    Nest rest;
    bool meets_nan;
    int prefetch_count, prefetched[kMostPrefetches];  // slots
  };

  void bind(int segment);
  void choose_prefetches(int segment, int64_t row_bytes);
  int64_t shortfall(int segment) const;
  MachineInstruction* program(int segment) const {
    return &code_[pass_.segments[segment].first_instruction + segment * (1 + kMostPrefetches)];
  }
  // Calls body(its operand in the program, the operand in the pass) for each.
  template <class Body>
  void for_each_operand(int segment, const Body& body) const;

  const pyops_fuse_pass& pass_;
  const Tiling& tiling_;
  const Slots& slots_;
  const TileKernels& kernels_ = tile_kernels();
  Scratch<Bound> bound_;
  Scratch<MachineInstruction, 24> code_;
  Scratch<const int64_t*, 48> strides_;
  Scratch<char, 2048> spills_;
};

}  // namespace pyops::fuse
