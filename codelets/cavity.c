/* Natural convection in a cube, after Xue and Roy: central differences and forward Euler, with
 * artificial compressibility and a fourth difference that damps the pressure.
 *
 * The walls' rules are folded into the step. Loops of their own would be six more
 * launches in every step, each of which waits for the interior. */
#include "kernel_list.h"
#include "shapes.h"

#include <yoke/cluster_codelets.h>

#include <inttypes.h>

enum {
    LEAST_NODES = 5
};

/* clang-format off */
YK_SHARED(cavity_stencil,
    /* A field's values at a node's two neighbours along one axis, or weights for them. */
    typedef struct sides {
        double behind, ahead;
    } sides;

    static inline sides sides_of(double behind, double ahead)
    {
        const sides both = {behind, ahead};
        return both;
    }

    /* How near a node is to the walls along one axis. */
    typedef struct place {
        int64_t from_first, to_last;
    } place;

    static inline place place_of(int64_t index, int64_t nodes)
    {
        const place at = {index - 2, nodes - 1 - index};
        return at;
    }

    static inline double chosen(bool condition, double if_true, double if_false)
    {
        return condition ? if_true : if_false;
    }

    /* The pressure is linear from beyond a wall to the second node inside. */
    static inline sides near_pressures(sides stored, double here, place at)
    {
        return sides_of(chosen(at.from_first == 0, fma(2.0, here, -stored.ahead), stored.behind),
                        chosen(at.to_last == 0, fma(2.0, here, -stored.behind), stored.ahead));
    }

    static inline sides far_pressures(sides stored, sides near, double here, place at)
    {
        return sides_of(chosen(at.from_first <= 1, fma(2.0, near.behind, -here), stored.behind),
                        chosen(at.to_last <= 1, fma(2.0, near.ahead, -here), stored.ahead));
    }

    /* No heat passes a wall where t0 = (4 t1 - t2) / 3. */
    static inline sides insulated(sides stored, double here, place at)
    {
        return sides_of(chosen(at.from_first == 0, fma(4.0, here, -stored.ahead) * (1.0 / 3), stored.behind),
                        chosen(at.to_last == 0, fma(4.0, here, -stored.behind) * (1.0 / 3), stored.ahead));
    }

    /* The pressure's fourth difference, times twice the speed of its waves. */
    static inline double damping(sides far, sides near, double here, double velocity,
                                 double beta_squared)
    {
        return (fabs(velocity) + sqrt(fma(velocity, velocity, 4 * beta_squared))) *
               fma(6.0, here, fma(-4.0, near.behind + near.ahead, far.behind + far.ahead));
    }

    static inline double across(sides values)
    {
        return values.ahead - values.behind;
    }

    /* Adds what the neighbours along an axis bring, by diffusion and by convection. */
    static inline double carried(double sum, sides values, double diffusion, double travel)
    {
        return fma(diffusion - travel, values.ahead, fma(diffusion + travel, values.behind, sum));
    }
)

#define HERE(f) YK_AT(f, z, y, x)
#define X_OF(f, by) YK_AT(f, z, y, x + (by))
#define Y_OF(f, by) YK_AT(f, z, y + (by), x)
#define Z_OF(f, by) YK_AT(f, z + (by), y, x)
#define SIDES(OF, f, by) sides_of(OF(f, -(by)), OF(f, by))
#define DAMPING(OF, near, at, velocity) \
    damping(far_pressures(SIDES(OF, p, 2), near, HERE(p), at), near, HERE(p), HERE(velocity), \
            beta_squared)
#define CARRIED(f, along_y, along_z, diffusion) \
    carried(carried(carried((1 - 6 * (diffusion)) * HERE(f), SIDES(X_OF, f, 1), diffusion, \
                            convection * HERE(u)), \
                    along_y, diffusion, convection * HERE(v)), \
            along_z, diffusion, convection * HERE(w))
#define MOMENTUM(f, pressures) \
    fma(-convection, across(pressures), CARRIED(f, SIDES(Y_OF, f, 1), SIDES(Z_OF, f, 1), viscous))

