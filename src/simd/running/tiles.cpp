#include "running/tiles.h"

#include <cmath>
#include <cstdlib>

#include "core/rounding.h"
#include "vec/sizes.h"

namespace pyops {

PYOPS_DISPATCH(running::RunningKernels, running_kernels)

namespace running {

const RunningKernels& kernels() { return active_running_kernels(); }

Dealer::Dealer(const Series& series, int64_t stretches)
    : count_(series.others.size),
      stretches_(stretches),
      width_(series.lie_in_columns() ? kWidestBand : kLanes),
      whole_bands_(count_ / width_),
      rest_(count_ % width_ / kLanes * kLanes),
      last_(count_ % kLanes) {}

int64_t Dealer::first_series(int64_t band) const {
  if (band <= whole_bands_) return band * width_;
  return band < bands() ? count_ - last_ : count_;
}

int64_t Dealer::first_group(int64_t band) const {
  return divide_up(first_series(band) * stretches_, kLanes);
}

Group Dealer::group(int64_t number) const {
  const int64_t band_series = number * kLanes / stretches_;
  const bool is_last = band_series >= count_ - last_;
  const int64_t first = is_last ? count_ - last_ : band_series & -width_;
  const int64_t width = is_last ? last_ : std::min(width_, count_ - last_ - first);
  const int64_t place = number * kLanes - first * stretches_;
  Group group;
  group.used = int(std::min<int64_t>(kLanes, width * stretches_ - place));
  int64_t series = place % width, stretch = place / width;
  for (int lane = 0; lane < kLanes; ++lane) {
    group.series[lane] = lane < group.used ? first + series : group.series[0];
    group.stretch[lane] = lane < group.used ? stretch : group.stretch[0];
    if (++series == width) series = 0, ++stretch;
  }
  return group;
}

Series::Series(const pyops_series& series, const void* x, void* out)
    : others(reinterpret_cast<const int64_t*>(&series + 1), series.rank, 2),
      length(series.length),
      size_(series.item_size),
      in_{static_cast<char*>(const_cast<void*>(x)), others, series.stride,
          kernels().loads[size_ == 8]},
      out_{static_cast<char*>(out), others.of_array(1), series.out_stride,
           kernels().stores[size_ == 8]} {}

bool Series::lie_in_columns() const { return out_.stride != size_; }

void Series::load(const Group& group, int64_t height, int64_t shift, int64_t rows, double after,
                  Row* tile) const {
  copy(in_, group, height, shift, rows, &after, tile);
}

void Series::store(const Group& group, int64_t height, int64_t shift, int64_t rows,
                   Row* tile) const {
  copy(out_, group, height, shift, rows, nullptr, tile);
}

void Series::copy(const Side& side, const Group& group, int64_t height, int64_t shift, int64_t rows,
                  const double* after, Row* tile) const {
  char* starts[kLanes];
  int64_t firsts[kLanes];
  const int64_t pitch = side.others.inner().stride;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int64_t series = group.series[lane];
    starts[lane] =
        side.data + (side.others.rank == 1 ? series * pitch : side.others.offset(series));
    firsts[lane] = group.stretch[lane] * height + shift;
  }
  Places places;
  // The next group has the next stretches of these series, or the next series.
  const int64_t step = group.stretch[kLanes - 1] - group.stretch[0] + 1;
  places.ahead = height < length ? step * height * side.stride : kLanes * pitch;
  const int64_t first = firsts[0], last = firsts[kLanes - 1];
  if (group.used == kLanes && (first == last || (first >= 0 && last + rows <= length))) {
    const int64_t begin = std::clamp<int64_t>(-first, 0, rows);
    const int64_t end = std::clamp(length - first, begin, rows);
    if (after) {
      for (int64_t row = 0; row < begin; ++row) std::fill_n(tile[row].lane, kLanes, double(NAN));
      for (int64_t row = end; row < rows; ++row) std::fill_n(tile[row].lane, kLanes, *after);
    }
    if (begin == end) return;
    for (int lane = 0; lane < kLanes; ++lane) {
      places.at[lane] = starts[lane] + (firsts[lane] + begin) * side.stride;
    }
    return copy_rows(side, places, end - begin, tile + begin);
  }
  // Otherwise the rows are cut wherever a lane enters or leaves its series. In each part, a lane
  // that is outside takes the place of one that is inside. It is filled after a load, and takes
  // that one's values before a store.
  for (int64_t row = 0, end; row < rows; row = end) {
    const auto is_inside = [&](int lane) {
      return uint64_t(firsts[lane] + row) < uint64_t(length) && (after || lane < group.used);
    };
    int inside = -1;
    end = rows;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int64_t edge = firsts[lane] + row < 0 ? -firsts[lane] : length - firsts[lane];
      if (edge > row) end = std::min(end, edge);
      if (is_inside(lane)) inside = lane;
    }
    const auto for_each_outside = [&](const auto& body) {
      for (int lane = 0; lane < kLanes; ++lane) {
        if (!is_inside(lane)) body(lane);
      }
    };
    if (inside >= 0) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const int source = is_inside(lane) ? lane : inside;
        places.at[lane] = starts[source] + (firsts[source] + row) * side.stride;
      }
      if (!after) {
        for_each_outside([&](int lane) {
          for (int64_t i = row; i < end; ++i) tile[i].lane[lane] = tile[i].lane[inside];
        });
      }
      copy_rows(side, places, end - row, tile + row);
    }
    if (!after) continue;
    for_each_outside([&](int lane) {
      const double value = firsts[lane] + row < 0 ? NAN : *after;
      for (int64_t i = row; i < end; ++i) tile[i].lane[lane] = value;
    });
  }
}

void Series::copy_rows(const Side& side, Places& places, int64_t rows, Row* tile) const {
  places.stride = side.stride;
  if (side.stride == size_) return side.copies.along(places, tile, rows);
  for (int lane = 1; lane < kLanes; ++lane) {
    if (places.at[lane] != places.at[0] + lane * size_) {
      return side.copies.scattered(places, tile, rows);
    }
  }
  Places across = places;
  across.ahead = 2 * kCacheLine;
  side.copies.across(across, tile, rows);
}

}  // namespace running
}  // namespace pyops
