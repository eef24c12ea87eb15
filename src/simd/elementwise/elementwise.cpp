// From the operands that NumPy hands a loop to calls of its kernels: strides, overlap and threads.
#include "elementwise/elementwise.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/call_stack.h"
#include "core/fp_flags.h"
#include "core/fp_mode.h"
#include "core/route.h"
#include "core/strided.h"
#include "core/threads.h"
#include "vec/sizes.h"

namespace pyops {

namespace {

// Four buffers of this size leave most of the L1 cache alone.
constexpr int kBufferBytes = 4096;
constexpr int64_t kCheapGrain = 1 << 16, kCostlyGrain = 1 << 14;
// A cheap loop is aligned only if it has this many elements and bytes: the extra call and tail take
// as long as some thousands of bytes do.
constexpr int64_t kAlignedElements = 8192, kAlignedBytes = 32 << 10;
constexpr int64_t kFewElements = 32;

Route aligned_route("elementwise.aligned"), exponent_route("elementwise.scalar_exponent");
Route divisor_route("elementwise.scalar_divisor");

// The route that the loop takes if it is told that its second input is one value. May be null.
Route* route_for_scalar(const Loop& loop) {
  const Op op = Op(loop.signature.op);
  if (op == Op::pow_) return &exponent_route;
  const bool is_short_integer = std::strchr("bBhHiI", loop.signature.types[0]);
  return op == Op::floor_divide_ && is_short_integer ? &divisor_route : nullptr;
}

int operands_of(const Loop& loop) { return loop.signature.nin + loop.signature.nout; }
int widest_of(const Loop& loop) {
  return *std::max_element(loop.sizes, loop.sizes + operands_of(loop));
}

// Runs `work`, which returns the flags that it derived, in the right FP mode, and leaves the right
// flags raised.
template <class Work>
void with_right_fp_state(const Loop& loop, const Work& work) {
  int derived;
  if (const DefaultFpMode mode(!loop.follows_mode); loop.keeps_flags) {
    derived = work();
  } else {
    DiscardFpFlags discard;
    derived = work();
  }
  if (derived) raise_fp_flags(derived);
}

// How much freedom the overlap of the operands leaves, from the most to the least.
enum class Order { kAny, kForwardBlocks, kOneByOne };

struct Operand {
  intptr_t start;
  ptrdiff_t stride;
  int size;

