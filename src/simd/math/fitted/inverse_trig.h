// Written by `python -m tools.fit inverse_trig`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// asin(x) = x + x z P(z), z = x^2: relative error 2^-27.6.
constexpr float kAsinF32[] = {0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bbap-5, 0x1.8c3e2ap-6,
                              0x1.595c8cp-5};

// asin(x) = x + x z P(z), z = x^2: relative error 2^-59.9.
constexpr double kAsinF64[] = {0x1.5555555555577p-3, 0x1.333333332e134p-4, 0x1.6db6db721237dp-5,
                               0x1.f1c71a9505c84p-6, 0x1.6e8bdede3ac85p-6, 0x1.1c49f07f4b231p-6,
                               0x1.ca1f8a6767ab5p-7, 0x1.7585a103ba90ap-7, 0x1.613c10b7eb274p-7,
                               0x1.e5fc7b3cbdac6p-9, 0x1.639a6b21b773ep-6, -0x1.57fab5b9930fep-6,
                               0x1.0b45e5025323p-5};

// atan(x) = x + x z P(z), z = x^2: relative error 2^-27.5.
constexpr float kAtanF32[] = {-0x1.555512p-2, 0x1.997b06p-3, -0x1.2249a6p-3, 0x1.9ffa42p-4,
                              -0x1.a3d1b6p-5};

// atan(x) = x + x z P(z), z = x^2: relative error 2^-57.8.
constexpr double kAtanF64[] = {-0x1.5555555555516p-2, 0x1.9999999991141p-3,  -0x1.249249215ddc8p-3,
                               0x1.c71c7090e5d5cp-4,  -0x1.745cf4cadcc7ap-4, 0x1.3b113dbaf451bp-4,
                               -0x1.10f31ed8eeff5p-4, 0x1.dfe974185a767p-5,  -0x1.a39854e0dfa91p-5,
                               0x1.56f5955b60a74p-5,  -0x1.c17f36d12f9c7p-6, 0x1.4b833994cdc9fp-7};

}  // namespace pyops
