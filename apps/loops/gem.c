/* GEM: the electrostatic potential at every vertex of a molecule's surface, in a single pass. */
#include "common.h"
#include "io/molecule.h"

#include <yoke/codelets.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_COUNT = 1000000000,
    /* The reference is scalar code. Beyond so many pairs it checks a sample of the vertices, which
     * still has some from each iteration of the loop. */
    MOST_CHECKED_PAIRS = 100000000,
    WIDEST_CHECK_STRIDE = 31
};

typedef struct gem {
    io_source pqr, vert; /* without paths, the molecule is generated */
    io_rows atoms, vertices;
    yk_gem_model model;
    int64_t steps;
    yk_array *atom_array, *vertex_array, *potentials;
} gem;

static const double *atom_at(const gem *g, int64_t index)
{
    return g->atoms.values + index * IO_ATOM_COLUMNS;
}

/* ---- The molecule ---- */

/* Points spread evenly over the unit sphere, on a spiral that turns by the golden angle. */
static void spiral_point(int64_t index, int64_t count, double *point)
{
    const double angle = (double)index * M_PI * (3 - sqrt(5));
    point[2] = 1 - (double)(2 * index + 1) / (double)count;
    point[0] = sqrt(1 - point[2] * point[2]) * cos(angle);
    point[1] = sqrt(1 - point[2] * point[2]) * sin(angle);
}

/* Random charges in a ball about as dense as a protein, and vertices on a sphere around it. */
static void fill_molecule(gem *g)
{
    enum {
        DEPTH,
        CHARGE,
        RADIUS
    };
    const double ball = 1.3 * cbrt((double)g->atoms.count);
    for (int64_t index = 0; index < g->atoms.count; index++) {
        double *atom = g->atoms.values + index * IO_ATOM_COLUMNS;
        spiral_point(index, g->atoms.count, atom);
        for (int axis = 0; axis < 3; axis++)
            atom[axis] *= ball * cbrt((app_random(DEPTH, index) + 1.0) / 2);
        atom[IO_ATOM_CHARGE] = 0.5 * app_random(CHARGE, index);
        atom[IO_ATOM_RADIUS] = 1.5 + 0.4 * app_random(RADIUS, index);
    }
    for (int64_t index = 0; index < g->vertices.count; index++) {
        double *vertex = g->vertices.values + index * IO_VERTEX_COLUMNS;
        spiral_point(index, g->vertices.count, vertex + IO_VERTEX_NORMAL);
        for (int axis = 0; axis < 3; axis++)
            vertex[axis] = (ball + 2) * vertex[IO_VERTEX_NORMAL + axis];
    }
}

