/* Compact finite differences: the slopes along a line solve a tridiagonal system, which is cyclic
 * on a periodic line. The matrix is the same for all lines, so the host factorises it once, and a
 * line then takes one sweep forward and one back. */
#include "compact.h"
#include "costs.h"
#include "shapes.h"

#include <yoke/cluster_codelets.h>

#include <inttypes.h>
#include <string.h>

static void two_sweeps(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 17 * cost_elements(launch, 0);
}

/* clang-format off */
YK_SHARED(compact_columns,
    /* A row of the scheme starts with the weights of the field's five values around a point. Going
     * forward, y(n) = that sum - LOWER y(n - 1), and the last slope is the sum of TO_LAST y(n).
     * Going back, slope(n) = y(n) - UPPER slope(n + 1) - FROM_LAST the last slope. */
    enum { LOWER = 5, TO_LAST, UPPER, FROM_LAST };
)

/* An iteration solves one line, whose n-th point in array f is AT(f, n). KEPT(n) holds y(n) between
 * the sweeps. The line wraps; one that is not periodic has zeros for the weights beyond its ends. */
#define SOLVE_LINE(AT, KEPT) { \
    double far_behind = AT(field, points - 2), behind = AT(field, points - 1); \
    double here = AT(field, 0), ahead = AT(field, 1), carried = 0, last = 0; \
    for (int64_t n = 0; n < points; n++) { \
        const double far_ahead = AT(field, n + 2 < points ? n + 2 : n + 2 - points); \
        double sum = YK_AT(scheme, n, 0) * far_behind; \
        sum = fma(YK_AT(scheme, n, 1), behind, sum); \
        sum = fma(YK_AT(scheme, n, 2), here, sum); \
        sum = fma(YK_AT(scheme, n, 3), ahead, sum); \
        sum = fma(YK_AT(scheme, n, 4), far_ahead, sum); \
        carried = fma(-YK_AT(scheme, n, LOWER), carried, sum); \
        KEPT(n) = carried; \
        last = fma(YK_AT(scheme, n, TO_LAST), carried, last); \
        far_behind = behind; \
        behind = here; \
        here = ahead; \
        ahead = far_ahead; \
    } \
    AT(slope, points - 1) = last; \
    for (int64_t n = points - 2; n >= 0; n--) { \
        carried = fma(-YK_AT(scheme, n, UPPER), carried, \
                      fma(-YK_AT(scheme, n, FROM_LAST), last, KEPT(n))); \
        AT(slope, n) = carried; \
    } \
}

#define LINE_PARAMETERS \
    (out, double, slope), (in, double, field), (in, double, scheme), (value, int64_t, points)
#define LINE_PARTS ((uses, compact_columns), (cost, two_sweeps))
#define ALONG_I(f, n) YK_AT(f, n, j, k)
#define ALONG_J(f, n) YK_AT(f, i, n, k)
#define ALONG_K(f, n) YK_AT(f, i, j, n)
#define KEPT_ALONG_I(n) ALONG_I(slope, n)
#define KEPT_ALONG_J(n) ALONG_J(slope, n)
#define KEPT_IN_SCRATCH(n) forward[n]

YK_KERNEL_WITH(compact_along_i, (j, k), (LINE_PARAMETERS), LINE_PARTS,
               SOLVE_LINE(ALONG_I, KEPT_ALONG_I))

YK_KERNEL_WITH(compact_along_j, (i, k), (LINE_PARAMETERS), LINE_PARTS,
               SOLVE_LINE(ALONG_J, KEPT_ALONG_J))

/* Neighbouring lines are far apart in memory here, so each element is touched only once. */
YK_KERNEL_WITH(compact_along_k, (i, j), (LINE_PARAMETERS, (scratch, double, forward)), LINE_PARTS,
               SOLVE_LINE(ALONG_K, KEPT_IN_SCRATCH))
/* clang-format on */

const yk_kernel *compact_kernel(int axis)
{
    static const yk_kernel *const kernels[] = {&compact_along_i, &compact_along_j,
                                               &compact_along_k};
    return kernels[axis];
}

/* ---- The factorisation ---- */

enum {
    WEIGHTS = 5,
    LEAST_POINTS = 5
};

/* before * slope(n - 1) + slope(n) + after * slope(n + 1) = weights . field(n - 2 to n + 2) / h */
typedef struct equation {
    double before, after, weights[WEIGHTS];
} equation;

static equation equation_at(int64_t n, int64_t points, bool periodic)
{
    if (!periodic && n == 0)
        return (equation){0, 2, {0, 0, -2.5, 2, 0.5}};
    if (!periodic && n == points - 1)
        return (equation){2, 0, {-0.5, -2, 2.5, 0, 0}};
    if (!periodic && (n == 1 || n == points - 2))
        return (equation){0.25, 0.25, {0, -0.75, 0, 0.75, 0}};
    return (equation){1.0 / 3, 1.0 / 3, {-1.0 / 36, -7.0 / 9, 0, 7.0 / 9, 1.0 / 36}};
}

