// The choice of a one-sweep kernel, and its tables.
#pragma once

#include <vector>

#include "pyops/pool.h"

namespace pyops::pooling {

// Items `begin` to `end` of the batch.
struct BatchRange {
  int64_t begin, end;
};

// Whether a one-sweep kernel has made the result, but for what it adds to `unsure`: a few ranges,
// in any order, that may overlap. Whatever it has not made may hold anything.
bool take_shortcut(const pyops_pool_geometry& geometry, const pyops_pool_operation& operation,
                   const float* x, float* y, std::vector<BatchRange>& unsure);

}  // namespace pyops::pooling
