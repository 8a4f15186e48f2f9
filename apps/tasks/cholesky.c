/* A = L L^T for a symmetric positive definite matrix, tile by tile, in double precision. */
#include "common.h"
#include "graphs/blas.h"
#include "graphs/cholesky_tasks.h"
#include "graphs/reference.h"
#include "graphs/tiles.h"
#include "io/matrix.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ORDER = 1000000
};
enum {
    RANDOM,
    MINIJ,
    KMS
};

typedef struct cholesky {
    cholesky_tiling tiling;
    int generator;
    io_source source; /* without a path, the matrix is generated */
    io_matrix input;
    yk_array *matrix;
} cholesky;

static yk_status read_input(cholesky *c, const app_settings *settings)
{
    if (app_settings_text(settings, "size") != NULL || app_settings_text(settings, "case") != NULL)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "--size and --case are for a generated matrix, and cannot go with --input");
    YK_TRY(io_read_matrix_market(&c->source, &c->input));
    c->tiling.order = c->input.rows;
    return io_matrix_require_symmetric(&c->source, &c->input);
}

/* The commonest fault shows before any memory is taken for the dense matrix. */
static yk_status require_positive_diagonal(const cholesky *c)
{
    for (int64_t i = 0; i < c->input.rows; i++)
        if (io_matrix_at(&c->input, i, i) <= 0)
            return io_fail(&c->source, io_matrix_line(&c->input, i, i),
                           "the matrix is not positive definite: diagonal entry %" PRId64 " is %g",
                           i + 1, io_matrix_at(&c->input, i, i));
    return YK_OK;
}

static yk_status configure(void *state, const app_settings *settings)
{
    static const char *const cases[] = {"random", "minij", "kms", NULL};
    cholesky *c = state;
    cholesky_tiling *tiling = &c->tiling;
    *tiling = (cholesky_tiling){.order = 4096, .size = 256};
    YK_TRY(app_settings_integer(settings, "size", 1, MAX_ORDER, &tiling->order));
    YK_TRY(app_settings_integer(settings, "tile", 1, MAX_ORDER, &tiling->size));
    YK_TRY(app_settings_choice(settings, "case", cases, &c->generator));
    c->source.notes = stderr;
    YK_TRY(app_settings_input(settings, &c->source.path));
    if (c->source.path != NULL)
        YK_TRY(read_input(c, settings));

    if (tiling->size > tiling->order)
        tiling->size = tiling->order;
    tiling->count = (tiling->order + tiling->size - 1) / tiling->size;
    const double padded = (double)(tiling->count * tiling->size), size = (double)tiling->size;
    /* The check takes two more tiles. */
    const double bytes = (padded * padded + 2 * size * size) * sizeof(double);
    if (c->source.path == NULL)
        YK_TRY(app_require_memory("cholesky", bytes));
    else if (app_require_memory("cholesky", bytes) != YK_OK)
        return io_fail(&c->source, c->input.size_line, "%s", yk_error_message());
    YK_TRY(require_positive_diagonal(c));
    return blas_load();
}

/* For i >= j. */
static double element(const cholesky *c, int64_t i, int64_t j)
{
    if (c->source.path != NULL)
        return io_matrix_at(&c->input, i, j);
    if (c->generator == MINIJ)
        return (double)(j + 1);
    if (c->generator == KMS)
        return pow(0.99, (double)(i - j));
    /* A dominant diagonal makes it definite. */
    return i == j ? (double)c->tiling.order : app_random(0, (uint64_t)(i * MAX_ORDER + j));
}

static int64_t tile_start(const cholesky_tiling *tiling, int64_t i, int64_t j)
{
    return (i * tiling->count + j) * tiling->size * tiling->size;
}

static int64_t position(const cholesky_tiling *tiling, int64_t i, int64_t j)
{
    const int64_t size = tiling->size;
    return tile_start(tiling, i / size, j / size) + j % size * size + i % size;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    cholesky *c = state;
    const cholesky_tiling *tiling = &c->tiling;
    yk_view view;
    YK_TRY(app_array_create(runtime, &c->matrix, "matrix", YK_F64,
                            YK_SHAPE(tiling->count, tiling->count, tiling->size, tiling->size)));
    YK_TRY(tiles_distribute(c->matrix));
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(yk_array_acquire(c->matrix, NULL, YK_INOUT, &view));
    for (int64_t j = 0; j < tiling->order; j++)
        for (int64_t i = j; i < tiling->order; i++)
            APP_ELEMENTS(double, view)[position(tiling, i, j)] = element(c, i, j);
    YK_TRY(yk_array_release(c->matrix, &view));
    return cholesky_prepare(runtime);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const cholesky *c = state;
    return cholesky_submit(runtime, &c->tiling, c->matrix);
}

static yk_array *output(const void *state)
{
    return ((const cholesky *)state)->matrix;
}

/* Rounding may leave a singular matrix a tiny pivot, and a determinant that means nothing. */
static yk_status check_pivot(const cholesky *c, int64_t i, double pivot)
{
    if (pivot > sqrt((double)c->tiling.order * DBL_EPSILON) * sqrt(element(c, i, i)))
        return YK_OK;
    return io_fail(&c->source, io_matrix_line(&c->input, i, i),
                   "the matrix is not positive definite: the pivot in row %" PRId64 " is %s", i + 1,
                   isnan(pivot) ? "not above zero" : "zero but for rounding");
}

