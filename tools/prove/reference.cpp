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
  const W t = -x * kRootHalf;
  W tail = std::erfc(t);
#ifndef FLOAT_REFERENCE
  // erfc magnifies the rounding of t by 2 t^2, which would use up the wider type's spare bits.
  if (t > 1 && t < 30) tail *= 1 + std::fma(t, t, -x * x / 2) - std::fma(x, x, -x * x) / 2;
#endif
  return x * tail / 2;
}

}  // namespace

// Fills `exact` for finite operands. False if there is no reference of that name.
extern "C" bool REFERENCE(const char* name, const T* first, const T* second, const T* results,
                          W* __restrict exact, int64_t count) {
#define DEFINE(function, expression)                                         \
  if (std::string_view(name) == #function) {                                 \
    for (int64_t i = 0; i < count; ++i) {                                    \
      [[maybe_unused]] const W x = first[i], y = second[i], got = results[i]; \
      exact[i] = expression;                                                 \
    }                                                                        \
    return true;                                                             \
  }
#define LIBM(function) DEFINE(function, std::function(x))
  // clang-format off
  LIBM(sin) LIBM(cos) LIBM(tan) LIBM(asin) LIBM(acos) LIBM(atan)
  LIBM(sinh) LIBM(cosh) LIBM(tanh) LIBM(asinh) LIBM(acosh) LIBM(atanh)
  LIBM(exp) LIBM(exp2) LIBM(expm1) LIBM(log) LIBM(log2) LIBM(log10) LIBM(log1p)
  LIBM(sqrt) LIBM(cbrt) LIBM(erf) LIBM(erfc) LIBM(lgamma)
  LIBM(floor) LIBM(ceil) LIBM(trunc) LIBM(rint) LIBM(abs)
  // clang-format on
  DEFINE(atan2, std::atan2(x, y))
  DEFINE(hypot, std::hypot(x, y))
  DEFINE(pow, std::pow(x, y))
  DEFINE(fmod, std::fmod(x, y))
  DEFINE(exp10, std::pow(W(10), x))
  DEFINE(rsqrt, 1 / std::sqrt(x))
  DEFINE(reciprocal, 1 / x)
  DEFINE(negative, -x)
  DEFINE(square, x * x)
  DEFINE(erfinv, erfinv(x, got))
  DEFINE(sigmoid, 1 / (1 + std::exp(-x)))
  DEFINE(silu, x / (1 + std::exp(-x)))
  DEFINE(softplus, (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))))
  DEFINE(gelu, gelu(x))
  return false;
}
