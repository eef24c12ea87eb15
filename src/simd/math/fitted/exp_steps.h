// Written by `python -m tools.fit exp_steps`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// 2^(j / rows), in two parts.
struct PowersOfTwoF32 {
  alignas(64) static constexpr float kRows[8][4] = {
      {0x1p+0, 0x0p+0, 0x0p+0, 0x0p+0},
      {0x1.172b84p+0, -0x1.c15742p-27, 0x0p+0, 0x0p+0},
      {0x1.306fep+0, 0x1.4636e2p-25, 0x0p+0, 0x0p+0},
      {0x1.4bfdaep+0, -0x1.593abcp-25, 0x0p+0, 0x0p+0},
      {0x1.6a09e6p+0, 0x1.9fcef4p-26, 0x0p+0, 0x0p+0},
      {0x1.8ace54p+0, 0x1.15506ep-27, 0x0p+0, 0x0p+0},
      {0x1.ae89fap+0, -0x1.a94b14p-26, 0x0p+0, 0x0p+0},
      {0x1.d5818ep+0, -0x1.822dbcp-27, 0x0p+0, 0x0p+0}};
};

// 2^(j / rows), in two parts.
struct PowersOfTwoF64 {
  alignas(64) static constexpr double kRows[16][2] = {
      {0x1p+0, 0x0p+0},
      {0x1.0b5586cf9890fp+0, 0x1.8a62e4adc610bp-54},
      {0x1.172b83c7d517bp+0, -0x1.19041b9d78a76p-55},
      {0x1.2387a6e756238p+0, 0x1.9b07eb6c70573p-54},
      {0x1.306fe0a31b715p+0, 0x1.6f46ad23182e4p-55},
      {0x1.3dea64c123422p+0, 0x1.ada0911f09ebcp-55},
      {0x1.4bfdad5362a27p+0, 0x1.d4397afec42e2p-56},
      {0x1.5ab07dd485429p+0, 0x1.6324c054647adp-54},
      {0x1.6a09e667f3bcdp+0, -0x1.bdd3413b26456p-54},
      {0x1.7a11473eb0187p+0, -0x1.41577ee04992fp-55},
      {0x1.8ace5422aa0dbp+0, 0x1.6e9f156864b27p-54},
      {0x1.9c49182a3f09p+0, 0x1.c7c46b071f2bep-56},
      {0x1.ae89f995ad3adp+0, 0x1.7a1cd345dcc81p-54},
      {0x1.c199bdd85529cp+0, 0x1.11065895048ddp-55},
      {0x1.d5818dcfba487p+0, 0x1.2ed02d75b3707p-55},
      {0x1.ea4afa2a490dap+0, -0x1.e9c23179c2893p-54}};
};

// exp2(r) = 1 + r P(r): relative error 2^-32.2.
constexpr float kExp2StepF32[] = {0x1.62e43p-1, 0x1.ebfbep-3, 0x1.c6b8bcp-5, 0x1.3b2a7p-7};

// exp2(r) = 1 + r P(r): relative error 2^-63.0.
constexpr double kExp2StepF64[] = {
    0x1.62e42fefa39efp-1,  0x1.ebfbdff82c58fp-3,  0x1.c6b08d70504fep-5, 0x1.3b2ab6fb62d44p-7,
    0x1.5d87f894d6f3ep-10, 0x1.4309f6b9b04a6p-13, 0x1.0313943eca9dfp-16};

// exp(r) = 1 + r P(r): relative error 2^-57.0.
constexpr double kExpStepF64[] = {0x1.000000000000ap+0, 0x1.fffffffffffc2p-2, 0x1.5555555405d3p-3,
                                  0x1.55555558130e5p-5, 0x1.11126ee26b85bp-7, 0x1.6c15a3196ea8p-10};

}  // namespace pyops
