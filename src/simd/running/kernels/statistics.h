// The arithmetic of each statistic of a window. Nothing is ever taken out of a summary.
//
// Each is written once for all kinds of Input. The steps for a narrower kind give the same bits,
// or else leave a result that is not finite.
#pragma once

#include "core/kernels/octet.h"
#include "core/mean_scale.h"
#include "math/bits.h"
#include "running/kernels/table.h"

namespace pyops::PYOPS_BACKEND {

using running::Factors;
using running::Input;
using running::Job;

// A Summary, in registers.
struct Part {
  Octet value, extra, count, pivot;
};

PYOPS_INLINE Octet within(Octet x, double limit) { return lesser(greater(x, -limit), limit); }

template <Input kInput>
struct WindowSum {
  static constexpr bool kGaps = kInput != Input::kNumbers, kHuge = kInput == Input::kAnything;
  static constexpr bool kHasExtra = kHuge, kHasFactors = false;
  static constexpr double kNothing = 0;

  static PYOPS_INLINE void add(const Job&, Part& part, Octet x, double, double) {
    if constexpr (kGaps) x = keep(x == x, x);
    if constexpr (kHuge) part.extra = part.extra + x * kMeanScale;
    part.value = part.value + x;
  }

  static PYOPS_INLINE Part merged(Part a, Part b) {
    return {a.value + b.value, a.extra + b.extra, a.count + b.count, a.pivot};
  }

  // The quotient of a finite sum, rounded as by a division unless it is subnormal. Where the count
  // is constant, this is three times as fast.
  static PYOPS_INLINE Octet mean(Octet sum, Octet count) {
    if constexpr (!kFastFma) return sum / count;
    const Octet inverse = 1 / count, guess = sum * inverse;
    return fma(fma(-count, guess, sum), inverse, guess);
  }

  // See Note [A mean does not overflow].
  static PYOPS_INLINE Octet result(const Job& job, Part a, Part b, Octet count, const Factors&) {
    const Octet sum = a.value + b.value, plain = job.finishes ? mean(sum, count) : sum;
    if constexpr (!kHuge) return plain;
    Octet scaled = a.extra + b.extra;
    if (job.finishes) {
      const Octet quotient = scaled / count;
      scaled = select(abs(quotient) <= kLargest<Octet>,
                      within(quotient, kLargest<Octet> * kMeanScale), quotient);
    }
    return select(abs(sum) <= kLargest<Octet>, plain, scaled * (1 / kMeanScale));
  }
};

template <Input kInput>
struct WindowLeast {
  static constexpr bool kGaps = kInput != Input::kNumbers;
  static constexpr bool kHasExtra = false, kHasFactors = false;
  static constexpr double kNothing = __builtin_inf();

  static PYOPS_INLINE Octet signed_for(const Job& job, Octet x) {
    return x ^ (job.finishes ? -0.0 : 0.0);
  }

  static PYOPS_INLINE void add(const Job& job, Part& part, Octet x, double, double) {
    x = signed_for(job, x);
    part.value = minimum(part.value, kGaps ? lesser(x, kNothing) : x);
  }

  static PYOPS_INLINE Part merged(Part a, Part b) {
    return {minimum(a.value, b.value), a.extra, a.count + b.count, a.pivot};
  }

  static PYOPS_INLINE Octet result(const Job& job, Part a, Part b, Octet, const Factors&) {
    return signed_for(job, minimum(a.value, b.value));
  }
};

// By the update of Youngs and Cramer, on the deviations from the part's first number. With T the
// sum of k of them, a further d adds (k d - T)^2 / (k (k + 1)) to the squares. No term is negative,
// and equal values give exactly 0.
template <Input kInput>
struct WindowSpread {
  static constexpr bool kGaps = kInput != Input::kNumbers, kHuge = kInput == Input::kAnything;
  static constexpr bool kHasExtra = true, kHasFactors = !kGaps;
  static constexpr double kNothing = 0;

  // A greater one makes the squares infinite anyway, and could make them NaN.
  static PYOPS_INLINE Octet difference(Octet a, Octet b) {
    return kHuge ? within(a - b, 1e200) : a - b;
  }

  static PYOPS_INLINE void add(const Job&, Part& part, Octet x, double count, double weight) {
    Octet k = count, w = weight;
    const Mask<Octet> present = x == x;
    if constexpr (kGaps) {
      k = part.count, w = 1 / greater(k * (k + 1), 1);
      part.pivot = select(present & (k == 0), x, part.pivot);
    }
    Octet d = difference(x, part.pivot), e = times_plus(k, d, -part.value);
    if constexpr (kHuge) e = e + (x - x);  // An infinity gives NaN.
    if constexpr (kGaps) d = keep(present, d), e = keep(present, e);
    part.value = part.value + d;
    part.extra = times_plus(e * w, e, part.extra);
  }

  // The formula of Chan, Golub and LeVeque. `e` is the gap between the means, times `pairs`.
  static PYOPS_INLINE Octet squares(Part a, Part b, Octet pairs, Octet weight) {
    const Octet cross = times_plus(b.count, a.value, -(a.count * b.value));
    const Octet e = times_plus(pairs, difference(a.pivot, b.pivot), cross);
    return times_plus(e * weight, e, a.extra + b.extra);
  }
  static PYOPS_INLINE Octet squares(Part a, Part b, Octet count) {
    const Octet pairs = a.count * b.count;
    return squares(a, b, pairs, 1 / greater(pairs * count, 1));
  }

  static PYOPS_INLINE Part merged(Part a, Part b) {
    const Octet count = a.count + b.count;
    a.pivot = select(a.count == 0, b.pivot, a.pivot);
    const Octet sum = times_plus(b.count, difference(b.pivot, a.pivot), a.value + b.value);
    return {sum, squares(a, b, count), count, a.pivot};
  }

  static PYOPS_INLINE Octet result(const Job& job, Part a, Part b, Octet count, const Factors& at) {
    Octet variance;
    if constexpr (kGaps) {
      variance = squares(a, b, count) * (1 / (count - job.ddof));
    } else {
      a.count = at.suffix_count + 1, b.count = at.prefix_count + 1;
      variance = squares(a, b, at.pairs, at.merge_weight) * (1 / (job.length - job.ddof));
    }
    return job.finishes ? sqrt(variance) : variance;
  }
};

}  // namespace pyops::PYOPS_BACKEND
