/* A = L U for a matrix of dense blocks, with the pattern and values of SparseLU in the Barcelona
 * OpenMP Tasks Suite (BOTS). */
#include "common.h"
#include "graphs/reference.h"
#include "graphs/sparselu_tasks.h"
#include "graphs/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EXTENT = 10000,
    SEED = 1325,
    CHECK_BLOCKS = 4
};

typedef struct sparselu {
    sparselu_matrix matrix;
    int64_t initial_blocks;
    sparselu_tally tally;
} sparselu;

static yk_status configure(void *state, const app_settings *settings)
{
    sparselu_matrix *m = &((sparselu *)state)->matrix;
    m->count = 50;
    m->size = 80;
    YK_TRY(app_settings_integer(settings, "size", 1, MAX_EXTENT, &m->count));
    YK_TRY(app_settings_integer(settings, "tile", 1, MAX_EXTENT, &m->size));
    const double elements = (double)((m->count * m->count + CHECK_BLOCKS) * m->size * m->size);
    YK_TRY(app_require_memory("sparselu", elements * sizeof(double)));
    m->present = calloc((size_t)(m->count * m->count), sizeof *m->present);
    return m->present != NULL ? YK_OK
                              : yk_fail(YK_ERROR_MEMORY, "no memory for sparselu's pattern");
}

static bool in_pattern(int64_t i, int64_t j)
{
    return llabs(i - j) <= 1 || (i % 2 == 0 && j % 2 == 0 && (i < j ? i : j) % 3 == 0);
}

/* The blocks of the pattern must be generated row by row, on one `seed`. BOTS's values alone can
 * give a zero pivot, so twice the order is added to the diagonal. */
static void generate_block(const sparselu_matrix *m, bool diagonal, int *seed, double *block)
{
    for (int64_t at = 0; at < m->size * m->size; at++) {
        *seed = 3125 * *seed % 65536;
        block[at] = (*seed - 32768) / 16384.0;
    }
    for (int64_t i = 0; diagonal && i < m->size; i++)
        block[i * m->size + i] += 2 * (double)(m->count * m->size);
}

static int64_t block_start(const sparselu_matrix *m, int64_t i, int64_t j)
{
    return (i * m->count + j) * m->size * m->size;
}

static int64_t count_present(const sparselu_matrix *m)
{
    int64_t count = 0;
    for (int64_t at = 0; at < m->count * m->count; at++)
        count += m->present[at];
    return count;
}

static yk_status generate_blocks(const sparselu_matrix *m)
{
    yk_view view;
    int seed = SEED;
    YK_TRY(yk_array_acquire(m->blocks, NULL, YK_INOUT, &view));
    for (int64_t i = 0; i < m->count; i++)
        for (int64_t j = 0; j < m->count; j++)
            if (in_pattern(i, j))
                generate_block(m, i == j, &seed, APP_ELEMENTS(double, view) + block_start(m, i, j));
    return yk_array_release(m->blocks, &view);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    sparselu *s = state;
    sparselu_matrix *m = &s->matrix;
    YK_TRY(app_array_create(runtime, &m->blocks, "matrix", YK_F64,
                            YK_SHAPE(m->count, m->count, m->size, m->size)));
    YK_TRY(tiles_distribute(m->blocks));
    for (int64_t at = 0; at < m->count * m->count; at++)
        m->present[at] = in_pattern(at / m->count, at % m->count);
    if (!yk_is_simulated())
        YK_TRY(generate_blocks(m));
    s->initial_blocks = count_present(m);
    s->tally = (sparselu_tally){0};
    return sparselu_prepare(runtime);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    sparselu *s = state;
    return sparselu_submit(runtime, &s->matrix, &s->tally);
}

static yk_array *output(const void *state)
{
    return ((const sparselu *)state)->matrix.blocks;
}

static yk_status find_logdet(const sparselu_matrix *m, double *logdet)
{
    yk_view view;
    YK_TRY(yk_array_acquire(m->blocks, NULL, YK_IN, &view));
    const double *factors = APP_ELEMENTS(double, view);
    for (int64_t k = 0; k < m->count; k++)
        for (int64_t i = 0; i < m->size; i++)
            *logdet += log(fabs(factors[block_start(m, k, k) + i * m->size + i]));
    return yk_array_release(m->blocks, &view);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const sparselu *s = state;
    const sparselu_tally *tally = &s->tally;
    double logdet = 0;
    YK_TRY(find_logdet(&s->matrix, &logdet));
    const double cubes = 2.0 / 3 * (double)tally->factors +
                         (double)(tally->row_solves + tally->column_solves + 2 * tally->updates);
    YK_TRY(app_result_set_real(result, "logdet", logdet));
    YK_TRY(app_result_set_real(result, "gflops",
                               cubes * pow((double)s->matrix.size, 3) / seconds / 1e9));
    YK_TRY(app_result_set(result, "blocks_before", json_integer(s->initial_blocks)));
    YK_TRY(app_result_set(result, "blocks_after", json_integer(count_present(&s->matrix))));
    return app_result_set(result, "tasks",
                          json_pack("{sI sI sI sI}", "lu0", (json_int_t)tally->factors, "fwd",
                                    (json_int_t)tally->row_solves, "bdiv",
                                    (json_int_t)tally->column_solves, "bmod",
                                    (json_int_t)tally->updates));
}

