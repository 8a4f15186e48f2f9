/* Replays a task graph, the user's own or a generated one, with its runtimes and files to scale. */
#include "common.h"
#include "graphs/dag_tasks.h"
#include "graphs/random_graph.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_GENERATED_TASKS = 10000000,
    MAX_SEED = 65535
};

typedef struct dag {
    io_task_graph graph;
    double *chains;
    double work, critical_path;
    dag_scale scale;
    dag_layout layout;
    yk_array *words;
} dag;

static yk_status make_graph(io_task_graph *graph, const app_settings *settings)
{
    const char *path = NULL;
    YK_TRY(app_settings_input(settings, &path));
    if (path != NULL) {
        YK_TRY(app_settings_refuse(settings, (const char *[]){"size", "width", "seed", NULL},
                                   "cannot go with --input"));
        return io_read_task_graph(&(io_source){path, stderr}, graph);
    }
    int64_t tasks = 512, width = 16, seed = 1;
    YK_TRY(app_settings_integer(settings, "size", 1, MAX_GENERATED_TASKS, &tasks));
    YK_TRY(app_settings_integer(settings, "width", 1, MAX_GENERATED_TASKS, &width));
    YK_TRY(app_settings_integer(settings, "seed", 0, MAX_SEED, &seed));
    YK_TRY(app_require_memory("dag", 2.0 * (double)tasks * sizeof(dag_job)));
    return random_graph_make(tasks, width, (uint64_t)seed, graph);
}

static yk_status configure(void *state, const app_settings *settings)
{
    dag *d = state;
    double duration = 1, data_scale = 1;
    YK_TRY(app_settings_real(settings, "duration", 0, 1e9, &duration));
    YK_TRY(app_settings_real(settings, "data-scale", 0, 1e9, &data_scale));
    YK_TRY(make_graph(&d->graph, settings));
    d->chains = calloc((size_t)d->graph.task_count, sizeof *d->chains);
    if (d->chains == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for the tasks' priorities");
    d->critical_path = io_task_graph_chains(&d->graph, d->chains);
    d->work = io_task_graph_work(&d->graph);

    /* Files shrink as the times do, which keeps the graph's ratio of moving to computing. */
    const double shrink = d->work > 1e-100 ? duration / d->work : 0;
    d->scale =
        (dag_scale){shrink * DAG_ITERATIONS_PER_SECOND, shrink * data_scale / sizeof(uint64_t)};
    return YK_OK;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    dag *d = state;
    dag_layout *layout = &d->layout;
    free(layout->jobs);
    YK_TRY(dag_layout_make(&d->graph, d->chains, d->scale, yk_rank_count(runtime), layout));
    /* The check needs a second copy. */
    YK_TRY(app_require_memory("dag", 2.0 * (double)(layout->rows * layout->row_length) *
                                         sizeof(uint64_t)));
    YK_TRY(app_array_create(runtime, &d->words, "words", YK_U64,
                            YK_SHAPE(layout->rows, layout->row_length)));
    YK_TRY(yk_array_distribute(d->words, YK_SHAPE(0, 1)));
    return dag_prepare(runtime);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const dag *d = state;
    return dag_submit(runtime, &d->graph, &d->layout, d->words);
}

static yk_array *output(const void *state)
{
    return ((const dag *)state)->words;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const dag *d = state;
    (void)seconds;
    YK_TRY(app_result_set(result, "tasks", json_integer(d->graph.task_count)));
    YK_TRY(app_result_set(result, "edges", json_integer(d->graph.edge_count)));
    YK_TRY(app_result_set_real(result, "work", d->work));
    return app_result_set_real(result, "critical_path", d->critical_path);
}

/* The first job that differs is the one at fault, since its parents' words were right. */
static yk_status compare_with_replay(const dag *d, const yk_view *view, uint64_t *expected)
{
    for (int64_t number = 0; number < d->layout.job_count; number++) {
        const dag_job *job = &d->layout.jobs[number];
        dag_replay(&d->layout, number, expected);
        const uint64_t *found = APP_ELEMENTS(uint64_t, *view) + job->output.row * view->stride[0];
        const uint64_t *wanted = expected + job->output.row * d->layout.row_length;
        for (int64_t at = job->output.first; at < job->output.first + job->output.count; at++)
            if (found[at] != wanted[at])
                return yk_fail(YK_ERROR_KERNEL,
                               "word %" PRId64 " of task '%.100s' is %" PRIx64
                               ", but its parents' values give %" PRIx64,
                               at - job->output.first, d->graph.tasks[job->task].id, found[at],
                               wanted[at]);
    }
    return YK_OK;
}

static yk_status verify(void *state)
{
    const dag *d = state;
    yk_view view;
    YK_TRY(yk_array_acquire(d->words, NULL, YK_IN, &view));
    uint64_t *expected = calloc((size_t)(d->layout.rows * d->layout.row_length), sizeof *expected);
    const yk_status verdict = expected != NULL
                                  ? compare_with_replay(d, &view, expected)
                                  : yk_fail(YK_ERROR_MEMORY, "no memory for the serial replay");
    free(expected);
    YK_TRY(verdict);
    return yk_array_release(d->words, &view);
}

static void release(void *state)
{
    dag *d = state;
    io_task_graph_release(&d->graph);
    free(d->chains);
    free(d->layout.jobs);
}

static const app_option options[] = {
    {"input", "FILE", "WfCommons JSON, or a Standard Task Graph file (default: a random graph)"},
    {"duration", "SECONDS", "that all the tasks take on one core, roughly (default 1)"},
    {"data-scale", "F", "times the files' sizes, after they have shrunk as the times (default 1)"},
    {"size", "N", "tasks in the random graph (default 512)"},
    {"width", "N", "tasks in each of its layers (default 16)"},
    {"seed", "N", "picks the random graph (default 1)"},
    {0},
};

const app app_dag = {
    .name = "dag",
    .summary = "replays your own task graph, with its runtimes and files to scale",
    .options = options,
    .state_size = sizeof(dag),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .reports_input = true,
    .verify = verify,
    .release = release,
};
