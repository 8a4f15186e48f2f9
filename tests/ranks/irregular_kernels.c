#include "ranks/irregular_kernels.h"

// clang-format off
YK_KERNEL(gather, (i), ((in, int32_t, at), (in, uint32_t, x), (inout, uint32_t, y)), {
    for (int c = 0; c < WIDTH; c++)
        YK_AT(y, i, c) = 3 * YK_AT(y, i, c) + YK_AT(x, YK_AT(at, i), c);
})

YK_KERNEL(gather_two, (i), ((in, int32_t, at), (in, int32_t, other), (in, uint32_t, x),
                            (in, uint32_t, z), (inout, uint32_t, y)), {
    for (int c = 0; c < WIDTH; c++)
        YK_AT(y, i, c) += YK_AT(x, YK_AT(at, i), c) + 3 * YK_AT(z, YK_AT(other, i), c);
})

YK_KERNEL(scatter, (i), ((in, int32_t, at), (in, uint32_t, x), (out, uint32_t, y)), {
    for (int c = 0; c < WIDTH && YK_AT(at, i) != SKIPPED; c++)
        YK_AT(y, YK_AT(at, i), c) = YK_AT(x, i, c);
})

YK_KERNEL(update, (i), ((in, int32_t, at), (in, uint32_t, x), (inout, uint32_t, y)), {
    for (int c = 0; c < WIDTH; c++)
        if (c != i % 5)
            YK_AT(y, YK_AT(at, i), c) = 3 * YK_AT(y, YK_AT(at, i), c) + YK_AT(x, i, c);
})

YK_KERNEL(one_column, (i), ((in, int32_t, at), (in, uint32_t, x), (out, uint32_t, y)), {
    YK_AT(y, YK_AT(at, i), i % WIDTH) = YK_AT(x, i, i % WIDTH);
})

YK_KERNEL(add, (i), ((in, int32_t, at), (in, uint32_t, x), (atomic_add, uint32_t, y)), {
    for (int c = 0; c < WIDTH; c++)
        YK_ATOMIC_ADD(y, (YK_AT(at, i), c), YK_AT(x, YK_AT(at, i), c) + (uint32_t)i);
})

YK_KERNEL(least, (i), ((in, int32_t, at), (in, uint32_t, x), (array_min, uint32_t, y)), {
    for (int c = 0; c < WIDTH && YK_AT(at, i) != SKIPPED; c++)
        YK_REDUCE_AT(y, (YK_AT(at, i), c), YK_AT(x, i, c));
})

YK_KERNEL(enlist, (i), ((in, int32_t, at), (fetch_add, uint32_t, x), (out, uint32_t, y)), {
    const uint32_t slot = YK_FETCH_ADD(x, (YK_AT(at, i), 0), 1);
    YK_AT(y, slot, 0) = (uint32_t)i + 1;
})

YK_KERNEL(shift, (i), ((inout, int32_t, at), (value, int32_t, by), (value, int32_t, rows)), {
    YK_AT(at, i) = (YK_AT(at, i) + by) % rows;
})
// clang-format on

const irregular_kernels irregular = {&gather, &gather_two, &scatter, &update, &one_column,
                                     &add,    &least,      &enlist,  &shift};
