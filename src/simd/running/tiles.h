// Dealing series out to the lanes of tiles, and copying those. See Note [Eight lanes].
#pragma once

#include "core/strided.h"
#include "pyops/running.h"
#include "running/kernels/table.h"

namespace pyops::running {

const RunningKernels& kernels();

// The least work worth handing to another thread.
constexpr int64_t kGrainElements = 32 << 10;

class Series;

// Series are cut into stretches of one height, and eight stretches make a group.
struct Group {
  int used;  // The other lanes repeat the first.
  int64_t series[kLanes], stretch[kLanes];
};

// The order of the groups. A band is some neighbouring series, whose first stretches come first,
// and so on. Bands are as wide as suits the layout, and those at the end are narrower.
class Dealer {
 public:
  static constexpr int64_t kWidestBand = 512;

  Dealer(const Series& series, int64_t stretches);

  int64_t bands() const { return whole_bands_ + (rest_ > 0) + (last_ > 0); }
  int64_t first_series(int64_t band) const;
  int64_t first_group(int64_t band) const;  // `bands()` gives the number of groups.
  Group group(int64_t number) const;

 private:
  int64_t count_, stretches_, width_, whole_bands_, rest_, last_;
};

// The input and the output.
class Series {
 public:
  Series(const pyops_series& series, const void* x, void* out);

  // Lane i gets `rows` elements, from number stretch[i] * height + shift on. Those before the
  // series are NaN, and those after it `after`.
  void load(const Group& group, int64_t height, int64_t shift, int64_t rows, double after,
            Row* tile) const;
  // The same the other way, of the rows that are within the series.
  void store(const Group& group, int64_t height, int64_t shift, int64_t rows, Row* tile) const;

  // Whether the elements of a series lie apart in the result.
  bool lie_in_columns() const;

  const Axes others;
  const int64_t length;

 private:
  struct Side {
    char* data;
    Axes others;
    int64_t stride;
    const Copies& copies;
  };

  void copy(const Side& side, const Group& group, int64_t height, int64_t shift, int64_t rows,
            const double* after, Row* tile) const;
  void copy_rows(const Side& side, Places& places, int64_t rows, Row* tile) const;

  const int64_t size_;
  const Side in_, out_;
};

}  // namespace pyops::running
