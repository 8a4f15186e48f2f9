#include "api/runtime.h"
#include "base/prefetch.h"
#include "check/provenance.h"
#include "exec/mpi/communicator.h"
#include "plan/dependencies/order.h"
#include "plan/estimate.h"
#include "plan/partition/observe.h"
#include "trace/record/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IN_FLIGHT = 1024,
    /* Nothing retires behind another thread's unfinished work. This much takes some 200 MB. */
    MOST_BEHIND_OTHERS = 1 << 16,
    TINY_TASKS_PER_WORKER = 128,
    /* Retiring moves the queue, so submissions share the cost. */
    SUBMISSIONS_PER_RETIREMENT = 32
};

/* ---- Submitting ---- */

yk_status yk_in_flight_begin(yk_runtime *runtime, yk_in_flight **work)
{
    yk_window_flush(runtime);
    return yk_in_flight_append(runtime, work);
}

yk_status yk_in_flight_append(yk_runtime *runtime, yk_in_flight **work)
{
    YK_TRY(YK_PUSH(runtime->in_flight, ((yk_in_flight){.batch.planner = &runtime->planner,
                                                       .submitter = runtime->submitter})));
    *work = &runtime->in_flight.items[runtime->in_flight.count - 1];
    return YK_OK;
}

yk_status yk_in_flight_submit(yk_runtime *runtime, yk_status planned)
{
    yk_in_flight *work = &runtime->in_flight.items[runtime->in_flight.count - 1];
    if (planned == YK_OK && runtime->recorder)
        work->note = work->chain ? yk_recorder_note_window(runtime->recorder, &work->batch, false,
                                                           work->chain->stamps, work->chain->count)
                                 : yk_recorder_note_batch(runtime->recorder, &work->batch);
    const yk_status status =
        planned != YK_OK ? planned
                         : yk_planner_guard(&runtime->planner,
                                            yk_executor_submit(runtime->executor, &work->batch));
    if (status != YK_OK)
        yk_executor_abandon(&work->batch);
    return status;
}

yk_status yk_in_flight_launch(yk_runtime *runtime, yk_cached_plan *cached,
                              const yk_trace_stamp *stamps)
{
    yk_plan *plan = cached->plan;
    YK_TRY(YK_RESERVE(runtime->in_flight, runtime->in_flight.count + 1));
    const yk_status status =
        yk_planner_guard(&runtime->planner, yk_plan_enter(plan, &runtime->planner));
    if (status != YK_OK) {
        /* Some array may already have the closing join as its last user. */
        yk_command *closing = yk_plan_closing(plan);
        yk_executor_abandon(&(yk_batch){.commands = {.items = &closing, .count = 1}});
        return status;
    }
    runtime->in_flight.items[runtime->in_flight.count++] = (yk_in_flight){
        .cached = cached,
        .submitter = runtime->submitter,
        .note = runtime->recorder ? yk_recorder_note_window(runtime->recorder, &plan->batch, true,
                                                            stamps, cached->count)
                                  : NULL};
    runtime->launches_in_flight++;
    yk_executor_launch(runtime->executor, &plan->batch, plan->is_long);
    return YK_OK;
}

/* ---- Retiring ---- */

static void observe(yk_runtime *runtime, yk_in_flight *work)
{
    if (!work->history || work->observed)
        return;
    work->observed = true;
    yk_history_observe(work->history, &work->batch, runtime->returned_seconds, work->disturbed);
    memset(runtime->returned_seconds, 0, sizeof runtime->returned_seconds);
}

static void count_command(yk_runtime *runtime, const yk_in_flight *work, const yk_command *command)
{
    yk_usage_record(runtime->usage, &runtime->machine, command);
    if (command->kind == YK_COMMAND_SEND && command->outcome.done &&
        command->outcome.bytes_moved > 0) {
        runtime->messages.count += (uint64_t)command->message.fragments;
        runtime->messages.bytes += command->outcome.bytes_moved;
    }
    for (size_t index = 0; !work->history && index < command->copies.count; index++) {
        const yk_command *copy = command->copies.items[index];
        runtime->returned_seconds[yk_memory_of(&runtime->machine, copy->worker)] +=
            yk_command_seconds(copy);
    }
    if (command->kind == YK_COMMAND_FREE && command->array)
        yk_executor_release_array(runtime->executor, command->array);
}

