// Written by `python -m tools.fit erf`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// erf(x) = x + x P(x^2 - 3/8): relative error 2^-29.5.
constexpr float kErfF32[] = {0x1.ecdcbcp-10, -0x1.350d96p-2,  0x1.62bacep-4, -0x1.498d54p-6,
                             0x1.f8b13cp-9,  -0x1.49452ep-11, 0x1.6a96c4p-14};

// erf(x) = x + x P(x^2 - 3/8): relative error 2^-58.8.
constexpr double kErfF64[] = {
    0x1.ecdcb3fadb1c7p-10, -0x1.350d94d118e27p-2,  0x1.62bad8f5b139ap-4,  -0x1.498fcbc3d0e1cp-6,
    0x1.f8a20cbf0b6a4p-9,  -0x1.46ba7f8bbcb1bp-11, 0x1.6db169f7cc0a7p-14, -0x1.68043d7f2f358p-17,
    0x1.3c2514ac26db8p-20, -0x1.f505b54040b7ap-24, 0x1.6a3188777c32fp-27, -0x1.c4f47e7ab9421p-31};

// erf(x) = 1 - exp(P(x - 1111/1024)) / 8: relative error 2^-29.3.
constexpr float kLogErfcF32[] = {-0x1.fb7778p-12, -0x1.643cdp+1,   -0x1.b4e0a4p-1, -0x1.39a62p-5,
                                 0x1.2ca8b4p-7,   -0x1.cedab4p-10, 0x1.999ebp-13};

// erf(x) = 1 - exp(P(x - 1111/1024)) / 8: relative error 2^-58.7.
constexpr double kLogErfcF64[] = {
    -0x1.fb751bcec72a4p-12, -0x1.643ccf7186b0bp+1,  -0x1.b4e0d550e0259p-1,  -0x1.39ae0404d02d2p-5,
    0x1.2e1d082c24e02p-7,   -0x1.e5f73d2088617p-10, 0x1.03fa602329a86p-12,  0x1.5517ca86c0145p-17,
    -0x1.574808d0292adp-16, 0x1.09cb4408b7c36p-17,  -0x1.f8c24476b510bp-20, 0x1.bfda3c8e64eb3p-23,
    0x1.d419e89605b8cp-25,  -0x1.500420e468431p-25, 0x1.b07b3c09fc37ep-27,  -0x1.6c89c1506d352p-29,
    0x1.9910b068d49e3p-32,  -0x1.16a186d05f4c1p-35, 0x1.5cf2b6247a823p-40};

}  // namespace pyops
