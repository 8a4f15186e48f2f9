/* Kernels that go through indices, rightly and wrongly. */
#ifndef YOKE_TESTS_INDEXED_KERNELS_H
#define YOKE_TESTS_INDEXED_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

typedef struct indexed_kernels {
    const yk_kernel *gather;       /* y[i] = x[at[i] + shift], unless at[i] is negative */
    const yk_kernel *scatter;      /* y[at[i]] = x[i] */
    const yk_kernel *scatter_pair; /* y[at[i, 0]] = y[at[i, 1]] = x[i] */
    const yk_kernel *count;        /* an array_sum of ones at at[i] */
    const yk_kernel *count_atomically;
    const yk_kernel *chase; /* at[i] = x[at[i]] */
} indexed_kernels;

extern const indexed_kernels by_index;

YK_END_DECLS

#endif
