// The cores of long windows. See Note [Blocks of a window].
#pragma once

#include "core/scratch.h"
#include "running/tiles.h"

namespace pyops::running {

// The height of the blocks of windows that have a core.
constexpr int64_t kLongWindowsBlock = 128;

class Cores {
 public:
  // For `blocks` blocks of each series, of job.height elements from number `start` on, which is not
  // above 0. False if there is no memory.
  [[nodiscard]] bool compute(const Series& series, const Statistic& statistic, const Job& job,
                             int64_t start, int64_t blocks);

  // A group's stretches are blocks, of which its first is number `skipped`.
  Summary of(const Group& group, int64_t skipped) const;

 private:
  int64_t series_count_;
  Summaries cores_;
  Scratch<double> memory_;
};

}  // namespace pyops::running