static void retire_batch(yk_runtime *runtime, yk_in_flight *work)
{
    double longest = 0;
    YK_EACH(yk_command *, each, work->batch.commands) {
        const yk_command *command = *each;
        count_command(runtime, work, command);
        if (command->kind != YK_COMMAND_RUN || !command->outcome.done)
            continue;
        longest = fmax(longest, yk_command_seconds(command) + 1e-9);
        if (command->run.memory == YK_HOST && !command->run.trapezoid)
            yk_estimate_learn(command);
    }
    if (work->history && longest > 0)
        work->history->pass_seconds = yk_estimate_follow(work->history->pass_seconds, longest);
    if (work->note)
        yk_recorder_add_batch(runtime->recorder, &work->batch, work->note);
    if (work->loop && work->loop->options.is_call)
        yk_timing_collect(runtime, work->loop->kernel);
    observe(runtime, work);
    if (runtime->checking)
        yk_provenance_note_failures(&work->batch);
    if (work->chain)
        yk_tile_tuner_record(&runtime->window.tuner, runtime->store, work->chain->chain);
    yk_batch_retire(&work->batch);
    yk_open_chain_destroy(work->chain);
    yk_loop_destroy(work->loop);
}

static void retire_launch(yk_runtime *runtime, const yk_in_flight *work)
{
    const yk_plan *plan = work->cached->plan;
    double task_seconds = 0;
    for (size_t index = 0; index < plan->tally_count; index++)
        yk_prefetch_to_write(&plan->tallies[index]);
    if (work->note)
        yk_recorder_add_batch(runtime->recorder, &plan->batch, work->note);
    for (yk_run_tally *tally = plan->tallies; tally < plan->tallies + plan->tally_count; tally++) {
        task_seconds += tally->of_tasks ? tally->seconds : 0;
        yk_usage_take_tally(runtime->usage, &runtime->machine, tally);
    }
    YK_EACH(yk_loop_chain *const, chain, plan->chains)
        yk_tile_tuner_record(&runtime->window.tuner, runtime->store, *chain);
    yk_executor_take_copy_usage(runtime->executor, runtime->usage);
    for (size_t index = 0; runtime->recorder && index < plan->batch.commands.count; index++) {
        yk_usage_record_copies(runtime->usage, plan->batch.commands.items[index]);
        yk_command_free_copies(plan->batch.commands.items[index]);
    }
    YK_EACH(yk_command *const, each, plan->device_runs)
        yk_usage_record(runtime->usage, &runtime->machine, *each);
    /* The passes that asked for these copies are not the next that a scheduler hears of. */
    memset(runtime->returned_seconds, 0, sizeof runtime->returned_seconds);
    runtime->planner.retired = yk_plan_closing(plan)->number + 1;
    runtime->launches_in_flight--;
    yk_plan_cache_return(&runtime->window.plans, work->cached, task_seconds);
}

static void learn_bandwidths(yk_runtime *runtime)
{
    const uint64_t enough_bytes = 1 << 20;
    for (int device = runtime->machine.core_count; device < runtime->machine.device_count;
         device++) {
        const yk_usage *usage = &runtime->usage[device];
        yk_device *own = &runtime->machine.devices[device];
        if (usage->bytes_moved <= enough_bytes || usage->transfer_seconds <= 0)
            continue;
        const double seconds_per_byte = usage->transfer_seconds / (double)usage->bytes_moved;
        if (seconds_per_byte != own->info.seconds_per_byte)
            yk_executor_set_bandwidth(runtime->executor, own, seconds_per_byte);
    }
}

/* The last that has not finished, since the others have usually finished when that one has. */
static const yk_command *unfinished_of(const yk_in_flight *work)
{
    if (work->cached) {
        const yk_command *closing = yk_plan_closing(work->cached->plan);
        return yk_command_has_finished(closing) ? NULL : closing;
    }
    for (size_t index = work->batch.commands.count; index-- > 0;)
        if (!yk_command_has_finished(work->batch.commands.items[index]))
            return work->batch.commands.items[index];
    return NULL;
}

/* One thread's backlog must not hold another back, as it may be waiting for that thread's work. */
static bool is_own(const yk_runtime *runtime, const yk_in_flight *work, bool is_held_back)
{
    return work->submitter == runtime->submitter || (!work->submitter && !is_held_back);
}

static bool may_be_held(const yk_runtime *runtime, const yk_in_flight *work)
{
    return runtime->ranks && work->held_until > runtime->ranks->submissions;
}

/* A long chunk on the caller's core must not hold up results that do not need it. The newest
 * loop's end comes after all such chunks anyway. */
static bool ends_newest(const yk_runtime *runtime, const yk_command *command)
{
    const yk_in_flight *newest = &runtime->in_flight.items[runtime->in_flight.count - 1];
    const yk_command_list *commands =
        newest->cached ? &newest->cached->plan->batch.commands : &newest->batch.commands;
    return commands->count > 0 && command == commands->items[commands->count - 1] &&
           (newest->cached || command->kind == YK_COMMAND_COMBINE);
}

