#include "backend/geometry.h"

#include "base/numbers.h"
#include "model/float_sum.h"
#include "model/type.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 128,
    /* More groups than the device holds even out iterations of unequal length. */
    WAVES = 4,
    /* Of an array reduction. With more, fewer atomic updates would meet, but a warp has no more
     * work-items. */
    MOST_COPIES = 32,
    /* OpenCL promises 32 kB, and the tree of scalar reductions takes up to 8. */
    LOCAL_BYTES = 24 << 10,
    /* A float sum of so many terms is still accurate. */
    LONGEST_ROW_PART = 16384
};

/* It leaves room for the indices of work-items beyond the range. */
static const int64_t narrow_limit = INT64_C(1) << 30;

/* ---- Grids ---- */

yk_launch_size yk_launch_size_of(const yk_range *range)
{
    const yk_box numbers = yk_range_numbers(range);
    return (yk_launch_size){yk_box_volume(&numbers), numbers.axis[numbers.rank - 1].end};
}

/* The least power of two that reaches `count`, or `most`. */
static int64_t fitting(int64_t count, int64_t most)
{
    int64_t extent = 1;
    while (extent < count && extent < most)
        extent *= 2;
    return extent;
}

/* What a short axis leaves of the group goes to the slower axes, and then back to the fastest. */
yk_launch_grid yk_grid_covering(int rank, const int64_t *counts, yk_group_shape shape)
{
    yk_launch_grid grid = {{{1, 1, 0}, {1, 1, 0}, {1, 1, 0}}, {1, 1, 1}};
    int64_t left = shape.size;
    for (int axis = 0; axis < rank; axis++) {
        grid.axis[axis].count = counts[axis];
        grid.axis[axis].extent = fitting(counts[axis], axis == 0 ? shape.width : left);
        left /= grid.axis[axis].extent;
    }
    grid.axis[0].extent *= left;
    for (int axis = 0; axis < rank; axis++) {
        yk_grid_axis *own = &grid.axis[axis];
        if (axis > 0)
            own->shift = own[-1].shift + __builtin_ctzll((uint64_t)own[-1].extent);
        const int each = axis == yk_coarsened_axis(rank) ? shape.coarsening : 1;
        grid.groups[axis] = yk_ceil_div(own->count, own->extent * each);
    }
    return grid;
}

/* The least number that takes `count` in no more turns than `most` does. */
static int64_t evenly(int64_t count, int64_t most)
{
    return yk_ceil_div(count, yk_ceil_div(count, most));
}

void yk_grid_limit(yk_launch_grid *grid, int64_t most_groups)
{
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++) {
        grid->groups[axis] = evenly(grid->groups[axis], yk_min(most_groups, YK_MOST_GROUPS_ACROSS));
        most_groups /= grid->groups[axis];
    }
}

yk_launch_grid yk_grid_for(const yk_range *range, const yk_launch_plan *plan)
{
    const yk_box numbers = yk_range_numbers(range);
    int64_t counts[YK_MAX_LOOP_AXES] = {1, 1, 1};
    for (int axis = 0; axis < numbers.rank; axis++)
        counts[axis] = numbers.axis[numbers.rank - 1 - axis].end;
    yk_launch_grid grid = yk_grid_covering(numbers.rank, counts, plan->shape);
    if (plan->runs_rows) {
        const int64_t share = yk_box_volume(&numbers) / plan->most_groups;
        grid.axis[0].extent = evenly(counts[0], yk_clamp(share, 1, LONGEST_ROW_PART));
        grid.groups[0] = yk_ceil_div(counts[0], grid.axis[0].extent);
    }
    if (plan->most_groups > 0)
        yk_grid_limit(&grid, plan->most_groups);
    return grid;
}

static int64_t reach_of(yk_span span)
{
    return yk_max(1, yk_max(llabs(span.begin), llabs(span.end)));
}

static bool view_is_narrow(const yk_view *view)
{
    int64_t sum = llabs(view->offset);
    for (int axis = 0; axis < view->box.rank; axis++)
        sum = yk_saturating_sum(
            sum, yk_saturating_product(reach_of(view->box.axis[axis]), llabs(view->stride[axis])));
    return sum < 2 * narrow_limit - 1;
}

bool yk_launch_is_narrow(const yk_kernel *kernel, const yk_range *range, const yk_view *views)
{
    for (int axis = 0; axis < range->box.rank; axis++)
        if (reach_of(range->box.axis[axis]) >= narrow_limit ||
            yk_span_length(range->box.axis[axis]) >= narrow_limit - (1 << 16))
            return false;
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].kind != YK_PARAM_VALUE && !view_is_narrow(&views[index]))
            return false;
    return true;
}

