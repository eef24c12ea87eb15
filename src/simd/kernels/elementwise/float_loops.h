// The loop of each row of ops.def, for one float type.
#pragma once

#include "kernels/elementwise/blocks.h"
#include "kernels/elementwise/folds.h"
#include "math/math.h"

namespace pyops::PYOPS_BACKEND {

template <class T>
int sincos_block(char* const* data, int64_t count) {
  using V = Vec<T>;
  int flags = 0;
  for (int64_t i = 0; i < count; i += V::kLanes) {
    const V x = load_padded<V>(data[0], i, count - i);
    const V sine = evaluate<Sin>(x), cosine = evaluate<Cos>(x);
    flags |= derived_flags<Sin>(sine, x);
    store_trimmed(data[1], i, count - i, sine);
    store_trimmed(data[2], i, count - i, cosine);
  }
  return flags;
}

// A loop whose operands all have type T, which NumPy calls `code`.
template <class F, class T>
constexpr Loop uniform_loop(Op op, char code) {
  Loop loop{};
  if constexpr (std::is_same_v<F, Sincos>) {
    loop.signature = {int(op), 1, 2, {}};
    loop.block = sincos_block<T>;
  } else {
    loop.signature = {int(op), F::kArity, 1, {}};
    loop.keeps_flags = F::kKeepFlags;
    loop.cheap = F::kDirect;
    loop.block = Blocks<F, T>::block;
    if constexpr (F::kDirect && F::kArity == 2) loop.walk = Blocks<F, T>::walk;
    if constexpr (kFolds<F>) loop.fold = Folds<F, T>::fold;
  }
  for (int i = 0; i < loop.signature.nin + loop.signature.nout; ++i) {
    loop.signature.types[i] = code;
    loop.sizes[i] = sizeof(T);
  }
  return loop;
}

template <class T, char kCode>
constexpr Loop kFloatLoops[] = {
#define OP(name, group, kernel, ...) uniform_loop<kernel, T>(Op::name##_, kCode),
#include "ops.def"
#undef OP
};

template <class T, char kCode>
constexpr LoopTable kFloatTable = {Backend::PYOPS_BACKEND, kFloatLoops<T, kCode>,
                                   sizeof(kFloatLoops<T, kCode>) / sizeof(Loop)};

}  // namespace pyops::PYOPS_BACKEND
