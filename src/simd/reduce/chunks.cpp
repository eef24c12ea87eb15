#include "reduce/chunks.h"

#include <cstring>

#include "core/fp_flags.h"
#include "core/mean_scale.h"
#include "core/rounding.h"
#include "reduce/kernels/table.h"
#include "reduce/kinds.h"
#include "reduce/reduce.h"
#include "reduce/variance.h"

namespace pyops {

using namespace reduce;

namespace {

// Runs arithmetic on values in memory, and gives the flags that it raised as a status. Only a sum
// follows the caller's FP mode.
template <class Body>
int checked(int kind, const Body& body) {
  const DefaultFpMode mode(kind != PYOPS_REDUCE_SUM);
  int status;
  const int raised = flags_raised_by([&] { status = body(); });
  return status | status_of(raised);
}

// to[i] = f(x[i], y[i]), out of line so that it stays between the readings of the flags.
template <class T, class F>
__attribute__((noinline)) void map_as(char* to, const char* x, const char* y, int64_t count, F f) {
  for (int64_t at = 0; at < count * int64_t(sizeof(T)); at += sizeof(T)) {
    T a, b;
    std::memcpy(&a, x + at, sizeof a);
    std::memcpy(&b, y + at, sizeof b);
    a = f(a, b);
    std::memcpy(to + at, &a, sizeof a);
  }
}

template <class F>
void map_floats(int type, char* to, const char* x, const char* y, int64_t count, F f) {
  type == PYOPS_FLOAT32 ? map_as<float>(to, x, y, count, f) : map_as<double>(to, x, y, count, f);
}

constexpr auto kAdd = [](auto a, auto b) { return a + b; };
constexpr auto kScale = [](auto a, auto) { return a * kMeanScale; };

Moments* as_moments(char* const* fields) { return reinterpret_cast<Moments*>(fields[0]); }

bool is_search(int kind) {
  return kind != PYOPS_REDUCE_SQUARES && kind_of(kind).family == Kind::kSearch;
}
bool has_positions(int kind) { return is_search(kind) && kind_of(kind).has(Kind::kPositions); }

}  // namespace

int reduce_whole(int kind, const pyops_slab& slab, const void* x, void* out) {
  if (kind != PYOPS_REDUCE_SQUARES) return reduce_slab(kind, slab, x, out);
  return checked(
      kind, [&] { return squares_of(slab, static_cast<const char*>(x), static_cast<char*>(out)); });
}

bool takes_chunks(int kind) {
  return kind == PYOPS_REDUCE_SQUARES || kind_of(kind).family != Kind::kExponential;
}

int64_t shortest_chunk(int kind, int type) {
  constexpr int64_t kWorthMerging = 32, kWorthMergingPositions = 256;
  static_assert(kSumBlockBytes / sizeof(double) % kMomentBlock == 0);
  if (has_positions(kind)) return kWorthMergingPositions;
  return kTypes[type].is_float() && !is_search(kind) ? kSumBlockBytes / kTypes[type].size
                                                     : kWorthMerging;
}

bool ChunkedReduction::prepare(int kind, const pyops_slab& largest, int64_t chunks) {
  kind_ = kind, type_ = largest.type, parts_ = largest.parts;
  const int64_t item = kind == PYOPS_REDUCE_SQUARES ? divide_up(sizeof(Moments), 3) : 8;
  field_bytes_ = round_up(largest.inner * parts_ * item, 16);
  return states_.reserve((log2_floor(chunks) + 2) * state_bytes());
}

void ChunkedReduction::start(int64_t lines) { lines_ = lines, depth_ = 0, added_ = 0; }

ChunkedReduction::State ChunkedReduction::state(int depth) const {
  char* const start = states_.get() + depth * state_bytes();
  char* const first = start + kHeaderBytes;
  return {reinterpret_cast<int64_t*>(start),
          {first, first + field_bytes_, first + 2 * field_bytes_}};
}

int ChunkedReduction::add(const char* data, int64_t first, int64_t length) {
  const int status = fill(state(depth_), data, first, length);
  return status | push();
}

int ChunkedReduction::add_state(const char* saved) {
  std::memcpy(state(depth_).length, saved, state_bytes());
  return push();
}

int ChunkedReduction::fill(State state, const char* data, int64_t first, int64_t length) const {
  const auto [values, second, third] = state.fields;
  *state.length = length;
  if (kind_ == PYOPS_REDUCE_SQUARES) {
    return checked(kind_, [&] { return moments_of(slab(length), data, as_moments(state.fields)); });
  }
  if (kind_ == PYOPS_REDUCE_MEAN) {
    const DefaultFpMode mode;
    const int status = reduce_slab(PYOPS_REDUCE_SUM, slab(length), data, values);
    if (status & PYOPS_REDUCE_OVERFLOW) return scaled_sums(data, length, second);
    const DiscardFpFlags of_underflow;
    map_floats(type_, second, values, values, lines_ * parts_, kScale);
    return status;
  }
  if (!has_positions(kind_)) return reduce_slab(kind_, slab(length), data, values);
  const int status = reduce_slab(kind_, slab(length), data, third), size = kTypes[type_].size;
  int64_t* const positions = reinterpret_cast<int64_t*>(third);
  for (int64_t i = 0; i < lines_ && !status; positions[i++] += first) {
    std::memcpy(values + i * size, data + (positions[i] * lines_ + i) * size, size);
  }
  return status;
}

int ChunkedReduction::scaled_sums(const char* data, int64_t length, char* sums) const {
  const int64_t count = length * lines_ * parts_;
  Scratch<char> scaled;
  if (!scaled.reserve(count * kTypes[type_].size)) return PYOPS_REDUCE_NO_MEMORY;
  const DiscardFpFlags of_underflow;
  map_floats(type_, scaled.get(), data, data, count, kScale);
  return reduce_slab(PYOPS_REDUCE_SUM, slab(length), scaled.get(), sums);
}

int ChunkedReduction::push() {
  int status = 0;
  ++depth_;
  for (int64_t number = added_++; number & 1; number >>= 1) status |= merge_last();
  return status;
}

int ChunkedReduction::merge_last() {
  const State from = state(--depth_), into = state(depth_ - 1);
  *into.length += *from.length;
  if (is_search(kind_)) return merge_searches(into, from);
  if (!kTypes[type_].is_float()) {
    map_as<uint64_t>(into.fields[0], into.fields[0], from.fields[0], lines_, kAdd);
    return 0;
  }
  const auto add = [&](int k) {
    return checked(kind_, [&] {
      map_floats(type_, into.fields[k], into.fields[k], from.fields[k], lines_ * parts_, kAdd);
      return 0;
    });
  };
  if (kind_ == PYOPS_REDUCE_SUM) return add(0);
  if (kind_ == PYOPS_REDUCE_MEAN) return add(0), add(1);
  return checked(kind_, [&] {
    merge_moments(as_moments(into.fields), as_moments(from.fields), lines_);
    return 0;
  });
}

// The two extremes of each line are searched in their turn.
int ChunkedReduction::merge_searches(State into, State from) const {
  const int64_t size = kTypes[type_].size, bytes = lines_ * size;
  char *const both = into.fields[0], *const found = from.fields[1];
  std::memcpy(both + bytes, from.fields[0], bytes);
  const int status = reduce_slab(kind_, slab(2), both, found);
  if (!has_positions(kind_)) return std::memcpy(both, found, bytes), status;
  for (int64_t i = 0; i < lines_ && !status; ++i) {
    if (!reinterpret_cast<const int64_t*>(found)[i]) continue;
    std::memcpy(both + i * size, both + bytes + i * size, size);
    std::memcpy(into.fields[2] + i * 8, from.fields[2] + i * 8, 8);
  }
  return status;
}

int ChunkedReduction::collapse() {
  int status = 0;
  while (depth_ > 1) status |= merge_last();
  return status;
}

int ChunkedReduction::save_state(char* saved) {
  const int status = collapse();
  std::memcpy(saved, states_.get(), state_bytes());
  return status;
}

int ChunkedReduction::finish(char* out) {
  const int status = collapse();
  const State total = state(0);
  const int64_t count = lines_ * parts_;
  if (kind_ == PYOPS_REDUCE_MEAN) {
    const auto divide = [length = *total.length](auto sum, auto) {
      return sum / decltype(sum)(length);
    };
    checked(kind_, [&] {
      map_floats(type_, out, total.fields[0], total.fields[0], count, divide);
      map_floats(type_, total.fields[1], total.fields[1], total.fields[1], count, divide);
      (type_ == PYOPS_FLOAT32 ? mend_means<float> : mend_means<double>)(out, total.fields[1],
                                                                        count);
      return 0;
    });
    return status;
  }
  if (kind_ == PYOPS_REDUCE_SQUARES) {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(out + i * 8, &as_moments(total.fields)[i].squares, 8);
    }
    return status;
  }
  const bool is_wide = has_positions(kind_) || !(is_search(kind_) || kTypes[type_].is_float());
  const int field = has_positions(kind_) ? 2 : 0;
  std::memcpy(out, total.fields[field], count * (is_wide ? 8 : kTypes[type_].size));
  return status;
}

}  // namespace pyops
