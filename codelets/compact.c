/* Compact finite differences: the slopes along a line solve a tridiagonal system, which is cyclic
 * on a periodic line. The matrix is the same for all lines, so the host factorises it once, and a
 * line then takes one sweep forward and one back. */
#include "compact.h"
#include "compact_lines.h"
#include "costs.h"
#include "shapes.h"
#include "tiles.h"
#include "x86/versions.h"

#include <yoke/cluster_codelets.h>

#include <inttypes.h>
#include <string.h>

#define ROW_PITCH (&YK_AT(scheme, 1, 0) - &YK_AT(scheme, 0, 0))
#define ON_LINE(f, n) (axis == 0 ? &YK_AT(f, n, other, left) : &YK_AT(f, other, n, left))

static void two_sweeps(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 17 * cost_elements(launch, 0);
}

static yk_status compact_slow_axis_on_cpu(const yk_launch *launch)
{
    return avx2_or_body(IF_X86(compact_slow_axis_by_avx2), compact_slow_axis_kernel(), launch);
}

static yk_status compact_fast_axis_on_cpu(const yk_launch *launch)
{
    return avx2_or_body(IF_X86(compact_fast_axis_by_avx2), compact_fast_axis_kernel(), launch);
}

/* clang-format off */
/* For axis 0 or 1. `other` is the index on the other one of them. */
YK_KERNEL_WITH(compact_slow_axis, (other, tile),
               ((out, double, slope), (in, double, field), (in, double, scheme),
                (value, int64_t, axis), (value, int64_t, points), (value, int64_t, width)),
               ((uses, tiles_helpers), (uses, compact_lines), (cpu, compact_slow_axis_on_cpu),
                (cost, two_sweeps)), {
    const int64_t left = tile * NEAR_LINES;
    const pitches from = {ON_LINE(field, 1) - ON_LINE(field, 0), 1};
    const pitches to = {ON_LINE(slope, 1) - ON_LINE(slope, 0), 1};
    solve_lines(&YK_AT(scheme, 0, 0), ROW_PITCH, points, smaller(NEAR_LINES, width - left),
                ON_LINE(field, 0), from, ON_LINE(slope, 0), to);
})

YK_KERNEL_WITH(compact_fast_axis, (i, tile),
               ((out, double, slope), (in, double, field), (in, double, scheme),
                (value, int64_t, points), (value, int64_t, height)),
               ((uses, tiles_helpers), (uses, compact_lines), (cpu, compact_fast_axis_on_cpu),
                (cost, two_sweeps)), {
    const int64_t top = tile * FAR_LINES;
    const pitches from = {1, &YK_AT(field, i, top + 1, 0) - &YK_AT(field, i, top, 0)};
    const pitches to = {1, &YK_AT(slope, i, top + 1, 0) - &YK_AT(slope, i, top, 0)};
    solve_lines(&YK_AT(scheme, 0, 0), ROW_PITCH, points, smaller(FAR_LINES, height - top),
                &YK_AT(field, i, top, 0), from, &YK_AT(slope, i, top, 0), to);
})
/* clang-format on */

const yk_kernel *compact_slow_axis_kernel(void)
{
    return &compact_slow_axis;
}

const yk_kernel *compact_fast_axis_kernel(void)
{
    return &compact_fast_axis;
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

static yk_status along_slow_axis(yk_runtime *runtime, yk_array *scheme, int axis, yk_shape grid,
                                 yk_array *field, yk_array *slope)
{
    yk_axis lines[3] = {yk_follow(0), yk_follow(0), yk_tiles(1, NEAR_LINES)};
    lines[axis] = yk_whole();
    return YK_FOR(runtime, &compact_slow_axis,
                  YK_BOX({0, grid.extent[1 - axis]}, {0, tiles_count(grid.extent[2], NEAR_LINES)}),
                  yk_overwrite(yk_clipped(yk_map(slope, 3, lines))),
                  yk_clipped(yk_map(field, 3, lines)), yk_all(scheme), yk_int(axis),
                  yk_int(grid.extent[axis]), yk_int(grid.extent[2]));
}

static yk_status along_fast_axis(yk_runtime *runtime, yk_array *scheme, yk_shape grid,
                                 yk_array *field, yk_array *slope)
{
    const yk_axis lines[3] = {yk_follow(0), yk_tiles(1, FAR_LINES), yk_whole()};
    return YK_FOR(runtime, &compact_fast_axis,
                  YK_BOX({0, grid.extent[0]}, {0, tiles_count(grid.extent[1], FAR_LINES)}),
                  yk_overwrite(yk_clipped(yk_map(slope, 3, lines))),
                  yk_clipped(yk_map(field, 3, lines)), yk_all(scheme), yk_int(grid.extent[2]),
                  yk_int(grid.extent[1]));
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
    return axis == 2 ? along_fast_axis(runtime, scheme, grid, field, slope)
                     : along_slow_axis(runtime, scheme, axis, grid, field, slope);
}
