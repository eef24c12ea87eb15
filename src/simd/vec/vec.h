// The vector layer: Vec<T> and its primitives, for the back end that is being compiled.
//
// Every primitive means exactly one thing on every back end.
// The headers that name no ISA define those that the compiler's vector operators can spell; an ISA
// header adds the rest, and may overload any of them with an instruction that gives the same bits.
// Pair<V> has all the primitives of V, so code written over a type V runs at any width.
//
//   register.h   arithmetic, bit operations, shifts, comparisons, bit_cast, abs, minimum, maximum,
//                lesser, greater, saturating sums
//   lane_mask.h  masks, select, keep
//   convert.h    convert, widen, narrow, float16 and bfloat16
//   shuffle.h    interleave, deinterleave, reverse, slide, swap_lanes, fold
//   exponent.h   exponent, mantissa, scale_normal
//   table.h      TableRows: each lane's row of a constant table
//   memory.h     partial and converting loads and stores, and read_ahead, which prefetches
//   unzip.h, bools.h, saturate.h
//                shuffles and narrowings for one family of kernels
//   each ISA's   fma, sqrt, rounding, any, all, mask_bits; on x86, in_turn
//
// AVX2 has few registers, and Zen's short scheduler cannot overlap long chains, so there a kernel's
// latency counts as much as its length.
#pragma once

#include PYOPS_BACKEND_HEADER

#include "vec/exponent.h"
#include "vec/memory.h"
#include "vec/sizes.h"
#include "vec/table.h"

static_assert(pyops::PYOPS_BACKEND::kRegisterBytes <= pyops::kMaxVectorBytes);

namespace pyops::PYOPS_BACKEND {

// `scalar` is the fallback for old and unknown CPUs. To keep the build short, it has only the
// kernels that every input can take.
#ifdef PYOPS_BACKEND_SCALAR
constexpr bool kSpecialRoutes = false;
#else
constexpr bool kSpecialRoutes = true;
#endif

template <class V>
PYOPS_INLINE V clamp(V x, Same<V> low, Same<V> high) {
  return minimum(maximum(x, low), high);
}

// 0, 1, 2, ...
template <class V>
PYOPS_INLINE V iota() {
  Lane<V> lanes[V::kLanes];
  for (int i = 0; i < V::kLanes; ++i) lanes[i] = Lane<V>(i);
  return V::load(lanes);
}

}  // namespace pyops::PYOPS_BACKEND
