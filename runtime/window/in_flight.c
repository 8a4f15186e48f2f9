/* The queue of batches in flight. They retire in order, under the runtime's lock, so that no worker
 * touches the planner. */
#include "api/runtime.h"
#include "check/provenance.h"
#include "engine/replay.h"
#include "exec/mpi/communicator.h"
#include "plan/partition/observe.h"
#include "trace/record/usage.h"

#include <string.h>

enum {
    MOST_FLIGHTS = 1024,
    TINY_TASKS_PER_CORE = 128,
    /* Retiring moves the queue, so submissions share the cost. */
    SUBMISSIONS_PER_RETIREMENT = 32
};

yk_status yk_flight_begin(yk_runtime *runtime, yk_flight **flight)
{
    YK_TRY(YK_PUSH(runtime->flights, ((yk_flight){.batch.planner = &runtime->planner})));
    *flight = &runtime->flights.items[runtime->flights.count - 1];
    return YK_OK;
}

yk_status yk_flight_submit(yk_runtime *runtime, yk_status planned)
{
    YK_TRY(planned);
    yk_flight *flight = &runtime->flights.items[runtime->flights.count - 1];
    if (runtime->recorder)
        flight->note = yk_recorder_note_batch(runtime->recorder, &flight->batch);
    return yk_planner_guard(&runtime->planner, yk_engine_submit(runtime->engine, &flight->batch));
}

static void observe(yk_runtime *runtime, yk_flight *flight)
{
    if (!flight->history || flight->observed)
        return;
    flight->observed = true;
    yk_history_observe(flight->history, &flight->batch, runtime->returned_seconds,
                       flight->disturbed);
    memset(runtime->returned_seconds, 0, sizeof runtime->returned_seconds);
}

static void retire(yk_runtime *runtime, yk_flight *flight)
{
    YK_EACH(yk_command *, each, flight->batch.commands) {
        const yk_command *command = *each;
        if (command->kind == YK_COMMAND_STRAND)
            yk_strand_account(command, &runtime->usage[command->worker]);
        else
            yk_usage_record(runtime->usage, &runtime->machine, command);
        if (command->kind == YK_COMMAND_SEND && command->outcome.done &&
            command->outcome.bytes_moved > 0) {
            runtime->messages.count += (uint64_t)command->message.fragments;
            runtime->messages.bytes += command->outcome.bytes_moved;
        }
        if (!flight->history && command->kind == YK_COMMAND_COPY)
            runtime->returned_seconds[yk_memory_of(&runtime->machine, command->worker)] +=
                yk_command_seconds(command);
    }
    if (flight->note)
        yk_recorder_add_batch(runtime->recorder, &flight->batch, flight->note);
    observe(runtime, flight);
    if (runtime->checking)
        yk_provenance_note_failures(&flight->batch);
    yk_engine_release(&flight->batch);
    yk_batch_retire(&flight->batch);
    yk_loop_destroy(flight->loop);
}

/* StarPU's calibration is of large copies between warm buffers, which real ones seldom match. */
static void learn_bandwidths(yk_runtime *runtime)
{
    const uint64_t enough_bytes = 1 << 20;
    for (int device = runtime->machine.core_count; device < runtime->machine.device_count;
         device++) {
        const yk_usage *usage = &runtime->usage[device];
        if (usage->bytes_moved > enough_bytes && usage->transfer_seconds > 0)
            yk_engine_set_bandwidth(&runtime->machine.devices[device],
                                    usage->transfer_seconds / (double)usage->bytes_moved);
    }
}

/* A trace shows only the waits that block. */
static void wait_for(yk_runtime *runtime, size_t first, size_t end, yk_wait_reason reason)
{
    const yk_flight *flights = runtime->flights.items;
    bool is_shown = false;
    for (size_t index = end; runtime->recorder && !is_shown && index-- > first;)
        is_shown = !yk_engine_finished(&flights[index].batch);
    const int64_t start = is_shown ? yk_recorder_now() : 0;
    for (size_t index = end; index-- > first;)
        yk_engine_wait(runtime->engine, &flights[index].batch);
    if (is_shown)
        yk_recorder_add_wait(runtime->recorder, start, reason);
}

