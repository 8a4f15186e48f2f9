/* The advection step of White and Dongarra: a 27-point stencil whose coefficients are products of
 * one Lax-Wendroff weight per axis. */
#include "cuda/versions.h"
#include "kernel_list.h"
#include "shapes.h"

#include <yoke/cluster_codelets.h>

/* clang-format off */
YK_SHARED(advect_stencil,
    typedef struct weights {
        double before, here, after;
    } weights;

    static inline weights weights_of(double courant)
    {
        const weights along = {courant * (1 + courant) / 2, 1 - courant * courant,
                               courant * (courant - 1) / 2};
        return along;
    }

    static inline double add_three(double sum, double weight, weights y, double before, double here,
                                   double after)
    {
        return fma(weight * y.after, after,
                   fma(weight * y.here, here, fma(weight * y.before, before, sum)));
    }
)

#define ALONG_Y(sum, weight, plane, column) \
    add_three(sum, weight, y, YK_AT(u, plane, j - 1, column), YK_AT(u, plane, j, column), \
              YK_AT(u, plane, j + 1, column))
/* The products of the weights do not depend on the point, so they leave the loop, and a term costs
 * one fused operation. */
#define NINE_POINTS(column) \
    ALONG_Y(ALONG_Y(ALONG_Y(0, x.before, i - 1, column), x.here, i, column), x.after, i + 1, column)

YK_KERNEL_WITH(advect, (i, j, k),
               ((out, double, next), (in, double, u), (value, double, courant_x),
                (value, double, courant_y), (value, double, courant_z)),
               ((uses, advect_stencil), (cuda, IF_CUDA(advect_on_cuda)), (flop, 53)), {
    const weights x = weights_of(courant_x), y = weights_of(courant_y), z = weights_of(courant_z);
    const double before = NINE_POINTS(k - 1), here = NINE_POINTS(k), after = NINE_POINTS(k + 1);
    YK_AT(next, i, j, k) = fma(z.after, after, fma(z.here, here, z.before * before));
})

#define PRODUCT (YK_AT(profiles, 0, i) * YK_AT(profiles, 1, j) * YK_AT(profiles, 2, k))

YK_KERNEL_WITH(product_fill, (i, j, k), ((out, double, u), (in, double, profiles)), ((flop, 2)), {
    YK_AT(u, i, j, k) = PRODUCT;
})

YK_KERNEL_WITH(product_compare, (i, j, k),
               ((in, double, u), (in, double, profiles), (sum, double, squares),
                (max, double, largest)), ((flop, 7)), {
    const double difference = YK_AT(u, i, j, k) - PRODUCT;
    squares += difference * difference;
    YK_REDUCE(largest, fabs(difference));
})
/* clang-format on */

const yk_kernel *yk_advect_kernel(int index)
{
    static const yk_kernel *const kernels[] = {&advect, &product_fill, &product_compare};
    return KERNEL_AT(kernels, index);
}

yk_status yk_advect_step(yk_runtime *runtime, const double courant[3], yk_array *u, yk_array *next)
{
    yk_shape grid = {0};
    YK_TRY(shape_get(__func__, "u", u, 3, &grid));
    YK_TRY(shape_require(__func__, "next", next, grid));
    if (!courant || !(fabs(courant[0]) <= 1 && fabs(courant[1]) <= 1 && fabs(courant[2]) <= 1))
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `courant` must be three numbers from -1 to 1",
                       __func__);
    return YK_FOR(runtime, &advect, shape_box(grid), yk_own(next), yk_halo(u, 1),
                  yk_real(courant[0]), yk_real(courant[1]), yk_real(courant[2]));
}

static yk_status get_cube(const char *codelet, const yk_array *profiles, const yk_array *u,
                          yk_shape *cube)
{
    YK_TRY(shape_get(codelet, "u", u, 3, cube));
    const int64_t side = cube->extent[0];
    YK_TRY(shape_require(codelet, "u", u, YK_SHAPE(side, side, side)));
    return shape_require(codelet, "profiles", profiles, YK_SHAPE(3, side));
}

yk_status yk_product_fill(yk_runtime *runtime, yk_array *profiles, yk_array *u)
{
    yk_shape cube = {0};
    YK_TRY(get_cube(__func__, profiles, u, &cube));
    return YK_FOR(runtime, &product_fill, shape_box(cube), yk_own(u), yk_all(profiles));
}

yk_status yk_product_compare(yk_runtime *runtime, yk_array *profiles, yk_array *u,
                             yk_array *squares, yk_array *largest)
{
    yk_shape cube = {0};
    YK_TRY(get_cube(__func__, profiles, u, &cube));
    return YK_FOR(runtime, &product_compare, shape_box(cube), yk_own(u), yk_all(profiles),
                  yk_all(squares), yk_all(largest));
}
