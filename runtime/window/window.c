#include "api/runtime.h"
#include "base/clock.h"
#include "base/status.h"
#include "plan/estimate.h"
#include "plan/partition/registry.h"
#include "plan/tiling/notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A window is full at this many tasks for each worker, and a loop counts as four of those. Its
     * cut may then take some more to find. */
    TASKS_PER_WORKER = 128,
    LOOP_WEIGHT = 4,
    MOST_OVERFILL = 4,
    /* A cached plan waits for all earlier work on its arrays. A few tiny tasks among long ones are
     * better off without that. */
    LEAST_STREAK = 16,
    /* A scheduler is asked again after this many passes of a steady loop, and two more for each
     * worker, if the epoch is over. */
    LEAST_REPEATS = 28,
    /* The pass that asks runs without tiles, so a tiled loop waits this many times longer. */
    TILED_PATIENCE = 8,
    /* New plans cost more than a slightly better split gains, until it has been asked for this
     * many times in a row; or twice, if the change is large. */
    CHANGES_TO_REPLAN = 8,
    /* More would hold more plans, for no gain. */
    LAUNCHES_IN_FLIGHT = 3,
    SMALL_LAUNCHES_IN_FLIGHT = 32
};

static const double large_change = 0.25;
static const double brief_seconds = 2e-3;
/* A rank's caller shares a core with the workers and MPI, and may lose it for this long. */
static const double longest_pause = 2e-3;

/* Planning a pass takes a few microseconds for each worker, which an epoch must repay. */
static const double epoch_seconds_per_worker = 2e-3;
static const double planning_seconds_per_worker = 3e-6;

static bool is_short_loop(const yk_machine *machine, const yk_signature *signature)
{
    const double seconds = signature->submission.seconds;
    return !signature->is_task && seconds > 0 &&
           (seconds < YK_SHORT_SECONDS ||
            seconds < 20 * planning_seconds_per_worker * machine->device_count);
}

/* ---- Flushing ---- */

static yk_status launch(yk_runtime *runtime)
{
    yk_submission_window *window = &runtime->window;
    yk_cached_plan *cached = NULL;
    YK_TRY(yk_plan_cache_take(&window->plans, &runtime->machine, window->entries.items,
                              window->entries.count, window->values.count, &cached));
    const size_t bytes = window->values.count * sizeof(yk_value);
    /* Writing the same numbers again would take them from the workers' caches. */
    if (bytes > 0 && memcmp(cached->plan->values, window->values.items, bytes) != 0) {
        memcpy(cached->plan->values, window->values.items, bytes);
        cached->plan->values_version++;
    }
    YK_EACH(yk_loop_chain *, chain, cached->plan->chains)
        yk_tile_tuner_choose(&window->tuner, &runtime->machine, runtime->store, *chain);
    const yk_status status = yk_in_flight_launch(runtime, cached, window->traced.items);
    if (status != YK_OK)
        yk_plan_cache_return(&window->plans, cached, 0);
    return status;
}

void yk_window_flush(yk_runtime *runtime)
{
    yk_submission_window *window = &runtime->window;
    yk_open_chain_close(runtime);
    if (window->entries.count == 0)
        return;
    yk_executor_note_window(runtime->executor, 0);
    const yk_status status = launch(runtime);
    if (status != YK_OK)
        yk_executor_fail(runtime->executor, YK_FAIL(status, "planning %zu earlier submissions: %s",
                                                    window->entries.count, yk_error_message()));
    window->entries.count = window->values.count = window->traced.count = 0;
    window->weight = 0;
    window->has_long_loop = false;
}

/* The caller may only have lost its core. A cut here would then cost two plans that are never used
 * again, so a window that has none waits for as long as those take to make. */
bool yk_window_is_due(const yk_submission_window *window, double seconds)
{
    if (window->open_chain)
        return seconds > fmin(window->open_chain->seconds, longest_pause);
    return seconds > 4 * planning_seconds_per_worker * (double)window->weight ||
           yk_plan_cache_has(&window->plans, window->entries.items, window->entries.count);
}

/* ---- Adding ---- */

/* A short period is cut where it starts again. A long one is cut at the submissions whose hashes
 * say so, and so in the same places wherever the window began. */
