#include "fuse/box.h"

#include <algorithm>

#include "core/strided.h"

namespace pyops {

PYOPS_DISPATCH(TileKernels, tile_table)

namespace fuse {

const TileKernels& tile_kernels() { return active_tile_table(); }

int64_t Shape::count() const {
  int64_t count = 1;
  for (int d = 0; d < rank; ++d) count *= extents[d];
  return count;
}

bool Shape::operator==(const Shape& other) const {
  int64_t differences = rank ^ other.rank;
  for (int d = 0; d < rank && !differences; ++d) differences = extents[d] ^ other.extents[d];
  return !differences;
}

void Shape::assign(const Shape& other) {
  rank = other.rank;
  std::copy_n(other.extents, rank, extents);
}

int64_t Box::offset(const int64_t* strides) const {
  int64_t offset = 0;
  for (int d = 0; d < rank; ++d) offset += starts[d] * strides[d];
  return offset;
}

void dense_strides(const Shape& shape, int size, int64_t* strides) {
  int64_t stride = size;
  for (int d = shape.rank - 1; d >= 0; stride *= shape.extents[d--]) {
    strides[d] = shape.extents[d] > 1 ? stride : 0;
  }
}

bool is_dense(const Shape& shape, int size, const int64_t* strides) {
  int64_t stride = size;
  for (int d = shape.rank - 1; d >= 0; stride *= shape.extents[d--]) {
    if (shape.extents[d] > 1 && strides[d] != stride) return false;
  }
  return true;
}

Nest::Nest(const int64_t* extents, int begin, int end, const int64_t* const* strides, int views) {
  for (int d = end - 1; d >= begin; --d) {
    if (extents[d] == 1) continue;
    const auto follows = [&](const int64_t* view) {
      const Loop inner = loops_[rank_ - 1];
      return uint64_t(view[d]) == uint64_t(view[inner.axis]) * uint64_t(inner.count);
    };
    if (rank_ && std::all_of(strides, strides + views, follows)) {
      loops_[rank_ - 1].count *= extents[d];
    } else {
      loops_[rank_++] = {extents[d], d};
    }
  }
}

int Nest::find(int64_t least) const {
  int longest = 0;
  for (int i = 0; i < rank_; ++i) {
    if (loops_[i].count >= least) return i;
    if (loops_[i].count > loops_[longest].count) longest = i;
  }
  return longest;
}

Nest::Loop Nest::take(int i) {
  const Loop loop = (*this)[i];
  if (i < rank_) --rank_;
  for (; i < rank_; ++i) loops_[i] = loops_[i + 1];
  return loop;
}

int64_t Nest::count() const {
  int64_t count = 1;
  for (int i = 0; i < rank_; ++i) count *= loops_[i].count;
  return count;
}

void copy_box(const Shape& shape, int size, View to, View from) {
  const int64_t* const strides[] = {to.strides, from.strides};
  Nest nest(shape, strides, 2);
  const int64_t step = nest[0].stride(from.strides);
  const bool by_rows = nest[0].stride(to.strides) == size && nest[0].count * size >= 16 &&
                       (step == size || (step == 0 && size <= 8));
  const Nest::Loop inner = nest.take(by_rows ? 0 : nest.find(kShortStridedRun));
  const Nest::Loop rows = by_rows ? nest.take(nest.find(4)) : Nest::Loop{1, -1};
  for (int64_t i = 0, count = nest.count(); i < count; ++i) {
    char* const target = to.data + nest.offset(i, to.strides);
    const char* const source = from.data + nest.offset(i, from.strides);
    if (by_rows) {
      const RowMover move = step ? tile_kernels().copy_rows : tile_kernels().fill_rows;
      move(target, rows.stride(to.strides), source, rows.stride(from.strides), rows.count,
           inner.count * size, size);
    } else {
      stride_kernels().copy(size)(target, inner.stride(to.strides), source,
                                  inner.stride(from.strides), inner.count);
    }
  }
}

}  // namespace fuse
}  // namespace pyops
