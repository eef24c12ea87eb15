// The loop of a Function (see math/function.h), over contiguous operands that all have one type.
//
// There is one arithmetic path: a tail is a vector padded with copies of its first element, which
// raise no flag that the element does not. Every step loads before it stores.
#pragma once

#include "core/fp_flags.h"
#include "math/function.h"

namespace pyops::PYOPS_BACKEND {

// `count` elements from `index` on, 1 to V::kLanes.
template <class V>
PYOPS_INLINE V load_padded(const char* data, int64_t index, int64_t count) {
  const char* p = data + index * sizeof(Lane<V>);
  if (count >= V::kLanes) return V::load(p);
  const V first = load_scalar<Lane<V>>(p);
  return count == 1 ? first : load_partial(p, count, first);
}

template <class V>
PYOPS_INLINE void store_trimmed(char* data, int64_t index, int64_t count, V x) {
  char* p = data + index * sizeof(Lane<V>);
  count >= V::kLanes ? x.store(p) : store_partial(p, count, x);
}

// FE_UNDERFLOW if one of these results of a nearly linear function is subnormal. Making one raised
// that flag, which is often spurious, so they are read again only if it is raised.
template <class T>
PYOPS_NOINLINE int subnormal_flag(const char* results, int64_t count) {
  if (PYOPS_LIKELY(!(fp_flags() & FE_UNDERFLOW))) return 0;
  for (int64_t i = 0; i < count; i += Vec<T>::kLanes) {
    const Vec<T> y = load_padded<Vec<T>>(results, i, count - i);
    if (any(is_tiny(y) & (y != 0))) return FE_UNDERFLOW;
  }
  return 0;
}

template <class F, class T, class Inputs = std::make_index_sequence<F::kArity>>
struct Blocks;

template <class F, class T, size_t... k>
struct Blocks<F, T, std::index_sequence<k...>> {
  using V = Vec<T>;
  static constexpr int kOut = F::kArity;
  // A back end whose vector is a pair of registers has two in flight already.
  static constexpr int kRegisters = kIsPair<V> ? 2 : 1;
  using Group = Repeated<V, (F::template kInFlight<T> + kRegisters - 1) / kRegisters>;

  // Among rare lanes, the quick loop is tried again after this many elements at most.
  static constexpr int64_t kLongestSpan = 256;

  // Vector by vector, for any input. Gives `flags`, with those that it derived.
  static PYOPS_NOINLINE int careful(char* const* data, int64_t begin, int64_t end, int flags = 0) {
    for (int64_t i = begin; i < end; i += V::kLanes) {
      const V x[] = {load_padded<V>(data[k], i, end - i)...};
      const V y = evaluate<F>(x[k]...);
      add_derived_flags<F>(flags, y, x[k]...);
      store_trimmed(data[kOut], i, end - i, y);
    }
    return flags;
  }

  static int one(char* const* data) {
    if constexpr (kHasFastPath<F>) {
      const Partial<Reg<T>> y = F::fast(Reg<T>(load_scalar<T>(data[k]))...);
      if (PYOPS_LIKELY(all(y.ordinary) && !(F::kNearlyLinear && any(is_tiny(y.value))))) {
        store_scalar(data[kOut], y.value[0]);
        return 0;
      }
    }
    return careful(data, 0, 1);
  }

  // Whole groups from `i` on, up to the first with a rare lane other than missing data. The loop
  // holds no call, so its constants stay in registers.
  static PYOPS_INLINE int64_t while_ordinary(char* const* data, int64_t i, int64_t count) {
    const char* const in[] = {data[k]...};
    char* const out = data[kOut];
    for (; i + Group::kLanes <= count; i += Group::kLanes) {
      Partial<Group> y = F::fast(Group::load(in[k] + i * sizeof(T))...);
      const bool ordinary = all(y.ordinary);
      if (!PYOPS_LIKELY(ordinary)) {
        if (F::kArity > 1) break;
        const Group x = Group::load_once(in[0] + i * sizeof(T));
        const Mask<Group> missing = is_quiet_nan(x);
        if (!all(y.ordinary | missing)) break;
        y.value = select(missing, x, y.value);
      }
      y.value.store(out + i * sizeof(T));
    }
    return i;
  }

  // From `i` on: vectors that lie wholly at the edges, then groups with no ordinary lane.
  static PYOPS_NOINLINE int64_t while_rare(char* const* data, int64_t i, int64_t count,
                                           int& flags) {
    const char* const in[] = {data[k]...};
    char* const out = data[kOut];
    int raised = 0;
    for (; i + V::kLanes <= count; i += V::kLanes) {
      const V x[] = {V::load(in[k] + i * sizeof(T))...};
      const Edge<V> y = F::edge(x[k]...);
      if (!all(y.known)) break;
      add_derived_flags<F>(raised, y.value, x[k]...);
      y.value.store(out + i * sizeof(T));
    }
    // A group shares the tests, whose constants each call to SLEEF displaces.
    for (; i + Group::kLanes <= count; i += Group::kLanes) {
      const Group x[] = {Group::load(in[k] + i * sizeof(T))...};
      if (any(F::fast(x[k]...).ordinary)) break;
      const Group y = F::general(x[k]...);
      raised |= derived_flags<F>(y, x[k]...);
      y.store(out + i * sizeof(T));
    }
    flags |= raised;
    return i;
  }

  static PYOPS_NOINLINE int block(char* const* data, int64_t count, unsigned) {
    if constexpr (kHasFastPath<F>) {
      if (count < Group::kLanes) return careful(data, 0, count);
      int flags = 0;
      int64_t span = 0;
      for (int64_t i = 0, end = 0; (i = while_ordinary(data, end, count)) < count;) {
        // Two such groups in a row may be the start of many.
        span = i > end || !span ? Group::kLanes : span < kLongestSpan ? 2 * span : span;
        if (i == end && count - i >= Group::kLanes) i = while_rare(data, i, count, flags);
        end = count - i < span ? count : i + span;
        flags = careful(data, i, end, flags);
      }
      return F::kNearlyLinear ? flags | subnormal_flag<T>(data[kOut], count) : flags;
    } else if constexpr (kSpecialRoutes) {
      // Every group takes `general`, so it is inlined.
      const char* const in[] = {data[k]...};
      char* const out = data[kOut];
      int flags = 0;
      int64_t i = 0;
      for (; i + Group::kLanes <= count; i += Group::kLanes) {
        const Group x[] = {Group::load(in[k] + i * sizeof(T))...};
        const Group y = F::general(x[k]...);
        add_derived_flags<F>(flags, y, x[k]...);
        y.store(out + i * sizeof(T));
      }
      return careful(data, i, count, flags);
    } else {
      return careful(data, 0, count);
    }
  }
};

}  // namespace pyops::PYOPS_BACKEND
