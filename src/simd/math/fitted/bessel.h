// Written by `python -m tools.fit bessel`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// i0e(x): relative error 2^-30.1.
struct I0eF32 {
  static constexpr float kOffset = 1;
  static constexpr int kBits = 1;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr float kRows[8][11] = {
      {0x1.dcf016p-2, 0x1.4d507p-29, -0x1.08099ep-2, -0x1.a3b8e4p-28, 0x1.3b2cc4p-3, -0x1.386414p-4,
       0x1.ff6064p-6, -0x1.60ab6ep-7, 0x1.a25adap-9, -0x1.a8f1d4p-11, 0x1.2eb888p-13},
      {0x1.3be99cp-2, -0x1.e0cffep-27, -0x1.7de836p-4, -0x1.692576p-31, 0x1.42f152p-5,
       -0x1.07faap-6, 0x1.81afacp-8, -0x1.eee17ep-10, 0x1.17b7cp-11, -0x1.201232p-13,
       0x1.01190cp-15},
      {0x1.f1aa2cp-3, -0x1.208e32p-28, -0x1.7a4124p-5, -0x1.10e276p-28, 0x1.b614e8p-7,
       -0x1.1277c6p-8, 0x1.50a344p-10, -0x1.81dbf6p-12, 0x1.9670c4p-14, -0x1.76d064p-16,
       0x1.bd35f6p-19},
      {0x1.77e43ep-3, 0x1.bac3b4p-28, -0x1.409c6ep-6, 0x1.5dff18p-30, 0x1.9fabcap-9,
       -0x1.30334ap-11, 0x1.d95c4cp-14, -0x1.79fc16p-16, 0x1.2e9ee2p-18, -0x1.0017ap-20,
       0x1.7f5feep-23},
      {0x1.3adadap-3, 0x1.96fdcep-28, -0x1.77251p-7, -0x1.8fff48p-31, 0x1.50da7ap-10,
       -0x1.523e48p-13, 0x1.67a1d4p-16, -0x1.8e6ca4p-19, 0x1.cb4adcp-22, -0x1.fc52dep-25,
       0x1.67c66ep-28},
      {0x1.f29b56p-4, -0x1.97ff68p-29, -0x1.73bf4p-8, 0x1.07df62p-32, 0x1.a0583ep-12,
       -0x1.037b1ap-15, 0x1.5445b6p-19, -0x1.cb382cp-23, 0x1.3bc3c4p-26, -0x1.dd8194p-30,
       0x1.6a995ap-33},
      {0x1p+0, -0x1.0a5dbep-47, -0x1p+0, 0x1.4710e8p-38, 0x1.8p-1, -0x1.aaaaacp-2, 0x1.7555a2p-3,
       -0x1.0cd352p-4, 0x1.4905d2p-6, -0x1.5fb674p-8, 0x1.318c2cp-10},
      {0x1.4a421p-1, 0x1.eb06fcp-29, -0x1.f4575ap-2, 0x1.5fed02p-29, 0x1.542a94p-2, -0x1.67fb9cp-3,
       0x1.320a52p-4, -0x1.b06e46p-6, 0x1.05743ep-7, -0x1.1435p-9, 0x1.51a94ep-12}};
};

