/* Reductions and softmax over any axes of a strided array. Nothing needs alignment. */
#pragma once

#include <stdint.h>

#include "pyops/export.h"
#include "pyops/types.h"

/* src/simd/reduce/kinds.h and pyops/_reduce/kinds.py describe each. */
typedef enum {
  PYOPS_REDUCE_MIN,
  PYOPS_REDUCE_MAX,
  PYOPS_REDUCE_MINMAX,
  PYOPS_REDUCE_ARGMIN,
  PYOPS_REDUCE_ARGMAX,
  PYOPS_REDUCE_SUM,
  PYOPS_REDUCE_MEAN,
  PYOPS_REDUCE_LOGSUMEXP,
  PYOPS_REDUCE_SOFTMAX,
  PYOPS_REDUCE_LOG_SOFTMAX
} pyops_reduce_kind;

typedef struct {
  int64_t kind;
  int64_t type; /* a pyops_type */
  int64_t swapped, skip_nan;
  int64_t complex_parts; /* the last kept axis holds the two parts of complex numbers */
  int64_t kept, reduced; /* how many axes of each kind; at least one */
} pyops_reduce_plan;

/* Bits of the status. */
#define PYOPS_REDUCE_ALL_NAN 1 /* skip_nan left a slice empty, or too short for ddof */
#define PYOPS_REDUCE_OVERFLOW 2
#define PYOPS_REDUCE_INVALID 4
#define PYOPS_REDUCE_NO_MEMORY 8

/* `axes` lists the kept axes and then the reduced ones, each outermost first, none of size 0. Each
   is its size and two strides in bytes: of the input, and of an output that has the input's shape.
   Other results are dense, in the order of the kept axes.
   `second_out` takes minmax's maxima, and no output overlaps the input.
   docs/reductions.md gives the results' types.
   Returns the status, and leaves the FP flags as they were. */
PYOPS_API int pyops_reduce(const pyops_reduce_plan* plan, const int64_t* axes, const void* x,
                           void* out, void* second_out);

typedef struct {
  double ddof;
  int takes_root;
  int size; /* of a result: 4 or 8 */
} pyops_spread;

/* As pyops_reduce, for variances or their roots; the plan's kind is not read. A slice of no more
   than ddof numbers gives NaN. The two parts of complex numbers give one result. */
PYOPS_API int pyops_variance(const pyops_reduce_plan* plan, const int64_t* axes,
                             pyops_spread spread, const void* x, void* out);

/* A dense array of three axes, of which the second is reduced. None has the size 0. */
typedef struct {
  int type;  /* a pyops_type */
  int parts; /* 2 for complex numbers, which only a sum or a mean takes; else 1 */
  int64_t outer, length, inner;
} pyops_slab;

/* A kind for slabs of float32 or float64: the sum of squared deviations from the mean, as float64.
 */
#define PYOPS_REDUCE_SQUARES 16

/* As pyops_reduce, with less to prepare. It takes PYOPS_REDUCE_SQUARES too, but not
 * PYOPS_REDUCE_MINMAX. */
PYOPS_API int pyops_reduce_slab(int kind, const pyops_slab* slab, const void* x, void* out);
