// Gather's C interface: tiles, threads and the fill row.
#include "gather/gather.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/call_stack.h"
#include "core/interrupt.h"
#include "core/route.h"
#include "core/threads.h"
#include "gather/kernels/table.h"
#include "gather/tiles.h"

namespace pyops {

PYOPS_DISPATCH(GatherKernels, gather_kernels)

namespace {

// A longer row goes to memcpy, and the hardware's own prefetcher has time to find it.
constexpr int64_t kLongestKernelRow = 4096;
// Tiles of long rows hold fewer, so that threads can share a few of them.
constexpr int64_t kTileBytes = 256 << 10;
// Strided rows share cache lines only within a tile.
constexpr int64_t kStridedTileBytes = 4 << 20;
// Where indices range over less than this, their rows stay in the cache without help.
constexpr int64_t kPrefetchSpan = 1 << 20;
// The least work for a thread, in bytes copied, and what a row costs beside its bytes.
constexpr int64_t kGrainBytes = 512 << 10;
constexpr int64_t kRowCostBytes = 16;
// A longer row is alone in its tile, and is copied in parts so that the call can be interrupted.
constexpr int64_t kPartBytes = 2 * kStridedTileBytes;

Route look_up_route("gather.look_up"), strided_rows_route("gather.strided_rows");

// Whether one index serves the whole innermost axis, in pieces that copy_strided takes.
bool has_strided_rows(const pyops_gather_layout& layout) {
  return layout.rank > 1 && layout.index_strides[layout.rank - 1] == 0 && 8 % layout.row_bytes == 0;
}

// Cuts the work into tiles, and finds the offsets of a tile's rows.
struct Resolver {
  const GatherKernels& kernels = active_gather_kernels();
  const pyops_gather_layout& layout;
  const pyops_gather_indices indices;
  // With strided rows, the innermost axis is part of the row.
  const bool strided;
  const int64_t row_bytes = layout.row_bytes * (strided ? layout.sizes[layout.rank - 1] : 1);
  const GatherTiles tiles{layout, int(layout.rank) - strided, max_tile_rows(), indices.bytes};

  Resolver(const pyops_gather_layout& layout, pyops_gather_indices indices, bool strided)
      : layout(layout), indices(indices), strided(strided) {}

  int max_tile_rows() const {
    const int64_t bytes = strided ? kStridedTileBytes : kTileBytes;
    return int(std::clamp<int64_t>(bytes / row_bytes, 1, kGatherTile));
  }

  int64_t grain() const {
    return kGrainBytes / (tiles.rows_in_whole_tile() * (row_bytes + kRowCostBytes));
  }

  const char* indices_of(const GatherTile& tile) const {
    return static_cast<const char*>(indices.data) + tile.index_place;
  }

  // Returns whether no index was bad.
  bool resolve(const GatherTile& tile, int mode, int64_t fill_offset, int64_t* offsets) const {
    bool good = true;
    for (int k = 0; k < layout.depth; ++k) {
      GatherMember member{indices, tiles.index_places(), layout.bounds[k], layout.steps[k]};
      member.indices.data = indices_of(tile) + k * layout.tuple_stride;
      const int64_t* starts = k ? offsets : tiles.x_places();
      good &= kernels.resolve(member, mode, fill_offset, starts, offsets, tile.rows);
    }
    return good;
  }
};

bool outgrows_cache(const pyops_gather_layout& layout) {
  double span = 0;
  for (int k = 0; k < layout.depth; ++k) {
    span += layout.bounds[k] * std::abs(double(layout.steps[k]));
  }
  return span > kPrefetchSpan;
}

class Copier : public Resolver {
 public:
  Copier(const pyops_gather_layout& layout, const void* x, pyops_gather_indices indices, int mode,
         const void* fill, void* out)
      : Resolver(layout, indices, has_strided_rows(layout) && strided_rows_route.take()),
        x_(reinterpret_cast<uintptr_t>(x)),
        mode_(mode),
        fill_(fill),
        out_(static_cast<char*>(out)) {
    const bool dense = layout.depth == 1 && layout.steps[0] == row_bytes && !tiles.moves_in_x();
    if (dense && !strided && !tiles.index_places() && !prefetch_rows_) {
      const GatherLookUp kernel = kernels.look_up(indices, row_bytes);
      if (kernel && look_up_route.take()) look_up_ = kernel;
    }
    if (mode == PYOPS_GATHER_FILL && row_bytes <= kLongestKernelRow) write_fill(fill_row_);
  }

