#include "plan/reduce.h"

#include "base/status.h"
#include "model/float_sum.h"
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
    /* An iteration's few atomic instructions take about as long as filling and merging this many
     * elements. */
    ELEMENTS_PER_ATOMIC_ITERATION = 4,
    /* A GPU updates its copies atomically too, and gains from them only where updates would meet.
     */
    CROWDED_ITERATIONS_PER_ELEMENT = 32,
    /* A device whose work-items have a copy each would run few of them at a time. */
    MOST_PRIVATE_ELEMENTS = 1 << 19,
    MERGED_ELEMENTS_PER_CORE = 1 << 15 /* which take longer than waking it */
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

/* Private copies are faster to update, but they must be filled and merged. */
static bool is_better_on_cores(const yk_loop *loop, const yk_box *chunk)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    const double elements = atomic_elements(loop, chunk), iterations = (double)yk_box_volume(chunk);
    return elements > 0 &&
           (yk_box_equal(chunk, &numbers) || elements > ELEMENTS_PER_ATOMIC_ITERATION * iterations);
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
    return !(memories & yk_memory_bit(YK_HOST)) || is_better_on_cores(loop, &assigned->chunk.box);
}

/* Without atomic instructions, a body takes the view of a float sum for a partial result. */
static bool can_update_plainly(const yk_machine *machine, const yk_loop *loop,
                               const yk_assignment *assigned)
{
    for (int index = 0; index < loop->operand_count; index++)
        if (yk_param_is_atomic(loop->operands[index].param) &&
            yk_param_is_float_sum(loop->operands[index].param))
            return false;
    return yk_assignment_stays_on_host(machine, assigned) && !yk_loop_has_reduction_blocks(loop) &&
           atomic_elements(loop, &assigned->chunk.box) > 0;
}

void yk_choose_updates(const yk_machine *machine, const yk_loop *loop, const yk_assignments *round,
                       bool has_one_memory)
{
    yk_assignment *first = round->items;
    int in_place = 0;
    if (round->count == 0 || !yk_kernel_reduces(&loop->kernel->source))
        return;
    YK_EACH(yk_assignment, each, *round) {
        const bool is_in_place = is_better_in_place(machine, loop, each, has_one_memory);
        each->update = is_in_place ? YK_UPDATES_ATOMICALLY : YK_UPDATES_A_COPY;
        in_place += is_in_place && each != first;
    }
    if (in_place == 0 && can_update_plainly(machine, loop, first))
        first->update = YK_UPDATES_ALONE;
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
            if (yk_param_reduces(loop->operands[operand].param) &&
                (assigned->update == YK_UPDATES_A_COPY ||
                 !yk_param_is_atomic(loop->operands[operand].param)))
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

/* An atomic parameter has no partial result if it was updated in place. */
static bool has_result_to_store(const yk_loop *loop, int operand)
{
    const yk_param *param = loop->operands[operand].param;
    if (!yk_param_is_atomic(param))
        return yk_param_reduces(param);
    YK_EACH(const yk_partial, partial, loop->partials)
        if (partial->operand == operand)
            return true;
    return false;
}

static yk_box slab_of_target(const yk_loop *loop, int index, int part, int parts)
{
    yk_box box = yk_access_written(&loop->operands[index].access, &loop->range);
    const yk_span all = box.axis[0];
    box.axis[0] = (yk_span){all.begin + yk_span_length(all) * part / parts,
                            all.begin + yk_span_length(all) * (part + 1) / parts};
    return box;
}

yk_status yk_require_targets(yk_command *command, int part, int parts)
{
    const yk_loop *loop = command->run.loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!has_result_to_store(loop, index))
            continue;
        const yk_box box = slab_of_target(loop, index, part, parts);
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

/* Cores share a large merge. An element's terms are merged in the same order either way. */
static int merging_cores(const yk_machine *machine, const yk_loop *loop)
{
    int64_t elements = 0;
    YK_EACH(const yk_partial, partial, loop->partials)
        elements += yk_box_volume(&partial->view.box);
    return (int)yk_max(1, yk_min(elements / MERGED_ELEMENTS_PER_CORE,
                                 yk_min(machine->core_count, (int64_t)loop->partials.count + 1)));
}

static yk_status plan_merge(yk_batch *batch, const yk_loop *loop, int part, int parts)
{
    yk_command *command = NULL;
    YK_TRY(yk_loop_add_command(loop, batch, YK_COMMAND_COMBINE, parts > 1 ? part : YK_ANY_WORKER,
                               &command));
    YK_EACH(const yk_partial, partial, loop->partials)
        YK_TRY(yk_command_follow(batch->planner, command, partial->command, partial->number));
    YK_TRY(yk_require_targets(command, part, parts));
    return yk_order_commands(batch->planner, &command, 1);
}

static yk_status plan_combine(yk_batch *batch, const yk_loop *loop)
{
    if (loop->is_combined || !has_work_to_combine(loop))
        return YK_OK;
    const int parts = merging_cores(batch->planner->machine, loop);
    for (int part = 0; part < parts; part++)
        YK_TRY(plan_merge(batch, loop, part, parts));
    return YK_OK;
}

yk_status yk_plan_combine(yk_batch *batch, yk_loop *loop)
{
    if (yk_loop_has_reduction_blocks(loop) && loop->partials.count > 1)
        qsort(loop->partials.items, loop->partials.count, sizeof(yk_partial), compare_corners);
    return yk_planner_guard(batch->planner, plan_combine(batch, loop));
}

yk_status yk_plan_combine_early(yk_batch *batch, const yk_loop *loop)
{
    return has_work_to_combine(loop)
               ? yk_planner_guard(batch->planner, plan_merge(batch, loop, 0, 1))
               : YK_OK;
}
