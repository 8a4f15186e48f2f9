/* Lays a body's launch out on any accelerator: its grid, and its work-items' storage. */
#ifndef YOKE_BACKEND_GEOMETRY_H
#define YOKE_BACKEND_GEOMETRY_H

#include "backend/tuning.h"
#include "codegen/source.h"
#include "plan/loop.h"

YK_BEGIN_DECLS

enum {
    YK_RESULT_ALIGNMENT = 16,
    YK_MOST_GROUPS_ACROSS = 65535 /* along any axis of a grid but the fastest */
};

/* ---- Grids ---- */

typedef struct yk_launch_grid {
    yk_grid_axis axis[YK_MAX_LOOP_AXES]; /* the fastest first */
    int64_t groups[YK_MAX_LOOP_AXES];
} yk_launch_grid;

yk_launch_size yk_launch_size_of(const yk_range *range);

/* Groups of that shape, or as near it as the counts allow, that cover `rank` axes. `counts` has the
 * fastest first. */
yk_launch_grid yk_grid_covering(int rank, const int64_t *counts, yk_group_shape shape);
/* Leaves no more than so many groups, each with about as many turns. */
void yk_grid_limit(yk_launch_grid *grid, int64_t most_groups);

static inline int64_t yk_grid_size(const yk_launch_grid *grid)
{
    return grid->groups[0] * grid->groups[1] * grid->groups[2];
}

/* Whether the range's indices, and every partial sum of an element's position, fit 32 bits. */
bool yk_launch_is_narrow(const yk_kernel *kernel, const yk_range *range, const yk_view *views);

/* ---- The workspace ---- */

/* For consecutive blocks of a run, whose reductions are finished together. There are several blocks
 * only if no reduction is an array. The workspace holds the copies of scratch and of reductions,
 * and then each block's results. Starts are in bytes. */
typedef struct yk_launch_plan {
    int64_t blocks;
    yk_group_shape shape;
    int64_t groups;      /* of the largest block; 0 for a hand-written version */
    int64_t most_groups; /* 0 if the grid is to cover the range */
    bool runs_rows;      /* the device has only groups of one work-item, as a CPU has */
    int64_t shared_copies, local_copies; /* see yk_body_table */
    int64_t local_bytes;                 /* 0 if the kernel takes no local memory */
    void *workspace;
    int64_t results_start, workspace_bytes;
    int64_t private_starts[YK_MAX_PARAMS], result_starts[YK_MAX_PARAMS];
} yk_launch_plan;

/* What a launch may use of its device. */
typedef struct yk_launch_limits {
    int64_t resident_items; /* as many as the device runs at once */
    int64_t workspace_bytes;
    bool has_atomics; /* the program has them */
    bool uses_atomics;
} yk_launch_limits;

static inline bool yk_param_is_private(const yk_param *param)
{
    return param->kind == YK_PARAM_SCRATCH || yk_param_reduces(param);
}

int64_t yk_view_bytes(const yk_view *view, const yk_param *param);

/* The bytes of workspace for each work-item. */
int64_t yk_item_bytes(const yk_kernel *kernel, const yk_view *views, bool uses_atomics);

yk_launch_grid yk_grid_for(const yk_range *range, const yk_launch_plan *plan);

/* Sets the most groups that stride, and the array reductions' copies, from the plan's shape. */
void yk_launch_plan_limit(const yk_kernel *kernel, const yk_view *views,
                          const yk_launch_limits *limits, yk_launch_plan *plan);

/* Works out the plan's starts and size, once it has its groups too. */
void yk_workspace_lay_out(const yk_kernel *kernel, const yk_view *views, yk_launch_plan *plan);

YK_END_DECLS

#endif
