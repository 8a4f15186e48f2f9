#include "indexed/kernels.h"

YK_KERNEL(gather, (i),
          ((in, int32_t, at), (in, int32_t, x), (out, int32_t, y), (value, int32_t, shift)),
          { YK_AT(y, i) = YK_AT(at, i) < 0 ? 0 : YK_AT(x, YK_AT(at, i) + shift); })

YK_KERNEL(scatter, (i), ((in, int32_t, at), (in, int32_t, x), (out, int32_t, y)),
          { YK_AT(y, YK_AT(at, i)) = YK_AT(x, i); })

YK_KERNEL(scatter_pair, (i), ((in, int32_t, at), (in, int32_t, x), (out, int32_t, y)), {
    YK_AT(y, YK_AT(at, i, 0)) = YK_AT(x, i);
    YK_AT(y, YK_AT(at, i, 1)) = YK_AT(x, i);
})

YK_KERNEL(count, (i), ((in, int32_t, at), (array_sum, int32_t, y)),
          { YK_REDUCE_AT(y, (YK_AT(at, i)), 1); })

YK_KERNEL(count_atomically, (i), ((in, int32_t, at), (atomic_add, int32_t, y)),
          { YK_ATOMIC_ADD(y, (YK_AT(at, i)), 1); })

YK_KERNEL(chase, (i), ((inout, int32_t, at), (in, int32_t, x)),
          { YK_AT(at, i) = YK_AT(x, YK_AT(at, i)); })

const indexed_kernels by_index = {&gather, &scatter,          &scatter_pair,
                                  &count,  &count_atomically, &chase};
