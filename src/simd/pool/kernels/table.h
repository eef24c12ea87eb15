// What the pooling driver asks of a back end. plan.h has the methods.
//
// A tile of the input is loaded into scratch rows of a working type, reduced along one axis after
// another, and stored. Offsets and pitches count elements. Scratch is written in ascending order
// and ends in slack, so a kernel may read and write up to a vector past a scratch row.
#pragma once

#include <cstdint>

#include "core/dispatch.h"
#include "pyops/pool_geometry.h"
#include "vec/sizes.h"

namespace pyops::pooling {

// Note [Order of taps]
// Up to kPartials taps are added from first to last. With more, tap j goes to the partial sum
// j % kPartials, and the partials are added as a tree: i with i + 8, then i + 4, and so on. A
// missing tap is a zero, and a sum that is zero ends as +0. So no vector width or layout shows.
constexpr int kPartials = 16;
constexpr int kPartialsWidth = 256;  // how many columns' partials are held at a time

// Note [Keys]
// Maxima and minima of every type are maxima of signed integers of the same width. Flipping the
// magnitude of a negative float orders its bits as its value, with -0 below +0 and the NaNs at both
// ends. Flipping every bit turns a minimum into a maximum, and flipping the top one orders unsigned
// integers. Last, an offset wraps the NaNs at one end round to the other: to the top if they are to
// win, to the bottom if they are omitted. The map is one to one, so the winner is decoded exactly.
struct Codec {
  int64_t flip_negative, flip_positive, offset;
};

// What is fixed for a whole call.
struct Constants {
  Codec codec;
  // Keys with positions tie zeros, and tie NaNs: `infinity` is the bits of one, or 0 for integers.
  int64_t infinity;
  int64_t twin;  // how far beyond each such key its position is kept
  double p;
  bool omit_nan;
  const void* input_end;
};

// `rows` windows of `taps` taps each. The first starts at `first`, and the others `step` apart.
struct Run {
  int64_t first, rows, step, taps;
};

// A reduction along one axis: every run of every block gives its rows of the target, in turn.
struct Pass {
  const void* source;
  int64_t blocks, block_pitch;
  const Run* runs;
  int64_t run_count;
  int64_t axis_pitch;      // the elements in a unit of Run::first and Run::step
  const int64_t* offsets;  // from a window's start to each tap; long windows use offsets[1] only
  void* target;
  int64_t width, pitch;  // of the target's rows
  int64_t gap;           // how many elements after each of them to fill with the identity
  void* partials;        // kPartials * kPartialsWidth elements of scratch
};

// Rows to convert between an array and scratch.
struct Lines {
  const void* source;
  void* target;
  int64_t rows, width, source_pitch, target_pitch;
  int64_t position;  // of the first element, for keys with positions
};

// Element (r, i) of some Lines is divided by all * rows[r] * columns[i]. Either array may be null.
struct Divisors {
  double all;
  const double* rows;
  const void* columns;  // of the working type
};

using PassKernel = void (*)(const Constants&, const Pass&);
using LinesKernel = void (*)(const Constants&, const Lines&);
using DivideKernel = void (*)(const Lines&, const Divisors&);

// One way to combine taps, on one working type. The `input` kernels read the caller's array, where
// it has that type's width, and are null otherwise.
struct Reducer {
  int item_bytes;
  // These read a whole vector from each tap, so the input must not end sooner in a narrow row.
  PassKernel short_windows, short_windows_of_input;
  PassKernel every_other_window;  // short_windows, keeping the even elements of rows twice as wide
  PassKernel long_windows, long_windows_of_input;
  LinesKernel fill;  // the identity, into exactly the target's rows
};

// What is summed in place of each loaded value.
enum class Term {
  kValue,      // itself, with 0 for an omitted NaN
  kScaled,     // kValue times kMeanScale
  kPresence,   // 0 for a NaN, otherwise 1
  kMagnitude,  // |x|, with 0 for an omitted NaN
  kPower,      // kMagnitude to the power p
};
// What was seen on the way.
constexpr unsigned kSawNan = 1, kSawUnsafePower = 2;
// Powers between this and its reciprocal can be summed with no overflow and no loss to underflow.
constexpr double kLeastSafePower = 0x1p-900;
using TermKernel = unsigned (*)(const Constants&, Term, const Lines&);  // in place, on the target

// Arrays of four are for items of 1, 2, 4 and 8 bytes; arrays of two are for 4 and 8.
struct ExtremeKernels {
  Backend backend;
  Reducer reducer[4];
  LinesKernel encode[4], decode[4];
};

struct IndexKernels {
  Backend backend;
  Reducer reducer[2];
  LinesKernel encode[2][4], encode_bools[2];
};

struct SumKernels {
  Backend backend;
  Reducer reducer[2];
  Reducer norm;  // on doubles: slow, but it cannot overflow
};

struct FloatKernels {
  Backend backend;
  LinesKernel load[2][PYOPS_TYPE_COUNT];
  TermKernel term[2];
  LinesKernel root;  // in place, on doubles
  DivideKernel divide[2][PYOPS_FLOAT64 + 1];
};

}  // namespace pyops::pooling
