// betaln(a, b) = lgamma(a) + lgamma(b) - lgamma(a + b), whose terms can be far larger than it is.
// They are held in two parts, and for a large operand Stirling's series gives the difference of the
// last two directly.
#pragma once

#include "math/lgamma.h"
#include "math/sinc.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
PYOPS_NOINLINE HeadTail<V> call_precise_lgamma(V x) {
  return precise_lgamma(x, precise_log_of_any(x));
}

// For finite a and b above 0.
template <class V>
PYOPS_NOINLINE V positive_betaln(V a, V b) {
  // For operands this large the result grows in proportion to them, and its terms would overflow.
  const Mask<V> huge = lesser(a, b) > by_type<V>(0x1p100, 0x1p900);
  const V down = select(huge, V(0x1p-32f), 1), low = lesser(a, b) * down,
          high = greater(a, b) * down;
  const HeadTail<V> sum = exact_sum(high, low), first = call_precise_lgamma(low);
  const HeadTail<V> log_sum = precise_log_of_any(sum.head);
  const auto direct = [&]() PYOPS_INLINE_BODY {
    const HeadTail<V> second = call_precise_lgamma(high), third = precise_lgamma(sum.head, log_sum);
    const HeadTail<V> difference = any_sum(second.head, -third.head);
    const HeadTail<V> y = any_sum(first.head, difference.head);
    // The slope of lgamma mends the rounding of the sum, and need only be rough.
    const V mend = fma(sum.tail, log_sum.head, sum.tail / sum.head * -0.6f);
    return y.head +
           (((y.tail + difference.tail) - mend) + ((first.tail + second.tail) - third.tail));
  };
  // With s the sum, lgamma(high) - lgamma(s) is
  //   -low (log(s) - 1) - (high - 1/2) log1p(low / high) + the difference of the series.
  const auto stirling = [&]() PYOPS_INLINE_BODY {
    const V growth = (high - 0.5f) * precise_log1p(low / high).rounded();
    const V series = stirling_series(high) - stirling_series(sum.head);
    const V rest = fma(-low, log_sum.tail, first.tail + series);
    return fma(-low, log_sum.head - 1, first.head) + (rest - growth);
  };
  return either(high < kLgammaTableEnd<V>, direct, stirling) * select(huge, V(0x1p32f), 1);
}

// With S(x) = |sin(pi x)| / pi, a the lesser operand and negative, and s = a + b, |B(a, b)| is
//   1 / (S(a) b B(1 - a, s))                          if s > 0,
//   S(s) B(b, 1 - s) / S(a)                           if b > 0 otherwise, or else
//   S(s) / (S(a) S(b) (1 - s) B(1 - a, 1 - b)).
// Worst error: 7.61 ULP at -0x1.6a00cep+0, -0x1.132544p+10 in float,
//   and 7.65 at -0x1.64f16f0cc43afp+0, -0x1.01e711fc2c153p+10 in double.
struct Betaln : Function<2> {
  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x, V y) {
    return (x <= 0) | (y <= 0);
  }

  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    const Mask<V> finite = is_finite(x) & is_finite(y);
    if (PYOPS_LIKELY(all(finite & (x > 0) & (y > 0)))) return positive_betaln(x, y);
    const V a = lesser(x, y), b = greater(x, y), s = a + b;
    const Mask<V> plain = a > 0, crosses = s > 0, mixed = b > 0;
    const V p = select(plain, a, select(mixed & ~crosses, b, 1 - a));
    const V q = select(plain, b, select(crosses, s, select(mixed, 1 - s, 1 - b)));
    const V beta = positive_betaln(p, q), r_a = a - rint(a), r_b = b - rint(b);
    const HeadTail<V> r_sum = any_sum(r_a, r_b);
    const V r_s = (r_sum.head - rint(r_sum.head)) + r_sum.tail;
    // Where both are integers, the poles of gamma(a) and gamma(s) cancel.
    const Mask<V> cancels = (r_a == 0) & (r_b == 0) & mixed & ~crosses;
    const V of_s = log_sine(select(crosses | cancels, V(kNone<V>), r_s));
    const V of_a = log_sine(select(cancels, V(kNone<V>), r_a));
    const V of_b = log_sine(select(mixed, V(kNone<V>), r_b));
    const V extra = call_general<Log>(select(crosses, b, select(mixed, V(1), 1 - s)));
    V result = ((of_s - of_a) - of_b) + select(mixed & ~crosses, beta, -(beta + extra));
    result = select(plain, beta, result);
    result = select(finite, result, select(is_nan(x) | is_nan(y), x + y, (a - b) ^ sign_of(a)));
    const auto is_pole = [](V z) { return (z <= 0) & (rint(z) == z); };
    return select((is_pole(x) | is_pole(y)) & ~(cancels & finite), V(kInfinity<V>), result);
  }

 private:
  // In the place of an r, where the formula has no such factor.
  template <class V>
  static constexpr Lane<V> kNone = 2;

  // log(S(r)).
  template <class V>
  static PYOPS_NOINLINE V log_sine(V r) {
    const Mask<V> used = r != kNone<V>;
    if (!any(used)) return 0;
    return keep(used, evaluate<Log>(select(used, sine_over_pi(abs(r)).rounded(), 1)));
  }
};

}  // namespace pyops::PYOPS_BACKEND
