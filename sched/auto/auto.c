/* `auto` for loops. The first pass profiles the loop. Later ones give each worker one slab, from a
 * model that the timings keep up to date, and now and then probe a device that has been left out.
 */
#include "../builtin.h"
#include "affinity.h"
#include "coupled_loops.h"
#include "prior.h"
#include "profiler.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* After profiling or a large change, this many passes are decided afresh and awaited. */
    SETTLING_PASSES = 2,
    PROBE_PASSES = 2, /* the first is cold */
    FIRST_REST = 4,
    LONGEST_REST = 64,
    /* A loop that had no more passes than this last time balances best while profiled. */
    FEW_PASSES = 3
};

/* Deciding, or waiting for a timing, costs microseconds, which a pass this long does not feel. */
static const double long_seconds = 1e-3;
/* The parts of a device's rest that its first probe, and later ones, may cost. */
static const double first_probe_budget = 0.1, probe_budget = 0.02;
/* A pass that is shorter than this loses more by a wait for its first timings than it can gain. */
static const double worth_awaiting_seconds = 100e-6;
static const double least_share_to_probe = 0.05;
static const double large_gain = 0.15;
/* Large gains that keep coming mean that the profile is wrong. Each counts 1, and fades by a pass.
 */
static const double corrections_to_reprofile = 2.5, corrections_decay = 0.85;

/* A profiling pass's many chunks would each have that much to clear and to combine. */
static const double most_chunk_bytes_to_profile = 256e3;
/* A short loop that takes this many times as long as it should has become another loop. */
static const double outlier_factor = 8;

/* Of an accelerator that has no share, or of all such cores together. */
typedef struct rest {
    int64_t passes, least_passes;
    double seconds;
} rest;

typedef struct auto_state {
    yk_coupled_loop coupled; /* first; see yk_coupled_loops_join */
    yk_slab *probe;
    yk_affinity affinity;
    rest *rests;

    yk_profiler *profiler;
    int64_t profiled_pass, next_profiling; /* the latest, and the earliest for another */
    int64_t passes, remembered_passes;
    int settling, probing; /* passes left */
    int probed_core;       /* the latest */
    double corrections;
    double profiled_seconds; /* of all chunks of the latest profiling pass */
    bool saw_outlier;
    bool is_untimed; /* its split is from the prior alone */
} auto_state;

static bool has_split(const auto_state *state)
{
    return state->coupled.next != NULL;
}

static void finish(void *opaque)
{
    auto_state *state = opaque;
    yk_profiler_destroy(state->profiler);
    free(state->coupled.model.workers);
    free(state->coupled.split);
    free(state->rests);
    *state = (auto_state){0};
}

static bool set_up(auto_state *state, const yk_loop_info *loop)
{
    yk_coupled_loop *coupled = &state->coupled;
    const size_t count = (size_t)loop->worker_count;
    if (coupled->model.loop)
        return true;
    coupled->model.workers = calloc(count, sizeof(yk_worker_model));
    coupled->split = calloc(4 * count, sizeof(yk_slab));
    state->rests = calloc(count, sizeof(rest));
    if (!coupled->model.workers || !coupled->split || !state->rests) {
        finish(state);
        return false;
    }
    coupled->model.loop = loop;
    coupled->own_best = coupled->split + count;
    state->probe = coupled->split + 2 * count;
    state->affinity.split = coupled->split + 3 * count;
    state->profiled_pass = -1;
    for (int worker = 0; worker < loop->worker_count; worker++) {
        coupled->split[worker].end = 1;
        coupled->model.workers[worker].launch =
            yk_is_accelerator(loop, worker) ? YK_USUAL_LAUNCH_SECONDS : 0;
    }
    return true;
}

/* ---- Profiling passes ---- */

static void begin_steady_passes(auto_state *state)
{
    if (!has_split(state))
        state->coupled.next = &state->coupled;
    state->coupled.passes = 1;
    state->settling = SETTLING_PASSES;
    state->probing = 0;
    state->corrections = 0;
    state->saw_outlier = false;
}

