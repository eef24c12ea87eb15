// The largest error in an array of results, in units of the last place of the exact value.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace {

// One of the functions that reference.cpp defines.
template <class T, class W>
using Reference = void (*)(const T* x, const T* y, const T* results, W* exact, int64_t count);

// An infinite result stands for the power of two past the largest float. So does every exact value
// from there on.
template <class T, class W>
double error_of(T result, W exact, W least_magnitude) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || std::isnan(result)) {
    return std::isnan(exact) && std::isnan(result) ? 0 : INFINITY;
  }
  const W past = std::ldexp(W(1), Limits::max_exponent);
  exact = std::clamp(exact, -past, past);
  if (std::abs(exact) == past) return result == exact * W(INFINITY) ? 0 : INFINITY;
  const W magnitude = std::max(std::abs(exact), least_magnitude);
  const W ulp = std::ldexp(W(1), std::ilogb(magnitude) - (Limits::digits - 1));
  return std::abs(std::clamp<W>(result, -past, past) - exact) / ulp;
}

// Whether any float's error may be above `largest`. This loop has no branch, so it is vectorised.
bool may_exceed(const float* results, const double* exact, int64_t count, double largest) {
  int64_t suspects = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double result = results[i], value = exact[i];
    uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    bits &= uint64_t(0x7ff) << 52;
    double binade;
    std::memcpy(&binade, &bits, sizeof bits);
    const double allowed = (binade > 0x1p-126 ? binade : 0x1p-126) * 0x1p-23 * largest;
    const bool near = (binade < 0x1p128) & (std::abs(result - value) <= allowed);
    const bool overflow = (binade >= 0x1p128) & (result == value * INFINITY);
    suspects += !(near | overflow | ((result != result) & (value != value)));
  }
  return suspects;
}

// An error is in ULP of `scales`, if those are given, where the exact value is smaller. Only
// errors above `largest` are looked for.
template <class T, class W>
double worst(Reference<T, W> reference, const T* x, const T* y, const T* results, const T* scales,
             int64_t count, double largest, int64_t* where) {
  using Limits = std::numeric_limits<T>;
  constexpr int64_t kBlock = 1024;
  W exact[kBlock];
  *where = 0;
  for (int64_t start = 0; start < count; start += kBlock) {
    const int64_t length = std::min(kBlock, count - start);
    reference(x + start, y + start, results + start, exact, length);
    if constexpr (sizeof(T) == 4) {
      if (!may_exceed(results + start, exact, length, largest)) continue;
    }
    for (int64_t i = start; i < start + length; ++i) {
      const W value = exact[i - start];
      // A correctly rounded result cannot beat an error that is over a half.
      if (largest > 0.5 ? results[i] == T(value) : results[i] == value) continue;
      if (std::isnan(value) && std::isnan(results[i])) continue;
      // The tests take infinite and NaN operands one by one.
      if (!std::isfinite(x[i]) || !std::isfinite(y[i])) continue;
      const W least = std::max(scales ? scales[i] : 0, Limits::min());
      if (const double error = error_of(results[i], value, least); error > largest) {
        largest = error;
        *where = i;
      }
    }
  }
  return largest;
}

}  // namespace

extern "C" double worst_float32(Reference<float, double> reference, const float* x, const float* y,
                                const float* results, const float* scales, int64_t count,
                                double largest, int64_t* where) {
  return worst(reference, x, y, results, scales, count, largest, where);
}

extern "C" double worst_float64(Reference<double, long double> reference, const double* x,
                                const double* y, const double* results, const double* scales,
                                int64_t count, double largest, int64_t* where) {
  return worst(reference, x, y, results, scales, count, largest, where);
}
