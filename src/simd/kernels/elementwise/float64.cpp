#include "kernels/elementwise/float_loops.h"

namespace pyops::PYOPS_BACKEND {

extern const LoopTable float64_loops = kFloatTable<double, 'd'>;

}  // namespace pyops::PYOPS_BACKEND
