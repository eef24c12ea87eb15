// Written by `python -m tools.fit pow`. Coefficients start with the lowest power.
#pragma once

namespace pyops {

// 2 atanh(s) / log(2) = s P(s^2): relative error 2^-37.8.
constexpr double kPowLogWide[] = {0x1.71547652bedf3p+1, 0x1.ec709d12cef0ep-1, 0x1.27777fe903c47p-1,
                                  0x1.a58d8884dee4cp-2, 0x1.5ce859eec51dap-2};

// 2 atanh(s) = 2 s + s z (2/3 + z P(z)), z = s^2: relative error 2^-73.5.
constexpr double kPowLogF64[] = {0x1.9999999999996p-2, 0x1.2492492492f51p-2, 0x1.c71c71c5968dep-3,
                                 0x1.745d182958422p-3, 0x1.3b1364c894259p-3, 0x1.11206f52444ebp-3,
                                 0x1.de3d697d2323ap-4, 0x1.eac603f440784p-4};

}  // namespace pyops
