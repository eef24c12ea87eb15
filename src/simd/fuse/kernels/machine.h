// The register machine: an interpreter whose accumulator is kAccumulators vectors.
//
// An instruction takes as long as its dozen loads, which hides the jump to the next one. Each ends
// in a jump of its own, so that the CPU predicts each by itself.
#pragma once

#include "fuse/kernels/table.h"
#include "vec/vec.h"

namespace pyops::PYOPS_BACKEND {
namespace {
namespace machine {

// ---- Operands

struct None {
  PYOPS_INLINE None(const MachineOperand&, int64_t) {}
  template <class V, int k>
  PYOPS_INLINE V load() {
    return 0;
  }
};

struct Number {
  const char* at;

  PYOPS_INLINE Number(const MachineOperand& operand, int64_t) : at(operand.at) {}
  template <class V, int k>
  PYOPS_INLINE V load() {
    return load_scalar<Lane<V>>(at);
  }
};

// Hides how a value was made, or the compiler would spend an addition on each address.
template <class T>
PYOPS_INLINE T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// The vectors of an operand, taken in order. They are kStep bytes apart, or, if that is 0, as far
// as the operand says. Then each address serves four, which every ISA can index.
template <int kStep>
struct Places {
  char* at;
  int64_t step, twice = kStep ? 0 : opaque(2 * step), thrice = kStep ? 0 : opaque(3 * step);

  template <int k>
  PYOPS_INLINE char* place() {
    if constexpr (kStep) return at + k * kStep;
    if constexpr (k > 0 && k % 4 == 0) at = opaque(at + 2 * twice);
    return at + (k % 4 == 0 ? 0 : k % 4 == 1 ? step : k % 4 == 2 ? twice : thrice);
  }
};

template <int kStep>
struct MemoryOf : Places<kStep> {
  PYOPS_INLINE MemoryOf(const MachineOperand& operand, int64_t column)
      : Places<kStep>{operand.at + (column & operand.moves), operand.step} {}
  template <class V, int k>
  PYOPS_INLINE V load() {
    return V::load(this->template place<k>());
  }
  template <int k, class V>
  PYOPS_INLINE void store(V x) {
    x.store(this->template place<k>());
  }
};

template <class V>
PYOPS_INLINE V mask_of(Mask<V> mask) {
  return keep(mask, ~V(0));
}

// Byte i of entry n is bit i of n.
struct SpreadBits {
  uint64_t bytes[256] = {};

  constexpr SpreadBits() {
    for (int n = 0; n < 256; ++n) {
      for (int i = 0; i < 8; ++i) bytes[n] |= uint64_t(n >> i & 1) << 8 * i;
    }
  }
};
[[maybe_unused]] constexpr SpreadBits kSpreadBits;

template <class T, int kStep>
struct BoolsOf : Places<kStep> {
  PYOPS_INLINE BoolsOf(const MachineOperand& operand, int64_t column)
      : Places<kStep>{operand.at + uint64_t(column & operand.moves) / sizeof(T), operand.step} {}
  template <class V, int k>
  PYOPS_INLINE V load() {
    const char* const from = this->template place<k>();
    return mask_of<V>(load_as<Ints<V>>(reinterpret_cast<const uint8_t*>(from)) > 0);
  }
  template <int k, class V>
  PYOPS_INLINE void store(V mask) {
    char* const to = this->template place<k>();
    const uint64_t bits = mask_bits(bit_cast<Signed<T>>(mask) < 0);
    for (int i = 0; i < V::kLanes; i += 8) {
      __builtin_memcpy(to + i, &kSpreadBits.bytes[bits >> i & 255], V::kLanes < 8 ? V::kLanes : 8);
    }
  }
};

// ---- The functions of forms.def

#define PYOPS_JOIN(a, b) a##b
#define PYOPS_NAME(prefix, line) PYOPS_JOIN(prefix, line)
#define PYOPS_STEP(name, parameters, result) \
  static PYOPS_INLINE V name parameters { return result; }

// An ordering of a NaN raises a flag that does not count. With kQuiet, none is ordered.
template <class V, bool kQuiet>
struct Steps {
  static PYOPS_INLINE V are_numbers(V x, V y) { return mask_of<V>((x == x) & (y == y)); }
  static PYOPS_INLINE V less(V x, V y) {
    if constexpr (!kQuiet) return mask_of<V>(x < y);
    const V numbers = are_numbers(x, y);
    return mask_of<V>((x & numbers) < (y & numbers));
  }
  static PYOPS_INLINE V less_equal(V x, V y) {
    if constexpr (!kQuiet) return mask_of<V>(x <= y);
    return less(x, y) | equal(x, y);
  }
  static PYOPS_INLINE V minimum(V x, V y) {
    if constexpr (!kQuiet) return PYOPS_BACKEND::minimum(x, y);
    const V numbers = are_numbers(x, y);
    return PYOPS_BACKEND::minimum(x & numbers, y & numbers) | ((x | y) & ~numbers);
  }
  PYOPS_STEP(maximum, (V x, V y), kQuiet ? -minimum(-x, -y) : PYOPS_BACKEND::maximum(x, y))
  PYOPS_STEP(clip, (V x, V low, V high), minimum(maximum(x, low), high))
  PYOPS_STEP(negative, (V x), -x)
  PYOPS_STEP(square, (V x), (x * x))
  PYOPS_STEP(reciprocal, (V x), V(1) / x)
  PYOPS_STEP(add, (V x, V y), x + y)
  PYOPS_STEP(subtract, (V x, V y), x - y)
  PYOPS_STEP(multiply, (V x, V y), (x * y))
  PYOPS_STEP(divide, (V x, V y), x / y)
  PYOPS_STEP(equal, (V x, V y), mask_of<V>(x == y))
  PYOPS_STEP(not_equal, (V x, V y), mask_of<V>(x != y))
  PYOPS_STEP(isnan, (V x), mask_of<V>(x != x))
  PYOPS_STEP(logical_not, (V x), ~x)
  PYOPS_STEP(logical_and, (V x, V y), (x & y))
  PYOPS_STEP(logical_or, (V x, V y), x | y)
  PYOPS_STEP(logical_xor, (V x, V y), x ^ y)
  PYOPS_STEP(cast, (V mask), (mask & V(1)))
  static PYOPS_INLINE V where(V mask, V yes, V no) {
    if constexpr (sizeof(Mask<V>) == sizeof(V)) {
      return select(Mask<V>{bit_cast<Signed<Lane<V>>>(mask)}, yes, no);
    } else {
      return (yes & mask) | (no & ~mask);
    }
  }

