/* The numerics of DSTAR on a problem with a known answer: eight plane waves in a uniform flow. */
#include "common.h"

#include <yoke/cluster_codelets.h>

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    FIELDS = 8,
    ARRAYS_PER_FIELD = 5,
    MAX_SIZE = 50000,
    /* By convention 10 for each derivative, and 9 for the update. */
    FLOP_PER_POINT_AND_STAGE = 39
};
static const double velocity[3] = {1, 0.5, 0.25};

typedef struct dstar {
    int64_t size, steps;
    bool periodic;
    double spacing, dt;
    double *factors;
    yk_runtime *runtime;
    yk_array *scheme, *largest;
    yk_dstar_field fields[FIELDS];
} dstar;

static double point_count(const dstar *d)
{
    return pow((double)d->size, 3);
}

static int64_t cell_count(const dstar *d)
{
    return d->periodic ? d->size : d->size - 1;
}

static yk_status configure(void *state, const app_settings *settings)
{
    dstar *d = state;
    int boundary = 0;
    d->size = 48;
    YK_TRY(app_settings_integer(settings, "size", 5, MAX_SIZE, &d->size));
    YK_TRY(app_settings_choice(settings, "boundary", (const char *[]){"periodic", "closure", NULL},
                               &boundary));
    d->periodic = boundary == 0;
    d->steps = cell_count(d);
    d->spacing = 1 / (double)cell_count(d);
    d->dt = d->spacing / 4;
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &d->steps));
    YK_TRY(
        app_require_memory("dstar", FIELDS * ARRAYS_PER_FIELD * point_count(d) * sizeof(double)));

    d->factors = calloc((size_t)d->size, YK_COMPACT_COLUMNS * sizeof(double));
    if (d->factors == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for dstar's scheme");
    return yk_compact_factorise(d->size, d->spacing, d->periodic, d->factors);
}

/* ---- The exact solution ---- */

static double wavenumber(int field, int axis)
{
    const int periods[3] = {1, 1 + field % 2, 1 + field / 2 % 2};
    return 2 * M_PI * periods[axis];
}

static double frequency(int field)
{
    double total = 0;
    for (int axis = 0; axis < 3; axis++)
        total += velocity[axis] * wavenumber(field, axis);
    return total;
}

static yk_wave exact_wave(const dstar *d, int field, double time)
{
    yk_wave wave = {.amplitude = 1, .phase = field * M_PI / 8 - frequency(field) * time};
    for (int axis = 0; axis < 3; axis++)
        wave.radians[axis] = wavenumber(field, axis) * d->spacing;
    return wave;
}

static yk_wave exact_rate(const dstar *d, int field, double time)
{
    yk_wave wave = exact_wave(d, field, time);
    wave.amplitude = -frequency(field);
    wave.phase += M_PI / 2;
    return wave;
}

/* ---- The run ---- */

/* The lines are solved whole and wrap by index, so no array has a periodic axis: nothing is read
 * past an end. */
static yk_status create_field(dstar *d, int index)
{
    yk_dstar_field *field = &d->fields[index];
    const yk_wave initial = exact_wave(d, index, 0);
    YK_TRY(app_cube_create(d->runtime, &field->value, "field", d->size));
    YK_TRY(app_cube_create(d->runtime, &field->increment, "increment", d->size));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(app_cube_create(d->runtime, &field->slope[axis], "slope", d->size));
    return yk_wave_fill(d->runtime, &initial, field->value);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    dstar *d = state;
    d->runtime = runtime;
    YK_TRY(app_prepare_kernels(runtime, yk_dstar_kernel));
    YK_TRY(app_array_wrap_input(runtime, &d->scheme, "scheme", d->factors, YK_F64,
                                YK_SHAPE(d->size, YK_COMPACT_COLUMNS)));
    for (int index = 0; index < FIELDS; index++)
        YK_TRY(create_field(d, index));
    return yk_scalar_create(runtime, &d->largest, YK_F64);
}

static yk_status advance_field(const dstar *d, int index, int64_t step, int stage)
{
    const yk_dstar_field *field = &d->fields[index];
    const yk_wave inflow = exact_rate(d, index, ((double)step + yk_rk3_stage_time(stage)) * d->dt);
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(
            yk_compact_derivative(d->runtime, d->scheme, axis, field->value, field->slope[axis]));
    return yk_dstar_update(d->runtime, stage, d->dt, velocity, d->periodic ? NULL : &inflow, field);
}

