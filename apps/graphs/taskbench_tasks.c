/* A kernel has a fixed number of parameters, and each costs the runtime a little. So there are
 * three kernels, for up to 1, 3 and 9 runs of inputs, and a task leaves the spare boxes empty. */
#include "graphs/taskbench_tasks.h"

#include "costs.h"

enum {
    /* The runtime knows the tasks again after two replays, and caches their plans in the third. */
    WARM_UP_REPLAYS = 3
};

/* clang-format off */
static void compute_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = COMPUTE_LANES * (2 * cost_value(launch, 1) + 1);
    cost->threads = COMPUTE_LANES;
}

#define INPUT(n) (value, int64_t, first##n), (in, double, input##n)

#define CHECK(n) \
    for (int64_t from = first##n; (n) < runs && from < first##n + run_length; from++) \
        good += YK_AT(input##n, step - 1, from, RECORD_STEP) == (double)(step - 1) && \
                YK_AT(input##n, step - 1, from, RECORD_POINT) == (double)from;

#define TASK_KERNEL(name, checks, ...) \
    YK_KERNEL_WITH(name, (step, point), \
                   ((out, double, record), (value, int64_t, iterations), (value, int, runs), \
                    (value, int64_t, run_length), __VA_ARGS__), \
                   ((uses, taskbench_record), (uses, taskbench_work), (cost, compute_cost)), { \
        int64_t good = 0; \
        checks /* NOLINT(bugprone-macro-parentheses) */ \
        YK_AT(record, step, point, RECORD_GOOD_INPUTS) = (double)good; \
        YK_AT(record, step, point, RECORD_SUM) = compute(iterations); \
        YK_AT(record, step, point, RECORD_STEP) = (double)step; \
        YK_AT(record, step, point, RECORD_POINT) = (double)point; \
    })

TASK_KERNEL(task_of_1, CHECK(0), INPUT(0))
TASK_KERNEL(task_of_3, CHECK(0) CHECK(1) CHECK(2), INPUT(0), INPUT(1), INPUT(2))
TASK_KERNEL(task_of_9,
            CHECK(0) CHECK(1) CHECK(2) CHECK(3) CHECK(4) CHECK(5) CHECK(6) CHECK(7) CHECK(8),
            INPUT(0), INPUT(1), INPUT(2), INPUT(3), INPUT(4), INPUT(5), INPUT(6), INPUT(7), INPUT(8))

_Static_assert(PATTERN_MAX_RADIX == 9, "the widest kernel must take every input");
/* clang-format on */

static const yk_kernel *kernel_for(const pattern *graph)
{
    const int runs = pattern_most_runs(graph);
    if (runs > 3)
        return &task_of_9;
    return runs > 1 ? &task_of_3 : &task_of_1;
}

yk_status taskbench_prepare(yk_runtime *runtime, const pattern *graph)
{
    return yk_kernel_prepare(runtime, kernel_for(graph));
}

static yk_status submit_task(yk_runtime *runtime, const pattern *graph, int64_t iterations,
                             yk_array *records, int64_t step, int64_t point)
{
    const yk_kernel *kernel = kernel_for(graph);
    const pattern_inputs inputs = pattern_inputs_of(graph, step, point);
    yk_arg args[YK_MAX_PARAMS];
    int count = 0;
    args[count++] = yk_own(records);
    args[count++] = yk_int(iterations);
    args[count++] = yk_int(inputs.count);
    args[count++] = yk_int(inputs.length);
    for (int run = 0; count < kernel->param_count; run++) {
        const int64_t first = inputs.first[run];
        const yk_box box =
            run < inputs.count
                ? YK_BOX({step - 1, step}, {first, first + inputs.length}, {0, RECORD_LENGTH})
                : YK_BOX({0, 0}, {0, 0}, {0, 0});
        args[count++] = yk_int(first);
        args[count++] = yk_tile(records, box);
    }
    return yk_task(runtime, kernel, YK_BOX({step, step + 1}, {point, point + 1}), count, args);
}

yk_status taskbench_submit(yk_runtime *runtime, const pattern *graph, int64_t iterations,
                           yk_array *records)
{
    for (int64_t step = 0; step < graph->steps; step++) {
        const yk_span points = pattern_points(graph, step);
        for (int64_t point = points.begin; point < points.end; point++)
            YK_TRY(submit_task(runtime, graph, iterations, records, step, point));
    }
    return YK_OK;
}

yk_status taskbench_record_graph(yk_runtime *runtime, const pattern *graph, int64_t iterations,
                                 yk_array *records, yk_sequence **sequence)
{
    YK_TRY(yk_record_begin(runtime));
    const yk_status submitted = taskbench_submit(runtime, graph, iterations, records);
    YK_TRY(yk_record_end(runtime, sequence));
    YK_TRY(submitted);
    for (int replay = 0; replay < WARM_UP_REPLAYS; replay++)
        YK_TRY(yk_replay(*sequence));
    return yk_wait(runtime);
}