  // Here the forms find the functions above, and the vector layer's `abs` and `sqrt`.
#define FORM(X, Y, value)                                                   \
  struct PYOPS_NAME(Form, __LINE__) {                                       \
    static PYOPS_INLINE V apply([[maybe_unused]] V a, [[maybe_unused]] V x, \
                                [[maybe_unused]] V y) {                     \
      return value;                                                         \
    }                                                                       \
  };
#define CHAIN FORM
#define STORE(X)
#include "fuse/kernels/forms.def"
};

#undef PYOPS_STEP

// ---- The interpreter

using EachVector = std::make_index_sequence<kAccumulators>;

template <class Form, class V, class X, class Y, size_t... k>
PYOPS_INLINE void compute(V (&a)[kAccumulators], X x, Y y, std::index_sequence<k...>) {
  ((a[k] = Form::apply(a[k], x.template load<V, k>(), y.template load<V, k>())), ...);
}

template <class V, class X, size_t... k>
PYOPS_INLINE void store(V (&a)[kAccumulators], X x, std::index_sequence<k...>) {
  (x.template store<k>(a[k]), ...);
}

inline void move_down(MachineInstruction* program, int64_t rows) {
  for (; program->form != kEndOfProgram; ++program) {
    program->x.at += rows * program->x.pitch;
    program->y.at += rows * program->y.pitch;
  }
}

template <class T, bool kQuick>
void run(MachineInstruction* program, Sweep columns, Sweep rows, int64_t shortfall) {
  using V = Reg<T>;
  using Functions = Steps<V, !kQuick>;
  using Memory = MemoryOf<kQuick * sizeof(V)>;
  using Bools = BoolsOf<T, kQuick * V::kLanes>;
  static const void* const kLabels[] = {
      &&prefetch,
      &&end_of_program,
#define FORM(...) &&PYOPS_NAME(form_, __LINE__),
#define CHAIN FORM
#define STORE FORM
#include "fuse/kernels/forms.def"
  };
  for (MachineInstruction* each = program; !each->label; ++each) {
    each->label = kLabels[each->form - kPrefetch];
    if (each->form == kEndOfProgram) break;
  }
  V a[kAccumulators] = {};
  int64_t column = 0, row = 0;
  const MachineInstruction* next = program;
  goto * next->label;

#define PYOPS_COMPUTE(X, Y, value)                                               \
  compute<typename Functions::PYOPS_NAME(Form, __LINE__)>(a, X(next->x, column), \
                                                          Y(next->y, column), EachVector())
#define FORM(...)                                           \
  PYOPS_NAME(form_, __LINE__) : PYOPS_COMPUTE(__VA_ARGS__); \
  goto * (++next)->label;
#define CHAIN(...)                                             \
  PYOPS_NAME(form_, __LINE__) : do PYOPS_COMPUTE(__VA_ARGS__); \
  while (next++->repeats);                                     \
  goto * next->label;
#define STORE(X)                                                            \
  PYOPS_NAME(form_, __LINE__) : store(a, X(next->x, column), EachVector()); \
  goto * (++next)->label;
#include "fuse/kernels/forms.def"

prefetch:
  read_ahead<sizeof a, Cache::kSecond>(next->x.at + column, 0);
  goto * (++next)->label;

end_of_program:
  if (column < columns.last) {
    column += column ? columns.step : columns.step - shortfall;
    if (column > columns.last) column = columns.last;
  } else if (row < rows.last) {
    const int64_t count = row + rows.step < rows.last ? rows.step : rows.last - row;
    move_down(program, count);
    row += count, column = 0;
  } else {
    return;
  }
  next = program;
  goto * next->label;
}

#undef PYOPS_COMPUTE
#undef PYOPS_NAME
#undef PYOPS_JOIN

}  // namespace machine
}  // namespace
}  // namespace pyops::PYOPS_BACKEND
