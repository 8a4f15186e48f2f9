#include "measure.h"

#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

yk_status experiment_configure(experiment *experiment, const request *request)
{
    const app_settings *settings = &request->settings;
    yk_config *config = &experiment->config;
    *config = (yk_config)YK_CONFIG_INIT;
    config->devices = app_settings_text(settings, "devices");
    config->scheduler = app_settings_text(settings, "sched");
    config->prefetch = !request_has(request, "no-prefetch");
    experiment->verify = !request_has(request, "no-verify");

    int64_t div = config->div;
    YK_TRY(app_settings_integer(settings, "div", 1, 1000000, &div));
    config->div = (int)div;
    YK_TRY(app_settings_real(settings, "weight-limit", 0, 1e6, &config->weight_limit));
    return app_settings_real(settings, "ratio", 0, 1, &config->ratio);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static yk_status run_timed(const experiment *experiment, yk_runtime *runtime, double *seconds)
{
    YK_TRY(yk_wait(runtime));
    yk_usage_reset(runtime);
    const double start = now();
    YK_TRY(experiment->app->run(experiment->state, runtime));

    yk_view view;
    yk_array *output = experiment->app->output(experiment->state);
    YK_TRY(yk_array_acquire(output, NULL, YK_IN, &view));
    YK_TRY(yk_array_release(output, &view));
    YK_TRY(yk_wait(runtime));
    *seconds = now() - start;
    return YK_OK;
}

static yk_usage total_usage(const yk_runtime *runtime)
{
    yk_usage total = {0};
    for (int device = 0; device < yk_device_count(runtime); device++) {
        const yk_usage *usage = yk_device_usage(runtime, device);
        total.iterations += usage->iterations + usage->host_iterations;
        total.bytes_moved += usage->bytes_moved;
        total.uploads += usage->uploads;
        total.downloads += usage->downloads;
        total.transfer_seconds += usage->transfer_seconds;
        total.hidden_seconds += usage->hidden_seconds;
    }
    return total;
}

static bool add_device(json_t *devices, const char *name, yk_device_kind kind, double share,
                       double busy_seconds)
{
    return json_array_append_new(devices, json_pack("{ss ss sf sf}", "name", name, "kind",
                                                    yk_device_kind_name(kind), "share", share,
                                                    "busy_seconds", busy_seconds)) == 0;
}

static yk_status add_devices(json_t *devices, const yk_runtime *runtime)
{
    const uint64_t iterations = total_usage(runtime).iterations;
    const double all = iterations > 0 ? (double)iterations : 1;
    for (int device = 0; device < yk_device_count(runtime); device++) {
        const yk_device_info *info = yk_device_describe(runtime, device);
        const yk_usage *usage = yk_device_usage(runtime, device);
        if (!add_device(devices, info->name, info->kind, (double)usage->iterations / all,
                        usage->busy_seconds))
            return fail_json();

        /* The accelerator's worker ran CPU chunks in its place. */
        char core[64];
        snprintf(core, sizeof core, "%s-core", info->name);
        if (usage->host_iterations > 0 &&
            !add_device(devices, core, YK_CPU, (double)usage->host_iterations / all,
                        usage->host_seconds))
            return fail_json();
    }
    return YK_OK;
}

static yk_status add_verdict(json_t *record, const experiment *experiment)
{
    const yk_status status = experiment->app->verify(experiment->state);
    if (status != YK_OK && status != YK_ERROR_KERNEL)
        return status;
    if (status != YK_OK)
        fprintf(stderr, "yoke: %s under %s: %s\n", experiment->app->name,
                record_text(record, "scheduler"), yk_error_message());
    return json_object_set_new(record, "verified", json_boolean(status == YK_OK)) == 0
               ? YK_OK
               : fail_json();
}

/* The verdict, the result and the devices are left to be filled in. */
static json_t *new_record(const app *app, const yk_runtime *runtime, double seconds)
{
    const yk_usage total = total_usage(runtime);
    json_t *hidden_share = total.transfer_seconds > 0
                               ? json_real(total.hidden_seconds / total.transfer_seconds)
                               : json_null();
    return json_pack("{ss ss si sf sn sI sI sf so s{} s[]}", "app", app->name, "scheduler",
                     yk_runtime_scheduler(runtime), "ranks", 1, "seconds", seconds, "verified",
                     "bytes_moved", (json_int_t)total.bytes_moved, "transfers",
                     (json_int_t)total.uploads + (json_int_t)total.downloads, "transfer_seconds",
                     total.transfer_seconds, "hidden_transfer_share", hidden_share, "result",
                     "devices");
}

static yk_status measure_on(const experiment *experiment, yk_runtime *runtime, json_t **record)
{
    const app *app = experiment->app;
    double seconds = 0;
    YK_TRY(app->set_up(experiment->state, runtime));
    YK_TRY(run_timed(experiment, runtime, &seconds));

    *record = new_record(app, runtime, seconds);
    if (*record == NULL)
        return fail_json();
    YK_TRY(add_devices(json_object_get(*record, "devices"), runtime));
    YK_TRY(app->report(experiment->state, seconds, json_object_get(*record, "result")));
    return experiment->verify ? add_verdict(*record, experiment) : YK_OK;
}

/* Shutting down could replace the message of the failure that led to it. */
static yk_status shut_down_after(yk_status status, yk_runtime *runtime)
{
    if (status == YK_OK)
        return yk_shutdown(runtime);
    char message[16384];
    snprintf(message, sizeof message, "%s", yk_error_message());
    yk_shutdown(runtime);
    return yk_fail(status, "%s", message);
}

yk_status measure(const experiment *experiment, json_t **record)
{
    /* The library lets these override a program, but an option is the user's later word. */
    if (experiment->config.devices != NULL)
        unsetenv("YOKE_DEVICES");
    if (experiment->config.scheduler != NULL)
        unsetenv("YOKE_SCHED");

    yk_runtime *runtime = NULL;
    *record = NULL;
    YK_TRY(yk_init(&runtime, &experiment->config));
    const yk_status status = shut_down_after(measure_on(experiment, runtime, record), runtime);
    if (status != YK_OK) {
        json_decref(*record);
        *record = NULL;
    }
    return status;
}

bool record_has(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    return value != NULL && !json_is_null(value);
}

double record_number(const json_t *record, const char *key)
{
    return json_number_value(json_object_get(record, key));
}

const char *record_text(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

bool record_failed(const json_t *record)
{
    return json_is_false(json_object_get(record, "verified"));
}

const char *record_verdict(const json_t *record)
{
    if (record_failed(record))
        return "NO";
    return json_is_true(json_object_get(record, "verified")) ? "yes" : "skipped";
}
