#include "device/launch.h"

#include "device/host_memory.h"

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

yk_launch yk_launch_make(const yk_loop *loop, const yk_range *range, const yk_view *views)
{
    yk_launch launch = {.range = range->box, .views = views, .aliased = loop->variant & YK_ALIASED};
    memcpy(launch.step, range->step, sizeof launch.step);
    return launch;
}

yk_status yk_launch_call(yk_version_function version, const yk_launch *launch)
{
    yk_fail(YK_OK, "it gave no reason");
    in_progress = true;
    const yk_status status = version(launch);
    in_progress = false;
    return status;
}

bool yk_launch_in_progress(void)
{
    return in_progress;
}
