// Written by `python -m tools.fit activation`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// erfc(a / sqrt(2)) / 2 = exp(-a^2 / 2) / (sqrt(2 pi) a + P(a) / Q(a)): relative error 2^-25.7.
constexpr float kNormalTailPF32[] = {0x1p+1, 0x1.d6404p-1, 0x1.d76878p-3, 0x1.8c8cf2p-6,
                                     0x1.3821e4p-19};
constexpr float kNormalTailQF32[] = {0x1p+0, 0x1.d44e18p-1, 0x1.9485c6p-2, 0x1.74b58p-4,
                                     0x1.3dce2cp-7};

// erfc(a / sqrt(2)) / 2 = exp(-a^2 / 2) / (sqrt(2 pi) a + P(a) / Q(a)): relative error 2^-53.0.
constexpr double kNormalTailPF64[] = {0x1p+1,
                                      0x1.1d1040584ec9ap+1,
                                      0x1.46b52938ab9p+0,
                                      0x1.e1c9643f76548p-2,
                                      0x1.ebdf49c21833dp-4,
                                      0x1.61527827c72ep-6,
                                      0x1.5c4f991374936p-9,
                                      0x1.b0b66f56ac72p-13,
                                      0x1.068174f0e99cdp-17,
                                      -0x1.f2a7489a697aap-52};
constexpr double kNormalTailQF64[] = {0x1p+0,
                                      0x1.91a748b90f8b3p+0,
                                      0x1.374dd4f2ce949p+0,
                                      0x1.3287217618cd8p-1,
                                      0x1.a2a43c88689fcp-3,
                                      0x1.99ac257e86363p-5,
                                      0x1.1f4e16eb321e1p-7,
                                      0x1.178c56da155b7p-10,
                                      0x1.594136d744b56p-14,
                                      0x1.a2e60232c2c45p-19};

}  // namespace pyops