static yk_status generate_molecule(gem *g, const app_settings *settings)
{
    g->vertices.count = 258800;
    g->atoms.count = 3200;
    YK_TRY(app_settings_integer(settings, "size", 1, MAX_COUNT, &g->vertices.count));
    YK_TRY(app_settings_integer(settings, "atoms", 1, MAX_COUNT, &g->atoms.count));
    const int64_t numbers =
        g->vertices.count * (IO_VERTEX_COLUMNS + 1) + g->atoms.count * IO_ATOM_COLUMNS;
    YK_TRY(app_require_memory("gem", (double)numbers * sizeof(double)));
    g->atoms.values = calloc((size_t)g->atoms.count, IO_ATOM_COLUMNS * sizeof(double));
    g->vertices.values = calloc((size_t)g->vertices.count, IO_VERTEX_COLUMNS * sizeof(double));
    if (g->atoms.values == NULL || g->vertices.values == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for gem's molecule");
    fill_molecule(g);
    return YK_OK;
}

static yk_status add_input(gem *g, const char *path)
{
    const char *dot = strrchr(path, '.'), *extension = dot != NULL ? dot : "";
    const bool is_pqr = strcasecmp(extension, ".pqr") == 0;
    if (!is_pqr && strcasecmp(extension, ".vert") != 0)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: the name should end in .pqr or .vert", path);
    io_source *source = is_pqr ? &g->pqr : &g->vert;
    if (source->path != NULL)
        return yk_fail(YK_ERROR_ARGUMENT, "--input names two %s files", extension);
    *source = (io_source){path, stderr};
    return YK_OK;
}

static yk_status read_molecule(gem *g, const app_settings *settings)
{
    YK_TRY(app_settings_refuse(settings, (const char *[]){"size", "atoms", NULL},
                               "is for a generated molecule, and cannot go with --input"));
    for (int index = 0; index < settings->count; index++)
        if (strcmp(settings->items[index].name, "input") == 0)
            YK_TRY(add_input(g, settings->items[index].value));
    if (g->pqr.path == NULL || g->vert.path == NULL)
        return yk_fail(YK_ERROR_ARGUMENT, "gem needs a second --input: %s",
                       g->pqr.path == NULL ? "the atoms, as a .pqr file"
                                           : "the surface, as a .vert file from MSMS");
    YK_TRY(io_read_pqr(&g->pqr, &g->atoms));
    return io_read_vert(&g->vert, &g->vertices);
}

/* An atom counts as a solid ball whose mass is its radius cubed. Returns the total mass. */
static double find_centre(const gem *g, double centre[3])
{
    double total = 0, moment[3] = {0};
    for (int64_t index = 0; index < g->atoms.count; index++) {
        const double *atom = atom_at(g, index), mass = pow(atom[IO_ATOM_RADIUS], 3);
        total += mass;
        for (int axis = 0; axis < 3; axis++)
            moment[axis] += mass * atom[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        centre[axis] = moment[axis] / total;
    return total;
}

static void add_inertia(const double *atom, const double centre[3], double inertia[3][3])
{
    const double radius = atom[IO_ATOM_RADIUS], mass = pow(radius, 3);
    const double arm[3] = {atom[0] - centre[0], atom[1] - centre[1], atom[2] - centre[2]};
    const double square = arm[0] * arm[0] + arm[1] * arm[1] + arm[2] * arm[2];
    for (int row = 0; row < 3; row++) {
        inertia[row][row] += mass * (square + 0.4 * radius * radius);
        for (int column = 0; column < 3; column++)
            inertia[row][column] -= mass * arm[row] * arm[column];
    }
}

/* The radius of the ball that has the molecule's mass, and the determinant of its inertia. */
static double electrostatic_size(const gem *g)
{
    double centre[3], inertia[3][3] = {{0}}, determinant = 0;
    const double mass = find_centre(g, centre);
    for (int64_t index = 0; index < g->atoms.count; index++)
        add_inertia(atom_at(g, index), centre, inertia);
    for (int column = 0; column < 3; column++) {
        const int next = (column + 1) % 3, last = (column + 2) % 3;
        determinant += inertia[0][column] *
                       (inertia[1][next] * inertia[2][last] - inertia[1][last] * inertia[2][next]);
    }
    return sqrt(2.5 / mass) * pow(determinant, 1.0 / 6);
}

static yk_status configure(void *state, const app_settings *settings)
{
    gem *g = state;
    double salt = 0;
    *g =
        (gem){.steps = 1, .model = {.inner_dielectric = 1, .outer_dielectric = 80, .ion_layer = 2}};
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &g->steps));
    YK_TRY(app_settings_real(settings, "salt", 0, 10, &salt));
    YK_TRY(app_settings_real(settings, "projection", 0, g->model.ion_layer, &g->model.projection));
    YK_TRY(app_settings_text(settings, "input") != NULL ? read_molecule(g, settings)
                                                        : generate_molecule(g, settings));
    g->model.kappa = 0.316 * sqrt(salt);
    g->model.size = electrostatic_size(g);
    if (!isnormal(g->model.size))
        return io_fail(&g->pqr, 0,
                       "the molecule has no size: its radii are all 0, or out of scale");
    return YK_OK;
}

/* ---- The run ---- */

static yk_status set_up(void *state, yk_runtime *runtime)
{
    gem *g = state;
    YK_TRY(app_array_wrap_input(runtime, &g->atom_array, "atoms", g->atoms.values, YK_F64,
                                YK_SHAPE(g->atoms.count, IO_ATOM_COLUMNS)));
    YK_TRY(app_array_wrap_input(runtime, &g->vertex_array, "vertices", g->vertices.values, YK_F64,
                                YK_SHAPE(g->vertices.count, IO_VERTEX_COLUMNS)));
    YK_TRY(app_array_create(runtime, &g->potentials, "potentials", YK_F64,
                            YK_SHAPE(g->vertices.count)));
    return yk_kernel_prepare(runtime, yk_gem_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const gem *g = state;
    for (int64_t step = 0; step < g->steps; step++)
        YK_TRY(yk_gem(runtime, &g->model, g->atom_array, g->vertex_array, g->potentials));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const gem *)state)->potentials;
}

