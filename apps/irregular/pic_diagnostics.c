#include "irregular/pic_diagnostics.h"

#include "common.h"
#include "irregular/pic_method.h"

/* clang-format off */
YK_KERNEL_WITH(pic_project, (i, j, k),
    ((in, double, e), (in, double, sines), (sum, double, x), (sum, double, y), (sum, double, z)), ((flop, 6)), {
    x += YK_AT(e, i, j, k, 0) * YK_AT(sines, 0, i);
    y += YK_AT(e, i, j, k, 1) * YK_AT(sines, 1, j);
    z += YK_AT(e, i, j, k, 2) * YK_AT(sines, 2, k);
})

YK_KERNEL_WITH(pic_deposit_charge, (p),
    ((in, pic_particle, particles), (in, int32_t, planes), (atomic_add, double, density), (sum, double, kinetic),
     (value, double, charge), (value, int32_t, ny), (value, int32_t, nz)),
    ((uses, pic_particles), (uses, pic_weights), (flop, 60)), {
    const pic_vector at = YK_AT(particles, p).position;
    const pic_nodes i = PIC_NODES_IN(planes, p, at.x), j = pic_nodes_around(at.y, ny), k = pic_nodes_around(at.z, nz);
    const pic_cloud x = pic_on_nodes(i, i.offset), y = pic_on_nodes(j, j.offset), z = pic_on_nodes(k, k.offset);
    for (int u = 0; u < 2; u++)
        for (int v = 0; v < 2; v++)
            for (int w = 0; w < 2; w++)
                YK_ATOMIC_ADD(density, (pic_point(x, u), pic_point(y, v), pic_point(z, w)),
                              charge * pic_weight(x, u) * pic_weight(y, v) * pic_weight(z, w));
    kinetic += -charge * (pic_gamma(YK_AT(particles, p).momentum) - 1);
})

/* It leaves the density zero, for the next deposit. */
YK_KERNEL_WITH(pic_gauss, (i, j, k),
    ((inout, double, density), (in, double, e), (in, double, b), (max, double, residual), (sum, double, energy)),
    ((flop, 25)), {
    const double ions = PIC_PLASMA_FREQUENCY * PIC_PLASMA_FREQUENCY;
    const double divergence = YK_AT(e, i, j, k, 0) - YK_AT(e, i - 1, j, k, 0) + YK_AT(e, i, j, k, 1) -
                              YK_AT(e, i, j - 1, k, 1) + YK_AT(e, i, j, k, 2) - YK_AT(e, i, j, k - 1, 2);
    YK_REDUCE(residual, fabs(divergence - (ions + YK_AT(density, i, j, k))) / ions);
    YK_AT(density, i, j, k) = 0;
    for (int c = 0; c < 3; c++)
        energy += (YK_AT(e, i, j, k, c) * YK_AT(e, i, j, k, c) + YK_AT(b, i, j, k, c) * YK_AT(b, i, j, k, c)) / 2;
})
/* clang-format on */

static yk_status create_sines(pic_diagnostics *diagnostics)
{
    const int64_t *side = diagnostics->plasma->side;
    int64_t longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = side[axis] > longest ? side[axis] : longest;
    YK_TRY(app_array_create(diagnostics->plasma->runtime, &diagnostics->sines, "sines", YK_F64,
                            YK_SHAPE(3, longest)));
    yk_view view;
    YK_TRY(yk_array_acquire(diagnostics->sines, NULL, YK_OUT, &view));
    for (int axis = 0; axis < 3 && !yk_is_simulated(); axis++)
        for (int64_t cell = 0; cell < side[axis]; cell++)
            YK_VIEW_AT(double, view, axis, cell) =
                sin(2 * M_PI * ((double)cell + 0.5) / (double)side[axis]);
    return yk_array_release(diagnostics->sines, &view);
}

yk_status pic_diagnostics_create(pic_diagnostics *diagnostics, const pic_plasma *plasma)
{
    diagnostics->plasma = plasma;
    YK_TRY(yk_kernel_prepare(plasma->runtime, &pic_project));
    YK_TRY(create_sines(diagnostics));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(app_array_create(plasma->runtime, &diagnostics->amplitudes[axis], "amplitudes",
                                YK_F64, YK_SHAPE(PIC_PROBED_STEPS)));
    return app_scalars_create(
        plasma->runtime,
        (yk_array * *[]){&diagnostics->kinetic, &diagnostics->field, &diagnostics->residual, NULL});
}

yk_status pic_probe(const pic_diagnostics *diagnostics, int64_t step)
{
    if (step >= PIC_PROBED_STEPS)
        return YK_OK;
    const pic_plasma *plasma = diagnostics->plasma;
    yk_array *const *amplitudes = diagnostics->amplitudes;
    const yk_axis now = yk_fixed(step, step + 1);
    return YK_FOR(plasma->runtime, &pic_project, pic_grid_box(plasma), yk_own(plasma->electric),
                  yk_all(diagnostics->sines), YK_MAP(amplitudes[0], now),
                  YK_MAP(amplitudes[1], now), YK_MAP(amplitudes[2], now));
}

/* Samples of a sinusoid have a[t - 1] + a[t + 1] = 2 cos(frequency * dt) a[t]. This fits that by
 * least squares. Before the first step, the field is zero. */
yk_status pic_measure_frequency(const pic_diagnostics *diagnostics, int64_t steps, int axis,
                                double *frequency)
{
    double a[PIC_PROBED_STEPS + 1] = {0}, products = 0, squares = 0;
    YK_TRY(yk_array_gather(diagnostics->amplitudes[axis], YK_BOX({0, PIC_PROBED_STEPS}),
                           YK_ALL_RANKS, a + 1));
    for (int64_t t = 1; t < steps && t < PIC_PROBED_STEPS; t++) {
        products += (a[t - 1] + a[t + 1]) * a[t];
        squares += 2 * a[t] * a[t];
    }
    *frequency = squares > 0 ? acos(products / squares) / PIC_DT : NAN;
    return YK_OK;
}

yk_status pic_measure_totals(const pic_diagnostics *diagnostics, pic_totals *totals)
{
    const pic_plasma *plasma = diagnostics->plasma;
    const yk_arg around =
        YK_MAP(plasma->electric, yk_widen(yk_follow(0), 1, 0), yk_widen(yk_follow(1), 1, 0),
               yk_widen(yk_follow(2), 1, 0), yk_whole());
    YK_TRY(YK_FOR(plasma->runtime, &pic_deposit_charge, YK_BOX({0, pic_particle_count(plasma)}),
                  yk_own(plasma->particles), yk_own(plasma->planes),
                  pic_reach(plasma, plasma->density), yk_all(diagnostics->kinetic),
                  yk_real(pic_charge(plasma)), yk_int(plasma->side[1]), yk_int(plasma->side[2])));
    YK_TRY(YK_FOR(plasma->runtime, &pic_gauss, pic_grid_box(plasma), yk_own(plasma->density),
                  yk_without_corners(around), yk_own(plasma->magnetic),
                  yk_all(diagnostics->residual), yk_all(diagnostics->field)));
    YK_TRY(yk_scalar_get(diagnostics->kinetic, &totals->kinetic_energy));
    YK_TRY(yk_scalar_get(diagnostics->field, &totals->field_energy));
    return yk_scalar_get(diagnostics->residual, &totals->gauss_error);
}
