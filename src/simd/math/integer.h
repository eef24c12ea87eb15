// Operations that only integers and bools have. math/arithmetic.h has those shared with floats.
#pragma once

#include "math/arithmetic.h"

namespace pyops::PYOPS_BACKEND {

PYOPS_DIRECT(And, Direct<2>, (V a, V b), (a & b));
PYOPS_DIRECT(Or, Direct<2>, (V a, V b), a | b);
PYOPS_DIRECT(Xor, Direct<2>, (V a, V b), a ^ b);
PYOPS_DIRECT(SaturatingAdd, Direct<2>, (V a, V b), saturating_add(a, b));
PYOPS_DIRECT(SaturatingSubtract, Direct<2>, (V a, V b), saturating_subtract(a, b));

// F on bools. NumPy takes any byte but 0 as true, and writes only 0 and 1.
template <class F>
struct Logical : Direct<F::kArity> {
  template <class V, class... More>
  static PYOPS_INLINE V apply(V x, More... more) {
    return F::apply(lesser(x, 1), lesser(more, 1)...);
  }
};

}  // namespace pyops::PYOPS_BACKEND
