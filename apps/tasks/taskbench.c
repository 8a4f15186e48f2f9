/* Task Bench (Slaughter et al., SC20): graphs of equal tasks in common patterns, which measure what
 * a runtime costs per task. */
#include "common.h"
#include "graphs/metg.h"
#include "graphs/taskbench_tasks.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_WIDTH = 1000000,
    MAX_ITERATIONS = 1 << 30,
    MAX_SWEEP_POINTS = 32, /* halvings of that, down to 0 */
    UNWRITTEN = -1
};

typedef struct taskbench {
    pattern graph;
    int64_t iterations;
    bool sweeps, replays;
    yk_array *records;
    yk_sequence *sequence; /* of the graph that is being timed */
    int workers, point_count;
    metg_point points[MAX_SWEEP_POINTS];
    double peak_rate;
} taskbench;

static yk_status configure(void *state, const app_settings *settings)
{
    taskbench *t = state;
    pattern *graph = &t->graph;
    int kind = PATTERN_STENCIL;
    YK_TRY(app_settings_choice(settings, "pattern", pattern_names, &kind));
    *graph = (pattern){(pattern_kind)kind, .steps = 1000, .width = 8, .radix = 3, .period = 3};
    t->iterations = 32768;
    t->sweeps = app_settings_text(settings, "metg") != NULL;
    t->replays = app_settings_text(settings, "replay") != NULL;
    YK_TRY(app_settings_integer(settings, "size", 1, MAX_WIDTH, &graph->width));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &graph->steps));
    YK_TRY(app_settings_integer(settings, "radix", 1, PATTERN_MAX_RADIX, &graph->radix));
    YK_TRY(app_settings_integer(settings, "period", 1, APP_MAX_STEPS, &graph->period));
    YK_TRY(app_settings_integer(settings, "iterations", 0, MAX_ITERATIONS, &t->iterations));
    return app_require_memory("taskbench", (double)(graph->steps * graph->width) * RECORD_LENGTH *
                                               sizeof(double));
}

/* A task that runs too early then finds an input that is not what it expects. */
static yk_status erase_records(const taskbench *t)
{
    yk_view view;
    YK_TRY(yk_array_acquire(t->records, NULL, YK_OUT, &view));
    for (int64_t at = 0; at < t->graph.steps * t->graph.width * RECORD_LENGTH; at++)
        APP_ELEMENTS(double, view)[at] = UNWRITTEN;
    return yk_array_release(t->records, &view);
}

static yk_status prepare(taskbench *t, yk_runtime *runtime, const pattern *graph,
                         int64_t iterations)
{
    YK_TRY(taskbench_prepare(runtime, graph));
    if (!t->replays)
        return YK_OK;
    YK_TRY(yk_sequence_destroy(t->sequence));
    return taskbench_record_graph(runtime, graph, iterations, t->records, &t->sequence);
}

static yk_status submit(const taskbench *t, yk_runtime *runtime, const pattern *graph,
                        int64_t iterations)
{
    return t->replays ? yk_replay(t->sequence)
                      : taskbench_submit(runtime, graph, iterations, t->records);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    taskbench *t = state;
    t->workers = yk_device_count(runtime);
    t->sequence = NULL; /* an earlier runtime took its own along */
    YK_TRY(app_array_create(runtime, &t->records, "records", YK_F64,
                            YK_SHAPE(t->graph.steps, t->graph.width, RECORD_LENGTH)));
    YK_TRY(prepare(t, runtime, &t->graph, t->sweeps ? 0 : t->iterations));
    return erase_records(t);
}

/* ---- The check ---- */

static double reference_sum(int64_t iterations)
{
    double sum = 0;
    for (int lane = 0; lane < COMPUTE_LANES; lane++) {
        double value = compute_start(lane);
        for (int64_t iteration = 0; iteration < iterations; iteration++)
            value += value * value;
        sum += value;
    }
    return sum;
}

static yk_status check_record(const pattern *graph, int64_t step, int64_t point, double sum,
                              const double *record)
{
    static const char *const fields[] = {"step", "point", "number of good inputs", "sum"};
    const yk_span points = pattern_points(graph, step);
    const pattern_inputs inputs = pattern_inputs_of(graph, step, point);
    const double written[RECORD_LENGTH] = {(double)step, (double)point,
                                           (double)(inputs.count * inputs.length), sum};
    for (int field = 0; field < RECORD_LENGTH; field++) {
        const bool exists = point >= points.begin && point < points.end;
        const double expected = exists ? written[field] : UNWRITTEN;
        if (record[field] != expected)
            return app_mismatch(record[field], expected,
                                "the %s of task (%" PRId64 ", %" PRId64 ")", fields[field], step,
                                point);
    }
    return YK_OK;
}

static yk_status check_records(const taskbench *t, const pattern *graph, int64_t iterations)
{
    const double sum = reference_sum(iterations);
    yk_view view;
    YK_TRY(yk_array_acquire(t->records, NULL, YK_IN, &view));
    const double *record = APP_ELEMENTS(double, view);
    for (int64_t step = 0; step < graph->steps; step++)
        for (int64_t point = 0; point < graph->width; point++, record += RECORD_LENGTH)
            YK_TRY(check_record(graph, step, point, sum, record));
    return yk_array_release(t->records, &view);
}

/* A sweep ends with the run of no iterations. */
static yk_status verify(void *state)
{
    const taskbench *t = state;
    return check_records(t, &t->graph, t->sweeps ? 0 : t->iterations);
}

/* ---- The runs ---- */

