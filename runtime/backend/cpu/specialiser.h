/* What each kernel has of variants for cores. */
#ifndef YOKE_BACKEND_CPU_SPECIALISER_H
#define YOKE_BACKEND_CPU_SPECIALISER_H

#include "backend/cpu/variant_set.h"
#include "backend/cpu/variants.h"

/* Why a loop of a kernel that has variants runs the compiled-in body. */
enum {
    YK_HAS_OWN_FP_MODE = 1,
    YK_IS_REPRODUCIBLE = 2
};

struct yk_cpu_variants {
    /* For the kernel by itself, with no array under two names; NULL if it can have no variants. */
    yk_variant_set *plain;
    yk_variant_set *_Atomic sets; /* all that begin with this kernel */
    _Atomic unsigned refusals;
    yk_c_body body;
    yk_specialiser *specialiser;
    yk_kernel_info *kernel;
    yk_progress_list remembered;
    const yk_kernel_info *unfusable; /* a kernel that has kept it from being fused, or NULL */
    yk_cpu_variants *next;
};

/* The set for these loops, which is made if there is none and there is room. Any thread may call
 * it. It gives NULL without room or memory. `dead` is as for yk_fusion_find. */
yk_variant_set *yk_variant_set_for(const yk_loop *const *loops, int count, const uint64_t *dead);

#endif
