/* The choice of back end and the number of threads. Both are process-wide. */
#pragma once

#include "pyops/export.h"

#define PYOPS_MAX_THREADS 1024

/* Back ends are numbered from the slowest up. Past the last, the name is NULL. */
PYOPS_API const char* pyops_backend_name(int backend);
/* Whether the back end is in this build, and this CPU runs it. */
PYOPS_API int pyops_backend_usable(int backend);
PYOPS_API int pyops_get_backend(void);
/* Leaves the choice alone if the back end is not usable. */
PYOPS_API void pyops_set_backend(int backend);
/* A bit for each back end whose kernels were entered since the last call. */
PYOPS_API unsigned pyops_take_backends_run(void);

PYOPS_API int pyops_get_num_threads(void);
/* Clamps the count to [1, PYOPS_MAX_THREADS]. */
PYOPS_API void pyops_set_num_threads(int count);

PYOPS_API const char* pyops_sleef_version(void);
PYOPS_API const char* pyops_compiler(void);
