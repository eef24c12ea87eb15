// Variances, and the sums of squared deviations that they come from.
//
// Note [Order of a variance]. A line is cut into blocks of kMomentBlock elements, and all the
// arithmetic is in doubles. A block's sums have eight parts, of every eighth element, which are
// folded by halves. Floats take one pass, from the block's first number. Doubles take two: for the
// mean, and for the squares. Neighbouring blocks are then merged pairwise, by the formula of Chan,
// Golub and LeVeque. A mean is held as a base and an offset, so that its rounding error is small
// beside the spread, and not just beside the values. Equal values give exactly 0.
//
// The functions here run in the caller's FP mode, and raise its flags.
#pragma once

#include "pyops/reduce.h"
#include "reduce/kernels/table.h"

namespace pyops::reduce {

// One for each line. It gives a status.
int moments_of(const pyops_slab& slab, const char* data, Moments* out);

// As doubles, which need no alignment.
int squares_of(const pyops_slab& slab, const char* data, char* out);

// `from` is of the elements that follow those of `into`.
void merge_moments(Moments* into, const Moments* from, int64_t lines);

}  // namespace pyops::reduce
