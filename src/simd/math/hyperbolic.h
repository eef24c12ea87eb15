// sinh, cosh and tanh.
#pragma once

#include "math/exp.h"
#include "math/fitted/hyperbolic.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

// With |x| = k ln 2 + r, the addition formulas give sinh and cosh from those of r, which are
// polynomials, and those of k ln 2, which are 2^(k-1) -+ 2^(-k-1). The fast path covers the inputs
// for which both powers are normal.
template <bool kOdd, class Base>
struct SinhOrCosh : Base {
  template <class V>
  static constexpr Lane<V> kLimit = by_type<V>(86, 707);

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {(kOdd ? x : abs(x)) * kInfinity<V>, ~(abs(x) <= kExpOverflows<V> + 1)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const ExpArgument<V> a(abs(x));
    const V r = a.whole_r(), z = r * r;
    const V sinh_rest = fma(r * z, polynomial(z, kSinhF32, kSinhF64), a.r_tail());
    const V cosh_rest = z * polynomial(z, kCoshF32, kCoshF64);
    const V up = scale_normal(V(0.5f), a.rounded);
    // 1 / (4 up), with a minus sign for sinh.
    const V down = from_bits<V>(bits_of(V(kOdd ? -0.5f : 0.5f)) + bits_of(V(0.5f)) - bits_of(up));
    const HeadTail<V> value = exact_sum(up, down);
    const V slope = up - down;
    const Mask<V> ordinary = abs(x) < kLimit<V>;
    if constexpr (kOdd || kIsDouble<V>) {
      const HeadTail<V> y = precise_fma(slope, a.r, value.head);
      const V sum = y.head + fma(value.head, cosh_rest, fma(slope, sinh_rest, y.tail + value.tail));
      return {kOdd ? sum | sign_of(x) : sum, ordinary};
    } else {
      // This shorter sum could pass 1 ULP, but does so for no float.
      return {up + fma(slope, a.r, down + fma(slope, sinh_rest, value.head * cosh_rest)), ordinary};
    }
  }

  // SLEEF overflows early. Out there, both functions are exp(|x|) / 2.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either(
        abs(x) >= kLimit<V>, [&] { return scaled_exp(abs(x), kOdd ? sign_of(x) | 1 : V(1), -1); },
        [&] { return Base::general(x); });
  }
};

// Worst error: 0.93 ULP at 0x1.fe38bcp+2 in float, and 0.86 at 0x1.635832b7343ap-2 in double.
using Sinh = SinhOrCosh<true, IdentityNearZero<SLEEF(sinh, u10)>>;
// Worst error: 0.96 ULP at 0x1.21477cp+2 in float, and 0.91 at -0x1.25e5a4b179edbp+4 in double.
using Cosh = SinhOrCosh<false, SLEEF(cosh, u10)>;

// Float is a piecewise polynomial. For double, with |x| = k ln 2 / 2 + r and C = r coth(r),
//   tanh(|x|) = (m C + p r) / (p C + m r),   m = 2^k - 1,   p = 2^k + 1.
// x is clamped to where tanh rounds to 1, so only NaN is rare.
// Worst error: 0.84 ULP at 0x1.12b468p-2 in float, and 0.93 at -0x1.75a724e5721b6p-3 in double.
struct Tanh : IdentityNearZero<SLEEF(tanh, u10)> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    if constexpr (kIsDouble<V>) {
      const V a = lesser(abs(x), 20);
      // The offset keeps r above -1/6, which makes the first precise_fma exact for k = 1.
      const V rounded = fma(a - 0.008, 2 * high<V>(kInverseLn2), kRounder<V>);
      // The low part of ln 2 is left out. It is worth 0.41 ULP at most, for k = 1.
      const V r = fma(rounded - kRounder<V>, -0.5 * high<V>(kLn2), a), z = r * r;
      const V rest = z * polynomial(z, kCothF64);  // C - 1
      // Where p rounds, m follows it, which moves 2^k by too little to matter.
      const V p = scale_normal(V(1), rounded) + 1, m = p - 2;
      const HeadTail<V> n = precise_fma(p, r, m), d = precise_fma(m, r, p);
      const HeadTail<V> above = {n.head, fma(m, rest, n.tail)};
      const HeadTail<V> below = {d.head, fma(p, rest, d.tail)};
      return {quotient(above, below, above.rounded(), below.rounded()) | sign_of(x), x == x};
    } else {
      return {piece_at<TanhF32, TanhF32>(lesser(abs(x), 9.1f)).value() | sign_of(x), x == x};
    }
  }

  // SLEEF reaches 1 a whole ULP early.
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either(
        abs(x) > by_type<V>(8, 18),
        [&] { return (1 - 2 * call_general<Exp>(-2 * abs(x))) | sign_of(x); },
        [&] { return IdentityNearZero::general(x); });
  }
};

}  // namespace pyops::PYOPS_BACKEND
