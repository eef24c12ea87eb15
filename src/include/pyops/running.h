/* Running sums and moving windows along one axis of float32 or float64. Nothing needs alignment. */
#pragma once

#include <stdint.h>

#include "pyops/export.h"

/* An input and an output of one shape and type, which do not overlap, and have no axis of size 0.
   `rank` axes follow it in memory: the other axes, outermost first, and at least one. Each is its
   size and the two arrays' strides. All strides are in bytes. */
typedef struct {
  int64_t item_size;
  int64_t length, stride, out_stride;
  int64_t rank;
} pyops_series;

typedef enum {
  PYOPS_MOVE_SUM,
  PYOPS_MOVE_MEAN,
  PYOPS_MOVE_VAR,
  PYOPS_MOVE_STD,
  PYOPS_MOVE_MIN,
  PYOPS_MOVE_MAX
} pyops_statistic;

typedef struct {
  int statistic;
  int64_t length;
  int64_t ahead; /* how many of its elements come after the one that it is for */
  int64_t min_count;
  double ddof;
  /* Where the arrays start in a longer series. Parts of it then give the bits of the whole. */
  int64_t origin;
} pyops_window;

/* Bits of the status. */
#define PYOPS_RUNNING_OVERFLOW 1
#define PYOPS_RUNNING_INVALID 2
#define PYOPS_RUNNING_NO_MEMORY 4

/* Both return the status, and leave the FP flags as they were. Only sums report any. */
PYOPS_API int pyops_running_sum(const pyops_series* series, int skip_nan, const void* x, void* out);
PYOPS_API int pyops_moving(const pyops_series* series, const pyops_window* window, const void* x,
                           void* out);
