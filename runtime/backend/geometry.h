/* Lays a body's launch out on any accelerator: its groups, their tiles, their private storage, and
 * the kernels' arguments. */
#ifndef YOKE_BACKEND_GEOMETRY_H
#define YOKE_BACKEND_GEOMETRY_H

#include "backend/tuning.h"
#include "codegen/source.h"
#include "plan/loop.h"

enum {
    YK_RESULT_ALIGNMENT = 16
};

/* For consecutive blocks of a run, whose reductions are finished together. There are several blocks
 * only if no reduction is an array. The workspace holds the work-items' private storage, and then
 * each block's results. Starts are in bytes. */
typedef struct yk_launch_plan {
    int64_t blocks;
    yk_group_shape shape;
    int64_t groups; /* of each block; 0 for a hand-written version */
    int64_t most_groups;
    void *workspace;
    int64_t results_start, workspace_bytes;
    int64_t private_starts[YK_MAX_PARAMS], result_starts[YK_MAX_PARAMS];
} yk_launch_plan;

/* One launch of a generated kernel; see codegen/source.h. */
typedef struct yk_arguments {
    int group_size;
    int64_t groups;
    int word_count, buffer_count;
    void *buffers[YK_MAX_PARAMS + 1];
    int64_t words[YK_MOST_TABLE_WORDS];
} yk_arguments;

/* A reproducible run takes the first two stages, so that it rounds as the host's combine does. */
typedef enum yk_finish_stage {
    YK_GROUPS_TO_RESULTS,
    YK_RESULTS_TO_TARGETS,
    YK_GROUPS_TO_TARGETS
} yk_finish_stage;

static inline bool yk_param_is_private(const yk_param *param)
{
    return param->kind == YK_PARAM_SCRATCH || yk_param_reduces(param);
}

int64_t yk_view_bytes(const yk_view *view, const yk_param *param);

yk_launch_size yk_launch_size_of(const yk_range *range);

/* Whether even one group of this size would take more workspace than a launch should. */
bool yk_group_is_too_costly(const yk_kernel *kernel, const yk_view *views, int group_size);
/* `most_groups`, or fewer if their workspace would be too large. */
int64_t yk_groups_allowed(const yk_kernel *kernel, const yk_view *views, int group_size,
                          int64_t most_groups);
yk_tiles_table yk_tiles_of(const yk_range *range, yk_group_shape shape, int64_t groups);

/* Works out the plan's starts and size, from its blocks, shape and groups. */
void yk_workspace_lay_out(const yk_kernel *kernel, const yk_view *views, yk_launch_plan *plan);

/* `block` counts from the plan's first. */
void yk_body_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                       const yk_tiles_table *tiles, int64_t block, yk_arguments *arguments);
void yk_finish_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                         yk_finish_stage stage, yk_arguments *arguments);
/* For a launch that touches no memory. */
void yk_idle_arguments(const yk_kernel_info *kernel, bool finishing, int group_size,
                       yk_arguments *arguments);

#endif
