// The kernels that only fused expressions need, beside the ufuncs' loops.
#pragma once

#include "elementwise/kernels/table.h"
#include "pyops/fuse.h"

namespace pyops {

struct FuseKernel {
  pyops_fuse_kernel label;
  bool keeps_flags;  // As in Loop.
  Loop::Block block;
};

struct FuseKernelTable {
  Backend backend;
  const FuseKernel* kernels;
  int count;
};

// The register machine's accumulator has this many vectors. AVX2 then has four registers left.
constexpr int kAccumulators = 12;

// Vector k of an operand is at `at + (column & moves) + k * step`, where `column` counts bytes of
// the machine's floats. `pitch` leads to the next row.
struct MachineOperand {
  char* at;
  int64_t moves, step, pitch;
};

// The forms that are not in forms.def. The first prefetches the vectors of x, which follow each
// other.
constexpr int kPrefetch = -2, kEndOfProgram = -1;

struct MachineInstruction {
  const void* label;  // The machine fills these in, if the first is null.
  int32_t form;       // a row of forms.def
  bool repeats;       // The next has the same form.
  MachineOperand x, y;
};

// The places where the accumulator starts: 0, `step`, 2 `step`, ... and finally `last`.
struct Sweep {
  int64_t step, last;
};

// Runs a program at each column of each row. The first step along a row is `shortfall` bytes
// short. It leaves `at` of each operand at the last row.
using Machine = void (*)(MachineInstruction* program, Sweep columns, Sweep rows, int64_t shortfall);

// Rows of `bytes` each, that do not overlap. `fill_rows` repeats the element at the start of each
// row of `from`, which has 1, 2, 4 or 8 bytes.
using RowMover = void (*)(char* to, int64_t to_pitch, const char* from, int64_t from_pitch,
                          int64_t rows, int64_t bytes, int size);

struct TileKernels {
  Backend backend;
  RowMover copy_rows, fill_rows;
  int vector_bytes;
  // By whether floats are doubles, and whether it is quick. They may be null. A quick one takes a
  // tenth less time, but only operands whose vectors follow each other, and may raise a flag for a
  // NaN.
  Machine machines[2][2];
  const char* const* forms;  // the text of each row of forms.def
  int form_count;
};

}  // namespace pyops
