/* Submitting a loop or a task: check, build, then plan and submit round by round. */
#include "api/runtime.h"
#include "base/status.h"
#include "plan/check.h"
#include "plan/pass.h"
#include "plan/registry.h"

#include <stdlib.h>
#include <string.h>

/* How far submission may run ahead. More would hold more memory, and make the timings that a
 * scheduler sees older, for no gain. */
enum {
    PASSES_PER_LOOP = 4,
    PASSES_IN_ALL = 32,
    MOST_FLIGHTS = 1024,
    /* Retiring moves the queue, so tasks share the cost. */
    TASKS_PER_RETIREMENT = 32
};

static yk_status find_kernel(yk_runtime *runtime, const yk_kernel *kernel, yk_kernel_info **info)
{
    if (!kernel)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the kernel is NULL");
    YK_EACH(yk_kernel_info *, known, runtime->kernels)
        if (yk_kernel_is(*known, kernel)) {
            *info = *known;
            return YK_OK;
        }
    *info = malloc(sizeof **info);
    yk_status status = *info ? yk_kernel_describe(kernel, *info) : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        status = YK_PUSH(runtime->kernels, *info);
    if (status != YK_OK)
        free(*info);
    return status;
}

static yk_status blame_kernel(const yk_kernel_info *kernel, yk_status status)
{
    return status == YK_OK
               ? YK_OK
               : YK_FAIL(status, "kernel '%s': %s", kernel->source.name, yk_error_message());
}

static yk_status build_once(yk_runtime *runtime, yk_kernel_info *kernel, unsigned variant,
                            int device)
{
    const int memory = yk_memory_of(&runtime->machine, device);
    if (memory == YK_HOST || *yk_kernel_program(kernel, memory, variant))
        return YK_OK;
    yk_flights_retire(runtime, 0);
    YK_EACH(yk_flight, flight, runtime->flights)
        flight->disturbed = true;
    return yk_engine_build(runtime->engine, kernel, variant, device, &runtime->usage[device]);
}

yk_status yk_kernel_prepare(yk_runtime *runtime, const yk_kernel *kernel)
{
    YK_ENTER(runtime);
    yk_kernel_info *info = NULL;
    YK_TRY(find_kernel(runtime, kernel, &info));
    for (int device = 0; device < runtime->machine.device_count; device++)
        if (yk_kernel_runs_on(info, runtime->machine.devices[device].info.kind))
            YK_TRY(blame_kernel(info, build_once(runtime, info, 0, device)));
    return YK_OK;
}

/* The planner reads CSR row starts itself, so they must be ready on the host. */
static yk_status settle_operands(const yk_runtime *runtime, const yk_loop *loop)
{
    for (const yk_operand *operand = loop->operands; operand < loop->operands + loop->operand_count;
         operand++) {
        yk_array *starts = operand->row_starts;
        if ((operand->array && operand->array->runtime != runtime) ||
            (starts && starts->runtime != runtime))
            return yk_operand_blame(operand,
                                    YK_FAIL(YK_ERROR_ARGUMENT, "the array is not this runtime's"));
        if (starts && !starts->known_sorted) {
            const yk_box whole = yk_box_of_shape(&starts->info.shape);
            YK_TRY(yk_array_settle(starts, &whole, YK_IN));
        }
    }
    return YK_OK;
}

/* Waits for the rounds whose timings the scheduler wants, and for room in the queue. */
static void hold_back(yk_runtime *runtime, const yk_history *history)
{
    size_t count = runtime->flights.count;
    for (int own = 0, all = 0; count > 0; count--) {
        const yk_flight *flight = &runtime->flights.items[count - 1];
        const bool same_loop = flight->history == history;
        own += same_loop && flight->loop;
        all += flight->loop && !flight->loop->options.is_task;
        if ((same_loop && flight->awaited) || own == PASSES_PER_LOOP || all == PASSES_IN_ALL)
            break;
    }
    yk_flights_retire(runtime, count);
}

