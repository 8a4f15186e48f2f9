/* Xue and Roy's buoyancy-driven cavity: air in a cube between a hot wall and a cold one. */
#include "common.h"
#include "io/vtk.h"

#include <yoke/cluster_codelets.h>

#include <inttypes.h>
#include <math.h>

enum {
    MAX_SIZE = 50000,
    ARRAYS = 10,
    STEPS_PER_CHECK = 100,
    MOST_STEPS_TO_CONVERGE = 1000000,
    FINE_SIZE = 65
};
static const double prandtl = 0.71;

typedef struct cavity {
    int64_t nodes;
    double rayleigh;
    int64_t most_steps, steps;
    double tolerance; /* 0 for a fixed number of steps */
    const char *path; /* of --output */
    yk_cavity_model model;

    yk_runtime *runtime;
    yk_cavity_fields now, other;
    yk_cavity_measures measures;
    yk_array *nusselt;
    double residual; /* the largest change in the last step, over dt */
} cavity;

/* The limits of diffusion, of central convection under forward Euler, and of pressure waves. */
static yk_cavity_model model_of(int64_t nodes, double rayleigh)
{
    const double h = 1 / (double)(nodes - 1), viscosity = sqrt(prandtl / rayleigh);
    const double diffusivity = viscosity / prandtl;
    const double limit = fmin(h * h / (6 * diffusivity), fmin(viscosity / 0.1, h / 0.6));
    return (yk_cavity_model){viscosity, diffusivity, 0.8 * limit};
}

static double default_tolerance(const cavity *c)
{
    return c->nodes < FINE_SIZE ? 1e-6 : 1e-5;
}

static yk_status configure(void *state, const app_settings *settings)
{
    cavity *c = state;
    *c = (cavity){.nodes = 33, .rayleigh = 1e5, .most_steps = MOST_STEPS_TO_CONVERGE};
    if (yk_is_simulated())
        c->most_steps = APP_SIMULATED_STEPS;
    YK_TRY(app_settings_integer(settings, "size", 5, MAX_SIZE, &c->nodes));
    YK_TRY(app_settings_real(settings, "rayleigh", 1, 1e9, &c->rayleigh));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &c->most_steps));
    c->tolerance = app_settings_text(settings, "steps") == NULL ? default_tolerance(c) : 0;
    YK_TRY(app_settings_real(settings, "tolerance", 1e-12, 1, &c->tolerance));
    c->model = model_of(c->nodes, c->rayleigh);
    c->path = app_settings_text(settings, "output");
    YK_TRY(io_vtk_check_path(c->path));
    return app_require_memory("cavity", ARRAYS * pow((double)c->nodes + 2, 3) * sizeof(double));
}

static yk_status create_fields(const cavity *c, yk_cavity_fields *fields)
{
    static const char *const names[] = {"u", "v", "w"};
    const int64_t side = c->nodes + 2;
    YK_TRY(app_cube_create(c->runtime, &fields->pressure, "pressure", side));
    YK_TRY(app_cube_create(c->runtime, &fields->temperature, "temperature", side));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(app_cube_create(c->runtime, &fields->velocity[axis], names[axis], side));
    return yk_cavity_start(c->runtime, fields);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    cavity *c = state;
    yk_cavity_measures *m = &c->measures;
    yk_array **scalars[] = {&c->nusselt,  &m->change,   &m->speed[0], &m->speed[1], &m->speed[2],
                            &m->total[0], &m->total[1], &m->total[2], &m->total[3], NULL};
    c->runtime = runtime;
    YK_TRY(app_scalars_create(runtime, scalars));
    YK_TRY(app_prepare_kernels(runtime, yk_cavity_kernel));
    YK_TRY(create_fields(c, &c->now));
    return create_fields(c, &c->other);
}

static yk_status take_step(cavity *c)
{
    YK_TRY(yk_cavity_step(c->runtime, &c->model, &c->now, &c->other));
    const yk_cavity_fields newest = c->other;
    c->other = c->now;
    c->now = newest;
    c->steps++;
    return YK_OK;
}

