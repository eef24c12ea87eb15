// log(exp(x) + exp(y)) = m + log1p(exp(d)), with m the greater operand and d = -|x - y|. The fast
// path covers all finite operands but those whose exp(d) is subnormal and yet counts beside m.
#pragma once

#include "math/exp.h"
#include "math/log.h"

namespace pyops::PYOPS_BACKEND {

// Worst error: 1.69 ULP at -0x1.3fabbap+1, -0x1.7043ccp+1 in float,
//   and 1.74 at -0x1.4cd670c65d424p+1, -0x1.198199156ff4dp+1 in double.
struct Logaddexp : Function<2> {
  template <class V>
  static PYOPS_INLINE Partial<V> fast(V x, V y) {
    const Partial<V> e = Exp::fast(-abs(x - y));
    const Mask<V> negligible = abs(greater(x, y)) > by_type<V>(0x1p-90, 0x1p-950);
    return {from_exp(x, y, keep(e.ordinary, e.value)),
            is_finite(x - y) & (e.ordinary | negligible)};
  }

  // The log of a probability of 0 is a common operand.
  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x, V y) {
    return {maximum(x, y) + 0, ~(is_finite(x) & is_finite(y))};
  }

  template <class V>
  static PYOPS_INLINE V general(V x, V y) {
    const V sum = from_exp(x, y, evaluate<Exp>(-abs(x - y)));
    return select(is_finite(x - y), sum, edge(x, y).value);
  }

  // A zero from terms that cancel is no underflow.
  template <class V>
  static PYOPS_INLINE Mask<V> underflows(V, V x, V y) {
    return abs(x - y) > kExpLimit<V>;
  }

 private:
  // e is the exp of the rounded d. The slope that mends that, e / (1 + e), need only be rough.
  template <class V>
  static PYOPS_INLINE V from_exp(V x, V y, V e) {
    const V m = greater(x, y), low = lesser(x, y);
    const Mask<V> m_is_larger = abs(m) > abs(low);
    const V lost = exact_sum(select(m_is_larger, -m, low), select(m_is_larger, low, -m)).tail;
    const HeadTail<V> term = precise_log1p(e);
    return term.head + (m + fma(e * lost, fma(e, -0.5f, 1), term.tail));
  }
};

}  // namespace pyops::PYOPS_BACKEND
