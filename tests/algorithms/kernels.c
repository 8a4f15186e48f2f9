#include "kernels.h"

YK_KERNEL(stirring, (i), ((inout, int32_t, x)),
          { YK_AT(x, i) = (int32_t)((YK_AT(x, i) * 31 + i) % 1000); })

YK_KERNEL(adding, (i), ((in, int32_t, x), (out, int32_t, y)),
          { YK_AT(y, i) = YK_AT(x, i - 1) + YK_AT(x, i + 1); })

yk_status stir(yk_runtime *runtime, yk_array *x)
{
    return YK_FOR(runtime, &stirring, YK_BOX({0, yk_array_shape(x).extent[0]}), yk_own(x));
}

yk_status add_neighbours(yk_runtime *runtime, yk_array *x, yk_array *y)
{
    return YK_FOR(runtime, &adding, YK_BOX({0, yk_array_shape(x).extent[0]}), yk_halo(x, 1),
                  yk_own(y));
}
