// sigmoid, silu, softplus, log_expit and gelu, each accurate in its far tail too.
#pragma once

#include "math/erf.h"
#include "math/exp.h"
#include "math/log.h"

namespace pyops::PYOPS_BACKEND {

// Where exp(x) is near 2^digits, it and the sum each round by half a place, and the reciprocal is
// then 2.5 ULP off: right at sigmoid's bound. Every float has been tried; doubles cannot be, so
// their fast path has the smaller of 1 and 2^k go in before the first rounding.
template <class V>
PYOPS_INLINE V one_plus_exp(V x) {
  if constexpr (kIsDouble<V>) {
    const ExpArgument<V> a(x);
    const V r = a.whole_r(), power = scale_normal(V(1), a.rounded);
    return greater(power, 1) + fma(exp_slope(r), r * power, lesser(power, 1));
  } else {
    return Exp::fast(x).value + 1;
  }
}

// n / (1 + exp(-x)), where n is 1 or x. Before exp(-x) overflows, that is just n exp(x).
template <bool kTimesX>
struct Logistic : Vanishing<Function<1>> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return vanished(x, by_type<V>(-110, -752), kTimesX ? -0.0f : 0);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    return {(kTimesX ? x : V(1)) / one_plus_exp(-lesser(x, 80)), x > -kExpLimit<V>};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const V n = kTimesX ? maximum(x, -1000) : V(1);
    return either(
        x < -80, [&] { return scaled_exp(x, n, 0); },
        [&] { return n / (evaluate<Exp>(-clamp(x, -80, 80)) + 1); });
  }
};

// Worst error: 2.48 ULP at -0x1.0a2bd8p+4 in float, and 2.00 at -0x1.314281e80199dp-23 in double.
using Sigmoid = Logistic<false>;
// Worst error: 2.39 ULP at -0x1.0af4e2p+4 in float, and 2.00 at -0x1.ff4002e0569c9p-43 in double.
using Silu = Logistic<true>;

// max(x, 0) + log1p(exp(-|x|)).
// Worst error: 1.65 ULP at -0x1.d3e58cp-2 in float, and 1.69 at -0x1.bc91681c2bb71p-2 in double.
struct Softplus : Vanishing<Function<1>> {
  template <class T>
  static constexpr int kInFlight = 4;

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return vanished(x, kExpVanishes<V>, 0);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V e = Exp::fast(lesser(x, greater(-x, -40))).value;
    return {greater(x, 0) + natural_log(Log1pArgument<V>(e), kLog1pF32), x > -kExpLimit<V>};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return greater(x, 0) + evaluate<Log1p>(evaluate<Exp>(-abs(x)));
  }
};

// -softplus(-x).
// Worst error: 1.65 ULP at 0x1.d3e58cp-2 in float, and 1.69 at 0x1.c5c0129c4d83p-2 in double.
struct LogExpit : Softplus {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    const Edge<V> mirrored = Softplus::edge(-x);
    return {-mirrored.value, mirrored.known};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const Partial<V> mirrored = Softplus::fast(-x);
    return {-mirrored.value, mirrored.ordinary};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return -call_general<Softplus>(-x);
  }
};

// With a = |x|, gelu(x) = max(x, 0) - a erfc(a / sqrt(2)) / 2. The fast path serves every number,
// but leaves it to `general` to vouch for those that underflow.
// Worst error: 1.59 ULP at -0x1.9e062p+3 in float, and 1.55 at -0x1.eb465993e551p+1 in double.
struct Gelu : NearlyLinear<Vanishing<Function<1>>> {
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return vanished(x, -kNormalTailVanishes<V>, -0.0f);
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V a = lesser(abs(x), kNormalTailEnd<V>);
    const V tail = a * ErfcStep<V>::at_product(a, kRootHalf).erfc();
    const V y = fma(tail, -ErfcStep<V>::kUnit / 2, greater(x, 0)) | sign_of(x);
    return with_far_normal_tail<true>(y, x);
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    return select(is_nan(x), x + x, fast(x).value);
  }
};

}  // namespace pyops::PYOPS_BACKEND
