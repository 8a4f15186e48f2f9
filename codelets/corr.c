/* The correlation matrix of PolyBench's CORR. The standardised table is kept in panels of 64
 * columns, each row after row, so that the products read it as one stream. */
#include "corr_panel.h"
#include "costs.h"
#include "shapes.h"
#include "tiles.h"
#include "x86/versions.h"

#include <yoke/codelets.h>

static void three_passes(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 6 * cost_elements(launch, 1);
}

static void triangle_part(const yk_launch *launch, yk_cost *cost)
{
    const yk_span groups = launch->range.axis[0];
    const double middle = GROUP_COLUMNS * (double)(groups.begin + groups.end) / 2;
    const double later_columns = cost_value(launch, 3) - middle + PANEL_COLUMNS / 2.0;
    cost->flop *= 2 * GROUP_COLUMNS * cost_value(launch, 2) * later_columns;
}

/* clang-format off */
YK_KERNEL_WITH(corr_standardise, (panel),
               ((out, float, scores), (in, float, table), (value, int64_t, rows),
                (value, int64_t, columns)),
               ((uses, tiles_helpers), (uses, corr_panel), (cost, three_passes)), {
    const int64_t left = panel * PANEL_COLUMNS, width = smaller(PANEL_COLUMNS, columns - left);
    double mean[PANEL_COLUMNS] = {0}, squares[PANEL_COLUMNS] = {0}, scale[PANEL_COLUMNS] = {0};
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < width; k++)
            mean[k] += YK_AT(table, i, left + k);
    for (int64_t k = 0; k < width; k++)
        mean[k] /= (double)rows;

    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < width; k++) {
            const double deviation = YK_AT(table, i, left + k) - mean[k];
            squares[k] += deviation * deviation;
        }
    for (int64_t k = 0; k < width; k++)
        scale[k] = squares[k] > 0 ? 1 / sqrt(squares[k]) : 0;

    for (int64_t i = 0; i < rows; i++) {
        for (int64_t k = 0; k < width; k++)
            YK_AT(scores, panel, i, k) = (float)((YK_AT(table, i, left + k) - mean[k]) * scale[k]);
        for (int64_t k = width; k < smaller(PANEL_COLUMNS, columns); k++)
            YK_AT(scores, panel, i, k) = 0;
    }
})

/* An iteration multiplies a group of four columns with every panel from their own on, so each value
 * that is loaded is used four times. The group and four rows are written out, because PoCL unrolls
 * no loop by itself. */
