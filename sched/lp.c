/* CoreTSAR's adaptive schedules (Scogland et al., sections 3.1 and 3.3). Each round is split by the
 * linear program on the latest times per iteration. They differ in how a pass is cut into rounds.
 */
#include "builtin.h"

#include <math.h>

enum {
    /* Rounds whose timings are awaited. After them, submission runs ahead of the timings. */
    TRAINING_ROUNDS = 2,
    /* With fewer samples than this, yk_rate_average cannot tell that one is wild. */
    TRUSTED_SAMPLES = 3,
    LOSSES_TO_RETIRE = 2,
    /* The paper retires an accelerator for good, but over hundreds of passes another process is
     * sure to spoil two in a row. So it gets another try after this many rounds, and after twice as
     * many each time that it fails one. */
    FIRST_REST = 8
};

/* Retiring an accelerator moves its data, so it must lose by more than timings scatter. */
static const double losing_margin = 1.25;
/* The part of an even share that a worker keeps until its samples are trusted. */
static const double trial_share = 1.0 / 64;

typedef struct worker_state {
    yk_rate rate;
    yk_rate host_rate;    /* an accelerator's, on the CPU chunks that it runs while retired */
    int64_t wins, losses; /* rounds in a row, against the slowest core */
    int64_t rest;         /* rounds until it is tried again; 0 unless it is retired */
    int64_t last_rest;
} worker_state;

typedef struct lp_state {
    int64_t rounds;
    worker_state workers[];
} lp_state;

/* ---- Splitting ---- */

/* A worker with no timing yet keeps its first guess, in proportion to those that have one. */
static void estimate_times(const lp_state *state, const yk_loop_info *loop, double *times)
{
    const int count = loop->worker_count;
    double guesses[YK_MAX_WORKERS];
    yk_shares_initial(loop, guesses);
    double timed_speed = 0, timed_guess = 0;
    for (int worker = 0; worker < count; worker++) {
        guesses[worker] = fmax(guesses[worker], 1e-9);
        const worker_state *own = &state->workers[worker];
        times[worker] = yk_rate_average(own->rest > 0 ? &own->host_rate : &own->rate);
        if (times[worker] > 0) {
            timed_speed += 1 / times[worker];
            timed_guess += guesses[worker];
        }
    }
    const double scale = timed_guess > 0 ? timed_guess / timed_speed : 1;
    for (int worker = 0; worker < count; worker++)
        if (times[worker] == 0)
            times[worker] = scale / guesses[worker];
}

static void protect_untried_workers(const lp_state *state, int count, double *shares)
{
    double total = 0;
    for (int worker = 0; worker < count; worker++) {
        if (state->workers[worker].rate.count < TRUSTED_SAMPLES)
            shares[worker] = fmax(shares[worker], trial_share / count);
        total += shares[worker];
    }
    for (int worker = 0; worker < count; worker++)
        shares[worker] /= total;
}

/* A worker with no work gets no timing, and could never win its share back. */
static void give_everyone_a_slice(int count, int64_t *counts)
{
    for (int worker = 0; worker < count; worker++) {
        if (counts[worker] > 0)
            continue;
        int richest = 0;
        for (int other = 1; other < count; other++)
            if (counts[other] > counts[richest])
                richest = other;
        if (counts[richest] > 1) {
            counts[richest]--;
            counts[worker]++;
        }
    }
}

/* Hands out one of `parts` equal parts of what remains. */
static yk_status split_part(lp_state *state, const yk_loop_info *loop, yk_round *round, int parts)
{
    const int count = loop->worker_count;
    const yk_span remaining = round->remaining.axis[round->axis];
    const int64_t left = remaining.end - remaining.begin;
    int64_t slices = left / parts > count ? left / parts : count;
    if (count == 1 || left - slices < count)
        slices = left;

    double times[YK_MAX_WORKERS], shares[YK_MAX_WORKERS];
    int64_t counts[YK_MAX_WORKERS];
    bool on_host[YK_MAX_WORKERS];
    estimate_times(state, loop, times);
    yk_shares_balance(count, times, shares);
    protect_untried_workers(state, count, shares);
    yk_shares_round(count, shares, slices, counts);
    give_everyone_a_slice(count, counts);

    const bool training = state->rounds++ < TRAINING_ROUNDS || (round->pass == 0 && slices < left);
    round->await_timings = training && count > 1;
    round->steady = state->rounds > TRAINING_ROUNDS + YK_RATE_SAMPLES;
    for (int worker = 0; worker < count; worker++) {
        on_host[worker] = state->workers[worker].rest > 0;
        state->workers[worker].rest -= on_host[worker];
        round->steady &= state->workers[worker].losses == 0;
    }
    return yk_round_add_slabs(round, count, counts, on_host);
}

