#include "kernels/elementwise/float_loops.h"

namespace pyops::PYOPS_BACKEND {

extern const LoopTable float32_loops = kFloatTable<float, 'f'>;

}  // namespace pyops::PYOPS_BACKEND
