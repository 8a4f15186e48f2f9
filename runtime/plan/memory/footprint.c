#include "plan/memory/footprint.h"

#include "base/status.h"
#include "plan/memory/transfer.h"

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

static void add_needs(yk_footprint *needs, const yk_loop *loop, const yk_range *range)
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

yk_footprint yk_footprint_of(const yk_loop *loop, const yk_assignments *round, int memory)
{
    yk_footprint needs = {0};
    YK_EACH(const yk_assignment, assigned, *round) {
        const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
        if (assigned->memory == memory)
            add_needs(&needs, loop, &range);
    }
    return needs;
}

yk_footprint yk_footprint_of_part(const yk_loop *loop, const yk_box *numbers)
{
    const yk_range range = yk_range_part(&loop->range, numbers);
    yk_footprint needs = {0};
    add_needs(&needs, loop, &range);
    return needs;
}

typedef struct footprint {
    int64_t total, largest;
} footprint;

/* With `pieces`, a piece that is there already counts in full where it is larger than the need. */
static footprint footprint_with(const yk_footprint *needs, const yk_device *device,
                                yk_piece *const *pieces)
{
    const int64_t workspace = yk_saturating_product(needs->private_bytes, device->group_size);
    footprint bytes = {workspace, workspace};
    for (int slot = 0; slot < needs->count; slot++) {
        const int64_t size = yk_max(yk_array_piece_bytes(needs->arrays[slot], &needs->boxes[slot]),
                                    pieces && pieces[slot] ? pieces[slot]->bytes : 0);
        bytes.total = yk_saturating_sum(bytes.total, size);
        bytes.largest = yk_max(bytes.largest, size);
    }
    return bytes;
}

static footprint footprint_of(const yk_footprint *needs, const yk_device *device)
{
    return footprint_with(needs, device, NULL);
}

static bool fits(footprint bytes, const yk_device *device)
{
    return (uint64_t)bytes.total <= device->info.memory_bytes &&
           (uint64_t)bytes.largest <= device->largest_buffer;
}

int64_t yk_footprint_bytes(const yk_footprint *needs, const yk_device *device)
{
    return footprint_of(needs, device).total;
}

bool yk_footprint_fit(const yk_footprint *needs, const yk_device *device)
{
    return fits(footprint_of(needs, device), device);
}

int64_t yk_slices_that_fit(const yk_loop *loop, const yk_box *numbers, int axis,
                           const yk_device *device)
{
    yk_box part = *numbers;
    int64_t fitting = 0, too_many = yk_span_length(part.axis[axis]) + 1;
    for (int64_t count = too_many - 1; count > fitting; count = (fitting + too_many) / 2) {
        part.axis[axis].begin = part.axis[axis].end - count;
        const yk_footprint needs = yk_footprint_of_part(loop, &part);
        *(yk_footprint_fit(&needs, device) ? &fitting : &too_many) = count;
    }
    return fitting;
}

yk_status yk_footprint_check(const yk_footprint *needs, const yk_device *device)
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

/* What the device's chunks would need if they were as large as their outlooks. */
static yk_footprint foresee(const yk_loop *loop, const yk_assignments *round, int axis, int memory,
                            const yk_footprint *needs)
{
    yk_footprint ahead = *needs;
    YK_EACH(const yk_assignment, assigned, *round) {
        if (assigned->memory != memory || assigned->alone)
            continue;
        yk_box numbers = assigned->chunk.box;
        numbers.axis[axis] = assigned->chunk.outlook;
        const yk_box all = yk_range_numbers(&loop->range);
        numbers = yk_box_intersection(&numbers, &all);
        if (yk_box_is_empty(&numbers))
            continue;
        const yk_range range = yk_range_part(&loop->range, &numbers);
        add_needs(&ahead, loop, &range);
    }
    /* An access function's box for an outlook has not been checked. */
    for (int slot = 0; slot < needs->count; slot++) {
        const yk_box reach = yk_array_reach(&needs->arrays[slot]->info);
        ahead.boxes[slot] = yk_box_intersection(&reach, &ahead.boxes[slot]);
    }
    ahead.count = needs->count;
    ahead.private_bytes = needs->private_bytes;
    return ahead;
}

