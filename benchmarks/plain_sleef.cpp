// SLEEF in a plain loop, as the yardstick for inputs that no fast path takes.
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

template <class F, class T>
void run(const T* x, T* out, int64_t count) {
  using V = Vec<T>;
  for (int64_t i = 0; i + V::kLanes <= count; i += V::kLanes) {
    if constexpr (F::kArity == 1) {
      F::general(V::load(x + i)).store(out + i);
    } else {
      F::general(V::load(x + i), V(0.75f)).store(out + i);
    }
  }
}

#define PLAIN(name)                                                             \
  extern "C" void name##_float32(const float* x, float* out, int64_t count) {   \
    run<SLEEF(name, u10)>(x, out, count);                                       \
  }                                                                             \
  extern "C" void name##_float64(const double* x, double* out, int64_t count) { \
    run<SLEEF(name, u10)>(x, out, count);                                       \
  }

// clang-format off
PLAIN(exp) PLAIN(exp2) PLAIN(expm1) PLAIN(log) PLAIN(log2) PLAIN(log10) PLAIN(log1p)
PLAIN(sin) PLAIN(cos) PLAIN(tan) PLAIN(asin) PLAIN(acos) PLAIN(atan) PLAIN(atan2)
PLAIN(sinh) PLAIN(cosh) PLAIN(tanh) PLAIN(erf) PLAIN(pow)
// clang-format on

}  // namespace pyops::PYOPS_BACKEND
