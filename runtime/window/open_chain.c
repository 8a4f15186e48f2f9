#include "window/open_chain.h"

#include "api/runtime.h"
#include "base/status.h"
#include "plan/reduce.h"
#include "plan/round.h"
#include "plan/tiling/find_chain.h"
#include "plan/tiling/notes.h"
#include "plan/tiling/trapezoids.h"

#include <stdlib.h>

enum {
    /* A submission has up to three: messages, its boundary, and more messages. */
    MOST_BATCHES = 3 * YK_MOST_CHAINED_LOOPS,
    MOST_LARGE_LOOPS = 32,
    CHAINS_IN_FLIGHT = 2
};

void yk_open_chain_destroy(yk_open_chain *open)
{
    if (!open)
        return;
    for (size_t index = 0; index < open->count; index++) {
        yk_loop_destroy(open->loops[index].share);
        yk_loop_destroy(open->loops[index].whole);
    }
    yk_chain_destroy(open->chain);
    free(open);
}

/* ---- Other work ---- */

void yk_open_chain_admit(yk_runtime *runtime, const yk_loop *whole)
{
    const yk_open_chain *open = runtime->window.open_chain;
    bool passes = open && !whole->options.is_task &&
                  runtime->ranks->submissions < open->first_submission + YK_MOST_CHAINED_LOOPS &&
                  runtime->in_flight.count + 8 < runtime->in_flight.capacity;
    for (size_t index = 0; passes && index < open->count; index++)
        passes = !yk_loop_uses_result_of(whole, open->loops[index].whole) &&
                 !yk_loop_uses_result_of(open->loops[index].whole, whole);
    if (!passes)
        yk_open_chain_close(runtime);
}

static bool touches(const yk_operand *operand, const yk_range *range, const yk_endpoint *end,
                    bool writes)
{
    const yk_box box = yk_block_local(end->block, &end->box);
    const yk_box own =
        writes ? yk_operand_hull(operand, range) : yk_access_written(&operand->access, range);
    if (!writes && !yk_param_writes(operand->param))
        return false;
    for (yk_periodic_part period = yk_periodic_parts_of(&own, &operand->access.array.shape);
         yk_periodic_part_next(&period);)
        if (yk_box_overlaps(&period.source, &box))
            return true;
    return false;
}

static bool meets(const yk_loop_chain *chain, const yk_endpoint *end, bool writes)
{
    YK_EACH(const yk_chained_loop, entry, chain->loops) {
        const yk_loop *loop = entry->loop;
        const yk_box region = yk_chain_region(chain, entry),
                     numbers = yk_chained_numbers(entry, &region);
        const yk_range range = yk_range_part(&loop->range, &numbers);
        for (const yk_operand *each = loop->operands;
             !yk_box_is_empty(&numbers) && each < loop->operands + loop->operand_count; each++)
            if (each->array == end->block->array && !yk_param_reduces(each->param) &&
                touches(each, &range, end, writes))
                return true;
    }
    return false;
}

bool yk_open_chain_conflicts(const yk_open_chain *open, const yk_transfer *transfer)
{
    return (transfer->from.block && meets(open->chain, &transfer->from, false)) ||
           (transfer->to.block && meets(open->chain, &transfer->to, true));
}

void yk_open_chain_discard(yk_open_chain *open, const yk_array *whole)
{
    for (size_t index = open->count; index-- > 0;) {
        const uint64_t operands = yk_loop_operands_on(open->loops[index].whole, whole);
        open->chain->loops.items[index].dead |= operands;
        if (operands)
            return;
    }
}

/* ---- Closing ---- */