static bool is_cut_before(const yk_runtime *runtime, const yk_signature *signature, int64_t weight)
{
    const yk_submission_window *window = &runtime->window;
    const int64_t full = TASKS_PER_WORKER * runtime->machine.device_count;
    if ((signature->hash >> 20) % (uint64_t)(full / weight) == 0)
        return window->weight >= (signature->is_task ? full / MOST_OVERFILL : full);
    return window->weight >= full && (signature == window->entries.items[0].signature ||
                                      window->weight >= MOST_OVERFILL * full);
}

static void advance_epoch(yk_submission_window *window, const yk_machine *machine)
{
    const double now = yk_clock_seconds();
    if (now - window->epoch_start > epoch_seconds_per_worker * machine->device_count) {
        window->epoch++;
        window->epoch_start = now;
    }
}

static void open_window(yk_runtime *runtime, int most_in_flight)
{
    yk_submission_window *window = &runtime->window;
    yk_in_flight_limit_launches(runtime, most_in_flight);
    advance_epoch(window, &runtime->machine);
}

/* A host function may block until the caller goes on. So while one is in flight, no submission may
 * share a window with another, whose dependencies it would get too. On several ranks, messages come
 * between any two. */
static bool holds_one_loop(const yk_runtime *runtime)
{
    return runtime->ranks || runtime->planner.retired < runtime->window.calls_end;
}

/* Asking in the middle of a window would cut it in a new place. */
static bool is_due_for_review(const yk_runtime *runtime, const yk_signature *signature)
{
    const int64_t patience =
        (yk_window_is_empty(&runtime->window) ? 1 : MOST_OVERFILL) *
        (signature->kernel->optimisations[YK_TILED].applied ? TILED_PATIENCE : 1);
    return signature->repeats >= patience * (LEAST_REPEATS + 2 * runtime->machine.device_count) &&
           signature->epoch != runtime->window.epoch;
}

/* Tasks and tiles gain only from a window of many submissions. */
static bool may_wait(yk_runtime *runtime, const yk_signature *signature)
{
    yk_submission_window *window = &runtime->window;
    window->streak = signature->can_wait ? (int)yk_min(window->streak + 1, LEAST_STREAK) : 0;
    if (!signature->can_wait ||
        (holds_one_loop(runtime) && !is_short_loop(&runtime->machine, signature)))
        return false;
    if (signature->is_task)
        return window->streak == LEAST_STREAK || window->entries.count > 0;
    return !is_due_for_review(runtime, signature);
}

static yk_status append(yk_runtime *runtime, yk_signature *signature, yk_loop_part part,
                        const yk_value *values, int value_count)
{
    yk_submission_window *window = &runtime->window;
    YK_TRY(YK_RESERVE(window->entries, window->entries.count + 1));
    YK_TRY(YK_RESERVE(window->values, window->values.count + (size_t)value_count));
    if (runtime->recorder) {
        YK_TRY(YK_RESERVE(window->traced, window->traced.count + 1));
        window->traced.items[window->traced.count++] =
            yk_recorder_stamp(runtime->recorder, signature->submission.history->passes);
    }
    window->entries.items[window->entries.count++] =
        (yk_window_entry){signature, signature->stamp, part, 0};
    for (int index = 0; index < value_count; index++)
        window->values.items[window->values.count++] = values[index];
    if (holds_one_loop(runtime))
        yk_window_flush(runtime);
    else
        yk_executor_note_window(runtime->executor, ++window->added);
    return YK_OK;
}

static bool has_interior_apart(const yk_signature *signature)
{
    const yk_loop *loop = signature->submission.loop;
    size_t inside = 0;
    for (size_t index = 0; index < signature->split.count; index++)
        inside += yk_box_contains(&loop->interior, &signature->split.items[index].chunk.box);
    return inside > 0 && inside < signature->split.count;
}

