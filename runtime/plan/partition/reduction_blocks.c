#include "plan/partition/reduction_blocks.h"

#include "base/invariant.h"

/* Changing these changes users' reproducible results. More blocks would balance more workers, but
 * each costs a launch. */
enum {
    MOST_BLOCKS = 256,
    MOST_PARTIAL_BYTES = 64 << 20
};

static int64_t affordable_blocks(const yk_loop *loop)
{
    int64_t bytes = 1;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!yk_param_reduces(operand->param))
            continue;
        const yk_box target = yk_access_written(&operand->access, &loop->range);
        bytes = yk_saturating_sum(bytes, yk_array_info_bytes(&operand->access.array, &target));
    }
    return yk_clamp(MOST_PARTIAL_BYTES / bytes, 1, MOST_BLOCKS);
}

/* The slowest axes are cut first, so that rows stay whole. */
static yk_shape block_size(const yk_loop *loop)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    yk_shape size = {.rank = numbers.rank};
    int64_t blocks = yk_loop_has_reduction_blocks(loop) ? affordable_blocks(loop) : 1;
    for (int axis = 0; axis < numbers.rank; axis++) {
        const int64_t count = yk_max(1, numbers.axis[axis].end);
        size.extent[axis] = yk_ceil_div(count, blocks);
        blocks /= yk_ceil_div(count, size.extent[axis]);
    }
    return size;
}

int yk_reduction_blocks_finest_axis(const yk_loop *loop)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    const yk_box cells = yk_reduction_blocks_of(loop, &numbers).cells;
    int finest = 0;
    for (int axis = 1; axis < cells.rank; axis++)
        if (cells.axis[axis].end > cells.axis[finest].end)
            finest = axis;
    return finest;
}

yk_box yk_reduction_blocks_snap(const yk_loop *loop, const yk_box *box)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    const yk_shape size = block_size(loop);
    yk_box snapped = *box;
    for (int axis = 0; axis < box->rank; axis++) {
        const int64_t step = size.extent[axis], end = numbers.axis[axis].end;
        YK_INVARIANT(step > 0);
        snapped.axis[axis] = (yk_span){yk_min(end, yk_ceil_div(box->axis[axis].begin, step) * step),
                                       yk_min(end, yk_ceil_div(box->axis[axis].end, step) * step)};
    }
    return snapped;
}

yk_reduction_block yk_reduction_blocks_of(const yk_loop *loop, const yk_box *box)
{
    yk_reduction_block block = {.whole = *box, .cells.rank = box->rank, .size = block_size(loop)};
    YK_INVARIANT(block.size.rank == box->rank);
    for (int axis = 0; axis < box->rank; axis++)
        block.cells.axis[axis] =
            (yk_span){box->axis[axis].begin / block.size.extent[axis],
                      yk_ceil_div(box->axis[axis].end, block.size.extent[axis])};
    return block;
}

bool yk_reduction_block_next(yk_reduction_block *block)
{
    if (block->next >= yk_box_volume(&block->cells))
        return false;
    int64_t number = block->next++;
    yk_box cell = block->cells;
    for (int axis = cell.rank - 1; axis >= 0; axis--) {
        const int64_t count = yk_max(1, yk_span_length(cell.axis[axis]));
        const int64_t begin = (cell.axis[axis].begin + number % count) * block->size.extent[axis];
        cell.axis[axis] = (yk_span){begin, begin + block->size.extent[axis]};
        number /= count;
    }
    block->box = yk_box_intersection(&block->whole, &cell);
    return true;
}
