// Written by `python -m tools.fit trig`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// sin(x) = x + x z P(z), z = x^2: relative error 2^-27.3.
constexpr float kSinF32[] = {-0x1.55553ep-3, 0x1.110486p-7, -0x1.9862aap-13};

// sin(x) = x + x z P(z), z = x^2: relative error 2^-57.9.
constexpr double kSinF64[] = {-0x1.5555555555548p-3, 0x1.111111110f73p-7,   -0x1.a01a019be9252p-13,
                              0x1.71de355531d78p-19, -0x1.ae5e4b8b476fp-26, 0x1.5d8b58490aa38p-33};

// cos(r) = 1 + z P(z), z = r^2: relative error 2^-32.0.
constexpr float kCosF32[] = {-0x1p-1, 0x1.555546p-5, -0x1.6c09b8p-10, 0x1.993858p-16};

// cos(r) = 1 + z P(z), z = r^2: relative error 2^-63.9.
constexpr double kCosF64[] = {-0x1p-1,
                              0x1.555555555554bp-5,
                              -0x1.6c16c16c1501p-10,
                              0x1.a01a019c8e522p-16,
                              -0x1.27e4f7f0ca4cdp-22,
                              0x1.1ee9db2ece113p-29,
                              -0x1.8fa626fa7ccd9p-37};

// r cot(r) = 1 + z P(z), z = r^2: relative error 2^-26.4.
constexpr float kCotF32[] = {-0x1.555536p-2, -0x1.6c30d2p-6, -0x1.120622p-9, -0x1.097c84p-12};

// r cot(r) = 1 + z P(z), z = r^2: relative error 2^-57.2.
constexpr double kCotF64[] = {
    -0x1.555555555556bp-2,  -0x1.6c16c16c1164ep-6,  -0x1.1566abc3baffbp-9,
    -0x1.bbd776be9182ap-13, -0x1.66a969f7a1d24p-16, -0x1.2272bce03e759p-19,
    -0x1.d8c420eac13d9p-23, -0x1.6938c78cdffc1p-26, -0x1.aa850b3c8875p-29};

}  // namespace pyops
