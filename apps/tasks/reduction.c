/* The sum of an array: a task for each block, and one that adds up their sums. */
#include "task_app.h"

typedef struct reduction {
    task_app tasks;
    int64_t count;
    buffer values, block_sums, total;
} reduction;

static yk_status configure(void *state, const app_settings *settings)
{
    reduction *r = state;
    *r = (reduction){.tasks = {.blocks = 16, .steps = 100, .output = &r->total}, .count = 16000000};
    YK_TRY(app_settings_integer(settings, "size", 1, TASK_APP_MAX_LENGTH, &r->count));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &r->tasks.steps));
    YK_TRY(task_app_read_blocks(&r->tasks, settings, r->count));
    YK_TRY(task_app_add(&r->tasks, &r->values, "values", YK_I64, YK_SHAPE(r->count)));
    YK_TRY(
        task_app_add(&r->tasks, &r->block_sums, "block sums", YK_I64, YK_SHAPE(r->tasks.blocks)));
    return task_app_add(&r->tasks, &r->total, "total", YK_I64, YK_SHAPE(1));
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    reduction *r = state;
    YK_TRY(buffer_wrap(&r->values, runtime));
    YK_TRY(buffer_wrap(&r->block_sums, runtime));
    YK_TRY(buffer_wrap(&r->total, runtime));
    if (yk_is_simulated())
        return YK_OK;
    for (int64_t i = 0; i < r->count; i++)
        r->values.i64[i] = i;
    return yk_kernel_prepare(runtime, yk_sum_kernel());
}

static yk_status add_up(const reduction *r, yk_runtime *runtime)
{
    const task_app *tasks = &r->tasks;
    if (tasks->blocks == 1)
        return yk_sum_task(runtime, tasks->target, (yk_span){0, r->count}, r->values.array,
                           r->total.array, 0);
    for (int64_t block = 0; block < tasks->blocks; block++)
        YK_TRY(yk_sum_task(runtime, tasks->target, task_app_block(tasks, r->count, block),
                           r->values.array, r->block_sums.array, block));
    return yk_sum_task(runtime, tasks->target, (yk_span){0, tasks->blocks}, r->block_sums.array,
                       r->total.array, 0);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const reduction *r = state;
    for (int64_t step = 0; step < r->tasks.steps; step++)
        YK_TRY(add_up(r, runtime));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const reduction *r = state;
    YK_TRY(app_result_set(result, "sum", json_integer(*r->total.i64)));
    return task_app_report_rate(&r->tasks, result, "gb_per_s", (double)buffer_bytes(&r->values),
                                seconds);
}

/* It compares integers, since a double cannot tell large sums apart. */
static yk_status verify(void *state)
{
    const reduction *r = state;
    int64_t expected = 0;
    for (int64_t i = 0; i < r->count; i++)
        expected += r->values.i64[i];
    if (*r->total.i64 == expected)
        return YK_OK;
    return yk_fail(YK_ERROR_KERNEL, "the sum is %" PRId64 ", but should be %" PRId64, *r->total.i64,
                   expected);
}

static const app_option options[] = {
    {"size", "N", "integers to add up (default 16000000)"},
    {"blocks", "N", "blocks, each summed by a task (default 16)"},
    {"steps", "N", "repeats (default 100)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_reduction = {
    .name = "reduction",
    .summary = "the sum of an array, as tasks",
    TASK_APP_MEMBERS(reduction),
};
