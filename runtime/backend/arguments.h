/* The arguments of generated kernels; see codegen/source.h. */
#ifndef YOKE_BACKEND_ARGUMENTS_H
#define YOKE_BACKEND_ARGUMENTS_H

#include "backend/geometry.h"

/* One launch. */
typedef struct yk_arguments {
    int group_size;
    int64_t groups[YK_MAX_LOOP_AXES]; /* the fastest axis first */
    int64_t local_bytes;              /* 0 if the kernel takes no local memory */
    int word_count, buffer_count;
    void *buffers[YK_MAX_PARAMS + 1];
    int64_t words[YK_MOST_TABLE_WORDS];
} yk_arguments;

/* A reproducible run takes the two stages through the results, so that it rounds as the host's
 * combine does. */
typedef enum yk_finish_stage {
    YK_CLEAR_SHARED_COPIES, /* before the body */
    YK_GROUPS_TO_RESULTS,
    YK_RESULTS_TO_TARGETS,
    YK_GROUPS_TO_TARGETS
} yk_finish_stage;

/* `block` counts from the plan's first, and `range` is that block's, or a part of it. */
void yk_body_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                       int64_t block, const yk_range *range, yk_arguments *arguments);
void yk_finish_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                         yk_finish_stage stage, yk_arguments *arguments);
/* For a launch that touches no memory. */
void yk_idle_arguments(const yk_kernel_info *kernel, bool finishing, bool has_atomics,
                       int group_size, yk_arguments *arguments);
/* For the copier, whose groups have that size. */
void yk_copier_arguments(const yk_copy *copy, int group_size, int64_t most_groups,
                         yk_arguments *arguments);

#endif