/* A generated matrix is definite, so its bad pivot is left for the verification to find. */
static yk_status find_logdet(const cholesky *c, const double *factor, double *logdet)
{
    for (int64_t i = 0; i < c->tiling.order; i++) {
        const double pivot = factor[position(&c->tiling, i, i)];
        if (c->source.path != NULL)
            YK_TRY(check_pivot(c, i, pivot));
        *logdet += 2 * log(pivot);
    }
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const cholesky *c = state;
    yk_view view;
    double logdet = 0;
    YK_TRY(yk_array_acquire(c->matrix, NULL, YK_IN, &view));
    YK_TRY(find_logdet(c, APP_ELEMENTS(double, view), &logdet));
    YK_TRY(yk_array_release(c->matrix, &view));

    const int64_t count = c->tiling.count;
    YK_TRY(app_result_set_real(result, "logdet", logdet));
    YK_TRY(app_result_set_real(result, "gflops", pow((double)c->tiling.order, 3) / 3e9 / seconds));
    return app_result_set(result, "tasks", json_integer(count * (count + 1) * (count + 2) / 6));
}

/* ---- The check ---- */

/* Long doubles, since a column of a file's values may add up to more than a double holds. */
typedef struct column_sums {
    long double matrix, residual;
} column_sums;

typedef struct check {
    const double *factor;
    double *transposed, *product; /* a tile each */
    column_sums *sums;
} check;

/* Tile (i, j) of L L^T. L is zero above its diagonal and in the padding, as it was created. Read by
 * rows, a stored tile is its own transpose, so the factors swap places. */
static void multiply_tiles(const cholesky_tiling *tiling, const check *check, int64_t i, int64_t j)
{
    const int64_t size = tiling->size;
    memset(check->product, 0, (size_t)(size * size) * sizeof(double));
    for (int64_t k = 0; k <= j; k++) {
        const double *stored = check->factor + tile_start(tiling, j, k);
        for (int64_t row = 0; row < size; row++)
            for (int64_t column = 0; column < size; column++)
                check->transposed[row * size + column] = stored[column * size + row];
        reference_add_product(size, check->transposed, check->factor + tile_start(tiling, i, k),
                              check->product);
    }
}

static void add_to_column(column_sums *sums, double original, double product)
{
    sums->matrix += fabs(original);
    sums->residual += fabs(original - product);
}

static void add_tile_to_sums(const cholesky *c, const check *check, int64_t i, int64_t j)
{
    const int64_t size = c->tiling.size, top = i * size, left = j * size;
    const int64_t bottom = top + cholesky_extent(&c->tiling, i);
    for (int64_t column = left; column < left + size; column++)
        for (int64_t row = i == j ? column : top; row < bottom; row++) {
            const double original = element(c, row, column);
            const double product = check->product[(column - left) * size + row - top];
            add_to_column(&check->sums[column], original, product);
            if (row != column)
                add_to_column(&check->sums[row], original, product);
        }
}

/* The criterion of LAPACK's tests: in the 1-norm, A - L L^T is below 30 n eps times A. */
static yk_status compare_norms(const cholesky *c, const check *check)
{
    const int64_t order = c->tiling.order;
    for (int64_t i = 0; i < c->tiling.count; i++)
        for (int64_t j = 0; j <= i; j++) {
            multiply_tiles(&c->tiling, check, i, j);
            add_tile_to_sums(c, check, i, j);
        }
    long double norm = 0;
    for (int64_t j = 0; j < order; j++)
        norm = fmaxl(norm, check->sums[j].matrix);
    for (int64_t j = 0; j < order; j++) {
        const double relative = (double)(check->sums[j].residual / norm);
        if (!app_is_close(relative, 0, 30 * (double)order * DBL_EPSILON))
            return app_mismatch(relative, 0, "column %" PRId64 " of A - L L^T, relative to A,", j);
    }
    return YK_OK;
}

static yk_status verify(void *state)
{
    const cholesky *c = state;
    yk_view view;
    YK_TRY(yk_array_acquire(c->matrix, NULL, YK_IN, &view));
    const size_t tile_bytes = (size_t)(c->tiling.size * c->tiling.size) * sizeof(double);
    const check check = {APP_ELEMENTS(double, view), malloc(tile_bytes), malloc(tile_bytes),
                         calloc((size_t)c->tiling.order, sizeof(column_sums))};
    const yk_status status = check.transposed != NULL && check.product != NULL && check.sums != NULL
                                 ? compare_norms(c, &check)
                                 : yk_fail(YK_ERROR_MEMORY, "no memory for cholesky's check");
    free(check.transposed);
    free(check.product);
    free(check.sums);
    YK_TRY(status);
    return yk_array_release(c->matrix, &view);
}

static void release(void *state)
{
    free(((cholesky *)state)->input.entries);
}

static const app_option options[] = {
    {"size", "N", "the order of the generated matrix (default 4096)"},
    {"tile", "N", "the order of a tile (default 256)"},
    {"case", "random|minij|kms", "the generated matrix (default random)"},
    {"input", "FILE", "a symmetric positive definite matrix, in Matrix Market format"},
    {0},
};

const app app_cholesky = {
    .name = "cholesky",
    .summary = "a tiled Cholesky factorisation, as tasks with priorities",
    .options = options,
    .state_size = sizeof(cholesky),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
