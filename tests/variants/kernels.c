#include "kernels.h"

#include <stdio.h>
#include <string.h>

static double gain = 3;

static yk_status triple(const yk_launch *launch)
{
    const yk_view *x = &launch->views[0];
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++)
        ((double *)x->data)[x->offset + i] *= 3;
    return YK_OK;
}

/* clang-format off */
YK_SHARED(helpers,
    static const float weights[3] = {0.3F, 0.5F, 0.7F};
    static inline float weighted(const float *x)
    {
        return weights[0] * x[-1] + weights[1] * x[0] - weights[2] * x[1];
    }
    static inline uint32_t either(uint32_t a, uint32_t b)
    {
        return a | b;
    }
    static inline YK_UNUSED_ void print_gain(void)
    {
        printf("%g\n", gain);
    }
)

YK_KERNEL(stencil, (i, j, k),
          ((in, float, u), (inout, float, v), (in, uint8_t, wall), (value, int32_t, level),
           (sum, float, total), (max, float, most), (min, int64_t, first)), {
    if (YK_AT(wall, i, j, k) > level)
        continue;
    const float next = 0.3F * YK_AT(v, i, j, k) + YK_AT(u, i - 1, j, k) * YK_AT(u, i, j + 1, k) -
                       YK_AT(u, i, j, k - 1);
    YK_AT(v, i, j, k) = next;
    total += fabsf(next);
    YK_REDUCE(most, next);
    YK_REDUCE(first, i * 10000 + j * 100 + k);
})

YK_KERNEL_WITH(smooth, (i, j), ((in, float, u), (out, float, v), (out, double, w)),
               ((uses, helpers)), {
    YK_AT(v, i, j) = weighted(&YK_AT(u, i, j));
    if (YK_AT(u, i, j) > 0)
        YK_AT(w, i, j) = fmax(YK_AT(u, i, j + 1), 0.25);
})

YK_KERNEL(planes, (i, j), ((in, double, f), (out, double, g), (value, int64_t, shift)), {
    double f_here[3];
    for (int q = 0; q < 3; q++)
        f_here[q] = YK_AT(f, q, i, j + q - 1);
    for (int q = 0; q < 3; q++)
        YK_AT(g, q, i, j) = f_here[(q + shift) % 3] * f_here[q] + (double)j;
})

YK_KERNEL(guarded, (i), ((out, double, x), (value, int64_t, end)), {
    if (i < end)
        YK_AT(x, i) = (double)(i * i);
})

YK_KERNEL(complex_product, (i), ((out, double, z), (in, double, x), (in, double, y)), {
    const double a = YK_AT(x, 2 * i), b = YK_AT(x, 2 * i + 1);
    const double c = YK_AT(y, 2 * i), d = YK_AT(y, 2 * i + 1);
    YK_AT(z, 2 * i) = a * c - b * d;
    YK_AT(z, 2 * i + 1) = a * d + b * c;
})

YK_KERNEL(by_parts, (i, c), ((out, double, z), (in, double, x)), {
    YK_AT(z, i, c) = c == 0 ? YK_AT(x, i, c) * 0.3 - YK_AT(x, i, 1) : YK_AT(x, i, c) * 0.3 + YK_AT(x, i, 0);
})

YK_KERNEL(edged, (i, j), ((in, float, u), (inout, float, v), (value, int64_t, last)), {
    const float left = YK_AT(u, i, j > 0 ? j - 1 : j), right = YK_AT(u, i, j < last ? j + 1 : j);
    YK_AT(v, i, j) += i < 2 || i == 7 || j == 2 || j >= last - 2 ? left : 0.3F * right;
})

YK_KERNEL(two_names, (i), ((out, double, to), (in, double, from)), {
    YK_AT(to, i) = YK_AT(from, i) * 0.3;
    YK_AT(to, i) += YK_AT(from, i);
})

YK_KERNEL_WITH(histogram, (i),
               ((in, int32_t, bin), (in, float, x), (scratch, float, powers),
                (array_sum, float, sums), (reduce, uint32_t, seen, either, 0)),
               ((uses, helpers)), {
    powers[0] = YK_AT(x, i);
    powers[1] = powers[0] * powers[0];
    YK_REDUCE_AT(sums, (YK_AT(bin, i)), powers[1]);
    YK_REDUCE(seen, 1U << YK_AT(bin, i));
})

YK_KERNEL(float_sum, (i), ((sum, float, total)), {
    total += i % 2 ? 0.1F : 0.7F;
})

YK_SHARED(arithmetic,
    static inline double product(double x, double y) { return x * y; }
    static inline double difference(double x, double y) { return x - y; }
)

YK_SHARED(mixing, static inline double mixed(double p, double a) { return difference(p, 0.7 * a); })

YK_KERNEL_WITH(square, (i, j), ((out, double, p), (in, double, a)), ((uses, arithmetic)), {
    YK_AT(p, i, j) = product(YK_AT(a, i, j), YK_AT(a, i, j)) + 0.1;
})

YK_KERNEL(limit, (j, i), ((inout, double, a), (value, double, most)), {
    if (YK_AT(a, j, i) > most)
        YK_AT(a, j, i) = most;
})

YK_KERNEL_WITH(mix, (i, j), ((inout, double, a), (in, double, p), (sum, int64_t, positive)),
               ((uses, arithmetic), (uses, mixing)), {
    YK_AT(a, i, j) = mixed(YK_AT(p, i, j), YK_AT(a, i, j));
    positive += YK_AT(a, i, j) > 0;
})

YK_KERNEL(roots, (i), ((inout, double, x)), {
    for (int step = 0; step < 8; step++)
        YK_AT(x, i) = sqrt(fabs(YK_AT(x, i)) + 0.5);
})

YK_KERNEL(unrolled, (i), ((inout, double, x)), {
    _Pragma("GCC unroll 2") for (int step = 0; step < 4; step++)
        YK_AT(x, i) *= 0.9;
})

YK_KERNEL(with_pragma, (i), ((inout, double, x)), {
    _Pragma("GCC diagnostic ignored \"-Wcomment\"") const double unroll = 0.9;
    YK_AT(x, i) *= unroll;
})

YK_KERNEL(sine, (i), ((inout, double, x)), { YK_AT(x, i) = sin(YK_AT(x, i)); })
YK_KERNEL(outside, (i), ((inout, double, x)), { YK_AT(x, i) *= gain; })
YK_KERNEL_WITH(by_hand, (i), ((inout, double, x)), ((cpu, triple)), { YK_AT(x, i) *= 3; })
/* clang-format on */

const yk_kernel *c_kernel(const char *name)
{
    static const yk_kernel *const kernels[] = {
        &stencil, &smooth,   &planes,      &guarded,   &complex_product, &two_names, &by_parts,
        &edged,   &unrolled, &with_pragma, &histogram, &float_sum,       &square,    &limit,
        &mix,     &roots,    &sine,        &outside,   &by_hand};
    for (size_t index = 0; index < sizeof kernels / sizeof(const yk_kernel *); index++)
        if (strcmp(kernels[index]->name, name) == 0)
            return kernels[index];
    return NULL;
}