static void conclude_profiling(auto_state *state)
{
    yk_profiler_conclude(state->profiler);
    yk_profiler_destroy(state->profiler);
    state->profiler = NULL;
    begin_steady_passes(state);
}

/* Returns whether the loop can go without a profiling pass. */
static bool start_from_memory(auto_state *state)
{
    if (state->remembered_passes == 0)
        return false;
    begin_steady_passes(state);
    yk_coupled_loops_decide(&state->coupled, true);
    if (yk_has_prior(&state->coupled.model))
        yk_coupled_loops_place(&state->coupled);
    return state->remembered_passes > FEW_PASSES || state->coupled.seconds < 2 * long_seconds;
}

static void start_from_guess(auto_state *state, const yk_loop_info *loop)
{
    double shares[YK_MAX_WORKERS], end = 0;
    yk_shares_initial(loop, shares);
    for (int worker = 0; worker < loop->worker_count - 1; worker++)
        state->coupled.split[worker].end = end += shares[worker];
    begin_steady_passes(state);
    /* There is nothing to decide by until this pass has been timed. */
    state->coupled.passes = 0;
    state->coupled.seconds = 2 * long_seconds;
    state->settling++;
}

/* Returns whether the loop is too short for a profiling pass to pay. */
static bool start_from_prior(auto_state *state, const yk_loop_info *loop, bool affordable)
{
    if (!yk_has_prior(&state->coupled.model))
        return false;
    yk_coupled_loops_place(&state->coupled);
    if (affordable && state->coupled.seconds > long_seconds * loop->worker_count) {
        /* A profiling pass finds out for itself what the transfers cost. */
        yk_problem problem;
        yk_model_make_problem(&state->coupled.model, &problem);
        yk_balance(&problem, state->coupled.split);
        return false;
    }
    begin_steady_passes(state);
    state->coupled.passes = 0;
    state->is_untimed = true;
    return true;
}

static bool needs_profiling(auto_state *state, const yk_loop_info *loop, const yk_round *round)
{
    const bool affordable = loop->chunk_bytes <= most_chunk_bytes_to_profile;
    if (!has_split(state)) {
        /* The user's ratio is a better first guess. */
        if (loop->ratio < 0 || state->remembered_passes > 0)
            yk_prior_set(&state->coupled.model, state->remembered_passes > 0);
        if (start_from_memory(state))
            return false;
        if (!has_split(state) && start_from_prior(state, loop, affordable))
            return false;
        if (!affordable && !has_split(state))
            start_from_guess(state, loop);
        return affordable;
    }
    return affordable && (state->saw_outlier || (state->corrections > corrections_to_reprofile &&
                                                 round->pass >= state->next_profiling &&
                                                 state->coupled.seconds > 2 * long_seconds));
}

/* A loop that reads this one's output may start before the last timing has come. */
static yk_status continue_profiling(auto_state *state, yk_round *round)
{
    YK_TRY(yk_profiler_split(state->profiler, round));
    yk_profiler_shares(state->profiler, state->coupled.split);
    return YK_OK;
}

static yk_status begin_profiling(auto_state *state, yk_round *round)
{
    yk_profiler_destroy(state->profiler);
    yk_coupled_loop *coupled = &state->coupled;
    const bool has_prior = !has_split(state) && yk_has_prior(&coupled->model);
    state->profiler = yk_profiler_create(&coupled->model, round, has_prior ? coupled->split : NULL,
                                         coupled->seconds);
    if (!state->profiler)
        return yk_fail(YK_ERROR_MEMORY, "out of host memory");
    /* If profiling does not help, it becomes rare. */
    state->next_profiling = round->pass + 2 * (round->pass - state->profiled_pass);
    state->profiled_pass = round->pass;
    state->profiled_seconds = 0;
    return continue_profiling(state, round);
}

/* ---- Probes ---- */

