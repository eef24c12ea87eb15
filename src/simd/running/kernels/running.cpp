// The scans of a tile. See Note [Eight lanes] and Note [Blocks of a window].
#include "running/kernels/copies.h"
#include "running/kernels/statistics.h"

namespace pyops::PYOPS_BACKEND {
namespace {

using running::Blocks;
using running::Summaries;
using running::Summary;

PYOPS_INLINE Part part_of(const Summary& s) {
  return {Octet::load(&s.value), Octet::load(&s.extra), Octet::load(&s.count),
          Octet::load(&s.pivot)};
}

template <class S>
PYOPS_INLINE void add_row(const Job& job, Part& part, const Row& row, double count, double weight) {
  const Octet x = Octet::load(&row);
  S::add(job, part, x, count, weight);
  if constexpr (S::kGaps) part.count = part.count + keep(x == x, Octet(1));
}

template <template <Input> class Of, Input kInput>
bool scan(const Job& callers_job, const Blocks& callers_blocks) {
  using S = Of<kInput>;
  constexpr bool kGaps = S::kGaps;
  // No store can change these copies.
  const Job job = callers_job;
  const Blocks blocks = callers_blocks;
  const int64_t height = job.height;
  Row *const extras = job.scratch, *const counts = extras + height;
  const auto factors = [&](int64_t row) PYOPS_INLINE_BODY {
    return S::kHasFactors ? job.factors[row] : Factors{};
  };
  Octet not_finite = 0;
  for (int64_t first = 0; first < blocks.count * height; first += height) {
    const Row *const left = blocks.left + first, *const right = blocks.right + first;
    Row* const out = blocks.out + first;

    Part suffix = {S::kNothing, 0, 0, 0}, prefix = suffix;
    if (blocks.core) {
      suffix = part_of(*blocks.core);
    } else if (S::kHasFactors && height > 1) {
      suffix.pivot = Octet::load(left + height - 2);
    }
    for (int64_t row = height - 1;;) {
      suffix.value.store(out + row);
      if constexpr (S::kHasExtra) suffix.extra.store(extras + row);
      if constexpr (kGaps) suffix.count.store(counts + row);
      if (--row < 0) break;
      const Factors at = factors(row);
      add_row<S>(job, suffix, left[row], at.suffix_count, at.suffix_weight);
    }

    if constexpr (S::kHasFactors) prefix.pivot = Octet::load(right);
    for (int64_t row = 0; row < height; ++row) {
      const Factors at = factors(row);
      add_row<S>(job, prefix, right[row], at.prefix_count, at.prefix_weight);
      suffix.value = Octet::load(out + row);
      if constexpr (S::kHasExtra) suffix.extra = Octet::load(extras + row);
      if constexpr (kGaps) suffix.count = Octet::load(counts + row);
      const Octet count = kGaps ? suffix.count + prefix.count : job.length;
      Octet result = S::result(job, suffix, prefix, count, at);
      if constexpr (kInput == Input::kNumbers) {
        not_finite = not_finite | result * 0;
      } else if constexpr (kInput == Input::kGaps) {
        not_finite = not_finite | keep(count >= job.min_count, result * 0);
        result = select(count >= job.min_count, result, __builtin_nan(""));
      } else {
        result = select((count >= job.min_count) & (result == result), result, __builtin_nan(""));
      }
      result.store(out + row);
    }
  }
  return all(not_finite == 0);
}

template <class S>
void summarise(const Job& job, const Row* rows, int64_t count, Summary& summary) {
  Part part = part_of(summary);
  while (count-- > 0) add_row<S>(job, part, rows[count], 0, 0);
  part.value.store(&summary.value), part.extra.store(&summary.extra);
  part.count.store(&summary.count), part.pivot.store(&summary.pivot);
}

template <class S>
void merge(Summaries into, Summaries from, int64_t count) {
  const auto load = [](Summaries s) PYOPS_INLINE_BODY {
    return Part{Octet::load(s.fields[0]), Octet::load(s.fields[1]), Octet::load(s.fields[2]),
                Octet::load(s.fields[3])};
  };
  for (int64_t first = (count - 1) / 8 * 8; first >= 0; first -= 8) {
    const Summaries to = into.after(first);
    const Part both = S::merged(load(to), load(from.after(first)));
    both.value.store(to.fields[0]), both.extra.store(to.fields[1]);
    both.count.store(to.fields[2]), both.pivot.store(to.fields[3]);
  }
}

template <template <Input> class Of>
constexpr running::Statistic statistic() {
  using S = Of<Input::kAnything>;
  running::Statistic kernels = {
      {nullptr, nullptr, scan<Of, Input::kAnything>}, summarise<S>, merge<S>, S::kNothing};
  if constexpr (kSpecialRoutes) {
    kernels.scan[0] = scan<Of, Input::kNumbers>;
    if constexpr (S::kHasExtra) kernels.scan[1] = scan<Of, Input::kGaps>;
  }
  return kernels;
}

void accumulate(const Row* from, Row* to, int64_t rows, bool skip_nan) {
  Octet sum = -0.0;
  for (int64_t row = 0; row < rows; ++row) {
    const Octet x = Octet::load(from + row);
    sum = sum + (skip_nan ? keep(x == x, x) : x);
    sum.store(to + row);
  }
}

void carry(Row* tile, int64_t rows, const Row& heads, const Row& tails) {
  const Octet head = Octet::load(&heads), tail = Octet::load(&tails);
  for (Row* row = tile; row < tile + rows; ++row) (head + (tail + Octet::load(row))).store(row);
}

}  // namespace

extern const running::RunningKernels running_kernels = {
    Backend::PYOPS_BACKEND,
    {kCopies<float, true>, kCopies<double, true>},
    {kCopies<float, false>, kCopies<double, false>},
    statistic<WindowSum>(),
    statistic<WindowSpread>(),
    statistic<WindowLeast>(),
    accumulate,
    carry};

}  // namespace pyops::PYOPS_BACKEND
