/* An image convolved with a small mask, with a task for each block of the result. */
#include "task_app.h"

enum {
    MAX_MASK_SIDE = 1000
};

typedef struct convolution {
    task_app tasks;
    int64_t rows, columns; /* of `out` */
    int64_t mask_rows, mask_columns;
    buffer image, mask, out;
} convolution;

static yk_status configure(void *state, const app_settings *settings)
{
    convolution *c = state;
    c->tasks = (task_app){.blocks = 4, .steps = 40, .output = &c->out};
    c->rows = c->columns = 3000;
    c->mask_rows = c->mask_columns = 5;
    YK_TRY(task_app_read_matrix(&c->tasks, settings, &c->rows, &c->columns));
    YK_TRY(app_settings_sides(settings, "mask", MAX_MASK_SIDE, &c->mask_rows, &c->mask_columns));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &c->tasks.steps));

    YK_TRY(task_app_add(&c->tasks, &c->image, "image", YK_F32,
                        YK_SHAPE(c->rows + c->mask_rows - 1, c->columns + c->mask_columns - 1)));
    YK_TRY(
        task_app_add(&c->tasks, &c->mask, "mask", YK_F32, YK_SHAPE(c->mask_rows, c->mask_columns)));
    return task_app_add(&c->tasks, &c->out, "out", YK_F32, YK_SHAPE(c->rows, c->columns));
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    convolution *c = state;
    YK_TRY(buffer_wrap(&c->image, runtime));
    YK_TRY(buffer_wrap(&c->mask, runtime));
    YK_TRY(buffer_wrap(&c->out, runtime));
    if (yk_is_simulated())
        return YK_OK;
    buffer_fill_randomly(&c->image, 0);
    buffer_fill_randomly(&c->mask, 1);
    return yk_kernel_prepare(runtime, yk_convolution_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const convolution *c = state;
    const task_app *tasks = &c->tasks;
    for (int64_t step = 0; step < tasks->steps; step++)
        for (int64_t i = 0; i < tasks->blocks; i++)
            for (int64_t j = 0; j < tasks->blocks; j++)
                YK_TRY(yk_convolution_task(runtime, tasks->target,
                                           task_app_block(tasks, c->rows, i),
                                           task_app_block(tasks, c->columns, j), c->image.array,
                                           c->mask.array, c->out.array));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const convolution *c = state;
    const double flop = 2 * (double)buffer_count(&c->out) * (double)buffer_count(&c->mask);
    YK_TRY(app_result_set_real(result, "checksum", buffer_checksum(&c->out)));
    return task_app_report_rate(&c->tasks, result, "gflops", flop, seconds);
}

/* The sum of mask(a, b) * image(y - a, x - b). It runs backwards to round as the kernel does. */
static float convolved(const convolution *c, int64_t y, int64_t x)
{
    const int64_t image_columns = c->image.shape.extent[1];
    float sum = 0;
    for (int64_t a = c->mask_rows - 1; a >= 0; a--)
        for (int64_t b = c->mask_columns - 1; b >= 0; b--)
            sum += c->mask.f32[a * c->mask_columns + b] *
                   c->image.f32[(y - a) * image_columns + x - b];
    return sum;
}

static yk_status verify(void *state)
{
    const convolution *c = state;
    for (int64_t i = 0; i < c->rows; i++)
        for (int64_t j = 0; j < c->columns; j++)
            YK_TRY(buffer_expect(&c->out, i * c->columns + j,
                                 convolved(c, i + c->mask_rows - 1, j + c->mask_columns - 1), 0));
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N|RxC", "rows and columns of the result (default 3000)"},
    {"mask", "N|RxC", "rows and columns of the mask (default 5)"},
    {"blocks", "N", "blocks along each side (default 4)"},
    {"steps", "N", "repeats (default 40)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_convolution = {
    .name = "convolution",
    .summary = "an image convolved with a mask, as tasks",
    TASK_APP_MEMBERS(convolution),
};