static yk_status plan_chain(yk_runtime *runtime, yk_open_chain *open, yk_batch *batch)
{
    yk_loop_chain *chain = open->chain;
    const char *obstacle = yk_chain_lacks_reuse(chain, &runtime->machine);
    chain->is_tiled = !obstacle;
    YK_EACH(const yk_chained_loop, entry, chain->loops)
        yk_kernel_note_obstacle(entry->loop->kernel, YK_TILED, obstacle);
    YK_TRY(yk_plan_trapezoids(batch, chain));
    yk_executor_bind_chain(chain);
    yk_tile_tuner_choose(&runtime->window.tuner, &runtime->machine, runtime->store, chain);
    yk_command *closing = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &closing));
    closing->submission = -1;
    YK_EACH(yk_trapezoid *const, each, chain->trapezoids) {
        yk_command *last = (*each)->parts[(*each)->part_count - 1].command;
        YK_TRY(yk_command_follow(batch->planner, closing, last, last->number));
    }
    return YK_OK;
}

/* There is room for it among the work in flight. */
void yk_open_chain_close(yk_runtime *runtime)
{
    yk_open_chain *open = runtime->window.open_chain;
    if (!open)
        return;
    runtime->window.open_chain = NULL;
    yk_executor_note_window(runtime->executor, 0);
    yk_in_flight *work = &runtime->in_flight.items[runtime->in_flight.count++];
    *work = (yk_in_flight){
        .batch.planner = &runtime->planner, .chain = open, .submitter = runtime->submitter};
    const yk_status status = yk_in_flight_submit(
        runtime, yk_planner_guard(&runtime->planner, plan_chain(runtime, open, &work->batch)));
    if (status != YK_OK)
        yk_executor_fail(runtime->executor, YK_FAIL(status, "planning %zu earlier submissions: %s",
                                                    open->count, yk_error_message()));
    const yk_command_list *commands = &work->batch.commands;
    for (yk_deferred_loop *each = open->loops; each < open->loops + open->count; each++)
        if (each->combine) {
            each->link =
                (yk_link){.command = status == YK_OK ? commands->items[commands->count - 1] : NULL,
                          .follower = each->combine};
            yk_executor_release(runtime->executor, &each->link);
        }
}

/* ---- Adding ---- */

static void limit_chains(yk_runtime *runtime)
{
    size_t count = runtime->in_flight.count;
    for (int chains = 0; count > 0; count--)
        if (runtime->in_flight.items[count - 1].chain && ++chains == CHAINS_IN_FLIGHT)
            break;
    yk_in_flight_retire(runtime, count, YK_WAIT_FOR_ROOM);
}

/* A side is shared if another rank's iterations lie beyond it, or beyond a periodic end there. */
static void share_sides(yk_loop_chain *chain, const yk_loop *whole, const yk_loop *share)
{
    bool is_shared[YK_SIDES][YK_MAX_LOOP_AXES] = {{false}}, wraps = false;
    for (const yk_operand *each = whole->operands; each < whole->operands + whole->operand_count;
         each++)
        if (yk_param_is_array(each->param)) {
            const yk_box hull = yk_operand_hull(each, &whole->range),
                         array = yk_box_of_shape(&each->access.array.shape);
            wraps |= !yk_box_contains(&array, &hull);
        }
    for (int axis = 0; axis < whole->range.box.rank; axis++) {
        const bool below = share->range.box.axis[axis].begin > whole->range.box.axis[axis].begin,
                   above = share->range.box.axis[axis].end < whole->range.box.axis[axis].end;
        is_shared[YK_BELOW][axis] = below || (above && wraps);
        is_shared[YK_ABOVE][axis] = above || (below && wraps);
    }
    yk_chain_share_sides(chain, share, is_shared);
}

