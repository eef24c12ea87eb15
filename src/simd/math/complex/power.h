// pow(z, w) = exp(w log z). Small whole powers are products instead, and real powers of a positive
// number are the real function's, so that exact results stay exact.
#pragma once

#include "math/complex/algebra.h"
#include "math/complex/exponential.h"
#include "math/complex/logarithm.h"
#include "math/pow.h"

namespace pyops::PYOPS_BACKEND::cx {

struct Pow : Kernel<2> {
  template <class V>
  static PYOPS_INLINE Mask<V> is_real_power(Complex<V> z, Complex<V> w) {
    return (z.im == 0) & (z.re >= 0) & (w.im == 0);
  }

  // Each product adds an epsilon of error, which the bound has room for only where log z is not
  // small.
  template <class V>
  static PYOPS_INLINE Mask<V> is_whole_power(Complex<V> z, Complex<V> w) {
    const V most = select(rough_size<V>({z.re - 1, z.im}) > 0.75f, V(100), 3);
    return (w.im == 0) & (rint(w.re) == w.re) & (abs(w.re) <= most);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> by_squaring(Complex<V> z, V exponent, Mask<V> wanted) {
    Complex<V> y = {1, 0};
    for (V n = keep(wanted, abs(exponent)); any(n > 0); z = product(z, z)) {
      const V rest = floor(n * 0.5f);
      y = choose(n != rest + rest, product(y, z), y);
      n = rest;
    }
    return {choose(exponent < 0, Reciprocal::fast(y).value, y), wanted & is_roomy(rough_size(y))};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(Complex<V> z, Complex<V> w) {
    const Mask<V> positive = is_real_power(z, w), whole = is_whole_power(z, w) & ~positive;
    Partial<V> y = {z, whole};
    if (any(whole)) y = by_squaring(z, w.re, whole & all_finite(z));
    if (all(whole | positive)) return y;
    const Partial<V> log = Log::fast(z), power = Exp::fast(product(w, log.value));
    return {choose(whole, y.value, power.value),
            y.ordinary | (log.ordinary & power.ordinary & ~whole & ~positive)};
  }

  template <class V>
  static PYOPS_INLINE Complex<V> general(Complex<V> z, Complex<V> w) {
    const Mask<V> positive = is_real_power(z, w);
    Complex<V> y = z;
    if (!all(positive)) {
      Complex<V> exponent = in_general<Multiply>(w, in_general<Log>(z));
      // An angle too large to hold is as good as any other that large.
      exponent.im = select(all_finite(z) & all_finite(w),
                           clamp(exponent.im, -kLargest<V>, kLargest<V>), exponent.im);
      const V at_zero = keep(~(w.re > 0), V(kNan<V>));
      y = choose<V>(is_zero(z), {at_zero, at_zero}, in_general<Exp>(exponent));
    }
    if (any(positive)) {
      const V size = evaluate<real::Pow>(abs(z.re), w.re);
      y = choose<V>(positive, {size, select(is_nan(size), size, z.im ^ sign_of(w.re))}, y);
    }
    return choose<V>(is_zero(w), {1, 0}, y);
  }

  template <class V>
  static PYOPS_INLINE Mask<V> pole(Complex<V> z, Complex<V>) {
    return is_zero(z);
  }
};

}  // namespace pyops::PYOPS_BACKEND::cx
