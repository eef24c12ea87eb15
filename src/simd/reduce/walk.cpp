#include "reduce/walk.h"

#include "core/interrupt.h"
#include "core/rounding.h"
#include "core/route.h"
#include "core/threads.h"
#include "vec/sizes.h"

namespace pyops::reduce {
namespace {

// How many runs `split_rows` takes in one step.
constexpr int64_t kMostRuns = 64;
// A call can be interrupted between parts of this many elements, or this many for each output.
constexpr int64_t kPartElements = 1 << 23, kShortestPart = 1 << 12;

Route tall_columns_route("reduce.tall_columns"), few_columns_route("reduce.few_columns");
Route spaced_rows_route("reduce.spaced_rows"), split_rows_route("reduce.split_rows");

}  // namespace

Walker::Walker(const Tiling& tiling) : tiling_(tiling) {
  const int64_t length = tiling.reduced.size, width = tiling.panel * tiling.fold;
  const int64_t elements = std::min(kCapacity, tiling.panel * std::min(length, kCapacity));
  const int64_t rows =
      tiling.by_rows ? tiling.panel : std::min(length, kCapacity / tiling.panel + kTileRows);
  state_bytes_ = round_up(width * 8, kCacheLine);

  // The first round measures, and the second hands out.
  uintptr_t next = 0;
  const auto take = [&](auto*& part, int64_t count) {
    part = reinterpret_cast<std::remove_reference_t<decltype(part)>>(next);
    next += round_up(count * sizeof *part, kCacheLine);
  };
  for (int round = 0; round < 2; ++round) {
    take(states_, 2 * state_bytes_ * (kResults + log2_floor(length) + 3));
    for (char*& buffer : buffers_) take(buffer, elements * 8);
    for (char**& table : rows_) take(table, rows);
    take(runs_, tiling.has_runs() ? kMostRuns + 2 : 0);
    if (round == 0) {
      ready_ = memory_.reserve(next + kCacheLine);
      next = round_up(reinterpret_cast<uintptr_t>(memory_.get()), kCacheLine);
    }
  }
  if (!ready_) tiling.status |= PYOPS_REDUCE_NO_MEMORY;
}

void Walker::choose_panel(int64_t panel) {
  const int64_t within = panel % tiling_.panels_per_run * tiling_.panel;
  panel_ = panel;
  first_ = panel / tiling_.panels_per_run * tiling_.panel_run + within;
  count_ = std::min(tiling_.panel, tiling_.panel_run - within);
  in_one_run_ = count_ <= tiling_.kept.left_in_run(first_);
}

State Walker::state(char* states, int64_t number) const {
  return {states + 2 * number * state_bytes_, states + (2 * number + 1) * state_bytes_};
}

void Walker::copy_state(State to, State from, int64_t count) const {
  std::memcpy(to.value, from.value, count * tiling_.work_size);
  std::memcpy(to.extra, from.extra, count * 8);
}

void Walker::repeat_for_folds(char* values) const {
  const int64_t bytes = count_ * tiling_.work_size;
  for (int64_t n = 1; n < tiling_.fold; n *= 2) std::memcpy(values + n * bytes, values, n * bytes);
}

void Walker::run(const Pass& pass, State state) {
  if (tiling_.chunk) return run_in_chunks(pass, state);
  run_in_parts(pass, {0, tiling_.reduced.size}, state);
}

// The parts are branches of the sum's tree.
void Walker::run_in_parts(const Pass& pass, Range range, State state) {
  if (range.count <= kShortestPart || range.count <= kPartElements / count_) {
    return walk(pass, range, state, true);
  }
  const int64_t first = power_of_two_floor(range.count - 1);
  run_in_parts(pass, {range.first, first}, state);
  if (interrupted()) return;
  const State rest = result(depth_++);
  run_in_parts(pass, {range.first + first, range.count - first}, rest);
  --depth_;
  if (pass.reducer) pass.reducer->merge(state, rest, count_, pass.order);
}

void Walker::run_in_chunks(const Pass& pass, State result) {
  const int64_t length = tiling_.reduced.size, chunks = divide_up(length, tiling_.chunk);
  Scratch<char> states;
  if (!states.reserve(2 * chunks * state_bytes_))
    return void(tiling_.status |= PYOPS_REDUCE_NO_MEMORY);
  parallel_for(chunks, 1, [&](int64_t begin, int64_t end) {
    Walker walker(tiling_);
    if (!walker) return;
    walker.choose_panel(panel_);
    for (int64_t i = begin; i < end && !interrupted(); ++i) {
      const Range range{i * tiling_.chunk, std::min(tiling_.chunk, length - i * tiling_.chunk)};
      walker.run_in_parts(pass, range, state(states.get(), i));
    }
  });
  if (!pass.reducer) return;
  for (int64_t gap = 1; gap < chunks; gap *= 2) {
    for (int64_t i = 0; i + gap < chunks; i += 2 * gap) {
      pass.reducer->merge(state(states.get(), i), state(states.get(), i + gap), count_, pass.order);
    }
  }
  copy_state(result, state(states.get(), 0), count_);
}

// Reduces the range into `state`, or combines it with what is there unless `fresh`.
void Walker::walk(const Pass& pass, Range range, State state, bool fresh) {
  if (!tiling_.by_rows && !pass.ordered && (range.fold > 1 || tiling_.fold == 1)) {
    if (pass.reducer && pass.reducer->tall_columns && range.count > kTileRows &&
        is_evenly_spaced(pass, range) && tall_columns_route.take()) {
      return pass.reducer->tall_columns(rows_of(range), state, {pass.order, fresh, 0, 0});
    }
    for (int64_t done = 0; done < range.count; done += kTileRows, fresh = false) {
      const int64_t height = std::min(kTileRows, range.count - done);
      leaf(pass, {range.first + done * range.step, height, range.step, range.fold}, state, fresh);
    }
    return;
  }
  for (;; fresh = false) {
    const bool few = has_few_columns(pass, range);
    if (few && fresh) {
      return pass.reducer->few_columns(
          start_of(range), range.count * tiling_.work_size / kSumBlockBytes, count_, state.value);
    }
    if (const int64_t fold = few ? 1 : fold_of(pass, range); fold > 1) {
      return walk_folded(pass, range, fold, state, fresh);
    }
    if (fresh && is_spaced(pass, range))
      return pass.reducer->spaced_rows(place(kIn, range).tile, state);
    const int64_t part = first_part(pass, range);
    if (part == range.count) return leaf(pass, range, state, fresh);
    if (pass.ordered && !fresh) {
      const State own = result(depth_++);
      walk(pass, range, own, true);
      --depth_;
      return pass.reducer->merge(state, own, count_ * range.fold, pass.order);
    }
    if (part == 0) {
      walk(pass, {range.first, (range.count + 1) / 2, 2 * range.step, range.fold}, state, fresh);
      range = {range.first + range.step, range.count / 2, 2 * range.step, range.fold};
    } else {
      walk(pass, {range.first, part, range.step, range.fold}, state, fresh);
      range = {range.first + part * range.step, range.count - part, range.step, range.fold};
    }
  }
}

// How many elements to take first: all for a leaf, or 0 for the even ones before the odd ones.
int64_t Walker::first_part(const Pass& pass, Range range) const {
  const int64_t count = range.count, block = kSumBlockBytes / tiling_.work_size;
  const auto first_blocks = [&] { return power_of_two_floor(count - 1); };
  if (tiling_.by_rows) {
    const int64_t left = tiling_.reduced.left_in_run(range.first);
    const bool long_runs = tiling_.reduced.inner().size >= kLongRun;
    const int64_t most = is_in_place(pass) && (count <= left || (long_runs && !pass.ordered))
                             ? count
                             : std::max(block, tiling_.buffered_elements() / count_);
    if (takes_runs(pass)) {
      return count / kMostRuns < tiling_.reduced.inner().size ? count : first_blocks();
    }
    if (pass.ordered) {
      return count > most || (count > left && long_runs && count > block) ? first_blocks() : count;
    }
    return std::min({count, most, long_runs ? left : count});
  }
  if (pass.ordered) {
    if (range.step == 1 && count > block) return first_blocks();
    return count > kTileRows ? 0 : count;
  }
  // What can be folded, or else a tile.
  const int64_t left = std::min(count, tiling_.reduced.left_in_run(range.first));
  if (left >= 2 * kTileRows) return left - left % std::min(tiling_.fold, power_of_two_floor(left));
  return std::min(left, kTileRows);
}

// Whether the reducer takes the input's own values.
bool Walker::is_as_stored(const Pass& pass) const {
  return !tiling_.in.swapped && !tiling_.in.convert && !pass.prepare[0] && !pass.prepare[1] &&
         !pass.maps[0];
}

bool Walker::is_in_place(const Pass& pass) const {
  return tiling_.reduced.inner().stride == tiling_.in.size && is_as_stored(pass);
}

bool Walker::takes_runs(const Pass& pass) const {
  return tiling_.by_rows && pass.reducer && pass.reducer->split_rows && tiling_.has_runs() &&
         is_in_place(pass) && split_rows_route.take();
}

bool Walker::is_spaced(const Pass& pass, Range range) const {
  return tiling_.by_rows && pass.ordered && pass.reducer->spaced_rows &&
         tiling_.reduced.inner().stride == 2 * tiling_.in.size && is_as_stored(pass) &&
         range.count * tiling_.work_size % kSumBlockBytes == 0 &&
         range.count < tiling_.reduced.left_in_run(range.first) && spaced_rows_route.take();
}

// Whether `rows_of` describes the range, for a reduction of its columns.
bool Walker::is_evenly_spaced(const Pass& pass, Range range) const {
  return tiling_.in_direct && is_as_stored(pass) && in_one_run_ &&
         (range.count - 1) * range.step + range.fold <= tiling_.reduced.left_in_run(range.first);
}

Rows Walker::rows_of(Range range) const {
  return {start_of(range), tiling_.reduced.inner().stride * range.step, range.count,
          count_ * range.fold};
}

const char* Walker::short_rows() const {
  return tiling_.has_short_rows() && in_one_run_ ? start_of({0, 0}) : nullptr;
}

// Of a panel that lies in one piece.
const char* Walker::start_of(Range range) const {
  return tiling_.in.data + tiling_.kept.offset(first_) + tiling_.reduced.offset(range.first);
}

bool Walker::has_few_columns(const Pass& pass, Range range) const {
  return tiling_.fold > 1 && pass.ordered && pass.reducer->few_columns && count_ <= kFewColumns &&
         range.step == 1 && range.count * tiling_.work_size % kSumBlockBytes == 0 &&
         is_evenly_spaced(pass, range) && few_columns_route.take();
}

int64_t Walker::fold_of(const Pass& pass, Range range) const {
  if (tiling_.fold == 1 || range.step > 1 || range.count <= kTileRows) return 1;
  if (range.count > tiling_.reduced.left_in_run(range.first)) return 1;
  const int64_t fold = std::min(tiling_.fold, range.count & -range.count);
  if (!pass.ordered)
    return fold == std::min(tiling_.fold, power_of_two_floor(range.count)) ? fold : 1;
  return range.count > kSumBlockBytes / tiling_.work_size
             ? 1
             : std::min(fold, power_of_two_floor(range.count / kTileRows));
}

// Takes `fold` rows as one, and then folds that row's results by halves.
void Walker::walk_folded(const Pass& pass, Range range, int64_t fold, State state, bool fresh) {
  const State wide = result(depth_++);
  walk(pass, {range.first, range.count / fold, fold, fold}, wide, true);
  --depth_;
  if (!pass.reducer) return;
  if (pass.positions) {
    int64_t* position = reinterpret_cast<int64_t*>(wide.extra);
    for (int64_t row = 0; row < fold; ++row) {
      for (int64_t i = 0; i < count_; ++i) *position++ += row;
    }
  }
  const int64_t extra_size = pass.positions ? 8 : tiling_.work_size;
  for (int64_t half = fold / 2 * count_; half >= count_; half /= 2) {
    const State upper{wide.value + half * tiling_.work_size, wide.extra + half * extra_size};
    pass.reducer->merge(wide, upper, half, pass.order);
  }
  fresh ? copy_state(state, wide, count_) : pass.reducer->merge(state, wide, count_, pass.order);
}

void Walker::leaf(const Pass& pass, Range range, State state, bool fresh) {
  if (takes_runs(pass)) {
    const Placed at = place(kIn, range);
    Piece* end = runs_;
    at.columns.for_each_run(range.first, range.first + range.count, [&](int64_t i, int64_t count) {
      *end++ = {at.columns.offset(i) - at.offset, count};
    });
    return pass.reducer->split_rows(at.tile, runs_, end - runs_, state, {pass.order, fresh, 0, 0});
  }
  Tile tile = pass.from_out ? place(kOut, range).tile : fetch(range);
  for (const Convert prepare : pass.prepare) {
    if (!prepare) continue;
    const Tile to = buffer(1, tile, tiling_.work_size);
    for (int64_t i = 0; i < tile.height; ++i) prepare(tile.rows[i], to.rows[i], tile.width);
    tile = to;
  }
  for (const Map map : pass.maps) {
    if (!map) continue;
    const Tile to = pass.from_out                       ? tile
                    : pass.to_out && tiling_.out_direct ? place(kOut, range).tile
                                                        : buffer(1, tile, tiling_.work_size);
    map(tile, to.rows, pass.a, pass.b, tiling_.by_rows);
    tile = to;
  }
  if (pass.reducer) {
    const Step step{pass.order, fresh, range.first, log2_floor(range.step)};
    (tiling_.by_rows ? pass.reducer->rows : pass.reducer->columns)(tile, state, step);
  } else if (!tiling_.out_direct) {
    store(tile, range);
  }
}

Walker::Placed Walker::place(Side side, Range range) {
  const Axes kept = tiling_.kept.of_array(side), reduced = tiling_.reduced.of_array(side);
  const int64_t offset = tiling_.by_rows ? reduced.offset(range.first) : kept.offset(first_);
  char* const data = (side == kIn ? tiling_.in.data : tiling_.out.data) + offset;
  char** const rows = rows_[side == kIn ? 2 : 3];
  if (!tiling_.by_rows) {
    for (int64_t i = 0; i < range.count; ++i)
      rows[i] = data + reduced.offset(range.first + i * range.step);
    return {{rows, range.count, count_ * range.fold}, kept, first_, offset, in_one_run_};
  }
  kept.for_each_run(first_, first_ + count_, [&](int64_t first, int64_t count) {
    const int64_t start = kept.offset(first), stride = kept.inner().stride;
    for (int64_t i = 0; i < count; ++i) rows[first - first_ + i] = data + start + i * stride;
  });
  return {{rows, count_, range.count},
          reduced,
          range.first,
          offset,
          range.count <= reduced.left_in_run(range.first)};
}

Tile Walker::buffer(int number, Tile like, int size) {
  for (int64_t i = 0; i < like.height; ++i) {
    rows_[number][i] = buffers_[number] + i * like.width * size;
  }
  return {rows_[number], like.height, like.width};
}

Tile Walker::fetch(Range range) {
  const Operand& in = tiling_.in;
  const Placed at = place(kIn, range);
  Tile tile = at.tile;
  if (!at.is_dense(in.size) || in.swapped) {
    const Tile to = buffer(0, tile, in.size);
    if (in.transpose && at.one_run) {
      in.transpose(tile.rows[0], to.rows[0], tile.width);
    } else {
      for (int64_t i = 0; i < tile.height; ++i) {
        at.one_run
            ? in.copy(to.rows[i], in.size, tile.rows[i], at.columns.inner().stride, tile.width)
            : at.columns.read(tile.rows[i] - at.offset, in.size, at.first, tile.width, to.rows[i]);
      }
    }
    if (in.swapped) swap_bytes(buffers_[0], in.size, tile.height * tile.width);
    tile = to;
  }
  if (!in.convert) return tile;
  const Tile to = buffer(1, tile, tiling_.work_size);
  for (int64_t i = 0; i < tile.height; ++i) in.convert(tile.rows[i], to.rows[i], tile.width);
  return to;
}

void Walker::store(Tile tile, Range range) {
  const Operand& out = tiling_.out;
  const Placed at = place(kOut, range);
  for (int64_t i = 0; i < tile.height; ++i) {
    char *row = tile.rows[i], *const to = at.tile.rows[i];
    if (out.convert) {
      out.convert(row, at.is_dense(out.size) ? to : buffers_[0], tile.width);
      if (at.is_dense(out.size)) continue;
      row = buffers_[0];
    }
    at.one_run ? out.copy(to, at.columns.inner().stride, row, out.size, tile.width)
               : at.columns.write(to - at.offset, out.size, at.first, tile.width, row);
  }
}

Tile Walker::load_panel() {
  const Tile tile = fetch({0, tiling_.reduced.size});
  if (tile.rows != rows_[2]) return tile;
  const Tile to = buffer(0, tile, tiling_.work_size);
  for (int64_t i = 0; i < tile.height; ++i) {
    std::memcpy(to.rows[i], tile.rows[i], tile.width * tiling_.work_size);
  }
  return to;
}

void Walker::store_panel(Tile tile) { store(tile, {0, tiling_.reduced.size}); }

}  // namespace pyops::reduce
