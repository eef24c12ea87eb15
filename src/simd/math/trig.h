// sin, cos and tan. |x| = n pi / 2 + r, with pi / 2 held in three parts so that cancellation leaves
// enough bits, and r in two. The fast paths cover |x| < 2^20 in float and 2^47 in double: past
// those, a fourth part would count.
#pragma once

#include "math/fitted/trig.h"
#include "math/polynomial.h"
#include "math/sleef.h"

namespace pyops::PYOPS_BACKEND {

template <class V>
PYOPS_INLINE Mask<V> is_ordinary_angle(V x) {
  return abs(x) < by_type<V>(0x1p20, 0x1p47);
}

// Bit kBit of the integer in `rounded`, moved to the sign. For bit 0, the other bits are clear.
template <int kBit, class V>
PYOPS_INLINE V bit_as_sign(V rounded) {
  return from_bits<V>(bits_of(rounded) << (kSignShift<V> - kBit));
}

template <class V>
struct Quadrant {
  V rounded;  // n + kRounder.
  V r, r_tail;
  V z;  // r^2

  explicit PYOPS_INLINE Quadrant(V x) {
    rounded = fma(abs(x), 2 * high<V>(kInversePi), kRounder<V>);
    const V n = rounded - kRounder<V>, first = fma(n, -high<V>(kHalfPi), abs(x));
    // The product is rounded before the subtraction, which makes first - r exact.
    r = first - n * low<V>(kHalfPi);
    r_tail =
        fma(n, -by_type<V>(kHalfPiRest[0], kHalfPiRest[1]), fma(n, -low<V>(kHalfPi), first - r));
    z = r * r;
  }

  PYOPS_INLINE V sine() const { return r + fma(r * z, polynomial(z, kSinF32, kSinF64), r_tail); }
  PYOPS_INLINE V cosine() const {
    return fma(fma(r, r, (r + r) * r_tail), polynomial(z, kCosF32, kCosF64), 1);
  }

  PYOPS_INLINE V by_parity(V even, V odd) const {
    return select(has_sign_bit(bit_as_sign<0>(rounded)), odd, even);
  }
};

// In double, SLEEF is thousands of ULP off beside multiples of pi / 2 from 2^31 to 1e14. Only a
// back end with no fast paths would send it those.
template <class F, class Base>
struct Periodic : Base {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    if constexpr (kFastFma || !kIsDouble<V>) return Base::general(x);
    return either((abs(x) > 0x1p28) & is_ordinary_angle(x), [&] { return F::fast(x).value; },
                  [&] { return Base::general(x); });
  }
};

// Worst error: 0.90 ULP at 0x1.ad4f38p+19 in float, and 0.91 at 0x1.242d5601134c2p+6 in double.
struct Sin : Periodic<Sin, NearlyLinear<SLEEF(sin, u10)>> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const Quadrant<V> q(x);
    return {q.by_parity(q.sine(), q.cosine()) ^ sign_of(bit_as_sign<1>(q.rounded) ^ x),
            is_ordinary_angle(x)};
  }
};

// Worst error: 0.91 ULP at 0x1.b0a92cp+17 in float, and 0.91 at -0x1.caabef5a808cp+5 in double.
struct Cos : Periodic<Cos, SLEEF(cos, u10)> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const Quadrant<V> q(x);
    return {q.by_parity(q.cosine(), q.sine()) ^ sign_of(bit_as_sign<1>(q.rounded + 1)),
            is_ordinary_angle(x)};
  }
};

// Sin and Cos in one loop, where the compiler shares what they have in common.
struct Sincos;

// With C = r cot(r), tan(|x|) is r / C in an even quadrant, and -C / r in an odd one.
// Worst error: 0.94 ULP at 0x1.ea0b06p+75 in float, and 0.78 at -0x1.7cea3bb09f285p+8 in double.
struct Tan : Periodic<Tan, IdentityNearZero<SLEEF(tan, u10)>> {
  template <class T>
  static constexpr int kInFlight = in_flight(sizeof(T) == 8 ? 4 : 2, 4);

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const Quadrant<V> q(x);
    const V p = polynomial(q.z, kCotF32, kCotF64),
            z_tail = fma(q.r + q.r, q.r_tail, fma(q.r, q.r, -q.z));
    HeadTail<V> c = precise_fma(q.z, p, 1);
    c.tail = fma(z_tail, p, c.tail);
    const HeadTail<V> n = {q.by_parity(q.r, c.head), q.by_parity(q.r_tail, c.tail)};
    const HeadTail<V> d = {q.by_parity(c.head, q.r), q.by_parity(c.tail, q.r_tail)};
    const V y = quotient(n, d, n.head, q.by_parity(c.head, q.r + q.r_tail));
    return {y ^ bit_as_sign<0>(q.rounded) ^ sign_of(x), is_ordinary_angle(x)};
  }
};

}  // namespace pyops::PYOPS_BACKEND
