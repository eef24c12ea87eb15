#include "running/cores.h"

#include <cmath>

#include "core/rounding.h"
#include "core/threads.h"

namespace pyops::running {
namespace {

constexpr Row Summary::* kFields[] = {&Summary::value, &Summary::extra, &Summary::count,
                                      &Summary::pivot};

}  // namespace

bool Cores::compute(const Series& series, const Statistic& statistic, const Job& job, int64_t start,
                    int64_t blocks) {
  // Each array has the first block of every series, then the second, and so on.
  series_count_ = series.others.size;
  const int64_t count = blocks * series_count_, pitch = count + kLanes;
  if (!memory_.reserve(12 * pitch)) return false;
  const auto empty = [&](int number) {
    double* const first = memory_.get() + 4 * number * pitch;
    std::fill_n(first, pitch, statistic.nothing), std::fill_n(first + pitch, 3 * pitch, 0);
    return Summaries{{first, first + pitch, first + 2 * pitch, first + 3 * pitch}};
  };
  const Summaries wholes = empty(0), ends = empty(1);
  cores_ = empty(2);

  // A core is the end of one block, and then whole blocks.
  const int64_t height = job.height, length = int64_t(job.length) - height;
  const int64_t whole_blocks = length / height, end_rows = length % height;
  const Dealer dealer(series, divide_up(series.length - start, height));
  const int64_t groups = dealer.first_group(dealer.bands());
  parallel_for(groups, kGrainElements / (kLanes * height), [&](int64_t begin, int64_t end) {
    Row tile[kLongWindowsBlock];
    for (int64_t number = begin; number < end; ++number) {
      const Group group = dealer.group(number);
      series.load(group, height, start, height, NAN, tile);
      Summary summary = {};
      std::fill_n(summary.value.lane, kLanes, statistic.nothing);
      const auto add = [&](int64_t first, int64_t rows, Summaries to) {
        statistic.summarise(job, tile + first, rows, summary);
        for (int lane = 0; lane < group.used; ++lane) {
          const int64_t at = group.stretch[lane] * series_count_ + group.series[lane];
          for (int k = 0; k < 4; ++k) to.fields[k][at] = (summary.*kFields[k]).lane[lane];
        }
      };
      add(height - end_rows, end_rows, ends), add(0, height - end_rows, wholes);
    }
  });

  // By doubling: at each step, `wholes` has the `span` blocks that end with each one.
  const auto take_in = [&](Summaries into, Summaries from, int64_t blocks_back) {
    if (blocks_back >= blocks) return;
    const int64_t shift = blocks_back * series_count_;
    statistic.merge(into.after(shift), from, count - shift);
  };
  int64_t back = 1;
  for (int64_t span = 1; span <= whole_blocks; span *= 2) {
    if (whole_blocks & span) take_in(cores_, wholes, back), back += span;
    if (2 * span <= whole_blocks) take_in(wholes, wholes, span);
  }
  take_in(cores_, ends, back);
  return true;
}

Summary Cores::of(const Group& group, int64_t skipped) const {
  Summary summary;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int64_t at = (skipped + group.stretch[lane]) * series_count_ + group.series[lane];
    for (int k = 0; k < 4; ++k) (summary.*kFields[k]).lane[lane] = cores_.fields[k][at];
  }
  return summary;
}

}  // namespace pyops::running
