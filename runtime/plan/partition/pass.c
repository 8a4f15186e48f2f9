#include "plan/partition/pass.h"

#include "base/status.h"
#include "model/callbacks.h"
#include "nominal.h"
#include "plan/partition/assign.h"
#include "plan/partition/reduction_blocks.h"
#include "plan/partition/traffic.h"
#include "plan/reduce.h"
#include "plan/round.h"
#include "plan/validate/validate.h"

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

static yk_status close_slices(yk_history *history, const yk_box *slab)
{
    const yk_span slices = slab->axis[history->info.axis];
    for (size_t index = 0; index < history->open.count; index++) {
        const yk_span open = history->open.items[index];
        if (slices.begin < open.begin || open.end < slices.end)
            continue;
        YK_REMOVE(history->open, index);
        if (open.begin < slices.begin)
            YK_TRY(YK_PUSH(history->open, ((yk_span){open.begin, slices.begin})));
        return slices.end < open.end ? YK_PUSH(history->open, ((yk_span){slices.end, open.end}))
                                     : YK_OK;
    }
    return YK_FAIL(YK_ERROR_SCHEDULER, "an earlier round had part of %s", yk_box_format(slab).text);
}

static bool expects_timings(const yk_history *history)
{
    for (int worker = 0; worker < history->info.worker_count; worker++)
        if (history->unfinished[worker] > 0)
            return true;
    return false;
}

static yk_status accept_round(yk_history *history, const yk_round *round)
{
    if (round->chunk_count == 0)
        return expects_timings(history)
                   ? YK_OK
                   : YK_FAIL(YK_ERROR_SCHEDULER,
                             "its chunks leave out all of %s, and no timing is due",
                             yk_box_format(&round->remaining).text);
    yk_box slab = round->remaining, hull = round->chunks[0].box;
    int64_t covered = 0;
    for (const yk_chunk *chunk = round->chunks; chunk < round->chunks + round->chunk_count;
         chunk++) {
        YK_TRY(check_chunk(&history->info, round, chunk));
        covered += yk_box_volume(&chunk->box);
        hull = yk_box_hull(&hull, &chunk->box);
    }
    slab.axis[round->axis] = hull.axis[round->axis];
    if (covered != yk_box_volume(&slab))
        return YK_FAIL(YK_ERROR_SCHEDULER, "its chunks leave out part of %s",
                       yk_box_format(&slab).text);
    return close_slices(history, &slab);
}

/* Enough chunks that the last one is a small part of a slow worker's time, and few enough to be
 * cheap. */
enum {
    DYNAMIC_CHUNKS_PER_WORKER = 8
};

/* Each further chunk costs a GPU a launch, and shortens what a core can be left with at the end.
 * The sum of the two is least at this count. */
static int64_t dynamic_chunk_count(const yk_loop_info *loop)
{
    const int gpus = yk_count_gpus(loop->workers, loop->worker_count);
    const int most = DYNAMIC_CHUNKS_PER_WORKER * loop->worker_count;
    const double on_core = yk_nominal_seconds_on_core(&loop->cost, loop->cpu_lanes);
    return on_core > 0 ? (int64_t)fmin(most, ceil(sqrt(on_core * gpus / YK_GPU_LAUNCH_SECONDS)))
                       : most;
}

static yk_status cut_for_dynamic_placement(yk_round *round, int64_t parts)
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
        return cut_for_dynamic_placement(round, 1);
    if (!history->key.scheduler->split)
        return cut_for_dynamic_placement(round, dynamic_chunk_count(&history->info));
    YK_EXPECT_NO_REASON();
    return yk_callback_split(history->key.scheduler, history->state, &history->info, round);
}

static yk_box remaining_of(const yk_pass *pass)
{
    const yk_history *history = pass->history;
    yk_box remaining = yk_history_view(history, pass->loop, yk_range_numbers(&pass->loop->range));
    yk_span *hull = &remaining.axis[history->info.axis];
    *hull = history->open.items[0];
    YK_EACH(const yk_span, open, history->open)
        *hull = (yk_span){yk_min(hull->begin, open->begin), yk_max(hull->end, open->end)};
    return remaining;
}

static yk_status ask_scheduler(yk_pass *pass, yk_round *round)
{
    yk_history *history = pass->history;
    const yk_box remaining = remaining_of(pass);
    *round = (yk_round){.remaining = remaining,
                        .axis = history->info.axis,
                        .pass = history->passes,
                        .index = pass->rounds};
    yk_status status = split(pass, round);
    round->remaining = remaining;
    round->axis = history->info.axis;
    if (status == YK_OK)
        status = accept_round(history, round);
    if (status != YK_OK)
        return YK_FAIL(status, "scheduler '%s': %s", history->key.scheduler->name,
                       yk_error_message());
    pass->await_any = round->chunk_count == 0;
    pass->await_timings = round->await_timings;
    return YK_OK;
}

