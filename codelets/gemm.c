/* A matrix product. Every element is summed in the plain triple loop's order, except by cuBLAS. */
#include "costs.h"
#include "cuda/blas.h"
#include "shapes.h"
#include "tiles.h"

#include <yoke/codelets.h>
#include <yoke/task_codelets.h>

enum {
    DEPTH,
    ALPHA,
    A,
    B,
    BETA,
    C
};

static yk_gemm_matrix corner_at(const yk_view *view, int64_t row, int64_t column)
{
    return (yk_gemm_matrix){(float *)view->data + view->offset + row * view->stride[0] + column,
                            view->stride[0]};
}

yk_status yk_gemm_block_of(const yk_launch *launch, yk_gemm_block *block)
{
    if (launch->step[0] != 1 || launch->step[1] != 1)
        return yk_fail(YK_ERROR_KERNEL, "the range has a step");
    const yk_view *views = launch->views;
    const yk_span rows = launch->range.axis[0], columns = launch->range.axis[1];
    const int64_t top = rows.begin, left = columns.begin;
    *block = (yk_gemm_block){.rows = tiles_length(rows),
                             .columns = tiles_length(columns),
                             .depth = *(const int64_t *)views[DEPTH].data,
                             .alpha = *(const float *)views[ALPHA].data,
                             .beta = *(const float *)views[BETA].data,
                             .a = corner_at(&views[A], top, 0),
                             .b = corner_at(&views[B], 0, left),
                             .c = corner_at(&views[C], top, left)};
    return YK_OK;
}

#ifdef YK_CODELETS_CUDA
static cuda_matrix transposed(yk_gemm_matrix matrix)
{
    return (cuda_matrix){matrix.first, matrix.pitch};
}

/* cuBLAS sees each matrix transposed, so it is asked for b^T a^T. */
static yk_status gemm_by_cublas(const yk_launch *launch)
{
    yk_gemm_block block = {0};
    YK_TRY(yk_gemm_block_of(launch, &block));
    return cuda_blas_product(launch, block.columns, block.rows, block.depth, block.alpha,
                             transposed(block.b), transposed(block.a), block.beta,
                             transposed(block.c));
}
#endif

static void products(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 2 * cost_elements(launch, C) * cost_value(launch, DEPTH);
}

/* clang-format off */
YK_KERNEL_WITH(gemm, (i, j),
               ((value, int64_t, depth), (value, float, alpha), (in, float, a), (in, float, b),
                (value, float, beta), (inout, float, c)),
               (BY_CUBLAS(gemm_by_cublas), (cost, products)), {
    float sum = 0;
    for (int64_t k = 0; k < depth; k++)
        sum += YK_AT(a, i, k) * YK_AT(b, k, j);
    YK_AT(c, i, j) = alpha * sum + beta * YK_AT(c, i, j);
})
/* clang-format on */

const yk_kernel *yk_gemm_kernel(void)
{
    return &gemm;
}

typedef struct sizes {
    int64_t rows, columns, depth;
} sizes;

static yk_status get_sizes(const char *codelet, const yk_array *a, const yk_array *b,
                           const yk_array *c, sizes *size)
{
    yk_shape a_shape, b_shape;
    YK_TRY(shape_get(codelet, "a", a, 2, &a_shape));
    YK_TRY(shape_get(codelet, "b", b, 2, &b_shape));
    *size = (sizes){a_shape.extent[0], b_shape.extent[1], a_shape.extent[1]};
    YK_TRY(shape_require(codelet, "b", b, YK_SHAPE(size->depth, size->columns)));
    return shape_require(codelet, "c", c, YK_SHAPE(size->rows, size->columns));
}

yk_status yk_gemm(yk_runtime *runtime, float alpha, yk_array *a, yk_array *b, float beta,
                  yk_array *c)
{
    return yk_gemm_with(runtime, &gemm, alpha, a, b, beta, c);
}

yk_status yk_gemm_with(yk_runtime *runtime, const yk_kernel *kernel, float alpha, yk_array *a,
                       yk_array *b, float beta, yk_array *c)
{
    sizes size;
    YK_TRY(get_sizes("yk_gemm", a, b, c, &size));
    return YK_FOR(runtime, kernel, YK_BOX({0, size.rows}, {0, size.columns}), yk_int(size.depth),
                  yk_real(alpha), yk_rows(a), YK_MAP(b, yk_whole(), yk_follow(1)), yk_real(beta),
                  yk_own(c));
}

yk_status yk_matmul_task(yk_runtime *runtime, yk_device_kind target, yk_span rows, yk_span columns,
                         yk_span inner, yk_array *a, yk_array *b, yk_array *c)
{
    sizes whole;
    YK_TRY(get_sizes(__func__, a, b, c, &whole));
    const yk_box written = YK_BOX(rows, columns);
    YK_TRY(shape_require_apart(__func__, "c", c, written, "a", a, YK_BOX(rows, inner)));
    YK_TRY(shape_require_apart(__func__, "c", c, written, "b", b, YK_BOX(inner, columns)));
    return YK_TASK(runtime, &gemm, tiles_range(rows, columns), yk_int(tiles_length(inner)),
                   yk_real(1), tiles_block(a, rows, inner), tiles_block(b, inner, columns),
                   yk_real(1), tiles_block(c, rows, columns), yk_target(target));
}
