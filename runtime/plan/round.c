#include "plan/round.h"

#include "base/status.h"
#include "plan/late.h"
#include "plan/memory/transfer.h"
#include "plan/reduce.h"
#include "plan/roaming.h"
#include "region/periodic.h"

#include <math.h>

/* A value in a Yoke scalar is read on the host, and passed to a device like any other. */
static int memory_for(const yk_operand *operand, int chunk_memory)
{
    return operand->param->kind == YK_PARAM_VALUE || chunk_memory == YK_ROAMING ? YK_HOST
                                                                                : chunk_memory;
}

/* The luggage sees to these operands. */
static bool roams(const yk_operand *operand, int chunk_memory)
{
    return chunk_memory == YK_ROAMING && yk_param_is_array(operand->param);
}

/* ---- Inputs ---- */

static double recurring_part(const yk_loop *loop, const yk_operand *operand, int memory,
                             const yk_assignments *previous, const yk_box *source)
{
    double elements = 0;
    YK_EACH(const yk_assignment, assigned, *previous) {
        if (memory_for(operand, assigned->memory) != memory)
            continue;
        const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
        const yk_box had = yk_operand_hull(operand, &range);
        const yk_box reach = yk_array_reach(&operand->access.array);
        /* An access function's box for an old chunk has not been checked. */
        const yk_box sound = yk_box_intersection(&reach, &had);
        elements += (double)yk_images_overlap(&sound, source, &operand->access.array.shape);
    }
    return fmin(1, elements / (double)yk_box_volume(source));
}

static void explain(yk_copy *copy, const yk_loop *loop, const yk_operand *operand,
                    const yk_range *range, int memory, const yk_assignments *previous)
{
    const yk_box own = yk_access_written(&operand->access, range);
    copy->recurring = recurring_part(loop, operand, memory, previous, &copy->from.view.box);
    copy->cause = yk_box_overlaps(&own, &copy->to.view.box) ? operand->cause : YK_FOR_ANY_SHARE;
}

static yk_status fetch_inputs(yk_batch *batch, const yk_loop *loop, const yk_assignment *assigned,
                              const yk_assignments *previous)
{
    if (yk_memory_count(batch->planner->machine) == 1)
        return YK_OK;
    const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (roams(operand, assigned->memory))
            continue;
        const int memory = memory_for(operand, assigned->memory);
        const yk_reads reads = yk_operand_reads(operand, &range);
        const size_t first = batch->commands.count;
        for (int box = 0; box < reads.count; box++)
            YK_TRY(yk_plan_fetch(batch, operand->array, memory, &reads.boxes[box]));
        for (size_t at = first; at < batch->commands.count; at++)
            if (batch->commands.items[at]->kind == YK_COMMAND_COPY)
                explain(&batch->commands.items[at]->copy, loop, operand, &range, memory, previous);
        if (yk_param_writes(operand->param) && operand->array->roaming.count > 0) {
            const yk_box written = yk_access_written(&operand->access, &range);
            YK_TRY(yk_plan_recall(batch, operand->array, &written, NULL));
        }
    }
    return YK_OK;
}

/* ---- Runs ---- */

typedef enum phase {
    AWAIT,
    RECORD_WRITES,
    RECORD_READS
} phase;

static yk_status visit_read(const yk_planner *planner, yk_command *command, yk_piece *piece,
                            const yk_box *box, phase now)
{
    return now == AWAIT ? yk_piece_await(piece, planner, command, box, false)
                        : yk_piece_record(piece, command, box, false);
}

static yk_status visit_images(const yk_planner *planner, yk_command *command,
                              const yk_operand *operand, int memory, phase now)
{
    const yk_reads reads = yk_operand_reads(operand, &command->run.range);
    for (int box = 0; box < reads.count; box++)
        for (yk_image image = yk_images_of(&reads.boxes[box], &operand->access.array.shape);
             yk_image_next(&image);)
            /* A device's piece has the images in it. The host has only their sources. */
            YK_TRY(visit_read(planner, command, operand->array->pieces[memory],
                              memory == YK_HOST ? &image.source : &image.box, now));
    return YK_OK;
}

static const yk_box *hull_in(const yk_command *command, const yk_operand *operand)
{
    return &command->run.places[operand - command->run.loop->operands].view.box;
}

static yk_status visit_reads(const yk_planner *planner, yk_command *command,
                             const yk_operand *operand, phase now)
{
    const int memory = memory_for(operand, command->run.memory);
    const yk_box *hull = hull_in(command, operand);
    const yk_box array = yk_box_of_shape(&operand->access.array.shape);
    /* Corners are worth leaving out only where they would have to travel. */
    const bool travels = yk_memory_count(planner->machine) > 1 || command->run.loop->on_blocks;
    if ((travels && (operand->access.flags & YK_WITHOUT_CORNERS)) || !yk_box_contains(&array, hull))
        return visit_images(planner, command, operand, memory, now);
    return visit_read(planner, command, operand->array->pieces[memory], hull, now);
}

static yk_status visit_write(const yk_planner *planner, yk_command *command,
                             const yk_operand *operand, phase now)
{
    const yk_box box = operand->param->kind == YK_PARAM_OUT
                           ? *hull_in(command, operand)
                           : yk_access_written(&operand->access, &command->run.range);
    yk_piece *piece = operand->array->pieces[command->run.memory];
    if (yk_box_is_empty(&box))
        return YK_OK;
    if (now == AWAIT)
        return yk_piece_await(piece, planner, command, &box, true);
    YK_TRY(yk_piece_record(piece, command, &box, true));
    return yk_array_mark_written(operand->array, command->run.memory, &box);
}

