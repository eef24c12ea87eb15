// Reductions of dense values that another driver has just computed, with the bits that pyops_reduce
// gives for all of them in one array. Each function that returns an int gives a status.
#pragma once

#include "core/scratch.h"
#include "pyops/reduce.h"

namespace pyops {

// Of whole lines. Beside reduce_slab's kinds it takes PYOPS_REDUCE_SQUARES.
int reduce_whole(int kind, const pyops_slab& slab, const void* x, void* out);

bool takes_chunks(int kind);
// The least length of a chunk that is not a line's last. For floats that are added, it is a block
// of Note [Order of a sum], and so whole blocks of Note [Order of a variance].
int64_t shortest_chunk(int kind, int type);

// Lines that arrive in chunks, side by side. All chunks but the last have one length, a power of
// two. It takes searches for one extreme, sums of all but float16, and, of float32 and float64,
// means and PYOPS_REDUCE_SQUARES.
//
// Like the digits of a binary counter, it holds the state of a power of two of chunks for each set
// bit of their number. So threads may each take a power of two of chunks, and `add_state` them.
class ChunkedReduction {
 public:
  // For up to `chunks` of up to `largest.inner` lines. False if there is no memory.
  [[nodiscard]] bool prepare(int kind, const pyops_slab& largest, int64_t chunks);
  int64_t state_bytes() const { return kHeaderBytes + 3 * field_bytes_; }

  void start(int64_t lines);
  // `first` is the position in its line of the chunk's first element.
  int add(const char* data, int64_t first, int64_t length);
  int add_state(const char* state);

  // Either of these ends the lines.
  int save_state(char* state);
  int finish(char* out);

 private:
  static constexpr int64_t kHeaderBytes = 64;

  // The fields, each with a value for each line, are:
  //   sum       the sum
  //   mean      the sum, and that of the scaled values: see Note [A mean does not overflow]
  //   search    the extreme, room for another, and the position
  //   squares   the Moments, which take the room of all three
  struct State {
    int64_t* length;
    char* fields[3];
  };

  State state(int depth) const;
  pyops_slab slab(int64_t length) const { return {type_, parts_, 1, length, lines_}; }
  int fill(State state, const char* data, int64_t first, int64_t length) const;
  int scaled_sums(const char* data, int64_t length, char* sums) const;
  int push();
  int merge_last();
  int merge_searches(State into, State from) const;
  int collapse();

  int kind_, type_, parts_, depth_;
  int64_t lines_, field_bytes_, added_;
  Scratch<char, 1024> states_;
};

}  // namespace pyops
