#include "model/callbacks.h"

#include "base/exceptions.h"
#include "base/status.h"

#define CATCHER_OF(function) yk_catcher_for((uintptr_t)(function))

/* ---- Kernels and accesses ---- */

typedef struct kernel_call {
    union {
        yk_version_function version;
        yk_host_function host;
        yk_cost_function cost;
        yk_access_function access;
    };
    const void *input;
    void *context, *output;
    yk_status status;
} kernel_call;

static void call_version(void *context)
{
    kernel_call *call = context;
    call->status = call->version(call->input);
}

yk_status yk_callback_version(yk_version_function version, const yk_launch *launch)
{
    const yk_catcher_ catcher = CATCHER_OF(version);
    if (!catcher)
        return version(launch);
    kernel_call call = {.version = version, .input = launch};
    YK_TRY(yk_catch(catcher, call_version, &call, YK_ERROR_KERNEL));
    return call.status;
}

static void call_host(void *context)
{
    kernel_call *call = context;
    call->status = call->host(call->input, call->context);
}

yk_status yk_callback_host(yk_host_function function, const yk_view *views, void *context)
{
    kernel_call call = {.host = function, .input = views, .context = context};
    YK_TRY(yk_catch(CATCHER_OF(function), call_host, &call, YK_ERROR_KERNEL));
    return call.status;
}

static void call_cost(void *context)
{
    const kernel_call *call = context;
    call->cost(call->input, call->output);
}

void yk_callback_cost(yk_cost_function function, const char *kernel_name, const yk_launch *launch,
                      yk_cost *cost)
{
    kernel_call call = {.cost = function, .input = launch, .output = cost};
    if (yk_catch(CATCHER_OF(function), call_cost, &call, YK_ERROR_KERNEL) != YK_OK)
        yk_defer_failure(YK_FAIL(YK_ERROR_KERNEL, "kernel '%s': the cost function: %s", kernel_name,
                                 yk_error_message()));
}

static void call_access(void *context)
{
    const kernel_call *call = context;
    const yk_box box = call->access(call->input, call->context);
    *(yk_box *)call->output = box;
}

yk_status yk_callback_access(yk_access_function function, const yk_box *range, void *context,
                             yk_box *box)
{
    kernel_call call = {.access = function, .input = range, .context = context, .output = box};
    return yk_catch(CATCHER_OF(function), call_access, &call, YK_ERROR_ACCESS) == YK_OK
               ? YK_OK
               : YK_FAIL(YK_ERROR_ACCESS, "the access function: %s", yk_error_message());
}

/* ---- Schedulers ---- */

typedef struct scheduler_call {
    const yk_scheduler *scheduler;
    void *state;
    const yk_loop_info *loop;
    const void *input;
    void *output;
    size_t count;
    yk_status status;
} scheduler_call;

/* Returns whether the function returned. */
static bool call_or_defer(yk_catcher_ catcher, void (*function)(void *), scheduler_call *call,
                          const char *name)
{
    if (yk_catch(catcher, function, call, YK_ERROR_SCHEDULER) == YK_OK)
        return true;
    yk_defer_failure(YK_FAIL(YK_ERROR_SCHEDULER, "scheduler '%s': `%s`: %s", call->scheduler->name,
                             name, yk_error_message()));
    return false;
}

static void call_split(void *context)
{
    scheduler_call *call = context;
    call->status = call->scheduler->split(call->state, call->loop, call->output);
}

yk_status yk_callback_split(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                            yk_round *round)
{
    scheduler_call call = {scheduler, state, loop, .output = round};
    YK_TRY(yk_catch(CATCHER_OF(scheduler->split), call_split, &call, YK_ERROR_SCHEDULER));
    return call.status;
}

static void call_observe(void *context)
{
    const scheduler_call *call = context;
    call->scheduler->observe(call->state, call->loop, call->input, (int)call->count);
}

void yk_callback_observe(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                         const yk_timing *timings, int count)
{
    scheduler_call call = {scheduler, state, loop, .input = timings, .count = (size_t)count};
    call_or_defer(CATCHER_OF(scheduler->observe), call_observe, &call, "observe");
}

static void call_save(void *context)
{
    scheduler_call *call = context;
    call->count = call->scheduler->save(call->state, call->loop, call->output, call->count);
}

size_t yk_callback_save(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                        double *values, size_t capacity)
{
    scheduler_call call = {scheduler, state, loop, .count = capacity};
    call.output = values;
    return call_or_defer(CATCHER_OF(scheduler->save), call_save, &call, "save") ? call.count : 0;
}

static void call_restore(void *context)
{
    const scheduler_call *call = context;
    call->scheduler->restore(call->state, call->loop, call->input, call->count);
}

void yk_callback_restore(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                         const double *values, size_t count)
{
    scheduler_call call = {scheduler, state, loop, .input = values, .count = count};
    call_or_defer(CATCHER_OF(scheduler->restore), call_restore, &call, "restore");
}

void yk_callback_finish(void (*finish)(void *state), void *state)
{
    if (yk_catch(CATCHER_OF(finish), finish, state, YK_ERROR_SCHEDULER) != YK_OK)
        yk_defer_failure(
            YK_FAIL(YK_ERROR_SCHEDULER, "a scheduler's `finish`: %s", yk_error_message()));
}
