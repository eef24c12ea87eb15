// erfinv, erfcinv and ndtri, from piecewise polynomials.
#pragma once

#include "math/fitted/erfinv.h"
#include "math/log.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

// erfinv(a), given the distance 1 - a, and `from_centre`, which gives that distance less a centre
// exactly. The pieces shrink with the distance, as far as about 1/200. Nearer the pole they are in
// its logarithm.
template <class V, class FromCentre>
PYOPS_INLINE V inverse_error(V distance, FromCentre from_centre) {
  const PieceValue<V> piece = piece_of<ByType<V, ErfinvF32, ErfinvF64>>(distance, from_centre);
  const V y = kIsDouble<V> ? piece.value() : piece.precise().rounded();
  const Mask<V> outer = distance < by_type<V>(0.76 / 128, 1.13 / 256);
  if (PYOPS_LIKELY(!any(outer))) return y;
  const HeadTail<V> w = precise_log_of_any(distance);
  const auto from_key = [&](V key) PYOPS_INLINE_BODY { return (-w.head - key) - w.tail; };
  using Table = ByType<V, ErfinvTailF32, ErfinvTailF64>;
  return select(outer, piece_of<Table>(-w.rounded(), from_key).value(), y);
}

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
    const V y =
        inverse_error(distance, [&](V key) PYOPS_INLINE_BODY { return negative - (key - 1); });
    return {y | sign_of(x), distance > 0};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Partial<V> inside = fast(x);
    return select(inside.ordinary, inside.value, edge(x).value);
  }
};

// erfcinv(q) = erfinv(1 - q), and ndtri(p) = -sqrt(2) erfcinv(2 p). Both take the distance from the
// nearer end of their domain, which is exact.
template <bool kNormal>
struct InverseTail : Function<1> {
  static constexpr int kEnd = kNormal ? 1 : 2;

  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return (x == 0) | (x == kEnd);
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    const V side = kNormal ? x - 0.5f : 1 - x;
    return {side * select(pole(x), V(kInfinity<V>), kNan<V>), ~((x > 0) & (x < kEnd))};
  }

  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x) {
    const V q = kNormal ? x + x : x, distance = lesser(q, 2 - q);
    const V y = inverse_error(distance, [&](V key) PYOPS_INLINE_BODY { return distance - key; });
    // As in SciPy, erfcinv(1) is -0.
    const V sign = sign_of(q - 1);
    if constexpr (!kNormal) return {y | (sign ^ Lane<V>(-0.0)), distance > 0};
    return {fma(y, 2 * high<V>(kRootHalf), y * (2 * low<V>(kRootHalf))) | sign, distance > 0};
  }

  template <class V>
  static PYOPS_INLINE V general(V x) {
    const Partial<V> inside = fast(x);
    return select(inside.ordinary, inside.value, edge(x).value);
  }
};

using Erfcinv = InverseTail<false>;
using Ndtri = InverseTail<true>;

}  // namespace pyops::PYOPS_BACKEND
