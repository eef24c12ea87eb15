// SLEEF's functions over our vectors. Only this file spells a SLEEF symbol.
//
// The finz_ names give the same bits on every ISA with FMA, and each lane depends on itself alone,
// which the plain sin, cos and tan do not promise. The scalar back end takes the cinz_ names,
// since on x86 the scalar finz_ ones need AVX2.
#pragma once

#include "math/function.h"

#include <sleef.h>

#if defined(PYOPS_BACKEND_AVX512)
#define PYOPS_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f16_##accuracy##avx512f
#define PYOPS_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d8_##accuracy##avx512f
#elif defined(PYOPS_BACKEND_AVX2)
#define PYOPS_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f8_##accuracy##avx2
#define PYOPS_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d4_##accuracy##avx2
#elif defined(PYOPS_BACKEND_VSX)
#define PYOPS_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f4_##accuracy##vsx
#define PYOPS_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d2_##accuracy##vsx
#elif defined(PYOPS_BACKEND_NEON)
#define PYOPS_SLEEF_FLOAT(name, accuracy) Sleef_finz_##name##f4_##accuracy##advsimd
#define PYOPS_SLEEF_DOUBLE(name, accuracy) Sleef_finz_##name##d2_##accuracy##advsimd
#else
#define PYOPS_SLEEF_FLOAT(name, accuracy) Sleef_cinz_##name##f1_##accuracy##purec
#define PYOPS_SLEEF_DOUBLE(name, accuracy) Sleef_cinz_##name##d1_##accuracy##purec
#endif

// A Function whose `general` is SLEEF's. `accuracy` is u10 or the like, or empty for an exact one.
#define SLEEF(name, accuracy) \
  SleefFunction<PYOPS_SLEEF_FLOAT(name, accuracy), PYOPS_SLEEF_DOUBLE(name, accuracy)>

namespace pyops::PYOPS_BACKEND {

template <class Result, class... Parameters>
constexpr int arity_of(Result (*)(Parameters...)) {
  return sizeof...(Parameters);
}

template <auto kForFloat, auto kForDouble>
struct SleefFunction : Function<arity_of(kForFloat)> {
  template <class V, class... More>
  static PYOPS_INLINE V general(V x, More... more) {
    if constexpr (kIsPair<V>) {
      return {general(x.lo, more.lo...), general(x.hi, more.hi...)};
    } else if constexpr (kIsDouble<V>) {
      return call<kForDouble>(x, more...);
    } else {
      return call<kForFloat>(x, more...);
    }
  }

 private:
  template <auto kFunction, class V, class... More>
  static PYOPS_INLINE V call(V x, More... more) {
#ifdef PYOPS_BACKEND_SCALAR
    for (int i = 0; i < V::kLanes; ++i) x.raw[i] = kFunction(x[i], more[i]...);
    return x;
#else
    return V::from(kFunction(x.raw, more.raw...));
#endif
  }
};

}  // namespace pyops::PYOPS_BACKEND
