// The strided walker: finds and copies the elements of an array, numbered in C order.
#pragma once

#include <algorithm>

#include "core/kernels/table.h"

namespace pyops {

// Below this length, a call for each run of strided elements costs more than they do.
constexpr int64_t kShortStridedRun = 12;

const StrideKernels& stride_kernels();

void swap_bytes(char* row, int size, int64_t count);

struct Axis {
  int64_t size, stride;
};

// One array's view of a table of axes, as pyops/axes.h has them. A run is the elements that differ
// only along the innermost axis.
class Axes {
 public:
  Axes(const int64_t* table, int64_t rank, int arrays, int array = 0)
      : rank(rank), table_(table), arrays_(arrays), array_(array) {
    for (int64_t d = 0; d < rank; ++d) size *= axis(d).size;
  }

  Axes of_array(int array) const { return {table_, rank, arrays_, array}; }
  Axis axis(int64_t d) const {
    return {table_[d * (1 + arrays_)], table_[d * (1 + arrays_) + 1 + array_]};
  }
  Axis inner() const { return axis(rank - 1); }
  // All but the innermost, or one axis of size 1.
  Axes outer() const {
    static constexpr int64_t kSingle[] = {1, 0};
    return rank > 1 ? Axes(table_, rank - 1, arrays_, array_) : Axes(kSingle, 1, 1);
  }

  int64_t offset(int64_t index) const {
    int64_t offset = 0;
    for (int64_t d = rank - 1; d > 0; --d) {
      offset += index % axis(d).size * axis(d).stride;
      index /= axis(d).size;
    }
    return offset + index * axis(0).stride;
  }

  int64_t left_in_run(int64_t index) const {
    return inner().size - (rank == 1 ? index : index % inner().size);
  }

  // Calls body(first, count) for each run's share of the elements from `begin` up to `end`.
  template <class Body>
  void for_each_run(int64_t begin, int64_t end, const Body& body) const {
    for (int64_t count; begin < end; begin += count) {
      count = std::min(end - begin, left_in_run(begin));
      body(begin, count);
    }
  }

  bool is_dense(int item_size) const;

  // Copy `count` elements, from number `first` on, between the array and a dense buffer.
  void read(const char* data, int item_size, int64_t first, int64_t count, char* buffer) const;
  void write(char* data, int item_size, int64_t first, int64_t count, const char* buffer) const;

  int64_t rank, size = 1;

 private:
  const int64_t* table_;
  int arrays_, array_;
};

}  // namespace pyops
