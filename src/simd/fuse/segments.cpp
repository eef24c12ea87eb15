#include "fuse/segments.h"

#include <algorithm>
#include <new>
#include <utility>

#include "core/rounding.h"

namespace pyops::fuse {
namespace {

// Rows that are walked side by side suit prefetchers less than one row after another.
constexpr double kTallPenalty = 0.8;
constexpr int64_t kUncachedBytes = 4 << 20;
constexpr int64_t kLongRow = 24;  // accumulators

// The share of the work that is not done twice.
double efficiency(int64_t count, int64_t step) {
  return count < step ? 0 : double(count) / double(divide_up(count, step) * step);
}

}  // namespace

template <class Body>
void Segments::for_each_operand(int segment, const Body& body) const {
  const pyops_fuse_segment& given = pass_.segments[segment];
  MachineInstruction* const code = program(segment);
  for (int i = 0; i < given.instruction_count; ++i) {
    const int32_t* const operands = pass_.instructions[given.first_instruction + i].operands;
    if (operands[0] != PYOPS_FUSE_NO_OPERAND) body(code[i].x, operands[0]);
    if (operands[1] != PYOPS_FUSE_NO_OPERAND) body(code[i].y, operands[1]);
  }
}

bool Segments::prepare() {
  const int64_t vector = kernels_.vector_bytes, spill_bytes = kAccumulators * vector;
  int spills = 0;
  for (int i = 0; i < pass_.segment_count; ++i) spills = std::max(spills, pass_.segments[i].spills);
  if (!bound_.reserve(pass_.segment_count) || !strides_.reserve(2 * pass_.instruction_count) ||
      !code_.reserve(pass_.instruction_count + pass_.segment_count * (1 + kMostPrefetches)) ||
      !spills_.reserve(spills * spill_bytes + vector)) {
    return false;
  }
  char* const first_spill = spills_.get() + -uintptr_t(spills_.get()) % vector;
  for (int segment = 0; segment < pass_.segment_count; ++segment) {
    const pyops_fuse_segment& given = pass_.segments[segment];
    MachineInstruction* const code = program(segment);
    for (int i = 0; i < given.instruction_count; ++i) {
      code[i] = {nullptr, pass_.instructions[given.first_instruction + i].form, false, {}, {}};
      if (i) code[i - 1].repeats = code[i - 1].form == code[i].form;
    }
    bound_[segment].meets_nan = false;
    for_each_operand(segment, [&](MachineOperand& operand, int slot) {
      if (slot < 0) operand = {first_spill + (-1 - slot) * spill_bytes, 0, vector, 0};
    });
  }
  return true;
}

void Segments::bind() {
  for (int segment = 0; segment < pass_.segment_count; ++segment) bind(segment);
}

void Segments::bind(int segment) {
  Bound& bound = bound_[segment];
  const int size = pass_.segments[segment].size;
  int views = 0, any_slot = 0;
  for_each_operand(segment, [&](MachineOperand&, int slot) {
    if (slot >= 0) strides_[views++] = slots_.view(any_slot = slot).strides;
  });
  Nest& nest = *new (&bound.rest) Nest(slots_.shape_of(any_slot), strides_.get(), views);
  const Nest::Loop inner = nest.take(0), rows = nest.take(nest.find(kAccumulators));
  const int64_t lanes = kernels_.vector_bytes / size;
  const double wide = efficiency(inner.count, kAccumulators * lanes);
  const double tall =
      efficiency(inner.count, lanes) * efficiency(rows.count, kAccumulators) * kTallPenalty;
  const bool is_tall = tall > wide;
  bool is_quick = !is_tall && !bound.meets_nan;
  const int64_t width = is_tall ? lanes : kAccumulators * lanes;
  const int64_t height = is_tall ? kAccumulators : 1;
  bound.columns = {width * size, (inner.count - width) * size};
  bound.rows = {height, rows.count - height};
  bound.slack = inner.count >= kLongRow * width
                    ? width * size
                    : (divide_up(inner.count, width) * width - inner.count) * size;
  for_each_operand(segment, [&](MachineOperand& operand, int slot) {
    if (slot < 0) return;
    const int64_t* const strides = slots_.view(slot).strides;
    operand.moves = inner.stride(strides) ? -1 : 0;
    operand.pitch = rows.stride(strides);
    operand.step = is_tall ? operand.pitch : lanes * inner.stride(strides);
    is_quick &= operand.moves || pass_.slots[slot].role == PYOPS_FUSE_FILLED;
  });
  bound.machine = wide + tall > 0 ? kernels_.machines[size == 8][is_quick] : nullptr;
  bound.prefetch_count = 0;
  if (!is_tall) choose_prefetches(segment, inner.count * size);
  MachineInstruction* code = program(segment);
  for (int i = 0; i < pass_.segments[segment].instruction_count; ++i) code++->label = nullptr;
  for (int i = 0; i < bound.prefetch_count; ++i) {
    const int64_t pitch = rows.stride(slots_.view(bound.prefetched[i]).strides);
    *code++ = {nullptr, kPrefetch, false, {nullptr, 0, 0, pitch}, {}};
  }
  *code = {nullptr, kEndOfProgram, false, {}, {}};
}

// A CPU's own prefetcher is slow to find each row of a panel of columns, so the machine fetches the
// row below the one that it is in.
void Segments::choose_prefetches(int segment, int64_t row_bytes) {
  Bound& bound = bound_[segment];
  const int size = pass_.segments[segment].size;
  if (!tiling_.chunk || tiling_.shape.count() < kUncachedBytes / size) return;
  for_each_operand(segment, [&](const MachineOperand& operand, int slot) {
    if (slot < 0 || slot >= tiling_.arrays || pass_.slots[slot].size != size) return;
    int* const end = bound.prefetched + bound.prefetch_count;
    if (operand.moves && operand.pitch >= 2 * row_bytes && bound.prefetch_count < kMostPrefetches &&
        std::find(bound.prefetched, end, slot) == end) {
      bound.prefetched[bound.prefetch_count++] = slot;
    }
  });
}

void Segments::expect_nan(int segment) {
  if (!std::exchange(bound_[segment].meets_nan, true)) bind(segment);
}

// Half of the vectors of an array that starts inside one straddle two cache lines. So the second
// place in a row is one where most operands are aligned, unless that adds a place to a short row.
int64_t Segments::shortfall(int segment) const {
  const Bound& bound = bound_[segment];
  if (!bound.slack) return 0;
  const int size = pass_.segments[segment].size;
  int64_t offset = 0, lead = 0;
  for_each_operand(segment, [&](const MachineOperand& operand, int slot) {
    if (!operand.moves || pass_.slots[slot].size != size) return;
    if (operand.pitch & (kernels_.vector_bytes - 1)) return;
    const int64_t own = reinterpret_cast<uintptr_t>(operand.at) & (kernels_.vector_bytes - size);
    if (!lead) offset = own;
    lead += own == offset ? 1 : -1;
  });
  return offset <= bound.slack ? offset : 0;
}

bool Segments::run(int segment) {
  const Bound& bound = bound_[segment];
  if (!bound.machine) return false;
  for (int64_t i = 0, count = bound.rest.count(); i < count; ++i) {
    for_each_operand(segment, [&](MachineOperand& operand, int slot) {
      if (slot < 0) return;
      const View view = slots_.view(slot);
      operand.at = view.data + bound.rest.offset(i, view.strides);
    });
    MachineInstruction* const end = program(segment) + pass_.segments[segment].instruction_count;
    for (int k = 0; k < bound.prefetch_count; ++k) {
      const View view = slots_.view(bound.prefetched[k]);
      end[k].x.at = view.data + bound.rest.offset(i, view.strides) + end[k].x.pitch;
    }
    bound.machine(program(segment), bound.columns, bound.rows, shortfall(segment));
  }
  return true;
}

}  // namespace pyops::fuse