static int64_t count_tasks(const pattern *graph)
{
    int64_t tasks = 0;
    for (int64_t step = 0; step < graph->steps; step++) {
        const yk_span points = pattern_points(graph, step);
        tasks += points.end - points.begin;
    }
    return tasks;
}

static metg_point rate_run(const taskbench *t, const pattern *graph, int64_t iterations,
                           double seconds)
{
    const double tasks = (double)count_tasks(graph);
    const double flop = tasks * COMPUTE_LANES * (double)(2 * iterations + 1);
    return (metg_point){iterations, seconds * t->workers / tasks, flop / seconds};
}

/* The median of three runs, each of them checked. */
static yk_status measure(taskbench *t, yk_runtime *runtime, const pattern *graph,
                         int64_t iterations, metg_point *point)
{
    double seconds[3];
    YK_TRY(prepare(t, runtime, graph, iterations));
    for (int repeat = 0; repeat < 3; repeat++) {
        YK_TRY(erase_records(t));
        const double start = yk_seconds(runtime);
        YK_TRY(submit(t, runtime, graph, iterations));
        YK_TRY(yk_wait(runtime));
        seconds[repeat] = yk_seconds(runtime) - start;
        YK_TRY(check_records(t, graph, iterations));
    }
    const double low = fmin(seconds[0], seconds[1]), high = fmax(seconds[0], seconds[1]);
    *point = rate_run(t, graph, iterations, fmax(low, fmin(high, seconds[2])));
    return YK_OK;
}

/* Independent tasks give the peak, so that a pattern's own lack of parallelism counts against it.
 */
static yk_status sweep(taskbench *t, yk_runtime *runtime)
{
    pattern independent = t->graph;
    independent.kind = PATTERN_TRIVIAL;
    metg_point peak;
    YK_TRY(measure(t, runtime, &independent, t->iterations, &peak));
    t->peak_rate = peak.flop_rate;
    t->point_count = 0;
    for (int64_t iterations = t->iterations;; iterations /= 2) {
        metg_point *point = &t->points[t->point_count++];
        YK_TRY(measure(t, runtime, &t->graph, iterations, point));
        t->peak_rate = fmax(t->peak_rate, point->flop_rate);
        if (iterations == 0)
            return YK_OK;
    }
}

static yk_status run(void *state, yk_runtime *runtime)
{
    taskbench *t = state;
    if (t->sweeps && yk_is_simulated())
        return yk_fail(YK_ERROR_ARGUMENT, "the sweep measures a real machine's overheads");
    return t->sweeps ? sweep(t, runtime) : submit(t, runtime, &t->graph, t->iterations);
}

static yk_array *output(const void *state)
{
    return ((const taskbench *)state)->records;
}

/* ---- The results ---- */

/* As the tasks themselves recorded them. */
static yk_status report_counts(const taskbench *t, json_t *result)
{
    yk_view view;
    json_int_t tasks = 0, edges = 0;
    YK_TRY(yk_array_acquire(t->records, NULL, YK_IN, &view));
    const double *record = APP_ELEMENTS(double, view);
    for (int64_t at = 0; at < t->graph.steps * t->graph.width; at++, record += RECORD_LENGTH)
        if (record[RECORD_GOOD_INPUTS] >= 0) {
            tasks++;
            edges += (json_int_t)record[RECORD_GOOD_INPUTS];
        }
    YK_TRY(yk_array_release(t->records, &view));
    YK_TRY(app_result_set(result, "tasks", json_integer(tasks)));
    return app_result_set(result, "edges", json_integer(edges));
}

static yk_status report_sweep(const taskbench *t, json_t *result)
{
    YK_TRY(app_result_set_real(result, "metg_us",
                               1e6 * metg_find(t->points, t->point_count, t->peak_rate)));
    YK_TRY(app_result_set_real(result, "peak_gflops", t->peak_rate / 1e9));
    json_t *list = json_array();
    YK_TRY(app_result_set(result, "sweep", list));
    for (const metg_point *point = t->points; point < t->points + t->point_count; point++)
        if (json_array_append_new(list, json_pack("{sI sf sf}", "iterations",
                                                  (json_int_t)point->iterations, "granularity_us",
                                                  1e6 * point->granularity, "efficiency",
                                                  point->flop_rate / t->peak_rate)) != 0)
            return yk_fail(YK_ERROR_MEMORY, "no memory for the result 'sweep'");
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const taskbench *t = state;
    YK_TRY(report_counts(t, result));
    if (t->sweeps)
        return report_sweep(t, result);
    const metg_point point = rate_run(t, &t->graph, t->iterations, seconds);
    YK_TRY(app_result_set_real(result, "granularity_us", 1e6 * point.granularity));
    return app_result_set_real(result, "gflops", point.flop_rate / 1e9);
}

static const app_option options[] = {
    {"pattern", "NAME", "such as trivial, tree, fft or all_to_all (default stencil_1d)"},
    {"size", "N", "the graph's width (default 8)"},
    {"steps", "N", "its height (default 1000)"},
    {"radix", "N", "inputs per task in nearest, spread and random_nearest (default 3)"},
    {"period", "N", "steps after which spread repeats (default 3)"},
    {"iterations", "N", "of 128 flop each, per task (default 32768)"},
    {"metg", NULL, "halve the iterations again and again, to find METG(50%)"},
    {"replay", NULL, "record the graph beforehand, and time a replay of it"},
    {0},
};

const app app_taskbench = {
    .name = "taskbench",
    .summary = "Task Bench's graphs of small tasks, bound by the runtime's cost per task",
    .options = options,
    .state_size = sizeof(taskbench),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
