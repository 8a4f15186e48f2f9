/* Kernels in C, whose variants are compiled as C. */
#ifndef TESTS_VARIANTS_KERNELS_H
#define TESTS_VARIANTS_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* NULL if there is none of that name. */
const yk_kernel *c_kernel(const char *name);

YK_END_DECLS

#endif
