// The shapes that the kernel of an elementwise operation takes. Each is a struct of static member
// templates over a vector type V.
//
// Direct<n>: `apply(x...)` is a few instructions that serve every input.
//
// Function<n>: `general(x...)` serves every input, usually through SLEEF. An optional
// `fast(x...)` is inlined, and gives a Partial. Of the lanes that it does not vouch for,
// `edge(x...)` settles those that take no arithmetic, and the rest go to `general`.
// `pole(x...)` marks the inputs whose infinite result is a division by zero, not an overflow.
// `underflows(y, x...)` says which results are inexact, of those that are zero or subnormal.
// The FP flags that any of these raises mean nothing: see derived_flags().
#pragma once

#include <cfenv>

#include "math/bits.h"

namespace pyops::PYOPS_BACKEND {

// kTrueFlags says that the instructions raise just the FP flags that IEEE 754 gives the operation.
template <int kInputs, bool kTrueFlags = true>
struct Direct {
  static constexpr int kArity = kInputs;
  static constexpr bool kDirect = true, kKeepFlags = kTrueFlags;
};

// A known lane holds the right result, such as an operand's NaN or the infinity of an overflow.
template <class V>
struct Edge {
  V value;
  Mask<V> known;
};

// Of a function that is `zero` below `low`.
template <class V>
PYOPS_INLINE Edge<V> vanished(V x, Same<V> low, Same<V> zero) {
  return {select(is_nan(x), x + x, zero), ~(x >= low)};
}

// More in flight hide more latency, until their values no longer fit the registers. AVX2 has 16 of
// those, and the others 32 or more.
constexpr int in_flight(int with_16_registers, int with_more) {
  return kRegisterBytes == 32 ? with_16_registers : with_more;
}

template <int kInputs>
struct Function {
  static constexpr int kArity = kInputs;
  static constexpr bool kDirect = false, kKeepFlags = false;

  // How many registers the fast path keeps in flight, or `general` if there is none: 1, 2 or 4.
  // See in_flight().
  template <class T>
  static constexpr int kInFlight = 2;

  template <class V, class... More>
  static PYOPS_INLINE Mask<V> pole(V, More...) {
    return V(0) != V(0);
  }

  // Whether the fast path takes subnormal inputs, and gives subnormal results for them.
  static constexpr bool kNearlyLinear = false;

  template <class V, class... X>
  static PYOPS_INLINE Mask<V> underflows(V y, X...) {
    return y != 0;
  }

  // Only of one operand is a NaN sure to give NaN: hypot(NaN, inf) is inf.
  template <class V, class... More>
  static PYOPS_INLINE Edge<V> edge(V x, More...) {
    return {x + x, kInputs == 1 ? is_nan(x) : V(0) != V(0)};
  }
};

// `mask ? yes() : no()`, calling only what some lane needs.
template <class M, class Yes, class No>
PYOPS_INLINE auto either(M mask, Yes yes, No no) {
  decltype(no()) result = 0;
  if (!all(mask)) result = no();
  return any(mask) ? select(mask, yes(), result) : result;
}

// For functions that fall to zero in a tail, and have no other zero but at 0.
template <class Base>
struct Vanishing : Base {
  template <class V, class... More>
  static PYOPS_INLINE Mask<V> underflows(V, V x, More...) {
    return x != 0;
  }
};

// For odd functions that are infinite at 1, and NaN past it.
template <class Base>
struct PolesAtOne : Base {
  template <class V>
  static PYOPS_INLINE Mask<V> pole(V x) {
    return abs(x) == 1;
  }

