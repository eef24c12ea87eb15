// The operations and their loops, by number.
#include <algorithm>
#include <iterator>

#include "runtime/elementwise.h"

namespace pyops {

PYOPS_DISPATCH(LoopTable, float32_loops)
PYOPS_DISPATCH(LoopTable, float64_loops)
PYOPS_DISPATCH(LoopTable, float16_loops)
PYOPS_DISPATCH(LoopTable, integer_loops)
PYOPS_DISPATCH(LoopTable, complex64_loops)
PYOPS_DISPATCH(LoopTable, complex128_loops)

namespace {

constexpr pyops_op kOps[] = {
#define OP(name, group, floats, integers, bools, complexes, reduction, bound, summary) \
  {#name, #group, bound, PYOPS_##reduction, summary},
#include "ops.def"
#undef OP
};

struct Family {
  const LoopTable* scalar;  // Stands for all in what they share: the count and the signatures.
  const LoopTable& (*active)();
};

constexpr Family kFamilies[] = {
    {&scalar::float32_loops, active_float32_loops},
    {&scalar::float64_loops, active_float64_loops},
    {&scalar::float16_loops, active_float16_loops},
    {&scalar::integer_loops, active_integer_loops},
    {&scalar::complex64_loops, active_complex64_loops},
    {&scalar::complex128_loops, active_complex128_loops},
};

// In a loop's number, marks its variant for scalar operands.
constexpr int kWithScalars = 1 << 20;

// The family that holds a loop, whose number becomes its place there.
const Family* locate(int& loop) {
  if (loop < 0) return nullptr;
  for (const Family& family : kFamilies) {
    if (loop < family.scalar->count) return &family;
    loop -= family.scalar->count;
  }
  return nullptr;
}

}  // namespace

const Loop& active_loop(int loop) {
  int place = loop & ~kWithScalars;
  const LoopTable& table = locate(place)->active();
  return (loop & kWithScalars ? table.with_scalars : table.loops)[place];
}

}  // namespace pyops

const pyops_op* pyops_op_at(int op) {
  return op >= 0 && op < int(std::size(pyops::kOps)) ? &pyops::kOps[op] : nullptr;
}

const pyops_signature* pyops_loop_at(int loop) {
  const auto* family = pyops::locate(loop);
  return family ? &family->scalar->loops[loop].signature : nullptr;
}

int pyops_loop_variant(int number, const ptrdiff_t* strides) {
  if (strides[1] != 0) return number;
  int place = number;
  const auto* family = pyops::locate(place);
  const pyops::Loop& loop = family->scalar->with_scalars[place];
  const uint8_t* const end = loop.sizes + loop.signature.nin + loop.signature.nout;
  return loop.block && std::equal(loop.sizes, end, strides) ? number | pyops::kWithScalars : number;
}
