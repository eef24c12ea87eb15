#include "kernels/gather/gather.h"

#include "kernels/gather/copy.h"
#include "kernels/gather/look_up.h"
#include "kernels/gather/resolve.h"
#include "kernels/gather/strided_rows.h"

namespace pyops::PYOPS_BACKEND {

extern const GatherKernels gather_kernels = {Backend::PYOPS_BACKEND, gather::resolve, gather::copy,
                                             gather::copy_strided, gather::look_up};

}  // namespace pyops::PYOPS_BACKEND