static yk_status measure_residual(cavity *c)
{
    YK_TRY(yk_cavity_measure(c->runtime, &c->other, &c->now, &c->measures));
    YK_TRY(yk_scalar_get(c->measures.change, &c->residual));
    c->residual /= c->model.dt;
    if (!isfinite(c->residual))
        return yk_fail(YK_ERROR_ARGUMENT,
                       "the flow blew up within %" PRId64
                       " steps; raise --size or lower --rayleigh",
                       c->steps);
    return YK_OK;
}

static yk_status run_to_convergence(cavity *c)
{
    do {
        do
            YK_TRY(take_step(c));
        while (c->steps % STEPS_PER_CHECK != 0 && c->steps < c->most_steps);
        YK_TRY(measure_residual(c));
    } while (c->residual >= c->tolerance && c->steps < c->most_steps);
    if (c->residual >= c->tolerance)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "the residual is still %.3g after %" PRId64 " steps; the flow may have no "
                       "steady state, so give --steps without --tolerance",
                       c->residual, c->steps);
    return YK_OK;
}

static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    cavity *c = state;
    c->steps = 0;
    if (c->tolerance > 0 && !yk_is_simulated())
        return run_to_convergence(c);
    while (c->steps < c->most_steps)
        YK_TRY(take_step(c));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const cavity *)state)->measures.change;
}

/* ---- The VTK file ---- */

static double value_at(const yk_view *view, int64_t z, int64_t y, int64_t x)
{
    return APP_ELEMENTS(const double, *view)[z * view->stride[0] + y * view->stride[1] + x];
}

/* Only differences of pressure matter, so it is given relative to the centre. */
static yk_status get_centre_pressure(const cavity *c, double *pressure)
{
    const int64_t centre = c->nodes / 2 + 1;
    const yk_box node = YK_BOX({centre, centre + 1}, {centre, centre + 1}, {centre, centre + 1});
    yk_view view;
    YK_TRY(yk_array_acquire(c->now.pressure, &node, YK_IN, &view));
    *pressure = value_at(&view, centre, centre, centre);
    return yk_array_release(c->now.pressure, &view);
}

static yk_status write_plane(const cavity *c, io_vtk *vtk, yk_array *const *components, int count,
                             double zero, int64_t z)
{
    const yk_box plane = YK_BOX({z, z + 1}, {1, c->nodes + 1}, {1, c->nodes + 1});
    yk_view views[3];
    for (int index = 0; index < count; index++)
        YK_TRY(yk_array_acquire(components[index], &plane, YK_IN, &views[index]));
    for (int64_t y = 1; y <= c->nodes; y++)
        for (int64_t x = 1; x <= c->nodes; x++)
            for (int index = 0; index < count; index++)
                io_vtk_put(vtk, value_at(&views[index], z, y, x) - zero);
    for (int index = 0; index < count; index++)
        YK_TRY(yk_array_release(components[index], &views[index]));
    return YK_OK;
}

/* Plane by plane, so that no process ever holds a whole field. */
static yk_status write_field(const cavity *c, io_vtk *vtk, const char *name,
                             yk_array *const *components, int count, double zero)
{
    io_vtk_start_field(vtk, name, count);
    for (int64_t z = 1; z <= c->nodes; z++)
        YK_TRY(write_plane(c, vtk, components, count, zero, z));
    return YK_OK;
}

static yk_status write_fields(const cavity *c, io_vtk *vtk)
{
    double centre_pressure = 0;
    YK_TRY(get_centre_pressure(c, &centre_pressure));
    YK_TRY(write_field(c, vtk, "temperature", &c->now.temperature, 1, 0));
    YK_TRY(write_field(c, vtk, "pressure", &c->now.pressure, 1, centre_pressure));
    return write_field(c, vtk, "velocity", c->now.velocity, 3, 0);
}

static yk_status write_file(const cavity *c)
{
    /* Every rank takes part in gathering the planes, and the first writes them. */
    io_vtk vtk = io_vtk_open(yk_rank(c->runtime) == 0 ? c->path : NULL,
                             "Buoyancy-driven cavity, from Yoke", c->nodes);
    return io_vtk_close(&vtk, write_fields(c, &vtk));
}

/* ---- The results ---- */

static yk_status get_nusselt(const cavity *c, bool hot, double *nusselt)
{
    YK_TRY(yk_cavity_nusselt(c->runtime, &c->now, hot, c->nusselt));
    return yk_scalar_get(c->nusselt, nusselt);
}