void yk_flight_wait(yk_runtime *runtime)
{
    wait_for(runtime, runtime->flights.count - 1, runtime->flights.count, YK_WAIT_FOR_RESULTS);
}

void yk_flights_retire(yk_runtime *runtime, size_t count)
{
    yk_flights_retire_for(runtime, count, YK_WAIT_FOR_RESULTS);
}

void yk_flights_retire_for(yk_runtime *runtime, size_t count, yk_wait_reason reason)
{
    yk_flight *flights = runtime->flights.items;
    wait_for(runtime, 0, count, reason);
    size_t retired = 0;
    while (retired < runtime->flights.count &&
           (retired < count || yk_engine_finished(&flights[retired].batch)))
        retire(runtime, &flights[retired++]);
    runtime->flights.count -= retired;
    if (retired == 0)
        return;
    memmove(flights, flights + retired, runtime->flights.count * sizeof *flights);
    yk_engine_collect(runtime->engine, runtime->usage);
    learn_bandwidths(runtime);
}

/* A thousand tasks do not fit a core's cache, which costs tiny ones more than looking ahead gains.
 */
static bool has_enough_tiny_tasks(const yk_runtime *runtime)
{
    const double tiny_seconds = 50e-6;
    const size_t count = runtime->flights.count;
    if (count < TINY_TASKS_PER_CORE * (size_t)runtime->machine.core_count ||
        !yk_engine_is_all_brief(runtime->engine))
        return false;
    const yk_loop *last = runtime->flights.items[count - 1].loop;
    return last && last->kernel->seconds_per_iteration * (double)yk_box_volume(&last->range.box) <
                       tiny_seconds;
}

/* A full queue is half emptied, so that the caller is not woken for every task. */
void yk_flights_make_room(yk_runtime *runtime)
{
    if (runtime->flights.count >= MOST_FLIGHTS || has_enough_tiny_tasks(runtime))
        yk_flights_retire_for(runtime, runtime->flights.count / 2, YK_WAIT_FOR_ROOM);
    else if (++runtime->submissions % SUBMISSIONS_PER_RETIREMENT == 0)
        yk_flights_retire(runtime, 0);
}

typedef struct search {
    const yk_runtime *runtime;
    const yk_history *history;
    yk_flight *found;
} search;

static bool find_timed_round(void *context)
{
    search *wanted = context;
    bool any_due = false;
    YK_EACH(yk_flight, flight, wanted->runtime->flights) {
        if (flight->history != wanted->history || flight->observed)
            continue;
        any_due = true;
        if (yk_engine_timed(&flight->batch)) {
            wanted->found = flight;
            return true;
        }
    }
    return !any_due;
}

void yk_flights_await_timings(yk_runtime *runtime, const yk_history *history)
{
    search wanted = {runtime, history, NULL};
    const int64_t start = runtime->recorder ? yk_recorder_now() : 0;
    yk_engine_wait_until(runtime->engine, find_timed_round, &wanted);
    if (runtime->recorder)
        yk_recorder_add_wait(runtime->recorder, start, YK_WAIT_FOR_TIMINGS);
    if (wanted.found)
        observe(runtime, wanted.found);
}

static const yk_batch *batch_at(const void *context, size_t age)
{
    const yk_runtime *runtime = context;
    const size_t count = runtime->flights.count;
    return age < count ? &runtime->flights.items[count - 1 - age].batch : NULL;
}

void yk_flights_update_paths(yk_runtime *runtime, size_t enough)
{
    if (runtime->tasks_without_paths <= enough)
        return;
    runtime->tasks_without_paths = 0;
    yk_engine_update_paths(batch_at, runtime);
}

yk_status yk_flights_drain(yk_runtime *runtime)
{
    yk_flights_update_paths(runtime, 0);
    yk_flights_retire(runtime, runtime->flights.count);
    const yk_status failure = yk_comm_abort(yk_engine_failure(runtime->engine));
    runtime->planner.broken |= !yk_engine_recover(runtime->engine);
    return runtime->ranks ? yk_comm_failure() : failure;
}
