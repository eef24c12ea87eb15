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

// tanh(x): relative error 2^-28.8.
struct TanhF32 {
  static constexpr float kOffset = 1;
  static constexpr int kBits = 1;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr float kRows[8][11] = {
      {0x1.85efacp-1, -0x1.5439d2p-26, 0x1.ae0dcp-2, 0x1.c99b86p-25, -0x1.4786cep-2, 0x1.a858f8p-4,
       0x1.c63f7cp-6, -0x1.7a8d4ep-5, 0x1.301b4ap-6, 0x1.fabbb6p-10, -0x1.e6122p-9},
      {0x1.ed9506p-1, -0x1.cbc61ep-29, 0x1.2162c2p-4, 0x1.b55ceap-26, -0x1.16f9dap-4, 0x1.58f25cp-5,
       -0x1.251ep-6, 0x1.3a8208p-8, -0x1.5a8b7p-13, -0x1.87eb14p-11, 0x1.dc1db4p-12},
      {0x1.fd77d2p-1, -0x1.de8e0ap-26, 0x1.434a52p-7, 0x1.65e0acp-29, -0x1.41b0f8p-7, 0x1.a8ab52p-8,
       -0x1.a03c46p-9, 0x1.3fbf98p-10, -0x1.86edd6p-12, 0x1.67e4ecp-14, -0x1.7b1d3ap-17},
      {0x1.fff41ap-1, -0x1.34d9e2p-26, 0x1.7ccec2p-13, -0x1.63d9d2p-28, -0x1.7cc374p-13,
       0x1.fbe33p-14, -0x1.fbad0cp-15, 0x1.91b0c4p-16, -0x1.0b985cp-17, 0x1.5c55c6p-19,
       -0x1.587a78p-21},
      {0x1.ffffc8p-1, 0x1.982a6ap-28, 0x1.be6c4p-19, 0x1.24969p-30, -0x1.be9e74p-19, 0x1.28b80ap-19,
       -0x1.27bde6p-20, 0x1.e6373cp-22, -0x1.5618f4p-23, 0x1.5f2bf2p-25, -0x1.5c5b26p-28},
      {0x1p+0, 0x1.7d750cp-27, 0x1.32b48cp-30, 0x1.737c18p-25, 0x1.1ed7fcp-24, 0x1.f562e4p-25,
       0x1.d05988p-26, 0x1.b5b8cep-28, -0x1.a3c9a6p-33, -0x1.9fc76ep-32, -0x1.328d7ep-34},
      {0x0p+0, 0x0p+0, 0x1p+0, -0x1.199feep-37, 0x1.1b34e2p-28, -0x1.55556cp-2, 0x1.6d4ae8p-17,
       0x1.10b5aep-3, 0x1.905d84p-10, -0x1.f78338p-5, 0x1.40bdaep-6},
      {0x1.d9353ep-2, -0x1.11948cp-27, 0x1.92a946p-1, 0x1.3835a8p-25, -0x1.742744p-2, -0x1.81db1p-4,
       0x1.514396p-3, -0x1.bc9746p-6, -0x1.9da802p-5, 0x1.b633fep-6, 0x1.27c5acp-7}};
};

// r coth(r) = 1 + z P(z), z = r^2: relative error 2^-59.2.
constexpr double kCothF64[] = {0x1.555555555553p-2, -0x1.6c16c16bd81d5p-6, 0x1.1566aaaef88bbp-9,
                               -0x1.bbd3699804795p-13, 0x1.6325ccc5c27bap-16};

// atanh(x) = x + x z P(z), z = x^2: relative error 2^-30.6.
constexpr float kAtanhF32[] = {0x1.555544p-2, 0x1.99aa9cp-3, 0x1.21fe9ep-3, 0x1.0a4212p-3};

// atanh(x) = x + x z P(z), z = x^2: relative error 2^-60.0.
constexpr double kAtanhF64[] = {0x1.555555555556fp-2, 0x1.9999999992f58p-3, 0x1.249249294a5e6p-3,
                                0x1.c71c6e7f61d07p-4, 0x1.745dbbe7d20a1p-4, 0x1.3b0046e88b337p-4,
                                0x1.1277bb7e57e6bp-4, 0x1.c31a4e7396594p-5, 0x1.31f0e6cd1e9a3p-4};

}  // namespace pyops
