/* C = alpha * A * B + beta * C in single precision, pass after pass, from CoreTSAR's benchmarks. */
#include "common.h"
#include "variant.h"

#include <yoke/codelets.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_EXTENT = 1000000
};
enum {
    RANDOM,
    POLYBENCH
};
typedef enum matrix {
    A,
    B,
    C,
    PROBE /* the verification's vector */
} matrix;

typedef struct gemm {
    int inputs;
    int64_t rows, columns, depth, steps;
    float alpha, beta;
    const yk_kernel *kernel;
    app_variant with_blas;
    yk_array *a, *b, *c;
} gemm;

static bool take_extent(const char **text, int64_t *extent)
{
    return *(*text)++ == 'x' && app_take_integer(text, 1, MAX_EXTENT, extent);
}

static yk_status read_size(gemm *g, const char *text)
{
    const char *rest = text;
    if (app_take_integer(&rest, 1, MAX_EXTENT, &g->rows)) {
        g->columns = g->depth = g->rows;
        if (*rest == '\0' ||
            (take_extent(&rest, &g->columns) && take_extent(&rest, &g->depth) && *rest == '\0'))
            return YK_OK;
    }
    return yk_fail(YK_ERROR_ARGUMENT, "--size is '%s'; it takes N or MxNxK, each from 1 to %d",
                   text, MAX_EXTENT);
}

static yk_status configure(void *state, const app_settings *settings)
{
    static const char *const cases[] = {"random", "polybench", NULL};
    gemm *g = state;
    YK_TRY(app_settings_choice(settings, "case", cases, &g->inputs));
    const bool polybench = g->inputs == POLYBENCH;

    /* With beta below 1, C tends to a multiple of A * B, and no number of passes overflows. */
    g->alpha = polybench ? 32412 : 1.5f;
    g->beta = polybench ? 2123 : 0.875f;
    g->steps = polybench ? 1 : 10;
    const char *size = app_settings_text(settings, "size");
    YK_TRY(read_size(g, size != NULL ? size : "1200"));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &g->steps));
    if (polybench && (g->steps != 1 || g->rows != g->columns || g->rows != g->depth))
        return yk_fail(YK_ERROR_ARGUMENT, "--case polybench is one pass over square matrices");

    g->kernel = yk_gemm_kernel();
    if (app_settings_text(settings, "blas") != NULL) {
        YK_TRY(app_variant_of_gemm(&g->with_blas));
        g->kernel = &g->with_blas.kernel;
    }

    const int64_t elements = (g->rows + g->columns) * g->depth + g->rows * g->columns;
    return app_require_memory("gemm", (double)elements * sizeof(float));
}

static float initial_value(const gemm *g, matrix which, int64_t i, int64_t j)
{
    if (g->inputs == POLYBENCH)
        return (float)i * (float)j / (float)g->rows;
    return app_random(which, (uint64_t)(i * MAX_EXTENT + j));
}

static yk_status create_matrix(const gemm *g, yk_runtime *runtime, yk_array **array, matrix which,
                               int64_t rows, int64_t columns)
{
    static const char *const names[] = {"a", "b", "c"};
    yk_view view;
    YK_TRY(app_array_create(runtime, array, names[which], YK_F32, YK_SHAPE(rows, columns)));
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(yk_array_acquire(*array, NULL, YK_OUT, &view));
    float *values = APP_ELEMENTS(float, view);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            values[i * columns + j] = initial_value(g, which, i, j);
    return yk_array_release(*array, &view);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    gemm *g = state;
    YK_TRY(create_matrix(g, runtime, &g->a, A, g->rows, g->depth));
    YK_TRY(create_matrix(g, runtime, &g->b, B, g->depth, g->columns));
    YK_TRY(create_matrix(g, runtime, &g->c, C, g->rows, g->columns));
    return yk_kernel_prepare(runtime, g->kernel);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const gemm *g = state;
    for (int64_t step = 0; step < g->steps; step++)
        YK_TRY(yk_gemm_with(runtime, g->kernel, g->alpha, g->a, g->b, g->beta, g->c));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const gemm *)state)->c;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const gemm *g = state;
    yk_view view;
    YK_TRY(yk_array_acquire(g->c, NULL, YK_IN, &view));
    const float *c = APP_ELEMENTS(float, view);
    double checksum = 0;
    for (int64_t at = 0; at < g->rows * g->columns; at++)
        checksum += c[at];
    YK_TRY(yk_array_release(g->c, &view));

    const double flop = 2 * (double)(g->rows * g->columns * g->depth) * (double)g->steps;
    YK_TRY(app_result_set_real(result, "checksum", checksum));
    return app_result_set_real(result, "gflops", flop / seconds / 1e9);
}

