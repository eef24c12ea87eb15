// One thread's way through the steps of a pass, a tile at a time.
#pragma once

#include "elementwise/kernels/table.h"
#include "fuse/segments.h"
#include "reduce/chunks.h"

namespace pyops::fuse {

// The kernel of a step that is a call.
struct Kernel {
  Loop::Block block;
  bool keeps_flags;
  bool changes_mode;  // It needs the default FP mode, and the caller has another.
  bool is_cheap;      // It reads only the start of a filled slot.
  unsigned repeated = 0;
};

// What the threads of one call share.
struct SharedPass {
  SharedPass(const pyops_fuse_pass& pass, const pyops_fuse_call& call) : pass(pass), call(call) {}

  const pyops_fuse_pass& pass;
  const pyops_fuse_call& call;
  Tiling tiling;
  const Kernel* kernels = nullptr;
  bool uses_registers = false;
  int status = 0;
};

class Worker {
 public:
  explicit Worker(SharedPass& shared)
      : shared_(shared), pass_(shared.pass), tiling_(shared.tiling) {}
  ~Worker();

  // False, and the pass's status says so, if there is no memory.
  [[nodiscard]] bool prepare();

  // For a tile of whole lines. `delayed` is as in Slots::enter.
  void run(int64_t tile, char* delayed = nullptr);

  // For a tile whose lines come in chunks: `start`, any of the next two, then one of the last two.
  void start(int64_t tile);
  void add_chunks(int64_t first, int64_t end);
  void add_state(const char* state);
  void save_state(char* state);
  void finish();
  int64_t state_bytes() const;

 private:
  // A step that reduces chunks. The boxes of one chunk are joined in `joined`.
  struct Total {
    int step;
    ChunkedReduction reduction;
    Scratch<char> joined;
  };
  // A box's place in its chunk.
  struct Piece {
    int64_t first, before, length;
    bool is_last;
  };

  bool prepare_totals();
  void run_box(char* delayed, const Piece* piece);
  void run_segment(int segment);
  int run_call(int step);
  int call_by_rows(const Kernel& kernel, const pyops_fuse_step& step);
  void look_up(const pyops_fuse_step& step);
  int reduce(const pyops_fuse_step& step);
  int reduce(Total& total, const Piece& piece);
  void note_status(int step, int status);

  SharedPass& shared_;
  const pyops_fuse_pass& pass_;
  const Tiling& tiling_;
  Slots slots_{pass_, shared_.call, tiling_};
  Segments segments_{pass_, tiling_, slots_};
  Scratch<bool, 16> is_careful_;  // for each segment
  Scratch<char> total_memory_;
  Total* totals_ = nullptr;
  int total_count_ = 0;
  Box box_;
};

// The FP flags in a reduction's status.
int flags_of(int status);

}  // namespace pyops::fuse
