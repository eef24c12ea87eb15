#include "kernels/gather/gather.h"

#include "kernels/gather/copy.h"
#include "kernels/gather/resolve.h"

namespace pyops::PYOPS_BACKEND {

extern const GatherKernels gather_kernels = {Backend::PYOPS_BACKEND, gather::resolve, gather::copy};

}  // namespace pyops::PYOPS_BACKEND
