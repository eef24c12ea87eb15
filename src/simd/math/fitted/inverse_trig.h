// Written by `python -m tools.fit inverse_trig`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// asin(x) = x + x z P(z), z = x^2: relative error 2^-27.6.
constexpr float kAsinF32[] = {0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bbap-5, 0x1.8c3e2ap-6,
                              0x1.595c8cp-5};

// asin(x) = x + x z P(z), z = x^2: relative error 2^-55.9.
constexpr double kAsinF64[] = {0x1.5555555555391p-3, 0x1.333333336e6b1p-4,  0x1.6db6db4284effp-5,
                               0x1.f1c72c36583c1p-6, 0x1.6e89f471c57e5p-6,  0x1.1c6bdf4f3ee3bp-6,
                               0x1.c6fde74a16eafp-7, 0x1.8ec2307d33383p-7,  0x1.abd526428cd64p-8,
                               0x1.3ff14b53bcd25p-6, -0x1.09ce99f82e39fp-6, 0x1.056c0fc8832b7p-5};

// atan(x) = x + x z P(z), z = x^2: relative error 2^-27.5.
constexpr float kAtanF32[] = {-0x1.555512p-2, 0x1.997b06p-3, -0x1.2249a6p-3, 0x1.9ffa42p-4,
                              -0x1.a3d1b6p-5};

// atan(x) = x + x z P(z), z = x^2: relative error 2^-57.8.
constexpr double kAtanF64[] = {-0x1.5555555555516p-2, 0x1.9999999991141p-3,  -0x1.249249215ddc8p-3,
                               0x1.c71c7090e5d5cp-4,  -0x1.745cf4cadcc7ap-4, 0x1.3b113dbaf451bp-4,
                               -0x1.10f31ed8eeff5p-4, 0x1.dfe974185a767p-5,  -0x1.a39854e0dfa91p-5,
                               0x1.56f5955b60a74p-5,  -0x1.c17f36d12f9c7p-6, 0x1.4b833994cdc9fp-7};

// wideatan(x) = x + x z P(z), z = x^2: relative error 2^-28.6.
constexpr float kWideAtanF32[] = {-0x1.555538p-2, 0x1.998cdep-3,  -0x1.23a3ep-3,
                                  0x1.b6b842p-4,  -0x1.281a2cp-4, 0x1.e30454p-6};

// wideatan(x) = x + x z P(z), z = x^2: relative error 2^-59.4.
constexpr double kWideAtanF64[] = {
    -0x1.5555555555542p-2, 0x1.99999999972edp-3, -0x1.24924923b924cp-3, 0x1.c71c7179e8968p-4,
    -0x1.745d0f1c3fd75p-4, 0x1.3b1321a3f3ad7p-4, -0x1.110a4bf020ebcp-4, 0x1.e16ddea8ca056p-5,
    -0x1.ac5805d5cb323p-5, 0x1.794a7dd75bcaep-5, -0x1.3956361149705p-5, 0x1.bcfed0c288757p-6,
    -0x1.c8f653f8559b7p-7, 0x1.e4d3e7faa59efp-9};

}  // namespace pyops
