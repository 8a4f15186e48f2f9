#include "plan/pass.h"

#include "base/status.h"
#include "plan/assign.h"
#include "plan/check.h"
#include "plan/round.h"

#include <stdlib.h>

yk_status yk_round_add(yk_round *round, yk_chunk chunk)
{
    if (chunk.box.rank != round->remaining.rank)
        return YK_FAIL(YK_ERROR_SCHEDULER, "a %d-D chunk for a %d-D loop", chunk.box.rank,
                       round->remaining.rank);
    if (yk_box_is_empty(&chunk.box))
        return YK_OK;
    size_t capacity = (size_t)round->chunk_capacity;
    YK_TRY(
        yk_vector_reserve(&round->chunks, &capacity, (size_t)round->chunk_count + 1, sizeof chunk));
    round->chunk_capacity = (int)capacity;
    round->chunks[round->chunk_count++] = chunk;
    return YK_OK;
}

static yk_status check_chunk(const yk_loop_info *loop, const yk_round *round, const yk_chunk *chunk)
{
    if (chunk->worker != YK_PLACED_LATE &&
        (chunk->worker < 0 || chunk->worker >= loop->worker_count))
        return YK_FAIL(YK_ERROR_SCHEDULER, "it chose worker %d of %d", chunk->worker,
                       loop->worker_count);
    if (chunk->on_host && !loop->host_allowed)
        return YK_FAIL(YK_ERROR_SCHEDULER,
                       "it put a chunk on the host, where this loop may not run");
    if (!yk_box_contains(&round->remaining, &chunk->box))
        return YK_FAIL(YK_ERROR_SCHEDULER, "its chunk %s is outside %s",
                       yk_box_format(&chunk->box).text, yk_box_format(&round->remaining).text);
    for (const yk_chunk *earlier = round->chunks; earlier < chunk; earlier++)
        if (yk_box_overlaps(&earlier->box, &chunk->box))
            return YK_FAIL(YK_ERROR_SCHEDULER, "its chunks %s and %s overlap",
                           yk_box_format(&earlier->box).text, yk_box_format(&chunk->box).text);
    return YK_OK;
}

/* Gives the slab that the chunks cover. */
static yk_status check_round(const yk_loop_info *loop, const yk_round *round, yk_box *slab)
{
    *slab = round->remaining;
    yk_span *slices = &slab->axis[round->axis];
    slices->end = slices->begin + 1;
    int64_t covered = 0;
    for (const yk_chunk *chunk = round->chunks; chunk < round->chunks + round->chunk_count;
         chunk++) {
        YK_TRY(check_chunk(loop, round, chunk));
        covered += yk_box_volume(&chunk->box);
        slices->end = yk_max(slices->end, chunk->box.axis[round->axis].end);
    }
    if (covered != yk_box_volume(slab))
        return YK_FAIL(YK_ERROR_SCHEDULER, "its chunks leave out part of %s",
                       yk_box_format(slab).text);
    return YK_OK;
}

/* Enough chunks that the last one is a small part of a slow worker's time, and few enough to be
 * cheap. */
enum {
    LATE_CHUNKS_PER_WORKER = 8
};

static yk_status cut_for_late_placing(yk_round *round, int64_t parts)
{
    const yk_span all = round->remaining.axis[round->axis];
    yk_chunk chunk = {.box = round->remaining, .worker = YK_PLACED_LATE};
    yk_span *slab = &chunk.box.axis[round->axis];
    for (; parts > 0; parts--, slab->begin = slab->end) {
        slab->end = slab->begin + (all.end - slab->begin) / parts;
        YK_TRY(yk_round_add(round, chunk));
    }
    return YK_OK;
}

static yk_status split(const yk_pass *pass, yk_round *round)
{
    const yk_history *history = pass->history;
    if (pass->loop->options.is_task)
        return cut_for_late_placing(round, 1);
    if (!history->key.scheduler->split)
        return cut_for_late_placing(round, LATE_CHUNKS_PER_WORKER * history->info.worker_count);
    yk_fail(YK_OK, "it gave no reason");
    return history->key.scheduler->split(history->state, &history->info, round);
}

static yk_status ask_scheduler(yk_pass *pass, yk_round *round, yk_box *slab)
{
    const yk_history *history = pass->history;
    const yk_scheduler *scheduler = history->key.scheduler;
    *round = (yk_round){.remaining = pass->remaining,
                        .axis = (int)yk_max(0, history->key.split_axis),
                        .pass = history->passes,
                        .index = pass->rounds};
    yk_status status = split(pass, round);
    round->remaining = pass->remaining;
    round->axis = (int)yk_max(0, history->key.split_axis);
    if (status == YK_OK)
        status = check_round(&history->info, round, slab);
    if (status != YK_OK)
        return YK_FAIL(status, "scheduler '%s': %s", scheduler->name, yk_error_message());

    /* Once part of the loop has run, refusing the rest would leave it half done. Writes cannot
     * overlap between devices if one worker does them all. */
    status = yk_loop_check_chunks(pass->loop, round->chunks, round->chunk_count);
    if (status != YK_OK && pass->rounds > 0) {
        round->chunks[0].box = *slab = pass->remaining;
        round->chunk_count = 1;
        return yk_loop_check_chunks(pass->loop, round->chunks, 1);
    }
    return status;
}

static yk_status plan_chunks(yk_pass *pass, const yk_round *round, yk_batch *batch)
{
    yk_history *history = pass->history;
    YK_TRY(YK_RESERVE(history->current, history->current.count + (size_t)round->chunk_count));
    yk_assignments assigned = {.items = history->current.items + history->current.count};
    YK_TRY(yk_assign(batch->planner->machine, pass->loop, history, round, pass->rounds > 0,
                     &assigned));
    YK_TRY(yk_plan_round(batch, pass->loop, &assigned, &history->previous));
    history->current.count += assigned.count;
    return YK_OK;
}

static yk_status plan_round(yk_pass *pass, yk_batch *batch)
{
    yk_round round;
    yk_box slab;
    yk_status status = ask_scheduler(pass, &round, &slab);
    if (status == YK_OK)
        status = plan_chunks(pass, &round, batch);
    free(round.chunks);
    YK_TRY(status);
    pass->remaining.axis[round.axis].begin = slab.axis[round.axis].end;
    pass->rounds++;
    pass->await_timings = round.await_timings;
    pass->history->passes += yk_box_is_empty(&pass->remaining);
    return YK_OK;
}

yk_pass yk_pass_begin(yk_loop *loop, yk_history *history)
{
    const yk_assignments spare = history->previous;
    history->previous = history->current;
    history->current = spare;
    history->current.count = 0;
    /* Chunks are iteration numbers, which mean something else in another range. */
    if (!yk_range_equal(&history->range, &loop->range))
        history->previous.count = 0;
    history->range = loop->range;
    return (yk_pass){.loop = loop, .history = history, .remaining = yk_range_numbers(&loop->range)};
}

yk_status yk_pass_plan(yk_pass *pass, yk_batch *batch)
{
    YK_TRY(yk_box_is_empty(&pass->remaining) ? yk_plan_empty(batch, pass->loop)
                                             : plan_round(pass, batch));
    pass->finished = yk_box_is_empty(&pass->remaining);
    return pass->finished ? yk_plan_combine(batch, pass->loop) : YK_OK;
}
