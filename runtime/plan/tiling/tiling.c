#include "plan/tiling/tiling.h"

#include "base/numbers.h"

#include <string.h>

enum {
    /* Beyond this, memory's part of the time is too small to matter. */
    MOST_LOOPS = 32,
    MOST_ARRAYS = 64,
    /* Smaller tiles run no faster, and take longer to plan. */
    TILES_IN_CACHE = 4,
    MOST_TILES = 1024
};

typedef struct group {
    const yk_array *arrays[MOST_ARRAYS];
    bool written[MOST_ARRAYS], read_whole[MOST_ARRAYS];
    int array_count;
    int64_t slice_bytes; /* of all the arrays, for one index */
    int64_t reach;       /* the furthest that an iteration looks along the axis */
    yk_span indices;
} group;

static const yk_axis *following_axis(const yk_operand *operand)
{
    const yk_access *access = &operand->access;
    for (int axis = 0; axis < access->array.shape.rank; axis++)
        if (access->axis[axis].kind == YK_AXIS_FOLLOW && access->axis[axis].loop_axis == 0)
            return &access->axis[axis];
    return NULL;
}

static int64_t slice_bytes_of(const yk_loop *loop, const yk_operand *operand)
{
    yk_range slice = loop->range;
    slice.box.axis[0].end = slice.box.axis[0].begin + 1;
    const yk_box box = yk_access_written(&operand->access, &slice);
    return yk_array_info_bytes(&operand->access.array, &box);
}

static int slot_of(group *all, const yk_loop *loop, const yk_operand *operand)
{
    int slot = 0;
    while (slot < all->array_count && all->arrays[slot] != operand->array)
        slot++;
    if (slot == all->array_count && slot < MOST_ARRAYS) {
        all->arrays[all->array_count++] = operand->array;
        if (following_axis(operand))
            all->slice_bytes = yk_saturating_sum(all->slice_bytes, slice_bytes_of(loop, operand));
    }
    return slot;
}

/* An array that one loop writes and every iteration of another reads is a barrier between them. */
static bool add_operand(group *all, const yk_loop *loop, const yk_operand *operand)
{
    const int slot = slot_of(all, loop, operand);
    const yk_axis *axis = following_axis(operand);
    if (slot == MOST_ARRAYS || operand->param->kind == YK_PARAM_ARRAY_REDUCTION ||
        (axis && (axis->scale != 1 || axis->divisor != 1)))
        return false;
    all->written[slot] |= yk_param_writes(operand->param) || yk_param_reduces(operand->param);
    all->read_whole[slot] |= !axis && operand->reads;
    if (axis)
        all->reach = yk_max(all->reach,
                            yk_max(axis->halo_before - axis->low, axis->high + axis->halo_after));
    return !(all->written[slot] && all->read_whole[slot]);
}

static bool add_loop(group *all, const yk_recorded *recorded, const yk_history *model)
{
    const yk_loop *loop = recorded->loop;
    if (loop->options.is_task || yk_box_is_empty(&loop->range.box) || loop->range.step[0] != 1 ||
        recorded->history->info.axis != 0 ||
        memcmp(recorded->history->key.device_bits, model->key.device_bits,
               sizeof model->key.device_bits) != 0)
        return false;
    for (int index = 0; index < loop->operand_count; index++)
        if (loop->operands[index].array && !add_operand(all, loop, &loop->operands[index]))
            return false;
    const yk_span own = loop->range.box.axis[0];
    all->indices =
        (yk_span){yk_min(all->indices.begin, own.begin), yk_max(all->indices.end, own.end)};
    return true;
}

yk_sweeps yk_sweeps_find(const yk_recorded *recorded, size_t count, int64_t cache_bytes)
{
    yk_sweeps found = {.worker_count = recorded->history->info.worker_count};
    group all = {.indices = recorded->loop->range.box.axis[0]};
    for (size_t depth = 1; depth <= count && depth <= MOST_LOOPS; depth++) {
        if (!add_loop(&all, &recorded[depth - 1], recorded->history) || all.slice_bytes == 0)
            break;
        const int64_t slab = yk_ceil_div(yk_span_length(all.indices), found.worker_count),
                      room = cache_bytes / all.slice_bytes,
                      tile = yk_max(room / TILES_IN_CACHE, yk_ceil_div(slab, MOST_TILES));
        /* A tile's successor needs what lags behind it, at every depth. */
        if (yk_saturating_product((int64_t)depth + 1, all.reach) > room - tile)
            break;
        if (slab > room)
            found = (yk_sweeps){depth, found.worker_count,      all.indices,
                                tile,  yk_ceil_div(slab, tile), all.reach};
    }
    return found;
}

/* Neighbours go in opposite directions. So they start or end side by side, and neither has to leave
 * a part until the other arrives. */
yk_span yk_sweeps_tile(const yk_sweeps *sweeps, int worker, int64_t tile, int64_t depth)
{
    const int64_t total = yk_span_length(sweeps->indices),
                  slab = yk_ceil_div(total, sweeps->worker_count),
                  begin = sweeps->indices.begin + yk_min(total, worker * slab),
                  end = yk_min(begin + slab, sweeps->indices.end), length = end - begin,
                  start = tile * sweeps->tile - depth * sweeps->skew;
    const yk_span part = {
        yk_clamp(start, 0, length),
        tile + 1 == sweeps->tile_count ? length : yk_clamp(start + sweeps->tile, 0, length)};
    return worker % 2 == 0 ? (yk_span){begin + part.begin, begin + part.end}
                           : (yk_span){end - part.end, end - part.begin};
}
