// Sizes that hold for every back end, and so are known to drivers too.
#pragma once

#include <cstdint>

namespace pyops {

// The unit in which memory moves. POWER's is twice this, which only makes some work redundant.
constexpr int64_t kCacheLine = 64;
constexpr int kMaxVectorBytes = 64;

}  // namespace pyops
