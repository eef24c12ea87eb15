// The loop of each row of ops.def, for one float type.
#pragma once

#include "elementwise/kernels/blocks.h"
#include "elementwise/kernels/masks.h"
#include "elementwise/kernels/power_loop.h"
#include "math/math.h"
#include "math/sincos.h"

namespace pyops::PYOPS_BACKEND {

template <class T>
int sincos_block(char* const* data, int64_t count, unsigned) {
  using V = Vec<T>;
  int flags = 0;
  for (int64_t i = 0; i < count; i += V::kLanes) {
    const V x = load_padded<V>(data[0], i, count - i);
    const auto [sine, cosine] = sine_and_cosine(x);
    flags |= derived_flags<Sin>(sine, x);
    store_trimmed(data[1], i, count - i, sine);
    store_trimmed(data[2], i, count - i, cosine);
  }
  return flags;
}

template <class F, class T>
constexpr Loop float_loop() {
  if constexpr (std::is_same_v<F, NONE>) {
    return {};
  } else if constexpr (std::is_same_v<F, Sincos>) {
    return make_loop<T, T, T>(1, sincos_block<T>, false, false);
  } else if constexpr (std::is_same_v<F, Where>) {
    return where_loop<T>();
  } else if constexpr (std::is_base_of_v<Comparison, F>) {
    return compare_loop<F, T>();
  } else if constexpr (std::is_base_of_v<Predicate, F>) {
    return predicate_loop<F, T>();
  } else if constexpr (F::kDirect) {
    return direct_loop<F, T>();
  } else {
    const Loop::Block block = std::is_same_v<F, Pow> ? power_block<T> : Blocks<F, T>::block;
    Loop loop = make_uniform_loop<T>(F::kArity, block, false, false);
    loop.one = Blocks<F, T>::one;
    return loop;
  }
}

template <class T>
constexpr LoopList<> kFloatLoops = [] {
  LoopList<> list;
#define OP(name, group, kernel, ...) list.add(Op::name##_, float_loop<kernel, T>());
#include "ops.def"
#undef OP
  return list;
}();

}  // namespace pyops::PYOPS_BACKEND