yk_status yk_window_offer(yk_runtime *runtime, yk_signature *signature, const yk_value *values,
                          int value_count, bool *taken)
{
    yk_submission_window *window = &runtime->window;
    const int64_t weight = signature->is_task ? 1 : LOOP_WEIGHT * runtime->machine.device_count;
    /* Boundary loops must not leave a chain too few sweeps. */
    const bool is_light = window->has_long_loop && window->entries.count < YK_MOST_CHAINED_LOOPS &&
                          is_short_loop(&runtime->machine, signature);
    const bool is_full =
        signature->can_wait && !is_light && is_cut_before(runtime, signature, weight);
    if (is_full)
        yk_window_flush(runtime);
    if (signature->can_wait && window->entries.count == 0)
        open_window(runtime, !holds_one_loop(runtime) && (is_full || !signature->is_task)
                                 ? LAUNCHES_IN_FLIGHT
                                 : SMALL_LAUNCHES_IN_FLIGHT);
    if (runtime->waiter && runtime->waiter->was_passed)
        return YK_START_AGAIN;
    *taken = may_wait(runtime, signature);
    if (!*taken)
        return YK_OK;
    const bool in_parts = runtime->ranks && has_interior_apart(signature);
    if (in_parts)
        YK_TRY(append(runtime, signature, YK_INTERIOR, values, value_count));
    YK_TRY(append(runtime, signature, in_parts ? YK_BOUNDARY : YK_WHOLE_LOOP, values, value_count));
    if (window->entries.count > 0) {
        window->weight += is_light ? 0 : weight;
        window->has_long_loop |=
            !signature->is_task && !is_short_loop(&runtime->machine, signature);
    }
    signature->repeats += !signature->is_task;
    signature->submission.history->passes += !signature->is_task;
    return YK_OK;
}

/* A reduction has a new block each time, so its plan cannot be cached. */
yk_status yk_window_offer_share(yk_runtime *runtime, yk_signature *signature,
                                const yk_value *values, int value_count, const yk_loop *whole,
                                yk_loop *share, bool *taken)
{
    yk_submission_window *window = &runtime->window;
    if (!window->open_chain)
        advance_epoch(window, &runtime->machine);
    if (signature->can_wait && runtime->planner.retired >= window->calls_end &&
        !is_due_for_review(runtime, signature))
        YK_TRY(yk_open_chain_offer(runtime, &signature->submission, whole, share, taken));
    if (*taken) {
        signature->repeats++;
        signature->submission.history->passes++;
        return YK_OK;
    }
    yk_open_chain_close(runtime);
    if (!yk_kernel_reduces(&share->kernel->source))
        YK_TRY(yk_window_offer(runtime, signature, values, value_count, taken));
    if (*taken)
        yk_loop_destroy(share);
    return YK_OK;
}

void yk_window_discard(yk_submission_window *window, const yk_array *array)
{
    if (window->open_chain)
        yk_open_chain_discard(window->open_chain, array);
    for (size_t index = window->entries.count; index-- > 0;) {
        yk_window_entry *entry = &window->entries.items[index];
        const uint64_t operands = yk_loop_operands_on(entry->signature->submission.loop, array);
        entry->discarded |= operands;
        if (operands)
            return;
    }
}

/* ---- Learning from a pass ---- */

/* The greatest change in a chunk's size, as a part of that size. It is negative if no chunk has
 * changed, and infinite if the chunks have other workers. */
static double change_between(const yk_assignments *one, const yk_assignments *other)
{
    double change = one->count == other->count ? -1 : INFINITY;
    for (size_t index = 0; index < one->count && index < other->count; index++) {
        const yk_assignment *a = &one->items[index], *b = &other->items[index];
        if (a->device != b->device || a->memory != b->memory)
            return INFINITY;
        if (!yk_box_equal(&a->chunk.box, &b->chunk.box))
            change = fmax(change, fabs((double)yk_box_volume(&b->chunk.box) /
                                           (double)yk_box_volume(&a->chunk.box) -
                                       1));
    }
    return change;
}

/* Returns false without memory. */
static bool keep_split(yk_submission_window *window, yk_signature *signature,
                       const yk_assignments *split)
{
    const double change = change_between(&signature->split, split);
    signature->changes = change < 0 ? 0 : signature->changes + 1;
    if (change < INFINITY && signature->changes < (change < large_change ? CHANGES_TO_REPLAN : 2))
        return true;
    signature->changes = 0;
    if (YK_RESERVE(signature->split, split->count) != YK_OK)
        return false;
    if (signature->stamp != 0)
        yk_plan_cache_drop(&window->plans, signature);
    memcpy(signature->split.items, split->items, split->count * sizeof *split->items);
    signature->split.count = split->count;
    signature->stamp = ++window->stamps;
    return true;
}

