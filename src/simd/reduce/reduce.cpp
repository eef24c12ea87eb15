// The reductions' C interface: which passes each one makes over a panel, and what it then writes.
#include "reduce/reduce.h"

#include "core/call_stack.h"
#include "core/fp_flags.h"
#include "core/fp_mode.h"
#include "core/interrupt.h"
#include "core/mean_scale.h"
#include "core/rounding.h"
#include "core/route.h"
#include "core/threads.h"
#include "pyops/axes.h"
#include "reduce/chunks.h"
#include "reduce/routes.h"
#include "reduce/walk.h"

namespace pyops {

using namespace reduce;

PYOPS_DISPATCH(ExtremeKernels, extreme_kernels)
PYOPS_DISPATCH(SumKernels, sum_kernels)
PYOPS_DISPATCH(IntegerSumKernels, integer_sum_kernels)
PYOPS_DISPATCH(SoftmaxKernels, softmax_kernels)
PYOPS_DISPATCH(StagingKernels, staging_kernels)

namespace {

Route stack_route("reduce.stack"), short_rows_route("reduce.short_rows");
Route complex_rows_route("reduce.complex_rows"), bool_rows_route("reduce.bool_rows");
Route softmax_rows_route("reduce.softmax_rows"), short_floats_route("reduce.short_floats");

Axes reduced_axes(const pyops_reduce_plan& plan, const int64_t* axes) {
  return {axes + 3 * plan.kept, plan.reduced, 2};
}

constexpr int64_t kMostRowElements = 32 << 10;

// The kernels for one kind of reduction of one type.
class Reduction {
 public:
  // No slice has more than `length` elements. One that `rescales` mends the means of an earlier
  // one.
  Reduction(const pyops_reduce_plan& plan, int64_t length, bool rescales = false)
      : kind_(kind_of(plan.kind)),
        type_(pyops_type(plan.type)),
        rescales_(rescales),
        staging_(active_staging_kernels()) {
    const bool is_float = kTypes[type_].is_float();
    skip_nan_ = plan.skip_nan && is_float;
    in_size_ = kTypes[type_].size;
    if (kind_.family == Kind::kSearch) {
      work_size_ = out_size_ = in_size_;
      choose_search(is_float);
      if (type_ == PYOPS_BOOL && search_.positions) convert_ = staging_.from_bool;
      return;
    }
    work_size_ = is_float && in_size_ <= 4 ? 4 : 8;
    out_size_ = type_ == PYOPS_FLOAT16 ? 2 : work_size_;
    const SumKernels& sums = active_sum_kernels();
    // Where float64 holds every partial sum, a mean may add the integers themselves.
    const bool exact = in_size_ <= 4 && length <= int64_t(1) << (53 - 8 * in_size_);
    if (!is_float && kind_.family == Kind::kSum && (!divides() || exact)) {
      const IntegerSumKernels& integers = active_integer_sum_kernels();
      sum_.reducer =
          type_ == PYOPS_BOOL ? &integers.bools : &integers.by_log2_size[kTypes[type_].log2_size()];
      sum_.order.flip = uint64_t(!kTypes[type_].is_unsigned) << (8 * in_size_ - 1);
      if (divides()) sums_ = &sums.float64;
      return;
    }
    convert_ = staging_.to_float(type_);
    sums_ = work_size_ == 4 ? &sums.float32 : &sums.float64;
    sum_.reducer = skip_nan_ ? &sums_->add_numbers : &sums_->add;
    sum_.ordered = true;
    if (skip_nan_ && plan.complex_parts) sum_.prepare[0] = sums_->spread_nan;
    if (rescales) {
      sum_.prepare[1] = staging_.scale_for_mean[work_size_ == 8];
    } else if (kind_.family == Kind::kExponential) {
      const SoftmaxKernels& softmax = active_softmax_kernels();
      exponentials_ = work_size_ == 4 ? &softmax.float32 : &softmax.float64;
      choose_search(true);
    } else if (is_float && in_size_ == 2 && !skip_nan_ && sums.float16 &&
               short_floats_route.take()) {
      sum_.reducer = type_ == PYOPS_FLOAT16 ? sums.float16 : sums.bfloat16;
      convert_ = nullptr;
    }
  }

