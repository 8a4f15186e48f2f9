#include "compare/runner.h"

#include "compare/command_line.h"
#include "measure.h"
#include "output.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MAX_LINES_PASSED_ON = 50
};

static void clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

/* A line that wrapped could not be taken back. */
static void show_progress(const runner *runner, const job *job)
{
    struct winsize window = {0};
    if (!isatty(STDERR_FILENO))
        return;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const trial *trial = &job->trial;
    const char *place = trial->machine != NULL ? trial->machine : trial->devices;
    char line[256];
    snprintf(line, sizeof line, "[%d/%d] %s: %s%s%s under %s%s%s", runner->started, runner->planned,
             job->purpose, trial->app->name, trial->size != NULL ? " " : "",
             trial->size != NULL ? trial->size : "", trial->scheduler, place != NULL ? " on " : "",
             place != NULL ? place : "");
    fprintf(stderr, "\r\033[K%.*s", window.ws_col > 0 ? window.ws_col - 1 : 79, line);
}

/* Warnings, and what a reader skipped, are the same in every run. */
static void pass_on_new_lines(runner *runner, char *err)
{
    char *rest = NULL;
    for (char *line = strtok_r(err, "\n", &rest);
         line != NULL && json_object_size(runner->said) < MAX_LINES_PASSED_ON;
         line = strtok_r(NULL, "\n", &rest))
        if (json_object_get(runner->said, line) == NULL) {
            json_object_set_new_nocheck(runner->said, line, json_null());
            clear_progress();
            fprintf(stderr, "%s\n", line);
        }
}

/* A row must be what its labels say. */
static void check_record(const runner *runner, const job *job)
{
    const json_t *record = job->outcome->record;
    const char *ranks = job->trial.ranks;
    const bool simulated = json_is_true(json_object_get(record, "simulated"));
    const bool verifies =
        !simulated && job->trace == NULL && !request_has(runner->study->request, "no-verify");
    if (!record_has(record, "seconds") || record_text(record, "scheduler") == NULL)
        outcome_fail(job->outcome, "exited without printing a result");
    else if (ranks != NULL && record_number(record, "ranks") != strtod(ranks, NULL))
        outcome_fail(job->outcome, "it ran on %.0f ranks, not %s; was Yoke built with this MPI?",
                     record_number(record, "ranks"), ranks);
    else if (simulated != runner->study->simulated)
        outcome_fail(job->outcome, "it was %ssimulated", simulated ? "" : "not ");
    else if (verifies && !json_is_true(json_object_get(record, "verified")))
        outcome_fail(job->outcome, "it was not verified");
}

/* Returns the place that is free now, or -1 if nothing was running. */
static int collect(runner *runner)
{
    process_end end;
    const int place = process_await_any(runner->processes, runner->width, &end);
    if (place < 0)
        return place;
    const job *job = &runner->jobs[place];
    *job->outcome = outcome_of(&end, job->time_limit);
    if (job->outcome->record != NULL && job->trial.app != NULL)
        check_record(runner, job);
    if (job->outcome->record != NULL)
        pass_on_new_lines(runner, end.err);
    free(end.out);
    free(end.err);
    return place;
}

static yk_status fail_if_interrupted(void)
{
    return processes_interrupted() ? yk_fail(YK_ERROR_STATE, "interrupted") : YK_OK;
}

yk_status runner_await_all(runner *runner)
{
    while (collect(runner) >= 0)
        continue;
    return fail_if_interrupted();
}

yk_status runner_start(runner *runner, job job)
{
    int place = 0;
    while (place < runner->width && runner->processes[place].id != 0)
        place++;
    if (place == runner->width)
        place = collect(runner);
    YK_TRY(fail_if_interrupted());

    runner->started++;
    runner->jobs[place] = job;
    show_progress(runner, &job);
    command_line line = {0};
    yk_status status =
        command_line_make(&line, runner->program, runner->study->request, &job.trial, job.trace);
    if (status == YK_OK)
        status = process_start(&runner->processes[place], line.words, job.time_limit);
    command_line_release(&line);
    return status;
}

/* In a process of its own, since drivers that were loaded here would stay beside every run. */
static yk_status survey_devices(runner *runner)
{
    char command[] = "devices", format[] = "--json";
    outcome outcome = {0};
    runner->jobs[0] = (job){.time_limit = 600, .outcome = &outcome};
    YK_TRY(process_start(&runner->processes[0], (char *[]){runner->program, command, format, NULL},
                         runner->jobs[0].time_limit));
    const yk_status status = runner_await_all(runner);
    runner->jobs[0].outcome = NULL;
    runner->survey = outcome.record;
    YK_TRY(status);
    return outcome.record != NULL
               ? YK_OK
               : yk_fail(YK_ERROR_DEVICE, "cannot list the devices: %s", outcome.error);
}

static int count_cores(void)
{
    cpu_set_t own;
    const int cores = sched_getaffinity(0, sizeof own, &own) == 0 ? CPU_COUNT(&own) : 1;
    return cores < MAX_PARALLEL_RUNS ? cores : MAX_PARALLEL_RUNS;
}

yk_status runner_open(runner *runner, const study *study)
{
    *runner = (struct runner){
        .study = study, .said = json_object(), .width = study->simulated ? count_cores() : 1};
    processes_catch_signals();
    if (runner->said == NULL)
        return fail_json();
    if (readlink("/proc/self/exe", runner->program, sizeof runner->program - 1) < 0)
        return yk_fail(YK_ERROR_DEVICE, "cannot find this program's file: %s", strerror(errno));
    /* They would slow every run, and each would write over the last one's file. */
    unsetenv("YOKE_TRACE");
    unsetenv("YOKE_REPORT");
    YK_TRY(scratch_create(&runner->scratch));
    if (!study->simulated)
        return survey_devices(runner);
    /* A simulation that is killed cannot remove its own files. */
    return setenv("TMPDIR", runner->scratch.folder, 1) == 0 ? YK_OK : fail_json();
}

void runner_close(runner *runner)
{
    runner_await_all(runner);
    clear_progress();
    scratch_remove(&runner->scratch);
    json_decref(runner->survey);
    json_decref(runner->said);
    processes_release_signals();
}
