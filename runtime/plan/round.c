#include "plan/round.h"

#include "base/status.h"
#include "plan/late.h"
#include "plan/roaming.h"
#include "plan/transfer.h"
#include "region/periodic.h"

#include <math.h>
#include <stdlib.h>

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

/* ---- Partial results ---- */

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
    return YK_PUSH(loop->partials,
                   ((yk_partial){.operand = operand, .view = yk_view_dense(data, &box)}));
}

static yk_status add_partials(yk_loop *loop, const yk_assignments *round)
{
    YK_EACH(const yk_assignment, assigned, *round) {
        const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
        for (int operand = 0; operand < loop->operand_count; operand++)
            if (yk_param_reduces(loop->operands[operand].param))
                YK_TRY(add_partial(loop, operand, &range));
    }
    return YK_OK;
}

/* ---- Inputs ---- */

static yk_status make_room(yk_batch *batch, const yk_loop *loop, const yk_assignments *round)
{
    for (int memory = YK_HOST + 1; memory < yk_memory_count(batch->planner->machine); memory++) {
        const yk_needs needs = yk_needs_of(loop, round, memory);
        YK_TRY(yk_plan_room(batch, &needs, memory));
    }
    return YK_OK;
}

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

static yk_status fetch_inputs(yk_batch *batch, const yk_loop *loop, const yk_assignment *assigned,
                              const yk_assignments *previous)
{
    const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (roams(operand, assigned->memory))
            continue;
        const int memory = memory_for(operand, assigned->memory);
        const yk_reads reads = yk_operand_reads(operand, &range);
        const size_t first = batch->steps.count;
        for (int box = 0; box < reads.count; box++)
            YK_TRY(yk_plan_fetch(batch, operand->array, memory, &reads.boxes[box]));
        for (size_t at = first; at < batch->steps.count; at++) {
            yk_step *step = batch->steps.items[at];
            if (step->kind == YK_STEP_COPY)
                step->copy.recurring =
                    recurring_part(loop, operand, memory, previous, &step->copy.from.view.box);
        }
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

static yk_status visit_reads(const yk_planner *planner, yk_step *step, const yk_operand *operand,
                             phase now)
{
    const int memory = memory_for(operand, step->run.memory);
    yk_piece *piece = operand->array->pieces[memory];
    const yk_reads reads = yk_operand_reads(operand, &step->run.range);
    for (int box = 0; box < reads.count; box++)
        for (yk_image image = yk_images_of(&reads.boxes[box], &operand->access.array.shape);
             yk_image_next(&image);) {
            /* A device's piece has the images in it. The host has only their sources. */
            const yk_box *read = memory == YK_HOST ? &image.source : &image.box;
            YK_TRY(now == AWAIT ? yk_piece_await(piece, planner, step, read, false)
                                : yk_piece_record(piece, step, read, false));
        }
    return YK_OK;
}

static yk_status visit_write(const yk_planner *planner, yk_step *step, const yk_operand *operand,
                             phase now)
{
    const yk_box box = yk_access_written(&operand->access, &step->run.range);
    yk_piece *piece = operand->array->pieces[step->run.memory];
    if (yk_box_is_empty(&box))
        return YK_OK;
    if (now == AWAIT)
        return yk_piece_await(piece, planner, step, &box, true);
    YK_TRY(yk_piece_record(piece, step, &box, true));
    return yk_array_mark_written(operand->array, step->run.memory, &box);
}

static yk_status visit_operands(const yk_planner *planner, yk_step *step, phase now)
{
    const yk_loop *loop = step->run.loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (roams(operand, step->run.memory))
            continue;
        if (operand->reads && now != RECORD_WRITES)
            YK_TRY(visit_reads(planner, step, operand, now));
        if (yk_param_writes(operand->param) && now != RECORD_READS)
            YK_TRY(visit_write(planner, step, operand, now));
    }
    return YK_OK;
}

static yk_status add_step_with_places(yk_batch *batch, yk_step_kind kind, int worker,
                                      const yk_loop *loop, yk_step **step)
{
    YK_TRY(yk_batch_add(batch, kind, worker, step));
    (*step)->run.loop = loop;
    (*step)->run.places = calloc((size_t)loop->operand_count, sizeof(yk_place));
    return (*step)->run.places ? YK_OK : YK_OUT_OF_MEMORY();
}

static yk_status follow_labels(yk_planner *planner, const yk_loop *loop, yk_step *step)
{
    const yk_view addresses = {.stride = {1}};
    YK_EACH(const yk_label, label, loop->labels) {
        const yk_box box = YK_BOX({label->address, label->address + 1});
        if (!planner->labels)
            YK_TRY(yk_piece_create(YK_HOST, &addresses, 0, &planner->labels));
        YK_TRY(yk_piece_use(planner->labels, planner, step, &box, label->writes));
    }
    return YK_OK;
}