  int run(const pyops_reduce_plan& plan, const int64_t* axes, const void* x, char* out,
          char* second_out) const {
    const Axes kept(axes, plan.kept, 2), reduced = reduced_axes(plan, axes);
    const char* const data = static_cast<const char*>(x);
    const StackRoute stack{kept,
                           reduced,
                           data,
                           in_size_,
                           search_.positions ? 8 : work_size_,
                           pass().reducer,
                           pass().order,
                           sum_.ordered ? &sums_->add : nullptr,
                           kind_};
    int status = 0;
    const bool stacks = !plan.swapped && !convert_ && !is_buffered() && stack.suits();
    if (plan.complex_parts && !plan.swapped && !is_buffered() && !skip_nan_ &&
        has_complex_rows(kept, reduced, in_size_) &&
        (!stacks || reduced.size > sums_->short_complex_row) && complex_rows_route.take()) {
      add_complex_rows(*sums_, kept, reduced, in_size_, divides(), data, out);
    } else if (type_ == PYOPS_BOOL && kind_.family == Kind::kSearch && has_bool_rows(reduced) &&
               bool_rows_route.take()) {
      search_bool_rows(staging_, kind_, kept, reduced.size, data, out, second_out);
    } else if (has_softmax_rows(plan, reduced) && softmax_rows_route.take()) {
      softmax_rows(kept, reduced.size, data, out);
    } else if (stacks && stack_route.take()) {
      status = run_stack(stack, out, second_out);
    } else {
      status = walk(plan, kept, reduced, data, out, second_out);
    }
    as_bools(out, kept.size);
    if (kind_.has(Kind::kBothEnds)) as_bools(second_out, kept.size);
    return skip_nan_ ? status : status & ~PYOPS_REDUCE_ALL_NAN;
  }

  bool has_true_flags() const { return !extremes_; }
  // float16 is summed in float32, and integers in float64, with room for any number of them.
  bool may_need_rescaling() const {
    return divides() && kTypes[type_].is_float() && type_ != PYOPS_FLOAT16;
  }

  // Dense rows that are in the cache need none of a Walker's planning.
  bool takes_rows(const pyops_slab& slab) const {
    if (slab.inner > 1 || slab.outer * slab.length > kMostRowElements) return false;
    if (convert_ || is_buffered() || search_.positions || type_ == PYOPS_BOOL) return false;
    return slab.outer < kFewestShortRows || slab.length > (extremes_ ? 256 : 31);
  }

  void run_rows(const pyops_slab& slab, const char* data, char* out) const {
    constexpr int64_t kBatch = 64;
    char* rows[kBatch];
    alignas(64) char totals[kBatch * 8];
    for (int64_t first = 0; first < slab.outer; first += kBatch, out += kBatch * out_size_) {
      const int64_t count = std::min(kBatch, slab.outer - first);
      for (int64_t i = 0; i < count; ++i) {
        rows[i] = const_cast<char*>(data) + (first + i) * slab.length * in_size_;
      }
      pass().reducer->rows({rows, count, slab.length}, {totals, nullptr},
                           {pass().order, true, 0, 0});
      extremes_ ? extremes_->unkey(totals, out, count, search_.order)
                : write_sums(totals, nullptr, slab.length, out, count);
    }
  }

  int out_size() const { return out_size_; }

 private:
  bool writes() const { return kind_.has(Kind::kEachElement); }
  bool divides() const { return kind_.has(Kind::kDivides); }
  bool counts() const { return divides() && skip_nan_; }
  bool is_buffered() const { return exponentials_ || counts() || sum_.prepare[0] || rescales_; }
  const Pass& pass() const { return extremes_ ? search_ : sum_; }

  void choose_search(bool is_float) {
    const ExtremeKernels& kernels = active_extreme_kernels();
    extremes_ = is_float ? kernels.floats(work_size_, skip_nan_) : kernels.integers(work_size_);
    const uint64_t sign = uint64_t(1) << (8 * work_size_ - 1);
    uint64_t flip = kind_.has(Kind::kLeast) ? 0 : is_float ? sign : ~uint64_t(0);
    if (!is_float && kTypes[type_].is_unsigned) flip ^= sign;
    search_.order = {flip, int16_t(kTypes[type_].infinity()), skip_nan_};
    search_.positions = kind_.has(Kind::kPositions);
    search_.reducer = search_.positions            ? &extremes_->position
                      : kind_.has(Kind::kBothEnds) ? &extremes_->both
                                                   : &extremes_->least;
  }

