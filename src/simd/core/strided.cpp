#include "core/strided.h"

#include <cstring>

#include "core/for_type.h"

namespace pyops {

PYOPS_DISPATCH(StrideKernels, strided_copies)

const StrideKernels& stride_kernels() { return active_strided_copies(); }

namespace {

// Cuts the elements into evenly spaced sequences, and calls copy(offset in the array, its stride,
// offset in the buffer, its stride, count) for each. Short runs are taken a column at a time.
template <class Copy>
void for_each_sequence(const Axes& axes, int size, int64_t first, int64_t count, Copy copy) {
  const Axes runs = axes.outer();
  const auto [length, stride] = axes.inner();
  for (int64_t done = 0; done < count;) {
    const int64_t at = first + done, start = axes.offset(at), pitch = runs.inner().stride;
    const int64_t width = std::min(count - done, axes.left_in_run(at));
    const int64_t height =
        width < length ? 1 : std::min((count - done) / length, runs.left_in_run(at / length));
    if (width < kShortStridedRun && height > width) {
      for (int64_t i = 0; i < width; ++i) {
        copy(start + i * stride, pitch, (done + i) * size, width * size, height);
      }
    } else {
      for (int64_t i = 0; i < height; ++i) {
        copy(start + i * pitch, stride, (done + i * width) * size, size, width);
      }
    }
    done += width * height;
  }
}

}  // namespace

void swap_bytes(char* row, int size, int64_t count) {
  for_size(size, [&](auto item) {
    for (char* p = row; p < row + count * sizeof item; p += sizeof item) {
      std::memcpy(&item, p, sizeof item);
      item = decltype(item)(__builtin_bswap64(item) >> (64 - 8 * sizeof item));
      std::memcpy(p, &item, sizeof item);
    }
  });
}

bool Axes::is_dense(int item_size) const {
  int64_t expected = item_size;
  for (int64_t d = rank - 1; d >= 0; expected *= axis(d--).size) {
    if (axis(d).size > 1 && axis(d).stride != expected) return false;
  }
  return true;
}

void Axes::read(const char* data, int item_size, int64_t first, int64_t count, char* buffer) const {
  const StridedCopy copy = stride_kernels().copy(item_size);
  for_each_sequence(*this, item_size, first, count,
                    [&](int64_t from, int64_t stride, int64_t to, int64_t step, int64_t length) {
                      copy(buffer + to, step, data + from, stride, length);
                    });
}

void Axes::write(char* data, int item_size, int64_t first, int64_t count,
                 const char* buffer) const {
  const StridedCopy copy = stride_kernels().copy(item_size);
  for_each_sequence(*this, item_size, first, count,
                    [&](int64_t to, int64_t stride, int64_t from, int64_t step, int64_t length) {
                      copy(data + to, stride, buffer + from, step, length);
                    });
}

}  // namespace pyops
