// Written by `python -m tools.fit pow`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// A short c near 1 / m, and -log2(c) in two parts.
struct LogStepsF32 {
  alignas(64) static constexpr float kRows[8][4] = {
      {0x1.4p+0, -0x1.49a8p-2, 0x1.ed0cbap-20, 0x0p+0},
      {0x1.2p+0, -0x1.5cp-3, -0x1.a39fbep-19, 0x0p+0},
      {0x1p+0, 0x0p+0, 0x0p+0, 0x0p+0},
      {0x1.dp-1, 0x1.22d8p-3, 0x1.6e155ap-18, 0x0p+0},
      {0x1.bp-1, 0x1.f6p-3, -0x1.3ab7cep-18, 0x0p+0},
      {0x1.9p-1, 0x1.6cbp-2, 0x1.ed0cbap-19, 0x0p+0},
      {0x1.7p-1, 0x1.e7ep-2, -0x1.40358ep-19, 0x0p+0},
      {0x1.5p-1, 0x1.3722p-1, 0x1.5db83ap-20, 0x0p+0}};
};

// A short c near 1 / m, and -log2(c) in two parts.
struct LogStepsF64 {
  alignas(64) static constexpr double kRows[32][4] = {
      {0x1.5p+0, -0x1.91bba891f2p-2, 0x1.1ee969a95f529p-43, 0x0p+0},
      {0x1.48p+0, -0x1.6e221cd9dp-2, -0x1.9bcaf1aa4168ap-43, 0x0p+0},
      {0x1.3cp+0, -0x1.37124cea4cp-2, -0x1.bd9b32266d92cp-43, 0x0p+0},
      {0x1.3p+0, -0x1.fbc16b9028p-3, 0x1.7f5dc57266758p-43, 0x0p+0},
      {0x1.28p+0, -0x1.acf5e2db5p-3, 0x1.36c101ee1344p-43, 0x0p+0},
      {0x1.2p+0, -0x1.5c01a39fbcp-3, -0x1.6879fa00b120ap-43, 0x0p+0},
      {0x1.18p+0, -0x1.08c588cda8p-3, 0x1.871a7610e40bdp-45, 0x0p+0},
      {0x1.14p+0, -0x1.bc84240ad8p-4, -0x1.5dd31d962d373p-43, 0x0p+0},
      {0x1.0cp+0, -0x1.0eb389fa28p-4, -0x1.f9ab3cf74babap-44, 0x0p+0},
      {0x1.08p+0, -0x1.6bad3758fp-5, 0x1.3c6764fc87b4ap-48, 0x0p+0},
      {0x1p+0, 0x0p+0, 0x0p+0, 0x0p+0},
      {0x1.f4p-1, 0x1.184b8e4c5p-5, 0x1.abe0a48f83604p-43, 0x0p+0},
      {0x1.e8p-1, 0x1.1bb32a6008p-4, -0x1.5b1799ceaeb51p-43, 0x0p+0},
      {0x1.dcp-1, 0x1.aed391ab68p-4, -0x1.8b1aff71c8605p-44, 0x0p+0},
      {0x1.d4p-1, 0x1.097e38ce6p-3, 0x1.924ae921f7ecap-45, 0x0p+0},
      {0x1.c8p-1, 0x1.563dc29ffcp-3, -0x1.34df378df21adp-43, 0x0p+0},
      {0x1.cp-1, 0x1.8a8980abfcp-3, -0x1.66cccab240e9p-46, 0x0p+0},
      {0x1.b8p-1, 0x1.bfc67a8p-3, -0x1.667f21fa8423fp-44, 0x0p+0},
      {0x1.bp-1, 0x1.f5fd8a9064p-3, -0x1.cb6f70109b0f1p-47, 0x0p+0},
      {0x1.a4p-1, 0x1.249cd2b13cp-2, 0x1.ad89a083e072ap-43, 0x0p+0},
      {0x1.9cp-1, 0x1.4106017c3ep-2, 0x1.9451cd394fe8dp-43, 0x0p+0},
      {0x1.94p-1, 0x1.5dfdcf1eeap-2, 0x1.c1c885adb21d3p-43, 0x0p+0},
      {0x1.9p-1, 0x1.6cb0f6865cp-2, 0x1.1d406db502403p-43, 0x0p+0},
      {0x1.88p-1, 0x1.8a8980abfcp-2, -0x1.66cccab240e9p-45, 0x0p+0},
      {0x1.8p-1, 0x1.a8ff97181p-2, 0x1.4bc302ffa76fbp-43, 0x0p+0},
      {0x1.78p-1, 0x1.c819dc2d46p-2, -0x1.bc76a2753b99bp-50, 0x0p+0},
      {0x1.74p-1, 0x1.d7e6c0abc4p-2, -0x1.50e785694a8c6p-43, 0x0p+0},
      {0x1.6cp-1, 0x1.f804ae8d0cp-2, 0x1.a0331af2e6feap-43, 0x0p+0},
      {0x1.68p-1, 0x1.042bd4b9a8p-1, -0x1.b3b3864c60011p-44, 0x0p+0},
      {0x1.6p-1, 0x1.14c560fe69p-1, -0x1.41dfc7d7c3321p-43, 0x0p+0},
      {0x1.5cp-1, 0x1.1d368296b5p-1, 0x1.2a606046ad444p-44, 0x0p+0},
      {0x1.54p-1, 0x1.2e644fac05p-1, -0x1.4275f1035e5e8p-48, 0x0p+0}};
};

// log2(1 + r) = r (c - c r / 2 + P(r)), c the rounded 1 / log(2): relative error 2^-36.0.
constexpr float kPowLogF32[] = {0x1.4adb32p-26, -0x1.92ff58p-27, 0x1.ec709ep-2, -0x1.71538ap-2,
                                0x1.2775ap-2,   -0x1.ef7f44p-3,  0x1.a93e5ep-3};

// log2(1 + r) = r (c - c r / 2 + P(r)), c the rounded 1 / log(2): relative error 2^-65.9.
constexpr double kPowLogF64[] = {
    0x1.77dd9dd9461e6p-56, -0x1.7e620056156fcp-57, 0x1.ec709dc3a03dfp-2, -0x1.71547652b829fp-2,
    0x1.2776c50f5c804p-2,  -0x1.ec709dc5195fep-3,  0x1.a61754a6c9675p-3, -0x1.715462ddac328p-3,
    0x1.48b2c831aad2cp-3,  -0x1.27e8e7456d685p-3};

}  // namespace pyops
