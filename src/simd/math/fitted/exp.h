// Written by `python -m tools.fit exp`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// exp(r) = 1 + r + r^2 P(r): relative error 2^-28.3.
constexpr float kExpF32[] = {0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558aap-5, 0x1.12396ep-7,
                             0x1.6a525p-10};

// exp(r) = 1 + r + r^2 P(r): relative error 2^-57.9.
constexpr double kExpF64[] = {0x1.000000000000ap-1,  0x1.555555555550cp-3,  0x1.55555555507abp-5,
                              0x1.1111111124824p-7,  0x1.6c16c18436185p-10, 0x1.a01a013795dfbp-13,
                              0x1.a0199a142e2f8p-16, 0x1.71df0dfab83b4p-19, 0x1.28ad594b40e22p-22,
                              0x1.ad9d7d8f8c6d1p-26};

// 2^r = 1 + r P(r): relative error 2^-28.3.
constexpr float kExp2F32[] = {0x1.62e43p-1, 0x1.ebfbdcp-3,  0x1.c6af7cp-5,
                              0x1.3b2dep-7, 0x1.5f082ep-10, 0x1.416b56p-13};

// 2^r = 1 + r P(r): relative error 2^-57.8.
constexpr double kExp2F64[] = {0x1.62e42fefa39efp-1,  0x1.ebfbdff82c59cp-3,  0x1.c6b08d704a0d4p-5,
                               0x1.3b2ab6fba11f1p-7,  0x1.5d87fe78b3c01p-10, 0x1.4309130c02357p-13,
                               0x1.ffcbfbf894554p-17, 0x1.62bfcddb93a91p-20, 0x1.b5260e227f94bp-24,
                               0x1.e611a537f8f21p-28, 0x1.e80e0eeabfb64p-32};

// expm1(r) = r + r^2 / 2 + r^3 P(r): relative error 2^-31.1.
constexpr float kExpm1F32[] = {0x1.555554p-3, 0x1.5554f8p-5, 0x1.1112dcp-7, 0x1.6d3a2cp-10,
                               0x1.9e6af6p-13};

// expm1(r) = r + r^2 / 2 + r^3 P(r): relative error 2^-61.6.
constexpr double kExpm1F64[] = {0x1.5555555555559p-3,  0x1.5555555555559p-5,  0x1.111111110f70ap-7,
                                0x1.6c16c16c16861p-10, 0x1.a01a01af9c318p-13, 0x1.a01a019e28965p-16,
                                0x1.71ddf939acf7bp-19, 0x1.27e4f935177c2p-22, 0x1.af5d03fa8b31ap-26,
                                0x1.1f37fb7355f85p-29};

}  // namespace pyops
