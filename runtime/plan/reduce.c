#include "plan/reduce.h"

#include "base/status.h"
#include "plan/dependencies/order.h"
#include "plan/partition/reduction_blocks.h"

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

/* An atomic instruction takes about as long as filling and merging this many elements. A body
 * usually has a few. */
enum {
    ELEMENTS_PER_ATOMIC_ITERATION = 16
};

/* Private copies are faster to update, but one thread merges those of all the cores. */
static bool is_better_in_place(const yk_machine *machine, const yk_loop *loop,
                               const yk_assignment *assigned)
{
    if (!yk_assignment_stays_on_host(machine, assigned) || yk_loop_has_reduction_blocks(loop))
        return false;
    const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
    double elements = 0;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (!yk_param_is_atomic(each->param))
            continue;
        if (__builtin_popcountll(yk_loop_operands_on(loop, each->array)) > 1)
            return false; /* the loop reads the old values */
        const yk_box box = yk_access_written(&each->access, &range);
        elements += (double)yk_box_volume(&box);
    }
    const yk_box numbers = yk_range_numbers(&loop->range);
    const double iterations = (double)yk_box_volume(&assigned->chunk.box);
    return elements > 0 &&
           (yk_box_equal(&assigned->chunk.box, &numbers) ||
            elements * machine->core_count > ELEMENTS_PER_ATOMIC_ITERATION * iterations);
}

yk_status yk_partials_add(const yk_machine *machine, yk_loop *loop, yk_assignment *assigned)
{
    if (!yk_kernel_reduces(&loop->kernel->source))
        return YK_OK;
    assigned->updates_in_place = is_better_in_place(machine, loop, assigned);
    assigned->first_partial = loop->partials.count;
    for (yk_reduction_block block = yk_reduction_blocks_of(loop, &assigned->chunk.box);
         yk_reduction_block_next(&block);) {
        const yk_range range = yk_range_part(&loop->range, &block.box);
        for (int operand = 0; operand < loop->operand_count; operand++)
            if (yk_param_reduces(loop->operands[operand].param) &&
                !(assigned->updates_in_place && yk_param_is_atomic(loop->operands[operand].param)))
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

yk_status yk_require_targets(yk_command *command)
{
    const yk_loop *loop = command->run.loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!yk_param_reduces(operand->param))
            continue;
        const yk_box box = yk_access_written(&operand->access, &loop->range);
        command->run.places[index] = yk_array_host_place(operand->array, &box);
        if (operand->access.flags & YK_ACCUMULATE)
            YK_TRY(
                yk_command_require(command, (yk_requirement){operand->array, box, false, index}));
        YK_TRY(yk_command_require(command, (yk_requirement){operand->array, box, true, index}));
    }
    return YK_OK;
}

/* A loop may read its own target, which must then keep its value until the loop is over. */
static bool reads_array(const yk_loop *loop, const yk_array *array)
{
    for (int index = 0; index < loop->operand_count; index++)
        if (loop->operands[index].array == array && !yk_param_reduces(loop->operands[index].param))
            return true;
    return false;
}

bool yk_can_finish_on_device(const yk_loop *loop, const yk_assignment *assigned)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    if (assigned->memory == YK_HOST || assigned->partial_count == 0 || loop->on_blocks ||
        loop->kernel->runs_a_version[assigned->memory] ||
        !yk_box_equal(&assigned->chunk.box, &numbers))
        return false;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (!yk_param_reduces(each->param))
            continue;
        const yk_box target = yk_access_written(&each->access, &loop->range);
        if (yk_box_is_empty(&target) || reads_array(loop, each->array) ||
            (each->param->kind == YK_PARAM_ARRAY_REDUCTION && yk_loop_has_reduction_blocks(loop)))
            return false;
    }
    return true;
}

/* A target that is only accumulated into needs nothing if there is no partial result. */
static bool has_work_to_combine(const yk_loop *loop)
{
    for (int index = 0; index < loop->operand_count; index++)
        if (yk_param_reduces(loop->operands[index].param) &&
            (loop->partials.count > 0 || !(loop->operands[index].access.flags & YK_ACCUMULATE)))
            return true;
    return false;
}

static yk_status plan_combine(yk_batch *batch, const yk_loop *loop)
{
    if (loop->is_combined || !has_work_to_combine(loop))
        return YK_OK;
    yk_command *command = NULL;
    YK_TRY(yk_loop_add_command(loop, batch, YK_COMMAND_COMBINE, YK_ANY_WORKER, &command));
    YK_EACH(const yk_partial, partial, loop->partials)
        YK_TRY(yk_command_follow(batch->planner, command, partial->command, partial->number));
    YK_TRY(yk_require_targets(command));
    return yk_order_commands(batch->planner, &command, 1);
}

yk_status yk_plan_combine(yk_batch *batch, yk_loop *loop)
{
    if (yk_loop_has_reduction_blocks(loop) && loop->partials.count > 1)
        qsort(loop->partials.items, loop->partials.count, sizeof(yk_partial), compare_corners);
    return yk_planner_guard(batch->planner, plan_combine(batch, loop));
}
