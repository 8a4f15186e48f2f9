#include "nested/timing.h"

#include "api/runtime.h"
#include "base/clock.h"
#include "base/status.h"
#include "nested/host_task.h"
#include "trace/record/usage.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A worker then tries to write its slices to the journal, so that a long root holds few. */
    TASKS_PER_WRITE = 1024
};

struct yk_slice {
    yk_slice *next;
    double start, end;
    char name[sizeof((yk_host_task *)NULL)->name];
};

static _Thread_local double slice_start;

void yk_timing_begin_slice(void)
{
    slice_start = yk_clock_seconds();
}

void yk_timing_begin_slice_at(double seconds)
{
    slice_start = seconds;
}

double yk_timing_slice_start(void)
{
    return slice_start;
}

static void write_slices(yk_runtime *runtime, int worker)
{
    yk_slice *slice =
        __atomic_exchange_n(&runtime->child_timings.workers[worker].slices, NULL, __ATOMIC_ACQUIRE);
    while (slice) {
        yk_slice *next = slice->next;
        yk_recorder_add_host_task(runtime->recorder, worker, slice->name, slice->start, slice->end);
        free(slice);
        slice = next;
    }
}

/* Without memory, the trace goes without the slice. */
static void keep_slice(const yk_host_task *task, yk_worker_timing *own, double start, double end)
{
    yk_slice *slice = malloc(sizeof *slice);
    if (!slice)
        return;
    *slice = (yk_slice){__atomic_load_n(&own->slices, __ATOMIC_RELAXED), start, end, ""};
    memcpy(slice->name, task->name, sizeof slice->name);
    while (!__atomic_compare_exchange_n(&own->slices, &slice->next, slice, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    if (own->tasks % TASKS_PER_WRITE == TASKS_PER_WRITE - 1 && yk_lock_try(task->runtime->lock)) {
        write_slices(task->runtime, task->worker);
        yk_lock_give(task->runtime->lock);
    }
}

void yk_timing_end_slice(const yk_host_task *task, bool is_last)
{
    yk_worker_timing *own = &task->runtime->child_timings.workers[task->worker];
    const double start = slice_start, end = slice_start = yk_clock_seconds();
    __atomic_store_n(&own->nanoseconds, own->nanoseconds + (uint64_t)(1e9 * (end - start) + 0.5),
                     __ATOMIC_RELAXED);
    __atomic_store_n(&own->tasks, own->tasks + is_last, __ATOMIC_RELAXED);
    if (task->runtime->recorder)
        keep_slice(task, own, start, end);
}

/* Returns what has been added to a worker's count since the last call. */
static uint64_t take_new(const uint64_t *count, uint64_t *collected)
{
    const uint64_t before = *collected;
    *collected = __atomic_load_n(count, __ATOMIC_RELAXED);
    return *collected - before;
}

void yk_timing_collect(yk_runtime *runtime, yk_kernel_info *kernel)
{
    if (!__atomic_load_n(&runtime->child_timings.is_used, __ATOMIC_RELAXED))
        return;
    for (int worker = 0; worker < runtime->machine.device_count; worker++) {
        yk_worker_timing *own = &runtime->child_timings.workers[worker];
        const uint64_t tasks = take_new(&own->tasks, &own->tasks_collected),
                       nanoseconds = take_new(&own->nanoseconds, &own->nanoseconds_collected);
        yk_usage_take_tally(runtime->usage, &runtime->machine,
                            &(yk_run_tally){.launches = tasks,
                                            .iterations = tasks,
                                            .seconds = 1e-9 * (double)nanoseconds,
                                            .kernel = kernel,
                                            .worker = worker});
        write_slices(runtime, worker);
    }
}
