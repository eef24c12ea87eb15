#include "fuse/tiling.h"

#include <algorithm>

#include "core/rounding.h"
#include "core/route.h"
#include "reduce/chunks.h"

namespace pyops::fuse {
namespace {

// The buffers that every tile uses should fit kCacheBytes. But below kUsualTile elements calls
// cost more than misses do, and only the bound on all buffers shrinks a tile further.
constexpr int64_t kCacheBytes = 64 << 10, kMostBytes = 1536 << 10;
constexpr int64_t kUsualTile = 768, kLargestTile = 16 << 10;
// Each reduction of a tile has a cost of its own, and so has each step on its lines.
constexpr int64_t kUsualReducedTile = 8192;
// Of a chunk of lines that are side by side. The wider it is, the better a prefetcher follows it.
constexpr int64_t kChunkBytes = 256 << 10;
// A whole number of any back end's accumulators, and of its kernels' steps.
constexpr int64_t kEvenRun = 32 * kAccumulators;
constexpr int64_t kShortAxis = 8, kLongAxis = 32, kNarrowestPanel = 8;

Route long_axis_route("fuse.long_axis");

// Along an axis of a shape with `rank` axes, which `x` is broadcast to.
ptrdiff_t stride_along(const pyops_fuse_array& x, int axis, int rank) {
  axis -= rank - x.rank;
  return axis < 0 || x.shape[axis] == 1 ? 0 : x.strides[axis];
}

// What a pass asks of its tiles.
struct Needs {
  int64_t cached_bytes = 0, bytes = 0;  // for each element
  int64_t reduced_size = 0, shortest = 1;
  bool whole_lines = false;

  Needs(const pyops_fuse_pass& pass, const pyops_fuse_call& call, const Tiling& tiling) {
    int outputs = 0, largest = 0;
    for (int i = 0; i < pass.slot_count; ++i) {
      const pyops_fuse_slot& slot = pass.slots[i];
      bytes += slot.per_line ? divide_up(slot.size, tiling.length) : slot.size;
      largest = std::max(largest, slot.size);
      if (slot.per_line) continue;
      const bool is_delayed = slot.role == PYOPS_FUSE_OUTPUT && outputs++ < call.in_place;
      const bool is_strided =
          i < tiling.arrays && tiling.strides(i)[tiling.shape.rank - 1] > slot.size;
      const bool is_used = slot.role == PYOPS_FUSE_BUFFER && !slot.in_registers;
      if (is_delayed || is_strided || is_used) cached_bytes += slot.size;
    }
    for (const pyops_fuse_step* step = pass.steps; step < pass.steps + pass.step_count; ++step) {
      const pyops_fuse_slot& result = pass.slots[step->slots[step->operand_count]];
      if (step->action != PYOPS_FUSE_REDUCE) {
        whole_lines |= result.per_line || step->action == PYOPS_FUSE_REPEAT;
        continue;
      }
      const int size = pass.slots[step->slots[0]].size;
      whole_lines |= !takes_chunks(step->kernel) || result.role != PYOPS_FUSE_OUTPUT;
      reduced_size += size;
      shortest = std::max(shortest, shortest_chunk(step->kernel, step->type));
    }
    // The spare buffers; chunks that are joined from boxes; and room for the ring of a stencil.
    bytes += PYOPS_MAX_OPERANDS * largest;
    if (tiling.first_inner - tiling.first_reduced > 1) bytes += reduced_size;
    if (call.lag) bytes *= 2;
  }

