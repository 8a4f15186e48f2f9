/* A task's iterations are in proportion to its runtime, so that a scheduler can see its size and an
 * accelerator can spread it. The first of them share out the reading and writing. */
#include "graphs/dag_tasks.h"

/* clang-format off */
YK_SHARED(dag_work,
    enum { DAG_LANES = 64, DAG_ROUNDS = 1024 };

    /* Always negative, which no compiler can tell. It falls too slowly ever to underflow. */
    static inline float keep_busy(int64_t iteration)
    {
        float values[DAG_LANES], sum = 0;
        for (int lane = 0; lane < DAG_LANES; lane++)
            values[lane] = -0.25f - (float)(lane + (int)(iteration & 15)) / 256;
        for (int turn = 0; turn < DAG_ROUNDS; turn++)
            for (int lane = 0; lane < DAG_LANES; lane++)
                values[lane] = values[lane] * values[lane] + values[lane];
        for (int lane = 0; lane < DAG_LANES; lane++)
            sum += values[lane];
        return sum;
    }

    static inline int64_t slice_start(int64_t length, int64_t slice, int64_t slices)
    {
        const int64_t longer = length % slices;
        return length / slices * slice + (slice < longer ? slice : longer);
    }

    /* One to one in each argument, so that a single wrong word always shows. */
    static inline uint64_t absorb(uint64_t digest, uint64_t word)
    {
        const uint64_t product = (digest + word + 1) * 0x9E3779B97F4A7C15u;
        return product ^ (product >> 29);
    }
)

#define INPUT(n) (value, int64_t, length##n), (in, uint64_t, input##n)

#define READ(n) \
    for (int64_t at = slice_start(length##n, i, slices), \
                 end = slice_start(length##n, i + 1, slices); at < end; at++) \
        digest = absorb(digest, YK_AT(input##n, 0, at));

#define TASK_KERNEL(name, reads, ...) \
    YK_KERNEL_WITH(name, (i), \
                   ((out, uint64_t, output), (value, int64_t, length), (value, int64_t, slices), \
                    (value, uint64_t, number), __VA_ARGS__), \
                   ((uses, dag_work), (flop, 2 * DAG_LANES * DAG_ROUNDS)), { \
        const float busy = keep_busy(i); \
        if (busy > 0) \
            YK_AT(output, 0, 0) = 0; \
        if (i >= slices) \
            continue; \
        uint64_t digest = absorb(number, 0); \
        reads /* NOLINT(bugprone-macro-parentheses) */ \
        for (int64_t at = slice_start(length, i, slices), end = slice_start(length, i + 1, slices); \
             at < end; at++) \
            YK_AT(output, 0, at) = absorb(digest, (uint64_t)at); \
    })

/* Each parameter costs the runtime a little, and most tasks have few parents. */
TASK_KERNEL(dag_task, READ(0) READ(1) READ(2) READ(3), INPUT(0), INPUT(1), INPUT(2), INPUT(3))
TASK_KERNEL(dag_wide_task,
            READ(0) READ(1) READ(2) READ(3) READ(4) READ(5) READ(6) READ(7) READ(8) READ(9) READ(10)
            READ(11),
            INPUT(0), INPUT(1), INPUT(2), INPUT(3), INPUT(4), INPUT(5), INPUT(6), INPUT(7), INPUT(8),
            INPUT(9), INPUT(10), INPUT(11))
/* clang-format on */

enum {
    NARROW_INPUTS = 4
};
_Static_assert(DAG_MAX_INPUTS == 12, "the wide kernel must take every input");

yk_status dag_prepare(yk_runtime *runtime)
{
    YK_TRY(yk_kernel_prepare(runtime, &dag_task));
    return yk_kernel_prepare(runtime, &dag_wide_task);
}

/* Every slice writes a word at least, so nothing that it read is lost. */
static int64_t count_slices(const dag_job *job)
{
    return job->iterations < job->output.count ? job->iterations : job->output.count;
}

static yk_arg access_to(yk_array *array, dag_words words)
{
    const int64_t rows = words.count > 0;
    return yk_relative(yk_tile(
        array, YK_BOX({words.row, words.row + rows}, {words.first, words.first + words.count})));
}

static yk_status submit_job(yk_runtime *runtime, const dag_job *job, int64_t number,
                            const char *name, yk_array *words)
{
    const yk_kernel *kernel = job->input_count > NARROW_INPUTS ? &dag_wide_task : &dag_task;
    yk_arg args[YK_MAX_PARAMS];
    int count = 0;
    args[count++] = yk_overwrite(access_to(words, job->output));
    args[count++] = yk_int(job->output.count);
    args[count++] = yk_int(count_slices(job));
    args[count++] = yk_int(number);
    for (int index = 0; count < kernel->param_count; index++) {
        const dag_words input = index < job->input_count ? job->inputs[index] : (dag_words){0};
        args[count++] = yk_int(input.count);
        args[count++] = access_to(words, input);
    }
    args[count++] = yk_priority(job->priority);
    args[count++] = yk_name(name);
    return yk_task(runtime, kernel, YK_BOX({0, job->iterations}), count, args);
}

yk_status dag_submit(yk_runtime *runtime, const io_task_graph *graph, const dag_layout *layout,
                     yk_array *words)
{
    for (int64_t number = 0; number < layout->job_count; number++) {
        const dag_job *job = &layout->jobs[number];
        YK_TRY(submit_job(runtime, job, number, graph->tasks[job->task].id, words));
    }
    return YK_OK;
}

static yk_span slice_of(const dag_layout *layout, dag_words words, int64_t slice, int64_t slices)
{
    const int64_t start = words.row * layout->row_length + words.first;
    return (yk_span){start + slice_start(words.count, slice, slices),
                     start + slice_start(words.count, slice + 1, slices)};
}

void dag_replay(const dag_layout *layout, int64_t number, uint64_t *words)
{
    const dag_job *job = &layout->jobs[number];
    const int64_t slices = count_slices(job);
    uint64_t written = 0;
    for (int64_t slice = 0; slice < slices; slice++) {
        uint64_t digest = absorb((uint64_t)number, 0);
        for (int index = 0; index < job->input_count; index++) {
            const yk_span input = slice_of(layout, job->inputs[index], slice, slices);
            for (int64_t at = input.begin; at < input.end; at++)
                digest = absorb(digest, words[at]);
        }
        const yk_span output = slice_of(layout, job->output, slice, slices);
        for (int64_t at = output.begin; at < output.end; at++)
            words[at] = absorb(digest, written++);
    }
}
