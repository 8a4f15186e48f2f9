/* Conjugate gradients, cut into loops as in the NAS benchmark. The step lengths are quotients of
 * Yoke scalars, taken inside the kernels, so that the host never waits for one. */
#include "costs.h"
#include "kernel_list.h"
#include "shapes.h"

#include <yoke/codelets.h>

/* clang-format off */
YK_SHARED(cg_helpers,
    /* Zero once the solution is exact, rather than 0 / 0. */
    static inline double step_length(double numerator, double denominator)
    {
        return numerator / (denominator == 0 ? INFINITY : denominator);
    }
)

static void two_per_entry(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 2 * cost_elements(launch, 3);
}

YK_KERNEL_WITH(cg_start, (i),
               ((out, double, z), (out, double, r), (out, double, p), (in, double, b),
                (sum, double, rho)), ((flop, 2)), {
    YK_AT(z, i) = 0;
    YK_AT(r, i) = YK_AT(p, i) = YK_AT(b, i);
    rho += YK_AT(b, i) * YK_AT(b, i);
})

#define TERM(entry) (YK_AT(values, entry) * YK_AT(p, YK_AT(columns, entry)))

YK_KERNEL_WITH(cg_multiply, (i),
               ((out, double, q), (in, int64_t, starts), (in, int32_t, columns), (in, double, values),
                (in, double, p)), ((cost, two_per_entry)), {
    /* Four sums hide the latency of an addition. */
    double first = 0, second = 0, third = 0, fourth = 0;
    int64_t entry = YK_AT(starts, i);
    for (; entry + 4 <= YK_AT(starts, i + 1); entry += 4) {
        first += TERM(entry);
        second += TERM(entry + 1);
        third += TERM(entry + 2);
        fourth += TERM(entry + 3);
    }
    for (; entry < YK_AT(starts, i + 1); entry++)
        first += TERM(entry);
    YK_AT(q, i) = (first + second) + (third + fourth);
})

YK_KERNEL_WITH(cg_dot, (i), ((in, double, x), (in, double, y), (sum, double, total)), ((flop, 2)), {
    total += YK_AT(x, i) * YK_AT(y, i);
})

YK_KERNEL_WITH(cg_advance, (i),
               ((inout, double, z), (inout, double, r), (in, double, p), (in, double, q),
                (value, double, rho), (value, double, curvature)),
               ((uses, cg_helpers), (flop, 4)), {
    const double alpha = step_length(rho, curvature);
    YK_AT(z, i) += alpha * YK_AT(p, i);
    YK_AT(r, i) -= alpha * YK_AT(q, i);
})

YK_KERNEL_WITH(cg_redirect, (i),
               ((inout, double, p), (in, double, r), (value, double, rho),
                (value, double, old_rho)),
               ((uses, cg_helpers), (flop, 2)), {
    YK_AT(p, i) = YK_AT(r, i) + step_length(rho, old_rho) * YK_AT(p, i);
})

YK_KERNEL(cg_normalise, (i), ((out, double, unit), (in, double, x), (value, double, squares)), {
    YK_AT(unit, i) = YK_AT(x, i) * (1 / sqrt(squares));
})

YK_KERNEL(cg_check, (i),
          ((in, int64_t, starts), (in, int32_t, columns), (value, int64_t, order),
           (max, double, last_bad_row)), {
    uint32_t highest = 0; /* a negative column is higher than any other */
    for (int64_t entry = YK_AT(starts, i); entry < YK_AT(starts, i + 1); entry++) {
        const uint32_t column = (uint32_t)YK_AT(columns, entry);
        highest = column > highest ? column : highest;
    }
    if (highest >= order || highest > 0x7fffffff)
        YK_REDUCE(last_bad_row, (double)i);
})
/* clang-format on */

const yk_kernel *yk_cg_kernel(int index)
{
    static const yk_kernel *const kernels[] = {&cg_start,    &cg_multiply,  &cg_dot,  &cg_advance,
                                               &cg_redirect, &cg_normalise, &cg_check};
    return KERNEL_AT(kernels, index);
}

static yk_status check_arrays(const char *codelet, const yk_cg_arrays *arrays, yk_shape *vector)
{
    if (!arrays)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `arrays` is NULL", codelet);
    yk_shape entries = {0};
    YK_TRY(shape_get(codelet, "solution", arrays->solution, 1, vector));
    YK_TRY(shape_require(codelet, "residual", arrays->residual, *vector));
    YK_TRY(shape_require(codelet, "direction", arrays->direction, *vector));
    YK_TRY(shape_require(codelet, "product", arrays->product, *vector));
    YK_TRY(
        shape_require(codelet, "row_starts", arrays->row_starts, YK_SHAPE(vector->extent[0] + 1)));
    YK_TRY(shape_get(codelet, "columns", arrays->columns, 1, &entries));
    return shape_require(codelet, "values", arrays->values, entries);
}