/* ---- The workspace ---- */

int64_t yk_view_bytes(const yk_view *view, const yk_param *param)
{
    return yk_box_volume(&view->box) * yk_type_size(param->type);
}

static int64_t copy_bytes(const yk_view *view, const yk_param *param)
{
    return yk_view_bytes(view, param) * yk_private_widening(param);
}

static int64_t padded(int64_t bytes, int64_t alignment)
{
    return yk_ceil_div(bytes, alignment) * alignment;
}

/* Of so many copies of each parameter of that kind. */
static int64_t bytes_of_kind(const yk_kernel *kernel, const yk_view *views, yk_param_kind kind,
                             int64_t copies)
{
    int64_t bytes = 0;
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].kind == kind)
            bytes += padded(copies * copy_bytes(&views[index], &kernel->params[index]), 8);
    return bytes;
}

int64_t yk_item_bytes(const yk_kernel *kernel, const yk_view *views, bool uses_atomics)
{
    return bytes_of_kind(kernel, views, YK_PARAM_SCRATCH, 1) +
           (uses_atomics ? 0 : bytes_of_kind(kernel, views, YK_PARAM_ARRAY_REDUCTION, 1));
}

/* The most copies of the array reductions, up to `most`, that fit; or 0. */
static int64_t copies_in(const yk_kernel *kernel, const yk_view *views, int64_t bytes, int64_t most)
{
    int64_t copies = fitting(most, MOST_COPIES);
    while (copies > 0 && bytes_of_kind(kernel, views, YK_PARAM_ARRAY_REDUCTION, copies) > bytes)
        copies /= 2;
    return copies;
}

/* Each group clears and empties its local copies, so one wave of groups is the cheapest. */
void yk_launch_plan_limit(const yk_kernel *kernel, const yk_view *views,
                          const yk_launch_limits *limits, yk_launch_plan *plan)
{
    const int size = plan->shape.size;
    const bool has_arrays = yk_kernel_has(kernel, YK_PARAM_ARRAY_REDUCTION);
    if (has_arrays && limits->uses_atomics) {
        plan->local_copies = copies_in(kernel, views, LOCAL_BYTES, size);
        plan->shared_copies =
            yk_max(1, copies_in(kernel, views, limits->workspace_bytes / 32, MOST_COPIES));
    }
    if (has_arrays && limits->has_atomics)
        plan->local_bytes =
            yk_max(8, bytes_of_kind(kernel, views, YK_PARAM_ARRAY_REDUCTION, plan->local_copies));
    const int64_t waves = plan->local_copies > 0 || plan->runs_rows ? 1 : WAVES;
    const int64_t affordable =
        limits->workspace_bytes / yk_max(1, yk_item_bytes(kernel, views, limits->uses_atomics));
    plan->most_groups = yk_max(1, yk_min(affordable, waves * limits->resident_items) / size);
}

static int64_t copies_of(const yk_launch_plan *plan, const yk_param *param)
{
    if (param->kind == YK_PARAM_REDUCTION)
        return plan->groups * plan->blocks;
    return param->kind == YK_PARAM_ARRAY_REDUCTION && plan->shared_copies > 0
               ? plan->shared_copies
               : plan->groups * plan->shape.size;
}

/* Kernels count a start in elements, and a struct's size need not divide an alignment. */
static int64_t take(int64_t *end, const yk_param *param, int64_t bytes, int64_t alignment)
{
    const int64_t start = padded(*end, yk_type_size(param->type));
    *end = padded(start + bytes, alignment);
    return start;
}

void yk_workspace_lay_out(const yk_kernel *kernel, const yk_view *views, yk_launch_plan *plan)
{
    int64_t end = 0;
    plan->shared_copies = fitting(plan->groups, plan->shared_copies) * (plan->shared_copies > 0);
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (yk_param_is_private(param))
            plan->private_starts[index] = take(
                &end, param, copies_of(plan, param) * copy_bytes(&views[index], param), ALIGNMENT);
    }
    plan->results_start = end;
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (yk_param_reduces(param))
            plan->result_starts[index] =
                take(&end, param, plan->blocks * yk_view_bytes(&views[index], param),
                     YK_RESULT_ALIGNMENT);
    }
    plan->workspace_bytes = end;
}
