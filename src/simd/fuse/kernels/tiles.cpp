// Moving short rows into and out of a tile's buffers, and the table that has the register machine.
#include "core/for_type.h"
#include "fuse/kernels/machine.h"

namespace pyops::PYOPS_BACKEND {
namespace {

using RowBytes = Reg<uint8_t>;

// The last vector of a row overlaps the one before.
void copy_rows(char* to, int64_t to_pitch, const char* from, int64_t from_pitch, int64_t rows,
               int64_t bytes, int) {
  constexpr int64_t n = RowBytes::kLanes;
  for (; rows > 0; --rows, to += to_pitch, from += from_pitch) {
    if (bytes < n) {
      copy_short<n / 2>(to, from, bytes);
      continue;
    }
    RowBytes::load_once(from).store(to);
    // Stores that straddle cache lines cost more than loads that do.
    int64_t i = n - reinterpret_cast<uintptr_t>(to) % n;
    for (; i + 2 * n <= bytes; i += 2 * n) Pair<RowBytes>::load_once(from + i).store(to + i);
    if (i + n < bytes) RowBytes::load_once(from + i).store(to + i);
    RowBytes::load_once(from + bytes - n).store(to + bytes - n);
  }
}

template <class T>
void fill_rows_of(char* to, int64_t to_pitch, const char* from, int64_t from_pitch, int64_t rows,
                  int64_t bytes) {
  constexpr int64_t n = RowBytes::kLanes;
  for (; rows > 0; --rows, to += to_pitch, from += from_pitch) {
    const Reg<T> value = load_scalar<T>(from);
    if (bytes < n) {
      store_partial(to, bytes / sizeof(T), value);
      continue;
    }
    for (int64_t i = 0; i + n < bytes; i += n) value.store(to + i);
    value.store(to + bytes - n);
  }
}

void fill_rows(char* to, int64_t to_pitch, const char* from, int64_t from_pitch, int64_t rows,
               int64_t bytes, int size) {
  const auto fill = for_size(size, [](auto word) { return &fill_rows_of<decltype(word)>; });
  fill(to, to_pitch, from, from_pitch, rows, bytes);
}

constexpr const char* kForms[] = {
#define FORM(X, Y, value) #X ", " #Y ", " #value,
#define CHAIN FORM
#define STORE(X) #X ", None, store(a, x)",
#include "fuse/kernels/forms.def"
};

template <class T, bool kQuick>
constexpr Machine machine_for() {
  if constexpr (kSpecialRoutes) return machine::run<T, kQuick>;
  return nullptr;
}

}  // namespace

extern const TileKernels tile_table = {
    Backend::PYOPS_BACKEND,
    copy_rows,
    fill_rows,
    kRegisterBytes,
    {{machine_for<float, false>(), machine_for<float, true>()},
     {machine_for<double, false>(), machine_for<double, true>()}},
    kForms,
    sizeof kForms / sizeof *kForms};

}  // namespace pyops::PYOPS_BACKEND
