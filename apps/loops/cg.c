/* Conjugate gradients: the NAS benchmark, which finds an eigenvalue by inverse iteration, or one
 * solve of A z = 1 for the user's matrix. */
#include "common.h"
#include "sparse/nas.h"

#include <yoke/codelets.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    CLASS_A = 2,
    /* A whole solve of the benchmark, and the steps between two looks at a file's residual. */
    ROUND_STEPS = 25
};

typedef struct cg {
    const nas_class *problem; /* NULL for a file */
    io_source source;
    csr_matrix matrix;
    int64_t solves;     /* of the benchmark */
    int64_t most_steps; /* for a file */
    double tolerance;

    int64_t steps;
    yk_cg_arrays arrays;
    yk_array *x;                 /* the right-hand side */
    yk_array *overlap, *squares; /* x.z and z.z */

    double *expected_x, expected_zeta; /* the benchmark's reference, kept for later runs */
} cg;

/* This also bounds the order by the file's length, before any memory is taken for it. */
static yk_status require_definite_diagonal(const io_source *source, const io_matrix *matrix)
{
    const double first = io_matrix_at(matrix, 0, 0);
    for (int64_t row = 0; row < matrix->rows; row++) {
        const double value = io_matrix_at(matrix, row, row);
        if (value == 0 || (value > 0) != (first > 0))
            return io_fail(source, io_matrix_line(matrix, row, row),
                           "the matrix is not definite: diagonal entry %" PRId64 " is %g%s",
                           row + 1, value, value == 0 ? "" : ", and the first has the other sign");
    }
    return YK_OK;
}

static yk_status adopt_matrix(cg *c, const io_matrix *entries)
{
    YK_TRY(io_matrix_require_symmetric(&c->source, entries));
    YK_TRY(require_definite_diagonal(&c->source, entries));
    return csr_from_entries(&c->matrix, entries);
}

static yk_status configure_file(cg *c, const app_settings *settings)
{
    c->most_steps = 100000;
    c->tolerance = 1e-10;
    YK_TRY(app_settings_refuse(settings, (const char *[]){"size", NULL},
                               "is for the NAS classes, and cannot go with --input"));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &c->most_steps));
    YK_TRY(app_settings_real(settings, "tolerance", 1e-16, 1, &c->tolerance));
    io_matrix entries = {0};
    YK_TRY(io_read_matrix_market(&c->source, &entries));
    const yk_status status = adopt_matrix(c, &entries);
    free(entries.entries);
    return status;
}

static yk_status configure_benchmark(cg *c, const app_settings *settings)
{
    int size = CLASS_A;
    YK_TRY(app_settings_refuse(settings, (const char *[]){"tolerance", NULL}, "needs --input"));
    YK_TRY(app_settings_choice(settings, "size", nas_class_names, &size));
    c->problem = &nas_classes[size];
    c->solves = c->problem->solves;
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &c->solves));
    return nas_make_matrix(c->problem, &c->matrix);
}

static yk_status configure(void *state, const app_settings *settings)
{
    cg *c = state;
    c->source.notes = stderr;
    YK_TRY(app_settings_input(settings, &c->source.path));
    return c->source.path != NULL ? configure_file(c, settings) : configure_benchmark(c, settings);
}

static yk_status wrap_matrix(cg *c, yk_runtime *runtime)
{
    const csr_matrix *matrix = &c->matrix;
    const yk_shape entries = YK_SHAPE(csr_entry_count(matrix));
    yk_cg_arrays *a = &c->arrays;
    YK_TRY(app_array_wrap_input(runtime, &a->row_starts, "row starts", matrix->starts, YK_I64,
                                YK_SHAPE(matrix->order + 1)));
    YK_TRY(app_array_wrap_input(runtime, &a->columns, "columns", matrix->columns, YK_I32, entries));
    return app_array_wrap_input(runtime, &a->values, "values", matrix->values, YK_F64, entries);
}