  // Bools are searched as bytes, of which any but 0 is true.
  void as_bools(char* extremes, int64_t count) const {
    if (type_ == PYOPS_BOOL && kind_.family == Kind::kSearch && !search_.positions)
      staging_.from_bool(extremes, extremes, count);
  }

  int run_stack(const StackRoute& stack, char* out, char* second_out) const {
    if (!divides() && !(sums_ && type_ == PYOPS_FLOAT16)) {
      return stack.run({out, kind_.has(Kind::kBothEnds) ? second_out : nullptr}, nullptr);
    }
    struct Write : StackRoute::Finish {
      const Reduction& reduction;
      int64_t length;
      char* out;

      Write(const Reduction& reduction, int64_t length, char* out)
          : reduction(reduction), length(length), out(out) {}
      void operator()(char* sums, int64_t first, int64_t count) const override {
        reduction.write_sums(sums, nullptr, length, out + first * reduction.out_size_, count);
      }
    } const write(*this, stack.reduced.size, out);
    return stack.run({}, &write);
  }

  int walk(const pyops_reduce_plan& plan, Axes kept, Axes reduced, const char* x, char* out,
           char* second_out) const {
    Tiling tiling(kept, reduced, {const_cast<char*>(x), in_size_, plan.swapped != 0, convert_},
                  {writes() ? out : nullptr, out_size_, false,
                   type_ == PYOPS_FLOAT16 ? staging_.to_half : nullptr},
                  work_size_, is_buffered(), plan.complex_parts, staging_);
    if (!exponentials_) tiling.limit_fold(search_.positions);
    tiling.plan_threads();
    parallel_for(tiling.panels(), tiling.panel_grain, [&](int64_t begin, int64_t end) {
      Walker walker(tiling);
      const bool long_panels = tiling.reduced.size > kGrainElements / tiling.panel;
      for (int64_t panel = begin; walker && panel < end; ++panel) {
        if (long_panels && interrupted()) return;
        walker.choose_panel(panel);
        bool all_nan = false;
        if (exponentials_) {
          softmax(tiling, walker, out);
        } else if (extremes_) {
          all_nan = search(walker, tiling.reduced.size, out, second_out);
        } else {
          all_nan = add(walker, tiling.reduced.size, out);
        }
        if (all_nan) tiling.status |= PYOPS_REDUCE_ALL_NAN;
      }
    });
    return tiling.status;
  }

  // This and add() say whether any result is NaN for want of numbers.
  bool search(Walker& walker, int64_t length, char* out, char* second_out) const {
    const int64_t first = walker.first(), count = walker.count();
    const char* const rows = extremes_->short_rows ? walker.short_rows() : nullptr;
    if (rows && search_.reducer == &extremes_->least && count >= kFewestShortRows &&
        short_rows_route.take()) {
      return extremes_->short_rows(rows, count, length, out + first * out_size_, search_.order);
    }
    State state = walker.result(0);
    // Keys go straight to the result, whose cache lines then arrive along with the input's.
    if (!search_.positions) state.value = out + first * out_size_;
    walker.run(search_, state);
    if (search_.positions) {
      std::memcpy(out + first * 8, state.extra, count * 8);
      return skip_nan_ && extremes_->unkey(state.value, state.value, count, search_.order);
    }
    if (kind_.has(Kind::kBothEnds)) {
      extremes_->unkey(state.extra, second_out + first * out_size_, count, search_.order);
    }
    return extremes_->unkey(state.value, out + first * out_size_, count, search_.order);
  }

  bool add(Walker& walker, int64_t length, char* out) const {
    walker.run(sum_, walker.result(0));
    if (counts()) {
      Pass counting = sum_;
      counting.reducer = &sums_->add;
      counting.prepare[1] = sums_->is_number;
      walker.run(counting, walker.result(1));
    }
    char *const sums = walker.result(0).value, *const to = out + walker.first() * out_size_;
    const bool empty = write_sums(sums, counts() ? walker.result(1).value : nullptr, length,
                                  rescales_ ? sums : to, walker.count());
    if (rescales_)
      (out_size_ == 4 ? mend_means<float> : mend_means<double>)(to, sums, walker.count());
    return empty;
  }

