// Every kernel that ops.def names for floats.
#pragma once

#include "math/arithmetic.h"
#include "math/exact.h"

namespace pyops::PYOPS_BACKEND {
using Sin = SLEEF(sin, u10);
using Cos = SLEEF(cos, u10);
using Tan = SLEEF(tan, u10);
using Asin = SLEEF(asin, u10);
using Acos = SLEEF(acos, u10);
using Atan = SLEEF(atan, u10);
using Atan2 = SLEEF(atan2, u10);
using Hypot = SLEEF(hypot, u05);
using Sinh = SLEEF(sinh, u10);
using Cosh = SLEEF(cosh, u10);
using Tanh = SLEEF(tanh, u10);
using Asinh = SLEEF(asinh, u10);
using Acosh = SLEEF(acosh, u10);
using Atanh = SLEEF(atanh, u10);
using Exp = SLEEF(exp, u10);
using Exp2 = SLEEF(exp2, u10);
using Exp10 = SLEEF(exp10, u10);
using Expm1 = SLEEF(expm1, u10);
using Log = SLEEF(log, u10);
using Log2 = SLEEF(log2, u10);
using Log10 = SLEEF(log10, u10);
using Log1p = SLEEF(log1p, u10);
using Pow = SLEEF(pow, u10);
using Erf = SLEEF(erf, u10);
using Lgamma = SLEEF(lgamma, u10);
struct Sincos;
}  // namespace pyops::PYOPS_BACKEND
