// The loop of pow, which is quicker for a short exponent that all elements share.
#pragma once

#include "elementwise/kernels/blocks.h"
#include "math/pow.h"

namespace pyops::PYOPS_BACKEND {

// A group that holds anything but zeros and numbers of moderate size goes to Pow's own loop.
template <class T>
PYOPS_NOINLINE int short_power_block(char* const* data, int64_t count, T y) {
  using Group = Repeated<Reg<T>, 4>;
  const unsigned halves = unsigned(__builtin_fabs(y) * 2);
  // With x from 2^-reach to 2^reach, both x and its power are in ShortPower's range.
  const Signed<T> reach = (ShortPower<Group>::kReach - 1) * 2 / (halves < 2 ? 2 : halves);
  const Ints<Group> span = Ints<Group>(reach) << kFractionBits<Group>;
  // The sum wraps round for every x outside that.
  const Ints<Group> least = std::numeric_limits<Signed<T>>::min();
  const Ints<Group> shift = least + span - signed_bits_of(Group(1)), limit = least + span + span;
  // A root takes no negative x.
  const Group mask = halves & 1 ? ~Group(0) : ~Group(T(-0.0));
  const char* const in = data[0];
  char* const out = data[2];
  int flags = 0;
  for (int64_t i = 0; i < count; i += Group::kLanes) {
    for (; i + Group::kLanes <= count; i += Group::kLanes) {
      const Group x = Group::load(in + i * sizeof(T));
      const Mask<Group> moderate = signed_bits_of(x & mask) + shift < limit;
      if (!PYOPS_LIKELY(all(moderate)) && (y < 0 || !all(moderate | (bits_of(x) == 0)))) break;
      short_power(x, halves, y < 0).store(out + i * sizeof(T));
    }
    flags |=
        Blocks<Pow, T>::careful(data, i, count - i < Group::kLanes ? count : i + Group::kLanes);
  }
  return flags;
}

template <class T>
int power_block(char* const* data, int64_t count, unsigned repeated) {
  if (repeated & 2) {
    const T y = load_scalar<T>(data[1]);
    char* const unary[] = {data[0], data[2]};
    if (y == 2) return Blocks<SimplePower<4>, T>::block(unary, count, 0);
    if (y == 1) return Blocks<SimplePower<2>, T>::block(unary, count, 0);
    if (y == 0.5) return Blocks<SimplePower<1>, T>::block(unary, count, 0);
    if (y == 0) return Blocks<SimplePower<0>, T>::block(unary, count, 0);
    if (y == -1) return Blocks<SimplePower<-2>, T>::block(unary, count, 0);
    if constexpr (kHasFastPath<Pow>) {
      if (any(is_short_exponent(Reg<T>(y)))) return short_power_block(data, count, y);
    }
  }
  return Blocks<Pow, T>::block(data, count, 0);
}

}  // namespace pyops::PYOPS_BACKEND