/* The corners' effects fade along the line, and would end as slow subnormal numbers. */
static double unless_faded(double value)
{
    return fabs(value) < 1e-30 ? 0 : value;
}

static void set_weights(double *row, const equation *equation, double divisor)
{
    for (int tap = 0; tap < WEIGHTS; tap++)
        row[tap] = equation->weights[tap] / divisor;
}

/* Gaussian elimination of every row but the last, whose unknown each of them keeps. */
static void eliminate_leading_rows(int64_t points, double spacing, bool periodic, double *scheme)
{
    /* The first row's `before` stands in the last column. */
    double upper = 0, from_last = -1;
    for (int64_t n = 0; n < points - 1; n++) {
        const equation equation = equation_at(n, points, periodic);
        const double pivot = 1 - equation.before * upper;
        double *row = scheme + n * YK_COMPACT_COLUMNS;
        set_weights(row, &equation, pivot * spacing);
        row[LOWER] = equation.before / pivot;
        row[UPPER] = upper = equation.after / pivot;
        row[FROM_LAST] = from_last = unless_faded(-row[LOWER] * from_last);
    }
    double *second_last = scheme + (points - 2) * YK_COMPACT_COLUMNS;
    second_last[FROM_LAST] += second_last[UPPER];
    second_last[UPPER] = 0;
}

/* The last row's `after` stands in the first column, and each row that removes it moves it on. */
static void eliminate_last_row(int64_t points, double spacing, bool periodic, double *scheme)
{
    const equation equation = equation_at(points - 1, points, periodic);
    double *const last = scheme + (points - 1) * YK_COMPACT_COLUMNS;
    double pivot = 1, entry = equation.after;
    for (double *row = scheme; row < last; row += YK_COMPACT_COLUMNS) {
        if (row + YK_COMPACT_COLUMNS == last)
            entry += equation.before;
        row[TO_LAST] = -entry;
        pivot -= entry * row[FROM_LAST];
        entry = unless_faded(-entry * row[UPPER]);
    }
    set_weights(last, &equation, spacing);
    last[TO_LAST] = 1;
    for (double *row = scheme; row <= last; row += YK_COMPACT_COLUMNS)
        row[TO_LAST] /= pivot;
}

yk_status yk_compact_factorise(int64_t points, double spacing, bool periodic, double *scheme)
{
    if (!scheme)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `scheme` is NULL", __func__);
    if (points < LEAST_POINTS || !(spacing > 0))
        return yk_fail(YK_ERROR_ARGUMENT,
                       "%s: there are %" PRId64 " points, %g apart; it takes at least %d, and a "
                       "positive spacing",
                       __func__, points, spacing, LEAST_POINTS);
    memset(scheme, 0, (size_t)points * YK_COMPACT_COLUMNS * sizeof *scheme);
    eliminate_leading_rows(points, spacing, periodic, scheme);
    eliminate_last_row(points, spacing, periodic, scheme);
    return YK_OK;
}

/* ---- The loops ---- */

static yk_status solve_lines(yk_runtime *runtime, yk_array *scheme, int axis, yk_shape grid,
                             yk_array *field, yk_array *slope)
{
    const int outer = axis == 0 ? 1 : 0, inner = axis == 2 ? 1 : 2;
    yk_axis line[3];
    line[axis] = yk_whole();
    line[outer] = yk_follow(0);
    line[inner] = yk_follow(1);
    const yk_box lines = YK_BOX({0, grid.extent[outer]}, {0, grid.extent[inner]});
    const yk_arg to = yk_overwrite(yk_map(slope, 3, line)), from = yk_map(field, 3, line);
    const yk_arg points = yk_int(grid.extent[axis]);
    if (axis == 2)
        return YK_FOR(runtime, &compact_along_k, lines, to, from, yk_all(scheme), points,
                      yk_scratch(grid.extent[axis]));
    return YK_FOR(runtime, compact_kernel(axis), lines, to, from, yk_all(scheme), points);
}

yk_status yk_compact_derivative(yk_runtime *runtime, yk_array *scheme, int axis, yk_array *field,
                                yk_array *slope)
{
    yk_shape grid = {0};
    YK_TRY(shape_get(__func__, "field", field, 3, &grid));
    YK_TRY(shape_require(__func__, "slope", slope, grid));
    if (axis < 0 || axis > 2 || grid.extent[axis] < LEAST_POINTS || field == slope)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "%s: `axis` is %d; it must be an axis with at least %d points, and `slope` "
                       "another array than `field`",
                       __func__, axis, LEAST_POINTS);
    YK_TRY(
        shape_require(__func__, "scheme", scheme, YK_SHAPE(grid.extent[axis], YK_COMPACT_COLUMNS)));
    return solve_lines(runtime, scheme, axis, grid, field, slope);
}
