#include "device/launch.h"

#include "device/host_memory.h"

#include <string.h>

void yk_launch_views(const yk_run *run, yk_view *views)
{
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        const yk_view *placed = &run->places[index].view;
        if (operand->param->kind == YK_PARAM_VALUE) {
            const void *value = &operand->value;
            if (placed->data)
                value = (char *)placed->data +
                        yk_view_position(placed, &placed->box) * yk_type_size(operand->param->type);
            views[index] = (yk_view){.data = (void *)value, .stride = {1}, .box = YK_BOX({0, 1})};
        } else if (operand->param->kind == YK_PARAM_SCRATCH) {
            views[index] = (yk_view){.stride = {1}, .box = YK_BOX({0, operand->scratch_count})};
        } else {
            views[index] = *placed;
        }
        if (yk_param_reduces(operand->param))
            yk_host_fill(placed, operand->param);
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
    return version(launch);
}
