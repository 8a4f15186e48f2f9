#include "backend/geometry.h"

#include "base/numbers.h"
#include "model/type.h"

#include <string.h>

/* Work-items' scratch and partial results may take this much; beyond it, fewer groups are launched.
 */
enum {
    WORKSPACE_BUDGET = 32 << 20,
    ALIGNMENT = 128
};

int64_t yk_view_bytes(const yk_view *view, const yk_param *param)
{
    return yk_box_volume(&view->box) * yk_type_size(param->type);
}

yk_launch_size yk_launch_size_of(const yk_range *range)
{
    const yk_box numbers = yk_range_numbers(range);
    return (yk_launch_size){yk_box_volume(&numbers), numbers.axis[numbers.rank - 1].end};
}

/* ---- The workspace ---- */

static int64_t affordable_groups(const yk_kernel *kernel, const yk_view *views, int group_size)
{
    int64_t bytes_per_item = 1;
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_is_private(&kernel->params[index]))
            bytes_per_item += yk_view_bytes(&views[index], &kernel->params[index]);
    return WORKSPACE_BUDGET / bytes_per_item / group_size;
}

bool yk_group_is_too_costly(const yk_kernel *kernel, const yk_view *views, int group_size)
{
    return affordable_groups(kernel, views, group_size) == 0;
}

yk_workspace_plan yk_workspace_lay_out(const yk_kernel *kernel, const yk_view *views,
                                       int64_t copies)
{
    yk_workspace_plan plan = {0};
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        plan.starts[index] = plan.bytes;
        if (yk_param_is_private(param))
            plan.bytes +=
                (copies * yk_view_bytes(&views[index], param) / ALIGNMENT + 1) * ALIGNMENT;
    }
    return plan;
}

/* ---- The table ---- */

static void describe_axes(const yk_range *range, yk_table *table)
{
    const yk_box numbers = yk_range_numbers(range);
    for (int slot = 0; slot < YK_MAX_LOOP_AXES; slot++) {
        const int axis = slot - (YK_MAX_LOOP_AXES - numbers.rank);
        table->axis[slot].begin = axis < 0 ? 0 : range->box.axis[axis].begin;
        table->axis[slot].step = axis < 0 ? 1 : range->step[axis];
        table->axis[slot].count = axis < 0 ? 1 : numbers.axis[axis].end;
    }
}

/* A range with few rows or short ones would leave most of the shape idle. */
static int64_t fit_width(yk_group_shape shape, int64_t rows, int64_t row_length)
{
    int64_t width = shape.width;
    while (shape.size / width > rows)
        width *= 2;
    while (width / 2 >= row_length)
        width /= 2;
    return width;
}

/* Long tiles pay for the divisions that find them, but there must be enough to go round. A GPU has
 * no spare groups to even the load out, so each gets several. */
static int64_t trips_per_tile(int64_t iterations, int64_t groups, int group_size)
{
    const int64_t each = iterations / (groups * group_size);
    return group_size == 1 ? yk_clamp(each, 1, 16384) : yk_clamp(each / 4, 1, 16);
}

static void cut_into_tiles(yk_launch_size size, yk_group_shape shape, int64_t groups,
                           yk_table *table)
{
    table->rows = size.iterations / size.row_length;
    table->width = fit_width(shape, table->rows, size.row_length);
    const int64_t trips = yk_ceil_div(size.row_length, table->width);
    const int64_t pieces = yk_ceil_div(trips, trips_per_tile(size.iterations, groups, shape.size));
    table->tile_length = yk_ceil_div(trips, pieces) * table->width;
    table->tiles_per_row = yk_ceil_div(size.row_length, table->tile_length);
    table->tiles = yk_ceil_div(table->rows, shape.size / table->width) * table->tiles_per_row;
}

static yk_table_param table_entry(const yk_param *param, const yk_view *view, int64_t start)
{
    const int64_t size = yk_type_size(param->type);
    yk_table_param entry = {.offset = view->offset};
    memcpy(entry.stride, view->stride, sizeof entry.stride);
    if (yk_param_is_private(param)) {
        entry.start = start / size;
        entry.elements = yk_box_volume(&view->box);
    }
    yk_value value = {.u64 = 0};
    if (param->kind == YK_PARAM_VALUE)
        memcpy(&value, view->data, (size_t)size);
    if (yk_param_reduces(param))
        param->reduction->fill(&value, 1);
    memcpy(&entry.bits, &value, sizeof entry.bits);
    return entry;
}

void yk_geometry_lay_out(const yk_kernel *kernel, const yk_range *range, const yk_view *views,
                         yk_group_shape shape, int64_t most_groups, yk_geometry *geometry)
{
    *geometry = (yk_geometry){.group_size = shape.size};
    const int64_t groups = yk_clamp(affordable_groups(kernel, views, shape.size), 1, most_groups);
    describe_axes(range, &geometry->table);
    cut_into_tiles(yk_launch_size_of(range), shape, groups, &geometry->table);
    geometry->groups = yk_min(groups, geometry->table.tiles);
    geometry->workspace = yk_workspace_lay_out(kernel, views, geometry->groups * shape.size);
    for (int index = 0; index < kernel->param_count; index++)
        geometry->table.params[index] =
            table_entry(&kernel->params[index], &views[index], geometry->workspace.starts[index]);
}
