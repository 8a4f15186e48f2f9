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

enum {
    /* An atomic instruction takes about as long as filling and merging this many elements. A body
     * usually has a few. */
    ELEMENTS_PER_ATOMIC_ITERATION = 16,
    /* A GPU updates its copies atomically too, and gains from them only where updates would meet.
     */
    CROWDED_ITERATIONS_PER_ELEMENT = 32,
    /* A device whose work-items have a copy each would run few of them at a time. */
    MOST_PRIVATE_ELEMENTS = 1 << 19
};

/* Of the atomic parameters' boxes. It is 0 if the loop reads their old values. */
static double atomic_elements(const yk_loop *loop, const yk_box *numbers)
{
    const yk_range range = yk_range_part(&loop->range, numbers);
    double elements = 0;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (!yk_param_is_atomic(each->param))
            continue;
        if (__builtin_popcountll(yk_loop_operands_on(loop, each->array)) > 1)
            return 0;
        const yk_box box = yk_access_written(&each->access, &range);
        elements += (double)yk_box_volume(&box);
    }
    return elements;
}

/* Private copies are faster to update, but one thread merges those of all the cores. */
static bool is_better_on_cores(const yk_machine *machine, const yk_loop *loop, const yk_box *chunk)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    const double elements = atomic_elements(loop, chunk), iterations = (double)yk_box_volume(chunk);
    return elements > 0 &&
           (yk_box_equal(chunk, &numbers) ||
            elements * machine->core_count > ELEMENTS_PER_ATOMIC_ITERATION * iterations);
}

static bool is_better_on_device(const yk_device *device, const yk_loop *loop, int memory)
{
    if (loop->on_blocks || loop->options.reproducible || loop->kernel->runs_a_version[memory])
        return false;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_param *param = loop->operands[index].param;
        if (yk_param_is_atomic(param) &&
            (!yk_type_suits_device_atomics(param->type) ||
             (yk_type_size(param->type) == 8 && device->lacks_long_atomics)))
            return false;
    }
    const yk_box numbers = yk_range_numbers(&loop->range);
    const double elements = atomic_elements(loop, &numbers),
                 iterations = (double)yk_box_volume(&numbers);
    return device->has_atomics ? elements * CROWDED_ITERATIONS_PER_ELEMENT > iterations
                               : elements > iterations || elements > MOST_PRIVATE_ELEMENTS;
}

static bool is_better_in_place(const yk_machine *machine, const yk_loop *loop,
                               const yk_assignment *assigned, bool has_one_memory)
{
    const uint32_t memories = yk_assignment_memories(machine, assigned);
    if (yk_loop_has_reduction_blocks(loop))
        return false;
    for (int memory = YK_HOST + 1; memory < yk_memory_count(machine); memory++)
        if (memories & yk_memory_bit(memory) &&
            !(has_one_memory &&
              is_better_on_device(&machine->devices[yk_device_of(machine, memory)], loop, memory)))
            return false;
    return !(memories & yk_memory_bit(YK_HOST)) ||
           is_better_on_cores(machine, loop, &assigned->chunk.box);
}

yk_status yk_partials_add(const yk_machine *machine, yk_loop *loop, yk_assignment *assigned,
                          bool has_one_memory)
{
    if (!yk_kernel_reduces(&loop->kernel->source))
        return YK_OK;
    assigned->updates_in_place = is_better_in_place(machine, loop, assigned, has_one_memory);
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

/* A target that is only accumulated into needs nothing if it has no partial result. */
static bool has_result_to_store(const yk_loop *loop, int operand)
{
    if (!yk_param_reduces(loop->operands[operand].param))
        return false;
    YK_EACH(const yk_partial, partial, loop->partials)
        if (partial->operand == operand)
            return true;
    return !(loop->operands[operand].access.flags & YK_ACCUMULATE);
}

yk_status yk_require_targets(yk_command *command)
{
    const yk_loop *loop = command->run.loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!has_result_to_store(loop, index))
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

static bool has_work_to_combine(const yk_loop *loop)
{
    for (int index = 0; index < loop->operand_count; index++)
        if (has_result_to_store(loop, index))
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
