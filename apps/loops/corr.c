/* The correlations between a table's columns, after PolyBench's CORR. Only the upper triangle is
 * computed, so the main loop's load falls from its first iteration to its last. */
#include "common.h"

#include <yoke/codelets.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_SIDE = 100000000,
    MOST_SHOWN_COLUMNS = 16
};
static const double phase_per_column = 0.3;

typedef struct corr {
    io_source source; /* without a path, the table is generated */
    int64_t rows, columns, steps;
    float *values;
    yk_array *table, *scores, *correlations;
} corr;

static yk_status allocate_table(corr *c)
{
    const double rows = (double)c->rows, columns = (double)c->columns;
    YK_TRY(app_require_memory("corr", (2 * rows + columns) * columns * sizeof(float)));
    c->values = calloc((size_t)(c->rows * c->columns), sizeof *c->values);
    return c->values != NULL ? YK_OK : yk_fail(YK_ERROR_MEMORY, "no memory for corr's table");
}

/* Each column is one period of a cosine with its own phase and mean, so every correlation is known:
 * the cosine of the phases' difference. PolyBench's own table gives nearly all ones. */
static yk_status generate_table(corr *c, const app_settings *settings)
{
    YK_TRY(app_settings_refuse(settings, (const char *[]){"header", "decimal", NULL},
                               "needs --input"));
    YK_TRY(app_settings_sides(settings, "size", MAX_SIDE, &c->rows, &c->columns));
    if (c->rows < 3 || c->columns < 2)
        return yk_fail(YK_ERROR_ARGUMENT, "--size must give at least 3 rows and 2 columns");
    YK_TRY(allocate_table(c));
    if (yk_is_simulated())
        return YK_OK;
    for (int64_t i = 0; i < c->rows; i++)
        for (int64_t j = 0; j < c->columns; j++) {
            const double angle = 2 * M_PI * (double)i / (double)c->rows;
            /* A larger mean would leave a float too few digits for the cosine. */
            c->values[i * c->columns + j] =
                (float)((double)(j % 16) + cos(angle + phase_per_column * (double)j));
        }
    return YK_OK;
}

static void note_constant_columns(const corr *c)
{
    for (int64_t j = 0; j < c->columns; j++) {
        int64_t i = 1;
        while (i < c->rows && c->values[i * c->columns + j] == c->values[j])
            i++;
        if (i == c->rows)
            io_note(&c->source, 0,
                    "numeric column %" PRId64 " is constant; its correlations are given as 0",
                    j + 1);
    }
}

/* Shifting or scaling a column keeps its correlations. Each goes to -1 to 1 before it is rounded to
 * float, so that one with a large mean, such as times of day, keeps its spread. */
static yk_status adopt_table(corr *c, const double *values)
{
    if (c->rows < 2 || c->columns < 2)
        return io_fail(&c->source, 0,
                       "correlations need two rows and two columns of numbers, but the table is "
                       "%" PRId64 " by %" PRId64,
                       c->rows, c->columns);
    YK_TRY(allocate_table(c));
    const int64_t count = c->rows * c->columns;
    for (int64_t j = 0; j < c->columns; j++) {
        /* The difference of two halves cannot overflow. */
        const double origin = values[j] / 2;
        double reach = DBL_MIN;
        for (int64_t at = j; at < count; at += c->columns)
            reach = fmax(reach, fabs(values[at] / 2 - origin));
        for (int64_t at = j; at < count; at += c->columns)
            c->values[at] = (float)((values[at] / 2 - origin) / reach);
    }
    note_constant_columns(c);
    return YK_OK;
}

static yk_status read_table(corr *c, const app_settings *settings)
{
    io_csv_hints hints = {0};
    io_points points = {0};
    char *text = NULL;
    double *values = NULL;
    YK_TRY(app_settings_refuse(settings, (const char *[]){"size", NULL},
                               "is for a generated table, and cannot go with --input"));
    YK_TRY(app_settings_csv_hints(settings, &hints));
    YK_TRY(io_text_load(&c->source, IO_MAX_TABLE_MIB, &text));
    yk_status status =
        io_parse_csv(&c->source, text, hints, (io_csv_layout){.doubles = &values}, &points);
    free(text);
    c->rows = points.count;
    c->columns = points.features;
    if (status == YK_OK)
        status = adopt_table(c, values);
    free(values);
    return status;
}

static yk_status configure(void *state, const app_settings *settings)
{
    corr *c = state;
    *c = (corr){.source.notes = stderr, .rows = 3000, .columns = 3000, .steps = 1};
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &c->steps));
    YK_TRY(app_settings_input(settings, &c->source.path));
    return c->source.path != NULL ? read_table(c, settings) : generate_table(c, settings);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    corr *c = state;
    YK_TRY(app_array_wrap_input(runtime, &c->table, "table", c->values, YK_F32,
                                YK_SHAPE(c->rows, c->columns)));
    YK_TRY(app_array_create(runtime, &c->scores, "scores", YK_F32,
                            yk_corr_scores_shape(c->rows, c->columns)));
    YK_TRY(app_array_create(runtime, &c->correlations, "correlations", YK_F32,
                            YK_SHAPE(c->columns, c->columns)));
    YK_TRY(yk_kernel_prepare(runtime, yk_corr_standardise_kernel()));
    return yk_kernel_prepare(runtime, yk_corr_correlate_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const corr *c = state;
    YK_TRY(yk_corr_standardise(runtime, c->table, c->scores));
    for (int64_t step = 0; step < c->steps; step++)
        YK_TRY(yk_corr_correlate(runtime, c->scores, c->correlations));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const corr *)state)->correlations;
}