static bool is_working(const yk_slab *split, int worker)
{
    return split[worker].end > yk_slab_begin(split, worker) && !split[worker].on_host;
}

/* The present split, but for one slab of `worker`'s own, which the others shrink to make room for.
 */
static void make_probe(auto_state *state, const yk_problem *problem, int worker)
{
    const yk_slab *split = state->coupled.split;
    const yk_cost_model *cost_model = &problem->worker_costs[worker].device;
    const double slice = 1 / (double)problem->slices;
    const double own = fmin(
        1, fmax(slice, fmin(cost_model->most, state->coupled.seconds /
                                                  (state->coupled.seconds + cost_model->whole))));
    const double had = split[worker].end - yk_slab_begin(split, worker);
    const double scale = had < 1 ? (1 - own) / (1 - had) : 0;
    for (int each = 0; each < problem->count; each++) {
        const double end = split[each].end;
        state->probe[each] = (yk_slab){each < worker ? end * scale : 1 - (1 - end) * scale,
                                       each != worker && split[each].on_host};
    }
}

/* Beside a GPU, a probe of the cores costs more than a few hundredths could repay. If the GPU slows
 * down enough, the cores come to matter. */
static bool could_matter(const yk_coupled_loop *coupled, const yk_problem *problem, int worker)
{
    const yk_loop_info *loop = coupled->model.loop;
    if (yk_is_accelerator(loop, worker) || !yk_has_prior(&coupled->model))
        return true;
    double speed = 0;
    for (int core = 0; core < loop->worker_count && !yk_is_accelerator(loop, core); core++)
        speed += 1 / problem->worker_costs[core].device.whole;
    return speed * coupled->seconds > least_share_to_probe;
}

/* A device is worth a probe if it could pay at all, and has rested long enough to afford one. */
static bool plan_probe(auto_state *state, int worker, rest *own)
{
    yk_coupled_loop *coupled = &state->coupled;
    yk_problem problem;
    yk_model_make_problem(&coupled->model, &problem);
    const yk_cost_model *cost_model = &problem.worker_costs[worker].device;
    own->passes = 0;
    if (cost_model->most == 0 || !could_matter(coupled, &problem, worker) ||
        coupled->seconds <
            4 * (fmin(cost_model->fixed, YK_USUAL_LAUNCH_SECONDS) + cost_model->overhead))
        return false;
    make_probe(state, &problem, worker);
    const double cost =
        PROBE_PASSES * (yk_split_seconds(&problem, state->probe) - coupled->seconds) +
        yk_moving_seconds(&coupled->model, coupled->split, state->probe) +
        yk_moving_seconds(&coupled->model, state->probe, coupled->split);
    const bool first = own->least_passes == 0 && yk_is_accelerator(coupled->model.loop, worker);
    return cost <= own->seconds * (first ? first_probe_budget : probe_budget);
}

/* `worker` is -1 if none that the rest stands for is idle. */
static bool consider_probe(auto_state *state, int worker, rest *own)
{
    if (worker < 0) {
        own->passes = 0;
        own->seconds = 0;
        return false;
    }
    own->seconds += state->coupled.seconds;
    if (++own->passes < FIRST_REST + own->least_passes || state->probing > 0 ||
        !plan_probe(state, worker, own))
        return false;
    *own = (rest){.least_passes =
                      (int64_t)fmin(LONGEST_REST, 2 * (double)own->least_passes + FIRST_REST)};
    /* What was known of it is stale. */
    yk_worker_model *known = &state->coupled.model.workers[worker];
    known->pace.count = known->pace.count > 0;
    known->exchange.count = known->exchange.count > 0;
    state->probing = PROBE_PASSES;
    return true;
}

