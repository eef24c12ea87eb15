// Written by `python -m tools.fit trig`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// sin(x) = x + x z P(z), z = x^2: relative error 2^-27.3.
constexpr float kSinF32[] = {-0x1.55553ep-3, 0x1.110486p-7, -0x1.9862aap-13};

// sin(x) = x + x z P(z), z = x^2: relative error 2^-57.8.
constexpr double kSinF64[] = {-0x1.5555555555547p-3, 0x1.111111110f599p-7,   -0x1.a01a019bb5177p-13,
                              0x1.71de35271bd7ap-19, -0x1.ae5e26c8442aep-26, 0x1.5d80821f014d8p-33};

// cos(r) = 1 + z P(z), z = r^2: relative error 2^-32.0.
constexpr float kCosF32[] = {-0x1p-1, 0x1.555546p-5, -0x1.6c09b8p-10, 0x1.993858p-16};

// cos(r) = 1 + z P(z), z = r^2: relative error 2^-63.7.
constexpr double kCosF64[] = {-0x1p-1,
                              0x1.555555555554ap-5,
                              -0x1.6c16c16c14dd2p-10,
                              0x1.a01a019c54b34p-16,
                              -0x1.27e4f7c62b0f7p-22,
                              0x1.1ee9bd9b97942p-29,
                              -0x1.8f968e609b4eap-37};

// r cot(r) = 1 + z P(z), z = r^2: relative error 2^-26.4.
constexpr float kCotF32[] = {-0x1.555536p-2, -0x1.6c30d2p-6, -0x1.120622p-9, -0x1.097c84p-12};

// r cot(r) = 1 + z P(z), z = r^2: relative error 2^-57.0.
constexpr double kCotF64[] = {
    -0x1.555555555556ep-2,  -0x1.6c16c16c10bb6p-6,  -0x1.1566abc420693p-9,
    -0x1.bbd776843a5bp-13,  -0x1.66a973353f0c8p-16, -0x1.2271e360d1429p-19,
    -0x1.d8db3fefb0f42p-23, -0x1.6890226ea509cp-26, -0x1.ac832ef0d3457p-29};

}  // namespace pyops