static yk_status report_matrix(const corr *c, const float *upper, json_t *result)
{
    json_t *matrix = json_array();
    YK_TRY(app_result_set(result, "matrix", matrix));
    bool failed = false;
    for (int64_t j = 0; j < c->columns && !failed; j++) {
        json_t *row = json_array();
        failed = json_array_append_new(matrix, row) != 0;
        for (int64_t k = 0; k < c->columns && !failed; k++) {
            const float value = j <= k ? upper[j * c->columns + k] : upper[k * c->columns + j];
            failed = json_array_append_new(row, isfinite(value) ? json_real(value) : json_null());
        }
    }
    return failed ? yk_fail(YK_ERROR_MEMORY, "no memory for the result 'matrix'") : YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const corr *c = state;
    yk_view view;
    YK_TRY(yk_array_acquire(c->correlations, NULL, YK_IN, &view));
    const float *upper = APP_ELEMENTS(float, view);
    double checksum = 0;
    for (int64_t at = 0; at < c->columns * c->columns; at++)
        checksum += upper[at];
    YK_TRY(app_result_set_real(result, "correlation", upper[1]));
    if (c->columns <= MOST_SHOWN_COLUMNS)
        YK_TRY(report_matrix(c, upper, result));
    YK_TRY(yk_array_release(c->correlations, &view));

    const double flop = (double)c->rows * (double)(c->columns * (c->columns + 1));
    YK_TRY(app_result_set_real(result, "checksum", checksum));
    return app_result_set_real(result, "gflops", flop * (double)c->steps / seconds / 1e9);
}

/* ---- The checks ---- */

/* What rounding a table's values and summing their products in float may cost one correlation. */
static const double allowance = 100 * FLT_EPSILON;

static yk_status compare_with_cosines(const corr *c, const float *upper)
{
    for (int64_t distance = 0; distance < c->columns; distance++) {
        const double expected = cos(phase_per_column * (double)distance);
        for (int64_t j = 0, k = distance; k < c->columns; j++, k++)
            if (!app_is_close(upper[j * c->columns + k], expected, allowance))
                return app_mismatch(upper[j * c->columns + k], expected,
                                    "correlation(%" PRId64 ", %" PRId64 ")", j, k);
    }
    return YK_OK;
}

static void reference_standardise(const corr *c, int64_t j, double *score)
{
    double total = 0, squares = 0;
    for (int64_t i = 0; i < c->rows; i++)
        total += c->values[i * c->columns + j];
    for (int64_t i = 0; i < c->rows; i++) {
        score[i] = c->values[i * c->columns + j] - total / (double)c->rows;
        squares += score[i] * score[i];
    }
    for (int64_t i = 0; squares > 0 && i < c->rows; i++)
        score[i] /= sqrt(squares);
}

static double weight(int64_t column)
{
    return 2 + app_random(0, (uint64_t)column);
}

/* Freivalds' check, on a triangle. A weighted sum of row j's correlations must be the product of
 * column j with the same sum of the later columns, which `later` gathers from the last one back. */
static yk_status compare_weighted_rows(const corr *c, const float *upper, double *score,
                                       double *later)
{
    for (int64_t j = c->columns - 1; j >= 0; j--) {
        double found = 0, expected = weight(j);
        for (int64_t k = j; k < c->columns; k++)
            found += weight(k) * upper[j * c->columns + k];
        reference_standardise(c, j, score);
        for (int64_t i = 0; i < c->rows; i++) {
            expected += score[i] * later[i];
            later[i] += weight(j) * score[i];
        }
        if (!app_is_close(found, expected, 3 * allowance * (double)(c->columns - j)))
            return app_mismatch(found, expected, "the weighted sum of row %" PRId64, j);
    }
    return YK_OK;
}

static yk_status compare_with_table(const corr *c, const float *upper)
{
    double *vectors = calloc(2 * (size_t)c->rows, sizeof *vectors);
    if (vectors == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for corr's check");
    const yk_status status = compare_weighted_rows(c, upper, vectors, vectors + c->rows);
    free(vectors);
    return status;
}

static yk_status verify(void *state)
{
    const corr *c = state;
    yk_view view;
    YK_TRY(yk_array_acquire(c->correlations, NULL, YK_IN, &view));
    const float *upper = APP_ELEMENTS(float, view);
    YK_TRY(c->source.path != NULL ? compare_with_table(c, upper) : compare_with_cosines(c, upper));
    return yk_array_release(c->correlations, &view);
}

static void release(void *state)
{
    free(((corr *)state)->values);
}

static const app_option options[] = {
    {"size", "N|RxC", "rows and columns of the generated table (default 3000)"},
    {"steps", "N", "passes of the triangular loop (default 1)"},
    {"input", "FILE", "a CSV file with a variable in each column"},
    {"header", "yes|no", "whether the first row names the columns (default: detect)"},
    {"decimal", "point|comma", "the input's decimal mark (default: detect)"},
    {0},
};

const app app_corr = {
    .name = "corr",
    .summary = "the correlations between a table's columns: a loop with a triangular load",
    .options = options,
    .state_size = sizeof(corr),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
