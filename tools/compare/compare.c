/* `yoke compare`: measures every row, and prints the results. */
#include "commands.h"
#include "compare/context.h"
#include "compare/page.h"
#include "compare/profiles.h"
#include "compare/results.h"
#include "compare/table.h"
#include "output.h"

#include <stdlib.h>

/* Real rows are compared within a problem, so its runs stay close in time. Simulations all go
 * together, which keeps the cores busy. */
static yk_status measure_with(runner *runner, tally *tallies, json_t *results)
{
    const study *study = runner->study;
    const int together = study->simulated ? study->row_count : study_problem_size(study);
    runner->planned = study->row_count * (int)(study->warm_ups + study->repeats);
    for (int first = 0; first < study->row_count; first += together) {
        YK_TRY(rounds_run(runner, tallies, first, together));
        if (!request_has(study->request, "no-bound"))
            YK_TRY(profiles_find_bounds(runner, tallies, first, together));
    }
    YK_TRY(results_add_runs(results, study, tallies));
    return context_add(results, runner);
}

static yk_status measure_all(const study *study, tally *tallies, json_t *results)
{
    runner runner;
    yk_status status = runner_open(&runner, study);
    if (status == YK_OK)
        status = measure_with(&runner, tallies, results);
    runner_close(&runner);
    return status;
}

/* Only a run can tell that there is no such device or machine. If that is all that happened, it is
 * bad usage like any other, and there is nothing to print. */
static yk_status fail_if_all_refused(const study *study, const tally *tallies)
{
    for (int row = 0; row < study->row_count; row++)
        if (!tallies[row].latest.refused)
            return YK_OK;
    return yk_fail(YK_ERROR_ARGUMENT, "%s", tallies[0].latest.error);
}

static yk_status fail_if_any_failed(const study *study, const tally *tallies)
{
    int failures = 0, first = 0;
    for (int row = study->row_count - 1; row >= 0; row--)
        if (tally_failed(&tallies[row])) {
            failures++;
            first = row;
        }
    if (failures == 0)
        return YK_OK;
    return yk_fail(YK_ERROR_KERNEL, "%d of %d rows failed; the first is %s under %s: %s", failures,
                   study->row_count, study->rows[first].app->name, study->rows[first].scheduler,
                   tallies[first].latest.error);
}

static yk_status print_results(const study *study, const json_t *results)
{
    if (request_has(study->request, "csv"))
        return csv_print(results);
    if (!request_has(study->request, "json"))
        return table_print(results, (size_t)study_group_size(study));
    print_json(results);
    return YK_OK;
}

static yk_status compare(const study *study, tally *tallies, json_t *results)
{
    if (tallies == NULL || results == NULL)
        return fail_json();
    const char *page = app_settings_text(&study->request->settings, "report");
    if (page != NULL)
        YK_TRY(file_check_path(page));
    YK_TRY(measure_all(study, tallies, results));
    YK_TRY(fail_if_all_refused(study, tallies));
    YK_TRY(print_results(study, results));
    if (page != NULL)
        YK_TRY(page_save(page, results, (size_t)study_group_size(study)));
    return fail_if_any_failed(study, tallies);
}

yk_status command_compare(const request *request)
{
    study study;
    yk_status status = study_read(&study, request);
    if (status == YK_OK) {
        tally *tallies = calloc((size_t)study.row_count, sizeof *tallies);
        json_t *results = json_object();
        status = compare(&study, tallies, results);
        json_decref(results);
        tallies_release(tallies, study.row_count);
    }
    study_release(&study);
    return status;
}
