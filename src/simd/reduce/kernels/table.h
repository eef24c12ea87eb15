// What the reductions' driver and kernels share. A kernel sees one tile of contiguous rows, and
// gives a result either for each row or for each column.
//
// Note [Order of a sum]. Elements are cut into blocks of kSumBlockBytes. A block is folded by
// halves (x[i] += x[i + half], with zeros as padding), and neighbouring blocks are then added
// pairwise. That order knows only the elements' numbers, so the bits do not depend on the width of
// a vector, on the direction of the kernel, or on threads.
#pragma once

#include <cstdint>

#include "core/dispatch.h"
#include "pyops/types.h"
#include "vec/sizes.h"

namespace pyops::reduce {

constexpr int64_t kSumBlockBytes = 1024;
// A tile that one step writes and the next reads should stay in L1.
constexpr int64_t kBufferedBytes = 16 << 10;
// The most rows that `columns` takes.
constexpr int64_t kTileRows = 8;
// How many rows that lie in separate runs are read in turn.
constexpr int64_t kRunRows = 8;
// As many as a block of a sum can have tiles.
constexpr int64_t kFewRows = kSumBlockBytes / sizeof(float) / kTileRows;
// The most rows that `matrices` takes. A Walker is as fast beyond that, and lets threads share
// them.
constexpr int64_t kTallest = 2048;
constexpr int64_t kFewestShortRows = kMaxVectorBytes / 4;
constexpr int64_t kFewColumns = 16;

struct Tile {
  char* const* rows;
  int64_t height, width;
};

// The most columns in a tile.
constexpr int64_t kWidestPanel = 4096;

// Rows that are `pitch` bytes apart.
struct Rows {
  const char* data;
  int64_t pitch, height, width;
};

// Matrices of one shape that are `stride` bytes apart.
struct Stack {
  Rows first;
  int64_t count, stride;
};

// Neighbouring elements of a row, from `offset` bytes after its start.
struct Piece {
  int64_t offset, count;
};

// Partial results, one for each output. `extra` holds minmax's maxima, or int64 positions.
struct State {
  char* value;
  char* extra;

  // Where `extra` is null, or its elements are as large as the others.
  State after(int64_t bytes) const { return {value + bytes, extra ? extra + bytes : nullptr}; }
};

// Every search is for the least key. A key is an element with the bits of `flip` inverted, which
// turns a maximum into a minimum, and an unsigned integer into a signed one.
struct Order {
  uint64_t flip;
  int16_t infinity;  // The bits of float16's or bfloat16's.
  bool skip_nan;
};

struct Step {
  Order order;
  bool fresh;  // The state holds nothing yet.
  // Element i of the tile, in the direction of the reduction, is number first + (i << shift).
  int64_t first;
  int shift;
};

using TileKernel = void (*)(Tile tile, State state, const Step& step);

struct Reducer {
  TileKernel rows, columns;
  void (*merge)(State into, State from, int64_t count, const Order& order);

  // The rest are special routes, and may be null.

