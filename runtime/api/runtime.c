/* Starting, waiting and stopping. */
#include "api/runtime.h"

#include "base/status.h"
#include "device/launch.h"
#include "plan/registry.h"
#include "plan/roaming.h"
#include "plan/transfer.h"

#include <stdlib.h>
#include <string.h>

const char *yk_version(void)
{
    return YK_VERSION;
}

static _Thread_local bool inside;

yk_status yk_runtime_enter(yk_runtime *runtime, yk_runtime **entered)
{
    if (!runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the runtime is NULL");
    /* Even a submission may wait, and the work that it waits for may be this. */
    if (yk_launch_in_progress())
        return YK_FAIL(YK_ERROR_STATE,
                       "a kernel or a task cannot wait, submit or otherwise call the runtime");
    if (inside)
        return YK_FAIL(YK_ERROR_STATE, "an access function or a scheduler cannot call the runtime");
    yk_lock_take(runtime->lock);
    inside = true;
    *entered = runtime;
    return YK_OK;
}

void yk_runtime_leave(yk_runtime **entered)
{
    if (!*entered)
        return;
    inside = false;
    yk_lock_give((*entered)->lock);
}

yk_status yk_runtime_check(const yk_runtime *runtime)
{
    if (runtime->planner.broken)
        return YK_FAIL(YK_ERROR_STATE,
                       "an earlier copy or plan failed halfway; shut the runtime down");
    return YK_OK;
}

/* ---- Starting ---- */

static const char *setting(const char *variable, const char *configured)
{
    const char *value = getenv(variable);
    return value && *value ? value : configured;
}

/* A user who has forgotten a variable should hear where the bad value came from. */
static yk_status blame_variable(const char *variable, yk_status status)
{
    return status != YK_OK && setting(variable, NULL)
               ? YK_FAIL(status, "%s: %s", variable, yk_error_message())
               : status;
}

static yk_status set_defaults(yk_runtime *runtime, const yk_config *config)
{
    const yk_scheduler *scheduler = NULL;
    const char *name = setting("YOKE_SCHED", config->scheduler ? config->scheduler : "auto");
    YK_TRY(blame_variable("YOKE_SCHED", yk_scheduler_find(name, &scheduler)));
    if (!(config->weight_limit >= 0))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the weight limit is %g, not 0 or more",
                       config->weight_limit);
    runtime->defaults = yk_options_default(scheduler->name, config->ratio, config->div);
    return yk_options_check(&runtime->defaults);
}

static yk_status start(yk_runtime *runtime, const yk_config *config)
{
    YK_TRY(set_defaults(runtime, config));
    runtime->planner.machine = &runtime->machine;
    runtime->lock = yk_lock_create();
    if (!runtime->lock)
        return YK_OUT_OF_MEMORY();
    yk_survey *survey = NULL;
    YK_TRY(yk_survey_create(&survey));
    const char *devices = setting("YOKE_DEVICES", config->devices);
    yk_status status =
        blame_variable("YOKE_DEVICES", yk_survey_select(survey, devices, &runtime->machine));
    if (status == YK_OK)
        status = yk_engine_start(survey, &runtime->machine, config,
                                 yk_scheduler_starpu_name(runtime->defaults.scheduler),
                                 &runtime->engine);
    yk_survey_destroy(survey);
    return status;
}

yk_status yk_init(yk_runtime **runtime, const yk_config *config)
{
    static const yk_config default_config = YK_CONFIG_INIT;
    if (!runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the runtime is NULL");
    *runtime = NULL;
    if (config && config->size != sizeof *config)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "the configuration's size is %zu; start from YK_CONFIG_INIT", config->size);
    yk_runtime *made = calloc(1, sizeof *made);
    const yk_status status =
        made ? start(made, config ? config : &default_config) : YK_OUT_OF_MEMORY();
    if (status == YK_OK) {
        *runtime = made;
    } else if (made) {
        yk_lock_destroy(made->lock);
        free(made);
    }
    return status;
}

/* ---- Waiting ---- */

/* The owner may write a wrapped array once it has it back, so the devices' copies stop counting. */
static yk_status plan_returns(yk_runtime *runtime, yk_batch *batch, bool persistent_too)
{
    YK_EACH(yk_array *, each, runtime->arrays) {
        yk_array *array = *each;
        if (array->allocation || (array->persistent && !persistent_too))
            continue;
        const yk_box whole = yk_box_of_shape(&array->info.shape);
        YK_TRY(yk_plan_fetch(batch, array, YK_HOST, &whole));
        YK_TRY(yk_plan_recall(batch, array, &whole, NULL));
        YK_TRY(yk_array_mark_written(array, YK_HOST, &whole));
    }
    return YK_OK;
}

/* Whatever goes wrong, nothing is running when this returns. */
static yk_status finish(yk_runtime *runtime, bool persistent_too)
{
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    yk_flight *flight = NULL;
    yk_status status = yk_runtime_check(runtime);
    if (status == YK_OK)
        status = yk_flight_begin(runtime, &flight);
    if (status == YK_OK)
        status = yk_flight_submit(
            runtime, yk_planner_guard(&runtime->planner,
                                      plan_returns(runtime, &flight->batch, persistent_too)));
    const yk_status failure = yk_flights_drain(runtime);
    return failure != YK_OK ? failure : status;
}

yk_status yk_wait(yk_runtime *runtime)
{
    return finish(runtime, false);
}

yk_status yk_wait_without_copying(yk_runtime *runtime)
{
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    YK_TRY(yk_flights_drain(runtime));
    return yk_runtime_check(runtime);
}

yk_status yk_shutdown(yk_runtime *runtime)
{
    if (!runtime)
        return YK_OK;
    const yk_status status = finish(runtime, true);
    if (yk_launch_in_progress() || inside)
        return status;
    YK_EACH(yk_array *, array, runtime->arrays)
        yk_array_discard(*array);
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels) {
        yk_engine_release_programs(runtime->engine, *kernel);
        free(*kernel);
    }
    yk_engine_stop(runtime->engine);
    yk_histories_clear(&runtime->histories);
    YK_EACH(yk_host_kernel *, kernel, runtime->host_kernels)
        free(*kernel);
    free(runtime->host_kernels.items);
    yk_piece_destroy(runtime->planner.labels);
    yk_lock_destroy(runtime->lock);
    free(runtime->arrays.items);
    free(runtime->kernels.items);
    free(runtime->flights.items);
    free(runtime);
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

const yk_usage *yk_device_usage(const yk_runtime *runtime, int device)
{
    return device >= 0 && device < yk_device_count(runtime) ? &runtime->usage[device] : NULL;
}

yk_status yk_usage_reset(yk_runtime *runtime)
{
    YK_ENTER(runtime);
    yk_flights_retire(runtime, 0);
    memset(runtime->usage, 0, sizeof runtime->usage);
    return YK_OK;
}
