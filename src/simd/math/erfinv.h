// erfinv, erfcinv and ndtri, from piecewise polynomials.
#pragma once

#include "math/fitted/erfinv.h"
#include "math/log.h"
#include "math/piecewise.h"

namespace pyops::PYOPS_BACKEND {

// `y`, with the lanes near a pole put right. Few are, so each register decides for itself.
template <class V>
PYOPS_INLINE V with_inverse_error_tail(V y, V distance) {
  if constexpr (kIsPair<V>) {
    return {with_inverse_error_tail(y.lo, distance.lo), with_inverse_error_tail(y.hi, distance.hi)};
  } else {
    const Mask<V> outer = distance < by_type<V>(0.76 / 128, 1.13 / 256);
    if (PYOPS_LIKELY(!any(outer))) return y;
    const HeadTail<V> w = precise_log_of_any(distance);
    const auto from_centre = [&](V key) PYOPS_INLINE_BODY { return (-w.head - key) - w.tail; };
    using Table = ByType<V, ErfinvTailF32, ErfinvTailF64>;
    return select(outer, piece_of<Table>(-w.rounded(), from_centre).value(), y);
  }
}

// erfinv(a), given the distance 1 - a, and `from_centre`, which gives that distance less a centre
// exactly. The pieces shrink with the distance, as far as about 1/200. Nearer the pole they are in
// its logarithm.
template <class V, class FromCentre>
PYOPS_INLINE V inverse_error(V distance, FromCentre from_centre) {
  const PieceValue<V> piece = piece_of<ByType<V, ErfinvF32, ErfinvF64>>(distance, from_centre);
  return with_inverse_error_tail(kIsDouble<V> ? piece.value() : piece.precise().rounded(),
                                 distance);
}

// Worst error: 0.81 ULP at 0x1.209e4ap-124 in float,
//   and 0.78 at -0x1.1cc8391d42924p-1020 in double.
struct Erfinv : PolesAtOne<NearlyLinear<Function<1>>> {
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

// Worst error: 0.78 ULP at 0x1.7b1176p-1 in float, and 0.76 at 0x1.129745d4a363ep+0 in double.
using Erfcinv = InverseTail<false>;
// Worst error: 1.39 ULP at 0x1.d58c64p-2 in float, and 1.56 at 0x1.d53df35ef3707p-2 in double.
using Ndtri = InverseTail<true>;

}  // namespace pyops::PYOPS_BACKEND
