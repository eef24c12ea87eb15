// The choice of a one-sweep kernel, and its tables.
#pragma once

#include "pyops/pool.h"

namespace pyops::pooling {

// Whether a one-sweep kernel has made the result. If not, `y` may hold anything.
bool take_shortcut(const pyops_pool_geometry& geometry, const pyops_pool_operation& operation,
                   const float* x, float* y);

}  // namespace pyops::pooling
