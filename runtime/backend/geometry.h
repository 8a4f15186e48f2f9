/* Lays a launch out on any accelerator: its groups, their tiles, and their private storage. */
#ifndef YOKE_BACKEND_GEOMETRY_H
#define YOKE_BACKEND_GEOMETRY_H

#include "backend/tuning.h"
#include "codegen/source.h"
#include "model/range.h"

/* Where each parameter's scratch or partial results start in the device's workspace. */
typedef struct yk_workspace_plan {
    int64_t starts[YK_MAX_PARAMS];
    int64_t bytes;
} yk_workspace_plan;

typedef struct yk_geometry {
    int group_size;
    int64_t groups; /* each leaves one partial result of each reduction */
    yk_workspace_plan workspace;
    yk_table table;
} yk_geometry;

static inline bool yk_param_is_private(const yk_param *param)
{
    return param->kind == YK_PARAM_SCRATCH || yk_param_reduces(param);
}

int64_t yk_view_bytes(const yk_view *view, const yk_param *param);

yk_launch_size yk_launch_size_of(const yk_range *range);

/* Whether even one group of this size would take more workspace than a launch should. */
bool yk_group_is_too_costly(const yk_kernel *kernel, const yk_view *views, int group_size);

/* Gives each private parameter `copies` copies. */
yk_workspace_plan yk_workspace_lay_out(const yk_kernel *kernel, const yk_view *views,
                                       int64_t copies);

/* `most_groups` is as many as keep the device busy. */
void yk_geometry_lay_out(const yk_kernel *kernel, const yk_range *range, const yk_view *views,
                         yk_group_shape shape, int64_t most_groups, yk_geometry *geometry);

#endif
