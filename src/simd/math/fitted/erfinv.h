// Written by `python -m tools.fit erfinv`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// erfinv(x) = x + x P(w - 1/2), w = -log(1 - x^2): relative error 2^-28.3.
constexpr float kErfinvF32[] = {0x1.3c0f36p-8,   0x1.ef213p-3,   0x1.035448p-7,   -0x1.44074p-9,
                                -0x1.11da46p-17, 0x1.91383ap-15, -0x1.594b02p-19, -0x1.bd6476p-22};

// erfinv(x) = x + x P(w - 1/2), w = -log(1 - x^2): relative error 2^-58.2.
constexpr double kErfinvF64[] = {
    0x1.3c0f35f5f1856p-8,   0x1.ef212c8f3a671p-3,  0x1.03545a4823adep-7,   -0x1.43fdd851b5a5ap-9,
    -0x1.1b43f3bff8384p-17, 0x1.8c9489bc5c799p-15, -0x1.9e4f28d0b680bp-20, -0x1.00aadc815aafep-20,
    0x1.0e56d7698e2a5p-24,  0x1.4e47d0728fedcp-26, -0x1.0daa85cbb5255p-29, -0x1.acf3769951d18p-32,
    0x1.d89a93ab8abb1p-35,  0x1.4e0e66e57cb6dp-37, -0x1.62f5a3f618416p-39, 0x1.7495c673fe7f5p-43};

// erfinv(x) = s + P((s - 3) / (s + 3)), s = sqrt(w): relative error 2^-27.7.
constexpr float kErfinvTailF32[] = {-0x1.566be8p-3, 0x1.05b924p-6, 0x1.0ca052p-2,  -0x1.e23ac8p-3,
                                    0x1.ac16b2p-8,  0x1.82979ep-1, -0x1.e1dd58p+0, -0x1.c9d7dcp+0,
                                    0x1.a27aap+3,   0x1.66dd0ep+4, 0x1.de32cp+2};

// erfinv(x) = s + P((s - 3) / (s + 3)), s = sqrt(w): relative error 2^-55.5.
constexpr double kErfinvTailF64[] = {
    -0x1.566be9baa6256p-3,  0x1.05b90d1d1d7fcp-6,   0x1.0ca4b6ffd88bdp-2,   -0x1.e21cdc4e88547p-3,
    0x1.b1edab9d766b1p-9,   0x1.7a52d598df3fap-1,   -0x1.b1d9b85a61282p+0,  -0x1.d73ed4059b82ap-2,
    0x1.5c84d949826b4p+3,   -0x1.81647d44308f5p+3,  -0x1.a99e696ab7ec7p+5,  0x1.cba1cdda46463p+6,
    0x1.cafa73753f396p+7,   -0x1.6a255c626519bp+9,  -0x1.c99772cefa749p+9,  0x1.c04016825cbb4p+11,
    0x1.a69883ca1cf4ep+11,  -0x1.ab04a148b4ac1p+13, -0x1.4a7b0d11c4822p+13, 0x1.fd225388b0d2ap+14,
    0x1.14ead6b21e118p+14,  0x1.18bbe4f15d0adp+14,  0x1.32df8cc8987dp+16,   -0x1.28ceab47dec02p+19,
    -0x1.a7cecd292f668p+19, 0x1.6b0ed8e33fbe5p+21,  0x1.e3e758cac91e8p+21,  -0x1.c3686c47fca74p+22,
    -0x1.2d8dd08a6cf0ep+23, 0x1.e9201ff55c5eap+22,  0x1.4c51dab08bd57p+23};

}  // namespace pyops
