#include "plan/memory/footprint.h"

#include "base/status.h"
#include "model/float_sum.h"

#include <inttypes.h>

static void add_copy(yk_private_storage *storage, const yk_loop *loop, const yk_operand *operand,
                     const yk_box *box)
{
    const yk_param *param = operand->param;
    storage->own += operand->scratch_count * yk_type_size(param->type);
    if (!yk_param_reduces(param))
        return;
    const bool is_sharable = param->kind == YK_PARAM_ARRAY_REDUCTION &&
                             !loop->options.reproducible &&
                             yk_kernel_suits_atomics(&loop->kernel->source);
    *(is_sharable ? &storage->sharable : &storage->own) +=
        yk_array_info_bytes(&operand->access.array, box) * yk_private_widening(param);
}

static yk_private_storage storage_of(const yk_loop *loop, const yk_range *range)
{
    yk_private_storage storage = {0};
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        const yk_box box =
            yk_param_reduces(operand->param) ? yk_operand_hull(operand, range) : (yk_box){0};
        add_copy(&storage, loop, operand, &box);
    }
    return storage;
}

int64_t yk_private_bytes(const yk_loop *loop, const yk_range *range)
{
    const yk_private_storage storage = storage_of(loop, range);
    return storage.own + storage.sharable;
}

/* With atomics, there is one shared copy and the result. */
int64_t yk_workspace_bytes(const yk_footprint *needs, const yk_device *device)
{
    return yk_saturating_sum(yk_saturating_product(needs->storage.own, device->group_size),
                             yk_saturating_product(needs->storage.sharable,
                                                   device->has_atomics ? 2 : device->group_size));
}

static void add_box(yk_footprint *needs, const yk_loop *loop, yk_array *array, yk_box box)
{
    if (yk_box_is_empty(&box))
        return;
    for (int slot = needs->count; slot-- > 0;)
        if (needs->arrays[slot] == array &&
            (!loop->options.is_task || yk_box_overlaps(&needs->boxes[slot], &box))) {
            box = yk_box_hull(&needs->boxes[slot], &box);
            needs->arrays[slot] = needs->arrays[--needs->count];
            needs->boxes[slot] = needs->boxes[needs->count];
            slot = needs->count; /* the larger box may meet others */
        }
    needs->arrays[needs->count] = array;
    needs->boxes[needs->count++] = box;
}

static void add_needs(yk_footprint *needs, const yk_loop *loop, const yk_range *range)
{
    const yk_private_storage storage = storage_of(loop, range);
    needs->storage.own = yk_max(needs->storage.own, storage.own);
    needs->storage.sharable = yk_max(needs->storage.sharable, storage.sharable);
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (yk_param_is_array(operand->param))
            add_box(needs, loop, operand->array, yk_operand_hull(operand, range));
    }
}

void yk_footprint_of_run(const yk_run *run, yk_footprint *needs)
{
    needs->count = 0;
    needs->storage = (yk_private_storage){0};
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        const yk_box *box = &run->places[index].view.box;
        const bool reduces = yk_param_reduces(operand->param);
        const bool is_updated = yk_run_updates(run, index);
        if (!is_updated)
            add_copy(&needs->storage, run->loop, operand, box);
        if (yk_param_is_array(operand->param) || is_updated ||
            (reduces && run->finishes_reductions))
            add_box(needs, run->loop, operand->array, *box);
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

static footprint footprint_of(const yk_footprint *needs, const yk_device *device)
{
    const int64_t workspace = yk_workspace_bytes(needs, device);
    footprint bytes = {workspace, workspace};
    for (int slot = 0; slot < needs->count; slot++) {
        const int64_t size = yk_array_allocation_bytes(needs->arrays[slot], &needs->boxes[slot]);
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
