#include "fuse/worker.h"

#include <algorithm>
#include <new>

#include "core/fp_flags.h"
#include "core/interrupt.h"
#include "core/rounding.h"
#include "gather/gather.h"

namespace pyops::fuse {
namespace {

// A kernel is called for each row that has this many bytes. Shorter rows are joined in a buffer.
constexpr int64_t kLongRowBytes = 1024;

int result_of(const pyops_fuse_step& step) { return step.slots[step.operand_count]; }

}  // namespace

int flags_of(int status) {
  return (status & PYOPS_REDUCE_OVERFLOW ? FE_OVERFLOW : 0) |
         (status & PYOPS_REDUCE_INVALID ? FE_INVALID : 0);
}

Worker::~Worker() {
  for (int i = 0; i < total_count_; ++i) totals_[i].~Total();
}

bool Worker::prepare() {
  if (!slots_.prepare() || (shared_.uses_registers && !segments_.prepare()) ||
      !is_careful_.reserve(pass_.segment_count) || (tiling_.chunk && !prepare_totals())) {
    add_bits(shared_.status, PYOPS_FUSE_NO_MEMORY);
    return false;
  }
  std::fill_n(is_careful_.get(), pass_.segment_count, false);
  take_fp_flags();
  return true;
}

bool Worker::prepare_totals() {
  const auto reduces = [](const pyops_fuse_step& step) { return step.action == PYOPS_FUSE_REDUCE; };
  const int64_t count = std::count_if(pass_.steps, pass_.steps + pass_.step_count, reduces);
  if (!total_memory_.reserve(count * sizeof(Total))) return false;
  totals_ = reinterpret_cast<Total*>(total_memory_.get());
  for (int i = 0; i < pass_.step_count; ++i) {
    const pyops_fuse_step& step = pass_.steps[i];
    if (!reduces(step)) continue;
    Total& total = *new (&totals_[total_count_++]) Total;
    total.step = i;
    const int size = pass_.slots[step.slots[0]].size;
    if (!total.reduction.prepare(step.kernel, tiling_.slab(tiling_.tile, step.type, size),
                                 divide_up(tiling_.length, tiling_.chunk))) {
      return false;
    }
    const bool has_pieces = tiling_.first_inner - tiling_.first_reduced > 1;
    if (has_pieces && !total.joined.reserve(tiling_.most_elements * size)) return false;
  }
  return true;
}

void Worker::run(int64_t tile, char* delayed) {
  tiling_.place(tile, box_);
  run_box(delayed, nullptr);
}

void Worker::run_box(char* delayed, const Piece* piece) {
  if (slots_.enter(box_, delayed) && shared_.uses_registers) segments_.bind();
  Total* total = totals_;
  for (int i = 0, segment = 0; i < pass_.step_count; ++i) {
    const pyops_fuse_step& step = pass_.steps[i];
    if (segment < pass_.segment_count && pass_.segments[segment].first_step == i) {
      i += pass_.segments[segment].step_count - 1;
      run_segment(segment++);
    } else if (step.action == PYOPS_FUSE_CALL) {
      run_call(i);
    } else if (step.action == PYOPS_FUSE_REPEAT) {
      slots_.repeat(result_of(step));
    } else if (step.action == PYOPS_FUSE_LOOK_UP) {
      look_up(step);
    } else {
      note_status(i, piece ? reduce(*total++, *piece) : reduce(step));
    }
  }
  slots_.leave(box_, !delayed);
}

// The machine cannot tell which step raised a flag. So the steps are then run one by one, which
// they go on doing for as long as each box raises one that counts.
void Worker::run_segment(int segment) {
  const int heeded = shared_.call.heeded;
  const bool has_run = shared_.uses_registers && !is_careful_[segment] && segments_.run(segment);
  if (has_run && !(take_fp_flags() & heeded)) return;
  const pyops_fuse_segment& given = pass_.segments[segment];
  int flags = 0;
  for (int i = 0; i < given.step_count; ++i) flags |= run_call(given.first_step + i);
  is_careful_[segment] = flags & heeded;
  if (has_run && !is_careful_[segment]) segments_.expect_nan(segment);
}

// Gives the flags that count.
int Worker::run_call(int number) {
  const pyops_fuse_step& step = pass_.steps[number];
  const Kernel& kernel = shared_.kernels[number];
  const int inputs = step.operand_count, result = result_of(step);
  const int64_t count = slots_.count_of(result);
  const DefaultFpMode mode(kernel.changes_mode);
  bool is_dense = slots_.is_dense(result);
  for (int i = 0; i < inputs; ++i) {
    is_dense &= kernel.repeated >> i & 1 || slots_.is_dense(step.slots[i]);
  }
  int derived = is_dense ? -1 : call_by_rows(kernel, step);
  if (derived < 0) {
    char* data[PYOPS_MAX_OPERANDS];
    for (int i = 0; i < inputs; ++i) {
      const int slot = step.slots[i];
      const int64_t enough = kernel.is_cheap ? kRepeatedBytes / pass_.slots[slot].size : count;
      data[i] = kernel.repeated >> i & 1 ? slots_.filled(slot, std::min(count, enough))
                                         : slots_.read(slot, i);
    }
    data[inputs] = slots_.dense(result, inputs);
    derived = kernel.block(data, count, kernel.repeated);
    slots_.write_back(result, inputs);
  }
  const int raised = take_fp_flags(), flags = derived | (kernel.keeps_flags ? raised : 0);
  add_bits(shared_.call.flags[number], flags);
  return flags;
}

// Gives the flags that the kernel derived; or -1, with nothing done, if the rows do not suit.
int Worker::call_by_rows(const Kernel& kernel, const pyops_fuse_step& step) {
  const int count = step.operand_count + 1;
  const int64_t* strides[PYOPS_MAX_OPERANDS];
  for (int i = 0; i < count; ++i) strides[i] = slots_.view(step.slots[i]).strides;
  Nest nest(slots_.shape_of(result_of(step)), strides, count);
  const Nest::Loop row = nest.take(0);
  int largest = 0;
  for (int i = 0; i < count; ++i) {
    const int size = pass_.slots[step.slots[i]].size;
    if (!(kernel.repeated >> i & 1) && row.stride(strides[i]) != size) return -1;
    largest = std::max(largest, size);
  }
  if (row.count * largest < kLongRowBytes) return -1;
  int derived = 0;
  for (int64_t index = 0, rows = nest.count(); index < rows; ++index) {
    char* data[PYOPS_MAX_OPERANDS];
    for (int i = 0; i < count; ++i) {
      const int slot = step.slots[i];
      data[i] = kernel.repeated >> i & 1 ? slots_.filled(slot, row.count)
                                         : slots_.view(slot).data + nest.offset(index, strides[i]);
    }
    derived |= kernel.block(data, row.count, kernel.repeated);
  }
  return derived;
}

void Worker::look_up(const pyops_fuse_step& step) {
  const pyops_fuse_array& table = shared_.call.operands[step.slots[1]];
  const int result = result_of(step);
  const TypeFacts index = kTypes[step.type];
  if (!pyops::look_up({table.data, table.shape[0], table.strides[0], pass_.slots[result].size},
                      {slots_.read(step.slots[0], 0), index.size, !index.is_unsigned},
                      slots_.count_of(result), slots_.dense(result, 1))) {
    add_bits(shared_.status, PYOPS_FUSE_BAD_INDEX);
  }
  slots_.write_back(result, 1);
}

int Worker::reduce(const pyops_fuse_step& step) {
  const int operand = step.slots[0], result = result_of(step);
  const pyops_slab slab = tiling_.slab(box_, step.type, pass_.slots[operand].size);
  const int status =
      reduce_whole(step.kernel, slab, slots_.read(operand, 0), slots_.dense(result, 1));
  slots_.write_back(result, 1);
  return status;
}

int Worker::reduce(Total& total, const Piece& piece) {
  const int operand = pass_.steps[total.step].slots[0];
  if (piece.is_last && !piece.before) {
    return total.reduction.add(slots_.read(operand, 0), piece.first, piece.length);
  }
  const int64_t row_bytes = slots_.count_of(operand) / piece.length * pass_.slots[operand].size;
  slots_.copy_out(operand, total.joined.get() + piece.before * row_bytes);
  if (!piece.is_last) return 0;
  return total.reduction.add(total.joined.get(), piece.first, piece.before + piece.length);
}

void Worker::note_status(int step, int status) {
  if (!status) return;
  if (status & PYOPS_REDUCE_NO_MEMORY) add_bits(shared_.status, PYOPS_FUSE_NO_MEMORY);
  add_bits(shared_.call.flags[step], flags_of(status));
}

void Worker::start(int64_t tile) {
  tiling_.place(tile, box_);
  const int64_t lines = box_.count() / tiling_.length;
  for (int i = 0; i < total_count_; ++i) totals_[i].reduction.start(lines);
}

void Worker::add_chunks(int64_t first, int64_t end) {
  for (int64_t chunk = first; chunk < end && (chunk == first || !interrupted()); ++chunk) {
    const int64_t begin = chunk * tiling_.chunk;
    const int64_t stop = std::min(begin + tiling_.chunk, tiling_.length);
    for (Piece piece = {begin, 0, 0, false}; !piece.is_last; piece.before += piece.length) {
      piece.length = tiling_.narrow(box_, begin + piece.before, stop);
      piece.is_last = begin + piece.before + piece.length == stop;
      run_box(nullptr, &piece);
    }
  }
}

int64_t Worker::state_bytes() const {
  int64_t bytes = 0;
  for (int i = 0; i < total_count_; ++i) bytes += totals_[i].reduction.state_bytes();
  return bytes;
}

void Worker::add_state(const char* state) {
  for (int i = 0; i < total_count_; state += totals_[i++].reduction.state_bytes()) {
    note_status(totals_[i].step, totals_[i].reduction.add_state(state));
  }
}

void Worker::save_state(char* state) {
  for (int i = 0; i < total_count_; state += totals_[i++].reduction.state_bytes()) {
    note_status(totals_[i].step, totals_[i].reduction.save_state(state));
  }
}

void Worker::finish() {
  Shape lines;
  tiling_.per_line(box_, lines);
  for (int i = 0; i < total_count_; ++i) {
    const int slot = result_of(pass_.steps[totals_[i].step]), size = pass_.slots[slot].size;
    int64_t strides[kMaxRank];
    dense_strides(lines, size, strides);
    char* const results = slots_.spare(0);
    note_status(totals_[i].step, totals_[i].reduction.finish(results));
    const View array = {shared_.call.operands[slot].data + box_.offset(tiling_.strides(slot)),
                        tiling_.strides(slot)};
    copy_box(lines, size, array, {results, strides});
  }
}

}  // namespace pyops::fuse
