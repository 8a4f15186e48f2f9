#include "irregular/pic_plasma.h"

#include "common.h"
#include "irregular/pic_method.h"

#include <yoke/algorithms.h>

/* clang-format off */
YK_SHARED(pic_loading,
    /* From 0 to 1, by the output function of SplitMix64. */
    static inline double pic_random(uint64_t index)
    {
        uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15u;
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
        return (double)((bits ^ (bits >> 31)) >> 11) / 9007199254740992.0;
    }

    /* A cell's particles follow an irrational stride, which leaves no two close together. */
    static inline double pic_place(int64_t cell, int64_t within, double stride)
    {
        const double turns = 0.25 + (double)within * stride;
        return (double)cell + (turns - floor(turns));
    }

    /* Three uniform numbers add up to nearly a normal one. */
    static inline double pic_momentum(double position, int32_t side, uint64_t index)
    {
        const double noise =
            2 * (pic_random(3 * index) + pic_random(3 * index + 1) + pic_random(3 * index + 2)) - 3;
        return PIC_THERMAL_SPEED * noise + PIC_WAVE_SPEED * sin(2 * M_PI * position / side);
    }
)

/* Every cell is loaded alike, so the charge starts exactly uniform. */
YK_KERNEL_WITH(pic_load_particles, (p),
    ((out, pic_particle, particles), (value, int64_t, per_cell),
     (value, int32_t, nx), (value, int32_t, ny), (value, int32_t, nz)),
    ((uses, pic_particles), (uses, pic_loading), (flop, 200)), {
    const int64_t cell = p / per_cell, within = p % per_cell;
    pic_particle particle;
    particle.position = pic_vector_of(pic_place(cell / nz / ny, within, 0.8191725133961645),
                                      pic_place(cell / nz % ny, within, 0.6710436067037893),
                                      pic_place(cell % nz, within, 0.5497004779019703));
    particle.momentum = pic_vector_of(pic_momentum(particle.position.x, nx, 3 * p),
                                      pic_momentum(particle.position.y, ny, 3 * p + 1),
                                      pic_momentum(particle.position.z, nz, 3 * p + 2));
    YK_AT(particles, p) = particle;
})

YK_KERNEL_WITH(pic_locate_particles, (p),
    ((out, int32_t, planes), (out, int32_t, cells), (in, pic_particle, particles),
     (value, int32_t, nx), (value, int32_t, ny), (value, int32_t, nz)),
    ((uses, pic_particles), (uses, pic_weights), (flop, 12)), {
    const pic_vector at = YK_AT(particles, p).position;
    const pic_nodes x = pic_nodes_around(at.x, nx);
    YK_AT(planes, p, 0) = x.before;
    YK_AT(planes, p, 1) = x.nearest;
    YK_AT(planes, p, 2) = x.after;
    YK_AT(cells, p) = ((int32_t)at.x * ny + (int32_t)at.y) * nz + (int32_t)at.z;
})

/* Component c of a field, under the clouds x, y and z. */
#define LINE(field, c, i, j, z) pic_mix(z, YK_AT(field, i, j, (z).low, c), YK_AT(field, i, j, (z).high, c))
#define PLANE(field, c, i, y, z) pic_mix(y, LINE(field, c, i, (y).low, z), LINE(field, c, i, (y).high, z))
#define GATHER(field, c, x, y, z) pic_mix(x, PLANE(field, c, (x).low, y, z), PLANE(field, c, (x).high, y, z))

