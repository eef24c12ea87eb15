// Reaching the kernels of the chosen back end.
//
// A family of kernels is a struct of function pointers whose first member is `Backend backend`.
// Each back end's copy of the family's source defines one, as a constant:
//
//   extern const PoolKernels pool_kernels = {Backend::PYOPS_BACKEND, ...};
//
// and a driver says `PYOPS_DISPATCH(PoolKernels, pool_kernels)` in namespace pyops, which
// defines `const PoolKernels& active_pool_kernels()`.
#pragma once

#include "backends.h"  // From CMake: PYOPS_FOR_EACH_BACKEND, over those in this build.

namespace pyops {

#define PYOPS_ENUMERATE(backend, ...) backend,
enum class Backend { PYOPS_FOR_EACH_BACKEND(PYOPS_ENUMERATE, ) };
#undef PYOPS_ENUMERATE

int active_backend();
int narrow_backend();  // The active one, but AVX2 in place of AVX-512.
bool cpu_runs(const char* backend);

// Notes the tag that the table itself carries, so that tests can prove which code they reached.
void note_backend_run(Backend backend);

}  // namespace pyops

#define PYOPS_DECLARE_TABLE(backend, Table, name) \
  namespace backend {                             \
  extern const Table name;                        \
  }
#define PYOPS_TABLE_ADDRESS(backend, name) &backend::name,

#define PYOPS_DISPATCH(Table, name)                                                                \
  PYOPS_FOR_EACH_BACKEND(PYOPS_DECLARE_TABLE, Table, name)                                         \
  [[maybe_unused]] static const Table& active_##name() {                                           \
    static constexpr const Table* kTables[] = {PYOPS_FOR_EACH_BACKEND(PYOPS_TABLE_ADDRESS, name)}; \
    const Table& table = *kTables[active_backend()];                                               \
    note_backend_run(table.backend);                                                               \
    return table;                                                                                  \
  }