/* The idle cores take turns on one budget. */
static void consider_probes(auto_state *state, const yk_loop_info *loop)
{
    const yk_slab *split = state->coupled.split;
    int cores = loop->worker_count, idle = -1;
    for (; cores > 0 && yk_is_accelerator(loop, cores - 1); cores--)
        consider_probe(state, is_working(split, cores - 1) ? -1 : cores - 1,
                       &state->rests[cores - 1]);
    for (int turn = 1; turn <= cores && idle < 0; turn++)
        if (!is_working(split, (state->probed_core + turn) % cores))
            idle = (state->probed_core + turn) % cores;
    if (cores > 0 && consider_probe(state, idle, &state->rests[0]))
        state->probed_core = idle;
}

/* ---- Steady passes ---- */

/* A wild timing may be the first sign of a change, and the next one will tell. */
static bool awaits_timings(const auto_state *state, const yk_loop_info *loop)
{
    for (int worker = 0; worker < loop->worker_count; worker++) {
        const bool in_doubt = state->coupled.model.workers[worker].pace.suspect > 0 &&
                              state->coupled.seconds > long_seconds;
        if (loop->unfinished[worker] > 0 &&
            (state->profiler || in_doubt ||
             (state->is_untimed && state->coupled.seconds > worth_awaiting_seconds)))
            return true;
    }
    return false;
}

static void review(auto_state *state)
{
    yk_coupled_loop *coupled = &state->coupled;
    state->corrections *= corrections_decay;
    if (coupled->passes == 0 || (state->settling == 0 && coupled->seconds_run < long_seconds))
        return;
    yk_coupled_loops_join(coupled);
    if (yk_coupled_loops_decide(coupled, false) > large_gain) {
        state->corrections++;
        state->settling = SETTLING_PASSES;
    }
}

/* The later parts' data travels while the earlier ones run. */
static yk_status add_in_parts(yk_round *round, yk_chunk chunk, int64_t parts)
{
    const yk_span all = chunk.box.axis[round->axis];
    yk_span *part = &chunk.box.axis[round->axis];
    chunk.outlook = parts > 1 ? all : (yk_span){0, 0};
    for (; parts > 0; parts--, part->begin = part->end) {
        part->end = part->begin + (all.end - part->begin) / parts;
        YK_TRY(yk_round_add(round, chunk));
    }
    return YK_OK;
}

static yk_status add_slabs(const yk_model *model, const yk_slab *split, bool is_first,
                           yk_round *round)
{
    const yk_loop_info *loop = model->loop;
    yk_chunk chunk = {.box = round->remaining};
    yk_span *slab = &chunk.box.axis[round->axis];
    const int64_t step = yk_edge_alignment(loop, split);
    for (; chunk.worker < loop->worker_count; chunk.worker++, slab->begin = slab->end) {
        const double end = split[chunk.worker].end;
        const int64_t rounded =
            end < 1 ? step * llround(end * (double)loop->slices / (double)step) : loop->slices;
        slab->end = rounded < loop->slices ? rounded : loop->slices;
        if (slab->end < slab->begin)
            slab->end = slab->begin;
        chunk.on_host = split[chunk.worker].on_host;
        YK_TRY(add_in_parts(round, chunk,
                            is_first ? yk_prior_part_count(model, split, chunk.worker) : 1));
    }
    return YK_OK;
}

static yk_status split_steadily(auto_state *state, const yk_loop_info *loop, yk_round *round)
{
    yk_coupled_loop *coupled = &state->coupled;
    if (state->is_untimed)
        yk_coupled_loops_join(coupled);
    if (state->probing == 0 && !state->is_untimed)
        review(state);
    consider_probes(state, loop);
    const yk_slab *split =
        state->probing > 0 ? state->probe
                           : yk_affinity_choose(&state->affinity, &coupled->model, coupled->split);
    round->await_timings =
        (state->settling > 0 || state->probing > 0) && coupled->seconds > long_seconds;
    round->steady = state->settling == 0 && state->probing == 0;
    state->settling -= state->settling > 0 && !state->is_untimed;
    state->probing -= state->probing > 0;
    coupled->passes++;
    coupled->seconds_run += coupled->seconds;
    return add_slabs(&coupled->model, split, state->is_untimed && round->pass == 0, round);
}

