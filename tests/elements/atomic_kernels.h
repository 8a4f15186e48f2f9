#ifndef TESTS_ELEMENTS_ATOMIC_KERNELS_H
#define TESTS_ELEMENTS_ATOMIC_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

extern const yk_kernel *const tally_kernel, *const take_slots_kernel;

YK_END_DECLS

#endif
