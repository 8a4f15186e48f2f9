#include "plan/tiling/tiling.h"

#include "base/numbers.h"
#include "builtin.h"
#include "plan/partition/reduction_blocks.h"

enum {
    /* Beyond this, memory's part of the time is too small to matter. */
    MOST_LOOPS = 32,
    MOST_ARRAYS = 64,
    /* Arrays that are not this many times too large mostly stay in the cache, and tiles only cost.
     */
    LEAST_EXCESS = 3,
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

/* Only `auto` leaves the split to Yoke. Each worker must have one chunk, on the host. */
static bool has_slabs_like(const yk_submission *one, const yk_submission *model)
{
    if (one->loop->options.is_task || one->history->key.scheduler != &yk_sched_auto ||
        one->history->info.axis != 0 || one->history->key.flattened ||
        one->split->count != model->split->count)
        return false;
    for (size_t index = 0; index < one->split->count; index++)
        if (one->split->items[index].memory != YK_HOST || one->split->items[index].continues ||
            one->split->items[index].device != model->split->items[index].device)
            return false;
    return true;
}

static bool add_loop(group *all, const yk_submission *submission, const yk_submission *model)
{
    const yk_loop *loop = submission->loop;
    if (!has_slabs_like(submission, model) || loop->range.step[0] != 1 || loop->has_function ||
        yk_loop_has_reduction_blocks(loop))
        return false;
    for (int index = 0; index < loop->operand_count; index++)
        if (loop->operands[index].array && !add_operand(all, loop, &loop->operands[index]))
            return false;
    const yk_span own = loop->range.box.axis[0];
    all->indices =
        (yk_span){yk_min(all->indices.begin, own.begin), yk_max(all->indices.end, own.end)};
    return true;
}

yk_tiling yk_tiling_find(const yk_submission *first, size_t count, int64_t cache_bytes)
{
    yk_tiling found = {.worker_count = (int)first->split->count};
    group all = {.indices = first->loop->range.box.axis[0]};
    for (size_t depth = 1; depth <= count && depth <= MOST_LOOPS; depth++) {
        if (!add_loop(&all, &first[depth - 1], first) || all.slice_bytes == 0)
            break;
        const int64_t slab = yk_ceil_div(yk_span_length(all.indices), found.worker_count),
                      room = cache_bytes / all.slice_bytes,
                      tile = yk_max(room / TILES_IN_CACHE, yk_ceil_div(slab, MOST_TILES));
        /* A tile's successor needs what lags behind it, at every depth. */
        if (yk_saturating_product((int64_t)depth + 1, all.reach) > room - tile)
            break;
        if (slab / LEAST_EXCESS > room)
            found = (yk_tiling){depth, found.worker_count,      all.indices,
                                tile,  yk_ceil_div(slab, tile), all.reach};
    }
    return found;
}

bool yk_tiling_may_pay(const yk_submission *submission, int64_t cache_bytes)
{
    group all = {.indices = submission->loop->range.box.axis[0]};
    return cache_bytes > 0 && add_loop(&all, submission, submission) && all.slice_bytes > 0 &&
           yk_span_length(all.indices) / (int64_t)submission->split->count / LEAST_EXCESS >
               cache_bytes / all.slice_bytes;
}

/* Neighbours go in opposite directions. So they start or end side by side, and neither has to leave
 * a part until the other arrives. */
yk_span yk_tiling_tile(const yk_tiling *tiling, int worker, int64_t tile, int64_t depth)
{
    const int64_t total = yk_span_length(tiling->indices),
                  slab = yk_ceil_div(total, tiling->worker_count),
                  begin = tiling->indices.begin + yk_min(total, worker * slab),
                  end = yk_min(begin + slab, tiling->indices.end), length = end - begin,
                  start = tile * tiling->tile - depth * tiling->skew;
    const yk_span part = {
        yk_clamp(start, 0, length),
        tile + 1 == tiling->tile_count ? length : yk_clamp(start + tiling->tile, 0, length)};
    return worker % 2 == 0 ? (yk_span){begin + part.begin, begin + part.end}
                           : (yk_span){end - part.end, end - part.begin};
}
