#include "model/distribution.h"

#include "base/numbers.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

static int64_t place_count(const yk_shape *grid)
{
    int64_t count = 1;
    for (int axis = 0; axis < grid->rank; axis++)
        count = yk_saturating_product(count, grid->extent[axis]);
    return count;
}

/* ---- Construction ---- */

static yk_status allocate_cuts(yk_distribution *made, const yk_shape *shape, const yk_shape *grid)
{
    *made = (yk_distribution){.shape = *shape, .grid = *grid};
    for (int axis = 0; axis < shape->rank; axis++)
        if (!(made->cuts[axis] = calloc((size_t)grid->extent[axis] + 1, sizeof(int64_t))))
            return YK_OUT_OF_MEMORY();
    return YK_OK;
}

static yk_status allocate_tables(yk_distribution *made, int rank_count)
{
    made->rank_count = rank_count;
    made->ranks = calloc((size_t)rank_count, sizeof(int));
    made->places = calloc((size_t)rank_count, sizeof(int));
    return made->ranks && made->places ? YK_OK : YK_OUT_OF_MEMORY();
}

static int64_t even_cut(int64_t extent, int64_t parts, int64_t part)
{
    return part * (extent / parts) + yk_min(part, extent % parts);
}

yk_status yk_distribution_even(yk_distribution *made, const yk_shape *shape, const yk_shape *grid)
{
    YK_TRY(allocate_cuts(made, shape, grid));
    for (int axis = 0; axis < shape->rank; axis++)
        for (int64_t part = 0; part <= grid->extent[axis]; part++)
            made->cuts[axis][part] = even_cut(shape->extent[axis], grid->extent[axis], part);
    return YK_OK;
}

yk_status yk_distribution_of_rows(yk_distribution *made, const yk_shape *shape, const int64_t *cuts,
                                  int rank_count)
{
    const yk_shape grid = {shape->rank, {rank_count, 1, 1, 1}};
    YK_TRY(yk_distribution_even(made, shape, &grid));
    memcpy(made->cuts[0], cuts, ((size_t)rank_count + 1) * sizeof *cuts);
    return YK_OK;
}

void yk_distribution_cyclic(yk_distribution *made, const yk_shape *shape, const yk_shape *grid,
                            const yk_shape *tile)
{
    *made = (yk_distribution){.shape = *shape, .grid = *grid, .tile = *tile};
    for (int axis = 0; axis < shape->rank; axis++)
        made->tile.extent[axis] = yk_min(tile->extent[axis], yk_max(1, shape->extent[axis]));
}

yk_status yk_distribution_like(yk_distribution *made, const yk_shape *shape,
                               const yk_distribution *model)
{
    if (yk_distribution_is_cyclic(model)) {
        yk_distribution_cyclic(made, shape, &model->grid, &model->tile);
        return YK_OK;
    }
    YK_TRY(allocate_cuts(made, shape, &model->grid));
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t parts = model->grid.extent[axis];
        for (int64_t part = 0; part < parts; part++)
            made->cuts[axis][part] = yk_min(model->cuts[axis][part], shape->extent[axis]);
        made->cuts[axis][parts] = shape->extent[axis];
    }
    if (!model->ranks)
        return YK_OK;
    YK_TRY(allocate_tables(made, model->rank_count));
    memcpy(made->ranks, model->ranks, (size_t)model->rank_count * sizeof(int));
    memcpy(made->places, model->places, (size_t)model->rank_count * sizeof(int));
    return YK_OK;
}

static int compare_indices(const void *one, const void *other)
{
    const int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

/* The distinct beginnings of the blocks along an axis. */
static void find_cuts(yk_distribution *made, int axis, const yk_box *blocks, int rank_count)
{
    int64_t *cuts = made->cuts[axis], count = 1, parts = 1;
    for (const yk_box *block = blocks; block < blocks + rank_count; block++)
        if (!yk_box_is_empty(block))
            cuts[count++] = block->axis[axis].begin;
    qsort(cuts, (size_t)count, sizeof *cuts, compare_indices);
    for (int64_t index = 1; index < count; index++)
        if (cuts[index] != cuts[parts - 1])
            cuts[parts++] = cuts[index];
    cuts[parts] = made->shape.extent[axis];
    made->grid.extent[axis] = parts;
}

static yk_status place_rank(yk_distribution *made, int rank, const yk_box *block)
{
    int64_t place = 0;
    for (int axis = 0; axis < block->rank; axis++)
        place = place * made->grid.extent[axis] +
                yk_distribution_segment(made, axis, block->axis[axis].begin);
    made->places[rank] = (int)place;
    const yk_box cell = yk_distribution_block(made, rank);
    if (!yk_box_equal(&cell, block))
        return YK_FAIL(YK_ERROR_ARGUMENT, "rank %d owns %s, where a grid would give it %s", rank,
                       yk_box_format(block).text, yk_box_format(&cell).text);
    if (made->ranks[place] >= 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "ranks %d and %d both own %s", made->ranks[place], rank,
                       yk_box_format(block).text);
    made->ranks[place] = rank;
    return YK_OK;
}

yk_status yk_distribution_of_blocks(yk_distribution *made, const yk_shape *shape,
                                    const yk_box *blocks, int rank_count)
{
    yk_shape largest_grid = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        largest_grid.extent[axis] = rank_count + 1;
    YK_TRY(allocate_cuts(made, shape, &largest_grid));
    YK_TRY(allocate_tables(made, rank_count));
    for (int axis = 0; axis < shape->rank; axis++)
        find_cuts(made, axis, blocks, rank_count);
    int owners = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        made->ranks[rank] = made->places[rank] = -1;
        owners += !yk_box_is_empty(&blocks[rank]);
    }
    const yk_box whole = yk_box_of_shape(shape);
    if (owners < place_count(&made->grid) && !yk_box_is_empty(&whole))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the ranks' boxes leave out part of %s, or form no grid",
                       yk_box_format(&whole).text);
    for (int rank = 0; rank < rank_count; rank++)
        if (!yk_box_is_empty(&blocks[rank]))
            YK_TRY(place_rank(made, rank, &blocks[rank]));
    return YK_OK;
}