/* The runtime cannot see these, since a step uses each array in loops of its own. */
static yk_status check_distinct(const char *codelet, const yk_cg_arrays *arrays)
{
    const yk_array *const written[] = {arrays->solution, arrays->residual, arrays->direction,
                                       arrays->product,  arrays->rho,      arrays->old_rho,
                                       arrays->curvature};
    for (size_t one = 0; one < sizeof written / sizeof written[0]; one++)
        for (size_t other = 0; other < one; other++)
            if (written[one] && written[one] == written[other])
                return yk_fail(YK_ERROR_ARGUMENT,
                               "%s: the four vectors and three scalars must be different arrays",
                               codelet);
    return YK_OK;
}

static yk_status refuse_bad_row(const yk_view *views, void *unused)
{
    (void)unused;
    const double row = YK_VIEW_AT(double, views[0], 0);
    return row < 0 ? YK_OK
                   : yk_fail(YK_ERROR_ARGUMENT,
                             "yk_cg_start: row %.0f has a column outside the matrix; `columns` "
                             "must count from 0, and stay below the number of rows",
                             row);
}

/* The call claims an element of the direction, so that no product starts before it has passed. */
static yk_status check_columns(yk_runtime *runtime, const yk_cg_arrays *arrays, int64_t order)
{
    yk_array *starts = arrays->row_starts, *last_bad_row = arrays->curvature;
    if (order == 0)
        return YK_OK;
    YK_TRY(YK_FOR(runtime, &cg_check, YK_BOX({0, order}), YK_MAP(starts, yk_window(0, 0, 1)),
                  yk_csr_rows(arrays->columns, starts), yk_int(order), yk_all(last_bad_row)));
    return YK_CALL(runtime, refuse_bad_row, NULL, yk_in(yk_all(last_bad_row)),
                   yk_inout(yk_tile(arrays->direction, YK_BOX({0, 1}))));
}

yk_status yk_cg_start(yk_runtime *runtime, const yk_cg_arrays *arrays, yk_array *b)
{
    yk_shape vector = {0};
    YK_TRY(check_arrays(__func__, arrays, &vector));
    YK_TRY(shape_require(__func__, "b", b, vector));
    YK_TRY(check_distinct(__func__, arrays));
    YK_TRY(check_columns(runtime, arrays, vector.extent[0]));
    return YK_FOR(runtime, &cg_start, YK_BOX({0, vector.extent[0]}), yk_own(arrays->solution),
                  yk_own(arrays->residual), yk_own(arrays->direction), yk_own(b),
                  yk_all(arrays->rho));
}

yk_status yk_cg_step(yk_runtime *runtime, yk_cg_arrays *arrays)
{
    yk_shape vector = {0};
    YK_TRY(check_arrays(__func__, arrays, &vector));
    const yk_box rows = YK_BOX({0, vector.extent[0]});
    yk_array *z = arrays->solution, *r = arrays->residual, *p = arrays->direction;
    yk_array *q = arrays->product, *starts = arrays->row_starts;
    yk_array *rho = arrays->rho, *new_rho = arrays->old_rho;

    YK_TRY(YK_FOR(runtime, &cg_multiply, rows, yk_own(q), YK_MAP(starts, yk_window(0, 0, 1)),
                  yk_csr_rows(arrays->columns, starts), yk_csr_rows(arrays->values, starts),
                  yk_all(p)));
    YK_TRY(yk_cg_dot(runtime, p, q, arrays->curvature));
    YK_TRY(YK_FOR(runtime, &cg_advance, rows, yk_own(z), yk_own(r), yk_own(p), yk_own(q),
                  yk_all(rho), yk_all(arrays->curvature)));
    YK_TRY(yk_cg_dot(runtime, r, r, new_rho));
    arrays->rho = new_rho;
    arrays->old_rho = rho;
    return YK_FOR(runtime, &cg_redirect, rows, yk_own(p), yk_own(r), yk_all(new_rho), yk_all(rho));
}

yk_status yk_cg_dot(yk_runtime *runtime, yk_array *x, yk_array *y, yk_array *result)
{
    yk_shape vector = {0};
    YK_TRY(shape_get(__func__, "x", x, 1, &vector));
    YK_TRY(shape_require(__func__, "y", y, vector));
    return YK_FOR(runtime, &cg_dot, YK_BOX({0, vector.extent[0]}), yk_own(x), yk_own(y),
                  yk_all(result));
}

yk_status yk_cg_normalise(yk_runtime *runtime, yk_array *x, yk_array *unit, yk_array *squares)
{
    yk_shape vector = {0};
    YK_TRY(shape_get(__func__, "x", x, 1, &vector));
    YK_TRY(shape_require(__func__, "unit", unit, vector));
    YK_TRY(yk_cg_dot(runtime, x, x, squares));
    return YK_FOR(runtime, &cg_normalise, YK_BOX({0, vector.extent[0]}), yk_own(unit), yk_own(x),
                  yk_all(squares));
}
