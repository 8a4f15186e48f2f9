#include "plan/partition/traffic.h"

#include "nominal.h"
#include "plan/memory/footprint.h"
#include "plan/memory/row_choice.h"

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
    if (operand->is_indexed)
        return 0;
    const yk_range slice = first_slice(loop, loop_axis);
    const yk_box part = yk_access_written(&operand->access, &slice);
    const yk_box whole = yk_access_written(&operand->access, &loop->range);
    for (int axis = 0; axis < whole.rank; axis++)
        if (yk_span_length(part.axis[axis]) < yk_span_length(whole.axis[axis]))
            return axis;
    return -1;
}

/* Whether a slice's rows lie all over the array, and not where the slice lies in the range. */
static bool is_scattered(const yk_loop *loop, const yk_operand *operand, int loop_axis)
{
    if (!operand->is_indexed)
        return false;
    const yk_range slice = first_slice(loop, loop_axis);
    const yk_span part = yk_access_written(&operand->access, &slice).axis[0],
                  whole = yk_access_written(&operand->access, &loop->range).axis[0];
    return part.end - whole.begin > yk_span_length(whole) / 2;
}

/* The loop that has written the array since this loop's last pass, if the two are scheduled alike.
 */
static const yk_history *supplier_of(const yk_history *history, const yk_array *array)
{
    const yk_history *other = array->author.history;
    return other && other != history && array->author.number >= history->first_command &&
                   other->key.scheduler == history->key.scheduler &&
                   memcmp(other->key.device_bits, history->key.device_bits,
                          sizeof other->key.device_bits) == 0
               ? other
               : NULL;
}

static bool can_share_split(const yk_history *one, const yk_history *other)
{
    return llabs(one->info.slices - other->info.slices) <= one->info.slices / 8;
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
    return yk_named_bytes(loop, operand, &loop->range) / (double)slices;
}

static double halo_bytes(const yk_loop *loop, const yk_operand *operand, int loop_axis)
{
    if (operand->access.function || !yk_access_has_halo(&operand->access))
        return 0;
    const yk_range slice = first_slice(loop, loop_axis);
    const yk_box own = yk_access_written(&operand->access, &slice),
                 read = yk_operand_hull(operand, &slice);
    return (double)(yk_array_info_bytes(&operand->access.array, &read) -
                    yk_array_info_bytes(&operand->access.array, &own));
}

/* `axis` is the array's, as sliced_axis gives it. */
static void add_read(const yk_loop *loop, yk_operand *operand, int axis, bool has_gpu,
                     yk_history *history)
{
    yk_loop_info *info = &history->info;
    const yk_history *supplier = supplier_of(history, operand->array);
    const bool by_slice = axis >= 0 && supplier && operand->array->author.axis == axis &&
                          can_share_split(history, supplier) &&
                          !is_scattered(loop, operand, info->axis);
    const bool across = has_gpu && supplier && !by_slice;
    if (axis < 0 && !across)
        return;
    operand->cause = by_slice || across ? YK_FROM_SUPPLIER : YK_FOR_OWN_SLICES;
    if (has_gpu && axis >= 0)
        info->halo_bytes += halo_bytes(loop, operand, info->axis);
    if (is_read_earlier(loop, operand))
        return;
    const double bytes = slice_bytes(loop, operand, info->slices);
    info->slice_bytes_read += axis >= 0 ? bytes : 0;
    if (by_slice)
        history->suppliers[info->supplier_count++] = (yk_supplier){supplier->state, bytes};
    if (across)
        history->cross_suppliers[info->cross_supplier_count++] = (yk_cross_supplier){
            supplier->state, fmin(bytes * (double)info->slices, supplier->written_bytes), axis < 0};
}

static void note_write(const yk_planner *planner, const yk_loop *loop, const yk_operand *operand,
                       int axis, yk_history *history)
{
    const double bytes = slice_bytes(loop, operand, history->info.slices);
    operand->array->author = (yk_authorship){
        history, is_scattered(loop, operand, history->info.axis) ? -1 : axis, planner->planned, 0};
    history->info.slice_bytes_written += axis >= 0 ? bytes : 0;
    history->written_bytes = fmax(history->written_bytes, bytes * (double)history->info.slices);
}

void yk_traffic_describe(const yk_planner *planner, yk_loop *loop, yk_history *history)
{
    yk_loop_info *info = &history->info;
    const bool has_split = !loop->options.is_task && history->key.scheduler->split;
    const bool moves_data = has_split && info->workers[info->worker_count - 1]->kind != YK_CPU;
    const bool has_gpu = moves_data && yk_count_gpus(info->workers, info->worker_count) > 0;
    if (has_split)
        find_capacities(planner->machine, loop, history);
    info->slice_bytes_read = info->slice_bytes_written = info->halo_bytes = 0;
    info->supplier_count = info->cross_supplier_count = 0;
    history->written_bytes = 0;
    const int count = loop->operand_count;
    int axes[YK_MAX_PARAMS];
    for (int index = 0; index < count; index++) {
        yk_operand *operand = &loop->operands[index];
        axes[index] = moves_data ? sliced_axis(loop, operand, info->axis) : -1;
        if (moves_data && operand->array && operand->reads)
            add_read(loop, operand, axes[index], has_gpu, history);
    }
    history->first_command = planner->planned;
    for (int index = 0; index < count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!operand->array || !yk_param_writes(operand->param))
            continue;
        if (moves_data)
            note_write(planner, loop, operand, axes[index], history);
        else
            operand->array->author = (yk_authorship){NULL, -1, planner->planned, 0};
    }
}

void yk_traffic_note_chunks(const yk_machine *machine, const yk_loop *loop,
                            const yk_history *history)
{
    if (yk_memory_count(machine) == 1)
        return;
    int64_t iterations[YK_MAX_MEMORIES] = {0}, most = 0;
    uint32_t memories = 0;
    YK_EACH(const yk_assignment, each, history->current) {
        const uint32_t own = yk_assignment_memories(machine, each);
        int64_t *sum = &iterations[__builtin_ctz(own)];
        *sum += yk_box_volume(&each->chunk.box);
        memories = *sum > most ? own : memories;
        most = yk_max(most, *sum);
    }
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        if (yk_param_writes(each->param))
            each->array->author.memories = memories;
}
