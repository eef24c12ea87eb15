// Arithmetic with one scalar operand, which stays in a register. A ufunc's loop would read it from
// a filled buffer, and a few of those crowd an expression's temporaries out of the L1 cache.
#include "kernels/elementwise/blocks.h"
#include "math/arithmetic.h"
#include "runtime/fuse_kernels.h"

namespace pyops::PYOPS_BACKEND {
namespace {

template <class F, int kScalar, class V>
PYOPS_INLINE V apply(V x, Lane<V> scalar) {
  return kScalar == 0 ? F::apply(V(scalar), x) : F::apply(x, V(scalar));
}

// data[kScalar] points at one element.
template <class F, class T, int kScalar>
int block(char* const* data, int64_t count) {
  using V = Vec<T>;
  using Group = InFlight<V, kIsPair<V> ? 2 : 4>;
  const T scalar = load_scalar<T>(data[kScalar]);
  const char* const in = data[1 - kScalar];
  char* const out = data[2];
  int64_t i = 0;
  for (; i + Group::kLanes <= count; i += Group::kLanes) {
    apply<F, kScalar>(Group::load(in + i * sizeof(T)), scalar).store(out + i * sizeof(T));
  }
  for (; i < count; i += V::kLanes) {
    store_trimmed(out, i, count - i, apply<F, kScalar>(load_padded<V>(in, i, count - i), scalar));
  }
  return 0;
}

#define PYOPS_ROWS(name, F)                                   \
  {{"scalar_" name, "fff"}, true, block<F, float, 0>},        \
      {{name "_scalar", "fff"}, true, block<F, float, 1>},    \
      {{"scalar_" name, "ddd"}, true, block<F, double, 0>}, { \
    {name "_scalar", "ddd"}, true, block<F, double, 1>        \
  }

constexpr FuseKernel kKernels[] = {PYOPS_ROWS("add", Add), PYOPS_ROWS("subtract", Subtract),
                                   PYOPS_ROWS("multiply", Multiply), PYOPS_ROWS("divide", Divide)};

}  // namespace

extern const FuseKernelTable scalar_operand_kernels = {Backend::PYOPS_BACKEND, kKernels,
                                                       sizeof kKernels / sizeof *kKernels};

}  // namespace pyops::PYOPS_BACKEND
