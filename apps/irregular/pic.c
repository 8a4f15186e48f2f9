/* Langmuir waves in a warm plasma, by electromagnetic particle in cell. */
#include "common.h"
#include "irregular/pic_diagnostics.h"
#include "irregular/pic_method.h"

#include <float.h>

enum {
    LEAST_SIDE = 4,
    HALF_PERIOD = 25, /* in steps; over fewer, noise hides the frequency */
    MAX_PER_CELL = 1000000,
    /* Sorting needs a second copy of the particles. */
    BYTES_PER_PARTICLE = 2 * (sizeof(pic_particle) + 5 * sizeof(int32_t)),
    BYTES_PER_CELL = 10 * sizeof(double)
};

typedef struct pic {
    int64_t steps, sort_period;
    pic_plasma plasma;
    pic_diagnostics diagnostics;
} pic;

static yk_status configure(void *state, const app_settings *settings)
{
    pic *p = state;
    *p = (pic){.steps = 100, .sort_period = 20, .plasma = {.side = {32, 32, 32}, .per_cell = 16}};
    const int64_t *side = p->plasma.side;
    YK_TRY(app_settings_box(settings, "size", LEAST_SIDE, INT32_MAX, p->plasma.side));
    YK_TRY(app_settings_integer(settings, "particles", 1, MAX_PER_CELL, &p->plasma.per_cell));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &p->steps));
    YK_TRY(app_settings_integer(settings, "sort-every", 0, APP_MAX_STEPS, &p->sort_period));
    const double cells = (double)side[0] * (double)side[1] * (double)side[2];
    if (cells > INT32_MAX)
        return yk_fail(YK_ERROR_ARGUMENT, "--size gives %.3g cells, and pic takes up to %d", cells,
                       INT32_MAX);
    return app_require_memory(
        "pic", cells * (BYTES_PER_CELL + (double)p->plasma.per_cell * BYTES_PER_PARTICLE));
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    pic *p = state;
    YK_TRY(pic_create(&p->plasma, runtime));
    YK_TRY(pic_diagnostics_create(&p->diagnostics, &p->plasma));
    return p->sort_period > 0 ? pic_sort(&p->plasma) : YK_OK;
}

static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    const pic *p = state;
    for (int64_t step = 0; step < p->steps; step++) {
        if (p->sort_period > 0 && step > 0 && step % p->sort_period == 0)
            YK_TRY(pic_sort(&p->plasma));
        YK_TRY(pic_push(&p->plasma));
        YK_TRY(pic_deposit(&p->plasma));
        YK_TRY(pic_advance_fields(&p->plasma));
        YK_TRY(pic_probe(&p->diagnostics, step));
    }
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const pic *)state)->diagnostics.amplitudes[0];
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const pic *p = state;
    const double updates = (double)pic_particle_count(&p->plasma) * (double)p->steps;
    double frequency = 0;
    pic_totals totals;
    YK_TRY(pic_measure_frequency(&p->diagnostics, p->steps, 0, &frequency));
    YK_TRY(pic_measure_totals(&p->diagnostics, &totals));
    YK_TRY(app_result_set_real(result, "frequency", frequency / PIC_PLASMA_FREQUENCY));
    YK_TRY(app_result_set_real(result, "gauss_error", totals.gauss_error));
    YK_TRY(app_result_set_real(result, "kinetic_energy", totals.kinetic_energy));
    YK_TRY(app_result_set_real(result, "field_energy", totals.field_energy));
    return app_result_set_real(result, "ns_per_update", 1e9 * seconds / updates);
}

/* ---- The checks ---- */

/* Bohm and Gross's relation, with the electrons' relativistic mass. The deposit and the gather
 * smooth a wave by three factors of sinc(k / 2), and leapfrog steps make it a little faster. */
static double langmuir_frequency(double k)
{
    const double variance = PIC_THERMAL_SPEED * PIC_THERMAL_SPEED;
    const double mass = 1 + 2.5 * (variance + PIC_WAVE_SPEED * PIC_WAVE_SPEED / 4);
    const double square =
        pow(PIC_PLASMA_FREQUENCY, 2) * pow(sin(k / 2) / (k / 2), 3) / mass + 3 * k * k * variance;
    return 2 / PIC_DT * asin(sqrt(square) * PIC_DT / 2);
}

static yk_status verify_frequency(const pic *p, int axis)
{
    const double k = 2 * M_PI / (double)p->plasma.side[axis], expected = langmuir_frequency(k);
    /* The theory is for long waves and many particles. */
    const double tolerance = 0.002 + k * k / 16 + 0.01 / (double)p->plasma.per_cell +
                             0.5 / sqrt((double)pic_particle_count(&p->plasma));
    double frequency = 0;
    YK_TRY(pic_measure_frequency(&p->diagnostics, p->steps, axis, &frequency));
    if (!app_is_close(frequency, expected, tolerance * expected))
        return app_mismatch(frequency, expected, "the frequency of the wave along %c", "xyz"[axis]);
    return YK_OK;
}

/* A position rounds by its size, and the errors of the steps add up at random. */
static yk_status verify_charge(const pic *p)
{
    const int64_t *side = p->plasma.side;
    const double rounding = DBL_EPSILON * (double)(side[0] + side[1] + side[2] + 100);
    pic_totals totals;
    YK_TRY(pic_measure_totals(&p->diagnostics, &totals));
    if (!app_is_close(totals.gauss_error, 0, 10 * rounding * sqrt((double)p->steps + 10)))
        return app_mismatch(totals.gauss_error, 0, "the largest error in Gauss's law");
    return YK_OK;
}

static yk_status verify(void *state)
{
    const pic *p = state;
    YK_TRY(verify_charge(p));
    for (int axis = 0; axis < 3 && p->steps >= HALF_PERIOD; axis++)
        YK_TRY(verify_frequency(p, axis));
    return YK_OK;
}

static const app_option options[] = {
    {"size", "N|AxBxC", "cells along each side (default 32)"},
    {"particles", "N", "electrons in each cell (default 16)"},
    {"steps", "N", "time steps; a plasma period has 50 (default 100)"},
    {"sort-every", "N", "steps between sorts of the particles, or 0 for none (default 20)"},
    {0},
};

const app app_pic = {
    .name = "pic",
    .summary = "a plasma by electromagnetic particle in cell: indexed gathers and atomic deposits",
    .options = options,
    .state_size = sizeof(pic),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