  intptr_t low(int64_t count) const { return start + std::min<ptrdiff_t>(0, (count - 1) * stride); }
  intptr_t high(int64_t count) const {
    return start + std::max<ptrdiff_t>(0, (count - 1) * stride) + size;
  }
};

Order order_between(const Operand& out, const Operand& other, int64_t count) {
  if (out.high(count) <= other.low(count) || other.high(count) <= out.low(count)) {
    return Order::kAny;
  }
  // An input that starts ahead and pulls away, as in f(x[::2], out=x[:n]).
  if (0 < out.stride && out.stride < other.stride && out.start <= other.start) {
    return Order::kForwardBlocks;
  }
  if (out.stride != other.stride || out.stride == 0) return Order::kOneByOne;
  const ptrdiff_t period = std::abs(out.stride), lead = other.start - out.start;
  const ptrdiff_t phase = (lead % period + period) % period;
  // Different fields of the same records.
  if (phase >= out.size && phase + other.size <= period) return Order::kAny;
  if (phase != 0 || other.size > period) return Order::kOneByOne;
  if (lead == 0) return Order::kAny;
  return lead / out.stride > 0 ? Order::kForwardBlocks : Order::kOneByOne;
}

Order order_of(const Loop& loop, char* const* data, int64_t count, const ptrdiff_t* strides) {
  const auto operand = [&](int i) { return Operand{intptr_t(data[i]), strides[i], loop.sizes[i]}; };
  Order order = Order::kAny;
  for (int out = loop.signature.nin; out < operands_of(loop); ++out) {
    if (std::abs(strides[out]) < loop.sizes[out]) return Order::kOneByOne;
    for (int i = 0; i < out; ++i) {
      order = std::max(order, order_between(operand(out), operand(i), count));
    }
  }
  return order;
}

// NumPy aligns arrays to 16 bytes only, and 64-byte vectors that straddle cache lines slow a cheap
// loop by a third. So the elements up to the start of a line go first: a line of the output, unless
// an input is wider.
int run_contiguous(const Loop& loop, char* const* data, int64_t count) {
  if (!loop.cheap || count < kAlignedElements) return loop.block(data, count, 0);
  int lead = loop.signature.nin;
  for (int i = 0; i < loop.signature.nin; ++i) {
    if (loop.sizes[i] > loop.sizes[lead]) lead = i;
  }
  const int64_t head = (-uintptr_t(data[lead]) % kCacheLine) >> __builtin_ctz(loop.sizes[lead]);
  if (head == 0 || count * loop.sizes[lead] < kAlignedBytes || !aligned_route.take()) {
    return loop.block(data, count, 0);
  }
  char* rest[PYOPS_MAX_OPERANDS];
  for (int i = 0; i < operands_of(loop); ++i) rest[i] = data[i] + head * loop.sizes[i];
  const int flags = loop.block(data, head, 0);
  return flags | loop.block(rest, count - head, 0);
}

// Operands that are not contiguous pass through buffers, and a scalar fills its buffer once.
int run_buffered(const Loop& loop, char* const* data, int64_t count, const ptrdiff_t* strides) {
  alignas(64) char buffers[PYOPS_MAX_OPERANDS][kBufferBytes];
  const StrideKernels& kernels = stride_kernels();
  const int inputs = loop.signature.nin, operands = operands_of(loop);
  unsigned repeated = 0, buffered = 0;
  for (int i = 0; i < operands; ++i) {
    if (strides[i] != loop.sizes[i]) (strides[i] == 0 ? repeated : buffered) |= 1 << i;
  }
  Route* const route = repeated & 2 ? route_for_scalar(loop) : nullptr;
  const unsigned told = !route || route->take() ? repeated : 0;
  const int64_t step = kBufferBytes / widest_of(loop);
  int flags = 0;
  for (int64_t done = 0; done < count; done += step) {
    const int64_t length = std::min(step, count - done);
    char* block[PYOPS_MAX_OPERANDS];
    for (int i = 0; i < operands; ++i) {
      char* const source = data[i] + done * strides[i];
      const int size = loop.sizes[i];
      block[i] = strides[i] == size ? source : buffers[i];
      if (repeated >> i & 1 && done == 0) {
        const int64_t copies = loop.cheap ? kRepeatedBytes >> __builtin_ctz(size) : length;
        kernels.copy(size)(block[i], size, source, 0, std::min(length, copies));
      } else if (buffered >> i & 1 && i < inputs) {
        kernels.copy(size)(block[i], size, source, strides[i], length);
      }
    }
    flags |= loop.block(block, length, told);
    for (int i = inputs; i < operands; ++i) {
      if (!(buffered >> i & 1)) continue;
      const int size = loop.sizes[i];
      kernels.copy(size)(data[i] + done * strides[i], strides[i], block[i], size, length);
    }
  }
  return flags;
}

int run_one_by_one(const Loop& loop, char* const* data, int64_t count, const ptrdiff_t* strides) {
  const bool reduces = loop.fold && data[0] == data[2] && strides[0] == 0 && strides[2] == 0 &&
                       order_between({intptr_t(data[1]), strides[1], loop.sizes[1]},
                                     {intptr_t(data[2]), 0, loop.sizes[2]}, count) == Order::kAny;
  int flags = 0;
  if (reduces) {
    loop.fold(data[2], data[1], count, strides[1]);
  } else if (loop.walk) {
    flags = loop.walk(data, count, strides);
  } else {
    char* element[PYOPS_MAX_OPERANDS];
    for (int64_t done = 0; done < count; ++done) {
      for (int i = 0; i < operands_of(loop); ++i) element[i] = data[i] + done * strides[i];
      flags |= loop.one ? loop.one(element) : loop.block(element, 1, 0);
    }
  }
  return flags;
}

// The elements from `begin` up to `end`, in order, on this thread.
void run_range(const Loop& loop, char* const* data, const ptrdiff_t* strides, int64_t begin,
               int64_t end) {
  char* part[PYOPS_MAX_OPERANDS];
  for (int i = 0; i < operands_of(loop); ++i) part[i] = data[i] + begin * strides[i];
  const int64_t count = end - begin;
  const bool contiguous =
      count == 1 || std::equal(strides, strides + operands_of(loop), loop.sizes);
  with_right_fp_state(loop, [&] {
    return contiguous ? run_contiguous(loop, part, count)
                      : run_buffered(loop, part, count, strides);
  });
}

void run_many(const Loop& loop, char* const* data, int64_t count, const ptrdiff_t* strides) {
  const int64_t grain = loop.cheap ? kCheapGrain : kCostlyGrain;
  switch (order_of(loop, data, count, strides)) {
    case Order::kOneByOne:
      return with_right_fp_state(loop, [&] { return run_one_by_one(loop, data, count, strides); });
    case Order::kForwardBlocks:
      return run_range(loop, data, strides, 0, count);
    case Order::kAny:
      parallel_for(count, grain,
                   [&](int64_t begin, int64_t end) { run_range(loop, data, strides, begin, end); });
  }
}

void run(int backend, int number, char* const* data, int64_t count, const ptrdiff_t* strides) {
  if (count == 1) {  // As `where=` and `at` call it, again and again.
    const Loop& loop = loop_of(backend, number);
    if (loop.one) return with_right_fp_state(loop, [&] { return loop.one(data); });
    if (loop.walk) return with_right_fp_state(loop, [&] { return loop.walk(data, 1, strides); });
    with_enough_stack([&] { with_right_fp_state(loop, [&] { return loop.block(data, 1, 0); }); });
  } else if (count > 1) {
    with_enough_stack([&] { run_many(loop_of(backend, number), data, count, strides); });
  }
}

bool in_bounds(const pyops_indexed& operands) {
  // One sign bit says so for all: it is set in a difference that should not be negative.
  uint64_t differences = 0;
  for (int64_t i = 0; i < operands.count; ++i) {
    const uint64_t from_first = uint64_t(operands.indices[i]) + operands.length;
    differences |= from_first | (2 * uint64_t(operands.length) - 1 - from_first);
  }
  return differences >> 63 == 0;
}

}  // namespace
}  // namespace pyops

using namespace pyops;

void pyops_loop_run(int number, char* const* data, int64_t count, const ptrdiff_t* strides) {
  run(active_backend(), number, data, count, strides);
}

void pyops_loop_run_amid_scalar_code(int number, char* const* data, int64_t count,
                                     const ptrdiff_t* strides) {
  run(count <= kFewElements ? narrow_backend() : active_backend(), number, data, count, strides);
}

int pyops_loop_run_at(int number, const pyops_indexed* operands) {
  const Loop& loop = loop_of(active_backend(), number);
  if (!loop.at || !in_bounds(*operands)) return 0;
  with_enough_stack([&] { with_right_fp_state(loop, [&] { return loop.at(*operands); }); });
  return 1;
}
