// Gather from a table of one axis, for other drivers.
#pragma once

#include "pyops/gather.h"

namespace pyops {

struct LookUpTable {
  const char* data;
  int64_t length, stride;
  int size;  // of an element
};

// For contiguous indices, of which a negative one counts from the end. False if one is out of
// bounds. It runs on the calling thread.
bool look_up(const LookUpTable& table, pyops_gather_indices indices, int64_t count, char* out);

}  // namespace pyops
