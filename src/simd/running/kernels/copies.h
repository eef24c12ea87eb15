// Between arrays and tiles. See Note [Eight lanes].
#pragma once

#include "core/kernels/octet.h"
#include "running/kernels/table.h"

namespace pyops::PYOPS_BACKEND {

using running::Places;
using running::Row;

template <class T, bool kLoads>
PYOPS_INLINE void copy_lanes(const Places& places, Row* tile, int64_t first, int64_t rows) {
  for (int lane = 0; lane < 8; ++lane) {
    const int64_t stride = places.stride;
    char* at = places.at[lane] + first * stride;
#pragma GCC unroll 2
    for (int64_t row = first; row < rows; ++row, at += stride) {
      if constexpr (kLoads) {
        tile[row].lane[lane] = load_scalar<T>(at);
      } else {
        store_scalar(at, T(tile[row].lane[lane]));
      }
    }
  }
}

template <class T, bool kLoads>
void copy_scattered(const Places& places, Row* tile, int64_t rows) {
  copy_lanes<T, kLoads>(places, tile, 0, rows);
}

template <class T, bool kLoads>
void copy_across(const Places& places, Row* tile, int64_t rows) {
  const int64_t stride = places.stride, ahead = places.ahead;
  char* at = places.at[0];
  for (Row* row = tile; row < tile + rows; ++row, at += stride) {
    read_ahead<1>(at, ahead);
    if constexpr (kLoads) {
      load_octet<T>(at).store(row);
    } else {
      store_octet<T>(at, Octet::load(row));
    }
  }
}

// A square is 16 bytes from each of kSide lanes. A register holds a row of kSquares squares: these
// go across the lanes, and then, in a register of more than eight floats, on to later rows.
template <class T>
struct Squares {
  static constexpr int kSide = 16 / sizeof(T), kSquares = kRegisterBytes / 16;
  static constexpr int kAcross = 8 / kSide;
  static constexpr int kCount = kSquares > kAcross ? kSquares : kAcross;
  static constexpr int kRows = kCount / kAcross * kSide;

  // Of line `i` of a square, in the array and in the tile.
  static PYOPS_INLINE char* in_array(char* const* at, int64_t row, int square, int i) {
    return at[square % kAcross * kSide + i] + (row + square / kAcross * kSide) * sizeof(T);
  }
  static PYOPS_INLINE double* in_tile(Row* rows, int square, int i) {
    return rows[square / kAcross * kSide + i].lane + square % kAcross * kSide;
  }
  // Where the second half of a register of floats goes.
  static PYOPS_INLINE double* second_half(Row* rows, int square, int i) {
    return kSquares > 1 ? in_tile(rows, square + kSquares / 2, i) : in_tile(rows, square, i) + 2;
  }

  template <int kFirst = 0>
  static PYOPS_INLINE void load(char* const* at, int64_t row, Row* rows) {
    const auto lines = lanes::transposed(lanes::each<kSide>([&](int i) PYOPS_INLINE_BODY {
      return lanes::Blockwise<kRegisterBytes>::template load<T>(
          [&](int block) PYOPS_INLINE_BODY { return in_array(at, row, kFirst + block, i); });
    }));
#pragma GCC unroll 4
    for (int i = 0; i < kSide; ++i) {
      if constexpr (sizeof(T) == 8) {
        lines[i].store(in_tile(rows, kFirst, i));
      } else {
        const auto wide = widen(lines[i]);
        wide.lo.store(in_tile(rows, kFirst, i)), wide.hi.store(second_half(rows, kFirst, i));
      }
    }
    if constexpr (kFirst + kSquares < kCount) load<kFirst + kSquares>(at, row, rows);
  }

  // For floats.
  template <int kFirst = 0>
  static PYOPS_INLINE void store(char* const* at, int64_t row, Row* rows) {
    using Wide = Reg<double>;
    const auto lines = lanes::transposed(lanes::each<kSide>([&](int i) PYOPS_INLINE_BODY {
      return narrow(Pair<Wide>(Wide::load(in_tile(rows, kFirst, i)),
                               Wide::load(second_half(rows, kFirst, i))));
    }));
#pragma GCC unroll 4
    for (int i = 0; i < kSide; ++i) {
      lanes::store_blocks(lines[i], [&](int block) PYOPS_INLINE_BODY {
        return in_array(at, row, kFirst + block, i);
      });
    }
    if constexpr (kFirst + kSquares < kCount) store<kFirst + kSquares>(at, row, rows);
  }
};

// Stores are scarcer than loads, so doubles are stored a whole register at a time.
PYOPS_INLINE void store_doubles(char* const* at, int64_t row, const Row* rows) {
#pragma GCC unroll 4
  for (int lane = 0; lane < 8; lane += 2) {
    const auto lines = lanes::transposed(lanes::each<2>([&](int i) PYOPS_INLINE_BODY {
      return lanes::Blockwise<kRegisterBytes>::load<double>(
          [&](int block) PYOPS_INLINE_BODY { return rows[2 * block + i].lane + lane; });
    }));
    lines[0].store(at[lane] + row * 8), lines[1].store(at[lane + 1] + row * 8);
  }
}

template <class T, bool kLoads>
void copy_along(const Places& places, Row* tile, int64_t rows) {
  using S = Squares<T>;
  constexpr bool kStoresDoubles = !kLoads && sizeof(T) == 8;
  constexpr int kStep = kStoresDoubles ? Reg<double>::kLanes : S::kRows;
  const Places own = places;
  int64_t row = 0;
  for (; row + kStep <= rows; row += kStep) {
    if (row % (kCacheLine / sizeof(T)) == 0) {
#pragma GCC unroll 8
      for (int lane = 0; lane < 8; ++lane) read_ahead<1>(own.at[lane] + row * sizeof(T), own.ahead);
    }
    if constexpr (kLoads) {
      S::load(own.at, row, tile + row);
    } else if constexpr (kStoresDoubles) {
      store_doubles(own.at, row, tile + row);
    } else {
      S::store(own.at, row, tile + row);
    }
  }
  if (row < rows) copy_lanes<T, kLoads>(places, tile, row, rows);
}

template <class T, bool kLoads>
constexpr running::Copies kCopies = {copy_along<T, kLoads>, copy_across<T, kLoads>,
                                     copy_scattered<T, kLoads>};

}  // namespace pyops::PYOPS_BACKEND