static yk_status open_with(yk_runtime *runtime, const yk_submission *submission,
                           const yk_loop *whole, const char **refusal)
{
    *refusal = yk_tiling_obstacle(submission, &runtime->machine);
    if (*refusal)
        return YK_OK;
    limit_chains(runtime);
    YK_TRY(YK_RESERVE(runtime->in_flight, runtime->in_flight.count + MOST_BATCHES));
    yk_open_chain *made = calloc(1, sizeof *made);
    yk_status status =
        made ? yk_chain_create(submission, &runtime->machine, &made->chain) : YK_OUT_OF_MEMORY();
    if (status == YK_OK) {
        made->seconds = submission->seconds;
        made->first_submission = runtime->ranks->submissions;
        share_sides(made->chain, whole, submission->loop);
        status = yk_chain_add(made->chain, submission, refusal);
    }
    if (status == YK_OK && !*refusal)
        runtime->window.open_chain = made;
    else
        yk_open_chain_destroy(made);
    return status;
}

static yk_status join(yk_runtime *runtime, const yk_submission *submission, const yk_loop *whole,
                      const char **refusal)
{
    const yk_open_chain *open = runtime->window.open_chain;
    if (open && !yk_chain_obstacle(submission) &&
        open->chain->all_bytes / MOST_LARGE_LOOPS < open->chain->largest_bytes) {
        YK_TRY(yk_chain_add(open->chain, submission, refusal));
        if (!*refusal)
            return YK_OK;
    }
    yk_open_chain_close(runtime);
    return open_with(runtime, submission, whole, refusal);
}

static yk_status plan_boundary(yk_open_chain *open, const yk_submission *submission,
                               yk_batch *batch)
{
    yk_deferred_loop *deferred = &open->loops[open->count - 1];
    const yk_chained_loop *entry = &open->chain->loops.items[open->count - 1];
    yk_assignments boundary = {0};
    yk_status status = yk_chain_boundary(open->chain, entry, submission->split, &boundary);
    if (status == YK_OK)
        status =
            yk_plan_round(batch, deferred->share, &boundary, entry->pass, &(yk_assignments){0});
    free(boundary.items);
    YK_TRY(status);
    const size_t runs = batch->commands.count;
    YK_TRY(yk_plan_combine_early(batch, deferred->share));
    if (batch->commands.count > runs)
        batch->commands.items[runs]->state.is_held = true;
    return YK_OK;
}

static yk_status submit_boundary(yk_runtime *runtime, yk_open_chain *open,
                                 const yk_submission *submission)
{
    yk_in_flight *work = NULL;
    YK_TRY(yk_in_flight_append(runtime, &work));
    YK_TRY(yk_in_flight_submit(
        runtime,
        yk_planner_guard(&runtime->planner, plan_boundary(open, submission, &work->batch))));
    const yk_command_list *commands = &work->batch.commands;
    if (commands->count == 0)
        runtime->in_flight.count--;
    else if (commands->items[commands->count - 1]->state.is_held)
        open->loops[open->count - 1].combine = commands->items[commands->count - 1];
    return YK_OK;
}

yk_status yk_open_chain_offer(yk_runtime *runtime, const yk_submission *steady,
                              const yk_loop *whole, yk_loop *share, bool *taken)
{
    yk_submission submission = *steady;
    submission.loop = share;
    const char *refusal = NULL;
    yk_loop *copy = NULL;
    if (!runtime->window.open_chain && yk_tiling_obstacle(&submission, &runtime->machine))
        return YK_OK;
    YK_TRY(yk_loop_copy(whole, &copy));
    const yk_status status = join(runtime, &submission, whole, &refusal);
    if (status != YK_OK || refusal) {
        yk_kernel_note_obstacle(share->kernel, YK_TILED, refusal);
        yk_loop_destroy(copy);
        return status;
    }
    yk_open_chain *open = runtime->window.open_chain;
    *taken = true;
    share->split_axis = submission.history->info.axis;
    open->chain->loops.items[open->count].submission = (int)open->count;
    if (runtime->recorder)
        open->stamps[open->count] =
            yk_recorder_stamp(runtime->recorder, submission.history->passes);
    open->stamps[open->count].whole = copy;
    open->loops[open->count++] = (yk_deferred_loop){.share = share, .whole = copy};
    yk_executor_note_window(runtime->executor, ++runtime->window.added);
    return submit_boundary(runtime, open, &submission);
}
