// Copying rows from checked offsets. No move reaches outside its row, in the source or the result.
#pragma once

#include "kernels/gather/gather.h"
#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND::gather {

constexpr int kCacheLine = 64;
// Enough lines in flight to cover the latency of memory.
constexpr int kLinesAhead = 48;

template <int kBytes>
PYOPS_INLINE void move(char* to, const char* from) {
  using Bytes = Vec<uint8_t>;
  if constexpr (kBytes < Bytes::kLanes) {
    __builtin_memcpy(to, from, kBytes);
  } else {
    for (int i = 0; i < kBytes; i += Bytes::kLanes) Bytes::load(from + i).store(to + i);
  }
}

// A row of exactly kBytes.
template <int kBytes>
struct ExactRow {
  static constexpr int64_t bytes = kBytes;
  explicit ExactRow(int64_t) {}
  PYOPS_INLINE void copy(char* to, const char* from) const { move<kBytes>(to, from); }
  PYOPS_INLINE void prefetch(const char* row) const {
    __builtin_prefetch(row);
    if constexpr (kBytes > 16 || (kBytes & (kBytes - 1))) __builtin_prefetch(row + kBytes - 1);
  }
};

// A row of kBytes to 2 * kBytes, as two moves that overlap.
template <int kBytes>
struct ShortRow {
  int64_t bytes;
  PYOPS_INLINE void copy(char* to, const char* from) const {
    move<kBytes>(to, from);
    move<kBytes>(to + bytes - kBytes, from + bytes - kBytes);
  }
  PYOPS_INLINE void prefetch(const char* row) const {
    __builtin_prefetch(row);
    __builtin_prefetch(row + bytes - 1);
  }
};

// A row of more than a cache line.
struct LongRow {
  int64_t bytes;
  PYOPS_INLINE void copy(char* to, const char* from) const {
    const int64_t tail = bytes - kCacheLine;
    for (int64_t i = 0; i < tail; i += kCacheLine) move<kCacheLine>(to + i, from + i);
    move<kCacheLine>(to + tail, from + tail);
  }
  PYOPS_INLINE void prefetch(const char* row) const {
    for (int64_t i = 0; i < bytes; i += kCacheLine) __builtin_prefetch(row + i);
    __builtin_prefetch(row + bytes - 1);
  }
};

template <class Row>
void copy_rows(uintptr_t source, const int64_t* offsets, int count, int64_t row_bytes,
               bool prefetch, char* out) {
  const Row row{row_bytes};
  const auto at = [&](int64_t j) {
    return reinterpret_cast<const char*>(source + uintptr_t(offsets[j]));
  };
  int64_t j = 0;
  if (prefetch) {
    const int64_t ahead = 1 + kLinesAhead / (1 + row.bytes / kCacheLine);
    for (int64_t i = 0; i < ahead && i < count; ++i) row.prefetch(at(i));
    for (; j + ahead < count; ++j, out += row.bytes) {
      row.prefetch(at(j + ahead));
      row.copy(out, at(j));
    }
  }
#pragma GCC unroll 4
  for (; j < count; ++j, out += row.bytes) row.copy(out, at(j));
}

inline auto* copy_for(int64_t row_bytes) {
  switch (row_bytes) {
    case 1:
      return copy_rows<ExactRow<1>>;
    case 2:
      return copy_rows<ExactRow<2>>;
    case 3:
      return copy_rows<ExactRow<3>>;
    case 4:
      return copy_rows<ExactRow<4>>;
    case 8:
      return copy_rows<ExactRow<8>>;
    case 12:
      return copy_rows<ExactRow<12>>;
    case 16:
      return copy_rows<ExactRow<16>>;
  }
  if (row_bytes < 8) return copy_rows<ShortRow<4>>;
  if (row_bytes < 16) return copy_rows<ShortRow<8>>;
  if (row_bytes <= 32) return copy_rows<ShortRow<16>>;
  return row_bytes <= 64 ? copy_rows<ShortRow<32>> : copy_rows<LongRow>;
}

inline void copy(uintptr_t source, const int64_t* offsets, int count, int64_t row_bytes,
                 bool prefetch, char* out) {
  copy_for(row_bytes)(source, offsets, count, row_bytes, prefetch, out);
}

}  // namespace pyops::PYOPS_BACKEND::gather