  bool write_sums(char* sums, const char* counts, int64_t length, char* out, int64_t count) const {
    char* const to = type_ == PYOPS_FLOAT16 ? sums : out;
    bool empty = false;
    if (divides()) {
      if (!sum_.ordered) staging_.to_double(PYOPS_INT64)(sums, sums, count);
      empty = sums_->mean(sums, counts, length, to, count);
    } else if (sums_) {
      sums_->total(sums, to, count);
    } else {
      std::memcpy(to, sums, count * 8);
    }
    if (type_ != PYOPS_FLOAT16) return empty;
    {
      const DiscardFpFlags differ_among_isas;
      staging_.to_half(sums, out, count);
    }
    // Of positive floats, the bits order as the values do: from 65520 up, and below infinity.
    uint32_t overflows = 0;
    for (int64_t i = 0; i < count; ++i) {
      uint32_t bits;
      std::memcpy(&bits, sums + 4 * i, 4);
      overflows |= (bits & 0x7fffffff) - 0x477ff000 < 0x7f800000 - 0x477ff000;
    }
    if (overflows) raise_fp_flags(FE_OVERFLOW);
    return empty;
  }

  // Longer rows gain nothing, since a cache no longer holds three, and threads can share each.
  bool has_softmax_rows(const pyops_reduce_plan& plan, const Axes& reduced) const {
    const Axis row = reduced.inner();
    return writes() && exponentials_->softmax_rows && !plan.swapped && !convert_ &&
           reduced.rank == 1 && row.stride == in_size_ &&
           reduced.of_array(kOut).inner().stride == out_size_ &&
           row.size * in_size_ >= kShortestSoftmaxBytes && row.size < 2 * kGrainElements;
  }

  void softmax_rows(const Axes& kept, int64_t length, const char* x, char* out) const {
    const RowFunction kernel = !kind_.has(Kind::kLogarithm) ? exponentials_->softmax_rows
                                                            : exponentials_->log_softmax_rows;
    const Axes outputs = kept.of_array(kOut);
    parallel_for(kept.size, kGrainElements / length, [&](int64_t begin, int64_t end) {
      kept.for_each_run(begin, end, [&](int64_t row, int64_t height) {
        kernel({x + kept.offset(row), kept.inner().stride, height, length},
               out + outputs.offset(row), outputs.inner().stride, sums_->add);
      });
    });
  }

  // A panel that needs a buffer, and fits in one, is copied once and not for each pass.
  void softmax(const Tiling& tiling, Walker& walker, char* out) const {
    const int64_t count = walker.count(), length = tiling.reduced.size;
    if (!writes()) out += walker.first() * out_size_;
    if (tiling.in_direct || length > kCapacity / tiling.panel)
      return softmax_passes(tiling, walker, out);
    const Tile tile = walker.load_panel();
    const int64_t step = work_size_, pitch = tile.width * step;
    const int64_t output_stride = tiling.by_rows ? pitch : step,
                  stride = tiling.by_rows ? step : pitch;
    const int64_t outputs[] = {count, output_stride, output_stride},
                  elements[] = {length, stride, stride};
    const Tiling dense({outputs, 1, 2}, {elements, 1, 2},
                       {tile.rows[0], work_size_, false, nullptr},
                       {writes() ? tile.rows[0] : nullptr, work_size_, false, nullptr}, work_size_,
                       true, false, staging_);
    Walker inner(dense);
    if (!inner) return void(tiling.status |= dense.status);
    for (int64_t panel = 0; panel < dense.panels(); ++panel) {
      inner.choose_panel(panel);
      softmax_passes(dense, inner, out + (writes() ? 0 : inner.first() * out_size_));
    }
    if (writes()) walker.store_panel(tile);
  }

