// Sums of squared deviations from the mean, of float32 or float64.
//
// Note [Order of a variance]. A line is cut into the blocks of Note [Order of a sum]. A block is
// shifted by its first element, and then takes two passes: for its mean, and for the squares.
// Neighbouring blocks are merged pairwise, by the formula of Chan, Golub and LeVeque. A mean is
// held as a base and an offset, so that its rounding error is small beside the spread, and not
// just beside the values. No term is negative, and equal values give exactly 0.
//
// All of this runs in the caller's FP mode, and raises its flags.
#pragma once

#include "pyops/reduce.h"

namespace pyops::reduce {

// Each has an element for each line, at its natural alignment.
struct Moments {
  char *base, *offset, *squares;
};

// Gives a status. With a null `base`, it writes only `squares`, which then needs no alignment.
int moments_of(const pyops_slab& slab, const char* data, Moments out);

// `from` is of the elements that follow those of `into`.
void merge_moments(int type, Moments into, int64_t into_length, Moments from, int64_t from_length,
                   int64_t lines);

}  // namespace pyops::reduce
