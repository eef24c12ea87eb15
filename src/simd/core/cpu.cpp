// Which back ends this CPU and its operating system can run.
#include <string_view>

#include "core/dispatch.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__powerpc64__) || defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace pyops {
namespace {

#if defined(__x86_64__)

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// The register files that the operating system saves, as bits of XCR0.
constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;

bool has_features(unsigned state, unsigned extended_features) {
  unsigned eax, ebx, ecx, edx;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
      !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) {
    return false;
  }
  __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  return has_all(eax, state) && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
         has_all(ebx, extended_features);
}

// CPUID traps to the hypervisor in a virtual machine, so ask once, as the library is loaded.
const bool has_avx2 = has_features(kYmmState, bit_AVX2);
const bool has_avx512 =
    has_features(kZmmState, bit_AVX2 | bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);

bool runs_vector_backend(std::string_view backend) {
  return (backend == "avx2" && has_avx2) || (backend == "avx512" && has_avx512);
}

#elif defined(__powerpc64__)

bool runs_vector_backend(std::string_view backend) {
  return backend == "vsx" && (getauxval(AT_HWCAP) & PPC_FEATURE_HAS_VSX) &&
         (getauxval(AT_HWCAP2) & PPC_FEATURE2_ARCH_2_07);  // POWER8
}

#elif defined(__aarch64__)

bool runs_vector_backend(std::string_view backend) {
  return backend == "neon" && (getauxval(AT_HWCAP) & HWCAP_ASIMD);
}

#else

bool runs_vector_backend(std::string_view) { return false; }

#endif

}  // namespace

bool cpu_runs(const char* backend) {
  return std::string_view(backend) == "scalar" || runs_vector_backend(backend);
}

}  // namespace pyops
