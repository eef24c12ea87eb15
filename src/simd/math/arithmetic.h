// Arithmetic, and minimum and maximum: for float and integer lanes alike where that has a meaning.
#pragma once

#include <cmath>

#include "math/function.h"

namespace pyops::PYOPS_BACKEND {

#define PYOPS_DIRECT(Name, Base, parameters, result) \
  struct Name : Base {                               \
    template <class V>                               \
    static PYOPS_INLINE V apply parameters {         \
      return result;                                 \
    }                                                \
  }

// A comparison with NaN raises a flag that minimum and maximum must not.
template <int kInputs>
using Comparing = Direct<kInputs, false>;

PYOPS_DIRECT(Identity, Direct<1>, (V x), x);
PYOPS_DIRECT(Add, Direct<2>, (V a, V b), a + b);
PYOPS_DIRECT(Subtract, Direct<2>, (V a, V b), a - b);
PYOPS_DIRECT(Multiply, Direct<2>, (V a, V b), (a * b));
PYOPS_DIRECT(Divide, Direct<2>, (V a, V b), a / b);
PYOPS_DIRECT(Fma, Direct<3>, (V a, V b, V c), fma(a, b, c));
PYOPS_DIRECT(Negative, Direct<1>, (V x), -x);
PYOPS_DIRECT(Abs, Direct<1>, (V x), abs(x));
PYOPS_DIRECT(Square, Direct<1>, (V x), (x * x));
PYOPS_DIRECT(Reciprocal, Direct<1>, (V x), V(1) / x);
PYOPS_DIRECT(Sqrt, Direct<1>, (V x), sqrt(x));

PYOPS_DIRECT(Minimum, Comparing<2>, (V a, V b), minimum(a, b));
PYOPS_DIRECT(Maximum, Comparing<2>, (V a, V b), maximum(a, b));
PYOPS_DIRECT(Fmin, Comparing<2>, (V a, V b), minimum(select(a != a, b, a), select(b != b, a, b)));
PYOPS_DIRECT(Fmax, Comparing<2>, (V a, V b), maximum(select(a != a, b, a), select(b != b, a, b)));
PYOPS_DIRECT(Clip, Comparing<3>, (V x, V low, V high), clamp(x, low, high));

struct Sign : Comparing<1> {
  template <class V>
  static PYOPS_INLINE V apply(V x) {
    if constexpr (kIsFloat<Lane<V>>) {
      return select(is_nan(x), x, keep(x != 0, sign_of(x) | 1));
    } else if constexpr (std::is_signed_v<Lane<V>>) {
      return clamp(x, -1, 1);
    } else {
      return lesser(x, 1);
    }
  }
};

// The argument of x + 0i.
PYOPS_DIRECT(Angle, Comparing<1>, (V x),
             select(x != x, x, keep(has_sign_bit(x), V(Lane<V>(M_PI)))));

}  // namespace pyops::PYOPS_BACKEND
