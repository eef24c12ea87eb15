// The route of routes.h for stacks of matrices.
#include <atomic>

#include "core/rounding.h"
#include "core/scratch.h"
#include "core/threads.h"
#include "reduce/routes.h"
#include "reduce/tiling.h"
#include "vec/sizes.h"

namespace pyops::reduce {
namespace {

// A tall sum takes matrices until their tiles' sums fill this much of L1.
constexpr int64_t kBatchBytes = 4 << 10;
constexpr int64_t kWaitingResults = 512;

// Where the outputs are not neighbours in the input, each has a matrix of one column.
int64_t width_of(const StackRoute& route) {
  return route.kept.inner().stride == route.in_size ? route.kept.inner().size : 1;
}

Axes matrices_of(const StackRoute& route) {
  return width_of(route) > 1 ? route.kept.outer() : route.kept;
}

int64_t block_rows(const StackRoute& route) { return kSumBlockBytes / route.result_size; }
int64_t tiles_of(int64_t height) { return power_of_two_floor(2 * height - 1) / kTileRows; }

bool is_tall_sum(const StackRoute& route, int64_t height) {
  return route.partial_sums && height > (width_of(route) <= 2 ? block_rows(route) : kFewRows);
}

// Whether `matrices` may read beyond a row, on some back end.
bool reads_past_rows(const StackRoute& route) {
  return width_of(route) * route.in_size < kMaxVectorBytes;
}

bool has_dense_rows(const StackRoute& route) {
  return route.reduced.inner().stride == width_of(route) * route.in_size;
}

bool is_dense(const StackRoute& route) {
  const Axes matrices = matrices_of(route);
  return has_dense_rows(route) && matrices.rank == 1 &&
         (matrices.size == 1 ||
          matrices.inner().stride == route.reduced.size * route.reduced.inner().stride);
}

// Shorter rows are faster transposed, and longer ones each by itself.
bool suits_rows(const StackRoute& route, int64_t length) {
  if (length < (route.in_size < 4 ? 12 : 9)) return false;
  if (route.kind.has(Kind::kBothEnds)) return length < 64;
  if (route.kind.family == Kind::kSearch) return length <= 256;
  return length < (route.partial_sums || route.in_size < 4 ? 32 : 128);
}

// Whether more elements of a column compete for one set of the L1 cache than it has ways.
bool crowds_cache(int64_t pitch, int64_t height) {
  constexpr uint64_t kWays = 8, kWayBytes = 4096;
  uint64_t rivals = 0;
  for (int64_t i = 0; i < height; ++i) {
    rivals += (i * uint64_t(pitch) + kCacheLine - 1) % kWayBytes < 2 * kCacheLine - 1;
  }
  return rivals > kWays;
}

// One thread's buffers, for working out `outputs` results at a time and for keeping `kept`.
class StackWorker {
 public:
  StackWorker(const StackRoute& route, int64_t outputs, int64_t kept)
      : route_(route), row_bytes_(round_up(outputs * route.result_size, kCacheLine)) {
    const int64_t height = route.reduced.size;
    const int64_t kept_bytes = round_up(kept * route.result_size, kCacheLine);
    int64_t rows = 0, held = reads_past_rows(route) ? height * route.reduced.inner().stride : 0;
    if (is_tall_sum(route, height)) {
      rows = log2_floor(divide_up(height, block_rows(route)));
      held = std::max(kBatchBytes, width_of(route) * kSumBlockBytes / kTileRows);
    }
    if (!memory_.reserve(kCacheLine + kept_bytes + rows * row_bytes_ + held + kMaxVectorBytes))
      return;
    results_ = memory_.get() + -reinterpret_cast<uintptr_t>(memory_.get()) % kCacheLine;
    spare_ = results_ + kept_bytes;
    held_ = spare_ + rows * row_bytes_;
  }
  explicit operator bool() const { return results_ != nullptr; }

  char* results() const { return results_; }

  // Says whether any result is NaN for want of numbers.
  bool reduce(const Stack& stack, State out) {
    if (!is_tall_sum(route_, stack.first.height)) return reduce_short(stack, out);
    stack.first.height <= block_rows(route_) ? add_block(stack, out) : add_blocks(stack, out);
    return false;
  }

 private:
  // Such matrices that are too near the input's end for a whole vector are read from a copy.
  bool reduce_short(Stack stack, State out) {
    const Rows rows = stack.first;
    bool lacking = false;
    for (; reads_past_rows(route_) && stack.count > 0; --stack.count) {
      const int64_t last = stack.count - 1, bytes = rows.height * rows.pitch;
      const char* const matrix = rows.data + last * stack.stride;
      const int64_t input_bytes = route_.kept.size * route_.reduced.size * route_.in_size;
      if (matrix - route_.data + bytes + kMaxVectorBytes <= input_bytes) break;
      std::memcpy(held_, matrix, bytes);
      std::memset(held_ + bytes, 0,
                  kMaxVectorBytes);  // Converting stray float16 could raise a flag.
      lacking |=
          route_.reducer->matrices({{held_, rows.pitch, rows.height, rows.width}, 1, 0},
                                   out.after(last * rows.width * route_.result_size), route_.order);
    }
    return route_.reducer->matrices(stack, out, route_.order) || lacking;
  }

