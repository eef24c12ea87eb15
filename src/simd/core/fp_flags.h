// The floating-point exception flags that np.errstate reads.
#pragma once

#include <cfenv>

#include "core/fp_mode.h"

namespace pyops {

constexpr int kReportedFlags = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;

// Reading the flags is cheap and writing them is not, so they are written only on a change.

#ifdef __x86_64__

// They have these very bits in MXCSR. <cfenv> would also ask the x87 unit, which no kernel uses,
// and that takes as long as an element's arithmetic.
inline int fp_flags() { return fp_mode::control() & kReportedFlags; }
inline void raise_fp_flags(int flags) {
  if (const int missing = flags ? flags & ~fp_flags() : 0) fp_mode::invert(missing);
}
inline void clear_raised_fp_flags(int flags) {
  if (flags) fp_mode::invert(flags);
}

#else

inline int fp_flags() { return std::fetestexcept(kReportedFlags); }
inline void raise_fp_flags(int flags) {
  if (flags && (flags & ~fp_flags())) std::feraiseexcept(flags);
}
inline void clear_raised_fp_flags(int flags) {
  if (flags) std::feclearexcept(flags);
}

#endif

// Reads and clears them.
inline int take_fp_flags() {
  const int flags = fp_flags();
  clear_raised_fp_flags(flags);
  return flags;
}

// The flags that `body()` raises. Those from before it are all that stay raised. Its arithmetic
// must be out of line: the compiler moves inlined arithmetic across flag reads.
template <class Body>
int flags_raised_by(const Body& body) {
  const int before = take_fp_flags();
  body();
  const int raised = take_fp_flags();
  raise_fp_flags(before);
  return raised;
}

// Drops the flags that are raised during its life, and keeps those raised before it. The guarded
// work must be behind a function pointer: the compiler moves inlined arithmetic across flag reads.
class DiscardFpFlags {
 public:
  DiscardFpFlags() : before_(fp_flags()) {}
  ~DiscardFpFlags() { clear_raised_fp_flags(fp_flags() & ~before_); }
  DiscardFpFlags(const DiscardFpFlags&) = delete;
  DiscardFpFlags& operator=(const DiscardFpFlags&) = delete;

 private:
  int before_;
};

}  // namespace pyops
