// The few CUDA runtime calls that pyops makes, on host memory, and controls for the tests.
//
// Work waits in its stream until something synchronizes with that stream, so a forgotten wait or a
// wrong stream leaves results unwritten. Streams never wait for one another unless told to.
#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "device.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

// cuda_standin.py mirrors this.
struct Controls {
  int64_t backward;        // the order in which blocks and threads run
  int64_t most_blocks;     // larger grids are cut down, so that small arrays exercise their stride
  int64_t driver_version;  // 0 for none
  int64_t device_count;
  int64_t failing_call;  // counts down, and the call that takes it to 0 fails
  int64_t launches;
  int64_t waits;
  int64_t allocations;  // not yet freed
  int64_t contexts;     // a bit for each device on which one has been created
};

namespace standin {

constexpr int64_t kNarrowLimit = int64_t{1} << 30;
int64_t narrow_limit = kNarrowLimit;

namespace {

constexpr size_t kMemoryBytes = size_t{1} << 30;
constexpr int kGarbage = 0xa5;

using Work = std::function<void()>;

struct Stream {
  int device = 0;
  std::deque<Work> waiting;
  int64_t done = 0;
  bool capturing = false, spoiled = false;
  std::vector<Work> graph;

  void add(Work work) {
    if (capturing) return graph.push_back(std::move(work));
    waiting.push_back(std::move(work));
  }
  int64_t end() const { return done + static_cast<int64_t>(waiting.size()); }
  void run_until(int64_t mark) {
    while (done < mark) {
      const Work work = std::move(waiting.front());
      waiting.pop_front();
      ++done;
      work();
    }
  }
};

struct Event {
  Stream* stream;
  int64_t mark;
};

struct Allocation {
  size_t bytes;
  int device;
};

struct Kernel {
  std::string name;
  bool ran;
};

constexpr Controls kDefaults = {false, INT32_MAX, CUDART_VERSION, 2, 0, 0, 0, 0, 0};

Controls controls = kDefaults;
std::mutex mutex;
thread_local int current_device = 0;
thread_local bool has_context = false;  // without one, the runtime says device 0
std::map<int, Stream> default_streams;
std::deque<Stream> other_streams;
std::map<const char*, Allocation> allocations;

std::vector<Kernel>& kernels() {
  static std::vector<Kernel> all;
  return all;
}

Stream& stream_at(cudaStream_t handle, int device = current_device) {
  if (handle && handle != cudaStreamLegacy) return *reinterpret_cast<Stream*>(handle);
  default_streams[device].device = device;
  return default_streams[device];
}

template <class Body>
cudaError_t call(Body body) {
  const std::lock_guard lock(mutex);
  if (controls.driver_version < CUDART_VERSION / 1000 * 1000) return cudaErrorInsufficientDriver;
  if (controls.device_count == 0) return cudaErrorNoDevice;
  if (controls.failing_call > 0 && --controls.failing_call == 0) return cudaErrorUnknown;
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return cudaSuccess;
  } else {
    return body();
  }
}

// A call that no stream may be capturing for.
template <class Body>
cudaError_t unsafe_call(Body body) {
  return call([&] {
    for (Stream& stream : other_streams) {
      stream.spoiled |= stream.capturing;
      if (stream.capturing) return cudaErrorStreamCaptureUnsupported;
    }
    return body();
  });
}

cudaError_t enqueue(cudaStream_t handle, Work work) {
  Stream& stream = stream_at(handle);
  if (stream.device != current_device) return cudaErrorInvalidResourceHandle;
  stream.add(std::move(work));
  return cudaSuccess;
}

void run_everything() {
  for (auto& [device, stream] : default_streams) stream.run_until(stream.end());
  for (Stream& stream : other_streams) stream.run_until(stream.end());
}

// A device's context is its number plus one.
CUresult get_context(CUcontext* context) {
  return static_cast<CUresult>(call([&] {
    *context = reinterpret_cast<CUcontext>(intptr_t{has_context ? current_device + 1 : 0});
  }));
}
CUresult set_context(CUcontext context) {
  return static_cast<CUresult>(call([&] {
    has_context = context != nullptr;
    current_device = has_context ? static_cast<int>(reinterpret_cast<intptr_t>(context)) - 1 : 0;
  }));
}

}  // namespace

void* open_driver(const char*, int) { return &controls; }
void* driver_function(void*, const char* name) {
  if (!strcmp(name, "cuCtxGetCurrent")) return reinterpret_cast<void*>(get_context);
  return strcmp(name, "cuCtxSetCurrent") ? nullptr : reinterpret_cast<void*>(set_context);
}

int enrol(const char* kernel) {
  char* name = abi::__cxa_demangle(kernel, nullptr, nullptr, nullptr);
  kernels().push_back({name, false});
  free(name);
  return static_cast<int>(kernels().size()) - 1;
}

cudaError_t launch(int kernel, dim3 grid, dim3 block, cudaStream_t stream, Work body) {
  return call([&] {
    if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidConfiguration;
    ++controls.launches;
    return enqueue(stream, [=] {
      kernels()[kernel].ran = true;
      run_grid(std::min<unsigned>(grid.x, controls.most_blocks), block.x, controls.backward, body);
    });
  });
}

}  // namespace standin

