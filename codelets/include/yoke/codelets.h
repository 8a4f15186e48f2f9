/* The papers' kernels, ready to submit. They use the public API alone.
 *
 * Each call checks its arrays' shapes, submits one pass and returns as YK_FOR does. Each has a
 * getter for its kernel, for yk_kernel_prepare. */
#ifndef YOKE_CODELETS_H
#define YOKE_CODELETS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* The coefficients of Himeno's pressure equation: 3-D float arrays of the pressure's shape. */
typedef struct yk_himeno_coefficients {
    yk_array *a[4], *b[3], *c[3];
    yk_array *boundary, *source; /* the benchmark's bnd and wrk1 */
} yk_himeno_coefficients;

/* One 19-point Jacobi sweep over the interior, from `pressure` into `next`, whose faces are left
 * alone. `gosa`, a double scalar, gets the sum of the squared residuals. */
YK_API yk_status yk_himeno_sweep(yk_runtime *runtime, const yk_himeno_coefficients *coefficients,
                                 float omega, yk_array *pressure, yk_array *next, yk_array *gosa);
YK_API const yk_kernel *yk_himeno_kernel(void);

/* One Jacobi sweep for laplacian(u) - alpha * u = f, over the interior of 2-D double arrays with
 * the same `spacing` on both axes, from `u` into `next`. `squares`, a double scalar, gets the sum
 * of the squared corrections. */
YK_API yk_status yk_helmholtz_sweep(yk_runtime *runtime, double alpha, double spacing, yk_array *f,
                                    yk_array *u, yk_array *next, yk_array *squares);
YK_API const yk_kernel *yk_helmholtz_kernel(void);

/* c = alpha * a * b + beta * c, for float matrices of any fitting shapes. */
YK_API yk_status yk_gemm(yk_runtime *runtime, float alpha, yk_array *a, yk_array *b, float beta,
                         yk_array *c);
YK_API const yk_kernel *yk_gemm_kernel(void);

/* Lloyd's algorithm for n points with d features and k clusters. */
typedef struct yk_kmeans_arrays {
    yk_array
        *points; /* float, d by n: one row per feature, so that neighbouring points are close */
    yk_array *centres; /* float, k by d */
    yk_array *labels;  /* int32, n: each point's cluster; start at -1 */
    yk_array *sums;    /* double, k by d: each cluster's sum of points */
    yk_array *sizes;   /* int64, k */
    yk_array *moved;   /* int64 scalar: the points whose label changed */
    yk_array *inertia; /* double scalar: the sum of squared distances to the nearest centres */
} yk_kmeans_arrays;

/* Labels each point with its nearest centre, the lowest on a tie, and sets the last four arrays. */
YK_API yk_status yk_kmeans_assign(yk_runtime *runtime, const yk_kmeans_arrays *arrays);
YK_API const yk_kernel *yk_kmeans_assign_kernel(void);
/* Moves each centre to its cluster's mean. An empty cluster keeps its centre. */
YK_API yk_status yk_kmeans_update(yk_runtime *runtime, const yk_kmeans_arrays *arrays);
YK_API const yk_kernel *yk_kmeans_update_kernel(void);

YK_END_DECLS

#endif
