// The largest error in an array of results, in units of the last place of the exact value.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

extern "C" bool reference_float32(const char*, const float*, const float*, const float*, double*,
                                  int64_t);
extern "C" bool reference_float64(const char*, const double*, const double*, const double*,
                                  long double*, int64_t);

namespace {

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

template <class T, class W, class Reference>
double worst(Reference reference, const char* name, const T* x, const T* y, const T* results,
             int64_t count, int64_t* where) {
  using Limits = std::numeric_limits<T>;
  constexpr int64_t kBlock = 1024;
  const bool absolute_below_zero = std::string_view(name) == "lgamma";
  W exact[kBlock];
  double largest = 0;
  *where = 0;
  for (int64_t start = 0; start < count; start += kBlock) {
    const int64_t length = std::min(kBlock, count - start);
    if (!reference(name, x + start, y + start, results + start, exact, length)) return -1;
    for (int64_t i = start; i < start + length; ++i) {
      const W value = exact[i - start];
      // A correctly rounded result cannot beat an error that is over a half.
      if (largest > 0.5 ? results[i] == T(value) : results[i] == value) continue;
      if (std::isnan(value) && std::isnan(results[i])) continue;
      // The tests take infinite and NaN operands one by one.
      if (!std::isfinite(x[i]) || !std::isfinite(y[i])) continue;
      const W least = absolute_below_zero && x[i] < 0 ? 1 : Limits::min();
      if (const double error = error_of(results[i], value, least); error > largest) {
        largest = error;
        *where = i;
      }
    }
  }
  return largest;
}

}  // namespace

// Both give -1 if there is no reference of that name.
extern "C" double worst_float32(const char* name, const float* x, const float* y,
                                const float* results, int64_t count, int64_t* where) {
  return worst<float, double>(reference_float32, name, x, y, results, count, where);
}

extern "C" double worst_float64(const char* name, const double* x, const double* y,
                                const double* results, int64_t count, int64_t* where) {
  return worst<double, long double>(reference_float64, name, x, y, results, count, where);
}
