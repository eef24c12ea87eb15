#include "reduce/tiling.h"

#include <cstdlib>

#include "core/rounding.h"
#include "core/route.h"
#include "pyops/settings.h"
#include "vec/sizes.h"

namespace pyops::reduce {
namespace {

// Shorter reductions are transposed, so that a vector's lanes are outputs.
constexpr int64_t kShortestRow = 24;
// Fewer outputs in a row than this leave most of a vector empty.
constexpr int64_t kFewOutputs = 8;
// What a transposition reads is passed over once for each row, so it has to stay in L1.
constexpr int64_t kTransposedBytes = 16 << 10;
constexpr int64_t kBufferedPanel = kCapacity / kTileRows;
constexpr int64_t kMostChunks = 64;

Route fold_route("reduce.fold"), transpose_route("reduce.transpose");

}  // namespace

Tiling::Tiling(Axes kept, Axes reduced, Operand input, Operand output, int work_size, bool buffered,
               bool force_columns, const StagingKernels& staging)
    : kept(kept), reduced(reduced), in(input), out(output), work_size(work_size) {
  const Axis outputs = kept.inner(), elements = reduced.inner();
  const auto dense = [&](Side side, int size) {
    return kept.of_array(side).inner().stride == size &&
           reduced.of_array(side).inner().stride == outputs.size * size;
  };
  const bool foldable = outputs.size > 1 && outputs.size <= kBufferedPanel / 2 &&
                        elements.size >= (outputs.size < kFewOutputs ? 32 : 16) &&
                        dense(kIn, in.size) && (!writes() || dense(kOut, out.size)) &&
                        fold_route.take();
  const bool elements_closer = std::abs(elements.stride) < std::abs(outputs.stride);
  const bool long_enough = reduced.size >= kShortestRow;
  if (foldable || force_columns) {
    by_rows = false;
  } else if (kept.size < kFewOutputs) {
    by_rows = true;
  } else if (elements_closer) {
    by_rows = long_enough && (elements.size >= kFewOutputs || outputs.size < kFewOutputs ||
                              std::abs(outputs.stride) > kCacheLine);
  } else {
    by_rows = long_enough && outputs.size < kFewOutputs;
  }

  const Axes& row = by_rows ? reduced : kept;
  const bool one_run =
      by_rows ? reduced.rank == 1 : foldable || outputs.size >= 32 || kept.rank == 1;
  const auto direct = [&](const Operand& operand, Side side) {
    return one_run && row.of_array(side).inner().stride == operand.size && !operand.swapped &&
           !operand.convert;
  };
  in_direct = direct(in, kIn);
  out_direct = writes() && direct(out, kOut);

  if (!by_rows && reduced.rank == 1 && elements.stride == in.size &&
      outputs.stride == elements.size * in.size) {
    const Convert transpose = staging.transpose(in.size, elements.size);
    if (transpose && transpose_route.take()) in.transpose = transpose;
  }

  panel_run = !by_rows && one_run ? outputs.size : kept.size;
  int64_t widest = in_direct && !buffered ? kWidestPanel
                   : in_direct            ? kBufferedPanel
                                          : buffered_elements() / std::min(kTileRows, reduced.size);
  widest = std::min(widest, kWidestPanel);
  if (by_rows) {
    // Panels that need no buffer are limited only so that threads can share them.
    const int64_t share = pyops_get_num_threads() == 1 ? INT64_MAX : kGrainElements;
    const int64_t tile = in_direct && !buffered ? share : buffered_elements();
    widest = std::clamp<int64_t>(tile / reduced.size, has_runs() ? kRunRows : 1, widest);
  } else if (foldable) {
    widest = outputs.size;
    fold = power_of_two_floor(std::min(kBufferedPanel / outputs.size, elements.size));
  } else {
    if (elements_closer) {
      widest = std::clamp(kTransposedBytes / std::abs(outputs.stride), kCacheLine, widest);
    }
    // Softmax can then stage a panel once for all of its passes.
    if (buffered && !in_direct && reduced.size <= kCapacity / kCacheLine) {
      widest = std::min(widest, kCapacity / reduced.size);
    }
    widest -= widest % kCacheLine;
  }
  panel = divide_up(panel_run, divide_up(panel_run, widest));
  if (!by_rows) panel = std::min(round_up(panel, kCacheLine), panel_run);
  panels_per_run = divide_up(panel_run, panel);
}

bool Tiling::has_runs() const {
  return reduced.rank > 1 && reduced.inner().size * in.size >= kCacheLine && reduced.size >= 64;
}

int64_t Tiling::buffered_elements() const {
  return std::min(kCapacity, kBufferedBytes / work_size);
}

void Tiling::limit_fold(bool positions) {
  // Each column of a fold finds its own extremes, and every new one takes the slow path.
  if (positions && work_size >= 4 && fold >= 8) fold /= 4;
  // Undoing a fold of positions costs as much as a hundred of its rows.
  while (positions && fold > 1 && fold * 128 > reduced.size &&
         fold * panel * work_size >= 2 * kMaxVectorBytes) {
    fold /= 2;
  }
  // A few rows that are wide already gain less from folding than it costs to undo.
  const bool wide = positions ? panel >= 16 : panel * work_size >= 128;
  if (wide && reduced.size <= 256) fold = 1;
}

void Tiling::plan_threads() {
  const int threads = pyops_get_num_threads();
  panel_grain = kGrainElements / panel / reduced.size;
  if (threads == 1 || panels() >= 4 * threads) return;
  // A power of two of whole blocks, so that the chunks are branches of the sum's tree.
  const int64_t least = std::max(
      {kSumBlockBytes / work_size, kGrainElements / panel, divide_up(reduced.size, kMostChunks)});
  const int64_t length = power_of_two_floor(2 * least - 1);
  if (reduced.size / length > std::max<int64_t>(panels(), 1)) {
    chunk = length;
    panel_grain = panels();
  }
}

}  // namespace pyops::reduce
