// gamma and digamma, for every x with no scalar path. A negative x is reflected, through its exact
// distance r from the nearest integer.
#pragma once

#include "math/fitted/digamma.h"
#include "math/lgamma.h"
#include "math/pow.h"
#include "math/sinc.h"

namespace pyops::PYOPS_BACKEND {

// Both have poles at the integers up to 0. As in SciPy, only those at the zeros are infinite.
struct GammaPoles : Function<1> {
  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return x == 0;
  }

  // `y`, but for the poles, the x whose reciprocal is the result, and what is not finite.
  template <class V>
  static PYOPS_INLINE V with_edges(V y, V x, Lane<V> residue) {
    const Mask<V> tiny = abs(x) < 0x1p-70f, undefined = (x < 0) & (rint(x) == x);
    if (PYOPS_LIKELY(!any(tiny | undefined | ~is_finite(x)))) return y;
    return select(undefined, V(kNan<V>), select(tiny, residue / x, select(is_finite(x), y, x + x)));
  }
};

// With w = |x|, and G the gamma function of w, or of 1 + w for w under 1/2, the result is G or 1 /
// G over what is left: nothing, w, sin(pi x) / pi, or their product. The exponential magnifies the
// error of log(G), so Stirling's series takes pow's logarithm.
// Worst error: 0.97 ULP at -0x1.903ebep+3 in float, and 1.02 at -0x1.08f90a188b364p+7 in double.
struct Gamma : Vanishing<GammaPoles> {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    // Past this, every result has overflowed or vanished. In float, that is within the table.
    const V w = lesser(abs(x), by_type<V>(50, 200));
    const Mask<V> small = w < 0.5f, near = w < kLgammaTableEnd<V, true>, negative = x < 0;
    HeadTail<V> logarithm = {0, 0};
    if (!kIsDouble<V> || any(near)) logarithm = lgamma_piece<true>(w, keep(small, V(1)));
    if (kIsDouble<V> && !all(near)) logarithm = select(near, logarithm, stirling(w));
    const HeadTail<V> sum = exact_sum(logarithm.head, logarithm.tail);
    const ExpStep<V> step = exp_of_sum<V>({sum.head ^ sign_of(x), sum.tail ^ sign_of(x)});
    if (all((x >= 0.5f) & (x < by_type<V>(35, 171)))) return step.scaled_normal(step.mantissa());

    const V factor = select(small ^ negative, w, 1);
    HeadTail<V> below = {factor, 0};
    if (any(negative)) {
      const HeadTail<V> sine = sine_over_pi(abs(x)), product = exact_product(sine.head, -factor);
      below =
          select(negative, HeadTail<V>{product.head, fma(sine.tail, -factor, product.tail)}, below);
    }
    const V inverse = V(1) / below.head;
    const V excess = fma(-inverse, below.tail, fma(-inverse, below.head, 1));
    return with_edges(step.scaled(step.mantissa({inverse, inverse * excess})), x, 1);
  }

 private:
  // (w - 1/2) (log(w) - 1) + (log(2 pi) - 1) / 2 + P(1 / w^2) / w.
  template <class V>
  static PYOPS_INLINE HeadTail<V> stirling(V w) {
    const HeadTail<V> binary = long_log2(w), natural = exact_product(binary.head, high<V>(kLn2));
    const V tail = fma(binary.head, low<V>(kLn2), fma(binary.tail, high<V>(kLn2), natural.tail));
    const HeadTail<V> product = exact_product(w - 0.5f, natural.head - 1);
    const HeadTail<V> sum = exact_sum(product.head, high<V>(kStirling));
    const V rest = fma(w - 0.5f, tail, (product.tail + sum.tail) + low<V>(kStirling));
    return {sum.head, rest + stirling_series(w)};
  }
};

// With w = |x|, the core is digamma(w), or digamma(1 + w) for x under 1/2. Up to 123.9 that is the
// distance from digamma's positive zero times a piecewise polynomial, and then a logarithm less a
// series. From it goes 1 / x, or for negative x, pi cot(pi r) = 1 / r + r P(r^2).
// Worst error: 1.23 ULP at -0x1.1fe08ap+2 in float, and 1.29 at -0x1.80ba274588e0ap+0 in double.
struct Digamma : GammaPoles {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    const V w = abs(x), shift = keep(x < 0.5f, V(1));
    const Mask<V> near = w + shift < kLgammaTableEnd<V, true>;
    HeadTail<V> core = {0, 0};
    if (any(near)) core = from_table(w, shift);
    if (!all(near)) core = select(near, core, from_series(w, shift));
    if (all((x >= 0.5f) & (x <= kLargest<V>))) return core.rounded();

    const V r = x - rint(x), inverse = keep(x < 0.5f, V(1) / r);
    const HeadTail<V> sum = any_sum(core.head, -inverse);
    V tail = fma(-inverse, fma(-inverse, r, 1), sum.tail + core.tail);
    if (any(x < 0)) tail = fma(keep(x < 0, -r), polynomial(r * r, kCotPiF32, kCotPiF64), tail);
    return with_edges(sum.head + tail, x, -1);
  }

 private:
  template <class V>
  static PYOPS_INLINE HeadTail<V> from_table(V w, V shift) {
    const HeadTail<V> slope = shifted_piece<DigammaF32, DigammaF64>(w, shift).precise();
    const HeadTail<V> distance = any_sum(w, shift - high<V>(kDigammaZero));
    // Beside the zero, its low part is as large as the distance.
    const HeadTail<V> d = exact_sum(distance.head, distance.tail - low<V>(kDigammaZero));
    const HeadTail<V> y = exact_product(d.head, slope.head);
    return {y.head, fma(d.head, slope.tail, fma(d.tail, slope.rounded(), y.tail))};
  }

  // log(w) -+ 1 / (2 w) - z P(z), z = 1 / w^2.
  template <class V>
  static PYOPS_INLINE HeadTail<V> from_series(V w, V shift) {
    const V inverse = V(1) / lesser(w, 0x1p60f), z = inverse * inverse;
    const V series = fma(inverse, shift - 0.5f, -z * polynomial(z, kDigammaFarF32, kDigammaFarF64));
    const HeadTail<V> logarithm = precise_log(w);
    return {logarithm.head, logarithm.tail + series};
  }
};

}  // namespace pyops::PYOPS_BACKEND