// i0e(x): relative error 2^-56.5.
struct I0eF64 {
  static constexpr double kOffset = 2;
  static constexpr int kBits = 2;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr double kRows[16][16] = {
      {0x1p+0, -0x1.ea26d5f38f8e5p-81, -0x1p+0, 0x1.6e3186940cdaap-70, 0x1.8p-1,
       -0x1.aaaaaaaaaaaabp-2, 0x1.7555555555587p-3, -0x1.0ccccccccd978p-4, 0x1.48888888c1f2p-6,
       -0x1.5ca5ca665342dp-8, 0x1.46db6ea8d41f1p-10, -0x1.126614358e32cp-12, 0x1.a1151af0652dcp-15,
       -0x1.21606c5e90bfp-17, 0x1.6cd97956deae4p-20, -0x1.6a57aac06c6cp-23},
      {0x1.4a42101eb0f47p-1, -0x1.254ed55494799p-55, -0x1.f45759d502996p-2, 0x1.9dfd17bd345eap-59,
       0x1.542a936ca349ep-2, -0x1.67fb9a0887f4ep-3, 0x1.320b2762aa4ebp-4, -0x1.b071dc7f2526dp-6,
       0x1.04c51b55e83c9p-7, -0x1.1202940a0212ap-9, 0x1.fddd62ab8fb03p-12, -0x1.a97356ef300e6p-14,
       0x1.41bfb9a736f36p-16, -0x1.bce67d24b5251p-19, 0x1.1cfb56d98cf7dp-21,
       -0x1.51b5dba842885p-24},
      {0x1.dcf01629a660ep-2, 0x1.267925e128de5p-59, -0x1.08099e5ff368ep-2, 0x1.b0c3a15a0df59p-59,
       0x1.3b2cc4f633d9cp-3, -0x1.386425d0a372fp-4, 0x1.ff5f81de84567p-6, -0x1.60999a9aa7186p-7,
       0x1.a22bde111eae3p-9, -0x1.b21419f74dda3p-11, 0x1.90253bf396542p-13, -0x1.4b7eeb9dab343p-15,
       0x1.f28126170072p-18, -0x1.570a532a3b91bp-20, 0x1.b46ef740b0d5fp-23, -0x1.fe0aab3aa104dp-26},
      {0x1.784084195afep-2, 0x1.dc12b1ed26c1fp-62, -0x1.2fe94f46a410bp-3, -0x1.f397b2fdb750ep-57,
       0x1.34c2cdefe6d9fp-4, -0x1.18eb98d35f235p-5, 0x1.b58bb61bed2c2p-7, -0x1.245e14876fb51p-8,
       0x1.5374a8769a699p-10, -0x1.5b134d508c431p-12, 0x1.3c5c6c42b0b4ep-14, -0x1.03d2ee8ced184p-16,
       0x1.840eb4728583ep-19, -0x1.098eb66a322c6p-21, 0x1.4fc6105759602p-24,
       -0x1.876751c332ae9p-27},
      {0x1.3be99b0fa5b87p-2, -0x1.1c228a0994be1p-56, -0x1.7de8366c125e8p-4, -0x1.fec4fb836a9ebp-58,
       0x1.42f151eee27b7p-5, -0x1.07fa6d71b28b2p-6, 0x1.81afa12a776a9p-8, -0x1.ef0e6ae36010ap-10,
       0x1.17c2deef8f03ep-11, -0x1.18aff461a8cf4p-13, 0x1.f8aac8c187272p-16, -0x1.9a27e6ff407bap-18,
       0x1.2fd1438abdbe8p-20, -0x1.9d1dc09f3f56p-23, 0x1.feda8cc47cd2cp-26, -0x1.df6aa7188cab3p-29},
      {0x1.f1aa2b7054e7bp-3, 0x1.989c61cef4048p-57, -0x1.7a4124ae6987bp-5, -0x1.6942318fd304bp-63,
       0x1.b614e2025f5ap-7, -0x1.1278ef1bab1cfp-8, 0x1.50a8eea5c8b46p-10, -0x1.816946974b24cp-12,
       0x1.9375e4a4eca0dp-14, -0x1.7fd7e125f7f4ep-16, 0x1.4c2362356eaf1p-18, -0x1.0662db9df8036p-20,
       0x1.7c49915ae5071p-23, -0x1.fc62a438b2ca2p-26, 0x1.407279cfd3a0ap-28,
       -0x1.706c38df4793fp-31},
      {0x1.a7f09f8eedf5ap-3, 0x1.55990f622dbd4p-59, -0x1.cedda0048620cp-6, 0x1.868f72482e506p-61,
       0x1.8322d1d8a3b99p-8, -0x1.6cb8d0c915882p-10, 0x1.65c235bff706ap-12, -0x1.5c028fe64cb97p-14,
       0x1.44b61957d83a4p-16, -0x1.1cd73a85fda5ap-18, 0x1.d11e2b11fe6f4p-21, -0x1.60241e385d5d5p-23,
       0x1.ee5c96d6eb419p-26, -0x1.4271f15748cb2p-28, 0x1.8e92c9c21cd5bp-31,
       -0x1.c3bb80af6ed0ap-34},
      {0x1.77e43edd1b4cap-3, -0x1.73cf87149a771p-57, -0x1.409c6dea4643p-6, 0x1.6e18aa8f5bdb8p-61,
       0x1.9fabce8688624p-9, -0x1.303135273a001p-11, 0x1.d957dc9874684p-14, -0x1.7ae5f1f35784dp-16,
       0x1.2f6310159a1ecp-18, -0x1.da6c833f5a37bp-21, 0x1.63c645171af9dp-23, -0x1.f9e9a568ed6d2p-26,
       0x1.52d99dbbd2bb5p-28, -0x1.aa9134c4e5eap-31, 0x1.005374849d72ep-33, -0x1.1c7f168fd6e13p-36},
      {0x1.55507df69630cp-3, -0x1.0c2636b982914p-57, -0x1.de9bc8e46191ep-7, -0x1.82677da306a13p-57,
       0x1.fb40e2ca60e8cp-10, -0x1.2dd51ba2d0da2p-12, 0x1.7deeaea53a1eap-15, -0x1.f6bca42b07344p-18,
       0x1.5285b86f42a12p-20, -0x1.ca698601bbab6p-23, 0x1.32b2018edf5c7p-25, -0x1.8f65ff36e3a19p-28,
       0x1.f4b1fcee8127p-31, -0x1.2b809a73abf04p-33, 0x1.4598f98f02126p-36, -0x1.e2cbbfc0d5434p-40},
      {0x1.25bf8fe241e6bp-3, -0x1.4ad9a7ff438fep-57, -0x1.3064334b06a47p-7, -0x1.c03e1f587a551p-61,
       0x1.daae69d752316p-11, -0x1.9cf4e0b3b926ap-14, 0x1.7b45ca892ba36p-17, -0x1.68cfe82a91c42p-20,
       0x1.6096918025245p-23, -0x1.60259cf74f6edp-26, 0x1.659ee900d65adp-29, -0x1.6ebc801d67c6ep-32,
       0x1.77fc17b18700ep-35, -0x1.7e869150ef1f6p-38, 0x1.92bedc386befep-41,
       -0x1.87c43c748db72p-44},
      {0x1.05cd7c13a4ccp-3, 0x1.bcfb67f3e2684p-57, -0x1.ae9d4faf182ffp-8, -0x1.0dd292732b16ap-61,
       0x1.0a166929c0f5ep-11, -0x1.6e293a561b394p-15, 0x1.09350ead7f8b3p-18, -0x1.8c63e641a236dp-22,
       0x1.2ee7a8285a41cp-25, -0x1.d74501a90958bp-29, 0x1.745e792ec7305p-32, -0x1.2a6c6e2bba5aep-35,
       0x1.e418dc231c17cp-39, -0x1.8cc5ea5ef13e9p-42, 0x1.53fc86d9942b4p-45,
       -0x1.18f3867d454d1p-48},
      {0x1.dce1bdc8232d5p-4, 0x1.9d77b1c158adep-61, -0x1.452f3c62bd8d4p-8, -0x1.6abf2a26d8b2ap-64,
       0x1.4d00b0c18aa3ep-12, -0x1.7b6576665c303p-16, 0x1.c68b066f1d9afp-20, -0x1.188c3bdc5e878p-23,
       0x1.616fd383f8905p-27, -0x1.c42245dc16d34p-31, 0x1.24d6036159e2dp-34, -0x1.7f8439b1aa0edp-38,
       0x1.fb518cce941f5p-42, -0x1.52f32aec5e2b8p-45, 0x1.d5794cacf63dbp-49,
       -0x1.402d7e85e5a43p-52},
      {0x1.b8cac5279f849p-4, -0x1.4a8c39807f9f1p-58, -0x1.00be280cfed36p-8, -0x1.c812dfe3364f2p-62,
       0x1.c0fdf5b598c14p-13, -0x1.b49cae092f241p-17, 0x1.be3e53dd9215fp-21, -0x1.d5a29de5097d4p-25,
       0x1.f8075657a28fep-29, -0x1.125e2fc5f6cf5p-32, 0x1.2e104f996bc3dp-36, -0x1.4faae27d1327p-40,
       0x1.784fa2eac05fdp-44, -0x1.a8f93536ca116p-48, 0x1.cbc0dfe58d03bp-52,
       -0x1.5d91b03463d85p-56},
      {0x1.83eabf8aa0549p-4, 0x1.e9c4ce96ff0aep-59, -0x1.5de58023f3d5bp-9, 0x1.c1c454bf5a892p-65,
       0x1.d99f9fe1f4ab5p-14, -0x1.64583591f5005p-18, 0x1.19a95f316d499p-22, -0x1.ca3ef042e5ec3p-27,
       0x1.7be827a348314p-31, -0x1.3f43c5e320779p-35, 0x1.0f14fb3ed4af1p-39, -0x1.d01eef2b8a0d5p-44,
       0x1.8fb3f110efb8dp-48, -0x1.5a6bc5ace5cbap-52, 0x1.3b62e7235e6d2p-56,
       -0x1.14f8c2c496056p-60},
      {0x1.5e6ac249b8558p-4, 0x1.02aa35b936ae6p-58, -0x1.01e301cede396p-9, -0x1.eb2f46c2dc202p-65,
       0x1.1cc51d32eca66p-14, -0x1.5d8168e733fe5p-19, 0x1.c28e1ff0fa95dp-24, -0x1.2ad026c74611dp-28,
       0x1.93d7d007f3cf4p-33, -0x1.148c831e9bb69p-37, 0x1.7e8fcd4cfb2c4p-42, -0x1.0aafd9212272fp-46,
       0x1.7610e9ad3d122p-51, -0x1.07cd6c1323766p-55, 0x1.80c175539f2efp-60,
       -0x1.123a8ae3c3036p-64},
      {0x1.420adfe343596p-4, 0x1.3740906854f13p-58, -0x1.9053ca2af90f2p-10, 0x1.e816ccd50ad1ep-65,
       0x1.754f500cc1185p-15, -0x1.82e138e00365fp-20, 0x1.a5161d94ac0ap-25, -0x1.d786684042697p-30,
       0x1.0cf5836faf5f3p-34, -0x1.36e57ac515053p-39, 0x1.6aedcba76c8c3p-44, -0x1.aaeef5b5851abp-49,
       0x1.f943c68201d9cp-54, -0x1.2c62bf4255bcap-58, 0x1.6dcd15c856909p-63,
       -0x1.c5b7829757019p-68}};
};

