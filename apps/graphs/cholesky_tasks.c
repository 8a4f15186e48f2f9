/* Each kernel has a body for devices, and calls BLAS on the CPU; the updates call cuBLAS too. A
 * task runs its whole range, so the BLAS versions take their sizes from the values and ignore it.
 */
#include "graphs/cholesky_tasks.h"

#include "cuda/blas.h"
#include "graphs/blas.h"
#include "graphs/tiles.h"

#include <math.h>

static int integer_in(const yk_launch *launch, int position)
{
    return *(const int *)launch->views[position].data;
}

static blas_tile tile_in(const yk_launch *launch, int position)
{
    const yk_view *view = &launch->views[position];
    return (blas_tile){(double *)view->data + view->offset, (int)view->stride[2]};
}

static yk_status factor_by_blas(const yk_launch *launch)
{
    blas_factor(integer_in(launch, 0), tile_in(launch, 1));
    return YK_OK;
}

static yk_status solve_by_blas(const yk_launch *launch)
{
    blas_solve(integer_in(launch, 0), integer_in(launch, 1), tile_in(launch, 2),
               tile_in(launch, 3));
    return YK_OK;
}

static yk_status update_diagonal_by_blas(const yk_launch *launch)
{
    blas_update_diagonal(integer_in(launch, 0), integer_in(launch, 1), tile_in(launch, 2),
                         tile_in(launch, 3));
    return YK_OK;
}

static yk_status update_by_blas(const yk_launch *launch)
{
    const int size = integer_in(launch, 1);
    blas_update(integer_in(launch, 0), size, size, tile_in(launch, 2), tile_in(launch, 3),
                tile_in(launch, 4));
    return YK_OK;
}

#ifdef YK_CODELETS_CUDA
static cuda_matrix matrix_in(const yk_launch *launch, int position)
{
    const blas_tile tile = tile_in(launch, position);
    return (cuda_matrix){tile.first, tile.pitch};
}

static yk_status update_diagonal_by_cublas(const yk_launch *launch)
{
    return cuda_blas_update_diagonal(launch, integer_in(launch, 0), integer_in(launch, 1),
                                     matrix_in(launch, 2), matrix_in(launch, 3));
}

static yk_status update_by_cublas(const yk_launch *launch)
{
    const int size = integer_in(launch, 1);
    return cuda_blas_update(launch, integer_in(launch, 0), size, size, matrix_in(launch, 2),
                            matrix_in(launch, 3), matrix_in(launch, 4));
}
#endif

#define AT(tile, row, column) TILE_AT(tile, column, row)

/* Element (i, j) of c loses that of a b^T, over `depth` columns of both. */
#define SUBTRACT_PRODUCT(c, a, b, i, j, depth) \
    do {                                       \
        double sum = 0;                        \
        for (int64_t k = 0; k < (depth); k++)  \
            sum += AT(a, i, k) * AT(b, j, k);  \
        AT(c, i, j) -= sum;                    \
    } while (0)

static void factor_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = pow(integer_in(launch, 0), 3) / 3;
    cost->threads = 1;
}

static void solve_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = integer_in(launch, 0) * pow(integer_in(launch, 1), 2);
}

static void update_diagonal_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = pow(integer_in(launch, 0), 2) * integer_in(launch, 1);
}

static void update_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 2 * integer_in(launch, 0) * pow(integer_in(launch, 1), 2);
}

/* clang-format off */
/* Each column needs all those before it, so this is one iteration. */
YK_KERNEL_WITH(dpotrf, (once), ((value, int, order), (inout, double, a)),
               ((cpu, factor_by_blas), (cost, factor_cost)), {
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = j; i < order; i++)
            SUBTRACT_PRODUCT(a, a, a, i, j, j);
        const double pivot = AT(a, j, j) > 0 ? sqrt(AT(a, j, j)) : NAN;
        AT(a, j, j) = pivot;
        for (int64_t i = j + 1; i < order; i++)
            AT(a, i, j) /= pivot;
    }
})

