// logit, and the products with a logarithm that likelihoods and entropies are made of.
#pragma once

#include "math/exp.h"
#include "math/log.h"

namespace pyops::PYOPS_BACKEND {

// With q = 2^k (1 - p) near p, logit(p) = k ln 2 + 2 atanh(s), where s = (p - q) / (p + q).
// The fast path covers p from four times the least normal number on.
// Worst error: 1.80 ULP at 0x1.a94426p-2 in float, and 1.85 at 0x1.a646735a9b8a3p-2 in double.
struct Logit : Function<1> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V p) {
    return (p == 0) | (p == 1);
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V p) {
    return {(p - 0.5f) * select(pole(p), V(kInfinity<V>), kNan<V>), ~((p > 0) & (p < 1))};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V p) {
    const HeadTail<V> rest = exact_sum(V(1), -p);
    // The difference of the bits is near the logarithm of the ratio.
    const V ratio = from_bits<V>(bits_of(p) - bits_of(rest.head) + bits_of(V(1)));
    const V k = exponent<From::kThreeQuarters>(ratio);
    const V power = with_exponent_of<From::kThreeQuarters>(ratio, 1), q = power * rest.head;
    const V s = fma(-power, rest.tail, p - q) / (p + q), z = s * s;
    const V small = fma(s * z, polynomial(z, kLogOddF32, kLogOddF64), k * low<V>(kShortLn2));
    return {fma(k, high<V>(kShortLn2), fma(s, 2, small)), (p > kLeast<V>)&(p < 1)};
  }

  template <class V>
  static PYOPS_INLINE V general(V p) {
    const Edge<V> beyond = edge(p);
    const V inside =
        either(p > kLeast<V>, [&] { return fast(p).value; }, [&] { return call_general<Log>(p); });
    return select(beyond.known, beyond.value, inside);
  }

 private:
  template <class V>
  static constexpr Lane<V> kLeast = 4 * kSmallestNormal<V>;
};

// x Logarithm(y), and 0 where x is 0 and y is a number. The fast path covers the normal results of
// the logarithm's own, and the zeros that counts are full of.
template <class Logarithm>
struct TimesLog : Function<2> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V, V y) {
    return Logarithm::pole(y);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x, V y) {
    const Partial<V> logarithm = Logarithm::fast(y);
    const V product = x * logarithm.value;
    return {keep(x != 0, product), logarithm.ordinary & (is_normal(product) | (x == 0))};
  }

  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    return keep((x != 0) | is_nan(y), x * evaluate<Logarithm>(y));
  }
};

// Worst error: 2.12 ULP at 0x1.e98ec2p-24, 0x1.67d44cp-2 in float,
//   and 1.77 at 0x1.eff4113503e4ep-12, 0x1.6e0f891986ac5p-2 in double.
using Xlogy = TimesLog<Log>;
// Worst error: 1.86 ULP at 0x1.ee18ecp+1, -0x1.48a594p-1 in float,
//   and 1.76 at 0x1.fda58233785a9p+1, 0x1.4d6342d02e739p-1 in double.
using Xlog1py = TimesLog<Log1p>;

// -x log(x): 0 at 0, and minus infinity below.
// Worst error: 1.64 ULP at 0x1.bdacp+0 in float, and 1.62 at 0x1.c0cd3aa077abfp+0 in double.
struct Entr : Function<1> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return x < 0;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {select(is_nan(x), x + x, keep(x != 0, V(-kInfinity<V>))), ~(x > 0)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const Mask<V> moderate = (x >= kSmallestNormal<V>)&(x < kLargest<V> / 1024);
    return {keep(x != 0, -x * Log::fast(x).value), moderate | (x == 0)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Edge<V> beyond = edge(x);
    return select(beyond.known, beyond.value, -x * evaluate<Log>(x));
  }
};

// x log(x / y). The quotient's rounding error is kept, since near 1 that is much of the logarithm.
// The fast path covers an x of 0, and the operands for which that error cannot underflow. `general`
// divides the mantissas, whose quotient cannot leave the range.
// Worst error: 1.56 ULP at 0x1.f7c87ep+1, 0x1.bc2feap+1 in float,
//   and 1.63 at 0x1.f692e430cfd78p-1, 0x1.d79fefdf3315ep-1 in double.
struct RelEntr : Function<2> {
  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x, V y) {
    return (x < 0) | (y <= 0);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x, V y) {
    constexpr Lane<V> kReach = by_type<V>(0x1p76, 0x1p900);
    const V q = x / y, inside = x * log_of_sum<V>({q, fma(-q, y, x) / y}).rounded();
    const Mask<V> moderate = (x > 1 / kReach) & (q > 1 / kReach) & (x + q < kReach);
    return {keep(moderate, inside), moderate | ((x == 0) & (y >= 0))};
  }

  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    const Binade<V> above(x), below(y);
    const V q = above.mantissa / below.mantissa;
    const V tail = fma(-q, below.mantissa, above.mantissa) / below.mantissa;
    const V inside = x * log_of_sum<V>({q, tail}, above.exponent - below.exponent).rounded();
    if (PYOPS_LIKELY(all(is_positive_normal(x) & is_positive_normal(y)))) return inside;
    const V positive = select(is_finite(x) & is_finite(y), inside, x - y);
    const V other = keep((x != 0) | (y < 0), V(kInfinity<V>));
    return select(is_nan(x) | is_nan(y), x + y, select((x > 0) & (y > 0), positive, other));
  }
};

// expm1(x) / x. The fast path covers the x whose exponential is finite and whose reciprocal is
// normal.
// Worst error: 1.50 ULP at -0x1.0040a2p-14 in float, and 1.50 at -0x1.001ff90218ca1p-29 in double.
struct Exprel : Function<1> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    return {select(x == 0, V(1), Expm1::fast(x).value / x), (x < kExpLimit<V>)&(x > -0x1p120f)};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const auto large = [&] {
      const V clamped = lesser(x, by_type<V>(100, 720));
      const ExpStep<V> step = exp_of_sum<V>({clamped, 0});
      return step.scaled(step.mantissa() / clamped);
    };
    return either(x > 80, large, [&] { return select(x == 0, V(1), evaluate<Expm1>(x) / x); });
  }
};

}  // namespace pyops::PYOPS_BACKEND