// i0e(x) = (1 + w P(w)) / sqrt(2 pi x), w = 1 / x: relative error 2^-28.4.
constexpr float kI0FarF32[] = {0x1.fffed6p-4, 0x1.2089f2p-4, 0x1.188974p-4, 0x1.6889b8p-3};

// i0e(x) = (1 + w P(w)) / sqrt(2 pi x), w = 1 / x: relative error 2^-58.5.
constexpr double kI0FarF64[] = {0x1.0000000000135p-3, 0x1.1fffffff5aee3p-4, 0x1.2c0000f27c3ap-4,
                                0x1.cb5f51f7d8fb2p-4, 0x1.d1411f3a52f63p-3, 0x1.23004efc56d21p-1,
                                0x1.e1f1bc7e3b094p+0, 0x1.5a06bb63ad946p+1, 0x1.eb7872d075ed3p+5};

// i1e(x): relative error 2^-30.1.
struct I1eF32 {
  static constexpr float kOffset = 1;
  static constexpr int kBits = 1;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr float kRows[8][11] = {
      {0x1.a9ccfp-3, -0x1.b1de0cp-29, 0x1.991934p-5, 0x1.d98224p-30, -0x1.32d2e8p-4, 0x1.8df6ap-5,
       -0x1.721fe8p-6, 0x1.12b13p-7, -0x1.55fa6ep-9, 0x1.6b8312p-11, -0x1.15af54p-13},
      {0x1.b8df1ap-3, 0x1.d25288p-28, -0x1.d7b724p-7, -0x1.9e215p-31, -0x1.241948p-7, 0x1.e6d58p-8,
       -0x1.d2453ep-9, 0x1.58133ap-10, -0x1.a6ba78p-12, 0x1.cca4c8p-14, -0x1.ad0a34p-16},
      {0x1.9319e2p-3, 0x1.16647cp-29, -0x1.3e6d68p-6, 0x1.781ee6p-29, 0x1.a5f756p-11,
       0x1.f178acp-11, -0x1.222b9ap-11, 0x1.b8426ap-13, -0x1.0eb208p-14, 0x1.1199e4p-16,
       -0x1.55a682p-19},
      {0x1.4fd0b2p-3, -0x1.c0fd0ap-28, -0x1.b162f4p-7, -0x1.28e9bep-30, 0x1.770dd4p-10,
       -0x1.0e0f6ap-13, -0x1.2b94e2p-24, 0x1.2e3c94p-18, -0x1.bca2ccp-20, 0x1.06c9eep-21,
       -0x1.d3c254p-24},
      {0x1.23688ap-3, -0x1.932ab4p-30, -0x1.22ee74p-7, 0x1.b8deep-33, 0x1.a40434p-11,
       -0x1.3cd1f2p-14, 0x1.bd3256p-18, -0x1.d1af76p-22, -0x1.2ce196p-27, 0x1.4f829cp-27,
       -0x1.702bc8p-30},
      {0x1.db5f62p-4, -0x1.86cd8ap-29, -0x1.3fb436p-8, -0x1.6907a2p-33, 0x1.3f0a66p-12,
       -0x1.5cd50cp-16, 0x1.8908d8p-20, -0x1.bb885cp-24, 0x1.e9c2f6p-28, -0x1.061b84p-31,
       0x1.f1cbe2p-36},
      {0x0p+0, 0x0p+0, 0x1p-1, -0x1.e6a076p-44, -0x1p-1, 0x1.4p-2, -0x1.2aaaa8p-3, 0x1.bffe86p-5,
       -0x1.197244p-6, 0x1.2d28eap-8, -0x1.e451acp-11},
      {0x1.40598cp-3, 0x1.a17372p-28, 0x1.67fb9ap-3, 0x1.acfeeap-33, -0x1.8f9da8p-3, 0x1.f8356ap-4,
       -0x1.d5055ep-5, 0x1.5ddcdep-6, -0x1.b638d4p-8, 0x1.d9a628p-10, -0x1.6c5c7cp-12}};
};

