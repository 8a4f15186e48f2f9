/* A matrix transpose, with a task for each block. */
#include "task_app.h"

typedef struct transpose {
    task_app tasks;
    int64_t rows, columns; /* of `out` */
    buffer in, out;
} transpose;

static yk_status configure(void *state, const app_settings *settings)
{
    transpose *t = state;
    *t = (transpose){
        .tasks = {.blocks = 4, .steps = 80, .output = &t->out}, .rows = 3000, .columns = 4000};
    YK_TRY(task_app_read_matrix(&t->tasks, settings, &t->rows, &t->columns));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &t->tasks.steps));
    YK_TRY(task_app_add(&t->tasks, &t->in, "in", YK_F32, YK_SHAPE(t->columns, t->rows)));
    return task_app_add(&t->tasks, &t->out, "out", YK_F32, YK_SHAPE(t->rows, t->columns));
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    transpose *t = state;
    YK_TRY(buffer_wrap(&t->in, runtime));
    YK_TRY(buffer_wrap(&t->out, runtime));
    if (yk_is_simulated())
        return YK_OK;
    buffer_fill_randomly(&t->in, 0);
    return yk_kernel_prepare(runtime, yk_transpose_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const transpose *t = state;
    const task_app *tasks = &t->tasks;
    for (int64_t step = 0; step < tasks->steps; step++)
        for (int64_t i = 0; i < tasks->blocks; i++)
            for (int64_t j = 0; j < tasks->blocks; j++)
                YK_TRY(yk_transpose_task(runtime, tasks->target, task_app_block(tasks, t->rows, i),
                                         task_app_block(tasks, t->columns, j), t->in.array,
                                         t->out.array));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const transpose *t = state;
    YK_TRY(app_result_set_real(result, "checksum", buffer_checksum(&t->out)));
    return task_app_report_rate(&t->tasks, result, "gb_per_s", 2 * (double)buffer_bytes(&t->out),
                                seconds);
}

static yk_status verify(void *state)
{
    const transpose *t = state;
    for (int64_t i = 0; i < t->rows; i++)
        for (int64_t j = 0; j < t->columns; j++)
            YK_TRY(buffer_expect(&t->out, i * t->columns + j, t->in.f32[j * t->rows + i], 0));
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N|RxC", "rows and columns of the result (default 3000x4000)"},
    {"blocks", "N", "blocks along each side (default 4)"},
    {"steps", "N", "repeats (default 80)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_transpose = {
    .name = "transpose",
    .summary = "a matrix transpose, as tasks",
    TASK_APP_MEMBERS(transpose),
};
