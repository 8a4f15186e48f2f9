#include "plan/round.h"

#include "plan/dependencies/order.h"
#include "plan/memory/row_choice.h"
#include "plan/reduce.h"

static yk_status require_operand(const yk_planner *planner, yk_command *command, int index)
{
    const yk_run *run = &command->run;
    const yk_operand *operand = &run->loop->operands[index];
    yk_requirement need = {operand->array, run->places[index].view.box, false, index};
    /* Corners are worth leaving out only where they would have to travel. */
    const bool travels = yk_memory_count(planner->machine) > 1 || run->loop->on_blocks;
    if (operand->reads && travels && (operand->access.flags & YK_WITHOUT_CORNERS)) {
        const yk_reads reads = yk_operand_reads(operand, &run->range);
        for (int box = 0; box < reads.count; box++)
            YK_TRY(yk_command_require(
                command, (yk_requirement){operand->array, reads.boxes[box], false, index}));
    } else if (operand->reads || yk_param_reduces(operand->param)) {
        YK_TRY(yk_command_require(command, need));
    }
    if (operand->param->kind == YK_PARAM_INOUT)
        need.box = yk_access_written(&operand->access, &run->range);
    need.writes = true;
    return yk_param_writes(operand->param) || yk_param_reduces(operand->param)
               ? yk_command_require(command, need)
               : YK_OK;
}

static yk_status follow_labels(yk_planner *planner, const yk_loop *loop, yk_command *command)
{
    const yk_view addresses = {.stride = {1}, .box = {1, {{0, INT64_MAX}}}};
    YK_EACH(const yk_label, label, loop->labels) {
        if (!planner->labels)
            YK_TRY(yk_array_new(YK_U8, &addresses, &planner->labels));
        const yk_requirement use = {planner->labels, YK_BOX({label->address, label->address + 1}),
                                    label->writes, -1};
        YK_TRY(yk_order_await(planner, command, &use));
        YK_TRY(yk_order_record(command, &use));
    }
    return YK_OK;
}

static yk_status add_run(yk_batch *batch, yk_loop *loop, const yk_assignment *assigned,
                         int64_t pass, const yk_box *previous)
{
    yk_command *command = NULL;
    YK_TRY(yk_loop_add_command(loop, batch, YK_COMMAND_RUN, assigned->device, &command));
    yk_run *run = &command->run;
    run->chunk = assigned->chunk;
    run->range = yk_range_part(&loop->range, &assigned->chunk.box);
    run->memory = assigned->memory;
    run->placement = assigned->placement;
    run->pass = pass;
    run->previous = *previous;
    run->continues = assigned->continues;
    run->update = assigned->update;
    YK_TRY(yk_partials_hand_over(loop, assigned, command));
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!operand->array)
            continue;
        const yk_box box = run->places[index].view.box = yk_operand_hull(operand, &run->range);
        if (yk_box_is_empty(&box) ||
            (yk_param_reduces(operand->param) && !yk_run_updates(run, index)))
            continue;
        run->crosses_period |= !yk_box_contains(&operand->array->host.box, &box);
        run->places[index] = yk_array_host_place(operand->array, &box);
        YK_TRY(require_operand(batch->planner, command, index));
    }
    loop->is_combined = run->finishes_reductions = yk_can_finish_on_device(loop, assigned);
    if (run->finishes_reductions)
        YK_TRY(yk_require_targets(command, 0, 1));
    return follow_labels(batch->planner, loop, command);
}

/* A run that updates the arrays alone waits for the merge before it, of which every core has a
 * part. So a core must not start on its next copy first. */
static yk_status keep_in_step(const yk_planner *planner, yk_command *run, const yk_command *leader)
{
    if (run == leader || run->run.memory != YK_HOST || leader->run.update != YK_UPDATES_ALONE)
        return YK_OK;
    YK_EACH(const yk_requirement, need, leader->requirements)
        if (need->writes && need->operand >= 0 && yk_run_updates(&leader->run, need->operand))
            YK_TRY(yk_order_await(planner, run, need));
    return YK_OK;
}

/* The runs of a round are independent, in-place ones too, and so are ordered together. */
static yk_status plan_runs(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                           int64_t pass, const yk_assignments *previous)
{
    yk_box had[YK_MAX_MEMORIES];
    for (int memory = 0; memory < yk_memory_count(batch->planner->machine); memory++)
        had[memory] = (yk_box){.rank = loop->range.box.rank};
    YK_EACH(const yk_assignment, assigned, *previous)
        had[assigned->memory] = yk_box_hull(&had[assigned->memory], &assigned->chunk.box);

    size_t first = batch->commands.count;
    for (size_t index = 0; index < round->count; index++) {
        const yk_assignment *assigned = &round->items[index];
        YK_TRY(add_run(batch, loop, assigned, pass, &had[assigned->memory]));
        YK_TRY(keep_in_step(batch->planner, batch->commands.items[batch->commands.count - 1],
                            batch->commands.items[first]));
        if (index + 1 < round->count && !assigned[1].alone)
            continue;
        YK_TRY(yk_order_commands(batch->planner, batch->commands.items + first,
                                 batch->commands.count - first));
        first = batch->commands.count;
    }
    return round->count > 0 ? yk_choose_rows(batch->planner->machine, round,
                                             batch->commands.items + first - round->count)
                            : YK_OK;
}

static bool is_all_in_one_memory(const yk_machine *machine, const yk_loop *loop,
                                 const yk_assignments *round)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    int64_t iterations = 0;
    YK_EACH(const yk_assignment, assigned, *round)
        iterations += yk_box_volume(&assigned->chunk.box);
    return iterations == yk_box_volume(&numbers) && yk_round_is_in_one_memory(machine, round);
}

yk_status yk_plan_round(yk_batch *batch, yk_loop *loop, const yk_assignments *round, int64_t pass,
                        const yk_assignments *previous)
{
    const yk_machine *machine = batch->planner->machine;
    const bool has_one_memory =
        yk_memory_count(machine) > 1 && is_all_in_one_memory(machine, loop, round);
    yk_choose_updates(machine, loop, round, has_one_memory);
    YK_EACH(yk_assignment, assigned, *round)
        YK_TRY(yk_partials_add(loop, assigned));
    return yk_planner_guard(batch->planner, plan_runs(batch, loop, round, pass, previous));
}

yk_status yk_plan_unordered_run(yk_batch *batch, yk_loop *loop, yk_assignment *chunk, int64_t pass,
                                yk_command **command)
{
    YK_TRY(yk_partials_add(loop, chunk));
    YK_TRY(add_run(batch, loop, chunk, pass, &(yk_box){.rank = loop->range.box.rank}));
    *command = batch->commands.items[batch->commands.count - 1];
    return YK_OK;
}

yk_status yk_plan_empty(yk_batch *batch, const yk_loop *loop)
{
    if (loop->labels.count == 0)
        return YK_OK;
    yk_command *command = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &command));
    return yk_planner_guard(batch->planner, follow_labels(batch->planner, loop, command));
}