/* The fields share no array that is written, so one can travel while another is computed. */
static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    const dstar *d = state;
    for (int64_t step = 0; step < d->steps; step++)
        for (int stage = 0; stage < YK_RK3_STAGES; stage++)
            for (int index = 0; index < FIELDS; index++)
                YK_TRY(advance_field(d, index, step, stage));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const dstar *)state)->largest;
}

static yk_wave final_exact_wave(const dstar *d, int field)
{
    return exact_wave(d, field, (double)d->steps * d->dt);
}

static yk_status compare_with(const dstar *d, yk_wave (*wave_of)(const dstar *, int field),
                              double *largest)
{
    *largest = 0;
    YK_TRY(yk_scalar_set(d->largest, largest));
    for (int index = 0; index < FIELDS; index++) {
        const yk_wave wave = wave_of(d, index);
        YK_TRY(yk_wave_compare(d->runtime, &wave, d->fields[index].value, d->largest));
    }
    return yk_scalar_get(d->largest, largest);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const dstar *d = state;
    const double step_flop = FLOP_PER_POINT_AND_STAGE * YK_RK3_STAGES * FIELDS * point_count(d);
    double error = 0;
    YK_TRY(compare_with(d, final_exact_wave, &error));
    YK_TRY(app_result_set_real(result, "max_error", error));
    return app_result_set_real(result, "gflops", step_flop * (double)d->steps / seconds / 1e9);
}

/* ---- The checks ---- */

/* On a periodic grid a wave stays a wave, and Fourier analysis gives what the scheme makes of it: a
 * derivative multiplies it by Lele's modified wavenumber, and any three-stage scheme of third order
 * by the first four terms of an exponential. */
static yk_wave final_discrete_wave(const dstar *d, int field)
{
    yk_wave wave = exact_wave(d, field, 0);
    double turn = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double angle = wave.radians[axis];
        turn += velocity[axis] * d->dt / d->spacing * (14 * sin(angle) / 9 + sin(2 * angle) / 18) /
                (1 + 2 * cos(angle) / 3);
    }
    const double complex z = -I * turn, growth = 1 + z + z * z / 2 + z * z * z / 6;
    wave.amplitude = pow(cabs(growth), (double)d->steps);
    wave.phase += carg(growth) * (double)d->steps;
    return wave;
}

static yk_status verify_periodic(const dstar *d)
{
    double difference = 0;
    YK_TRY(compare_with(d, final_discrete_wave, &difference));
    if (!app_is_close(difference, 0, 100 * DBL_EPSILON * (double)(d->steps + 10)))
        return app_mismatch(difference, 0, "the largest difference from the Fourier solution");
    return YK_OK;
}

/* Closures leave no closed form. An independent implementation gave the known errors, and the bound
 * is twice the trend of long runs: of fourth order in space, and of third in time. */
static yk_status verify_closure(const dstar *d)
{
    static const struct {
        int64_t size;
        double error;
    } known[] = {{17, 6.523237e-2}, {33, 5.510413e-3}, {65, 3.723600e-4}};
    double error = 0;
    YK_TRY(compare_with(d, final_exact_wave, &error));
    for (size_t index = 0; index < sizeof known / sizeof *known; index++)
        if (d->size == known[index].size && d->steps == cell_count(d) &&
            !app_is_close(error, known[index].error, 1e-5 * known[index].error))
            return app_mismatch(error, known[index].error, "against the known value, max_error");
    if (!app_is_close(error, 0, 25000 * pow(d->spacing, 4) + 160 * pow(d->spacing, 3)))
        return app_mismatch(error, 0, "beyond what the scheme's order allows, max_error");
    return YK_OK;
}

static yk_status verify(void *state)
{
    const dstar *d = state;
    return d->periodic ? verify_periodic(d) : verify_closure(d);
}

static void release(void *state)
{
    free(((dstar *)state)->factors);
}

static const app_option options[] = {
    {"size", "N", "points along each side (default 48)"},
    {"steps", "N", "time steps of a quarter cell each (default: up to the time 1/4)"},
    {"boundary", "periodic|closure",
     "cyclic lines, or inflow and one-sided ends (default periodic)"},
    {0},
};

const app app_dstar = {
    .name = "dstar",
    .summary = "eight fields under compact sixth-order derivatives: line solves along every axis",
    .options = options,
    .state_size = sizeof(dstar),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
