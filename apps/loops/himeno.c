/* Ryutaro Himeno's benchmark: Jacobi sweeps of a 19-point stencil for a pressure equation. */
#include "common.h"

#include <yoke/codelets.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    XS,
    S,
    M
};
enum {
    ARRAYS = 14,
    FLOP_PER_POINT = 34
};
static const char *const size_names[] = {"XS", "S", "M", "L", "XL", NULL};
static const float omega = 0.8f;
static const float one_sixth = 1.0f / 6;

typedef struct himeno {
    int size;
    int64_t steps;
    int64_t planes, rows, columns;
    yk_himeno_coefficients coefficients;
    yk_array *pressure, *next, *gosa;
} himeno;

static int64_t point_count(const himeno *h)
{
    return h->planes * h->rows * h->columns;
}

static yk_status configure(void *state, const app_settings *settings)
{
    himeno *h = state;
    *h = (himeno){.size = M, .steps = 50};
    YK_TRY(app_settings_choice(settings, "size", size_names, &h->size));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &h->steps));
    h->planes = h->rows = INT64_C(32) << h->size;
    h->columns = 2 * h->rows;
    return app_require_memory("himeno", (double)point_count(h) * ARRAYS * sizeof(float));
}

static void fill(float *values, int64_t count, float value)
{
    for (int64_t index = 0; index < count; index++)
        values[index] = value;
}

static float initial_pressure(const himeno *h, int64_t plane)
{
    return (float)(plane * plane) / (float)((h->planes - 1) * (h->planes - 1));
}

static void fill_initial_pressure(const himeno *h, float *pressure)
{
    const int64_t plane = h->rows * h->columns;
    for (int64_t i = 0; i < h->planes; i++)
        fill(pressure + i * plane, plane, initial_pressure(h, i));
}

/* With a NULL `constant` it is a pressure. Each rank fills its own part. Zeros are written too:
 * untouched pages would all be one page, and flatter the bandwidth. */
static yk_status create_field(const himeno *h, yk_runtime *runtime, yk_array **field,
                              const char *name, const float *constant)
{
    yk_view view;
    YK_TRY(
        app_array_create(runtime, field, name, YK_F32, YK_SHAPE(h->planes, h->rows, h->columns)));
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(yk_array_acquire_owned(*field, YK_OUT, &view));
    const yk_span *own = view.box.axis;
    for (int64_t i = own[0].begin; i < own[0].end; i++)
        for (int64_t j = own[1].begin; j < own[1].end; j++)
            fill(APP_ELEMENTS(float, view) + i * view.stride[0] + j * view.stride[1] + own[2].begin,
                 own[2].end - own[2].begin, constant != NULL ? *constant : initial_pressure(h, i));
    return yk_array_release(*field, &view);
}

static yk_status create_constant(const himeno *h, yk_runtime *runtime, yk_array **field,
                                 const char *name, float value)
{
    return create_field(h, runtime, field, name, &value);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    himeno *h = state;
    yk_himeno_coefficients *c = &h->coefficients;
    for (int axis = 0; axis < 3; axis++) {
        YK_TRY(create_constant(h, runtime, &c->a[axis], "a", 1));
        YK_TRY(create_constant(h, runtime, &c->b[axis], "b", 0));
        YK_TRY(create_constant(h, runtime, &c->c[axis], "c", 1));
    }
    YK_TRY(create_constant(h, runtime, &c->a[3], "a3", one_sixth));
    YK_TRY(create_constant(h, runtime, &c->boundary, "boundary", 1));
    YK_TRY(create_constant(h, runtime, &c->source, "source", 0));
    YK_TRY(create_field(h, runtime, &h->pressure, "pressure", NULL));
    YK_TRY(create_field(h, runtime, &h->next, "next", NULL));
    YK_TRY(yk_scalar_create(runtime, &h->gosa, YK_F64));
    return yk_kernel_prepare(runtime, yk_himeno_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    himeno *h = state;
    for (int64_t step = 0; step < h->steps; step++) {
        YK_TRY(yk_himeno_sweep(runtime, &h->coefficients, omega, h->pressure, h->next, h->gosa));
        yk_array *newest = h->next;
        h->next = h->pressure;
        h->pressure = newest;
    }
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const himeno *)state)->pressure;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const himeno *h = state;
    const double interior = (double)((h->planes - 2) * (h->rows - 2) * (h->columns - 2));
    double gosa = 0;
    YK_TRY(yk_scalar_get(h->gosa, &gosa));
    YK_TRY(app_result_set_real(result, "gosa", gosa));
    return app_result_set_real(result, "mflops",
                               FLOP_PER_POINT * interior * (double)h->steps / seconds / 1e6);
}

