/* The sparse triangular solve of Park, Smelyanskiy, Sundaram and Dubey, "Sparsifying
 * Synchronization for High-Performance Shared-Memory Sparse Triangular Solver". The app cuts each
 * level into their super-tasks and records them; dropping the redundant dependencies is left to the
 * runtime. */
#include "common.h"
#include "graphs/trisolve_tasks.h"
#include "sparse/triangle.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_SIDE = 100,
    MAX_PARTS = 4096,
    /* Ranks must submit the same tasks, whatever devices each has. */
    PARTS_ON_RANKS = 4,
    /* A row of a grid, in both numberings, with its vectors. */
    BYTES_PER_ROW = 140
};

typedef struct trisolve {
    io_source source;
    csr_matrix triangle;
    levels system;
    int64_t steps, parts; /* no parts: as many as devices */
    trisolve_solver solver;
    double *expected; /* in the original order, and kept for later runs */
} trisolve;

/* Returns how many sides the text has, or 0 if it is not a list of them. */
static int parse_sides(const char *text, int64_t sides[TRIANGLE_AXES])
{
    for (int axis = 0; axis < TRIANGLE_AXES; axis++) {
        if (!app_take_integer(&text, 1, INT32_MAX, &sides[axis]))
            return 0;
        if (*text == '\0')
            return axis + 1;
        if (*text++ != 'x')
            return 0;
    }
    return 0;
}

static yk_status configure_grid(trisolve *t, const app_settings *settings)
{
    const char *text = app_settings_text(settings, "size");
    int64_t sides[TRIANGLE_AXES] = {DEFAULT_SIDE, 1, 1};
    const int axes = text != NULL ? parse_sides(text, sides) : 1;
    if (axes == 1)
        sides[2] = sides[1] = sides[0];
    const double rows = (double)sides[0] * (double)sides[1] * (double)sides[2];
    if (axes == 0 || rows > INT32_MAX)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "--size is '%s'; it takes N for a cube, AxB or AxBxC, with 1 to %d points",
                       text, INT32_MAX);
    YK_TRY(app_require_memory("trisolve", rows * BYTES_PER_ROW));
    return triangle_of_grid(&t->triangle, sides);
}

static yk_status configure_file(trisolve *t, const app_settings *settings)
{
    YK_TRY(app_settings_refuse(settings, (const char *[]){"size", NULL},
                               "is for the grid, and cannot go with --input"));
    io_matrix matrix = {0};
    YK_TRY(io_read_matrix_market(&t->source, &matrix));
    const yk_status status = triangle_of_entries(&t->triangle, &t->source, &matrix);
    free(matrix.entries);
    return status;
}

static double right_side_at(int64_t row)
{
    return (double)(1 + row % 7);
}

static yk_status make_right_side(trisolve *t)
{
    double *b = t->solver.right_side = calloc((size_t)t->triangle.order, sizeof *b);
    if (b == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for trisolve's right-hand side");
    for (int64_t row = 0; row < t->triangle.order; row++)
        b[t->system.place[row]] = right_side_at(row);
    return YK_OK;
}

static yk_status configure(void *state, const app_settings *settings)
{
    trisolve *t = state;
    t->source.notes = stderr;
    t->steps = 200;
    t->solver = (trisolve_solver){.system = &t->system, .grain = TRISOLVE_DEFAULT_GRAIN};
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &t->steps));
    YK_TRY(app_settings_integer(settings, "parts", 1, MAX_PARTS, &t->parts));
    YK_TRY(app_settings_integer(settings, "grain", 1, INT32_MAX, &t->solver.grain));
    YK_TRY(app_settings_input(settings, &t->source.path));
    YK_TRY(t->source.path != NULL ? configure_file(t, settings) : configure_grid(t, settings));
    YK_TRY(levels_find(&t->system, &t->triangle));
    return make_right_side(t);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    trisolve *t = state;
    const int usual_parts = yk_rank_count(runtime) > 1 ? PARTS_ON_RANKS : yk_device_count(runtime);
    t->solver.parts = t->parts > 0 ? t->parts : usual_parts;
    return trisolve_record(runtime, &t->solver);
}

