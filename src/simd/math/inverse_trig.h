// asin, acos, atan and atan2. Each is a multiple of pi / 4, plus or minus an odd polynomial of an
// argument up to 1/2. The argument's own rounding error is carried along.
#pragma once

#include "math/fitted/inverse_trig.h"
#include "math/polynomial.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

// eighths * pi / 4 + factor * angle, where `factor` is 1 or 2, of either sign.
template <class V>
PYOPS_INLINE V turned(V eighths, V factor, HeadTail<V> angle) {
  const HeadTail<V> y = precise_fma(factor, angle.head, eighths * high<V>(kShortQuarterPi));
  return y.head + fma(factor, angle.tail, fma(eighths, low<V>(kShortQuarterPi), y.tail));
}

// Up to a = 1/2, asin(a) is a polynomial. Above, acos(a) = 2 asin(sqrt((1 - a) / 2)). Either angle
// is s + s z P(z) + s_tail.
template <class V>
struct Arcsine {
  V z, root, root_tail;
  Mask<V> large;

  explicit PYOPS_INLINE Arcsine(V a) {
    const V gap = 1 - a, square = gap + gap;
    z = lesser(a * a, gap * 0.5f);
    root = sqrt(square);
    root_tail = fma(-root, root, square) * rough_half_inverse(root);
    large = a > 0.5f;
  }

  // base - (s + s z P(z)) + small.
  PYOPS_INLINE V from(V base, V s, V small) const {
    const V head = base - s;
    return head + fma(-(s * z), polynomial(z, kAsinF32, kAsinF64), ((base - head) - s) + small);
  }
};

template <class Base>
struct NanBeyondOne : Base {
  template <class T>
  static constexpr int kInFlight = in_flight(1, 2);

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {select(is_nan(x), x + x, kNan<V>), ~(abs(x) <= 1)};
  }
};

// Worst error: 0.70 ULP at 0x1.0ed4cap-1 in float, and 0.77 at 0x1.03908749ce124p-1 in double.
struct Asin : NearlyLinear<NanBeyondOne<SLEEF(asin, u10)>> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = abs(x);
    const Arcsine<V> r(a);
    // The small angles come out negated.
    const V y = r.from(keep(r.large, V(high<V>(kHalfPi))), select(r.large, r.root, a),
                       keep(r.large, low<V>(kHalfPi) - r.root_tail));
    return {copysign(y, x), a <= 1};
  }
};

// Worst error: 0.68 ULP at 0x1.164fa2p-1 in float, and 0.74 at 0x1.1fc2bba4fbf21p-1 in double.
struct Acos : NanBeyondOne<SLEEF(acos, u10)> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = abs(x);
    const Arcsine<V> r(a);
    // The angle is taken from 0, pi / 2 or pi.
    const V sign = ~x & Lane<V>(-0.0), quarters = keep(r.large, sign | 1) + 1;
    const V small = fma(quarters, low<V>(kHalfPi), -keep(r.large, r.root_tail ^ sign));
    return {r.from(quarters * high<V>(kHalfPi), select(r.large, r.root ^ sign, x), small), a <= 1};
  }
};

// The angle of the point (x, y) in the first quadrant, as eighths * pi / 4 + sign * rest.
// With n the smaller and d the larger: atan(n / d) = pi / 4 + atan((n - d) / (n + d)), whose
// numerator is exact from n = d / 2 on.
template <class V>
struct Octant {
  V eighths, sign;
  HeadTail<V> rest;

  PYOPS_INLINE Octant(V y, V x) {
    const V n = lesser(y, x), d = greater(y, x);
    const Mask<V> diagonal = n + n > d;
    const V above = n - keep(diagonal, d);
    const HeadTail<V> below = exact_sum(d, keep(diagonal, n));
    const V inverse = V(1) / below.head, t = above * inverse, z = t * t;
    const V t_tail = fma(-t, below.tail, fma(-t, below.head, above)) * inverse;
    rest = {t, fma(t * z, polynomial(z, kAtanF32, kAtanF64), fma(-z, t_tail, t_tail))};
    sign = sign_of(x - y) | 1;
    eighths = keep(~diagonal, -sign) + 1;
  }
};

// Between these, neither the reciprocal nor the residual of the division leaves the normal range.
template <class V>
constexpr Lane<V> kAtanHuge = by_type<V>(0x1p100, 0x1p960);

// Where SLEEF passes 1 ULP, if it has no FMA.
template <class V>
PYOPS_INLINE Mask<V> is_near_diagonal(V y, V x) {
  return abs(abs(y) - abs(x)) < abs(x) * 0.125f;
}

// From a = 0.6 to 2, atan(a) = pi / 4 + atan((a - 1) / (a + 1)), and then pi / 2 + atan(-1 / a).
// Those quotients are small enough beside the result for their rounding to be left as it is.
// Worst error: 0.91 ULP at 0x1.8aa64ep+0 in float, and 0.91 at 0x1.8d00ad4aeeab3p+0 in double.
struct Atan : NearlyLinear<SLEEF(atan, u10)> {
  template <class T>
  static constexpr int kInFlight = in_flight(4, 2);

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = abs(x), sine = keep(a > 0.6f, V(1)), cosine = keep(a < 2, V(1));
    const V t = fma(a, cosine, -sine) / fma(a, sine, cosine), z = t * t;
    const V eighths = (sine + 1) - cosine, small = eighths * low<V>(kShortQuarterPi);
    const V angle = t + fma(t * z, polynomial(z, kWideAtanF32, kWideAtanF64), small);
    return {fma(eighths, high<V>(kShortQuarterPi), angle) | sign_of(x), a < kAtanHuge<V>};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    if constexpr (kFastFma) return SleefFunction::general(x);
    return either(
        is_near_diagonal(x, V(1)), [&] { return fast(x).value; },
        [&] { return SleefFunction::general(x); });
  }
};

// Worst error: 0.97 ULP at -0x1.89dp+121, 0x1.894ee8p+121 in float,
//   and 0.83 at -0x1.522d447bf169ep+1014, 0x1.51e131e6eea88p+1018 in double.
struct Atan2 : Vanishing<SLEEF(atan2, u10)> {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V y, V x) {
    return {y + x, is_nan(y) | is_nan(x)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V y, V x) {
    const V a = abs(y), b = abs(x);
    const Octant<V> o(a, b);
    // To the left of the axis, the angle is pi less that of the mirror image.
    const V eighths = ((o.eighths - 2) ^ sign_of(x)) + 2;
    // Past this, the angle is normal too.
    const V least = fma(b, 2 * kSmallestNormal<V>, 1 / kAtanHuge<V>);
    return {turned(eighths, o.sign ^ sign_of(x), o.rest) | sign_of(y),
            (a + b < kAtanHuge<V>)&((a > least) | ((a == 0) & (b > least)))};
  }

  template <class V>
  static PYOPS_INLINE V general(V y, V x) {
    const auto sleef = [&] {
      // It also passes 1 ULP as the angle nears the subnormals. There that is just the quotient.
      return either(
          abs(y) * 0x1p30f < x, [&] { return y / x; },
          [&] { return SleefFunction::general(y, x); });
    };
    if constexpr (kFastFma) return sleef();
    constexpr Lane<V> kPower = by_type<V>(0x1p64, 0x1p512);
    const V factor = select(abs(x) > 1, V(1 / kPower), kPower);
    return either(
        is_near_diagonal(y, x), [&] { return fast(y * factor, x * factor).value; }, sleef);
  }
};

}  // namespace pyops::PYOPS_BACKEND
