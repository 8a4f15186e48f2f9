#include "backend/launch.h"

#include "backend/cpu/host_memory.h"
#include "base/status.h"

#include <math.h>
#include <string.h>

static _Thread_local bool in_progress;

static yk_view view_of_value(const yk_operand *operand, const yk_view *scalar)
{
    const void *value = &operand->value;
    if (scalar->data)
        value = (char *)scalar->data +
                yk_view_position(scalar, &scalar->box) * yk_type_size(operand->param->type);
    return (yk_view){.data = (void *)value, .stride = {1}, .box = YK_BOX({0, 1})};
}

static void move_corner_to_origin(yk_view *view)
{
    view->offset = yk_view_position(view, &view->box);
    for (int axis = 0; axis < view->box.rank; axis++)
        view->box.axis[axis] = (yk_span){0, yk_span_length(view->box.axis[axis])};
}

void yk_launch_complete_views(const yk_loop *loop, yk_view *views)
{
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (operand->param->kind == YK_PARAM_VALUE)
            views[index] = view_of_value(operand, &views[index]);
        if (operand->param->kind == YK_PARAM_SCRATCH)
            views[index] = (yk_view){.stride = {1}, .box = YK_BOX({0, operand->scratch_count})};
        if (yk_param_reduces(operand->param))
            yk_host_fill(&views[index], operand->param);
        if (operand->access.flags & YK_RELATIVE)
            move_corner_to_origin(&views[index]);
    }
}

void yk_launch_restore_indices(const yk_loop *loop, yk_view *views)
{
    for (int index = 0; loop->on_blocks && index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (operand->param->kind != YK_PARAM_VALUE && !(operand->access.flags & YK_RELATIVE))
            views[index] = yk_view_shifted(&views[index], operand->access.origin);
    }
}

yk_launch yk_launch_make(const yk_loop *loop, const yk_range *range, const yk_view *views)
{
    yk_launch launch = {.range = range->box, .views = views, .aliased = loop->variant & YK_ALIASED};
    memcpy(launch.step, range->step, sizeof launch.step);
    return launch;
}

bool yk_launch_is_plain(const yk_run *run)
{
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_param *param = run->loop->operands[index].param;
        if (param->kind == YK_PARAM_SCRATCH || yk_param_reduces(param))
            return false;
    }
    return !run->crosses_period;
}

static double traffic_of(const yk_param *param, const yk_view *view)
{
    const double passes = param->kind == YK_PARAM_INOUT ? 2 : 1;
    return passes * (double)yk_box_volume(&view->box) * (double)yk_type_size(param->type);
}

yk_cost yk_launch_cost(const yk_run *run)
{
    const yk_loop *loop = run->loop;
    const yk_box numbers = yk_range_numbers(&run->range);
    yk_cost cost = {loop->kernel->flop * (double)yk_box_volume(&numbers), 0, INFINITY};
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        views[index] = (yk_view){.box = run->places[index].view.box};
        if (operand->param->kind == YK_PARAM_VALUE)
            views[index] = view_of_value(operand, &run->places[index].view);
        if (yk_param_is_array(operand->param))
            cost.bytes += traffic_of(operand->param, &views[index]);
    }
    const yk_launch launch = yk_launch_make(loop, &run->range, views);
    if (loop->kernel->cost)
        loop->kernel->cost(&launch, &cost);
    /* These also turn NaN into a number. */
    cost = (yk_cost){fmax(cost.flop, 0), fmax(cost.bytes, 0), fmax(cost.threads, 1)};
    return cost;
}

yk_status yk_launch_call(yk_version_function version, const yk_launch *launch)
{
    YK_EXPECT_NO_REASON();
    in_progress = true;
    const yk_status status = version(launch);
    in_progress = false;
    return status;
}

bool yk_launch_in_progress(void)
{
    return in_progress;
}
