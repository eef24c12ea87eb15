// Note [A mean does not overflow]. Where a sum of finite values overflows, its mean is taken again
// from the values times kMeanScale, of which any number can be summed. A power of two rounds none
// but values that are lost beside the others anyway. All other means keep their bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace pyops {

constexpr float kMeanScale = 0x1p-64f;

// Rounding may have left the mean of the largest numbers just above them.
template <class T>
T unscaled_mean(T scaled) {
  constexpr T kLargest = std::numeric_limits<T>::max() * kMeanScale;
  return std::isfinite(scaled) ? std::clamp(scaled, -kLargest, kLargest) / kMeanScale : scaled;
}

// Replaces each mean that is not finite, from the means of the scaled values.
template <class T>
void mend_means(char* means, const char* scaled, int64_t count) {
  for (int64_t at = 0; at < count * int64_t(sizeof(T)); at += sizeof(T)) {
    T mean;
    std::memcpy(&mean, means + at, sizeof mean);
    if (std::isfinite(mean)) continue;
    std::memcpy(&mean, scaled + at, sizeof mean);
    mean = unscaled_mean(mean);
    std::memcpy(means + at, &mean, sizeof mean);
  }
}

}  // namespace pyops
