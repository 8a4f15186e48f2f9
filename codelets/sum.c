/* A sum of integers, which is exact in any order. */
#include "shapes.h"

#include <yoke/task_codelets.h>

/* clang-format off */
YK_KERNEL(block_sum, (i), ((in, int64_t, values), (sum, int64_t, total)), {
    total += YK_AT(values, i);
})
/* clang-format on */

const yk_kernel *yk_sum_kernel(void)
{
    return &block_sum;
}

yk_status yk_sum_task(yk_runtime *runtime, yk_device_kind target, yk_span block, yk_array *values,
                      yk_array *sums, int64_t slot)
{
    yk_shape shape;
    YK_TRY(shape_get(__func__, "values", values, 1, &shape));
    YK_TRY(shape_get(__func__, "sums", sums, 1, &shape));
    return YK_TASK(runtime, &block_sum, YK_BOX(block), yk_own(values),
                   YK_MAP(sums, yk_fixed(slot, slot + 1)), yk_target(target));
}
