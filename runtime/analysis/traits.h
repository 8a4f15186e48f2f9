/* What a body's text allows the code that is compiled into the program to assume. */
#ifndef YOKE_ANALYSIS_TRAITS_H
#define YOKE_ANALYSIS_TRAITS_H

#include "analysis/outside.h"
#include "model/kernel.h"

#define YK_ALL_POINTED_AT UINT64_MAX

typedef struct yk_body_traits {
    unsigned of_launches; /* yk_launch_trait bits */
    uint64_t pointed_at;  /* a bit for each array that it may access through a pointer */
    /* gcc gives each copy of the body its own, so more copies might overflow the stack. */
    bool has_large_array;
} yk_body_traits;

yk_body_traits yk_body_traits_of(const yk_kernel_info *info, const yk_syntax *syntax,
                                 const yk_outside *outside);

#endif