/* Yoke has repeated the last steady split so many times, without asking. */
static void count_repeats(auto_state *state, const yk_loop_info *loop, int64_t repeats)
{
    if (repeats <= 0)
        return;
    const double seconds = (double)repeats * state->coupled.seconds;
    state->coupled.passes = (int)fmin(1e9, (double)(state->coupled.passes + repeats));
    state->coupled.seconds_run += seconds;
    for (rest *each = state->rests; each < state->rests + loop->worker_count; each++) {
        each->passes += repeats;
        each->seconds += seconds;
    }
}

static yk_status split(void *opaque, const yk_loop_info *loop, yk_round *round)
{
    auto_state *state = opaque;
    round->steady = loop->worker_count == 1;
    if (loop->worker_count == 1)
        return yk_round_add(round, (yk_chunk){.box = round->remaining});
    if (!set_up(state, loop))
        return yk_fail(YK_ERROR_MEMORY, "out of host memory");
    if (round->index > 0)
        return continue_profiling(state, round);
    if (awaits_timings(state, loop))
        return YK_OK;
    count_repeats(state, loop, round->pass - state->passes);
    state->passes = round->pass + 1;
    /* This same pass was being profiled, and was refused before it was through. */
    if (state->profiler && state->profiled_pass == round->pass)
        return begin_profiling(state, round);
    if (state->profiler)
        conclude_profiling(state);
    return needs_profiling(state, loop, round) ? begin_profiling(state, round)
                                               : split_steadily(state, loop, round);
}

static bool is_outlier(const auto_state *state, const yk_timing *timing)
{
    const double expected = fmax(state->coupled.seconds, state->profiled_seconds);
    return state->coupled.seconds < 2 * long_seconds &&
           timing->seconds > fmax(2 * long_seconds, outlier_factor * expected);
}

static void observe(void *opaque, const yk_loop_info *loop, const yk_timing *timings, int count)
{
    auto_state *state = opaque;
    yk_coupled_loop *coupled = &state->coupled;
    state->is_untimed = false;
    for (const yk_timing *timing = timings; loop->worker_count > 1 && timing < timings + count;
         timing++) {
        if (timing->pass < state->profiled_pass || !yk_model_note(&coupled->model, timing))
            continue;
        if (state->profiler) {
            state->profiled_seconds += timing->seconds;
            yk_profiler_observe(state->profiler, timing);
            continue;
        }
        state->saw_outlier |= is_outlier(state, timing);
        if (yk_model_learn(&coupled->model, timing))
            coupled->seconds_run += long_seconds; /* so that the next pass is decided afresh */
    }
}

/* ---- Between runs ---- */

static size_t save(void *opaque, const yk_loop_info *loop, double *values, size_t capacity)
{
    (void)loop;
    auto_state *state = opaque;
    if (state->profiler)
        conclude_profiling(state);
    const size_t count = has_split(state) && capacity > 0
                             ? yk_model_save(&state->coupled.model, values + 1, capacity - 1)
                             : 0;
    if (count > 0)
        values[0] = state->saw_outlier ? 0 : (double)state->passes; /* 0 is not restored */
    return count > 0 ? count + 1 : 0;
}

static void restore(void *opaque, const yk_loop_info *loop, const double *values, size_t count)
{
    auto_state *state = opaque;
    if (count > 0 && values[0] >= 1 && set_up(state, loop) &&
        yk_model_restore(&state->coupled.model, values + 1, count - 1))
        state->remembered_passes = (int64_t)fmin(values[0], 1e18);
}

const yk_scheduler yk_sched_auto = {
    .size = sizeof(yk_scheduler),
    .name = "auto",
    .summary = "the default: learns costs and speeds, and aims at the earliest finish",
    .state_size = sizeof(auto_state),
    .split = split,
    .observe = observe,
    .finish = finish,
    .tasks = &yk_tasks_auto,
    .save = save,
    .restore = restore,
};
