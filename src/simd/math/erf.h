// erf and erfc. A table has erfc(c) and its slope -D at steps c of 1/64 in float, and 1/128 in
// double. With t = a - c,
//   erfc(a) = erfc(c) - D t M,   M the mean of exp(-2 c s - s^2) for s from 0 to t.
// M is a short polynomial in c t and t^2, which does not wait for the table. In float the table
// covers every result. In double it ends at 6, and the asymptotic series takes over.
#pragma once

#include "math/exp_steps.h"
#include "math/fitted/erf.h"
#include "math/fitted/erfc_steps.h"
#include "math/piecewise.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
struct ErfcStep {
  static constexpr int kPlaces = kIsDouble<V> ? 7 : 6;
  static constexpr Lane<V> kEnd = by_type<V>(10.25, 6);
  // What the table's values must be multiplied by.
  static constexpr Lane<V> kUnit = by_type<V>(0x1p-64, 1);

  HeadTail<V> value, slope;
  V t, u, v;  // u = c t, and v = t^2.

  // `rounded` is c + kRounder<V, kPlaces>, for a c from 0 to kEnd.
  PYOPS_INLINE ErfcStep(V rounded, V from_centre)
      : t(from_centre), u(centre(rounded) * t), v(t * t) {
    using Table = ByType<V, ErfcStepsF32, ErfcStepsF64>;
    const auto row = TableRows<Table, V>(bits_of(rounded)).template columns<0, 4>();
    value = {row[0], row[1]};
    slope = {row[2], row[3]};
  }

  static PYOPS_INLINE ErfcStep at(V a) {
    const V rounded = a + kRounder<V, kPlaces>;
    return {rounded, a - centre(rounded)};
  }

  static PYOPS_INLINE ErfcStep at_product(V a, const Split& factor) {
    const V rounded = fma(a, high<V>(factor), kRounder<V, kPlaces>);
    return {rounded, fma(a, low<V>(factor), fma(a, high<V>(factor), -centre(rounded)))};
  }

  // In units of kUnit.
  PYOPS_INLINE V erfc() const {
    V in_v = polynomial(u, kErfcMean1F32, kErfcMean1F64);
    if constexpr (kIsDouble<V>) in_v = fma(v, polynomial(u, kErfcMean2F64), in_v);
    const V excess = fma(u, polynomial(u, kErfcMean0F32, kErfcMean0F64), v * in_v);
    return value.head + fma(-slope.head, fma(t, excess, t), value.tail);
  }

  // In double. Near 0, D t is most of the result, so it is rounded only with the sum.
  PYOPS_INLINE V erf() const {
    const V in_v = fma(v, polynomial(u, kErfMean2F64), polynomial(u, kErfMean1F64));
    const V excess = fma(u, polynomial(u, kErfMean0F64), v * in_v);
    const HeadTail<V> base = exact_sum(V(1), -value.head);
    const V small = fma(slope.tail, t, base.tail - value.tail);
    return base.head + fma(slope.head, t, fma(slope.head * t, excess, small));
  }

 private:
  static PYOPS_INLINE V centre(V rounded) { return rounded - kRounder<V, kPlaces>; }
};

// In double, exp(-a b) (1 + z P(z)) factor / a with z = 1 / (a b): that is erfc(sqrt(a b)) times
// factor sqrt(pi b / a), where a b is 36 or more.
template <class V>
struct FarErfc {
  ExpStep<V> power;
  V mantissa;

  PYOPS_INLINE FarErfc(V a, Lane<V> b_over_a, const Split& factor)
      : power(exp_of_minus_product(a, a * b_over_a)) {
    const V inverse = V(1) / a, z = inverse * (1 / b_over_a) * inverse;
    const V head = inverse * high<V>(factor);
    const V tail = (fma(-head, a, high<V>(factor)) + low<V>(factor)) * inverse;
    mantissa = power.mantissa({head, fma(head * z, polynomial(z, kErfcFarF64), tail)});
  }
};

// For erfc(a / sqrt(2)): where the table ends, and where even a times it rounds to 0.
template <class V>
constexpr Lane<V> kNormalTailEnd = by_type<V>(14.49, 8.48);
template <class V>
constexpr Lane<V> kNormalTailVanishes = by_type<V>(14.49, 39);

// `y`, which is ndtr(x) or x times that, with the lanes below the table's end put right. It vouches
// for those that do not underflow.
template <bool kTimesX, class V>
PYOPS_INLINE Partial<V> with_far_normal_tail(V y, V x) {
  if constexpr (kIsDouble<V>) {
    const Mask<V> near = x >= -kNormalTailEnd<V>;
    if (PYOPS_LIKELY(all(near))) return {y, near};
    const V a = lesser(-x, kNormalTailVanishes<V>);
    const FarErfc<V> far(a, 0.5, kInverseRootTwoPi);
    return {select(near, y, far.power.scaled(kTimesX ? far.mantissa * -a : far.mantissa)), x > -37};
  } else {
    return {y, x > (kTimesX ? -13 : -12.9f)};
  }
}

// Float is a piecewise polynomial. x is clamped to where erf rounds to 1, so only NaN is rare.
// Worst error: 0.85 ULP at 0x1.0f544p-2 in float, and 0.79 at 0x1.7ffd5ff7ac562p-7 in double.
struct Erf : NearlyLinear<SLEEF(erf, u10)> {
  template <class T>
  static constexpr int kInFlight = in_flight(1, 2);

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = lesser(abs(x), by_type<V>(3.93, 6));
    if constexpr (kIsDouble<V>) {
      return {ErfcStep<V>::at(a).erf() | sign_of(x), x == x};
    } else {
      return {piece_at<ErfF32, ErfF32>(a).value() | sign_of(x), x == x};
    }
  }

  // SLEEF 3.5.1 passes 1 ULP near the subnormals.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either((abs(x) < by_type<V>(0x1p-100, 0x1p-960)) & (x != 0),
                  [&] { return fast(x).value; }, [&] { return SleefFunction::general(x); });
  }
};

// erfc(-a) = 2 - erfc(a). The fast path serves every number, but leaves it to `general` to vouch
// for those that underflow.
// Worst error: 0.88 ULP at 0x1.1dbfcep+3 in float, and 0.79 at 0x1.a8b2717d3fap+4 in double.
struct Erfc : Vanishing<Function<1>> {
  template <class V>
  static constexpr Lane<V> kVanishes = by_type<V>(10.1, 27.3);

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {keep(is_nan(x), x + x), ~(x < kVanishes<V>)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    using Step = ErfcStep<V>;
    const V tail = Step::at(lesser(abs(x), Step::kEnd)).erfc();
    const Mask<V> negative = has_sign_bit(x);
    const V y =
        fma(tail, select(negative, V(-Step::kUnit), Step::kUnit), select(negative, V(2), 0));
    if constexpr (kIsDouble<V>) {
      const Mask<V> near = x <= Step::kEnd;
      if (PYOPS_LIKELY(all(near))) return {y, near};
      const FarErfc<V> far(lesser(x, kVanishes<V>), 1, kInverseRootPi);
      return {select(near, y, far.power.scaled(far.mantissa)), x < 26.5};
    } else {
      return {y, x < 9.19f};
    }
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return select(is_nan(x), x + x, fast(x).value);
  }
};

}  // namespace pyops::PYOPS_BACKEND