static void fill_with_ones(double *vector, int64_t order)
{
    for (int64_t i = 0; i < order; i++)
        vector[i] = 1;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    cg *c = state;
    yk_cg_arrays *a = &c->arrays;
    const yk_shape vector = YK_SHAPE(c->matrix.order);
    YK_TRY(wrap_matrix(c, runtime));
    YK_TRY(app_array_create(runtime, &c->x, "x", YK_F64, vector));
    YK_TRY(app_array_create(runtime, &a->solution, "z", YK_F64, vector));
    YK_TRY(app_array_create(runtime, &a->residual, "r", YK_F64, vector));
    YK_TRY(app_array_create(runtime, &a->direction, "p", YK_F64, vector));
    YK_TRY(app_array_create(runtime, &a->product, "q", YK_F64, vector));
    yk_array **scalars[] = {&a->rho, &a->old_rho, &a->curvature, &c->overlap, &c->squares, NULL};
    YK_TRY(app_scalars_create(runtime, scalars));

    yk_view view;
    YK_TRY(yk_array_acquire(c->x, NULL, YK_OUT, &view));
    fill_with_ones(APP_ELEMENTS(double, view), c->matrix.order);
    YK_TRY(yk_array_release(c->x, &view));
    return app_prepare_kernels(runtime, yk_cg_kernel);
}

static yk_status take_steps(cg *c, yk_runtime *runtime, int64_t count)
{
    for (int64_t step = 0; step < count; step++)
        YK_TRY(yk_cg_step(runtime, &c->arrays));
    c->steps += count;
    return YK_OK;
}

static yk_status run_benchmark(cg *c, yk_runtime *runtime)
{
    for (int64_t solve = 0; solve < c->solves; solve++) {
        YK_TRY(yk_cg_start(runtime, &c->arrays, c->x));
        YK_TRY(take_steps(c, runtime, ROUND_STEPS));
        YK_TRY(yk_cg_dot(runtime, c->x, c->arrays.solution, c->overlap));
        YK_TRY(yk_cg_normalise(runtime, c->arrays.solution, c->x, c->squares));
    }
    return YK_OK;
}

/* Relative to the length of the right-hand side of ones. */
static yk_status get_residual(const cg *c, double *residual)
{
    YK_TRY(yk_scalar_get(c->arrays.rho, residual));
    *residual = sqrt(*residual / (double)c->matrix.order);
    return YK_OK;
}

static yk_status solve_file(cg *c, yk_runtime *runtime)
{
    double residual = 1;
    YK_TRY(yk_cg_start(runtime, &c->arrays, c->x));
    if (yk_is_simulated())
        return take_steps(
            c, runtime, c->most_steps < APP_SIMULATED_STEPS ? c->most_steps : APP_SIMULATED_STEPS);
    while (residual > c->tolerance && c->steps < c->most_steps) {
        const int64_t left = c->most_steps - c->steps;
        YK_TRY(take_steps(c, runtime, left < ROUND_STEPS ? left : ROUND_STEPS));
        YK_TRY(get_residual(c, &residual));
    }
    if (!(residual <= c->tolerance))
        return io_fail(&c->source, 0,
                       "the residual is %.3g after %" PRId64 " steps; the matrix is not definite, "
                       "or needs more --steps or a larger --tolerance",
                       residual, c->steps);
    return yk_cg_dot(runtime, c->arrays.solution, c->arrays.solution, c->squares);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    cg *c = state;
    c->steps = 0;
    return c->problem != NULL ? run_benchmark(c, runtime) : solve_file(c, runtime);
}

static yk_array *output(const void *state)
{
    const cg *c = state;
    return c->problem != NULL ? c->x : c->arrays.solution;
}

static yk_status get_zeta(const cg *c, double *zeta)
{
    YK_TRY(yk_scalar_get(c->overlap, zeta));
    *zeta = c->problem->shift + 1 / *zeta;
    return YK_OK;
}

static yk_status report_solution(const cg *c, json_t *result)
{
    double squares = 0, residual = 0;
    YK_TRY(yk_scalar_get(c->squares, &squares));
    YK_TRY(get_residual(c, &residual));
    if (!isnormal(squares))
        return io_fail(&c->source, 0,
                       "double precision cannot hold the solution's squares; rescale the matrix");
    YK_TRY(app_result_set_real(result, "solution_norm", sqrt(squares)));
    return app_result_set_real(result, "residual", residual);
}

static yk_status report_zeta(const cg *c, json_t *result)
{
    double zeta = 0;
    YK_TRY(get_zeta(c, &zeta));
    return app_result_set_real(result, "zeta", zeta);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const cg *c = state;
    const double step_flop = (double)(2 * csr_entry_count(&c->matrix) + 10 * c->matrix.order);
    YK_TRY(c->problem != NULL ? report_zeta(c, result) : report_solution(c, result));
    YK_TRY(app_result_set(result, "steps", json_integer(c->steps)));
    return app_result_set_real(result, "mflops", step_flop * (double)c->steps / seconds / 1e6);
}

/* ---- The benchmark's serial reference ---- */

static double reference_dot(const double *x, const double *y, int64_t order)
{
    double total = 0;
    for (int64_t i = 0; i < order; i++)
        total += x[i] * y[i];
    return total;
}