/* `convection` is dt / 2h, and `viscous` and `thermal` are the diffusivities times dt / h^2. */
YK_KERNEL_WITH(cavity_step, (z, y, x),
               ((out, double, next_p), (out, double, next_t), (out, double, next_u),
                (out, double, next_v), (out, double, next_w),
                (in, double, p), (in, double, t), (in, double, u), (in, double, v), (in, double, w),
                (value, int64_t, nodes), (value, double, dt), (value, double, convection),
                (value, double, viscous), (value, double, thermal)),
               ((uses, cavity_stencil), (flop, 250)), {
    const place at_x = place_of(x, nodes), at_y = place_of(y, nodes), at_z = place_of(z, nodes);
    const double speed_squared = fma(HERE(w), HERE(w), fma(HERE(v), HERE(v), HERE(u) * HERE(u)));
    const double beta_squared = (speed_squared + 0.1 + fabs(speed_squared - 0.1)) / 2;
    const sides p_x = near_pressures(SIDES(X_OF, p, 1), HERE(p), at_x);
    const sides p_y = near_pressures(SIDES(Y_OF, p, 1), HERE(p), at_y);
    const sides p_z = near_pressures(SIDES(Z_OF, p, 1), HERE(p), at_z);

    const double divergence =
        across(SIDES(X_OF, u, 1)) + across(SIDES(Y_OF, v, 1)) + across(SIDES(Z_OF, w, 1));
    const double damped = DAMPING(X_OF, p_x, at_x, u) + DAMPING(Y_OF, p_y, at_y, v) +
                          DAMPING(Z_OF, p_z, at_z, w);
    HERE(next_p) = fma(-convection, fma(0.01, damped, beta_squared * divergence), HERE(p));

    HERE(next_u) = MOMENTUM(u, p_x);
    HERE(next_v) = MOMENTUM(v, p_y);
    HERE(next_w) = fma(dt, HERE(t), MOMENTUM(w, p_z));
    HERE(next_t) = CARRIED(t, insulated(SIDES(Y_OF, t, 1), HERE(t), at_y),
                           insulated(SIDES(Z_OF, t, 1), HERE(t), at_z), thermal);
})

/* Adding 0 leaves no negative zero. */
YK_KERNEL(cavity_ramp, (z, y, x), ((out, double, f), (value, double, height), (value, double, h)), {
    HERE(f) = height * (0.5 - (double)(x - 1) * h) + 0.0;
})

YK_KERNEL(cavity_wall, (z, y, x),
          ((inout, double, f), (value, int64_t, dz), (value, int64_t, dy), (value, int64_t, dx),
           (value, double, part)), {
    const double near = YK_AT(f, z + dz, y + dy, x + dx);
    HERE(f) = near - part * (YK_AT(f, z + 2 * dz, y + 2 * dy, x + 2 * dx) - near);
})

YK_KERNEL_WITH(cavity_measure, (z, y, x),
               ((in, double, t), (in, double, u), (in, double, v), (in, double, w),
                (in, double, old_t), (in, double, old_u), (in, double, old_v), (in, double, old_w),
                (max, double, change), (max, double, most_u), (max, double, most_v),
                (max, double, most_w), (sum, double, total_u), (sum, double, total_v),
                (sum, double, total_w), (sum, double, total_t)), ((flop, 22)), {
    YK_REDUCE(change, fabs(HERE(t) - HERE(old_t)));
    YK_REDUCE(change, fabs(HERE(u) - HERE(old_u)));
    YK_REDUCE(change, fabs(HERE(v) - HERE(old_v)));
    YK_REDUCE(change, fabs(HERE(w) - HERE(old_w)));
    YK_REDUCE(most_u, fabs(HERE(u)));
    YK_REDUCE(most_v, fabs(HERE(v)));
    YK_REDUCE(most_w, fabs(HERE(w)));
    total_u += HERE(u);
    total_v += HERE(v);
    total_w += HERE(w);
    total_t += HERE(t);
})

/* The trapezoid rule's h^2, over the gradient's h. */
YK_KERNEL(cavity_flux, (z, y, x), ((in, double, t), (value, int64_t, nodes), (sum, double, flux)), {
    const double weight = (z == 1 || z == nodes ? 0.5 : 1) * (y == 1 || y == nodes ? 0.5 : 1);
    flux += weight * (HERE(t) - X_OF(t, 1)) / (double)(nodes - 1);
})
/* clang-format on */

const yk_kernel *yk_cavity_kernel(int index)
{
    static const yk_kernel *const kernels[] = {&cavity_step, &cavity_ramp, &cavity_wall,
                                               &cavity_measure, &cavity_flux};
    return KERNEL_AT(kernels, index);
}

static yk_status get_nodes(const char *codelet, const yk_cavity_fields *fields, int64_t *nodes)
{
    if (!fields)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: the fields are NULL", codelet);
    yk_shape shape = {0};
    YK_TRY(shape_get(codelet, "pressure", fields->pressure, 3, &shape));
    const int64_t side = shape.extent[0];
    if (side < LEAST_NODES + 2)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `pressure` has extent %" PRId64 ", and needs %d",
                       codelet, side, LEAST_NODES + 2);
    *nodes = side - 2;
    const yk_shape cube = YK_SHAPE(side, side, side);
    YK_TRY(shape_require(codelet, "pressure", fields->pressure, cube));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(shape_require(codelet, "velocity", fields->velocity[axis], cube));
    return shape_require(codelet, "temperature", fields->temperature, cube);
}

static yk_status get_common_nodes(const char *codelet, const yk_cavity_fields *one,
                                  const yk_cavity_fields *other, int64_t *nodes)
{
    YK_TRY(get_nodes(codelet, one, nodes));
    YK_TRY(get_nodes(codelet, other, nodes));
    return shape_require(codelet, "pressure", other->pressure, yk_array_shape(one->pressure));
}

static yk_box interior(int64_t nodes)
{
    return YK_BOX({2, nodes}, {2, nodes}, {2, nodes});
}

static yk_box with_walls(int64_t nodes)
{
    return YK_BOX({1, nodes + 1}, {1, nodes + 1}, {1, nodes + 1});
}

