// exp, exp2, exp10 and expm1. With k = rint(x / ln 2) and r = x - k ln 2, exp(x) = 2^k exp(r), and
// exp(r) is a polynomial. The fast paths cover the inputs for which 2^k exp(r) is normal.
#pragma once

#include "math/exp_steps.h"
#include "math/fitted/exp.h"
#include "math/polynomial.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
constexpr Lane<V> kExpLimit = by_type<V>(86.5, 707.5);

// Below the first, exp rounds to 0. Above the second, it overflows.
template <class V>
constexpr Lane<V> kExpVanishes = by_type<V>(-104, -746);
template <class V>
constexpr Lane<V> kExpOverflows = by_type<V>(89, 710);

// x = k ln 2 + r + r_tail.
template <class V>
struct ExpArgument {
  V rounded, k;  // rounded is k + kRounder.
  V r;           // Exact: it is small, and a multiple of the last place of x or of ln 2.

  explicit PYOPS_INLINE ExpArgument(V x)
      : rounded(fma(x, high<V>(kInverseLn2), kRounder<V>)),
        k(rounded - kRounder<V>),
        r(fma(k, -high<V>(kLn2), x)) {}

  PYOPS_INLINE V r_tail() const { return k * -low<V>(kLn2); }
  PYOPS_INLINE V whole_r() const { return fma(k, -low<V>(kLn2), r); }
};

// (exp(r) - 1) / r.
template <class V>
PYOPS_INLINE V exp_slope(V r) {
  return fma(polynomial(r, kExpF32, kExpF64), r, 1);
}

template <class V>
PYOPS_INLINE V exp_reduced(V r) {
  return fma(exp_slope(r), r, 1);
}

// expm1(r + r_tail), a few bits beyond the precision. The square of r_tail must be negligible.
template <class V>
PYOPS_INLINE HeadTail<V> expm1_reduced(V r, V r_tail) {
  const HeadTail<V> leading = precise_fma(r * 0.5f, r, r);
  const V rest = fma(r * r * r, polynomial(r, kExpm1F32, kExpm1F64), leading.tail);
  return {leading.head, fma(r_tail, (leading.head + 1) + rest, rest)};
}

// factor * exp(x) * 2^shift, with no overflow or underflow before the result's own.
template <class V>
PYOPS_INLINE V scaled_exp(V x, Same<V> factor, Same<V> shift) {
  const ExpArgument<V> a(clamp(x, by_type<V>(-120, -800), by_type<V>(120, 800)));
  return scale(factor * exp_reduced(a.whole_r()), a.k + shift);
}

// An exponential that is `floor` below `low`, and overflows above `high`.
template <class V>
PYOPS_INLINE Edge<V> saturated(V x, Same<V> low, Same<V> floor, Same<V> high) {
  return {select(x < low, floor, x * kInfinity<V>), ~((x >= low) & (x <= high))};
}

// Worst error: 0.89 ULP at -0x1.765026p+2 in float, and 0.89 at -0x1.e94b244c4ae8p+1 in double.
struct Exp : Vanishing<SLEEF(exp, u10)> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return saturated(x, kExpVanishes<V>, 0, kExpOverflows<V>);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const ExpArgument<V> a(x);
    return {scale_normal(exp_reduced(a.whole_r()), a.rounded), abs(x) < kExpLimit<V>};
  }

  // Before 3.8, SLEEF overflows early.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Mask<V> top = (x > by_type<V>(88.7, 709.78)) & (x < by_type<V>(88.8, 709.79));
    return either(
        top, [&] { return scaled_exp(x, 1, 0); }, [&] { return SleefFunction::general(x); });
  }
};

// Worst error: 0.89 ULP at -0x1.fa012ep+6 in float, and 0.94 at -0x1.ff401153b1406p+9 in double.
struct Exp2 : SLEEF(exp2, u10) {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    // Half the smallest subnormal, and the power past the largest number.
    return saturated(x, by_type<V>(-150, -1075), 0, by_type<V>(128, 1024));
  }

  template <class V>
  static PYOPS_INLINE Mask<V> underflows(V y, V x) {
    return (y == 0) | (rint(x) != x);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V rounded = x + kRounder<V>;
    const V r = x - (rounded - kRounder<V>);
    return {scale_normal(fma(polynomial(r, kExp2F32, kExp2F64), r, 1), rounded),
            abs(x) < by_type<V>(125, 1021)};
  }
};

// 2^(x log2(10)).
// Worst error: 0.76 ULP at -0x1.3113cep+5 in float, and 0.77 at -0x1.33ae46faa336fp+8 in double.
struct Exp10 : Vanishing<Function<1>> {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return saturated(x, by_type<V>(-46, -324), 0, by_type<V>(39, 309));
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const ExpStep<V> y = power(x);
    return {y.scaled_normal(y.mantissa()), abs(x) < by_type<V>(37.5, 307)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Edge<V> beyond = edge(x);
    const ExpStep<V> y = power(x);
    return select(beyond.known, beyond.value, y.scaled(y.mantissa()));
  }

 private:
  template <class V>
  static PYOPS_INLINE ExpStep<V> power(V x) {
    return exp2_of_product<V>(x, {high<V>(kLog2Of10), low<V>(kLog2Of10)});
  }
};

// expm1(x) = (2^k - 1) + 2^k expm1(r).
// Worst error: 0.86 ULP at 0x1.6186dp+6 in float, and 0.86 at 0x1.62065f87591c4p+9 in double.
struct Expm1 : NearlyLinear<SLEEF(expm1, u10)> {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {x * kInfinity<V>, ~(x <= kExpOverflows<V>)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    // exp(-40) is under half of the last place below 1.
    const ExpArgument<V> a(greater(x, -40));
    const HeadTail<V> e = expm1_reduced(a.r, a.r_tail());
    const V power = scale_normal(V(1), a.rounded);
    const HeadTail<V> base = exact_sum(power, -1);
    const HeadTail<V> y = precise_fma(power, e.head, base.head);
    return {(y.head + fma(power, e.tail, y.tail + base.tail)) | sign_of(x), x < kExpLimit<V>};
  }

  // SLEEF overflows early at one end, and reaches -1 a whole ULP early at the other.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either((x > 80) | (x < -15), [&] { return Exp::general(x) - 1; },
                  [&] { return SleefFunction::general(x); });
  }
};

}  // namespace pyops::PYOPS_BACKEND