static yk_status finish(cavity *c, double *nusselt)
{
    YK_TRY(measure_residual(c));
    YK_TRY(yk_cavity_fill_walls(c->runtime, &c->now));
    return get_nusselt(c, true, nusselt);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    static const char *const speed_keys[] = {"max_u", "max_v", "max_w"};
    cavity *c = state;
    double nusselt = 0, speed = 0;
    YK_TRY(finish(c, &nusselt));
    YK_TRY(app_result_set_real(result, "nusselt", nusselt));
    YK_TRY(app_result_set_real(result, "ssspnt",
                               1e-6 * pow((double)c->nodes, 3) * (double)c->steps / seconds));
    YK_TRY(app_result_set(result, "steps", json_integer(c->steps)));
    YK_TRY(app_result_set_real(result, "residual", c->residual));
    for (int axis = 0; axis < 3; axis++) {
        YK_TRY(yk_scalar_get(c->measures.speed[axis], &speed));
        YK_TRY(app_result_set_real(result, speed_keys[axis], speed));
    }
    return c->path != NULL ? write_file(c) : YK_OK;
}

/* ---- The checks ---- */

/* Turning the cube half round its y axis swaps hot and cold, and mirroring y changes nothing. So at
 * every step as much heat leaves as enters, and the velocities and the temperature each sum to 0.
 */
static yk_status check_symmetry(const cavity *c, double nusselt)
{
    static const char *const names[] = {"u", "v", "w", "the temperature"};
    double cold = 0, total = 0;
    YK_TRY(get_nusselt(c, false, &cold));
    if (!app_is_close(cold, nusselt, 1e-9 * fabs(nusselt)))
        return app_mismatch(cold, nusselt, "the cold wall's Nusselt number");
    for (int index = 0; index < 4; index++) {
        YK_TRY(yk_scalar_get(c->measures.total[index], &total));
        const double mean = total / pow((double)c->nodes, 3);
        if (!app_is_close(mean, 0, 1e-11))
            return app_mismatch(mean, 0, "the mean of %s", names[index]);
    }
    return YK_OK;
}

/* The steady flows of Tric, Labrosse and Betrouni, and how near this scheme comes to them with 33
 * and with 65 nodes. */
static yk_status compare_with_published(const cavity *c, double nusselt)
{
    static const struct {
        double rayleigh, nusselt, coarse, fine;
    } known[] = {
        {1e3, 1.070, 0.005, 0.003}, {1e4, 2.0542, 0.02, 0.006}, {1e5, 4.3371, 0.04, 0.015}};
    if (c->nodes < 33 || c->residual >= default_tolerance(c))
        return YK_OK;
    for (size_t index = 0; index < sizeof known / sizeof *known; index++) {
        const double allowed = c->nodes < FINE_SIZE ? known[index].coarse : known[index].fine;
        if (c->rayleigh == known[index].rayleigh &&
            !app_is_close(nusselt, known[index].nusselt, allowed * known[index].nusselt))
            return app_mismatch(nusselt, known[index].nusselt,
                                "against the published value, the Nusselt number");
    }
    return YK_OK;
}

static yk_status verify(void *state)
{
    /* From an independent implementation of the same scheme. */
    static const double short_run_nusselt = 2.2157441610;
    cavity *c = state;
    double nusselt = 0;
    YK_TRY(finish(c, &nusselt));
    YK_TRY(check_symmetry(c, nusselt));
    if (c->nodes == 17 && c->rayleigh == 1e4 && c->steps == 200 &&
        !app_is_close(nusselt, short_run_nusselt, 1e-9 * short_run_nusselt))
        return app_mismatch(nusselt, short_run_nusselt,
                            "against the known value, the Nusselt number");
    return compare_with_published(c, nusselt);
}

static const app_option options[] = {
    {"size", "N", "nodes along each side (default 33)"},
    {"rayleigh", "RA", "the Rayleigh number (default 1e5)"},
    {"steps", "N", "time steps (default: until the flow is steady)"},
    {"tolerance", "T", "steady means changing slower than this (default 1e-6; 1e-5 from size 65)"},
    {"output", "FILE", "a .vtk file for the temperature, pressure and velocity"},
    {0},
};

const app app_cavity = {
    .name = "cavity",
    .summary = "natural convection in a heated cube: five fields, with halos of two widths",
    .options = options,
    .state_size = sizeof(cavity),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