static yk_status visit_operands(const yk_planner *planner, yk_command *command, phase now)
{
    const yk_loop *loop = command->run.loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (roams(operand, command->run.memory))
            continue;
        if (operand->reads && now != RECORD_WRITES)
            YK_TRY(visit_reads(planner, command, operand, now));
        if (yk_param_writes(operand->param) && now != RECORD_READS)
            YK_TRY(visit_write(planner, command, operand, now));
    }
    return YK_OK;
}

static yk_status follow_labels(yk_planner *planner, const yk_loop *loop, yk_command *command)
{
    const yk_view addresses = {.stride = {1}};
    YK_EACH(const yk_label, label, loop->labels) {
        const yk_box box = YK_BOX({label->address, label->address + 1});
        if (!planner->labels)
            YK_TRY(yk_piece_create(YK_HOST, &addresses, 0, &planner->labels));
        YK_TRY(yk_piece_use(planner->labels, planner, command, &box, label->writes));
    }
    return YK_OK;
}

static yk_status add_run(yk_batch *batch, yk_loop *loop, const yk_assignment *assigned,
                         int64_t pass)
{
    yk_command *command = NULL;
    YK_TRY(yk_loop_add_command(loop, batch, YK_COMMAND_RUN, assigned->device, &command));
    yk_run *run = &command->run;
    run->chunk = assigned->chunk;
    run->range = yk_range_part(&loop->range, &assigned->chunk.box);
    run->memory = assigned->memory;
    run->placement = assigned->placement;
    run->pass = pass;
    run->continues = assigned->continues;
    YK_TRY(yk_partials_hand_over(loop, assigned, command));
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (operand->array && !yk_param_reduces(operand->param)) {
            const yk_box box = yk_operand_hull(operand, &run->range);
            const yk_box array = yk_box_of_shape(&operand->access.array.shape);
            run->crosses_period |= !yk_box_contains(&array, &box);
            run->places[index].view.box = box;
            if (!yk_box_is_empty(&box))
                run->places[index] =
                    yk_piece_place(operand->array->pieces[memory_for(operand, run->memory)], &box);
        }
    }
    return follow_labels(batch->planner, loop, command);
}

/* The runs of a round are independent, in-place ones too. So all of them await earlier commands
 * before any is recorded, and writes are recorded first because a write erases the uses that it
 * covers. */
static yk_status order_runs(yk_batch *batch, size_t first_run)
{
    for (phase now = AWAIT; now <= RECORD_READS; now++)
        for (size_t command = first_run; command < batch->commands.count; command++)
            YK_TRY(visit_operands(batch->planner, batch->commands.items[command], now));
    return YK_OK;
}

/* Each is planned as a task of its own, since a roaming piece travels whole. */
static yk_status plan_roaming(yk_batch *batch, yk_loop *loop, const yk_assignment *assigned,
                              int64_t pass)
{
    const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
    const yk_assignments none = {0};
    yk_luggage luggage;
    yk_luggage_list(loop, &range, &luggage);
    YK_TRY(fetch_inputs(batch, loop, assigned, &none));
    YK_TRY(yk_luggage_pack(batch, &luggage));
    YK_TRY(add_run(batch, loop, assigned, pass));
    YK_TRY(order_runs(batch, batch->commands.count - 1));
    return yk_luggage_hand_over(batch->planner, &luggage,
                                batch->commands.items[batch->commands.count - 1]);
}

static yk_status plan_together(yk_batch *batch, yk_loop *loop, const yk_assignments *chunks,
                               const yk_setting *setting)
{
    for (int memory = YK_HOST + 1; memory < yk_memory_count(batch->planner->machine); memory++)
        YK_TRY(yk_plan_room(batch, loop, chunks, setting->axis, memory));
    YK_EACH(const yk_assignment, assigned, *chunks)
        if (assigned->memory != YK_ROAMING)
            YK_TRY(fetch_inputs(batch, loop, assigned, setting->previous));
    const size_t first_run = batch->commands.count;
    YK_EACH(const yk_assignment, assigned, *chunks)
        if (assigned->memory != YK_ROAMING)
            YK_TRY(add_run(batch, loop, assigned, setting->pass));
    YK_TRY(order_runs(batch, first_run));
    YK_EACH(const yk_assignment, assigned, *chunks)
        if (assigned->memory == YK_ROAMING)
            YK_TRY(plan_roaming(batch, loop, assigned, setting->pass));
    return YK_OK;
}

static yk_status plan_commands(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                               const yk_setting *setting)
{
    yk_assignments chunks = {.items = round->items};
    while (chunks.count < round->count && !round->items[chunks.count].alone)
        chunks.count++;
    YK_TRY(plan_together(batch, loop, &chunks, setting));
    for (size_t next = chunks.count; next < round->count; next++) {
        chunks = (yk_assignments){.items = &round->items[next], .count = 1};
        YK_TRY(plan_together(batch, loop, &chunks, setting));
    }
    return YK_OK;
}

yk_status yk_plan_round(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                        const yk_setting *setting)
{
    YK_EACH(yk_assignment, assigned, *round)
        YK_TRY(yk_partials_add(loop, assigned));
    return yk_planner_guard(batch->planner, plan_commands(batch, loop, round, setting));
}

yk_status yk_plan_empty(yk_batch *batch, const yk_loop *loop)
{
    if (loop->labels.count == 0)
        return YK_OK;
    yk_command *command = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &command));
    return yk_planner_guard(batch->planner, follow_labels(batch->planner, loop, command));
}
