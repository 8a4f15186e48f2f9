/* GEM, one of CoreTSAR's benchmarks: the electrostatic potential on a molecule's surface, as a sum
 * of one closed form per atom. */
#include "costs.h"
#include "shapes.h"

#include <yoke/codelets.h>

/* The constant of the model's approximation to Kirkwood's series. */
static const double alpha = 0.571412;

/* clang-format off */
YK_SHARED(gem_terms,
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
    const bool is_screened = *(const double *)launch->views[4].data != 0;
    cost->flop = (is_screened ? 40 : 20) * cost_elements(launch, 0) * cost_value(launch, 3);
}

YK_KERNEL_WITH(gem, (v),
               ((out, double, potentials), (in, double, vertices), (in, double, atoms),
                (value, int64_t, atom_count), (value, double, kappa), (value, double, projection),
                (value, double, ion_layer), (value, double, pair_weight),
                (value, double, charge_weight)),
               ((uses, gem_terms), (cost, all_pairs)), {
    double near[3], far[3];
    for (int axis = 0; axis < 3; axis++) {
        near[axis] = YK_AT(vertices, v, axis) + projection * YK_AT(vertices, v, 3 + axis);
        far[axis] = YK_AT(vertices, v, axis) + ion_layer * YK_AT(vertices, v, 3 + axis);
    }

    double sum = 0, net_charge = 0;
    for (int64_t atom = 0; atom < atom_count; atom++) {
        const double x = YK_AT(atoms, atom, 0), y = YK_AT(atoms, atom, 1);
        const double z = YK_AT(atoms, atom, 2), charge = YK_AT(atoms, atom, 3);
        net_charge += charge;
        if (kappa == 0)
            sum += charge / radial(near[0] - x, near[1] - y, near[2] - z);
        else
            sum += charge * screened(radial(near[0] - x, near[1] - y, near[2] - z),
                                     radial(far[0] - x, far[1] - y, far[2] - z), kappa);
    }
    YK_AT(potentials, v) = pair_weight * sum - charge_weight * net_charge;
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
    return YK_FOR(runtime, &gem, YK_BOX({0, vertex_count}), yk_own(potentials), yk_own(vertices),
                  yk_all(atoms), yk_int(atom_count), yk_real(model->kappa),
                  yk_real(model->projection), yk_real(model->ion_layer),
                  yk_real(scale * (1 + alpha)), yk_real(scale * alpha * (1 - beta) * from_centre));
}
