/* A 2-D convolution. An iteration computes a strip of one row, so that the innermost loop runs
 * along the row and vectorises, whatever the mask's size. */
#include "costs.h"
#include "shapes.h"
#include "tiles.h"

#include <yoke/task_codelets.h>

/* clang-format off */
YK_SHARED(convolution_strip,
    enum { STRIP = 64 };
)

static void mask_per_point(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 2 * cost_elements(launch, 4) * cost_elements(launch, 5);
}

YK_KERNEL_WITH(convolution, (i, strip),
               ((value, int64_t, columns), (value, int64_t, mask_rows),
                (value, int64_t, mask_columns), (in, float, image), (in, float, mask),
                (out, float, result)),
               ((uses, tiles_helpers), (uses, convolution_strip), (cost, mask_per_point)), {
    const int64_t left = strip * STRIP;
    const int64_t width = smaller(STRIP, columns - left);
    float sums[STRIP] = {0};
    for (int64_t a = 0; a < mask_rows; a++)
        for (int64_t b = 0; b < mask_columns; b++) {
            const float weight = YK_AT(mask, mask_rows - 1 - a, mask_columns - 1 - b);
            for (int64_t j = 0; j < width; j++)
                sums[j] += weight * YK_AT(image, i + a, left + j + b);
        }
    for (int64_t j = 0; j < width; j++)
        YK_AT(result, i, left + j) = sums[j];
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

    const int64_t width = tiles_length(columns);
    const yk_box strips = YK_BOX({0, tiles_length(rows)}, {0, tiles_count(width, STRIP)});
    return YK_TASK(
        runtime, &convolution, strips, yk_int(width), yk_int(mask_rows), yk_int(mask_columns),
        tiles_block(image, under_mask(rows, mask_rows), under_mask(columns, mask_columns)),
        yk_all(mask), yk_overwrite(tiles_block(out, rows, columns)), yk_target(target));
}