  // Finished results for the columns of each matrix in turn, of up to kTallest rows. Positions go
  // to `value`. Says whether any result is NaN for want of numbers. A float sum takes kFewRows, or
  // a block if there are only one or two columns. Matrices that are narrower than a vector must be
  // dense, and it reads up to a vector beyond them.
  bool (*matrices)(const Stack& stack, State out, const Order& order) = nullptr;
  // Where order does not matter: as `columns`, for any number of rows.
  void (*tall_columns)(Rows rows, State state, const Step& step) = nullptr;
  // As `rows`, for rows that each lie in `count` pieces.
  void (*split_rows)(Tile tile, const Piece* runs, int64_t count, State state,
                     const Step& step) = nullptr;
  // For sums: as `columns` into a fresh state, for whole blocks of dense rows of up to kFewColumns.
  void (*few_columns)(const char* data, int64_t blocks, int64_t width, char* sums) = nullptr;
  // For sums: as `rows` into a fresh state, for whole blocks of every second element. It reads the
  // gap after the last one too.
  void (*spaced_rows)(Tile tile, State state) = nullptr;
  // For sums: the first three halvings of up to a block of dense rows. They leave `tiles` rows.
  void (*add_tiles)(Rows rows, int64_t tiles, char* sums) = nullptr;
};

// Turns keys back into elements, and says whether any is NaN.
using Unkey = bool (*)(const char* keys, char* out, int64_t count, const Order& order);

struct Extremes {
  Reducer least, both, position;
  Unkey unkey;
  // The least element of each of at least kFewestShortRows dense rows of 2, 4 or 8. Says whether
  // any is NaN. May be null.
  bool (*short_rows)(const char* data, int64_t count, int64_t length, char* out,
                     const Order& order);
};

struct ExtremeKernels {
  Backend backend;
  const Extremes* (*integers)(int size);
  const Extremes* (*floats)(int size, bool skip_nan);
};

// One row of `count` elements to another. `from` and `to` may be the same if their types are.
using Convert = void (*)(const char* from, char* to, int64_t count);

// A function of each element and of its output's a and b. The two tiles may be the same.
using Map = void (*)(Tile from, char* const* to, const char* a, const char* b, bool by_rows);

struct Sums {
  Reducer add, add_numbers;                     // The second takes NaN as zero.
  void (*complex_rows)(Rows rows, char* sums);  // The sum of each.
  void (*complex_runs)(const Stack& stack,
                       char* sums);  // The sum of all of each matrix. May be null.
  int64_t short_complex_row;         // Up to this length, add.matrices is faster.
  void (*total)(const char* sums, char* out, int64_t count);
  // Divides by `counts`, or by `length` if they are null. Says whether any count is zero.
  bool (*mean)(const char* sums, const char* counts, int64_t length, char* out, int64_t count);
  Convert is_number;   // 0 for NaN, else 1.
  Convert spread_nan;  // Both parts of a complex number become NaN if either is.
};

constexpr int64_t kMomentBlock = 128;

// Of some numbers: their mean is base + offset, and `squares` sums their squared deviations from
// it.
struct Moments {
  double count, base, offset, squares;
};

// For blocks of up to kMomentBlock elements.
struct MomentsOf {
  void (*rows)(Rows rows, int64_t last_width, Moments* out);
  void (*columns)(Rows rows, Moments* out);  // of which there are at least eight
};

struct MomentKernels {
  Backend backend;
  MomentsOf by_size_and_nan[2][2];  // For floats and doubles; keeping NaN and skipping it.
};

struct SumKernels {
  Backend backend;
  Sums float32, float64;
  const Reducer *float16, *bfloat16;  // As float32.add, with no conversion before it. May be null.
};

struct IntegerSumKernels {
  Backend backend;
  // They take unsigned elements, or signed ones if the order's `flip` is their sign bit.
  Reducer by_log2_size[4];
  Reducer bools;
};

// All the steps at once, for rows from kShortestSoftmaxBytes up to 2^24 elements, which float32
// still counts. `out` does not overlap them, and `add` is the type's sum.
using RowFunction = void (*)(Rows rows, char* out, int64_t out_pitch, const Reducer& add);
constexpr int64_t kShortestSoftmaxBytes = 2 * kMaxVectorBytes;

struct Exponentials {
  Map exp;        // exp(x - a)
  Map exp_below;  // exp(x - a), but 0 where x == a
  Map is_equal;   // x == a
  Map scale;      // x * b
  Map shift;      // x - a - b
  void (*reciprocal)(char* sums, int64_t count);
  // sums = log(sums + ties), and plus `maxima` unless they are null.
  void (*logarithm)(char* sums, const char* ties, const char* maxima, int64_t count);
  RowFunction softmax_rows = nullptr, log_softmax_rows = nullptr;
};

struct SoftmaxKernels {
  Backend backend;
  Exponentials float32, float64;
};

struct StagingKernels {
  Backend backend;
  // To float from the 16-bit floats, and to 0 or 1 from bool.
  Convert from_half, from_bfloat16, from_bool, to_half;
  // Times kMeanScale, for floats and for doubles.
  Convert scale_for_mean[2];
  // The position of the first of `count` bools that is `wanted`, or `count`.
  int64_t (*find_bool)(const char* data, int64_t count, bool wanted);
  // From an integer or bool.
  Convert (*to_double)(pyops_type type);
  // Turns `count` dense rows of `length` elements into `length` dense rows. Null for a length that
  // has no kernel.
  Convert (*transpose)(int size, int64_t length);

  // To the type that a mean of this one is taken in. Null if they are the same.
  Convert to_float(pyops_type type) const {
    if (!kTypes[type].is_float()) return to_double(type);
    return type == PYOPS_FLOAT16 ? from_half : type == PYOPS_BFLOAT16 ? from_bfloat16 : nullptr;
  }
};

}  // namespace pyops::reduce
