/* The task graph of a tiled Cholesky factorisation, A = L L^T. */
#ifndef YOKE_APPS_GRAPHS_CHOLESKY_TASKS_H
#define YOKE_APPS_GRAPHS_CHOLESKY_TASKS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* The matrix is an array of shape (count, count, size, size). Each tile is stored by columns, and
 * those in the last row are padded. Only the lower triangle is used. */
typedef struct cholesky_tiling {
    int64_t order, size, count;
} cholesky_tiling;

/* The rows of the matrix in row `index` of the tiles. */
static inline int cholesky_extent(const cholesky_tiling *tiling, int64_t index)
{
    return (int)(index + 1 < tiling->count ? tiling->size : tiling->order - index * tiling->size);
}

/* For the task that writes tile (i, j) in step k: the length of the longest chain that it starts.
 */
static inline int cholesky_priority(const cholesky_tiling *tiling, int64_t i, int64_t j, int64_t k)
{
    return (int)(3 * tiling->count - 2 - (i + j + k));
}

yk_status cholesky_prepare(yk_runtime *runtime);

/* Needs blas_load. If A is not positive definite, L's diagonal gets a NaN at the first pivot that
 * shows it. */
yk_status cholesky_submit(yk_runtime *runtime, const cholesky_tiling *tiling, yk_array *matrix);

YK_END_DECLS

#endif