/* ---- The check. It finds the factors' pattern from their values, not from the tasks' marks. ----
 */

typedef struct check {
    const sparselu_matrix *matrix;
    const double *factors;
    bool *filled;                               /* per block */
    double *lower, *upper, *product, *original; /* a block each */
} check;

static void find_filled_blocks(const check *check)
{
    const sparselu_matrix *m = check->matrix;
    const int64_t area = m->size * m->size;
    for (int64_t block = 0; block < m->count * m->count; block++)
        for (int64_t at = 0; at < area && !check->filled[block]; at++)
            check->filled[block] = check->factors[block * area + at] != 0;
}

static void split_diagonal_block(const check *check, int64_t k)
{
    const int64_t size = check->matrix->size;
    const double *both = check->factors + block_start(check->matrix, k, k);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < size; j++) {
            check->lower[i * size + j] = j < i ? both[i * size + j] : i == j;
            check->upper[i * size + j] = j < i ? 0 : both[i * size + j];
        }
}

/* Block (i, j) of L U. */
static void multiply_blocks(const check *check, int64_t i, int64_t j)
{
    const sparselu_matrix *m = check->matrix;
    memset(check->product, 0, (size_t)(m->size * m->size) * sizeof(double));
    split_diagonal_block(check, i < j ? i : j);
    for (int64_t k = 0; k <= i && k <= j; k++)
        if (check->filled[i * m->count + k] && check->filled[k * m->count + j])
            reference_add_product(
                m->size, k == i ? check->lower : check->factors + block_start(m, i, k),
                k == j ? check->upper : check->factors + block_start(m, k, j), check->product);
}

static yk_status compare_norms(const check *check)
{
    const sparselu_matrix *m = check->matrix;
    double matrix_squares = 0, residual_squares = 0;
    int seed = SEED;
    find_filled_blocks(check);
    for (int64_t i = 0; i < m->count; i++)
        for (int64_t j = 0; j < m->count; j++) {
            const bool given = in_pattern(i, j);
            if (given)
                generate_block(m, i == j, &seed, check->original);
            multiply_blocks(check, i, j);
            for (int64_t at = 0; at < m->size * m->size; at++) {
                const double original = given ? check->original[at] : 0;
                matrix_squares += original * original;
                residual_squares += pow(original - check->product[at], 2);
            }
        }
    const double relative = sqrt(residual_squares / matrix_squares);
    return app_is_close(relative, 0, 1e-14)
               ? YK_OK
               : app_mismatch(relative, 0, "the norm of A - L U, relative to A,");
}

static yk_status verify(void *state)
{
    const sparselu_matrix *m = &((const sparselu *)state)->matrix;
    const int64_t area = m->size * m->size;
    yk_view view;
    YK_TRY(yk_array_acquire(m->blocks, NULL, YK_IN, &view));
    bool *filled = calloc((size_t)(m->count * m->count), sizeof *filled);
    double *room = calloc((size_t)(CHECK_BLOCKS * area), sizeof *room);
    const yk_status status =
        filled != NULL && room != NULL
            ? compare_norms(&(check){m, APP_ELEMENTS(double, view), filled, room, room + area,
                                     room + 2 * area, room + 3 * area})
            : yk_fail(YK_ERROR_MEMORY, "no memory for sparselu's check");
    free(filled);
    free(room);
    YK_TRY(status);
    return yk_array_release(m->blocks, &view);
}

static void release(void *state)
{
    free(((sparselu *)state)->matrix.present);
}

static const app_option options[] = {
    {"size", "N", "blocks along each side (default 50)"},
    {"tile", "N", "the order of a block (default 80)"},
    {0},
};

const app app_sparselu = {
    .name = "sparselu",
    .summary = "an LU factorisation of a matrix of sparse blocks, as an irregular task graph",
    .options = options,
    .state_size = sizeof(sparselu),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
