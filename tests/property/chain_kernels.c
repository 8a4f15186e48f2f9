#include "property/chain_kernels.h"

#include <stdatomic.h>

static atomic_uint_fast64_t scale_calls;

uint64_t chain_scale_calls(void)
{
    return scale_calls;
}

/* Row by row: if it were much slower than the body, `auto` would leave the cores nothing to tile.
 */
static yk_status scale_by_box(const yk_launch *launch)
{
    const yk_view *from = &launch->views[0], *to = &launch->views[1];
    const int last = to->box.rank - 1;
    const int64_t length = to->box.axis[last].end - to->box.axis[last].begin;
    scale_calls++;
    for (int64_t number = 0; number < yk_box_volume(&to->box); number += length) {
        int64_t source = from->offset, target = to->offset, rest = number;
        for (int axis = last; axis >= 0; axis--) {
            const yk_span span = to->box.axis[axis];
            const int64_t index = span.begin + rest % (span.end - span.begin);
            rest /= span.end - span.begin;
            source += index * from->stride[axis];
            target += index * to->stride[axis];
        }
        for (int64_t index = 0; index < length; index++)
            ((double *)to->data)[target + index * to->stride[last]] =
                0.7 * ((const double *)from->data)[source + index * from->stride[last]];
    }
    return YK_OK;
}

/* clang-format off */
#define AT1(x, sign, a, b, c) YK_AT(x, i + (sign) * (a))
#define AT2(x, sign, a, b, c) YK_AT(x, i + (sign) * (a), j + (sign) * (b))
#define AT3(x, sign, a, b, c) YK_AT(x, i + (sign) * (a), j + (sign) * (b), k + (sign) * (c))
#define OFFSET(name) (value, int64_t, name##0), (value, int64_t, name##1), (value, int64_t, name##2)

#define KERNELS(rank, AT, ...) \
    YK_KERNEL(stencil##rank, (__VA_ARGS__), \
              ((in, double, from), (out, double, to), OFFSET(p), OFFSET(q), (value, double, salt)), { \
        YK_AT(to, __VA_ARGS__) = 0.4 * AT(from, 1, p0, p1, p2) + 0.35 * AT(from, 1, q0, q1, q2) + salt; \
    }) \
    YK_KERNEL(product##rank, (__VA_ARGS__), \
              ((in, double, a), (in, double, b), (out, double, to), (value, double, salt)), { \
        const double x = YK_AT(a, __VA_ARGS__); \
        YK_AT(to, __VA_ARGS__) = x * YK_AT(b, __VA_ARGS__) / (1 + x * x) + salt; \
    }) \
    YK_KERNEL(mask##rank, (__VA_ARGS__), ((in, double, from), (out, double, to)), { \
        if (YK_AT(from, __VA_ARGS__) > 0.45 || i < 3) \
            YK_AT(to, __VA_ARGS__) = 0.1; \
    }) \
    YK_KERNEL(update##rank, (__VA_ARGS__), \
              ((in, double, from), (inout, double, to), (sum, int64_t, total)), { \
        YK_AT(to, __VA_ARGS__) = 0.5 * YK_AT(to, __VA_ARGS__) + 0.3 * YK_AT(from, __VA_ARGS__); \
        total += (int64_t)(1000 * YK_AT(to, __VA_ARGS__)); \
    }) \
    YK_KERNEL(relax##rank, (__VA_ARGS__), ((inout, double, u), OFFSET(p)), { \
        YK_AT(u, __VA_ARGS__) = 0.45 * (AT(u, -1, p0, p1, p2) + AT(u, 1, p0, p1, p2)); \
    }) \
    YK_KERNEL_WITH(scale##rank, (__VA_ARGS__), ((in, double, from), (out, double, to)), \
                   ((cpu, scale_by_box)), { \
        YK_AT(to, __VA_ARGS__) = 0.7 * YK_AT(from, __VA_ARGS__); \
    })

KERNELS(1, AT1, i)
KERNELS(2, AT2, i, j)
KERNELS(3, AT3, i, j, k)

#define FACE_PARAMS \
    ((in, double, from), (out, double, to), (value, int, axis), (value, int64_t, source), (value, int64_t, target))
#define ON_FACE2(x, at) YK_AT(x, axis == 0 ? (at) : i, axis == 0 ? i : (at))
#define ON_FACE3(x, at) YK_AT(x, axis == 0 ? (at) : i, axis == 0 ? i : axis == 1 ? (at) : j, axis == 2 ? (at) : j)

YK_KERNEL(face2, (i), FACE_PARAMS, { ON_FACE2(to, target) = 0.9 * ON_FACE2(from, source); })
YK_KERNEL(face3, (i, j), FACE_PARAMS, { ON_FACE3(to, target) = 0.9 * ON_FACE3(from, source); })

YK_KERNEL(line2, (i), ((inout, double, u), (value, int64_t, length)), {
    for (int64_t k = 1; k < length; k++)
        YK_AT(u, i, k) = 0.6 * YK_AT(u, i, k) + 0.3 * YK_AT(u, i, k - 1);
})
YK_KERNEL(line3, (i, j), ((inout, double, u), (value, int64_t, length)), {
    for (int64_t k = 1; k < length; k++)
        YK_AT(u, i, j, k) = 0.6 * YK_AT(u, i, j, k) + 0.3 * YK_AT(u, i, j, k - 1);
})
/* clang-format on */

const chain_kernels *chain_kernels_of_rank(int rank)
{
    static const chain_kernels all[] = {
        {&stencil1, &product1, &mask1, &update1, &relax1, &scale1, NULL, NULL},
        {&stencil2, &product2, &mask2, &update2, &relax2, &scale2, &face2, &line2},
        {&stencil3, &product3, &mask3, &update3, &relax3, &scale3, &face3, &line3}};
    return &all[rank - 1];
}