/* A full queue is half emptied, so that the caller is not woken for every task. */
static void hold_task_back(yk_runtime *runtime)
{
    if (runtime->flights.count >= MOST_FLIGHTS)
        yk_flights_retire(runtime, runtime->flights.count / 2);
    else if (++runtime->tasks_submitted % TASKS_PER_RETIREMENT == 0)
        yk_flights_retire(runtime, 0);
}

/* On success, the last flight owns the loop. */
static yk_status submit_rounds(yk_runtime *runtime, yk_loop *loop, yk_history *history)
{
    const bool first_pass = history->passes == 0;
    yk_pass pass = yk_pass_begin(loop, history);
    yk_flight *flight = NULL;
    do {
        if (loop->options.is_task)
            hold_task_back(runtime);
        else
            hold_back(runtime, history);
        yk_status status = yk_flight_begin(runtime, &flight);
        if (status == YK_OK)
            status = yk_flight_submit(runtime, yk_pass_plan(&pass, &flight->batch));
        if (status != YK_OK && (pass.rounds > 0 || runtime->planner.broken)) {
            /* What was submitted still points to the loop. */
            yk_flights_retire(runtime, runtime->flights.count);
            return YK_FAIL(status, "%s (part of the loop may have run)", yk_error_message());
        }
        YK_TRY(status);
        flight->history = history;
        /* A driver may finish compiling a hand-written version at its first launch. */
        flight->disturbed = loop->kernel->opencl && first_pass && pass.rounds == 1;
        flight->awaited = pass.await_timings;
    } while (!pass.finished);
    flight->loop = loop;
    return YK_OK;
}

/* One of StarPU's own policies is chosen when StarPU starts, and then places all late work. */
static yk_status check_scheduler(const yk_runtime *runtime, const yk_loop *loop,
                                 const yk_scheduler *scheduler)
{
    const char *own = runtime->defaults.scheduler;
    if (strcmp(scheduler->name, own) == 0)
        return YK_OK;
    if (yk_scheduler_starpu_name(scheduler->name))
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "'%s' can be chosen only for the whole runtime, at yk_init",
                       scheduler->name);
    if (yk_scheduler_starpu_name(own) && (loop->options.is_task || !scheduler->split))
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "'%s' cannot place it, since '%s' places all of this runtime's tasks",
                       scheduler->name, own);
    return YK_OK;
}

static yk_status check_and_submit(yk_runtime *runtime, yk_loop *loop)
{
    yk_history *history = NULL;
    YK_TRY(settle_operands(runtime, loop));
    YK_TRY(yk_loop_check(loop));
    YK_TRY(yk_history_find(&runtime->histories, &runtime->machine, loop, &history));
    YK_TRY(check_scheduler(runtime, loop, history->key.scheduler));
    /* Every build comes before any chunk, so that one which fails leaves the data as it was. */
    for (int worker = 0; worker < history->info.worker_count && !yk_box_is_empty(&loop->range.box);
         worker++)
        YK_TRY(build_once(runtime, loop->kernel, loop->variant, history->devices[worker]));
    return submit_rounds(runtime, loop, history);
}

yk_status yk_submit(yk_runtime *runtime, const yk_kernel *kernel, const yk_box *range,
                    int arg_count, const yk_arg *args, bool is_task)
{
    yk_kernel_info *info = NULL;
    YK_TRY(find_kernel(runtime, kernel, &info));
    yk_options defaults = runtime->defaults;
    defaults.is_task = is_task;
    yk_loop *loop = NULL;
    YK_TRY(blame_kernel(info,
                        yk_loop_create(info, range, args ? arg_count : 0, args, &defaults, &loop)));
    const yk_status status = check_and_submit(runtime, loop);
    if (status != YK_OK) {
        yk_fail(status, "%s: %s", yk_loop_title(loop).text, yk_error_message());
        yk_loop_destroy(loop);
    }
    return status;
}

yk_status yk_for(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                 const yk_arg *args)
{
    YK_ENTER(runtime);
    return yk_submit(runtime, kernel, &range, arg_count, args, false);
}

yk_status yk_task(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                  const yk_arg *args)
{
    YK_ENTER(runtime);
    return yk_submit(runtime, kernel, &range, arg_count, args, true);
}
