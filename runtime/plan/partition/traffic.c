#include "plan/partition/traffic.h"

#include "plan/memory/footprint.h"

#include <stdlib.h>
#include <string.h>

static yk_range first_slice(const yk_loop *loop, int axis)
{
    yk_box first = yk_range_numbers(&loop->range);
    first.axis[axis].end = 1;
    return yk_range_part(&loop->range, &first);
}

static void find_capacities(const yk_machine *machine, const yk_loop *loop, yk_history *history)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    const yk_range slice = first_slice(loop, history->info.axis);
    history->info.chunk_bytes = (double)yk_private_bytes(loop, &slice);
    const int64_t rows = history->key.flattened ? numbers.axis[1].end : 1;
    for (int worker = 0; worker < history->info.worker_count; worker++) {
        const int device = history->devices[worker];
        history->capacity[worker] =
            device < machine->core_count
                ? history->info.slices
                : rows * yk_slices_that_fit(loop, &numbers, history->info.axis,
                                            &machine->devices[device]);
    }
}

/* The axis of the operand's array along which the loop's slices lie, or -1. */
static int sliced_axis(const yk_loop *loop, const yk_operand *operand, int loop_axis)
{
    if (!yk_param_is_array(operand->param))
        return -1;
    const yk_range slice = first_slice(loop, loop_axis);
    const yk_box part = yk_access_written(&operand->access, &slice);
    const yk_box whole = yk_access_written(&operand->access, &loop->range);
    for (int axis = 0; axis < whole.rank; axis++)
        if (yk_span_length(part.axis[axis]) < yk_span_length(whole.axis[axis]))
            return axis;
    return -1;
}

static bool can_share_split(const yk_history *one, const yk_history *other)
{
    return one != other && one->key.scheduler == other->key.scheduler &&
           memcmp(one->key.device_bits, other->key.device_bits, sizeof one->key.device_bits) == 0 &&
           llabs(one->info.slices - other->info.slices) <= one->info.slices / 8;
}

static bool is_read_earlier(const yk_loop *loop, const yk_operand *operand)
{
    for (const yk_operand *earlier = loop->operands; earlier < operand; earlier++)
        if (earlier->array == operand->array && earlier->reads)
            return true;
    return false;
}

static double slice_bytes(const yk_loop *loop, const yk_operand *operand, int64_t slices)
{
    const yk_box box = yk_access_written(&operand->access, &loop->range);
    return (double)yk_array_info_bytes(&operand->access.array, &box) / (double)slices;
}

static void add_read(const yk_loop *loop, yk_operand *operand, int axis, yk_history *history)
{
    yk_loop_info *info = &history->info;
    const yk_authorship *author = &operand->array->author;
    const bool supplied = author->history && author->number >= history->first_command &&
                          author->axis == axis && can_share_split(history, author->history);
    operand->cause = supplied ? YK_FROM_SUPPLIER : YK_FOR_OWN_SLICES;
    if (is_read_earlier(loop, operand))
        return;
    const double bytes = slice_bytes(loop, operand, info->slices);
    info->slice_bytes_read += bytes;
    if (supplied)
        history->suppliers[info->supplier_count++] = (yk_supplier){author->history->state, bytes};
}

void yk_traffic_describe(const yk_planner *planner, yk_loop *loop, yk_history *history)
{
    yk_loop_info *info = &history->info;
    const bool has_split = !loop->options.is_task && history->key.scheduler->split;
    const bool moves_data = has_split && info->workers[info->worker_count - 1]->kind != YK_CPU;
    if (has_split)
        find_capacities(planner->machine, loop, history);
    info->slice_bytes_read = info->slice_bytes_written = 0;
    info->supplier_count = 0;
    const int count = loop->operand_count;
    int axes[YK_MAX_PARAMS];
    for (int index = 0; index < count; index++) {
        yk_operand *operand = &loop->operands[index];
        axes[index] = moves_data ? sliced_axis(loop, operand, info->axis) : -1;
        if (axes[index] >= 0 && operand->reads)
            add_read(loop, operand, axes[index], history);
    }
    history->first_command = planner->planned;
    for (int index = 0; index < count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!yk_param_writes(operand->param))
            continue;
        operand->array->author =
            (yk_authorship){axes[index] >= 0 ? history : NULL, axes[index], planner->planned};
        if (axes[index] >= 0)
            info->slice_bytes_written += slice_bytes(loop, operand, info->slices);
    }
}