// i1e(x): relative error 2^-56.9.
struct I1eF64 {
  static constexpr double kOffset = 2;
  static constexpr int kBits = 2;
  static constexpr bool kNegative = false;
  alignas(64) static constexpr double kRows[16][16] = {
      {0x0p+0, 0x0p+0, 0x1p-1, -0x1.cd46f1874ca18p-77, -0x1p-1, 0x1.4p-2, -0x1.2aaaaaaaaaaa9p-3,
       0x1.bfffffffffd96p-5, -0x1.199999998ddc9p-6, 0x1.3111110d16e16p-8, -0x1.228a27cbbbd17p-10,
       0x1.edeaa343c5165p-13, -0x1.7b25c2f8fcba6p-15, 0x1.0914bdae4b8f3p-17, -0x1.4eb8a7f8f1c4ap-20,
       0x1.461ba4d34ba9dp-23},
      {0x1.40598cd0be9efp-3, -0x1.7e3dcc2707cedp-60, 0x1.67fb9a0887f4ep-3, -0x1.8cef205d06d38p-64,
       -0x1.8f9da740514adp-3, 0x1.f835697998ep-4, -0x1.d5065878882eep-5, 0x1.5ddd75836b2d2p-6,
       -0x1.b57ecf77f6a7ep-8, 0x1.d7b59aa3c95fep-10, -0x1.bf661e6046cb7p-12, 0x1.7aefcbbcf0d64p-14,
       -0x1.220071187349cp-16, 0x1.94e61fa86e76bp-19, -0x1.05001b1de0f3cp-21,
       0x1.383eccbc7eb65p-24},
      {0x1.a9ccef9365fp-3, 0x1.6a77575e23c9bp-58, 0x1.991934b20386fp-5, -0x1.05968ade0c71cp-60,
       -0x1.32d2e78582a53p-4, 0x1.8df6b81bc1eb8p-5, -0x1.722080a41df2p-6, 0x1.12a8327edc2a8p-7,
       -0x1.55774f5e21bd5p-9, 0x1.6e365e1049a58p-11, -0x1.59b859cf6d7e3p-13, 0x1.23a30c32b8b22p-15,
       -0x1.bcd3a84c56dd9p-18, 0x1.359a5ef31e12cp-20, -0x1.8e2ae311d5026p-23,
       0x1.d88c863745117p-26},
      {0x1.c097b8ec11eb5p-3, -0x1.e4e0ad8ec98fcp-57, 0x1.365faa50b24c9p-9, -0x1.d731170bef83ep-64,
       -0x1.c27a5d349f6c2p-6, 0x1.39403a911c609p-6, -0x1.255f7d36aa38cp-7, 0x1.b1a1d05400c5p-9,
       -0x1.0bed1ed5bb7abp-10, 0x1.1da58c324281p-12, -0x1.0c3e2e6638a4cp-14, 0x1.c27db6a1c7d79p-17,
       -0x1.563510e06930ap-19, 0x1.dabb939ee9973p-22, -0x1.30364d31ad9c8p-24,
       0x1.6838e92c95513p-27},
      {0x1.b8df1ae942419p-3, 0x1.33523adcd9f62p-57, -0x1.d7b723e97f188p-7, 0x1.6bbb9ac425676p-59,
       -0x1.241948eea5a49p-7, 0x1.e6d4cee313e25p-8, -0x1.d244c8e2eafb7p-9, 0x1.583a31e8b91acp-10,
       -0x1.a6e21a3598e1ep-12, 0x1.bff5b329b5954p-14, -0x1.a22e58180a1f7p-16, 0x1.5d54f015ac857p-18,
       -0x1.0832cca5d8d82p-20, 0x1.6d2049dbc794dp-23, -0x1.c96dab809fc73p-26,
       0x1.b1bcaad6f49bap-29},
      {0x1.9319e244ba85dp-3, -0x1.b77479da3e8f4p-57, -0x1.3e6d675a73aabp-6, -0x1.21f3ce9f63273p-60,
       0x1.a5f7b58dec68ep-11, 0x1.f17ffc504520fp-11, -0x1.2235532ef8cep-11, 0x1.b78f211cb1322p-13,
       -0x1.0c43e52f6687p-14, 0x1.186eb80d9904dp-16, -0x1.023b242a6ed3bp-18, 0x1.aa191026ed08p-21,
       -0x1.3eb271450420ep-23, 0x1.b45304668f288p-26, -0x1.184fece3dbad5p-28,
       0x1.478dfcae7a51fp-31},
      {0x1.6e14eb8e5d319p-3, -0x1.9a6bbe9776096p-57, -0x1.0d4c371834425p-6, -0x1.8362998f2d9f5p-60,
       0x1.c660d5074e63p-10, -0x1.bda6c24ace0a3p-16, -0x1.3503f87fe87e6p-14, 0x1.161d2c7306fa4p-15,
       -0x1.5b8519fcb6fe2p-17, 0x1.688dacb773b25p-19, -0x1.47332e3a95355p-21, 0x1.09e727b70d038p-23,
       -0x1.88528abfd9267p-26, 0x1.09586e82dd827p-28, -0x1.514fe6fc9aeb9p-31,
       0x1.86b662a823478p-34},
      {0x1.4fd0b11fd2844p-3, -0x1.5df0f232f3d39p-57, -0x1.b162f49148546p-7, 0x1.592a735934ea1p-61,
       0x1.770dcd5239c6fp-10, -0x1.0e151b6c0edcdp-13, -0x1.1e475f050f96ap-24, 0x1.30ba98f981274p-18,
       -0x1.beef8ae04f59p-20, 0x1.da3fcd21a8b6p-22, -0x1.aac13e85b7c3ap-24, 0x1.55538101c918ep-26,
       -0x1.ef523a7bd1e0bp-29, 0x1.49f35d379451fp-31, -0x1.9db87917a7f9bp-34,
       0x1.d9da9da0eed2fp-37},
      {0x1.3766c1685017ap-3, -0x1.f979ca7839284p-59, -0x1.5fcb9031c957dp-7, 0x1.5ec5236c57891p-57,
       0x1.18e10e1041ed5p-10, -0x1.bb771140c0ea8p-14, 0x1.0ee3204ca6999p-17, 0x1.42fc0ad3b7e88p-24,
       -0x1.f4b53fb3147fp-23, 0x1.35f6376657ea1p-24, -0x1.1d37d6dec597p-26, 0x1.c41993598d72bp-29,
       -0x1.42c0208a0217ap-31, 0x1.a663cfc01b755p-34, -0x1.e80758fe83827p-37,
       0x1.771b4a97b3117p-40},
      {0x1.12b94cad917c6p-3, 0x1.4c386c4e4371dp-58, -0x1.ea1ccc2038a8bp-8, 0x1.f23aafd6b6d3ep-61,
       0x1.3fd29593ed049p-11, -0x1.bea3f6df7fc61p-15, 0x1.3387b2db73ce1p-18, -0x1.817be6c46cc2dp-22,
       0x1.63ad492222dfbp-26, 0x1.5e0264c21a7a1p-32, -0x1.b7ad5e0647157p-32, 0x1.9f3e0bb282669p-34,
       -0x1.2bba4ec437be2p-36, 0x1.7d32fa64e5b1p-39, -0x1.d96a6a9b17bc7p-42, 0x1.006ebaadadbb6p-44},
      {0x1.f0b1232c58151p-4, -0x1.abe2a6b262453p-60, -0x1.6c17b564a7f1cp-8, 0x1.e82ef269c1045p-62,
       0x1.8add5c7337ba7p-12, -0x1.d31d65fecf675p-16, 0x1.1aabad71de967p-19, -0x1.526c4fdab79ccp-23,
       0x1.82e5de38fecadp-27, -0x1.8b9bb527941eap-31, 0x1.2522de9b87c26p-35, 0x1.1418dd334e4bep-41,
       -0x1.eb3a2fc6c0765p-42, 0x1.775d47d0d12ccp-44, -0x1.d7f0036ba528ap-47,
       0x1.efdc70e9d90c1p-50},
      {0x1.c88eca01f7548p-4, -0x1.a4495bdf06ee5p-59, -0x1.1b8f264a8c38cp-8, 0x1.71719baab2d52p-62,
       0x1.05ddaa8e595bp-12, -0x1.09c2b4ca962f8p-16, 0x1.17336105604ep-20, -0x1.280499093d63bp-24,
       0x1.3741a9f247f57p-28, -0x1.3e98b42d54f28p-32, 0x1.346e7416c1099p-36, -0x1.096f945ff13c3p-40,
       0x1.4a47c6d80a06bp-45, 0x1.fc59dd2ad0bbbp-52, -0x1.9ee1c42a70ab6p-52, 0x1.05b770fb3e245p-54},
      {0x1.a8bee2a6cf975p-4, 0x1.40bbdf37498eep-58, -0x1.c95c91634a8eap-9, 0x1.b6c8b33715d44p-63,
       0x1.6f209513dfaeep-13, -0x1.450d1911c9ce8p-17, 0x1.2b7b8287bf9fdp-21, -0x1.189fdd948c31ap-25,
       0x1.07f4e820cc14ap-29, -0x1.ed57a0f25a97p-34, 0x1.c5085cabba9ap-38, -0x1.928fe576026a5p-42,
       0x1.50e4b2b8af941p-46, -0x1.f3b97268f76d1p-51, 0x1.1577259a277d9p-55,
       -0x1.0058da71505b1p-61},
      {0x1.78fb938980b5ep-4, 0x1.94aae3f269bffp-58, -0x1.404b8625d48a2p-9, -0x1.7d6d8cc2afad4p-63,
       0x1.96cf15d696c01p-14, -0x1.1dedddc5a6a13p-18, 0x1.a41f134dd34f4p-23, -0x1.3bc7e12c85588p-27,
       0x1.e0750269b7a0bp-32, -0x1.6f72fb426eab8p-36, 0x1.191869292c3a3p-40, -0x1.ac3d044180b0bp-45,
       0x1.432649bc290ddp-49, -0x1.e09042207d9fap-54, 0x1.6612ea287fb3fp-58,
       -0x1.f31fc31b4f252p-63},
      {0x1.565baa3b4163cp-4, -0x1.c15321eb3dec9p-58, -0x1.e02d5ff75eddep-10, -0x1.0c0e2fa5e4c7dp-65,
       0x1.f801f6ba7f8d8p-15, -0x1.252fa4e915ffdp-19, 0x1.652d13d2b1da8p-24, -0x1.be2f5f7fe45e8p-29,
       0x1.1ada56b13377p-33, -0x1.69d13548b7e77p-38, 0x1.d119b8713e89bp-43, -0x1.2b81b8262bee7p-47,
       0x1.816e00b01bcc1p-52, -0x1.ee9aeafdeb751p-57, 0x1.42b6098cf0931p-61,
       -0x1.9894b4e887452p-66},
      {0x1.3bc990ba97753p-4, -0x1.e4ddcbfa03e81p-58, -0x1.78fed52a2cfd9p-10, -0x1.8cf96b3e747fep-64,
       0x1.510a32b7c0c69p-15, -0x1.4e3e752d6e07fp-20, 0x1.5b691d4aa4c63p-25, -0x1.72aa56f50411ep-30,
       0x1.91e6a11736fa3p-35, -0x1.b85415570fa72p-40, 0x1.e5b55a9117b62p-45, -0x1.0d0437538c16p-49,
       0x1.2aa5e9ca05626p-54, -0x1.4ba5a5af5b0c2p-59, 0x1.75e1a1bec69dap-64,
       -0x1.ab75b7b68aab9p-69}};
};

// i1e(x) = (1 + w P(w)) / sqrt(2 pi x), w = 1 / x: relative error 2^-28.1.
constexpr float kI1FarF32[] = {-0x1.7fffa8p-2, -0x1.e0a40cp-4, -0x1.8cbbd8p-4, -0x1.c4b1dp-3};

// i1e(x) = (1 + w P(w)) / sqrt(2 pi x), w = 1 / x: relative error 2^-58.4.
constexpr double kI1FarF64[] = {
    -0x1.80000000000a9p-2, -0x1.dfffffff4b6bbp-4, -0x1.a40001094f9b3p-4,
    -0x1.274fa0c5fe1e1p-3, -0x1.1c50391cccce7p-2, -0x1.58182eca2902p-1,
    -0x1.14e3bcf34feafp+1, -0x1.981613e0f376ap+1, -0x1.0fc02bbf2e789p+6};

}  // namespace pyops