static yk_status fill_ramp(yk_runtime *runtime, int64_t nodes, yk_array *field, double height)
{
    return YK_FOR(runtime, &cavity_ramp, with_walls(nodes), yk_own(field), yk_real(height),
                  yk_real(1 / (double)(nodes - 1)));
}

yk_status yk_cavity_start(yk_runtime *runtime, const yk_cavity_fields *fields)
{
    int64_t nodes = 0;
    YK_TRY(get_nodes(__func__, fields, &nodes));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(fill_ramp(runtime, nodes, fields->velocity[axis], 0));
    YK_TRY(fill_ramp(runtime, nodes, fields->pressure, 0));
    return fill_ramp(runtime, nodes, fields->temperature, 1);
}

static yk_arg star(yk_array *field, int64_t width)
{
    return yk_without_corners(yk_halo(field, width));
}

yk_status yk_cavity_step(yk_runtime *runtime, const yk_cavity_model *model,
                         const yk_cavity_fields *now, const yk_cavity_fields *next)
{
    int64_t nodes = 0;
    YK_TRY(get_common_nodes(__func__, now, next, &nodes));
    if (!model)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `model` is NULL", __func__);
    const double h = 1 / (double)(nodes - 1), dt = model->dt;
    return YK_FOR(runtime, &cavity_step, interior(nodes), yk_own(next->pressure),
                  yk_own(next->temperature), yk_own(next->velocity[0]), yk_own(next->velocity[1]),
                  yk_own(next->velocity[2]), star(now->pressure, 2), star(now->temperature, 1),
                  star(now->velocity[0], 1), star(now->velocity[1], 1), star(now->velocity[2], 1),
                  yk_int(nodes), yk_real(dt), yk_real(dt / (2 * h)),
                  yk_real(model->viscosity * dt / (h * h)),
                  yk_real(model->diffusivity * dt / (h * h)));
}

/* Both walls across `axis`, edges included: a later axis mends the edges that an earlier one took
 * from walls that were not filled yet. */
static yk_status extrapolate(yk_runtime *runtime, int64_t nodes, yk_array *field, int axis,
                             double part)
{
    for (int far = 0; far < 2; far++) {
        yk_box wall = with_walls(nodes);
        yk_axis reach[3] = {yk_follow(0), yk_follow(1), yk_follow(2)};
        int64_t inwards[3] = {0};
        wall.axis[axis] = far ? (yk_span){nodes, nodes + 1} : (yk_span){1, 2};
        reach[axis] = yk_widen(reach[axis], far ? 2 : 0, far ? 0 : 2);
        inwards[axis] = far ? -1 : 1;
        YK_TRY(YK_FOR(runtime, &cavity_wall, wall, yk_in_place(yk_map(field, 3, reach)),
                      yk_int(inwards[0]), yk_int(inwards[1]), yk_int(inwards[2]), yk_real(part)));
    }
    return YK_OK;
}

yk_status yk_cavity_fill_walls(yk_runtime *runtime, const yk_cavity_fields *fields)
{
    int64_t nodes = 0;
    YK_TRY(get_nodes(__func__, fields, &nodes));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(extrapolate(runtime, nodes, fields->pressure, axis, 1));
    for (int axis = 0; axis < 2; axis++)
        YK_TRY(extrapolate(runtime, nodes, fields->temperature, axis, 1.0 / 3));
    return YK_OK;
}

yk_status yk_cavity_measure(yk_runtime *runtime, const yk_cavity_fields *before,
                            const yk_cavity_fields *now, const yk_cavity_measures *measures)
{
    int64_t nodes = 0;
    YK_TRY(get_common_nodes(__func__, before, now, &nodes));
    if (!measures)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `measures` is NULL", __func__);
    yk_array *const *speed = measures->speed, *const *total = measures->total;
    return YK_FOR(runtime, &cavity_measure, interior(nodes), yk_own(now->temperature),
                  yk_own(now->velocity[0]), yk_own(now->velocity[1]), yk_own(now->velocity[2]),
                  yk_own(before->temperature), yk_own(before->velocity[0]),
                  yk_own(before->velocity[1]), yk_own(before->velocity[2]),
                  yk_all(measures->change), yk_all(speed[0]), yk_all(speed[1]), yk_all(speed[2]),
                  yk_all(total[0]), yk_all(total[1]), yk_all(total[2]), yk_all(total[3]));
}

yk_status yk_cavity_nusselt(yk_runtime *runtime, const yk_cavity_fields *fields, bool hot,
                            yk_array *nusselt)
{
    int64_t nodes = 0;
    YK_TRY(get_nodes(__func__, fields, &nodes));
    yk_box layer = with_walls(nodes);
    layer.axis[2] = hot ? (yk_span){1, 2} : (yk_span){nodes - 1, nodes};
    return YK_FOR(
        runtime, &cavity_flux, layer,
        YK_MAP(fields->temperature, yk_follow(0), yk_follow(1), yk_widen(yk_follow(2), 0, 1)),
        yk_int(nodes), yk_all(nusselt));
}
