// Written by `python -m tools.fit pow`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// A short c near 1 / m, and -log2(c) in two parts.
struct LogStepsF32 {
  alignas(64) static constexpr float kRows[8][4] = {
      {0x1.4p+0, -0x1.49a8p-2, 0x1.ed0cbap-20, 0x0p+0},
      {0x1.2p+0, -0x1.5cp-3, -0x1.a39fbep-19, 0x0p+0},
      {0x1p+0, 0x0p+0, 0x0p+0, 0x0p+0},
      {0x1.ep-1, 0x1.7d6p-4, 0x1.25b3eep-22, 0x0p+0},
      {0x1.bp-1, 0x1.f6p-3, -0x1.3ab7cep-18, 0x0p+0},
      {0x1.9p-1, 0x1.6cbp-2, 0x1.ed0cbap-19, 0x0p+0},
      {0x1.7p-1, 0x1.e7ep-2, -0x1.40358ep-19, 0x0p+0},
      {0x1.6p-1, 0x1.14c6p-1, -0x1.3e032ep-18, 0x0p+0}};
};

// A short c near 1 / m, and -log2(c) in two parts.
struct LogStepsF64 {
  alignas(64) static constexpr double kRows[32][4] = {
      {0x1.5p+0, -0x1.91bba891f2p-2, 0x1.1ee969a95f529p-43, 0x0p+0},
      {0x1.48p+0, -0x1.6e221cd9dp-2, -0x1.9bcaf1aa4168ap-43, 0x0p+0},
      {0x1.4p+0, -0x1.49a784bcd2p-2, 0x1.1d406db502403p-44, 0x0p+0},
      {0x1.38p+0, -0x1.24407ab0ep-2, -0x1.ce60916e52e91p-44, 0x0p+0},
      {0x1.2cp+0, -0x1.d49ee4c324p-3, -0x1.96fc8f4b56502p-43, 0x0p+0},
      {0x1.24p+0, -0x1.84c2bd02fp-3, -0x1.d97ee9124773bp-46, 0x0p+0},
      {0x1.1cp+0, -0x1.32ae9e278cp-3, 0x1.1e5e0ae0d3f8ap-43, 0x0p+0},
      {0x1.18p+0, -0x1.08c588cda8p-3, 0x1.871a7610e40bdp-45, 0x0p+0},
      {0x1.1p+0, -0x1.663f6fac9p-4, -0x1.3167ccc538261p-44, 0x0p+0},
      {0x1.08p+0, -0x1.6bad3758fp-5, 0x1.3c6764fc87b4ap-48, 0x0p+0},
      {0x1p+0, 0x0p+0, 0x0p+0, 0x0p+0},
      {0x1.f8p-1, 0x1.743ee862p-6, -0x1.95539356f93dcp-43, 0x0p+0},
      {0x1.ecp-1, 0x1.d6ebd1f2p-5, -0x1.401fbaaa67e3cp-45, 0x0p+0},
      {0x1.ep-1, 0x1.7d60496cf8p-4, 0x1.da6339da288fcp-43, 0x0p+0},
      {0x1.d8p-1, 0x1.e0b1ae8f3p-4, -0x1.54cda62d3926ep-47, 0x0p+0},
      {0x1.ccp-1, 0x1.3c6fb650ccp-3, 0x1.e50a1644ac794p-43, 0x0p+0},
      {0x1.c4p-1, 0x1.7046031c78p-3, 0x1.f84be19cb9578p-43, 0x0p+0},
      {0x1.b8p-1, 0x1.bfc67a8p-3, -0x1.667f21fa8423fp-44, 0x0p+0},
      {0x1.bp-1, 0x1.f5fd8a9064p-3, -0x1.cb6f70109b0f1p-47, 0x0p+0},
      {0x1.a8p-1, 0x1.169c05364p-2, -0x1.d4f1b95e0ff45p-43, 0x0p+0},
      {0x1.ap-1, 0x1.32bfee370ep-2, 0x1.cd0cb4492f1bcp-43, 0x0p+0},
      {0x1.98p-1, 0x1.4f6fbb2cecp-2, 0x1.661e393a16b95p-44, 0x0p+0},
      {0x1.9p-1, 0x1.6cb0f6865cp-2, 0x1.1d406db502403p-43, 0x0p+0},
      {0x1.88p-1, 0x1.8a8980abfcp-2, -0x1.66cccab240e9p-45, 0x0p+0},
      {0x1.84p-1, 0x1.99b072a96cp-2, 0x1.ac9bca36fd02ep-44, 0x0p+0},
      {0x1.7cp-1, 0x1.b877c57b1cp-2, -0x1.f20203b3186a6p-43, 0x0p+0},
      {0x1.74p-1, 0x1.d7e6c0abc4p-2, -0x1.50e785694a8c6p-43, 0x0p+0},
      {0x1.7p-1, 0x1.e7df5fe538p-2, 0x1.5669df6a2b592p-43, 0x0p+0},
      {0x1.68p-1, 0x1.042bd4b9a8p-1, -0x1.b3b3864c60011p-44, 0x0p+0},
      {0x1.64p-1, 0x1.0c6caaf0c5p-1, 0x1.65be75cc3da17p-43, 0x0p+0},
      {0x1.5cp-1, 0x1.1d368296b5p-1, 0x1.2a606046ad444p-44, 0x0p+0},
      {0x1.58p-1, 0x1.25c0a0463cp-1, -0x1.50520a377c7ecp-45, 0x0p+0}};
};

// log2(1 + r) = r (c - c r / 2 + P(r)), c the rounded 1 / log(2): relative error 2^-36.2.
constexpr float kPowLogF32[] = {0x1.4adbfcp-26, -0x1.8b2d7cp-27, 0x1.ec709ep-2, -0x1.71539ap-2,
                                0x1.2775bep-2,  -0x1.ef6448p-3,  0x1.a907f2p-3};

// log2(1 + r) = r (c - c r / 2 + P(r)), c the rounded 1 / log(2): relative error 2^-66.2.
constexpr double kPowLogF64[] = {
    0x1.77cb2a6882ad2p-56, -0x1.7d10aa447eb2bp-57, 0x1.ec709dc3a03e4p-2, -0x1.71547652b82aep-2,
    0x1.2776c50f5030dp-2,  -0x1.ec709dc4ebe9p-3,   0x1.a61755d4ca176p-3, -0x1.715464752a8bp-3,
    0x1.48ae57f2020cdp-3,  -0x1.27e4260855c9bp-3};

}  // namespace pyops
