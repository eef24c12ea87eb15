// References for the functions that the C library lacks, by plain series and recurrences in the
// wide type W. The tests hold each to mpmath.
#pragma once

// Far below the last place of T.
constexpr W kNegligible = sizeof(T) == 4 ? 0x1p-40 : 0x1p-66;

// The standard normal distribution's tail beyond x.
static W normal_tail(W x) {
  const W tamed = tame(8 * x) / 8, t = tamed * sqrt(W(0.5));
  W tail = erfc(t);
  // erfc magnifies the rounding of t by 2 t^2, which would use up long double's spare bits.
  if (sizeof(T) == 8 && t > 1 && t < 30) {
    tail *= 1 + fma(t, t, -x * x / 2) - fma(x, x, -x * x) / 2;
  }
  return tail / 2;
}

// exp(x^2) erfc(x) by its asymptotic series, for x from 12 on.
static W far_erfcx(W x) {
  const W z = 1 / (2 * x * x);
  W sum = 1;
  for (int k = sizeof(T) == 4 ? 7 : 17; k > 0; --k) sum = 1 - (2 * k - 1) * z * sum;
  return sum / (x * sqrt(kPi));
}

static W erfcx(W x) {
  const W near = x > 12 ? 12 : x < -27 ? -27 : x, square = near * near;
  const W lost = sizeof(T) == 8 ? fma(near, near, -square) : 0;
  const W direct = exp(square) * (1 + lost) * erfc(near);
  return x > 12 ? far_erfcx(x) : direct;
}

static W log_ndtr(W x) {
  const W a = abs(x), tail = normal_tail(a > 17 && x < 0 ? 17 : a);
  const W far = far_erfcx((a < 17 ? 17 : a) * sqrt(W(0.5))) / 2;
  return x > 0 ? log1p(-tail) : x < -17 ? log(far) - a * a / 2 : log(tail);
}

// erfcinv(q) for q from 0 to 2, by a step of Newton's method from a value near it.
static W erfcinv_from(W near, W q) {
  if (q == 0 || q == 2) return (1 - q) * W(INFINITY);
  const W distance = q < 1 ? q : 2 - q, r = abs(near);
  const W excess = distance > 0.5 ? (1 - distance) - erf(r) : erfc(r) - distance;
  return copysign(r + excess * (sqrt(kPi) / 2) * exp(r * r), 1 - q);
}

// This and digamma leave out 0, whose sign -ffast-math ignores. The tests of limits have it.
static W gamma_of(W x) {
  if (x < 0 && x == rint(x)) return NAN;
  // tgamma is slow, and most floats are tiny or huge.
  constexpr W kEuler = W(0.577215664901532860606512090082402431L);
  if (abs(x) < 0x1p-14 && sizeof(T) == 4)
    return 1 / x - kEuler + (kEuler * kEuler + kPi * kPi / 6) / 2 * x;
  if (abs(x) > (sizeof(T) == 4 ? 50 : 200)) return x > 0 ? W(INFINITY) : 0;
  return tgamma(x);
}

// B(2 k) / (2 k), for the Bernoulli numbers B.
constexpr W kBernoulli[] = {W(1) / 12,  W(-1) / 120,     W(1) / 252, W(-1) / 240,
                            W(1) / 132, W(-691) / 32760, W(1) / 12,  W(-3617) / 8160};

// digamma(w) - digamma(zero) has the factor w - zero in each term of its recurrence and its series.
static W digamma(W x) {
  constexpr long double kHigh = 0x1.762d86356be3fp+0L, kLow = 0x1.b86a722197829p-54L;
  constexpr int kSteps = sizeof(T) == 4 ? 5 : 16;
  const W w = x < 0 ? 1 - x : x, distance = (w - W(kHigh)) - W(kLow), zero = W(kHigh + kLow);
  W sum = 0;
#pragma GCC unroll 16
  for (int k = 0; k < kSteps; ++k) sum += 1 / ((w + k) * (zero + k));
  const W a = 1 / (w + kSteps), b = 1 / (zero + kSteps);
  W series = 0, divided = 1, power = 1;
#pragma GCC unroll 8
  for (const W coefficient : kBernoulli) {
    series += coefficient * divided;
    power *= b * b;
    divided = divided * a * a + power;
  }
  const W y = distance * (sum + a * b * (0.5f + (a + b) * series)) + log1p(distance * b);
  const W r = x - rint(x), cotangent = kPi / tan(kPi * (x < 0 && r != 0 ? r : 0.5f));
  return x > 0 ? y : r == 0 ? W(NAN) : y - cotangent;
}

// lgamma(x) less its leading terms, for x from 16 on.
static W stirling_rest(W x) {
  W sum = 0;
  for (int k = 7; k >= 0; --k) sum = sum / (x * x) + kBernoulli[k] / (2 * k + 1);
  return sum / x;
}

static W positive_betaln(W x, W y) {
  const W a = x < y ? x : y, b = x < y ? y : x, s = a + b;
  if (b < 16) return lgamma(a) + lgamma(b) - lgamma(s);
  const W series = stirling_rest(b) - stirling_rest(s);
  return lgamma(a) - a * (log(s) - 1) - (b - 0.5f) * log1p(a / b) + series;
}

static W betaln(W x, W y) {
  const W a = x < y ? x : y, b = x < y ? y : x, s = a + b;
  if (a > 0) return positive_betaln(a, b);
  const W r_a = a - rint(a), r_b = b - rint(b), r_sum = r_a + r_b;
  if (r_a == 0) return r_b == 0 && b > 0 && s <= 0 ? positive_betaln(b, 1 - s) : W(INFINITY);
  if (r_b == 0 && b <= 0) return INFINITY;
  const auto log_sine = [](W r) { return log(abs(sin(kPi * r)) / kPi); };
  if (s > 0) return -(log_sine(r_a) + log(b) + positive_betaln(1 - a, s));
  const W r_s = abs(r_a) > abs(r_b) ? (r_a - rint(r_sum)) + r_b : (r_b - rint(r_sum)) + r_a;
  if (r_s == 0) return -W(INFINITY);
  const W ratio = log_sine(r_s) - log_sine(r_a);
  return b > 0 ? ratio + positive_betaln(b, 1 - s)
               : ratio - log_sine(r_b) - log(1 - s) - positive_betaln(1 - a, 1 - b);
}

static W rel_entr(W x, W y) {
  if (x <= 0 || y <= 0) return x == 0 && y >= 0 ? 0 : W(INFINITY);
  return x * (x > y / 2 && x < 2 * y ? log1p((x - y) / y) : log(x / y));
}

// The modified Bessel function, or that times exp(-|x|).
static W bessel_i(int order, bool scaled, W x) {
  const W a = abs(x), sign = order && x < 0 ? -1 : 1;
  W term = 1, sum = 1;
  if (a < (sizeof(T) == 4 ? 16 : 26)) {
    for (int k = 1; term > sum * kNegligible; ++k) sum += term *= a * a / (4 * k * (k + order));
    return sign * sum * (order ? a / 2 : 1) * (scaled && a > kNegligible ? exp(-a) : 1);
  }
  if (!scaled && a > 800) return sign * W(INFINITY);
  for (int k = 1; abs(term) > kNegligible; ++k) {
    sum += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * a);
  }
  return sign * sum / sqrt(2 * kPi * a) * (scaled ? 1 : exp(a < 100 || sizeof(T) == 8 ? a : 100));
}
