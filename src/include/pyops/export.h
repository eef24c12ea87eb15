/* Marks a function of the C interface: all else in the library is hidden. */
#pragma once

#ifdef __cplusplus
#define PYOPS_API extern "C" __attribute__((visibility("default")))
#else
#define PYOPS_API extern
#endif
