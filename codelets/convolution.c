/* A 2-D convolution. */
#include "costs.h"
#include "shapes.h"
#include "tiles.h"

#include <yoke/task_codelets.h>

static void mask_per_point(const yk_launch *launch, yk_cost *cost)
{
    cost->flop *= 2 * cost_elements(launch, 3);
}

/* clang-format off */
YK_KERNEL_WITH(convolution, (i, j),
               ((value, int64_t, mask_rows), (value, int64_t, mask_columns), (in, float, image),
                (in, float, mask), (out, float, result)),
               ((cost, mask_per_point)), {
    float sum = 0;
    for (int64_t a = 0; a < mask_rows; a++)
        for (int64_t b = 0; b < mask_columns; b++)
            sum += YK_AT(mask, mask_rows - 1 - a, mask_columns - 1 - b) * YK_AT(image, i + a, j + b);
    YK_AT(result, i, j) = sum;
})
/* clang-format on */

const yk_kernel *yk_convolution_kernel(void)
{
    return &convolution;
}

static yk_span under_mask(yk_span span, int64_t mask_extent)
{
    return (yk_span){span.begin, span.end + mask_extent - 1};
}

yk_status yk_convolution_task(yk_runtime *runtime, yk_device_kind target, yk_span rows,
                              yk_span columns, yk_array *image, yk_array *mask, yk_array *out)
{
    yk_shape mask_shape, out_shape;
    YK_TRY(shape_get(__func__, "mask", mask, 2, &mask_shape));
    YK_TRY(shape_get(__func__, "out", out, 2, &out_shape));
    const int64_t mask_rows = mask_shape.extent[0], mask_columns = mask_shape.extent[1];
    YK_TRY(shape_require(
        __func__, "image", image,
        YK_SHAPE(out_shape.extent[0] + mask_rows - 1, out_shape.extent[1] + mask_columns - 1)));
    YK_TRY(shape_require_apart(__func__, "out", out, YK_BOX(rows, columns), "mask", mask,
                               shape_box(mask_shape)));

    return YK_TASK(
        runtime, &convolution, tiles_range(rows, columns), yk_int(mask_rows), yk_int(mask_columns),
        tiles_block(image, under_mask(rows, mask_rows), under_mask(columns, mask_columns)),
        yk_all(mask), yk_overwrite(tiles_block(out, rows, columns)), yk_target(target));
}
