/* The papers' kernels, ready to submit. They use the public API alone.
 *
 * Each call checks its arrays' shapes, submits one pass and returns as YK_FOR does. Each has a
 * getter for its kernels, for yk_kernel_prepare. */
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

/* As yk_gemm, by a copy of its kernel to which you have added versions: one by a BLAS, say. */
YK_API yk_status yk_gemm_with(yk_runtime *runtime, const yk_kernel *kernel, float alpha,
                              yk_array *a, yk_array *b, float beta, yk_array *c);

typedef struct yk_gemm_matrix {
    float *first; /* row after row */
    int64_t pitch;
} yk_gemm_matrix;

typedef struct yk_gemm_block {
    int64_t rows, columns, depth;
    float alpha, beta;
    yk_gemm_matrix a, b, c;
} yk_gemm_block;

/* Gets the product that a launch asks of such a version, on a core or on CUDA. Errors: KERNEL if
 * the range has a step. */
YK_API yk_status yk_gemm_block_of(const yk_launch *launch, yk_gemm_block *block);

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

/* Conjugate gradients for A z = b, where A is symmetric, and positive or negative definite. */
typedef struct yk_cg_arrays {
    /* A by rows, both triangles: n + 1 int64 starts, then an int32 and a double per entry. */
    yk_array *row_starts, *columns, *values;
    yk_array *solution, *residual, *direction, *product; /* double, n: z, r, p and A p */
    /* Double scalars: r.r, the one before it, and p.Ap. A step swaps the first two members. */
    yk_array *rho, *old_rho, *curvature;
} yk_cg_arrays;

/* Starts from z = 0. If a column is not from 0 to n - 1, no step runs, and the next wait returns
 * ARGUMENT. */
YK_API yk_status yk_cg_start(yk_runtime *runtime, const yk_cg_arrays *arrays, yk_array *b);
/* One step, as five loops with no wait between them. Once r is zero, a step changes nothing. */
YK_API yk_status yk_cg_step(yk_runtime *runtime, yk_cg_arrays *arrays);
/* The double scalar `result` gets the dot product of two double vectors. */
YK_API yk_status yk_cg_dot(yk_runtime *runtime, yk_array *x, yk_array *y, yk_array *result);
/* unit = x / |x|, for two double vectors. The double scalar `squares` gets x.x. */
YK_API yk_status yk_cg_normalise(yk_runtime *runtime, yk_array *x, yk_array *unit,
                                 yk_array *squares);
/* The kernels of these four calls; NULL after the last. */
YK_API const yk_kernel *yk_cg_kernel(int index);

/* The shape of the work array for a table of `rows` observations and `columns` variables. */
YK_API yk_shape yk_corr_scores_shape(int64_t rows, int64_t columns);
/* Fills the float array `scores` with the columns of the float matrix `table`, each centred and
 * scaled to length 1. A constant column becomes zeros. */
YK_API yk_status yk_corr_standardise(yk_runtime *runtime, yk_array *table, yk_array *scores);
YK_API const yk_kernel *yk_corr_standardise_kernel(void);
/* Element (j, k) of the square float matrix gets Pearson's correlation of columns j and k if k > j,
 * 1 if k = j, and else 0. So the load is a triangle. */
YK_API yk_status yk_corr_correlate(yk_runtime *runtime, yk_array *scores, yk_array *correlations);
YK_API const yk_kernel *yk_corr_correlate_kernel(void);
/* As yk_corr_correlate, by a copy of its kernel to which you have added versions. */
YK_API yk_status yk_corr_correlate_with(yk_runtime *runtime, const yk_kernel *kernel,
                                        yk_array *scores, yk_array *correlations);

/* A molecule in water, for GEM's analytical solution of the linearised Poisson-Boltzmann equation.
 * Lengths are in angstroms. */
typedef struct yk_gem_model {
    double size; /* the molecule's electrostatic radius */
    double inner_dielectric, outer_dielectric;
    double kappa;      /* the inverse Debye length; 0 without salt */
    double ion_layer;  /* the depth around the surface that ions cannot enter */
    double projection; /* how far from the surface the potential is taken, up to `ion_layer` */
} yk_gem_model;

/* The potential at each vertex of a molecule's surface, in elementary charges per angstrom. All
 * arrays are double. A row of `atoms` is x, y, z, charge and radius, and one of `vertices` is x, y,
 * z and the outward unit normal. */
YK_API yk_status yk_gem(yk_runtime *runtime, const yk_gem_model *model, yk_array *atoms,
                        yk_array *vertices, yk_array *potentials);
YK_API const yk_kernel *yk_gem_kernel(void);

YK_END_DECLS

#endif
