#include "measure.h"

#include "output.h"
#include "totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static yk_status configure_ranks(yk_config *config, const app_settings *settings)
{
    int overlap = YK_OVERLAP_AUTO, partition = 0;
    int64_t thickness = 0;
    YK_TRY(app_settings_choice(settings, "overlap", (const char *[]){"auto", "on", "off", NULL},
                               &overlap));
    YK_TRY(app_settings_choice(settings, "partition", (const char *[]){"slab", "box", NULL},
                               &partition));
    YK_TRY(app_settings_integer(settings, "thickness", 1, 1000000, &thickness));
    if (partition == 1 && config->scheduler != NULL && strcmp(config->scheduler, "box") != 0)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "--partition box is a scheduler of its own, so it takes no --sched");
    config->scheduler = partition == 1 ? "box" : config->scheduler;
    if (thickness > 0 && (config->scheduler == NULL || strstr(config->scheduler, "box") == NULL))
        return yk_fail(YK_ERROR_ARGUMENT, "--thickness needs --partition box");
    config->grid = app_settings_text(settings, "grid");
    config->overlap = (yk_overlap)overlap;
    config->thickness = (int)thickness;
    return YK_OK;
}

yk_status experiment_configure(experiment *experiment, const request *request)
{
    const app_settings *settings = &request->settings;
    yk_config *config = &experiment->config;
    *config = (yk_config)YK_CONFIG_INIT;
    config->devices = app_settings_text(settings, "devices");
    config->scheduler = app_settings_text(settings, "sched");
    config->prefetch = !request_has(request, "no-prefetch");
    config->history = !request_has(request, "no-history");
    config->reproducible = request_has(request, "reproducible");
    experiment->verify = !request_has(request, "no-verify");

    int64_t div = config->div;
    YK_TRY(app_settings_integer(settings, "div", 1, 1000000, &div));
    config->div = (int)div;
    YK_TRY(configure_ranks(config, settings));
    YK_TRY(app_settings_real(settings, "weight-limit", 0, 1e6, &config->weight_limit));
    return app_settings_real(settings, "ratio", 0, 1, &config->ratio);
}

static yk_box whole_of(const yk_array *array)
{
    const yk_shape shape = yk_array_shape(array);
    yk_box box = {.rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        box.axis[axis].end = shape.extent[axis];
    return box;
}

static yk_status run_timed(const experiment *experiment, yk_runtime *runtime, double *seconds)
{
    YK_TRY(yk_wait(runtime));
    yk_usage_reset(runtime);
    YK_TRY(yk_trace_resume(runtime));
    const double start = yk_seconds(runtime);
    YK_TRY(experiment->app->run(experiment->state, runtime));

    /* Each rank brings its own part to the host. */
    yk_array *output = experiment->app->output(experiment->state);
    YK_TRY(yk_wait_for_box(output, whole_of(output)));
    YK_TRY(yk_wait(runtime));
    *seconds = yk_seconds(runtime) - start;
    return yk_trace_pause(runtime);
}

static yk_status add_verdict(json_t *record, const experiment *experiment, int rank)
{
    const yk_status status = experiment->app->verify(experiment->state);
    if (status != YK_OK && status != YK_ERROR_KERNEL)
        return status;
    if (status != YK_OK && rank == 0)
        fprintf(stderr, "yoke: %s under %s: %s\n", experiment->app->name,
                record_text(record, "scheduler"), yk_error_message());
    return json_object_set_new(record, "verified", json_boolean(status == YK_OK)) == 0
               ? YK_OK
               : fail_json();
}

/* Simulated ranks share their output, so only the first keeps its record. */
static yk_status label_simulated(json_t **record, const yk_runtime *runtime)
{
    if (yk_rank(runtime) != 0) {
        json_decref(*record);
        *record = NULL;
        return YK_OK;
    }
    json_t *name = json_lenient_string(yk_simulated_machine_name());
    return json_object_update_new(*record,
                                  json_pack("{sb so}", "simulated", true, "machine", name)) == 0
               ? YK_OK
               : fail_json();
}

static yk_status measure_on(const experiment *experiment, yk_runtime *runtime, json_t **record)
{
    const app *app = experiment->app;
    double seconds = 0;
    YK_TRY(yk_trace_pause(runtime));
    YK_TRY(app->set_up(experiment->state, runtime));
    YK_TRY(run_timed(experiment, runtime, &seconds));

    *record = json_pack("{ss so si sf sn}", "app", app->name, "scheduler",
                        json_lenient_string(yk_runtime_scheduler(runtime)), "ranks",
                        yk_rank_count(runtime), "seconds", seconds, "verified");
    if (*record == NULL)
        return fail_json();
    YK_TRY(totals_add(*record, runtime));
    if (!yk_is_simulated() || app->reports_input)
        YK_TRY(app->report(experiment->state, seconds, json_object_get(*record, "result")));
    if (yk_is_simulated())
        return label_simulated(record, runtime);
    return experiment->verify ? add_verdict(*record, experiment, yk_rank(runtime)) : YK_OK;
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
    if (experiment->config.grid != NULL)
        unsetenv("YOKE_GRID");
    if (experiment->config.overlap != YK_OVERLAP_AUTO)
        unsetenv("YOKE_OVERLAP");
    if (experiment->config.trace != NULL)
        unsetenv("YOKE_TRACE");
    if (!experiment->config.history)
        unsetenv("YOKE_HISTORY");
    if (experiment->config.reproducible)
        unsetenv("YOKE_REPRODUCIBLE");

    yk_runtime *runtime = NULL;
    *record = NULL;
    YK_TRY(yk_init(&runtime, &experiment->config));
    /* Rank 0 speaks for all. */
    if (yk_rank(runtime) != 0 && !yk_is_simulated() && freopen("/dev/null", "w", stdout) == NULL)
        return shut_down_after(yk_fail(YK_ERROR_DEVICE, "cannot open /dev/null"), runtime);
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
