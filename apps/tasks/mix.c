/* The three workload sets of Elangovan, Badia and Ayguadé's OmpSs-OpenCL paper, from its Table 2:
 * eight apps that share no data, submitted together. */
#include "task_app.h"

enum {
    SETS = 3,
    PARTS = 8
};

typedef struct part {
    const app *app;
    const char *sizes[SETS];
    const char *blocks;
    const char *headline; /* the one of its results that the mix reports */
} part;

/* The paper gives convolution's sizes as 256, 1024 and 4096, which are taken to count pixels. */
static const part parts[PARTS] = {
    {&app_matmul, {"1024", "512", "2048"}, "2", "checksum"},
    {&app_transpose, {"2048", "1024", "512"}, "1", "checksum"},
    {&app_blackscholes, {"1024", "4096", "16384"}, "1", "calls"},
    {&app_bitonic, {"4096", "512", "1024"}, "2", "checksum"},
    {&app_convolution, {"16", "32", "64"}, "1", "checksum"},
    {&app_nbody, {"4096", "512", "1024"}, "1", "energy"},
    {&app_stream, {"1024", "4096", "8192"}, "1", "a"},
    {&app_reduction, {"4096", "1024", "16384"}, "1", "sum"},
};

typedef struct mix {
    void *states[PARTS];
} mix;

static yk_status configure(void *state, const app_settings *settings)
{
    mix *m = state;
    int64_t set = SETS;
    YK_TRY(app_settings_integer(settings, "size", 1, SETS, &set));
    const char *target = app_settings_text(settings, "target");
    for (int index = 0; index < PARTS; index++) {
        const part *part = &parts[index];
        const app_settings own = {4,
                                  {{"size", part->sizes[set - 1]},
                                   {"blocks", part->blocks},
                                   {"steps", "1"},
                                   {"target", target}}};
        YK_TRY(app_state_create(part->app, &own, &m->states[index]));
    }
    return YK_OK;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    const mix *m = state;
    for (int index = 0; index < PARTS; index++)
        YK_TRY(parts[index].app->set_up(m->states[index], runtime));
    return YK_OK;
}

/* No part waits for its tasks, so all of them are in the graph at once. */
static yk_status run(void *state, yk_runtime *runtime)
{
    const mix *m = state;
    for (int index = 0; index < PARTS; index++)
        YK_TRY(parts[index].app->run(m->states[index], runtime));
    return YK_OK;
}

/* Any would do: the parts' arrays are wrapped, so the caller's wait brings back the others. */
static yk_array *output(const void *state)
{
    return parts[PARTS - 1].app->output(((const mix *)state)->states[PARTS - 1]);
}

static yk_status report_part(const part *part, void *state, double seconds, json_t *result)
{
    json_t *own = json_object();
    yk_status status = part->app->report(state, seconds, own);
    if (status == YK_OK)
        status = app_result_set(result, part->app->name,
                                json_incref(json_object_get(own, part->headline)));
    json_decref(own);
    return status;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const mix *m = state;
    for (int index = 0; index < PARTS; index++)
        YK_TRY(report_part(&parts[index], m->states[index], seconds, result));
    return YK_OK;
}

static yk_status verify(void *state)
{
    const mix *m = state;
    for (int index = 0; index < PARTS; index++) {
        const yk_status status = parts[index].app->verify(m->states[index]);
        if (status != YK_OK)
            return yk_fail(status, "%s: %s", parts[index].app->name, yk_error_message());
    }
    return YK_OK;
}

static void release(void *state)
{
    const mix *m = state;
    for (int index = 0; index < PARTS; index++)
        app_state_destroy(parts[index].app, m->states[index]);
}

static const app_option options[] = {
    {"size", "1|2|3", "the workload set (default 3)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_mix = {
    .name = "mix",
    .summary = "the eight apps from matmul to reduction at once, as in the OmpSs-OpenCL paper",
    .options = options,
    .state_size = sizeof(mix),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
