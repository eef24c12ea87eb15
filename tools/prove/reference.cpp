// Reference values from the C library, in a wider type: double for float, long double for double.
//
// It is compiled twice. With FLOAT_REFERENCE it gets -ffast-math, which lets the compiler call
// glibc's vector functions: their 4 ULP in double are nothing in float.
#include <cmath>
#include <cstdint>
#include <string_view>

#ifdef FLOAT_REFERENCE
using T = float;
using W = double;
#define REFERENCE reference_float32
#else
using T = double;
using W = long double;
#define REFERENCE reference_float64
#endif

namespace {

constexpr W kRootHalf = 0.707106781186547524400844362104849039L;
constexpr W kHalfRootPi = 0.886226925452758013649083741670572591L;

// The C library is slow to report overflow and domain errors, and half of all floats raise one.
// Past this limit, an exponential in any base has left the range of T, but not that of W.
W tame(W x) {
  constexpr W kLimit = sizeof(T) == 4 ? 160 : 1100;
  return x < -kLimit ? -kLimit : x > kLimit ? kLimit : x;
}

// Newton's method on erf or erfc. It starts from the result under test, but the root that it
// converges to owes that nothing.
W erfinv(W x, W start) {
  const W a = std::abs(x);
  if (a >= 1) return x > 1 || x < -1 ? W(NAN) : x * W(INFINITY);
  W y = std::abs(start);
  for (int step = 0; step < 2; ++step) {
    y -= (a < 0.5 ? std::erf(y) - a : (1 - a) - std::erfc(y)) * kHalfRootPi * std::exp(y * y);
  }
  return std::copysign(y, x);
}

W gelu(W x) {
  const W t = -tame(8 * x) / 8 * kRootHalf;
  W tail = std::erfc(t);
#ifndef FLOAT_REFERENCE
  // erfc magnifies the rounding of t by 2 t^2, which would use up the wider type's spare bits.
  if (t > 1 && t < 30) tail *= 1 + std::fma(t, t, -x * x / 2) - std::fma(x, x, -x * x) / 2;
#endif
  return (x > 0 ? x : tame(8 * x) / 8) * tail / 2;
}

}  // namespace

// Fills `exact` for finite operands. False if there is no reference of that name.
extern "C" bool REFERENCE(const char* name, const T* first, const T* second, const T* results,
                          W* __restrict exact, int64_t count) {
#define DEFINE(function, expression)                                          \
  if (std::string_view(name) == #function) {                                  \
    for (int64_t i = 0; i < count; ++i) {                                     \
      [[maybe_unused]] const W x = first[i], y = second[i], got = results[i]; \
      exact[i] = expression;                                                  \
    }                                                                         \
    return true;                                                              \
  }
#define LIBM(function) DEFINE(function, std::function(x))
#define TAMED(function) DEFINE(function, std::function(tame(x)))
#define WHERE(domain, function, inside) \
  DEFINE(function, std::function((domain) ? x : inside) + ((domain) ? 0 : W(NAN)))
  // clang-format off
  LIBM(sin) LIBM(cos) LIBM(tan) LIBM(atan) LIBM(asinh) LIBM(cbrt) LIBM(erf) LIBM(lgamma)
  LIBM(floor) LIBM(ceil) LIBM(trunc) LIBM(rint) LIBM(abs) LIBM(sqrt)
  TAMED(sinh) TAMED(cosh) TAMED(tanh) TAMED(exp) TAMED(exp2) TAMED(expm1)
  WHERE(x >= 0, log, 2) WHERE(x >= 0, log2, 2) WHERE(x >= 0, log10, 2) WHERE(x >= -1, log1p, 2)
  WHERE(x * x <= 1, asin, 0.5) WHERE(x * x <= 1, acos, 0.5) WHERE(x * x <= 1, atanh, 0.5)
  WHERE(x >= 1, acosh, 2)
  DEFINE(atan2, std::atan2(x, y))
  DEFINE(hypot, std::hypot(x, y))
  DEFINE(pow, std::pow(x, y))
  DEFINE(fmod, std::fmod(x, y))
  DEFINE(exp10, std::pow(W(10), tame(x)))
  DEFINE(rsqrt, 1 / std::sqrt(x))
  DEFINE(reciprocal, 1 / x)
  DEFINE(negative, -x)
  DEFINE(square, x * x)
  DEFINE(erfc, std::erfc(tame(8 * x) / 8))
  DEFINE(erfinv, erfinv(x, got))
  DEFINE(sigmoid, 1 / (1 + std::exp(-tame(x))))
  DEFINE(silu, (x > 0 ? x : tame(x)) / (1 + std::exp(-tame(x))))
  DEFINE(softplus, (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(tame(x)))))
  DEFINE(gelu, gelu(x))
  return false;
  // clang-format on
}