static yk_status split_adaptive(void *state, const yk_loop_info *loop, yk_round *round)
{
    return split_part(state, loop, round, 1);
}

static yk_status split_every_pass(void *state, const yk_loop_info *loop, yk_round *round)
{
    return split_part(state, loop, round, round->index < loop->div ? loop->div - round->index : 1);
}

static yk_status split_quick(void *state, const yk_loop_info *loop, yk_round *round)
{
    return split_part(state, loop, round, round->pass == 0 && round->index == 0 ? loop->div : 1);
}

/* ---- Learning ---- */

static double time_per_iteration(const yk_timing *timing)
{
    return timing->seconds / (double)yk_box_volume(&timing->chunk.box);
}

static bool ran_on_core(const yk_loop_info *loop, const yk_timing *timing)
{
    return timing->chunk.on_host || loop->workers[timing->chunk.worker]->kind == YK_CPU;
}

static const yk_timing *slowest_core(const yk_loop_info *loop, const yk_timing *timings, int count)
{
    const yk_timing *slowest = NULL;
    for (const yk_timing *timing = timings; timing < timings + count; timing++)
        if (ran_on_core(loop, timing) && timing->seconds > 0 && isfinite(timing->seconds) &&
            (!slowest || time_per_iteration(timing) > time_per_iteration(slowest)))
            slowest = timing;
    return slowest;
}

/* An accelerator that finished long before the core had too small a share to be judged on: its time
 * per iteration is mostly the launch. So it is after one wild timing. */
static bool loses(const yk_timing *accelerator, const yk_timing *core)
{
    return time_per_iteration(accelerator) > losing_margin * time_per_iteration(core) &&
           accelerator->seconds > core->seconds / 2;
}

static void judge(worker_state *worker, const yk_timing *accelerator, const yk_timing *core)
{
    if (!loses(accelerator, core)) {
        worker->losses = 0;
        if (++worker->wins >= FIRST_REST)
            worker->last_rest = 0;
        return;
    }
    worker->wins = 0;
    if (++worker->losses < LOSSES_TO_RETIRE)
        return;
    worker->losses = 0;
    worker->rest = worker->last_rest = worker->last_rest > 0 ? 2 * worker->last_rest : FIRST_REST;
    worker->host_rate = (yk_rate){0};
    yk_rate_record(&worker->host_rate, time_per_iteration(core));
}

static void observe(void *opaque, const yk_loop_info *loop, const yk_timing *timings, int count)
{
    lp_state *state = opaque;
    const yk_timing *core = slowest_core(loop, timings, count);
    for (const yk_timing *timing = timings; timing < timings + count; timing++) {
        worker_state *worker = &state->workers[timing->chunk.worker];
        yk_rate *rate = timing->chunk.on_host ? &worker->host_rate : &worker->rate;
        const bool recorded = yk_rate_record(rate, time_per_iteration(timing));
        if (recorded && core && loop->host_allowed && !ran_on_core(loop, timing) &&
            worker->rest == 0)
            judge(worker, timing, core);
    }
}

#define LP_SCHEDULER(name_, summary_, split_, tasks_)                              \
    {                                                                              \
        .size = sizeof(yk_scheduler), .name = (name_), .summary = (summary_),      \
        .state_size = sizeof(lp_state), .worker_state_size = sizeof(worker_state), \
        .split = (split_), .observe = observe, .tasks = &(tasks_)                  \
    }

const yk_scheduler yk_sched_lp =
    LP_SCHEDULER("lp", "rebalances each pass, and each kernel's tasks, from the measured speeds",
                 split_adaptive, yk_tasks_lp);
const yk_scheduler yk_sched_lp_split =
    LP_SCHEDULER("lp-split", "cuts each pass into div parts, and rebalances each", split_every_pass,
                 yk_tasks_lp);
const yk_scheduler yk_sched_lp_quick = LP_SCHEDULER(
    "lp-quick", "trains on a small part of the first pass, then as lp", split_quick, yk_tasks_lp);