/* Other threads may retire work while this one blocks, so places count from the start of the run.
 * A trace shows only the program's waits, and only those that block. Returns the lowest place that
 * it has looked at. */
static uint64_t wait_for(yk_runtime *runtime, size_t first, size_t end, yk_wait_reason reason)
{
    const bool is_held_back = reason != YK_WAIT_FOR_RESULTS;
    const bool is_for_all = end - first == runtime->in_flight.count;
    const bool only_own = is_held_back ? runtime->in_flight.count < MOST_BEHIND_OTHERS
                                       : yk_waiter_was_passed(runtime);
    const uint64_t lowest = runtime->retirements + first, highest = runtime->retirements + end;
    int64_t start = -1;
    uint64_t place = highest, newest_own = 0;
    while (place > lowest && place > runtime->retirements) {
        const yk_in_flight *work = &runtime->in_flight.items[place - 1 - runtime->retirements];
        if (is_held_back && only_own && is_own(runtime, work, true)) {
            newest_own = newest_own ? newest_own : place;
            if (work->ends_backlog)
                break;
        }
        const bool is_timed = reason == YK_WAIT_FOR_TIMINGS && place == highest;
        const bool is_skipped = (is_held_back && may_be_held(runtime, work)) ||
                                (only_own && !is_timed && !is_own(runtime, work, is_held_back));
        const yk_command *next = is_skipped ? NULL : unfinished_of(work);
        if (!next) {
            place--;
            continue;
        }
        if (runtime->recorder && !runtime->scope && start < 0)
            start = yk_recorder_now();
        yk_block_on(runtime, (yk_awaited_commands){&next, 1},
                    is_held_back || is_for_all || ends_newest(runtime, next), is_held_back);
    }
    if (newest_own > runtime->retirements && !runtime->ranks)
        runtime->in_flight.items[newest_own - 1 - runtime->retirements].ends_backlog = true;
    if (start >= 0)
        yk_recorder_add_wait(runtime->recorder, start, reason);
    return place;
}

void yk_in_flight_wait(yk_runtime *runtime)
{
    wait_for(runtime, runtime->in_flight.count - 1, runtime->in_flight.count, YK_WAIT_FOR_RESULTS);
}

/* The host's use is over before later work is planned, so that work need not know of it. */
yk_status yk_in_flight_wait_for_users(yk_runtime *runtime, yk_command *host)
{
    yk_in_flight_update_paths(runtime, runtime->in_flight.count / 8);
    const yk_status status = yk_order_await(&runtime->planner, host, host->requirements.items);
    YK_EACH(const yk_link, user, host->after)
        if (user->number >= runtime->planner.retired)
            yk_block_on(runtime, (yk_awaited_commands){&(const yk_command *){user->command}, 1},
                        ends_newest(runtime, user->command), false);
    free(host->after.items);
    return status;
}

void yk_in_flight_retire(yk_runtime *runtime, size_t count, yk_wait_reason reason)
{
    const uint64_t end = runtime->retirements + count;
    const uint64_t lowest = wait_for(runtime, 0, count, reason);
    yk_in_flight *all = runtime->in_flight.items;
    size_t retired = 0;
    for (; retired < runtime->in_flight.count && !unfinished_of(&all[retired]); retired++) {
        if (runtime->waiters)
            yk_waiters_forget_finished(runtime);
        if (all[retired].cached)
            retire_launch(runtime, &all[retired]);
        else
            retire_batch(runtime, &all[retired]);
    }
    for (size_t index = (size_t)yk_max((int64_t)retired, (int64_t)(lowest - runtime->retirements));
         runtime->retirements + index < end; index++)
        if (!all[index].observed && !unfinished_of(&all[index]))
            observe(runtime, &all[index]);
    if (retired == 0)
        return;
    runtime->retirements += retired;
    runtime->in_flight.count -= retired;
    memmove(all, all + retired, runtime->in_flight.count * sizeof *all);
    learn_bandwidths(runtime);
}

void yk_in_flight_collect(yk_runtime *runtime)
{
    yk_in_flight_retire(runtime, 0, YK_WAIT_FOR_RESULTS);
}

void yk_in_flight_finish(yk_runtime *runtime)
{
    if (yk_window_is_empty(&runtime->window) && runtime->in_flight.count == 0)
        return;
    yk_caller_arrive(runtime->executor);
    yk_window_flush(runtime);
    yk_in_flight_update_paths(runtime, 0);
    yk_in_flight_retire(runtime, runtime->in_flight.count, YK_WAIT_FOR_RESULTS);
    yk_caller_depart(runtime->executor);
}

