// Building a table of loops at compile time.
#pragma once

#include "kernels/elementwise/blocks.h"
#include "kernels/elementwise/folds.h"

namespace pyops::PYOPS_BACKEND {

// In ops.def, where a row has no kernel for a kind of number.
struct NONE {};

// Storage formats, as Half is.
enum class Bool : uint8_t {};
template <class T>
struct StoredComplex {
  T re, im;
};

// NumPy's character for a type.
template <class T>
constexpr char code_of() {
  if constexpr (std::is_same_v<T, Bool>) {
    return '?';
  } else if constexpr (std::is_same_v<T, Half>) {
    return 'e';
  } else if constexpr (kIsFloat<T>) {
    return sizeof(T) == 4 ? 'f' : 'd';
  } else if constexpr (std::is_class_v<T>) {
    return sizeof(T) == 8 ? 'F' : 'D';
  } else {
    const char code = sizeof(T) < 8 ? "bh i"[sizeof(T) - 1] : sizeof(long) == 8 ? 'l' : 'q';
    return std::is_signed_v<T> ? code : code - 'a' + 'A';
  }
}

template <class... Operands>
constexpr Loop make_loop(int inputs, Loop::Block block, bool keeps_flags, bool cheap) {
  return {{0, inputs, int(sizeof...(Operands)) - inputs, {code_of<Operands>()...}},
          {sizeof(Operands)...},
          keeps_flags,
          cheap,
          block,
          nullptr,
          nullptr};
}

// A loop of 1 to 3 inputs and one output, all of type S.
template <class S>
constexpr Loop make_uniform_loop(int inputs, Loop::Block block, bool keeps_flags, bool cheap) {
  return inputs == 1   ? make_loop<S, S>(1, block, keeps_flags, cheap)
         : inputs == 2 ? make_loop<S, S, S>(2, block, keeps_flags, cheap)
                       : make_loop<S, S, S, S>(3, block, keeps_flags, cheap);
}

// Kernel F on lanes of type T, for operands whose type S has the same bits.
template <class F, class T, class S = T>
constexpr Loop lane_loop() {
  Loop loop = make_uniform_loop<S>(F::kArity, Blocks<F, T>::block, F::kKeepFlags || !kIsFloat<T>,
                                   F::kDirect);
  if constexpr (F::kDirect && F::kArity == 2) loop.walk = Blocks<F, T>::walk;
  if constexpr (kFolds<F, T>) loop.fold = Folds<F, T>::fold;
  return loop;
}

constexpr int kOpCount = 0
#define OP(...) +1
#include "ops.def"
#undef OP
    ;

template <int kCapacity = kOpCount>
struct LoopList {
  Loop loops[kCapacity] = {};
  int count = 0;

  // An empty Loop stands for none.
  constexpr void add(Op op, Loop loop) {
    loop.signature.op = int(op);
    if (loop.signature.nin) loops[count++] = loop;
  }
  constexpr LoopTable table() const { return {Backend::PYOPS_BACKEND, loops, count}; }
};

}  // namespace pyops::PYOPS_BACKEND