/* The serial reference. With the benchmark's ones and zeros for coefficients, the stencil is the
 * six neighbours' mean, to the bit. It sweeps in place, keeping an old copy of one plane. */

static void reference_residuals(const himeno *h, const float *below, const float *here,
                                const float *above, float *restrict residual)
{
    const int64_t row = h->columns;
    for (int64_t j = 1; j < h->rows - 1; j++)
        for (int64_t at = j * row + 1; at < (j + 1) * row - 1; at++) {
            const float total = above[at] + here[at + row] + here[at + 1] + below[at] +
                                here[at - row] + here[at - 1];
            residual[at] = total * one_sixth - here[at];
        }
}

/* `below` and `residual` are a plane each, and the rim of `residual` is zero. */
static double reference_sweep(const himeno *h, float *pressure, float *below, float *residual,
                              bool with_gosa)
{
    const int64_t plane = h->rows * h->columns;
    double gosa = 0;
    memcpy(below, pressure, (size_t)plane * sizeof *below);
    for (int64_t i = 1; i < h->planes - 1; i++) {
        float *here = pressure + i * plane;
        reference_residuals(h, below, here, here + plane, residual);
        for (int64_t at = 0; at < plane; at++) {
            below[at] = here[at];
            here[at] += omega * residual[at];
        }
        for (int64_t at = 0; with_gosa && at < plane; at++)
            gosa += (double)residual[at] * residual[at];
    }
    return gosa;
}

static yk_status reference_solve(const himeno *h, float *pressure, double *gosa)
{
    const size_t plane = (size_t)(h->rows * h->columns);
    float *planes = calloc(2 * plane, sizeof *planes);
    if (planes == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for himeno's reference");
    fill_initial_pressure(h, pressure);
    for (int64_t step = 1; step <= h->steps; step++)
        *gosa = reference_sweep(h, pressure, planes, planes + plane, step == h->steps);
    free(planes);
    return YK_OK;
}

/* No tolerance: at size XL a sweep changes a value by a few units in its last place, so any
 * tolerance would pass a stale halo. */
static yk_status compare_pressures(const himeno *h, const float *pressure, const float *expected)
{
    for (int64_t at = 0; at < point_count(h); at++)
        if (pressure[at] != expected[at])
            return app_mismatch(
                pressure[at], expected[at], "pressure(%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                at / h->columns / h->rows, at / h->columns % h->rows, at % h->columns);
    return YK_OK;
}

/* From an independent implementation that sums in double. They guard the problem's set-up, which
 * the reference shares with the run. */
static yk_status compare_with_known_gosa(const himeno *h, double gosa)
{
    static const struct {
        int size, steps;
        double gosa;
    } known[] = {{XS, 3, 6.229796e-3},  {XS, 100, 2.317159e-3}, {S, 3, 3.296794e-3},
                 {S, 100, 2.147504e-3}, {S, 200, 1.688480e-3},  {M, 3, 1.693459e-3},
                 {M, 100, 1.384432e-3}};
    for (size_t index = 0; index < sizeof known / sizeof *known; index++)
        if (known[index].size == h->size && known[index].steps == h->steps &&
            !app_is_close(gosa, known[index].gosa, 2e-3 * known[index].gosa))
            return app_mismatch(gosa, known[index].gosa, "against the known value, gosa");
    return YK_OK;
}

static yk_status verify(void *state)
{
    const himeno *h = state;
    yk_view pressure, spare;
    double gosa = 0, expected_gosa = 0;
    YK_TRY(yk_scalar_get(h->gosa, &gosa));
    YK_TRY(yk_array_acquire(h->pressure, NULL, YK_IN, &pressure));
    YK_TRY(yk_array_acquire(h->next, NULL, YK_OUT, &spare));

    YK_TRY(reference_solve(h, APP_ELEMENTS(float, spare), &expected_gosa));
    YK_TRY(compare_pressures(h, APP_ELEMENTS(float, pressure), APP_ELEMENTS(float, spare)));
    if (!app_is_close(gosa, expected_gosa, 1e-6 * expected_gosa))
        return app_mismatch(gosa, expected_gosa, "gosa");
    YK_TRY(compare_with_known_gosa(h, gosa));

    YK_TRY(yk_array_release(h->next, &spare));
    return yk_array_release(h->pressure, &pressure);
}

static const app_option options[] = {
    {"size", "XS|S|M|L|XL", "the grid, from 32x32x64 to 512x512x1024 (default M)"},
    {"steps", "N", "sweeps (default 50)"},
    {0},
};

const app app_himeno = {
    .name = "himeno",
    .summary = "the Himeno benchmark: a 19-point stencil in 3-D, bound by memory",
    .options = options,
    .state_size = sizeof(himeno),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
