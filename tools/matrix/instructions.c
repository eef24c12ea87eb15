/* Runs each function through pyops and through a plain libm loop, for instructions.py to trace.
 * Each case prints its name, and makes three calls: one to warm up, and then over COUNT and
 * 2 * COUNT elements, each between two calls of mark(). */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pyops/elementwise.h"
#include "pyops/settings.h"

/* The name, the range of the first operand, and the arguments. */
#define FUNCTIONS(X)          \
  X(exp, -20, 20, x[i])       \
  X(expm1, -5, 5, x[i])       \
  X(log, 0.01, 100, x[i])     \
  X(log1p, -0.5, 10, x[i])    \
  X(pow, 0.1, 10, x[i], y[i]) \
  X(sin, -100, 100, x[i])     \
  X(cos, -100, 100, x[i])     \
  X(tan, -100, 100, x[i])     \
  X(atan, -10, 10, x[i])      \
  X(tanh, -5, 5, x[i])        \
  X(erf, -3, 3, x[i])         \
  X(sqrt, 0.01, 100, x[i])

__attribute__((noipa)) void mark(void) {}

static int find_loop(const char* name, char type) {
  const pyops_signature* loop;
  for (int i = 0; (loop = pyops_loop_at(i)); ++i) {
    if (!strcmp(pyops_op_at(loop->op)->name, name) && loop->types[0] == type &&
        loop->types[loop->nin] == type) {
      return i;
    }
  }
  abort();
}

#define TRACE(label, call)                           \
  for (int pass = 0; pass < 3; ++pass) {             \
    const int count = pass == 0 ? 16 : pass * COUNT; \
    if (pass == 0) puts(label);                      \
    if (pass > 0) mark();                            \
    call;                                            \
    if (pass > 0) mark();                            \
  }

#define CASE(T, code, name, libm, low, high, ...)                                                  \
  __attribute__((noipa)) void loop_##libm(const T* restrict x, const T* restrict y,                \
                                          T* restrict out, int count) {                            \
    (void)y;                                                                                       \
    for (int i = 0; i < count; ++i) out[i] = libm(__VA_ARGS__);                                    \
  }                                                                                                \
  static void case_##libm(void) {                                                                  \
    static T x[2 * COUNT], y[2 * COUNT], out[2 * COUNT];                                           \
    for (int i = 0; i < COUNT; ++i) {                                                              \
      x[i] = x[COUNT + i] = low + (high - low) * drand48();                                        \
      y[i] = y[COUNT + i] = 10 * drand48() - 5;                                                    \
    }                                                                                              \
    const int loop = find_loop(#name, code);                                                       \
    char* const data[] = {(char*)x, (char*)(pyops_loop_at(loop)->nin == 2 ? y : out), (char*)out}; \
    const ptrdiff_t strides[] = {sizeof(T), sizeof(T), sizeof(T)};                                 \
    TRACE(#name " " #T " pyops", pyops_loop_run(loop, data, count, strides))                       \
    TRACE(#name " " #T " libm", loop_##libm(x, y, out, count))                                     \
  }
#define DEFINE(name, ...) \
  CASE(float, 'f', name, name##f, __VA_ARGS__) CASE(double, 'd', name, name, __VA_ARGS__)
FUNCTIONS(DEFINE)

int main(void) {
  pyops_set_backend(1); /* the one after scalar */
  puts(pyops_backend_name(pyops_get_backend()));
#define RUN(name, ...) case_##name##f(), case_##name();
  FUNCTIONS(RUN)
}