YK_KERNEL_WITH(corr_correlate, (group),
               ((out, float, correlations), (in, float, scores), (value, int64_t, rows),
                (value, int64_t, columns)),
               ((uses, tiles_helpers), (uses, corr_panel), (cost, triangle_part)), {
    const int64_t first = group * GROUP_COLUMNS, members = smaller(GROUP_COLUMNS, columns - first);
    const int64_t home = first / PANEL_COLUMNS;
    /* A group that overhangs the last column takes that one again, and drops the copies. */
    YK_GLOBAL const float *own[GROUP_COLUMNS];
    for (int j = 0; j < GROUP_COLUMNS; j++)
        own[j] = &YK_AT(scores, home, 0, first % PANEL_COLUMNS + smaller(j, members - 1));
    const int64_t pitch = &YK_AT(scores, home, 1, 0) - &YK_AT(scores, home, 0, 0);

    for (int64_t panel = home; panel * PANEL_COLUMNS < columns; panel++) {
        const int64_t left = panel * PANEL_COLUMNS, width = smaller(PANEL_COLUMNS, columns - left);
        double totals[GROUP_COLUMNS][PANEL_COLUMNS] = {{0}};
        for (int64_t i = 0; i < rows;) {
            const int64_t end = smaller(i + STRETCH_ROWS, rows);
            float sums[GROUP_COLUMNS][PANEL_COLUMNS] = {{0}};
            for (; i + 4 <= end; i += 4)
                for (int64_t k = 0; k < width; k++) {
                    const int64_t row = i * pitch;
                    const float z0 = YK_AT(scores, panel, i, k);
                    const float z1 = YK_AT(scores, panel, i + 1, k);
                    const float z2 = YK_AT(scores, panel, i + 2, k);
                    const float z3 = YK_AT(scores, panel, i + 3, k);
                    sums[0][k] = add_four_rows(sums[0][k], own[0] + row, pitch, z0, z1, z2, z3);
                    sums[1][k] = add_four_rows(sums[1][k], own[1] + row, pitch, z0, z1, z2, z3);
                    sums[2][k] = add_four_rows(sums[2][k], own[2] + row, pitch, z0, z1, z2, z3);
                    sums[3][k] = add_four_rows(sums[3][k], own[3] + row, pitch, z0, z1, z2, z3);
                }
            for (; i < end; i++)
                for (int64_t j = 0; j < members; j++)
                    for (int64_t k = 0; k < width; k++)
                        sums[j][k] = fmaf(own[j][i * pitch], YK_AT(scores, panel, i, k), sums[j][k]);
            for (int64_t j = 0; j < members; j++)
                for (int64_t k = 0; k < width; k++)
                    totals[j][k] += sums[j][k];
        }
        for (int64_t j = 0; j < members; j++)
            for (int64_t k = 0; k < width; k++)
                YK_AT(correlations, first + j, left + k) = (float)totals[j][k];
    }

    for (int64_t j = first; j < first + members; j++) {
        for (int64_t k = 0; k < j; k++)
            YK_AT(correlations, j, k) = 0;
        YK_AT(correlations, j, j) = 1;
    }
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
    return YK_SHAPE(tiles_count(columns, PANEL_COLUMNS), rows, smaller(PANEL_COLUMNS, columns));
}

yk_status yk_corr_standardise(yk_runtime *runtime, yk_array *table, yk_array *scores)
{
    yk_shape shape = {0};
    YK_TRY(shape_get(__func__, "table", table, 2, &shape));
    const int64_t rows = shape.extent[0], columns = shape.extent[1];
    YK_TRY(shape_require(__func__, "scores", scores, yk_corr_scores_shape(rows, columns)));
    return YK_FOR(runtime, &corr_standardise, YK_BOX({0, tiles_count(columns, PANEL_COLUMNS)}),
                  yk_overwrite(yk_own(scores)),
                  yk_clipped(YK_MAP(table, yk_whole(), yk_tiles(0, PANEL_COLUMNS))), yk_int(rows),
                  yk_int(columns));
}

static yk_status correlate_without_avx512(const yk_launch *launch)
{
    return avx2_or_body(IF_X86(corr_correlate_by_avx2), &corr_correlate, launch);
}

yk_status yk_corr_correlate_blocked(const yk_launch *launch)
{
    return avx512_or(IF_X86(corr_correlate_by_avx512), correlate_without_avx512, launch);
}

yk_status yk_corr_correlate(yk_runtime *runtime, yk_array *scores, yk_array *correlations)
{
    return yk_corr_correlate_with(runtime, &corr_correlate, scores, correlations);
}

yk_status yk_corr_correlate_with(yk_runtime *runtime, const yk_kernel *kernel, yk_array *scores,
                                 yk_array *correlations)
{
    static const char codelet[] = "yk_corr_correlate";
    yk_shape panels = {0}, square = {0};
    YK_TRY(shape_get(codelet, "scores", scores, 3, &panels));
    YK_TRY(shape_get(codelet, "correlations", correlations, 2, &square));
    const int64_t rows = panels.extent[1], columns = square.extent[0];
    YK_TRY(shape_require(codelet, "correlations", correlations, YK_SHAPE(columns, columns)));
    YK_TRY(shape_require(codelet, "scores", scores, yk_corr_scores_shape(rows, columns)));

    const yk_axis later_panels = yk_affine(0, GROUP_COLUMNS, 0, columns, PANEL_COLUMNS);
    return YK_FOR(
        runtime, kernel, YK_BOX({0, tiles_count(columns, GROUP_COLUMNS)}),
        yk_overwrite(yk_clipped(YK_MAP(correlations, yk_tiles(0, GROUP_COLUMNS), yk_whole()))),
        yk_clipped(YK_MAP(scores, later_panels, yk_whole(), yk_whole())), yk_int(rows),
        yk_int(columns));
}