  template <class V>
  static PYOPS_INLINE Edge<V> edge(V x) {
    return {x * select(pole(x), V(kInfinity<V>), kNan<V>), ~(abs(x) < 1)};
  }
};

template <class Base>
struct NearlyLinear : Base {
  static constexpr bool kNearlyLinear = true;
};

// For functions that start as x. Where x itself is the answer, SLEEF can be a whole ULP off.
// kReach is that range, in half epsilons: it must be 1 if the series has a square term.
template <class Base, int kReach = 1024>
struct IdentityNearZero : NearlyLinear<Base> {
  template <class V>
  static PYOPS_INLINE V general(V x) {
    return either(
        abs(x) < by_type<V>(0x1p-24, 0x1p-53) * kReach, [&] { return x; },
        [&] { return Base::general(x); });
  }
};

// An ordinary lane holds the right result, which comes with no FP flag: but see kNearlyLinear.
template <class V>
struct Partial {
  V value;
  Mask<V> ordinary;
};

template <class F, class = void>
constexpr bool kHasFastPath = false;
template <class F>
constexpr bool kHasFastPath<F, std::void_t<decltype(&F::template fast<Vec<float>>)>> = kFastFma;

template <class F, class V, class... More>
PYOPS_NOINLINE V call_general(V x, More... more) {
  return F::general(x, more...);
}

// `result`, with the `rare` lanes put right. Missing data, zeros and overflows are the common ones,
// and need no call.
template <class F, class V, class... More>
PYOPS_INLINE V with_rare_lanes(Mask<V> rare, V result, V x, More... more) {
  const Edge<V> edge = F::edge(x, more...);
  result = select(edge.known, edge.value, result);
  rare = rare & ~edge.known;
  return any(rare) ? select(rare, call_general<F>(x, more...), result) : result;
}

// F on every lane. A lane's result depends on that lane alone.
template <class F, class V, class... More>
PYOPS_INLINE V evaluate(V x, More... more) {
  if constexpr (F::kDirect) {
    return F::apply(x, more...);
  } else if constexpr (kHasFastPath<F>) {
    const Partial<V> fast = F::fast(x, more...);
    if (PYOPS_LIKELY(all(fast.ordinary))) return fast.value;
    return with_rare_lanes<F>(~fast.ordinary, fast.value, x, more...);
  } else {
    return call_general<F>(x, more...);
  }
}

// The flags that IEEE 754 raises for y = F(x...), worked out from the values, since SLEEF's own are
// both spurious and missing.
template <class F, class V, class... X>
PYOPS_INLINE int derived_flags(V y, X... x) {
  // Only a function of two operands can give a finite result for a signalling NaN.
  if (PYOPS_LIKELY(all(is_normal(y)) && (sizeof...(X) == 1 || !any((is_nan(x) | ...))))) return 0;
  const Mask<V> tiny = is_tiny(y) & (is_finite(x) & ...);
  const int underflow = any(tiny) && any(tiny & F::underflows(y, x...)) ? FE_UNDERFLOW : 0;
  const Mask<V> invalid = (is_nan(y) & ~(is_nan(x) | ...)) | (is_signalling(x) | ...);
  const Mask<V> new_infinity = is_infinite(y) & (is_finite(x) & ...);
  const Mask<V> pole = F::pole(x...);
  return (any(invalid) ? FE_INVALID : 0) | (any(new_infinity & pole) ? FE_DIVBYZERO : 0) |
         (any(new_infinity & ~pole) ? FE_OVERFLOW : 0) | underflow;
}

// Adds them to `flags`. Once a flag is there, more results of its kind cost no more than others.
template <class F, class V, class... X>
PYOPS_INLINE void add_derived_flags(int& flags, V y, X... x) {
  if constexpr (sizeof...(X) == 1) {
    if (flags) {
      const Mask<V> small = abs(y) < (flags & FE_UNDERFLOW ? 0 : kSmallestNormal<V>);
      const Mask<V> pole = F::pole(x...), finite = is_finite(y), infinite = is_infinite(y);
      const Mask<V> known = flags & FE_OVERFLOW    ? (finite | infinite) & ~pole
                            : flags & FE_DIVBYZERO ? finite | (infinite & pole)
                                                   : finite;
      if (all(known & ~small)) return;
    }
  }
  flags |= derived_flags<F>(y, x...);
}

}  // namespace pyops::PYOPS_BACKEND
