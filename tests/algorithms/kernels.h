#ifndef YOKE_TESTS_ALGORITHMS_KERNELS_H
#define YOKE_TESTS_ALGORITHMS_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* x[i] = (x[i] * 31 + i) % 1000, for int32_t from 0 to 999. */
yk_status stir(yk_runtime *runtime, yk_array *x);
/* y[i] = x[i - 1] + x[i + 1], for int32_t and a periodic x. */
yk_status add_neighbours(yk_runtime *runtime, yk_array *x, yk_array *y);

YK_END_DECLS

#endif
