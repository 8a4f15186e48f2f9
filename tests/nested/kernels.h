/* Kernels for the children of host tasks. */
#ifndef YOKE_TESTS_NESTED_KERNELS_H
#define YOKE_TESTS_NESTED_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

typedef struct nested_kernels {
    const yk_kernel *mix;    /* to(i, j) = 3 * to(i, j) + from(i + down, j + right) + salt */
    const yk_kernel *sum;    /* of a box */
    const yk_kernel *gather; /* to(i) = the sum of from(index(k)) over the CSR row i */
} nested_kernels;

extern const nested_kernels for_children;

YK_END_DECLS

#endif