  // Copies the tiles numbered [begin, end), or sets `failed`. Stops soon if another thread sets it.
  void run(int64_t begin, int64_t end, std::atomic<bool>& failed) const {
    alignas(64) int64_t offsets[kGatherTile];
    GatherTile held{};  // The tile that `offsets` was made for, if another may use them too.
    tiles.walk(begin, end, [&](const GatherTile& tile) {
      if (failed.load(std::memory_order_relaxed)) return false;
      if (row_bytes > kLongestKernelRow && interrupted()) return false;
      const uintptr_t source = x_ + uintptr_t(tile.x_place);
      char* to = out_ + tile.first_row * row_bytes;
      if (tile.index_place != held.index_place || tile.rows > held.rows) {
        if (look_up_ && look_up_(source, layout.bounds[0], indices_of(tile), tile.rows, to)) {
          return true;
        }
        const bool good = resolve(tile, mode_, fill_offset(source), offsets);
        if (!good && mode_ != PYOPS_GATHER_FILL) {
          failed = true;
          return false;
        }
        held = good ? tile : GatherTile{};
      }
      copy(tile, source, offsets, to);
      return true;
    });
  }

 private:
  int64_t fill_offset(uintptr_t source) const {
    return int64_t(reinterpret_cast<uintptr_t>(fill_row_) - source);
  }

  // Calls body(first byte, bytes) for each part of a row.
  template <class Body>
  void for_each_part(const Body& body) const {
    for (int64_t done = 0; done < row_bytes && !(done && interrupted()); done += kPartBytes) {
      body(done, std::min(kPartBytes, row_bytes - done));
    }
  }

  void write_fill(char* row) const {
    std::memcpy(row, fill_, layout.item_bytes);
    const int64_t longest =
        std::max<int64_t>(kPartBytes / layout.item_bytes, 1) * layout.item_bytes;
    for (int64_t done = layout.item_bytes, bytes; done < row_bytes; done += bytes) {
      bytes = std::min({done, longest, row_bytes - done});
      if (bytes == longest && interrupted()) return;
      std::memcpy(row + done, row, bytes);
    }
  }

  void copy(const GatherTile& tile, uintptr_t source, const int64_t* offsets, char* to) const {
    if (strided) {
      const int64_t piece = layout.row_bytes, stride = layout.x_strides[layout.rank - 1];
      for_each_part([&](int64_t first, int64_t bytes) {
        kernels.copy_strided({source + first / piece * stride, offsets, tile.rows, bytes / piece,
                              stride, fill_offset(source)},
                             piece, to + first);
      });
      if (mode_ != PYOPS_GATHER_FILL) return;
    } else if (row_bytes <= kLongestKernelRow) {
      const uintptr_t next_indices =
          reinterpret_cast<uintptr_t>(indices_of(tile)) + tile.rows * index_bytes_a_row_;
      return kernels.copy(
          {source, offsets, tile.rows, row_bytes, prefetch_rows_, next_indices, index_bytes_a_row_},
          to);
    }
    for (int j = 0; j < tile.rows; ++j, to += row_bytes) {
      if (offsets[j] == fill_offset(source)) {
        write_fill(to);
      } else if (!strided) {
        const char* const row = reinterpret_cast<const char*>(source + offsets[j]);
        for_each_part(
            [&](int64_t first, int64_t bytes) { std::memcpy(to + first, row + first, bytes); });
      }
    }
  }

