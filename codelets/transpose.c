/* A matrix transpose. An iteration moves one square tile, so that the cache lines which it reads
 * down a column are still there for the next column. */
#include "costs.h"
#include "shapes.h"
#include "tiles.h"

#include <yoke/task_codelets.h>

/* clang-format off */
YK_SHARED(transpose_tile,
    enum { TILE_SIDE = 16 };
)

static void one_per_element(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = cost_elements(launch, 3);
}

YK_KERNEL_WITH(transpose, (row_tile, column_tile),
               ((value, int64_t, rows), (value, int64_t, columns),
                (in, float, from), (out, float, to)),
               ((uses, tiles_helpers), (uses, transpose_tile), (cost, one_per_element)), {
    const int64_t top = row_tile * TILE_SIDE, bottom = smaller(top + TILE_SIDE, rows);
    const int64_t left = column_tile * TILE_SIDE, right = smaller(left + TILE_SIDE, columns);
    for (int64_t i = top; i < bottom; i++)
        for (int64_t j = left; j < right; j++)
            YK_AT(to, i, j) = YK_AT(from, j, i);
})
/* clang-format on */

const yk_kernel *yk_transpose_kernel(void)
{
    return &transpose;
}

yk_status yk_transpose_task(yk_runtime *runtime, yk_device_kind target, yk_span rows,
                            yk_span columns, yk_array *in, yk_array *out)
{
    yk_shape shape;
    YK_TRY(shape_get(__func__, "in", in, 2, &shape));
    YK_TRY(shape_require(__func__, "out", out, YK_SHAPE(shape.extent[1], shape.extent[0])));
    YK_TRY(shape_require_apart(__func__, "out", out, YK_BOX(rows, columns), "in", in,
                               YK_BOX(columns, rows)));

    const int64_t height = tiles_length(rows), width = tiles_length(columns);
    const yk_box tiles =
        YK_BOX({0, tiles_count(height, TILE_SIDE)}, {0, tiles_count(width, TILE_SIDE)});
    /* NOLINTNEXTLINE(readability-suspicious-call-argument): swapping them is the point */
    const yk_arg mirrored = tiles_block(in, columns, rows);
    return YK_TASK(runtime, &transpose, tiles, yk_int(height), yk_int(width), mirrored,
                   yk_overwrite(tiles_block(out, rows, columns)), yk_target(target));
}
