// Running sums.
//
// A series is cut into blocks, each of which is summed from its start in doubles. What comes before
// a block is carried as a head and a tail, with no loss, so the error is that of one block whatever
// the length. The head is the last result, so the sums of values that are not negative never fall.
#include <cmath>

#include "core/call_stack.h"
#include "core/fp_flags.h"
#include "core/interrupt.h"
#include "core/rounding.h"
#include "core/threads.h"
#include "running/tiles.h"

namespace pyops::running {
namespace {

constexpr int64_t kBlock = 128;

struct Carry {
  double head, tail;

  void add(double total) {
    const double rest = tail + total, sum = head + rest;
    tail = -0.0;
    if (std::isfinite(sum)) {
      const double taken = sum - head, lost = (head - (sum - taken)) + (rest - taken);
      if (lost != 0) tail = lost;
    }
    head = sum;
  }
};

// Minus zero changes no sum, not even one of -0.
constexpr Carry kNothing = {-0.0, -0.0};

// A block's own sums may have overflowed where those from the start of the series do not.
double sum_in_order(double sum, const Row* values, Row* sums, int lane, int64_t rows,
                    bool skip_nan) {
  for (int64_t row = 0; row < rows; ++row) {
    const double x = values[row].lane[lane];
    sums[row].lane[lane] = sum += skip_nan && x != x ? 0 : x;
  }
  return sum;
}

void sum_band(const Series& series, const Dealer& dealer, int64_t band, bool skip_nan) {
  const RunningKernels& run = kernels();
  Row values[kBlock], sums[kBlock];
  Carry carries[Dealer::kWidestBand];
  const int64_t first = dealer.first_series(band), end = dealer.first_group(band + 1);
  std::fill_n(carries, dealer.first_series(band + 1) - first, kNothing);
  for (int64_t number = dealer.first_group(band); number < end; ++number) {
    if (number % 64 == 63 && interrupted()) return;
    const Group group = dealer.group(number);
    const int64_t rows = std::min(kBlock, series.length - group.stretch[0] * kBlock);
    series.load(group, kBlock, 0, rows, 0, values);
    if (series.length <= kBlock) {  // Nothing is carried.
      run.accumulate(values, sums, rows, skip_nan);
      series.store(group, kBlock, 0, rows, sums);
      continue;
    }
    {
      const DiscardFpFlags sum_in_order_raises_the_true_ones;
      run.accumulate(values, sums, rows, skip_nan);
    }
    Row heads = {}, tails = {};
    for (int lane = 0; lane < group.used; ++lane) {
      Carry &carry = carries[group.series[lane] - first], before = carry;
      const double total = sums[rows - 1].lane[lane];
      if (std::isfinite(total) || std::isnan(carry.head)) {
        carry.add(total);
      } else {
        carry = {sum_in_order(carry.head, values, sums, lane, rows, skip_nan), -0.0};
        before = kNothing;
      }
      heads.lane[lane] = before.head, tails.lane[lane] = before.tail;
    }
    run.carry(sums, rows, heads, tails);
    series.store(group, kBlock, 0, rows, sums);
  }
}

// Out of line, so that its arithmetic stays between the readings of the flags.
__attribute__((noinline)) void sum_all(const Series& series, bool skip_nan) {
  const Dealer dealer(series, divide_up(series.length, kBlock));
  const int64_t band_elements = dealer.first_series(1) * series.length;
  parallel_for(dealer.bands(), kGrainElements / band_elements, [&](int64_t begin, int64_t end) {
    for (int64_t band = begin; band < end; ++band) sum_band(series, dealer, band, skip_nan);
  });
}

}  // namespace
}  // namespace pyops::running

using namespace pyops;

int pyops_running_sum(const pyops_series* series, int skip_nan, const void* x, void* out) {
  return result_with_enough_stack([&] {
    const Interruptible scope;
    const DefaultFpMode mode;
    const int raised = flags_raised_by([&] { running::sum_all({*series, x, out}, skip_nan); });
    return (raised & FE_OVERFLOW ? PYOPS_RUNNING_OVERFLOW : 0) |
           (raised & FE_INVALID ? PYOPS_RUNNING_INVALID : 0);
  });
}
