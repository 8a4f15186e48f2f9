#include "plan/reduce.h"

#include "base/status.h"
#include "plan/memory/transfer.h"
#include "plan/partition/reduction_blocks.h"
#include "plan/roaming.h"

#include <stdlib.h>
#include <string.h>

static yk_status add_partial(yk_loop *loop, int operand, const yk_range *range)
{
    const yk_box box = yk_access_written(&loop->operands[operand].access, range);
    /* Whole cache lines, so that neighbouring workers do not share one. */
    const int64_t line = 64,
                  bytes = yk_box_volume(&box) * yk_type_size(loop->operands[operand].param->type);
    YK_TRY(YK_RESERVE(loop->partials, loop->partials.count + 1));
    void *data = aligned_alloc((size_t)line, (size_t)((bytes / line + 1) * line));
    if (!data)
        return YK_OUT_OF_MEMORY();
    return YK_PUSH(
        loop->partials,
        ((yk_partial){.operand = operand, .range = *range, .view = yk_view_dense(data, &box)}));
}

yk_status yk_partials_add(yk_loop *loop, yk_assignment *assigned)
{
    if (!yk_kernel_reduces(&loop->kernel->source))
        return YK_OK;
    assigned->first_partial = loop->partials.count;
    for (yk_reduction_block block = yk_reduction_blocks_of(loop, &assigned->chunk.box);
         yk_reduction_block_next(&block);) {
        const yk_range range = yk_range_part(&loop->range, &block.box);
        for (int operand = 0; operand < loop->operand_count; operand++)
            if (yk_param_reduces(loop->operands[operand].param))
                YK_TRY(add_partial(loop, operand, &range));
    }
    assigned->partial_count = loop->partials.count - assigned->first_partial;
    return YK_OK;
}

/* The command gets a copy, since the loop's list moves as later rounds add to it. */
yk_status yk_partials_hand_over(yk_loop *loop, const yk_assignment *assigned, yk_command *command)
{
    if (assigned->partial_count == 0)
        return YK_OK;
    yk_partial *partials = loop->partials.items + assigned->first_partial;
    for (size_t index = 0; index < assigned->partial_count; index++) {
        partials[index].command = command;
        partials[index].number = command->number;
    }
    command->run.partials = malloc(assigned->partial_count * sizeof *partials);
    if (!command->run.partials)
        return YK_OUT_OF_MEMORY();
    memcpy(command->run.partials, partials, assigned->partial_count * sizeof *partials);
    command->run.partial_count = assigned->partial_count;
    return YK_OK;
}

static int compare_corners(const void *one, const void *other)
{
    const yk_box *a = &((const yk_partial *)one)->range.box,
                 *b = &((const yk_partial *)other)->range.box;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->axis[axis].begin != b->axis[axis].begin)
            return a->axis[axis].begin < b->axis[axis].begin ? -1 : 1;
    return 0;
}

static yk_status plan_combine(yk_batch *batch, const yk_loop *loop)
{
    yk_box targets[YK_MAX_PARAMS];
    int reductions[YK_MAX_PARAMS], count = 0;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!yk_param_reduces(operand->param))
            continue;
        reductions[count] = index;
        targets[count] = yk_access_written(&operand->access, &loop->range);
        if (operand->access.flags & YK_ACCUMULATE)
            YK_TRY(yk_plan_fetch(batch, operand->array, YK_HOST, &targets[count]));
        YK_TRY(yk_plan_recall(batch, operand->array, &targets[count], NULL));
        count++;
    }
    if (count == 0)
        return YK_OK;
    yk_command *command = NULL;
    YK_TRY(yk_loop_add_command(loop, batch, YK_COMMAND_COMBINE, YK_ANY_WORKER, &command));
    YK_EACH(const yk_partial, partial, loop->partials)
        YK_TRY(yk_command_follow(batch->planner, command, partial->command, partial->number));
    for (int n = 0; n < count; n++) {
        yk_array *array = loop->operands[reductions[n]].array;
        command->run.places[reductions[n]] = yk_piece_place(array->pieces[YK_HOST], &targets[n]);
        YK_TRY(yk_piece_use(array->pieces[YK_HOST], batch->planner, command, &targets[n], true));
        YK_TRY(yk_array_mark_written(array, YK_HOST, &targets[n]));
    }
    return YK_OK;
}

yk_status yk_plan_combine(yk_batch *batch, yk_loop *loop)
{
    if (yk_loop_has_reduction_blocks(loop) && loop->partials.count > 1)
        qsort(loop->partials.items, loop->partials.count, sizeof(yk_partial), compare_corners);
    return yk_planner_guard(batch->planner, plan_combine(batch, loop));
}
