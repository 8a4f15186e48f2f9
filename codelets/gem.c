/* GEM, one of CoreTSAR's benchmarks: the electrostatic potential on a molecule's surface, as a sum
 * of one closed form per atom. */
#include "costs.h"
#include "shapes.h"
#include "tiles.h"

#include <yoke/codelets.h>

/* The constant of the model's approximation to Kirkwood's series. */
static const double alpha = 0.571412;

/* clang-format off */
YK_SHARED(gem_block,
    enum { BLOCK_VERTICES = 64 };

    static inline double radial(double x, double y, double z)
    {
        return sqrt(x * x + y * y + z * z);
    }

    /* 1 / near - kappa / (1 + kappa far), with one division. */
    static inline double screened(double near, double far, double kappa)
    {
        const double damping = 1 + kappa * far;
        return (damping - kappa * near) / (near * damping);
    }
)

static void all_pairs(const yk_launch *launch, yk_cost *cost)
{
    const bool is_screened = *(const double *)launch->views[5].data != 0;
    cost->flop = (is_screened ? 40 : 20) * cost_elements(launch, 0) * cost_value(launch, 4);
}

/* An iteration is a block of vertices, so that the innermost loops run along them and vectorise,
 * while each vertex still sums its atoms in order. */
YK_KERNEL_WITH(gem, (block),
               ((out, double, potentials), (in, double, vertices), (in, double, atoms),
                (value, int64_t, vertex_count), (value, int64_t, atom_count),
                (value, double, kappa), (value, double, projection), (value, double, ion_layer),
                (value, double, pair_weight), (value, double, charge_weight)),
               ((uses, tiles_helpers), (uses, gem_block), (cost, all_pairs)), {
    const int64_t first = block * BLOCK_VERTICES;
    const int64_t count = smaller(BLOCK_VERTICES, vertex_count - first);
    double near[3][BLOCK_VERTICES], far[3][BLOCK_VERTICES];
    for (int axis = 0; axis < 3; axis++)
        for (int64_t v = 0; v < count; v++) {
            const double normal = YK_AT(vertices, first + v, 3 + axis);
            near[axis][v] = YK_AT(vertices, first + v, axis) + projection * normal;
            far[axis][v] = YK_AT(vertices, first + v, axis) + ion_layer * normal;
        }

    double sums[BLOCK_VERTICES] = {0}, net_charge = 0;
    for (int64_t atom = 0; atom < atom_count; atom++) {
        const double x = YK_AT(atoms, atom, 0), y = YK_AT(atoms, atom, 1);
        const double z = YK_AT(atoms, atom, 2), charge = YK_AT(atoms, atom, 3);
        net_charge += charge;
        if (kappa == 0)
            for (int64_t v = 0; v < count; v++)
                sums[v] += charge / radial(near[0][v] - x, near[1][v] - y, near[2][v] - z);
        else
            for (int64_t v = 0; v < count; v++)
                sums[v] += charge * screened(radial(near[0][v] - x, near[1][v] - y, near[2][v] - z),
                                             radial(far[0][v] - x, far[1][v] - y, far[2][v] - z),
                                             kappa);
    }
    for (int64_t v = 0; v < count; v++)
        YK_AT(potentials, first + v) = pair_weight * sums[v] - charge_weight * net_charge;
})
/* clang-format on */

const yk_kernel *yk_gem_kernel(void)
{
    return &gem;
}

static yk_status check_model(const yk_gem_model *model)
{
    if (!model)
        return yk_fail(YK_ERROR_ARGUMENT, "yk_gem: `model` is NULL");
    if (!(model->size > 0 && model->inner_dielectric > 0 && model->outer_dielectric > 0))
        return yk_fail(YK_ERROR_ARGUMENT, "yk_gem: the size and both dielectrics must be positive");
    if (!(model->kappa >= 0 && model->projection >= 0 && model->projection <= model->ion_layer))
        return yk_fail(YK_ERROR_ARGUMENT,
                       "yk_gem: kappa is %g and the projection %g; neither may be negative, and "
                       "the projection must stay within the ion layer of %g",
                       model->kappa, model->projection, model->ion_layer);
    return YK_OK;
}

yk_status yk_gem(yk_runtime *runtime, const yk_gem_model *model, yk_array *atoms,
                 yk_array *vertices, yk_array *potentials)
{
    yk_shape molecule = {0}, surface = {0};
    YK_TRY(check_model(model));
    YK_TRY(shape_get(__func__, "atoms", atoms, 2, &molecule));
    YK_TRY(shape_get(__func__, "potentials", potentials, 1, &surface));
    const int64_t atom_count = molecule.extent[0], vertex_count = surface.extent[0];
    YK_TRY(shape_require(__func__, "atoms", atoms, YK_SHAPE(atom_count, 5)));
    YK_TRY(shape_require(__func__, "vertices", vertices, YK_SHAPE(vertex_count, 6)));

    const double beta = model->inner_dielectric / model->outer_dielectric;
    const double scale = 1 / (model->outer_dielectric * (1 + alpha * beta));
    const double from_centre =
        screened(model->size + model->projection, model->size + model->ion_layer, model->kappa);
    const yk_axis block = yk_tiles(0, BLOCK_VERTICES);
    return YK_FOR(runtime, &gem, YK_BOX({0, tiles_count(vertex_count, BLOCK_VERTICES)}),
                  yk_overwrite(yk_clipped(YK_MAP(potentials, block))),
                  yk_clipped(YK_MAP(vertices, block, yk_whole())), yk_all(atoms),
                  yk_int(vertex_count), yk_int(atom_count), yk_real(model->kappa),
                  yk_real(model->projection), yk_real(model->ion_layer),
                  yk_real(scale * (1 + alpha)), yk_real(scale * alpha * (1 - beta) * from_centre));
}
