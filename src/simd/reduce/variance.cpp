#include "reduce/variance.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/rounding.h"
#include "core/scratch.h"
#include "reduce/kernels/table.h"
#include "reduce/reduce.h"

namespace pyops {

PYOPS_DISPATCH(reduce::DeviationKernels, deviation_kernels)

namespace reduce {
namespace {

template <class T>
struct TypedMoments {
  T *base, *offset, *squares;

  TypedMoments after(int64_t count) const {
    return {base + count, offset + count, squares + count};
  }

  void merge(int64_t length, TypedMoments from, int64_t from_length, int64_t lines) const {
    const double share = double(from_length) / double(length + from_length);
    const T step = T(share), weight = T(share * double(length));
    for (int64_t i = 0; i < lines; ++i) {
      const T both = squares[i] + from.squares[i];
      // After an overflow the means may be infinite too, and their gap NaN.
      if (!std::isfinite(both)) {
        squares[i] = both;
        continue;
      }
      const T gap = (from.base[i] - base[i]) + (from.offset[i] - offset[i]);
      offset[i] += gap * step;
      squares[i] = both + gap * (gap * weight);
    }
  }
};

template <class T>
TypedMoments<T> typed(Moments moments) {
  const auto items = [](char* bytes) { return reinterpret_cast<T*>(bytes); };
  return {items(moments.base), items(moments.offset), items(moments.squares)};
}

// The blocks are padded with zeros to one height, so that one call sums them all.
template <class T>
int typed_moments_of(const pyops_slab& slab, const char* data, Moments out) {
  constexpr bool kIsDouble = sizeof(T) == 8;
  const DeviationKernels& kernels = active_deviation_kernels();
  const int64_t width = slab.inner, row_bytes = width * sizeof(T);
  const int64_t height = std::min<int64_t>(slab.length, kSumBlockBytes / sizeof(T));
  const int64_t blocks = divide_up(slab.length, height), count = slab.outer * blocks;
  Scratch<T, 256> memory;
  if (!memory.reserve(count * width * (3 + height))) return PYOPS_REDUCE_NO_MEMORY;
  const TypedMoments<T> all = {&memory[0], &memory[count * width], &memory[2 * count * width]};
  char* const deviations = reinterpret_cast<char*>(&memory[3 * count * width]);
  const pyops_slab padded = {slab.type, 1, count, height, width};
  const auto for_each_block = [&](const auto& body) {
    for (int64_t line = 0, number = 0; line < slab.outer; ++line) {
      for (int64_t first = 0; first < slab.length; first += height, ++number) {
        body(all.after(number * width), deviations + number * height * row_bytes,
             std::min(height, slab.length - first));
      }
    }
  };

  for_each_block([&](TypedMoments<T> block, char* to, int64_t rows) {
    std::memcpy(block.base, data, row_bytes);
    kernels.plain[kIsDouble](data, data, to, rows, width);
    if (rows < height) std::memset(to + rows * row_bytes, 0, (height - rows) * row_bytes);
    data += rows * row_bytes;
  });
  int status = reduce_slab(PYOPS_REDUCE_SUM, padded, deviations, all.offset);
  for_each_block([&](TypedMoments<T> block, char* at, int64_t rows) {
    for (int64_t i = 0; i < width; ++i) block.offset[i] /= T(rows);
    kernels.squared[kIsDouble](at, reinterpret_cast<char*>(block.offset), at, rows, width);
  });
  status |= reduce_slab(PYOPS_REDUCE_SUM, padded, deviations, all.squares);

  for (int64_t line = 0; line < slab.outer; ++line) {
    const TypedMoments<T> first = all.after(line * blocks * width);
    for (int64_t gap = 1; gap < blocks; gap *= 2) {
      for (int64_t i = 0; i + gap < blocks; i += 2 * gap) {
        const int64_t rest = std::min(gap * height, slab.length - (i + gap) * height);
        first.after(i * width).merge(gap * height, first.after((i + gap) * width), rest, width);
      }
    }
    std::memcpy(out.squares + line * row_bytes, first.squares, row_bytes);
    if (!out.base) continue;
    std::memcpy(out.base + line * row_bytes, first.base, row_bytes);
    std::memcpy(out.offset + line * row_bytes, first.offset, row_bytes);
  }
  return status;
}

}  // namespace

int moments_of(const pyops_slab& slab, const char* data, Moments out) {
  return slab.type == PYOPS_FLOAT32 ? typed_moments_of<float>(slab, data, out)
                                    : typed_moments_of<double>(slab, data, out);
}

void merge_moments(int type, Moments into, int64_t into_length, Moments from, int64_t from_length,
                   int64_t lines) {
  type == PYOPS_FLOAT32
      ? typed<float>(into).merge(into_length, typed<float>(from), from_length, lines)
      : typed<double>(into).merge(into_length, typed<double>(from), from_length, lines);
}

}  // namespace reduce
}  // namespace pyops