  void softmax_passes(const Tiling& tiling, Walker& walker, char* out) const {
    const Exponentials& kernels = *exponentials_;
    const int64_t count = walker.count();
    char *const maxima = walker.result(0).value, *const sums = walker.result(1).value;
    walker.run(search_, walker.result(0));
    extremes_->unkey(maxima, maxima, count, search_.order);
    walker.repeat_for_folds(maxima);

    Pass adding = sum_, writing;
    adding.a = adding.b = writing.a = maxima;
    writing.b = sums;
    writing.to_out = true;
    if (!kind_.has(Kind::kLogarithm)) {
      adding.maps[0] = kernels.exp;
      adding.to_out = true;
      walker.run(adding, walker.result(1));
      kernels.reciprocal(sums, count);
      writing.from_out = tiling.out_direct;
      writing.maps[0] = tiling.out_direct ? kernels.scale : kernels.exp;
      writing.maps[1] = tiling.out_direct ? nullptr : kernels.scale;
    } else {
      adding.maps[0] = kernels.exp_below;
      walker.run(adding, walker.result(1));
      adding.maps[0] = kernels.is_equal;
      walker.run(adding, walker.result(2));
      kernels.logarithm(sums, walker.result(2).value, writes() ? nullptr : maxima, count);
      if (!writes()) {
        if (type_ == PYOPS_FLOAT16) return staging_.to_half(sums, out, count);
        return void(std::memcpy(out, sums, count * out_size_));
      }
      writing.maps[0] = kernels.shift;
    }
    walker.repeat_for_folds(sums);
    walker.run(writing, walker.result(2));
  }

  Kind kind_;
  pyops_type type_;
  bool skip_nan_, rescales_;
  int in_size_, work_size_, out_size_;
  const StagingKernels& staging_;
  Convert convert_ = nullptr;
  const Extremes* extremes_ = nullptr;
  const Sums* sums_ = nullptr;
  const Exponentials* exponentials_ = nullptr;
  Pass search_, sum_;
};

// Only a sum is plain arithmetic, and follows the caller's FP mode.
bool needs_default_mode(int64_t kind) {
  return kind_of(kind).family != Kind::kSum || kind_of(kind).has(Kind::kDivides);
}

// `slab` is null unless the axes are those of one.
int reduce_axes(const pyops_reduce_plan& plan, const int64_t* axes, const pyops_slab* slab,
                const void* x, char* out, char* second_out) {
  const DefaultFpMode mode(needs_default_mode(plan.kind));
  const int64_t length = reduced_axes(plan, axes).size;
  const Reduction reduction(plan, length);
  const int before = take_fp_flags();
  int status = 0;
  if (slab && !plan.complex_parts && reduction.takes_rows(*slab)) {
    reduction.run_rows(*slab, static_cast<const char*>(x), out);
  } else {
    status = reduction.run(plan, axes, x, out, second_out);
  }
  int raised = take_fp_flags();
  if (raised & FE_OVERFLOW && reduction.may_need_rescaling()) {
    status |= Reduction(plan, length, true).run(plan, axes, x, out, nullptr);
    raised = take_fp_flags();
  }
  raise_fp_flags(before);
  return reduction.has_true_flags() ? status | status_of(raised) : status;
}

}  // namespace

int reduce_strided(const pyops_reduce_plan& plan, const int64_t* axes, const void* x, void* out) {
  return reduce_axes(plan, axes, nullptr, x, static_cast<char*>(out), nullptr);
}

int reduce_slab(int kind, const pyops_slab& slab, const void* x, void* out) {
  const int64_t size = kTypes[slab.type].size, width = slab.inner * slab.parts;
  pyops_reduce_plan plan = {kind, slab.type, 0, 0, slab.parts == 2, 0, 1};
  const int64_t out_size =
      kind_of(kind).has(Kind::kEachElement) ? Reduction(plan, 1).out_size() : 0;
  int64_t axes[9] = {
      slab.outer, slab.length * width * size, slab.length * width * out_size, width, size,
      out_size};
  plan.kept = pyops_merge_axes(axes, 2, 2);
  int64_t* const reduced = axes + 3 * plan.kept;
  reduced[0] = slab.length, reduced[1] = width * size, reduced[2] = width * out_size;
  pyops_merge_axes(reduced, 1, 2);
  return reduce_axes(plan, axes, &slab, x, static_cast<char*>(out), nullptr);
}

}  // namespace pyops

using namespace pyops;

int pyops_reduce(const pyops_reduce_plan* plan, const int64_t* axes, const void* x, void* out,
                 void* second_out) {
  return result_with_enough_stack([&] {
    const Interruptible scope;
    return reduce_axes(*plan, axes, nullptr, x, static_cast<char*>(out),
                       static_cast<char*>(second_out));
  });
}

int pyops_reduce_slab(int kind, const pyops_slab* slab, const void* x, void* out) {
  return result_with_enough_stack([&] {
    const Interruptible scope;
    return reduce_whole(kind, *slab, x, out);
  });
}