/* The chunk's partial results are the loop's from `next_partial` on. */
static yk_status add_run(yk_batch *batch, yk_loop *loop, const yk_assignment *assigned,
                         size_t next_partial)
{
    yk_step *step = NULL;
    YK_TRY(add_step_with_places(batch, YK_STEP_RUN, assigned->device, loop, &step));
    yk_run *run = &step->run;
    run->chunk = assigned->chunk;
    run->range = yk_range_part(&loop->range, &assigned->chunk.box);
    run->memory = assigned->memory;
    run->placing = assigned->placing;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (yk_param_reduces(operand->param)) {
            yk_partial *partial = &loop->partials.items[next_partial++];
            partial->step = step;
            partial->number = step->number;
            run->places[index].view = partial->view;
        } else if (operand->array) {
            const yk_box box = yk_operand_hull(operand, &run->range);
            run->places[index].view.box = box;
            if (!yk_box_is_empty(&box))
                run->places[index] =
                    yk_piece_place(operand->array->pieces[memory_for(operand, run->memory)], &box);
        }
    }
    return follow_labels(batch->planner, loop, step);
}

/* The runs of a round are independent, in-place ones too. So all of them await earlier steps before
 * any is recorded, and writes are recorded first because a write erases the uses that it covers. */
static yk_status order_runs(yk_batch *batch, size_t first_run)
{
    for (phase now = AWAIT; now <= RECORD_READS; now++)
        for (size_t step = first_run; step < batch->steps.count; step++)
            YK_TRY(visit_operands(batch->planner, batch->steps.items[step], now));
    return YK_OK;
}

/* Each is planned as a task of its own, since a roaming piece travels whole. */
static yk_status plan_roaming(yk_batch *batch, yk_loop *loop, const yk_assignment *assigned,
                              size_t first_partial)
{
    const yk_range range = yk_range_part(&loop->range, &assigned->chunk.box);
    const yk_assignments none = {0};
    yk_luggage luggage;
    yk_luggage_list(loop, &range, &luggage);
    YK_TRY(fetch_inputs(batch, loop, assigned, &none));
    YK_TRY(yk_luggage_pack(batch, &luggage));
    YK_TRY(add_run(batch, loop, assigned, first_partial));
    YK_TRY(order_runs(batch, batch->steps.count - 1));
    return yk_luggage_hand_over(batch->planner, &luggage,
                                batch->steps.items[batch->steps.count - 1]);
}

static yk_status plan_steps(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                            const yk_assignments *previous, size_t first_partial)
{
    const size_t partials_each = (loop->partials.count - first_partial) / round->count;
    YK_TRY(make_room(batch, loop, round));
    YK_EACH(const yk_assignment, assigned, *round)
        if (assigned->memory != YK_ROAMING)
            YK_TRY(fetch_inputs(batch, loop, assigned, previous));
    const size_t first_run = batch->steps.count;
    for (size_t chunk = 0; chunk < round->count; chunk++)
        if (round->items[chunk].memory != YK_ROAMING)
            YK_TRY(
                add_run(batch, loop, &round->items[chunk], first_partial + chunk * partials_each));
    YK_TRY(order_runs(batch, first_run));
    for (size_t chunk = 0; chunk < round->count; chunk++)
        if (round->items[chunk].memory == YK_ROAMING)
            YK_TRY(plan_roaming(batch, loop, &round->items[chunk],
                                first_partial + chunk * partials_each));
    return YK_OK;
}

yk_status yk_plan_round(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                        const yk_assignments *previous)
{
    const size_t first_partial = loop->partials.count;
    YK_TRY(add_partials(loop, round));
    return yk_planner_guard(batch->planner,
                            plan_steps(batch, loop, round, previous, first_partial));
}

yk_status yk_plan_empty(yk_batch *batch, const yk_loop *loop)
{
    if (loop->labels.count == 0)
        return YK_OK;
    yk_step *step = NULL;
    YK_TRY(yk_batch_add(batch, YK_STEP_JOIN, YK_ANY_WORKER, &step));
    return yk_planner_guard(batch->planner, follow_labels(batch->planner, loop, step));
}

/* ---- Reductions ---- */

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
    yk_step *step = NULL;
    YK_TRY(add_step_with_places(batch, YK_STEP_COMBINE, YK_ANY_WORKER, loop, &step));
    YK_EACH(const yk_partial, partial, loop->partials)
        YK_TRY(yk_step_follow(batch->planner, step, partial->step, partial->number));
    for (int n = 0; n < count; n++) {
        yk_array *array = loop->operands[reductions[n]].array;
        step->run.places[reductions[n]] = yk_piece_place(array->pieces[YK_HOST], &targets[n]);
        YK_TRY(yk_piece_use(array->pieces[YK_HOST], batch->planner, step, &targets[n], true));
        YK_TRY(yk_array_mark_written(array, YK_HOST, &targets[n]));
    }
    return YK_OK;
}

yk_status yk_plan_combine(yk_batch *batch, const yk_loop *loop)
{
    return yk_planner_guard(batch->planner, plan_combine(batch, loop));
}