/* `z` has room for three more vectors after it. */
static void reference_solve(const csr_matrix *matrix, const double *x, double *z)
{
    const int64_t order = matrix->order;
    double *r = z + order, *p = r + order, *q = p + order;
    for (int64_t i = 0; i < order; i++) {
        z[i] = 0;
        r[i] = p[i] = x[i];
    }
    for (int step = 0; step < ROUND_STEPS; step++) {
        for (int64_t i = 0; i < order; i++)
            q[i] = csr_row_times(matrix, i, p);
        const double rho = reference_dot(r, r, order), alpha = rho / reference_dot(p, q, order);
        for (int64_t i = 0; i < order; i++) {
            z[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        const double beta = reference_dot(r, r, order) / rho;
        for (int64_t i = 0; i < order; i++)
            p[i] = r[i] + beta * p[i];
    }
}

static yk_status reference_benchmark(cg *c)
{
    const int64_t order = c->matrix.order;
    double *x = c->expected_x = calloc(5 * (size_t)order, sizeof *x);
    if (x == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for cg's reference");
    double *z = x + order;
    fill_with_ones(x, order);
    for (int64_t solve = 0; solve < c->solves; solve++) {
        reference_solve(&c->matrix, x, z);
        c->expected_zeta = c->problem->shift + 1 / reference_dot(x, z, order);
        const double length = sqrt(reference_dot(z, z, order));
        for (int64_t i = 0; i < order; i++)
            x[i] = z[i] / length;
    }
    return YK_OK;
}

/* The published value guards the matrix, which the reference shares with the run. */
static yk_status check_benchmark(cg *c, const double *x)
{
    double zeta = 0;
    YK_TRY(get_zeta(c, &zeta));
    if (c->expected_x == NULL)
        YK_TRY(reference_benchmark(c));
    for (int64_t i = 0; i < c->matrix.order; i++)
        if (!app_is_close(x[i], c->expected_x[i], 1e-10))
            return app_mismatch(x[i], c->expected_x[i], "x(%" PRId64 ")", i);
    if (!app_is_close(zeta, c->expected_zeta, 1e-10 * c->expected_zeta))
        return app_mismatch(zeta, c->expected_zeta, "zeta");
    if (c->solves == c->problem->solves &&
        !app_is_close(zeta, c->problem->zeta, 1e-10 * c->problem->zeta))
        return app_mismatch(zeta, c->problem->zeta, "against the published value, zeta");
    return YK_OK;
}

/* The residual that the steps carry along drifts from the true one by their rounding, which grows
 * with the terms that cancel in A z. */
static yk_status check_solution(const cg *c, const double *z)
{
    const csr_matrix *matrix = &c->matrix;
    double residual = 0, terms = 0;
    for (int64_t row = 0; row < matrix->order; row++) {
        residual += pow(1 - csr_row_times(matrix, row, z), 2) / (double)matrix->order;
        for (int64_t entry = matrix->starts[row]; entry < matrix->starts[row + 1]; entry++)
            terms += pow(matrix->values[entry] * z[matrix->columns[entry]], 2);
    }
    const double drift = 100 * DBL_EPSILON * sqrt((double)c->steps * terms / (double)matrix->order);
    if (!app_is_close(sqrt(residual), 0, c->tolerance + drift) || isinf(residual))
        return app_mismatch(sqrt(residual), 0, "the true residual");
    return YK_OK;
}

static yk_status verify(void *state)
{
    cg *c = state;
    yk_view view;
    YK_TRY(yk_array_acquire(output(c), NULL, YK_IN, &view));
    const double *vector = APP_ELEMENTS(double, view);
    YK_TRY(c->problem != NULL ? check_benchmark(c, vector) : check_solution(c, vector));
    return yk_array_release(output(c), &view);
}

static void release(void *state)
{
    cg *c = state;
    csr_free(&c->matrix);
    free(c->expected_x);
}

static const app_option options[] = {
    {"size", "S|W|A|B", "the NAS class (default A)"},
    {"steps", "N", "solves of 25 steps (default: the class's); with --input, the most steps"},
    {"input", "FILE", "a symmetric definite matrix in Matrix Market format, to solve Ax = 1"},
    {"tolerance", "T", "with --input, the relative residual to reach (default 1e-10)"},
    {0},
};

const app app_cg = {
    .name = "cg",
    .summary = "conjugate gradients on a sparse matrix: many short loops over the same arrays",
    .options = options,
    .state_size = sizeof(cg),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
