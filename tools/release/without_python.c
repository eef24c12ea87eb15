/* Runs float64 sin on the best back end and on three threads, and compares it with libm's. Half the
 * inputs are large enough to reach SLEEF. */
#include <gnu/libc-version.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "pyops/elementwise.h"
#include "pyops/settings.h"

enum { COUNT = 200000 };
static double x[COUNT], y[COUNT];

int main(void) {
  for (int backend = 0; pyops_backend_name(backend); ++backend) pyops_set_backend(backend);
  pyops_set_num_threads(3);
  for (int i = 0; i < COUNT; ++i) x[i] = i % 2 ? i * 1e-3 : i * 1e20;

  const pyops_signature* loop;
  for (int i = 0; (loop = pyops_loop_at(i)); ++i) {
    if (!strcmp(pyops_op_at(loop->op)->name, "sin") && !strcmp(loop->types, "dd")) {
      char* data[] = {(char*)x, (char*)y};
      const ptrdiff_t strides[] = {sizeof(double), sizeof(double)};
      pyops_loop_run(i, data, COUNT, strides);
    }
  }
  for (int i = 0; i < COUNT; ++i) {
    if (!(fabs(y[i] - sin(x[i])) <= 0x1p-51 * fabs(y[i]))) {
      printf("sin(%a) is %a, not %a\n", x[i], sin(x[i]), y[i]);
      return 1;
    }
  }
  printf("%s glibc %s from C\n", pyops_backend_name(pyops_get_backend()), gnu_get_libc_version());
}