void yk_distribution_free(yk_distribution *distribution)
{
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        free(distribution->cuts[axis]);
    free(distribution->ranks);
    free(distribution->places);
    *distribution = (yk_distribution){0};
}

/* ---- Queries ---- */

bool yk_distribution_is_even(const yk_distribution *distribution)
{
    const yk_shape *shape = &distribution->shape, *grid = &distribution->grid;
    bool is_even = !yk_distribution_is_cyclic(distribution) && !distribution->ranks;
    for (int axis = 0; axis < shape->rank; axis++)
        for (int64_t part = 0; is_even && part < grid->extent[axis]; part++)
            is_even = distribution->cuts[axis][part] ==
                      even_cut(shape->extent[axis], grid->extent[axis], part);
    return is_even;
}

bool yk_distribution_place(const yk_distribution *distribution, int rank, int64_t *place)
{
    int64_t number = distribution->places ? distribution->places[rank] : rank;
    if (number < 0 || number >= place_count(&distribution->grid))
        return false;
    for (int axis = distribution->grid.rank - 1; axis >= 0; axis--) {
        place[axis] = number % distribution->grid.extent[axis];
        number /= distribution->grid.extent[axis];
    }
    return true;
}

int64_t yk_distribution_segment(const yk_distribution *distribution, int axis, int64_t index)
{
    index = yk_clamp(index, 0, distribution->shape.extent[axis] - 1);
    if (yk_distribution_is_cyclic(distribution))
        return index / distribution->tile.extent[axis];
    int64_t low = 0, high = distribution->grid.extent[axis];
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(distribution->cuts[axis][middle] <= index ? &low : &high) = middle;
    }
    return low;
}

static yk_span segment_span(const yk_distribution *distribution, int axis, int64_t segment)
{
    if (!yk_distribution_is_cyclic(distribution))
        return (yk_span){distribution->cuts[axis][segment], distribution->cuts[axis][segment + 1]};
    const int64_t size = distribution->tile.extent[axis];
    return (yk_span){segment * size,
                     yk_min(distribution->shape.extent[axis], (segment + 1) * size)};
}

yk_box yk_distribution_block(const yk_distribution *distribution, int rank)
{
    yk_box block = {.rank = distribution->shape.rank};
    int64_t place[YK_MAX_AXES] = {0};
    if (!yk_distribution_is_cyclic(distribution) &&
        yk_distribution_place(distribution, rank, place))
        for (int axis = 0; axis < block.rank; axis++)
            block.axis[axis] = segment_span(distribution, axis, place[axis]);
    return block;
}

static int64_t slots_along(const yk_distribution *distribution, int axis)
{
    if (!yk_distribution_is_cyclic(distribution))
        return 1;
    return yk_ceil_div(
        yk_ceil_div(distribution->shape.extent[axis], distribution->tile.extent[axis]),
        distribution->grid.extent[axis]);
}

int64_t yk_distribution_slots(const yk_distribution *distribution)
{
    int64_t slots = 1;
    for (int axis = 0; axis < distribution->shape.rank; axis++)
        slots *= slots_along(distribution, axis);
    return slots;
}

yk_cell yk_cells_of(const yk_distribution *distribution, const yk_box *box, int rank)
{
    yk_cell cell = {.distribution = distribution, .asked = *box, .whole.rank = box->rank};
    int64_t place[YK_MAX_AXES] = {0};
    if (yk_box_is_empty(box) ||
        (rank != YK_ANY_RANK && !yk_distribution_place(distribution, rank, place)))
        return cell;
    cell.count = 1;
    for (int axis = 0; axis < box->rank; axis++) {
        const int64_t low = yk_distribution_segment(distribution, axis, box->axis[axis].begin),
                      high = yk_distribution_segment(distribution, axis, box->axis[axis].end - 1);
        const int64_t stride = rank == YK_ANY_RANK ? 1 : distribution->grid.extent[axis];
        cell.stride[axis] = stride;
        cell.first[axis] = place[axis] + yk_ceil_div(low - place[axis], stride) * stride;
        cell.counts[axis] = yk_floor_div(high - cell.first[axis], stride) + 1;
        cell.count *= cell.counts[axis];
    }
    return cell;
}

static void select_cell(yk_cell *cell, int64_t number)
{
    const yk_distribution *distribution = cell->distribution;
    int64_t place = 0, places = 1, slots = 1;
    cell->slot = 0;
    for (int axis = cell->asked.rank - 1; axis >= 0; axis--) {
        const int64_t count = yk_max(1, cell->counts[axis]),
                      parts = distribution->grid.extent[axis];
        const int64_t segment = cell->first[axis] + number % count * cell->stride[axis];
        number /= count;
        cell->whole.axis[axis] = segment_span(distribution, axis, segment);
        place += segment % parts * places;
        places *= parts;
        cell->slot += segment / parts * slots;
        slots *= slots_along(distribution, axis);
    }
    cell->owner = distribution->ranks ? distribution->ranks[place] : (int)place;
    cell->box = yk_box_intersection(&cell->whole, &cell->asked);
}

bool yk_cell_next(yk_cell *cell)
{
    while (cell->next < cell->count) {
        select_cell(cell, cell->next++);
        if (!yk_box_is_empty(&cell->box))
            return true;
    }
    return false;
}
