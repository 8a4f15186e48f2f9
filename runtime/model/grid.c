#include "model/grid.h"

#include "base/numbers.h"
#include "base/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

yk_status yk_grid_check(const yk_shape *grid, int rank_count)
{
    int64_t fixed = 1;
    bool open = false;
    for (int axis = 0; axis < grid->rank; axis++) {
        if (grid->extent[axis] < 0)
            return YK_FAIL(YK_ERROR_ARGUMENT, "the grid has %" PRId64 " ranks along axis %d",
                           grid->extent[axis], axis);
        open |= grid->extent[axis] == 0;
        fixed = yk_saturating_product(fixed, yk_max(1, grid->extent[axis]));
    }
    if (rank_count == 1 || (open ? rank_count % fixed == 0 : rank_count == fixed))
        return YK_OK;
    return YK_FAIL(YK_ERROR_ARGUMENT, "the grid takes %s%" PRId64 " ranks, but there are %d",
                   open ? "a multiple of " : "", fixed, rank_count);
}

static bool parse_numbers(const char *text, yk_shape *grid)
{
    while (grid->rank < YK_MAX_AXES && *text >= '0' && *text <= '9') {
        char *end = NULL;
        grid->extent[grid->rank++] = strtoll(text, &end, 10);
        if (*end != 'x')
            return *end == '\0';
        text = end + 1;
    }
    return false;
}

yk_status yk_grid_rule_parse(const char *text, int rank_count, yk_grid_rule *rule)
{
    *rule = (yk_grid_rule){.cut_axes = YK_MAX_AXES};
    if (!text || strcmp(text, "auto") == 0)
        return YK_OK;
    if (strcmp(text, "slab") == 0 || strcmp(text, "pencil") == 0) {
        rule->cut_axes = *text == 's' ? 1 : 2;
        return YK_OK;
    }
    if (!parse_numbers(text, &rule->grid))
        return YK_FAIL(
            YK_ERROR_ARGUMENT,
            "the grid '%s' is not auto, slab, pencil, or up to four numbers such as 2x0x1", text);
    return yk_grid_check(&rule->grid, rank_count);
}

yk_shape yk_grid_rule_apply(const yk_grid_rule *rule, int axes)
{
    if (rule->grid.rank == axes)
        return rule->grid;
    yk_shape grid = {.rank = axes};
    for (int axis = rule->cut_axes; axis < axes; axis++)
        grid.extent[axis] = 1;
    return grid;
}

typedef struct search {
    const yk_shape *given, *shape;
    yk_shape tried, best;
    /* The best grid's score, in order of importance: ranks with no elements, surface, and distance
     * from a cube. */
    double score[3];
} search;

/* A face across the last axis is scattered over memory, so it counts double. */
static void consider(search *state)
{
    double score[3] = {0}, working = 1, volume = 1;
    const int rank = state->shape->rank;
    for (int axis = 0; axis < rank; axis++)
        volume *= (double)yk_max(1, state->shape->extent[axis]);
    for (int axis = 0; axis < rank; axis++) {
        const double parts = (double)state->tried.extent[axis],
                     extent = (double)yk_max(1, state->shape->extent[axis]);
        working *= fmin(parts, extent);
        score[1] += (parts - 1) * round(volume / extent) * (axis == rank - 1 ? 2 : 1);
        score[2] += parts;
    }
    score[0] = -working;
    int place = 0;
    while (place < 2 && score[place] == state->score[place])
        place++;
    if (score[place] < state->score[place]) {
        memcpy(state->score, score, sizeof score);
        state->best = state->tried;
    }
}

/* Large numbers are tried first, so that among equal grids the one that cuts the slowest axis most
 * wins. */
static void try_from(search *state, int axis, int left)
{
    const int64_t given = state->given->extent[axis];
    const bool last = axis == state->shape->rank - 1;
    for (int parts = left; parts >= (last ? left : 1); parts--) {
        if (left % parts != 0 || (given != 0 && parts != given))
            continue;
        state->tried.extent[axis] = parts;
        if (last)
            consider(state);
        else
            try_from(state, axis + 1, left / parts);
    }
}

yk_shape yk_grid_complete(const yk_shape *grid, const yk_shape *shape, int rank_count)
{
    search state = {.given = grid, .shape = shape, .tried.rank = shape->rank, .score = {INFINITY}};
    try_from(&state, 0, rank_count);
    return state.best;
}
