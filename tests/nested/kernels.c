#include "nested/kernels.h"

YK_KERNEL(mix, (i, j),
          ((in, uint32_t, from), (inout, uint32_t, to), (value, int, down), (value, int, right),
           (value, uint32_t, salt)),
          { YK_AT(to, i, j) = 3 * YK_AT(to, i, j) + YK_AT(from, i + down, j + right) + salt; })

YK_KERNEL(sum, (i, j), ((in, uint32_t, from), (sum, uint32_t, total)),
          { total += YK_AT(from, i, j); })

YK_KERNEL(gather, (i),
          ((in, int32_t, starts), (in, int32_t, index), (in, uint32_t, from), (out, uint32_t, to)),
          {
              uint32_t all = 0;
              for (int k = YK_AT(starts, i); k < YK_AT(starts, i + 1); k++)
                  all += YK_AT(from, YK_AT(index, k));
              YK_AT(to, i) = all;
          })

const nested_kernels for_children = {&mix, &sum, &gather};
