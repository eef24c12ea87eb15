// betaln(a, b) = lgamma(a) + lgamma(b) - lgamma(a + b), whose terms can be far larger than it is.
// They are held in two parts, and for a large operand Stirling's series gives the difference of the
// last two directly.
#pragma once

#include "math/lgamma.h"
#include "math/sinc.h"

namespace pyops::PYOPS_BACKEND {

// This and the next two give lgamma of a positive x, a few bits beyond the precision.
template <bool kLong = false, class V>
PYOPS_INLINE HeadTail<V> near_lgamma(V x) {
  const Mask<V> small = x < 0.5f;
  const HeadTail<V> y = lgamma_piece<kLong>(x, keep(small, V(1)));
  if (!any(small)) return y;
  const HeadTail<V> logarithm = precise_log_of_any(x), sum = exact_sum(-logarithm.head, y.head);
  return select(small, HeadTail<V>{sum.head, sum.tail + (y.tail - logarithm.tail)}, y);
}

// (x - 1/2) (log(x) - 1) + (log(2 pi) - 1) / 2 + P(1 / x^2) / x.
template <class V>
PYOPS_INLINE HeadTail<V> far_lgamma(V x) {
  const HeadTail<V> logarithm = precise_log(x);
  const V slope = logarithm.head - 1;
  const HeadTail<V> product = exact_product(x, slope);
  const V rest = fma(x - 0.5f, logarithm.tail, stirling_series(x, high<V>(kStirling)));
  return {product.head, fma(slope, -0.5f, rest + product.tail)};
}

template <class V>
PYOPS_INLINE HeadTail<V> precise_lgamma(V x) {
  const Mask<V> near = x < kLgammaTableEnd<V>;
  HeadTail<V> y = {0, 0};
  if (any(near)) y = near_lgamma(x);
  return all(near) ? y : select(near, y, far_lgamma(x));
}

template <class V>
PYOPS_INLINE HeadTail<V> difference(HeadTail<V> a, HeadTail<V> b) {
  const HeadTail<V> heads = any_sum(a.head, -b.head);
  return {heads.head, heads.tail + (a.tail - b.tail)};
}

// log(x) to 0.006. That is near enough to the slope of lgamma to bring in the tail of its operand.
template <class V>
PYOPS_INLINE V rough_log(V x) {
  const LogArgument<V> a = log_argument(x);
  return fma(a.k, high<V>(kLn2), a.f * fma(fma(a.f, 1 / 3.0f, -0.5f), a.f, 1));
}

// lgamma(s) - lgamma(high), where s = low + high, by Stirling's series:
//   low (log(s) - 1) + (high - 1/2) log1p(low / high) + the difference of the series.
template <class V>
PYOPS_INLINE HeadTail<V> lgamma_rise(V low, V high) {
  const HeadTail<V> s = exact_sum(high, low);
  const V ratio = low * (V(1) / high), factor = high - 0.5f;
  const HeadTail<V> log_s = precise_log(s.head), growth = precise_log1p(ratio);
  const HeadTail<V> first = exact_product(low, log_s.head - 1);
  const HeadTail<V> second = exact_product(factor, growth.head);
  const HeadTail<V> y = exact_sum(first.head, second.head);
  // What the roundings of s and of the ratio lost.
  const V inverse = V(1) / s.head;
  const V lost = fma(low * inverse, s.tail, factor * inverse * fma(-ratio, high, low));
  const V series = stirling_series(s.head) - stirling_series(high);
  const V small = ((first.tail + second.tail) + y.tail) + (lost + series);
  return {y.head, fma(low, log_s.tail, fma(factor, growth.tail, small))};
}

// This and the next two take finite operands, with 0 < low <= high.
template <class V>
PYOPS_INLINE HeadTail<V> near_betaln(V low, V high) {
  const HeadTail<V> s = exact_sum(high, low), of_s = near_lgamma<true>(s.head);
  const HeadTail<V> rise =
      difference<V>({of_s.head, fma(s.tail, rough_log(s.head), of_s.tail)}, near_lgamma(high));
  return difference(near_lgamma(low), rise);
}

template <class V>
PYOPS_INLINE HeadTail<V> far_betaln(V low, V high) {
  // For operands this large the result grows in proportion to them, and its terms would overflow.
  const Mask<V> huge = low > by_type<V>(0x1p100, 0x1p900);
  const V down = select(huge, V(0x1p-32f), 1);
  const HeadTail<V> y =
      difference(precise_lgamma(low * down), lgamma_rise(low * down, high * down));
  return select(huge, HeadTail<V>{y.rounded() * 0x1p32f, 0}, y);
}

template <class V>
PYOPS_NOINLINE HeadTail<V> positive_betaln(V low, V high) {
  const Mask<V> near = high < kLgammaTableEnd<V>;
  HeadTail<V> y = {0, 0};
  if (any(near)) y = near_betaln(low, high);
  return all(near) ? y : select(near, y, far_betaln(low, high));
}

// The same for operands in two parts, in either order.
template <class V>
PYOPS_INLINE HeadTail<V> positive_betaln(HeadTail<V> p, HeadTail<V> q) {
  const Mask<V> ordered = p.head <= q.head;
  const HeadTail<V> low = select(ordered, p, q), high = select(ordered, q, p);
  const HeadTail<V> y = positive_betaln(low.head, high.head);
  // The slopes are near log(low / sum) and log(high / sum).
  const V growth = precise_log1p(low.head / high.head).head;
  const V gap = rough_log(high.head) - rough_log(low.head);
  return {y.head, y.tail - fma(low.tail, gap, (low.tail + high.tail) * growth)};
}

// With S(x) = |sin(pi x)| / pi, a the lesser operand and negative, and s = a + b, |B(a, b)| is
//   1 / (S(a) b B(1 - a, s))                          if s > 0,
//   S(s) B(b, 1 - s) / S(a)                           if b > 0 otherwise, or else
//   S(s) / (S(a) S(b) (1 - s) B(1 - a, 1 - b)).
// The logarithm of B can cancel that of the other factors, so both are held in two parts, and so
// are the operands of B.
// Worst error: 2.97 ULP at -0x1.4630ecp-2, -0x1.61200ep-1 in float,
//   and 2.80 at -0x1.423bdf8df1088p+3, -0x1.6ee2103909acbp+4 in double.
struct Betaln : Function<2> {
  template <class T>
  static constexpr int kInFlight = 1;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x, V y) {
    return (x <= 0) | (y <= 0);
  }

  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    if (PYOPS_LIKELY(all(is_finite(x) & is_finite(y) & (x > 0) & (y > 0)))) {
      return positive_betaln(lesser(x, y), greater(x, y)).rounded();
    }
    return of_any(x, y);
  }

 private:
  template <class V>
  static PYOPS_NOINLINE V of_any(V x, V y) {
    const V a = lesser(x, y), b = greater(x, y);
    const HeadTail<V> s = any_sum(a, b), one_less_s = difference<V>({1, 0}, s);
    const Mask<V> plain = a > 0, crosses = s.head > 0, mixed = b > 0, direct = mixed & ~crosses;
    const HeadTail<V> p = select(plain | direct, {select(plain, a, b), 0}, any_sum(V(1), -a));
    const HeadTail<V> q =
        select(plain, {b, 0}, select(crosses, s, select(mixed, one_less_s, any_sum(V(1), -b))));
    const HeadTail<V> beta = positive_betaln(p, q);

    const V r_a = a - rint(a), r_b = b - rint(b);
    const HeadTail<V> r_sum = any_sum(r_a, r_b);
    const V r_s = (r_sum.head - rint(r_sum.head)) + r_sum.tail;
    // The factors are multiplied without their exponents, which could leave the range.
    const Binade<V> above(select(crosses, V(1), sine(r_s)));
    const Binade<V> first(sine(r_a) * select(mixed, V(1), one_less_s.rounded()));
    const Binade<V> second(select(mixed, select(crosses, b, 1), sine(r_b)));
    const HeadTail<V> below = exact_product(first.mantissa, second.mantissa);
    const V inverse = V(1) / below.head, ratio = above.mantissa * inverse;
    const V tail = fma(-ratio, below.tail, fma(-ratio, below.head, above.mantissa)) * inverse;
    const HeadTail<V> factors =
        log_of_sum<V>({ratio, tail}, above.exponent - (first.exponent + second.exponent));
    V result = difference(factors, select(direct, {-beta.head, -beta.tail}, beta)).rounded();
    result = select(~crosses & (r_s == 0), V(-kInfinity<V>), result);

    // Where both are integers, the poles of gamma(a) and gamma(s) cancel.
    const Mask<V> finite = is_finite(x) & is_finite(y), cancels = (r_a == 0) & (r_b == 0) & direct;
    result = select(plain | cancels, beta.rounded(), result);
    result = select(finite, result, select(is_nan(x) | is_nan(y), x + y, (a - b) ^ sign_of(a)));
    const auto is_pole = [](V z) { return (z <= 0) & (rint(z) == z); };
    return select((is_pole(x) | is_pole(y)) & ~(cancels & finite), V(kInfinity<V>), result);
  }

  // S(r).
  template <class V>
  static PYOPS_NOINLINE V sine(V r) {
    return sine_over_pi(abs(r)).rounded();
  }
};

}  // namespace pyops::PYOPS_BACKEND