/* Each solve has a right-hand side of its own and the last has b, so that a task which ran too
 * early would not find the right values left by the solve before. */
static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    const trisolve *t = state;
    for (int64_t left = t->steps; left > 0; left--)
        YK_TRY(trisolve_replay(&t->solver, (double)left));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const trisolve *)state)->solver.x;
}

static yk_status report_norm(const trisolve *t, json_t *result)
{
    yk_view view;
    double norm = 0;
    YK_TRY(yk_array_acquire(t->solver.x, NULL, YK_IN, &view));
    for (int64_t row = 0; row < t->triangle.order; row++)
        norm = hypot(norm, APP_ELEMENTS(double, view)[row]);
    YK_TRY(yk_array_release(t->solver.x, &view));
    if (!isfinite(norm) && t->source.path != NULL)
        return io_fail(&t->source, 0,
                       "the solution overflows double precision; the lower triangle is too near "
                       "to singular, or needs rescaling");
    return app_result_set_real(result, "solution_norm", norm);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const trisolve *t = state;
    const int64_t entries = csr_entry_count(&t->triangle);
    YK_TRY(report_norm(t, result));
    YK_TRY(app_result_set(result, "rows", json_integer(t->triangle.order)));
    YK_TRY(app_result_set(result, "entries", json_integer(entries)));
    YK_TRY(app_result_set(result, "levels", json_integer(t->system.count)));
    YK_TRY(app_result_set(result, "tasks", json_integer(t->solver.tasks)));
    return app_result_set_real(result, "gflops",
                               2 * (double)entries * (double)t->steps / seconds / 1e9);
}

/* Row by row, with no levels and no renumbering. */
static yk_status solve_reference(trisolve *t)
{
    const csr_matrix *triangle = &t->triangle;
    double *x = t->expected = calloc((size_t)triangle->order, sizeof *x);
    if (x == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for trisolve's reference");
    for (int64_t row = 0; row < triangle->order; row++) {
        int64_t entry = triangle->starts[row];
        x[row] = right_side_at(row);
        for (; triangle->columns[entry] < row; entry++)
            x[row] -= triangle->values[entry] * x[triangle->columns[entry]];
        x[row] /= triangle->values[entry];
    }
    return YK_OK;
}

static yk_status verify(void *state)
{
    trisolve *t = state;
    yk_view view;
    if (t->expected == NULL)
        YK_TRY(solve_reference(t));
    YK_TRY(yk_array_acquire(t->solver.x, NULL, YK_IN, &view));
    for (int64_t row = 0; row < t->triangle.order; row++) {
        const double value = APP_ELEMENTS(double, view)[t->system.place[row]];
        if (value != t->expected[row])
            return app_mismatch(value, t->expected[row], "x(%" PRId64 ")", row);
    }
    return yk_array_release(t->solver.x, &view);
}

static void release(void *state)
{
    trisolve *t = state;
    csr_free(&t->triangle);
    levels_free(&t->system);
    free(t->solver.right_side);
    free(t->expected);
}

static const app_option options[] = {
    {"size", "N|AxB|AxBxC", "the grid; a level of AxB has at most min(A, B) rows (default 100^3)"},
    {"steps", "N", "solves (default 200)"},
    {"input", "FILE", "a square matrix in Matrix Market format, whose lower triangle is used"},
    {"parts", "N", "the most tasks in a level (default: one for each device)"},
    {"grain", "N", "the fewest entries that are worth a task of their own (default 128)"},
    {0},
};

const app app_trisolve = {
    .name = "trisolve",
    .summary = "a sparse triangular solve: tiny tasks, recorded once and replayed",
    .options = options,
    .state_size = sizeof(trisolve),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
