// Boxes of elements, the loops that walk them, and copies between them.
#pragma once

#include "fuse/kernels/table.h"

namespace pyops::fuse {

constexpr int kMaxRank = PYOPS_FUSE_MAX_RANK;

const TileKernels& tile_kernels();

struct Shape {
  int rank;
  int64_t extents[kMaxRank];

  int64_t count() const;
  bool operator==(const Shape& other) const;
  void assign(const Shape& other);  // Quicker than copying all the extents.
};

struct Box : Shape {
  int64_t starts[kMaxRank];

  int64_t offset(const int64_t* strides) const;
};

// A box's first element, and a stride for each of its axes.
struct View {
  char* data;
  const int64_t* strides;
};

// Those of a buffer in C order. Along an extent of 1 they are 0, so that the buffer broadcasts.
void dense_strides(const Shape& shape, int size, int64_t* strides);
bool is_dense(const Shape& shape, int size, const int64_t* strides);

// The fewest loops that walk a box in several views at once, the innermost first.
class Nest {
 public:
  struct Loop {
    int64_t count;
    int axis;  // whose strides it takes; -1 for a loop of 1

    int64_t stride(const int64_t* strides) const { return axis < 0 ? 0 : strides[axis]; }
  };

  Nest() = default;
  // Over the axes from `begin` up to `end`.
  Nest(const int64_t* extents, int begin, int end, const int64_t* const* strides, int views);
  Nest(const Shape& shape, const int64_t* const* strides, int views)
      : Nest(shape.extents, 0, shape.rank, strides, views) {}

  int rank() const { return rank_; }
  Loop operator[](int i) const { return i < rank_ ? loops_[i] : Loop{1, -1}; }
  // The innermost loop of at least that count, or else the longest.
  int find(int64_t least) const;
  // Removes a loop, for a kernel to run.
  Loop take(int i);

  // Of the loops that are left.
  int64_t count() const;
  int64_t offset(int64_t index, const int64_t* strides) const {
    int64_t offset = 0;
    for (int i = 0; i < rank_ - 1; index /= loops_[i++].count) {
      offset += index % loops_[i].count * strides[loops_[i].axis];
    }
    return rank_ ? offset + index * strides[loops_[rank_ - 1].axis] : 0;
  }

 private:
  int rank_ = 0;
  Loop loops_[kMaxRank];
};

// Between views that do not overlap.
void copy_box(const Shape& shape, int size, View to, View from);

}  // namespace pyops::fuse
