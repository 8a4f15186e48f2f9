/* The queue of batches in flight. They retire in order, under the runtime's lock, so that no worker
 * touches the planner. */
#include "api/runtime.h"
#include "trace/usage.h"

#include <string.h>

yk_status yk_flight_begin(yk_runtime *runtime, yk_flight **flight)
{
    YK_TRY(YK_PUSH(runtime->flights, ((yk_flight){.batch.planner = &runtime->planner})));
    *flight = &runtime->flights.items[runtime->flights.count - 1];
    return YK_OK;
}

yk_status yk_flight_submit(yk_runtime *runtime, yk_status planned)
{
    YK_TRY(planned);
    yk_batch *batch = &runtime->flights.items[runtime->flights.count - 1].batch;
    return yk_planner_guard(&runtime->planner, yk_engine_submit(runtime->engine, batch));
}

static void retire(yk_runtime *runtime, yk_flight *flight)
{
    YK_EACH(yk_step *, each, flight->batch.steps) {
        const yk_step *step = *each;
        yk_usage_record(runtime->usage, &runtime->machine, step);
        if (!flight->history && step->kind == YK_STEP_COPY)
            runtime->returned_seconds[yk_memory_of(&runtime->machine, step->worker)] +=
                yk_step_seconds(step);
    }
    if (flight->history) {
        if (!flight->disturbed)
            yk_history_observe(flight->history, &flight->batch, runtime->returned_seconds);
        memset(runtime->returned_seconds, 0, sizeof runtime->returned_seconds);
    }
    yk_engine_release(&flight->batch);
    yk_batch_retire(&flight->batch);
    yk_loop_destroy(flight->loop);
}

void yk_flights_retire(yk_runtime *runtime, size_t count)
{
    yk_flight *flights = runtime->flights.items;
    for (size_t index = count; index-- > 0;)
        yk_engine_wait(&flights[index].batch);
    size_t retired = 0;
    while (retired < runtime->flights.count &&
           (retired < count || yk_engine_finished(&flights[retired].batch)))
        retire(runtime, &flights[retired++]);
    runtime->flights.count -= retired;
    if (retired == 0)
        return;
    memmove(flights, flights + retired, runtime->flights.count * sizeof *flights);
    yk_engine_collect(runtime->engine, runtime->usage);
}

yk_status yk_flights_drain(yk_runtime *runtime)
{
    yk_flights_retire(runtime, runtime->flights.count);
    const yk_status failure = yk_engine_failure(runtime->engine);
    runtime->planner.broken |= !yk_engine_recover(runtime->engine);
    return failure;
}
