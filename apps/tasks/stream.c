/* John McCalpin's STREAM: copy, scale, add and triad, as four dependent tasks on each block. */
#include "task_app.h"

enum {
    SCALAR = 3,
    MAX_ROUNDS = 250, /* a round multiplies by 15, and the sums must stay finite */
    ACCESSES_PER_ROUND = 10
};

typedef struct stream {
    task_app tasks;
    int64_t length;
    buffer a, b, c;
} stream;

static yk_status configure(void *state, const app_settings *settings)
{
    stream *s = state;
    *s = (stream){.tasks = {.blocks = 4, .steps = 10, .output = &s->a}, .length = 16000000};
    YK_TRY(app_settings_integer(settings, "size", 1, TASK_APP_MAX_LENGTH, &s->length));
    YK_TRY(app_settings_integer(settings, "steps", 1, MAX_ROUNDS, &s->tasks.steps));
    YK_TRY(task_app_read_blocks(&s->tasks, settings, s->length));
    YK_TRY(task_app_add(&s->tasks, &s->a, "a", YK_F64, YK_SHAPE(s->length)));
    YK_TRY(task_app_add(&s->tasks, &s->b, "b", YK_F64, YK_SHAPE(s->length)));
    return task_app_add(&s->tasks, &s->c, "c", YK_F64, YK_SHAPE(s->length));
}

/* STREAM's arrays are constant, which would hide a block in the wrong place. */
static double weight(int64_t i)
{
    return 2.0 + app_random(0, i);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    stream *s = state;
    YK_TRY(buffer_wrap(&s->a, runtime));
    YK_TRY(buffer_wrap(&s->b, runtime));
    YK_TRY(buffer_wrap(&s->c, runtime));
    if (yk_is_simulated())
        return YK_OK;
    for (int64_t i = 0; i < s->length; i++)
        s->a.f64[i] = s->b.f64[i] = 2 * weight(i);
    for (yk_stream_operation operation = 0; operation < YK_STREAM_OPERATION_COUNT; operation++)
        YK_TRY(yk_kernel_prepare(runtime, yk_stream_kernel(operation)));
    return YK_OK;
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const stream *s = state;
    const task_app *tasks = &s->tasks;
    for (int64_t round = 0; round < tasks->steps; round++)
        for (yk_stream_operation operation = 0; operation < YK_STREAM_OPERATION_COUNT; operation++)
            for (int64_t block = 0; block < tasks->blocks; block++)
                YK_TRY(yk_stream_task(runtime, tasks->target,
                                      task_app_block(tasks, s->length, block), operation, SCALAR,
                                      s->a.array, s->b.array, s->c.array));
    return YK_OK;
}

/* What every element would hold in STREAM itself. */
static double unweighted_mean(const buffer *array)
{
    double sum = 0;
    for (int64_t i = 0; i < buffer_count(array); i++)
        sum += array->f64[i] / weight(i);
    return sum / (double)buffer_count(array);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const stream *s = state;
    YK_TRY(app_result_set_real(result, "a", unweighted_mean(&s->a)));
    YK_TRY(app_result_set_real(result, "b", unweighted_mean(&s->b)));
    YK_TRY(app_result_set_real(result, "c", unweighted_mean(&s->c)));
    return task_app_report_rate(&s->tasks, result, "gb_per_s",
                                ACCESSES_PER_ROUND * (double)buffer_bytes(&s->a), seconds);
}

static yk_status verify(void *state)
{
    const stream *s = state;
    for (int64_t i = 0; i < s->length; i++) {
        double a = 2 * weight(i), b = a, c = 0;
        for (int64_t round = 0; round < s->tasks.steps; round++) {
            c = a;
            b = SCALAR * c;
            c = a + b;
            a = b + SCALAR * c;
        }
        YK_TRY(buffer_expect(&s->a, i, a, 0));
        YK_TRY(buffer_expect(&s->b, i, b, 0));
        YK_TRY(buffer_expect(&s->c, i, c, 0));
    }
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N", "elements in each of the three arrays (default 16000000)"},
    {"blocks", "N", "blocks, each with four tasks a round (default 4)"},
    {"steps", "N", "rounds, up to 250 (default 10)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_stream = {
    .name = "stream",
    .summary = "STREAM's copy, scale, add and triad, as dependent tasks",
    TASK_APP_MEMBERS(stream),
};
