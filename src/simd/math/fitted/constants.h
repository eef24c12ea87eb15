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
                             {0x1.62e42fefap-1, 0x1.cf79abc9e3b3ap-40}};
constexpr Split kInverseLn2 = {{0x1.715476p+0, 0x1.4ae0cp-26},
                               {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56}};
constexpr Split kInverseLn10 = {{0x1.bcb7b2p-2, -0x1.5b235ep-27},
                                {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}};
constexpr Split kLog2Of10 = {{0x1.a934fp+1, 0x1.2f346ep-24},
                             {0x1.a934f0979a371p+1, 0x1.7f2495fb7fa6dp-53}};
constexpr Split kShortLog10Of2 = {{0x1.344p-2, 0x1.3509f8p-18},
                                  {0x1.34413509f78p-2, 0x1.fef311f12b358p-46}};
constexpr Split kHalfPi = {{0x1.921fb6p+0, -0x1.777a5cp-25},
                           {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54}};
constexpr Split kShortQuarterPi = {{0x1.921fb8p-1, -0x1.5dde98p-24},
                                   {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55}};
constexpr Split kInversePi = {{0x1.45f306p-2, 0x1.b9391p-27},
                              {0x1.45f306dc9c883p-2, -0x1.6b01ec5417056p-56}};
constexpr Split kRootHalf = {{0x1.6a09e6p-1, 0x1.9fcef4p-27},
                             {0x1.6a09e667f3bcdp-1, -0x1.bdd3413b26456p-55}};
constexpr Split kInverseRootPi = {{0x1.20dd76p-1, -0x1.f7ac92p-26},
                                  {0x1.20dd750429b6dp-1, 0x1.1ae3a914fed8p-57}};
constexpr Split kInverseRootTwoPi = {{0x1.988454p-2, -0x1.857936p-27},
                                     {0x1.9884533d43651p-2, -0x1.cbc0d30ebfd15p-56}};
constexpr Split kDigammaZero = {{0x1.762d86p+0, 0x1.ab5f2p-27},
                                {0x1.762d86356be3fp+0, 0x1.b86a722197829p-54}};
constexpr Split kStirling = {{0x1.acfe3ap-2, -0x1.e6d052p-27},
                             {0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56}};

// What the two parts of kHalfPi leave.
constexpr double kHalfPiRest[] = {-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110};

}  // namespace pyops
