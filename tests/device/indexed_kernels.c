#include "device/indexed_kernels.h"

YK_KERNEL(stir, (n), ((inout, uint64_t, x)), { YK_AT(x, n) = 5 * YK_AT(x, n) + n; })

YK_KERNEL(gather, (e), ((in, int32_t, ends), (in, uint64_t, x), (inout, uint64_t, y)), {
    YK_AT(y, e) = 7 * YK_AT(y, e) + 3 * YK_AT(x, YK_AT(ends, e, 0)) + YK_AT(x, YK_AT(ends, e, 1));
})

YK_KERNEL(accumulate, (e),
          ((in, int32_t, ends), (in, uint64_t, y), (atomic_add, uint64_t, x),
           (atomic_add, float, weight), (atomic_max, double, peak), (sum, uint64_t, all)),
          {
              for (int end = 0; end < 2; end++) {
                  const uint64_t term = YK_AT(y, e) >> (7 * end);
                  YK_ATOMIC_ADD(x, (YK_AT(ends, e, end)), term);
                  YK_ATOMIC_ADD(weight, (YK_AT(ends, e, end)), (float)(term % 13));
                  YK_ATOMIC_MAX(peak, (YK_AT(ends, e, end)), (double)(term % 1001));
                  all += term;
              }
          })

YK_KERNEL(scatter, (e), ((in, int32_t, place), (in, uint64_t, y), (out, uint64_t, x)), {
    if (YK_AT(y, e) % 5 > 0)
        YK_AT(x, YK_AT(place, e)) = YK_AT(y, e);
})

YK_KERNEL(shuffle, (n),
          ((in, uint64_t, from), (out, uint64_t, to), (fetch_add, int32_t, odd),
           (value, int64_t, length)),
          {
              YK_AT(to, (7 * n + 3) % length) = 3 * YK_AT(from, n) + 1;
              if (YK_AT(from, n) % 2)
                  (void)YK_FETCH_ADD(odd, (0), 1);
          })

YK_KERNEL(stir_planes, (n, i, j), ((inout, uint16_t, x)), {
    for (int k = 0; k < 3; k++)
        YK_AT(x, n, i, j, k) = (uint16_t)(5 * YK_AT(x, n, i, j, k) + n + 3 * i + 7 * j + k);
})

YK_KERNEL(swap_planes, (e), ((in, int32_t, place), (inout, uint16_t, x)), {
    for (int j = 0; j < 4; j++)
        for (int k = 0; k < 3; k++) {
            const uint16_t first = YK_AT(x, YK_AT(place, e), 0, j, k);
            YK_AT(x, YK_AT(place, e), 0, j, k) = YK_AT(x, YK_AT(place, e), 1, 3 - j, k);
            YK_AT(x, YK_AT(place, e), 1, 3 - j, k) = (uint16_t)(first + e);
        }
})

const indexed_kernels kernels = {&stir,    &gather,      &accumulate, &scatter,
                                 &shuffle, &stir_planes, &swap_planes};
