/* Bodies under each other's gravity. In each step, a task moves one block of them. */
#include "io/points.h"
#include "task_app.h"

#include <math.h>

/* The columns of an input file, and of the host's tables of bodies. */
enum {
    POSITION = 0,
    VELOCITY = 3,
    MASS = 6,
    COLUMNS = 7,
};
enum {
    FLOP_PER_PAIR = 20 /* by convention */
};

static const char *const column_names[] = {"x", "y", "z", "vx", "vy", "vz", "mass", NULL};

typedef struct nbody {
    task_app tasks;
    int64_t count;
    double dt, softening;
    buffer bodies[2], velocities; /* step s reads bodies[s % 2], and writes the other */
    buffer initial, table;        /* with COLUMNS columns */
} nbody;

static double softened_square(const nbody *n, const double *one, const double *other)
{
    double square = 0;
    for (int axis = POSITION; axis < POSITION + 3; axis++)
        square += (other[axis] - one[axis]) * (other[axis] - one[axis]);
    return square + n->softening * n->softening;
}

static double energy(const nbody *n, const double *table)
{
    double total = 0;
    for (const double *one = table; one < table + n->count * COLUMNS; one += COLUMNS) {
        for (int axis = VELOCITY; axis < VELOCITY + 3; axis++)
            total += one[MASS] * one[axis] * one[axis] / 2;
        for (const double *other = table; other < one; other += COLUMNS)
            total -= one[MASS] * other[MASS] / sqrt(softened_square(n, one, other));
    }
    return total;
}

static yk_status add_buffers(nbody *n)
{
    YK_TRY(task_app_add(&n->tasks, &n->initial, "the initial bodies", YK_F64,
                        YK_SHAPE(n->count, COLUMNS)));
    YK_TRY(task_app_add(&n->tasks, &n->table, "the table of bodies", YK_F64, n->initial.shape));
    for (int side = 0; side < 2; side++)
        YK_TRY(task_app_add(&n->tasks, &n->bodies[side], "bodies", YK_F64, YK_SHAPE(n->count, 4)));
    return task_app_add(&n->tasks, &n->velocities, "velocities", YK_F64, YK_SHAPE(n->count, 3));
}

/* A cube of slow bodies, whose masses add up to about 1. */
static yk_status generate_bodies(nbody *n, const app_settings *settings)
{
    YK_TRY(app_settings_integer(settings, "size", 1, TASK_APP_MAX_LENGTH, &n->count));
    YK_TRY(add_buffers(n));
    for (int64_t i = 0; i < n->count; i++) {
        double *body = &n->initial.f64[i * COLUMNS];
        for (int axis = 0; axis < 3; axis++) {
            body[POSITION + axis] = app_random(POSITION + axis, i);
            body[VELOCITY + axis] = app_random(VELOCITY + axis, i) / 2;
        }
        body[MASS] = (1 + app_random(MASS, i) / 2) / (double)n->count;
    }
    return YK_OK;
}

static yk_status check_body(const nbody *n, const io_source *source, const int64_t *lines,
                            int64_t index)
{
    const double *body = &n->initial.f64[index * COLUMNS];
    if (body[MASS] < 0)
        return io_fail(source, lines[index], "the mass %g is negative", body[MASS]);
    for (int64_t other = 0; other < index; other++)
        if (softened_square(n, body, &n->initial.f64[other * COLUMNS]) == 0)
            return io_fail(source, lines[index],
                           "the body of line %" PRId64
                           " is in the same place; move one, or set --softening",
                           lines[other]);
    return YK_OK;
}

static yk_status adopt_bodies(nbody *n, const io_source *source, const io_points *points,
                              const double *values, const int64_t *lines)
{
    if (points->features != COLUMNS)
        return io_fail(source, lines[0],
                       "a body has 7 numbers (x, y, z, vx, vy, vz, mass), but the rows have %d",
                       points->features);
    n->count = points->count;
    YK_TRY(add_buffers(n));
    for (int64_t at = 0; at < n->count * COLUMNS; at++)
        n->initial.f64[at] = values[at];
    for (int64_t body = 0; body < n->count; body++)
        YK_TRY(check_body(n, source, lines, body));
    return YK_OK;
}

static yk_status read_bodies(nbody *n, const app_settings *settings, const char *path)
{
    if (app_settings_text(settings, "size") != NULL)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "--size is for generated bodies, and cannot go with --input");
    const io_source source = {path, stderr};
    io_csv_hints hints = {0};
    io_points points = {0};
    YK_TRY(app_settings_csv_hints(settings, &hints));
    char *text = NULL;
    YK_TRY(io_text_load(&source, IO_MAX_TABLE_MIB, &text));
    int64_t *lines = NULL;
    double *values = NULL;
    const io_csv_layout layout = {.names = column_names, .lines = &lines, .doubles = &values};
    yk_status status = io_parse_csv(&source, text, hints, layout, &points);
    free(text);
    if (status == YK_OK)
        status = adopt_bodies(n, &source, &points, values, lines);
    free(lines);
    free(values);
    return status;
}

