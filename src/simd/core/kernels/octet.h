// Eight doubles, whatever the ISA: a cache line, and enough registers to hide an addition's
// latency.
#pragma once

#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {

using Octet = Repeated<Reg<double>, 8 / Reg<double>::kLanes>;

// The fallback back end may have no FMA, and a library's is slow.
PYOPS_INLINE Octet times_plus(Octet a, Octet b, Octet c) {
  if constexpr (kFastFma) {
    return fma(a, b, c);
  } else {
    return a * b + c;
  }
}

// From and to eight floats or doubles.
template <class T>
PYOPS_INLINE Octet load_octet(const void* p) {
  if constexpr (sizeof(T) == 8) {
    return Octet::load(p);
  } else {
    return load_as<Octet>(static_cast<const T*>(p));
  }
}

template <class T>
PYOPS_INLINE void store_octet(void* p, Octet x) {
  if constexpr (sizeof(T) == 8) {
    x.store(p);
  } else {
    store_as(static_cast<T*>(p), x);
  }
}

}  // namespace pyops::PYOPS_BACKEND
