#include "plan/room.h"

#include "base/status.h"
#include "plan/transfer.h"

#include <inttypes.h>

int64_t yk_private_bytes(const yk_loop *loop, const yk_range *range)
{
    int64_t bytes = 0;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        bytes += operand->scratch_count * yk_type_size(operand->param->type);
        if (yk_param_reduces(operand->param)) {
            const yk_box box = yk_operand_hull(operand, range);
            bytes += yk_array_info_bytes(&operand->access.array, &box);
        }
    }
    return bytes;
}

static void add_needs(yk_needs *needs, const yk_loop *loop, const yk_range *range)
{
    needs->private_bytes = yk_max(needs->private_bytes, yk_private_bytes(loop, range));
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!yk_param_is_array(operand->param))
            continue;
        const yk_box box = yk_operand_hull(operand, range);
        if (yk_box_is_empty(&box))
            continue;
        int slot = 0;
        while (slot < needs->count && needs->arrays[slot] != operand->array)
            slot++;
        needs->boxes[slot] = slot < needs->count ? yk_box_hull(&needs->boxes[slot], &box) : box;
        needs->arrays[slot] = operand->array;
        needs->count += slot == needs->count;
    }
}

yk_needs yk_needs_of(const yk_loop *loop, const yk_assignments *round, int memory)
{
    yk_needs needs = {0};
    YK_EACH(const yk_assignment, assigned, *round) {
        const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
        if (assigned->memory == memory)
            add_needs(&needs, loop, &range);
    }
    return needs;
}

typedef struct footprint {
    int64_t total, largest;
} footprint;

static footprint footprint_of(const yk_needs *needs, const yk_device *device)
{
    const int64_t workspace = yk_saturating_product(needs->private_bytes, device->group_size);
    footprint bytes = {workspace, workspace};
    for (int slot = 0; slot < needs->count; slot++) {
        const int64_t size = yk_array_piece_bytes(needs->arrays[slot], &needs->boxes[slot]);
        bytes.total = yk_saturating_sum(bytes.total, size);
        bytes.largest = yk_max(bytes.largest, size);
    }
    return bytes;
}

static bool fits(footprint bytes, const yk_device *device)
{
    return (uint64_t)bytes.total <= device->info.memory_bytes &&
           (uint64_t)bytes.largest <= device->largest_buffer;
}

yk_status yk_needs_check(const yk_needs *needs, const yk_device *device)
{
    const footprint bytes = footprint_of(needs, device);
    if (fits(bytes, device))
        return YK_OK;
    return YK_FAIL(YK_ERROR_MEMORY,
                   "%s would need %" PRId64 " bytes, %" PRId64
                   " of them in one buffer, but has %" PRIu64 " and allows %" PRIu64 " in one",
                   device->name, bytes.total, bytes.largest, device->info.memory_bytes,
                   device->largest_buffer);
}

/* Slack lets the split shift without a new piece. Pieces only grow, so they settle. */
static yk_box roomy_box(const yk_array *array, const yk_piece *piece, const yk_box *need)
{
    if (piece && yk_box_contains(&piece->view.box, need))
        return piece->view.box;
    yk_box box = *need;
    for (int axis = 0; axis < box.rank; axis++) {
        yk_span *span = &box.axis[axis];
        const int64_t slack = yk_max(2, yk_span_length(*span) / 8);
        span->begin = yk_min(span->begin, yk_max(0, span->begin - slack));
        span->end = yk_max(span->end, yk_min(array->info.shape.extent[axis], span->end + slack));
    }
    return piece ? yk_box_hull(&piece->view.box, &box) : box;
}

static bool has_piece(const yk_array *array, int memory, const yk_box *box)
{
    return array->pieces[memory] && yk_box_equal(&array->pieces[memory]->view.box, box);
}

yk_status yk_plan_room(yk_batch *batch, const yk_needs *needs, int memory)
{
    const yk_machine *machine = batch->planner->machine;
    const yk_device *device = &machine->devices[yk_device_of(machine, memory)];
    yk_needs roomy = *needs;
    for (int slot = 0; slot < needs->count; slot++)
        roomy.boxes[slot] = roomy_box(needs->arrays[slot], needs->arrays[slot]->pieces[memory],
                                      &needs->boxes[slot]);
    const bool tight = !fits(footprint_of(&roomy, device), device);

    for (int slot = 0; slot < needs->count; slot++) {
        yk_array *array = needs->arrays[slot];
        const yk_box *box = tight ? &needs->boxes[slot] : &roomy.boxes[slot];
        if (has_piece(array, memory, box))
            continue;
        /* Growing takes the old piece and the new one at once. */
        if (tight || 2 * (uint64_t)yk_array_piece_bytes(array, box) > device->info.memory_bytes)
            YK_TRY(yk_plan_drop_piece(batch, array, memory, true));
        YK_TRY(yk_plan_grow_piece(batch, array, memory, box));
    }
    return YK_OK;
}
