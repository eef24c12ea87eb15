// Written by `python -m tools.fit erfcx`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// erfcx(x): relative error 2^-26.7.
struct ErfcxF32 {
  static constexpr float kOffset = 1;
  static constexpr int kBits = 1;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr float kRows[8][11] = {
      {0x1.b5d878p-2, 0x1.f41b72p-31, -0x1.17c4e4p-2, -0x1.dc03f2p-29, 0x1.3c2728p-3,
       -0x1.448308p-4, 0x1.33c968p-5, -0x1.112d1cp-6, 0x1.cae8dap-8, -0x1.627afap-9,
       0x1.78c9bep-11},
      {0x1.058672p-2, -0x1.2bf86cp-28, -0x1.b57034p-4, -0x1.0d16aep-30, 0x1.5672bap-5,
       -0x1.fa9e54p-7, 0x1.6490c2p-8, -0x1.dfacdep-10, 0x1.366a2ap-11, -0x1.97a864p-13,
       0x1.e83dap-15},
      {0x1.6e9828p-3, -0x1.71423cp-30, -0x1.bd6ae4p-5, -0x1.42df3p-28, 0x1.043fe4p-6,
       -0x1.258f04p-8, 0x1.4096a2p-10, -0x1.54665cp-12, 0x1.61ec96p-14, -0x1.55be38p-16,
       0x1.afa9d4p-19},
      {0x1.c5723ap-4, -0x1.6983aep-32, -0x1.5d8434p-6, 0x1.85424ep-32, 0x1.08cf82p-8,
       -0x1.8abdb2p-11, 0x1.21a06ap-13, -0x1.a1f31ap-16, 0x1.29b85p-18, -0x1.c0956ep-21,
       0x1.37b68p-23},
      {0x1.46dca6p-4, -0x1.7850b8p-4, -0x1.6e1dep-7, -0x1.d75fbep-2, -0x1.b5edbcp-1, -0x1.3a23aep-1,
       0x1.b3cc66p-4, 0x1.8cdbb2p-2, 0x1.333a88p-3, -0x1.91a2a6p-6, -0x1.2ad904p-6},
      {0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0, 0x0p+0},
      {0x1p+0, -0x1.c9224ap-42, -0x1.20dd76p+0, 0x1.f9e002p-25, 0x1p+0, -0x1.812752p-1,
       0x1.0000c8p-1, -0x1.3423d4p-2, 0x1.549818p-3, -0x1.519038p-4, 0x1.d7be68p-6},
      {0x1.3b3bc4p-1, -0x1.b3f64p-28, -0x1.067f26p-1, -0x1.94b3eep-28, 0x1.6ff862p-2,
       -0x1.c6ada4p-3, 0x1.fc991ap-4, -0x1.05f362p-4, 0x1.f7c99p-6, -0x1.d2bf9ep-7, 0x1.805de4p-8}};
};

