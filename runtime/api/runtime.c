/* Entering the runtime, waiting and stopping. */
#include "api/distributed_submit.h"
#include "api/sequences.h"
#include "api/tracing.h"

#include "analysis/analysis.h"
#include "backend/launch.h"
#include "base/clock.h"
#include "base/status.h"
#include "check/provenance.h"
#include "exec/mpi/communicator.h"
#include "exec/simulated/hooks.h"

#include "plan/dependencies/order.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const char *yk_version(void)
{
    return YK_VERSION;
}

#ifndef YK_SIMULATED
const char *yk_simulated_machine_name(void)
{
    return NULL;
}
#endif

bool yk_is_simulated(void)
{
    return yk_simulated_machine_name() != NULL;
}

static atomic_bool claimed;
static yk_runtime *_Atomic running;
static _Thread_local bool inside;

/* A child has none of the workers, so its calls would wait for ever. */
static void disown_in_child(void)
{
    running = NULL;
}

yk_status yk_runtime_claim(yk_runtime **place)
{
    static bool watches_forks;
    if (!running || *place != running)
        *place = NULL;
    if (atomic_exchange(&claimed, true))
        return YK_FAIL(YK_ERROR_STATE, "Yoke is running in this process already");
    watches_forks = watches_forks || pthread_atfork(NULL, NULL, disown_in_child) == 0;
    return YK_OK;
}

void yk_runtime_publish(yk_runtime *runtime)
{
    running = runtime;
    claimed = runtime != NULL;
}

yk_status yk_runtime_enter(yk_runtime *runtime, yk_runtime **entered)
{
    if (!runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the runtime is NULL");
    if (runtime != running)
        return YK_FAIL(YK_ERROR_STATE,
                       "the runtime has been shut down, or belongs to the parent of this process");
    /* Even a submission may wait, and the work that it waits for may be this. */
    if (yk_launch_in_progress())
        return YK_FAIL(YK_ERROR_STATE,
                       "a kernel or a task cannot wait, submit or otherwise call the runtime");
    if (inside)
        return YK_FAIL(YK_ERROR_STATE, "an access function or a scheduler cannot call the runtime");
    yk_lock_take(runtime->lock);
    inside = true;
    *entered = runtime;
    if (runtime->recorder)
        yk_recorder_enter(runtime->recorder);
    return YK_OK;
}

void yk_runtime_leave(yk_runtime **entered)
{
    if (!*entered)
        return;
    if ((*entered)->recorder)
        yk_recorder_leave((*entered)->recorder);
    inside = false;
    yk_lock_give((*entered)->lock);
}

void yk_runtime_flush_if_free(void *context, double seconds)
{
    yk_runtime *runtime = context;
    if (!yk_lock_try(runtime->lock))
        return;
    if (runtime->recorder)
        yk_recorder_enter(runtime->recorder);
    if (yk_window_is_due(&runtime->window, seconds))
        yk_window_flush(runtime);
    if (runtime->recorder)
        yk_recorder_leave(runtime->recorder);
    yk_lock_give(runtime->lock);
}

yk_status yk_runtime_check(const yk_runtime *runtime)
{
    if (runtime->ranks)
        YK_TRY(yk_comm_failure());
    if (!runtime->planner.broken)
        return YK_OK;
    YK_TRY(yk_executor_failure(runtime->executor));
    return YK_FAIL(YK_ERROR_STATE, "an earlier copy or plan failed halfway; shut the runtime down");
}

/* ---- Waiting ---- */

/* The owner may write a wrapped array once it has it back, so the devices' copies stop counting. */
static yk_status plan_return(yk_runtime *runtime, yk_array *array, bool ahead, yk_in_flight **work)
{
    YK_TRY(yk_array_note_write(array, &array->host.box));
    if (!ahead && !yk_array_is_on_devices(array))
        return YK_OK;
    if (!*work)
        YK_TRY(yk_in_flight_begin(runtime, work));
    return yk_plan_host_use(&(*work)->batch, array, &array->host.box, YK_INOUT);
}

/* If devices may be at work, the downloads are planned ahead, and run beside the last kernels.
 * Otherwise the work ends first, and only arrays that have been to a device need a command. */
static yk_status return_arrays(yk_runtime *runtime, bool persistent_too)
{
    yk_window_flush(runtime);
    const bool ahead = runtime->machine.device_count > runtime->machine.core_count &&
                       !yk_executor_is_all_short(runtime->executor);
    if (!ahead)
        yk_in_flight_finish(runtime);
    yk_in_flight *work = NULL;
    yk_status status = yk_runtime_check(runtime);
    for (size_t index = 0; persistent_too && index < runtime->arrays.count; index++)
        yk_array_borrow(runtime->arrays.items[index]);
    for (; status == YK_OK && runtime->borrowed.count > 0; runtime->borrowed.count--) {
        yk_array *array = runtime->borrowed.items[runtime->borrowed.count - 1];
        array->borrowed = false;
        if (persistent_too || !array->persistent)
            status = yk_planner_guard(&runtime->planner, plan_return(runtime, array, ahead, &work));
    }
    return work ? yk_in_flight_submit(runtime, status) : status;
}

/* Whatever goes wrong, nothing is running when this returns. */
static yk_status finish(yk_runtime *runtime, bool persistent_too)
{
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    if (!persistent_too)
        YK_TRY(yk_refuse_if_recording(runtime));
    if (runtime->ranks)
        return yk_ranks_wait(runtime, persistent_too ? YK_RETURN_ALL : YK_RETURN_UNLESS_PERSISTENT);
    const yk_status status = return_arrays(runtime, persistent_too);
    const yk_status failure = yk_in_flight_drain(runtime);
    return failure != YK_OK ? failure : status;
}

yk_status yk_wait(yk_runtime *runtime)
{
    return finish(runtime, false);
}

yk_status yk_wait_without_copying(yk_runtime *runtime)
{
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    YK_TRY(yk_refuse_if_recording(runtime));
    if (runtime->ranks)
        return yk_ranks_wait(runtime, YK_RETURN_NOTHING);
    YK_TRY(yk_in_flight_drain(runtime));
    return yk_runtime_check(runtime);
}

static void destroy(yk_runtime *runtime)
{
    yk_comm_close();
    yk_sequences_clear(runtime);
    YK_EACH(yk_array *, array, runtime->arrays) {
        yk_provenance_warn(*array);
        yk_array_discard(runtime, *array);
    }
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels)
        yk_executor_release_programs(runtime->executor, *kernel);
    yk_executor_stop(runtime->executor);
    yk_window_free(&runtime->window);
    yk_tracing_close(runtime);
    yk_histories_clear(&runtime->histories);
    yk_store_close(runtime->store);
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels) {
        yk_analysis_destroy((*kernel)->analysis);
        free(*kernel);
    }
    YK_EACH(yk_host_kernel *, kernel, runtime->host_kernels)
        free(*kernel);
    free(runtime->host_kernels.items);
    yk_array_free(runtime->planner.labels);
    yk_ranks_destroy(runtime->ranks);
    yk_lock_destroy(runtime->lock);
    free(runtime->arrays.items);
    free(runtime->borrowed.items);
    free(runtime->kernels.items);
    free(runtime->in_flight.items);
    free(runtime);
    yk_runtime_publish(NULL);
}

