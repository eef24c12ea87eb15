// Written by `python -m tools.fit log`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// log(1 + f) = f + f^2 P(f): relative error 2^-27.8.
constexpr float kLogF32[] = {-0x1.fffff8p-2, 0x1.55555p-2,   -0x1.000438p-2,
                             0x1.99a426p-3,  -0x1.5423fep-3, 0x1.226b66p-3,
                             -0x1.0f4f8ap-3, 0x1.087cb4p-3,  -0x1.38375ap-4};

// log(1 + f) = f + f^2 P(f): relative error 2^-29.9.
constexpr float kLog1pF32[] = {-0x1.fffffep-2, 0x1.555554p-2, -0x1.000128p-2, 0x1.999d7p-3,
                               -0x1.54fa62p-3, 0x1.23a4d6p-3, -0x1.04a528p-3, 0x1.eb814ap-4,
                               -0x1.8f419ap-4, 0x1.55c158p-5};

// log2(1 + f) = f / log(2) + f^2 P(f): relative error 2^-27.7.
constexpr float kLog2F32[] = {-0x1.71547p-1,  0x1.ec7094p-2, -0x1.715afep-2,
                              0x1.277f46p-2,  -0x1.eaa25p-3, 0x1.a2c95cp-3,
                              -0x1.87f70ap-3, 0x1.7f2be2p-3, -0x1.c3ab24p-4};

// log10(1 + f) = f / log(10) + f^2 P(f): relative error 2^-27.8.
constexpr float kLog10F32[] = {-0x1.bcb7aap-3, 0x1.287a7p-3,   -0x1.bcbf52p-4,
                               0x1.63d068p-4,  -0x1.276a4ap-4, 0x1.f84c1cp-5,
                               -0x1.d7934ap-5, 0x1.cd07ap-5,   -0x1.10821ep-5};

// 2 atanh(s) = 2 s + s z P(z), z = s^2: relative error 2^-28.4.
constexpr float kLogOddF32[] = {0x1.5555b4p-1, 0x1.992aacp-2, 0x1.36ec3cp-2};

// 2 atanh(s) = 2 s + s z P(z), z = s^2: relative error 2^-55.9.
constexpr double kLogOddF64[] = {0x1.5555555555776p-1, 0x1.99999998f0bf9p-2, 0x1.249249b22091p-2,
                                 0x1.c71c01672b671p-3, 0x1.7474e214f37d4p-3, 0x1.3852e7128ae88p-3,
                                 0x1.3abd97f280b31p-3};

}  // namespace pyops
