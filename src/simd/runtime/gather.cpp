// Gather's C interface: tiles, threads and the fill row.
#include "pyops/gather.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/gather/gather.h"
#include "runtime/gather_tiles.h"
#include "runtime/threads.h"

namespace pyops {

PYOPS_DISPATCH(GatherKernels, gather_kernels)

namespace {

// A longer row goes to memcpy, and the hardware's own prefetcher has time to find it.
constexpr int64_t kLongestKernelRow = 4096;
// Tiles of long rows hold fewer, so that threads can share a few of them.
constexpr int64_t kTileBytes = 256 << 10;
// Where indices range over less than this, their rows stay in the cache without help.
constexpr int64_t kPrefetchSpan = 4 << 20;
// The least work for a thread, in bytes copied, and what a row costs beside its bytes.
constexpr int64_t kGrainBytes = 512 << 10;
constexpr int64_t kRowCostBytes = 16;

// Cuts the work into tiles, and finds the offsets of a tile's rows.
struct Job {
  const GatherKernels& kernels = active_gather_kernels();
  const pyops_gather_layout& layout;
  const pyops_gather_indices indices;
  const GatherTiles tiles;

  Job(const pyops_gather_layout& layout, pyops_gather_indices indices)
      : layout(layout),
        indices(indices),
        tiles(layout, int(std::clamp<int64_t>(kTileBytes / layout.row_bytes, 1, kGatherTile)),
              indices.bytes) {}

  int64_t grain() const {
    return kGrainBytes / (tiles.rows_in_whole_tile() * (layout.row_bytes + kRowCostBytes));
  }

  // Returns whether no index was bad.
  bool resolve(const GatherTile& tile, int mode, int64_t fill_offset, int64_t* offsets) const {
    bool good = true;
    for (int k = 0; k < layout.depth; ++k) {
      GatherMember member{indices, tiles.index_places(), layout.bounds[k], layout.steps[k]};
      member.indices.data =
          static_cast<const char*>(indices.data) + tile.index_place + k * layout.tuple_stride;
      const int64_t* starts = k ? offsets : tiles.x_places();
      good &= kernels.resolve(member, mode, fill_offset, starts, offsets, tile.rows);
    }
    return good;
  }
};

void repeat_item(char* row, int64_t row_bytes, const void* item, int64_t item_bytes) {
  std::memcpy(row, item, item_bytes);
  for (int64_t done = item_bytes; done < row_bytes; done *= 2) {
    std::memcpy(row + done, row, std::min(done, row_bytes - done));
  }
}

bool outgrows_cache(const pyops_gather_layout& layout) {
  double span = 0;
  for (int k = 0; k < layout.depth; ++k)
    span += layout.bounds[k] * std::abs(double(layout.steps[k]));
  return span > kPrefetchSpan;
}

}  // namespace
}  // namespace pyops

using namespace pyops;

int pyops_gather(const pyops_gather_layout* layout, const void* x, pyops_gather_indices indices,
                 int mode, const void* fill, void* out) {
  const bool filling = mode == PYOPS_GATHER_FILL;
  if (!filling && std::count(layout->bounds, layout->bounds + layout->depth, 0)) return 0;

  const Job job(*layout, indices);
  const int64_t row_bytes = layout->row_bytes;
  const bool prefetch = outgrows_cache(*layout);
  // A bad index is sent to this row, so the copy needs no branch. For rows too long to fit it, its
  // address is only a mark.
  char fill_row[kLongestKernelRow];
  const uintptr_t fill_address = reinterpret_cast<uintptr_t>(fill_row);
  if (filling && row_bytes <= kLongestKernelRow) {
    repeat_item(fill_row, row_bytes, fill, layout->item_bytes);
  }

  std::atomic<bool> failed{false};
  parallel_for(job.tiles.count(), job.grain(), [&](int64_t begin, int64_t end) {
    alignas(64) int64_t offsets[kGatherTile];
    GatherTile held{};  // The tile that `offsets` was made for, if another may use them too.
    job.tiles.walk(begin, end, [&](const GatherTile& tile) {
      const uintptr_t source = reinterpret_cast<uintptr_t>(x) + uintptr_t(tile.x_place);
      const int64_t fill_offset = int64_t(fill_address - source);
      if (tile.index_place != held.index_place || tile.rows > held.rows) {
        const bool good = job.resolve(tile, mode, fill_offset, offsets);
        held = good ? tile : GatherTile{};
        if (!good && !filling) failed = true;
        if (failed.load(std::memory_order_relaxed)) return false;
      }
      char* to = static_cast<char*>(out) + tile.first_row * row_bytes;
      if (row_bytes <= kLongestKernelRow) {
        job.kernels.copy(source, offsets, tile.rows, row_bytes, prefetch, to);
        return true;
      }
      for (int j = 0; j < tile.rows; ++j, to += row_bytes) {
        if (offsets[j] == fill_offset) {
          repeat_item(to, row_bytes, fill, layout->item_bytes);
        } else {
          std::memcpy(to, reinterpret_cast<const void*>(source + uintptr_t(offsets[j])), row_bytes);
        }
      }
      return true;
    });
  });
  return !failed;
}

int64_t pyops_gather_first_bad_row(const pyops_gather_layout* layout,
                                   pyops_gather_indices indices) {
  constexpr int64_t kNone = std::numeric_limits<int64_t>::max();
  constexpr int64_t kMark = std::numeric_limits<int64_t>::min();
  const Job job(*layout, indices);
  std::atomic<int64_t> first{kNone};
  parallel_for(job.tiles.count(), job.grain(), [&](int64_t begin, int64_t end) {
    alignas(64) int64_t offsets[kGatherTile];
    job.tiles.walk(begin, end, [&](const GatherTile& tile) {
      if (tile.first_row > first.load(std::memory_order_relaxed)) return false;
      if (job.resolve(tile, PYOPS_GATHER_RAISE, 0, offsets)) return true;
      if (job.resolve(tile, PYOPS_GATHER_FILL, kMark, offsets)) return true;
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