/* The tolerance is that of PolyBench/GPU. */
static yk_status compare_with_closed_form(const gemm *g, const float *c)
{
    const double n = (double)g->rows, factor = g->beta + g->alpha * (n - 1) * (2 * n - 1) / 6;
    for (int64_t i = 0; i < g->rows; i++)
        for (int64_t j = 0; j < g->columns; j++) {
            const double expected = (double)(i * j) / n * factor;
            if (!app_is_close(c[i * g->columns + j], expected, 5e-4 * expected))
                return app_mismatch(c[i * g->columns + j], expected, "c(%" PRId64 ", %" PRId64 ")",
                                    i, j);
        }
    return YK_OK;
}

/* Freivalds' check. After all passes C is kept * C0 + gained * A * B, and multiplying both sides by
 * a random vector x tests every element for the price of reading the matrices once. */

/* From 1 to 2 in size, so that no element counts for little. */
static double probe(int64_t j)
{
    const double value = app_random(PROBE, (uint64_t)j);
    return value + copysign(1, value);
}

static yk_status compare_row(const gemm *g, const float *c, int64_t i, const double *b_times_x)
{
    const double kept = pow(g->beta, (double)g->steps);
    const double gained = g->alpha * (1 - kept) / (1 - g->beta);
    double product = 0, expected = 0;
    for (int64_t j = 0; j < g->columns; j++) {
        product += c[i * g->columns + j] * probe(j);
        expected += kept * initial_value(g, C, i, j) * probe(j);
    }
    for (int64_t k = 0; k < g->depth; k++)
        expected += gained * initial_value(g, A, i, k) * b_times_x[k];

    /* Rounding errors add up like a random walk: along a sum, whose terms are below 1, over the
     * passes that beta has not yet damped, and along the row. This is over ten times their spread.
     */
    const double depth = (double)g->depth;
    const double per_element = FLT_EPSILON * gained * (depth + 8 * sqrt(depth));
    if (!app_is_close(product, expected, 2 * per_element * sqrt((double)g->columns)))
        return app_mismatch(product, expected, "row %" PRId64 " of c times a random vector", i);
    return YK_OK;
}

static yk_status compare_by_probing(const gemm *g, const float *c)
{
    double *b_times_x = calloc((size_t)g->depth, sizeof *b_times_x);
    if (b_times_x == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for gemm's reference");
    for (int64_t k = 0; k < g->depth; k++)
        for (int64_t j = 0; j < g->columns; j++)
            b_times_x[k] += initial_value(g, B, k, j) * probe(j);

    yk_status status = YK_OK;
    for (int64_t i = 0; i < g->rows && status == YK_OK; i++)
        status = compare_row(g, c, i, b_times_x);
    free(b_times_x);
    return status;
}

static yk_status verify(void *state)
{
    const gemm *g = state;
    yk_view c;
    YK_TRY(yk_array_acquire(g->c, NULL, YK_IN, &c));
    YK_TRY(g->inputs == POLYBENCH ? compare_with_closed_form(g, APP_ELEMENTS(float, c))
                                  : compare_by_probing(g, APP_ELEMENTS(float, c)));
    return yk_array_release(g->c, &c);
}

static const app_option options[] = {
    {"size", "N|MxNxK", "C is M by N, and A is M by K (default 1200)"},
    {"steps", "N", "passes (default 10)"},
    {"case", "random|polybench", "the inputs; PolyBench's take one pass (default random)"},
    {"blas", NULL, "cores call OpenBLAS in place of the kernel's body"},
    {0},
};

const app app_gemm = {
    .name = "gemm",
    .summary = "a dense matrix product in single precision, bound by arithmetic",
    .options = options,
    .state_size = sizeof(gemm),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
