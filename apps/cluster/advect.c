/* White and Dongarra's test case: a Gaussian pulse carried through a periodic cube. */
#include "common.h"

#include <yoke/cluster_codelets.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_SIZE = 50000,
    FLOP_PER_POINT = 53
};
/* The pulse, its exact course and the scheme are all products of one factor per axis. So three
 * lines describe a whole field, and no field need come to the host to be filled or checked. */
enum {
    INITIAL,
    EXACT,
    DISCRETE, /* what the scheme must give */
    PROFILES
};
static const double pulse_width = 0.08;

typedef struct advect {
    int64_t size, steps;
    double courant[3];
    double *lines[PROFILES]; /* 3 by size */
    yk_runtime *runtime;
    yk_array *profiles[PROFILES];
    yk_array *u, *next, *squares, *largest;
} advect;

static yk_status read_courant(const app_settings *settings, double courant[3])
{
    const char *text = app_settings_text(settings, "courant"), *rest = text;
    for (int axis = 0; text != NULL && axis < 3; axis++) {
        char *end = NULL;
        courant[axis] = strtod(rest, &end);
        if (end == rest || *end != (axis < 2 ? ',' : '\0') || !(fabs(courant[axis]) <= 1))
            return yk_fail(YK_ERROR_ARGUMENT,
                           "--courant is '%s'; it takes X,Y,Z, each from -1 to 1, beyond which the "
                           "scheme is unstable",
                           text);
        rest = end + 1;
    }
    return YK_OK;
}

static void fill_pulse(const advect *a, int64_t steps, double *lines)
{
    for (int axis = 0; axis < 3; axis++)
        for (int64_t i = 0; i < a->size; i++) {
            const double origin = ((double)i - a->courant[axis] * (double)steps) / (double)a->size;
            const double offset = (origin - floor(origin) - 0.5) / pulse_width;
            lines[axis * a->size + i] = exp(-offset * offset / 2);
        }
}

/* The serial reference: Lax-Wendroff in one dimension, in its textbook form. */
static void reference_step(double *line, int64_t size, double courant)
{
    const double first = line[0];
    double before = line[size - 1];
    for (int64_t i = 0; i < size; i++) {
        const double here = line[i], after = i + 1 < size ? line[i + 1] : first;
        line[i] = here - courant / 2 * (after - before) +
                  courant * courant / 2 * (after - 2 * here + before);
        before = here;
    }
}

static yk_status make_profiles(advect *a)
{
    for (int profile = 0; profile < PROFILES; profile++) {
        a->lines[profile] = calloc(3 * (size_t)a->size, sizeof(double));
        if (a->lines[profile] == NULL)
            return yk_fail(YK_ERROR_MEMORY, "no memory for advect's profiles");
        fill_pulse(a, profile == EXACT ? a->steps : 0, a->lines[profile]);
    }
    for (int axis = 0; axis < 3; axis++)
        for (int64_t step = 0; step < a->steps; step++)
            reference_step(a->lines[DISCRETE] + axis * a->size, a->size, a->courant[axis]);
    return YK_OK;
}

static double point_count(const advect *a)
{
    return pow((double)a->size, 3);
}

static yk_status configure(void *state, const app_settings *settings)
{
    advect *a = state;
    *a = (advect){.size = 128, .courant = {1, 0.5, 0.25}};
    YK_TRY(app_settings_integer(settings, "size", 1, MAX_SIZE, &a->size));
    a->steps = a->size;
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &a->steps));
    YK_TRY(read_courant(settings, a->courant));
    YK_TRY(app_require_memory("advect", 2 * point_count(a) * sizeof(double)));
    return make_profiles(a);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    advect *a = state;
    for (int profile = 0; profile < PROFILES; profile++)
        YK_TRY(app_array_wrap_input(runtime, &a->profiles[profile], "profiles", a->lines[profile],
                                    YK_F64, YK_SHAPE(3, a->size)));
    YK_TRY(app_cube_create(runtime, &a->u, "u", a->size));
    YK_TRY(app_cube_create(runtime, &a->next, "next", a->size));
    for (int axis = 0; axis < 3; axis++) {
        YK_TRY(yk_array_set_periodic(a->u, axis));
        YK_TRY(yk_array_set_periodic(a->next, axis));
    }
    YK_TRY(app_scalars_create(runtime, (yk_array * *[]){&a->squares, &a->largest, NULL}));
    YK_TRY(app_prepare_kernels(runtime, yk_advect_kernel));
    a->runtime = runtime;
    /* Filling `next` too keeps its page faults out of the timed phase. */
    YK_TRY(yk_product_fill(runtime, a->profiles[INITIAL], a->next));
    return yk_product_fill(runtime, a->profiles[INITIAL], a->u);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    advect *a = state;
    for (int64_t step = 0; step < a->steps; step++) {
        YK_TRY(yk_advect_step(runtime, a->courant, a->u, a->next));
        yk_array *newest = a->next;
        a->next = a->u;
        a->u = newest;
    }
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const advect *)state)->largest;
}

static yk_status compare_with(const advect *a, int profile, double *rms, double *largest)
{
    YK_TRY(yk_product_compare(a->runtime, a->profiles[profile], a->u, a->squares, a->largest));
    YK_TRY(yk_scalar_get(a->squares, rms));
    *rms = sqrt(*rms / point_count(a));
    return yk_scalar_get(a->largest, largest);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const advect *a = state;
    double rms = 0, largest = 0;
    YK_TRY(compare_with(a, EXACT, &rms, &largest));
    YK_TRY(app_result_set_real(result, "rms_error", rms));
    YK_TRY(app_result_set_real(result, "max_error", largest));
    return app_result_set_real(result, "gflops",
                               FLOP_PER_POINT * point_count(a) * (double)a->steps / seconds / 1e9);
}

static yk_status verify(void *state)
{
    const advect *a = state;
    double rms = 0, largest = 0;
    YK_TRY(compare_with(a, DISCRETE, &rms, &largest));
    if (!app_is_close(largest, 0, 20 * DBL_EPSILON * (double)a->steps))
        return app_mismatch(largest, 0, "the largest difference from the serial lines' product");
    return YK_OK;
}

static void release(void *state)
{
    for (int profile = 0; profile < PROFILES; profile++)
        free(((advect *)state)->lines[profile]);
}

static const app_option options[] = {
    {"size", "N", "points along each side (default 128)"},
    {"steps", "N", "time steps (default: the size)"},
    {"courant", "X,Y,Z", "cells travelled in a step, each from -1 to 1 (default 1,0.5,0.25)"},
    {0},
};

const app app_advect = {
    .name = "advect",
    .summary = "linear advection in a periodic cube: a 27-point stencil",
    .options = options,
    .state_size = sizeof(advect),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
