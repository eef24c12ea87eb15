// Moving windows.
//
// Note [Blocks of a window]. This is the method of van Herk, and of Gil and Werman. A series is cut
// into blocks as long as the window. A window that ends in one block is then a prefix of it, and a
// suffix of the block before. One scan up and one down give them all, at the same cost for any
// length, and no value outside a window has a part in its result.
//
// A long window has short blocks instead, which stay in the cache, and fill the lanes however short
// the series is. All the windows that end in one block share a core, between the suffixes and the
// prefixes. The cores are made first, from summaries of the blocks.
#include <atomic>
#include <cmath>

#include "core/call_stack.h"
#include "core/fp_flags.h"
#include "core/interrupt.h"
#include "core/rounding.h"
#include "core/route.h"
#include "core/threads.h"
#include "running/cores.h"

namespace pyops::running {
namespace {

Route numbers_route("running.numbers"), gaps_route("running.gaps");

constexpr int64_t kLongestShortWindow = 4096;
// About the rows of a tile, unless one block has more.
constexpr int64_t kTileRows = 256;
// After input that a kernel was not ready for, it is passed over this many times.
constexpr int kTurnsToWait = 16;

const Statistic& statistic_of(int statistic) {
  if (statistic == PYOPS_MOVE_SUM || statistic == PYOPS_MOVE_MEAN) return kernels().sum;
  if (statistic == PYOPS_MOVE_MIN || statistic == PYOPS_MOVE_MAX) return kernels().least;
  return kernels().spread;
}

bool finishes(int statistic) {
  return statistic == PYOPS_MOVE_MEAN || statistic == PYOPS_MOVE_STD || statistic == PYOPS_MOVE_MAX;
}

// A variance needs more than ddof.
double fewest_values(const pyops_window& window) {
  return std::max(double(window.min_count), std::floor(window.ddof) + 1);
}

// With the arithmetic that WindowSpread has for gaps, for the same bits.
void fill_factors(Factors* factors, int64_t height, double length) {
  const auto inverse = [](double x) { return 1 / std::max(x, 1.0); };
  for (int64_t row = 0; row < height; ++row) {
    const double before = double(row), after = length - 2 - before;
    const double pairs = (after + 1) * (before + 1);
    factors[row] = {after, inverse(after * (after + 1)), before, inverse(before * (before + 1)),
                    pairs, inverse(pairs * length)};
  }
}

// Windows are numbered by their last element, so the result for element i is window i + ahead.
class Windows {
 public:
  Windows(const Series& series, const pyops_window& window)
      : series_(series),
        window_(window),
        statistic_(statistic_of(window.statistic)),
        has_cores_(window.length > kLongestShortWindow),
        height_(has_cores_ ? kLongWindowsBlock : window.length),
        start_(window.ahead - (window.ahead + window.origin) % height_),
        blocks_(divide_up(series.length + window.ahead - start_, height_)),
        job_{height_,     double(window.length),      fewest_values(window),
             window.ddof, finishes(window.statistic), nullptr,
             nullptr} {
    // A stretch has enough blocks to make little of the one before it, if all lanes still get some.
    const int64_t wanted = has_cores_ ? 1 : std::max<int64_t>(kTileRows / height_, 4);
    const int64_t stretches = round_up(divide_up(blocks_, wanted), series.others.size > 1 ? 1 : 8);
    stretch_blocks_ = divide_up(blocks_, stretches);
    may_have_no_gaps_ = statistic_.scan[int(Input::kNumbers)] && job_.min_count <= job_.length &&
                        window.length <= series.length && numbers_route.take();
    has_gaps_kernel_ = statistic_.scan[int(Input::kGaps)] && gaps_route.take();
  }

  bool run() {
    Scratch<Factors, 64> factors;
    if (may_have_no_gaps_ && &statistic_ == &kernels().spread) {
      if (!factors.reserve(height_)) return false;
      fill_factors(factors.get(), height_, job_.length);
      job_.factors = factors.get();
    }
    if (has_cores_) {
      const int64_t first = -(window_.origin % height_);
      skipped_blocks_ = (start_ - first) / height_;
      if (!cores_.compute(series_, statistic_, job_, first, skipped_blocks_ + blocks_))
        return false;
      if (interrupted()) return true;
    }
    const Dealer dealer(series_, divide_up(blocks_, stretch_blocks_));
    const int64_t rows = stretch_blocks_ * height_;
    std::atomic<bool> failed{false};
    parallel_for(dealer.first_group(dealer.bands()), kGrainElements / (kLanes * rows),
                 [&](int64_t begin, int64_t end) {
                   if (!run_groups(dealer, begin, end)) failed = true;
                 });
    return !failed;
  }

