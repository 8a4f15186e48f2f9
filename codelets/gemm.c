/* A matrix product. An iteration computes one tile of c, so that each element of a and b that it
 * loads is used several times. Every element is summed in the plain triple loop's order, except
 * by cuBLAS. */
#include "costs.h"
#include "cuda/blas.h"
#include "shapes.h"
#include "tiles.h"

#include <yoke/codelets.h>
#include <yoke/task_codelets.h>

/* clang-format off */
YK_SHARED(gemm_tile,
    enum { TILE_ROWS = 4, TILE_COLUMNS = 64 };

    static inline float add_four_products(float sum, YK_GLOBAL const float *a,
                                          float b0, float b1, float b2, float b3)
    {
        return sum + a[0] * b0 + a[1] * b1 + a[2] * b2 + a[3] * b3;
    }
)
/* clang-format on */

enum {
    ROWS,
    COLUMNS,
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
    const yk_span *tiles = launch->range.axis;
    const int64_t top = tiles[0].begin * TILE_ROWS, left = tiles[1].begin * TILE_COLUMNS;
    const int64_t bottom = smaller(tiles[0].end * TILE_ROWS, *(const int64_t *)views[ROWS].data);
    const int64_t right =
        smaller(tiles[1].end * TILE_COLUMNS, *(const int64_t *)views[COLUMNS].data);
    *block = (yk_gemm_block){.rows = bottom - top,
                             .columns = right - left,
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
    cost->flop = 2 * cost_elements(launch, 7) * cost_value(launch, 2);
}

/* clang-format off */
/* The loop along the tile's columns is the one that vectorises. The four rows and the four steps of
 * k inside it are written out, because PoCL unrolls no loop by itself. */
YK_KERNEL_WITH(gemm, (row_tile, column_tile),
               ((value, int64_t, rows), (value, int64_t, columns), (value, int64_t, depth),
                (value, float, alpha), (in, float, a), (in, float, b),
                (value, float, beta), (inout, float, c)),
               ((uses, tiles_helpers), (uses, gemm_tile), BY_CUBLAS(gemm_by_cublas),
                (cost, products)), {
    const int64_t top = row_tile * TILE_ROWS;
    const int64_t left = column_tile * TILE_COLUMNS;
    const int64_t height = smaller(TILE_ROWS, rows - top);
    const int64_t width = smaller(TILE_COLUMNS, columns - left);

    /* A tile that overhangs the last row computes that row again, and drops the copies. */
    YK_GLOBAL const float *a_row[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; i++)
        a_row[i] = &YK_AT(a, top + smaller(i, height - 1), 0);

    float tile[TILE_ROWS][TILE_COLUMNS] = {{0}};
    int64_t k = 0;
    for (; k + 4 <= depth; k += 4)
        for (int64_t j = 0; j < width; j++) {
            const float b0 = YK_AT(b, k, left + j);
            const float b1 = YK_AT(b, k + 1, left + j);
            const float b2 = YK_AT(b, k + 2, left + j);
            const float b3 = YK_AT(b, k + 3, left + j);
            tile[0][j] = add_four_products(tile[0][j], a_row[0] + k, b0, b1, b2, b3);
            tile[1][j] = add_four_products(tile[1][j], a_row[1] + k, b0, b1, b2, b3);
            tile[2][j] = add_four_products(tile[2][j], a_row[2] + k, b0, b1, b2, b3);
            tile[3][j] = add_four_products(tile[3][j], a_row[3] + k, b0, b1, b2, b3);
        }
    for (; k < depth; k++)
        for (int64_t i = 0; i < height; i++)
            for (int64_t j = 0; j < width; j++)
                tile[i][j] += YK_AT(a, top + i, k) * YK_AT(b, k, left + j);

    for (int64_t i = 0; i < height; i++)
        for (int64_t j = 0; j < width; j++)
            YK_AT(c, top + i, left + j) = alpha * tile[i][j] + beta * YK_AT(c, top + i, left + j);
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

static yk_box tiles_of(sizes size)
{
    return YK_BOX({0, tiles_count(size.rows, TILE_ROWS)},
                  {0, tiles_count(size.columns, TILE_COLUMNS)});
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
    const yk_axis tile_rows = tiles_axis(0, TILE_ROWS);
    const yk_axis tile_columns = tiles_axis(1, TILE_COLUMNS);
    return YK_FOR(runtime, kernel, tiles_of(size), yk_int(size.rows), yk_int(size.columns),
                  yk_int(size.depth), yk_real(alpha), yk_clipped(YK_MAP(a, tile_rows, yk_whole())),
                  yk_clipped(YK_MAP(b, yk_whole(), tile_columns)), yk_real(beta),
                  yk_clipped(YK_MAP(c, tile_rows, tile_columns)));
}

yk_status yk_matmul_task(yk_runtime *runtime, yk_device_kind target, yk_span rows, yk_span columns,
                         yk_span inner, yk_array *a, yk_array *b, yk_array *c)
{
    sizes whole;
    YK_TRY(get_sizes(__func__, a, b, c, &whole));
    const yk_box written = YK_BOX(rows, columns);
    YK_TRY(shape_require_apart(__func__, "c", c, written, "a", a, YK_BOX(rows, inner)));
    YK_TRY(shape_require_apart(__func__, "c", c, written, "b", b, YK_BOX(inner, columns)));
    const sizes block = {tiles_length(rows), tiles_length(columns), tiles_length(inner)};
    return YK_TASK(runtime, &gemm, tiles_of(block), yk_int(block.rows), yk_int(block.columns),
                   yk_int(block.depth), yk_real(1), tiles_block(a, rows, inner),
                   tiles_block(b, inner, columns), yk_real(1), tiles_block(c, rows, columns),
                   yk_target(target));
}
