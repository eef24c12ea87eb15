// Written by `python -m tools.fit roots`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// (1 - e)^(-1/2) = P(e): relative error 2^-15.2.
constexpr float kRsqrtF32[] = {0x1.ffffe8p-1, 0x1.0094d8p-1, 0x1.815116p-2};

// (1 - e)^(-1/2) = P(e): relative error 2^-30.2.
constexpr double kRsqrtF64[] = {0x1.000000036fe4bp+0, 0x1.0000001519a74p-1, 0x1.7fff3805dbd8dp-2,
                                0x1.3ffee6e42d72ap-2, 0x1.19ae90d0f226cp-2, 0x1.fb9b337dc0915p-3};

// (1 - e)^(-1/3) = P(e): relative error 2^-18.9.
constexpr float kCbrtF32[] = {0x1.ffffbcp-1, 0x1.555402p-2, 0x1.ca426ap-3, 0x1.658dep-3};

// (1 - e)^(-1/3) = P(e): relative error 2^-32.2.
constexpr double kCbrtF64[] = {0x1.ffffffffe5fb4p-1, 0x1.5555563a87e98p-2, 0x1.c71c761ce22eap-3,
                               0x1.61f46a1e21c25p-3, 0x1.26f34330b7cbap-3, 0x1.0382ba534c7c1p-3,
                               0x1.cedd943b805efp-4};

}  // namespace pyops