static void snap_to_blocks(const yk_loop *loop, yk_round *round)
{
    const int count = round->chunk_count;
    round->chunk_count = 0;
    for (yk_chunk *chunk = round->chunks; chunk < round->chunks + count; chunk++) {
        chunk->box = yk_reduction_blocks_snap(loop, &chunk->box);
        if (!yk_box_is_empty(&chunk->box))
            round->chunks[round->chunk_count++] = *chunk;
    }
}

/* Once part of the loop has run, refusing the rest would leave it half done. Chunks whose boxes
 * overlap are still safe if they run one after another. */
static yk_status check_chunks(const yk_pass *pass, const yk_round *round, bool *in_turn)
{
    const yk_status status = yk_loop_check_chunks(pass->loop, round->chunks, round->chunk_count);
    *in_turn = status != YK_OK && pass->under_way;
    for (int chunk = 0; *in_turn && chunk < round->chunk_count; chunk++)
        YK_TRY(yk_loop_check_chunks(pass->loop, &round->chunks[chunk], 1));
    return *in_turn ? YK_OK : status;
}

static yk_status plan_chunks(yk_pass *pass, yk_round *round, yk_batch *batch)
{
    yk_history *history = pass->history;
    bool in_turn = false;
    if (history->key.flattened && round->chunk_count > 0)
        YK_TRY(yk_unflatten(pass->loop, &history->info, round));
    if (yk_loop_has_reduction_blocks(pass->loop))
        snap_to_blocks(pass->loop, round);
    if (round->chunk_count == 0)
        return YK_OK;
    YK_TRY(check_chunks(pass, round, &in_turn));
    const size_t first = history->current.count;
    YK_TRY(yk_assign(batch->planner->machine, pass->loop, history, round, pass->under_way));
    yk_assignments assigned = {.items = history->current.items + first,
                               .count = history->current.count - first};
    YK_EACH(yk_assignment, each, assigned)
        each->alone |= in_turn;
    YK_TRY(yk_plan_round(batch, pass->loop, &assigned, history->passes, &history->previous));
    yk_traffic_note_chunks(batch->planner->machine, pass->loop, history);
    pass->is_steady =
        round->steady && !round->await_timings && pass->rounds == 0 && history->open.count == 0;
    YK_EACH(const yk_assignment, each, assigned)
        if (each->chunk.worker != YK_PLACED_LATE)
            history->unfinished[each->chunk.worker]++;
    pass->under_way = true;
    return YK_OK;
}

static yk_status plan_round(yk_pass *pass, yk_batch *batch)
{
    yk_round round;
    yk_status status = ask_scheduler(pass, &round);
    if (status == YK_OK)
        status = plan_chunks(pass, &round, batch);
    free(round.chunks);
    YK_TRY(status);
    pass->rounds += !pass->await_any;
    pass->history->passes += pass->history->open.count == 0;
    return YK_OK;
}

yk_status yk_pass_begin(const yk_planner *planner, yk_loop *loop, yk_history *history,
                        yk_pass *pass)
{
    const yk_assignments spare = history->previous;
    history->previous = history->current;
    history->current = spare;
    history->current.count = 0;
    /* Chunks are iteration numbers, which mean something else in another range. */
    if (!yk_range_equal(&history->range, &loop->range))
        history->previous.count = 0;
    history->range = loop->range;
    history->info.ratio = loop->options.ratio;
    history->info.div = loop->options.div;
    history->info.thickness = loop->options.thickness;
    loop->split_axis = history->info.axis;
    loop->is_cut_for_policy = !loop->options.is_task && !history->key.scheduler->split;
    history->open.count = 0;
    *pass = (yk_pass){.loop = loop, .history = history};

    const yk_box numbers = yk_history_view(history, loop, yk_range_numbers(&loop->range));
    if (yk_box_is_empty(&numbers))
        return YK_OK;
    history->info.slices = numbers.axis[history->info.axis].end;
    history->info.iterations = yk_box_volume(&numbers);
    yk_traffic_describe(planner, loop, history);
    return YK_PUSH(history->open, numbers.axis[history->info.axis]);
}

yk_status yk_pass_plan(yk_pass *pass, yk_batch *batch)
{
    YK_TRY(pass->history->open.count == 0 ? yk_plan_empty(batch, pass->loop)
                                          : plan_round(pass, batch));
    pass->finished = pass->history->open.count == 0;
    return pass->finished ? yk_plan_combine(batch, pass->loop) : YK_OK;
}
