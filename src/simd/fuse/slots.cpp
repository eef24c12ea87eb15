#include "fuse/slots.h"

#include <algorithm>

#include "core/rounding.h"
#include "core/strided.h"

namespace pyops::fuse {
namespace {

// Without the register machine, shorter rows are better copied than called for one by one.
constexpr int64_t kLongRow = 256;

}  // namespace

bool Slots::prepare() {
  const int rank = tiling_.shape.rank;
  int largest = 1;
  const auto room_for = [](int64_t bytes) {
    return round_up(bytes, kMaxVectorBytes) + kMaxVectorBytes;
  };
  const auto bytes_of = [&](const pyops_fuse_slot& slot) {
    if (slot.role == PYOPS_FUSE_TABLE) return int64_t(0);
    const int64_t count = slot.per_line ? tiling_.most_lines : tiling_.most_elements;
    return room_for(std::max<int64_t>(count * slot.size, kAccumulators * kMaxVectorBytes));
  };
  int64_t bytes = 0;
  for (int i = 0; i < pass_.slot_count; ++i) {
    bytes += bytes_of(pass_.slots[i]);
    largest = std::max(largest, pass_.slots[i].size);
    first_output_ += pass_.slots[i].role == PYOPS_FUSE_INPUT;
  }
  const int64_t spare_bytes = room_for(tiling_.most_elements * largest);
  if (!slots_.reserve(pass_.slot_count) || !numbers_.reserve(3 * rank * pass_.slot_count) ||
      !memory_.reserve(bytes + PYOPS_MAX_OPERANDS * spare_bytes)) {
    return false;
  }
  char* next = memory_.get();
  for (int i = 0; i < pass_.slot_count; next += bytes_of(pass_.slots[i++])) {
    int64_t* const numbers = &numbers_[3 * rank * i];
    slots_[i] = {{next, numbers}, next, numbers, numbers + rank, numbers + 2 * rank,
                 nullptr,         0,    false,   false};
    if (pass_.slots[i].role != PYOPS_FUSE_FILLED) continue;
    std::fill_n(numbers, rank, 0);
    filled(i, kAccumulators * vector_bytes_ / pass_.slots[i].size);
  }
  for (char*& spare : spares_) spare = next, next += spare_bytes;
  elements_.rank = 0;
  return true;
}

char* Slots::filled(int slot, int64_t count) {
  Slot& s = slots_[slot];
  const int size = pass_.slots[slot].size;
  if (count > s.filled) {
    stride_kernels().copy(size)(s.buffer, size, call_.operands[slot].data, 0, s.filled = count);
  }
  return s.buffer;
}

bool Slots::enter(const Box& box, char* delayed) {
  const bool is_new = !(box == elements_);
  if (is_new) reshape(box);
  for (int i = 0; i < tiling_.arrays; ++i) {
    char* const data = call_.operands[i].data + box.offset(tiling_.strides(i));
    if (i < first_output_) {
      if (data != slots_[i].copied_from) bring_in(i, data);
      slots_[i].copied_from = data;
    } else if (!slots_[i].is_buffered) {
      slots_[i].view.data = data;
    }
  }
  if (delayed) slots_[first_output_].view.data = delayed;
  return is_new;
}

void Slots::leave(const Box& box, bool stores_first) {
  for (int i = first_output_ + !stores_first; i < tiling_.arrays; ++i) {
    if (!slots_[i].is_buffered) continue;
    const View array = {call_.operands[i].data + box.offset(tiling_.strides(i)),
                        tiling_.strides(i)};
    copy_box(shape_of(i), pass_.slots[i].size, array, slots_[i].view);
  }
}

void Slots::bring_in(int slot, char* source) {
  Slot& s = slots_[slot];
  if (!s.is_buffered) return void(s.view.data = source);
  Shape copied;
  copied.rank = elements_.rank;
  std::copy_n(s.copied_extents, copied.rank, copied.extents);
  copy_box(copied, pass_.slots[slot].size, {s.buffer, s.copied_strides},
           {source, source_strides(slot)});
}

const int64_t* Slots::source_strides(int slot) const {
  return slot < tiling_.arrays ? tiling_.strides(slot)
                               : slots_[pass_.slots[slot].source].view.strides;
}

void Slots::reshape(const Shape& box) {
  elements_.assign(box);
  tiling_.per_line(box, lines_);
  count_ = elements_.count(), line_count_ = lines_.count();
  int inner = box.rank - 1;
  while (inner > 0 && box.extents[inner] == 1) --inner;
  const bool in_rows = suits_vectors(inner);
  for (int i = 0; i < pass_.slot_count; ++i) {
    const pyops_fuse_slot& slot = pass_.slots[i];
    if (slot.role == PYOPS_FUSE_BUFFER) {
      dense_strides(shape_of(i), slot.size, slots_[i].own_strides);
      slots_[i].is_dense = true;
    } else if (slot.role != PYOPS_FUSE_FILLED && slot.role != PYOPS_FUSE_TABLE) {
      lay_out(i, inner, in_rows);
    }
  }
}

// Whether the steps can take the box row by row.
bool Slots::suits_vectors(int inner) const {
  const int64_t width = elements_.extents[inner];
  if (width >= kLongRow) return true;
  if (!pass_.segment_count || !tile_kernels().machines[0][0]) return false;
  int size = 8;
  for (int i = 0; i < pass_.segment_count; ++i) size = std::min(size, pass_.segments[i].size);
  const int64_t lanes = vector_bytes_ / size;
  const auto is_tall = [](int64_t extent) { return extent >= kAccumulators; };
  return width >= kAccumulators * lanes ||
         (width >= lanes && std::any_of(elements_.extents, elements_.extents + inner, is_tall));
}

void Slots::lay_out(int slot, int inner, bool in_rows) {
  Slot& s = slots_[slot];
  const pyops_fuse_slot& given = pass_.slots[slot];
  const Shape& shape = shape_of(slot);
  const int64_t* const strides = source_strides(slot);
  const bool is_output = given.role == PYOPS_FUSE_OUTPUT;
  const bool is_delayed = is_output && slot < first_output_ + call_.in_place;
  s.copied_from = nullptr;
  s.is_dense = fuse::is_dense(shape, given.size, strides);
  const bool is_direct = s.is_dense || given.per_line || (in_rows && strides[inner] == given.size);
  s.is_buffered = is_delayed || !is_direct;
  s.view = {s.buffer, s.is_buffered ? s.own_strides : strides};
  if (!s.is_buffered) return;

  // In rows, an input is not repeated along the axes that it is broadcast over.
  Shape copied;
  copied.assign(shape);
  const bool is_compact = in_rows && !is_output, is_column = is_compact && strides[inner] == 0;
  for (int d = 0; d < shape.rank && is_compact; ++d) {
    if (strides[d] == 0) copied.extents[d] = 1;
  }
  const int64_t lanes = vector_bytes_ / std::max(given.size, 4);
  if (is_column) copied.extents[inner] = std::min(lanes, shape.extents[inner]);
  std::copy_n(copied.extents, shape.rank, s.copied_extents);
  dense_strides(copied, given.size, s.copied_strides);
  std::copy_n(s.copied_strides, shape.rank, s.own_strides);
  if (is_column) s.own_strides[inner] = 0;
  s.is_dense = fuse::is_dense(shape, given.size, s.own_strides);
  if (!is_column && !is_direct) note_buffered(slot);
}

void Slots::note_buffered(int slot) const {
  if (call_.buffered && slot < tiling_.arrays) add_bits(call_.buffered[slot], 1);
}

char* Slots::dense(int slot, int spare) const {
  return slots_[slot].is_dense ? slots_[slot].view.data : spares_[spare];
}

char* Slots::read(int slot, int spare) {
  if (pass_.slots[slot].role == PYOPS_FUSE_FILLED) return filled(slot, count_of(slot));
  if (!slots_[slot].is_dense) copy_out(slot, spares_[spare]);
  return dense(slot, spare);
}

void Slots::copy_out(int slot, char* to) {
  int64_t strides[kMaxRank];
  dense_strides(shape_of(slot), pass_.slots[slot].size, strides);
  copy_box(shape_of(slot), pass_.slots[slot].size, {to, strides}, slots_[slot].view);
  note_buffered(slot);
}

void Slots::write_back(int slot, int spare) const {
  if (slots_[slot].is_dense) return;
  int64_t strides[kMaxRank];
  dense_strides(shape_of(slot), pass_.slots[slot].size, strides);
  copy_box(shape_of(slot), pass_.slots[slot].size, slots_[slot].view, {spares_[spare], strides});
  note_buffered(slot);
}

}  // namespace pyops::fuse
