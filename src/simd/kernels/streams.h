// Walking a long array from several places at once, which memory delivers faster than one stream.
#pragma once

#include <algorithm>

#include "runtime/loop.h"
#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

// How many elements of kSize bytes each stream takes. Each further stream is slow to start, and so
// needs kInOrderBytes to be worth it. Streams at the same place in their pages would compete for
// the same sets of a cache, so they are staggered.
template <int kStreams, int kStep, int kSize>
PYOPS_INLINE int64_t stream_length(int64_t count) {
  constexpr int64_t kPage = 4096 / kSize, kStagger = kPage / kStreams;
  static_assert(kStagger % kStep == 0);
  if (count <= (kStreams - 1) * kInOrderBytes / kSize) return 0;
  return (count / kStreams - kStagger) / kPage * kPage + kStagger;
}

// Calls body(i) once for each whole step of kStep elements, and returns where the steps end.
template <int kStreams, int kStep, int kSize, class Body>
PYOPS_INLINE int64_t in_streams(int64_t count, Body body) {
  const int64_t length = stream_length<kStreams, kStep, kSize>(count);
  for (int64_t i = 0; i < length; i += kStep) {
#pragma GCC unroll 4
    for (int stream = 0; stream < kStreams; ++stream) body(i + stream * length);
  }
  int64_t i = kStreams * length;
  for (; i + kStep <= count; i += kStep) body(i);
  return i;
}

// The same for a cheap loop over operands whose elements have kSizes bytes, or 0 for a scalar. With
// 64-byte vectors, a Zen 4's memory is fastest as one stream that asks for its next lines in L2.
// From a cache the asking costs a fifth, and so can one stream whose output lies near an input's
// place in its page.
template <int kStep, size_t... kSizes, class Body>
PYOPS_INLINE int64_t in_cheap_steps(char* const* data, int64_t count, Body body) {
  constexpr int64_t kUncachedCount = (20 << 20) / (kSizes + ...), kAhead = 1024;
  if (PYOPS_LIKELY(kRegisterBytes < 64 || count < kUncachedCount)) {
    return in_streams<2, kStep, std::max({kSizes...})>(count, body);
  }
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    char* const* operand = data;
    (read_ahead<kStep * kSizes, Cache::kSecond>(*operand++, i * kSizes + kAhead), ...);
    body(i);
  }
  return i;
}

}  // namespace pyops::PYOPS_BACKEND