YK_KERNEL_WITH(pic_push_particles, (p),
    ((inout, pic_particle, particles), (in, int32_t, planes), (in, double, e), (in, double, b),
     (value, int32_t, nx), (value, int32_t, ny), (value, int32_t, nz)),
    ((uses, pic_particles), (uses, pic_weights), (flop, 230)), {
    pic_particle particle = YK_AT(particles, p);
    const pic_nodes i = PIC_NODES_IN(planes, p, particle.position.x);
    const pic_nodes j = pic_nodes_around(particle.position.y, ny);
    const pic_nodes k = pic_nodes_around(particle.position.z, nz);
    const pic_cloud x = pic_on_nodes(i, i.offset), x_half = pic_between_nodes(i);
    const pic_cloud y = pic_on_nodes(j, j.offset), y_half = pic_between_nodes(j);
    const pic_cloud z = pic_on_nodes(k, k.offset), z_half = pic_between_nodes(k);
    const pic_vector electric = {GATHER(e, 0, x_half, y, z), GATHER(e, 1, x, y_half, z),
                                 GATHER(e, 2, x, y, z_half)};
    const pic_vector magnetic = {GATHER(b, 0, x, y_half, z_half), GATHER(b, 1, x_half, y, z_half),
                                 GATHER(b, 2, x_half, y_half, z)};

    particle.momentum = pic_boris(particle.momentum, electric, magnetic);
    const pic_vector to = pic_add(particle.position, PIC_DT / pic_gamma(particle.momentum), particle.momentum);
    particle.position = pic_vector_of(pic_wrap(to.x, nx), pic_wrap(to.y, ny), pic_wrap(to.z, nz));
    YK_AT(particles, p) = particle;
})

/* The current of the move that each particle has just made. */
YK_KERNEL_WITH(pic_deposit_current, (p),
    ((in, pic_particle, particles), (in, int32_t, planes), (atomic_add, double, current),
     (value, double, charge), (value, int32_t, ny), (value, int32_t, nz)),
    ((uses, pic_particles), (uses, pic_weights), (flop, 120)), {
    const pic_vector at = YK_AT(particles, p).position, momentum = YK_AT(particles, p).momentum;
    const double scale = PIC_DT / pic_gamma(momentum), rate = charge / PIC_DT;
    const pic_vector move = {scale * momentum.x, scale * momentum.y, scale * momentum.z};
    const pic_nodes i = PIC_NODES_IN(planes, p, at.x), j = pic_nodes_around(at.y, ny), k = pic_nodes_around(at.z, nz);
    const int legs = 1 + (pic_has_crossed(i, move.x) | pic_has_crossed(j, move.y) | pic_has_crossed(k, move.z));

    for (int leg = 0; leg < legs; leg++) {
        const pic_leg x = pic_leg_of(i, move.x, leg, legs), y = pic_leg_of(j, move.y, leg, legs),
                      z = pic_leg_of(k, move.z, leg, legs);
        for (int u = 0; u < 2; u++)
            for (int v = 0; v < 2; v++) {
                YK_ATOMIC_ADD(current, (x.cloud.low, pic_point(y.cloud, u), pic_point(z.cloud, v), 0), rate * pic_flux(x, y, u, z, v));
                YK_ATOMIC_ADD(current, (pic_point(x.cloud, u), y.cloud.low, pic_point(z.cloud, v), 1), rate * pic_flux(y, x, u, z, v));
                YK_ATOMIC_ADD(current, (pic_point(x.cloud, u), pic_point(y.cloud, v), z.cloud.low, 2), rate * pic_flux(z, x, u, y, v));
            }
    }
})

/* Half a step of dB/dt = -curl E. */
YK_KERNEL_WITH(pic_faraday, (i, j, k), ((inout, double, b), (in, double, e)), ((flop, 15)), {
    const double ex = YK_AT(e, i, j, k, 0), ey = YK_AT(e, i, j, k, 1), ez = YK_AT(e, i, j, k, 2);
    YK_AT(b, i, j, k, 0) -= PIC_DT / 2 * ((YK_AT(e, i, j + 1, k, 2) - ez) - (YK_AT(e, i, j, k + 1, 1) - ey));
    YK_AT(b, i, j, k, 1) -= PIC_DT / 2 * ((YK_AT(e, i, j, k + 1, 0) - ex) - (YK_AT(e, i + 1, j, k, 2) - ez));
    YK_AT(b, i, j, k, 2) -= PIC_DT / 2 * ((YK_AT(e, i + 1, j, k, 1) - ey) - (YK_AT(e, i, j + 1, k, 0) - ex));
})