  int64_t most() const { return std::max<int64_t>(kMostBytes / bytes, 1); }
  int64_t room() const {
    const int64_t fitting = kCacheBytes / std::max<int64_t>(cached_bytes, 1);
    return std::min(
        most(), std::clamp(fitting, reduced_size ? kUsualReducedTile : kUsualTile, kLargestTile));
  }
};

}  // namespace

bool Tiling::prepare(const pyops_fuse_pass& pass, const pyops_fuse_call& call) {
  while (arrays < pass.slot_count && pass.slots[arrays].role <= PYOPS_FUSE_OUTPUT) ++arrays;
  if (!merge_axes(call)) return false;
  for (int d = first_reduced; d < first_inner; ++d) length *= shape.extents[d];
  const bool is_turned = turn_long_axis_inward(pass);

  const Needs needs(pass, call, *this);
  const int64_t room = needs.room();
  int64_t inner = 1;
  for (int d = first_inner; d < shape.rank; ++d) inner *= shape.extents[d];
  tile.assign(shape);
  std::fill_n(counts_, shape.rank, 1);
  const bool is_long = length > std::max(needs.shortest, room / inner);
  if (is_long && needs.reduced_size && !needs.whole_lines) {
    const int64_t panel = std::min(kChunkBytes / needs.reduced_size, needs.most()) / needs.shortest;
    most_lines = cut(first_inner, shape.rank, std::max(panel, kNarrowestPanel));
    cut(0, first_reduced, 1);
    chunk = std::max(needs.shortest, power_of_two_floor(std::max<int64_t>(room / most_lines, 1)));
  } else {
    const int64_t panel =
        std::min<int64_t>(PYOPS_FUSE_PANEL, std::max(needs.most() / length, kNarrowestPanel));
    // What is gathered along a turned axis should serve as many places on the outer ones as it can.
    const int64_t wanted = is_turned ? room / (shape.count() / inner) : room / length;
    most_lines = cut(first_inner, shape.rank, std::max(wanted, length > 1 ? panel : 1));
    const bool has_room = is_turned || most_lines == inner;
    most_lines *= cut(0, first_reduced, has_room ? room / length / most_lines : 1);
  }
  most_elements = most_lines * (chunk ? chunk : length);

  if (call.lag) {
    // Of two tiles in a row one is full, and along the first axis all but the last are.
    const int64_t full_tiles = divide_up(call.lag, most_elements);
    const bool rows_are_whole =
        std::equal(tile.extents + 1, tile.extents + tile.rank, shape.extents + 1);
    delay = std::min(tiles, rows_are_whole ? full_tiles : 2 * full_tiles);
  }
  return true;
}

bool Tiling::merge_axes(const pyops_fuse_call& call) {
  const auto is_in_line = [&](int axis) { return bool(call.reduced >> axis & 1); };
  int last_reduced = -1;
  for (int k = 0; k < call.rank; ++k) {
    if (is_in_line(call.order[k]) && call.shape[call.order[k]] > 1) last_reduced = k;
  }
  // Kept axes that lie between those of a line join the outer ones.
  int axes[kMaxRank], ends[3], count = 0;
  for (int group = 0; group < 3; ends[group++] = count) {
    for (int k = 0; k < call.rank; ++k) {
      const int found = k > last_reduced ? 2 : is_in_line(call.order[k]);
      if (found == group) axes[count++] = call.order[k];
    }
  }

  Scratch<int64_t, 64> given;
  Scratch<const int64_t*, 16> rows;
  const int pitch = std::max(call.rank, 1);
  if (!given.reserve(arrays * pitch) || !rows.reserve(arrays) ||
      !strides_.reserve(arrays * pitch)) {
    return false;
  }
  int64_t extents[kMaxRank];
  for (int k = 0; k < count; ++k) extents[k] = call.shape[axes[k]];
  for (int array = 0; array < arrays; ++array) {
    rows[array] = &given[array * pitch];
    for (int k = 0; k < count; ++k) {
      given[array * pitch + k] = stride_along(call.operands[array], axes[k], call.rank);
    }
  }

  Nest::Loop loops[kMaxRank];
  shape.rank = 0;
  for (int group = 0; group < 3; ++group) {
    if (group) (group == 1 ? first_reduced : first_inner) = shape.rank;
    const Nest nest(extents, group ? ends[group - 1] : 0, ends[group], rows.get(), arrays);
    for (int i = nest.rank() - 1; i >= 0; --i) loops[shape.rank++] = nest[i];
  }
  if (!shape.rank) loops[shape.rank++] = {1, -1};
  for (int d = 0; d < shape.rank; ++d) {
    shape.extents[d] = loops[d].count;
    for (int array = 0; array < arrays; ++array) {
      strides_[array * shape.rank + d] = loops[d].stride(rows[array]);
    }
  }
  return true;
}

// With a short last axis along which operands are broadcast, as in the distances between points
// (n, 1, 3) and (k, 3), vectors are better filled from a long axis. But then to store all the
// elements would be to scatter them.
bool Tiling::turn_long_axis_inward(const pyops_fuse_pass& pass) {
  const int last = shape.rank - 1;
  if (length == 1 || !first_reduced || shape.extents[last] >= kShortAxis) return false;
  bool is_broadcast = false;
  for (int slot = 0; slot < arrays; ++slot) {
    if (pass.slots[slot].per_line) continue;
    if (pass.slots[slot].role == PYOPS_FUSE_OUTPUT) return false;
    is_broadcast |= std::count(strides(slot), strides(slot) + shape.rank, 0);
  }
  const int axis =
      int(std::max_element(shape.extents, shape.extents + first_reduced) - shape.extents);
  if (!is_broadcast || shape.extents[axis] < kLongAxis || !long_axis_route.take()) return false;
  const auto turn = [&](int64_t* row) {
    std::rotate(row + axis, row + axis + 1, row + shape.rank);
  };
  turn(shape.extents);
  for (int slot = 0; slot < arrays; ++slot) turn(&strides_[slot * shape.rank]);
  --first_reduced, --first_inner;
  return true;
}

// Takes the last of these axes whole while they fit. Gives the number of elements taken.
int64_t Tiling::cut(int begin, int end, int64_t room) {
  int64_t taken = 1;
  for (int d = end - 1; d >= begin; --d) {
    const int64_t size = shape.extents[d];
    int64_t extent = std::clamp<int64_t>(room, 1, size);
    if (extent < size) {
      // Nearly equal parts, which the register machine can cover without overlap.
      const int64_t unit = d < shape.rank - 1   ? kAccumulators
                           : extent >= kEvenRun ? kEvenRun
                                                : kEvenRun / 4;
      const bool is_rounded = extent >= unit;
      if (is_rounded) extent -= extent % unit;
      extent = divide_up(size, divide_up(size, extent));
      if (is_rounded) extent = divide_up(extent, unit) * unit;
    }
    tile.extents[d] = extent;
    tiles *= counts_[d] = divide_up(size, extent);
    room = extent < size ? 1 : room / size;
    taken *= extent;
  }
  return taken;
}

void Tiling::place(int64_t number, Box& box) const {
  box.rank = shape.rank;
  for (int d = shape.rank - 1; d >= 0; --d) {
    box.starts[d] = 0;
    if (counts_[d] > 1) {
      box.starts[d] = number % counts_[d] * tile.extents[d];
      number /= counts_[d];
    }
    box.extents[d] = std::min(tile.extents[d], shape.extents[d] - box.starts[d]);
  }
}

int64_t Tiling::narrow(Box& box, int64_t begin, int64_t end) const {
  int64_t taken = 1, index = begin;
  bool may_grow = true;
  for (int d = first_inner - 1; d >= first_reduced; --d) {
    const int64_t size = shape.extents[d];
    box.starts[d] = index % size;
    index /= size;
    box.extents[d] = may_grow ? std::min(size - box.starts[d], (end - begin) / taken) : 1;
    may_grow &= box.extents[d] == size;
    taken *= box.extents[d];
  }
  return taken;
}

void Tiling::per_line(const Shape& box, Shape& lines) const {
  lines.assign(box);
  std::fill(lines.extents + first_reduced, lines.extents + first_inner, 1);
}

pyops_slab Tiling::slab(const Shape& box, int type, int size) const {
  pyops_slab slab = {type, size / kTypes[type].size, 1, 1, 1};
  for (int d = 0; d < box.rank; ++d) {
    (d < first_reduced ? slab.outer : d < first_inner ? slab.length : slab.inner) *= box.extents[d];
  }
  return slab;
}

}  // namespace pyops::fuse
