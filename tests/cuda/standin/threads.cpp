// A block's threads as fibers. Each warp runs as far ahead of the next as the barriers let it, so
// a missing barrier gives a wrong result in one order of the threads or the other.
//
// This file is compiled without sanitizers, which do not expect stacks to be switched.
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>

#include "device.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace standin {
namespace {

constexpr unsigned kWarp = 32, kMostThreads = 1024;
constexpr size_t kStackBytes = (256 << 10) + 320;  // uneven, or all stacks would share cache sets

enum class State { kReady, kAtShuffle, kAtBarrier, kDone };

using Context = void* [5];

struct Fiber {
  Context context;
  bool started;
  State state;
  int detail;  // a barrier's line, or a shuffle's lane mask
  uint32_t offered, received;
};

Fiber fibers[kMostThreads];
Context scheduler;
const std::function<void()>* kernel;

[[noreturn]] void fail(const char* fault) {
  fprintf(stderr, "CUDA stand-in: %s, in block %u\n", fault, blockIdx.x);
  abort();
}

// swapcontext would make a system call each time.
[[gnu::noipa]] void jump(Context to) { __builtin_longjmp(to, 1); }
[[gnu::noipa]] void transfer(Context from, Context to) {
  if (!__builtin_setjmp(from)) jump(to);
}

void pause(State state, int detail) {
  Fiber& fiber = fibers[threadIdx.x];
  fiber.state = state;
  fiber.detail = detail;
  transfer(fiber.context, scheduler);
}

void fiber_main() {
  for (;;) {
    (*kernel)();
    pause(State::kDone, 0);
  }
}

[[gnu::noipa]] void start() {
  static char* const stacks =
      static_cast<char*>(mmap(nullptr, kMostThreads * kStackBytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (stacks == MAP_FAILED) fail("no memory for the threads' stacks");
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks + threadIdx.x * kStackBytes, 0, kStackBytes};
  makecontext(&context, fiber_main, 0);
  if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

void resume(unsigned thread) {
  threadIdx = {thread, 0, 0};
  Fiber& fiber = fibers[thread];
  if (fiber.started) return transfer(scheduler, fiber.context);
  fiber.started = true;
  start();
}

// Whether these threads all wait at one place, or have all returned.
bool together(unsigned first, unsigned count) {
  return std::all_of(fibers + first, fibers + first + count, [&](const Fiber& fiber) {
    return fiber.state == fibers[first].state && fiber.detail == fibers[first].detail;
  });
}

unsigned nth(unsigned i, unsigned count, bool backward) { return backward ? count - 1 - i : i; }

void run_warp(unsigned first, bool backward) {
  for (;;) {
    for (unsigned i = 0; i < kWarp; ++i) resume(first + nth(i, kWarp, backward));
    if (!together(first, kWarp)) fail("a warp's threads part ways at a shuffle or a barrier");
    if (fibers[first].state != State::kAtShuffle) return;
    for (unsigned lane = 0; lane < kWarp; ++lane) {
      fibers[first + lane].received = fibers[first + (lane ^ fibers[first].detail)].offered;
    }
  }
}

}  // namespace

void barrier(int line) { pause(State::kAtBarrier, line); }

uint32_t shuffle_xor(unsigned mask, uint32_t value, int lane_mask) {
  if (mask != 0xffffffffu) fail("a shuffle's mask leaves out lanes that take part");
  if (static_cast<unsigned>(lane_mask) >= kWarp) fail("a shuffle reaches outside its warp");
  Fiber& fiber = fibers[threadIdx.x];
  fiber.offered = value;
  pause(State::kAtShuffle, lane_mask);
  return fiber.received;
}

void run_grid(unsigned blocks, unsigned threads, bool backward, const std::function<void()>& body) {
  if (threads % kWarp) fail("a block is not made of whole warps");
  kernel = &body;
  gridDim = blocks;
  blockDim = threads;
  const unsigned warps = threads / kWarp;
  for (unsigned block = 0; block < blocks; ++block) {
    blockIdx = {nth(block, blocks, backward), 0, 0};
    do {
      for (unsigned i = 0; i < warps; ++i) run_warp(kWarp * nth(i, warps, backward), backward);
      if (!together(0, threads)) fail("a block's warps part ways at a barrier");
    } while (fibers[0].state != State::kDone);
  }
}

}  // namespace standin
