// One thread's slots: where each value's part of the present box lies.
//
// An array is used where it lies if its rows can be read by whole vectors. A broadcast column
// becomes one vector for each row. Any other array passes through a buffer.
#pragma once

#include "fuse/reused.h"
#include "fuse/tiling.h"

namespace pyops::fuse {

class Slots {
 public:
  Slots(const pyops_fuse_pass& pass, const pyops_fuse_call& call, const Tiling& tiling)
      : pass_(pass), call_(call), tiling_(tiling) {}

  // False if there is no memory.
  [[nodiscard]] bool prepare();

  // Says whether the box has another shape than the last one. `delayed`, unless it is null, takes
  // the first output in place of that one's own buffer, and is the caller's to store.
  bool enter(const Box& box, char* delayed);
  void leave(const Box& box, bool stores_first);
  // Makes a spread slot from its source.
  void repeat(int slot) { bring_in(slot, slots_[pass_.slots[slot].source].view.data); }

  const Shape& shape_of(int slot) const { return pass_.slots[slot].per_line ? lines_ : elements_; }
  int64_t count_of(int slot) const { return pass_.slots[slot].per_line ? line_count_ : count_; }
  View view(int slot) const { return slots_[slot].view; }
  bool is_dense(int slot) const { return slots_[slot].is_dense; }

  // A filled slot's element, at least `count` times over.
  char* filled(int slot, int64_t count);
  // The slot's own memory if it is dense. Otherwise one of PYOPS_MAX_OPERANDS spare buffers, which
  // `read` fills, and which `write_back` empties.
  char* dense(int slot, int spare) const;
  char* read(int slot, int spare);
  void write_back(int slot, int spare) const;
  void copy_out(int slot, char* to);
  char* spare(int number) const { return spares_[number]; }

 private:
  struct Slot {
    View view;
    char* buffer;
    int64_t* own_strides;
    // What is copied between the buffer and the array, if `is_buffered`.
    int64_t *copied_extents, *copied_strides;
    const char* copied_from;  // An input that stays in its place is copied once.
    int64_t filled;
    bool is_buffered, is_dense;
  };

  void reshape(const Shape& box);
  bool suits_vectors(int inner) const;
  void lay_out(int slot, int inner, bool in_rows);
  const int64_t* source_strides(int slot) const;
  void bring_in(int slot, char* source);
  void note_buffered(int slot) const;

  const pyops_fuse_pass& pass_;
  const pyops_fuse_call& call_;
  const Tiling& tiling_;
  Shape elements_, lines_;
  int64_t count_ = 0, line_count_ = 0;
  int first_output_ = 0, vector_bytes_ = tile_kernels().vector_bytes;
  Scratch<Slot, 16> slots_;
  Scratch<int64_t, 96> numbers_;
  Reused memory_;
  char* spares_[PYOPS_MAX_OPERANDS];
};

// Threads share these.
inline void add_bits(int& shared, int bits) {
  if (bits & ~__atomic_load_n(&shared, __ATOMIC_RELAXED)) {
    __atomic_fetch_or(&shared, bits, __ATOMIC_RELAXED);
  }
}

}  // namespace pyops::fuse
