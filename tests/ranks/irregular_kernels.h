/* Kernels that go through an index `at`, or share what they write. Other arrays have two axes. */
#ifndef YOKE_TESTS_RANKS_IRREGULAR_KERNELS_H
#define YOKE_TESTS_RANKS_IRREGULAR_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

#define WIDTH 4
#define SKIPPED 1000000 /* an index that `least` and `scatter` pass over */

/* Most have the parameters at, x and y, and work on each column c. */
typedef struct irregular_kernels {
    const yk_kernel *gather;     /* y[i, c] = 3 * y[i, c] + x[at[i], c] */
    const yk_kernel *gather_two; /* y[i, c] += x[at[i], c] + 3 * z[other[i], c] */
    const yk_kernel *scatter;    /* y[at[i], c] = x[i, c] */
    const yk_kernel *update;     /* y[at[i], c] = 3 * y[at[i], c] + x[i, c], but not if c = i % 5 */
    const yk_kernel *one_column; /* y[at[i], c] = x[i, c], only if c = i % WIDTH */
    const yk_kernel *add;        /* an atomic_add of x[at[i], c] + i to y[at[i], c] */
    const yk_kernel *least;      /* an array_min of x[i, c] into y[at[i], c] */
    const yk_kernel *enlist;     /* y[slot, 0] = i + 1, with a slot from the counter x[at[i], 0] */
    const yk_kernel *shift;      /* at[i] = (at[i] + by) % rows */
} irregular_kernels;

extern const irregular_kernels irregular;

YK_END_DECLS

#endif
