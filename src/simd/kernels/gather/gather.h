// The two passes that gather makes over a tile of rows: indices to byte offsets, then the copy.
//
// The copy reads offsets from our own buffer and never goes back to the indices, so not even a
// thread that changes them meanwhile can make it read out of bounds.
#pragma once

#include <cstdint>

#include "pyops/gather.h"
#include "runtime/dispatch.h"

namespace pyops {

// The most rows in a tile. Arrays of offsets have this length, a whole number of any vector.
constexpr int kGatherTile = 512;

// One member of the index tuples of a tile.
struct GatherMember {
  pyops_gather_indices indices;
  const int64_t* places;  // where each index is, in bytes from indices.data; null if contiguous
  int64_t bound;
  int64_t step;
};

struct GatherKernels {
  Backend backend;

  // offsets[j] = starts[j] + index[j] * step, for j < count; the two arrays may be one. Returns
  // whether no index was bad. For PYOPS_GATHER_FILL, a bad index or a start of `fill_offset` gives
  // `fill_offset`. For PYOPS_GATHER_RAISE, a bad index leaves the offsets meaningless.
  bool (*resolve)(const GatherMember& member, int mode, int64_t fill_offset, const int64_t* starts,
                  int64_t* offsets, int count);

  // Copies the rows at source + offsets[j] to consecutive rows of `out`. The address is an integer
  // because the offset of the fill row leads out of the source.
  void (*copy)(uintptr_t source, const int64_t* offsets, int count, int64_t row_bytes,
               bool prefetch, char* out);
};

}  // namespace pyops