  // This and the next keep to Note [Order of a sum].
  void add_blocks(const Stack& stack, State out) {
    Stack top = stack, rest = stack;
    top.first.height = power_of_two_floor(stack.first.height - 1);
    rest.first.height -= top.first.height;
    rest.first.data += top.first.height * stack.first.pitch;
    reduce(top, out);
    const State own{spare_, nullptr};
    spare_ += row_bytes_;
    reduce(rest, own);
    spare_ = own.value;
    route_.partial_sums->merge(out, own, stack.count * stack.first.width, route_.order);
  }

  void add_block(const Stack& stack, State out) {
    Rows rows = stack.first;
    const int64_t tiles = tiles_of(rows.height), pitch = rows.width * route_.result_size;
    for (int64_t i = 0; i < stack.count; ++i) {
      rows.data = stack.first.data + i * stack.stride;
      route_.reducer->add_tiles(rows, tiles, held_ + i * tiles * pitch);
    }
    route_.partial_sums->matrices({{held_, pitch, tiles, rows.width}, stack.count, tiles * pitch},
                                  out, route_.order);
  }

  const StackRoute& route_;
  int64_t row_bytes_;
  Scratch<char> memory_;
  char* results_ = nullptr;
  char* spare_;  // For the sums of later blocks.
  char* held_;   // For the sums of tiles, or a copy.
};

}  // namespace

bool StackRoute::suits() const {
  const int64_t width = width_of(*this), height = reduced.size, bytes = width * in_size;
  if (!reducer->matrices || reduced.rank > 1 || height > kTallest) return false;
  if (reads_past_rows(*this) && !is_dense(*this)) return false;
  if (width == 1) return suits_rows(*this, height);
  if (width == 2 && partial_sums) return true;
  if (height <= kFewRows) return !crowds_cache(reduced.inner().stride, height);
  if (!has_dense_rows(*this)) return false;
  if (partial_sums) return width <= 512 && width * height <= kGrainElements;
  // Each strip passes over all the rows, which should be one pass, or stay in a cache.
  return bytes <= 128 || (bytes <= 512 && bytes * height <= 48 << 10);
}

int StackRoute::run(State out, const Finish* finish) const {
  const int64_t width = width_of(*this), height = reduced.size;
  const Axes matrices = matrices_of(*this);
  // A step takes a batch of whole matrices, or one of a wide matrix's nearly equal panels.
  const int64_t widest = finish ? kWidestPanel : std::max(kWidestPanel, kGrainElements / height);
  const int64_t panels = divide_up(width, widest), panel = width / panels;
  const auto column = [&](int64_t p) { return p * panel + std::min(p, width % panels); };
  const int64_t tiles = tiles_of(std::min(height, block_rows(*this)));
  const int64_t most =
      is_tall_sum(*this, height) ? kBatchBytes / tiles / result_size : kWidestPanel;
  const int64_t batch = std::clamp<int64_t>(most / width, 1, matrices.size);

  std::atomic<int> status{0};
  const int64_t grain = kGrainElements / panel / height;
  parallel_for(matrices.size * panels, grain, [&](int64_t begin, int64_t end) {
    // Finishing has a cost for each call, so the results of several steps wait for it.
    const int64_t outputs = batch * column(1);
    StackWorker worker(*this, outputs, finish ? kWaitingResults + outputs : 0);
    if (!worker) return void(status |= PYOPS_REDUCE_NO_MEMORY);
    for (int64_t step = begin, waiting = 0, count; step < end; step += count) {
      const int64_t matrix = step / panels, left = column(step % panels);
      const int64_t columns = column(step % panels + 1) - left, first = matrix * width + left;
      count = std::min({batch, end - step, matrices.left_in_run(matrix)});
      const Rows rows{data + matrices.offset(matrix) + left * in_size, reduced.inner().stride,
                      height, columns};
      const State to = finish ? State{worker.results() + waiting * result_size, nullptr}
                              : out.after(first * result_size);
      if (worker.reduce({rows, count, matrices.inner().stride}, to)) {
        status |= PYOPS_REDUCE_ALL_NAN;
      }
      waiting += count * columns;
      if (finish && (waiting >= kWaitingResults || step + count == end)) {
        (*finish)(worker.results(), first + count * columns - waiting, waiting);
        waiting = 0;
      }
    }
  });
  return status;
}

}  // namespace pyops::reduce