YK_KERNEL_WITH(dtrsm, (i),
               ((value, int, rows), (value, int, size), (in, double, factor), (inout, double, a)),
               ((cpu, solve_by_blas), (cost, solve_cost)), {
    for (int64_t j = 0; j < size; j++) {
        SUBTRACT_PRODUCT(a, a, factor, i, j, j);
        AT(a, i, j) /= AT(factor, j, j);
    }
})

YK_KERNEL_WITH(dsyrk, (j, i),
               ((value, int, order), (value, int, size), (in, double, a), (inout, double, c)),
               ((cpu, update_diagonal_by_blas), BY_CUBLAS(update_diagonal_by_cublas),
                (cost, update_diagonal_cost)), {
    if (i >= j)
        SUBTRACT_PRODUCT(c, a, a, i, j, size);
})

YK_KERNEL_WITH(dgemm, (j, i),
               ((value, int, rows), (value, int, size), (in, double, a), (in, double, b),
                (inout, double, c)),
               ((cpu, update_by_blas), BY_CUBLAS(update_by_cublas), (cost, update_cost)), {
    SUBTRACT_PRODUCT(c, a, b, i, j, size);
})
/* clang-format on */

yk_status cholesky_prepare(yk_runtime *runtime)
{
    YK_TRY(yk_kernel_prepare(runtime, &dpotrf));
    YK_TRY(yk_kernel_prepare(runtime, &dtrsm));
    YK_TRY(yk_kernel_prepare(runtime, &dsyrk));
    return yk_kernel_prepare(runtime, &dgemm);
}

typedef struct graph {
    yk_runtime *runtime;
    const cholesky_tiling *tiling;
    yk_array *matrix;
} graph;

static yk_arg tile(const graph *g, int64_t i, int64_t j)
{
    return tile_access(g->matrix, i, j);
}

static yk_arg priority(const graph *g, int64_t i, int64_t j, int64_t k)
{
    return yk_priority(cholesky_priority(g->tiling, i, j, k));
}

static yk_status factor(const graph *g, int64_t k)
{
    return YK_TASK(g->runtime, &dpotrf, YK_BOX({0, 1}), yk_int(cholesky_extent(g->tiling, k)),
                   tile(g, k, k), priority(g, k, k, k), yk_target(YK_CPU));
}

static yk_status solve(const graph *g, int64_t i, int64_t k)
{
    const int64_t rows = cholesky_extent(g->tiling, i);
    return YK_TASK(g->runtime, &dtrsm, YK_BOX({0, rows}), yk_int(rows), yk_int(g->tiling->size),
                   tile(g, k, k), tile(g, i, k), priority(g, i, k, k), yk_target(YK_CPU));
}

static yk_status update(const graph *g, int64_t i, int64_t j, int64_t k)
{
    const int64_t rows = cholesky_extent(g->tiling, i);
    const yk_box range = YK_BOX({0, cholesky_extent(g->tiling, j)}, {0, rows});
    if (i == j)
        return YK_TASK(g->runtime, &dsyrk, range, yk_int(rows), yk_int(g->tiling->size),
                       tile(g, i, k), tile(g, i, i), priority(g, i, i, k), yk_target(YK_CUDA));
    return YK_TASK(g->runtime, &dgemm, range, yk_int(rows), yk_int(g->tiling->size), tile(g, i, k),
                   tile(g, j, k), tile(g, i, j), priority(g, i, j, k), yk_target(YK_CUDA));
}

yk_status cholesky_submit(yk_runtime *runtime, const cholesky_tiling *tiling, yk_array *matrix)
{
    const graph g = {runtime, tiling, matrix};
    for (int64_t k = 0; k < tiling->count; k++) {
        YK_TRY(factor(&g, k));
        for (int64_t i = k + 1; i < tiling->count; i++)
            YK_TRY(solve(&g, i, k));
        for (int64_t j = k + 1; j < tiling->count; j++)
            for (int64_t i = j; i < tiling->count; i++)
                YK_TRY(update(&g, i, j, k));
    }
    return YK_OK;
}
