// Sine and cosine of one angle, with the bits that each has alone.
#pragma once

#include "math/trig.h"

namespace pyops::PYOPS_BACKEND {

// The sine is `lo`. With no branch between the two fast paths, the compiler reduces the angle once.
template <class V>
PYOPS_INLINE Pair<V> sine_and_cosine(V x) {
  if constexpr (kHasFastPath<Sin>) {
    const Partial<V> sine = Sin::fast(x), cosine = Cos::fast(x);
    if (PYOPS_LIKELY(all(sine.ordinary & cosine.ordinary))) return {sine.value, cosine.value};
    return {select(sine.ordinary, sine.value, call_general<Sin>(x)),
            select(cosine.ordinary, cosine.value, call_general<Cos>(x))};
  } else {
    return {evaluate<Sin>(x), evaluate<Cos>(x)};
  }
}

}  // namespace pyops::PYOPS_BACKEND
