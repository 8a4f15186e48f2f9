/* Plane waves, and Williamson's third-order Runge-Kutta scheme, which keeps one array beside the
 * field: increment = keep * increment + dt * rate, then value += weight * increment. */
#include "compact.h"
#include "kernel_list.h"
#include "shapes.h"

#include <yoke/cluster_codelets.h>

static const struct stage {
    double keep, weight, time;
} stages[YK_RK3_STAGES] = {
    {0, 1.0 / 3, 0}, {-5.0 / 9, 15.0 / 16, 1.0 / 3}, {-153.0 / 128, 8.0 / 15, 3.0 / 4}};

/* clang-format off */
#define WAVE_PARAMETERS \
    (value, double, amplitude), (value, double, phase), (value, double, per_i), \
    (value, double, per_j), (value, double, per_k)
#define WAVE_ARGUMENTS(wave) \
    yk_real((wave)->amplitude), yk_real((wave)->phase), yk_real((wave)->radians[0]), \
    yk_real((wave)->radians[1]), yk_real((wave)->radians[2])
#define WAVE (amplitude * sin(phase + per_i * (double)i + per_j * (double)j + per_k * (double)k))
#define HERE(f) YK_AT(f, i, j, k)

YK_KERNEL_WITH(wave_fill, (i, j, k), ((out, double, field), WAVE_PARAMETERS), ((flop, 40)), {
    HERE(field) = WAVE;
})

YK_KERNEL_WITH(wave_compare, (i, j, k), ((in, double, field), WAVE_PARAMETERS, (max, double, largest)),
               ((flop, 42)), {
    YK_REDUCE(largest, fabs(HERE(field) - WAVE));
})

YK_KERNEL_WITH(dstar_update, (i, j, k),
               ((inout, double, field), (inout, double, increment), (in, double, slope_x),
                (in, double, slope_y), (in, double, slope_z), (value, double, move_x),
                (value, double, move_y), (value, double, move_z), (value, double, keep),
                (value, double, weight)), ((flop, 9)), {
    HERE(increment) = keep * HERE(increment) -
                      (move_x * HERE(slope_x) + move_y * HERE(slope_y) + move_z * HERE(slope_z));
    HERE(field) += weight * HERE(increment);
})

YK_KERNEL_WITH(dstar_inflow, (i, j, k),
               ((inout, double, field), (inout, double, increment), WAVE_PARAMETERS,
                (value, double, dt), (value, double, keep), (value, double, weight)),
               ((flop, 45)), {
    HERE(increment) = keep * HERE(increment) + dt * WAVE;
    HERE(field) += weight * HERE(increment);
})
/* clang-format on */

const yk_kernel *yk_dstar_kernel(int index)
{
    const yk_kernel *const kernels[] = {compact_kernel(0), compact_kernel(1), compact_kernel(2),
                                        &dstar_update,     &dstar_inflow,     &wave_fill,
                                        &wave_compare};
    return KERNEL_AT(kernels, index);
}

static yk_status get_wave_grid(const char *codelet, const yk_wave *wave, const yk_array *field,
                               yk_shape *grid)
{
    if (!wave)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `wave` is NULL", codelet);
    return shape_get(codelet, "field", field, 3, grid);
}

yk_status yk_wave_fill(yk_runtime *runtime, const yk_wave *wave, yk_array *field)
{
    yk_shape grid = {0};
    YK_TRY(get_wave_grid(__func__, wave, field, &grid));
    return YK_FOR(runtime, &wave_fill, shape_box(grid), yk_own(field), WAVE_ARGUMENTS(wave));
}

yk_status yk_wave_compare(yk_runtime *runtime, const yk_wave *wave, yk_array *field,
                          yk_array *largest)
{
    yk_shape grid = {0};
    YK_TRY(get_wave_grid(__func__, wave, field, &grid));
    return YK_FOR(runtime, &wave_compare, shape_box(grid), yk_own(field), WAVE_ARGUMENTS(wave),
                  yk_accumulate(yk_all(largest)));
}

double yk_rk3_stage_time(int stage)
{
    return stage >= 0 && stage < YK_RK3_STAGES ? stages[stage].time : NAN;
}

static yk_status get_field_grid(const char *codelet, const yk_dstar_field *field, yk_shape *grid)
{
    YK_TRY(shape_get(codelet, "value", field->value, 3, grid));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(shape_require(codelet, "slope", field->slope[axis], *grid));
    return shape_require(codelet, "increment", field->increment, *grid);
}

yk_status yk_dstar_update(yk_runtime *runtime, int stage, double dt, const double velocity[3],
                          const yk_wave *inflow, const yk_dstar_field *field)
{
    if (!field || !velocity || stage < 0 || stage >= YK_RK3_STAGES)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "%s: it takes a field, a velocity and a stage from 0 to 2", __func__);
    yk_shape grid = {0};
    YK_TRY(get_field_grid(__func__, field, &grid));
    const yk_arg keep = yk_real(stages[stage].keep), weight = yk_real(stages[stage].weight);

    /* Each face is cut off what remains, so that no edge is updated twice. */
    yk_box rest = shape_box(grid);
    for (int axis = 0; inflow && axis < 3; axis++) {
        yk_box face = rest;
        face.axis[axis].end = rest.axis[axis].begin = 1;
        YK_TRY(YK_FOR(runtime, &dstar_inflow, face, yk_own(field->value), yk_own(field->increment),
                      WAVE_ARGUMENTS(inflow), yk_real(dt), keep, weight));
    }
    return YK_FOR(runtime, &dstar_update, rest, yk_own(field->value), yk_own(field->increment),
                  yk_own(field->slope[0]), yk_own(field->slope[1]), yk_own(field->slope[2]),
                  yk_real(dt * velocity[0]), yk_real(dt * velocity[1]), yk_real(dt * velocity[2]),
                  keep, weight);
}