static yk_status configure(void *state, const app_settings *settings)
{
    nbody *n = state;
    const char *path = NULL;
    YK_TRY(app_settings_input(settings, &path));
    *n = (nbody){.tasks = {.blocks = 4, .steps = 12}, .count = 4096, .dt = 0.01};
    n->softening = path != NULL ? 0 : 0.05;
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &n->tasks.steps));
    YK_TRY(app_settings_real(settings, "dt", 1e-30, 1e30, &n->dt));
    YK_TRY(app_settings_real(settings, "softening", 0, 1e30, &n->softening));
    YK_TRY(path != NULL ? read_bodies(n, settings, path) : generate_bodies(n, settings));
    n->tasks.output = &n->bodies[n->tasks.steps % 2];
    return task_app_read_blocks(&n->tasks, settings, n->count);
}

/* The buffer that holds a column of a body's row in the table, and where. */
static const buffer *locate(const nbody *n, const buffer *bodies, int64_t at, int64_t *place)
{
    const int64_t body = at / COLUMNS, column = at % COLUMNS;
    if (column >= VELOCITY && column < MASS) {
        *place = 3 * body + column - VELOCITY;
        return &n->velocities;
    }
    *place = 4 * body + (column == MASS ? 3 : column);
    return bodies;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    nbody *n = state;
    YK_TRY(buffer_wrap(&n->bodies[0], runtime));
    YK_TRY(buffer_wrap(&n->bodies[1], runtime));
    YK_TRY(buffer_wrap(&n->velocities, runtime));
    for (int64_t at = 0, place = 0; at < n->count * COLUMNS; at++) {
        const buffer *holder = locate(n, &n->bodies[0], at, &place);
        holder->f64[place] = n->initial.f64[at];
    }
    return yk_kernel_prepare(runtime, yk_nbody_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const nbody *n = state;
    const task_app *tasks = &n->tasks;
    for (int64_t step = 0; step < tasks->steps; step++)
        for (int64_t block = 0; block < tasks->blocks; block++)
            YK_TRY(yk_nbody_task(runtime, tasks->target, task_app_block(tasks, n->count, block),
                                 n->dt, n->softening, n->bodies[step % 2].array,
                                 n->velocities.array, n->bodies[1 - step % 2].array));
    return YK_OK;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    nbody *n = state;
    for (int64_t at = 0, place = 0; at < n->count * COLUMNS; at++) {
        const buffer *holder = locate(n, n->tasks.output, at, &place);
        n->table.f64[at] = holder->f64[place];
    }
    YK_TRY(app_result_set_real(result, "initial_energy", energy(n, n->initial.f64)));
    YK_TRY(app_result_set_real(result, "energy", energy(n, n->table.f64)));
    const double pairs = (double)n->count * (double)(n->count - 1);
    return task_app_report_rate(&n->tasks, result, "gflops", FLOP_PER_PAIR * pairs, seconds);
}

static void accelerate(const nbody *n, const double *table, double *body)
{
    double acceleration[3] = {0};
    for (const double *other = table; other < table + n->count * COLUMNS; other += COLUMNS) {
        if (other == body)
            continue;
        const double square = softened_square(n, body, other);
        const double pull = other[MASS] / (square * sqrt(square));
        for (int axis = 0; axis < 3; axis++)
            acceleration[axis] += pull * (other[POSITION + axis] - body[POSITION + axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        body[VELOCITY + axis] += acceleration[axis] * n->dt;
}

static void step_serially(const nbody *n, double *table)
{
    for (int64_t i = 0; i < n->count; i++)
        accelerate(n, table, &table[i * COLUMNS]);
    for (int64_t i = 0; i < n->count; i++)
        for (int axis = 0; axis < 3; axis++)
            table[i * COLUMNS + POSITION + axis] += table[i * COLUMNS + VELOCITY + axis] * n->dt;
}

/* Orbits are chaotic, so no tolerance would suit every run. The bits must be the same. */
static yk_status verify(void *state)
{
    nbody *n = state;
    memcpy(n->table.f64, n->initial.f64, buffer_bytes(&n->table));
    for (int64_t step = 0; step < n->tasks.steps; step++)
        step_serially(n, n->table.f64);
    for (int64_t at = 0, place = 0; at < n->count * COLUMNS; at++) {
        const buffer *holder = locate(n, n->tasks.output, at, &place);
        YK_TRY(buffer_expect(holder, place, n->table.f64[at], 0));
    }
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N", "bodies to generate (default 4096)"},
    {"input", "FILE", "a CSV file of bodies: x, y, z, vx, vy, vz, mass"},
    {"header", "yes|no", "whether the file's first row names its columns (default: detected)"},
    {"decimal", "point|comma", "the file's decimal mark (default: detected)"},
    {"blocks", "N", "tasks a step (default 4)"},
    {"steps", "N", "time steps (default 12)"},
    {"dt", "X", "the length of a step (default 0.01)"},
    {"softening", "X", "a length that blunts close encounters (default 0.05; 0 with --input)"},
    TASK_APP_TARGET_OPTION,
    {0},
};

const app app_nbody = {
    .name = "nbody",
    .summary = "gravity between all pairs of bodies, as tasks",
    TASK_APP_MEMBERS(nbody),
};
