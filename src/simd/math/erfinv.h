// erfinv, from piecewise polynomials.
#pragma once

#include "math/fitted/erfinv.h"
#include "math/log.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

// The pieces shrink with 1 - |x|, as far as about 1/200. Nearer the poles they are in -log(1 -
// |x|).
struct Erfinv : NearlyLinear<Function<1>> {
  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return abs(x) == 1;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {x * select(pole(x), V(kInfinity<V>), kNan<V>), ~(abs(x) < 1)};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V negative = x | Lane<V>(-0.0), distance = negative + 1;
    const PieceValue<V> piece = piece_at<ErfinvF32, ErfinvF64>(negative);
    V y = kIsDouble<V> ? piece.value() : piece.precise().rounded();
    const Mask<V> outer = distance < by_type<V>(0.76 / 128, 1.13 / 256);
    if (!PYOPS_LIKELY(!any(outer))) {
      const HeadTail<V> w = precise_log(distance);
      const auto from_centre = [&](V key) PYOPS_INLINE_BODY { return (-w.head - key) - w.tail; };
      using Table = ByType<V, ErfinvTailF32, ErfinvTailF64>;
      y = select(outer, piece_of<Table>(-w.rounded(), from_centre).value(), y);
    }
    return {y | sign_of(x), distance > 0};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Partial<V> inside = fast(x);
    return select(inside.ordinary, inside.value, edge(x).value);
  }
};

}  // namespace pyops::PYOPS_BACKEND
