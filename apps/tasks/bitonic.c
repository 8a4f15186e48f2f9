/* Batcher's bitonic sort. Each pass has a task for each block, or for each pair of blocks. */
#include "task_app.h"

typedef struct bitonic {
    task_app tasks;
    int64_t count;
    buffer keys;
    buffer sorted; /* the reference's, kept for later runs of the same problem */
    bool is_sorted;
} bitonic;

static yk_status require_power_of_two(const char *option, int64_t value)
{
    if ((value & (value - 1)) == 0)
        return YK_OK;
    return yk_fail(YK_ERROR_ARGUMENT, "--%s is %" PRId64 "; bitonic takes a power of two", option,
                   value);
}

static yk_status configure(void *state, const app_settings *settings)
{
    bitonic *b = state;
    *b = (bitonic){.tasks = {.blocks = 8, .output = &b->keys}, .count = 1 << 22};
    YK_TRY(app_settings_integer(settings, "size", 2, TASK_APP_MAX_LENGTH, &b->count));
    YK_TRY(require_power_of_two("size", b->count));
    YK_TRY(task_app_read_blocks(&b->tasks, settings, b->count));
    YK_TRY(require_power_of_two("blocks", b->tasks.blocks));
    YK_TRY(task_app_add(&b->tasks, &b->keys, "keys", YK_I32, YK_SHAPE(b->count)));
    return task_app_add(&b->tasks, &b->sorted, "the reference", YK_I32, YK_SHAPE(b->count));
}

/* From -count to count, so that at any size some keys are equal. */
static void fill(int32_t *keys, int64_t count)
{
    const double largest = (double)(count < INT32_MAX ? count : INT32_MAX);
    for (int64_t i = 0; i < count; i++)
        keys[i] = (int32_t)(largest * app_random(0, i));
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    bitonic *b = state;
    YK_TRY(buffer_wrap(&b->keys, runtime));
    if (yk_is_simulated())
        return YK_OK;
    fill(b->keys.i32, b->count);
    YK_TRY(yk_kernel_prepare(runtime, yk_bitonic_within_kernel()));
    return yk_kernel_prepare(runtime, yk_bitonic_across_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const bitonic *b = state;
    const task_app *tasks = &b->tasks;
    for (int64_t length = 2; length <= b->count; length *= 2)
        for (int64_t distance = length / 2; distance >= 1; distance /= 2)
            for (int64_t block = 0; block < tasks->blocks; block++)
                YK_TRY(yk_bitonic_task(runtime, tasks->target,
                                       task_app_block(tasks, b->count, block), length, distance,
                                       b->keys.array));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const bitonic *b = state;
    YK_TRY(app_result_set_real(result, "checksum", buffer_checksum(&b->keys)));
    return app_result_set_real(result, "keys_per_s", (double)b->count / seconds);
}

static int compare_keys(const void *first, const void *second)
{
    const int32_t x = *(const int32_t *)first, y = *(const int32_t *)second;
    return (x > y) - (x < y);
}

static yk_status verify(void *state)
{
    bitonic *b = state;
    if (!b->is_sorted) {
        fill(b->sorted.i32, b->count);
        qsort(b->sorted.i32, (size_t)b->count, sizeof(int32_t), compare_keys);
        b->is_sorted = true;
    }
    for (int64_t i = 0; i < b->count; i++)
        YK_TRY(buffer_expect(&b->keys, i, b->sorted.i32[i], 0));
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N", "keys, a power of two (default 4194304)"},
    {"blocks", "N", "blocks, a power of two (default 8)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_bitonic = {
    .name = "bitonic",
    .summary = "a bitonic sort, as many short tasks",
    TASK_APP_MEMBERS(bitonic),
};
