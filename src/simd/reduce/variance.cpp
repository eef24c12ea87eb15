#include "reduce/variance.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "core/call_stack.h"
#include "core/fp_flags.h"
#include "core/interrupt.h"
#include "core/rounding.h"
#include "core/scratch.h"
#include "core/threads.h"
#include "pyops/axes.h"
#include "reduce/reduce.h"
#include "reduce/tiling.h"

namespace pyops {

PYOPS_DISPATCH(reduce::MomentKernels, moment_kernels)
PYOPS_DISPATCH(reduce::StagingKernels, staging_kernels)

namespace reduce {
namespace {

// The lines that are read side by side, and how many blocks of a row are read at once.
constexpr int64_t kPanel = 64, kRowBlocks = 16;
// Shorter lines are copied into columns.
constexpr int64_t kShortestRow = 24;

void merge(Moments& into, const Moments& from) {
  if (!from.count) return;
  if (!into.count) return void(into = from);
  const double count = into.count + from.count, share = from.count / count;
  const double weight = share * into.count;
  into.count = count;
  into.squares += from.squares;
  // After an overflow the means may be infinite too, and their gap NaN.
  if (!std::isfinite(into.squares)) return;
  const double gap = (from.base - into.base) + (from.offset - into.offset);
  into.offset += gap * share;
  into.squares += gap * (gap * weight);
}

// Merges neighbours pairwise, into the first. Each has `lines` Moments.
void merge_all(Moments* parts, int64_t count, int64_t lines) {
  for (int64_t gap = 1; gap < count; gap *= 2) {
    for (int64_t i = 0; i + gap < count; i += 2 * gap) {
      for (int64_t k = 0; k < lines; ++k) merge(parts[i * lines + k], parts[(i + gap) * lines + k]);
    }
  }
}

// Each of `count` parts of complex numbers becomes NaN if the other part is.
template <class T>
void spread_nan(char* parts, const char* others, int64_t count, int64_t step) {
  T* const to = reinterpret_cast<T*>(parts);
  const T* const from = reinterpret_cast<const T*>(others);
  for (int64_t i = 0; i < count; i += step) to[i] = from[i] != from[i] ? from[i] : to[i];
}

// One thread's way through the lines of an array.
class Lines {
 public:
  Lines(const pyops_reduce_plan& plan, const int64_t* axes, const char* data)
      : kept(axes, plan.kept, 2),
        reduced(axes + 3 * plan.kept, plan.reduced, 2),
        data_(data),
        in_size_(kTypes[plan.type].size),
        swapped_(plan.swapped) {
    const bool is_float = kTypes[plan.type].is_float(), skips_nan = plan.skip_nan && is_float;
    work_size_ = is_float && in_size_ <= 4 ? 4 : 8;
    kernels_ = &active_moment_kernels().by_size_and_nan[work_size_ == 8][skips_nan];
    convert_ = active_staging_kernels().to_float(pyops_type(plan.type));
    if (skips_nan && plan.complex_parts) {
      spread_nan_ = in_size_ == 4 ? spread_nan<float> : spread_nan<double>;
    }
    const bool is_across =
        kept.inner().size >= 8 && std::abs(kept.inner().stride) < std::abs(reduced.inner().stride);
    by_columns_ = is_across || (reduced.size < kShortestRow && kept.size >= 8);
  }

  // Of up to kPanel lines, from element `begin` up to `end`. Null if there is no memory.
  Moments* measure(int64_t first, int64_t lines, int64_t begin, int64_t end) {
    const int64_t step = kMomentBlock * (by_columns_ ? 1 : kRowBlocks);
    const int64_t pitch = std::max<int64_t>(lines, 8);
    if (!levels_.reserve((log2_floor(divide_up(end - begin, step)) + 2) * pitch)) return nullptr;
    // As in a binary counter, each set bit of `number` has a level of that many steps.
    Moments* level = levels_.get();
    const auto carry = [&] { level -= pitch, merge_moments(level - pitch, level, lines); };
    for (int64_t at = begin, number = 0; at < end; at += step, ++number) {
      const int64_t length = std::min(step, end - at);
      if (!(by_columns_ ? columns(first, lines, at, length, level)
                        : rows(first, lines, at, length, level))) {
        return nullptr;
      }
      level += pitch;
      for (int64_t bits = number; bits & 1; bits >>= 1) carry();
    }
    while (level > levels_.get() + pitch) carry();
    return levels_.get();
  }

