/* The expressions of formulas.py as loops, for the type REAL. A scalar is an array of one. */
#include <tgmath.h>

#define LOOP(name) void name(const REAL* const* in, REAL* restrict out, int rows, int columns)
#define EACH _Pragma("omp simd") for (int i = 0; i < rows * columns; ++i)
#define R(number) ((REAL)(number))

LOOP(gelu) {
  EACH {
    const REAL x = in[0][i];
    out[i] = R(0.5) * x * (1 + tanh(R(0.7978845608028654) * (x + R(0.044715) * (x * x * x))));
  }
}

LOOP(haversine) {
  EACH {
    const REAL p = sin((in[2][i] - in[0][i]) * R(0.5)), q = sin((in[3][i] - in[1][i]) * R(0.5));
    out[i] = 12742 * asin(sqrt(p * p + cos(in[0][i]) * cos(in[2][i]) * (q * q)));
  }
}

LOOP(gaussian) {
  const REAL mean = *in[1], sigma = *in[2];
  EACH {
    const REAL z = (in[0][i] - mean) / sigma;
    out[i] = exp(R(-0.5) * (z * z)) / (sigma * R(2.5066282746310002));
  }
}

LOOP(black_scholes) {
  const REAL rate = *in[3], sigma = *in[4];
  EACH {
    const REAL spot = in[0][i], strike = in[1][i], years = in[2][i], spread = sigma * sqrt(years);
    const REAL d1 = (log(spot / strike) + (rate + R(0.5) * sigma * sigma) * years) / spread;
    const REAL n1 = R(0.5) + R(0.5) * erf(d1 * R(0.7071067811865476));
    const REAL n2 = R(0.5) + R(0.5) * erf((d1 - spread) * R(0.7071067811865476));
    out[i] = spot * n1 - strike * exp(-rate * years) * n2;
  }
}

LOOP(linear) { EACH out[i] = R(2.5) * in[0][i] + in[1][i] * in[2][i] - 1; }

LOOP(polynomial) {
  EACH {
    const REAL x = in[0][i], high = ((R(0.1) * x + R(0.2)) * x + R(0.3)) * x + R(0.4);
    out[i] = (((high * x + R(0.5)) * x + R(0.6)) * x + R(0.7)) * x + R(0.8);
  }
}

LOOP(lennard_jones) {
  EACH {
    const REAL x = in[0][i], y = in[1][i], z = in[2][i];
    const REAL inverse = 1 / (x * x + y * y + z * z), sixth = inverse * inverse * inverse;
    out[i] = 4 * sixth * (sixth - 1);
  }
}

LOOP(limiter) {
  EACH {
    const REAL left = in[0][i], right = in[1][i];
    out[i] = left * right > 0 ? 2 * left * right / (left + right) : 0;
  }
}

LOOP(squared_error) {
  double total = 0;
  for (int row = 0; row < rows; ++row) {
    const REAL *x = in[0] + row * columns, *y = in[1] + row * columns;
    REAL sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < columns; ++i) sum += (x[i] - y[i]) * (x[i] - y[i]);
    total += sum;
  }
  *out = total;
}

LOOP(normalisation) {
  for (int row = 0; row < rows; ++row, out += columns) {
    const REAL* x = in[0] + row * columns;
    REAL mean = 0, squares = 0;
#pragma omp simd reduction(+ : mean)
    for (int i = 0; i < columns; ++i) mean += x[i];
    mean /= columns;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < columns; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const REAL deviation = sqrt(squares / columns + R(1e-5));
    for (int i = 0; i < columns; ++i) out[i] = (x[i] - mean) / deviation;
  }
}

LOOP(softmax) {
  for (int row = 0; row < rows; ++row, out += columns) {
    const REAL* x = in[0] + row * columns;
    REAL top = x[0], sum = 0;
#pragma omp simd reduction(max : top)
    for (int i = 0; i < columns; ++i) top = x[i] > top ? x[i] : top;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < columns; ++i) sum += out[i] = exp(x[i] - top);
    for (int i = 0; i < columns; ++i) out[i] /= sum;
  }
}