static bool is_static(const yk_assignments *split)
{
    YK_EACH(const yk_assignment, each, *split)
        if (each->device == YK_PLACED_LATE || each->alone)
            return false;
    return true;
}

static bool task_can_wait(yk_signature *signature, const yk_batch *batch)
{
    const yk_run *run = &batch->commands.items[0]->run;
    signature->submission.seconds = yk_estimate_on_host(run);
    return run->placement && run->loop->labels.count == 0 &&
           !yk_scheduler_starpu_name(signature->submission.history->key.scheduler->name) &&
           yk_task_is_tiny(run->placement, run->loop, signature->submission.seconds);
}

/* A loop that has emptied the caches takes some 50 microseconds to plan. */
static bool is_brief_on_cores(const yk_signature *signature)
{
    YK_EACH(const yk_assignment, each, signature->split)
        if (each->memory != YK_HOST)
            return false;
    return signature->submission.seconds > 0 && signature->submission.seconds < brief_seconds &&
           !yk_is_simulated();
}

/* A long loop gains nothing from a cached plan but tiles, and loses its scheduler's attention. */
static bool loop_can_wait(const yk_machine *machine, yk_signature *signature)
{
    signature->submission.seconds = signature->submission.history->pass_seconds;
    const char *obstacle = yk_tiling_obstacle(&signature->submission, machine);
    const bool can_wait =
        !obstacle || is_short_loop(machine, signature) || is_brief_on_cores(signature);
    yk_kernel_info *kernel = signature->submission.loop->kernel;
    yk_kernel_note_obstacle(kernel, YK_TILED, obstacle);
    yk_kernel_note_obstacle(kernel, YK_FUSED,
                            can_wait ? yk_chain_obstacle(&signature->submission) : obstacle);
    return can_wait;
}

/* A plan has bound its tasks to cores, of which the function might block one. */
yk_status yk_window_note_call(yk_runtime *runtime, yk_command *call)
{
    runtime->window.calls_end = runtime->planner.planned;
    YK_EACH(const yk_in_flight, work, runtime->in_flight)
        if (work->cached && work->cached->plan->task_seconds > 0) {
            yk_command *closing = yk_plan_closing(work->cached->plan);
            YK_TRY(
                yk_planner_guard(&runtime->planner, yk_command_follow(&runtime->planner, call,
                                                                      closing, closing->number)));
        }
    return YK_OK;
}

void yk_window_note_pass(yk_runtime *runtime, yk_signature *signature, const yk_pass *pass,
                         const yk_batch *batch)
{
    yk_submission_window *window = &runtime->window;
    const yk_assignments *split = &pass->history->current;
    if (!signature) {
        window->streak = 0;
        return;
    }
    signature->repeats = 0;
    signature->epoch = window->epoch;
    if (split->count == 0)
        signature->can_wait = false;
    else if (signature->is_task)
        signature->can_wait =
            task_can_wait(signature, batch) && keep_split(window, signature, split);
    else
        signature->can_wait = pass->is_steady && is_static(split) &&
                              keep_split(window, signature, split) &&
                              loop_can_wait(&runtime->machine, signature);
}

/* ---- Forgetting ---- */

static void forget(yk_submission_window *window)
{
    yk_plan_cache_drop(&window->plans, NULL);
    yk_signatures_clear(&window->signatures);
}

void yk_window_tidy(yk_runtime *runtime)
{
    if (!yk_signatures_are_full(&runtime->window.signatures))
        return;
    yk_window_flush(runtime);
    forget(&runtime->window);
    YK_EACH(yk_array *, array, runtime->arrays)
        (*array)->signatures = 0;
}

void yk_window_free(yk_submission_window *window)
{
    forget(window);
    free(window->plans.slots.items);
    free(window->entries.items);
    free(window->values.items);
    free(window->traced.items);
}
