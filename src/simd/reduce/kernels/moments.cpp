// The Moments of blocks, eight at a time, one to a lane. See Note [Order of a variance].
#include "core/kernels/octet.h"
#include "reduce/kernels/table.h"

namespace pyops::PYOPS_BACKEND {
namespace {

using reduce::Moments;

// A block's deviations can be summed at this scale with no overflow.
constexpr double kBlockScale = 0.5 / reduce::kMomentBlock;

// Which sums a pass takes, of the deviations from a centre.
enum Pass { kScaledSum = 1, kPlainSum = 2, kSquares = 4 };

struct BlockSums {
  Octet count = 0, sum = 0, squares = 0;

  template <int kPass, bool kSkipsNan>
  PYOPS_INLINE void add(Octet x, Octet centre) {
    Octet d = kPass == kScaledSum ? times_plus(x, kBlockScale, centre * -kBlockScale) : x - centre;
    if constexpr (kSkipsNan) d = keep(x == x, d);
    if constexpr (kSkipsNan && kPass != kSquares) count = count + keep(x == x, Octet(1));
    if constexpr (kPass != kSquares) sum = sum + d;
    if constexpr (bool(kPass & kSquares)) squares = times_plus(d, d, squares);
  }
};

// Up to eight blocks, each of them contiguous. The last may be shorter.
template <class T, bool kSkipsNan>
struct BlocksInRows {
  const char* data;
  int64_t pitch, count, length, last_length;

  PYOPS_INLINE int64_t length_of(int block) const {
    return block == count - 1 ? last_length : length;
  }
  PYOPS_INLINE Octet lengths() const {
    return select(iota<Octet>() == double(count - 1), Octet(last_length), Octet(length));
  }

  PYOPS_INLINE Octet pivots() const {
    double firsts[8] = {};
    for (int block = 0; block < count; ++block) {
      for (int64_t i = 0; i < length_of(block); ++i) {
        const T x = load_scalar<T>(data + block * pitch + i * sizeof(T));
        if (kSkipsNan && x != x) continue;
        firsts[block] = x;
        break;
      }
    }
    return Octet::load(firsts);
  }

  template <int kPass>
  PYOPS_INLINE BlockSums sums(Octet centres) const {
    const auto plus = [](auto a, auto b) PYOPS_INLINE_BODY { return a + b; };
    double centre[8], counts[8] = {}, totals[8] = {}, squares[8] = {};
    centres.store(centre);
    for (int block = 0; block < count; ++block) {
      const T* at = reinterpret_cast<const T*>(data + block * pitch);
      int64_t left = length_of(block);
      BlockSums s;
#pragma GCC unroll 2
      for (; left >= 8; left -= 8, at += 8) {
        s.add<kPass, kSkipsNan>(load_octet<T>(at), centre[block]);
      }
      if (left) {
        const T padding = kSkipsNan ? T(__builtin_nan("")) : T(centre[block]);
        s.add<kPass, kSkipsNan>(load_partial_as<Octet>(at, left, padding), centre[block]);
      }
      if (kSkipsNan && kPass != kSquares) counts[block] = fold(s.count, plus);
      if (kPass != kSquares) totals[block] = fold(s.sum, plus);
      if (kPass & kSquares) squares[block] = fold(s.squares, plus);
    }
    return {Octet::load(counts), Octet::load(totals), Octet::load(squares)};
  }
};

// Eight neighbouring columns.
template <class T, bool kSkipsNan>
struct BlocksInColumns {
  const char* data;
  int64_t pitch, height;

  PYOPS_INLINE Octet lengths() const { return double(height); }

  PYOPS_INLINE Octet pivots() const {
    Octet first = load_octet<T>(data);
    if constexpr (!kSkipsNan) return first;
    for (int64_t row = 1; row < height && any(first != first); ++row) {
      first = select(first == first, first, load_octet<T>(data + row * pitch));
    }
    return keep(first == first, first);
  }

  template <int kPass>
  PYOPS_INLINE BlockSums sums(Octet centres) const {
    Octet count = 0, totals[8], squares[8];
#pragma GCC unroll 1
    for (int part = 0; part < 8; ++part) {
      BlockSums s = {count};
      for (int64_t row = part; row < height; row += 8) {
        if (kPass != kSquares) read_ahead<1>(data + row * pitch, 2 * kCacheLine);
        s.add<kPass, kSkipsNan>(load_octet<T>(data + row * pitch), centres);
      }
      count = s.count, totals[part] = s.sum, squares[part] = s.squares;
    }
    const auto by_halves = [](const Octet* x) PYOPS_INLINE_BODY {
      return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
    };
    return {count, by_halves(totals), by_halves(squares)};
  }
};

template <class T, bool kSkipsNan, class Blocks>
PYOPS_INLINE void measure(const Blocks& blocks, Moments* out, int64_t lanes) {
  constexpr bool kOnePass = sizeof(T) == 4;
  const Octet pivot = blocks.pivots();
  const BlockSums first = blocks.template sums<kOnePass ? kPlainSum | kSquares : kScaledSum>(pivot);
  const Octet count = kSkipsNan ? first.count : blocks.lengths();
  Octet base = pivot, offset = first.sum / greater(count, 1), squares = first.squares;
  if constexpr (!kOnePass) {
    // The base becomes the double that is nearest to the mean.
    const Octet scaled = pivot * kBlockScale, centre = scaled + offset;
    base = centre * (1 / kBlockScale);
    offset = ((scaled - centre) + offset) * (1 / kBlockScale);
    squares = blocks.template sums<kSquares>(base).squares;
    offset = keep(squares != __builtin_inf(), offset);
  }
  squares = squares - offset * (offset * count);
  // Squares that underflowed may have left it below 0. `<` would raise a flag for a NaN.
  squares = keep(squares != -abs(squares), squares);
  double fields[4][8];
  count.store(fields[0]), base.store(fields[1]), offset.store(fields[2]), squares.store(fields[3]);
  for (int i = 0; i < lanes; ++i) out[i] = {fields[0][i], fields[1][i], fields[2][i], fields[3][i]};
}

template <class T, bool kSkipsNan>
void moments_of_rows(reduce::Rows rows, int64_t last_width, Moments* out) {
  for (int64_t first = 0; first < rows.height; first += 8) {
    const bool is_last = first + 8 >= rows.height;
    const int64_t count = is_last ? rows.height - first : 8;
    const BlocksInRows<T, kSkipsNan> blocks = {rows.data + first * rows.pitch, rows.pitch, count,
                                               rows.width, is_last ? last_width : rows.width};
    measure<T, kSkipsNan>(blocks, out + first, count);
  }
}

template <class T, bool kSkipsNan>
void moments_of_columns(reduce::Rows rows, Moments* out) {
  for (int64_t next = 0; next < rows.width; next += 8) {
    const int64_t first = next + 8 <= rows.width ? next : rows.width - 8;
    const BlocksInColumns<T, kSkipsNan> blocks = {rows.data + first * sizeof(T), rows.pitch,
                                                  rows.height};
    measure<T, kSkipsNan>(blocks, out + first, 8);
  }
}

template <class T, bool kSkipsNan>
constexpr reduce::MomentsOf kMomentsOf = {moments_of_rows<T, kSkipsNan>,
                                          moments_of_columns<T, kSkipsNan>};

}  // namespace

extern const reduce::MomentKernels moment_kernels = {
    Backend::PYOPS_BACKEND,
    {{kMomentsOf<float, false>, kMomentsOf<float, true>},
     {kMomentsOf<double, false>, kMomentsOf<double, true>}}};

}  // namespace pyops::PYOPS_BACKEND