  // Calls body(first, count) for groups of up to kPanel lines.
  template <class Body>
  void for_each_panel(int64_t begin, int64_t end, const Body& body) const {
    const auto cut = [&](int64_t first, int64_t count) {
      for (int64_t lines; count > 0; first += lines, count -= lines) {
        // The last panel is left eight lines, which a kernel can read in place.
        lines = count <= kPanel ? count : count < kPanel + 8 ? kPanel - 8 : kPanel;
        body(first, lines);
      }
    };
    kept.inner().size >= 8 ? kept.for_each_run(begin, end, cut) : cut(begin, end - begin);
  }

  const Axes kept, reduced;

 private:
  bool is_as_stored() const { return !swapped_ && !convert_ && !spread_nan_; }

  // Room for `count` elements in the kernels' type, after kRowBlocks blocks in any other.
  char* buffer(int64_t count) {
    return buffer_.reserve(kRawBytes + count * work_size_) ? buffer_.get() + kRawBytes : nullptr;
  }

  void stage(const Axes& axes, const char* start, int64_t first, int64_t count, char* to) const {
    char* const raw = convert_ ? buffer_.get() : to;
    axes.read(start, in_size_, first, count, raw);
    if (swapped_) swap_bytes(raw, in_size_, count);
    if (convert_) convert_(raw, to, count);
  }

  bool columns(int64_t first, int64_t lines, int64_t at, int64_t height, Moments* out) {
    if (is_as_stored() && lines >= 8 && kept.inner().stride == in_size_ &&
        lines <= kept.left_in_run(first) && height <= reduced.left_in_run(at)) {
      const char* const start = data_ + kept.offset(first) + reduced.offset(at);
      return kernels_->columns({start, reduced.inner().stride, height, lines}, out), true;
    }
    const int64_t width = std::max<int64_t>(lines, 8), pitch = width * work_size_;
    char* const tile = buffer(height * width);
    if (!tile) return false;
    if (lines < width) std::memset(tile, 0, height * pitch);
    for (int64_t row = 0; row < height; ++row) {
      stage(kept, data_ + reduced.offset(at + row), first, lines, tile + row * pitch);
    }
    if (spread_nan_) {
      spread_nan_(tile, tile + in_size_, height * width, 2);
      spread_nan_(tile + in_size_, tile, height * width, 2);
    }
    return kernels_->columns({tile, pitch, height, width}, out), true;
  }

  bool rows(int64_t first, int64_t lines, int64_t at, int64_t length, Moments* out) {
    const bool in_place =
        is_as_stored() && reduced.inner().stride == in_size_ && length <= reduced.left_in_run(at);
    if (in_place && length <= kMomentBlock && lines <= kept.left_in_run(first)) {
      const char* const start = data_ + kept.offset(first) + reduced.offset(at);
      return kernels_->rows({start, kept.inner().stride, lines, length}, length, out), true;
    }
    char* const copy = in_place ? nullptr : buffer(length);
    if (!in_place && !copy) return false;
    const int64_t count = divide_up(length, kMomentBlock);
    for (int64_t line = first; line < first + lines; ++line) {
      const char* const start = data_ + kept.offset(line);
      if (copy) stage(reduced, start, at, length, copy);
      if (spread_nan_) {
        stage(reduced, data_ + kept.offset(line ^ 1), at, length, buffer_.get());
        spread_nan_(copy, buffer_.get(), length, 1);
      }
      Moments blocks[kRowBlocks];
      kernels_->rows({copy ? copy : start + reduced.offset(at), kMomentBlock * work_size_, count,
                      kMomentBlock},
                     length - (count - 1) * kMomentBlock, blocks);
      merge_all(blocks, count, 1);
      out[line - first] = blocks[0];
    }
    return true;
  }

  static constexpr int64_t kRawBytes = kRowBlocks * kMomentBlock * 8;

