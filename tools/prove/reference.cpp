// Reference values from the C library, in a wider type: double for float, long double for double.
//
// judge.py writes each spec's `cpp` into references.inc. It is an expression, or the body of a
// function, over finite operands `x` and `y` of the wide type W. It may use namespace std and what
// is defined here and in statistical.h. `result` is the value under test, from which an inverse
// function can start Newton's method.
//
// This file is compiled twice. With FLOAT_REFERENCE it gets -ffast-math, which lets the compiler
// call glibc's vector functions: their 4 ULP in double are nothing in float.
#include <cmath>
#include <cstdint>

#ifdef FLOAT_REFERENCE
using T = float;
using W = double;
#define SYMBOL(name) name##_float32
#else
using T = double;
using W = long double;
#define SYMBOL(name) name##_float64
#endif

using namespace std;

constexpr W kPi = W(3.141592653589793238462643383279502884L);

// The C library is slow to report overflow and domain errors, and half of all floats raise one.
// Past this limit, an exponential in any base has left the range of T, but not that of W.
static W tame(W x) {
  constexpr W kLimit = sizeof(T) == 4 ? 160 : 1100;
  return x < -kLimit ? -kLimit : x > kLimit ? kLimit : x;
}

#include "statistical.h"

// For the same reason, an x outside the domain is swapped for a typical one, and the value for NaN.
#define REFERENCE(name, in_domain, typical, ...)                                                \
  extern "C" void SYMBOL(name)(const T* first, const T* second, const T* results,               \
                               W* __restrict exact, int64_t count) {                            \
    const auto value = [](W x, [[maybe_unused]] W y, [[maybe_unused]] W result) -> W {          \
      __VA_ARGS__                                                                               \
    };                                                                                          \
    for (int64_t i = 0; i < count; ++i) {                                                       \
      const W x = first[i];                                                                     \
      exact[i] =                                                                                \
          value((in_domain) ? x : typical, second[i], results[i]) + ((in_domain) ? 0 : W(NAN)); \
    }                                                                                           \
  }

#include "references.inc"