yk_status yk_shutdown(yk_runtime *runtime)
{
    if (!runtime)
        return YK_OK;
    yk_kept_message earlier, own;
    yk_message_keep(&earlier);
    yk_status status = finish(runtime, true);
    if (runtime != running || yk_launch_in_progress() || inside)
        return status;
    status = yk_tracing_finish(runtime, status);
    yk_message_keep(&own);
    destroy(runtime);
    yk_message_set(status == YK_OK ? earlier.text : own.text);
    return status;
}

/* ---- Questions ---- */

int yk_device_count(const yk_runtime *runtime)
{
    return runtime ? runtime->machine.device_count : 0;
}

const yk_device_info *yk_device_describe(const yk_runtime *runtime, int device)
{
    return device >= 0 && device < yk_device_count(runtime) ? &runtime->machine.devices[device].info
                                                            : NULL;
}

const char *yk_runtime_scheduler(const yk_runtime *runtime)
{
    return runtime ? runtime->defaults.scheduler : NULL;
}

double yk_seconds(const yk_runtime *runtime)
{
    return runtime ? yk_clock_seconds() : 0;
}

const yk_usage *yk_device_usage(const yk_runtime *runtime, int device)
{
    return device >= 0 && device < yk_device_count(runtime) ? &runtime->usage[device] : NULL;
}

const yk_kernel_usage *yk_kernel_usage_at(const yk_runtime *runtime, int index)
{
    return runtime && index >= 0 && (size_t)index < runtime->kernels.count
               ? &runtime->kernels.items[index]->usage
               : NULL;
}

yk_status yk_usage_reset(yk_runtime *runtime)
{
    YK_ENTER(runtime);
    yk_window_flush(runtime);
    yk_in_flight_collect(runtime);
    memset(runtime->usage, 0, sizeof runtime->usage);
    runtime->messages = (yk_messages){0};
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels)
        (*kernel)->usage = (yk_kernel_usage){.name = (*kernel)->usage.name};
    yk_simulated_start_timing();
    return YK_OK;
}
