// The elementwise steps of a variance. See Note [Order of a variance].
#include "reduce/kernels/folds.h"

namespace pyops::PYOPS_BACKEND {
namespace {

// The ends of rows are scalar, since the deviation of a lane of padding could overflow.
template <class T, bool kSquared>
void deviations(const char* from, const char* centres, char* to, int64_t height, int64_t width) {
  using V = Reg<T>;
  const auto row = [&](int64_t count, auto centre) PYOPS_INLINE_BODY {
    const auto finish = [](auto d) PYOPS_INLINE_BODY { return kSquared ? d * d : d; };
    int64_t i = 0;
    for (; i + V::kLanes <= count; i += V::kLanes) {
      WholeVector<V>{i}.store(to, finish(WholeVector<V>{i}.load(from) - centre(WholeVector<V>{i})));
    }
#pragma GCC unroll 1
    for (; i < count; ++i) {
      OneLane<V>{i}.store(to, finish(OneLane<V>{i}.load(from) - centre(OneLane<V>{i})));
    }
  };
  if (width == 1) {
    const V only = load_scalar<T>(centres);
    return row(height, [&](auto) PYOPS_INLINE_BODY { return only; });
  }
  for (; height > 0; --height, from += width * sizeof(T), to += width * sizeof(T)) {
    row(width, [&](auto where) PYOPS_INLINE_BODY { return where.load(centres); });
  }
}

}  // namespace

extern const DeviationKernels deviation_kernels = {
    Backend::PYOPS_BACKEND,
    {deviations<float, false>, deviations<double, false>},
    {deviations<float, true>, deviations<double, true>}};

}  // namespace pyops::PYOPS_BACKEND
