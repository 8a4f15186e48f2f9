/* A matrix transpose. */
#include "shapes.h"
#include "tiles.h"

#include <yoke/task_codelets.h>

/* clang-format off */
YK_KERNEL(transpose, (i, j), ((in, float, from), (out, float, to)), {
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

    /* NOLINTNEXTLINE(readability-suspicious-call-argument): swapping them is the point */
    const yk_arg mirrored = tiles_block(in, columns, rows);
    return YK_TASK(runtime, &transpose, tiles_range(rows, columns), mirrored,
                   yk_overwrite(tiles_block(out, rows, columns)), yk_target(target));
}
