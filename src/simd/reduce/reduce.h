// The reductions, for other drivers. They make no Interruptible, and give pyops_reduce's status.
#pragma once

#include <cfenv>

#include "pyops/reduce.h"

namespace pyops {

int reduce_strided(const pyops_reduce_plan& plan, const int64_t* axes, const void* x, void* out);
int reduce_slab(int kind, const pyops_slab& slab, const void* x, void* out);

// The FP flags that a sum reports, as bits of a status.
inline int status_of(int flags) {
  return (flags & FE_OVERFLOW ? PYOPS_REDUCE_OVERFLOW : 0) |
         (flags & FE_INVALID ? PYOPS_REDUCE_INVALID : 0);
}

}  // namespace pyops
