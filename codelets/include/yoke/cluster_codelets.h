/* The kernels of three cluster codes, on 3-D arrays of doubles. They use the public API alone.
 *
 * Each call checks its arrays' shapes, submits its loops and returns as YK_FOR does. None waits, or
 * brings a field to the host. Each group has a getter for its kernels, for yk_kernel_prepare, that
 * gives NULL after the last. */
#ifndef YOKE_CLUSTER_CODELETS_H
#define YOKE_CLUSTER_CODELETS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* ---- Linear advection by the Lax-Wendroff scheme ---- */

/* One 27-point step from `u`, whose three axes must be periodic, into `next`. `courant` is the
 * cells travelled in a step along each axis, from -1 to 1. */
YK_API yk_status yk_advect_step(yk_runtime *runtime, const double courant[3], yk_array *u,
                                yk_array *next);
/* u(i, j, k) = profiles(0, i) * profiles(1, j) * profiles(2, k), for a cube. */
YK_API yk_status yk_product_fill(yk_runtime *runtime, yk_array *profiles, yk_array *u);
/* Two double scalars get the sum of the squares of u's differences from that product, and the
 * largest difference. */
YK_API yk_status yk_product_compare(yk_runtime *runtime, yk_array *profiles, yk_array *u,
                                    yk_array *squares, yk_array *largest);
YK_API const yk_kernel *yk_advect_kernel(int index);

/* ---- The buoyancy-driven cavity, by artificial compressibility ---- */

/* The axes are z (up), y and x. With n nodes along a side, every array has n + 2 elements there:
 * the walls are at 1 and n, and the elements beyond them only keep the pressure's halo of 2 inside
 * the array. Start them as zeros. */
typedef struct yk_cavity_fields {
    yk_array *pressure, *temperature;
    yk_array *velocity[3]; /* along x, y and z */
} yk_cavity_fields;

typedef struct yk_cavity_model {
    double viscosity, diffusivity, dt;
} yk_cavity_model;

/* A fluid at rest, whose temperature falls from 1/2 at x = 0 to -1/2 at x = 1. */
YK_API yk_status yk_cavity_start(yk_runtime *runtime, const yk_cavity_fields *fields);
/* A step of the nodes between the walls, as one loop. It takes the velocities on all walls and the
 * temperatures at both ends of x from `now`, and extrapolates the walls' other values by itself. */
YK_API yk_status yk_cavity_step(yk_runtime *runtime, const yk_cavity_model *model,
                                const yk_cavity_fields *now, const yk_cavity_fields *next);
/* Stores those extrapolated values on the walls, for whatever reads the fields next. */
YK_API yk_status yk_cavity_fill_walls(yk_runtime *runtime, const yk_cavity_fields *fields);

/* Double scalars that describe the nodes between the walls. */
typedef struct yk_cavity_measures {
    yk_array *change;   /* the largest, of a velocity or the temperature, since `before` */
    yk_array *speed[3]; /* the largest along x, y and z */
    yk_array *total[4]; /* the sums of the three velocities and the temperature */
} yk_cavity_measures;

YK_API yk_status yk_cavity_measure(yk_runtime *runtime, const yk_cavity_fields *before,
                                   const yk_cavity_fields *now, const yk_cavity_measures *measures);
/* The double scalar gets the mean heat flux through the hot wall, or else the cold one. Fill the
 * walls first. */
YK_API yk_status yk_cavity_nusselt(yk_runtime *runtime, const yk_cavity_fields *fields, bool hot,
                                   yk_array *nusselt);
YK_API const yk_kernel *yk_cavity_kernel(int index);

/* ---- DSTAR's numerics: compact derivatives and a low-storage Runge-Kutta scheme ---- */

enum {
    YK_COMPACT_COLUMNS = 9,
    YK_RK3_STAGES = 3
};

/* Fills `points` rows of YK_COMPACT_COLUMNS with Lele's sixth-order scheme, factorised for lines of
 * at least 5 points. A line that is not periodic has rows of third and fourth order at its ends. */
YK_API yk_status yk_compact_factorise(int64_t points, double spacing, bool periodic,
                                      double *scheme);
/* The derivative of `field` along one axis, with that table as the array `scheme`. The loop runs
 * over the other two axes, and each iteration solves one line. */
YK_API yk_status yk_compact_derivative(yk_runtime *runtime, yk_array *scheme, int axis,
                                       yk_array *field, yk_array *slope);

/* amplitude * sin(phase + radians[0] * i + radians[1] * j + radians[2] * k) */
typedef struct yk_wave {
    double amplitude, phase, radians[3];
} yk_wave;

YK_API yk_status yk_wave_fill(yk_runtime *runtime, const yk_wave *wave, yk_array *field);
/* Raises the double scalar `largest` to the field's largest difference from the wave. */
YK_API yk_status yk_wave_compare(yk_runtime *runtime, const yk_wave *wave, yk_array *field,
                                 yk_array *largest);

/* A field that a constant velocity carries along, and its work arrays. */
typedef struct yk_dstar_field {
    yk_array *value, *increment, *slope[3];
} yk_dstar_field;

/* When a stage of Williamson's scheme takes its rates, as a part of the step. */
YK_API double yk_rk3_stage_time(int stage);
/* One stage, at the rate -velocity . slope. Unless it is NULL, `inflow` is the rate on the faces
 * where an index is 0. */
YK_API yk_status yk_dstar_update(yk_runtime *runtime, int stage, double dt,
                                 const double velocity[3], const yk_wave *inflow,
                                 const yk_dstar_field *field);
YK_API const yk_kernel *yk_dstar_kernel(int index);

YK_END_DECLS

#endif
