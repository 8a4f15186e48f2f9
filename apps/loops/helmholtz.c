/* Jacobi's method for laplacian(u) - alpha * u = f on [-1, 1]^2, from CoreTSAR's benchmarks. The
 * right-hand side makes (1 - x^2)(1 - y^2) the exact solution, on the grid too. */
#include "common.h"

#include <yoke/codelets.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double alpha = 0.0543;

enum {
    /* Even, so that a replay leaves the two arrays in the roles that it found them in. */
    RECORDED_SWEEPS = 20
};

typedef struct helmholtz {
    int64_t size, steps;
    bool replays;
    double spacing;
    yk_array *f, *u, *next, *squares;
} helmholtz;

static yk_status configure(void *state, const app_settings *settings)
{
    helmholtz *h = state;
    *h = (helmholtz){.size = 4000, .steps = 50};
    YK_TRY(app_settings_integer(settings, "size", 3, 1000000, &h->size));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &h->steps));
    h->replays = app_settings_text(settings, "replay") != NULL;
    h->spacing = 2 / (double)(h->size - 1);
    return app_require_memory("helmholtz", (double)(h->size * h->size) * 3 * sizeof(double));
}

/* 1 - x^2 at a node. */
static double parabola(const helmholtz *h, int64_t node)
{
    const double x = -1 + h->spacing * (double)node;
    return 1 - x * x;
}

static double right_hand_side(double x_parabola, double y_parabola)
{
    return -alpha * x_parabola * y_parabola - 2 * x_parabola - 2 * y_parabola;
}

static void fill_right_hand_side(const helmholtz *h, double *f)
{
    for (int64_t i = 0; i < h->size; i++)
        for (int64_t j = 0; j < h->size; j++)
            f[i * h->size + j] = right_hand_side(parabola(h, i), parabola(h, j));
}

/* On a new array this maps the pages, which is set-up and not to be timed. */
static void fill_zeros(const helmholtz *h, double *u)
{
    memset(u, 0, (size_t)(h->size * h->size) * sizeof *u);
}

static yk_status create_field(const helmholtz *h, yk_runtime *runtime, yk_array **field,
                              const char *name, void (*fill)(const helmholtz *, double *))
{
    yk_view view;
    YK_TRY(app_array_create(runtime, field, name, YK_F64, YK_SHAPE(h->size, h->size)));
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(yk_array_acquire(*field, NULL, YK_OUT, &view));
    fill(h, APP_ELEMENTS(double, view));
    return yk_array_release(*field, &view);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    helmholtz *h = state;
    YK_TRY(create_field(h, runtime, &h->f, "f", fill_right_hand_side));
    YK_TRY(create_field(h, runtime, &h->u, "u", fill_zeros));
    YK_TRY(create_field(h, runtime, &h->next, "next", fill_zeros));
    YK_TRY(yk_scalar_create(runtime, &h->squares, YK_F64));
    return yk_kernel_prepare(runtime, yk_helmholtz_kernel());
}

static yk_status sweep(helmholtz *h, yk_runtime *runtime, int64_t count)
{
    for (int64_t step = 0; step < count; step++) {
        YK_TRY(yk_helmholtz_sweep(runtime, alpha, h->spacing, h->f, h->u, h->next, h->squares));
        yk_array *newest = h->next;
        h->next = h->u;
        h->u = newest;
    }
    return YK_OK;
}

/* Shutting the runtime down frees the sequence. */
static yk_status replay_sweeps(helmholtz *h, yk_runtime *runtime, int64_t count, int64_t times)
{
    if (count == 0 || times == 0)
        return YK_OK;
    yk_sequence *sweeps = NULL;
    YK_TRY(yk_record_begin(runtime));
    const yk_status recorded = sweep(h, runtime, count), ended = yk_record_end(runtime, &sweeps);
    YK_TRY(recorded);
    YK_TRY(ended);
    for (int64_t time = 0; time < times; time++)
        YK_TRY(yk_replay(sweeps));
    return YK_OK;
}

static yk_status run(void *state, yk_runtime *runtime)
{
    helmholtz *h = state;
    if (!h->replays)
        return sweep(h, runtime, h->steps);
    YK_TRY(replay_sweeps(h, runtime, RECORDED_SWEEPS, h->steps / RECORDED_SWEEPS));
    return replay_sweeps(h, runtime, h->steps % RECORDED_SWEEPS, 1);
}

static yk_array *output(const void *state)
{
    return ((const helmholtz *)state)->u;
}

static double residual_of(const helmholtz *h, double squares)
{
    return sqrt(squares) / (double)(h->size * h->size);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    (void)seconds;
    const helmholtz *h = state;
    double squares = 0;
    YK_TRY(yk_scalar_get(h->squares, &squares));
    return app_result_set_real(result, "residual", residual_of(h, squares));
}

