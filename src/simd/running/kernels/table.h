// What the drivers of running sums and moving windows share with their kernels.
//
// Note [Eight lanes]. Each result here depends on the one before it, so a vector cannot run along
// a series. A tile holds eight stretches of series side by side instead, as rows of eight doubles,
// and each lane is scanned by itself. The stretches may be of eight series, or of one. So the bits
// do not depend on the layout, on the width of a vector, or on threads.
#pragma once

#include <cstdint>

#include "core/dispatch.h"

namespace pyops::running {

constexpr int kLanes = 8;

struct alignas(64) Row {
  double lane[kLanes];
};

// Where each lane's first element is in an array, and how far it is to the next.
struct Places {
  char* at[kLanes];
  int64_t stride;
  int64_t ahead;  // From these elements to some that are worth prefetching.
};

struct Copies {
  using Copy = void (*)(const Places& places, Row* tile, int64_t rows);
  // For lanes that are each contiguous, for lanes that are neighbours, and for any others.
  Copy along, across, scattered;
};

// What is known of a run of elements, in each lane. The fields that a statistic has no use for
// stay as they are.
struct Summary {
  // A sum, and the sum at kMeanScale; or the least value; or the sum of the deviations from
  // `pivot`, and that of the squared deviations from the mean.
  Row value, extra;
  Row count, pivot;
};

// Summaries as four arrays, in the order of the fields. Each has room for kLanes more.
struct Summaries {
  double* fields[4];

  Summaries after(int64_t count) const {
    return {{fields[0] + count, fields[1] + count, fields[2] + count, fields[3] + count}};
  }
};

// The factors that a variance needs at one row of a block, where no value is missing.
struct Factors {
  double suffix_count, suffix_weight;  // before this row is added
  double prefix_count, prefix_weight;
  double pairs, merge_weight;
};

// See Note [Blocks of a window].
struct Blocks {
  const Row *left, *right;  // height - 1 rows and `height` rows, for the first block
  const Summary* core;      // for the only block, or null
  Row* out;
  int64_t count;
};

struct Job {
  int64_t height;
  double length, min_count, ddof;
  // The last step is taken: a mean's division, or a root. For a maximum, the signs are inverted.
  bool finishes;
  const Factors* factors;
  Row* scratch;  // 2 * height rows
};

// What a kernel is ready for: finite numbers of ordinary size; NaN as well; or anything.
enum class Input { kNumbers, kGaps, kAnything };

struct Statistic {
  // For each kind of Input. It says whether the input was of that kind, and so the results are
  // right. All but the last may be null.
  bool (*scan[3])(const Job& job, const Blocks& blocks);
  // Adds the rows to a summary, from the last to the first.
  void (*summarise)(const Job& job, const Row* rows, int64_t count, Summary& summary);
  // into[i] takes in from[i]. `from` may be `into` itself, moved back.
  void (*merge)(Summaries into, Summaries from, int64_t count);
  double nothing;  // The value of an empty summary. Its other fields are 0.
};

struct RunningKernels {
  Backend backend;
  Copies loads[2], stores[2];  // For floats, and for doubles.
  Statistic sum, spread, least;
  void (*accumulate)(const Row* from, Row* to, int64_t rows, bool skip_nan);
  // Each row becomes head + (tail + row).
  void (*carry)(Row* tile, int64_t rows, const Row& head, const Row& tail);
};

}  // namespace pyops::running
