#include "plan/distributed/interior.h"

#include "plan/partition/reduction_blocks.h"

enum {
    THICKEST_BOUNDARY = 32,
    /* A boundary at the rows' ends is at least this wide, so that it vectorises and fills cache
     * lines. */
    NARROWEST_COLUMN = 16,
    /* With fewer iterations, the boundary's extra commands take longer than a message does. */
    LEAST_ITERATIONS = 1 << 15
};

static bool reads_only_owned(const yk_share *share, const yk_operand *operand, int loop_axis,
                             int64_t number)
{
    const yk_distributed_array *distributed = operand->array->distributed;
    const yk_box owned = yk_distribution_block(&distributed->distribution, distributed->rank);
    yk_box numbers = yk_range_numbers(&share->range);
    numbers.axis[loop_axis] = (yk_span){number, number + 1};
    const yk_range slice = yk_range_part(&share->range, &numbers);
    const yk_box read = yk_operand_hull(operand, &slice);
    for (int axis = 0; axis < read.rank; axis++) {
        const yk_axis *map = &operand->access.axis[axis];
        if (map->kind == YK_AXIS_FOLLOW && map->loop_axis == loop_axis &&
            distributed->distribution.grid.extent[axis] > 1 &&
            (read.axis[axis].begin < owned.axis[axis].begin ||
             read.axis[axis].end > owned.axis[axis].end))
            return false;
    }
    return true;
}

/* Returns false if the boundary is too thick to come from a halo. */
static bool peel(const yk_share *share, const yk_operand *operand, yk_box *interior)
{
    for (int axis = 0; axis < interior->rank; axis++) {
        yk_span *span = &interior->axis[axis];
        int peeled = 0;
        for (; span->begin < span->end && !reads_only_owned(share, operand, axis, span->begin);
             span->begin++)
            if (++peeled > THICKEST_BOUNDARY)
                return false;
        for (; span->begin < span->end && !reads_only_owned(share, operand, axis, span->end - 1);
             span->end--)
            if (++peeled > 2 * THICKEST_BOUNDARY)
                return false;
    }
    return true;
}

static void widen_columns(const yk_box *all, yk_box *interior)
{
    const int64_t length = all->axis[all->rank - 1].end;
    yk_span *row = &interior->axis[all->rank - 1];
    if (all->rank == 1 || length < 4 * NARROWEST_COLUMN)
        return;
    row->begin = row->begin > 0 ? yk_max(row->begin, NARROWEST_COLUMN) : 0;
    row->end = row->end < length ? yk_min(row->end, length - NARROWEST_COLUMN) : length;
}

yk_box yk_interior_of(const yk_share *share, uint64_t awaiting)
{
    const yk_loop *loop = share->loop;
    const yk_box all = yk_range_numbers(&share->range), none = {.rank = all.rank};
    const bool automatic = share->ranks->overlap == YK_OVERLAP_AUTO;
    if (!awaiting || share->ranks->overlap == YK_OVERLAP_OFF || loop->options.is_task ||
        yk_loop_has_reduction_blocks(loop) || (automatic && yk_box_volume(&all) < LEAST_ITERATIONS))
        return none;
    yk_box interior = all;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        /* An access function has been checked for whole chunks, not for parts of chunks. */
        if (operand->access.function || operand->is_indexed || operand->is_shared ||
            (awaiting >> index & 1 && !peel(share, operand, &interior)))
            return none;
    }
    widen_columns(&all, &interior);
    return automatic && yk_box_volume(&interior) < yk_box_volume(&all) / 2 ? none : interior;
}
