// Written by `python -m tools.fit trig`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// sin(r) = r P(r^2): relative error 2^-27.5.
constexpr double kSinWide[] = {0x1.ffffffd24e3b5p-1, -0x1.555547ec8832ep-3, 0x1.110e7ad2e09c4p-7,
                               -0x1.9f64325cbb53p-13, 0x1.5d37a937a1626p-19};

// sin(x) = x + x z P(z), z = x^2: relative error 2^-57.9.
constexpr double kSinF64[] = {-0x1.5555555555548p-3, 0x1.111111110f73p-7,    -0x1.a01a019be9253p-13,
                              0x1.71de355531fc8p-19, -0x1.ae5e4b8b79deep-26, 0x1.5d8b585ddaf59p-33};

// cos(r) = 1 - z / 2 + z^2 P(z), z = r^2: relative error 2^-63.9.
constexpr double kCosF64[] = {0x1.555555555554bp-5,  -0x1.6c16c16c15013p-10,
                              0x1.a01a019c8ed1ep-16, -0x1.27e4f7f143e34p-22,
                              0x1.1ee9db919ee5p-29,  -0x1.8fa661333eacap-37};

// tan(r) = r P(r^2) / Q(r^2): relative error 2^-26.1.
constexpr double kTanPWide[] = {0x1.ffffff863ac83p-1, -0x1.88678e368c24p-4};
constexpr double kTanQWide[] = {0x1p+0, -0x1.b76f65fe8993cp-2, 0x1.3e673e5949c22p-7};

}  // namespace pyops