  const uintptr_t x_;
  const int mode_;
  const void* const fill_;
  char* const out_;
  const int64_t index_bytes_a_row_ = tiles.index_bytes_a_row();
  const bool prefetch_rows_ = outgrows_cache(layout);
  GatherLookUp look_up_ = nullptr;
  // A bad index is sent to this row, so that the copy needs no branch. For strided rows and those
  // too long to fit it, its address is only a mark.
  char fill_row_[kLongestKernelRow];
};

bool gather(const pyops_gather_layout* layout, const void* x, pyops_gather_indices indices,
            int mode, const void* fill, void* out) {
  const Interruptible scope;
  const bool empty_axis = std::count(layout->bounds, layout->bounds + layout->depth, 0);
  if (empty_axis && mode != PYOPS_GATHER_FILL) return 0;
  const Copier copier(*layout, x, indices, mode, fill, out);
  std::atomic<bool> failed{false};
  parallel_for(copier.tiles.count(), copier.grain(),
               [&](int64_t begin, int64_t end) { copier.run(begin, end, failed); });
  return !failed;
}

int64_t first_bad_row(const pyops_gather_layout* layout, pyops_gather_indices indices) {
  constexpr int64_t kNone = std::numeric_limits<int64_t>::max();
  constexpr int64_t kMark = std::numeric_limits<int64_t>::min();
  const Interruptible scope;
  const Resolver resolver(*layout, indices, false);
  std::atomic<int64_t> first{kNone};
  parallel_for(resolver.tiles.count(), resolver.grain(), [&](int64_t begin, int64_t end) {
    alignas(64) int64_t offsets[kGatherTile];
    resolver.tiles.walk(begin, end, [&](const GatherTile& tile) {
      if (tile.first_row > first.load(std::memory_order_relaxed)) return false;
      if (resolver.resolve(tile, PYOPS_GATHER_RAISE, 0, offsets)) return true;
      if (resolver.resolve(tile, PYOPS_GATHER_FILL, kMark, offsets)) return true;
      const int64_t row =
          tile.first_row + (std::find(offsets, offsets + tile.rows, kMark) - offsets);
      int64_t seen = first.load();
      while (row < seen && !first.compare_exchange_weak(seen, row)) {
      }
      return false;
    });
  });
  return first == kNone ? -1 : first.load();
}

}  // namespace

bool look_up(const LookUpTable& table, pyops_gather_indices indices, int64_t count, char* out) {
  static const int64_t kStarts[kGatherTile] = {};
  const GatherKernels& kernels = active_gather_kernels();
  const uintptr_t source = reinterpret_cast<uintptr_t>(table.data);
  const bool is_large = table.length * std::abs(table.stride) > kPrefetchSpan;
  const GatherLookUp quick =
      table.stride == table.size && !is_large ? kernels.look_up(indices, table.size) : nullptr;
  alignas(64) int64_t offsets[kGatherTile];
  for (int64_t done = 0; done < count; done += kGatherTile, out += kGatherTile * table.size) {
    const int rows = int(std::min<int64_t>(kGatherTile, count - done));
    const char* const first = static_cast<const char*>(indices.data) + done * indices.bytes;
    if (quick && quick(source, table.length, first, rows, out)) continue;
    const GatherMember member{
        {first, indices.bytes, indices.is_signed}, nullptr, table.length, table.stride};
    if (!kernels.resolve(member, PYOPS_GATHER_RAISE, 0, kStarts, offsets, rows)) return false;
    kernels.copy({source, offsets, rows, table.size, is_large, 0, 0}, out);
  }
  return true;
}

}  // namespace pyops

using namespace pyops;

int pyops_gather(const pyops_gather_layout* layout, const void* x, pyops_gather_indices indices,
                 int mode, const void* fill, void* out) {
  return result_with_enough_stack([&] { return gather(layout, x, indices, mode, fill, out); });
}

int64_t pyops_gather_first_bad_row(const pyops_gather_layout* layout,
                                   pyops_gather_indices indices) {
  return result_with_enough_stack([&] { return first_bad_row(layout, indices); });
}
