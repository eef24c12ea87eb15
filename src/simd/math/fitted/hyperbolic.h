// Written by `python -m tools.fit hyperbolic`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// sinh(x) = x + x z P(z), z = x^2: relative error 2^-34.3.
constexpr float kSinhF32[] = {0x1.555556p-3, 0x1.110fbep-7, 0x1.a2e34cp-13};

// sinh(x) = x + x z P(z), z = x^2: relative error 2^-61.7.
constexpr double kSinhF64[] = {0x1.5555555555559p-3, 0x1.111111110f624p-7, 0x1.a01a01b02506dp-13,
                               0x1.71ddf79e33db5p-19, 0x1.af601c2ade7adp-26};

// cosh(r) = 1 + z P(z), z = r^2: relative error 2^-33.2.
constexpr float kCoshF32[] = {0x1p-1, 0x1.5554e6p-5, 0x1.6d4f0ap-10};

// cosh(r) = 1 + z P(z), z = r^2: relative error 2^-58.0.
constexpr double kCoshF64[] = {0x1.000000000000cp-1, 0x1.555555554fd67p-5, 0x1.6c16c1863e0b5p-10,
                               0x1.a01995001484ap-16, 0x1.28b1bd4c6173fp-22};

// tanh(x) = x P(x^2) / Q(x^2): relative error 2^-29.2.
constexpr double kTanhPWide[] = {0x1.fffffff1715ddp-1, 0x1.19d8612d291c6p-3, 0x1.04c0523cdcf14p-8,
                                 0x1.039742c9a9594p-15, 0x1.a0ddbd5b92a87p-25};
constexpr double kTanhQWide[] = {0x1p+0,
                                 0x1.e24184d9ff99fp-2,
                                 0x1.c4afc0db20ee5p-6,
                                 0x1.b38c7038d4ca2p-12,
                                 0x1.a4df1945b22f7p-20,
                                 0x1.7cee1c32f471bp-31};

// r coth(r) = 1 + z P(z), z = r^2: relative error 2^-59.2.
constexpr double kCothF64[] = {0x1.555555555553p-2, -0x1.6c16c16bd81d5p-6, 0x1.1566aaaef88bbp-9,
                               -0x1.bbd3699804795p-13, 0x1.6325ccc5c27bap-16};

}  // namespace pyops
