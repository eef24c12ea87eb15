// Written by `python -m tools.fit log`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// log(1 + f) = f + f^2 P(f): relative error 2^-27.8.
constexpr float kLogF32[] = {-0x1.fffff8p-2, 0x1.55555p-2,   -0x1.000438p-2,
                             0x1.99a426p-3,  -0x1.5423fep-3, 0x1.226b66p-3,
                             -0x1.0f4f8ap-3, 0x1.087cb4p-3,  -0x1.38375ap-4};

// log(1 + f) = f - f^2 / 2 + f^3 P(f): relative error 2^-27.4.
constexpr float kLogTailF32[] = {0x1.555554p-2, -0x1.000226p-2, 0x1.99a01cp-3, -0x1.54728ap-3,
                                 0x1.22d936p-3, -0x1.0d8252p-3, 0x1.055e64p-3, -0x1.38c82ep-4};

// 2 atanh(s) = 2 s + s z P(z), z = s^2: relative error 2^-59.5.
constexpr double kLogOddF64[] = {0x1.5555555555592p-1, 0x1.999999997ff0bp-2, 0x1.24924941e2a92p-2,
                                 0x1.c71c5212e5ef1p-3, 0x1.74663d46b6511p-3, 0x1.39a1de793b44fp-3,
                                 0x1.2f042e2df120cp-3};

}  // namespace pyops
