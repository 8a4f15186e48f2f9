/* The correlation matrix of PolyBench's CORR. */
#include "costs.h"
#include "shapes.h"

#include <yoke/codelets.h>

static void three_passes(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 6 * cost_elements(launch, 1);
}

/* The pairs with j < k, among those with j below `rows` and k below `columns`. */
static double pairs_below(int64_t rows, int64_t columns)
{
    const double height = (double)(rows < columns ? rows : columns);
    return height * ((double)columns - (height + 1) / 2);
}

static void triangle_part(const yk_launch *launch, yk_cost *cost)
{
    const yk_span j = launch->range.axis[0], k = launch->range.axis[1];
    const double pairs = pairs_below(j.end, k.end) - pairs_below(j.begin, k.end) -
                         pairs_below(j.end, k.begin) + pairs_below(j.begin, k.begin);
    cost->flop += 2 * cost_value(launch, 2) * pairs;
}

/* clang-format off */
YK_KERNEL_WITH(corr_standardise, (j),
               ((out, float, scores), (in, float, table), (value, int64_t, rows)),
               ((cost, three_passes)), {
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < rows; i++)
        mean += YK_AT(table, i, j);
    mean /= (double)rows;

    for (int64_t i = 0; i < rows; i++) {
        const double deviation = YK_AT(table, i, j) - mean;
        squares += deviation * deviation;
    }
    const double scale = squares > 0 ? 1 / sqrt(squares) : 0;

    for (int64_t i = 0; i < rows; i++)
        YK_AT(scores, i, j) = (float)((YK_AT(table, i, j) - mean) * scale);
})

/* The float sum is emptied into a double after each stretch of rows, for tall tables' sake. */
YK_KERNEL_WITH(corr_correlate, (j, k),
               ((out, float, correlations), (in, float, scores), (value, int64_t, rows)),
               ((cost, triangle_part)), {
    enum { STRETCH = 256 };
    double total = j == k;
    if (j < k)
        for (int64_t first = 0; first < rows; first += STRETCH) {
            const int64_t end = first + STRETCH < rows ? first + STRETCH : rows;
            float sum = 0;
            for (int64_t i = first; i < end; i++)
                sum = fmaf(YK_AT(scores, i, j), YK_AT(scores, i, k), sum);
            total += sum;
        }
    YK_AT(correlations, j, k) = (float)total;
})
/* clang-format on */

const yk_kernel *yk_corr_standardise_kernel(void)
{
    return &corr_standardise;
}

const yk_kernel *yk_corr_correlate_kernel(void)
{
    return &corr_correlate;
}

yk_shape yk_corr_scores_shape(int64_t rows, int64_t columns)
{
    return YK_SHAPE(rows, columns);
}

yk_status yk_corr_standardise(yk_runtime *runtime, yk_array *table, yk_array *scores)
{
    yk_shape shape = {0};
    YK_TRY(shape_get(__func__, "table", table, 2, &shape));
    const int64_t rows = shape.extent[0], columns = shape.extent[1];
    YK_TRY(shape_require(__func__, "scores", scores, yk_corr_scores_shape(rows, columns)));
    return YK_FOR(runtime, &corr_standardise, YK_BOX({0, columns}),
                  yk_overwrite(yk_columns(scores)), yk_columns(table), yk_int(rows));
}

yk_status yk_corr_correlate(yk_runtime *runtime, yk_array *scores, yk_array *correlations)
{
    return yk_corr_correlate_with(runtime, &corr_correlate, scores, correlations);
}

yk_status yk_corr_correlate_with(yk_runtime *runtime, const yk_kernel *kernel, yk_array *scores,
                                 yk_array *correlations)
{
    static const char codelet[] = "yk_corr_correlate";
    yk_shape shape = {0};
    YK_TRY(shape_get(codelet, "scores", scores, 2, &shape));
    const int64_t rows = shape.extent[0], columns = shape.extent[1];
    YK_TRY(shape_require(codelet, "correlations", correlations, YK_SHAPE(columns, columns)));
    return YK_FOR(runtime, kernel, YK_BOX({0, columns}, {0, columns}), yk_own(correlations),
                  yk_all(scores), yk_int(rows));
}