  const char* data_;
  int in_size_, work_size_;
  bool swapped_, by_columns_;
  decltype(&spread_nan<float>) spread_nan_ = nullptr;
  const MomentsOf* kernels_;
  Convert convert_;
  Scratch<Moments, 4 * kPanel> levels_;
  Scratch<char> buffer_;
};

// Calls write(first, count, their Moments) for all the lines, from any thread. Gives a status.
template <class Write>
int for_all_lines(const pyops_reduce_plan& plan, const int64_t* axes, const char* data,
                  const Write& write) {
  const Lines all(plan, axes, data);
  const int64_t count = all.kept.size, length = all.reduced.size;
  const int64_t width = std::min(count, kPanel);
  std::atomic<bool> failed{false};
  if (length * width <= 4 * kGrainElements) {
    const int64_t grain = round_up(divide_up(kGrainElements, length), kPanel);
    parallel_for(count, grain, [&](int64_t begin, int64_t end) {
      Lines lines(plan, axes, data);
      lines.for_each_panel(begin, end, [&](int64_t first, int64_t size) {
        const Moments* const moments = lines.measure(first, size, 0, length);
        moments ? write(first, size, moments) : void(failed = true);
      });
    });
    return failed ? PYOPS_REDUCE_NO_MEMORY : 0;
  }
  // Threads share each panel's lines, in pieces of a power of two.
  constexpr int64_t kMostPieces = 1024;
  const int64_t piece = power_of_two_floor(std::max(kGrainElements / width, length / kMostPieces));
  const int64_t pieces = divide_up(length, piece);
  Scratch<Moments> parts;
  if (!parts.reserve(pieces * width)) return PYOPS_REDUCE_NO_MEMORY;
  all.for_each_panel(0, count, [&](int64_t first, int64_t size) {
    parallel_for(pieces, 1, [&](int64_t begin, int64_t end) {
      Lines lines(plan, axes, data);
      for (int64_t i = begin; i < end && !interrupted(); ++i) {
        const Moments* const moments =
            lines.measure(first, size, i * piece, std::min(length, (i + 1) * piece));
        moments ? void(std::copy_n(moments, size, &parts[i * size])) : void(failed = true);
      }
    });
    if (failed || interrupted()) return;
    merge_all(parts.get(), pieces, size);
    write(first, size, parts.get());
  });
  return failed ? PYOPS_REDUCE_NO_MEMORY : 0;
}

template <class Write>
int for_all_lines(const pyops_slab& slab, const char* data, const Write& write) {
  const int64_t size = kTypes[slab.type].size, pitch = slab.inner * size;
  int64_t axes[9] = {slab.outer, slab.length * pitch, 0, slab.inner, size, 0};
  const pyops_reduce_plan plan = {PYOPS_REDUCE_SQUARES,         slab.type, 0, 0, 0,
                                  pyops_merge_axes(axes, 2, 2), 1};
  int64_t* const reduced = axes + 3 * plan.kept;
  reduced[0] = slab.length, reduced[1] = pitch, reduced[2] = 0;
  return for_all_lines(plan, axes, data, write);
}

// Out of line, so that its arithmetic stays between the readings of the flags.
__attribute__((noinline)) int variances(const pyops_reduce_plan& plan, const int64_t* axes,
                                        pyops_spread spread, const char* x, char* out) {
  const int parts = 1 + plan.complex_parts;
  std::atomic<bool> too_few{false};
  const int status = for_all_lines(plan, axes, x, [&](int64_t first, int64_t count, auto moments) {
    char* to = out + first / parts * spread.size;
    for (int64_t i = 0; i < count; i += parts, to += spread.size) {
      const double freedom = moments[i].count - spread.ddof;
      double result = moments[i].squares;
      if (parts == 2) result += moments[i + 1].squares;
      if (freedom <= 0) too_few = true;
      result = freedom > 0 ? result / freedom : NAN;
      if (spread.takes_root) result = std::sqrt(result);
      if (spread.size == 8) {
        std::memcpy(to, &result, 8);
      } else {
        const float rounded = float(result);
        std::memcpy(to, &rounded, 4);
      }
    }
  });
  return status | (too_few ? PYOPS_REDUCE_ALL_NAN : 0);
}

}  // namespace

int moments_of(const pyops_slab& slab, const char* data, Moments* out) {
  return for_all_lines(slab, data, [&](int64_t first, int64_t count, const Moments* moments) {
    std::copy_n(moments, count, out + first);
  });
}

int squares_of(const pyops_slab& slab, const char* data, char* out) {
  return for_all_lines(slab, data, [&](int64_t first, int64_t count, const Moments* moments) {
    for (int64_t i = 0; i < count; ++i) std::memcpy(out + (first + i) * 8, &moments[i].squares, 8);
  });
}

void merge_moments(Moments* into, const Moments* from, int64_t lines) {
  for (int64_t i = 0; i < lines; ++i) merge(into[i], from[i]);
}

}  // namespace reduce
}  // namespace pyops

using namespace pyops;

int pyops_variance(const pyops_reduce_plan* plan, const int64_t* axes, pyops_spread spread,
                   const void* x, void* out) {
  return result_with_enough_stack([&] {
    const Interruptible scope;
    const DefaultFpMode mode;
    int status;
    const int raised = flags_raised_by([&] {
      status = reduce::variances(*plan, axes, spread, static_cast<const char*>(x),
                                 static_cast<char*>(out));
    });
    return status | status_of(raised);
  });
}