// erfcx(x): relative error 2^-65.2.
struct ErfcxF64 {
  static constexpr double kOffset = 2.25;
  static constexpr int kBits = 3;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr double kRows[16][16] = {
      {0x1.8c14049cd551ep-4, -0x1.060a6cf7bd6cep-59, -0x1.0bc46cdc18fe6p-6, -0x1.392aa57abd199p-60,
       0x1.6535040e2c85ap-9, -0x1.d662fda6d50f5p-12, 0x1.31dddbe435e12p-14, -0x1.8900e0bd28944p-17,
       0x1.f31a325fe6fa2p-20, -0x1.395be06f6d582p-22, 0x1.8530e96bc0c54p-25, -0x1.de424b452d561p-28,
       0x1.22f9ff0c646c3p-30, -0x1.5e2f12ed519e1p-33, 0x1.7134c1edb4c9ap-36,
       -0x1.fe1ff5f297541p-39},
      {0x1p+0, -0x1.6dfc319af7085p-82, -0x1.20dd750429b6dp+0, -0x1.1adf5a6bd4e69p-56, 0x1p+0,
       -0x1.812746b0379e7p-1, 0x1.0000000000016p-1, -0x1.341f6bc02cb9ep-2, 0x1.555555553b8a6p-3,
       -0x1.6023e8cc7359cp-4, 0x1.555551b917734p-5, -0x1.3902f7f14fd1dp-6, 0x1.11055edf44959p-7,
       -0x1.c5ea065e1c153p-9, 0x1.5ed5eb71de69ap-10, -0x1.99f03bf6af42p-12},
      {0x1.8a6adcda2ea92p-1, -0x1.b3d5e32275211p-57, -0x1.7c857b9b3c191p-1, -0x1.879ee12b2ae83p-56,
       0x1.2b497df35fa2ep-1, -0x1.97997ad330409p-2, 0x1.f0ac9d31f2e0cp-3, -0x1.146985bd8dd2p-3,
       0x1.1d0c27d7b5bf2p-4, -0x1.132db7bbcdbeap-5, 0x1.f54cdf9c3ff5ep-7, -0x1.b181987d8befap-8,
       0x1.65b1981ec7a7p-9, -0x1.1ac7f4347f4dep-10, 0x1.aec684716d833p-12, -0x1.3899663170bbbp-13},
      {0x1.3b3bc3c98b0f3p-1, -0x1.aa832358692b5p-56, -0x1.067f263ec85e7p-1, -0x1.62ad681223a36p-55,
       0x1.6ff861544dbfep-2, -0x1.c6ad7a6f37d15p-3, 0x1.fc9a0570ffcebp-4, -0x1.0605940f2cba6p-4,
       0x1.f7744f3625602p-6, -0x1.c710173720e22p-7, 0x1.85b04bcce46e7p-8, -0x1.3de72211f7a23p-9,
       0x1.f051f49b0e639p-11, -0x1.742595f370caap-12, 0x1.0f9213ae0654fp-13, -0x1.7b1dfbc81abep-15},
      {0x1.038d54ea3d834p-1, -0x1.ec20dd1023381p-55, -0x1.78cdd551ee51ap-2, 0x1.20bc315bb8fa5p-56,
       0x1.d90093ae10927p-3, -0x1.09e77d40e0239p-3, 0x1.1192f5bd68b05p-4, -0x1.054d68295b5ebp-5,
       0x1.d43a7c785a0cp-7, -0x1.8c97dd4c5c8abp-8, 0x1.3f818db0dd976p-9, -0x1.ec0cfe83ff8d9p-11,
       0x1.6b90114f1536ep-12, -0x1.02a825e3cd787p-13, 0x1.69fcab372ae3dp-15,
       -0x1.e6af1cb675497p-17},
      {0x1.b5d8780f956b2p-2, 0x1.8255268e7479bp-58, -0x1.17c4e3f17c05p-2, -0x1.66e27ed99d4c1p-58,
       0x1.3c27283c32cc4p-3, -0x1.44837f8906fdp-4, 0x1.33cad0ef5e9fp-5, -0x1.10fcf1b55941p-6,
       0x1.c8cb958c5d48cp-8, -0x1.6af2654cecf02p-9, 0x1.1352634ff17b2p-10, -0x1.908228132951ap-12,
       0x1.184ea5b680a2bp-13, -0x1.7aa9626b22035p-15, 0x1.f1f965defe579p-17,
       -0x1.3ffc50f2d96e9p-18},
      {0x1.78a692138767ap-2, 0x1.47a085c7d3b45p-63, -0x1.abaacdbfa8b07p-3, 0x1.d7051386f0c59p-57,
       0x1.b56f45eef7e58p-4, -0x1.9b635ac624ad5p-5, 0x1.68a25a6641a71p-6, -0x1.299636d6c53d1p-7,
       0x1.d1b695ad5dc57p-9, -0x1.5b8bc94f234bdp-10, 0x1.f0fe657c66353p-12, -0x1.55c0722a46d2p-13,
       0x1.c581ff0d1aa1fp-15, -0x1.230fd2b4c3cd7p-16, 0x1.5f3c458df13fp-18, -0x1.9c9531fff109cp-20},
      {0x1.494daffa2ad68p-2, 0x1.39bdf76b80078p-56, -0x1.4f1988444caf7p-3, 0x1.24ac778123d2bp-57,
       0x1.37ea271bc54bdp-4, -0x1.0dc51d2941e6dp-5, 0x1.b65944f34f9ffp-7, -0x1.513ed7600d3ep-8,
       0x1.ee705e7211884p-10, -0x1.5b0abfe51dd91p-11, 0x1.d450a25d37f2ap-13, -0x1.30c0f171840c1p-14,
       0x1.7f8fa152cf544p-16, -0x1.d403109ae5a72p-18, 0x1.1ca5cf4a9fac8p-19,
       -0x1.4d0f7a3288cd4p-21},
      {0x1.23cfc2f1dc7ep-2, 0x1.3b1099b10120ep-57, -0x1.0c3d538446447p-3, -0x1.e862c400ffe6ap-57,
       0x1.c8d0cef0f810dp-5, -0x1.6cb52fe489455p-6, 0x1.13648a11ffd75p-7, -0x1.8bf716a8efa46p-9,
       0x1.106bd5c0b4528p-10, -0x1.6838883cb03a9p-12, 0x1.cb4c658ef442ep-14, -0x1.1b291d95b54a5p-15,
       0x1.527883dd6f308p-17, -0x1.891c20a9bcc39p-19, 0x1.b73c0880f0f1p-21, -0x1.8c02f6d8e5fa7p-23},
      {0x1.d94446d627932p-3, -0x1.a7bd3110af86bp-58, -0x1.6a70d2bb37411p-4, 0x1.049761ac8589bp-61,
       0x1.0615670e25a7ap-5, -0x1.6883f9919a17bp-7, 0x1.da595561f8b4ap-9, -0x1.2bd251bb2ee6fp-10,
       0x1.6d7743d0eb47fp-12, -0x1.aed7ebc8c16dp-14, 0x1.ec7744ee2ada2p-16, -0x1.117a68d090c95p-17,
       0x1.27a938e1438c2p-19, -0x1.37b504613a69p-21, 0x1.454c8da3e860bp-23, -0x1.46deec69032c1p-25},
      {0x1.8c9eb68ff27d7p-3, -0x1.bb4657b3b8341p-57, -0x1.0305781330099p-4, 0x1.1049879404996p-59,
       0x1.43b98bac83823p-6, -0x1.84e9ab30e6ab4p-8, 0x1.c2c72fd7277b5p-10, -0x1.f99e41ecb03fap-12,
       0x1.131bb1609e31cp-13, -0x1.2312b259a3bd2p-15, 0x1.2bfb5d182915ap-17, -0x1.2da32a60f342ap-19,
       0x1.28536f8687404p-21, -0x1.1ccd6d4c4d04bp-23, 0x1.0ef3d4263e3fdp-25,
       -0x1.f346a8e4e7a13p-28},
      {0x1.54a7a08d4bb45p-3, -0x1.69f36facd37b6p-61, -0x1.82a8522b868a1p-5, 0x1.b92404b38979cp-60,
       0x1.a7eddc9ee6425p-7, -0x1.c24b49c47a2c4p-9, 0x1.d085857a185dap-11, -0x1.d25ebba1c4a09p-13,
       0x1.c882f02161efbp-15, -0x1.b45d025ec7f6dp-17, 0x1.97dd7dd1d7e94p-19, -0x1.753cae1ff5cc4p-21,
       0x1.4ebaba387ae25p-23, -0x1.268856fd49573p-25, 0x1.01ca5dc96a1a6p-27,
       -0x1.b51862e3af6f6p-30},
      {0x1.2a2af19c1493p-3, -0x1.fa0441a0d33dap-57, -0x1.2aa6503acda11p-5, -0x1.1d39a200cf056p-62,
       0x1.22f0664f3cbf9p-7, -0x1.1434ae05873abp-9, 0x1.fff032a0decd7p-12, -0x1.cfcdea1b1eb53p-14,
       0x1.9b50d0d590167p-16, -0x1.65778ab014086p-18, 0x1.30c2f557ee13dp-20, -0x1.fe3e27b517c12p-23,
       0x1.a3c82eb493e39p-25, -0x1.539e1ee30060ep-27, 0x1.0c829bbf753f3p-29,
       -0x1.a3b725ea45d0ep-32},
      {0x1.08e62ce8c89adp-3, -0x1.dc92533b30e3dp-57, -0x1.da3953352497p-6, -0x1.147ace0ed83a6p-62,
       0x1.9ef71691a552p-8, -0x1.6373226edf541p-10, 0x1.2a660fdec03d1p-12, -0x1.eb88e0e8f3e77p-15,
       0x1.8d8e59758589dp-17, -0x1.3c077637d45aep-19, 0x1.ee335e362f9p-22, -0x1.7c568f1221f01p-24,
       0x1.204acbe0f6849p-26, -0x1.aeb0c769bda0fp-29, 0x1.3e8d4d4a940d8p-31,
       -0x1.d0a0c37c83829p-34},
      {0x1.dc603a3e77e9bp-4, -0x1.d4e9a5b62af22p-59, -0x1.81149bc4a104bp-6, -0x1.ee4f12692c8a1p-62,
       0x1.317c144f8b419p-8, -0x1.dc1af883a33c8p-11, 0x1.6cc10c16256e2p-13, -0x1.12f1743bc5bc9p-15,
       0x1.9818c0a10b32dp-18, -0x1.2a625a211e554p-20, 0x1.ae1fafe3976a1p-23, -0x1.31c3e3962616ap-25,
       0x1.acf3d27538c77p-28, -0x1.290d9c04f5f9ap-30, 0x1.9beb8f56ad2e8p-33,
       -0x1.178b17d77e2c8p-35},
      {0x1.b096face146fep-4, 0x1.97cf2593ab1d9p-59, -0x1.3e981b3b1359p-6, -0x1.d1e90344683b2p-63,
       0x1.cdeae21161624p-9, -0x1.49d492a39eb5fp-11, 0x1.d03e19aa11301p-14, -0x1.4230e3ccf834bp-16,
       0x1.b93f47360c953p-19, -0x1.2a4352ec87f3ap-21, 0x1.8e3752299f11p-24, -0x1.06a3a79cde803p-26,
       0x1.566ac5ef95fc1p-29, -0x1.b97375b46fe35p-32, 0x1.19652c4bf02a9p-34,
       -0x1.5984d8af5a7c3p-37}};
};

}  // namespace pyops
