/* Times each app under each scheduler, and keeps each pair's median run. */
#include "commands.h"
#include "measure.h"
#include "output.h"
#include "schedulers.h"
#include "table.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_REPEATS = 101
};

static const char default_schedulers[] =
    "static,lp,lp-split,lp-quick,auto,ws,hpiww,icount,starpu:dmda";

const app_option compare_options[] = {
    {"sched", "A,B,...", "the first is the baseline (default: all of Yoke's, starpu:dmda, yours)"},
    {"repeat", "N", "runs of each scheduler, taken in turns (default 3)"},
    {"csv", NULL, "print CSV"},
    {0},
};

typedef struct comparison {
    experiment experiment;
    name_list schedulers;
    int64_t repeats;
    void *states[MAX_NAMES];
    json_t *records[MAX_NAMES][MAX_REPEATS]; /* of the current app, by scheduler */
    json_t *medians;
    int failures;
} comparison;

static yk_status choose_schedulers(name_list *list, const request *request)
{
    const char *named = app_settings_text(&request->settings, "sched");
    YK_TRY(name_list_parse(list, "schedulers", named != NULL ? named : default_schedulers));
    for (int index = 0; named == NULL && index < request->loaded.count; index++)
        YK_TRY(name_list_add(list, "schedulers", request->loaded.names[index]));
    return schedulers_check(list);
}

/* All apps are configured first, so that a mistake in the last does not wait for the others' runs.
 */
static yk_status configure(comparison *c, const request *request)
{
    if (request_has(request, "json") && request_has(request, "csv"))
        return yk_fail(YK_ERROR_ARGUMENT, "give --json or --csv, not both");
    YK_TRY(choose_schedulers(&c->schedulers, request));
    c->repeats = 3;
    YK_TRY(app_settings_integer(&request->settings, "repeat", 1, MAX_REPEATS, &c->repeats));
    YK_TRY(experiment_configure(&c->experiment, request));
    for (int index = 0; index < request->app_count; index++) {
        const app *app = request->apps[index];
        const yk_status status = app_state_create(app, &request->settings, &c->states[index]);
        if (status != YK_OK)
            return yk_fail(status, "%s: %s", app->name, yk_error_message());
    }
    return YK_OK;
}

/* The cursor goes back to the line's start, so that whatever comes next replaces it. */
static void show_progress(const comparison *c, int64_t repeat)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[K%s under %s, run %d of %d\r", c->experiment.app->name,
                c->experiment.config.scheduler, (int)repeat + 1, (int)c->repeats);
}

static void clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
}

/* The schedulers take turns, so that a drift in the machine's speed falls on all alike. */
static yk_status measure_in_turns(comparison *c)
{
    for (int64_t repeat = 0; repeat < c->repeats; repeat++)
        for (int scheduler = 0; scheduler < c->schedulers.count; scheduler++) {
            json_t **record = &c->records[scheduler][repeat];
            json_decref(*record);
            c->experiment.config.scheduler = c->schedulers.names[scheduler];
            show_progress(c, repeat);
            const yk_status status = measure(&c->experiment, record);
            clear_progress();
            YK_TRY(status);
        }
    return YK_OK;
}

static int by_seconds(const void *left, const void *right)
{
    const double a = record_number(*(json_t *const *)left, "seconds");
    const double b = record_number(*(json_t *const *)right, "seconds");
    return (a > b) - (a < b);
}

/* A real run, so that its shares and rates belong to its time. One bad run spoils its verdict. */
static yk_status keep_median(comparison *c, json_t **records)
{
    qsort(records, (size_t)c->repeats, sizeof(json_t *), by_seconds);
    json_t *median = records[c->repeats / 2];
    int failures = 0;
    for (int64_t repeat = 0; repeat < c->repeats; repeat++)
        failures += record_failed(records[repeat]);
    c->failures += failures;
    if (failures > 0 && json_object_set_new(median, "verified", json_false()) != 0)
        return fail_json();
    return json_array_append(c->medians, median) == 0 ? YK_OK : fail_json();
}

static yk_status compare(comparison *c, const request *request, const json_t *report)
{
    YK_TRY(configure(c, request));
    for (int index = 0; index < request->app_count; index++) {
        c->experiment.app = request->apps[index];
        c->experiment.state = c->states[index];
        YK_TRY(measure_in_turns(c));
        for (int scheduler = 0; scheduler < c->schedulers.count; scheduler++)
            YK_TRY(keep_median(c, c->records[scheduler]));
    }

    if (request_has(request, "json"))
        print_json(report);
    else
        YK_TRY(table_print(c->medians, c->schedulers.count, request_has(request, "csv")));
    if (c->failures > 0)
        return yk_fail(YK_ERROR_KERNEL, "the verification failed in %d of the runs", c->failures);
    return YK_OK;
}

yk_status command_compare(const request *request)
{
    json_t *report = json_pack("{s[]}", "runs");
    if (report == NULL)
        return fail_json();
    comparison c = {.medians = json_object_get(report, "runs")};
    const yk_status status = compare(&c, request, report);

    for (int scheduler = 0; scheduler < MAX_NAMES; scheduler++)
        for (int repeat = 0; repeat < MAX_REPEATS; repeat++)
            json_decref(c.records[scheduler][repeat]);
    for (int index = 0; index < request->app_count; index++)
        app_state_destroy(request->apps[index], c.states[index]);
    json_decref(report);
    return status;
}
