// Fusion's C interface: finds the kernels of a pass, and shares its tiles among threads.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/call_stack.h"
#include "core/fp_flags.h"
#include "core/interrupt.h"
#include "core/rounding.h"
#include "core/route.h"
#include "core/threads.h"
#include "elementwise/elementwise.h"
#include "fuse/worker.h"
#include "pyops/axes.h"
#include "pyops/settings.h"
#include "reduce/reduce.h"

namespace pyops {

PYOPS_DISPATCH(FuseKernelTable, cast_kernels)
PYOPS_DECLARE_TABLE(scalar, TileKernels, tile_table)

namespace fuse {
namespace {

// The least work for a thread, in elements times the cost of the steps.
constexpr int64_t kGrainWork = 1 << 19;
constexpr int64_t kCostOfMath = 16;
// More shares than threads, so that a thread that starts late or is preempted holds up little.
constexpr int64_t kSharesPerThread = 8;

Route registers_route("fuse.registers"), lone_reduction_route("fuse.lone_reduction");

Kernel resolve(int number, bool other_mode, pyops_fuse_kernel* label) {
  if (number < 0) {
    const FuseKernel& kernel = active_cast_kernels().kernels[-1 - number];
    if (label) *label = kernel.label;
    // Those that keep their flags are arithmetic, casts that NumPy rounds by the mode, and moves.
    return {kernel.block, kernel.keeps_flags, other_mode && !kernel.keeps_flags, false};
  }
  const Loop& loop = loop_of(active_backend(), number);
  if (label) {
    label->name = pyops_op_at(loop.signature.op)->name;
    std::memcpy(label->types, loop.signature.types, sizeof label->types);
  }
  return {loop.block, loop.keeps_flags, other_mode && !loop.follows_mode, loop.cheap};
}

int threads_for(const SharedPass& shared) {
  int64_t cost = shared.tiling.arrays;
  for (int i = 0; i < shared.pass.step_count; ++i) {
    const pyops_fuse_step& step = shared.pass.steps[i];
    const bool is_math = step.action == PYOPS_FUSE_CALL
                             ? step.kernel >= 0 && !shared.kernels[i].is_cheap
                             : step.action == PYOPS_FUSE_REDUCE && !takes_chunks(step.kernel);
    cost += is_math ? kCostOfMath : 1;
  }
  const int64_t grains = shared.tiling.shape.count() / divide_up(kGrainWork, cost);
  return int(std::clamp<int64_t>(grains, 1, pyops_get_num_threads()));
}

// Calls body(worker, share) for each share, until the call is interrupted or fails.
template <class Body>
void share_out(SharedPass& shared, int threads, int64_t shares, const Body& body) {
  std::atomic<int64_t> next{0};
  parallel_for(std::min<int64_t>(threads, shares), 1, [&](int64_t, int64_t) {
    int64_t share = next++;
    if (share >= shares) return;
    Worker worker(shared);
    if (!worker.prepare()) return;
    do body(worker, share);
    while ((share = next++) < shares && !interrupted());
  });
}

// Where the i-th of `parts` nearly equal parts of `count` starts.
int64_t start_of(int64_t i, int64_t parts, int64_t count) {
  return i * (count / parts) + std::min(i, count % parts);
}

void run_tiles(SharedPass& shared, int threads) {
  const int64_t tiles = shared.tiling.tiles;
  const int64_t shares = threads == 1 ? 1 : std::min(tiles, 4 * kSharesPerThread * threads);
  share_out(shared, threads, shares, [&](Worker& worker, int64_t share) {
    const int64_t begin = start_of(share, shares, tiles), end = start_of(share + 1, shares, tiles);
    for (int64_t tile = begin; tile < end && (tile == begin || !interrupted()); ++tile) {
      worker.run(tile);
    }
  });
}

// If there are few tiles, threads also share the chunks of each.
void run_chunks(SharedPass& shared, int threads) {
  const Tiling& tiling = shared.tiling;
  const int64_t chunks = divide_up(tiling.length, tiling.chunk);
  const int64_t wanted = threads == 1 ? 1 : divide_up(kSharesPerThread * threads, tiling.tiles);
  const int64_t part = power_of_two_floor(2 * divide_up(chunks, wanted) - 1);
  const int64_t parts = divide_up(chunks, part);
  if (parts == 1) {
    return share_out(shared, threads, tiling.tiles, [&](Worker& worker, int64_t tile) {
      worker.start(tile);
      worker.add_chunks(0, chunks);
      worker.finish();
    });
  }
  Worker last(shared);
  if (!last.prepare()) return;
  const int64_t bytes = last.state_bytes();
  Scratch<char> states;
  if (!states.reserve(tiling.tiles * parts * bytes))
    return void(shared.status = PYOPS_FUSE_NO_MEMORY);
  share_out(shared, threads, tiling.tiles * parts, [&](Worker& worker, int64_t share) {
    worker.start(share / parts);
    worker.add_chunks(share % parts * part, std::min(chunks, (share % parts + 1) * part));
    worker.save_state(&states[share * bytes]);
  });
  for (int64_t tile = 0; tile < tiling.tiles && !shared.status && !interrupted(); ++tile) {
    last.start(tile);
    for (int64_t i = 0; i < parts; ++i) last.add_state(&states[(tile * parts + i) * bytes]);
    last.finish();
  }
}

// A stencil in place. Each tile's results wait in a ring until no later tile reads the elements
// that they replace. Those at the ends of a thread's share wait until all threads are done.
void run_lagging(SharedPass& shared, int threads) {
  const Tiling& tiling = shared.tiling;
  int target = 0;
  while (shared.pass.slots[target].role != PYOPS_FUSE_OUTPUT) ++target;
  const int size = shared.pass.slots[target].size;
  const int64_t delay = tiling.delay, tiles = tiling.tiles;
  const int64_t shares = std::clamp<int64_t>(tiles / (4 * delay), 1, threads);
  const int64_t tile_bytes = round_up(tiling.most_elements * size, Reused::kAlignment);
  const int64_t places = 2 * delay + 1;
  Reused memory;
  if (!memory.reserve(shares * places * tile_bytes))
    return void(shared.status = PYOPS_FUSE_NO_MEMORY);

  // Those before `ring` are read by the share before.
  const auto ring_of = [&](int64_t share) {
    return share ? start_of(share, shares, tiles) + delay : 0;
  };
  const auto place_of = [&](int64_t share, int64_t tile) {
    const int64_t in_ring = tile - ring_of(share);
    const int64_t place = in_ring < 0 ? places + in_ring : in_ring % (delay + 1);
    return memory.get() + (share * places + place) * tile_bytes;
  };
  const auto store = [&](int64_t share, int64_t tile) {
    Box box;
    int64_t strides[kMaxRank];
    tiling.place(tile, box);
    dense_strides(box, size, strides);
    char* const data = shared.call.operands[target].data + box.offset(tiling.strides(target));
    copy_box(box, size, {data, tiling.strides(target)}, {place_of(share, tile), strides});
  };
  share_out(shared, threads, shares, [&](Worker& worker, int64_t share) {
    const int64_t end = start_of(share + 1, shares, tiles), ring = ring_of(share);
    for (int64_t tile = start_of(share, shares, tiles); tile < end && !interrupted(); ++tile) {
      worker.run(tile, place_of(share, tile));
      if (tile - delay >= ring) store(share, tile - delay);
    }
  });
  for (int64_t share = 0; share < shares && !shared.status && !interrupted(); ++share) {
    const int64_t end = start_of(share + 1, shares, tiles);
    for (int64_t tile = start_of(share, shares, tiles); tile < ring_of(share); ++tile) {
      store(share, tile);
    }
    for (int64_t tile = end - delay; tile < end; ++tile) store(share, tile);
  }
}

// A pass that only reduces one array leaves it to the reductions' own driver, which reads any
// layout in place. False if this is not such a pass.
bool run_alone(SharedPass& shared) {
  const pyops_fuse_pass& pass = shared.pass;
  const pyops_fuse_step& step = pass.steps[0];
  const Tiling& tiling = shared.tiling;
  if (pass.step_count != 1 || tiling.arrays != 2 || step.action != PYOPS_FUSE_REDUCE ||
      step.kernel == PYOPS_REDUCE_SQUARES || pass.slots[0].size != kTypes[step.type].size) {
    return false;
  }
  const pyops_fuse_slot& result = pass.slots[1];
  Shape results;
  result.per_line ? tiling.per_line(tiling.shape, results) : results.assign(tiling.shape);
  if (shared.call.in_place || !is_dense(results, result.size, tiling.strides(1))) return false;
  if (!lone_reduction_route.take()) return false;
  pyops_reduce_plan plan = {step.kernel, step.type, 0, 0, 0, 0, 0};
  int64_t axes[3 * (kMaxRank + 2)], *group = axes;
  for (const bool is_reduced : {false, true}) {
    int count = 0;
    for (int d = 0; d < tiling.shape.rank; ++d) {
      if (tiling.is_reduced(d) != is_reduced) continue;
      int64_t* const axis = group + 3 * count++;
      axis[0] = tiling.shape.extents[d], axis[1] = tiling.strides(0)[d];
      axis[2] = result.per_line ? 0 : tiling.strides(1)[d];
    }
    group += 3 * ((is_reduced ? plan.reduced : plan.kept) = pyops_merge_axes(group, count, 2));
  }
  const pyops_fuse_array* const operands = shared.call.operands;
  const int status = reduce_strided(plan, axes, operands[0].data, operands[1].data);
  shared.call.flags[0] |= flags_of(status);
  shared.status = status & PYOPS_REDUCE_NO_MEMORY ? PYOPS_FUSE_NO_MEMORY : 0;
  return true;
}

int run_pass(const pyops_fuse_pass& pass, const pyops_fuse_call& call) {
  const Interruptible scope;
  if (std::count(call.shape, call.shape + call.rank, 0)) return 0;
  SharedPass shared(pass, call);
  Scratch<Kernel, 64> kernels;
  if (!kernels.reserve(pass.step_count) || !shared.tiling.prepare(pass, call)) {
    return PYOPS_FUSE_NO_MEMORY;
  }
  take_fp_flags();
  if (run_alone(shared)) return shared.status;

  const bool other_mode = fp_mode::departures();
  for (int i = 0; i < pass.step_count; ++i) {
    const pyops_fuse_step& step = pass.steps[i];
    if (step.action != PYOPS_FUSE_CALL) continue;
    kernels[i] = resolve(step.kernel, other_mode, call.ran ? call.ran + i : nullptr);
    for (int k = 0; k < step.operand_count; ++k) {
      kernels[i].repeated |= (pass.slots[step.slots[k]].role == PYOPS_FUSE_FILLED) << k;
    }
  }
  shared.kernels = kernels.get();
  // In another FP mode, the steps of one segment would each need their own.
  shared.uses_registers =
      pass.segment_count && !other_mode && tile_kernels().machines[0][0] && registers_route.take();
  const int threads = threads_for(shared);
  (shared.tiling.chunk ? run_chunks : call.lag ? run_lagging : run_tiles)(shared, threads);
  return shared.status;
}

}  // namespace
}  // namespace fuse
}  // namespace pyops

using namespace pyops;

const pyops_fuse_kernel* pyops_fuse_kernel_at(int number) {
  const FuseKernelTable& table = scalar::cast_kernels;
  return number >= 0 && number < table.count ? &table.kernels[number].label : nullptr;
}

const char* pyops_fuse_form_at(int form) {
  const TileKernels& table = scalar::tile_table;
  return form >= 0 && form < table.form_count ? table.forms[form] : nullptr;
}

int pyops_fuse_run(const pyops_fuse_pass* pass, const pyops_fuse_call* call) {
  return result_with_enough_stack([&] { return fuse::run_pass(*pass, *call); });
}