/* A step of dE/dt = curl B - J. */
YK_KERNEL_WITH(pic_ampere, (i, j, k), ((inout, double, e), (in, double, b), (inout, double, current)), ((flop, 18)), {
    const double bx = YK_AT(b, i, j, k, 0), by = YK_AT(b, i, j, k, 1), bz = YK_AT(b, i, j, k, 2);
    YK_AT(e, i, j, k, 0) += PIC_DT * ((bz - YK_AT(b, i, j - 1, k, 2)) - (by - YK_AT(b, i, j, k - 1, 1)) - YK_AT(current, i, j, k, 0));
    YK_AT(e, i, j, k, 1) += PIC_DT * ((bx - YK_AT(b, i, j, k - 1, 0)) - (bz - YK_AT(b, i - 1, j, k, 2)) - YK_AT(current, i, j, k, 1));
    YK_AT(e, i, j, k, 2) += PIC_DT * ((by - YK_AT(b, i - 1, j, k, 1)) - (bx - YK_AT(b, i, j - 1, k, 0)) - YK_AT(current, i, j, k, 2));
    for (int c = 0; c < 3; c++)
        YK_AT(current, i, j, k, c) = 0;
})
/* clang-format on */

#define SIDES(plasma) \
    yk_int((plasma)->side[0]), yk_int((plasma)->side[1]), yk_int((plasma)->side[2])

int64_t pic_particle_count(const pic_plasma *plasma)
{
    return plasma->side[0] * plasma->side[1] * plasma->side[2] * plasma->per_cell;
}

double pic_charge(const pic_plasma *plasma)
{
    return -PIC_PLASMA_FREQUENCY * PIC_PLASMA_FREQUENCY / (double)plasma->per_cell;
}

yk_box pic_grid_box(const pic_plasma *plasma)
{
    return YK_BOX({0, plasma->side[0]}, {0, plasma->side[1]}, {0, plasma->side[2]});
}

static yk_box all_particles(const pic_plasma *plasma)
{
    return YK_BOX({0, pic_particle_count(plasma)});
}

/* The index changes at every step, and Yoke must then read it on the host. That pays where it keeps
 * the grid from travelling between ranks. */
yk_arg pic_reach(const pic_plasma *plasma, yk_array *grid)
{
    return yk_rank_count(plasma->runtime) > 1 ? YK_INDEXED(grid, plasma->planes) : yk_all(grid);
}

/* An index names whole planes, so the ranks take slabs. */
static yk_status create_field(const pic_plasma *plasma, yk_array **field, const char *name)
{
    YK_TRY(app_array_create(plasma->runtime, field, name, YK_F64,
                            YK_SHAPE(plasma->side[0], plasma->side[1], plasma->side[2], 3)));
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(yk_array_set_periodic(*field, axis));
    return yk_array_distribute(*field, YK_SHAPE(0, 1, 1, 1));
}

static yk_status create_arrays(pic_plasma *plasma)
{
    yk_runtime *runtime = plasma->runtime;
    const int64_t count = pic_particle_count(plasma);
    YK_TRY(app_array_create(runtime, &plasma->particles, "particles", YK_STRUCT(pic_particle),
                            YK_SHAPE(count)));
    YK_TRY(app_array_create(runtime, &plasma->planes, "planes", YK_I32, YK_SHAPE(count, 3)));
    YK_TRY(yk_array_distribute(plasma->planes, YK_SHAPE(0, 1)));
    YK_TRY(app_array_create(runtime, &plasma->cells, "cells", YK_I32, YK_SHAPE(count)));
    YK_TRY(app_array_create(runtime, &plasma->ranks, "ranks", YK_I32, YK_SHAPE(count)));

    YK_TRY(create_field(plasma, &plasma->electric, "E"));
    YK_TRY(create_field(plasma, &plasma->magnetic, "B"));
    YK_TRY(create_field(plasma, &plasma->current, "J"));
    YK_TRY(app_array_create(runtime, &plasma->density, "density", YK_F64,
                            YK_SHAPE(plasma->side[0], plasma->side[1], plasma->side[2])));
    return yk_array_distribute(plasma->density, YK_SHAPE(0, 1, 1));
}

