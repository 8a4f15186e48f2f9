/* The decomposition of White and Dongarra's advection paper: the accelerators take a block in the
 * middle of the range, and the cores the shell around it. No accelerator then touches a halo that
 * comes from another rank. */
#include "builtin.h"

#include <math.h>

enum {
    TRAINING_PASSES = 3
};

/* A small change of the block would move more data than it is worth. */
static const double least_change = 0.03;

typedef struct box_state {
    double accelerated; /* the part of the iterations that the block is sized for */
    yk_pace paces[];    /* seconds per iteration */
} box_state;

static int64_t length_of(yk_span span)
{
    return span.end - span.begin;
}

static void find_shares(const box_state *state, const yk_loop_info *loop, double *shares)
{
    double times[YK_MAX_WORKERS];
    bool timed = true;
    for (int worker = 0; worker < loop->worker_count; worker++)
        timed &= (times[worker] = state->paces[worker].seconds) > 0;
    if (timed)
        yk_shares_balance(loop->worker_count, times, shares);
    else
        yk_shares_initial(loop, shares);
}

/* An axis that is too short for that shell gets a thinner one, or none. */
static yk_box block_within(yk_box box, int64_t thickness)
{
    for (yk_span *span = box.axis; span < box.axis + box.rank; span++) {
        const int64_t most = (length_of(*span) - 1) / 2,
                      shell = thickness < most ? thickness : most;
        *span = (yk_span){span->begin + shell, span->end - shell};
    }
    return box;
}

/* The thickest shell that leaves enough. Single slices then make up the difference. */
static yk_box block_of_size(const yk_box *all, int axis, double volume)
{
    yk_box block = block_within(*all, 1);
    for (int64_t step = length_of(all->axis[axis]), thickness = 1; step > 0; step /= 2)
        for (yk_box smaller = block_within(*all, thickness + step);
             (double)yk_box_volume(&smaller) >= volume &&
             yk_box_volume(&smaller) < yk_box_volume(&block);
             smaller = block_within(*all, thickness + step)) {
            block = smaller;
            thickness += step;
        }
    const double slices = (double)length_of(block.axis[axis]);
    const double wanted = round(slices * volume / (double)yk_box_volume(&block));
    block.axis[axis].begin = block.axis[axis].end - (int64_t)fmin(slices, fmax(1, wanted));
    return block;
}

/* In slabs, among `count` workers from `first` on. */
static yk_status deal(yk_round *round, const yk_box *box, int first, int count,
                      const double *shares)
{
    int axis = round->axis;
    for (int other = 0; other < box->rank && length_of(box->axis[axis]) < count; other++)
        if (length_of(box->axis[other]) > length_of(box->axis[axis]))
            axis = other;
    double own[YK_MAX_WORKERS] = {0}, total = 0;
    int64_t counts[YK_MAX_WORKERS];
    for (int index = 0; index < count; index++)
        total += own[index] = shares[first + index] + 1e-9;
    for (int index = 0; index < count; index++)
        own[index] /= total;
    yk_shares_round(count, own, length_of(box->axis[axis]), counts);
    yk_chunk chunk = {.box = *box};
    for (int index = 0; index < count;
         index++, chunk.box.axis[axis].begin = chunk.box.axis[axis].end) {
        chunk.worker = first + index;
        chunk.box.axis[axis].end = chunk.box.axis[axis].begin + counts[index];
        YK_TRY(yk_round_add(round, chunk));
    }
    return YK_OK;
}

static yk_status deal_shell(yk_round *round, const yk_box *block, int cores, const double *shares)
{
    yk_box rest = round->remaining;
    for (int axis = 0; axis < rest.rank; axis++) {
        yk_box before = rest, after = rest;
        before.axis[axis].end = block->axis[axis].begin;
        after.axis[axis].begin = block->axis[axis].end;
        YK_TRY(deal(round, &before, 0, cores, shares));
        YK_TRY(deal(round, &after, 0, cores, shares));
        rest.axis[axis] = block->axis[axis];
    }
    return YK_OK;
}

static yk_status split(void *opaque, const yk_loop_info *loop, yk_round *round)
{
    box_state *state = opaque;
    double shares[YK_MAX_WORKERS], accelerated = 1;
    find_shares(state, loop, shares);
    int cores = 0;
    for (; cores < loop->worker_count && loop->workers[cores]->kind == YK_CPU; cores++)
        accelerated -= shares[cores];
    round->await_timings = round->pass < TRAINING_PASSES && loop->worker_count > 1;
    round->steady = round->pass >= 2 * TRAINING_PASSES;
    if (cores == 0 || cores == loop->worker_count)
        return deal(round, &round->remaining, 0, loop->worker_count, shares);
    if (round->pass == 0 || fabs(accelerated - state->accelerated) > least_change)
        state->accelerated = accelerated;
    const yk_box block = loop->thickness > 0
                             ? block_within(round->remaining, loop->thickness)
                             : block_of_size(&round->remaining, round->axis,
                                             state->accelerated * (double)loop->iterations);
    YK_TRY(deal_shell(round, &block, cores, shares));
    return deal(round, &block, cores, loop->worker_count - cores, shares);
}

static void observe(void *opaque, const yk_loop_info *loop, const yk_timing *timings, int count)
{
    box_state *state = opaque;
    double seconds[YK_MAX_WORKERS] = {0}, iterations[YK_MAX_WORKERS] = {0};
    for (const yk_timing *timing = timings; timing < timings + count; timing++) {
        seconds[timing->chunk.worker] += timing->seconds;
        iterations[timing->chunk.worker] += (double)yk_box_volume(&timing->chunk.box);
    }
    for (int worker = 0; worker < loop->worker_count; worker++)
        if (iterations[worker] > 0)
            yk_pace_record(&state->paces[worker], seconds[worker] / iterations[worker]);
}

const yk_scheduler yk_sched_box = {
    .size = sizeof(yk_scheduler),
    .name = "box",
    .summary = "the accelerators take a block in the middle, and the cores the shell around it",
    .state_size = sizeof(box_state),
    .worker_state_size = sizeof(yk_pace),
    .split = split,
    .observe = observe,
};
