// Written by `python -m tools.fit constants`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// A constant as high + low, in each precision.
struct Split {
  float f32[2];
  double f64[2];
};

// The high part of a short one ends in zeros, so that its small multiples are exact.
constexpr Split kLn2 = {{0x1.62e43p-1, -0x1.05c61p-29},
                        {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}};
constexpr Split kShortLn2 = {{0x1.62ep-1, 0x1.0bfbe8p-15},
                             {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45}};
constexpr Split kInverseLn2 = {{0x1.715476p+0, 0x1.4ae0cp-26},
                               {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56}};
constexpr Split kInverseLn10 = {{0x1.bcb7b2p-2, -0x1.5b235ep-27},
                                {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}};
constexpr Split kShortLog10Of2 = {{0x1.344p-2, 0x1.3509f8p-18},
                                  {0x1.34413509f78p-2, 0x1.fef311f12b358p-46}};
constexpr Split kHalfPi = {{0x1.921fb6p+0, -0x1.777a5cp-25},
                           {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54}};
constexpr Split kShortQuarterPi = {{0x1.921fb8p-1, -0x1.5dde98p-24},
                                   {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55}};
constexpr Split kInversePi = {{0x1.45f306p-2, 0x1.b9391p-27},
                              {0x1.45f306dc9c883p-2, -0x1.6b01ec5417056p-56}};
constexpr Split kRootTwoPi = {{0x1.40d932p+1, -0x1.3b1f4ep-32},
                              {0x1.40d931ff62706p+1, -0x1.a6a0d6f814637p-53}};
constexpr Split kTwoThirds = {{0x1.555556p-1, -0x1.555556p-26},
                              {0x1.5555555555555p-1, 0x1.5555555555555p-55}};

// The second part times an integer below 2^20 is exact.
constexpr double kHalfPiParts[] = {0x1.921fb54442d18p+0, 0x1.1a626331p-54, 0x1.1701b839a252p-88};

}  // namespace pyops