yk_status yk_in_flight_drain(yk_runtime *runtime)
{
    yk_in_flight_finish(runtime);
    const bool recovers = !runtime->scope && yk_executor_has_failed(runtime->executor);
    if (recovers) {
        runtime->waiter = NULL;
        yk_in_flight_finish(runtime);
    }
    const yk_status failure =
        recovers || runtime->scope ? yk_executor_failure(runtime->executor) : YK_OK;
    if (recovers)
        runtime->planner.broken |= !yk_executor_recover(runtime->executor);
    return runtime->ranks ? yk_comm_failure() : failure;
}

/* ---- Holding the caller back ---- */

/* A thousand tasks do not fit a core's cache, which costs tiny ones more than looking ahead gains.
 */
static bool has_enough_tiny_tasks(const yk_runtime *runtime)
{
    const size_t count = runtime->in_flight.count;
    if (count < TINY_TASKS_PER_WORKER * (size_t)runtime->machine.device_count ||
        !yk_executor_is_all_short(runtime->executor))
        return false;
    const yk_loop *last = runtime->in_flight.items[count - 1].loop;
    return last && last->kernel->seconds_per_iteration * (double)yk_box_volume(&last->range.box) <
                       YK_TINY_SECONDS;
}

/* A full queue is half emptied, so that the caller is not woken for every task. */
void yk_in_flight_limit(yk_runtime *runtime)
{
    if (runtime->in_flight.count >= MOST_IN_FLIGHT || has_enough_tiny_tasks(runtime))
        yk_in_flight_retire(runtime, runtime->in_flight.count / 2, YK_WAIT_FOR_ROOM);
    else if (++runtime->submissions % SUBMISSIONS_PER_RETIREMENT == 0)
        yk_in_flight_collect(runtime);
}

void yk_in_flight_limit_launches(yk_runtime *runtime, int most)
{
    size_t count = 0;
    for (int left = runtime->launches_in_flight; left >= most; count++)
        left -= runtime->in_flight.items[count].cached != NULL;
    yk_in_flight_retire(runtime, count, YK_WAIT_FOR_ROOM);
}

/* ---- For the schedulers ---- */

/* NULL if the round has been timed. Its dynamically placed chunks are the task policy's concern. */
static const yk_command *untimed_of(const yk_batch *batch)
{
    YK_EACH(yk_command *const, command, batch->commands)
        if ((*command)->kind == YK_COMMAND_RUN && !(*command)->run.placement &&
            !yk_command_has_finished(*command))
            return *command;
    return NULL;
}

/* Gives the scheduler the timings of one round, or else lists a command of each that is due. */
static size_t observe_or_list(yk_runtime *runtime, const yk_history *history,
                              const yk_command *due[YK_MAX_WORKERS])
{
    size_t count = 0;
    YK_EACH(yk_in_flight, work, runtime->in_flight) {
        if (work->history != history || work->observed)
            continue;
        const yk_command *command = untimed_of(&work->batch);
        if (!command) {
            observe(runtime, work);
            return 0;
        }
        if (count < YK_MAX_WORKERS)
            due[count++] = command;
    }
    return count;
}

/* Another thread that has passed this one may have given the scheduler the timings. */
void yk_in_flight_await_timings(yk_runtime *runtime, const yk_history *history)
{
    const int64_t start = runtime->recorder ? yk_recorder_now() : 0;
    const yk_command *due[YK_MAX_WORKERS];
    for (size_t count = 0; (count = observe_or_list(runtime, history, due)) > 0;) {
        const uint64_t retirements = runtime->retirements;
        yk_block_on(runtime, (yk_awaited_commands){due, count}, false, true);
        if (runtime->retirements != retirements)
            break;
    }
    if (runtime->recorder && !runtime->scope)
        yk_recorder_add_wait(runtime->recorder, start, YK_WAIT_FOR_TIMINGS);
}

static const yk_batch *batch_at(const void *context, size_t age)
{
    const yk_runtime *runtime = context;
    const size_t count = runtime->in_flight.count;
    return age < count ? &runtime->in_flight.items[count - 1 - age].batch : NULL;
}

void yk_in_flight_update_paths(yk_runtime *runtime, size_t enough)
{
    if (runtime->tasks_without_paths <= enough)
        return;
    runtime->tasks_without_paths = 0;
    yk_executor_update_paths(runtime->executor, batch_at, runtime);
}
