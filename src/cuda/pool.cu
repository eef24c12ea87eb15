// Chooses the operation, the kernel and the width of its loads for a pooling.
//
// pool_window.cuh serves every pooling. The kernels of pool_plain.cuh, pool_tile.cuh and
// pool_rows.cuh serve max, min and mean of float16, bfloat16 and float32, without indices or
// omitted NaN; tiles also serve every other max and min of up to 4 bytes an item. Loads are 16
// bytes where alignment allows (8 for one-byte types; one item for integer norms).
#include <optional>

#include "pool_plain.cuh"
#include "pool_rows.cuh"
#include "pool_tile.cuh"
#include "pool_window.cuh"

namespace pyops::cuda {
namespace {

void drop_last_axis(pyops_pool_geometry& geometry) {
  geometry.axes[2] = geometry.axes[1];
  geometry.axes[1] = geometry.axes[0];
  geometry.axes[0] = kUnitAxis;
}

// The same pooling, without the numbers that have no effect, and with its longest rows.
pyops_pool_geometry simplified(pyops_pool_geometry geometry) {
  if (geometry.channels == 1) geometry.planar_indices = 0;
  for (pyops_pool_axis& axis : geometry.axes) {
    if (axis.kernel == 1) axis.dilation = 1;
    if (axis.kernel && axis.windows == 1) axis.stride = axis.kernel;
  }
  for (int merges = 0;
       merges < 2 && pyops_pool_is_whole(geometry.axes[1]) && pyops_pool_is_whole(geometry.axes[2]);
       ++merges) {
    const int64_t size = geometry.axes[1].size * geometry.axes[2].size;
    drop_last_axis(geometry);
    geometry.axes[2] = {size, 1, size, size, 1, 0, 0};
  }
  return geometry;
}

// Whether 32 bits hold everything about one plane.
bool has_narrow_planes(const PoolJob& job) {
  int64_t taps = 1;
  for (const pyops_pool_axis& axis : job.geometry.axes) {
    taps *= std::max<int64_t>(axis.kernel, 1);
    const int64_t reach = axis.kernel ? axis.size + axis.pad_begin + axis.pad_end + axis.dilation +
                                            axis.stride + pyops_pool_extent(axis)
                                      : (axis.size + 1) * axis.windows;
    if (!is_narrow(reach)) return false;
  }
  return is_narrow(taps) && is_narrow(job.inputs_a_plane()) && is_narrow(job.outputs_a_plane());
}

// Restates a pooling so that its channels are whole Packs of `lanes`. Returns how many adjacent
// lanes then belong to one result, or 0, leaving `geometry` alone, if there is no such way.
int pack_channels(pyops_pool_geometry& geometry, int lanes) {
  if (geometry.channels % lanes == 0) return 1;
  pyops_pool_axis& row = geometry.axes[2];
  if (geometry.channels > 1 || !is_inside(row) || row.dilation > 1 || row.size % lanes ||
      row.stride < row.kernel) {
    return 0;
  }
  if (lanes % row.kernel == 0 && row.stride == row.kernel && row.windows * row.kernel == row.size) {
    const auto folded = static_cast<int>(row.kernel);  // a Pack holds whole windows
    geometry.channels = row.size;
    drop_last_axis(geometry);
    return folded;
  }
  if (row.kernel % lanes || row.stride % lanes) return 0;
  geometry.channels = lanes;  // a window holds whole Packs
  row = {row.size / lanes, row.windows, row.kernel / lanes, row.stride / lanes, 1, 0, 0};
  return lanes;
}

// More than 8 lanes of 64-bit state would leave too few threads room for their registers.
template <class Op>
constexpr int kMostLanes = std::min<int>(kWidestAccess / sizeof(typename Op::In), 8);

template <class Op, int Lanes>
bool is_aligned(const PoolJob& job) {
  const auto fits = [](const void* pointer, int64_t item_bytes) {
    return address(pointer) % std::min<int64_t>(Lanes * item_bytes, kWidestAccess) == 0;
  };
  return fits(job.x, sizeof(typename Op::In)) && fits(job.out, sizeof(typename Op::Out)) &&
         fits(job.indices, sizeof(int64_t));
}

template <class Op, int Lanes = kMostLanes<Op>>
int run_tiles(const Op& op, const PoolJob& job) {
  if constexpr (Lanes > 1) {
    if (job.geometry.axes[2].size % Lanes || !is_aligned<Op, Lanes>(job)) {
      constexpr int kFewer = kIsLean<Op> && Lanes == kMostLanes<Op> ? Lanes / 2 : 1;
      return run_tiles<Op, kFewer>(op, job);
    }
  }
  return launch_tiles<Op, Lanes>(op, job);
}

// Rows that are halved are common enough to have a kernel for each width that they may have.
template <class Op, int Lanes = kMostLanes<Op>>
std::optional<int> try_halving(const Op& op, const PoolJob& job) {
  pyops_pool_geometry packed = job.geometry;
  if (is_aligned<Op, Lanes>(job) && pack_channels(packed, Lanes) == 2 && is_plain(packed)) {
    return launch_plain<Op, Lanes, 2>(op, job, packed);
  }
  if constexpr (Lanes > 2) return try_halving<Op, Lanes / 2>(op, job);
  return std::nullopt;
}

// Each kernel adds to the build, so the specialised ones are only for the busiest operations.
template <class Op>
int run_fastest(const Op& op, const PoolJob& job) {
  constexpr int kLanes = kMostLanes<Op>;
  pyops_pool_geometry packed = job.geometry;
  const int folded = is_aligned<Op, kLanes>(job) ? pack_channels(packed, kLanes) : 0;
  if constexpr (kIsLean<Op>) {
    if (folded == 1 && is_plain(packed)) return launch_plain<Op, kLanes, 1>(op, job, packed);
    if (const auto status = try_halving(op, job)) return *status;
    if (suits_rows<Op>(job)) return launch_rows(op, job);
  }
  if constexpr (kHasTiles<Op>) {
    if (!folded && suits_tiles(job.geometry)) return run_tiles(op, job);
  }
  if (folded) return launch_windows<Op, kLanes>(op, job, packed, folded);
  return launch_windows<Op, 1>(op, job, job.geometry, 1);
}

// A long batch goes in parts, so that only a huge plane needs 64-bit arithmetic.
template <class Op>
int run_narrow(const Op& op, const PoolJob& job) {
  const int64_t inputs = job.inputs_a_plane(), outputs = job.outputs_a_plane();
  const int64_t planes = (PYOPS_CUDA_NARROW_LIMIT - 1) / std::max(inputs, outputs);
  for (int64_t done = 0; done < job.geometry.batch; done += planes) {
    PoolJob part = job;
    part.geometry.batch = std::min(planes, job.geometry.batch - done);
    part.first_index = done * inputs;
    part.x = static_cast<const typename Op::In*>(job.x) + done * inputs;
    part.out = static_cast<typename Op::Out*>(job.out) + done * outputs;
    if (job.indices) part.indices += done * outputs;
    PYOPS_TRY(run_fastest(op, part));
  }
  return PYOPS_CUDA_OK;
}

template <template <class, class> class Op, class T, class... Settings>
int run_any(const PoolJob& job, const Settings&... settings) {
  if (has_narrow_planes(job)) return run_narrow(Op<T, int32_t>(settings...), job);
  return launch_windows<Op<T, int64_t>, 1>(Op<T, int64_t>(settings...), job, job.geometry, 1);
}

// T is a floating type or an unsigned one, and Bits the unsigned type of its size.
template <class T, class Bits = T>
int run_type(const PoolJob& job, const pyops_pool_operation& pooling) {
  const bool is_extreme = pooling.kind == PYOPS_POOL_MAX || pooling.kind == PYOPS_POOL_MIN;
  if constexpr (!std::is_integral_v<T> && sizeof(T) <= 4) {
    if (!pooling.omit_nan && !job.indices && has_narrow_planes(job)) {
      if (is_extreme) return run_narrow(Extreme<T>(pooling), job);
      if (pooling.kind == PYOPS_POOL_MEAN) return run_narrow(Mean<T>(pooling), job);
    }
  }
  if (is_extreme) return run_any<Ranked, Bits>(job, pooling, job.indices != nullptr);
  if (pooling.kind == PYOPS_POOL_MEAN) return run_any<CountedMean, T>(job, pooling);
  if constexpr (std::is_integral_v<T>) {  // rare, and bound by float64 arithmetic: one kernel
    return launch_windows<Norm<T, int64_t>, 1>(Norm<T, int64_t>(pooling), job, job.geometry, 1);
  } else {
    return run_any<Norm, T>(job, pooling);
  }
}

int run(const PoolJob& job, const pyops_pool_operation& pooling) {
  switch (pooling.type) {
    case PYOPS_FLOAT16:
      return run_type<__half, uint16_t>(job, pooling);
    case PYOPS_BFLOAT16:
      return run_type<__nv_bfloat16, uint16_t>(job, pooling);
    case PYOPS_FLOAT32:
      return run_type<float, uint32_t>(job, pooling);
    case PYOPS_FLOAT64:
      return run_type<double, uint64_t>(job, pooling);
    case PYOPS_BOOL:
    case PYOPS_INT8:
    case PYOPS_UINT8:
      return run_type<uint8_t>(job, pooling);
    case PYOPS_INT16:
    case PYOPS_UINT16:
      return run_type<uint16_t>(job, pooling);
    case PYOPS_INT32:
    case PYOPS_UINT32:
      return run_type<uint32_t>(job, pooling);
    case PYOPS_INT64:
    case PYOPS_UINT64:
      return run_type<uint64_t>(job, pooling);
    default:
      return PYOPS_CUDA_INVALID;
  }
}

}  // namespace
}  // namespace pyops::cuda

using namespace pyops::cuda;

int pyops_cuda_pool(const pyops_cuda_queue* queue, const pyops_pool_geometry* geometry,
                    const pyops_pool_operation* pooling, const void* x, void* out, int64_t* indices,
                    pyops_cuda_workspace* workspace) {
  if (geometry->batch < 1 || geometry->channels < 1) return PYOPS_CUDA_INVALID;
  const PoolJob job{
      queue, workspace, simplified(*geometry), pooling->count_include_pad != 0, x, out, indices, 0};
  return on_device(queue, [&] { return run(job, *pooling); });
}