 private:
  bool run_groups(const Dealer& dealer, int64_t begin, int64_t end) const {
    const int64_t pitch = stretch_blocks_ * height_, behind = window_.length - 1;
    Scratch<char> memory;
    if (!memory.reserve((2 * pitch + 3 * height_ + 1) * sizeof(Row))) return false;
    Row* const left = reinterpret_cast<Row*>(round_up(intptr_t(memory.get()), sizeof(Row)));
    Row *const right = left + height_ - 1, *const out = right + pitch;
    Job job = job_;
    job.scratch = out + pitch;
    // Past the end, only centred windows are kept, and the others need not count as gaps.
    const double after = window_.ahead ? NAN : 0;

    int waits[2] = {};
    const auto succeeds = [&](Input input, const Blocks& blocks) {
      int& wait = waits[int(input)];
      if (wait > 0) return --wait, false;
      if (!statistic_.scan[int(input)](job, blocks)) wait = kTurnsToWait;
      return wait == 0;
    };
    const auto scan_with_gaps = [&](const Blocks& blocks) {
      if (!blocks.count || (has_gaps_kernel_ && succeeds(Input::kGaps, blocks))) return;
      statistic_.scan[int(Input::kAnything)](job, blocks);
    };

    for (int64_t number = begin; number < end; ++number) {
      const Group group = dealer.group(number);
      const int64_t count = std::min(stretch_blocks_, blocks_ - group.stretch[0] * stretch_blocks_);
      const int64_t rows = count * height_;
      Summary core;
      if (has_cores_) {
        core = cores_.of(group, skipped_blocks_);
        series_.load(group, pitch, start_ - behind, height_ - 1, after, left);
        series_.load(group, pitch, start_, rows, after, right);
      } else {
        series_.load(group, pitch, start_ - behind, behind + rows, after, left);
      }
      const auto blocks = [&](int64_t first, int64_t last) {
        const int64_t row = first * height_;
        return Blocks{left + row, right + row, has_cores_ ? &core : nullptr, out + row,
                      last - first};
      };

      const auto [first, last] = blocks_within_series(group, count);
      if (first < last && (!has_cores_ || is_full(core)) &&
          succeeds(Input::kNumbers, blocks(first, last))) {
        scan_with_gaps(blocks(0, first)), scan_with_gaps(blocks(last, count));
      } else {
        scan_with_gaps(blocks(0, count));
      }
      series_.store(group, pitch, start_ - window_.ahead, rows, out);
    }
    return true;
  }

  // The range of a group's `count` blocks whose windows pass neither end, in any lane.
  std::pair<int64_t, int64_t> blocks_within_series(const Group& group, int64_t count) const {
    if (!may_have_no_gaps_) return {0, 0};
    const int64_t pitch = stretch_blocks_ * height_;
    const int64_t missing = window_.length - 1 - (start_ + group.stretch[0] * pitch);
    const int64_t first = missing > 0 ? std::min(count, divide_up(missing, height_)) : 0;
    if (!window_.ahead) return {first, count};
    const int64_t room = series_.length - (start_ + group.stretch[group.used - 1] * pitch);
    return {first, std::clamp(room / height_, first, count)};
  }

  bool is_full(const Summary& core) const {
    return std::count(core.count.lane, core.count.lane + kLanes, job_.length - height_) == kLanes;
  }

  const Series& series_;
  const pyops_window& window_;
  const Statistic& statistic_;
  const bool has_cores_;
  const int64_t height_, start_, blocks_;
  Job job_;
  int64_t stretch_blocks_, skipped_blocks_ = 0;
  bool may_have_no_gaps_, has_gaps_kernel_;
  Cores cores_;
};

}  // namespace
}  // namespace pyops::running

using namespace pyops;

int pyops_moving(const pyops_series* series, const pyops_window* window, const void* x, void* out) {
  return result_with_enough_stack([&] {
    const Interruptible scope;
    const DefaultFpMode mode;
    const DiscardFpFlags mean_nothing;
    return running::Windows({*series, x, out}, *window).run() ? 0 : PYOPS_RUNNING_NO_MEMORY;
  });
}