/* Slack lets the split shift without a new piece. Pieces only grow, so they settle. */
static yk_box roomy_box(const yk_array *array, const yk_piece *piece, yk_box box,
                        const yk_device *device)
{
    /* A GPU stalls for every allocation, so an array that it hardly feels gets room for all of
     * itself. */
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    if ((uint64_t)yk_array_piece_bytes(array, &whole) <= device->info.memory_bytes / 128)
        box = yk_box_hull(&box, &whole);
    for (int axis = 0; axis < box.rank; axis++) {
        yk_span *span = &box.axis[axis];
        const int64_t slack = yk_max(2, yk_span_length(*span) / 8);
        span->begin = yk_min(span->begin, yk_max(0, span->begin - slack));
        span->end = yk_max(span->end, yk_min(array->info.shape.extent[axis], span->end + slack));
    }
    return piece ? yk_box_hull(&piece->view.box, &box) : box;
}

static bool serves(const yk_piece *piece, const yk_box *need)
{
    return piece && yk_box_contains(&piece->view.box, need);
}

static yk_status grow(yk_batch *batch, yk_array *array, int memory, const yk_box *box,
                      const yk_device *device)
{
    /* Growing takes the old piece and the new one at once. */
    if (2 * (uint64_t)yk_array_piece_bytes(array, box) > device->info.memory_bytes)
        YK_TRY(yk_plan_drop_piece(batch, array, memory, true));
    return yk_plan_grow_piece(batch, array, memory, box);
}

/* Parts that run in turn share their pieces' memory, so none is allocated while another is held. */
static yk_status squeeze(yk_batch *batch, yk_array *array, int memory, const yk_box *need,
                         bool may_keep_larger)
{
    const yk_piece *piece = array->pieces[memory];
    const int64_t bytes = yk_array_piece_bytes(array, need);
    if (piece && (piece->bytes == bytes || (piece->bytes > bytes && may_keep_larger)))
        return serves(piece, need) ? YK_OK : yk_plan_reuse_piece(batch, array, memory, need);
    YK_TRY(yk_plan_drop_piece(batch, array, memory, true));
    return yk_plan_grow_piece(batch, array, memory, need);
}

yk_status yk_plan_room(yk_batch *batch, const yk_loop *loop, const yk_assignments *round, int axis,
                       int memory)
{
    const yk_machine *machine = batch->planner->machine;
    const yk_device *device = &machine->devices[yk_device_of(machine, memory)];
    const yk_footprint needs = yk_footprint_of(loop, round, memory);
    yk_footprint roomy = foresee(loop, round, axis, memory, &needs);
    yk_piece *pieces[YK_MAX_PARAMS];
    for (int slot = 0; slot < needs.count; slot++) {
        pieces[slot] = needs.arrays[slot]->pieces[memory];
        roomy.boxes[slot] =
            serves(pieces[slot], &needs.boxes[slot])
                ? needs.boxes[slot]
                : roomy_box(needs.arrays[slot], pieces[slot], roomy.boxes[slot], device);
    }
    const bool tight = !fits(footprint_with(&roomy, device, pieces), device);
    const bool may_keep_larger = tight && fits(footprint_with(&needs, device, pieces), device);
    for (int slot = 0; slot < needs.count; slot++)
        if (tight)
            YK_TRY(squeeze(batch, needs.arrays[slot], memory, &needs.boxes[slot], may_keep_larger));
        else if (!serves(pieces[slot], &needs.boxes[slot]))
            YK_TRY(grow(batch, needs.arrays[slot], memory, &roomy.boxes[slot], device));
    return YK_OK;
}
