// An exponential in steps of 1/8 of a power of two for float, and 1/16 for double, with a table of
// the steps. What is left of the argument is so small that its rounding errors hardly count. That
// suits an argument which is itself computed: that of pow, erfc or gamma, say.
#pragma once

#include "math/fitted/exp_steps.h"
#include "math/polynomial.h"

namespace pyops::PYOPS_BACKEND {

// 2^n (1 + excess), for the step n that is nearest a * b.
template <class V>
struct ExpStep {
  static constexpr int kPlaces = kIsDouble<V> ? 4 : 3;

  V rounded, n, excess;

  PYOPS_INLINE ExpStep(V a, Same<V> b)
      : rounded(fma(a, b, kRounder<V, kPlaces>)), n(rounded - kRounder<V, kPlaces>) {}

  // The result is this times 2^floor(n).
  PYOPS_INLINE V mantissa() const {
    const auto power = step();
    return power[0] + fma(power[0], excess, power[1]);
  }

  // The same for a multiple of the result.
  PYOPS_INLINE V mantissa(HeadTail<V> factor) const {
    const auto power = step();
    const HeadTail<V> y = exact_product(factor.head, power[0]);
    const V tail = fma(factor.tail, power[0], fma(factor.head, power[1], y.tail));
    return y.head + fma(y.head + tail, excess, tail);
  }

  // If the result is normal.
  PYOPS_INLINE V scaled_normal(V mantissa) const {
    return scale_normal<kPlaces>(mantissa, rounded);
  }
  PYOPS_INLINE V scaled(V mantissa) const { return scale(mantissa, floor(n)); }

 private:
  PYOPS_INLINE Entries<V, 2> step() const {
    using Table = ByType<V, PowersOfTwoF32, PowersOfTwoF64>;
    return TableRows<Table, V>(bits_of(rounded)).template columns<0, 2>();
  }
};

// exp(-a b) in double, for a product that is too large to round.
template <class V>
PYOPS_INLINE ExpStep<V> exp_of_minus_product(V a, V b) {
  ExpStep<V> step(a * b, -high<V>(kInverseLn2));
  const V r = fma(step.n, -low<V>(kShortLn2), fma(-a, b, step.n * -high<V>(kShortLn2)));
  step.excess = r * polynomial(r, kExpStepF64);
  return step;
}

// 2^(y * factor).
template <class V>
PYOPS_INLINE ExpStep<V> exp2_of_product(V y, HeadTail<V> factor) {
  ExpStep<V> step(y, factor.head);
  const V r = fma(y, factor.tail, fma(y, factor.head, -step.n));
  step.excess = r * polynomial(r, kExp2StepF32, kExp2StepF64);
  return step;
}

// exp(x), where the tail is within the last place of the head.
template <class V>
PYOPS_INLINE ExpStep<V> exp_of_sum(HeadTail<V> x) {
  ExpStep<V> step(x.head, high<V>(kInverseLn2));
  const V leading = fma(x.head, low<V>(kInverseLn2), fma(x.head, high<V>(kInverseLn2), -step.n));
  const V r = fma(x.tail, high<V>(kInverseLn2), leading);
  step.excess = r * polynomial(r, kExp2StepF32, kExp2StepF64);
  return step;
}

}  // namespace pyops::PYOPS_BACKEND