static yk_status report_potentials(const gem *g, const double *potentials, json_t *result)
{
    double least = INFINITY, most = -INFINITY, total = 0;
    for (int64_t index = 0; index < g->vertices.count; index++) {
        if (!isfinite(potentials[index]) && g->vert.path != NULL)
            return io_fail(&g->vert, 0,
                           "vertex %" PRId64 " has no finite potential; does it lie on an atom's "
                           "centre?",
                           index + 1);
        least = fmin(least, potentials[index]);
        most = fmax(most, potentials[index]);
        total += potentials[index];
    }
    YK_TRY(app_result_set_real(result, "min_potential", least));
    YK_TRY(app_result_set_real(result, "max_potential", most));
    return app_result_set_real(result, "mean_potential", total / (double)g->vertices.count);
}

static double pair_count(const gem *g)
{
    return (double)g->atoms.count * (double)g->vertices.count;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const gem *g = state;
    yk_view view;
    YK_TRY(yk_array_acquire(g->potentials, NULL, YK_IN, &view));
    YK_TRY(report_potentials(g, APP_ELEMENTS(double, view), result));
    YK_TRY(yk_array_release(g->potentials, &view));
    YK_TRY(app_result_set_real(result, "electrostatic_size", g->model.size));
    return app_result_set_real(result, "pairs_per_s", pair_count(g) * (double)g->steps / seconds);
}

/* ---- The serial reference: the formula term by term ---- */

static double distance_from(const double *atom, const double *vertex, double along_normal)
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double gap =
            vertex[axis] + along_normal * vertex[IO_VERTEX_NORMAL + axis] - atom[axis];
        square += gap * gap;
    }
    return sqrt(square);
}

static double reference_term(const yk_gem_model *model, const double *atom, const double *vertex)
{
    const double alpha = 0.571412, beta = model->inner_dielectric / model->outer_dielectric;
    const double kappa = model->kappa;
    const double direct = 1 / distance_from(atom, vertex, model->projection) -
                          kappa / (1 + kappa * distance_from(atom, vertex, model->ion_layer));
    const double central = 1 / (model->size + model->projection) -
                           kappa / (1 + kappa * (model->size + model->ion_layer));
    return atom[IO_ATOM_CHARGE] * ((1 + alpha) * direct - alpha * (1 - beta) * central) /
           (model->outer_dielectric * (1 + alpha * beta));
}

static yk_status check_vertex(const gem *g, int64_t index, double potential)
{
    const double *vertex = g->vertices.values + index * IO_VERTEX_COLUMNS;
    double expected = 0, magnitude = 0;
    for (int64_t atom = 0; atom < g->atoms.count; atom++) {
        const double term = reference_term(&g->model, atom_at(g, atom), vertex);
        expected += term;
        /* The term's own two parts may cancel, so its charge at the surface sets a floor. */
        magnitude += fabs(term) + fabs(atom_at(g, atom)[IO_ATOM_CHARGE]) /
                                      (g->model.outer_dielectric * g->model.size);
    }
    if (!app_is_close(potential, expected, 1e-12 * magnitude))
        return app_mismatch(potential, expected, "the potential at vertex %" PRId64, index);
    return YK_OK;
}

static yk_status verify(void *state)
{
    const gem *g = state;
    /* An odd stride meets every place within an iteration's block. */
    const int64_t stride =
        (int64_t)fmin(ceil(pair_count(g) / MOST_CHECKED_PAIRS), WIDEST_CHECK_STRIDE) | 1;
    yk_view view;
    YK_TRY(yk_array_acquire(g->potentials, NULL, YK_IN, &view));
    const double *potentials = APP_ELEMENTS(double, view);
    for (int64_t index = g->vertices.count - 1; index >= 0; index -= stride)
        YK_TRY(check_vertex(g, index, potentials[index]));
    return yk_array_release(g->potentials, &view);
}

static void release(void *state)
{
    gem *g = state;
    free(g->atoms.values);
    free(g->vertices.values);
}

static const app_option options[] = {
    {"size", "N", "vertices of the generated surface (default 258800)"},
    {"atoms", "N", "of the generated molecule (default 3200)"},
    {"steps", "N", "passes (default 1)"},
    {"input", "FILE", "given twice: the atoms as .pqr, and the surface as .vert from MSMS"},
    {"salt", "MOLAR", "the water's ionic strength (default 0)"},
    {"projection", "ANGSTROMS", "how far outside the surface to look, 0 to 2 (default 0)"},
    {0},
};

const app app_gem = {
    .name = "gem",
    .summary = "the electrostatic potential on a molecule's surface: one long pass",
    .options = options,
    .state_size = sizeof(gem),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
