/* Starting, waiting and stopping. */
#include "api/runtime.h"

#include "base/status.h"
#include "plan/registry.h"
#include "plan/transfer.h"

#include <stdlib.h>
#include <string.h>

const char *yk_version(void)
{
    return YK_VERSION;
}

yk_status yk_runtime_check(const yk_runtime *runtime)
{
    if (!runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the runtime is NULL");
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
    runtime->defaults = (yk_options){
        .scheduler = scheduler->name, .ratio = config->ratio, .div = config->div, .split_axis = -1};
    return yk_options_check(&runtime->defaults);
}

static yk_status start(yk_runtime *runtime, const yk_config *config)
{
    YK_TRY(set_defaults(runtime, config));
    runtime->planner.machine = &runtime->machine;
    yk_survey *survey = NULL;
    YK_TRY(yk_survey_create(&survey));
    const char *devices = setting("YOKE_DEVICES", config->devices);
    yk_status status =
        blame_variable("YOKE_DEVICES", yk_survey_select(survey, devices, &runtime->machine));
    if (status == YK_OK)
        status = yk_engine_start(survey, &runtime->machine, &runtime->engine);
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
    if (status == YK_OK)
        *runtime = made;
    else
        free(made);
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
        YK_TRY(yk_array_mark_written(array, YK_HOST, &whole));
    }
    return YK_OK;
}

/* Whatever goes wrong, nothing is running when this returns. */
static yk_status finish(yk_runtime *runtime, bool persistent_too)
{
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
    return runtime ? finish(runtime, false) : yk_runtime_check(runtime);
}

yk_status yk_shutdown(yk_runtime *runtime)
{
    if (!runtime)
        return YK_OK;
    const yk_status status = finish(runtime, true);
    YK_EACH(yk_array *, array, runtime->arrays)
        yk_array_discard(*array);
    yk_histories_clear(&runtime->histories);
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels) {
        yk_engine_release_programs(runtime->engine, *kernel);
        free(*kernel);
    }
    yk_engine_stop(runtime->engine);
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

void yk_usage_reset(yk_runtime *runtime)
{
    if (!runtime)
        return;
    yk_flights_retire(runtime, 0);
    memset(runtime->usage, 0, sizeof runtime->usage);
}