using namespace standin;

const char* cudaGetErrorName(cudaError_t) { return "cudaErrorOfTheStandIn"; }
const char* cudaGetErrorString(cudaError_t error) {
  thread_local std::string text;
  return (text = "error " + std::to_string(error)).c_str();
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = static_cast<int>(controls.driver_version);
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] { *count = static_cast<int>(controls.device_count); });
}
cudaError_t cudaGetDevice(int* device) {
  return call([&] { *device = current_device; });
}
cudaError_t cudaSetDevice(int device) {
  return call([&] {
    if (device < 0 || device >= controls.device_count) return cudaErrorInvalidDevice;
    current_device = device;
    has_context = true;
    controls.contexts |= 1 << device;  // as it does from CUDA 12 on
    return cudaSuccess;
  });
}
cudaError_t cudaDeviceGetAttribute(int* processors, cudaDeviceAttr, int) {
  return call([&] { *processors = 8; });
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return unsafe_call([&] {
    if (bytes > kMemoryBytes || posix_memalign(pointer, 256, bytes)) {
      return cudaErrorMemoryAllocation;
    }
    memset(*pointer, kGarbage, bytes);
    allocations[static_cast<char*>(*pointer)] = {bytes, current_device};
    ++controls.allocations;
    return cudaSuccess;
  });
}
cudaError_t cudaFree(void* pointer) {
  return unsafe_call([&] {
    if (!allocations.erase(static_cast<char*>(pointer))) abort();
    free(pointer);
    --controls.allocations;
    return cudaSuccess;
  });
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return unsafe_call([&] {
    *pointer = memset(malloc(bytes), kGarbage, bytes);
    return cudaSuccess;
  });
}
cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return call([&] { *on_device = on_host; });
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&] {
    attributes->type = cudaMemoryTypeUnregistered;
    auto found = allocations.upper_bound(static_cast<const char*>(pointer));
    if (found == allocations.begin()) return;
    const auto& [start, allocation] = *--found;
    if (pointer >= start + allocation.bytes) return;
    attributes->type = cudaMemoryTypeDevice;
    attributes->device = allocation.device;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
  return call([&] { return enqueue(stream, [=] { memcpy(to, from, bytes); }); });
}
cudaError_t cudaMemsetAsync(void* target, int byte, size_t bytes, cudaStream_t stream) {
  return call([&] { return enqueue(stream, [=] { memset(target, byte, bytes); }); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] {
    *status =
        stream_at(stream).capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}
cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return unsafe_call([&] {
    ++controls.waits;
    stream_at(handle).run_until(stream_at(handle).end());
    return cudaSuccess;
  });
}
cudaError_t cudaDeviceSynchronize() {
  return unsafe_call([&] {
    ++controls.waits;
    run_everything();
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return call([&] { *event = reinterpret_cast<cudaEvent_t>(new Event{}); });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return call(
      [&] { *reinterpret_cast<Event*>(event) = {&stream_at(handle), stream_at(handle).end()}; });
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t handle, unsigned) {
  const Event event = *reinterpret_cast<Event*>(handle);
  return call([&] { stream_at(stream).add([=] { event.stream->run_until(event.mark); }); });
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { delete reinterpret_cast<Event*>(event); });
}

// Finishes all work first.
EXPORT Controls* standin_reset() {
  const std::lock_guard lock(mutex);
  run_everything();
  controls = kDefaults;
  controls.allocations = static_cast<int64_t>(allocations.size());
  narrow_limit = kNarrowLimit;
  current_device = 0;
  has_context = false;
  return &controls;
}
EXPORT void standin_set_narrow_limit(int64_t limit) { narrow_limit = limit; }
// -1 for a thread that has no context.
EXPORT int standin_current_device() { return has_context ? current_device : -1; }
EXPORT int standin_set_device(int device) { return cudaSetDevice(device); }

EXPORT void* standin_new_stream(int device) {
  const std::lock_guard lock(mutex);
  other_streams.emplace_back().device = device;
  return &other_streams.back();
}
// What a library's own work on this stream would do first. It does not count as a wait.
EXPORT void standin_catch_up(cudaStream_t handle) {
  const std::lock_guard lock(mutex);
  stream_at(handle).run_until(stream_at(handle).end());
}
EXPORT void standin_begin_capture(Stream* stream) {
  stream->graph.clear();
  stream->capturing = true;
  stream->spoiled = false;
}
EXPORT int standin_end_capture(Stream* stream) {
  stream->capturing = false;
  return stream->spoiled;
}
EXPORT void standin_replay(Stream* captured, cudaStream_t stream) {
  for (const Work& work : captured->graph) stream_at(stream).add(work);
}

// The kernels that have not run since the last call, a line each.
EXPORT const char* standin_take_idle_kernels() {
  static std::string names;
  names.clear();
  for (Kernel& kernel : kernels()) {
    if (!kernel.ran) names += kernel.name + "\n";
    kernel.ran = false;
  }
  return names.c_str();
}