static const yk_kernel *step_kernel(int index)
{
    const yk_kernel *const kernels[] = {&pic_push_particles, &pic_deposit_current, &pic_faraday,
                                        &pic_ampere, NULL};
    return kernels[index];
}

yk_status pic_create(pic_plasma *plasma, yk_runtime *runtime)
{
    plasma->runtime = runtime;
    YK_TRY(app_prepare_kernels(runtime, step_kernel));
    YK_TRY(create_arrays(plasma));
    YK_TRY(YK_FOR(runtime, &pic_load_particles, all_particles(plasma), yk_own(plasma->particles),
                  yk_int(plasma->per_cell), SIDES(plasma)));
    return pic_locate(plasma);
}

yk_status pic_locate(const pic_plasma *plasma)
{
    return YK_FOR(plasma->runtime, &pic_locate_particles, all_particles(plasma),
                  yk_own(plasma->planes), yk_own(plasma->cells), yk_own(plasma->particles),
                  SIDES(plasma));
}

yk_status pic_sort(const pic_plasma *plasma)
{
    if (yk_rank_count(plasma->runtime) > 1) {
        YK_TRY(yk_array_owners(plasma->density, plasma->cells, plasma->ranks));
        YK_TRY(
            yk_migrate(plasma->ranks, YK_ARRAYS(plasma->particles, plasma->planes, plasma->cells)));
    }
    return yk_sort(plasma->cells, YK_ARRAYS(plasma->particles, plasma->planes));
}

yk_status pic_push(const pic_plasma *plasma)
{
    YK_TRY(YK_FOR(plasma->runtime, &pic_push_particles, all_particles(plasma),
                  yk_own(plasma->particles), yk_own(plasma->planes),
                  pic_reach(plasma, plasma->electric), pic_reach(plasma, plasma->magnetic),
                  SIDES(plasma)));
    return pic_locate(plasma);
}

yk_status pic_deposit(const pic_plasma *plasma)
{
    return YK_FOR(plasma->runtime, &pic_deposit_current, all_particles(plasma),
                  yk_own(plasma->particles), yk_own(plasma->planes),
                  pic_reach(plasma, plasma->current), yk_real(pic_charge(plasma)),
                  yk_int(plasma->side[1]), yk_int(plasma->side[2]));
}

/* A field's components at a node, and at its neighbours on one side along each axis. */
static yk_arg neighbours(yk_array *field, int64_t before, int64_t after)
{
    return yk_without_corners(YK_MAP(field, yk_widen(yk_follow(0), before, after),
                                     yk_widen(yk_follow(1), before, after),
                                     yk_widen(yk_follow(2), before, after), yk_whole()));
}

static yk_status advance_magnetic(const pic_plasma *plasma)
{
    return YK_FOR(plasma->runtime, &pic_faraday, pic_grid_box(plasma), yk_own(plasma->magnetic),
                  neighbours(plasma->electric, 0, 1));
}

/* B takes two half steps, so that the push finds both fields at one time. */
yk_status pic_advance_fields(const pic_plasma *plasma)
{
    YK_TRY(advance_magnetic(plasma));
    YK_TRY(YK_FOR(plasma->runtime, &pic_ampere, pic_grid_box(plasma), yk_own(plasma->electric),
                  neighbours(plasma->magnetic, 1, 0), yk_own(plasma->current)));
    return advance_magnetic(plasma);
}
