/* C += A * B in blocks, with a task for each product of two blocks. */
#include "task_app.h"

#include <float.h>
#include <math.h>

/* Whole entries up to this size make every sum exact, in whatever order the blocks are added. */
enum {
    LARGEST_ENTRY = 2
};

typedef struct matmul {
    task_app tasks;
    int64_t size;
    buffer a, b, c;
    buffer product; /* the reference's, kept for later runs of the same problem */
    bool has_product;
} matmul;

static yk_status configure(void *state, const app_settings *settings)
{
    matmul *m = state;
    *m = (matmul){.tasks = {.blocks = 4, .steps = 10, .output = &m->c}, .size = 1200};
    YK_TRY(app_settings_integer(settings, "size", 1, TASK_APP_MAX_SIDE, &m->size));
    const int64_t most_exact_steps =
        (1 << FLT_MANT_DIG) / (LARGEST_ENTRY * LARGEST_ENTRY * m->size);
    YK_TRY(app_settings_integer(settings, "steps", 1, most_exact_steps, &m->tasks.steps));
    YK_TRY(task_app_read_blocks(&m->tasks, settings, m->size));

    const yk_shape shape = YK_SHAPE(m->size, m->size);
    YK_TRY(task_app_add(&m->tasks, &m->a, "a", YK_F32, shape));
    YK_TRY(task_app_add(&m->tasks, &m->b, "b", YK_F32, shape));
    YK_TRY(task_app_add(&m->tasks, &m->c, "c", YK_F32, shape));
    return task_app_add(&m->tasks, &m->product, "the reference", YK_F32, shape);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    matmul *m = state;
    YK_TRY(buffer_wrap(&m->a, runtime));
    YK_TRY(buffer_wrap(&m->b, runtime));
    YK_TRY(buffer_wrap(&m->c, runtime));
    if (yk_is_simulated())
        return YK_OK;
    for (int64_t at = 0; at < m->size * m->size; at++) {
        m->a.f32[at] = rintf(LARGEST_ENTRY * app_random(0, at));
        m->b.f32[at] = rintf(LARGEST_ENTRY * app_random(1, at));
    }
    return yk_kernel_prepare(runtime, yk_gemm_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const matmul *m = state;
    const task_app *tasks = &m->tasks;
    for (int64_t step = 0; step < tasks->steps; step++)
        for (int64_t i = 0; i < tasks->blocks; i++)
            for (int64_t j = 0; j < tasks->blocks; j++)
                for (int64_t k = 0; k < tasks->blocks; k++)
                    YK_TRY(yk_matmul_task(runtime, tasks->target, task_app_block(tasks, m->size, i),
                                          task_app_block(tasks, m->size, j),
                                          task_app_block(tasks, m->size, k), m->a.array, m->b.array,
                                          m->c.array));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const matmul *m = state;
    YK_TRY(app_result_set_real(result, "checksum", buffer_checksum(&m->c)));
    return task_app_report_rate(&m->tasks, result, "gflops", 2 * pow((double)m->size, 3), seconds);
}

static void multiply(int64_t n, const float *a, const float *b, float *restrict product)
{
    memset(product, 0, (size_t)(n * n) * sizeof *product);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < n; k++)
            for (int64_t j = 0; j < n; j++)
                product[i * n + j] += a[i * n + k] * b[k * n + j];
}

static yk_status verify(void *state)
{
    matmul *m = state;
    if (!m->has_product)
        multiply(m->size, m->a.f32, m->b.f32, m->product.f32);
    m->has_product = true;
    for (int64_t at = 0; at < m->size * m->size; at++)
        YK_TRY(buffer_expect(&m->c, at, (double)m->tasks.steps * m->product.f32[at], 0));
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N", "the matrices are N by N (default 1200)"},
    {"blocks", "N", "blocks along each side, for N^3 tasks a step (default 4)"},
    {"steps", "N", "products added to C (default 10)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_matmul = {
    .name = "matmul",
    .summary = "a blocked matrix product, as tasks",
    TASK_APP_MEMBERS(matmul),
};
