/* One pass of a fused expression: a list of steps, run over the arrays tile by tile. */
#pragma once

#include "pyops/elementwise.h"
#include "pyops/reduce.h"

#define PYOPS_FUSE_MAX_RANK 64

/* A kernel that no ufunc has: a cast, say. */
typedef struct {
  const char* name;
  char types[PYOPS_MAX_OPERANDS + 1]; /* NumPy's type characters, inputs first */
} pyops_fuse_kernel;

/* Both are numbered from 0, alike on every back end. Past the last, they give NULL. */
PYOPS_API const pyops_fuse_kernel* pyops_fuse_kernel_at(int kernel);
/* The text of a row of src/simd/fuse/kernels/forms.def. */
PYOPS_API const char* pyops_fuse_form_at(int form);

/* A line is the elements that one result of a reduction takes. All the reductions of a pass have
 * the same lines, and each value of the pass is either `per_line` or has the pass's whole shape.
 *
 * A slot holds one tile of one value. A pass lists its slots in the order of their roles. */
typedef enum {
  PYOPS_FUSE_INPUT,  /* an array */
  PYOPS_FUSE_OUTPUT, /* an array, which steps may read after one has written it */
  PYOPS_FUSE_TABLE,  /* an array of one axis, for a look-up */
  PYOPS_FUSE_FILLED, /* one element, repeated */
  PYOPS_FUSE_BUFFER, /* a temporary */
  PYOPS_FUSE_SPREAD  /* the slot `source`, repeated along each line */
} pyops_fuse_role;

typedef struct {
  int32_t role, size, per_line, source;
  int32_t in_registers; /* a buffer that only steps inside a segment use */
} pyops_fuse_slot;

typedef enum {
  PYOPS_FUSE_CALL,    /* `kernel` is a loop's number, or -1 minus a pyops_fuse_kernel's */
  PYOPS_FUSE_REDUCE,  /* `kernel` is a kind for pyops_reduce_slab, and `type` the operand's */
  PYOPS_FUSE_LOOK_UP, /* of indices, which have the `type`, in a table */
  PYOPS_FUSE_REPEAT   /* makes a PYOPS_FUSE_SPREAD slot */
} pyops_fuse_action;

typedef struct {
  int32_t action, kernel, type, operand_count;
  int32_t slots[PYOPS_MAX_OPERANDS]; /* the operands, then the result */
} pyops_fuse_step;

/* An operand is a slot, or -1 minus the number of a spill, or PYOPS_FUSE_NO_OPERAND. */
#define PYOPS_FUSE_NO_OPERAND INT32_MIN
typedef struct {
  int32_t form, operands[2];
} pyops_fuse_instruction;

/* Neighbouring steps, as instructions that keep their values in registers. No step of a segment
 * writes a slot that holds one of the segment's inputs. */
typedef struct {
  int32_t first_step, step_count, first_instruction, instruction_count;
  int32_t size; /* of its floats */
  int32_t spills;
} pyops_fuse_segment;

typedef struct {
  int slot_count, step_count, segment_count, instruction_count;
  const pyops_fuse_slot* slots;
  const pyops_fuse_step* steps;
  const pyops_fuse_segment* segments;
  const pyops_fuse_instruction* instructions;
} pyops_fuse_pass;

/* A scalar has the rank 0. */
typedef struct {
  char* data;
  int rank;
  const ptrdiff_t *shape, *strides;
} pyops_fuse_array;

/* A pass that does more with a reduction than store it needs tiles of whole lines. Where lines are
 * not along the last axes, such a tile has up to this many side by side. */
#define PYOPS_FUSE_PANEL 256

typedef struct {
  int rank;
  const ptrdiff_t* shape;
  const int* order;           /* in which to walk the axes */
  uint64_t reduced;           /* a bit for each axis of a line */
  pyops_fuse_array* operands; /* for each slot before the buffers */

  /* This many of the first outputs are inputs too. They may overlap in no other way, but for this:
   * in a pass with no lines, inputs may be the one such output shifted by up to `lag` elements, if
   * the walk meets its elements in the order of their addresses. */
  int in_place;
  int64_t lag;

  int heeded; /* the FP flags that anyone wants to know of */
  int* flags; /* gains those of each step */
  /* Unless NULL, these take each call's label from its kernel, and whether each array went through
   * a buffer. */
  pyops_fuse_kernel* ran;
  int* buffered;
} pyops_fuse_call;

enum { PYOPS_FUSE_NO_MEMORY = 1, PYOPS_FUSE_BAD_INDEX = 2 };

/* May use the thread pool. Leaves no FP flag raised. Gives 0 or bits of the enum above, and any of
 * these if it was interrupted. */
PYOPS_API int pyops_fuse_run(const pyops_fuse_pass* pass, const pyops_fuse_call* call);
