// Written by `python -m tools.fit erf`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// erf(x): relative error 2^-28.4.
struct ErfF32 {
  static constexpr float kOffset = 5;
  static constexpr int kBits = 3;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr float kRows[8][10] = {
      {0x1.fffd1ap-1, 0x1.82abdap-26, 0x1.2408eap-13, 0x1.0a1e12p-28, -0x1.b5f838p-12,
       0x1.9d815cp-11, -0x1.1277cp-10, 0x1.0dc1d6p-10, -0x1.7b6bc4p-11, 0x1.1f46e2p-12},
      {0x1p+0, -0x1.06ac4ap-26, 0x1.10b148p-23, 0x1.6ea5f6p-28, -0x1.c123b4p-22, 0x1.1a6d56p-19,
       0x1.a83614p-20, 0x1.0685dep-16, 0x1.15af52p-16, 0x1.5cd79ep-16},
      {0x0p+0, 0x0p+0, 0x1p+0, 0x1.06eba8p-3, 0x1.1c3226p-22, -0x1.812a6p-2, 0x1.934568p-13,
       0x1.c877fcp-4, 0x1.282p-8, -0x1.04d5a2p-5},
      {0x1.0a7ef6p-1, -0x1.238c72p-27, 0x1.c1efcap-1, 0x1.d4bf2ap-26, -0x1.c1efap-2, -0x1.2bf676p-3,
       0x1.76d858p-3, 0x1.e547c4p-8, -0x1.8f9c02p-5, 0x1.27247ep-8},
      {0x1.af767ap-1, 0x1.e4e9dcp-27, 0x1.a911fp-2, 0x1.28238ep-27, -0x1.a91204p-2, 0x1.1b6142p-3,
       0x1.1b7988p-4, -0x1.1b592p-4, 0x1.078a64p-8, 0x1.e943acp-7},
      {0x1.eea556p-1, -0x1.185218p-26, 0x1.e72372p-4, -0x1.df2aacp-32, -0x1.6d5aaap-3, 0x1.1c2a3p-3,
       -0x1.6d419cp-5, -0x1.e7a7aep-7, 0x1.37b666p-6, -0x1.247a4ap-8},
      {0x1.fd9ae2p-1, -0x1.7e7ep-26, 0x1.529b9ep-6, 0x1.3e6c3p-31, -0x1.529b68p-5, 0x1.8b0adep-5,
       -0x1.1a3d0ep-5, 0x1.aceb12p-7, 0x1.59d24p-11, -0x1.bbe04p-9},
      {0x1.ffcaa8p-1, 0x1.e8fa86p-26, 0x1.1d8318p-9, 0x1.45695ap-33, -0x1.64e392p-8, 0x1.119d42p-7,
       -0x1.1a952ep-7, 0x1.910c06p-8, -0x1.6a56bep-9, 0x1.07935p-11}};
};

// The mean's term in v^0 is 1 + u P(u): relative error 2^-63.0.
constexpr double kErfMean0F64[] = {-0x1p+0, 0x1.55555555501bbp-1, -0x1.555555554387bp-2,
                                   0x1.11115b36d36f7p-3, -0x1.6c1755cab5896p-5};

// The mean's term in v^1 is v^1 P(u): relative error 2^-60.7.
constexpr double kErfMean1F64[] = {-0x1.5555555554ba4p-2, 0x1.ffffffffecd87p-2,
                                   -0x1.999a05160b3e5p-2, 0x1.c71d43f544f42p-3};

// The mean's term in v^2 is v^2 P(u): relative error 2^-59.6.
constexpr double kErfMean2F64[] = {0x1.9999479720b37p-4, -0x1.55557fda5423fp-3};

// The mean's term in v^0 is 1 + u P(u): relative error 2^-29.3.
constexpr float kErfcMean0F32[] = {-0x1.ffffecp-1, 0x1.555554p-1, -0x1.55b4cp-2, 0x1.11327ep-3};

// The mean's term in v^1 is v^1 P(u): relative error 2^-26.2.
constexpr float kErfcMean1F32[] = {-0x1.56a474p-2, 0x1.00b9c4p-1};

// The mean's term in v^0 is 1 + u P(u): relative error 2^-56.6.
constexpr double kErfcMean0F64[] = {-0x1.0000000000103p+0, 0x1.5555555555679p-1,
                                    -0x1.55555546efdfp-2,  0x1.11111106c55bdp-3,
                                    -0x1.6c1d27b392fadp-5, 0x1.a020ed947000ap-7};

// The mean's term in v^1 is v^1 P(u): relative error 2^-56.4.
constexpr double kErfcMean1F64[] = {-0x1.5555555555c88p-2, 0x1.ffffffc9ff391p-2,
                                    -0x1.99999970026cfp-2, 0x1.c72871e90c1e9p-3,
                                    -0x1.862255e6b86a9p-4};

// The mean's term in v^2 is v^2 P(u): relative error 2^-58.2.
constexpr double kErfcMean2F64[] = {0x1.9999420dc3009p-4, -0x1.556709b3101cep-3,
                                    0x1.249f5b2977887p-3};

// erfc(x) = exp(-x^2) (1 + z P(z)) / (sqrt(pi) x), z = 1 / x^2: relative error 2^-30.3.
constexpr float kErfcFarF32[] = {-0x1.ffffc6p-2, 0x1.7fd778p-1, -0x1.d7142p+0, 0x1.3d2504p+2};

// erfc(x) = exp(-x^2) (1 + z P(z)) / (sqrt(pi) x), z = 1 / x^2: relative error 2^-61.4.
constexpr double kErfcFarF64[] = {
    -0x1.fffffffffffd8p-2,  0x1.7ffffffff59c2p-1,  -0x1.dffffff0f552bp+0,  0x1.a3fffa8d55dedp+2,
    -0x1.d87ed8faa879fp+4,  0x1.44c43802325cap+7,  -0x1.070e290b99955p+10, 0x1.e1400f41d289cp+12,
    -0x1.c5803799e0268p+15, 0x1.69d0a4e1bd1d5p+18, -0x1.4a2f75997bf6bp+20};

}  // namespace pyops