/* The serial reference sweeps in place, keeping an old copy of one row. */

typedef struct reference_rows {
    double *parabola, *below, *correction;
} reference_rows;

static double reference_sweep(const helmholtz *h, double *u, reference_rows rows, bool with_squares)
{
    const int64_t n = h->size;
    const double weight = 1 / (h->spacing * h->spacing), diagonal = -4 * weight - alpha;
    double squares = 0;
    memcpy(rows.below, u, (size_t)n * sizeof *u);
    for (int64_t i = 1; i < n - 1; i++) {
        double *here = u + i * n;
        for (int64_t j = 1; j < n - 1; j++) {
            const double neighbours = rows.below[j] + here[j + n] + here[j - 1] + here[j + 1];
            const double f = right_hand_side(rows.parabola[i], rows.parabola[j]);
            rows.correction[j] = (neighbours * weight + diagonal * here[j] - f) / diagonal;
        }
        for (int64_t j = 1; j < n - 1; j++) {
            rows.below[j] = here[j];
            here[j] -= rows.correction[j];
        }
        for (int64_t j = 1; with_squares && j < n - 1; j++)
            squares += rows.correction[j] * rows.correction[j];
    }
    return squares;
}

static yk_status reference_solve(const helmholtz *h, double *u, double *squares)
{
    double *memory = calloc(3 * (size_t)h->size, sizeof *memory);
    if (memory == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for helmholtz's reference");
    const reference_rows rows = {memory, memory + h->size, memory + 2 * h->size};
    for (int64_t node = 0; node < h->size; node++)
        rows.parabola[node] = parabola(h, node);
    fill_zeros(h, u);
    for (int64_t step = 1; step <= h->steps; step++)
        *squares = reference_sweep(h, u, rows, step == h->steps);
    free(memory);
    return YK_OK;
}

static yk_status compare_fields(const helmholtz *h, const double *u, const double *expected,
                                double tolerance)
{
    for (int64_t at = 0; at < h->size * h->size; at++)
        if (!app_is_close(u[at], expected[at], tolerance))
            return app_mismatch(u[at], expected[at], "u(%" PRId64 ", %" PRId64 ")", at / h->size,
                                at % h->size);
    return YK_OK;
}

/* From an independent implementation. It guards the problem's set-up, which the reference shares
 * with the run. */
static yk_status compare_with_known_residual(const helmholtz *h, double residual)
{
    const double known = 4.702662291e-5;
    if (h->size == 33 && h->steps == 100 && !app_is_close(residual, known, 1e-9 * known))
        return app_mismatch(residual, known, "against the known value, the residual");
    return YK_OK;
}

static yk_status compare(const helmholtz *h, const double *u, double residual,
                         const double *expected, double expected_residual)
{
    /* Rounding follows the largest value, at the centre. At convergence it is the whole residual.
     */
    const double largest = expected[h->size / 2 * h->size + h->size / 2];
    const double rounding = 1e-14 * largest / (double)h->size;
    YK_TRY(compare_fields(h, u, expected, 1e-11 * largest));
    if (!app_is_close(residual, expected_residual, 1e-9 * expected_residual + rounding))
        return app_mismatch(residual, expected_residual, "the residual");
    return compare_with_known_residual(h, residual);
}

static yk_status verify(void *state)
{
    const helmholtz *h = state;
    yk_view u, spare;
    double squares = 0, expected_squares = 0;
    YK_TRY(yk_scalar_get(h->squares, &squares));
    YK_TRY(yk_array_acquire(h->u, NULL, YK_IN, &u));
    YK_TRY(yk_array_acquire(h->next, NULL, YK_OUT, &spare));

    YK_TRY(reference_solve(h, APP_ELEMENTS(double, spare), &expected_squares));
    YK_TRY(compare(h, APP_ELEMENTS(double, u), residual_of(h, squares), APP_ELEMENTS(double, spare),
                   residual_of(h, expected_squares)));

    YK_TRY(yk_array_release(h->next, &spare));
    return yk_array_release(h->u, &u);
}

static const app_option options[] = {
    {"size", "N", "nodes along each side (default 4000)"},
    {"steps", "N", "sweeps (default 50)"},
    {"replay", NULL, "record 20 sweeps as a sequence, and replay it"},
    {0},
};

const app app_helmholtz = {
    .name = "helmholtz",
    .summary = "Jacobi sweeps for the Helmholtz equation: a 5-point stencil, bound by memory",
    .options = options,
    .state_size = sizeof(helmholtz),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
