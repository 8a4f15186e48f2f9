/* Bodies that must be vectorised from -O2, in C and C++; see vectorised.sh. */
#include <yoke.h>

/* clang-format off */
YK_KERNEL(masked, (i), ((in, int, wall), (in, float, f), (out, float, g)), {
    const float v = YK_AT(f, i);
    YK_AT(g, i) = YK_AT(wall, i) ? v : 1.85F * v + 1;
})

YK_KERNEL(planes, (j, i), ((in, float, f), (out, float, g)), {
    for (int q = 0; q < 9; q++)
        YK_AT(g, q, j, i) = 3 * YK_AT(f, q, j - 1, i);
})

YK_KERNEL(root, (i), ((in, double, x), (out, double, y)), {
    YK_AT(y, i) = sqrt(YK_AT(x, i));
})

YK_KERNEL(limited, (i), ((in, double, x), (inout, double, y)), {
    YK_AT(y, i) *= fmax(0.5, fmin(YK_AT(x, i), YK_AT(x, i + 1)));
})

YK_KERNEL(dot, (i), ((in, float, x), (in, float, y), (sum, float, total)), {
    total += YK_AT(x, i) * YK_AT(y, i);
})
/* clang-format on */

const yk_kernel *kept[] = {&masked, &planes, &root, &limited, &dot};
