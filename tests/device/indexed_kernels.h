#ifndef YOKE_TESTS_DEVICE_INDEXED_KERNELS_H
#define YOKE_TESTS_DEVICE_INDEXED_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

typedef struct indexed_kernels {
    const yk_kernel *stir, *gather, *accumulate, *scatter, *shuffle, *stir_planes, *swap_planes;
} indexed_kernels;

extern const indexed_kernels kernels;

YK_END_DECLS

#endif
