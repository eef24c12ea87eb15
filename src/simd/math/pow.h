// pow(x, y) = 2^(y log2 |x|), negated for negative x and odd y. The exponent magnifies the error of
// the logarithm, which therefore needs ten more bits than the result, and is held in two parts.
// The fast path covers normal x and results that are real and normal.
#pragma once

#include "math/exp_steps.h"
#include "math/fitted/pow.h"
#include "math/short_power.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

// log2(x 2^shift). A table has a short c near the reciprocal of the mantissa m, so r = m c - 1 is
// exact, and log2(m) = log2(1 + r) - log2(c).
template <class V>
PYOPS_INLINE HeadTail<V> long_log2(V x, Same<V> shift = -0.0f) {
  const V m = mantissa<From::kThreeQuarters>(x);
  const Bits<V> step = bits_of(fma(m, by_type<V>(10.1, 42.25), kRounder<V>));
  const auto row = TableRows<ByType<V, LogStepsF32, LogStepsF64>, V>(step).template columns<0, 3>();
  const V r = fma(m, row[0], -1), whole = (exponent<From::kThreeQuarters>(x) + shift) + row[1];
  const HeadTail<V> slope = precise_fma(r, -high<V>(kInverseLn2) / 2, high<V>(kInverseLn2));
  const HeadTail<V> leading = precise_fma(r, slope.head, whole);
  // The small terms go in first, which spares the sum a rounding.
  const V small = slope.tail + by_type<V>(kPowLogF32[0], kPowLogF64[0]);
  V rest;
  if constexpr (kIsDouble<V>) {
    rest = fma(horner<1, 1>(r, kPowLogF64), r, small);
  } else {
    rest = fma(horner<1, 1>(r, kPowLogF32), r, small);
  }
  return exact_sum(leading.head, fma(r, rest, leading.tail + row[2]));
}

// Worst error: 0.84 ULP at 0x1.7ff534p-1, 0x1.30adacp+8 in float,
//   and 0.83 at 0x1.f72e5cec64411p-1, 0x1.3e8c67bd12ae6p+15 in double.
struct Pow : Vanishing<SLEEF(pow, u10)> {
  template <class T>
  static constexpr int kInFlight = sizeof(T) == 8 ? 4 : 2;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x, V) {
    return x == 0;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x, V y) {
    const Mask<V> nan = (is_nan(x) & (y != 0)) | (is_nan(y) & (x != 1));
    const Mask<V> zero = (bits_of(x) == 0) & (y > 0);
    return {select(nan, x + y, with_simple_powers(x, x, y)), nan | zero | is_simple(y)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x, V y) {
    const ExpStep<V> step = exp2_of_product(y, long_log2(abs(x)));
    Partial<V> result = {step.scaled_normal(step.mantissa()), abs(step.n) < by_type<V>(125, 1021)};
    const Mask<V> positive = is_positive_normal(x);
    if (PYOPS_LIKELY(all(positive & ~may_be_short(y)))) return result;
    result = {result.value | sign_of_power(x, y),
              result.ordinary & (positive | (is_positive_normal(-x) & (rint(y) == y)))};
    const Mask<V> is_short = is_short_exponent(y);
    if (!any(is_short)) return result;
    const Partial<V> product = short_power(x, y);
    return {
        select(is_short, product.value, result.value),
        (is_short & product.ordinary & (y != 0.5f) & (y != -1)) | (~is_short & result.ordinary)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    return with_simple_powers(any_power(x, y), x, y);
  }

  // An exact subnormal power needs a short exponent, and a short x unless that is between 0 and 2.
  // It is also the square of the power with half that exponent, which is normal.
  template <class V>
  static PYOPS_INLINE Mask<V> underflows(V power, V x, V y) {
    const Mask<V> short_x = ends_in_zeros(x, kFractionBits<V> / 2);
    const Mask<V> may_be_exact =
        is_tiny(power) & (power != 0) & (rint(y * 1024) == y * 1024) & (short_x | (abs(y - 1) < 1));
    if (!any(may_be_exact)) return x != 0;
    const V root = call_general<Pow>(abs(x), y * 0.5f) * 0x1p32f, square = root * root;
    const V slack = square * (4 * std::numeric_limits<Lane<V>>::epsilon());
    return (x != 0) & ~(may_be_exact & (abs(square - abs(power) * 0x1p64f) <= slack));
  }

 private:
  template <class V>
  static PYOPS_INLINE Mask<V> ends_in_zeros(V x, int count) {
    return (bits_of(x) & ((Unsigned<Lane<V>>(1) << count) - 1)) == 0;
  }

  template <class V>
  static PYOPS_INLINE Mask<V> may_be_short(V y) {
    return ends_in_zeros(y, kFractionBits<V> - 4);
  }

  template <class V>
  static PYOPS_INLINE Mask<V> is_simple(V y) {
    return (y == 2) | (y == 0.5f) | (y == -1);
  }

  // So that a scalar exponent, which has loops of its own for these, gives the same bits.
  template <class V>
  static PYOPS_INLINE V with_simple_powers(V power, V x, V y) {
    if (!any(may_be_short(y))) return power;
    power = select(y == 2, simple_power<4>(x), select(y == 1, simple_power<2>(x), power));
    if (any(y == 0.5f)) power = select(y == 0.5f, simple_power<1>(x), power);
    return any(y == -1) ? select(y == -1, simple_power<-2>(x), power) : power;
  }

  // In double, SLEEF's error passes 1 ULP toward the ends of the range, and before 3.8 it overflows
  // early.
  template <class V>
  static PYOPS_INLINE V any_power(V x, V y) {
    const auto sleef = [&] { return SleefFunction::general(x, y); };
    if constexpr (kIsDouble<V>) {
      // About |y log2(x)|, or above it.
      const V reach = abs(y) * (abs(exponent<From::kRootHalf>(abs(x))) + 0.5);
      if (!any((reach > 128) & (x != 0))) return sleef();
      const Mask<V> tiny = is_tiny(x);
      const V normal = abs(select(tiny, x * 0x1p64, x));
      const ExpStep<V> step = exp2_of_product(y, long_log2(normal, keep(tiny, V(-64))));
      const Mask<V> far = (reach > 128) & (abs(step.n) < 1082) & is_finite(x) &
                          ((x > 0) | ((x < 0) & (rint(y) == y)));
      return either(far, [&] { return step.scaled(step.mantissa()) | sign_of_power(x, y); }, sleef);
    } else {
      return sleef();
    }
  }

  // For positive x, or integer y.
  template <class V>
  static PYOPS_INLINE V sign_of_power(V x, V y) {
    return keep(rint(y * 0.5f) != y * 0.5f, sign_of(x));
  }
};

// Pow with the exponent kHalves / 2.
template <int kHalves>
struct SimplePower : Function<1> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return x == 0;
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V y = simple_power<kHalves>(x);
    if constexpr (kHalves == 4) return {y, is_positive_normal(y) | (x == 0)};
    return {y, kHalves == -2 ? is_normal(y) : kHalves == 1 ? x >= 0 : ~is_signalling(x)};
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {kHalves ? x + x : V(1), is_nan(x)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return simple_power<kHalves>(x);
  }

  template <class V>
  static PYOPS_INLINE Mask<V> underflows(V y, V x) {
    return Pow::underflows(y, x, V(kHalves * 0.5f));
  }
};

}  // namespace pyops::PYOPS_BACKEND
